"""ONNX's convolutions, pools, normalizations and arithmetic, held to onnxruntime and its cases."""

import random

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.errors import HarnessError
from tests.harness import graphs
from tests.harness.nodes import model_of, node
from tests.profiles import examples, is_thorough

randoms = st.integers(0, 2**32).map(random.Random)


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def agreed(nodes, x, tolerance=0.0005, **constants):
    """Hold a model of one input to onnxruntime. Give the names of its graph's operators."""
    model = model_of(nodes, {"x": x}, **constants)
    graph = graphs.assert_agrees(model, {"x": x}, tolerance=tolerance).graph
    return [it.operator.name for it in graph.nodes]


NOT_FLOATS = ("whole numbers", "is not of floats")
EMPTY = ("values, not 0", "leaves nothing")
CASES = {
    "conv convtranspose globalaveragepool globalmaxpool groupnormalization": (),
    "rmsnormalization reducemean neg reciprocal sqrt sum mean matmul": (),
    "add sub mul div max min instance_normalization": NOT_FLOATS,
    "reducel1 reducel2 reducemax reducemin reducesum reducesumsquare pad": NOT_FLOATS + EMPTY,
    "batch_normalization": ("training_mode",),
    "layernormalization": (),
    "maxpool": ("whole numbers", "its output 'z'"),
    "averagepool": ("runtimes disagree",),
    "depthtospace spacetodepth gatherelements gathernd einsum": NOT_FLOATS,
    "pow": ("its exponent",),
    "resize": ("cubic", "tf_crop", "antialias", "keep_aspect", "symmetric", "aligns corners"),
}
"""For the modules of the `onnx` package's cases, the only reasons for which one may be refused."""
ALL_DATA = {"add", "sub", "mul", "div", "max", "min", "sum", "mean", "matmul", "einsum"}


def outcomes(module):
    """For each case, yield the reason for which it is refused, or None if it passes."""
    for name, case in graphs.node_cases(module).items():
        try:
            model, feeds, outputs = graphs.node_case(case, range(3 if module in ALL_DATA else 1))
            if module == "layernormalization":  # Its other outputs are for training.
                del model.graph.output[1:], outputs[1:]
            if name.endswith("2d_ceil_last_window_starts_on_pad"):  # It has only four decimals.
                outputs = None
            if is_thorough() or feeds[next(iter(feeds))].size < 10_000:
                graphs.assert_agrees(model, feeds, outputs)
                yield None
        except HarnessError as error:
            yield str(error)


@pytest.mark.parametrize("modules", CASES)
def test_the_onnx_cases_pass_or_are_refused_by_name(modules):
    if "pool" in modules and " " not in modules and not is_thorough():
        pytest.skip("the onnx package takes seconds to make these")
    for module in modules.split():
        reasons = list(outcomes(module))
        assert None in reasons
        for reason in filter(None, reasons):
            assert any(it in reason for it in CASES[modules]), reason


def windows(rng, *, may_dilate=True):
    """Give the lengths of an input, and the settings of windows that fit it."""
    rank = rng.choice([1, 2, 2, 3])
    kernel, strides = ([rng.randint(1, 3) for _ in range(rank)] for _ in range(2))
    chosen = {"kernel_shape": kernel, "strides": strides}
    if rng.random() < 0.3:
        chosen["auto_pad"] = rng.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])
        chosen["strides"] = list(map(min, kernel, strides))
    else:
        chosen["pads"] = [rng.randrange(it) for it in kernel * 2]
        chosen["dilations"] = [rng.randint(1, 1 + may_dilate) for _ in range(rank)]
    return [rng.randint(5, 8 - rank) for _ in range(rank)], chosen


@settings(max_examples=examples(60))
@given(randoms, st.booleans())
def test_convolutions(rng, is_transposed):
    (lengths, chosen), (groups, depth, width) = windows(rng), rng.choices([1, 2], k=3)
    shape = (groups * depth, width) if is_transposed else (groups * width, depth)
    if is_transposed and "pads" in chosen:
        chosen["output_padding"] = list(map(rng.randrange, chosen["strides"]))
    layer = node("ConvTranspose" if is_transposed else "Conv", "x w b", group=groups, **chosen)
    x, w = normal(1, groups * depth, *lengths), normal(*shape, *chosen["kernel_shape"])
    agreed([layer], x, w=w, b=normal(groups * width))


