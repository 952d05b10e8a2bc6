import math
from typing import Annotated

import numpy as np
import scipy.constants

One = Annotated[float, "1"]
Pct = Annotated[float, "%"]
Deg = Annotated[float, "deg"]
Rpm = Annotated[float, "rpm"]
Hz = Annotated[float, "Hz"]
M = Annotated[float, "m"]
Cm = Annotated[float, "cm"]
Km = Annotated[float, "km"]
Ft = Annotated[float, "ft"]
S = Annotated[float, "s"]
Kg = Annotated[float, "kg"]
Mps = Annotated[float, "m/s"]
Kph = Annotated[float, "km/h"]
Pa = Annotated[float, "Pa"]
Hpa = Annotated[float, "hPa"]
W = Annotated[float, "W"]
Kw = Annotated[float, "kW"]
J = Annotated[float, "J"]
Ev = Annotated[float, "eV"]
C = Annotated[float, "degC"]
K = Annotated[float, "K"]
Dc = Annotated[float, "delta_degC"]
Flux = Annotated[float, "W/m^2"]
Film = Annotated[float, "W/(m^2*K)"]
Density = Annotated[float, "kg/m^3"]
Rain = Annotated[float, "kg/(m^2*s)"]
MmPerDay = Annotated[float, "mm/day"]
MgPerDl = Annotated[float, "mg/dL"]
Molar = Annotated[float, "mmol/L"]

SURFACES = {"rough": (11.58, 5.894), "smooth": (8.23, 3.33)}


def ok_folded_half(p: Pa, share: Pct) -> Pa:
    return p * share / 200


def ok_folded_radius(diameter: Cm) -> Annotated[float, "m^2"]:
    return math.pi * (diameter / 200) ** 2


def bad_folded_ten(v: Kph) -> Mps:
    return v / 0.36  # error: [scale]


def bad_folded_three(x: Km) -> M:
    return x * 3000  # error: [scale]


def ok_hertz_to_rpm(f: Hz) -> Rpm:
    return 60 * f


def ok_blade_passing(n: Rpm, blades: One) -> Hz:
    return n * blades / 60


def bad_rpm_as_hertz(n: Rpm) -> Hz:
    return n  # error: [scale]


def bad_rim_speed(n: Rpm, radius: M) -> Mps:
    return n / 60 * radius  # error: [scale]


def ok_decimal_exponents(a: M, b: M) -> M:
    return 1.3 * a**0.137 * b**0.863


def ok_shared_exponent(a: M, b: M, x: One) -> One:
    return a**0.33 * x / b**0.33


def not_one_power_twice(a: M, b: M) -> M:
    part = a**0.137
    return part * part * b**0.863 * b**0.137


def open_exponents_that_do_not_add_up(a: M, b: M) -> M:
    return a**0.137 * b**0.873  # underconstrained: [undeclared-coefficient]


def ok_two_digits_of_gravity(t: S) -> M:
    return 0.5 * 9.8 * t**2


def ok_gravity_in_feet(t: S) -> Ft:
    return 32.2 * t**2 / 2


def ok_gravity_in_centimetres(t: S) -> Cm:
    return 981 * t**2 / 2


def ok_twice_gravity(v: Mps) -> M:
    return v**2 / 19.62


def ok_constant_beside_a_conversion(v: Kph) -> M:
    return (v / 3.6) ** 2 / (2 * 9.81)


def ok_constant_beside_an_efficiency(m: Kg, h: M) -> J:
    return 0.85 * m * 9.81 * h


def ok_water_column(h: M) -> Pa:
    return 1000 * 9.81 * h


def ok_radiation(t: C) -> Flux:
    return 0.95 * 5.67e-8 * (t + 273.15) ** 4


def ok_atmospheres(p: Pa) -> One:
    return p / 101325


def ok_suns(g: Flux, rated: W) -> W:
    return g * 0.001 * rated


def ok_one_inch(d: M) -> One:
    return 0.0254 / d


def ok_fit_of_a_bore(d: M) -> M:
    return 0.002 * (d / 0.0254) ** 0.98 * 0.0254


def open_geometric_steps(a: M, b: M) -> M:
    return np.logspace(np.log10(a), np.log10(b))  # underconstrained: [undeclared-coefficient]


def ok_thermal_energy(t: K) -> Ev:
    return scipy.constants.k * t / scipy.constants.e


def bad_speed_not_squared(v: Mps) -> M:
    return v / (2 * 9.81)  # error: [dimension]


def bad_gravity_in_the_wrong_unit(t: S) -> Ft:
    return 9.81 * t**2 / 2  # error: [scale]


def bad_gravity_tenfold(t: S) -> M:
    return 98.1 * t**2 / 2  # error: [scale]


def bad_atmospheres_of_hectopascals(p: Hpa) -> One:
    return p / 101325  # error: [scale]


def bad_radiation_in_celsius(t: C) -> Flux:
    return 0.95 * 5.67e-8 * t**4  # error: [offset]


def bad_gas_in_celsius(p: Pa, t: C) -> Density:
    return p / (287.05 * t)  # error: [offset]


def bad_thousand_is_no_density(v: Annotated[float, "m^3"]) -> Kg:
    return v * 1000  # error: [dimension]


def bad_hour_is_no_duration(p: W) -> J:
    return p * 3600  # error: [dimension]


def bad_foot_is_no_width(x: M) -> Annotated[float, "m^2"]:
    return x * 0.3048  # error: [dimension]


def ok_rain(flux: Rain) -> MmPerDay:
    return flux * 86400


def bad_rain_by_the_hour(flux: Rain) -> MmPerDay:
    return flux * 3600  # error: [scale]


