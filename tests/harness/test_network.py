import itertools
import json
import random
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness import pipeline
from harness.fixed.q16 import MAX, MIN, ONE, Arithmetic
from harness.formats.weights import Format, Weights
from harness.ir.chains import graph_of
from harness.train import packed
from harness.train.network import Network, initial_weights, relus
from harness.train.packed import PackedLayer
from harness.train.plain import PlainLayer
from tests.harness import floats, small
from tests.profiles import examples

randoms = st.integers(0, 2**32).map(random.Random)


def matrix(rng, rows, columns):
    """Gentle numbers, any numbers, or the ends of the range, among zeros."""
    draw = rng.choice(
        [
            lambda: rng.randint(-2 * ONE, 2 * ONE),
            lambda: rng.randint(MIN, MAX),
            lambda: rng.choice([MIN, MAX, ONE // 2, -1, 1]),
            lambda: MIN,
        ]
    )
    density = rng.choice([0, 0.5, 1, 1])
    return [[draw() * (rng.random() < density) for _ in range(columns)] for _ in range(rows)]


@settings(max_examples=examples(300))
@given(randoms)
def test_packed_kernels_equal_plain_ones_at_saturation_too(rng):
    inputs, outputs, count = (rng.randint(1, 7) for _ in range(3))
    weights = matrix(rng, inputs + 1, outputs)
    rounds = [(matrix(rng, count, inputs), matrix(rng, count, outputs)) for _ in range(3)]

    def exercise(kernels):
        layer = kernels(weights)
        for x, errors in rounds:
            batch, flags = kernels.prepare(x), [Arithmetic() for _ in range(4)]
            yield list(map(list, layer.forward(batch, 16, flags[0])))
            yield list(map(list, layer.forward(batch, 24, flags[1])))
            yield list(map(list, layer.backward(errors, flags[2])))
            layer.update(batch, errors, flags[3])
            yield layer.to_bytes(), [it.faults for it in flags]

    with mock.patch.object(packed, "SPARSE_FROM", rng.choice([0, 64])):
        assert list(exercise(PackedLayer)) == list(exercise(PlainLayer))


def test_a_whole_run_is_the_same_on_plain_kernels():
    plain = pipeline.run(small.config(), lambda *_: None, is_plain=True)
    assert plain.artifacts == small.run().artifacts


@pytest.mark.parametrize("sizes", [(5, 10), (5, 4, 10), (4, 6, 5, 10)])
def test_a_step_follows_the_numerical_gradient(sizes):
    rng = np.random.default_rng(len(sizes))
    x, labels = rng.integers(0, ONE, (32, sizes[0])), rng.integers(0, 10, 32).tolist()
    start = initial_weights(sizes, 1)
    network = Network(start, PackedLayer)
    network.learn(network.prepare(x.tolist()), labels, ONE, Arithmetic())
    layers, slopes = [np.array(it) / 2**24 for it in start], []
    for layer in layers:
        for at in np.ndindex(layer.shape):
            sides = []
            for nudge in (1e-7, -2e-7, 1e-7):
                layer[at] += nudge
                sides.append(floats.loss(layers, x / ONE, labels) / 32)
            slopes.append((sides[0] - sides[1]) / 2e-7)
    before = np.concatenate([it.ravel() for it in layers])
    step = np.frombuffer(network.to_bytes(), "<i4") / 2**24 - before
    assert np.abs(slopes).max() > 0.01
    assert step == pytest.approx(-np.array(slopes), abs=2e-5)


def quantise(layers):
    words = [np.array(it, "<f4").view("<u4").tolist() for it in layers]
    return harness.run_stage("quant", None, {"weights.f32": Weights(Format.F32, words).to_bytes()})


@given(
    st.integers(0, 2**32),
    st.sampled_from([1e-6, 0.1, 3]),
    st.sampled_from([(1, 1), (6, 5, 3), (3, 4, 4, 2)]),
)
def test_the_certified_bound_holds_against_measurement(seed, spread, sizes):
    rng = np.random.default_rng(seed)
    shapes = [(a + 1, b) for a, b in itertools.pairwise(sizes)]
    layers = [rng.normal(0, spread, it).astype("f4").astype("f8") for it in shapes]
    made = quantise(layers).artifacts
    certificate, fixed = (
        json.loads(made["certificate.json"]),
        Weights.from_bytes(made["weights.q16"], Format.Q16),
    )
    x = np.vstack(
        [rng.choice([-ONE, ONE], (40, sizes[0])), rng.integers(-ONE, ONE, (40, sizes[0]))]
    )
    graph = graph_of(fixed.layers, relus(len(fixed.layers)))
    ours = np.array([graph.run(it, Arithmetic()) for it in x.tolist()]) / ONE
    assert (
        np.abs(ours - floats.forward(layers, x / ONE)[1]).max()
        <= certificate["output_error_bound"] / 2**32
    )
    for layer, raw, claim in zip(layers, fixed.layers, certificate["layer_errors"], strict=True):
        errors = np.abs(layer - np.array(raw) / ONE) * 2**32
        assert claim == pytest.approx(
            {"max_error": errors.max(), "mean_error": errors.mean()}, abs=1
        )


def test_there_is_no_bound_where_a_value_could_saturate():
    assert quantise([[[30000], [30000]]]).summary["output_error_bound"] is None


@pytest.mark.parametrize(("weight", "message"), [(32768, "cannot hold"), (np.nan, "a NaN")])
def test_a_weight_that_does_not_fit_fails_the_stage(weight, message):
    stage = quantise([[[weight], [0]]])
    assert (bool(stage), stage.artifacts) == (False, {})
    assert message in stage.message
