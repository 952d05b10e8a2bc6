"""A conflict in sentences.

The fault is laid at the last node of the core. The graph up to there is solved again, so that the
sentences can give the units that the values have when they reach it.
"""

from fractions import Fraction

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.graph.operations import Rule
from unitsentinel.solver.formulas import formula, label
from unitsentinel.solver.linear import Clash, Linear, as_dimension, as_scale
from unitsentinel.solver.problem import ASPECTS, Aspect, IndexedNode, Problem
from unitsentinel.solver.temperatures import Temperatures
from unitsentinel.units.dimension import DIMENSIONLESS, is_bounded
from unitsentinel.units.naming import Namer, describe
from unitsentinel.units.scale import UNSCALED, Scale
from unitsentinel.units.unit import Kind, Unit

_MOST_LISTED = 4
_KINDS = {Kind.ABSOLUTE: "an absolute temperature", Kind.DIFFERENCE: "a temperature difference"}
_ONE = Unit(DIMENSIONLESS, UNSCALED, Fraction(0), Kind.LINEAR, "1")
_UNKNOWN = "an unknown unit"


@attrs.frozen
class Explanation:
    message: str
    hint: str | None
    sentences: dict[str, str]
    """What each constraint of the core says, by its id, in graph order."""
    units: dict[str, Unit]
    """The units that the core's values have on the way to the fault, where they are known."""


