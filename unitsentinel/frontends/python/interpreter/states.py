"""What a global or a field may hold whenever a function is called.

A module's body, or a class's constructor, gives the first state. The functions that may change it
are then followed in a loop, in any order, until the state stands for all that they can leave.
Both are worked out once, in scratch runs, and each checked function copies what it reads.
"""

import ast
import contextlib
import functools
from collections.abc import Callable, Sequence

from unitsentinel.base.budgets import UndecidedError
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import takes_instance
from unitsentinel.frontends.python.declarations.signatures import signature
from unitsentinel.frontends.python.declarations.specs import Signature, Spec, is_complete
from unitsentinel.frontends.python.domain.values import (
    Choice,
    Columns,
    Function,
    Instance,
    Lazy,
    Method,
    Partial,
    Ref,
    Value,
    is_inferred,
)
from unitsentinel.frontends.python.interpreter.frozen import Frozen
from unitsentinel.frontends.python.interpreter.loops import repeat
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At, SourceError
from unitsentinel.frontends.python.modules.syntax import positional
from unitsentinel.frontends.python.semantics.branches import branches
from unitsentinel.frontends.python.semantics.declared import constant_from_spec
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, Run
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Op, Unknown


class States:
    def __init__(self, start: Callable[[Definition], Run]) -> None:
        self.start = start
        """Starts a scratch run, which has a budget of its own."""
        self._frozen: dict[object, Frozen | None] = {}

    def once(self, key: object, work_out: Callable[[], Frozen]) -> Frozen | None:
        """Return a state, or None if it needs itself, is past the limits or has bad input."""
        if key not in self._frozen:
            self._frozen[key] = None
            with contextlib.suppress(UndecidedError, RecursionError, SourceError):
                self._frozen[key] = work_out()
        return self._frozen[key]


def is_mutable(value: Value) -> bool:
    if isinstance(value, Columns):
        return any(map(is_mutable, value.items.values()))
    is_closure = isinstance(value, Function) and bool(value.closure or value.receiver)
    return is_closure or isinstance(value, Ref | Instance | Choice | Method | Partial)


def source_of(name: str, first: Frozen, settled: Frozen) -> Frozen:
    """Return the state to copy a name from: the first, if that already fixes its unit.

    A function that stores another unit there then has a conflict of its own, which is not
    reported again in each function that reads it.
    """
    before, after = first.content(name), settled.content(name)
    if not (isinstance(before, Op) and isinstance(after, Op)):
        return settled
    is_open = any(is_inferred(it) or it.number for it in behind([before]) if not it.unit)
    is_unsure = any(it.doubt or it.operation == "opaque" for it in behind([after]))
    return settled if is_open or is_unsure else first


def arguments_for(
    run: Run, function: Definition, make: Callable[[Spec, str, At], Value]
) -> Arguments:
    """Return a value for each parameter of a function, besides `self`."""
    formal, specs = function.arguments, signature(run.interpreter.declarations, function)

    def value(parameter: ast.arg) -> Value:
        return make(specs[parameter.arg], parameter.arg, At(function.source, parameter))

    args = list(map(value, positional(formal)[takes_instance(function) :]))
    keywords = {it.arg: value(it) for it in formal.kwonlyargs}
    if formal.vararg:
        args.append(Unknown(Reason.UNDECLARED_ARGUMENT, At(function.source, formal.vararg)))
    if formal.kwarg:
        keywords["…"] = Unknown(Reason.UNDECLARED_ARGUMENT, At(function.source, formal.kwarg))
    return Arguments(args, keywords)


def any_argument(run: Run, spec: Spec, name: str, site: At) -> Value:
    """Return what a caller that is not seen may give for a parameter."""
    if is_complete(spec) or isinstance(spec, Signature):
        return constant_from_spec(run, spec, name, site)
    return Unknown(Reason.UNDECLARED_ARGUMENT, site)


def follow_writers(run: Run, writers: Sequence[Definition], instance: Instance | None) -> None:
    """Follow any number of calls of these functions, or of these methods of one object."""
    frame = Frame.within(run, run.root.scope, run.root.source)

    make = functools.partial(any_argument, run)

    def follow(writer: Definition) -> bool:
        receiver: Value | None = instance
        if receiver is None and writer.owner and takes_instance(writer):
            receiver = run.interpreter.instance_from_outside(run, writer.owner, "self")
        callee = Function(writer, receiver=receiver)
        result = run.interpreter.call(frame, callee, arguments_for(run, writer, make), writer.site)
        if isinstance(result, Lazy):
            run.load(result, writer.site)
        return True

    def any_writer() -> bool:
        return branches(run, [functools.partial(follow, it) for it in writers], run.root.site)

    repeat(frame, any_writer, lambda: True, run.root.site)
