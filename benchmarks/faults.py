"""Five kinds of bug, put into the serving side of random feature pipelines."""

import random
import tempfile
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import attrs

import unitsentinel as us

PIPELINES = 200
SOURCES = {
    "m/s": ("km/h", "mph", "m/s"),
    "m": ("km", "ft", "m"),
    "s": ("ms", "min", "s"),
    "Pa": ("hPa", "bar", "Pa"),
}
OUTCOMES = ("caught", "abstained", "warned", "missed", "false alarms")


@attrs.frozen
class Feature:
    """`min((x - centre) / spread, cap)`, after `x` is converted from `given` to `unit`."""

    label: str | None
    given: str
    unit: str
    centre: float
    spread: float
    spread_unit: str
    cap: int = 5
    is_commuted: bool = False
    is_reciprocal: bool = False


Pipeline = list[Feature]
Change = Callable[[Pipeline, random.Random], Pipeline]


def pipeline(rng: random.Random) -> Pipeline:
    """A speed, a temperature, and up to four more."""
    units = ["m/s", "degC", *rng.choices(list(SOURCES), k=rng.randrange(5))]
    given = ["m/s", "degC", *(rng.choice(SOURCES[it]) for it in units[2:])]
    return [
        Feature(
            source,
            source,
            unit,
            rng.randrange(3, 25),
            rng.randrange(31, 59),
            unit.replace("degC", "delta_K"),
        )
        for source, unit in zip(given, units, strict=True)
    ]


def as_graph(features: Pipeline, _: Path) -> us.Builder:
    b, terms = us.Builder(), []
    for at, it in enumerate(features):
        x = b.input(f"x{at}", it.label)
        x = (x if it.given == it.unit else x.to(it.unit)) - b.constant(it.centre, it.unit)
        spread = b.constant(it.spread, it.spread_unit)
        scaled = x * spread**-1 if it.is_reciprocal else x / spread
        terms.append(b.apply("minimum", scaled, b.constant(it.cap, "1")))
    total = terms[0]
    for term, it in zip(terms[1:], features[1:], strict=True):
        total = term + total if it.is_commuted else total + term
    b.output("y", total.sigmoid(), "1")
    return b


def as_function(features: Pipeline, path: Path) -> str:
    lines, parameters, total = ["import math", "from typing import Annotated"], [], ""
    for at, it in enumerate(features):
        lines.append(f"C{at}: Annotated[float, {it.unit!r}] = {it.centre}")
        lines.append(f"S{at}: Annotated[float, {it.spread_unit!r}] = {it.spread}")
        parameters.append(f"x{at}" + (f": Annotated[float, {it.label!r}]" if it.label else ""))
        factor = (
            ""
            if it.given == it.unit
            else f" * {float(Fraction(us.convert(1, it.given, it.unit)))!r}"
        )
        term = f"(x{at}{factor} - C{at}) " + (f"* S{at}**-1" if it.is_reciprocal else f"/ S{at}")
        term = f"min({term}, {it.cap})"
        total = term if not at else f"{term} + ({total})" if it.is_commuted else f"{total} + {term}"
    lines.append(
        f"def f({', '.join(parameters)}) -> Annotated[float, '1']: return math.tanh({total})"
    )
    path.write_text("\n".join(lines), encoding="utf-8")
    return f"{path}:f"


def at(index: int, **changes: Any) -> Change:
    return lambda old, _: [
        attrs.evolve(it, **changes) if n == index else it for n, it in enumerate(old)
    ]


def rescaled(old: Pipeline, rng: random.Random) -> Pipeline:
    index = rng.randrange(len(old))
    return at(index, spread=old[index].spread * rng.choice((1.03, 3.6, 10)))(old, rng)


def everywhere(**changes: Any) -> Change:
    return lambda old, _: [attrs.evolve(it, **changes) for it in old]


FAULTS: dict[str, list[Change]] = {
    "km/h for m/s": [at(0, label="km/h"), at(0, label="km/h", given="km/h")],
    "°C as a difference": [
        at(1, label="delta_K"),
        at(1, spread_unit="degC"),
        at(1, label="delta_K", given="delta_K", unit="delta_K"),
    ],
    "A constant of another scale": [rescaled, at(0, spread_unit="km/h")],
    "Another dimension": [at(0, label="m"), at(0, label="m", given="m", unit="m", spread_unit="m")],
    "Contracts lost": [at(0, label=None), everywhere(label=None)],
    "A cap after the normalization": [at(0, cap=6)],
    "Only the data changes": [lambda old, _: old],
}
HARMLESS: dict[str, list[Change]] = {
    "Commuted or respelled": [everywhere(is_commuted=True), at(0, label="meter/second")],
    "`x / s` as `x * s**-1`": [at(0, is_reciprocal=True)],
}


def outcome(found: us.Comparison) -> str:
    if found.status == "drift" or found.reason == "serving-conflict":
        return "caught"
    return "abstained" if not found else "warned" if found.warnings else "missed"


def tally(changes: list[Change], count: int, folder: Path) -> Counter[str]:
    counts, rng = Counter[str](), random.Random(5)
    for _ in range(count):
        training = pipeline(rng)
        serving = rng.choice(changes)(training, rng)
        for form in (as_graph, as_function):
            ours = form(training, folder / "training.py")
            counts[outcome(us.compare(ours, form(serving, folder / "serving.py")))] += 1
            unchanged = us.compare(ours, form(training, folder / "serving.py"))
            counts["false alarms"] += outcome(unchanged) != "missed"
    return counts


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        print(
            f"| Bug | {' | '.join(map(str.capitalize, OUTCOMES))} |\n|---|{'--:|' * len(OUTCOMES)}"
        )
        for kind, changes in FAULTS.items():
            counts = tally(changes, PIPELINES, Path(name))
            print(f"| {kind} | {' | '.join(str(counts[it]) for it in OUTCOMES)} |")
        print("\n| Harmless change | False alarms |\n|---|--:|")
        for kind, changes in HARMLESS.items():
            print(f"| {kind} | {2 * PIPELINES - tally(changes, PIPELINES, Path(name))['missed']} |")


if __name__ == "__main__":
    main()
