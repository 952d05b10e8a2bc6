"""Numbers that take whichever unit fits, and constants that are declared as conversions."""

import math
from typing import Annotated

import numpy as np

from .units import Celsius, Kg, Km, Kph, M, Metres, Mps, One, S

Ms = Annotated[float, "ms"]
Miles = Annotated[float, "mi"]
Kelvin = Annotated[float, "K"]
Newtons = Annotated[float, "N"]
Viscosity = Annotated[float, "m^2/s"]
Hertz = Annotated[float, "Hz"]
Rates = Annotated[np.ndarray, "rad/s"]

MILE: Annotated[float, "km/mi"] = 1 / 1.609344  # error: [wrong-constant]
KILO: Annotated[float, "m/km"] = 0.001  # error: [wrong-constant]
MS_PER_SECOND: Annotated[float, "ms/s"] = 100  # error: [wrong-constant]
KPH_TO_MS: Annotated[float, "(m/s)/(km/h)"] = 0.2887  # error: [wrong-constant]
KM_PER_MILE: Annotated[float, "km/mi"] = 1.609344
MI2KM: Annotated[float, "km/mi"] = 1.6
SLOPE_M_PER_KM: Annotated[float, "m/km"] = 12
MIN_M_PER_KM: Annotated[float, "m/km"] = 0.001
HOURS_PER_DAY: Annotated[float, "h/day"] = 8
WATER_TO_FLOUR: Annotated[float, "g/kg"] = 650
TRACE: Annotated[float, "%"] = 0.01

LIMIT = 250
EPS = 1e-4
MISSING = -999


def bad_inverted_product(d: Miles) -> Km:
    return d * MILE


def bad_inverted_power_of_ten(d: Km) -> M:
    return d * KILO


def bad_named_per(t: S) -> Ms:
    return t * MS_PER_SECOND


def bad_named_to(v: Kph) -> Mps:
    return v * KPH_TO_MS


def bad_local_constant(t: Annotated[float, "min"]) -> S:
    factor: Annotated[float, "s/min"] = 1 / 60  # error: [wrong-constant]
    return t * factor


def bad_constant_beside_an_open_unit(d: Miles, gain):
    return d * MILE * gain


def ok_declared_conversion(d: Miles) -> Km:
    return d * KM_PER_MILE


def ok_rough_conversion(d: Miles) -> Km:
    return d * MI2KM


def ok_real_ratio(d: Km) -> M:
    return d * max(SLOPE_M_PER_KM, MIN_M_PER_KM)


def ok_ratio_in_a_variable(d: Km) -> M:
    m_per_km: Annotated[float, "m/km"] = 35
    return d * m_per_km


def rise(d: Km, slope: Annotated[float, "m/km"]) -> M:
    return d * slope


def ok_ratio_as_an_argument(d: Km) -> M:
    return rise(d, 0.001)


def warn_global_in_two_units(near: M, far: Km) -> tuple[M, Km]:
    return min(near, LIMIT), far + LIMIT  # warning: [number-in-two-units]


def warn_global_on_two_scales(a: Celsius, b: Kelvin) -> bool:
    return a > LIMIT or b > LIMIT  # warning: [number-in-two-units]


def warn_negated_global(a: S, b: Ms) -> bool:
    return a > LIMIT or b < -LIMIT  # warning: [number-in-two-units]


def warn_local_in_two_units(a: S, b: Ms) -> bool:
    patience = 20
    return a > patience or b > patience  # warning: [number-in-two-units]


def delay(t: S) -> S:
    return t


def warn_passed_and_compared(b: Ms) -> bool:
    delay(LIMIT)
    return b > LIMIT  # warning: [number-in-two-units]


class Watchdog:
    patience = 20

    def warn_attribute_in_two_units(self, a: S, b: Ms) -> bool:
        return a > self.patience or b > self.patience  # warning: [number-in-two-units]


def ok_converted_first(near: M, far: Km) -> bool:
    return near > LIMIT or far * 1000 > LIMIT


def ok_two_dimensions(d: M, t: Ms) -> bool:
    return d > LIMIT or t > LIMIT


def ok_equal_literals(a: S, b: Ms) -> bool:
    return a > 20 or b > 20


def ok_guard_in_two_units(a: S, b: Ms) -> bool:
    return a > EPS and b > EPS


def ok_marker_in_two_units(a: S, b: Ms) -> bool:
    return a > MISSING and b != MISSING


def warn_cycles_as_radians(x: Metres, rate: Hertz) -> Rates:
    return np.abs(np.fft.fftfreq(len(x), d=1 / rate))  # warning: [hertz-as-angular-rate]


