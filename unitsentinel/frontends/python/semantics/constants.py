"""The bare numbers that libraries define. Constants with a unit are in the shipped stubs."""

import math

_HOMES = ("math", "cmath", "numpy", "torch", "jax.numpy")
_EVERYWHERE = {"pi": math.pi, "e": math.e, "tau": math.tau, "inf": math.inf, "nan": math.nan}
_EVERYWHERE |= {"NaN": math.nan, "Inf": math.inf}
_SCIPY_NUMBERS = {
    "pi": math.pi,
    "degree": math.pi / 180,
    "zero_Celsius": 273.15,
    **{"giga": 1e9, "mega": 1e6, "kilo": 1e3, "centi": 1e-2, "milli": 1e-3, "micro": 1e-6},
    **{"nano": 1e-9, "minute": 60.0, "hour": 3600.0, "day": 86400.0, "bar": 1e5, "atm": 101325.0},
    **{"inch": 0.0254, "foot": 0.3048, "mile": 1609.344, "kmh": 1 / 3.6, "mph": 0.44704},
    # It is a charge or the conversion from eV to J, whichever is needed.
    **dict.fromkeys(("e", "elementary_charge", "eV", "electron_volt"), 1.602176634e-19),
    **{"knot": 1852 / 3600, "pound": 0.45359237, "calorie": 4.184, "liter": 1e-3},
    **{"peta": 1e15, "tera": 1e12, "hecto": 1e2, "deka": 1e1, "deci": 1e-1, "pico": 1e-12},
    **{"femto": 1e-15, "week": 604800.0, "year": 31536000.0, "Julian_year": 31557600.0},
    **{"arcmin": math.pi / 10800, "arcsec": math.pi / 648000, "degree_Fahrenheit": 5 / 9},
    **{"yard": 0.9144, "mil": 2.54e-5, "nautical_mile": 1852.0, "micron": 1e-6, "angstrom": 1e-10},
    **{"au": 149597870700.0, "light_year": 9460730472580800.0, "parsec": 3.085677581491367e16},
    **{"gram": 1e-3, "metric_ton": 1e3, "lb": 0.45359237, "oz": 0.45359237 / 16},
    **{"atmosphere": 101325.0, "psi": 6894.757293168361, "torr": 101325 / 760, "litre": 1e-3},
    **{"hectare": 1e4, "acre": 4046.8564224, "gallon": 0.003785411784, "barrel": 0.158987294928},
    **{"Btu": 1055.05585262, "erg": 1e-7, "hp": 745.6998715822701, "horsepower": 745.6998715822701},
    **{"lbf": 4.4482216152605, "pound_force": 4.4482216152605, "dyne": 1e-5, "mmHg": 101325 / 760},
}

NUMBERS = {
    **{f"{home}.{name}": it for home in _HOMES for name, it in _EVERYWHERE.items()},
    **{f"scipy.constants.{name}": it for name, it in _SCIPY_NUMBERS.items()},
    "pandas.NA": math.nan,
    "sys.float_info.max": math.inf,
    "sys.float_info.epsilon": 2.0**-52,
}
