"""Activations, held to the `math` module, to their C and to onnxruntime."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import HarnessError
from harness.fixed import fine
from harness.fixed.elementary import MOST_EXPONENT
from harness.fixed.q16 import MAX, MIN, ONE, Arithmetic, Fault
from harness.ops.clip import Clip
from harness.ops.curve import Curve
from harness.ops.elu import Elu
from harness.ops.exp import Exp
from harness.ops.hard_swish import HardSwish
from harness.ops.leaky_relu import LeakyRelu
from harness.ops.log import Log
from tests.harness import graphs
from tests.harness.graphs import single, vectors
from tests.harness.nodes import model_of, node, wide_rows
from tests.profiles import examples, is_thorough


def gelu_tanh(x):
    return x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


REAL = {
    Clip(-ONE, 6 * ONE): (lambda x: min(max(x, -1), 6), 0),
    Curve("erf"): (math.erf, 0.75),
    Curve("gelu"): (lambda x: x / 2 * (1 + math.erf(x / math.sqrt(2))), 0.75),
    Curve("gelu_tanh"): (gelu_tanh, 0.75),
    Curve("softplus"): (lambda x: math.log1p(math.exp(x)), 0.75),
    Elu(3 << 23): (lambda x: x if x > 0 else 1.5 * math.expm1(x), 0.51),
    Exp(): (math.exp, 2),
    HardSwish(): (lambda x: x * min(max(x + 3, 0), 6) / 6, 0.51),
    LeakyRelu(4, 1, (3,)): (lambda x: max(x, 3 * x / 16), 0.5),
    Log(): (lambda x: math.log(x) if x > 0 else 0, 0.55),
}
"""Each operator's function, and how many steps it may be off."""
EDGES = [Clip(MIN, MIN), Clip(MIN, MAX), Elu(MIN), Elu(MAX), LeakyRelu(1, 2, (MIN, MAX, -2))]


@pytest.mark.parametrize("operator", REAL, ids=lambda it: getattr(it, "function", it.name))
def test_each_is_within_its_stated_error(operator):
    (real, most), stride = REAL[operator], 1 if is_thorough() else 499
    raws = [*range(-24 * ONE, MOST_EXPONENT, stride), MOST_EXPONENT, 0, 1]
    exact = np.array([real(it / ONE) for it in raws])
    assert np.abs(operator.fast([raws], Arithmetic()) - exact * ONE).max() <= most
    precise = operator.precise([list(map(fine.from_q16, raws[::50]))])
    assert [it / fine.ONE for it in precise] == pytest.approx(exact[::50], rel=1e-12, abs=1e-13)


@settings(max_examples=examples(60))
@given(st.sampled_from([*REAL, *EDGES]), vectors(6))
def test_fast_kernels_equal_plain_ones(operator, row):
    graphs.checked_run(single(operator, 6), row)


def test_what_has_no_answer_raises_a_fault():
    assert graphs.checked_run(single(Exp(), 1), [MOST_EXPONENT + 1]) == ([MAX], Fault.OVERFLOW)
    assert graphs.checked_run(single(Log(), 1), [0]) == ([0], Fault.DOMAIN)


def test_the_c_gives_the_same_bits(tmp_path):
    rows = [*wide_rows(60, 8), list(range(-15 * ONE, 15 * ONE, ONE // 2))]
    rows += [[it + step for it in rows[-1]] for step in (-1, 12345)]
    rows.append(list(range(MOST_EXPONENT - 59, MOST_EXPONENT + 1)))
    graphs.assert_c_agrees(tmp_path, [(single(it, 60), rows) for it in (*REAL, *EDGES)])


def test_the_onnx_packages_cases():
    names = "abs celu clip elu erf exp gelu hardsigmoid hardswish leakyrelu log mish prelu relu"
    names += " selu sigmoid softplus softsign swish tanh"
    refused = graphs.refused_cases(*names.split())
    assert not {name: it for name, it in refused.items() if not re.search("int8|float16", name)}


@pytest.mark.parametrize("gain", [1e-7, 1, 1e5])
def test_a_clip_keeps_the_range_of_what_it_is_given(gain):
    feeds = {"x": np.linspace(-9, 9, 7, dtype="f")}
    nodes = [node("Relu", "x", "a"), node("Mul", "a gain", "b"), node("Clip", "b least most")]
    constants = dict(zip(("gain", "least", "most"), np.float32([1, 2, 7]) * gain, strict=True))
    (ours,) = graphs.assert_agrees(model_of(nodes, feeds, **constants), feeds).outputs
    assert ours / gain == pytest.approx([2, 2, 2, 2, 3, 6, 7], abs=1e-4)


@pytest.mark.parametrize(("limit", "linear"), [(20, "a"), (3, "a"), (20, "b")])
def test_a_softplus_with_a_threshold(limit, linear):
    nodes = [node("Relu", "x", "a"), node("Mul", "a beta", "b"), node("Softplus", "b", "c")]
    nodes += [node("Div", "c beta", "d"), node("Greater", "b limit", "e")]
    feeds = {"x": np.array([0, 1, 9.9, 10.1, 50], "f")}
    constants = {"beta": np.float32(2), "limit": np.float32(limit)}
    model = model_of([*nodes, node("Where", f"e {linear} d")], feeds, **constants)
    if (limit, linear) == (20, "a"):
        assert graphs.assert_agrees(model, feeds, tolerance=1e-6).bounds
    else:
        with pytest.raises(HarnessError, match=r"Greater|Where"):
            graphs.answer(model, feeds)


@pytest.mark.parametrize("operator", ["Softmax", "Sigmoid"])
def test_the_logarithm_of_a_tiny_probability(operator):
    feeds = {"x": np.array([[-20, 3, 1]], "f")}
    model, powers = (
        model_of([node(operator, "x", "p"), node("Log", "p")], feeds),
        np.exp([[-20, 3, 1]]),
    )
    expected = np.log(powers / (powers.sum() if operator == "Softmax" else 1 + powers))
    assert graphs.assert_agrees(model, feeds, [expected], tolerance=1e-5).bounds
