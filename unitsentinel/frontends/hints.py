"""The hints that a conflict could get, the likeliest first.

A hint that gives an exact change comes with that change as a `Fix`, and is shown only once the fix
has verified. A fix that would verify is still left out where another cause is as likely.
"""

import operator
from collections.abc import Iterator
from typing import NamedTuple

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.messages import Message, either
from unitsentinel.frontends.conflicts import MOST_MARKS, Diagnosis
from unitsentinel.frontends.quoting import is_python
from unitsentinel.graph.operations import OPERATIONS, Rule
from unitsentinel.ir.arithmetic import POSITION, TALLY
from unitsentinel.ir.emission import Fix
from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Op, Site, declaration
from unitsentinel.lints.rates import counts_turns, is_angular, names_angle
from unitsentinel.lints.suspicious_literals import is_trigonometric
from unitsentinel.literals import known
from unitsentinel.literals.fits import is_mathematical
from unitsentinel.literals.inference import addition, factor_of
from unitsentinel.literals.mistaken import temperature_ends
from unitsentinel.literals.undeclared import undeclared_literal
from unitsentinel.solver.explain import Cure, converts
from unitsentinel.solver.problem import Aspect
from unitsentinel.units.dimension import TIME
from unitsentinel.units.factoring import read_scale
from unitsentinel.units.naming import Namer
from unitsentinel.units.scale import UNSCALED, Scale
from unitsentinel.units.unit import Unit

_MOST_RIVALS = 3
_MOST_TARGETS = 2
_TURN = read_scale("2*pi")


class Hint(NamedTuple):
    advice: Message | None
    fix: Fix | None = None
    """None for advice that points to a place or a method, and gives no exact change."""


def possible_hints(conflict: Diagnosis, budget: Budget) -> Iterator[Hint]:
    if conflict.op.code == codes.MODEL_UNIT:
        trained = conflict.op.unit or conflict.operand_units[0]
        if trained and conflict.aspect is not Aspect.DIMENSION:
            yield Hint(messages.CONVERT_OR_TRAIN(unit=trained))
    elif conflict.op.code:
        # The change is most likely meant, and undoing it would bring another conflict.
        yield Hint(_keep_storage(conflict.op))
    elif conflict.fitted_power:
        yield Hint(either([messages.DIVIDE_BY_REFERENCE(), _trust(conflict)]))
    elif conflict.aspect is Aspect.DIMENSION:
        yield from _declare_literal(conflict, budget)
        yield from _integrate(conflict)
        yield from _make_plain(conflict)
    else:
        yield from _count_turns(conflict)
        if conflict.wrong_factor:
            yield _check(conflict, [factor.site for factor in conflict.wrong_factor.factors])
        elif conflict.wrong_offset:
            yield _check(conflict, [conflict.wrong_offset.site])
        else:
            yield from _temperature_formula(conflict)
            yield from _missing_conversion(conflict)
            yield from _temperature_remedy(conflict)


def _keep_storage(op: Op) -> Message | None:
    is_in_place = op.code == codes.CHANGED_IN_PLACE and op.name
    return messages.BIND_A_NEW_VALUE(subject=f"`{op.name}`") if is_in_place else None


def _trust(conflict: Diagnosis) -> Message | None:
    return messages.TRUST() if is_python(conflict.op.site) else None


def _check(conflict: Diagnosis, sites: list[Site]) -> Hint:
    literals = ", ".join(dict.fromkeys(f"`{site.text()}`" for site in sites[:MOST_MARKS]))
    place, own = sites[0].place(), conflict.op.site.place()
    if place.node is not None:
        return Hint(messages.CHECK_IN_NODE(literals=literals, node=place.node))
    home = place.path if place.cell is None else f"cell {place.cell}"
    cell = "" if (place.path, place.cell) == (own.path, own.cell) else f" of {home}"
    return Hint(messages.CHECK_ON_LINE(literals=literals, line=place.line, cell=cell))


def _integrate(conflict: Diagnosis) -> Iterator[Hint]:
    """Offer the time step where rates are summed, and an amount is declared."""
    declared, computed = conflict.op.unit, next(iter(conflict.operand_units), None)
    if declared and computed and any(op.operation == "sum" for op in conflict.core):
        gap = map(operator.sub, declared.dimension, computed.dimension)
        if tuple(gap) == TIME and is_python(conflict.op.site):
            yield Hint(messages.DECLARE_TIME_STEP())


