"""Branches, loops and the other statements."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np

from .units import Celsius, G, Km, Kph, M, Metres, Mps, One, S

LIMIT: Mps = 30.0


def ok_rebound(v: Kph) -> Mps:
    v = v / 3.6
    return abs(v)


def ok_in_place(v: Kph) -> Mps:
    v /= 3.6
    return v


def bad_sides_differ(d: M, t: S, flag: bool):
    x = t
    if flag:  # error: [dimension]
        x = d
    return x


def ok_sides_differ_unused(d: M, t: S, flag: bool) -> M:
    if flag:
        x = d
        print(x)
    else:
        x = t
        print(x)
    return d


def ok_chain(d: M, far: Km) -> M:
    if d > 5:
        x = d
    elif d < 0:
        raise ValueError("negative")
    elif far > 1:
        x = far * 1000
    else:
        x = 0.0
    return x


def bad_early_return(d: M, t: S) -> M:
    if d > 0:
        return t  # error: [dimension]
    return d


def bad_test(d: M, far: Km) -> M:
    return d if d > far else 2 * d  # error: [scale]


def bad_chained_test(d: M, t: S) -> M:
    assert 0 < d < t  # error: [dimension]
    return d


def bad_or(d: M, t: S):
    return d or t  # error: [dimension]


def ok_default_none(d: M, other: M | None = None) -> M:
    if other is None:
        other = d
    return d + other


def ok_euler(v: Mps, dt: S, steps: int) -> M:
    x = 0.0
    for _ in range(steps):
        v = v - G * dt
        x += v * dt
    return x


def bad_euler(v: Mps, dt: S, steps: int) -> M:
    x = 0.0
    for _ in range(steps):
        v = v - G  # error: [dimension]
        x += v * dt
    return x


def bad_growing(d: M, steps: int):
    x = d
    for _ in range(steps):  # error: [dimension]
        x = x * d  # error: [dimension]
    return x


def bad_growing_from_one(d: M, steps: int):
    x = 1.0
    for _ in range(steps):  # error: [dimension]
        x *= d  # error: [dimension]
    return x


def ok_compound(rate: One, d: M, steps: int) -> M:
    gain = 1.0
    for _ in range(steps):
        gain *= 1 + rate
    return gain * d


def not_converted_each_round(v: Kph, steps: int) -> Mps:
    for _ in range(steps):
        v = v / 3.6
    return v


def bad_second_round(d: M, t: S, steps: int) -> M:  # error: [dimension]
    a, b = d, d
    for _ in range(steps):
        a, b = b, t
    return a


def ok_temporary(d: Metres, t: S) -> Mps:
    x, best = t, 0.0
    print(x)
    for it in d:
        x = it / t
        best = max(best, x)
    return best


def ok_while(h: M, dt: S) -> S:
    t, v = 0.0, 0.0
    while h > 0:
        v += G * dt
        h -= v * dt
        t += dt
    return t


def ok_newton(area: Annotated[float, "m^2"], guess: M) -> M:
    while True:
        better = (guess + area / guess) / 2
        if abs(better - guess) < 1e-9:
            break
        guess = better
    return better


def bad_break(d: Metres, t: S) -> M:
    x = d[0]
    for it in d:  # error: [dimension]
        if it > 1:
            x = t
            break
    return x


def bad_continue(d: Metres, t: S) -> M:
    x = d[0]
    for it in d:  # error: [dimension]
        if it > 1:
            x = t
            continue
        x = it
    return x


def bad_loop_else(d: Metres, t: S) -> M:
    for it in d:  # error: [dimension]
        if it > 1:
            break
    else:
        it = t
    return it


def ok_collected(d: list[M], t: list[S]) -> list[Mps]:
    found = []
    for a, b in zip(d, t, strict=True):
        found.append(a / b)
    return found


def bad_collected(d: list[M], t: list[S]) -> list[Mps]:
    found = []
    for a, b in zip(d, t, strict=True):
        found.append(a * b)
    return found  # error: [dimension]


def ok_filled(v: Mps, dt: S, n: int) -> Metres:
    x = np.zeros(n)
    for i in range(1, n):
        x[i] = x[i - 1] + v * dt
    return x


def bad_filled(v: Mps, dt: S, n: int) -> Metres:
    x = np.zeros(n)
    for i in range(1, n):
        x[i] = x[i - 1] + v
    return x  # error: [dimension]


def ok_mean_by_hand(d: list[M]) -> M:
    total, count = 0, 0
    for it in d:
        total += it
        count += 1
    return total / count


def ok_mean_temperature(t: list[Celsius]) -> Celsius:
    return sum(t) / len(t)


def ok_smoothed(t: list[Celsius]) -> Celsius:
    level = t[0]
    for it in t:
        level = 0.9 * level + 0.1 * it
    return level


def ok_comprehensions(d: list[M], t: S) -> tuple[list[Mps], dict[str, M], M]:
    return [x / t for x in d if x > 0], {f"{x}": x for x in d}, math.sqrt(sum(x**2 for x in d))


def bad_comprehension_test(d: list[M], t: S) -> list[M]:
    return [x for x in d if x > t]  # error: [dimension]


def ok_unpacking(d: M, t: S) -> tuple[S, M]:
    first, *rest = d, t, d
    (a, b), c = rest, first
    return a, b + c


def bad_swapped(d: M, t: S) -> tuple[S, M]:
    return d, t  # error: [dimension]  # error: [dimension]


def ok_starred(d: list[M], more: M) -> M:
    first, *rest = [*d, more]
    return first + max(rest)


def ok_walrus(d: M, t: S) -> Mps:
    return v if (v := d / t) > LIMIT else LIMIT


def bad_handler(d: M, t: S) -> Mps:
    try:  # error: [dimension]
        v = d / t
    except ZeroDivisionError as error:
        print(error)
        v = d
    finally:
        print("done")
    return v


def ok_handler(d: M, t: S) -> Mps:
    try:
        return d / t
    except ZeroDivisionError:
        return math.inf


def ok_with(d: M, t: S) -> Mps:
    with np.errstate(divide="ignore"):
        return d / t


def unk_read(d: M, path: str) -> M:
    with open(path) as file:  # noqa: PTH123  # unknown: [unsupported-operation]
        return d + float(file.read())


def ok_match(d: M, far: Km, which: str) -> M:
    match which:
        case "near":
            return d
        case "far" if d > 0:
            return far * 1000
        case _:
            return 0.0


def bad_match(d: M, far: Km, which: str) -> M:
    match which:  # error: [scale]
        case "near":
            d = far
    return d


def ok_captured(d: M, what) -> M:
    match what:
        case [x]:
            return x
    return d


def ok_generator(d: list[M], t: S) -> Iterator[Mps]:
    for it in d:
        yield it / t
    yield from (LIMIT, LIMIT)


def bad_generator(d: list[M], t: S) -> Iterator[Mps]:
    yield from d  # error: [dimension]


async def ok_async(d: M, t: S) -> Mps:
    return d / t


def bad_local(d: M, t: S) -> M:
    v: Kph = d / t  # error: [scale]
    return v * t  # error: [scale]


def bad_declared_ahead(d: M, t: S) -> M:
    v: Kph
    v = d / t  # error: [scale]
    print(v)
    return d


def bad_global(v: Kph) -> None:
    global LIMIT
    LIMIT = v  # error: [scale]


def bad_nonlocal(d: M, t: S) -> M:
    x = d

    def change():
        nonlocal x
        x = t  # unknown: [unmodelled-statement]

    change()
    return x  # error: [dimension]


def not_aliased(d: Metres, t: S) -> Metres:
    same = d
    same /= t
    return d


def not_aliased_slice(d: Metres, t: S) -> Metres:
    same = d
    same[:] = d / t
    return d


def not_view(d: Metres, t: S) -> Metres:
    part = d[1:]
    part *= t
    return d


def ok_scalar_alias(d: M, t: S) -> M:
    same = d
    same /= t
    return d


def bad_shared_list(d: M, t: S) -> list[M]:
    first = [d]
    second = first
    second.append(t)
    return first  # error: [dimension]


def ok_deleted(d: M, t: S) -> M:
    found = {"d": d, "t": t, **{"e": d}}
    del found["t"]
    return sum(found.values())


def bad_deleted_entry(d: M, t: S) -> M:
    found = [d, t]
    del found[0]
    return found[0]  # error: [dimension]


def ok_inferred(d: M, t) -> Mps:
    return d / t


def open_inferred(d: M, a, b) -> Mps:  # underconstrained: [open-unit]
    return d / a / b


def ok_options(d: M, verbose=False, label="x", digits: int = 2) -> M:
    if verbose and label:
        print(f"{label}: {d:.1f}")
    return round(d, digits)


def bad_int_has_no_unit(d: M, n: int) -> M:
    return d + n  # error: [dimension]
