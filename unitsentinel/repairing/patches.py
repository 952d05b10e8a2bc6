"""Conversions as changes to a function's text. Each is read and verified from that text."""

import ast
import difflib
import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.modules.source import At, SourceError, parse_cell
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import Emission
from unitsentinel.ir.values import Op
from unitsentinel.literals import known
from unitsentinel.literals.inference import addition, is_offset
from unitsentinel.literals.mistaken import is_near_miss
from unitsentinel.proof.result import Result
from unitsentinel.repairing import gaps
from unitsentinel.repairing.budget import SearchBudget, decided
from unitsentinel.repairing.conversions import Spot, other_uses, spots
from unitsentinel.repairing.plausibility import in_place_of, is_familiar, is_mended
from unitsentinel.repairing.record import Candidate
from unitsentinel.solver.explain import converts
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
    """Whether it takes the place of numbers that were meant to convert."""
    was_right: bool = False
    """Whether those do convert to SI, so that the fault is more likely elsewhere."""


class Patcher:
    def __init__(
        self,
        function: Definition,
        draft: Draft,
        emission: Emission,
        conflict: Result,
        budget: SearchBudget,
    ) -> None:
        self._function, self._draft, self._emission = function, draft, emission
        self._conflict, self._budget, self._lines = conflict, budget, function.source.lines

    def candidates(self, verify: Callable[[str], Result]) -> Iterator[Candidate]:
        """Once a wrong number is mended, a second number that undoes it is not offered."""
        graph = self._conflict.graph
        edits = {it.text: it for it in self._edits() if is_familiar(it.units[1], graph)}.values()
        is_replaced = False
        for edit in sorted(edits, key=lambda it: (it.was_right, not it.replaces)):
            if is_replaced and not edit.replaces:
                return
            try:
                result = decided(verify(edit.text))
            except SourceError:
                continue
            if is_mended(result):
                is_replaced = edit.replaces
                verb = "mend the conversion in `{}`, from" if edit.replaces else "convert `{}` from"
                units = edit.units[0], in_place_of(*edit.units, graph)
                name = edit.value_id if isinstance(edit.site.node, ast.arg) else edit.site.text()
                message = f"{verb.format(name)} {units[0]} to {units[1]}"
                yield Candidate(
                    edit.value_id,
                    *units,
                    message,
                    result,
                    edit.site.place(),
                    self._diff(edit.text),
                )

    def _edits(self) -> Iterator[Edit]:
        for spot in (*spots(self._conflict), *other_uses(self._conflict)):
            op = self._emission.op_of[spot.value_id]
            if not spot.users or spot.value_id != self._emission.id_of[op]:
                continue
            yield from self._replacing(spot, op)
            for units in dict.fromkeys(self._units(spot, op)):
                yield from self._adding(spot, op, units)

    def _units(self, spot: Spot, op: Op) -> Iterator[tuple[Unit, Unit]]:
        """Where a gap leaves the unit open, those beside it are tried."""
        conflict, users = self._conflict, [self._emission.op_of[it.output] for it in spot.users]
        if units := gaps.missing(self._draft, op, users, self._budget):
            yield units
        elif before := conflict.partial_units.get(spot.value_id):
            user = spot.users[0]
            beside = [conflict.partial_units.get(it) for it in (*user.inputs, user.output)]
            beside.append(conflict.graph.registry.unit("K") if before.offset else None)
            yield from ((before, it) for it in beside if it and converts(before, it))

    def _replacing(self, spot: Spot, op: Op) -> Iterator[Edit]:
        """Yield edits that replace the numbers by which the value was last scaled or shifted."""
        outer, chain = op.site, list[Op]()
        while isinstance(outer, At) and self._is_own(outer) and (kept := _beside_number(op)):
            chain.insert(0, op)
            op = next((it for it in op.operands if it.unit or not it.number), op.operands[0])
            if op.site is chain[0].site:
                continue  # In `x * (2 * 3.6)` and `x * -3.6`, more than a conversion would go.
            if not _holds(outer, kept):
                return
            units = gaps.instead(self._draft, op, chain, self._budget)
            if units and _seem_to_convert(chain, units):
                text = self._replaced(outer, kept, self._conversion(*units))
                yield Edit(
                    spot.value_id,
                    units,
                    outer,
                    text,
                    replaces=True,
                    was_right=_gives_si(chain, units[0]),
                )

    def _adding(self, spot: Spot, op: Op, units: tuple[Unit, Unit]) -> Iterator[Edit]:
        conversion = self._conversion(*units)
        if not spot.users[1:]:
            user = self._emission.op_of[spot.users[0].output]
            at = spot.users[0].inputs.index(spot.value_id)
            site = user.site if user.operation == "identity" and user.unit else user.site.part(at)
            if user.factor:
                sides = (user.site.part(0), user.site.part(1))
                site = next((it for it in sides if it and not _holds(it, user.factor.site)), None)
            if isinstance(site, At) and self._is_own(site):
                yield Edit(spot.value_id, units, site, self._replaced(site, site, conversion))
        elif (
            isinstance(site := op.site, At)
            and op.operation is None
            and spot.value_id.isidentifier()
        ):
            head, *rest = self._function.body
            is_docstring = isinstance(getattr(head, "value", None), ast.Constant)
            first = rest[0] if rest and isinstance(head, ast.Expr) and is_docstring else head
            indent = self._lines[first.lineno - 1][: first.col_offset]
            if indent.isspace():
                line = f"{indent}{spot.value_id} = {conversion.format(spot.value_id)}"
                lines = [*self._lines[: first.lineno - 1], line, *self._lines[first.lineno - 1 :]]
                yield Edit(spot.value_id, units, At(site.source, site.node), "\n".join(lines))

    def _is_own(self, site: object) -> bool:
        """A helper has other callers, so it is left alone."""
        body = self._function.body
        if not (isinstance(site, At) and site.source is self._function.source):
            return False
        return isinstance(site.node, ast.expr) and body[0].lineno <= site.node.lineno <= (
            body[-1].end_lineno or 0
        )

    def _replaced(self, site: At, kept: At, conversion: str) -> str:
        """Return the source with a conversion at the site, and no needless brackets."""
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
        """Return a template of the conversion. Fahrenheit's zero moves in its own degrees."""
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