def bad_plate_is_no_rain(m: Kg, area: Annotated[float, "m^2"]) -> Annotated[float, "mm"]:
    return m / area  # error: [dimension]


def ok_molar_energy(gap: Ev) -> Annotated[float, "kcal/mol"]:
    return gap * 23.0605


def ok_glucose(level: MgPerDl) -> Molar:
    return level / 18.016


def ok_named_by_a_parameter(glucose: MgPerDl) -> Molar:
    return glucose * 0.0555


def warn_some_substance(level: MgPerDl) -> Molar:
    return level / 18  # warning: [substance-factor]


def bad_glucose_tenfold(level: MgPerDl) -> Molar:
    return level * 0.555  # error: [scale]


def open_linear(wind: Mps) -> Film:
    return 5.7 + 3.8 * wind  # underconstrained: [undeclared-coefficient]


def ok_caller_relies_on_the_signature(wind: Kph, rise: Dc) -> Flux:
    return open_linear(wind / 3.6) * rise


def bad_caller_of_a_fit(wind: Kph) -> Film:
    return open_linear(wind)  # error: [scale]


def open_magnus(t: C) -> Hpa:
    return 6.112 * math.exp(17.62 * t / (243.12 + t))  # underconstrained: [undeclared-coefficient]


def open_dew_point(humidity: One, t: C) -> C:
    # underconstrained: [undeclared-coefficient]
    gamma = math.log(humidity) + 17.62 * t / (243.12 + t)
    return 243.12 * gamma / (17.62 - gamma)


def open_exponential_of_a_parameter(g: Flux, wind: Mps, a, b) -> Dc:
    return g * math.exp(a + b * wind)  # underconstrained: [undeclared-coefficient]


def ok_losses(soiling, shading) -> Pct:
    kept = (1 - soiling / 100) * (1 - shading / 100)
    return (1 - kept) * 100


def open_antoine(t: K) -> Pa:
    return 10 ** (10.196 - 1730.63 / (t - 39.72))  # underconstrained: [undeclared-coefficient]


def open_polynomial(t: C) -> Density:
    squared = t * t
    # underconstrained: [undeclared-coefficient]
    return 999.84 + 0.0679 * t - 0.0091 * squared + 1e-4 * squared * t


def open_fitted_power(d: M, v: Mps) -> Film:
    return 3.75 * v**0.8 / d**0.2  # underconstrained: [undeclared-coefficient]


def open_logarithm(p: Pa) -> Mps:
    return 0.18 + 0.046 * math.log(p)  # underconstrained: [undeclared-coefficient]


def open_polynomial_of_an_angle(b: Deg) -> One:
    return 0.4 - 0.01 * b + 3e-5 * b**2  # underconstrained: [undeclared-coefficient]


def open_table(wind: Mps, surface: str) -> Film:
    still, slope = SURFACES[surface]
    return still + slope * wind  # underconstrained: [undeclared-coefficient]


def open_table_as_a_parameter(x: M, k=(1.0, 0.2, 0.03)) -> One:
    return k[0] + k[1] * x + k[2] * x**2  # underconstrained: [undeclared-coefficient]


def open_variable_exponent(a: Pa, b: Pa, n: One) -> Pa:
    return (a**n + b**n) ** (1 / n)  # underconstrained: [undeclared-coefficient]


def open_regression(t: C, rh: Pct) -> C:
    return (
        t * np.arctan(0.152 * (rh + 8.31) ** 0.5)  # underconstrained: [undeclared-coefficient]
        + np.arctan(t + rh)
        + 0.0039 * rh**1.5 * np.arctan(0.023 * rh)
        - np.arctan(rh - 1.68)
        - 4.69
    )


def ok_fit_of_plain_numbers(re: One, pr: One) -> One:
    return 0.023 * re**0.8 * pr**0.4


def bad_beside_a_fit(wind: Mps, x: M, t: S) -> tuple[Film, M]:
    return 5.7 + 3.8 * wind, x + t  # error: [dimension]


def bad_conversion_beside_a_fit(wind: Mps, x: Km) -> tuple[Film, M]:
    return 5.7 + 3.8 * wind, x  # error: [scale]


def bad_efficiency_is_no_conversion(p: Kw) -> W:
    return 0.93 * p  # error: [scale]


def bad_half_is_no_coefficient(m: Kg, v: Mps) -> J:
    return 0.5 * m * v  # error: [dimension]


def bad_pi_is_no_coefficient(r: M) -> Annotated[float, "m^3"]:
    return 4 / 3 * math.pi * r**2  # error: [dimension]


def bad_degrees_in_a_fit(lat: Deg) -> One:
    return 0.29 + 0.52 * math.cos(lat)  # error: [scale]


def bad_ratio_under_a_fitted_power(a: Km, b: M) -> One:
    return 0.37 * math.log(a / b) + 1.3  # error: [scale]


def ok_one_is_plain(x, a: Density, b: Density) -> One:
    return 1 / (1 + (1 - x) / x * a / b)


def ok_negated_first(a: C, b: C) -> Dc:
    return -a + b


def warn_converted_in_one_branch(x: M, in_feet: bool) -> M:
    return x * 0.3048 if in_feet else x  # warning: [needless-conversion]


def warn_minutes_in_a_product(v: Mps, t: S) -> M:
    return v * t * 60  # warning: [needless-conversion]


def warn_thousand_after_a_fit(e: Pa, p: Pa) -> One:
    return 0.622 * e / (p - 0.378 * e) / 1000  # warning: [needless-conversion]


def ok_no_conversion_of_a_mass(m: Kg) -> Kg:
    return 3.6 * m


def ok_one_of_several_coefficients(f: One, is_angled: bool) -> One:
    return 100 * f if is_angled else 50 * f
