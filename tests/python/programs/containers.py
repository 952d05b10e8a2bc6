"""Containers that are filled in place, callbacks, defaults and operators of objects."""

import bisect
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from .units import Km, M, Metres, Mps, S

FAR: Km = 5.0


@dataclass
class Point:
    x: M
    y: M

    def __sub__(self, other):
        # unknown: [unsupported-operation]
        # unknown: [unsupported-operation]
        return Point(self.x - other.x, self.y - other.y)

    def __rmul__(self, factor):
        return Point(self.x * factor, self.y * factor)  # error: [dimension]  # error: [dimension]

    def __iadd__(self, step):
        self.x += step  # error: [scale]
        return self

    def __neg__(self):
        return -1 * self

    def __abs__(self):
        return math.hypot(self.x, self.y)


def ok_operators(a: Point, b: Point, t: S) -> Mps:
    return abs(-a - 2 * b) / t


def bad_operator(a: Point, t: S):
    return t * a


def bad_operator_in_place(a: Point, d: Km):
    a += d


def unk_operator(a: Point, b: Point) -> M:
    return (a + b).x  # unknown: [unsupported-operation]


def ok_appended(out: list[M], d: Km):
    out.append(d * 1000)


def bad_appended(out: list[M], d: Km):
    out.append(d)  # error: [scale]


def bad_extended(d: Km):
    out: list[M] = []
    out += [d]  # error: [scale]


def bad_stored(out: dict[str, M], d: Km):
    out["far"] = d  # error: [scale]


def bad_updated(out: dict[str, M], d: Km):
    out.update(far=d)  # error: [scale]


def bad_filled(out: Metres, d: Km):
    out[:] = d  # error: [scale]


def ok_totals(legs: list[tuple[str, Km]]) -> dict[str, M]:
    totals = defaultdict(float)
    for name, length in legs:
        totals[name] += length * 1000
    return dict(totals)


def bad_totals(legs: list[tuple[str, Km]]) -> dict[str, M]:
    totals = Counter()
    for name, length in legs:
        totals[name] += length
    return totals  # error: [scale]


def ok_grouped(legs: list[tuple[str, M]]) -> dict[str, Km]:
    found = {}
    for name, length in legs:
        found.setdefault(name, []).append(length)
    return {name: sum(it) / 1000 for name, it in found.items()}


def bad_grouped(legs: list[tuple[str, M]]) -> dict[str, Km]:
    found = defaultdict(list)
    for name, length in legs:
        found[name].append(length)
    return {name: sum(it) for name, it in found.items()}  # error: [scale]


def ok_history(legs: list[tuple[M, S]]) -> Mps:
    found = defaultdict(list)
    for d, t in legs:
        found["d"].append(d)
        found["t"].append(t)
    return sum(found["d"]) / sum(found["t"])


def bad_any_entry(d: M, t: S, name: str) -> M:
    found = defaultdict(list)
    found["d"].append(d)
    found[name].append(t)  # error: [dimension]
    return max(found["d"])


def unk_last_of_any_entry(d: M, t: S, name: str) -> M:
    found = defaultdict(list)
    found["d"].append(d)
    found[name].append(t)
    return found["d"][-1]  # unknown: [unmodelled-statement]


def ok_searched(marks: list[M], d: Km) -> M:
    return heapq.nlargest(3, marks)[bisect.bisect(marks, d * 1000)]


def bad_searched(marks: list[M], d: Km):
    return bisect.bisect_left(marks, d)  # error: [scale]


def bad_member(marks: list[M], d: Km):
    return d in marks  # error: [scale]


def bad_captured(d: M):
    match d:
        case length if length > FAR:  # error: [scale]
            return 1


def ok_default(limit: Km = FAR) -> Km:
    return limit


def bad_default(limit: M = FAR) -> M:  # error: [scale]
    return limit


def ok_callback(height: Callable[[S], M], tell: Callable[[M], None], t: S) -> Km:
    tell(height(t))
    return height(2 * t) / 1000  # error: [dimension]


def bad_callback(height: Callable[[S], M], d: M) -> M:
    return height(d)  # error: [dimension]


def bad_function_given(t: S) -> Km:
    return ok_callback(lambda it: it, print, t)  # error: [dimension]


def bad_set_by_default(d: M, t: S, is_known: bool) -> M:
    found = {"d": d} if is_known else {}
    return found.setdefault("d", t)  # error: [dimension]


def bad_annotated_variable_replaced(d: Km):
    gap: M = 0.0
    gap = d  # error: [scale]
    return 2 * gap


def ok_annotated_variable_converted(d: Km) -> M:
    gap: Km = d
    gap = in_metres(gap)
    return 2 * gap


def in_metres(d: Km) -> M:
    return d * 1000