def _beside_number(op: Op) -> At | None:
    """If the op is written as arithmetic with a bare number: its other operand."""
    number = op.factor or (addition(op) or (None,))[0]
    if not (number and isinstance(getattr(op.site, "node", None), ast.BinOp)):
        return None
    sides = [it for at in (0, 1) if isinstance(it := op.site.part(at), At)]
    rest = [it for it in sides if not _holds(it, number.site)]
    return rest[0] if len(rest) == 1 else None


def _seem_to_convert(chain: Sequence[Op], units: tuple[Unit, Unit]) -> bool:
    """Return whether each number is known from conversions, or is near what this one needs."""
    before, after = units
    scaling = known.logarithm(before.scale / after.scale)
    shifts = [abs(float(before.offset - after.offset) / float(it.scale)) for it in units]
    for op in chain:
        if op.factor:
            size = op.factor.size
            is_near = scaling and (is_near_miss(size, scaling) or is_near_miss(size, -scaling))
            is_meant = is_near or (known.familiar(size) and size not in (2, 0.5))
        else:
            added = (addition(op) or (op, 0))[1]
            is_near = any(math.isclose(abs(added), it, rel_tol=0.25) for it in shifts)
            is_meant = is_near or is_offset(added)
        if not is_meant:
            return False
    return True


def _gives_si(chain: Sequence[Op], before: Unit) -> bool:
    factors = [it.factor for it in chain if it.factor]
    applied = sum(math.log(it.size) * (-1 if it.divides else 1) for it in factors)
    is_scaling = len(factors) == len(chain) and not before.offset
    return is_scaling and math.isclose(applied, known.logarithm(before.scale), abs_tol=1e-3)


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
    """Return the shortest exact way to write it."""
    if factor == 1:
        return ""
    ways = [
        f" {sign} {text}"
        for sign, number in (("*", factor), ("/", 1 / factor))
        if Fraction(text := f"{float(number):.{_MOST_DIGITS}g}") == number
    ]
    exact = f" * {factor.numerator} / {factor.denominator}"
    return min(ways, key=len, default=min(exact, f" * {float(factor)!r}", key=len))
