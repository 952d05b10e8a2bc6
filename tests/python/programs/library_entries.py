"""The rules of numpy's functions that work entry by entry, or in place."""

from typing import Annotated

import jax
import jax.numpy as jnp
import numpy as np
from scipy import special

M = Annotated[np.ndarray, "m"]
Km = Annotated[np.ndarray, "km"]
S = Annotated[np.ndarray, "s"]
Mps = Annotated[np.ndarray, "m/s"]
One = Annotated[np.ndarray, "1"]
Deg = Annotated[np.ndarray, "deg"]
Length = Annotated[float, "m"]
Time = Annotated[float, "s"]
Rows = Annotated[np.ndarray, ["m", "s"]]


def ok_same(x: M) -> M:
    return np.abs(x) + np.floor(x) + np.ceil(x) + np.round(x, decimals=1) + np.negative(x)


def ok_bounds(x: M, y: M) -> M:
    return np.maximum(x, 0) + np.fmin(x, y) + np.clip(x, None, y) + x.clip(min=0, max=y)


def bad_maximum(x: M, km: Km):
    return np.maximum(x, km)  # error: [scale]


def bad_clip(x: M, t: S):
    return np.clip(x, a_min=0, a_max=t)  # error: [dimension]


def ok_powers(x: M) -> M:
    return np.sqrt(np.square(x)) + np.cbrt(np.power(x, 3)) + np.reciprocal(1 / x)


def open_power(x: M, r: One):
    return np.power(x, r)  # underconstrained: [undeclared-coefficient]


def ok_arithmetic(x: M, y: M, t: S, r: One) -> Mps:
    return np.divide(np.subtract(np.add(x, y), np.multiply(r, x)), t)


def ok_lists(d: Length, dt: Time) -> Rows:
    return np.multiply([d, dt], 2) + np.full(2, 2.0) * [d, dt]


def ok_remainder(x: M, y: M) -> M:
    return np.mod(x, y) * np.floor_divide(x, y)


def ok_plain(x: M, y: M, r: One) -> One:
    return np.sign(x) * np.arctan2(x, y) + np.exp(r) + np.arcsin(r) + special.erf(r)


def bad_exp(x: M):
    return np.exp(x)  # error: [dimension]


def bad_degrees_in_sine(deg: Deg):
    return np.sin(deg)  # error: [scale]


def ok_angles(deg: Deg) -> Deg:
    return np.rad2deg(np.unwrap(np.deg2rad(deg))) + np.unwrap(deg, period=360)


def not_radians_twice(deg: Deg) -> One:
    return np.sin(np.radians(np.radians(deg)))


def ok_heaviside(x: M, t: S) -> M:
    return np.heaviside(t, 0.5) * x


def bad_heaviside(x: M, t: S):
    return np.heaviside(t, x)  # error: [dimension]


def ok_tests(x: M, y: M, t: S) -> One:
    return np.logical_and(np.less(x, y), np.isclose(x, y, atol=1e-3)) | np.isnan(t)


def ok_negated(r: One, free) -> One:
    return np.logical_not(free) * r


def bad_greater(x: M, t: S):
    return np.greater_equal(x, t)  # error: [dimension]


def bad_close(x: M, km: Km):
    return np.allclose(x, km)  # error: [scale]


def bad_member(x: M, km: Km):
    return np.isin(x, km)  # error: [scale]


def ok_bins(x: M, y: M, d: Length) -> One:
    return np.searchsorted(x, y, side="left") + np.digitize(x, bins=[0, d])


def bad_bins(x: M, t: S):
    return np.digitize(x, t)  # error: [dimension]


def ok_where(x: M, y: M, t: S, free) -> M:
    return np.where(t > 0, x, np.nan) * np.where(free, 1, 2) + y[np.where(t > 0)]


def bad_where(x: M, t: S):
    return np.where(t > 0, x, t)  # error: [dimension]


def unk_where(x: M, t: S) -> M:
    return np.where(t > 0, x, np.roots(t))  # unknown: [unsupported-operation]


def ok_select(x: M, y: M, t: S) -> M:
    return np.select([t < 0, t > 0], [x, y], default=0)


def bad_select(x: M, t: S):
    return np.select([t < 0], [x], t)  # error: [dimension]


def unk_select(x: M, t: S, free) -> M:
    return np.select([t < 0], free) * x  # unknown: [unsupported-operation]


def ok_piecewise(x: M) -> M:
    return np.piecewise(x, [x < 0, x > 1], [0, lambda it: 2 * it, np.abs])


def bad_piecewise(x: M):
    return np.piecewise(x, [x < 0], [np.square, np.abs])  # error: [dimension]


def unk_piecewise(x: M, free) -> M:
    return np.piecewise(x, [x < 0], free)  # unknown: [unsupported-operation]


