"""Where the check has merged values that the program keeps apart.

A list that holds a time, a distance, a time and so on has one entry for all of them. That is a
conflict if the code sums the list, and no proof of one if the code picks from it by position.
"""

from collections.abc import Iterable

from unitsentinel.frontends.python.domain.values import Columns, Value
from unitsentinel.ir.values import Number, Op, Site, Unknown
from unitsentinel.literals.inference import is_offset
from unitsentinel.literals.known import telling

_FURTHEST = 200


class Merges:
    def __init__(self) -> None:
        self._joins: set[Op] = set()
        self._factors: set[Site] = set()

    def note_joins(self, ops: Iterable[Op]) -> None:
        """Note the ops that merge the entries of one container."""
        self._joins.update(it for it in ops if it.operation == "equate")

    def doubt_joins(self, entry: Value, doubt: Unknown) -> None:
        """The code has picked this entry, so those that were merged into it need not agree."""
        for op in self._merged_into(entry):
            op.doubt = op.doubt or doubt

    def confirm_joins(self, entry: Value) -> None:
        """The code compares the entries with each other, so they must agree however it picks."""
        self._joins.difference_update(self._merged_into(entry))

    def _merged_into(self, entry: Value) -> list[Op]:
        pending, seen = [entry], {entry}
        while pending and len(seen) < _FURTHEST:
            parts: Iterable[Value] = ()
            if isinstance(value := pending.pop(), Columns):
                parts = value.items.values()
            elif isinstance(value, Op) and value.operation == "equate":
                parts = value.operands
            pending += [it for it in parts if it not in seen]
            seen.update(parts)
        return [it for it in seen if isinstance(it, Op) and it in self._joins]

    def note_pick(self, value: Value) -> None:
        """Note that only one of the numbers that it stands for is ever used."""
        if isinstance(value, Columns):
            for entry in (it for it in value.items.values() if isinstance(it, Number)):
                self.note_pick(entry)
        elif isinstance(value, Number) and value.value is None:
            converting = (it for it in value.factors if telling(it.size) or is_offset(it.size))
            self._factors.update(it.site for it in converting)

    def is_picked(self, value: Value) -> bool:
        """Return whether it is a bare number that may be one of the conversions in such a pick."""
        if not (self._factors and isinstance(value, Number)):
            return False
        return any(not it.fixed and it.site in self._factors for it in value.factors)
