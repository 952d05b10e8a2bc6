"""A global or a field with no declared unit, which two functions read in different units.

Each function infers such a unit by itself, so only a comparison of their results shows the clash.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from unitsentinel.base.spans import Place
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.frontends.python.domain.values import SharedCell, is_inferred
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.ir.values import Op
from unitsentinel.lints.absorbed import differ, fits_any_unit
from unitsentinel.proof.result import Result
from unitsentinel.units.dimension import Dimension
from unitsentinel.units.unit import Unit


class Shared(NamedTuple):
    """One read of a global or of a field of `self` that takes whichever unit fits."""

    cell: SharedCell
    name: str
    place: Place


_Readings = dict[tuple[SharedCell, Dimension], tuple[Shared, Unit]]


def shared_in(
    function: Definition, ops: Iterable[Op], relied_on: Mapping[SharedCell, str]
) -> list[Shared]:
    """Return those among a function's ops. Another object's fields may rightly have any unit."""
    places: dict[str, Place] = {}
    for op in ops if relied_on else ():
        if is_inferred(op) and (op.name or "").startswith("self."):
            places.setdefault(str(op.name), function.site.place())
        elif op.number and not (op.unit or fits_any_unit(op.number)):
            places.setdefault(op.site.text(), op.site.place())
    return [Shared(cell, name, places[name]) for cell, name in relied_on.items() if name in places]


class SharedNumbers:
    def __init__(
        self, outcome: Callable[[Definition], tuple[Result | None, Iterable[Shared]]]
    ) -> None:
        """`outcome` gives a function's own result, if it has one, and what it reads."""
        self._outcome = outcome
        self._first: dict[Scope, _Readings] = {}

    def forget(self) -> None:
        self._first.clear()

    def findings(self, function: Definition) -> Iterator[Finding]:
        """Yield a warning for each that an earlier function of its module reads otherwise."""
        own, module, warned = self._readings(function), function.scope.module, set[str]()
        if not own:
            return
        if (first := self._first.get(module)) is None:
            readings = [self._readings(it) for it in module.functions()]
            first = self._first[module] = {key: it[key] for it in readings[::-1] for key in it}
        for key, (read, unit) in own.items():
            earlier, other = first.get(key, (read, unit))
            if differ(unit, other) and read.name not in warned:
                warned.add(read.name)
                names = {"unit": messages.unit_name(unit), "other": messages.unit_name(other)}
                yield Finding(
                    codes.NUMBER_IN_TWO_UNITS,
                    messages.NUMBER_IN_TWO_UNITS(name=read.name, **names),
                    read.place,
                    ((earlier.place, str(names["other"])),),
                    messages.DECLARE_ONE_UNIT(name=read.name),
                    (unit, other),
                )

    def _readings(self, function: Definition) -> _Readings:
        result, reads = self._outcome(function)
        if not (result and reads):
            return {}
        units: defaultdict[str, dict[Unit, None]] = defaultdict(dict)
        for at, quote in result.quotes.items():
            if (unit := result.units.get(at)) and any(unit.dimension):
                units[quote.name or quote.text][unit] = None
        # A function that reads it in two units has a warning of its own.
        known = ((it, unit) for it in reads if len(units[it.name]) == 1 for unit in units[it.name])
        return {(read.cell, unit.dimension): (read, unit) for read, unit in known}
