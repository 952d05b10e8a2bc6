"""Numbers whose size belongs to another unit, and conversions that nothing declared calls for."""

import math
from typing import Annotated

import numpy as np

from .units import Celsius, Km, Kph, M, Mps, One, S

Rad = Annotated[float, "rad"]
Deg = Annotated[float, "deg"]
Kelvin = Annotated[float, "K"]
Percent = Annotated[float, "%"]


def warn_right_angle(a: Rad) -> Rad:
    return 90 - a  # warning: [number-in-another-unit]


def warn_full_turn(x: M, y: M) -> Rad:
    return (-np.arctan2(y, x) / 2) % 360  # warning: [number-in-another-unit]


def warn_after_converting(a: Deg):
    return abs(np.radians(a)) > 45  # warning: [number-in-another-unit]


def warn_turned(rate: Annotated[float, "rad/s"], t: S) -> Rad:
    return rate * t % 360  # warning: [number-in-another-unit]


def warn_cosine_of_degrees(v: Mps) -> Mps:
    return v * math.cos(45)  # warning: [number-in-another-unit]


def warn_half_turn(a: Deg) -> Deg:
    return a + np.pi  # warning: [number-in-another-unit]


def ok_angles(a: Rad, b: Deg, n: One) -> tuple[Rad, Deg, One]:
    return (np.pi / 2 - a) % (2 * np.pi), (90 - b + np.degrees(a) + 3) % 360, n % 360


def ok_converted_by_hand(a: Rad):
    return a * 180 / np.pi > 90, a / (2 * np.pi) * 360 % 360


def warn_freezing_in_kelvins(t: Celsius):
    return t < 273.15  # warning: [number-in-another-unit]


def warn_reference_in_kelvins(t: Celsius):
    return t - 298.15  # warning: [number-in-another-unit]


def warn_freezing_in_celsius(t: Kelvin):
    return t < 0  # warning: [number-in-another-unit]


def warn_negative_kelvins(t: Kelvin) -> Kelvin:
    return max(t, -40)  # warning: [number-in-another-unit]


def ok_guards(t: Kelvin) -> Kelvin:
    assert t >= 0
    if t < 0:
        raise ValueError(t)
    if t <= 0:
        return float("nan")
    return max(t, 0) if t > 273.15 else t


def ok_oven(t: Celsius):
    return 0 < t < 250


def warn_ratio(a: M, b: Km):
    return a / b > 1  # warning: [number-in-another-unit]


def ok_ratio(a: M, b: Km):
    return a / (b * 1000) > 1


def ok_dose(drug: Annotated[float, "mg"], body: Annotated[float, "kg"]):
    return drug / body > 15


def warn_percentage_capped(p: Percent) -> Percent:
    return np.clip(p, 0, 1)  # warning: [number-in-another-unit]


def ok_result_without_a_unit(v: Kph, t: S):
    return v / 3.6, v * t * 1000 / 3600 > 50


def ok_rate_without_a_unit(n: Annotated[float, "rpm"]):
    return n * 2 * np.pi / 60


def bad_no_such_unit(v: Mps):
    return v / 3.6  # error: [converted-twice]


def bad_twice_without_a_unit(v: Kph):
    once = v / 3.6
    return once / 3.6  # error: [converted-twice]


def warn_parameter_without_a_unit(d) -> M:
    return d * 1000  # warning: [needless-conversion]


def ok_coefficients(re: One) -> One:
    return -3.6 * math.log10(6.9 / re)


def ok_declination(day: int) -> Rad:
    return np.radians(23.45 * np.sin(np.radians(360 / 365 * (284 + day))))


def bad_day_in_radians_already(day: int) -> Rad:
    return np.radians(2 * np.pi * day / 365)  # error: [scale]


def bad_angle_in_radians_already(x: One) -> Rad:
    return np.radians(3 * np.arcsin(x))  # error: [scale]


Hz = Annotated[float, "Hz"]
TURN: Rad = 6.283185


def warn_hertz_as_a_rate(f: Hz) -> Annotated[float, "rad/s"]:
    return f  # warning: [hertz-as-angular-rate]


def warn_sine_of_cycles(f: Hz, t: Annotated[float, "ms"]):
    return np.sin(f * t / 1000)  # warning: [hertz-as-angular-rate]


def ok_sines(f: Hz, rate: Hz, t: S):
    return np.sin(2 * np.pi * t * f), np.cos(f * TURN * t), np.tan(np.pi * f / rate)


def warn_degrees_of_degrees(a: Deg):
    return np.degrees(a)  # warning: [needless-conversion]


def warn_radians_of_radians(a: Rad):
    return math.radians(a)  # warning: [needless-conversion]
