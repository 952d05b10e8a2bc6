"""Other libraries' units are taken at their own word, or refused."""

import subprocess
import sys

import astropy.units as au
import pint
import pytest
import sympy
import sympy.physics.units as su
from astropy.units import imperial

from unitsentinel.base.errors import UnitError
from unitsentinel.units.registry import Registry

unit = Registry().unit
PINT = pint.UnitRegistry()


def redefined_in_pint():
    lines = ["meter = [length]", "mile = 1500 * meter", "smoot = 1.7 * meter", "rod = 2 * nothing"]
    return pint.UnitRegistry(lines)


@pytest.mark.parametrize(
    ("thing", "text"),
    [
        (PINT.km / PINT.hour, "km/h"),
        (PINT.degC, "°C"),
        (PINT.degF, "°F"),
        (PINT.kelvin, "K"),
        (PINT.delta_degC, "Δ°C"),
        (PINT.Unit("J/(kg*degC)"), "J/(kg·Δ°C)"),
        (PINT.Hz**0.5, "Hz^(1/2)"),
        (PINT.dimensionless, "1"),
        (PINT.rpm, "rev/min"),
        (au.km / au.s, "km/s"),
        (au.C, "coulomb"),
        (au.F, "farad"),
        (au.deg_C, "°C"),
        (imperial.deg_F, "°F"),
        (au.G, "G"),
        (au.Msun, "M_sun"),
        (au.dimensionless_unscaled, "1"),
        (au.Unit("1e-17 erg"), "1e-17 erg"),
        ((au.km / au.h).decompose(), "(5/18) m/s"),
        (su.kilometer / su.hour, "km/h"),
        (su.volt, "V"),
        (su.kilo, "1000"),
        (sympy.sqrt(su.hertz), "Hz^(1/2)"),
        (su.meter / 3, "(1/3) m"),
        (0.3048 * su.meter, "0.3048 m"),
        (sympy.pi * su.radian, "π rad"),
    ],
    ids=str,
)
def test_accepted(thing, text):
    assert unit(thing).text == text


@pytest.mark.parametrize(
    ("thing", "cause"),
    [
        (3 * PINT.meter, "pass `.units`"),
        (PINT.gauss, "has another meaning"),
        (PINT.dB, "logarithmic"),
        (PINT.year, "calendar"),
        (PINT.pixel, "does not reduce to SI"),
        (PINT.meter**100, "at most 64"),
        (PINT.meter**0.123456, "not a small fraction"),
        (PINT.meter**1e9, "not a small fraction"),
        (redefined_in_pint().mile, "has another meaning"),
        (redefined_in_pint().smoot, "not a known unit"),
        (redefined_in_pint().rod, "no size"),
        (3 * au.m, "pass `.unit`"),
        (au.mag(au.Jy), "not a linear unit"),
        (au.dex, "does not reduce to SI"),
        (imperial.acre, "has another meaning"),
        (au.def_unit("foot", 0.3 * au.m), "has another meaning"),
        (au.Unit("blorp", parse_strict="silent"), "does not reduce|no size"),
        (au.deg.decompose(), "not exact"),
        (au.CompositeUnit(0.1, [au.deg_C], [1]), "could be a temperature or a difference"),
        (su.meter + su.second, "not a product"),
        (sympy.Symbol("m"), "not a product"),
        (-su.meter, "must be positive"),
        (-0.5 * su.meter, "not exact"),
        (su.Quantity("widget"), "does not reduce to SI"),
        (None, "not a 'NoneType'"),
        (b"m", "not a 'bytes'"),
        (1, "not a 'int'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused(thing, cause):
    with pytest.raises(UnitError, match=cause):
        unit(thing)


def accepted(things):
    for thing in things:
        try:
            yield thing, unit(thing)
        except UnitError:
            continue


def test_astropy_converts_each_accepted_unit_as_we_do():
    named = {u for m in (au, imperial) for u in vars(m).values() if isinstance(u, au.NamedUnit)}
    pairs = list(accepted(named - {au.deg_C, imperial.deg_F}))
    for theirs, ours in pairs:
        assert float(ours.scale) == pytest.approx(theirs.decompose().scale, rel=1e-7, abs=0)
    assert len(pairs) > 1000


def test_sympy_converts_each_accepted_unit_as_we_do():
    pairs = list(accepted({u for u in vars(su).values() if isinstance(u, su.Quantity)}))
    for theirs, ours in pairs:
        in_grams = float(ours.scale) * 1000 ** ours.dimension[1]
        assert in_grams == pytest.approx(float(theirs.scale_factor), rel=1e-7, abs=0)
    assert len(pairs) > 80


def test_reading_text_imports_no_other_library():
    code = (
        "import sys; from unitsentinel.units.registry import Registry; Registry().unit('km/h');"
        "import unitsentinel.units.foreign;"
        "assert not {'pint', 'astropy', 'sympy'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
