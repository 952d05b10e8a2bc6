"""The rules of functions that combine many entries."""

from typing import Annotated

import numpy as np
from scipy import integrate

M = Annotated[np.ndarray, "m"]
S = Annotated[np.ndarray, "s"]
Mps = Annotated[np.ndarray, "m/s"]
One = Annotated[np.ndarray, "1"]
Celsius = Annotated[np.ndarray, "degC"]
M2 = Annotated[np.ndarray, "m^2"]
M3 = Annotated[np.ndarray, "m^3"]
Ms = Annotated[np.ndarray, "m*s"]
Hz = Annotated[np.ndarray, "1/s"]
Length = Annotated[float, "m"]
Time = Annotated[float, "s"]
Rows = Annotated[np.ndarray, ["m", "s"]]


def ok_same(x: M) -> M:
    return np.sum(x) + x.mean(axis=0) + np.nanmedian(x) + np.percentile(x, 95) + x.cumsum()


def ok_extremes(x: M, n: int) -> M:
    return np.max(x) + x.min(0) + x.max(axis=n) + np.amax(x) + np.minimum.accumulate(x)


def ok_axes(x: M, n: int) -> M:
    return x.max((0, 1)) + x.min(n) + np.quantile(x, q=0.5, axis=0)


def ok_temperatures(c: Celsius) -> Celsius:
    return np.mean(c) + np.std(c) + np.ptp(c) + np.diff(c)


def bad_spread_is_no_temperature(c: Celsius) -> Celsius:
    return np.std(c)  # error: [kind]


def bad_sum_of_temperatures(c: Celsius):
    return np.sum(c)  # error: [kind]


def ok_variance(x: M) -> M2:
    return np.var(x, ddof=1) + np.cov(x)


def bad_covariance_matrix(x: M, t: S) -> Ms:
    return np.cov(x, t)  # error: [dimension]


def ok_average(x: M, t: S) -> M:
    return np.average(x, weights=t) + np.average(x, 0, t)


def unk_average_with_total(x: M, t: S) -> M:
    return np.average(x, 0, t, True)[1]  # unknown: [unsupported-operation]


def ok_down_the_rows(rows: Rows) -> Rows:
    return rows.sum(axis=0) + np.mean(rows, 0) + np.diff(rows, axis=0)


def bad_across_the_columns(rows: Rows):
    return rows.sum(axis=1)  # error: [dimension]


def bad_all_the_columns(rows: Rows):
    return np.mean(rows)  # error: [dimension]


def bad_last_axis(rows: Rows):
    return np.diff(rows)  # error: [dimension]


def ok_lists(x: M, y: M, d: Length) -> M:
    return np.sum([x, y], axis=0) + np.sum([[d, d], [d, d]]) + np.max([x, y], axis=0)


def ok_numbers(x: M) -> M:
    return x * np.mean([1, 2]) + np.sum(np.zeros(3))


def ok_difference(x: M) -> M:
    return np.diff(x, n=2, prepend=0) + np.ediff1d(x)


def bad_prepended(x: M, dt: Time):
    return np.diff(x, prepend=dt)  # error: [dimension]


def ok_product(r: One, rows: Rows) -> Ms:
    return np.prod(rows, axis=1) * np.prod(r) * np.cumprod(r, 0) * np.prod(np.ones(3))


def unk_product(x: M):
    return np.prod(x)  # unknown: [unsupported-operation]


def ok_norm(x: M) -> M:
    return np.linalg.norm(x) + np.linalg.norm(x, ord=1, axis=-1)


def unk_norm_that_counts(x: M) -> M:
    return np.linalg.norm(x, 0)  # unknown: [unsupported-operation]


def bad_norm(rows: Rows):
    return np.linalg.norm(rows, axis=1)  # error: [dimension]


def ok_products(x: M, t: S) -> Ms:
    return np.dot(x, t) + x @ t + np.outer(x, t) + np.cross(x, t) + np.convolve(x, t, "same")


def ok_einsum(x: M, y: M) -> M3:
    return np.einsum("i,i,i", x, y, x)


def unk_einsum_by_numbers(x: M, t: S) -> Ms:
    return np.einsum(x, [0], t, [0])  # unknown: [unsupported-operation]


def ok_weights(rows: Rows, d: Length, dt: Time) -> M:
    return rows @ np.array([1, d / dt])


def bad_weights(rows: Rows):
    return rows.dot([1, 2])  # error: [dimension]


