"""Conversions as changes to a function's text. Each is read and verified from that text."""

import ast
import difflib
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from unitsentinel.draft import known
from unitsentinel.draft.conflicts import is_near_miss
from unitsentinel.draft.emitting import Emission
from unitsentinel.draft.reading import addition, is_offset
from unitsentinel.draft.values import Step
from unitsentinel.python.scopes import Definition, External
from unitsentinel.python.source import At, SourceError, parse_cell
from unitsentinel.repairing.budget import Budget, decided
from unitsentinel.repairing.conversions import Spot, converts, needed, spots
from unitsentinel.repairing.record import Candidate
from unitsentinel.result import Result
from unitsentinel.units.scale import PI, Scale
from unitsentinel.units.unit import Unit

_MOST_DIGITS = 9


class Edit(NamedTuple):
    value_id: str
    units: tuple[Unit, Unit]
    site: At
    text: str
    """The whole of the changed file or cell."""
    replaces: bool = False
    """Whether it takes the place of a wrong conversion."""


class Patcher:
    def __init__(
        self, function: Definition, emission: Emission, conflict: Result, budget: Budget
    ) -> None:
        self._function, self._emission, self._conflict = function, emission, conflict
        self._budget, self._lines = budget, function.source.lines

    def candidates(self, verify: Callable[[str], Result]) -> Iterator[Candidate]:
        """Once a wrong number is mended, a second number that undoes it is not offered."""
        edits = {it.text: it for it in self._edits()}.values()
        is_mended = False
        for edit in sorted(edits, key=lambda it: not it.replaces):
            if is_mended and not edit.replaces:
                return
            try:
                result = decided(verify(edit.text))
            except SourceError:
                continue
            if result and not result.warnings:
                is_mended = edit.replaces
                verb = "mend the conversion in `{}`, from" if edit.replaces else "convert `{}` from"
                message = f"{verb.format(edit.site.text())} {edit.units[0]} to {edit.units[1]}"
                yield Candidate(
                    edit.value_id,
                    *edit.units,
                    message,
                    result,
                    edit.site.place(),
                    self._diff(edit.text),
                )

    def _edits(self) -> Iterator[Edit]:
        for spot in spots(self._conflict):
            step = self._emission.step_of[spot.value_id]
            if not spot.users or spot.value_id != self._emission.id_of[step]:
                continue
            for units in dict.fromkeys(self._units(spot)):
                yield from self._replacing(spot, step, units)
                yield from self._adding(spot, step, units)

    def _units(self, spot: Spot) -> Iterator[tuple[Unit, Unit]]:
        """Numbers after a conflict are not yet read, so the graph alone may not tell."""
        conflict = self._conflict
        if found := needed(conflict.graph, spot, self._budget):
            yield found
        elif before := conflict.partial_units.get(spot.value_id):
            user = spot.users[0]
            beside = (conflict.partial_units.get(it) for it in (*user.inputs, user.output))
            yield from ((before, it) for it in beside if it and converts(before, it))

    def _replacing(self, spot: Spot, step: Step, units: tuple[Unit, Unit]) -> Iterator[Edit]:
        """In place of the numbers that the value was last multiplied by, or had added."""
        outer = step.site
        while self._is_own(outer) and (number := _number_in(step, units)):
            sides = [it for at in (0, 1) if isinstance(it := step.site.part(at), At)]
            rest = [it for it in sides if not _holds(it, number)]
            if len(rest) != 1 or not isinstance(getattr(step.site, "node", None), ast.BinOp):
                return
            assert isinstance(outer, At)
            written, step = step.site, next(it for it in step.operands if it.number is None)
            if step.site is written:
                continue  # In `x * (2 * 3.6)` and `x * -3.6`, more than a conversion would go.
            before = self._conflict.partial_units.get(self._emission.id_of[step], units[0])
            text = self._replaced(outer, rest[0], self._conversion(before, units[1]))
            yield Edit(spot.value_id, (before, units[1]), outer, text, replaces=True)

    def _adding(self, spot: Spot, step: Step, units: tuple[Unit, Unit]) -> Iterator[Edit]:
        conversion = self._conversion(*units)
        if not spot.users[1:]:
            user = self._emission.step_of[spot.users[0].output]
            at = spot.users[0].inputs.index(spot.value_id)
            site = user.site if user.operation == "identity" and user.unit else user.site.part(at)
            if user.factor:
                sides = (user.site.part(0), user.site.part(1))
                site = next((it for it in sides if it and not _holds(it, user.factor.site)), None)
            if isinstance(site, At) and self._is_own(site):
                yield Edit(spot.value_id, units, site, self._replaced(site, site, conversion))
        elif (
            isinstance(site := step.site, At)
            and step.operation is None
            and spot.value_id.isidentifier()
        ):
            body = self._function.node.body
            first = body[ast.get_docstring(self._function.node) is not None]
            indent = self._lines[first.lineno - 1][: first.col_offset]
            if indent.isspace():
                line = f"{indent}{spot.value_id} = {conversion.format(spot.value_id)}"
                lines = [*self._lines[: first.lineno - 1], line, *self._lines[first.lineno - 1 :]]
                yield Edit(spot.value_id, units, At(site.source, site.node), "\n".join(lines))

    def _is_own(self, site: object) -> bool:
        """A helper has other callers, so it is left alone."""
        node = self._function.node
        if not (isinstance(site, At) and site.source is self._function.source):
            return False
        return (
            isinstance(site.node, ast.expr)
            and node.body[0].lineno <= site.node.lineno <= node.end_lineno
        )

    def _replaced(self, site: At, kept: At, conversion: str) -> str:
        """With no more brackets than the meaning needs."""
        start, end = self._span(site)
        whole = "\n".join(self._lines)
        inner = whole[slice(*self._span(kept))]
        parts = [conversion.format(it) for it in (inner, f"({inner})")]
        texts = [whole[:start] + it + whole[end:] for part in parts for it in (part, f"({part})")]
        meant = _meaning(texts[-1])
        return next(it for it in texts if it is texts[-1] or (meant and _meaning(it) == meant))

    def _span(self, site: At) -> tuple[int, int]:
        place = site.place()
        starts = (
            sum(len(it) + 1 for it in self._lines[: at - 1]) for at in (place.line, place.end_line)
        )
        return next(starts) + place.column - 1, next(starts) + place.end_column - 1

    def _conversion(self, before: Unit, after: Unit) -> str:
        """A template. Fahrenheit's zero is moved in its own degrees, as people write it."""
        scaling, shift = self._scaling(before.scale / after.scale), before.offset - after.offset
        if not shift:
            return "{}" + scaling
        first, last = (float(shift) / float(it.scale) for it in (before, after))
        if scaling and len(f"{first:.12g}") < len(f"{last:.12g}"):
            return f"({{}}{_term(first)}){scaling}"
        return "{}" + scaling + _term(last)

    def _scaling(self, factor: Scale) -> str:
        whole, rest = factor.split()
        libraries = (External("math"), External("numpy"), External("torch"))
        names = [
            it
            for it in ("math", "np", "numpy", "torch")
            if self._function.scope.lookup(it) in libraries
        ]
        if names and rest in (((PI, 1),), ((PI, -1),)):
            return f" {'*' if rest[0][1] == 1 else '/'} {names[0]}.pi{_ratio(whole)}"
        return f" * {float(factor)!r}" if rest else _ratio(whole)

    def _diff(self, text: str) -> str:
        place = At(self._function.source, self._function.node).place()
        name = place.path + ("" if place.cell is None else f":cell {place.cell}")
        old, new = ([*it[:-1], *filter(None, it[-1:])] for it in (self._lines, text.split("\n")))
        return "\n".join(difflib.unified_diff(old, new, name, name, n=1, lineterm="")) + "\n"