def warn_cycles_as_wavenumber(x: Metres, dx: M) -> Annotated[np.ndarray, "rad/m"]:
    return np.fft.fftshift(np.fft.fftfreq(len(x), dx))  # warning: [hertz-as-angular-rate]


def warn_cycles_in_a_sine(x: Metres, dt: S, t: S):
    return np.sin(np.fft.rfftfreq(len(x), dt)[1:] * t)  # warning: [hertz-as-angular-rate]


def ok_cycles_times_a_turn(x: Metres, dt: S) -> Rates:
    return math.tau * np.fft.rfftfreq(len(x), dt)


def ok_turn_in_the_step(x: Metres, dx: M) -> Annotated[np.ndarray, "rad/m"]:
    return np.fft.fftfreq(len(x), dx / (2 * np.pi))


def ok_cycles_as_hertz(x: Metres, dt: S) -> Annotated[np.ndarray, "Hz"]:
    return np.fft.rfftfreq(len(x), dt)


def warn_gravity_in_another_unit(length: M, g=9.81) -> S:  # warning: [default-with-a-unit]
    return 2 * math.pi * length / g


# warning: [default-with-a-unit]
def warn_default_with_a_guard(v: Mps, m: Kg, share: float = 0.8) -> Newtons:
    if share <= 0.1:
        raise ValueError(share)
    return share * m * v


# warning: [default-with-a-unit]
def warn_gravity_in_another_scale(m: Annotated[float, "g"], g=9.81) -> Newtons:
    return m * g


def warn_default_added_to_itself(v: Mps, x: One, k=0.3) -> M:  # warning: [default-with-a-unit]
    return v * (k + k * x)


def ok_gravity(m: Kg, g=9.8) -> Newtons:
    return m * g


def ok_gravity_in_feet(t: S, g=32.2) -> Annotated[float, "ft"]:
    return g * t**2 / 2


def ok_air(v: Mps, rho=1.225) -> Annotated[float, "Pa"]:
    return rho * v**2 / 2


def ok_plain_default(v: Mps, share=0.8) -> Mps:
    return share * v


def ok_default_bounds(d: M, low=2.0, high=7.0) -> One:
    return (d - low) / (high - low)


def ok_default_clamp(v: Mps, limit=5) -> Mps:
    return max(-limit, min(v, 2 * limit))


def ok_default_under_a_root(r: M, core=0.2) -> M:
    return (r**2 + core**2) ** 0.5


def ok_default_of_zero(d: M, t: S, drift=0.0) -> M:
    return d + drift * t


def ok_default_passed_on(v: Mps, step=0.1) -> M:
    return v * delay(step)


def warn_odd_bound(v: Mps, d: M, nu: Viscosity) -> bool:
    return v * d * nu > 2300  # warning: [number-with-an-odd-unit]


def warn_odd_clamp(m: Kg, v: Mps, r: M, f: Newtons):
    return min(m * v**2 / r * f * r, 3.5)  # warning: [number-with-an-odd-unit]


def ok_plain_bound(v: Mps, d: M, nu: Viscosity) -> bool:
    return v * d / nu > 2300


def ok_bound_on_a_power(r: M) -> bool:
    return r * r * r * r > 0.25


def ok_bound_on_a_rate(p: Annotated[float, "Pa"], t: S) -> bool:
    return p / t > 40


def ok_bound_on_a_squared_rate(p: Annotated[float, "Pa"], t: S) -> bool:
    return (p / t) ** 2 > 40


def ok_body_mass_index(m: Kg, height: M) -> bool:
    return m / height**2 > 25


def ok_tiny_in_an_odd_unit(v: Mps, d: M, nu: Viscosity) -> bool:
    return v * d * nu > 1e-12


def ok_small_coefficient(v: Mps, d: M, nu: Viscosity) -> One:
    reynolds = v * d / nu
    return 2 + 0.001 * reynolds


def ok_coefficient_of_a_plain_number(x: One) -> One:
    return 3.6 * x


def warn_fraction_as_a_percentage(rate: One) -> One:
    return 1 + rate / 100  # warning: [needless-conversion]


def warn_percentage_converted_twice(rate: Annotated[float, "%"]) -> One:
    fraction = rate / 100
    return 1 + 0.01 * fraction  # warning: [needless-conversion]


def warn_radians_as_degrees(a: Annotated[float, "rad"]) -> One:
    return a * 3600  # warning: [needless-conversion]
