"""The unit rules, restated from the documentation. Nothing here comes from the solver.

A value's state is its kind and its offset. Rules about dimension and scale are linear equations;
rules about states are predicates.
"""

import functools
import itertools
from collections import Counter
from fractions import Fraction

import attrs
import sympy

from tests.solver.cases import unit
from unitsentinel.units.scale import PI, Scale

LINEAR, ABSOLUTE, DIFFERENCE = "linear", "absolute-temperature", "temperature-difference"
TEMPERATURE = (0, 0, 0, 0, 1, 0, 0)
ONE = unit("one")

SAME = ("identity", "minimum", "maximum", "mean", "median", "round", "floor", "ceil", "equate")
SAME += ("abs", "hypot", "remainder", "column")
COMPARISONS = ("compare", "sign", "atan2")
SUMS = ("add", "subtract", "weighted-sum")
SPREADS = ("std", "range", "diff")
PRODUCTS = ("multiply", "matmul", "divide", "power", "negate")
PLAIN = ("exp", "log", "sigmoid", "softmax", "function")
FREE = ("constant", "assume", "call", "scaler", "fitted", "opaque")
CONVERSIONS = ("convert", "rescale", "shift")
DECLARED = ("call", "shift", "scaler", "fitted")
NO_OFFSET = (*PRODUCTS, "abs", "hypot", "remainder", "sign", "atan2")
ALL = (*SAME, *COMPARISONS, *SUMS, *SPREADS, *PRODUCTS, *PLAIN, *FREE, *CONVERSIONS)
ALL += ("sum", "select")


def state_of(it):
    return it.kind.value, it.offset


@functools.cache
def factor_unit(text):
    """The unit with no dimension whose scale is this factor."""
    powers = Counter()
    for part in text.split("*"):
        base, _, exponent = part.partition("^")
        primes = {PI: 1} if base == "pi" else sympy.factorrat(sympy.Rational(base))
        for prime, count in primes.items():
            powers[int(prime)] += int(count) * Fraction(exponent.strip("()") or 1)
    return attrs.evolve(ONE, scale=Scale.of(powers), text="")


def offset_before(step, result):
    """Where a shift's operand has its zero: at the temperature that comes out as the addend."""
    return Fraction(step.attribute) * result.scale.as_fraction() + result.offset


def may_be_declared(step, result):
    """Whether a graph can hold this step, with `result` declared for its output."""
    if step.operation != "shift":
        return True
    return result.kind.value == ABSOLUTE and result.scale.as_fraction() is not None


def alike(step):
    """The values of a step that share a dimension and a scale."""
    if step.operation in COMPARISONS:
        return step.operands
    if step.operation == "select":
        return step.values[1:]
    return step.values if step.operation in (*SAME, *SUMS, *SPREADS, "sum", "shift") else ()


def plain(step):
    """The values of a step that are exactly 1."""
    if step.operation in COMPARISONS:
        return (step.output,)
    if step.operation == "select":
        return step.operands[:1]
    return step.values if step.operation in PLAIN else ()


def equations(step, aspect):
    """Pairs of coefficients by value, and the unit that their combination equals."""
    if step.operation == "convert":
        fixed = step.values if aspect == "dimension" else (step.output,)
        return [({name: 1}, unit(step.attribute)) for name in fixed]
    if step.operation == "rescale":
        ratio = {step.operands[0]: 1, step.output: -1}
        return [(ratio, factor_unit(step.attribute))]
    if step.operation in PRODUCTS:
        row = Counter({step.output: -1})
        for name, weight in zip(step.operands, step.weights, strict=True):
            row[name] += weight
        return [(row, ONE)]
    equal = [({a: 1, b: -1}, ONE) for a, b in itertools.pairwise(alike(step)) if a != b]
    return equal + [({name: 1}, ONE) for name in plain(step)]


def kinds_hold(step, states, numbers):
    """Whether the kinds fit. `numbers` are the values that have no dimension."""
    kinds = [states[name][0] for name in step.values]
    if step.operation == "convert":
        return kinds[0] == kinds[1] == unit(step.attribute).kind.value
    if step.operation == "rescale":
        return kinds[0] == kinds[1]
    if step.operation == "shift":
        return kinds[0] == kinds[1] == ABSOLUTE
    if step.operation in SUMS:
        return (kinds[-1] == ABSOLUTE) in sum_totals(step, states)
    if step.operation == "sum":
        return ABSOLUTE not in kinds
    if step.operation in SPREADS:
        return kinds[-1] != ABSOLUTE
    if step.operation in PRODUCTS:
        return kinds[-1] != ABSOLUTE or not _scales_a_difference(step, states, numbers)
    return len({states[name][0] for name in alike(step)}) <= 1


def offsets_hold(step, states, declared):
    """Whether the offsets fit. The unit `declared` for a shift is part of its rule."""
    if step.operation == "shift":
        return states[step.operands[0]][1] == offset_before(step, declared[step.output])
    if step.operation == "rescale":
        # A reading of zero stays zero, so both units count from the same temperature.
        return states[step.operands[0]][1] == states[step.output][1]
    if step.operation == "convert":
        return states[step.output][1] == unit(step.attribute).offset
    if step.operation in NO_OFFSET:
        return not any(states[name][1] for name in step.values)
    if step.operation in (*SPREADS, "sum"):
        return True
    if step.operation not in SUMS:
        return len({states[name][1] for name in alike(step)}) <= 1
    offsets = {states[name][1] for name in step.values if states[name][0] == ABSOLUTE}
    if any(offsets) and any(abs(weight) != 1 for weight in step.weights):
        total = sum(_absolute_weights(step, states))
        return len(offsets) == 1 and total == (states[step.output][0] == ABSOLUTE)
    return len(offsets) <= 1


def sum_totals(step, states):
    """What the absolute terms may count as, from absolute zero: 1 is absolute, 0 a difference."""
    weights = _absolute_weights(step, states)
    if sum(weights) in (0, 1):
        return {sum(weights)}
    counts = [(w,) if abs(w) == 1 else (0, (w > 0) - (w < 0)) for w in weights]
    return set(map(sum, itertools.product(*counts)))


def _absolute_weights(step, states):
    terms = zip(step.operands, step.weights, strict=True)
    return [weight for name, weight in terms if states[name][0] == ABSOLUTE]


def _scales_a_difference(step, states, numbers):
    terms = zip(step.operands, step.weights, strict=True)
    rest = [(states[name][0], weight) for name, weight in terms if name not in numbers]
    return rest == [(DIFFERENCE, 1)]


def accepts(case, units):
    """Whether these units, one for each value, satisfy every rule."""
    states = {name: state_of(it) for name, it in units.items()}
    numbers = {name for name, it in units.items() if not any(it.dimension)}
    return all(units[name] == it for name, it in case.declared.items()) and all(
        may_be_declared(step, units[step.output])
        and _balances(step, units)
        and kinds_hold(step, states, numbers)
        and offsets_hold(step, states, units)
        for step in case.steps
    )


def exponents(it, aspect):
    """The nonzero exponents of a unit, by base quantity or by prime."""
    pairs = enumerate(it.dimension) if aspect == "dimension" else it.scale.powers
    return {base: exponent for base, exponent in pairs if exponent}


def _balances(step, units):
    for aspect in ("dimension", "scale"):
        for row, target in equations(step, aspect):
            total = Counter(exponents(target, aspect))
            for name, weight in row.items():
                total.subtract({k: weight * v for k, v in exponents(units[name], aspect).items()})
            if any(total.values()):
                return False
    return True