def _declare_literal(conflict: Diagnosis, budget: Budget) -> Iterator[Hint]:
    """Offer to give a unit to a literal such as 9.81."""
    if not (literal := undeclared_literal(conflict.inference, conflict.core, budget)):
        return
    factor = factor_of(literal.op)
    size, text = f"{factor.size:.12g}", factor.site.text()
    sizes = dict.fromkeys(f"{rival.size:.12g}" for rival in literal.rivals)
    rivals = [other for other in sizes if other != size][:_MOST_RIVALS]
    name = text if text.isidentifier() else "K"
    advice = messages.DECLARE_LITERAL(
        size=size,
        declaration=declaration(factor.site, name, literal.unit, size),
        unless=messages.UNLESS(rivals=" or ".join(rivals)) if rivals else "",
        site=factor.site,
    )
    # A named literal is one number, so its other uses get the unit too.
    uses = [
        op
        for op in conflict.inference.emission.constant_of
        if op is literal.op or _is_same_name(factor_of(op).site, factor.site)
    ]
    yield Hint(advice, Fix(literal_units=dict.fromkeys(uses, literal.unit)))


def _is_same_name(one: Site, other: Site) -> bool:
    return other.text().isidentifier() and one.text() == other.text()


def _make_plain(conflict: Diagnosis) -> Iterator[Hint]:
    op = conflict.op
    if op.operation == "function" and op.attribute in (TALLY, POSITION):
        yield Hint(messages.DIVIDE_BY_STEP())
    elif op.operation in ("log", "exp", "function"):
        yield Hint(either([messages.DIVIDE_BY_REFERENCE(), _trust(conflict)]))


def _count_turns(conflict: Diagnosis) -> Iterator[Hint]:
    """Offer `1/s` for `rev/s` where nothing needs an angle, as in the period `1 / n`."""
    if conflict.aspect is not Aspect.SCALE or _wants_angle(conflict):
        return
    namer = Namer(conflict.inference.result.graph.registry)
    for op in dict.fromkeys(conflict.core):
        if op.name and op.unit and is_angular(op.unit) and counts_turns(op.unit):
            unit = namer.name(attrs.evolve(op.unit, scale=op.unit.scale / _TURN, text=""))
            advice = messages.COUNT_TURNS(subject=f"`{op.name}`", unit=unit)
            yield Hint(advice, Fix(declared={op: unit}))


def _wants_angle(conflict: Diagnosis) -> bool:
    """Return whether the core has a sine, or a unit that is spelled in radians or degrees."""
    return any(is_trigonometric(op) or (op.unit and names_angle(op.unit)) for op in conflict.core)


def _temperature_formula(conflict: Diagnosis) -> Iterator[Hint]:
    """Give the whole conversion where part of it is there, since adding to that would be wrong."""
    ends = temperature_ends(conflict.core)
    if ends and any(op.factor or addition(op) for op in conflict.core):
        recipe = _recipe(f"the value in {ends[0]}", *ends)
        yield Hint(messages.TO_GET(unit=ends[1], recipe=recipe))


def _missing_conversion(conflict: Diagnosis) -> Iterator[Hint]:
    """Offer to convert one operand of the faulty op."""
    op = conflict.op
    for target in _targets(conflict):
        for at, unit in enumerate(conflict.operand_units):
            if not (unit and converts(unit, target)):
                continue
            text = _operand_text(conflict, at)
            if text and _is_likely(conflict, at, unit.scale / target.scale):
                fix = Fix(user=op, conversions={op.operands[at]: (unit, target)})
                yield Hint(_recipe(f"`{text}`", unit, target), fix)
            break


def _targets(conflict: Diagnosis) -> list[Unit]:
    """Return the units that the operands could be converted to, coherent SI first."""
    op = conflict.op
    if op.unit:
        return [op.unit]
    if op.operation in OPERATIONS and OPERATIONS[op.operation].rule is Rule.PLAIN:
        return [conflict.inference.result.graph.registry.unit("1")]
    units = dict.fromkeys(filter(None, conflict.operand_units))
    ranked = sorted(units, key=lambda unit: unit.scale != UNSCALED or unit.offset != 0)
    return ranked[:_MOST_TARGETS]


def _operand_text(conflict: Diagnosis, at: int) -> str | None:
    """Return the source of an operand, else its name, else None.

    `log(p) - log(q)` becomes `log(p / q)`, whose operand is not what stands left of the minus.
    """
    op, operand = conflict.op, conflict.op.operands[at]
    name = operand.name if operand.name and operand.name.isidentifier() else None
    site = op.site.part(at) or (op.site if op.unit else None)
    if site is None:
        # Where branches or the rounds of a loop meet, a name does not say which binding is meant.
        return None if op.operation == "equate" else name
    place = site.place()
    if not is_python(site) or operand.site.place() == place:
        return site.text()
    is_rewritten = any(
        other.optional and other.operands and other.site.place() == place
        for other in conflict.inference.draft.ops
        if operand.serial < other.serial < op.serial
    )
    if is_rewritten or (not op.unit and operand.site.place() == op.site.place()):
        return name
    return site.text()