@settings(max_examples=examples(100))
@given(randoms, st.booleans())
def test_pools(rng, is_average):
    lengths, chosen = windows(rng, may_dilate=not is_average)
    chosen["ceil_mode"] = rng.randrange(2)
    chosen |= {"count_include_pad": rng.randrange(2)} if is_average else {}
    agreed([node("AveragePool" if is_average else "MaxPool", **chosen)], normal(1, 2, *lengths))


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
@pytest.mark.parametrize("pads", [[0, 0, 2, 0, 0, 0, 0, 1], [1, 2, 0, 1, 0, 1, 2, 2]])
def test_padding(mode, pads):
    agreed([node("Pad", "x p v", mode=mode)], normal(2, 3, 4, 3), p=pads, v=np.float32(1.5))


@pytest.mark.parametrize(
    ("pads", "fill", "is_folded"),
    [([4, 0], 0, True), ([4, 0], 1, False), ([-1, 2], 0, False), ([1, -2], 0, False)],
)
def test_padding_with_zeros_becomes_part_of_a_convolution(pads, fill, is_folded):
    nodes = [node("Pad", "x p v a", "t"), node("Conv", "t w", dilations=[2], pads=[1, 1])]
    names = agreed(nodes, normal(1, 2, 9), p=pads, v=np.float32(fill), a=[-1], w=normal(3, 2, 3))
    assert (names == ["conv"]) == is_folded


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("places", ["asymmetric", "half_pixel", "pytorch_half_pixel"])
def test_upsampling(mode, places):
    chosen = {"mode": mode, "coordinate_transformation_mode": places, "nearest_mode": "floor"}
    agreed([node("Resize", "x _ s", **chosen)], normal(1, 2, 4, 5), s=np.float32([1, 1, 2, 3]))


@pytest.mark.parametrize(
    ("layer", "shape", "mean", "names"),
    [
        ("Conv", (3, 2, 3), 1, ["conv"]),
        ("MatMul", (6, 3), 1, ["dense"]),
        ("Conv", (3, 2, 3), 300, ["conv", "scale", "scale"]),
        ("Relu", None, 1, ["relu", "scale"]),
        ("Identity", None, 300, []),
    ],
)
def test_batch_normalization_is_folded_unless_its_constants_are_large(layer, shape, mean, names):
    x = normal(1, 6) if layer == "MatMul" else normal(1, 2 if shape else 3, 5)
    nodes = [node(layer, "x w" if shape else "x", "t"), node("BatchNormalization", "t s b m v")]
    statistics = {"s": [1, 0.5, 2], "b": [0.1, 0, -1], "m": [mean, -1, 0], "v": [1, 0.3, 9]}
    constants = {name: np.float32(it) for name, it in statistics.items()}
    assert agreed(nodes, x, w=normal(*shape or [1]), **constants) == names


@pytest.mark.parametrize("operator", ["Add", "Sub", "Mul", "Div", "Max", "Min"])
@pytest.mark.parametrize("axes", [[2, 3], [0, 1], [1, 3], [1, 2]])
@pytest.mark.parametrize("inputs", ["x t", "t x"])
def test_arithmetic_broadcasts_a_reduction(operator, axes, inputs):
    nodes = [node("ReduceMean", "x a", "t"), node(operator, inputs)]
    agreed(nodes, normal(2, 3, 2, 4) / 4 + 2, a=axes)


@pytest.mark.parametrize("gain", [1e-7, -3, 1e6])
@pytest.mark.parametrize(
    "layer",
    [
        node("MaxPool", "t", kernel_shape=[2]),
        node("AveragePool", "t", kernel_shape=[2]),
        node("ReduceMin", "t"),
        node("Pad", "t p"),
        node("Add", "t t"),
        node("Conv", "t w"),
    ],
    ids=lambda it: it.op_type,
)
def test_a_gain_passes_through(layer, gain):
    nodes = [node("Tanh", "x", "s"), node("Mul", "s g", "t"), layer]
    w = normal(1, 2, 2) / np.float32(gain)
    agreed(nodes, normal(1, 2, 5), g=np.float32(gain), p=[0, 0, 1, 0, 0, 1], w=w)


@pytest.mark.parametrize("size", [1e-5, 0.01, 300, 1e5])
def test_features_of_a_signal_keep_their_precision_at_any_size(tmp_path, size):
    """The model gives a signal over its standard deviation, and its energy over its peak's."""
    nodes = [
        node("ReduceMean", "x a", "mean"),
        node("Sub", "x mean", "d"),
        node("Mul", "d d", "squares"),
        node("ReduceMean", "squares a", "variance"),
        node("Add", "variance e", "safe"),
        node("Sqrt", "safe", "spread"),
        node("Div", "d spread", "z"),
        node("ReduceSum", "squares a", "energy"),
        node("ReduceMax", "squares a", "peak"),
        node("Div", "energy peak", "ratio"),
        node("Concat", "z ratio", axis=1),
    ]
    x = normal(6, 200) * np.float32(size)
    model = model_of(nodes, {"x": x[:1]}, a=[1], e=np.float32(size**2 / 1000))
    onnx.save(model, path := tmp_path / "model.onnx")
    np.save(rows := tmp_path / "rows.npy", x)
    ours = harness.predict(harness.run(harness.Config(model=path, data=rows)), rows).outputs
    theirs = [graphs.runtime(model, {"x": it[None]})[0][0] for it in x]
    np.testing.assert_allclose(ours, theirs, rtol=0.0002, atol=0.0001)


