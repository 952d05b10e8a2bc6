"""Softmaxes and normalisers."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.fixed import fine
from harness.fixed.q16 import MAX, MIN, ONE
from harness.ops.normalize import Normalize
from harness.ops.softmax import Softmax
from tests.harness import graphs
from tests.harness.graphs import single, vectors
from tests.harness.nodes import model_of, node, wide_rows
from tests.profiles import examples

OPERATORS = [
    *(Softmax(3, stride, is_log) for stride in (1, 2) for is_log in (False, True)),
    *(Normalize(3, stride, norm) for stride in (1, 2) for norm in ("l1", "l2", "max")),
]


def test_the_onnx_packages_cases():
    refused = graphs.refused_cases("softmax", "logsoftmax", "lpnormalization")
    assert all(re.search("float16|empty_input|tied_maxima", it) for it in refused)


@settings(max_examples=examples(100))
@given(st.sampled_from(OPERATORS), vectors(12))
def test_each_is_within_a_step_of_the_real_function(operator, row):
    outputs, _ = graphs.checked_run(graph := single(operator, 12), row)
    for ours, real in zip(outputs, graph.precise(row), strict=True):
        assert abs(ours - min(max(real * ONE / fine.ONE, MIN), MAX)) <= 0.7


def test_the_c_gives_the_same_bits(tmp_path):
    graphs.assert_c_agrees(tmp_path, [(single(it, 12), wide_rows(12)) for it in OPERATORS])


@pytest.mark.parametrize("operator", ["Softmax", "LogSoftmax"])
def test_an_old_softmax_takes_the_later_axes_too(operator):
    x = np.random.default_rng(0).normal(0, 3, (2, 3, 4)).astype(np.float32)
    assert graphs.assert_agrees(model_of([node(operator)], {"x": x}, opset=11), {"x": x}).bounds


@pytest.mark.parametrize("norm", ["L1", "L2", "MAX"])
def test_a_normalizer(norm):
    x = np.array([[1, -2, 3], [0, 0, 0], [-4, -2, -1], [-1, 0, -3]], np.float32)
    graphs.assert_agrees(model_of([node("Normalizer", norm=norm)], {"x": x}), {"x": x})


@pytest.mark.parametrize(
    ("weights", "transform"), [([1, -2, -1, 2], "LOGISTIC"), ([1, -2, 3, 2], "SOFTMAX")]
)
def test_normalised_probabilities_keep_their_bound(weights, transform):
    settings = {"coefficients": np.float32(weights), "intercepts": [0.5, -0.5]}
    settings |= {"classlabels_ints": [4, 7], "post_transform": transform}
    nodes = [
        node("LinearClassifier", "x", "label p", **settings),
        node("Normalizer", "p", norm="L1"),
    ]
    feeds = {"x": np.array([[0.3, 0.8]], np.float32)}
    assert graphs.assert_agrees(model_of(nodes, feeds), feeds).bounds


def test_the_label_tells_the_class_where_shares_are_computed_apart():
    """A one-against-the-rest classifier divides by the sum only after it has chosen."""
    nodes = [node("Sigmoid", "x", "p"), node("ArgMax", "p", "label", axis=1)]
    nodes += [node("ReduceSum", "p axes", "sum"), node("Div", "p sum", "shares")]
    nodes.append(node("ZipMap", "shares", classlabels_int64s=[0, 1, 2]))
    x = np.array([[1, 2, 0], [-1, -3, -2], [0, 1, 4]], "f")
    model = model_of(nodes, {"x": x[:1]}, "label y", axes=[1])
    ours = harness.predict(harness.run(harness.Config(model=model, data=x)), x)
    assert list(map(int, ours)) == [1, 0, 2]
    shares = 1 / (1 + np.exp(-x))
    assert np.array(ours.outputs) == pytest.approx(shares / shares.sum(1)[:, None], abs=1e-4)
