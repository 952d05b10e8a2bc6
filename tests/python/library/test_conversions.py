"""Calls that convert. The unit that the checker gives a result must be the one that it has."""

import datetime
import itertools
import math

import astropy.units
import numpy as np
import pint
import polars
import pytest
import scipy.constants
import scipy.spatial.transform

import unitsentinel as us

CONVERTING = """
    .decompose .ito .ito_base_units .ito_reduced_units .ito_root_units .m_as .to_base_units
    .to_compact .to_reduced_units .to_root_units .to_value astropy.units.Quantity astropy.units.Unit
    pint.Quantity pint.Unit pint.UnitRegistry pint.get_application_registry pint.registry
    pint.registry.Quantity pint.registry.Unit scipy.constants.convert_temperature numpy.timedelta64
""".split()
TOTALS = "days hours minutes seconds milliseconds microseconds nanoseconds".split()
CONVERTING += [f"{accessor}.total_{it}" for accessor in ("", ".dt") for it in TOTALS]
"""The rules that these tests cover."""

SIZES = np.array([1500.0, 2500.0, 7000.0])
REDUCTIONS = [
    *(f"q.{it}()" for it in "sum mean std var min max cumsum".split()),
    *(f"np.{it}(q)" for it in "sum mean median std var min max ptp diff sqrt".split()),
    "q.dot(q)",
]
KNOWN = {
    "astropy": [
        *REDUCTIONS,
        *"q.si q.cgs q.decompose() (q*q).si.cgs q.to(OTHER) q.to(OTHER).si".split(),
        "q.to(u.Unit(OTHER))",
        "u.Quantity(q, OTHER)",
        "u.Quantity(q.to_value(OTHER), OTHER)",
        "u.Quantity(q.to_value(), q.unit)",
        "q.si + q",
    ],
    "pint": [
        *REDUCTIONS,
        *"q.to_base_units() q.to(OTHER) q.to(pint.Unit(OTHER)) q.to(ureg.Unit(OTHER))".split(),
        *(
            f"q.{it}().to(OTHER)"
            for it in ("to_reduced_units", "to_root_units", "max().to_compact")
        ),
        *(f"p = q * 1; p.{it}; p" for it in ("ito(OTHER)", "ito_base_units()")),
        "pint.Quantity(q.m_as(OTHER), OTHER)",
        "ureg.Quantity(q.magnitude, q.units)",
        "pint.get_application_registry().Quantity(q.m, q.u)",
        "q.to_base_units() + q",
    ],
}
CHOSEN_BY_PINT = [
    *"q.max().to_compact() q.to_reduced_units() q.to_root_units() (q.to_root_units()+q)".split(),
    *(f"p = q * 1; p.ito_{it}_units(); p" for it in ("reduced", "root")),
]
UNITS = [("km/hour", "mm/s"), ("kJ", "g*m**2/s**2"), ("kg", "mg"), ("km*m", "cm**2")]
TYPES = {"astropy": "u.Quantity", "pint": "pint.Quantity"}
HEAD = (
    "from typing import Annotated\n"
    "import astropy.units as u, numpy as np, pandas, pint, polars, scipy.constants\n"
)


def checked(path, functions):
    """Return the result of each function, given as its parameters and its statements."""
    lines = (f"def f{at}({formal}):\n    {body}\n" for at, (formal, body) in enumerate(functions))
    path.write_text(HEAD + "ureg = pint.UnitRegistry()\n" + "".join(lines), encoding="utf-8")
    results = [it for it in us.check(path, cache=False).results if it.place.line > 3]
    assert len(results) == len(functions)
    return results


def numbers_of(library, unit, other, forms, path):
    """Yield the checker's result for the number in each form, and the real quantity."""
    field = "value" if library == "astropy" else "magnitude"
    parts = [it.replace("OTHER", repr(other)).rpartition("; ") for it in forms]
    formal = f"q: Annotated[{TYPES[library]}, {unit!r}]"
    bodies = [(formal, f"{steps}{gap}return ({last}).{field}") for steps, gap, last in parts]
    registry = pint.get_application_registry()
    for (steps, _, last), result in zip(parts, checked(path, bodies), strict=True):
        make = astropy.units.Quantity if library == "astropy" else registry.Quantity
        scope = {
            "q": make(SIZES, unit),
            "u": astropy.units,
            "np": np,
            "pint": pint,
            "ureg": registry,
        }
        exec(steps, scope)
        yield last, result, eval(last, scope)


