"""The rules of functions that make, join, index and rearrange arrays."""

from typing import Annotated

import numpy as np

M = Annotated[np.ndarray, "m"]
S = Annotated[np.ndarray, "s"]
Mps = Annotated[np.ndarray, "m/s"]
Length = Annotated[float, "m"]
Time = Annotated[float, "s"]
Rows = Annotated[np.ndarray, ["m", "s"]]
Swapped = Annotated[np.ndarray, ["s", "m"]]
Wide = Annotated[np.ndarray, ["m", "s", "m/s"]]


def ok_blank(x: M, t: S, d: Length) -> M:
    return x + np.zeros(3) + np.ones_like(t) * np.full((2, 2), d) + np.eye(2) @ x


def ok_blank_columns(n: int, rows: Rows, d: Length, dt: Time) -> Rows:
    return np.zeros_like(rows) + np.full((n, 2), [d, dt]) + np.full_like(rows, [d, dt])


def bad_full(x: M, dt: Time) -> M:
    return np.full_like(x, fill_value=dt)  # error: [dimension]


def ok_filled_by_column(x: M, t: S, n: int) -> Rows:
    made = np.empty((n, 2))
    made[:, 0] = x
    made[:, 1] = t
    return made


def bad_filled_by_column(x: M, n: int) -> Rows:
    made = np.empty((n, 2))
    made[:, 1] = x
    return made  # error: [dimension]


def ok_spaced(n: int, dt: Time) -> S:
    return np.linspace(0, dt, num=n) + np.arange(0, 10, dt) + np.arange(n) * dt * np.logspace(0, 1)


def bad_spaced(d: Length, dt: Time):
    return np.linspace(d, dt)  # error: [dimension]


def bad_step(d: Length, dt: Time):
    return np.arange(0, d, step=dt)  # error: [dimension]


def unk_spaced_with_step(n: int, d: Length):
    return np.linspace(0, d, n, True, True)  # unknown: [unsupported-operation]


def ok_random(n: int, d: Length) -> M:
    rng = np.random.default_rng(0)
    return rng.normal(d, d, n) + rng.uniform(high=d) * rng.random() * rng.normal()


def bad_random(d: Length, dt: Time):
    return np.random.normal(loc=d, scale=dt)  # error: [dimension]


def ok_rearranged(x: M) -> M:
    return x.reshape(-1, 1).ravel() + np.roll(x, 1) + np.tile(x, 2) + np.sort(x) + x.flat[0]


def ok_rows_rearranged(rows: Rows) -> Rows:
    return np.flip(rows, axis=0) + rows.reshape((-1, 2)) + np.squeeze(rows)


def ok_one_row(d: Length, dt: Time) -> Rows:
    return np.expand_dims(np.array([d, dt]), 0) + np.atleast_2d(np.array([d, dt]))


def ok_one_row_reshaped(d: Length, dt: Time) -> Rows:
    return np.array([d, dt]).reshape(1, -1) + np.array([d, dt])[None]


def not_row_flipped(d: Length, dt: Time) -> Rows:
    return np.flip(np.array([d, dt]), axis=0)


def unk_columns_flipped(rows: Rows) -> Rows:
    return np.flip(rows, axis=1)  # unknown: [unsupported-operation]


def unk_flattened(rows: Rows) -> M:
    return rows.flatten()  # unknown: [unsupported-operation]


def unk_unique_with_indices(x: M) -> M:
    return np.unique(x, True)[1]  # unknown: [unsupported-operation]


def ok_sorted_in_place(rows: Rows) -> Rows:
    rows.sort(axis=0)
    return rows


def unk_columns_sorted_in_place(rows: Rows) -> Rows:
    rows.sort()  # unknown: [unsupported-operation]
    return rows


def ok_padded(x: M, d: Length) -> M:
    return np.pad(x, 1, mode="constant", constant_values=d)


def bad_padded(x: M, dt: Time):
    return np.pad(x, 1, constant_values=dt)  # error: [dimension]


def ok_transposed(t: S, rows: Rows) -> Mps:
    return rows.T[0] / np.transpose(rows)[1] + rows.swapaxes(0, 1).T[:, 0] / t


def ok_vector_transposed(d: Length, dt: Time) -> S:
    return np.array([d, dt]).T[1]


def ok_matrix_transposed(d: Length, dt: Time) -> S:
    return np.array([[d, d], [dt, dt]]).T[0, 1]


def unk_not_transposed(rows: Rows) -> M:
    return np.transpose(rows, (0, 1))[0]  # unknown: [unsupported-operation]


def ok_stacked(x: M, t: S) -> Rows:
    return np.stack([x, t], axis=1) + np.stack((x, t)).T + np.vstack([x, t]).T


def ok_stacked_rows(rows: Rows, d: Length, dt: Time) -> Rows:
    return np.stack([rows, rows]) + np.vstack([rows, [d, dt]])


def ok_stacked_list(x: M, y: M, n: int, xs: list[Length]) -> M:
    return np.stack(xs) + np.stack(xs, axis=1) + np.stack([x, y], axis=n) + np.vstack(x)


def bad_stacked_rows(rows: Rows, d: Length, dt: Time):
    return np.vstack([rows, [dt, d]])  # error: [dimension]


def ok_beside(v: Mps, rows: Rows) -> Wide:
    return np.column_stack([rows, v]) + np.hstack([rows, v[:, None]])


def ok_joined(x: M, y: M, xs: list[Length], d: Length) -> M:
    return np.concatenate([x, y]) + np.append(x, d) + np.concatenate(xs) + np.hstack([x, y])


def ok_joined_rows(rows: Rows) -> Rows:
    return np.concatenate([rows, rows], axis=0)