def explain(
    problem: Problem, core: set[int], clash: Clash | None, namer: Namer, budget: Budget
) -> Explanation:
    last = max(key for key in core if key % ASPECTS)
    step = problem.producer(last // ASPECTS)
    assert step is not None
    # Without its declaration, the result of a shift has no unit to hold against that.
    blames_result = ASPECTS * step.output in core and step.operation.rule is not Rule.SHIFT
    part = problem.before(step.output + blames_result, undeclared=step.output)
    scene = _Scene(problem, part, namer, budget)
    if blames_result and scene.unit(step.output) not in (None, problem.declared[step.output]):
        message, hint = _wrong_result(scene, step)
    else:
        message, hint = _wrong_operands(scene, step, Aspect(last % ASPECTS), clash, core)
    sentences = {problem.constraint_id(key): _sentence(scene, key) for key in sorted(core)}
    steps = filter(None, (problem.producer(key // ASPECTS) for key in core))
    involved = {key // ASPECTS for key in core}.union(*(it.operands for it in steps))
    units = {problem.value_ids[it]: unit for it in sorted(involved) if (unit := scene.unit(it))}
    return Explanation(message, hint, sentences, units)


class _Scene:
    """What is known of each value in a part of the problem."""

    def __init__(self, problem: Problem, part: Problem, namer: Namer, budget: Budget) -> None:
        linear = Linear(part, budget)
        self.problem, self.namer, self._declared = problem, namer, part.declared
        self._dimensions, self._scales = linear.dimensions(), linear.scales()
        self._temperatures = Temperatures(part, self._dimensions, (), budget)

    def unit(self, value: int) -> Unit | None:
        if value in self._declared or value >= len(self._scales):
            return self._declared.get(value)
        dimension, scale = self._dimensions[value], self._scales[value]
        if dimension is None or scale is None:
            return None
        if not (scale.is_bounded and all(map(is_bounded, dimension))):
            return None
        return self.namer.name(Unit(dimension, scale, *self._temperatures.meaning(value)))

    def shown(self, value: int) -> str:
        """The value's unit, or as much of it as is known."""
        if unit := self.unit(value):
            return _shown(unit)
        dimension = self._dimensions[value] if value < len(self._dimensions) else None
        if dimension == DIMENSIONLESS:
            return "a number of unknown scale"
        return _UNKNOWN if dimension is None else describe(dimension)

    def label(self, value: int) -> str:
        return label(self.problem, value)

    def action(self, step: IndexedNode, operands: tuple[int, ...]) -> str:
        units = [self.shown(operand) for operand in operands[:_MOST_LISTED]]
        listed = " and ".join(filter(None, (", ".join(units[:-1]), units[-1])))
        return step.operation.action.format(*units, all=listed, it=step.attribute)


def _shown(unit: Unit) -> str:
    return "a plain number" if unit.text == "1" else unit.text


def _sentence(scene: _Scene, key: int) -> str:
    value, aspect = divmod(key, ASPECTS)
    step = scene.problem.producer(value)
    if step is None or aspect == Aspect.UNIT:
        verb = "is" if step and step.node.operation == "constant" else "is declared"
        return f"{scene.label(value)} {verb} {_shown(scene.problem.declared[value])}"
    name, computed = scene.label(value), formula(scene.problem, step)
    subject = computed if name == computed else f"{name} = {computed}"
    if unit := scene.unit(value):
        return f"{subject} is {_shown(unit)}"
    operands = [f"{scene.label(it)} is {scene.shown(it)}" for it in step.operands[:_MOST_LISTED]]
    return f"{subject}, where {' and '.join(dict.fromkeys(operands))}"


def _wrong_result(scene: _Scene, step: IndexedNode) -> tuple[str, str | None]:
    declared, found = scene.problem.declared[step.output], scene.unit(step.output)
    assert found is not None
    wanted, got = _shown(declared), _shown(found)
    if declared.dimension == found.dimension and declared.kind != found.kind:
        wanted, got = f"{wanted} ({_KINDS[declared.kind]})", f"{got} ({_KINDS[found.kind]})"
    name, computed = scene.label(step.output), formula(scene.problem, step)
    subject = "the result" if name == computed else name
    message = f"{subject} is declared {wanted}, but {computed} is {got}"
    if declared.dimension != found.dimension:
        return message, None
    conversion = _conversion("it", found, declared)
    return message, f"declare {subject} as {found}" + (f", or {conversion}" if conversion else "")


def _wrong_operands(
    scene: _Scene, step: IndexedNode, aspect: Aspect, clash: Clash | None, core: set[int]
) -> tuple[str, str | None]:
    rule, operands = step.operation.rule, step.operands
    if rule is Rule.SELECT:
        if scene.unit(operands[0]) not in (None, _ONE):
            return f"a condition must be a plain number, not {scene.shown(operands[0])}", None
        operands = operands[1:]
    if len(operands) > 2:
        operands = _representatives(scene, operands, clash)
    message = f"cannot {scene.action(step, operands)}"
    if ASPECTS * step.output in core or rule is Rule.SHIFT:
        message += f" and get {_shown(scene.problem.declared[step.output])}"
    if rule is Rule.SHIFT and step.target:
        return f"{message}: that converts from {scene.namer.name(step.target)}", None
    known = {operand: unit for operand in operands if (unit := scene.unit(operand))}
    if clash is None:
        reason, hint = _temperature_fault(scene, step, aspect, known)
        return f"{message}: {reason}", hint
    if rule is Rule.PLAIN:
        hints = (_conversion(scene.label(it), unit, _ONE) for it, unit in known.items())
        return f"{message}: it needs a plain number", next(filter(None, hints), None)
    if len(set(known.values())) > 1:
        if hint := _bare_number_hint(scene, known):
            return message, hint
        (_, wanted), *others = known.items()
        hints = (_conversion(scene.label(it), unit, wanted) for it, unit in others)
        return message, next(filter(None, hints), None)
    return message + (_leftover(clash) if _UNKNOWN in message else ""), None


def _bare_number_hint(scene: _Scene, known: dict[int, Unit]) -> str | None:
    """The 360 of `heading % 360` lacks a unit: to convert it would change the formula."""
    steps = {it: scene.problem.producer(it) for it, unit in known.items() if unit == _ONE}
    bare = [it for it, step in steps.items() if step and step.node.operation == "constant"]
    if not bare:
        return None
    other, unit = next(pair for pair in known.items() if pair[1] != _ONE)
    if conversion := _conversion(scene.label(other), unit, _ONE):
        return f"if {scene.label(bare[0])} is in {unit}, give it that unit; otherwise {conversion}"
    return None


def _representatives(
    scene: _Scene, operands: tuple[int, ...], clash: Clash | None
) -> tuple[int, ...]:
    """Of many operands, the first to have each unit. Temperatures may clash in one unit."""
    first: dict[str, int] = {}
    for operand in operands:
        first.setdefault(scene.shown(operand), operand)
    if len(first) > 2:
        first.pop(_UNKNOWN, None)
    return tuple(first.values()) if clash or len(first) > 1 else operands


def _leftover(clash: Clash) -> str:
    if clash.aspect is Aspect.DIMENSION:
        ratio = describe(as_dimension(clash.leftover))
    else:
        ratio = _number(as_scale(clash.leftover)) or "a constant"
    return f": whatever the units are, a factor of {ratio} is left over"


def _temperature_fault(
    scene: _Scene, step: IndexedNode, aspect: Aspect, known: dict[int, Unit]
) -> tuple[str, str | None]:
    rule = step.operation.rule
    shifted = [operand for operand, unit in known.items() if unit.offset]
    absolutes = [operand for operand, unit in known.items() if unit.kind is Kind.ABSOLUTE]
    if aspect is Aspect.OFFSET:
        if not shifted:
            return "the temperatures count from different zeros", None
        if len({known[operand].offset for operand in absolutes}) > 1:
            hint = f"convert {scene.label(shifted[0])} to the unit of the other"
            return "they count from different zeros", hint
        reason = f"{known[shifted[0]]} does not count from absolute zero"
        return reason, f"convert {scene.label(shifted[0])} to K first"
    if rule in (Rule.SUM, Rule.TOTAL) and absolutes:
        reason = "a sum of absolute temperatures has no meaning"
        if len(absolutes) == 1 and len(known) > 1:
            reason = "an absolute temperature can only be subtracted from another"
        change = attrs.evolve(
            known[absolutes[-1]], offset=Fraction(0), kind=Kind.DIFFERENCE, text=""
        )
        name = scene.label(absolutes[-1])
        return reason, f"if {name} is a change in temperature, make it {scene.namer.name(change)}"
    return "an absolute temperature and a difference cannot stand for each other", None


def _conversion(subject: str, source: Unit, target: Unit) -> str | None:
    if source == target or (source.dimension, source.kind) != (target.dimension, target.kind):
        return None
    factor = None if source.offset or target.offset else _number(source.scale / target.scale)
    effect = f", which multiplies it by {factor}" if factor else ""
    return f"convert {subject} to {_shown(target)}{effect}"


def _number(scale: Scale) -> str | None:
    """The exact factor, as a decimal if that is short."""
    if not scale.is_bounded:
        return None
    exact = scale.as_fraction()
    if exact is not None and exact < 10**6 and 10**6 % exact.denominator == 0:
        return f"{float(exact):.6f}".rstrip("0").rstrip(".")
    return str(scale)