def ok_matrix(d: Length, dt: Time) -> Rows:
    return np.array([[1, d / dt], [0, 1]]) @ np.array([d, dt])


def unk_columns_by_matrix(r: One, rows: Rows) -> M:
    return rows @ r  # unknown: [unsupported-operation]


def ok_solve(x: M, t: S) -> Mps:
    return np.linalg.solve(t, x) + np.linalg.inv(t) @ x


def ok_gradient(x: M, t: S, dt: Time) -> Mps:
    return np.gradient(x, t) + np.gradient(x) / np.gradient(t) + np.gradient(x, dt, axis=0)


def ok_gradient_on_a_grid(x: M, y: M, t: S) -> tuple[Mps, One]:
    return np.gradient(x, t, y)


def bad_gradient_without_step(x: M) -> Mps:
    return np.gradient(x)  # error: [dimension]


def ok_integral(t: S, v: Mps, dt: Time) -> M:
    return np.trapezoid(v, t) + np.trapz(v, dx=dt) + integrate.simpson(v, x=t)


def ok_running_integral(x: M, t: S, v: Mps) -> M:
    return integrate.cumulative_trapezoid(v, t, initial=0) + np.trapz(x, [0, 60])


def bad_integral_without_step(v: Mps) -> M:
    return np.trapezoid(v)  # error: [dimension]


def ok_interpolated(x: M, t: S, d: Length, dt: Time) -> M:
    return np.interp(dt, t, x, left=0, right=d) * np.interp(t, [0, 1], [2, 3])


def bad_interpolated(x: M, t: S, d: Length):
    return np.interp(d, t, x)  # error: [dimension]


def ok_polynomial(x: M, t: S, v: Mps, r: One) -> M:
    return np.polyval([v, x], t) + np.polyval(x, r)


def bad_polynomial(x: M, t: S, v: Mps):
    return np.polyval([x, v], t)  # error: [dimension]


def unk_polynomial_of_any_degree(x: M, n: int) -> M:
    return np.polyval(np.ones(n), x)  # unknown: [unsupported-operation]


def ok_fit(x: M, t: S) -> M:
    return np.polyval(np.polyfit(t, x, 2), t) + np.polyfit(t, x, deg=1)[0] * t


def bad_fit(x: M, t: S) -> M:
    return np.polyfit(t, x, 1)[0]  # error: [dimension]


def unk_fit_of_any_degree(x: M, t: S, n: int) -> M:
    return np.polyfit(t, x, n)[0]  # unknown: [unsupported-operation]


def ok_histogram(x: M, n: int, d: Length) -> tuple[One, M]:
    return np.histogram(x, bins=n, range=(0, d))


def bad_histogram(x: M, t: S):
    return np.histogram(x, t)  # error: [dimension]


def unk_density(x: M) -> One:
    return np.histogram(x, density=True)[0]  # unknown: [unsupported-operation]


def ok_spectrum(x: M, n: int, dt: Time) -> Mps:
    return np.abs(np.fft.fftshift(np.fft.rfft(x, norm="ortho"))) * np.fft.rfftfreq(n, d=dt)


def bad_frequencies(x: M) -> Hz:
    return np.fft.fftfreq(len(x))  # error: [dimension]


def ok_plain(x: M, t: S) -> One:
    return np.argmax(x) + np.count_nonzero(x) + np.corrcoef(x, t) + x.size + x.shape[0]


def ok_initial(x: M, t: S, d: Length) -> M:
    return np.sum(x, where=t > 0, initial=d) + np.max(x, initial=0)


def bad_initial(x: M, dt: Time):
    return np.max(x, initial=dt)  # error: [dimension]


def unk_positional_out(y: M, t: S) -> M:
    np.mean(t, None, None, y)  # unknown: [unsupported-operation]
    return y


def unk_spectrum_of_temperatures(c: Celsius):
    return np.fft.fft(c)  # unknown: [unsupported-operation]


def ok_shares(x: M, p: Annotated[float, "%"], q: Annotated[float, "1"], n: int) -> M:
    return np.quantile(x, p / 100) + np.percentile(x, [p, 100 * q]) + np.percentile(x, n)


def bad_percent_as_a_quantile(x: M, p: Annotated[float, "%"]) -> M:
    return np.quantile(x, p)  # error: [scale]


def bad_fraction_as_a_percentile(x: M, q: Annotated[float, "1"]) -> M:
    return np.percentile(x, q)  # error: [scale]
