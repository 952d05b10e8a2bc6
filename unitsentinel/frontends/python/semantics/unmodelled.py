"""Calls and stores that have no rule. Whatever they can touch becomes unknown."""

import ast
import math
from collections.abc import Iterable, Iterator, Sequence

from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.signatures import signature
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    Classes,
    Layout,
    Spec,
    classes_in,
    classes_near,
    mentions_unit,
)
from unitsentinel.frontends.python.domain.values import (
    CONTENT,
    NONE,
    Callback,
    Class,
    Columns,
    Duration,
    Function,
    Instance,
    Lazy,
    Method,
    Module,
    Ref,
    Text,
    Value,
    has_layout,
    held_by,
    is_inferred,
    sequence,
)
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import bound_by, positional, statements
from unitsentinel.frontends.python.semantics.branches import maybe
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, Run, no_rule
from unitsentinel.frontends.python.semantics.saved_models import models_in
from unitsentinel.ir.origins import is_measured, original
from unitsentinel.ir.values import Number, Op, Unknown
from unitsentinel.literals.known import telling

_FURTHEST = 200
_OUT_OF_SIGHT = (
    codes.NUMBER_RANGE,
    codes.UNDECLARED_INDEX,
    codes.UNDECLARED_STATE,
    codes.UNMODELLED_CALL,
    codes.UNRESOLVED_ANNOTATION,
    codes.UNSUPPORTED_OPERATION,
)
"""The codes of the values that come from a library, or from state that nothing declares."""


def is_quantity(op: Op) -> bool:
    """Return whether a declared unit may reach it. An angle in radians counts, and a length."""
    unit = original(op).unit
    return is_measured(op) or (unit is not None and unit.text != "1")


def is_conversion(value: Value) -> bool:
    """Return whether it is a bare number such as 3.6 or 1000, which is hardly ever pure."""
    size = abs(value.value or 0) if isinstance(value, Number) else 0
    return 0 < size < math.inf and telling(size) is not None


def may_be_vouched_for(value: Value) -> bool:
    """Return whether an annotation may say its unit, since it comes from code that is not read.

    A value that the project's own code computes has a unit already, even where that is lost.
    """
    if isinstance(value, Unknown):
        return value.reason.code in _OUT_OF_SIGHT
    return isinstance(value, Method | External | Text | Duration)


