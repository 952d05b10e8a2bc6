"""Shipped stubs, scipy's solvers and constants, and the fields of dates."""

from datetime import datetime
from typing import Annotated as A

import numpy as np
from scipy import constants, integrate, interpolate, optimize, signal, special, stats
from sklearn.metrics import mean_absolute_error

Metres = A[np.ndarray, "m"]
Feet = A[np.ndarray, "ft"]
Seconds = A[np.ndarray, "s"]
Celsius = A[np.ndarray, "degC"]
M = A[float, "m"]
S = A[float, "s"]
One = A[float, "1"]


def bad_metric(y: Metres, guess: Feet) -> M:
    return mean_absolute_error(y, guess)  # error: [scale]


def ok_error_in_temperature(y: Celsius, guess: Celsius) -> A[float, "delta_degC"]:
    return mean_absolute_error(y_pred=guess, y_true=y)


def unk_argument_that_the_stub_lacks(m: Metres) -> Metres:
    return np.linalg.svd(m, compute_uv=False)  # unknown: [unsupported-operation]


def bad_density_without_a_scale(x: M):
    return stats.norm.pdf(x)  # error: [dimension]


def bad_radians_for_degrees(angle: A[float, "rad"]) -> One:
    return special.sindg(angle)  # error: [scale]


def ok_named_constant(t: A[float, "K"]) -> A[float, "eV"]:
    return constants.value("Boltzmann constant in eV/K") * t


def bad_listed_constant(t: A[float, "K"]) -> A[float, "J"]:
    return constants.physical_constants["Boltzmann constant in eV/K"][0] * t  # error: [scale]


def unk_constant_by_variable(key: str) -> M:
    return constants.value(key)  # unknown: [unsupported-operation]


def bad_rate(height: M, end: S):
    # error: [dimension]
    return integrate.solve_ivp(lambda t, y: [y[1], -constants.g * t], (0, end), [height, 0]).y[0]


def ok_fall(height: M, end: S) -> Metres:
    return integrate.solve_ivp(lambda t, y: [y[1], -constants.g], (0, end), [height, 0]).y[0]


def bad_derivative(distance: M, speed: A[float, "m/s"]) -> S:
    # error: [dimension]
    return optimize.newton(lambda t: speed * t - distance, 1.0, fprime=lambda t: distance)


def bad_bounds(start: M, limit: A[float, "ft"]):
    return optimize.minimize(lambda x: x[0] ** 2, [start], bounds=[(0, limit)]).x  # error: [scale]


def unk_full_output(low: M, high: M) -> M:
    # unknown: [unsupported-operation]
    return optimize.brentq(lambda x: x, low, high, full_output=True)


def bad_spline_in_other_units(t: Seconds, x: Metres, when: A[float, "ms"]) -> M:
    return interpolate.CubicSpline(t, x)(when)  # error: [scale]


def ok_high_pass(t: Celsius) -> A[np.ndarray, "delta_degC"]:
    return signal.sosfiltfilt(signal.butter(2, 0.1, "highpass", output="sos"), t)


def bad_two_arrays(x: Metres, t: Seconds) -> Metres:
    x, t = np.atleast_1d(x, t)
    return x + t  # error: [dimension]


def unk_column_of_unknown_width(position: Metres, t: Seconds) -> Seconds:
    return np.column_stack([position, t])[:, 1]  # unknown: [unsupported-operation]


def ok_season(times) -> One:
    return np.cos(2 * np.pi * times.dayofyear / 365)


def ok_time_of_day(now: datetime) -> S:
    return now.hour * 3600 + now.minute * 60 + now.second


def not_hour_as_seconds(now: datetime, delay: S) -> S:
    return now.hour + delay
