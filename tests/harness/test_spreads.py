"""Models that divide each window by its own spread, held to onnxruntime on nearly still windows."""

import numpy as np
import pytest

import harness
from tests.harness import graphs, networks
from tests.harness.nodes import model_of, node

LAST, LENGTH = np.array([-1]), 16
CENTRED = [("ReduceMean", "x", LAST), ("Sub", "x", ...)]
"""It gives the mean as `v0`, and the deviations as `v1`."""
VARIANCE = [("Mul", ..., ...), ("ReduceMean", ..., LAST)]
UNBIASED = [*VARIANCE, ("Mul", ..., LENGTH), ("Div", ..., LENGTH - 1)]
DIVIDE = ("Div", "v1", ...)
SPELLINGS = {
    "std": [*UNBIASED, ("Sqrt", ...), ("Add", ..., 1e-5), DIVIDE],
    "moved": [
        ("Pow", ..., 2),
        ("ReduceSum", ..., LAST, {"keepdims": 0}),
        ("Unsqueeze", ..., LAST),
        ("Pow", ..., -0.5),
        ("Mul", "v1", ...),
    ],
    "rsqrt": [*VARIANCE, ("Add", 1e-9, ...), ("Sqrt", ...), ("Div", 1, ...), ("Mul", ..., "v1")],
    "clamp": [*UNBIASED, ("Clip", ..., 1e-7), ("Sqrt", ...), DIVIDE],
    "normalize": [("ReduceL2", ..., LAST), ("Clip", ..., 1e-12), DIVIDE],
    "log": [*VARIANCE, ("Add", ..., 1e-9), ("Log", ...)],
    "moments": [
        ("Mul", "v1", "v1"),
        ("ReduceMean", ..., LAST),
        ("ReduceMean", "v1", LAST),
        ("Pow", ..., 2),
        ("Sub", "v3", ...),
        ("Relu", ...),
        ("Sqrt", ...),
        DIVIDE,
    ],
}
SLIDING = [
    ("Mul", ..., ...),
    ("AveragePool", ..., {"kernel_shape": [9], "pads": [4, 4]}),
    ("Sqrt", ...),
]
ANY_OUTPUT = {"reactions": {"output_range": "log"}}


def windows(*noises):
    """An accelerometer's axes, one of which feels gravity."""
    noise = np.random.default_rng(len(noises)).normal(size=(len(noises), 2, LENGTH))
    return ([[0.02], [0.98]] + noise * np.reshape(noises, (-1, 1, 1))).astype("f4")


def imported(folder, steps, rows=None):
    model = networks.model(folder / "model.onnx", [*CENTRED, *steps], ("rows", 2, LENGTH))
    rows = windows(1, 0.5, 0.5) if rows is None else rows
    return model, harness.run(harness.Config(model=model, data=rows, policy=ANY_OUTPUT))


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_still_window_is_precise_though_only_lively_ones_were_given(tmp_path, name):
    model, result = imported(tmp_path, SPELLINGS[name])
    rows = windows(0.3, 0.01, 0.001, 0.0003)
    (theirs,) = graphs.runtime(model, {"x": rows})
    ours = harness.predict(result, rows).outputs
    np.testing.assert_allclose(ours, theirs.reshape(len(rows), -1), atol=0.001)


def test_a_constant_window_gives_zeros_if_its_epsilon_can_be_held(tmp_path):
    _, result = imported(tmp_path, [*VARIANCE, ("Sqrt", ...), ("Add", ..., 1e-6), DIVIDE])
    assert list(harness.predict(result, windows(0)).outputs[0]) == [0] * 2 * LENGTH


@pytest.mark.parametrize(
    "steps",
    [
        [*SLIDING, ("Add", ..., 1e-4), DIVIDE],
        [*SLIDING, ("Add", ..., 0.02), DIVIDE],
        [*VARIANCE, ("Add", ..., 1e-4), DIVIDE],
        [*SLIDING[:2], ("Add", ..., 1e-4), ("Log", ...)],
    ],
)
def test_where_squares_are_rounded_a_still_window_gets_no_answer(tmp_path, steps):
    model, result = imported(tmp_path, steps)
    rows = windows(0.5, 0.002)
    answers, (theirs,) = harness.predict(result, rows), graphs.runtime(model, {"x": rows})
    np.testing.assert_allclose(answers.outputs[0], theirs[0].ravel(), atol=0.005)
    assert answers[1] is None


def test_such_a_window_among_those_given_stops_the_import(tmp_path):
    with pytest.raises(harness.HarnessError, match=r"\(Div\) would be imprecise on this data"):
        imported(tmp_path, [*SLIDING, ("Add", ..., 1e-4), DIVIDE], windows(0.5, 0.002))


@pytest.mark.parametrize(
    "nodes",
    [
        [node("Mul", "x x", "v")],
        [node("Mul", "x x", "s"), node("ReduceSum", "s ends", "v")],
        [node("Mul", "x x", "s"), node("GlobalAveragePool", "s", "v")],
        [node("Mul", "x x", "s"), node("Mul", "gains s", "v")],
        [node("Mul", "x x", "s"), node("Add", "s gains", "v")],
        [node("Mul", "x x", "s"), node("Max", "two s", "v")],
        [node("Mul", "x x", "s"), node("Max", "s gains", "v")],
        [node("Mul", "x x", "s"), node("Clip", "s _ two", "v")],
        [node("Mul", "x x", "s"), node("Mul", "s zero", "v")],
        [node("Mul", "x x", "s"), node("Sub", "large s", "v")],
        [node("Mul", "x x", "s"), node("Add", "s large", "t"), node("Sub", "t two", "v")],
        [node("Pow", "x two", "s"), node("ReduceMean", "s ends", "m"), node("Add", "m s", "v")],
        [node("Mul", "x x", "s"), node("Sum", " ".join("s" * 99), "v")],
    ],
)
def test_the_root_of_what_is_or_resembles_a_sum_of_squares(nodes):
    x = np.random.default_rng(0).normal(size=(2, 3, 4)).astype("f4")
    numbers = {"zero": 0, "two": 2, "large": 50, "gains": [[0.5], [1], [3]]}
    constants = {name: np.array(it, "f4") for name, it in numbers.items()}
    model = model_of([*nodes, node("Sqrt", "v")], {"x": x}, ends=[0, 2], **constants)
    graphs.assert_agrees(model, {"x": x}, tolerance=0.001)
