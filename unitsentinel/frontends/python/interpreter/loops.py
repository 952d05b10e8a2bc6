"""Loops. Whatever one round leaves for the next must keep its unit."""

import ast
from collections.abc import Callable, Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.journal import Changes
from unitsentinel.frontends.python.domain.values import CONTENT, Lazy, Ref, Text, Value
from unitsentinel.frontends.python.interpreter.assigning import assign
from unitsentinel.frontends.python.interpreter.conditions import split
from unitsentinel.frontends.python.interpreter.exceptions import unwound
from unitsentinel.frontends.python.interpreter.loose_sweeps import doubt_sweep
from unitsentinel.frontends.python.interpreter.rounds import Rounds, doubt_rounds, rounds_of
from unitsentinel.frontends.python.interpreter.sweeps import Sweep, counting_loop
from unitsentinel.frontends.python.interpreter.unlikely_paths import seems_to_run
from unitsentinel.frontends.python.interpreter.widening import Widening
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import statements
from unitsentinel.frontends.python.semantics.counts import require_repeats
from unitsentinel.frontends.python.semantics.frames import Frame, Loop
from unitsentinel.frontends.python.semantics.iteration import (
    MOST_UNROLLED,
    element,
    entries,
    iterated,
)
from unitsentinel.ir.values import Condition, Unknown

_MOST_ROUNDS = 8


def follow_for(frame: Frame, node: ast.For | ast.AsyncFor) -> bool:
    source, site = frame.eval(node.iter), frame.at(node.iter)
    jumps = _jumps(node)
    if not isinstance(source, Lazy) or source.is_passive:
        known = iterated(frame, source, site)
        source = source if isinstance(source, Lazy) else known
        items = entries(frame, known, site)
        if items is not None and len(items) <= MOST_UNROLLED:
            return _unrolled(frame, node, source, items)
    if not jumps and (sweep := Sweep.of(frame, node)):
        return _swept(frame, node, sweep)
    start = len(frame.run.draft.ops)
    goes_on = _for_any(frame, node, source)
    if not jumps:
        doubt_sweep(frame, node, frame.run.draft.ops[start:])
    return goes_on


def _jumps(loop: ast.For | ast.AsyncFor) -> bool:
    return any(isinstance(it, ast.Break | ast.Continue) for it, _ in statements(loop.body))


def _unrolled(
    frame: Frame, node: ast.For | ast.AsyncFor, source: Value, items: Sequence[Value]
) -> bool:
    """Follow a round for each entry. Each starts from all the ways in which the last can end."""
    if not _jumps(node):
        return _rounds(frame, node, source, items, lambda: frame.exec_block(node.body))
    heap, site = frame.run.heap, frame.at(node)
    loop = Loop(heap.journal.mark())

    def round_() -> bool:
        frame.blocks.append(loop)
        if frame.exec_block(node.body):
            loop.continues.append(heap.journal.changes(loop.mark))
        frame.blocks.pop()
        ends, loop.continues = loop.continues, []
        heap.journal.undo(loop.mark)
        heap.merge(ends, site, frame.exit_doubt)
        return bool(ends)

    if _rounds(frame, node, source, items, round_):
        loop.breaks.append(heap.journal.changes(loop.mark))
    heap.journal.undo(loop.mark)
    heap.merge(loop.breaks, site, frame.exit_doubt)
    return bool(loop.breaks)


def _rounds(
    frame: Frame,
    node: ast.For | ast.AsyncFor,
    source: Value,
    items: Sequence[Value],
    round_: Callable[[], bool],
) -> bool:
    site, heap = frame.at(node.iter), frame.run.heap
    watched = [source] if isinstance(source, Ref) else getattr(source, "sources", ())
    before = [heap.content(it, site) for it in watched]
    for at in range(len(items)):
        assign(frame, node.target, items[at], site)
        settle_texts(frame, node.target)
        if not round_():
            return False
        if (now := [heap.content(it, site) for it in watched]) != before:
            # The body has changed what it loops over.
            fresh = source.produce() if isinstance(source, Lazy) else source
            changed, before = entries(frame, fresh, site), now
            if changed is None or len(changed) != len(items):
                return _for_any(frame, node, source)
            items = changed
    return frame.exec_block(node.orelse)


def settle_texts(frame: Frame, target: ast.expr) -> None:
    """Let tests be decided by the texts that one round of a loop has bound to its target."""
    for part in getattr(target, "elts", [target]):
        if isinstance(part, ast.Name) and isinstance(frame.get(part.id), Text):
            frame.env.settled.add(part.id)


def _for_any(frame: Frame, node: ast.For | ast.AsyncFor, source: Value) -> bool:
    site = frame.at(node.iter)

    def round_() -> bool:
        one = element(frame, source, site)
        require_repeats(frame, node, one, node.body)
        assign(frame, node.target, one, site)
        return frame.exec_block(node.body)

    def exhausted() -> bool:
        if isinstance(source, Lazy) and not source.is_passive:
            element(frame, source, site)
        return frame.exec_block(node.orelse)

    _unsettle(frame, node)
    skipping = frame.run.heap.as_unlikely({}, site) if seems_to_run(frame, node) else None
    return repeat(frame, round_, exhausted, frame.at(node), rounds_of(frame, node), skipping)


