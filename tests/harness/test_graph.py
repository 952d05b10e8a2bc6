"""The integer graph, its bytes, and the operators that the importer itself relies on."""

import contextlib
from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import HarnessError
from harness.fixed import binary32
from harness.fixed.q16 import MAX, MIN, ONE, Arithmetic
from harness.formats import graph as stored
from harness.ir.graph import Graph, Node
from harness.ops.concat import Concat
from harness.ops.dense import Dense
from harness.ops.literal import Literal
from harness.ops.one_hot import OneHot
from harness.ops.relu import Relu
from harness.ops.scale import Scale
from harness.ops.squashing import Sigmoid, Tanh
from harness.ops.take import Take
from tests.harness import graphs
from tests.harness.graphs import single, vectors
from tests.profiles import examples

EVERY = Graph(
    (4,),
    (
        Node(Dense(20, (3 << 19, -5, 7 << 18, 1 << 19), (ONE, -3)), (0,)),
        Node(Scale(3, 2, (12, -4), (5, -ONE)), (1,)),
        Node(Take((3, 1), (2,), (-1,)), (2,)),
        Node(Literal((MIN, 9)), ()),
        Node(Concat(2), (3, 4)),
        Node(Sigmoid(), (5,)),
        Node(Tanh(), (5,)),
        Node(Relu(), (5,)),
        Node(OneHot((0, 3), (0, MIN), (MAX, -1)), (0,)),
    ),
    (6, 7, 8, 9),
)


@settings(max_examples=examples(40))
@given(st.data(), st.integers(1, 4), st.integers(1, 4), st.integers(1, 30))
def test_fast_kernels_equal_plain_ones(data, inputs, outputs, shift):
    weights, biases = data.draw(vectors(inputs * outputs)), tuple(data.draw(vectors(outputs)))
    row = data.draw(vectors(2 * inputs * outputs))
    for operator in (
        Dense(16, tuple(weights), biases),
        Dense(shift, tuple(it // (inputs + 1) for it in weights), biases),
        Scale(shift, inputs, tuple(weights[:outputs]), biases),
    ):
        graphs.checked_run(single(operator, len(row)), row)


def test_the_c_gives_the_same_bits(tmp_path):
    rng = np.random.default_rng(0)
    rows = [(rng.integers(MIN, MAX, 4) >> rng.integers(0, 31)).tolist() for _ in range(60)]
    rows += [[MIN] * 4, [MAX] * 4, [MIN, MAX, MAX, MIN], [1, -1, 3, -3]]
    wide = Dense(16, (MIN, MIN, MIN, MIN, MAX, MIN, MAX, MIN, 1 << 15, 0, 0, 0), (1, -1, -3))
    graphs.assert_c_agrees(tmp_path, [(EVERY, rows), (single(wide, 4), rows)])


@settings(max_examples=examples(150))
@given(st.data())
def test_damaged_bytes_are_refused_or_make_a_graph_that_runs(data):
    damaged = bytearray(stored.to_bytes(EVERY))
    damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(
        st.sampled_from([0, 1, 5, 255])
    )
    with contextlib.suppress(HarnessError):
        graph = stored.from_bytes(bytes(damaged))
        assert stored.to_bytes(graph) == damaged
        if graph.work < 10_000:
            assert len(graph.run([ONE] * graph.input_size, Arithmetic())) == graph.output_size


@given(st.floats(-3e38, 3e38), st.integers(-160, 0))
def test_a_key_is_that_of_the_nearest_binary32(number, power):
    number = float(np.ldexp(number, power))
    bits = int(np.float32(abs(number)).view("i4"))
    assert binary32.key(Fraction(number)) == (bits if number > 0 else -bits)


def test_the_onnx_packages_cases_of_rearranging():
    modules = "concat expand flatten gather reshape slice split squeeze tile transpose unsqueeze"
    refused = graphs.refused_cases(*modules.split(), data=(0,))
    assert all("not 0" in it for it in refused.values()), refused
    assert len(refused) < 6
    assert not graphs.refused_cases("concat", data=(0, 1))


def test_the_onnx_packages_cases_of_dense_layers():
    refused = graphs.refused_cases("gemm", "matmul", "relu", "sigmoid", "tanh")
    assert all("matmul" in name or "not 0" in why for name, why in refused.items()), refused
