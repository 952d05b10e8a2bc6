"""A regression's data and training, worked out from the specification with `second`'s helpers."""

import itertools
import math
import statistics
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest

import harness
from tests.harness import networks, second
from tests.harness.second import ONE, H, below, draws, exact, jcs, merkle, pack, rne, sized, u32


def written(number):
    with localcontext(prec=100):
        return f"{(Decimal(number.numerator) / number.denominator).normalize():f}"


def constants(values):
    m, R = min(values), max(values) - min(values)
    if not R:
        return m, Fraction(1)
    part = math.isqrt(int(10**12 * statistics.pvariance(values) / R**2))
    return m + R * round(10**6 * (statistics.mean(values) - m) / R) / 10**6, R * part / 10**6


def interface(pairs):
    names = [*(f"x{at}" for at in range(len(pairs) - 1)), "y"]
    *inputs, output = (
        {"name": name, "unit": None, "centre": written(c), "spread": written(s)}
        for name, (c, s) in zip(names, pairs, strict=True)
    )
    head = {"schema": "harness.interface/v1", "task": "regression"}
    return jcs(head | {"inputs": inputs, "output": output})


def series(values):
    scaled = [int((it - values[0]) * 10**20) for it in values]
    g = math.gcd(*scaled)
    parts = [values[0], Fraction(g, 10**20), *(Fraction(it, g or 1) for it in scaled)]
    return sized(",".join(map(written, parts)).encode())


def train(batches, layers, epochs, rate, seed):
    stream, weights = draws(seed, "weights"), []
    for n, m in itertools.pairwise(layers[:-1]):
        L = math.isqrt(6 * 2**48 // n)
        drawn = [below(stream, 2 * L + 1) - L for _ in range((n + 1) * m)]
        weights.append(exact(drawn).reshape(n + 1, m))
    weights.append(exact([[0]] * (layers[-2] + 1)))
    T, K, B = epochs * len(batches), sum(map(len, batches)), len(batches[0])
    for epoch in range(epochs):
        M = 0
        for t, batch in enumerate(batches, epoch * len(batches)):
            r = rne(rate * (T - t), T)
            inputs, z = second.forward(weights, batch[:, :-1], 2**24, set())
            miss = np.clip(batch[:, -1:] - z, -(2**17), 2**17)
            M, e = M + (miss * miss).sum(), rne(miss * r, 2**8 * max(len(batch), 32))
            for at, x in reversed(list(enumerate(inputs))):
                before = rne(e @ weights[at][:-1].T, 2**24) * (x[:, :-1] > 0)
                weights[at], e = rne(weights[at] * ONE + x.T @ e, ONE), before
        if 4 * epoch >= epochs:
            kept = 2**24 - min(rne(20 * r * M, 2**24 * max(B, 32) * max(K, 160)), 2**23)
            weights = [np.vstack([rne(w[:-1] * kept, 2**24), w[-1:]]) for w in weights]
    return weights


@pytest.mark.parametrize(("N", "hidden", "size"), [(7, (), 2), (60, (5,), 32), (230, (40, 3), 50)])
def test_the_config_the_batches_and_the_weights_are_as_specified(tmp_path, N, hidden, size):
    noise = np.random.default_rng(N).standard_t(2, (N, 4))
    cells = np.char.mod("%.7g", noise * [300, 1e-4, 0, 50] + [101325, 0, 7, -20])
    data = networks.table(tmp_path / "t.csv", cells[:, :3], cells[:, 3])
    settings = {"hidden": hidden, "batch_size": size, "epochs": 5, "seed": N}
    result = harness.run(harness.Config(data=data, label="y", **settings))

    columns = [list(map(Fraction, it)) for it in cells.T]
    H_table = H(
        "CH:TABLE:v2", sized(interface([(Fraction(0), Fraction(1))] * 4)), *map(series, columns)
    )
    assert H_table.hex().encode() in result.artifacts["model.bundle"]

    order, stream, cut = list(range(N)), draws(N, "samples"), N - N // 5
    for i in range(N):
        j = i + below(stream, N - i)
        order[i], order[j] = order[j], order[i]
    pairs = [constants([it[at] for at in order[:cut]]) for it in columns]
    rows = exact(
        [
            [round((it[at] - c) * ONE / s) for it, (c, s) in zip(columns, pairs, strict=True)]
            for at in order
        ]
    )
    parts = [
        [it[at : at + size] for at in range(0, len(it), size)] for it in (rows[:cut], rows[cut:])
    ]
    leaves = [
        u32(held, len(it), 3) + pack("i", *it[:, -1], *it[:, :-1].flat)
        for held, part in enumerate(parts)
        for it in part
    ]
    assert result.commitments["data"] == merkle([interface(pairs), *leaves]).hex()

    layers = [3, *hidden, 1]
    weights = train(parts[0], layers, 5, rne(6 * ONE, max(32, *layers)), N)
    assert result.artifacts["weights.q24"] == second.weights_file(0, layers, weights)
