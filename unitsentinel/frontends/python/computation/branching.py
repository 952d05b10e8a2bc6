"""Following both sides of a test, and merging what they leave."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import attrs

from unitsentinel.frontends.python.computation import logic
from unitsentinel.frontends.python.computation.entries import entry
from unitsentinel.frontends.python.computation.frames import Frame
from unitsentinel.frontends.python.computation.memory import Layer
from unitsentinel.frontends.python.computation.opaque import frozen, sharing
from unitsentinel.frontends.python.computation.values import (
    Content,
    Items,
    RaisedError,
    Record,
    Ref,
    Value,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Form, Key, Sort, same_rows

_T = TypeVar("_T")


def condition(frame: Frame, value: Value, site: At) -> Expr:
    """Return whether a value is true."""
    content = frame.view(value)
    if isinstance(content, Items) and content.shape.value in ("list", "tuple", "set"):
        return frame.constant(bool(content.values), site)
    return logic.truth(frame.make, frozen(frame, content, site), site)


def branch(
    frame: Frame, test: Expr, sides: Sequence[Callable[[], Value | None]], site: At
) -> Value | None:
    """Follow two sides. One that raises gives no numbers, so the other then stands alone."""
    if test.known:
        return sides[not test.known.value]()
    outcomes: list[tuple[Layer, Value | None]] = []
    for side in sides:
        layer: Layer = {}
        with frame.memory.within(layer):
            try:
                outcomes.append((layer, side()))
            except RaisedError:
                continue
    if not outcomes:
        raise RaisedError
    if len(outcomes) == 1:
        frame.memory.cells.update(outcomes[0][0])
        return outcomes[0][1]
    return _Merger(frame, test, [layer for layer, _ in outcomes], site).run(
        [result for _, result in outcomes]
    )


class _Merger:
    def __init__(self, frame: Frame, test: Expr, layers: Sequence[Layer], site: At) -> None:
        self._frame, self._test, self._layers, self._site = frame, test, layers, site
        self._merged: Layer = {}
        self._pairs: dict[tuple[Value, Value], Value] = {}

    def run(self, results: Sequence[Value | None]) -> Value | None:
        cells = self._frame.memory.cells
        for address in self._layers[0] | self._layers[1]:
            self._frame.reading.budget.spend(1)
            before = cells.get(address, address if isinstance(address, Expr) else None)
            first, second = (it.get(address, before) for it in self._layers)
            if first is None or second is None or first is second:
                kept = second if first is None else first
                assert kept is not None
                self._merged[address] = kept
            elif isinstance(address, tuple):
                assert isinstance(first, Value)
                assert isinstance(second, Value)
                self._merged[address] = self._value(first, second)
            else:
                self._merged[address] = self._content(address, address)
        result = None
        if any(it is not None for it in results):
            none = self._frame.constant(None, self._site)
            result = self._value(*(none if it is None else it for it in results))
        cells.update(self._merged)
        return result

    def _value(self, first: Value, second: Value) -> Value:
        if first == second:
            return first
        if (first, second) not in self._pairs:
            content, memory = self._content(first, second), self._frame.memory
            result: Expr | Ref = content if isinstance(content, Expr) else Ref()
            if isinstance(result, Ref):
                self._merged[result] = content
            for layer, source in zip(self._layers, (first, second), strict=True):
                with memory.within(layer):
                    if isinstance(result, Expr):
                        sharing(self._frame, result, [source])
                    memory.share(result, source)
            self._pairs[first, second] = result
        return self._pairs[first, second]

    def _content(self, *values: Value) -> Content:
        first, second = (self._in(at, self._frame.view, it) for at, it in enumerate(values))
        if isinstance(first, Items) and isinstance(second, Items):
            if (first.shape, len(first.values)) == (second.shape, len(second.values)):
                return Items(first.shape, tuple(map(self._value, first.values, second.values)))
        elif isinstance(first, Record) and isinstance(second, Record) and _are_alike(first, second):
            keys = {**first.entries, **second.entries}
            entries = {key: self._entry(first, second, key) for key in keys}
            return attrs.evolve(first, entries=entries)
        frame, site = self._frame, self._site
        parts = [
            self._in(at, lambda it: frozen(frame, it, site), it) for at, it in enumerate(values)
        ]
        forms = {it.form for it in parts if not it.is_none}
        if len(forms - {Form.BROADCAST}) < 2 and same_rows(parts[0].rows, parts[1].rows):
            return logic.choose(frame.make, self._test, parts[0], parts[1], site)
        if (
            all(it.rows is None and it.sort is not Sort.OTHER for it in parts)
            and Form.SCALAR in forms
        ):
            return logic.choose(frame.make, self._test, parts[0], parts[1], site)
        held = [*map(frame.make.held, parts)]
        return logic.choose(frame.make, self._test, held[0], held[1], site)

    def _entry(self, first: Record, second: Record, key: Key) -> Value:
        pair = (entry(self._frame, it, key, self._site) for it in (first, second))
        return self._value(*pair)

    def _in(self, side: int, read: Callable[[Value], _T], value: Value) -> _T:
        with self._frame.memory.within(self._layers[side]):
            return read(value)


def _are_alike(first: Record, second: Record) -> bool:
    if first.others is None and [*first.entries] != [*second.entries]:
        return False
    is_same_class = (first.shape, first.kind, first.has_rows) == (
        second.shape,
        second.kind,
        second.has_rows,
    )
    return (
        is_same_class
        and same_rows(first.rows, second.rows)
        and same_rows(first.others, second.others)
    )
