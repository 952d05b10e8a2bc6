"""A small CNN, GRU and forest with made-up weights, and rows for each."""

import numpy as np
import onnx

import harness
from tests.harness.nodes import model_of, node

WINDOW = (3, 12)


def _weights(**shapes):
    rng = np.random.default_rng(0)
    return {name: rng.integers(-64, 65, it).astype("f4") / 100 for name, it in shapes.items()}


def _windows(folder, nodes, outputs, constants):
    rows = np.random.default_rng(1).integers(-2000, 2001, (12, *WINDOW)).astype("f4") / 1000
    np.save(folder / "rows.npy", rows)
    onnx.save(model_of(nodes, {"x": rows[:1]}, outputs, **constants), folder / "model.onnx")
    units = {"inputs": {"x": "g_n"}}
    return harness.Config(model=folder / "model.onnx", data=folder / "rows.npy", units=units)


def cnn(folder):
    """It has two outputs: the probabilities, and the features that they come from."""
    nodes = [
        node("Conv", "x w0 b0", "a", pads=[1, 1]),
        node("Relu", "a", "b"),
        node("Conv", "b w1", "c", group=4, pads=[2, 2], dilations=[2]),
        node("Add", "b c", "d"),
        node("MaxPool", "d", "e", kernel_shape=[2], strides=[2]),
        node("GlobalAveragePool", "e", "f"),
        node("Flatten", "f", "features"),
        node("Gemm", "features w2", "scores"),
        node("Softmax", "scores", "y"),
    ]
    constants = _weights(w0=(4, 3, 3), b0=4, w1=(4, 1, 3), w2=(4, 3))
    return _windows(folder, nodes, "y features", constants)


def gru(folder):
    nodes = [
        node("Transpose", "x", "steps", perm=[2, 0, 1]),
        node("GRU", "steps w r b", "_ last", hidden_size=4, linear_before_reset=1),
        node("Flatten", "last", "state", axis=2),
        node("Gemm", "state out", "y"),
    ]
    return _windows(folder, nodes, "y", _weights(w=(1, 12, 3), r=(1, 12, 4), b=(1, 24), out=(4, 2)))


PUMPS = """\
flow [L/s],heat [degC],kind
0.1,20,screw
0.10000001,,piston
,61.5,gear
12.5,61.500004,screw
30,-4,vane
0,90,piston
"""


def forest(folder, word="screw", output="y"):
    """Values may be missing, one column holds words, and some rows are right at a threshold."""
    splits = [(0, 0.1), (1, 61.5), (2, 0.5), (0, 20.0), (3, 0.5)]
    trees = [tree for tree in range(len(splits)) for _ in range(3)]
    nodes = [
        node("Concat", "flow heat", "both", axis=1),
        node(
            "Imputer",
            "both",
            "filled",
            imputed_value_floats=[7.0, 40.0],
            replaced_value_float=np.nan,
        ),
        node("OneHotEncoder", "kind", "hot", cats_strings=["piston", word, "gear"], zeros=1),
        node("Flatten", "hot", "kinds"),
        node("Concat", "filled kinds", "features", axis=1),
        node(
            "TreeEnsembleRegressor",
            "features",
            output,
            n_targets=1,
            nodes_treeids=trees,
            nodes_nodeids=[0, 1, 2] * len(splits),
            nodes_modes=["BRANCH_LEQ", "LEAF", "LEAF"] * len(splits),
            nodes_featureids=[it for feature, _ in splits for it in (feature, 0, 0)],
            nodes_values=[it for _, threshold in splits for it in (threshold, 0.0, 0.0)],
            nodes_truenodeids=[1, 0, 0] * len(splits),
            nodes_falsenodeids=[2, 0, 0] * len(splits),
            target_treeids=[tree for tree in range(len(splits)) for _ in range(2)],
            target_nodeids=[1, 2] * len(splits),
            target_ids=[0, 0] * len(splits),
            target_weights=[it for tree in range(len(splits)) for it in (0.25, 2.0**tree)],
        ),
    ]
    number = np.zeros((1, 1), "f4")
    feeds = {"flow": number, "heat": number, "kind": np.array([["gear"]], object)}
    onnx.save(model_of(nodes, feeds, output), folder / "model.onnx")
    (folder / "rows.csv").write_text(PUMPS)
    return harness.Config(model=folder / "model.onnx", data=folder / "rows.csv")


MODELS = {"cnn": cnn, "gru": gru, "forest": forest}
SENSORS = {
    "cnn": ["0.001 g_n", "x[2]=0.004 g_n, zero 2048"],
    "forest": {"flow": "1e-5 L/min", "heat": "0.1 degF, offset -40"},
}
