"""What can be typed, what it prints as, and what is refused."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.profiles import examples
from unitsentinel.base.errors import UnitError
from unitsentinel.units.catalog import LATEST, built_in_catalog
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Kind

unit = Registry().unit

PRINTED_AS = {
    "km/h": ["kmph", "Km/H", "KM/HR", "kilometres per hour", " km / h\t"],
    "m/s": ["M/S", "M/Sec", "meters_per_second", "[m/s]", "m s -1", "m s^{-1}", "m⋅s⁻¹", "m s−1"],
    "m/s²": ["m/s/s", "M/S2", "metres per second squared", "meter_per_second_squared", "m.s-2"],
    "m²/s": ["m^2 s^-1", "m2s-1", "m2.s-1", "square meters per second", "m+2/s"],
    "kg/(m·s)": ["kg per meter per second", "kg/m/s", "kg/m-s", "kgm-1s-1"],
    "J/(kg·K)": ["joules per kilogram kelvin", "J kg-1 K-1", "Jkg-1K-1", "j/(kg*k)", "J (kg K)-1"],
    "W/(m²·°C)": ["W m-2 deg C-1", "W/m2/degC", "W/(m^2 degrees celsius)"],
    "W/m²": ["Wm-2", "W/M2", "w/m2", "watts per sq. m"],
    "µg/m³": ["ug/m3", "UG/M3", "μg m-3", "mcg/m^3", "micrograms per cubic metre"],
    "mg/dL": ["MG/DL", "mg/dl", "milligrammes per decilitre"],
    "mS/cm": ["mS/Cm"],
    "ft²": ["sq ft", "sq. ft.", "sqft", "square feet", "(ft.)^2", "feet squared"],
    "ft³/min": ["cfm", "CFM", "cubic feet per minute", "cu ft/min"],
    "1/s": ["per second", "/sec", "1/S", "s**-1", "reciprocal seconds", "per(s)"],
    "kW·h": ["kW h", "kW-h", "kW×h", "KW H"],
    "kWh": ["KWH", "kWhr", "kilowatt-hours", "kilo watt hour"],
    "MWh": ["MWH", "Mwh"],
    "kg·h/mi": ["kg/mile_per_hour", "kg / mile-per-hour"],
    "mi²/h²": ["mile_per_hour ** 2"],
    "1/(s·m)": ["per_second_per_meter"],
    "W/h": ["watt hour-1"],
    "N·m": ["Nm", "N-m", "newton metres"],
    "kN·m": ["kNm", "kilonewton meter"],
    "N·m²": ["newton meter squared"],
    "N·s/m": ["Ns/m"],
    "N/A²": ["N A-2"],
    "ft·lbf": ["ft-lbf", "ft-lb", "ft lbs", "foot-pounds"],
    "lb/ft³": ["lb ft-3"],
    "psi": ["PSI", "pounds per square inch", "lbs per sq in"],
    "mmHg": ["mm Hg", "MMHG", "millimetres of mercury"],
    "cmH2O": ["cm H2O", "CMH2O", "cmH₂O"],
    "nmi": ["NM", "nautical miles"],
    "t²": ["metric tons^2"],
    "kΩ": ["kohm", "KOHM", "kilohms", "k\N{OHM SIGN}"],
    "keV": ["kev"],
    "mA": ["ma"],
    "kg/ha": ["KG/HA"],
    "°F": ["degrees Fahrenheit", "deg F", "DEG. F", "° F", "ºF", "degf", "℉"],
    "K": ["Kelvins", "°K", "\N{KELVIN SIGN}"],
    "Δ°C": ["delta_degC", "delta degree Celsius", "∆°C"],
    "deg/s": ["°/s", "degrees per second", "deg s-1"],
    "%": ["per cent", "PERCENT", "mol %"],
    "1": ["unitless", "1.0", "m^0"],
    "L/(100 km)": ["L/100 km", "l/100km", "litres per 100 kilometres"],
    "1/(100 km)": ["/100 km", "per 100 km"],
    "1e9/L": ["10^9/L", "10⁹/L"],
    "0.001 kg": ["1e-3 kg", ".001*kg"],
    "1.25e-7 m": ["125e-9m"],
    "(5/18) m/s": ["5/18*m/s"],
    "2·π": ["2pi", "2 π"],
    "10·10^(1/2)": ["sqrt(1000)"],
    "nV/Hz^(1/2)": ["nV/√Hz", "nV per root hertz", "nV Hz-0.5", "nV*Hz**(-1/2)"],
    "MeV/c²": ["MeV/c^2"],
    "C/kg": ["coulombs per kilogram"],
    "N/C": ["newton/coulomb"],
    "F/m": ["farad/meter"],
    "1/(M²·s)": ["M-2 s-1"],
    "Gal/cm": ["galileo/cm"],
    "T/m": ["tesla/m"],
    "ms²": ["ms2"],
    "kbit": ["kilobits"],
    "millifoot": ["millifeet"],
    # Where the symbol would be refused or misread, the name is printed.
    "coulomb/min": ["coulombs per minute"],
    "megabyte": ["megabytes"],
    "ampere/S": ["ampere/siemens"],
    "W/millikelvin": ["watt/millikelvin"],
    "coulomb·farad/minute": ["coulomb farad/minute"],
}

REFUSED = {
    "`degC` or `coulomb`": ["C", "C/min", "mV/C", "J/(kg*C)"],
    "`degF` or `farad`": ["F", "Btu/(lb F)"],
    "`W/(m·K)` or `W·K/m`": ["W/m K", "W/m*K", "W/m·K", "W per m K"],
    "`W/(m²·K)` or `W·K/m²`": ["W/m2K"],
    "`1/(2 in)` or `0.5 in`": ["1/2 inch"],
    "`m/s²` or `1/ms²`": ["ms-2", "ms^-2", "ms⁻²", "MS-2"],
    "`N/m²` or": ["Nm-2"],
    "`N/mm²` or": ["Nmm-2"],
    "`km/h` or `h/km`": ["kmh-1", "Kmh-1"],
    "`N·m³` or": ["Nm3"],
    "`(m·K)` or": ["W/mK", "mK/W", "W/MK"],
    "`(m·s)` or": ["kg/ms", "KG/MS"],
    "`megawatt` or `milliwatt`": ["mw", "MW/CM2"],
    "bits or bytes": ["Mib", "Tib/s"],
    "`megabarn` or `millibarn`": ["Mbarn"],
    "`petaelectron_volt` or `picoelectron_volt`": ["peV"],
    "`pascal` or `petaampere`": ["PA"],
    "`megagram` or `milligram`": ["Mg/Dl"],
    "`microsecond` or `microsiemens`": ["US/CM"],
    "`hour` or `henry`": ["km/H"],
    "`henry` or `hour`": ["H/M"],
    "`meter` or `molar`": ["kg/M3"],
    "`gram` or `gauss`": ["G/dL"],
    "`tonne` or `tesla`": ["T/ha"],
    "`gallon` or `galileo`": ["Gal/min"],
    "`speed_of_light`": ["c"],
    "part of a number": ["10 e-3"],
    "`knot` or `kilotonne`": ["kt", "KT"],
    "`short_ton`": ["ton", "Tons/hour"],
    "`megabyte`": ["MB", "MB/s"],
    "`oil_barrel`": ["bbl", "barrels per day"],
    "`revolution`": ["cycles per second"],
    "`julian_year`": ["year", "mm/yr", "Months"],
    "logarithmic": ["dBm", "decibels", "pH"],
    "currency": ["USD", "$/kWh", "euros"],
    "gauge": ["psig"],
    "epoch": ["hours since 1970-01-01"],
    "missing value": ["N/A", "nan"],
    "a thousand": ["k"],
    "did you mean `kilogram`": ["kilogrm"],
    "not a known unit": ["qqqq", "flux", "m_s", "PM2.5", "x" * 500],
    "`0.1 Δ°C` or": ["0.1 degC"],
    "`^(1/2)`": ["m^1/2", "kg^1/2 m"],
    "on the last word or on all": ["feet_per_second^2"],
    "`10^9`": ["10*9/L"],
    "write `^` before an exponent": ["m 2", "mm24"],
    "write `*` before the bracket": ["hour(s)"],
    "only a temperature has a `delta`": ["delta_m", "Δm"],
    "it is empty": ["", "  "],
    "is not closed": ["(m/s", "[m)"],
    "is not expected here": ["m)", "1,000 m", "10-3", "m\x00", "m + s"],
    "expected a unit or a number": ["m/", "*m", "-1", "()"],
    "must be positive": ["0 m"],
    "divides by zero": ["m^(1/0)"],
    "must follow a temperature": ["m @ 3", "degC @ 3"],
    "expected an offset": ["K @", "K @ 1/0", "K @ 1/"],
    "must be rational": ["pi K @ 1"],
    "an offset may have at most 400 digits": ["K @ 1e500", "K @ -1e500", "K @ 1e-500"],
    "an exponent may be at most 4096": ["km^999999999", "m^0.001"],
    "numerator of at most 64": ["m^65", "m^(1/13)"],
    "too large": ["(10^4096)^4096", "%^4000", "2^4000/30 m"],
    "power of ten": ["1e999999999"],
    "4096 bits": ["9" * 300 + "e999"],
    "18 significant digits": ["1234567890123456789 m"],
    "400 digits": ["1" * 401],
    "2000 characters": ["m*" * 100_000],
    "nested at most 16": ["(" * 500 + "m" + ")" * 500, "square " * 200 + "m"],
}


def pairs(table):
    return [
        pytest.param(text, outcome, id=ascii(text[:30]))
        for outcome, texts in table.items()
        for text in texts
    ]


@pytest.mark.parametrize(("text", "printed"), pairs(PRINTED_AS))
def test_spelling(text, printed):
    assert unit(text).text == printed
    assert unit(text) == unit(printed)


@pytest.mark.parametrize(("text", "cause"), pairs(REFUSED))
def test_refusal(text, cause):
    with pytest.raises(UnitError, match=r"cannot read the unit .* at column \d+: ") as refusal:
        unit(text)
    assert cause in str(refusal.value)
    assert type(refusal.value) is UnitError
    assert len(str(refusal.value)) < 400


def test_the_column_is_that_of_the_cause():
    with pytest.raises(UnitError, match="' kg/metr' at column 5: 'metr' is not"):
        unit(" kg/metr")


@pytest.mark.parametrize(
    ("text", "kind", "offset"),
    [
        ("K", Kind.ABSOLUTE, 0),
        ("mK", Kind.ABSOLUTE, 0),
        ("0.1 K", Kind.ABSOLUTE, 0),
        ("degC", Kind.ABSOLUTE, Fraction("273.15")),
        ("degF", Kind.ABSOLUTE, Fraction("459.67") * 5 / 9),
        ("2 K @ -3", Kind.ABSOLUTE, -6),
        ("2 K @ 1/3 K", Kind.ABSOLUTE, Fraction(1, 3)),
        ("delta_K @ 0", Kind.ABSOLUTE, 0),
        ("delta_degF", Kind.DIFFERENCE, 0),
        ("degC*m/m", Kind.DIFFERENCE, 0),
        ("degC/s", Kind.LINEAR, 0),
    ],
)
def test_temperature(text, kind, offset):
    assert (unit(text).kind, unit(text).offset) == (kind, offset)


def test_a_factor_too_large_to_print_falls_back_to_si():
    assert unit("1000^4000*(mm/m)^4000*s").text == "s"


WORDS = st.sampled_from([*built_in_catalog(LATEST).symbols, *built_in_catalog(LATEST).names])
MARKS = st.sampled_from(
    [
        *"/*·.-_ ()[]^@²⁻Δπ√%°1230e",
        " per ",
        "**",
        "^-1",
        "-2",
        "^(1/2)",
        "sq ",
        " squared",
        "k",
        "m",
    ]
)
NEAR_MISSES = st.lists(WORDS | WORDS.map(str.upper) | MARKS | MARKS, max_size=7).map("".join)


@settings(max_examples=examples(400))
@given(NEAR_MISSES | st.text(max_size=20))
def test_any_text_is_refused_or_printed_so_that_it_reads_back(text):
    try:
        found = unit(text)
    except UnitError:
        return
    assert found.text.isprintable()
    assert unit(found.text) == found