def ok_filled(x: M, d: Length) -> M:
    return np.nan_to_num(x, nan=0.0, posinf=d)


def bad_filled(x: M, dt: Time):
    return np.nan_to_num(x, nan=dt)  # error: [dimension]


def ok_types(x: M, d: Length) -> M:
    return x.astype(np.float32) + np.asarray(x, dtype=float) + np.float64(d) + x.real.copy()


def bad_as_flags(x: M) -> M:
    return x.astype(bool)  # error: [dimension]


def bad_made_as_flags(x: M) -> M:
    return np.array(x, dtype="bool")  # error: [dimension]


def bad_as_duration(t: S) -> S:
    return t.astype("timedelta64[ms]")  # error: [scale]


def unk_as_bits(x: M) -> M:
    return x.view(np.int64)  # unknown: [unsupported-operation]


def unk_converted_by_pint(x: M) -> M:
    return x.to("km")  # unknown: [unsupported-operation]


def unk_array_of_text(x: M) -> M:
    return np.array("1") * x  # unknown: [unsupported-operation]


def ok_out(x: M, t: S) -> Mps:
    return np.divide(x, t, out=np.zeros_like(x), where=t != 0)


def bad_out_in_part(x: M, y: M, t: S):
    return np.divide(x, t, out=y, where=t != 0)  # error: [dimension]


def bad_out_is_changed(x: M, t: S) -> M:
    np.divide(x, t, out=x)
    return x  # error: [dimension]


def ok_out_is_filled(x: M, t: S, n: int) -> Mps:
    made = np.empty(n)
    np.divide(x, t, out=made)
    return made


def bad_out_is_a_slice(x: M, t: S) -> M:
    np.multiply(x[1:], t, out=x[1:])  # error: [dimension]
    return x


def bad_out_has_another_name(x: M, t: S) -> M:
    alias = x
    np.divide(x, t, out=x)
    return alias  # error: [dimension]


def unk_positional_out(x: M, y: M, t: S) -> M:
    np.divide(x, t, y)  # unknown: [unsupported-operation]
    return y


def ok_out_has_columns(rows: Rows) -> Rows:
    np.multiply(rows, 2, out=rows)
    return rows


def bad_fill(x: M, dt: Time) -> M:
    x.fill(dt)  # error: [dimension]
    return x


def bad_fill_columns(rows: Rows, dt: Time) -> Rows:
    rows.fill(dt)
    return rows  # error: [dimension]


def ok_copied_into(t: S, n: int) -> S:
    made = np.empty(n)
    np.copyto(made, t)
    return made


def ok_put(x: M, y: M, d: Length) -> M:
    np.putmask(x, x < 0, y)
    return np.insert(x, 0, d)


def bad_put(x: M, t: S) -> None:
    np.put(x, [0], t)  # error: [dimension]


def bad_inserted(x: M, dt: Time):
    return np.insert(x, 0, dt)  # error: [dimension]


def bad_changed_at(x: M, t: S) -> M:
    np.add.at(x, [0], t)  # error: [dimension]
    return x


def bad_changed_by_another_name(n: int, d: Length, dt: Time) -> M:
    made = np.full(n, d)
    alias = made
    alias += dt  # error: [dimension]
    return made


def bad_scaled_by_another_name(d: Length, dt: Time) -> M:
    made = np.linspace(0, d)
    alias = made
    alias *= dt
    return made  # error: [dimension]


def unk_extra_keyword(x: M, t: S) -> M:
    return np.sum(x, scale=t)  # unknown: [unsupported-operation]


def ok_jax(x: M, t: S) -> M:
    return jax.jit(jnp.abs)(x) + jnp.where(t > 0, x, 0) + jax.nn.relu(jax.lax.stop_gradient(x))


def ok_jax_updates(x: M, d: Length) -> M:
    return x.at[0].set(d).at[1].add(d).at[2].multiply(2)


def bad_jax_set(x: M, dt: Time):
    return x.at[0].set(dt)  # error: [dimension]


def bad_jax_multiply(x: M, dt: Time):
    return x.at[0].multiply(dt)  # error: [dimension]


def ok_jax_column(t: S, rows: Rows) -> Rows:
    return rows.at[:, 1].set(t)


def unk_set(x: M, d: Length) -> M:
    return x.set(d)  # unknown: [unsupported-operation]


def ok_tiny(x: M, xs: list[Length]) -> M:
    return np.maximum(x, np.finfo(x.dtype).tiny) + np.fromiter(xs, float)


def ok_masked(x: M, t: S) -> M:
    return np.ma.masked_where(t > 0, x).filled(0) + np.ma.masked_invalid(x)


def ok_conversion_as_array(x: M) -> Km:
    return np.divide(x, np.float64(1000))


def bad_jax_gradient(x: M) -> M:
    return jax.grad(jnp.sum)(x)  # error: [dimension]
