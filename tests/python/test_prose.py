"""The unit that a description or a comment states. The readings are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import unitsentinel as us
from unitsentinel.frontends.python.declarations.sources.prose import Prose

PROSE = Prose(us.Registry())
DOUBTFUL = "doubtful"


def reading(stated):
    return stated and (stated.unit or DOUBTFUL)


def declared(folder, line):
    (folder / "a.py").write_text(f"size = {line}\ny = size * size\n", encoding="utf-8")
    report = us.check(folder / "a.py")
    units = [it.units["size"] for it in report.results]
    return DOUBTFUL if report.doubtful else next(iter(units), None)


def expected(unit):
    return unit if unit in (None, DOUBTFUL) else us.unit(unit)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("Diameter, [m]", "m"),
        ("Latency (ms, default 20)", "ms"),
        ("Latency (float, ms)", "ms"),
        ("Depth of the well, ft.", "ft"),
        ("Mass, m", DOUBTFUL),
        ("A short name, e.g. for a key", None),
        ("The pressure, default 1 atm", DOUBTFUL),
        ("Alias to `formulary.dimensionless.beta`", None),
        ("Inlet pressure in bar", "bar"),
        ("The kind of chart (bar)", None),
        ("Acceleration in m/s**2", "m/s^2"),
        ("Density (kg*m**-3)", "kg/m^3"),
        ("Weights of shape [N]", None),
        ("Heights, an array of shape [m], in km", "km"),
        ("Variance of the height in m", DOUBTFUL),
        ("Variance of the height [m^2]", "m^2"),
        ("Pressure in mm of water", DOUBTFUL),
        ("Pressure, not in hPa", None),
        ("Extinction coefficient (:math:`k_b`)", None),
        ("Elevation (:math:`z`, metres above the sea)", "m"),
        ("Length of a day (:math:`n_s`, seconds)", "s"),
        ("Slope (:math:`m`, see the notes)", None),
        ("Speed (:math:`m/s`)", "m/s"),
        ("Irradiance. See [1]_ and [2]. [W/m^2]", "W/m^2"),
        ("Reynolds number [-]", "1"),
        ("Share of the total, in [0, 1]. [unitless]", "1"),
        ("Vapour quality []", "1"),
        ("The offsets. Defaults to []", None),
        ("Dry mass (kg)", "kg"),
        ("The tilt in degrees from horizontal.", "deg"),
        ("In decimal degrees, north is positive.", "deg"),
        ("Lift slope. Has units of 1/rad.", "1/rad"),
        ("Density, in units of m\\ :sup:`-3`.", "m^-3"),
        ("Flux. :math:`[\\mathrm{W}/\\mathrm{m}^{2}]`", "W/m^2"),
        ("Unitless mixing ratio.", "1"),
        ("Pressure at 10 [m] above the ground [Pa]", "Pa"),
        ("Cell temperature [C]", "degC"),
        ("Temperature coefficient [A/C]", "A/K"),
        ("Temperature rise over the coil [°C]", "delta_degC"),
        ("Thrust (N)", "N"),
        ("Rainfall in one hour [mm]", "mm"),
        ("Stored charge [C]", DOUBTFUL),
        ("Temperature [°C] or [°F]", DOUBTFUL),
        ("Height in meters or feet", DOUBTFUL),
        ("The missing one, in units of m, kg, or Pa", DOUBTFUL),
        ("Height in m, above the ground", "m"),
        ("Minutes of arc, each (1/60) of a degree", None),
        ("The molecular weight (MW)", None),
        ("Output of the plant (MW)", "MW"),
        ("Angle in degrees [-]", DOUBTFUL),
        ("Output in kW per cell", DOUBTFUL),
        ("Gain [V] per division", DOUBTFUL),
        ("Logarithm of the pressure [Pa]", DOUBTFUL),
        ("Sound level [dB]", DOUBTFUL),
        ("Sensitivity to acceleration [rad/s/g]", DOUBTFUL),
        ("Width in degrees of freedom", DOUBTFUL),
        ("Wind speed at 10 [m]", None),
        ("Number of rows (N)", None),
        ("Temperature (T) of the wall", None),
        ("Temperature in degrees", None),
        ("The six coefficients (k1-k6)", None),
        ("The value(s) to use, as in list[float]", None),
        ("Rainfall in 24 hours", None),
        ("Each point in turn", None),
        ("Same units as the height. It changes in seconds.", None),
        ("Speed that enters the dimensionless number", None),
    ],
)
def test_a_description(text, unit):
    assert reading(PROSE.description("x", text)) == expected(unit)


@pytest.mark.parametrize(
    ("name", "comment", "unit"),
    [
        ("speed", "m/s", "m/s"),
        ("mass", "[kg]", "kg"),
        ("delay", "in milliseconds", "ms"),
        ("power", "W", "W"),
        ("timeout", "min", "min"),
        ("heater", "W", "W"),
        ("ambient", "K", "K"),
        ("charging", "min", "min"),
        ("litres", "L", "L"),
        ("day", "h", "h"),
        ("width", "W", DOUBTFUL),
        ("lowest", "min", DOUBTFUL),
        ("n_clusters", "K", DOUBTFUL),
        ("layers", "L", DOUBTFUL),
        ("pooled", "B", DOUBTFUL),
        ("price", "EUR/L", DOUBTFUL),
        ("split", "train/test", None),
        ("timeout", "5 minutes", None),
        ("other", "second", None),
        ("root", "sqrt(3.0)", None),
        ("speed", "m/s -> km/h", None),
        ("speed", "noqa", None),
    ],
)
def test_a_comment(name, comment, unit):
    assert reading(PROSE.alone(name, comment)) == expected(unit)


def test_a_project_says_what_its_spellings_mean():
    prose = Prose(us.Registry({"C": "degC", "kt": "knot"}))
    assert prose.description("x", "Set point [C]").unit == us.unit("degC")
    assert prose.description("x", "Airspeed in kt").unit == us.unit("knot")


PIECES = "[ ] ( ) in m K / ^ 2 - deg C . , or per ` \\ :sup: of units temperature ° { }".split()


@given(st.lists(st.sampled_from([*PIECES, " ", " ", "\n"]), max_size=14).map("".join))
def test_no_text_is_an_error(text):
    for stated in (PROSE.description("x", text), PROSE.bare("x", text)):
        assert stated is None or stated.unit is None or us.unit(stated.unit.text) == stated.unit


@pytest.mark.parametrize(
    ("comment", "unit"),
    [
        ("catchment area, km2", "km^2"),
        ("channel width (m)", "m"),
        ("width in m", "m"),
        ("m, old mill weir", "m"),
        ("kg/s (dry air)", "kg/s"),
        ("day", "day"),
        ("[km] Earth equatorial axis", "km"),
        ("m/s wind at the mast", "m/s"),
        ("m/s^2 or N/kg", "m/s^2"),
        ("m/s or km/h", DOUBTFUL),
        ("kg/h kPa K at freezing", DOUBTFUL),
        ("taken from the table, where it is 3 m/s at most", DOUBTFUL),
        ("kg/ha/yr", DOUBTFUL),
        ("m, s", DOUBTFUL),
        ("convert from feet, m", DOUBTFUL),
        ("was in km", DOUBTFUL),
        ("all tables are in inches", DOUBTFUL),
        ("m, per cell", DOUBTFUL),
        ("first, second", None),
        ("done in place", None),
    ],
)
def test_a_comment_with_words_beside_its_unit(tmp_path, comment, unit):
    assert declared(tmp_path, f"2.0  # {comment}") == expected(unit)


@pytest.mark.parametrize(
    ("line", "unit"),
    [
        ("10 / 60  # [h]", "h"),
        ("5 * 60  # seconds", "s"),
        ("24 * 3600  # s", "s"),
        ("5 * 60  # minutes", DOUBTFUL),
        ("500 / 1000  # ms", DOUBTFUL),
        ("2 * 60 * 60  # hours", DOUBTFUL),
    ],
)
def test_a_comment_on_a_product_of_literals(tmp_path, line, unit):
    assert declared(tmp_path, line) == expected(unit)


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        ("#: The depth of the well,\n#: in feet.\nx = g", "conflict"),
        ('x = g\n"""The depth (ft)."""', "conflict"),
        ('x = g\n"""A table whose columns are in feet."""', None),
        ("x = [\n    g,  # ft\n    g,  # m\n]", "conflict"),
        ("x: Annotated[float, Field(description='Depth in feet')] = g", "conflict"),
        ("x: Annotated[float, Field(json_schema_extra={'unit': 'ft'})] = g", "conflict"),
        ("x: Annotated[float, Field(json_schema_extra={'unit': 'bananas'})] = g", DOUBTFUL),
        ("x: Annotated[float, Doc('Depth in feet')] = g", "conflict"),
        ("# depths [ft]\nx = g\ny = g", DOUBTFUL),
        ("# L.Foot\nx = g", DOUBTFUL),
        ("x = (\n    1,  # byte\n    2,  # text\n)", DOUBTFUL),
        ("for x in [g]:  # ft\n    pass", DOUBTFUL),
        ("x, y = divmod(g, g)  # ft", DOUBTFUL),
        ("x = 20.0\nx += 273.15  # kelvin", DOUBTFUL),
        ("def f(a):\n    if a:\n        return g  # m\n    return g  # ft", DOUBTFUL),
    ],
)
def test_a_unit_is_read_or_counted_wherever_it_stands(tmp_path, code, outcome):
    head = "from typing import Annotated\nfrom pydantic import Field\n"
    head += "from typing_extensions import Doc\ng = 2.0  # m\n\n"
    (tmp_path / "a.py").write_text(f"{head}{code}\n", encoding="utf-8")
    report = us.check(tmp_path / "a.py")
    conflicts = [str(it.status) for it in report.results if it.status == "conflict"]
    assert next(iter(conflicts), DOUBTFUL if report.doubtful else None) == outcome
