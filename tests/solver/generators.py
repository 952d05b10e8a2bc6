"""Random cases. Each is built around a true solution, then partly hidden and perhaps corrupted."""

import itertools
from collections import Counter
from fractions import Fraction

import attrs
from hypothesis import strategies as st

from tests.solver import oracle, rules
from tests.solver.cases import Case, Step, unit

V1 = ("identity", "minimum", "maximum", "add", "subtract", "multiply", "matmul", "divide", "power")
V1 += ("exp", "log", "sigmoid", "softmax", "convert")
MECHANICAL = ("m", "km", "s", "ms", "h", "kg", "g", "m/s", "km/h", "N", "one", "percent", "deg")
DEGREES = ("K", "degC", "degF", "delta_K", "delta_degF", "degR")
THERMAL = (*DEGREES, "K", "K", "degC", "delta_K", "delta_K", "one", "one", "percent", "s", "K/s")
THERMAL_OPERATIONS = (*rules.SUMS * 6, *rules.PRODUCTS * 2, *("multiply", "divide", "convert") * 3)
THERMAL_OPERATIONS += ("rescale", "shift") * 2
THERMAL_OPERATIONS += tuple(it for it in rules.ALL if it not in (*rules.PLAIN, "opaque"))
TANGLING = (*rules.SUMS * 2, *("multiply", "maximum") * 3, "divide", "constant", "assume")
TANGLING += ("rescale", "shift")

WEIGHTS = ("1/2,1/2", "1/3,1/3,1/3", "2,-1", "1,1,-1", "1,-1,1/2", "1/2,-1/2", "2", "1/2", "1,2")
WEIGHTS += ("1,1,-2", "1,1,1/2", "-1,3", "-1,-2", "1,0", "1", "-1", "1,1,-1/2", "2,3", "-1,-1,3")
CHOICES = {
    "power": ("2", "2", "-1", "1/2", "1/2", "1", "0", "3", "-2/3"),
    "constant": ("0",),
    "compare": ("<", "=="),
    "function": ("erf",),
    "rescale": ("1000", "1/1000", "5/18", "9/5", "5/9", "100", "1", "1/180*pi", "2^(1/2)"),
    "shift": ("5463/20", "-5463/20", "45967/100", "-45967/100", "32", "0"),
    "call": ("helper",),
    "column": ("2",),
    "scaler": ("1/4 -2.5",),
    "fitted": ("weights",),
    "opaque": ("mystery",),
    "weighted-sum": tuple(tuple(it.split(",")) for it in WEIGHTS),
}
ARITIES = {
    "constant": (0,),
    "assume": (1, 0),
    **dict.fromkeys(("call", "fitted", "opaque"), (0, 1, 2)),
    "select": (2, 3),
    "equate": (2, 3),
    **dict.fromkeys(("add", "subtract", "multiply", "matmul", "divide"), (2,)),
    **dict.fromkeys(("remainder", "atan2", "compare"), (2,)),
    **dict.fromkeys(("minimum", "maximum", "mean", "median", "hypot", "function"), (2, 1, 2, 3)),
}


def cases(generate):
    return st.randoms(use_true_random=True).map(generate)


def mechanical(rng):
    operations = rng.choice((V1, (*V1, *rules.ALL)))
    return _grow(rng, operations, MECHANICAL, rng.randint(1, 10))


def thermal(rng):
    """Temperatures, most of them in one scale, so that kinds and offsets decide the verdict."""
    spellings = rng.choice((THERMAL, ("K", "K", "degC", "delta_K", "one"), ("K", "delta_K", "one")))
    return _grow(rng, THERMAL_OPERATIONS, spellings, rng.randint(1, 6))


def tangled(rng):
    """Hardly annotated temperatures in one scale, so that defaults and search decide."""
    inputs = tuple(f"x{index}" for index in range(rng.randint(1, 3)))
    hot, steps, shifted = [*inputs, "k"], [], {}
    for index in range(rng.randint(2, 6)):
        operation = rng.choice(TANGLING)
        attribute = rng.choice(CHOICES.get(operation, (None,)))
        count = len(attribute) if operation == "weighted-sum" else ARITIES.get(operation, (1,))[0]
        operands = tuple(rng.choices(hot, k=count))
        if operation == "multiply":
            operands = (operands[0], "n")
        if operation == "rescale":
            steps.append(Step(f"milli{index}", "rescale", operands, "1000"))
            operands, attribute = (f"milli{index}",), "1/1000"
        if operation == "shift":
            attribute, result = rng.choice((("5463/20", "K"), ("-5463/20", "degC"), ("0", "K")))
            shifted[f"v{index}"] = unit(result)
        if operation == "divide":
            steps.append(Step(f"square{index}", "multiply", operands))
            operands = (f"square{index}", rng.choice(hot))
        steps.append(Step(f"v{index}", operation, operands, attribute))
        hot.append(f"v{index}")
    declared = {"n": rules.ONE, "k": unit(rng.choice(("K", "K", "delta_K", "degC")))}
    for name in hot:
        if rng.random() < 0.1:
            declared[name] = unit(rng.choice(("K", "delta_K", "degC")))
        elif (name in inputs and rng.random() < 0.9) or rng.random() < 0.3:
            # This gives the scale away, but neither kind nor offset.
            steps.append(Step(f"spread-{name}", "std", (name,)))
            declared[f"spread-{name}"] = unit("delta_K")
    return Case((*inputs, "k", "n"), tuple(steps), declared | shifted)


