"""The corners of operators' schemas: rare attributes, sizes that are open, and wide tables."""

import numpy as np
import onnx
import pytest

import unitsentinel as us
from tests.models.building import model, table, verdict

MIXED = ["m", "kg", "s"]
CONSTANTS = """float[3, 1] w = {1, 2, 3}, float[3] gain = {1, 2, 3}, float[3] mean = {4, 5, 6},
    float zero = {0}, float kph = {3.6}, float step = {0.1}, double wide = {2}, uint8 code = {36},
    int64 one = {1}, int64 three = {3}, int64 last = {-1}, int64[1] from = {0}, int64[1] axis = {1},
    bool[1] flag = {1}, int64[2] ends = {1, 1}, float[2] scales = {1, 1.3}, float[2] rows = {2, 1}
"""
COUNT = "n = Shape<end = 1>(x)"
SECOND = "p = Mul(x, x) d = Concat<axis = 1>(c, p) y = Gather<axis = 1>(d, one)"
QUANTIZED = "q = QuantizeLinear(x, step) y = DequantizeLinear(q, step)"


def status(body, x, y, constants=None):
    return verdict(table(body, CONSTANTS), x, y, constants, opset=20).status


@pytest.mark.parametrize(
    ("body", "x", "y", "expected"),
    [
        (f"{COUNT} i = Mod(n, three) y = Gather<axis = 1>(x, i)", MIXED, "kg", "unknown"),
        (
            "n = Shape<start = 1>(x) i = Sub(n, one) y = Gather<axis = 1>(x, i)",
            MIXED,
            "s",
            "verified",
        ),
        (
            f"{COUNT} c = Slice(x, from, n, axis) y = Gather<axis = 1>(c, last)",
            MIXED,
            "s",
            "unknown",
        ),
        (f"{COUNT} y = Slice(x, from, n, from)", MIXED, MIXED, "verified"),
        (f"{COUNT} i = Mod(n, three) c = Slice(x, from, i, axis) {SECOND}", "m", "m", "unknown"),
        (f"{COUNT} i = Mod(n, three) y = Slice(x, from, i, from)", MIXED, MIXED, "verified"),
        (
            "s = Shape(x) c = Equal(s, last) t = Where(c, one, s) "
            "e = Expand(x, t) y = Reshape(e, t)",
            MIXED,
            MIXED,
            "verified",
        ),
        (f"{COUNT} f = Cast<to = 1>(n) d = Mul(f, kph) y = Div(x, d)", "km/h", "m/s", "verified"),
        ("s = Shape(x) f = own.Magic(s) y = Mul(x, f)", "m", "s", "conflict"),
    ],
)
def test_the_size_of_an_open_axis_decides_nothing(body, x, y, expected):
    assert status(body, x, y) == expected


@pytest.mark.parametrize(
    ("body", "x", "y", "expected"),
    [
        (
            "s = Shape(x) o = ConstantOfShape<value = bool[1] {1}>(s) k = Trilu(o) "
            "y = Where(k, zero, x)",
            "m",
            "s",
            "conflict",
        ),
        ("k = Pad(flag, ends) y = Where(k, zero, x)", "m", "s", "conflict"),
        ('y = Pad<mode = "wrap">(x, ends, , axis)', MIXED, ["s", *MIXED, "m"], "verified"),
        ('y = Resize<mode = "linear">(x, , scales)', MIXED, MIXED, "unknown"),
        ('y = Resize<mode = "linear">(x, , rows)', MIXED, MIXED, "verified"),
        (
            "f = Cast<to = 1>(wide) p = Mul(x, f) q = Transpose(p) y = Transpose(q)",
            MIXED,
            MIXED,
            "verified",
        ),
        (QUANTIZED, "km/h", "m/s", "conflict"),
        (QUANTIZED, MIXED, MIXED, "verified"),
        ("k = DequantizeLinear(code, step) y = Div(x, k)", "km/h", "m/s", "verified"),
        ("k = DequantizeLinear(code, step) y = Mul(x, k)", "km/h", "m/s", "conflict"),
        ("c = Cast<to = 3>(x) t = Transpose(c) y = MatMulInteger(t, c)", "m", "s", "unknown"),
        (f"a, c = LayerNormalization(x, gain) {SECOND}", "m", "m", "conflict"),
        ("y = GroupNormalization<num_groups = 3>(x, gain, gain)", MIXED, "1", "unknown"),
        (
            "c = Unsqueeze(x, axis) y = MaxPool<kernel_shape = [2], strides = [2]>(c)",
            ["m", "m", "s"],
            "m",
            "unknown",
        ),
        ("c = Unsqueeze(x, axis) y = MaxPool<kernel_shape = [3]>(c)", MIXED, "m", "conflict"),
        ('y = Einsum<equation = "...c->...c">(x)', "degC", "degC", "verified"),
        ('y = Einsum<equation = "...,...">(x, x)', MIXED, ["m^2", "kg^2", "s^2"], "verified"),
        ('t = Einsum<equation = "cb">(x) y = Transpose(t)', MIXED, MIXED, "verified"),
        ('y = Einsum<equation = "bc,bc">(x, x)', MIXED, None, "conflict"),
        ("y = ReduceProd(x, from)", "m", "m^3", "unknown"),
        ("y = ai.onnx.ml.SVMRegressor<one_class = 1>(x)", MIXED, "m", "conflict"),
    ],
)
def test_settings(body, x, y, expected):
    assert status(body, x, y) == expected