def reachable(run: Run, values: Iterable[Value], site: At) -> Iterator[Value]:
    """Yield the values, and all that they hold or point to. A generator is not run."""
    pending = list(values)
    seen = set(pending)
    while pending:
        yield (value := pending.pop())
        fresh = [it for it in _stored_in(run, value, site) if it not in seen]
        run.budget.spend(1 + len(fresh) // 8)
        seen.update(fresh)
        pending += fresh


def _stored_in(run: Run, value: Value, site: At) -> Sequence[Value]:
    if isinstance(value, Ref):
        return [run.heap.content(value, site)]
    if isinstance(value, Instance):
        roots = [it for it in run.heap.ancestry(value.location) if not it.parents]
        return [held for it in roots for held in (it.supplied | it.cells).values()]
    return held_by(value)


def holds_quantity(run: Run, value: Value, site: At) -> bool:
    return any(
        is_quantity(it) if isinstance(it, Op) else _declares_units(run, it.kind, set())
        for it in reachable(run, [value], site)
        if isinstance(it, Op | Instance)
    )


def involves_units(run: Run, spec: Spec) -> bool:
    """Return whether a unit is written in it, or in the fields of a class that it names."""
    return mentions_unit(spec) or any(_declares_units(run, it, set()) for it in classes_near(spec))


def _declares_units(run: Run, kind: Definition, seen: set[Definition]) -> bool:
    """Return whether a class annotates a field or an argument of its constructor with a unit."""
    seen.add(kind)
    declarations, shape = run.interpreter.declarations, outline(kind)
    specs = [it.spec for it in declarations.fields(kind).values()]
    if constructor := shape.method("__init__"):
        specs += declarations.signature(constructor).values()
    inner = (it for spec in specs for it in classes_in(spec) if it not in seen)
    return any(map(mentions_unit, specs)) or any(_declares_units(run, it, seen) for it in inner)


def unmodelled_call(
    frame: Frame,
    arguments: Iterable[Value],
    site: At,
    result: Unknown | None = None,
    *,
    only_reads: bool = False,
) -> Unknown:
    """Return the result of a call that has no rule.

    It could want a quantity in any unit, so giving it one makes the verdict `unknown`. It could
    fill an array or a list that has no unit yet, and it could call any function that it is given.
    It could also change a table of bare numbers, unless it is known that it `only_reads` those.
    """
    run, result, cause = frame.run, result or no_rule(site), None
    for argument in (arguments := list(arguments)):
        forget_attributes(run, argument, arguments, result, site)
        if isinstance(argument, Lazy):
            argument = run.load(argument, site)
        has_quantity = holds_quantity(run, argument, site)
        if has_quantity:
            cause = cause or Reason.UNMODELLED_CALL
        for value in list(reachable(run, [argument], site)):
            if isinstance(value, Function | Callback | Class) and _uses_units(frame, value, site):
                cause = cause or Reason.UNMODELLED_CALLBACK
            elif isinstance(value, Ref) and (run.is_scratch or not has_quantity):
                _forget_undeclared(run, value, result, site, only_reads=only_reads)
    if cause:
        is_generic = result.reason is Reason.NO_RULE
        run.unmodelled.append(Unknown(cause, site) if is_generic else result)
    return result


def forget_attributes(
    run: Run, holder: Value, arguments: Sequence[Value], unknown: Unknown, site: At
) -> None:
    """A callee may set an attribute that is None or that it is told of, or any of a namespace."""
    if isinstance(holder, Module) and holder.scope in run.globals:
        location = run.globals[holder.scope]
    elif isinstance(holder, Instance) and holder.is_exact:
        location = holder.location
    else:
        return
    names = [it.value for it in arguments if isinstance(it, Text) and it.value]
    if isinstance(holder, Instance) and not outline(holder.kind).methods:
        names += [name for it, _ in statements(holder.kind.body) for name, _ in bound_by(it)]
    unset = [name for name, value in location.cells.items() if value is NONE and name[0] != "<"]
    for name in (*names, *unset):
        if name in unset or isinstance(run.heap.read(location, name, site), Number):
            run.heap.write(location, name, unknown, site)


def _forget_undeclared(
    run: Run, reference: Ref, unknown: Unknown, site: At, *, only_reads: bool
) -> None:
    content = run.heap.content(reference, site)
    is_declared = reference.location.declared or (isinstance(content, Op) and content.unit)
    if models_in(run, reference, site):
        return  # Only data can give it another contract.
    if not (is_declared or is_inferred(content) or isinstance(content, Unknown)):
        is_array = isinstance(content, Columns) and not content.is_container
        is_only_read = _is_written_out(content) and (only_reads or _is_list_of_names(content))
        if not (is_array or is_only_read):
            run.heap.write(reference.location, CONTENT, unknown, site)


def _is_list_of_names(content: Value) -> bool:
    entries = content.positions if isinstance(content, Columns) else None
    return has_layout(content, Layout.SEQUENCE) and all(
        isinstance(it, Text) for it in entries or ()
    )


def _is_written_out(content: Value) -> bool:
    """Return whether it is a container with no quantity, such as a shape or a set of options."""
    is_listed = isinstance(content, Columns) and bool(content.items) and REST not in content.items
    return is_listed and not any(
        isinstance(it, Op) for it in getattr(content, "items", {}).values()
    )


def _uses_units(frame: Frame, callee: Function | Callback | Class, site: At) -> bool:
    """Follow a function that a library may call, and return whether it deals in quantities."""
    run = frame.run
    if not isinstance(callee, Function):
        return involves_units(
            run, Classes((callee.definition,)) if isinstance(callee, Class) else callee.signature
        )
    definition = callee.definition
    if any(map(mentions_unit, signature(run.interpreter.declarations, definition).values())):
        return True
    if definition in run.stack:
        return False
    formal, start, calls = definition.arguments, len(run.draft.ops), len(run.unmodelled)
    placed = positional(formal)[callee.receiver is not None :]
    unknown = no_rule(site)
    given = Arguments([unknown] * len(placed), {it.arg: unknown for it in formal.kwonlyargs})
    mark = run.heap.journal.mark()
    result = maybe(run, lambda: run.interpreter.call(frame, callee, given, site), site)
    stored = [it for (at, _), it in run.heap.journal.changes(mark).items() if at.born < mark.born]
    # It has seen only unknown arguments, so any quantity that it touched came from around it.
    return (
        len(run.unmodelled) > calls
        or any(
            it.operation != "equate" and is_quantity(it) for it in run.draft.ops[start:][:_FURTHEST]
        )
        or holds_quantity(run, sequence([run.load(result, site), *stored]), site)
        or _closes_over_quantity(run, callee, site)
    )


def _closes_over_quantity(run: Run, function: Function, site: At) -> bool:
    """Arithmetic with an unknown leaves no op, so the names that it reads are looked at too."""
    nodes = [it for it in ast.walk(function.definition.node) if isinstance(it, ast.Name)]
    names = {it.id for it in nodes if not function.definition.inner.binds(it.id)}
    held = [*filter(None, [function.receiver]), *(function.defaults or ())]
    env = function.closure
    while env:
        held += [env.location.cells[it] for it in sorted(names & env.location.cells.keys())]
        env = env.parent
    for location in run.globals.values():
        known = location.supplied | location.cells
        held += [known[it] for it in sorted(names & known.keys())]
    return holds_quantity(run, sequence(held), site)


def unmodelled_store(run: Run, value: Value, site: At) -> None:
    """Account for a store into something that is not followed, such as a library's object."""
    is_closure = isinstance(value, Function) and _closes_over_quantity(run, value, site)
    if is_closure or holds_quantity(run, run.load(value, site), site):
        run.unmodelled.append(Unknown(Reason.UNMODELLED_STORE, site))