def size_in_si(quantity):
    if isinstance(quantity, astropy.units.Quantity):
        return quantity.unit.decompose().scale
    return (1.0 * quantity.units).to_base_units().magnitude


@pytest.mark.parametrize(("unit", "other"), UNITS)
@pytest.mark.parametrize("library", KNOWN)
def test_a_quantity_holds_the_unit_that_is_claimed(library, unit, other, tmp_path):
    wrong = [
        (form, result.status, result.units.get("return"))
        for form, result, real in numbers_of(
            library, unit, other, KNOWN[library], tmp_path / "q.py"
        )
        if result.status != "verified"
        or not math.isclose(float(result.units["return"].scale), size_in_si(real))
    ]
    assert wrong == []


def test_the_number_in_a_unit_that_pint_chooses_is_unknown(tmp_path):
    changed = set()
    for unit, other in UNITS:
        for form, result, real in numbers_of(
            "pint", unit, other, CHOSEN_BY_PINT, tmp_path / "q.py"
        ):
            assert result.status == "unknown", form
            changed |= {form} if real.units != pint.Unit(unit) else set()
    assert changed == {it.rpartition("; ")[2] for it in CHOSEN_BY_PINT}


def test_a_quantity_in_any_unit_can_be_converted(tmp_path):
    speed = "q: pint.Quantity"
    functions = [
        (speed, "return q.m_as('km/hour') / 3.6 + q.to('m/s').magnitude"),
        (speed, "return q.m_as('km/hour') + q.m_as('m/s')"),
        (speed, "return q.m_as('m'), q.m_as('s')"),
        (speed, "return q.m_as('m') + q.magnitude"),
    ]
    verdicts = [it.status for it in checked(tmp_path / "q.py", functions)]
    assert verdicts == ["verified", "conflict", "conflict", "unknown"]


def test_temperatures_are_converted_as_scipy_does(tmp_path):
    scales = {"C": "degC", "kelvin": "K", "Fahrenheit": "degF", "r": "degR"}
    rows = list(itertools.product(scales, repeat=3))
    functions = [
        (
            f"t: Annotated[float, {scales[given]!r}]",
            f"return scipy.constants.convert_temperature(t, {old!r}, {new!r})",
        )
        for given, old, new in rows
    ]
    for (given, old, new), result in zip(rows, checked(tmp_path / "t.py", functions), strict=True):
        assert result.status == ("verified" if given == old else "conflict")
        if given == old:
            unit = result.units["return"]
            kelvins = scipy.constants.convert_temperature(300.0, old, "K")
            real = scipy.constants.convert_temperature(300.0, old, new)
            assert real * float(unit.scale) + float(unit.offset) == pytest.approx(kelvins)


@pytest.mark.parametrize(
    "form",
    [
        "t.astype('timedelta64[s]').astype(float)",
        "t.astype('m8[s]').astype('timedelta64[ms]').astype('int64')",
        "t.astype('timedelta64[s]').astype('timedelta64[D]').astype(np.int64)",
        "t.astype('timedelta64[s]') / np.timedelta64(1, 'm')",
        "np.timedelta64(np.timedelta64(int(t[0]), 's'), 'h').astype(int)",
    ],
)
def test_numpys_durations_are_counted_in_their_resolution(form, tmp_path):
    functions = [(f"t: Annotated[np.ndarray, {it!r}]", f"return {form}") for it in ("s", "ms")]
    right, wrong = checked(tmp_path / "t.py", functions)
    assert (right.status, wrong.status) == ("verified", "conflict")
    real = eval(form, {"np": np, "t": np.array([172_800])})
    assert real * float(right.units["return"].scale) == pytest.approx(172_800)


@pytest.mark.parametrize(("given", "taken"), list(itertools.product((False, True), repeat=2)))
@pytest.mark.parametrize(
    "form",
    [
        "from_euler('xyz', t, degrees={}).as_rotvec(degrees={})",
        "from_rotvec(t, {}).as_euler('xyz', {})",
    ],
)
def test_a_rotation_takes_and_gives_degrees_only_when_told(form, given, taken, tmp_path):
    code = f"scipy.spatial.transform.Rotation.{form.format(given, taken)}"
    units = ("deg", "rad") if given else ("rad", "deg")
    functions = [(f"t: Annotated[np.ndarray, {it!r}]", f"return {code}") for it in (*units, "m")]
    right, *wrong = checked(tmp_path / "t.py", functions)
    assert [it.status for it in (right, *wrong)] == ["verified", "conflict", "conflict"]
    real = eval(code, {"scipy": scipy, "t": np.array([0, 0, 30 if given else math.pi / 6])})
    assert real[2] * float(right.units["return"].scale) == pytest.approx(math.pi / 6)