def _is_likely(conflict: Diagnosis, at: int, factor: Scale) -> bool:
    """Return whether a missing conversion by this factor is the likeliest cause."""
    if not factor.is_bounded:
        return False
    sizes = [
        op.factor.size
        for op in conflict.core
        if op.factor and op not in conflict.inference.readings.scales
    ]
    coefficients = [size for size in sizes if not is_mathematical(size)]
    if known.has_pi(factor):
        return _is_likely_angle(conflict, at, bool(coefficients))
    # The 1.7 in `fuel * 1.7` may be in g/kg. A fraction such as 0.95 is an efficiency.
    is_decimal = factor != UNSCALED and {base for base, _ in factor.powers} == {2, 5}
    return not is_decimal or all(0.1 <= size < 1 for size in coefficients)


def _is_likely_angle(conflict: Diagnosis, at: int, has_coefficients: bool) -> bool:
    declared = [op.unit for op in conflict.core if op.unit]
    if original(conflict.op.operands[at]).operation == "rescale":
        return False  # It would only undo a call such as `np.radians`.
    if any(map(known.is_hertz, declared)) and any(map(is_angular, declared)):
        return False  # Hertz count cycles, so the factor that fits is wrong by 2π.
    if any(map(counts_turns, declared)) and not _wants_angle(conflict):
        return False  # The revolutions are more likely a count than an angle.
    # The coefficients of a fit in degrees are per degree.
    is_declared_angle = conflict.op.unit is not None and names_angle(conflict.op.unit)
    return not has_coefficients or is_declared_angle or is_trigonometric(conflict.op)


def _temperature_remedy(conflict: Diagnosis) -> Iterator[Hint]:
    """Offer what the solver suggests for the kind or the zero of a temperature."""
    remedy, op, wording = conflict.fault.remedy, conflict.op, conflict.wording
    if remedy is None:
        return
    if remedy.cure is Cure.TO_KELVINS:
        yield from _to_kelvins(conflict)
    elif remedy.cure is Cure.AS_DIFFERENCE:
        yield Hint(wording.hint())
    elif remedy.cure is Cure.REDECLARE and conflict.aspect is Aspect.KIND and remedy.target:
        advice = messages.REDECLARE(subject=wording.result_name(), unit=remedy.target)
        yield Hint(advice, Fix(declared={op: remedy.target}))


def _to_kelvins(conflict: Diagnosis) -> Iterator[Hint]:
    op, wording, step = conflict.op, conflict.wording, conflict.fault.step
    kelvin = conflict.inference.result.graph.registry.unit("K")
    known_units = wording.explanation.known
    shifted = {
        value: unit for value in step.operands if (unit := known_units[value].unit) and unit.offset
    }
    subject = " and ".join(wording.operand(step, value) for value in [*shifted][:MOST_MARKS])
    is_product = op.operation in ("multiply", "matmul", "scale")
    others = [messages.WEIGHTED_MEAN(), _trust(conflict)] if is_product else []
    # A coefficient such as the 17.6 in `17.6 * celsius` was fitted to that very scale.
    if not op.factor or is_mathematical(op.factor.size):
        conversions = {wording.op(value): (unit, kelvin) for value, unit in shifted.items()}
        advice = either([messages.TO_KELVINS(subject=subject), *others])
        yield Hint(advice, Fix(user=op, conversions=conversions))
    yield Hint(either(others))


def _recipe(subject: str, source: Unit, target: Unit) -> Message:
    """Say how to convert. It adds first if that number is the shorter, as in `(f - 32) / 1.8`."""
    before, after = (
        float(source.offset - target.offset) / float(unit.scale) for unit in (source, target)
    )
    adds_first = len(f"{before:.12g}") < len(f"{after:.12g}")
    steps: list[tuple[Message, Message]] = []
    if (factor := source.scale / target.scale) != UNSCALED:
        times, over = known.as_code(factor), known.as_code(factor**-1)
        divides = len(over) < len(times) and "/" not in over and not known.has_pi(factor)
        verb, size = ("divide", over) if divides else ("multiply", times)
        first = messages.SCALE(verb=verb, subject=subject, size=size)
        steps.append((first, messages.SCALE_NEXT(verb=verb, size=size)))
    if added := before if adds_first else after:
        verb, preposition = ("add", "to") if added > 0 else ("subtract", "from")
        first = messages.SHIFT(verb=verb, size=abs(added), preposition=preposition, subject=subject)
        shift = first, messages.SHIFT_NEXT(verb=verb, size=abs(added))
        steps.insert(0 if adds_first else 1, shift)
    return messages.THEN(first=steps[0][0], second=steps[1][1]) if steps[1:] else steps[0][0]