@pytest.mark.parametrize(
    ("body", "constants", "y", "expected"),
    [
        ("y = Gemm<alpha = 0.001>(x, w)", {"w": "1"}, "km", "verified"),
        ("y = Gemm<alpha = 1000.0>(x, w)", {"w": "1"}, "km", "conflict"),
        ("y = Gemm<beta = 1000.0>(x, w, step)", {"w": "1", "step": "km"}, "m", "verified"),
        ("y = LayerNormalization(x, gain)", {"gain": "kg"}, "kg", "verified"),
        ("y = LayerNormalization(x, gain)", {"gain": "kg"}, "s", "conflict"),
        ("y = LayerNormalization(x, gain, mean)", {"gain": "kg", "mean": "s"}, None, "conflict"),
        (
            "y, a, b = BatchNormalization<training_mode = 1>(x, gain, gain, mean, gain)",
            {"mean": "kg"},
            "1",
            "unknown",
        ),
        ("y = Pad(x, ends, step, from)", {"step": "kg"}, None, "unknown"),
    ],
)
def test_a_declared_constant_is_never_fitted(body, constants, y, expected):
    assert status(body, "m", y, constants) == expected


def test_an_attribute_reaches_the_branches_in_a_function():
    function = """<domain: "own", opset_import: ["": 21]>
        Over <by> (a, c) => (b) { b = If(c) <
        then_branch = g () => (float[] p) {k = Constant<value_float: float = @by>() p = Div(a, k)},
        else_branch = h () => (float[] q) {j = Constant<value_float: float = @by>() q = Div(a, j)}
        > }"""
    text = "(float[n] x, bool c) => (float[] y) { y = own.Over<by = 2.0>(x, c) }"
    assert verdict(text, "m", "m", functions=function).status == "verified"
    assert verdict(text, "m", "s", functions=function).status == "conflict"


def test_a_half_float_converts_to_within_its_rounding():
    text = "(float[n] x) => (float[] y) { h = Cast<to = 10>(x) y = Mul(h, k) }"
    found = model(text)
    found.graph.initializer.append(onnx.numpy_helper.from_array(np.float16(1 / 60), "k"))
    result = us.verify(us.from_onnx(found, {"inputs": {"x": "s"}, "outputs": {"y": "min"}}))
    assert (result.status, result.warnings) == ("verified", ())


WIDTH = 300
PARTS = ", ".join(f"c{at}" for at in range(WIDTH))
WIDE = MIXED * (WIDTH // 3)


@pytest.mark.parametrize(
    ("body", "x", "y"),
    [
        (f"{PARTS} = Split<axis = 1>(x, ones) y = Concat<axis = 1>({PARTS})", WIDE, WIDE),
        ("y = Gemm<transA = 1>(x, x)", "m", "m^2"),
        ("c = Greater(x, zero) y = Where(c, kph, zero)", WIDE, None),
        ("a = Neg(x) y = Concat<axis = 0>(x, a)", WIDE, WIDE),
    ],
    ids=["split", "outer product", "conditions", "rows"],
)
def test_a_wide_table_takes_a_few_steps_a_column(body, x, y):
    constants = f"{CONSTANTS}, int64[{WIDTH}] ones = {{{', '.join('1' * WIDTH)}}}"
    result = verdict(table(body, constants, WIDTH), x, y)
    assert result.status == "verified"
    assert sum(len(it.inputs) for it in result.graph.nodes) < 20 * WIDTH