def wide(rng):
    """Products of many unannotated factors, which only later steps pin down."""
    factors = [f"x{index}" for index in range(rng.randint(50, 56))]
    truth = {name: unit(rng.choice(("one", "one", "one", "m", "1/m", "s"))) for name in factors}
    steps = []

    def add(operation, *operands):
        step = Step(f"v{len(steps)}", operation, operands)
        steps.append(step)
        truth[step.output] = _product(step, truth) if operation in rules.PRODUCTS else None
        truth[step.output] = truth[step.output] or truth[operands[0]]
        return step.output

    product = factors[0]
    for name in (*factors[1:], *rng.sample(factors, 3)):
        product = add(rng.choice(("multiply", "divide")), product, name)
    add("add", product, add("multiply", product, add("divide", product, product)))
    shown = [it for it in (product, rng.choice(steps).output) if rng.random() < 0.8]
    for name in rng.sample(factors, len(factors) - rng.choice((0, 0, 0, 1, 1, 2, 3))):
        twin = rng.choice([it for it in factors if truth[it] == truth[name]])
        shown.append(add("maximum", name, twin if rng.random() < 0.03 else name))
    declared = {name: truth[name] for name in shown}
    if rng.random() < 0.5:
        declared[rng.choice(shown)] = unit(rng.choice(("km", "kg", "percent")))
    return Case(tuple(factors), tuple(steps), declared)


def _grow(rng, operations, spellings, size):
    palette = [unit(it) for it in spellings]
    truth = {f"x{index}": rng.choice(palette) for index in range(rng.randint(1, 3))}
    steps, careless = [], rng.random() < 0.2
    while len(steps) < size:
        step, units = _next_step(rng, rng.choice(operations), truth, palette, careless)
        if step:
            steps.append(step)
            truth.update(units)
    inputs = tuple(name for name in truth if name.startswith("x"))
    of_inputs, of_others = rng.choice(((1, 0), (1, 0.3), (0.7, 0.2), (0.4, 0.4), (0.2, 0.6)))
    shown = [it for it in truth if rng.random() < (of_inputs if it in inputs else of_others)]
    shown += [it.output for it in steps if it.operation in rules.DECLARED]
    declared = {name: truth[name] for name in shown}
    if rng.random() < 0.35:
        name = rng.choice(list(truth))
        near = [it for it in palette if it.dimension == truth[name].dimension]
        wrong = rng.choice(near if near and rng.random() < 0.7 else palette)
        if all(rules.may_be_declared(it, wrong) for it in steps if it.output == name):
            declared[name] = wrong
    return Case(inputs, tuple(steps), declared)


def _next_step(rng, operation, truth, palette, careless):
    """A step that the true units satisfy, or, if `careless`, maybe one that they do not."""
    for _ in range(12):
        attribute = rng.choice(CHOICES.get(operation, (None,)))
        if operation == "convert":
            attribute = rng.choice(palette).text.replace(" ", "*")
        arities = (len(attribute),) if operation == "weighted-sum" else ARITIES.get(operation, (1,))
        units = {**truth, f"x{len(truth)}": rng.choice(palette)}
        if operation == "shift":
            units[f"x{len(truth)}"] = unit(rng.choice(DEGREES))
        operands = tuple(rng.choices(list(units), k=rng.choice(arities)))
        step = Step(f"v{len(truth)}", operation, operands, attribute)
        for result in _results(rng, step, units, palette):
            involved = {**{name: units[name] for name in operands}, step.output: result}
            if (careless and rng.random() < 0.05) or rules.accepts(Case((), (step,), {}), involved):
                return step, involved
    return None, None


def _results(rng, step, units, palette):
    if step.operation in rules.PRODUCTS:
        return [it] if (it := _product(step, units, rng.choice(oracle.STATES[::4]))) else []
    if step.operation in ("rescale", "shift"):
        moved = _moved(step, units[step.operands[0]])
        found = [moved, *rng.sample(palette, len(palette))]
        return [it for it in found if it and rules.may_be_declared(step, it)]
    found = [*palette, *(units[name] for name in step.operands), rules.ONE]
    return list(dict.fromkeys(rng.sample(found, len(found))))


def _moved(step, source):
    """The unit that a rescale or a shift leads to, if there is one."""
    if step.operation == "rescale":
        scale = source.scale / rules.factor_unit(step.attribute).scale
        return unit(attrs.evolve(source, scale=scale, text=""))
    if not rules.may_be_declared(step, source):
        return None
    offset = source.offset - Fraction(step.attribute) * source.scale.as_fraction()
    return unit(attrs.evolve(source, offset=offset, text=""))


def _product(step, units, state=None):
    """The unit of a product, unless its exponents come near the limits."""
    totals = {"dimension": Counter(), "scale": Counter()}
    terms = zip(step.operands, step.weights, strict=True)
    for (name, weight), aspect in itertools.product(terms, totals):
        for base, exponent in rules.exponents(units[name], aspect).items():
            totals[aspect][base] += weight * exponent
    powers = [*totals["dimension"].values(), *totals["scale"].values()]
    if any(abs(it.numerator) > 40 or it.denominator > 6 for it in powers):
        return None
    found = oracle.make_unit(*totals.values())
    if found.dimension == rules.TEMPERATURE:
        found = oracle.make_unit(*totals.values(), state)
    return unit(found)
