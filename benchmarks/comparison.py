"""Comparing two graphs of 10,000 nodes with heavy sharing, beside verifying both."""

import random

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


def main() -> None:
    print("| Serving | Outputs | Verify both, ms | Compare, ms | Ratio |\n|---|--:|--:|--:|--:|")
    for name, scale, outputs in (
        ("the same", 30, 1),
        ("every site differs", 31, 1),
        ("every site differs", 31, 1000),
    ):
        graphs = [us.decode_graph(shared(it, outputs)) for it in (30, scale)]
        verify, compare = medians(
            7, timed(lambda both: [*map(us.verify, both)], graphs), timed(us.compare, *graphs)
        )
        print(
            f"| {name} | {outputs} | {verify * 1000:.0f} | {compare * 1000:.0f} "
            f"| {compare / verify:.1f}× |"
        )


if __name__ == "__main__":
    main()
