"""The rules of builtins, and of the rest of the standard library."""

import collections
import copy
import dataclasses
import functools
import itertools
import math
import operator
import random
import statistics
import time
import warnings
from typing import Annotated

import numpy as np

M = Annotated[np.ndarray, "m"]
S = Annotated[np.ndarray, "s"]
Mps = Annotated[np.ndarray, "m/s"]
One = Annotated[np.ndarray, "1"]
Deg = Annotated[np.ndarray, "deg"]
M2 = Annotated[np.ndarray, "m^2"]
Ms = Annotated[np.ndarray, "m*s"]
Length = Annotated[float, "m"]
Time = Annotated[float, "s"]
Rows = Annotated[np.ndarray, ["m", "s"]]


@dataclasses.dataclass
class Body:
    size: Length
    age: Time


def ok_same(d: Length) -> M:
    return abs(d) + round(d, 2) + float(d) + int(d) + math.fabs(d) + math.floor(d) + math.ceil(d)


def ok_signs(d: Length, dt: Time) -> M:
    return math.copysign(d, dt) + math.trunc(d) + math.fmod(d, d) + math.hypot(d, d, 1)


def bad_hypot(d: Length, dt: Time):
    return math.hypot(d, dt)  # error: [dimension]


def ok_powers(d: Length) -> M:
    return math.sqrt(d * d) + math.cbrt(pow(d, 3)) + math.pow(d, 2) / d


def ok_plain(n: int, d: Length) -> One:
    return math.log(d / d, 2) + math.atan2(d, d) + math.comb(n, 2) + math.erf(1) + math.exp(n)


def bad_logarithm(d: Length):
    return math.log(2, d)  # error: [dimension]


def bad_atan2(d: Length, dt: Time):
    return math.atan2(d, dt)  # error: [dimension]


def ok_angles(deg: Deg) -> Deg:
    return math.degrees(math.asin(math.sin(math.radians(deg)) * math.cos(math.radians(30))))


def ok_divmod(d: Length) -> tuple[One, M]:
    return divmod(d, d)


def ok_close(d: Length, dt: Time) -> bool:
    return math.isclose(d, d, rel_tol=1e-9, abs_tol=d) and math.isfinite(dt)


def bad_close(d: Length, dt: Time) -> bool:
    return math.isclose(d, d, abs_tol=dt)  # error: [dimension]


def ok_special_numbers(d: Length) -> M:
    return min(d, float("inf")) * int(2.5) * float(2)


def warn_parsed(d: Length) -> M:
    return d * float("100")  # warning: [needless-conversion]


def ok_extremes(xs: list[Length], d: Length) -> M:
    return max(xs) - min(d, 0) + max([d, d]) + max(xs, default=d) + min(xs, key=abs)


def bad_extremes(d: Length, dt: Time):
    return max(d, dt)  # error: [dimension]


def bad_default(xs: list[Length], dt: Time):
    return min(xs, default=dt)  # error: [dimension]


def ok_keyed(xs: list[Length], ts: list[Time]) -> S:
    return max(zip(xs, ts, strict=True), key=lambda it: it[0])[1]


def ok_sums(xs: list[Length], d: Length) -> M:
    return sum(xs) + sum([d, d], d) + math.fsum(xs) + sum(xs, start=0) * sum(1 for _ in xs)


def bad_start(xs: list[Length], dt: Time):
    return sum(xs, dt)  # error: [dimension]


def ok_product(d: Length, dt: Time) -> Ms:
    return math.prod([d, dt])


def unk_product(xs: list[Length]):
    return math.prod(xs)  # unknown: [unsupported-operation]


def ok_distance(d: Length) -> M:
    return math.dist((d, d), (0, d))


def bad_distance(d: Length, dt: Time):
    return math.dist((d, d), (d, dt))  # error: [dimension]


