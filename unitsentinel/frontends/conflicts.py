"""A conflict at its place in the source, with what would mend it."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction

from unitsentinel.base.budgets import Budget
from unitsentinel.base.spans import Finding, Place
from unitsentinel.graph.operations import OPERATIONS, Rule
from unitsentinel.ir.arithmetic import POSITION, TALLY
from unitsentinel.ir.emission import AGAIN
from unitsentinel.ir.identities import WEIGHT
from unitsentinel.ir.values import Factor, Op, Site
from unitsentinel.lints.rates import is_angular, is_hertz
from unitsentinel.literals import known
from unitsentinel.literals.conversions import Equation
from unitsentinel.literals.inference import LiteralInference, addition, factor_of
from unitsentinel.literals.undeclared import undeclared_number
from unitsentinel.units.scale import PI, UNSCALED
from unitsentinel.units.unit import Kind, Unit

_MOST_MARKS = 4
_INTERNAL = re.compile(r"(?<![^ ])`(?! )[^`]*\b(?:equate|select|assume)\([^`]*`")
"""A quoted formula with an operation that only the graph has."""


def in_source_terms(text: str) -> str:
    return re.sub(rf"{AGAIN}\d+", "", text).replace(
        "cannot equate", "cannot use one value for both"
    )


class Conflict:
    def __init__(self, inference: LiteralInference, budget: Budget) -> None:
        self._inference, self._budget, self._result = inference, budget, inference.result
        self._core, self._op = inference.core_ops(), inference.faulty_op()
        self._units = list(map(inference.partial_unit, self._op.operands))
        self._aspects = {key.rpartition("/")[2] for key in self._result.core}

    def finding(self) -> Finding:
        aspect = next(it for it in ("dimension", "scale", "offset", "kind") if it in self._aspects)
        message, hint = self._message(), None
        if power := self._fitted_power():
            unit, exponent = (
                self._inference.partial_unit(power.operands[0]),
                Fraction(power.attribute),
            )
            message = f"no unit fits {unit} to the power {float(exponent):.4g} here"
            hint = "divide it by a reference value first" + self._or_trust()
        elif aspect == "dimension":
            hint = undeclared_number(self._inference, self._core, self._budget) or self._not_plain()
        elif wrong := self._wrong_factor() if aspect == "scale" else self._wrong_offset():
            message, hint = f"{message}: {wrong[0]}", wrong[1]
        else:
            hint = self._temperature_formula() or self._missing_conversion()
        declared = [op.unit for op in self._core]
        if aspect == "scale" and any(map(is_angular, declared)) and any(map(is_hertz, declared)):
            hint = "a revolution is 2*pi here; if the rate only counts turns, declare it `1/min`"
        hint = hint or self._product_of_temperature(aspect) or self._result.hint
        place, marks = self._op.site.place(), tuple(self._marks())[:_MOST_MARKS]
        return Finding(
            "conflict",
            aspect,
            in_source_terms(message),
            place,
            marks,
            hint and in_source_terms(_INTERNAL.sub("the value", hint)),
        )

    def _message(self) -> str:
        """With the source's own text, where the graph's names would mean nothing to its author."""
        op, message = self._op, self._result.message
        written = f"`{op.site.text()}`"
        if found := re.fullmatch(r"cannot copy (.*) and get ([^:]*)(.*)", message):
            name = f"`{op.name}`" if op.name else "the result"
            return f"{name} is declared {found[2]}, but {written} is {found[1]}{found[3]}"
        if op.operation == "function" and op.attribute in (TALLY, POSITION, WEIGHT):
            role = op.attribute
            return re.sub(rf"take {role} of ([^:]*)", rf"use \1 as {role}", message)
        return _INTERNAL.sub(lambda _: written, message)

    def _fitted_power(self) -> Op | None:
        """A power such as 0.19 of a value with a unit: the mark of an empirical formula."""
        for op in self._core:
            if op.operation == "power" and Fraction(op.attribute).denominator > 4:
                unit = self._inference.partial_unit(op.operands[0])
                if unit and unit.text != "1" and any(it.unit == unit for it in self._core):
                    return op
        return None

    def _or_trust(self) -> str:
        is_python = self._op.site.place().node is None
        return (
            "; or if the formula is empirical, put `# unitsentinel: trust` on its `def`" * is_python
        )

    def _not_plain(self) -> str | None:
        if self._op.operation == "function" and self._op.attribute in (TALLY, POSITION):
            return "divide it by the step from one entry to the next, or multiply it by their rate"
        if self._op.operation in ("log", "exp", "function"):
            return "divide it by a reference value first" + self._or_trust()
        return None

    def _product_of_temperature(self, aspect: str) -> str | None:
        is_product = self._op.operation in ("multiply", "matmul", "scale")
        if not (is_product and aspect == "offset" and self._result.hint):
            return None
        mean = "or for a weighted mean, write `a + w * (b - a)`"
        return f"{self._result.hint}; {mean}{self._or_trust()}"

    def _marks(self) -> Iterator[tuple[Place, str]]:
        op = self._op
        for at, (operand, unit) in enumerate(zip(op.operands, self._units, strict=True)):
            site = op.site.part(at) or (op.site if len(op.operands) == 1 else operand.site)
            if unit and op.factor is None and (operand.number is None or operand.unit):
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
        unmet = self._inference.unmet
        if unmet is None or not unmet.powers or not unmet.wanted.is_bounded:
            return None
        factors = {at: factor_of(self._inference.numbers[at]) for at in sorted(unmet.powers)}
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
        sums = [(op, *found) for op in self._core if (found := addition(op))]
        if not sums or not (ends := self._temperature_ends()):
            return None
        op, constant, number = sums[-1]
        if op.operation == "subtract" and op.operands[0] is constant:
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
        op, pairs = self._op, [(at, it) for at, it in enumerate(self._units) if it]
        if op.unit:
            target = op.unit
        elif op.operation in OPERATIONS and OPERATIONS[op.operation].rule is Rule.PLAIN:
            target = self._result.graph.registry.unit("1")
        elif pairs:
            target = min(
                (it for _, it in pairs), key=lambda it: it.scale != UNSCALED or it.offset != 0
            )
        else:
            return None
        for at, unit in pairs:
            site = op.site.part(at) or (op.site if op.unit else None)
            if (
                site
                and unit != target
                and (unit.dimension, unit.kind) == (target.dimension, target.kind)
            ):
                return _recipe(f"`{site.text()}`", unit, target)
        return None


def _whereabouts(site: Site) -> str:
    place = site.place()
    return f"on line {place.line}" if place.node is None else f"in node `{place.node}`"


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
    if near or len(order) != 1 or (size := factors[order[0]].size) in (2, 0.5):
        return near
    # An efficiency of 0.95 is no inference at dividing by 1000.
    is_coefficient = 0.1 < size < 10 and abs(math.log(size) - goal / unmet.powers[order[0]]) > 1
    return [] if is_coefficient else order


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
