"""Comparing two graphs of 10,000 nodes with heavy sharing, beside verifying both."""

import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

import unitsentinel as us
from benchmarks.timing import medians, timed

SIZE = 10_000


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


def row(name: str, sources: Sequence[us.Graph | Path]) -> str:
    verify, compare = medians(
        7, timed(lambda: [*map(us.verify, sources)]), timed(us.compare, *sources)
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


if __name__ == "__main__":
    main()
