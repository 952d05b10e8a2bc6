"""Comparing two graphs, two functions or two models, beside verifying both."""

import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

import unitsentinel as us
from benchmarks.timing import cpu_timed, medians

SIZE = 10_000
FIXTURES = Path(__file__).parents[1] / "fixtures"


def shared(scale: int, outputs: int) -> bytes:
    """Each node uses the last and any earlier one, so paths multiply. A third are divisions."""
    rng, b = random.Random(1), us.Builder("shared")
    terms = [b.input("speed", "m/s") / b.constant(scale, "m/s")]
    while len(terms) < SIZE:
        terms.append(
            b.apply(rng.choice(("divide", "add", "multiply")), terms[-1], rng.choice(terms))
        )
    for at, term in enumerate(terms[-outputs:]):
        b.output(f"y{at}", term)
    return us.encode_graph(b.build())


def chain(limit: int) -> str:
    """Return a function of 1,000 statements, each of which uses the last and an earlier one."""
    rng, steps = random.Random(1), ("{} + {}", "max({}, {})", "{} * 0.7 - {}", "abs({}) - {}")
    lines = [f'def f(v: Annotated[float, "m/s"]):\n    x0 = min(v, {limit})']
    for at in range(1, 1000):
        lines.append(
            f"    x{at} = " + rng.choice(steps).format(f"x{at - 1}", f"x{rng.randrange(at)}")
        )
    return "\n".join(["from typing import Annotated", *lines, "    return x999"])


def row(name: str, sources: Sequence[us.Graph | Path | str], **renames: str) -> str:
    verify, compare = medians(
        7,
        cpu_timed(lambda: [*map(us.verify, sources)]),
        cpu_timed(lambda: us.compare(*sources, renames=renames)),
    )
    return f"| {name} | {verify * 1000:,.0f} | {compare * 1000:,.0f} | {compare / verify:.1f}× |"


def main() -> None:
    print("| Serving | Outputs | From | Verify both, ms | Compare, ms | Ratio |")
    print("|---|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, it) for it in ("training.json", "serving.json")]
        for name, scale, outputs in (
            ("the same", 30, 1),
            ("every site differs", 31, 1),
            ("every site differs", 31, 1000),
        ):
            for path, it in zip(paths, (30, scale), strict=True):
                path.write_bytes(shared(it, outputs))
            graphs = [us.decode_graph(it.read_bytes()) for it in paths]
            print(row(f"{name} | {outputs:,} | memory", graphs))
            print(row(f"{name} | {outputs:,} | files", paths))
        for name, limit in (("the same", 30), ("the first step differs", 31)):
            for path, it in zip(paths, (30, limit), strict=True):
                path.with_suffix(".py").write_text(chain(it))
            sides = [f"{it.with_suffix('.py')}:f" for it in paths]
            print(row(f"{name} | 1 | long functions", sides))
    sides = [f"{FIXTURES}/serving/{it}.py:features" for it in ("train", "serve")]
    print(row("the same | 4 | a table and a request", sides, df="req"))
    models = [FIXTURES / f"onnx/{it}.onnx" for it in ("drone", "drone_legacy")]
    print(row("the weights differ | 1 | two exporters' models", models))


if __name__ == "__main__":
    main()
