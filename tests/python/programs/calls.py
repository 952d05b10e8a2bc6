"""Helpers, imports and the escapes."""

from __future__ import annotations

import functools
import typing
from typing import Annotated, Final, NewType, Optional, TypedDict, cast

import elsewhere
import numpy as np

from . import units
from .units import Celsius, Km, Kph, M, Metres, Mps, One, S, ratio, to_mps

Length = NewType("Length", Annotated[float, "m"])
UNIT = "km/h"
HEIGHT: Final[M] = 2.0
TWICE = 2 * HEIGHT
LOADED: M = elsewhere.load()
UNDECLARED = elsewhere.load()  # unknown: [unsupported-operation]
TABLE = {"low": 0.5, "high": 2.0}


class Trip(TypedDict):
    length: M
    time: S


def ok_by_signature(v: Kph, t: S) -> M:
    return to_mps(v) * t


def bad_argument(v: Mps) -> Mps:
    return to_mps(speed=v)  # error: [scale]


def bad_result(v: Kph) -> Kph:
    return units.to_mps(v)  # error: [scale]


def ok_literal_argument(t: S) -> M:
    return to_mps(50) * t


def ok_generic(d: M, t: S) -> tuple[Mps, One]:
    return ratio(d, t), ratio(bottom=t, top=t)


def bad_generic(d: M, t: S) -> Mps:
    return ratio(t, d)  # error: [dimension]


def ok_local_import(v: Kph) -> Mps:
    from .units import to_mps as convert

    return convert(v)


def scaled(x, factor=1000, *more, offset=None, **rest):
    if offset is not None:
        x = x + offset  # error: [dimension]
    return x * factor


def ok_default_converts(d: Km) -> M:
    return scaled(d)


def bad_given_factor(d: Km) -> M:
    return scaled(d, 100)  # error: [scale]


def bad_keyword(d: Km, t: S) -> M:
    return scaled(*(d, 1000), **{"offset": t})


def unk_starred(d: Km, given) -> M:
    return scaled(d, **given)  # unknown: [unsupported-operation]


def unk_misfit(d: M) -> M:
    return ratio(d)  # unknown: [unsupported-operation]


def in_unit(length, unit="m"):
    if unit == "m":
        return length
    if unit in ("km", "kilometre"):
        return length / 1000
    raise ValueError(unit)


def ok_chosen_by_text(d: M) -> tuple[Km, M]:
    return in_unit(d, "km"), in_unit(d)


def bad_chosen_by_text(d: M) -> Km:
    return in_unit(d, "m")  # error: [scale]


def halved(x, really=True):
    return x / 2 if really else x * x


def ok_chosen_by_flag(d: M) -> M:
    return halved(d)


def ok_closure(d: M, t: S) -> Mps:
    def per(x):  # underconstrained: [open-unit]
        return x / t

    return (lambda y: per(y) + per(d))(d)


def ok_partial(d: M, t: S) -> Mps:
    return functools.partial(ratio, bottom=t)(d)


def unk_unruled(d: M) -> M:
    return elsewhere.smooth(d)  # unknown: [unsupported-operation]


def unk_unruled_compared(d: M) -> M:
    return d if d > elsewhere.limit() else -d  # unknown: [unsupported-operation]


def ok_unruled_annotated(d: M) -> M:
    smooth: M = elsewhere.smooth(d)
    return smooth


def unk_unruled_unused(d: M) -> M:
    elsewhere.log(d)  # unknown: [unmodelled-call]
    return d


def unk_callback(d: M, function) -> M:
    return function(d)  # unknown: [unsupported-operation]


def ok_constants(t: S) -> Mps:
    return (TWICE + LOADED) / t


def unk_constant(d: M) -> M:
    return d * UNDECLARED


def ok_table_of_numbers(d: M, key: str) -> M:
    return d * TABLE[key] * TABLE["low"]


def magnus(t: Celsius) -> Annotated[float, "hPa"]:  # unitsentinel: trust
    return 6.112 * np.exp(17.62 * t / (243.12 + t))


def ok_trusted(t: Celsius) -> Annotated[float, "Pa"]:
    return magnus(t) * 100


def bad_trusted_argument(t: Annotated[float, "K"]) -> Annotated[float, "hPa"]:
    return magnus(t)  # error: [offset]


# unitsentinel: trust
def ok_trusted_above(d: M, t: S) -> None:
    print(d + t)


def ok_cast(d: M) -> S:
    return cast(S, d) + typing.cast(Annotated[float, "s"], elsewhere.wait())


def bad_cast_without_unit(d: M) -> S:
    return cast(float, d)  # error: [dimension]


def ok_recursive(d: M, n: int) -> M:
    return d if n == 0 else ok_recursive(d / 2, n - 1)


def endless(x):
    return endless(x * x)  # unknown: [recursion]


def unk_recursive(d: M) -> M:
    return endless(d)


@elsewhere.changes
def decorated(x):
    return x


@functools.cache
def cached(x):
    return x


def unk_decorated(d: M) -> M:
    return decorated(d)  # unknown: [unsupported-operation]


def ok_cached(d: M) -> M:
    return cached(d)


def rescale_in_place(values, time):
    values /= time


def not_changed_by_helper(d: Metres, t: S) -> Metres:
    rescale_in_place(d, t)
    return d


def ok_spellings(
    a: Length,
    b: Optional[M],  # noqa: UP045
    c: "Annotated[float, 'm']",  # noqa: UP037
    v: Annotated[float, UNIT],
    name: Annotated[str, "who drives"],
    *rest: M,
) -> tuple[M, Kph]:
    return a + b + c + sum(rest), v


def ok_typed_dict(trip: Trip) -> Mps:
    return trip["length"] / trip["time"]


def bad_typed_dict(d: M, t: S) -> Trip:
    return {"length": t, "time": d}  # error: [dimension]


def ok_other_metadata(d: Annotated[float, elsewhere.Positive(), "m"]) -> M:
    return d


def outer(t: S):
    def ok_nested(d: M) -> Mps:
        return d / t

    def bad_nested(d: M) -> M:
        return d / t  # error: [dimension]

    return ok_nested, bad_nested
