"""Runs a labelled function, to see whether its units misbehave.

It is first called on numbers that carry their units. Where a library refuses those, it is called
twice on plain numbers, with the base units rescaled in between, and its results must scale as they
are declared to. That second method sees wrong dimensions, but no wrong conversion factors.
"""

import cmath
import functools
import inspect
import itertools
import math
import numbers
import operator
import warnings

import attrs

from tests.python.labelled.loading import load
from tests.python.labelled.quantity import Quantity, UnitFault, parse
from tests.python.labelled.values import Case, Maker, hints, numbers_in, unwrapped

# A layout is the shape of array arguments, and whether they are series. A function is judged on
# the first layout on which it runs.
SHAPES = [(6,), (2,), (3,), (2, 2), (40,), ()]
LAYOUTS = [*((shape, False) for shape in SHAPES), ((6,), True)]
SEEDS = range(4)


@attrs.frozen
class Carrying:
    """The world in which each number carries its unit."""

    def number(self, number, unit):
        return Quantity.of(number, unit)

    def declare(self, value, annotation, is_literal):
        unit = unwrapped(annotation)[1]
        if unit and isinstance(value, Quantity):
            return value.in_unit(unit)
        return self.number(value, unit) if unit and isinstance(value, numbers.Real) else value


@attrs.frozen
class Rescaled:
    """A world of plain numbers, where those of each base dimension are larger by its factor."""

    factors: tuple[float, ...]

    def growth(self, dimension):
        return math.prod(map(pow, self.factors, dimension))

    def number(self, number, unit):
        dimension, reading = parse(unit)
        if not any(dimension):
            return number
        return (number - reading.offset) * self.growth(dimension) + reading.offset

    def declare(self, value, annotation, is_literal):
        unit = unwrapped(annotation)[1]
        return self.number(value, unit) if unit and is_literal else value


CARRYING, PLAIN, RESCALED = Carrying(), Rescaled((1, 1, 1, 1)), Rescaled((3, 0.2, 7, 2))
GROWTHS = [RESCALED.growth((*it, 0)) for it in itertools.product(range(-3, 4), repeat=3)]


def finish(coroutine):
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value
    raise TypeError("The coroutine waits for something.")


def call(stem, name, world, case):
    """Return the numbers in a function's result, and those left in its arguments, with units."""
    *owners, function = itertools.accumulate(name.split("."), getattr, initial=load(stem, world))
    annotations = hints(function) | {"self": owners[-1]}
    maker = Maker(world, case)
    arguments = {
        it.name: maker.value(annotations.get(it.name, it.empty))
        for it in inspect.signature(function).parameters.values()
        if it.kind is not it.VAR_POSITIONAL
        and (it.default is it.empty or (it.name in annotations and case.seed))
    }
    result = function(**arguments)
    if inspect.iscoroutine(result):
        result = finish(result)
    kept = [(it, annotations[name]) for name, it in arguments.items() if it is not result]
    left = [it for pair in kept for it in numbers_in(*pair)]
    return numbers_in(result, annotations.get("return")), left


def with_units(stem, name, case):
    returned, left = call(stem, name, CARRYING, case)
    for number, unit in returned + left:
        if unit and isinstance(number, Quantity):
            number.in_unit(unit)
    dimensioned = [number for number, unit in returned if unit and any(parse(unit)[0])]
    if dimensioned and not any(isinstance(it, Quantity) for it in dimensioned):
        raise TypeError("The result has lost its unit, so nothing is checked.")


def by_rescaling(stem, name, case):
    first, second = (operator.add(*call(stem, name, world, case)) for world in (PLAIN, RESCALED))
    if len(first) != len(second):
        raise UnitFault("the size of the result depends on the base units")
    for (before, unit), (after, _) in zip(first, second, strict=True):
        # A result without a declared unit must still scale as some unit does.
        allowed = [RESCALED.number(before, unit)] if unit else (before * it for it in GROWTHS)
        if cmath.isnan(before) and cmath.isnan(after):
            continue
        if not any(cmath.isclose(after, it, rel_tol=1e-5, abs_tol=1e-9) for it in allowed):
            raise UnitFault(f"rescaling the base units turns {before} into {after}, in {unit}")


@attrs.frozen
class Outcome:
    kind: str
    """This is `behaves`, `misbehaves` or `does not run`."""
    detail: str
    """This names the method, the fault or the error."""


@functools.cache
def observe(stem, name):
    errors = []
    for method, (shape, is_series) in itertools.product([with_units, by_rescaling], LAYOUTS):
        failures = []
        for seed in SEEDS:
            try:
                with warnings.catch_warnings(action="ignore"):
                    method(stem, name, Case(seed, shape, is_series))
            except UnitFault as fault:
                return Outcome("misbehaves", f"{method.__name__}: {fault}")
            except Exception as error:
                failures.append(repr(error))
        if len(failures) < len(SEEDS):
            return Outcome("behaves", method.__name__)
        errors.append(failures[-1])
    return Outcome("does not run", errors[len(LAYOUTS)])