def ok_averages(xs: list[Length], ts: list[Time]) -> M:
    return statistics.mean(xs) + statistics.fmean(xs, ts) + statistics.median(xs)


def ok_other_averages(xs: list[Length]) -> M:
    return statistics.harmonic_mean(xs) + statistics.quantiles(xs)[0] + statistics.mode(xs)


def ok_spread(xs: list[Length], d: Length) -> M2:
    return statistics.variance(xs, d) + statistics.pstdev(xs, mu=d) ** 2


def bad_centre(xs: list[Length], dt: Time):
    return statistics.stdev(xs, dt)  # error: [dimension]


def ok_covariance(xs: list[Length], ts: list[Time]) -> Ms:
    return statistics.covariance(xs, ts) * statistics.correlation(xs, ts)


def ok_regression(xs: list[Length], ts: list[Time], dt: Time) -> M:
    fit = statistics.linear_regression(ts, xs)
    return fit.slope * dt + fit.intercept


def ok_order(xs: list[Length], d: Length) -> M:
    return sorted(xs, key=abs)[0] + next(reversed(xs)) + next(iter(set(xs)), d)


def ok_reversed(d: Length, dt: Time) -> S:
    return next(iter(list(reversed([d, dt]))[:1]))


def bad_sorted(d: Length, dt: Time) -> M:
    return sorted([d, dt])[0]  # error: [dimension]


def ok_filtered(xs: list[Length], d: Length) -> M:
    return sum(filter(lambda it: it > d, xs)) + sum(itertools.islice(xs, 3))


def bad_filtered(xs: list[Length], dt: Time):
    return list(filter(lambda it: it > dt, xs))  # error: [dimension]


def ok_zipped(xs: list[Length], ts: list[Time]) -> Mps:
    return sum(a / b for a, b in zip(xs, ts, strict=True))


def ok_zipped_row(rows: Rows, d: Length, dt: Time) -> One:
    return sum(a / b for a, b in zip(rows, (d, dt), strict=True))


def ok_numbered(xs: list[Length], d: Length) -> M:
    return sum(i * a for i, a in enumerate(xs)) + sum(i * a for i, a in enumerate([d, d], 1))


def ok_pairs(xs: list[Length]) -> M:
    return sum(b - a for a, b in itertools.pairwise(xs))


def ok_chained(xs: list[Length], d: Length) -> M:
    return max(itertools.accumulate(itertools.chain(xs, [d])))


def bad_chained(xs: list[Length], ts: list[Time]) -> M:
    return max(itertools.chain(xs, ts))  # error: [dimension]


def ok_counted(n: int, xs: list[Length], d: Length) -> M:
    return sum(d * i for i in range(n)) + sum(d * i for i in range(3)) / len(xs) * len([d])


def ok_mapped(xs: list[Length], ts: list[Time]) -> Mps:
    return sum(map(operator.truediv, xs, ts))


def ok_operators(d: Length) -> M:
    return operator.add(d, operator.neg(d)) + operator.sub(d, operator.mul(d, 2))


def ok_operator_on_lists(d: Length, dt: Time) -> S:
    return operator.add([d], [dt])[1]


def ok_dict(d: Length, dt: Time) -> Mps:
    made = dict(zip(("a", "b"), (d, dt), strict=True), c=d)
    return dict(made)["c"] / made.get("b")


def ok_dict_of_any_keys(xs: list[Length], free) -> M:
    return dict(zip(free, xs, strict=True))["a"]


def unk_dict_of_no_pairs(xs: list[Length]) -> M:
    return dict(xs)["a"]  # unknown: [unsupported-operation]


def ok_views(parts: dict[str, Length]) -> M:
    return sum(parts.values()) + sum(it for _, it in parts.items()) * len(parts.keys())


def bad_values(d: Length, dt: Time) -> M:
    return sum({"a": d, "b": dt}.values())  # error: [dimension]


