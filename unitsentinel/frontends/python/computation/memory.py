"""The variables and objects of a followed function, and which of them may share their data."""

import contextlib
from collections import ChainMap, defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from unitsentinel.frontends.python.computation.values import (
    Content,
    Ref,
    Slot,
    StatefulError,
    Value,
    Variables,
)
from unitsentinel.ir.expressions import Expr, Form

Address: TypeAlias = Expr | Ref | tuple[Variables, str]
Layer: TypeAlias = dict[Address, Value | Content]
Member: TypeAlias = Expr | Ref | Slot


class Memory:
    """An array that was changed in place keeps its first expression as its address."""

    def __init__(self) -> None:
        self.cells = ChainMap[Address, Value | Content]()
        self.is_lasting = False
        """Whether new objects outlive the call, as those of a module's body do."""
        self.slots = defaultdict[Ref, dict[Slot, None]](dict)
        self._groups: dict[Member, list[Member]] = {}

    def new(self, content: Content) -> Ref:
        self.cells[ref := Ref(self.is_lasting)] = content
        return ref

    def view(self, value: Value | Content) -> Content:
        """Return what a value holds now."""
        content = self.cells.get(value, value) if isinstance(value, Expr | Ref) else value
        assert not isinstance(content, Ref)
        return content

    def write(self, address: Expr | Ref, content: Content) -> None:
        if self.is_kept(address):
            raise StatefulError
        self.cells[address] = content

    def is_kept(self, value: Value | Slot) -> bool:
        """Return whether a change to it would be seen by the next call."""
        return isinstance(value, Ref) and value.is_shared and not self.is_lasting

    def variable(self, variables: Variables, name: str) -> Value | None:
        value = self.cells.get((variables, name))
        assert value is None or isinstance(value, Value)
        return value

    def share(self, first: Member, second: Value | Slot) -> None:
        """Note that a change to one may show in the other."""
        if not (is_changeable(first) and is_changeable(second)):
            return
        assert isinstance(second, Expr | Ref | Slot)
        if isinstance(second, Slot):
            self.slots[second.holder][second] = None
        small, large = sorted(
            (self._groups.setdefault(it, [it]) for it in (first, second)), key=len
        )
        if small is not large:
            large += small
            self._groups.update(dict.fromkeys(small, large))

    def sharers(self, member: Member) -> list[Member]:
        return [it for it in self._groups.get(member, ()) if it != member]

    @contextlib.contextmanager
    def within(self, layer: Layer) -> Iterator[None]:
        """Read through a layer, and write to it, as one branch of an `if` does."""
        outer, self.cells = self.cells, self.cells.new_child(layer)
        try:
            yield
        finally:
            self.cells = outer

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """Keep the changes of a block only if it ends without an exception."""
        layer: Layer = {}
        with self.within(layer):
            yield
        self.cells.update(layer)

    @contextlib.contextmanager
    def lasting(self) -> Iterator[None]:
        """Work out a value that was there before the call, whichever branch first reads it."""
        outer = self.cells, self.is_lasting
        self.cells, self.is_lasting = ChainMap(self.cells.maps[-1]), True
        try:
            yield
        finally:
            self.cells, self.is_lasting = outer


def is_changeable(value: Value | Slot) -> bool:
    return isinstance(value, Ref | Slot) or (isinstance(value, Expr) and value.form != Form.SCALAR)
