"""The constants that libraries define, by their dotted names."""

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
}
_SCIPY_QUANTITIES = {
    "m/s^2": "g",
    "m/s": "c speed_of_light",
    "J*s": "h Planck hbar",
    "m^3/(kg*s^2)": "G gravitational_constant",
    "J/(mol*K)": "R gas_constant",
    "1/mol": "N_A Avogadro",
    "J/K": "k Boltzmann",
    "W/(m^2*K^4)": "sigma Stefan_Boltzmann",
    "kg": "m_e m_p m_n electron_mass proton_mass neutron_mass",
    "F/m": "epsilon_0",
    "N/A^2": "mu_0",
}

NUMBERS = {
    **{f"{home}.{name}": it for home in _HOMES for name, it in _EVERYWHERE.items()},
    **{f"scipy.constants.{name}": it for name, it in _SCIPY_NUMBERS.items()},
    "pandas.NA": math.nan,
    "sys.float_info.max": math.inf,
    "sys.float_info.epsilon": 2.0**-52,
}
QUANTITIES = {
    f"scipy.constants.{name}": unit
    for unit, names in _SCIPY_QUANTITIES.items()
    for name in names.split()
}
