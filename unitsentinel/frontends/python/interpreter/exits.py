"""`return` and `yield`."""

import ast
import operator
from collections.abc import Iterator

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    Bare,
    Layout,
    Shaped,
    Spec,
    entry_name,
    has_unit,
)
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    NONE,
    Choice,
    Columns,
    Instance,
    Ref,
    Value,
)
from unitsentinel.frontends.python.interpreter.blank_tests import doubt_of_result
from unitsentinel.frontends.python.interpreter.escapes import check_escaping
from unitsentinel.frontends.python.interpreter.exceptions import unwound
from unitsentinel.frontends.python.interpreter.managers import is_manager
from unitsentinel.frontends.python.interpreter.narrowing import passed_on
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import (
    bound_by,
    statements,
)
from unitsentinel.frontends.python.semantics.contracts import declare
from unitsentinel.frontends.python.semantics.counts import is_product
from unitsentinel.frontends.python.semantics.declared import assume, received
from unitsentinel.frontends.python.semantics.frames import RESULT, Frame, Loop, no_rule
from unitsentinel.frontends.python.semantics.iteration import element
from unitsentinel.frontends.python.semantics.labels import is_passed_on
from unitsentinel.frontends.python.semantics.saved_models import models_in
from unitsentinel.frontends.python.semantics.storage import check_storage
from unitsentinel.frontends.python.semantics.unmodelled import reachable
from unitsentinel.ir.values import Number, Op, Operand, Unknown

YIELDED = "<yielded>"
"""Starts the name of each variable that holds an object which a generator has yielded."""
_DEEPEST = 12


def follow_return(frame: Frame, node: ast.Return) -> bool:
    return leave_with(frame, node.value, frame.at(node.value or node))


def leave_with(frame: Frame, node: ast.expr | None, site: At) -> bool:
    """Return the value of an expression. A `finally` may still change it, or never let it leave."""
    run, value = frame.run, passed_on(frame, node) if node else NONE
    if frame.returns is Bare.INTEGER and is_product(op := run.heap.content(value, site)):
        assert isinstance(op, Op)
        value = run.draft.op("floor", (op,), site)

    doubt = doubt_of_result(frame, node, value) if node else None
    frame.exit_doubt = frame.exit_doubt or doubt

    def leave() -> None:
        if frame.scope.definition and frame.scope.definition.is_generator:
            if isinstance(frame.returns, Shaped) and frame.returns.returned:
                declare(frame, value, frame.returns.returned, f"{frame.prefix}return", site)
            _exit(frame, BOTTOM, site)
        else:
            with run.doubting(doubt):
                result = _declared(frame, value, frame.returns, "return", site)
            _exit(frame, result, site)

    return unwound(frame, leave)


def follow_yield(frame: Frame, node: ast.Yield | ast.YieldFrom) -> Value:
    """The consumer may stop at any `yield`, so each one is a way out of the call."""
    value, site = frame.eval(node.value) if node.value else NONE, frame.at(node.value or node)
    if isinstance(node, ast.YieldFrom):
        value = element(frame, value, site)
    generator = frame.scope.definition if frame.entry and not frame.is_halved else None
    if generator and _is_reused(generator, node.value):
        if is_manager(generator) and isinstance(value, Ref | Instance):
            # Its second half is not followed on the object that the block has changed.
            frame.run.count(Unknown(Reason.UNMODELLED_STATEMENT, frame.at(node)))
        # What the generator does to it afterwards reaches a consumer that has kept it.
        kept = frame.run.lasting(value, site)
        value = frame.run.join([value, kept], site) if isinstance(value, Ref) else kept
    _lend_buffers(frame, value, site)
    spec, sent = frame.returns, None
    if isinstance(spec, Shaped) and REST in spec.items:
        sent, spec = spec.sent, spec.items[REST]
    value = _declared(frame, value, spec, "yield", site)
    if generator and frame.entry and not isinstance(value, Op | Number | Unknown):
        # A consumer may keep it, so the later exits must say what has become of it.
        frame.run.heap.journal.set(frame.entry[1], f"{YIELDED}{len(frame.exits)}", value)
    frame.run.heap.facts.forget()
    _exit(frame, value, site)
    if not frame.entry:
        frame.run.lend([value], site)
    frame.run.heap.journal.may_raise()
    if sent and has_unit(sent) and isinstance(node, ast.YieldFrom):
        frame.run.count(Unknown(Reason.UNMODELLED_STATEMENT, frame.at(node)))  # It is sent on.
    if sent is None or isinstance(node, ast.YieldFrom):
        return no_rule(frame.at(node))
    return received(frame.run, sent, f"{frame.prefix}sent", frame.at(node))


