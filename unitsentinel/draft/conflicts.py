"""A conflict at its place in the source, with what would mend it."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction

from unitsentinel.draft import known
from unitsentinel.draft.conversions import Equation
from unitsentinel.draft.doubts import is_angular, is_hertz
from unitsentinel.draft.emitting import AGAIN
from unitsentinel.draft.reading import Attempt, addition, dimensions, factor_of
from unitsentinel.draft.values import Factor, Site, Step, declaration
from unitsentinel.graph.operations import OPERATIONS, Rule
from unitsentinel.limits import Meter
from unitsentinel.places import Finding, Place
from unitsentinel.solver.linear import Linear, as_dimension
from unitsentinel.solver.problem import Problem
from unitsentinel.units.dimension import is_bounded
from unitsentinel.units.naming import Namer
from unitsentinel.units.scale import PI, UNSCALED
from unitsentinel.units.unit import Kind, Unit

_MOST_MARKS = 4


def in_source_terms(text: str) -> str:
    return re.sub(rf"{AGAIN}\d+", "", text).replace(
        "cannot equate", "cannot use one value for both"
    )


class Conflict:
    def __init__(self, attempt: Attempt, meter: Meter) -> None:
        self._attempt, self._meter, self._result = attempt, meter, attempt.result
        self._core, self._step = attempt.core_steps(), attempt.faulty_step()
        self._units = list(map(attempt.partial_unit, self._step.operands))
        self._aspects = {key.rpartition("/")[2] for key in self._result.core}

    def finding(self) -> Finding:
        aspect = next(it for it in ("dimension", "scale", "offset", "kind") if it in self._aspects)
        message, hint = self._result.message, None
        if aspect == "dimension":
            hint = self._undeclared_number()
        elif wrong := self._wrong_factor() if aspect == "scale" else self._wrong_offset():
            message, hint = f"{message}: {wrong[0]}", wrong[1]
        else:
            hint = self._temperature_formula() or self._missing_conversion()
        declared = [step.unit for step in self._core]
        if aspect == "scale" and any(map(is_angular, declared)) and any(map(is_hertz, declared)):
            hint = "a revolution is 2*pi here; if the rate only counts turns, declare it `1/min`"
        hint = hint or self._result.hint
        place, marks = self._step.site.place(), tuple(self._marks())[:_MOST_MARKS]
        return Finding(
            "conflict",
            aspect,
            in_source_terms(message),
            place,
            marks,
            hint and in_source_terms(hint),
        )

    def _marks(self) -> Iterator[tuple[Place, str]]:
        step = self._step
        for at, (operand, unit) in enumerate(zip(step.operands, self._units, strict=True)):
            site = step.site.part(at) or (step.site if len(step.operands) == 1 else operand.site)
            if unit and step.factor is None and (operand.number is None or operand.unit):
                label, origin = (
                    "a plain number" if unit.text == "1" else unit.text,
                    operand.site.place(),
                )
                here = site.place()
                if (
                    operand.unit
                    and operand.name
                    and origin.node is None
                    and (origin.path, origin.cell) == (here.path, here.cell)
                ):
                    label += f", declared on line {origin.line}"
                yield here, label

    def _wrong_factor(self) -> tuple[str, str] | None:
        """Among the numbers behind the mismatch, the ones that seem meant to convert."""
        unmet = self._attempt.unmet
        if unmet is None or not unmet.powers or not unmet.wanted.is_bounded:
            return None
        factors = {at: factor_of(self._attempt.numbers[at]) for at in sorted(unmet.powers)}
        if not (meant := _meant_to_convert(factors, unmet)):
            return None
        power = unmet.powers[meant[0]]
        found = sum(unmet.powers[at] / power * math.log(factors[at].size) for at in meant)
        if abs(found) > 700:
            return None
        needed = known.shown(unmet.wanted ** (Fraction(1) / power))
        verb = "divides" if factors[meant[0]].divides else "multiplies"
        written = ", ".join(f"`{factors[at].site.text()}`" for at in meant[:_MOST_MARKS])
        return (
            f"the code {verb} by {math.exp(found):.12g}, and the conversion needs {needed}",
            f"check {written}, {_whereabouts(factors[meant[0]].site)}",
        )

    def _temperature_ends(self) -> tuple[Unit, Unit] | None:
        """The two scales, if the conflict is about getting from one to the other."""
        declared = (it.unit for it in self._core if it.unit and it.unit.kind is Kind.ABSOLUTE)
        units = list(dict.fromkeys(declared))
        return (units[0], units[1]) if len(units) == 2 else None

    def _wrong_offset(self) -> tuple[str, str] | None:
        sums = [(step, *found) for step in self._core if (found := addition(step))]
        if not sums or not (ends := self._temperature_ends()):
            return None
        step, constant, number = sums[-1]
        if step.operation == "subtract" and step.operands[0] is constant:
            return None
        for needed in (float(ends[0].offset - ends[1].offset) / float(it.scale) for it in ends):
            ratio = abs(number / needed) if needed and number != needed else math.inf
            if abs(ratio - 1) < 0.25 or (ratio < math.inf and known.power_of_ten(ratio, 0.01)):
                return (
                    f"the code adds {number:.12g}, and the conversion needs {needed:.12g}",
                    f"check `{constant.site.text()}`, {_whereabouts(constant.site)}",
                )
        return None

    def _temperature_formula(self) -> str | None:
        """Where part of the conversion is there, adding to it would be the wrong mend."""
        ends = self._temperature_ends()
        if not ends or not any(it.factor or addition(it) for it in self._core):
            return None
        return f"to get {ends[1]}, {_recipe(f'the value in {ends[0]}', *ends)}"

    def _missing_conversion(self) -> str | None:
        step, pairs = self._step, [(at, it) for at, it in enumerate(self._units) if it]
        if step.unit:
            target = step.unit
        elif step.operation in OPERATIONS and OPERATIONS[step.operation].rule is Rule.PLAIN:
            target = self._result.graph.registry.unit("1")
        elif pairs:
            target = min(
                (it for _, it in pairs), key=lambda it: it.scale != UNSCALED or it.offset != 0
            )
        else:
            return None
        for at, unit in pairs:
            site = step.site.part(at) or (step.site if step.unit else None)
            if (
                site
                and unit != target
                and (unit.dimension, unit.kind) == (target.dimension, target.kind)
            ):
                return _recipe(f"`{site.text()}`", unit, target)
        return None

    def _undeclared_number(self) -> str | None:
        """A number such as 9.81, whose dimension would settle the conflict."""
        emission = self._attempt.emission
        bare = [it for it in self._core if it in emission.constant_of and _is_measured(it)]
        if not bare:
            return None
        problem, factor = Problem.of(emission.graph), factor_of(bare[-1])
        value = problem.value_ids.index(emission.constant_of[bare[-1]])
        row = dimensions(problem, self._meter, value).value(value)
        if not row or not all(map(is_bounded, row.values())):
            return None
        freed = problem.before(len(problem.value_ids), undeclared=value)
        scale = Linear(freed, self._meter).scales()[value]
        dimension = as_dimension(row)
        kind = Kind.DIFFERENCE if dimension == (0, 0, 0, 0, 1, 0, 0) else Kind.LINEAR
        unit = Unit(
            dimension, scale if scale and scale.is_bounded else UNSCALED, known.ZEROS[0], kind
        )
        named = Namer(emission.graph.registry, problem.declared.values()).name(unit)
        name = factor.site.text() if factor.site.text().isidentifier() else "K"
        written = declaration(factor.site, name, named, f"{factor.size:.12g}")
        return f"if {factor.size:.12g} has a unit, declare it; here that would be `{written}`"


def _whereabouts(site: Site) -> str:
    place = site.place()
    return f"on line {place.line}" if place.node is None else f"in node `{place.node}`"


def _is_measured(step: Step) -> bool:
    size = factor_of(step).size
    plain = (size <= 10 and (size * 12).is_integer()) or known.telling(size)
    return not plain and not math.isclose(size / math.pi, round(size / math.pi), rel_tol=1e-6)


def _meant_to_convert(factors: dict[int, Factor], unmet: Equation) -> list[int]:
    goal, order = known.logarithm(unmet.wanted), list(factors)
    groups = [[order[at] for at in it] for it in known.tellers(list(factors.values()))]
    near = [at for at, it in factors.items() if is_near_miss(it.size, goal / unmet.powers[at])]
    if len(near) == 1 and all(it == near for it in groups):
        return near
    told = {at for group in groups for at in group}
    if PI in dict(unmet.wanted.powers):
        told.update(at for at, it in factors.items() if PI in dict(known.look(it).powers))
    if told:
        return [at for at, it in factors.items() if at in told or not 0.1 < it.size < 10]
    return near or [at for at in order if len(order) == 1 and factors[at].size not in (2, 0.5)]


def is_near_miss(size: float, wanted_log: float) -> bool:
    """Off by a power of ten, upside down, or by a few percent."""
    gap = (math.log(size) - wanted_log) / math.log(10)
    return (
        abs(gap - round(gap)) < 1e-3 or abs(gap) < 0.03 or abs(math.log(size) + wanted_log) < 1e-3
    )


def _recipe(subject: str, source: Unit, target: Unit) -> str:
    """It adds before it scales if that number is the shorter, as in `(f - 32) / 1.8`."""
    before, after = (
        float(source.offset - target.offset) / float(it.scale) for it in (source, target)
    )
    adds_first = len(f"{before:.12g}") < len(f"{after:.12g}")
    phrases = []
    if (factor := source.scale / target.scale) != UNSCALED:
        times, over = known.shown(factor), known.shown(factor**-1)
        divide = len(over) < len(times) and "/" not in over and "pi" not in times
        verb, size = ("divide", over) if divide else ("multiply", times)
        phrases.append((f"{verb} {subject} by {size}", f"{verb} by {size}"))
    if added := before if adds_first else after:
        verb, joint = ("add", "to") if added > 0 else ("subtract", "from")
        short = f"{verb} {abs(added):.12g}"
        phrases.insert(0 if adds_first else 1, (f"{short} {joint} {subject}", short))
    return ", then ".join(it[at > 0] for at, it in enumerate(phrases))