def ok_joined_vectors(d: Length, dt: Time) -> Wide:
    return np.concatenate([np.array([d, dt]), np.array([d / dt])])


def bad_joined(x: M, t: S):
    return np.concatenate([x, t])  # error: [dimension]


def bad_appended(x: M, dt: Time):
    return np.append(x, values=dt)  # error: [dimension]


def bad_joined_on_any_axis(x: M, t: S, n: int):
    return np.concatenate([x, t], axis=n)  # error: [dimension]


def ok_split(v: Mps, rows: Rows) -> Mps:
    a, b = np.split(rows, 2, axis=1)
    return a / b + np.array_split(v, 3)[0]


def unk_split_unevenly(rows: Rows) -> M:
    return np.hsplit(rows, [1])[0]  # unknown: [unsupported-operation]


def ok_grid(x: M, t: S) -> Mps:
    a, b = np.meshgrid(x, t, indexing="ij")
    return a / b


def ok_picked(t: S, rows: Rows) -> Swapped:
    return rows[:, [1, 0]] + rows[:, ::-1] + rows[t > 0][:, ::-1]


def ok_rows_picked(n: int, rows: Rows) -> Rows:
    return rows[0, :] + rows[1:, ...] + rows[n] + rows[5:]


def bad_any_column(n: int, rows: Rows) -> M:
    return rows[:, n]  # error: [dimension]


def unk_rows_or_columns(rows: Rows) -> Rows:
    return rows[:-1]  # unknown: [unsupported-operation]


def ok_stored(t: S, rows: Rows, d: Length, dt: Time) -> Rows:
    rows[t > 0, 0] = d
    rows[:, 1:] = t
    rows[0, :] = [d, dt]
    return rows


def bad_stored(rows: Rows, dt: Time) -> None:
    rows[0, 0] = dt  # error: [dimension]


def bad_stored_anywhere(x: M, n: int, dt: Time) -> None:
    x[n] = dt  # error: [dimension]


def ok_stored_in_list(n: int, xs: list[Length], d: Length) -> M:
    xs[n] = d
    xs[1:] = [d]
    return xs[0]


def ok_as_lists(rows: Rows, xs: list[Length], d: Length, dt: Time) -> S:
    return rows.tolist()[1] + tuple(rows)[1] + np.array([(d, dt) for _ in xs])[:, 1]


def ok_rows_repeated(n: int, rows: Rows, d: Length, dt: Time) -> Rows:
    return np.tile(np.array([d, dt]), (n, 1)) + np.repeat(rows, 2, 0) + np.flipud(rows)


def unk_columns_rolled(rows: Rows) -> Rows:
    return np.roll(rows, 1, 1)  # unknown: [unsupported-operation]


def ok_joined_by_subscript(x: M, t: S) -> Rows:
    return np.c_[np.r_[0, x], t]


def unk_range_by_subscript(x: M, d: Length) -> M:
    return x * np.r_[0:d]  # unknown: [unsupported-operation]


def ok_stacked_at_any_rank(x: M, t: S) -> S:
    last, second = np.stack([x, t], axis=-1), np.stack([x, t], axis=1)
    return last[..., 1] + last.T[1] + second[:, 1]


def unk_last_axis_by_position(x: M, t: S) -> S:
    return np.stack([x, t], axis=-1)[:, 1]  # unknown: [unsupported-operation]


def unk_second_axis_as_last(x: M, t: S) -> S:
    return np.stack([x, t], axis=1)[..., 1]  # unknown: [unsupported-operation]


def unk_second_axis_transposed(x: M, t: S) -> S:
    return np.stack([x, t], axis=1).T[1]  # unknown: [unsupported-operation]


def unk_stack_reduced(x: M, t: S) -> S:
    return np.stack([x, t], axis=-1).mean(axis=0)[1]  # unknown: [unsupported-operation]


def unk_stack_scaled(x: M, t: S) -> S:
    return (2 * np.stack([x, t], axis=-1))[0][1]  # unknown: [unsupported-operation]


def unk_stack_unpacked(x: M, t: S) -> list[S]:
    return [time for _, time in np.stack([x, t], axis=-1)]  # unknown: [unsupported-operation]


def unk_stack_joined(x: M, t: S) -> S:
    pairs = np.stack([x, t], axis=-1)
    return np.concatenate([pairs, pairs])[:, 1]  # unknown: [unsupported-operation]


def unk_stack_on_one_branch(x: M, t: S, pairs: Annotated[np.ndarray, ["m", "s"]], old: bool) -> S:
    return (pairs if old else np.stack([x, t], axis=-1))[:, 1]  # unknown: [unsupported-operation]


def unk_stack_stored_in(x: M, t: S) -> M:
    pairs = np.stack([x, t], axis=-1)
    pairs[:, 1] = x  # unknown: [unsupported-operation]
    return pairs[..., 1]


def ok_rows_reversed(pairs: Annotated[np.ndarray, ["m", "s"]]) -> M:
    return pairs[::-1][:, 0]


def bad_rows_reversed(pairs: Annotated[np.ndarray, ["m", "s"]]) -> S:
    return pairs[::-1][:, 0]  # error: [dimension]


def unk_columns_say_nothing_of_the_rank(x: M, t: S) -> S:
    pairs: Rows = np.stack([x, t], axis=-1)
    return pairs[:, 1]  # unknown: [unsupported-operation]


def unk_list_transposed(x: M, t: S) -> S:
    return np.array([x, t]).T[:, 1]  # unknown: [unsupported-operation]


def ok_list_transposed(x: M, t: S) -> S:
    return np.array([x, t]).T[..., 1]
