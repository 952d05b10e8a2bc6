"""Following the body of one of the project's functions at a call."""

import ast
import functools
from collections.abc import Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Entered,
    Lazy,
    Ref,
    Text,
    Value,
    some,
)
from unitsentinel.frontends.python.interpreter.binding import parameter_spec
from unitsentinel.frontends.python.interpreter.exceptions import generator_swallows
from unitsentinel.frontends.python.interpreter.exits import YIELDED, leave_with
from unitsentinel.frontends.python.interpreter.fixed_tests import names_members
from unitsentinel.frontends.python.interpreter.invocations import (
    Invocation,
    is_signature_complete,
    recursive_result,
)
from unitsentinel.frontends.python.interpreter.managers import Halves, halves_of, is_manager
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.contracts import declare
from unitsentinel.frontends.python.semantics.frames import RESULT, Frame, Run
from unitsentinel.ir.values import Number, Op, Unknown

MOST_INLINED = 400
"""A helper whose call takes more ops than this is given a scheme for its later calls."""


def inlined(call: Invocation) -> Value:
    run, definition = call.frame.run, call.definition
    for name, value in call.values.items():
        spec = parameter_spec(definition, call.specs, name)
        call.values[name] = declare(call.frame, value, spec, call.label(name), call.sites[name])
    if definition.is_generator:
        swallows = generator_swallows(definition)
        halves = None if definition in run.stack else halves_of(definition)
        enter = functools.partial(_entered, call, halves) if halves else None
        return Lazy(lambda: _generated(call), run.heap.variables(), swallows=swallows, enter=enter)
    start = len(run.draft.ops)
    result = followed(call)
    # Within a scheme no finding has a place, so nothing is gained by inlining a helper twice.
    if len(run.draft.ops) - start > (0 if run.is_scratch else MOST_INLINED) and not run.expands:
        run.large.add(definition)
    return result


def _generated(call: Invocation) -> Value:
    if call.definition in call.frame.run.stack:
        return some(recursive_result(call))
    return some(followed(call))


def _entered(call: Invocation, halves: Halves) -> Entered:
    """Follow a `contextmanager` up to its `yield`. Its variables are kept for the other half."""
    run, definition, frame = call.frame.run, call.definition, _frame_of(call)
    frame.is_halved = True
    result = run.heap.variables()
    run.followed.add(definition)

    def follow(body: Sequence[ast.stmt], *, ends: bool = True) -> bool:
        entry = run.heap.journal.mark()
        frame.entry, frame.exits = (entry, result), []
        run.stack.append(definition)
        if frame.exec_block(body) and ends:
            leave_with(frame, None, definition.site)
        run.stack.pop()
        run.heap.journal.undo(entry)
        run.heap.merge(frame.exits, definition.site, frame.exit_doubt)
        return bool(frame.exits)

    follow(halves.entering, ends=False)
    value = run.heap.read(result, RESULT, definition.site)
    return Entered(value, lambda: follow(halves.leaving), lambda: follow(halves.failing))


def _frame_of(call: Invocation) -> Frame:
    run, definition = call.frame.run, call.definition
    frame = Frame.within(run, definition.inner, definition.source, call.function.closure)
    frame.prefix, frame.returns = f"{definition.name}.", call.specs["return"]
    frame.is_fully_declared = is_signature_complete(call)
    for name, value in call.values.items():
        frame.set(name, value)
    frame.env.settled.update(call.values)
    frame.env.modes = {name for name, it in call.values.items() if _is_literal(run, it, call.site)}
    frame.env.modes |= {key for key, it in call.sites.items() if names_members(call.frame, it.node)}
    return frame


def followed(call: Invocation) -> Value:
    """Follow the body, and return its result. The state is then that of any of its exits."""
    run, definition = call.frame.run, call.definition
    result = run.heap.variables()
    entry = run.heap.journal.mark()
    frame = _frame_of(call)
    frame.entry = entry, result
    follow_body(frame, definition)
    run.heap.journal.undo(entry)
    site = definition.site
    if not definition.is_generator or is_manager(definition) or run.is_scratch:
        run.heap.merge(frame.exits, site, frame.exit_doubt)
        return run.heap.read(result, RESULT, site)
    # It is not known at which `yield` the consumer stops, but all that is yielded does meet.
    start = len(run.draft.ops)
    run.heap.merge(frame.exits, site, Unknown(Reason.STOPS_ANYWHERE, call.site))
    run.heap.merges.note_joins(run.draft.ops[start:])
    yielded = run.heap.content(value := run.heap.read(result, RESULT, site), site)
    for op in yielded.items.values() if isinstance(yielded, Columns) else [yielded]:
        if isinstance(op, Op) and op.doubt and op.doubt.site is call.site:
            op.doubt = frame.exit_doubt
    # What the generator does to a list or an array afterwards reaches a consumer that keeps it.
    kept = [it for key, it in result.cells.items() if key.startswith(YIELDED)]
    return run.join([value, *(it for it in kept if _has_references(it))], site)


def _has_references(value: Value) -> bool:
    if isinstance(value, Columns):
        return any(map(_has_references, value.items.values()))
    return isinstance(value, Ref)


def _is_literal(run: Run, value: Value, site: At) -> bool:
    content = run.heap.content(value, site)
    return isinstance(content, Number | Text) and content.value is not None


def follow_body(frame: Frame, definition: Definition) -> None:
    frame.run.stack.append(definition)
    frame.run.followed.add(definition)
    if isinstance(definition.node, ast.Lambda):
        leave_with(frame, definition.node.body, frame.at(definition.node.body))
    elif frame.exec_block(definition.body):
        leave_with(frame, None, definition.site)
    frame.run.stack.pop()
