"""GRU, LSTM and RNN."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import HarnessError
from harness.fixed.q16 import MAX, MIN
from harness.ops.gru import Gru
from harness.ops.lstm import Lstm
from harness.ops.rnn import Rnn
from tests.harness import graphs
from tests.harness.graphs import single, vectors
from tests.harness.nodes import model_of, node, wide_rows
from tests.profiles import examples

KINDS = [(Gru, [False]), (Gru, [True]), (Lstm, []), (Rnn, [False]), (Rnn, [True])]
FLAGS = [(False, True, False), (True, True, True), (False, False, True)]


def layer(kind, own, flags, shift):
    """A graph of two units over three steps of two numbers. A small shift makes it saturate."""
    rng, sums = np.random.default_rng(shift), 2 * kind.gates

    def dense():
        weights, biases = rng.integers(MIN, MAX, (2, 2 * sums)) >> 2
        return shift, tuple(weights.tolist()), tuple((biases[:sums] >> 13).tolist())

    return single(kind(*flags, *dense(), *dense(), *own), 6, 2 * kind.memories)


LAYERS = [
    layer(*kind, flags, shift)
    for kind in KINDS
    for flags, shift in zip(FLAGS, (29, 28, 16), strict=True)
]


@settings(max_examples=examples(50))
@given(st.sampled_from(LAYERS), vectors(10))
def test_fast_kernels_equal_plain_ones(graph, row):
    graphs.checked_run(graph, row[: graph.input_size])


def test_the_c_gives_the_same_bits(tmp_path):
    graphs.assert_c_agrees(tmp_path, [(it, wide_rows(it.input_size, 12)) for it in LAYERS])


def test_the_onnx_packages_cases():
    refused = graphs.refused_cases("gru", "lstm", "rnn")
    assert all("it has peepholes" in it for it in refused.values())


def stacked(operator, settings, steps, scale):
    """Two layers in both directions, with first states that are inputs of the model."""
    rng, gates = np.random.default_rng(steps), {"GRU": 3, "LSTM": 4, "RNN": 1}[operator]
    states = "h c" if operator == "LSTM" else "h"
    feeds = {"x": rng.normal(size=(steps, 2, 3))}
    feeds |= {it: rng.normal(size=(2, 2, 4)) for it in states.split()}
    sizes = {"w": (gates * 4, 3), "v": (gates * 4, 8), "r": (gates * 4, 4), "b": (gates * 8,)}
    weights = {name: rng.normal(0, scale, (2, *it)).astype("f") for name, it in sizes.items()}
    settings = {"hidden_size": 4, "direction": "bidirectional", **settings}
    outputs = "y last cell" if operator == "LSTM" else "y last"
    nodes = [
        node(operator, f"x w r b _ {states}", "first", **settings),
        node("Transpose", "first", "turned", perm=[0, 2, 1, 3]),
        node("Reshape", "turned shape", "joined"),
        node(operator, "joined v r", outputs, **settings),
    ]
    feeds = {name: it.astype("f") for name, it in feeds.items()}
    return model_of(nodes, feeds, outputs, shape=[0, 0, -1], **weights), feeds


FORMS = [
    ("GRU", {}),
    ("GRU", {"linear_before_reset": 1}),
    ("LSTM", {}),
    ("RNN", {"activations": ["Relu", "Relu"]}),
]


@pytest.mark.parametrize(("form", "steps"), list(itertools.product(FORMS, (2, 24))))
def test_two_layers_in_both_directions(form, steps):
    ours = graphs.assert_agrees(*stacked(*form, steps, 0.3), tolerance=1e-4)
    assert ours.bounds or steps > 2


def test_a_model_for_a_fixed_number_of_rows_has_a_state_for_each():
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(size=(1, 6, 2)).astype("f") for name in "wr"}
    feeds, nodes = {"x": np.ones((3, 2, 2), "f")}, [node("GRU", "x w r _ _ h", hidden_size=2)]
    expected = graphs.runtime(model_of(nodes, feeds, h=np.ones((1, 2, 2), "f"), **weights), feeds)
    graphs.assert_agrees(model_of(nodes, feeds, h=np.ones((1, 1, 2)), **weights), feeds, expected)
    with pytest.raises(HarnessError, match="differs from row to row"):
        graphs.answer(model_of(nodes, feeds, h=np.eye(3, 2)[None], **weights), feeds)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"clip": 3.0}, "'clip' is not supported"),
        ({"input_forget": 1}, "'input_forget' is not supported"),
        ({"activations": ["HardSigmoid", "Tanh", "Tanh"] * 2}, "its activations are other than"),
    ],
)
def test_other_forms_are_refused_by_name(settings, reason):
    with pytest.raises(HarnessError, match=reason):
        graphs.answer(*stacked("LSTM", settings, 2, 1))
