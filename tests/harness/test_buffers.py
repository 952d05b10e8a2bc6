"""The plan of the exported network's buffers."""

import itertools
import random

from hypothesis import given
from hypothesis import strategies as st

from harness.export.buffers import Buffer, place
from harness.export.network import Program
from harness.export.tables import Tables
from harness.fixed.q16 import ONE
from harness.ir.graph import Graph, Node
from harness.ops.concat import Concat
from harness.ops.dense import Dense
from harness.ops.relu import Relu
from harness.ops.scale import Scale
from harness.ops.take import Take
from tests.harness import graphs


def assert_apart(buffers, total):
    for a, b in itertools.combinations(buffers, 2):
        at_once = a.first <= b.last and b.first <= a.last
        assert not at_once or a.offset + a.size <= b.offset or b.offset + b.size <= a.offset
    assert all(0 <= it.offset <= total - it.size for it in buffers)


@given(st.lists(st.tuples(st.integers(1, 50), st.integers(0, 12), st.integers(0, 5))))
def test_buffers_that_are_in_use_at_once_do_not_overlap(spans):
    buffers = [Buffer(size, first, first + length) for size, first, length in spans]
    assert_apart(buffers, place(buffers))


def test_very_many_buffers_at_once_do_not_overlap_either():
    buffers = [Buffer(1 + at % 7, at, at + 200) for at in range(450)]
    assert_apart(buffers, place(buffers))


def test_a_chain_takes_its_two_largest_neighbours():
    operators = []
    for inputs, outputs in itertools.pairwise((96, 32, 16, 64, 4)):
        operators += [Dense(16, (1,) * (inputs * outputs), (0,) * outputs), Relu()]
    nodes = tuple(Node(it, (at,)) for at, it in enumerate(operators))
    assert Program(Tables()).add(Graph((96,), nodes, (len(nodes),)), "run").work == 96 + 32


def tangled(rng):
    """Any tensor may be read again later, be an output, or be overwritten in place."""
    sizes, nodes = [3, 2], []
    for _ in range(12):
        a, b = (rng.randrange(len(sizes)) for _ in range(2))
        operator, inputs, size = rng.choice(
            [
                (Relu(), (a,), sizes[a]),
                (Scale(16, 1, (-ONE,), (rng.randrange(99),)), (a,), sizes[a]),
                (Take((sizes[a] - 1,), (sizes[a],), (-1,)), (a,), sizes[a]),
                (Concat(1), (a, b), sizes[a] + sizes[b]),
            ]
        )
        nodes.append(Node(operator, inputs))
        sizes.append(size)
    return Graph((3, 2), tuple(nodes), (*rng.sample(range(len(sizes)), 3), len(sizes) - 1))


def test_tangled_graphs_give_pythons_outputs(tmp_path):
    rng = random.Random(0)
    graphs.assert_c_agrees(tmp_path, [(tangled(rng), [[5, -7, 11, -13, 17]]) for _ in range(25)])
