"""Formulas that are sound as a whole though their parts are not."""

from typing import Annotated

import numpy as np

from .units import Celsius, Kg, Km, M, Metres, One, S

Kelvin = Annotated[float, "K"]
Temperatures = Annotated[np.ndarray, "degC"]


def ok_blend(a: Celsius, b: Celsius, w: One) -> Celsius:
    return w * a + b * (1 - w)


def ok_smoothed(readings: list[Celsius], alpha: float) -> Celsius:
    level = readings[0]
    for it in readings:
        level = (1 - alpha) * level + alpha * it
    return level


def bad_blend_of_two_scales(a: Celsius, b: Kelvin, w: One) -> Celsius:
    return w * a + (1 - w) * b  # error: [offset]


def bad_blend_in_percent(a: Celsius, b: Celsius, w: Annotated[float, "%"]) -> Celsius:
    return w * a + (1 - w) * b  # error: [scale]


def bad_blend_of_two_weights(a: Celsius, b: Celsius, u: One, w: One) -> Celsius:
    return u * a + (1 - w) * b  # error: [offset]


def ok_mixed(a: Celsius, b: Celsius, m: Kg, n: Kg, c: One) -> Celsius:
    heat = m * c * a + n * b
    return heat / (n + c * m)


def bad_mixed_by_other_weights(a: Celsius, b: Celsius, m: Kg, n: Kg) -> Celsius:
    return (m * a + n * b) / (m + m)  # error: [offset]


def bad_mixed_by_unlike_weights(a: Celsius, b: Celsius, m: M, n: Km) -> Celsius:
    return (m * a + n * b) / (m + n)  # error: [scale]


def bad_part_used_alone(a: Celsius, b: Celsius, m: Kg, n: Kg):
    heat = m * a + n * b  # error: [offset]
    return heat / (m + n), heat


def ok_weighted(t: Temperatures, w: Metres) -> tuple[Celsius, Celsius]:
    return (t * w).sum() / w.sum(), np.dot(w, t) / np.sum(w)


def bad_not_summed(t: Temperatures, w: Metres) -> Celsius:
    return t * w / w.sum()  # error: [offset]


def ok_logarithms(p: M, q: Km, x: Metres) -> One:
    return np.log(p) - np.log(q * 1000) + np.diff(np.log10(x))


def bad_logarithms(p: M, q: Km) -> One:
    return np.log(p) - np.log(q)  # error: [scale]


def open_two_bases(p: M, q: M) -> One:
    return np.log(p) - np.log10(q)  # underconstrained: [undeclared-coefficient]


def open_logarithm_used_alone(p: S, q: S):
    first = np.log(p)  # underconstrained: [undeclared-coefficient]
    return first - np.log(q), first


def ok_decibels(p: M, q: M) -> One:
    return 20 * np.log10(p) - 20 * np.log10(q)


def open_decibels(p: M, q: M) -> One:
    return 20 * np.log10(p) - 10 * np.log10(q)  # underconstrained: [undeclared-coefficient]


def ok_mean_in_a_loop(readings: list[Celsius]) -> Celsius:
    total, count = 0, 0
    for it in readings:
        total += it
        count += 1
    return total / count


def bad_total_used_alone(readings: list[Celsius]):
    total = 0
    for it in readings:  # error: [kind]
        total += it
    return total / len(readings), total


def ok_moving_means(t: Temperatures, n: int) -> tuple[Temperatures, Temperatures, Temperatures]:
    ones = np.ones(n)
    return np.convolve(t, ones / n), np.convolve(t, ones) / n, np.convolve(t, np.ones(4) / 4)


def bad_moving_difference(t: Temperatures) -> Temperatures:
    return np.convolve(t, [1, -1])  # error: [kind]


def ok_sum_converted(a: Temperatures, b: Temperatures, k: Annotated[float, "m/K"]) -> Km:
    return np.sum(k * (a - b)) / 1000


def warn_a_coefficient_hides_a_conversion(d: Km, share=0.95) -> M:  # warning: [hidden-conversion]
    return share * d


def ok_a_coefficient_is_plain(d: Km, share=0.95) -> M:
    return share * d * 1000


def ok_one_row(d: M, t: S) -> Annotated[np.ndarray, ["m", "s"]]:
    return np.array([[d, t]])


def bad_one_row(d: M, t: S) -> Annotated[np.ndarray, ["m", "s"]]:
    return np.array([[t, d]])  # error: [dimension]


def bad_rows_are_not_columns(d: M, t: S) -> Annotated[np.ndarray, ["m", "s"]]:
    return np.array([[d, d], [t, t]])  # error: [dimension]
