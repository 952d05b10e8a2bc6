"""Where the check has merged values that the program keeps apart.

A list that holds a time, a distance, a time and so on has one entry for all of them. That is a
conflict if the code sums the list, and no proof of one if the code picks from it by position.
"""

from collections.abc import Collection, Iterable, Sequence

from unitsentinel.frontends.python.domain.values import Columns, Text, Value
from unitsentinel.ir.values import Number, Op, Site, Unknown
from unitsentinel.literals.inference import is_offset
from unitsentinel.literals.known import telling

_FURTHEST = 200


class Merges:
    def __init__(self) -> None:
        self._joins: set[Op] = set()
        self._factors: set[Site] = set()
        self._cases: dict[Number, Value] = {}
        self._tags: dict[int, tuple[Text, list[Op]]] = {}

    def note_tags(self, merged: Collection[Value]) -> None:
        """Note the fields of a record or the columns of a table that stands for several."""
        joins = [it for it in merged if isinstance(it, Op) and it.operation == "equate"]
        for tag in (it for it in merged if joins and isinstance(it, Text) and it.value is None):
            self._tags.setdefault(id(tag), (tag, []))[1].extend(joins)

    def doubt_tagged(self, tag: Value, doubt: Unknown) -> None:
        """The code tests a tag, so it may keep apart the records that were merged with it."""
        for op in self._tags[id(tag)][1] if id(tag) in self._tags else ():
            op.doubt = doubt

    def note_case(self, case: Number, value: Value) -> None:
        """Note that a test has shown a value to be this number on one path."""
        self._cases[case] = value

    def without_cases(self, values: Sequence[Value]) -> Sequence[Value]:
        """Leave out each number that is only one case of another of the values."""
        if not self._cases:
            return values
        return [
            it for it in values if not (isinstance(it, Number) and self._cases.get(it) in values)
        ]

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