def _number_in(step: Step, units: tuple[Unit, Unit]) -> object:
    """The site of the step's bare number, if that seems meant to convert."""
    if factor := step.factor:
        wanted = known.logarithm(units[0].scale / units[1].scale)
        is_part = known.familiar(factor.size) and factor.size not in (2, 0.5)
        is_near = is_near_miss(factor.size, wanted) or is_near_miss(factor.size, -wanted)
        return factor.site if is_part or is_near else None
    if found := addition(step):
        wanted = abs(float(units[0].offset - units[1].offset) / float(units[1].scale))
        is_near = math.isclose(abs(found[1]), wanted, rel_tol=0.25)
        return found[0].site if is_offset(found[1]) or is_near else None
    return None


def _holds(outer: object, inner: object) -> bool:
    node = getattr(inner, "node", None)
    return isinstance(outer, At) and any(it is node for it in ast.walk(outer.node))


def _meaning(text: str) -> str | None:
    try:
        return ast.dump(parse_cell(text, "", None).tree)
    except SourceError:
        return None


def _term(number: float) -> str:
    return f" {'+' if number > 0 else '-'} {abs(number):.15g}"


def _ratio(factor: Fraction) -> str:
    """The shortest exact way to write it."""
    if factor == 1:
        return ""
    ways = [
        f" {sign} {text}"
        for sign, number in (("*", factor), ("/", 1 / factor))
        if Fraction(text := f"{float(number):.{_MOST_DIGITS}g}") == number
    ]
    exact = f" * {factor.numerator} / {factor.denominator}"
    return min(ways, key=len, default=min(exact, f" * {float(factor)!r}", key=len))
