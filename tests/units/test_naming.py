"""Inferred units get familiar names, and every name reads back."""

from fractions import Fraction

import attrs
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.profiles import examples
from unitsentinel.units.dimension import TEMPERATURE
from unitsentinel.units.naming import QUANTITIES, Namer, describe
from unitsentinel.units.registry import Registry
from unitsentinel.units.scale import PI, Scale
from unitsentinel.units.unit import Kind, Unit

REGISTRY = Registry()
SHADOWING = Registry({"C": "kg", "F": "m", "MB": "s", "K_K": "mol"})


def inferred(text):
    return attrs.evolve(REGISTRY.unit(text), text="")


@pytest.mark.parametrize(
    ("declared", "meaning", "name"),
    [
        (["Hz"], "1/s", "Hz"),
        (["N*m", "J"], "W*s", "N·m"),
        (["kg", "m/s^2"], "kg*m/s^2", "N"),
        ([], "1000 J/s", "kW"),
        ([], "Hz", "1/s"),
        ([], "rad", "1"),
        ([], "m^2/s^2/K", "J/(kg·K)"),
        ([], "delta_degC", "ΔK"),
        (["K @ 3", "degF", "degC"], "delta_degR", "Δ°F"),
        (["km/h", "ms"], "km/h/ms", "km/(h·ms)"),
        (["ft", "lbf"], "ft*lbf", "ft·lbf"),
        (["km/h"], "(km/h)^2", "km²/h²"),
        (["km"], "sqrt(km)", "km^(1/2)"),
        (["rad", "lb", "ft", "min"], "lb*ft^2/min", "lb·ft²/min"),
        (["degF", "min"], "degF/min", "°F/min"),
        (["L/100 km", "kg"], "kg*L/(100 km)", "0.01 L·kg/km"),
        ([], "km/h/ms", "(2500/9) m/s²"),
        ([], "7^900 kg", "7⁹⁰⁰ kg"),
        ([], "deg*m", "(1/180)·π m"),
        ([], "3 delta_K", "3 ΔK"),
        ([], "1.25 K @ 273.15 K", "1.25 K @ 273.15 K"),
    ],
)
def test_name(declared, meaning, name):
    namer = Namer(REGISTRY, map(REGISTRY.unit, declared))
    assert namer.name(inferred(meaning)).text == name
    assert namer.name(inferred(meaning)) == inferred(meaning)


def test_a_spelling_from_another_registry_is_not_used():
    bale = Registry({"bale": "200 kg"}).unit("bale")
    assert Namer(REGISTRY, [bale, inferred("m")]).name(inferred("200 kg")).text == "200 kg"


def test_customary_units_have_the_dimension_that_they_are_listed_under():
    for dimension, (_, texts) in QUANTITIES.items():
        for text in texts.split():
            assert (REGISTRY.unit(text).dimension, REGISTRY.unit(text).text) == (dimension, text)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("kn", "speed"),
        ("kWh", "energy"),
        ("%", "a plain number"),
        ("W/kg", "length²/time³"),
        ("sqrt(Hz)/cd", "1/(time^(1/2)·luminous-intensity)"),
    ],
)
def test_describe(text, name):
    assert describe(REGISTRY.unit(text).dimension) == name


EXPONENTS = st.integers(-2, 2) | st.builds(Fraction, st.integers(-64, 64), st.integers(1, 12))
POWERS = st.integers(-900, 900) | st.builds(Fraction, st.integers(-999, 999), st.integers(1, 144))
BASES = st.sampled_from([PI, 2, 3, 5, 7, 127, 6073, 10**18 - 11])
SCALES = st.dictionaries(BASES, st.integers(-3, 3) | POWERS, max_size=5).map(Scale.of)


@st.composite
def units(draw):
    scale = draw(SCALES)
    assume(scale.is_bounded)
    dimension = draw(
        st.just(TEMPERATURE) | st.sampled_from([*QUANTITIES]) | st.tuples(*[EXPONENTS] * 7)
    )
    if dimension != TEMPERATURE:
        return Unit(dimension, scale, Fraction(0), Kind.LINEAR)
    if draw(st.booleans()):
        return Unit(dimension, scale, Fraction(0), Kind.DIFFERENCE)
    return Unit(dimension, scale, draw(st.fractions()), Kind.ABSOLUTE)


@settings(max_examples=examples(300))
@given(units(), st.sampled_from([REGISTRY, SHADOWING]))
def test_every_name_reads_back(unit, registry):
    named = Namer(registry, map(registry.unit, ["km/h", "coulomb/kg", "degF", "deg"])).name(unit)
    assert named == unit == registry.unit(named.text)
    assert named.text.isprintable()


def test_the_most_intricate_unit_reads_back():
    primes = [sympy.prevprime(10**18 - 1000 * i) for i in range(32)]
    scale = Scale.of(dict.fromkeys(primes, Fraction(-287, 144)))
    offset = Fraction(1 - 10**400, 10**400 - 3)
    unit = Unit(TEMPERATURE, scale, offset, Kind.ABSOLUTE)
    assert scale.is_bounded
    assert REGISTRY.unit(Namer(REGISTRY).name(unit).text) == unit
