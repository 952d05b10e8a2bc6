"""Tree ensembles, imputers and encoders: every value must go the way it goes in the original."""

import contextlib
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.errors import HarnessError
from harness.fixed import binary32
from harness.fixed.q16 import MAX, MIN, ONE, Arithmetic, Fault
from harness.formats import graph as stored
from harness.ir.graph import Graph, Node
from harness.ops.among import Among
from harness.ops.forest import Forest
from tests.harness import graphs
from tests.harness.graphs import single, vectors
from tests.harness.nodes import model_of, node, wide_rows
from tests.profiles import examples

MODES = [f"BRANCH_{it}" for it in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")]
NAN = float("nan")
SMALL = Forest(
    3,
    (3, 1),
    (0, 3, 5, 2),
    (0, MIN, MAX, ONE),
    (1, 0, -2, -1),
    (2, 1, -1, -2),
    (0, 2, 2, 3),
    (0, 2, 1),
    (2**30 - 1, -(2**30), 7),
)
ONE_OUTPUT = Forest(
    1, (1, 1), (0, 2), (5, -5), (0, -1), (-1, -2), (0, 1, 2, 3), (0, 0, 0), (1, 2, 4)
)


def stumps(marks, modes, tracks, features=None, inputs="x"):
    """A regressor with one tree and one output for each mark. It gives 1 where the split holds."""
    count = len(marks)

    def spread(values, leaf):
        return [it for value in values for it in (value, leaf, leaf)]

    return node(
        "TreeEnsembleRegressor",
        inputs,
        n_targets=count,
        nodes_treeids=np.repeat(range(count), 3),
        nodes_nodeids=[0, 1, 2] * count,
        nodes_featureids=spread(features or [0] * count, 0),
        nodes_modes=spread(modes, "LEAF"),
        nodes_values=spread(map(float, marks), 0.0),
        nodes_missing_value_tracks_true=spread(tracks, 0),
        nodes_truenodeids=[1, 0, 0] * count,
        nodes_falsenodeids=[2, 0, 0] * count,
        target_treeids=np.repeat(range(count), 2),
        target_nodeids=[1, 2] * count,
        target_ids=np.repeat(range(count), 2),
        target_weights=[1.0, 0.0] * count,
    )


def random_trees(rng, prefix, outputs, *, least=-1.0, scale=1.0):
    """The attributes of five full trees of depth three, over three columns."""
    names = np.tile(range(15), 5)
    is_split = names < 7
    return {
        "nodes_treeids": np.repeat(range(5), 15),
        "nodes_nodeids": names,
        "nodes_featureids": rng.integers(0, 3, 75),
        "nodes_modes": np.where(is_split, "BRANCH_LEQ", "LEAF").tolist(),
        "nodes_values": rng.normal(size=75),
        "nodes_missing_value_tracks_true": rng.integers(0, 2, 75) * is_split,
        "nodes_truenodeids": (2 * names + 1) * is_split,
        "nodes_falsenodeids": (2 * names + 2) * is_split,
        f"{prefix}_treeids": np.repeat(range(5), 8 * outputs),
        f"{prefix}_nodeids": np.repeat(names[~is_split], outputs),
        f"{prefix}_ids": np.tile(range(outputs), 40),
        f"{prefix}_weights": scale * rng.uniform(least, 1, 40 * outputs),
    }


def gappy(rng, rows):
    return np.where(rng.random((rows, 3)) < 0.2, NAN, rng.normal(size=(rows, 3))).astype("f")


def test_the_onnx_packages_cases():
    names = (f"ai_onnx_ml.{it}" for it in ("tree_ensemble", "binarizer", "label_encoder"))
    refused = graphs.refused_cases(*names)
    assert "compares doubles" in refused.pop("test_ai_onnx_ml_tree_ensemble_single_tree")
    assert "is missing" in refused.pop("test_ai_onnx_ml_tree_ensemble_set_membership")
    assert all("label_encoder" in it for it in refused)  # Their outputs are not floats.


def test_a_split_on_membership():
    cases = graphs.node_cases("ai_onnx_ml.tree_ensemble")
    model, _, _ = graphs.node_case(cases["test_ai_onnx_ml_tree_ensemble_set_membership"])
    around = np.array([1.2, 3.7, 8, 9, 12, 7], "f")
    for values in (around, np.nextafter(around, 0), np.nextafter(around, 99)):
        graphs.assert_agrees(model, {"X": values[:, None]})


@settings(max_examples=examples(50))
@given(st.sampled_from([SMALL, ONE_OUTPUT]), vectors(3))
def test_the_fast_kernel_equals_the_plain_one(forest, row):
    assert graphs.checked_run(single(forest, 3), row)[1] == 0


def test_the_c_gives_the_same_bits(tmp_path):
    operators = SMALL, ONE_OUTPUT, Among(1, (MIN, 0), (MIN, ONE))
    graph = Graph((3,), tuple(Node(it, (0,)) for it in operators), (1, 2))
    graphs.assert_c_agrees(tmp_path, [(graph, wide_rows(3, 40))])


def test_damaged_trees_are_refused_or_run():
    data = stored.to_bytes(single(SMALL, 3))
    for at in range(len(data)):
        for byte in (0, 1, 3, 255):
            with contextlib.suppress(HarnessError):
                graph = stored.from_bytes(data[:at] + bytes([byte]) + data[at + 1 :])
                if graph.input_size < 10 and graph.output_size < 300:
                    assert graphs.checked_run(graph, [1] * graph.input_size)[1] == 0


floats = st.one_of(st.floats(-100, 100, width=32), st.floats(-(2.0**100), 2.0**100, width=32))


@settings(max_examples=examples(25))
@given(st.lists(floats, min_size=1, max_size=3), floats, floats.filter(bool), st.none() | floats)
def test_values_at_and_beside_every_threshold(marks, offset, scale, fill):
    cases = [(mark, mode, tracks) for mark in marks for mode in MODES for tracks in (0, 1)]
    first = node("Imputer", "x", "a", imputed_value_floats=[fill or 0.0], replaced_value_float=NAN)
    nodes = [
        node("Identity", "x", "a") if fill is None else first,
        node("Scaler", "a", "b", offset=[offset], scale=[scale]),
        stumps(*zip(*cases, strict=True), inputs="b"),
    ]
    zero = {"x": np.zeros((1, 1), "f")}
    graph = graphs.answer(model_of(nodes, zero), zero).graph
    edges = np.array(list({*graph.nodes[0].operator.thresholds, 0}))
    keys = (edges[:, None] + np.arange(-1, 3)).clip(-(top := binary32.INFINITE_KEY), top).ravel()
    values = np.append(np.copysign(np.abs(keys).astype(np.uint32).view("f"), keys), NAN)
    feeds = {"x": values.astype("f")[:, None]}
    (expected,) = graphs.runtime(model_of(nodes, feeds), feeds)
    ours = [graph.run([0, key], Arithmetic()) for key in [*keys.tolist(), binary32.MISSING_KEY]]
    assert (np.array(ours) > 0).tolist() == (expected > 0).tolist()


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize(("outputs", "function"), [(1, "SUM"), (2, "AVERAGE")])
def test_a_regressor_of_any_scale(scale, outputs, function):
    rng = np.random.default_rng(outputs)
    attributes = random_trees(rng, "target", outputs, scale=scale)
    attributes |= {"aggregate_function": function, "base_values": [3.0 * scale] * outputs}
    feeds = {"x": gappy(rng, 6)}
    model = model_of([node("TreeEnsembleRegressor", n_targets=outputs, **attributes)], feeds)
    ours = graphs.assert_agrees(model, feeds)
    assert ours.bounds[0].max() < 1e-5 * scale


@pytest.mark.parametrize(
    ("classes", "transform", "least", "scale"),
    [
        (2, "NONE", 0, 0.2),
        (2, "NONE", -1, 1),
        (2, "LOGISTIC", -1, 1),
        (3, "NONE", 0, 0.2),
        (3, "SOFTMAX", -1, 1),
        (3, "LOGISTIC", -1, 1),
    ],
)
def test_a_classifier(classes, transform, least, scale):
    rng, outputs = np.random.default_rng(classes), classes if classes > 2 else 1
    attributes = random_trees(rng, "class", outputs, least=least, scale=scale)
    attributes |= {"classlabels_strings": list("cab"[:classes]), "post_transform": transform}
    if least:
        attributes["base_values"] = rng.normal(0, 0.3, outputs)
    feeds = {"x": gappy(rng, 8)}
    model = model_of([node("TreeEnsembleClassifier", "x", "z y", **attributes)], feeds, "z y")
    ours = graphs.assert_agrees(model, feeds)
    assert ours.bounds[1].max() < 1e-4
    assert len(set(ours.outputs[0])) > 1


ENCODED = {
    "word": np.array([["b"], ["?"], ["a"], ["c"]], object),
    "count": np.array([[3], [-1], [7], [0]]),
    "x": np.array([[2.9], [NAN], [-0.5], [3]], "f"),
}


@pytest.mark.parametrize("is_tree", [False, True])
def test_encoded_columns_reach_a_layer_or_a_tree(is_tree):
    codes = {"keys_strings": ["c", "b", "d"], "values_int64s": [5, 2, 0]}
    nodes = [
        node("OneHotEncoder", "word", "a", cats_strings=["a", "b"]),
        node("OneHotEncoder", "count", "b", cats_int64s=[-1, 3, 4]),
        node("Imputer", "x", "filled", imputed_value_floats=[2.0], replaced_value_float=NAN),
        node("Cast", "filled", "whole", to=7),
        node("OneHotEncoder", "whole", "c", cats_int64s=[0, 2, 3], zeros=0),
        node("Concat", "a b c", "hot", axis=-1),
        node("Flatten", "hot", "flat"),
        node("LabelEncoder", "word", "code", **codes),
        node("Cast", "code", "d", to=1),
        node("Binarizer", "filled", "e", threshold=2.0),
        node("Concat", "flat d e filled", "all", axis=1),
        node("Scaler", "all", "z", offset=[0.5], scale=[-2.0]),
        stumps([0] * 11, MODES[:1] * 11, [1] * 11, list(range(11)), "z")
        if is_tree
        else node("MatMul", "z w"),
    ]
    assert graphs.assert_agrees(model_of(nodes, ENCODED, w=np.eye(11, dtype="f")), ENCODED).bounds


def test_an_imputer_of_text():
    nodes = [
        node("LabelEncoder", "zero", "fill", keys_int64s=[0], values_strings=["b"]),
        node("LabelEncoder", "x", "flag", keys_strings=[""], values_int64s=[1], default_int64=0),
        node("Cast", "flag", "is_empty", to=9),
        node("Where", "is_empty fill x", "filled"),
        node("OneHotEncoder", "filled", cats_strings=["a", "b"], zeros=0),
    ]
    feeds = {"x": np.array([["a"], [""], ["b"]], object)}
    ours = graphs.assert_agrees(model_of(nodes, feeds, zero=[0]), feeds)
    assert ours.outputs[0].argmax(-1).ravel().tolist() == [0, 1, 1]


def test_a_word_that_only_an_open_encoder_knows_gets_no_answer():
    nodes = [
        node("OneHotEncoder", "x", "a", cats_strings=["p", "q"]),
        node("OneHotEncoder", "x", "b", cats_strings=["q", "r"], zeros=0),
        node("Concat", "a b", axis=-1),
    ]
    feeds = {"x": np.array([["q"]], object)}
    graph = graphs.assert_agrees(model_of(nodes, feeds), feeds).graph
    assert [graphs.checked_run(graph, [0, it])[1] for it in range(3)] == [Fault.DOMAIN, 0, 0]


def test_a_number_that_is_no_category_gets_no_answer():
    feeds = {"x": np.array([[3]])}
    model = model_of([node("OneHotEncoder", cats_int64s=[1, 3], zeros=0)], feeds)
    graph = graphs.assert_agrees(model, feeds).graph
    faults = [graphs.checked_run(graph, [0, binary32.key(Fraction(it))])[1] for it in range(4)]
    assert faults == [Fault.DOMAIN, 0, Fault.DOMAIN, 0]
    result = harness.run(harness.Config(model=model, data=np.array([[1], [3]])))
    assert harness.predict(result, np.array([[2], [3]])).flags == (("undefined",), ())


STUMP = stumps([0.5], MODES[:1], [0], inputs="a")


@pytest.mark.parametrize(
    ("nodes", "kind", "reason"),
    [
        ([node("Relu", "x", "a"), STUMP], "f", "rounding could change the outcome"),
        ([node("Identity", "x", "a"), STUMP], "d", "export the model with float32 inputs"),
        ([node("Scaler", "x", "a", scale=[2.0]), STUMP], "d", "it compares doubles"),
        ([node("OneHotEncoder", cats_int64s=[2**24 + 1])], "q", "16,777,216 or more"),
        ([node("Imputer", imputed_value_floats=[1.0])], "f", "not a missing value"),
        ([node("Cast", "x", "a", to=7), node("Cast", "a", to=1)], "f", "Cast to integers"),
    ],
)
def test_what_cannot_be_exact_is_refused(nodes, kind, reason):
    feeds = {"x": np.ones((1, 1), kind)}
    with pytest.raises(HarnessError, match=reason):
        graphs.answer(model_of(nodes, feeds), feeds)


def test_a_tree_with_a_cycle_is_refused():
    attributes = random_trees(np.random.default_rng(0), "target", 1)
    attributes["nodes_truenodeids"][3] = 1
    feeds = {"x": np.ones((1, 3), "f")}
    model = model_of([node("TreeEnsembleRegressor", n_targets=1, **attributes)], feeds)
    with pytest.raises(HarnessError, match="cycle"):
        graphs.answer(model, feeds)