@pytest.mark.parametrize("size", [50, 150])
def test_a_product_of_large_products_is_scaled_down_only_as_far_as_it_must_be(tmp_path, size):
    x = normal(4, 100) * np.float32(size)
    model = model_of([node("Mul", "x x", "s"), node("Mul", "s s")], {"x": x[:1]})
    onnx.save(model, path := tmp_path / "model.onnx")
    ours = harness.predict(harness.run(harness.Config(model=path, data=x)), x).outputs
    np.testing.assert_allclose(ours, x**4, atol=(x**4).max() / 10_000)


@pytest.mark.parametrize("size", [0.01, 1, 5000])
def test_layer_normalization_keeps_its_precision(size):
    x, layer = normal(2, 64) * np.float32(size), node("LayerNormalization", "x s")
    agreed([layer], x, 0.001, s=normal(64))


@pytest.mark.parametrize("exponent", [-2, -0.5, 0.5, 1, 1.5, 2, 3])
def test_powers(exponent):
    agreed([node("Pow", "x e")], abs(normal(2, 3)) + 0.5, e=np.float32(exponent))


@pytest.mark.parametrize("norm", ["ReduceL2", "ReduceL1", "ReduceMean", "ReduceMax"])
def test_normalized_weights_are_folded(norm):
    nodes = [node("Pow", "v e", "u"), node(norm, "u a", "n"), node("Div", "v n", "w")]
    constants = {"v": normal(3, 2, 3), "e": np.float32(2), "a": [2, 1]}
    assert agreed([*nodes, node("Conv", "x w")], normal(1, 2, 5), **constants) == ["conv"]


def test_spectrally_normalized_weights_are_folded():
    nodes = [node("MatMul", "v r", "t"), node("MatMul", "l t", "n"), node("Div", "v n", "w")]
    constants = {"v": normal(3, 4), "l": normal(3), "r": normal(4)}
    assert agreed([*nodes, node("MatMul", "x w")], normal(1, 3), **constants) == ["dense"]


@pytest.mark.parametrize("inputs", ["c x k", "c k x", "c x t"])
def test_a_constant_mask(inputs):
    nodes = [node("Tanh", "x", "t"), node("Where", inputs)]
    agreed(nodes, normal(2, 1, 4), c=normal(3, 4) > 0, k=np.float32(-2))


@pytest.mark.parametrize(
    ("equation", "shape"),
    [
        ("btc,bt->bc", (2, 3)),
        ("btc,dc->dbt", (5, 4)),
        ("...c,...c->...", (2, 3, 4)),
        ("btc,cdd->b", (4, 2, 2)),
        ("...c,dc", (5, 4)),
    ],
)
@pytest.mark.parametrize("other", ["w", "t"])
def test_einsum(equation, shape, other):
    feeds = {"x": normal(2, 3, 4), "t": normal(*shape)}
    model = model_of([node("Einsum", f"x {other}", equation=equation)], feeds, w=normal(*shape))
    graphs.assert_agrees(model, feeds, tolerance=0.0005)


@pytest.mark.parametrize(
    ("layer", "reason"),
    [
        (node("Conv", "x x"), "input 2 depends on the data"),
        (node("Conv", "x w"), "'w' is not for 2 channels"),
        (node("MaxPool", kernel_shape=[9]), "window is larger than its input"),
        (node("MaxPool", kernel_shape=[2], pads=[2, 0]), "nothing but padding"),
        (node("MaxPool", kernel_shape=[2], strides=[0]), "not positive"),
        (node("MaxPool", kernel_shape=[2], pads=[2**40, 0]), "over the limit"),
        (node("Pad", "x p"), "over the limit"),
        (node("Resize", "x _ s"), "over the limit"),
    ],
)
def test_refusals(layer, reason):
    feeds = {"x": normal(1, 2, 5)}
    constants = {"w": normal(1, 3, 2), "p": [0, 0, 2**40, 0, 0, 0], "s": np.float32([1, 1, 2**30])}
    with pytest.raises(HarnessError, match=reason):
        graphs.answer(model_of([layer], feeds, **constants), feeds)