def unk_values_of_no_mapping(xs: list[Length]) -> M:
    return sum(xs.values())  # unknown: [unsupported-operation]


def ok_missing_key(d: Length, dt: Time) -> S:
    return {"a": d}.get("b", dt)


def bad_get(dt: Time, parts: dict[str, Length]) -> M:
    return parts.get("a", dt)  # error: [dimension]


def ok_popped(xs: list[Length], d: Length, dt: Time) -> M:
    made = {"a": d, "b": dt}
    made.pop("b")
    return sum(made.values()) + xs.pop()


def ok_updated(d: Length, dt: Time) -> S:
    made = {"a": d}
    made.update({"a": dt}, b=dt)
    return sum(made.values())


def ok_updated_from_mapping(d: Length, parts: dict[str, Length]) -> M:
    made = {"a": d}
    made.update(parts)
    return made["a"]


def ok_grown(xs: list[Length], d: Length) -> M:
    made = []
    made.append(d)
    made.extend(xs)
    made.insert(0, d)
    made.sort(key=abs)
    return made[0]


def bad_grown(xs: list[Length], dt: Time) -> M:
    xs.append(dt)  # error: [dimension]
    return sum(xs)


def bad_set(dt: Time) -> M:
    made = set()
    made.add(dt)
    return sum(made)  # error: [dimension]


def bad_reordered(d: Length, dt: Time) -> M:
    made = [d, dt]
    made.reverse()
    return made[0]  # error: [dimension]


def ok_queue(d: Length, dt: Time) -> M:
    made = collections.deque([d, dt])
    return made.popleft()


def unk_changed_without_rule(dt: Time, parts: dict[str, Length]) -> M:
    parts.absorb("a", dt)  # unknown: [unsupported-operation]
    return parts["a"]


def ok_repeated(n: int, d: Length) -> M:
    return ([d] * n + [d] * 2)[0]


def ok_text(n: int, d: Length, dt: Time) -> str:
    print(d, end="")
    warnings.warn(repr(d), stacklevel=1)
    return ", ".join([str(d), format(dt, "g")]) + "-" * n


def unk_text_as_number(d: Length, dt: Time):
    return str(dt) + d  # unknown: [unsupported-operation]


def ok_attributes(d: Length, body: Body) -> Mps:
    return getattr(body, "size", d) / dataclasses.replace(body, size=d).age


def bad_replaced(dt: Time, body: Body):
    return dataclasses.replace(body, size=dt)  # error: [dimension]


def unk_replaced(d: Length, free) -> M:
    # unknown: [unmodelled-call]
    # unknown: [unsupported-operation]
    return dataclasses.replace(free, size=d).size * free.mass


def unk_any_attribute(free, body: Body) -> M:
    return getattr(body, free)  # unknown: [unmodelled-statement]


def ok_partial(d: Length, dt: Time) -> Mps:
    return functools.partial(operator.truediv, d)(dt)


def ok_random(xs: list[Length], d: Length) -> M:
    return random.uniform(0, d) + random.gauss(d, d) * random.random() + random.choice(xs)


def bad_random(d: Length, dt: Time):
    return random.gauss(d, dt)  # error: [dimension]


def ok_copies(xs: list[Length], d: Length) -> M:
    return copy.copy(d) + copy.deepcopy(xs)[0]


def ok_clock(d: Length, dt: Time, free) -> Mps:
    time.sleep(dt)
    return d / (time.monotonic() - dt + free.total_seconds())


def bad_clock(dt: Time):
    return time.time_ns() - dt  # error: [scale]


def bad_sleep(d: Length) -> None:
    time.sleep(d)  # error: [dimension]


def ok_folded(xs: list[Length], dt: Time) -> Ms:
    return functools.reduce(operator.add, xs, 0) * functools.reduce(operator.mul, [dt, 2])


def bad_folded(xs: list[Length]) -> M:
    return functools.reduce(operator.mul, xs)  # error: [dimension]
