"""Loops. A variable that one round leaves for the next must keep its unit."""

import ast
from collections.abc import Callable

from unitsentinel.frontends.python.assigning import assign
from unitsentinel.frontends.python.counts import require_repeats
from unitsentinel.frontends.python.frames import Frame, Loop, Run
from unitsentinel.frontends.python.indexing import MOST_UNROLLED, element, entries
from unitsentinel.frontends.python.objects import Instance, Text, some
from unitsentinel.frontends.python.scopes import statements, targets
from unitsentinel.frontends.python.source import At
from unitsentinel.frontends.python.store import Changes, held
from unitsentinel.ir.arithmetic import any_of
from unitsentinel.ir.values import REST, Columns, Layout, Number, Op, Unknown, Value

_MOST_ROUNDS = 8
_MULTIPLYING = ("multiply", "divide", "scale", "power")


def follow_for(frame: Frame, node: ast.For | ast.AsyncFor) -> bool:
    source, site = frame.value(node.iter), frame.at(node.iter)
    found = entries(frame, source, site)
    jumps = any(isinstance(it, ast.Break | ast.Continue) for it, _ in statements(node.body))
    if found is not None and len(found) <= MOST_UNROLLED and not jumps:
        for value in found:
            assign(frame, node.target, value, site)
            if isinstance(node.target, ast.Name) and isinstance(value, Text):
                frame.settled.add(node.target.id)
            if not frame.follow(node.body):
                return False
        return frame.follow(node.orelse)
    one = element(frame, source, site)
    require_repeats(frame, node, one, node.body)
    return _repeat(frame, node, lambda: assign(frame, node.target, one, site))


def follow_while(frame: Frame, node: ast.While) -> bool:
    return _repeat(frame, node, lambda: frame.value(node.test))


def leave(frame: Frame, node: ast.Break | ast.Continue) -> bool:
    for loop in frame.loops[-1:]:
        (loop.breaks if isinstance(node, ast.Break) else loop.continues).append(
            frame.run.store.changes(loop.mark)
        )
    return False


def _repeat(
    frame: Frame, node: ast.For | ast.AsyncFor | ast.While, begin: Callable[[], object]
) -> bool:
    """Follow the body until what it starts from stands for every round, and keep that last pass."""
    run, site = frame.run, frame.at(node)
    outer_reads, stand_ins = run.reads, list[Op]()
    frame.settled -= {it.id for statement, _ in statements([node]) for it in _stored(statement)}
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        counts = len(run.draft.ops), len(frame.exits), len(frame.yields)
        loop, run.reads = Loop(run.store.mark()), set()
        frame.loops.append(loop)
        begin()
        if frame.follow(node.body):
            loop.continues.append(run.store.changes(loop.mark))
        frame.loops.pop()
        run.store.undo(loop.mark)
        if not _widen(run, loop.continues, stand_ins, site, gives_up=rounds_left == 1):
            break
        if rounds_left:
            del run.draft.ops[counts[0] :], frame.exits[counts[1] :], frame.yields[counts[2] :]
    _settle_products(run, stand_ins, counts[0])
    _tie_rounds(run, loop.continues, site)
    run.reads = None if outer_reads is None else outer_reads | (run.reads or set())
    is_endless = (
        isinstance(node, ast.While)
        and bool(getattr(node.test, "value", 0))
        and isinstance(node.test, ast.Constant)
    )
    outcomes = loop.breaks
    if not is_endless:
        run.store.join([{}, *loop.continues], site)
        if frame.follow(node.orelse):
            outcomes.append(run.store.changes(loop.mark))
        run.store.undo(loop.mark)
    run.store.join(outcomes, site)
    return bool(outcomes)


def _stored(statement: ast.AST) -> list[ast.Name]:
    return [it for it in targets(statement) if isinstance(it, ast.Name)]


