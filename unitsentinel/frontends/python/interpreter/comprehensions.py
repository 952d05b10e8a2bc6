"""Comprehensions, and generator expressions, which run only when they are consumed."""

import ast
import functools
from collections.abc import Sequence
from typing import TypeAlias

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.journal import Changes
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Lazy,
    Ref,
    Text,
    Value,
    key_of,
    sequence,
    some,
)
from unitsentinel.frontends.python.interpreter.assigning import assign
from unitsentinel.frontends.python.interpreter.conditions import (
    Case,
    follow_cases,
    in_turn,
    split,
)
from unitsentinel.frontends.python.interpreter.loops import repeat, settle_texts
from unitsentinel.frontends.python.semantics import combining
from unitsentinel.frontends.python.semantics.counts import require_repeats
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.frontends.python.semantics.indexing import mapping_of
from unitsentinel.frontends.python.semantics.iteration import (
    MOST_UNROLLED,
    element,
    entries,
    iterated,
)
from unitsentinel.ir.values import Number, Op, Unknown

Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_PRODUCED = "<produced>"


def comprehension(frame: Frame, node: Comprehension) -> Value:
    source, heap = frame.eval(node.generators[0].iter), frame.run.heap
    if not isinstance(node, ast.GeneratorExp):
        return heap.allocate(_Builder(frame, node).build(source))
    return Lazy(lambda: _Builder(frame, node).build(source), heap.variables())


class _Builder:
    def __init__(self, frame: Frame, node: Comprehension) -> None:
        self._frame, self._node, self._site = frame.inner(), node, frame.at(node)
        self._known: list[Value] = []
        """The entries so far, while their number is known."""
        self._is_sized = self._is_unrolled = True

    def build(self, source: Value) -> Columns:
        frame, node = self._frame, self._node
        self._loop(0, source)
        items = self._known if self._is_sized else [*self._known, frame.get(_PRODUCED)]
        if isinstance(node, ast.DictComp):
            pairs = [(it.items[0], it.items[1]) for it in items if isinstance(it, Columns)]
            mapping = mapping_of(frame.run, pairs, self._site)
            return mapping if self._is_sized else attrs.evolve(mapping, is_rough=True)
        if isinstance(node, ast.SetComp):
            return combining.as_set(frame.run, items, self._site)
        return (
            sequence(items) if self._is_sized else some(frame.run.table.merged(items, self._site))
        )

    def _loop(self, level: int, source: Value) -> None:
        frame, part = self._frame, self._node.generators[level]
        site = frame.at(part.iter)
        is_passive = not isinstance(source, Lazy) or source.is_passive
        source = iterated(frame, source, site) if is_passive else source
        items = entries(frame, source, site)
        if items is not None and len(items) <= MOST_UNROLLED:
            self._each(level, items)
            return

        def round_() -> bool:
            one = element(frame, source, site)
            require_repeats(frame, part, one, [self._node])
            return self._round(level, one)

        self._is_sized = self._is_unrolled = False
        repeat(frame, round_, lambda: True, self._site)

    def _each(self, level: int, items: Sequence[Value]) -> None:
        """A generator's consumer may stop early, as `any` does, and leave later rounds undone."""
        heap = self._frame.run.heap
        mark, stops = heap.journal.mark(), list[Changes]()
        for item in items:
            writes = heap.writes
            self._round(level, item)
            if isinstance(self._node, ast.GeneratorExp) and (stops or heap.writes > writes):
                stops.append(heap.journal.changes(mark))
        doubt = Unknown(Reason.MAY_STOP_EARLY, self._site)
        for location, key in stops[-1] if stops[1:] else ():
            if location.born < mark.born and not location.holds_variables:
                earlier = [
                    it.get((location, key)) or heap.journal.before(mark, location, key)
                    for it in stops
                ]
                heap.journal.set(location, key, heap.join(earlier, self._site, doubt))

    def _round(self, level: int, item: Value) -> bool:
        frame, part = self._frame, self._node.generators[level]
        assign(frame, part.target, item, frame.at(part.iter))
        settle_texts(frame, part.target)
        body = functools.partial(self._body, level)
        if not part.ifs:
            return body()
        tests = [functools.partial(split, frame, it) for it in part.ifs]
        outcomes = in_turn(frame.run, tests, self._site, needs_all=True)
        if outcomes.true is None or outcomes.false is None:
            frame.run.heap.merge([outcomes.true or outcomes.false or {}], self._site)
            return outcomes.true is None or body()
        self._is_sized = False
        case = Case(lambda: outcomes, body, self._site)
        return follow_cases(frame, [case], lambda: True, self._site)

    def _body(self, level: int) -> bool:
        frame, node = self._frame, self._node
        if node.generators[level + 1 :]:
            self._loop(level + 1, frame.eval(node.generators[level + 1].iter))
            return True
        if isinstance(node, ast.DictComp):
            value: Value = sequence([frame.eval(node.key), frame.eval(node.value)])
        else:
            value = frame.eval(node.elt)
        if self._is_sized or (
            isinstance(node, ast.DictComp) and self._is_unrolled and _is_plain_pair(value)
        ):
            self._known.append(value)
        else:
            frame.set(_PRODUCED, frame.run.join([frame.get(_PRODUCED), value], self._site))
        return True


def _is_plain_pair(pair: Value) -> bool:
    """Return whether a dict's entry has a known key, and a value that no branch can undo."""
    if not isinstance(pair, Columns) or key_of(pair.items[0]) is None:
        return False
    value = pair.items[1]
    return isinstance(value, Op | Number | Text) or (
        isinstance(value, Ref) and not value.location.born
    )