def _lend_buffers(frame: Frame, value: Value, site: At) -> None:
    """An array that a generator makes before its loop may be yielded again in the next round."""
    run, loops = frame.run, [it for it in frame.blocks if isinstance(it, Loop)]
    if frame.entry and loops:
        held = (it.location for it in reachable(run, [value], site) if isinstance(it, Ref))
        roots = (it for location in held for it in run.heap.ancestry(location) if not it.parents)
        since, until = frame.entry[0].born, loops[-1].mark.born
        run.lend([Ref(it) for it in roots if it.is_array and since < it.born < until], site)


def _is_reused(generator: Definition, node: ast.expr | None) -> bool:
    """Return whether a generator yields a variable that it will go on with, as it does a buffer."""
    if not isinstance(node, ast.Name):
        return False
    loops = [it for kind in (ast.For, ast.While) for _, it in generator.inner.nodes(kind)]
    around = [it for it in loops if it.lineno <= node.lineno <= (it.end_lineno or 0)]
    if not around:
        names = (it for _, it in generator.inner.nodes(ast.Name))
        return any(it.id == node.id and it.lineno > node.lineno for it in names)
    inside = (it for it, _ in statements([max(around, key=operator.attrgetter("lineno"))]))
    fresh = (it for it in inside if not isinstance(it, ast.AugAssign))
    return not any(name == node.id for it in fresh for name, _ in bound_by(it))


def _declared(frame: Frame, value: Value, spec: Spec, name: str, site: At) -> Value:
    # Where a declared helper's result has no rule, its own check reports that.
    is_helper = frame.entry is not None and not frame.run.expands
    is_checked_alone = is_helper and has_unit(spec) and frame.is_fully_declared
    if is_checked_alone and isinstance(value, Unknown):
        return assume(frame.run, value, spec, frame.prefix + name, site, value.message)
    return declare(frame, value, spec, frame.prefix + name, site, trusting=is_checked_alone)


def _exit(frame: Frame, value: Value, site: At) -> None:
    run = frame.run
    if frame.entry:
        (mark, result), before = frame.entry, run.heap.journal.mark()
        if value is not BOTTOM:
            run.heap.journal.set(result, RESULT, value)
        frame.exits.append(run.heap.journal.changes(mark))
        run.heap.journal.undo(before)  # A generator goes on, and its next exit has its own value.
        return
    frame.results.append(dict(numbers_in(frame, value, site)))
    if run.fitted:
        parts = reachable(run, [value], site)
        run.returned += [model for it in parts for model in models_in(run, it, site)]
    check_storage(frame, value, site)
    check_escaping(frame, value, site)


def numbers_in(frame: Frame, result: Value, site: At) -> Iterator[tuple[str, Operand]]:
    """Yield each number that the checked function hands out, with its name."""
    return _numbers(frame, result, "return", site, set())


def _numbers(
    frame: Frame, value: Value, name: str, site: At, seen: set[Value]
) -> Iterator[tuple[str, Operand]]:
    run = frame.run
    run.budget.spend(1)
    if isinstance(value, Choice):
        for option in value.options:
            yield from _numbers(frame, option, name, site, seen)
    elif isinstance(value, Instance) and value not in seen and len(seen) < _DEEPEST:
        for attribute in run.heap.keys(value.location):
            field = run.heap.read(value.location, attribute, site)
            yield from _numbers(frame, field, f"{name}.{attribute}", site, seen | {value})
    elif isinstance(
        loaded := value if isinstance(value, Columns) else run.load(value, site), Columns
    ):
        entries = loaded.items
        if name.count("[") > _DEEPEST // 2:  # `a = a, a` doubles the paths to the same few numbers.
            entries = {key: it for it, key in {it: key for key, it in entries.items()}.items()}
        for key, entry in entries.items():
            # A column that the result declares has been held to that unit already.
            if not (loaded.layout is Layout.NAMED and is_passed_on(entry)):
                yield from _numbers(frame, entry, entry_name(name, key), site, seen)
    elif isinstance(loaded, Op | Number | Unknown):
        yield name, loaded
