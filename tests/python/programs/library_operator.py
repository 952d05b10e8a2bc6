"""The functions of the `operator` module."""

import operator

from .units import M, S


def ok_remainder(whole: M, part: M) -> M:
    return operator.mod(whole, part)


def bad_remainder(d: M, t: S) -> M:
    return operator.mod(d, t)  # error: [dimension]


def bad_power(d: M) -> M:
    return operator.pow(d, 2)  # error: [dimension]


def ok_several_keys(d: M, t: S) -> tuple[S, M]:
    return operator.itemgetter(1, 0)((d, t))


def bad_several_keys(d: M, t: S) -> tuple[M, S]:
    return operator.itemgetter(1, 0)((d, t))  # error: [dimension]


def bad_stored(d: M, t: S) -> M:
    lengths = [d]
    operator.setitem(lengths, 0, t)
    return operator.getitem(lengths, 0)  # error: [dimension]