def _widen(run: Run, ends: list[Changes], stand_ins: list[Op], site: At, *, gives_up: bool) -> bool:
    """Let each variable start as anything that a round leaves in it. Says whether any changed."""
    changed = False
    for changes in ends:
        for holder, key, new in changes.values():
            if holder is run.successors or not _is_carried(run, holder, key):
                continue
            old = held(holder, key)
            if (wide := _widened(run, old, new, stand_ins, site)) is not old:
                unsettled = Unknown("a value changes its form with each round of this loop", site)
                run.store.set(holder, key, unsettled if gives_up else wide)
                changed = True
    return changed


def _is_carried(run: Run, holder: Value, key: object) -> bool:
    """Whether a round reads what the one before it has left."""
    if isinstance(holder, Columns) or not holder.are_variables:
        return True
    return (id(holder), key, id(held(holder, key))) in (run.reads or ())


def _widened(run: Run, old: Value, new: Value, stand_ins: list[Op], site: At) -> Value:
    run.budget.spend(1)
    if (
        old is new
        or new is None
        or isinstance(old, Unknown)
        or (isinstance(old, Op) and isinstance(new, Op | Number))
    ):
        return old
    if isinstance(new, Op) and (old is None or isinstance(old, Number)):
        stand_ins.append(run.draft.term(old or Number(None), site))
        stand_ins[-1].scalar = old not in run.shapes
        return stand_ins[-1]
    if isinstance(old, Number) and isinstance(new, Number):
        if old.value is None or old.value == new.value:
            return old
        wide = Number(None, any_of([old, new]).factors)
        if old in run.shapes:
            run.shapes[wide] = run.shapes[old]
        return wide
    if isinstance(new, Columns):
        return _widened_columns(run, old, new, stand_ins, site)
    if isinstance(old, Instance) and isinstance(new, Instance) and old.kind is new.kind:
        return old
    found = run.table.either([old, new], site)
    return old if found == old else found


def _widened_columns(run: Run, old: Value, new: Columns, stand_ins: list[Op], site: At) -> Value:
    if not isinstance(old, Columns):
        if isinstance(old, Op) and REST in new.items:
            return old
        return new.like(
            {key: _widened(run, old, it, stand_ins, site) for key, it in new.items.items()}
        )
    if old.items.keys() != new.items.keys() and (
        new.layout is not Layout.NAMED or REST in new.items
    ):
        if list(old.items) == [REST]:
            new = some(run.table.element(new, site))
        else:
            first = run.table.element(old, site) if old.items else None
            return old.like(
                {REST: _widened(run, first, run.table.element(new, site), stand_ins, site)}
            )
    items = {
        key: _widened(run, old.items.get(key), it, stand_ins, site) for key, it in new.items.items()
    }
    return (
        old
        if all(old.items.get(key) is it for key, it in items.items())
        else old.like(old.items | items)
    )


def _settle_products(run: Run, stand_ins: list[Op], start: int) -> None:
    """A number that starts a product is pure, as one that starts a sum takes the sum's unit."""
    uses: dict[Op, set[str | None]] = {
        it: set() for it in stand_ins if it.number and it.number.value
    }
    for step in run.draft.ops[start:] if uses else ():
        for operand in step.operands:
            if operand in uses and not step.optional:
                uses[operand].add(step.operation)
    for step, operations in uses.items():
        if operations and operations.issubset(_MULTIPLYING):
            step.unit = run.draft.one


def _tie_rounds(run: Run, ends: list[Changes], site: At) -> None:
    for changes in ends:
        for holder, key, new in changes.values():
            if holder is not run.successors and _is_carried(run, holder, key):
                _tie(run, held(holder, key), new, site)


def _tie(run: Run, old: Value, new: Value, site: At) -> None:
    run.budget.spend(1)
    if isinstance(old, Op) and isinstance(new, Op) and old is not new:
        run.draft.op("equate", (old, new), new.site)
    elif isinstance(old, Columns) and isinstance(new, Columns):
        for key, entry in new.items.items():
            _tie(run, old.items.get(key, old.items.get(REST)), entry, site)
    elif isinstance(old, Instance) and isinstance(new, Instance) and old is not new:
        for key, entry in new.fields.items():
            _tie(run, old.fields.get(key), entry, site)
    elif isinstance(old, Op) and isinstance(new, Columns):
        _tie(run, old, run.table.flat(new, site), site)