def _swept(frame: Frame, node: ast.For | ast.AsyncFor, sweep: Sweep) -> bool:
    def round_() -> bool:
        sweep.begin_round()
        goes_on = frame.exec_block(node.body)
        sweep.end_round()
        return goes_on

    def exhausted() -> bool:
        sweep.finish()
        return frame.exec_block(node.orelse)

    _unsettle(frame, node)
    sweep.start()
    return repeat(frame, round_, exhausted, frame.at(node))


def follow_while(frame: Frame, node: ast.While) -> bool:
    heap, site = frame.run.heap, frame.at(node)
    counting = None if frame.run.expands else counting_loop(frame, node)
    if counting and not _jumps(counting) and (sweep := Sweep.of(frame, counting)):
        return _swept(frame, counting, sweep)
    is_endless = isinstance(node.test, ast.Constant) and bool(node.test.value)
    has_effects = any(isinstance(it, ast.NamedExpr | ast.Call) for it in ast.walk(node.test))

    def round_() -> bool:
        true, _, test = split(frame, node.test)
        heap.merge([true or {}], site)
        frame.run.draft.condition = Condition(
            test, True, frame.at(node.test), frame.run.draft.condition
        )
        return true is not None and frame.exec_block(node.body)

    def exhausted() -> bool:
        if has_effects:
            heap.merge([split(frame, node.test).false or {}], site)
        return not is_endless and frame.exec_block(node.orelse)

    _unsettle(frame, node)
    return repeat(frame, round_, exhausted, site, rounds_of(frame, node))


def _unsettle(frame: Frame, loop: ast.stmt) -> None:
    """A variable that the loop binds no longer surely holds the argument that it was given."""
    if frame.env.settled:
        stored = (it for it in ast.walk(loop) if isinstance(getattr(it, "ctx", None), ast.Store))
        frame.env.settled -= {getattr(it, "id", "") for it in stored}


def jump(frame: Frame, node: ast.Break | ast.Continue) -> bool:
    loop = next((it for it in reversed(frame.blocks) if isinstance(it, Loop)), None)

    def leave() -> None:
        if loop:
            paths = loop.breaks if isinstance(node, ast.Break) else loop.continues
            paths.append(frame.run.heap.journal.changes(loop.mark))

    return unwound(frame, leave, to_loop=True)


def iterate(frame: Frame, step: Callable[[Value], Value], start: Value, site: At) -> Value:
    """Apply a step any number of times, each time to its last result, and return any of them."""
    run, holder = frame.run, frame.run.heap.location()

    def round_() -> bool:
        run.heap.journal.set(holder, CONTENT, step(run.heap.read(holder, CONTENT, site)))
        return True

    run.heap.journal.set(holder, CONTENT, start)
    repeat(frame, round_, lambda: True, site)
    return run.heap.read(holder, CONTENT, site)


class _Logs:
    """What following a round adds to, so that all but the last pass can be taken back."""

    def __init__(self, frame: Frame) -> None:
        self._frame, run = frame, frame.run
        self.first_op = len(run.draft.ops)
        self._unmodelled, self._exits, self._results = (
            len(run.unmodelled),
            len(frame.exits),
            len(frame.results),
        )

    def rewind(self) -> None:
        frame, run = self._frame, self._frame.run
        del run.draft.ops[self.first_op :]
        del (
            run.unmodelled[self._unmodelled :],
            frame.exits[self._exits :],
            frame.results[self._results :],
        )


def repeat(
    frame: Frame,
    round_: Callable[[], bool],
    exhausted: Callable[[], bool],
    site: At,
    rounds: Rounds = Rounds.ANY,
    skipping: Changes | None = None,
) -> bool:
    """Follow a round until the state that it starts from stands for all, and keep that last pass.

    `exhausted` follows what happens when the loop ends without a `break`. `skipping` is the
    path on which it has no round.
    """
    run, journal, draft = frame.run, frame.run.heap.journal, frame.run.draft
    outer_reads, condition, widening = run.reads, draft.condition, Widening(run, site)
    logs = _Logs(frame)
    run.heap.facts.forget()
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        loop, run.reads = Loop(journal.mark()), set()
        frame.blocks.append(loop)
        if round_():
            loop.continues.append(journal.changes(loop.mark))
        frame.blocks.pop()
        journal.undo(loop.mark)
        draft.condition = condition
        if outer_reads is not None:
            outer_reads |= run.reads
        if (
            not widening.widen(loop.continues, loop.mark, gives_up=rounds_left < 2)
            or not rounds_left
        ):
            break
        logs.rewind()
    widening.tie(loop.continues, loop.mark, logs.first_op)
    run.reads = outer_reads
    if widening.is_unstable:
        run.count(Unknown(Reason.UNSTABLE_LOOP, site))
    mark = journal.mark()
    if widening.products or rounds in (Rounds.FEW, Rounds.IN_PHASES) or not loop.continues:
        skipping = None  # A unit that changes by design is only seen beside the one that it had.
    run.heap.merge([skipping or {}, *loop.continues], site)
    doubt_rounds(draft.ops[logs.first_op :], widening, rounds, site)
    if exhausted():
        loop.breaks.append(journal.changes(mark))
    journal.undo(mark)
    run.heap.merge(loop.breaks, site)
    return bool(loop.breaks)
