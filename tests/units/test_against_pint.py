"""The registry means what pint means, wherever both know a word."""

import pint
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unitsentinel.base.errors import UnitError
from unitsentinel.units.catalog import LATEST, built_in_catalog
from unitsentinel.units.registry import Registry

unit = Registry().unit
PINT = pint.UnitRegistry()
AXES = ("length", "mass", "time", "current", "temperature", "substance", "luminosity")

# With any prefix, these units of pint's mean something else here.
REDEFINED = ("gauss", "oersted", "maxwell", "number_meter", "absorbance_unit", "jute")
# pint reads these by accident: `amps` as attometers per second, `Pas` as a plural.
ACCIDENTS = {
    "mb",
    "mcd",
    "amps",
    "kmph",
    "cfm",
    "pct",
    "centigrade",
    "%RH",
    "mol%",
    "M☉",
    "R☉",
    "L☉",
}
ACCIDENTS |= {"Pas", "mPas", "µPas", "uPas"}


def pint_parts(text):
    """Dimension, scale and offset, or None if pint does not read the text."""
    try:
        zero, one = (PINT.Quantity(n, text).to_base_units() for n in (0, 1))
    except (pint.PintError, ValueError, TypeError, AssertionError):
        return None
    dimension = tuple(one.dimensionality[f"[{axis}]"] for axis in AXES)
    return dimension, one.magnitude - zero.magnitude, zero.magnitude


def agrees(ours, theirs):
    dimension, scale, offset = theirs
    return (
        ours.dimension == dimension
        and float(ours.scale) == pytest.approx(scale, rel=1e-10, abs=0)
        and float(ours.offset) == pytest.approx(offset)
    )


def our_words():
    catalog = built_in_catalog(LATEST)
    heads = [head for row in catalog.prefixes.values() for head in row["symbols"].split()]
    symbols = [head + symbol for head in ("", *heads) for symbol in catalog.symbols]
    names = [head + name for head in ("", "kilo", "micro") for name in catalog.rows]
    return {*filter(catalog.by_symbol, symbols), *catalog.names, *names}


def comparisons():
    for word in sorted(our_words() | set(PINT._units)):
        try:
            ours = unit(word)
        except UnitError:
            continue
        if "-" not in word and (theirs := pint_parts(word)):
            yield word, agrees(ours, theirs)


def test_every_shared_word_agrees_but_for_the_departures():
    outcomes = dict(comparisons())
    differing = {
        word
        for word, same in outcomes.items()
        if not same and not str(PINT.Unit(word)).endswith(REDEFINED)
    }
    assert differing == ACCIDENTS
    assert len(outcomes) > 1500


@pytest.mark.parametrize(
    ("word", "meaning"),
    [
        ("gauss", "1e-4 tesla"),
        ("maxwell", "1e-8 weber"),
        ("oersted", "1000/(4*pi)*A/m"),
        ("mb", "hPa"),
        ("Nm", "J"),
        ("AU", "149597870700 m"),
    ],
)
def test_departure(word, meaning):
    assert unit(word) == unit(meaning)


FACTORS = st.tuples(
    st.sampled_from(["km", "hour", "lbf", "psi", "degree", "kWh", "mmol", "gallon", "volt", "rpm"]),
    st.sampled_from([-3, -2, -1, -0.5, 1, 1.5, 2]),
)


@given(st.lists(FACTORS, min_size=1, max_size=4))
def test_products_agree_in_every_format_that_pint_prints(factors):
    text = " * ".join(f"{name} ** {power}" for name, power in factors)
    theirs = PINT.Unit(text)
    for spelling in (text, f"{theirs:D}", f"{theirs:C}", theirs):
        assert agrees(unit(spelling), pint_parts(text))
