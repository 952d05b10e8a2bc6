"""Code that leaves the checked function with its quantities, and gets no verdict of its own.

That is a lambda, a `partial`, a generator, or a method with no unit whose object has quantities in
undeclared fields. Each is followed here instead, as it is when it is handed out.
"""

import ast
import contextlib
import functools
from collections.abc import Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import (
    CONSTRUCTORS,
    outline,
    takes_instance,
)
from unitsentinel.frontends.python.declarations.signatures import signature
from unitsentinel.frontends.python.declarations.specs import UNANNOTATED, Signature, mentions_unit
from unitsentinel.frontends.python.domain.values import Function, Instance, Lazy, Partial, Value
from unitsentinel.frontends.python.interpreter.states import any_argument, arguments_for
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import defaults, positional
from unitsentinel.frontends.python.semantics import classes, steps
from unitsentinel.frontends.python.semantics.branches import maybe
from unitsentinel.frontends.python.semantics.declared import received
from unitsentinel.frontends.python.semantics.deferred import follow_deferred
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame
from unitsentinel.frontends.python.semantics.unmodelled import reachable, unmodelled_call
from unitsentinel.ir.values import Unknown

_DEEPEST = 3


def check_escaping(frame: Frame, result: Value, site: At) -> None:
    """Follow the methods of each new object that outlives the call, and undo what they do."""
    run, heap = frame.run, frame.run.heap
    if run.is_scratch or run.expands:
        return
    follow_deferred(run)
    kept = [result, *(heap.read(*cell, site) for cell in heap.written)]
    check_deferred(frame, kept[:1], site, infers=not isinstance(frame.returns, Signature))
    check_deferred(frame, kept[1:], site)
    for instance in [it for it in reachable(run, kept, site) if isinstance(it, Instance)]:
        is_new = instance.location.born and instance not in run.given
        if is_new and (fields := classes.undeclared_quantities(run, instance, site)):
            name = f"{instance.kind.own_name}.{fields[0]}"
            for method in _unchecked_methods(frame, instance.kind):
                _follow(frame, Function(method, instance.closure, instance), name, site)


def check_deferred(
    frame: Frame, kept: Sequence[Value], site: At, *, infers: bool = False, depth: int = 0
) -> None:
    """Follow the lambdas, partial calls and generators that these values hold, and undo them.

    If it `infers`, the units of a lambda's parameters must follow from its body.
    """
    run = frame.run
    if run.is_scratch or run.expands or depth > _DEEPEST:
        return
    for value in list(reachable(run, kept, site)):
        if isinstance(value, Lazy):
            with run.trial():
                run.load(value, site)
        elif steps.is_expression(value):
            unmodelled_call(frame, [value], site)  # Its quantities meet a table that is not seen.
        elif (names := _missing_parameters(value)) is not None:
            is_inferred = infers and isinstance(value, Function)
            make = received if is_inferred else any_argument
            given = Arguments([], {it: make(run, UNANNOTATED, it, site) for it in names})
            with contextlib.nullcontext() if is_inferred else run.trial():
                follow = functools.partial(run.interpreter.call, frame, value, given, site)
                check_deferred(frame, [maybe(run, follow, site)], site, depth=depth + 1)


def _missing_parameters(callee: Value) -> list[str] | None:
    """Return those that a lambda or a partial call still needs, or None for any other value."""
    bound = callee if isinstance(callee, Partial) else Partial(callee, (), {})
    if not isinstance(function := bound.callee, Function):
        return None
    if function is callee and not isinstance(function.definition.node, ast.Lambda):
        return None
    formal = function.definition.arguments
    placed = positional(formal)[len(bound.args) + (function.receiver is not None) :]
    given = {*bound.keywords, *defaults(formal)}
    return [it.arg for it in (*placed, *formal.kwonlyargs) if it.arg not in given]


def _unchecked_methods(frame: Frame, kind: Definition) -> list[Definition]:
    shape, declarations = outline(kind), frame.run.interpreter.declarations
    return [
        it
        for it in shape.methods
        if shape.method(it.own_name) is it
        and takes_instance(it)
        and it.own_name not in CONSTRUCTORS
        and not any(map(mentions_unit, signature(declarations, it).values()))
    ]


def _follow(frame: Frame, method: Function, field: str, site: At) -> None:
    """The method may never be called, so a conflict in it only makes the verdict `unknown`."""
    run = frame.run
    doubt = Unknown(Reason.UNDECLARED_FIELD, method.definition.site, field)
    arguments = arguments_for(run, method.definition, functools.partial(any_argument, run))
    with run.doubting(doubt), run.trial():
        run.load(run.interpreter.call(frame, method, arguments, site), site)
