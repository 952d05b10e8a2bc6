"""Graphs to measure on, as canonical bytes."""

import random
from collections import Counter

import unitsentinel as us

UNITS = ("m", "km", "s", "ms", "kg", "g", "km/h", "N", "W", "Pa", "A", "delta_K")


def chain(size: int) -> bytes:
    b = us.Builder("chain")
    term = b.input("x", "m/s")
    for _ in range(size):
        term = +term
    b.output("y", term)
    return us.encode_graph(b.build())


def mixed(size: int, verdict: str = "verified") -> bytes:
    """Exactly `size` nodes of all 14 v1 operations, on inputs of which one in four is inferred."""
    rng = random.Random(size)
    b = us.Builder("mixed")
    score = b.input("score", "1")
    left = size - 1
    while left >= 16:
        unit, other = rng.sample(UNITS, 2)
        x, y = b.input(f"x{left}", unit), b.input(f"y{left}", other)
        limit = b.input(f"limit{left}", None)
        gain = b.input(f"gain{left}", "1" if verdict != "underconstrained" else None)
        bounded = (x + x * score).minimum(limit).maximum(x)
        ratio = ((bounded @ y) ** 2).sqrt() / y
        change = (+ratio - x).to(unit) / x
        squashed = rng.choice((change.exp, change.log, change.sigmoid, change.softmax))()
        b.output(f"report{left}", squashed * gain)
        score = squashed * score
        left -= 15
    for _ in range(left):
        score = +score
    b.output("result", score.sigmoid() if verdict != "conflict" else +score, _result_unit(verdict))
    return us.encode_graph(b.build())


def tangled(size: int) -> bytes:
    """A random graph of `size` nodes, in which each takes its operands from all before it."""
    rng = random.Random(size)
    b = us.Builder("tangled")
    pool = [(b.input(f"x{axis}", unit), Counter({unit: 1})) for axis, unit in enumerate(UNITS[:6])]
    unused = {term for term, _ in pool}
    while len(pool) < size + 6:
        (x, powers), (y, other) = rng.choice(pool), rng.choice(pool)
        name = rng.choice(("multiply", "divide", "add", "subtract", "minimum", "maximum"))
        if name in ("multiply", "divide"):
            powers = powers.copy()
            (powers.update if name == "multiply" else powers.subtract)(other)
            if sum(map(abs, powers.values())) > 4:
                continue
        else:
            y = rng.choice([term for term, own in pool if own == powers])
            y = y if rng.random() < 0.7 else b.input(f"inferred{len(pool)}")
        pool.append((b.apply(name, x, y), powers))
        unused = unused - {x, y} | {pool[-1][0]}
    for index, (term, _) in enumerate(pool):
        if term in unused:
            b.output(f"y{index}", term)
    return us.encode_graph(b.build())


def _result_unit(verdict: str) -> str:
    return "m" if verdict == "conflict" else "1"


def temperatures(size: int) -> bytes:
    """An absolute temperature, moved by differences that are all inferred."""
    b = us.Builder("temperatures")
    term = b.input("start", "degC")
    for index in range(size):
        term += b.input(f"step{index}")
    b.output("end", term, "degC")
    return us.encode_graph(b.build())


def long_product(size: int) -> bytes:
    """A product of unknowns, which would fill a plain elimination quadratically."""
    b = us.Builder("product")
    term = b.input("x")
    for index in range(size):
        term *= b.input(f"x{index}")
    b.output("y", term, "J")
    return us.encode_graph(b.build())


def run(data: bytes) -> us.Result:
    """What is timed: decode, verify, and issue a certificate if that is possible."""
    result = us.verify(us.decode_graph(data))
    if result:
        us.certify(result)
    return result