@pytest.mark.parametrize(
    "form",
    [
        "t.select(n=(polars.col('stop') - polars.col('start')).dt.total_{}())['n']",
        "t.with_columns(n=polars.col('stop').diff().dt.total_{}(fractional=True))['n']",
        "(t['stop'] - t['start']).dt.total_{}()",
    ],
)
def test_polars_counts_a_duration_in_the_unit_that_is_named(form, tmp_path):
    days = [datetime.datetime(2020, 1, it) for it in (1, 3, 5)]
    table = polars.DataFrame({"start": days[:2], "stop": days[1:]})
    formal = "t: Annotated[polars.DataFrame, {'x': 'm'}]"
    results = checked(tmp_path / "t.py", [(formal, f"return {form.format(it)}") for it in TOTALS])
    for word, result in zip(TOTALS, results, strict=True):
        assert result.status == "verified"
        real = eval(form.format(word), {"polars": polars, "t": table})[-1]
        assert real * float(result.units["return"].scale) == pytest.approx(172_800)


@pytest.mark.parametrize(
    ("form", "unit"),
    [
        ("x * ureg('L/min') * y * ureg.bar", "bar"),
        ("x * ureg.L / ureg.min * y * ureg.km / ureg.hour", "km/hour"),
        ("x * ureg('L/min') / y / ureg.km", "km"),
        ("x * ureg('L/min') / y / ureg.km * ureg.hour", "km/hour"),
        ("x * ureg('L/min') * y / ureg.ms * y / ureg.ms", "kHz"),
    ],
)
@pytest.mark.parametrize("kind", ["float", "np.ndarray"])
def test_a_second_number_takes_the_unit_that_follows_it(form, unit, kind, tmp_path):
    formal = f"x: Annotated[{kind}, 'L/min'], y: Annotated[{kind}, {{!r}}]"
    body = f"return ({form}).magnitude"
    functions = [(formal.format(it), body) for it in (unit, f"({unit})*ft/m")]
    functions.append((formal.format(unit), "p = x * ureg('L/min') * y; return p * ureg.bar, p"))
    right, wrong, apart = checked(tmp_path / "q.py", functions)
    assert (right.status, wrong.status, apart.status) == ("verified", "conflict", "unknown")
    real = eval(form, {"ureg": pint.get_application_registry(), "x": 2.0, "y": 3.0})
    assert float(right.units["return"].scale) == pytest.approx(size_in_si(real))


def test_counts_are_degrees_unless_a_function_makes_them_radians(tmp_path):
    angles = ["90", "n * 15", "np.degrees(np.arctan2(n, 2))", "np.radians(30)", "np.arctan2(n, 2)"]
    turn = "return scipy.spatial.transform.Rotation.from_euler('z', {}, degrees=True).apply(v)"
    functions = [("v: Annotated[np.ndarray, 'm'], n: int", turn.format(it)) for it in angles]
    verdicts = [it.status for it in checked(tmp_path / "t.py", functions)]
    assert verdicts == ["verified"] * 3 + ["conflict"] * 2


@pytest.mark.parametrize("rate", ["1000", "n"])
def test_a_density_at_a_bare_rate_is_unknown(rate, tmp_path):
    formal = "v: Annotated[np.ndarray, 'V'], n: int"
    bodies = [
        f"return scipy.signal.welch(v, {rate}, scaling={it!r})[1]" for it in ("density", "spectrum")
    ]
    density, spectrum = checked(tmp_path / "t.py", [(formal, it) for it in bodies])
    assert (density.status, spectrum.status) == ("unknown", "verified")


def test_keys_that_are_not_declared_fit_only_an_index_without_a_unit(tmp_path):
    formal = "t: Annotated[pandas.DataFrame, {'x': 'm'}], s: Annotated[pandas.DataFrame, %s]"
    functions = [
        (formal % {"y": "kg"}, "return t['site'].map(s['y'])"),
        (formal % {"y": "kg", "index": "s"}, "return t['site'].map(s['y'])"),
        (formal % {"y": "kg"}, "return (t['site'] * t['x']).map(s['y'])"),
    ]
    results = checked(tmp_path / "t.py", functions)
    assert [it.status for it in results] == ["verified", "unknown", "unknown"]
    assert results[0].units["return"] == us.unit("kg")
