"""Convolutions, pools, reductions and arithmetic: their kernels, their C and their bytes."""

import contextlib
import random

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import HarnessError
from harness.fixed import fine
from harness.fixed.q16 import MAX, MIN, ONE, Arithmetic, Fault
from harness.importing.readers.windows import geometry
from harness.ops.average_pool import AveragePool
from harness.ops.base import product
from harness.ops.conv import Conv
from harness.ops.elementwise import Elementwise
from harness.ops.guard import Guard
from harness.ops.matmul import MatMul
from harness.ops.max_pool import MaxPool
from harness.ops.norm import Norm
from harness.ops.pad import Pad
from harness.ops.reduce import Reduce
from harness.ops.sqrt import Sqrt
from harness.ops.standardize import Standardize
from harness.ops.windows import Axis
from tests.harness import graphs
from tests.harness.graphs import single
from tests.harness.nodes import wide_rows
from tests.profiles import examples


def numbers(rng, count):
    """Raw numbers of one size, with zeros and the limits among them now and then."""
    bits, odd = rng.choice([0, 4, 13, 13, 29]), rng.choice([[], [0] * 4, [MIN, MAX] * 4])
    return [rng.choice([rng.randint(MIN, MAX) >> bits] * 4 + odd) for _ in range(count)]


def axes(rng, *, is_filled=False):
    rank = rng.choice([1, 2, 2, 3])
    found = []
    while len(found) < rank:
        length, kernel, windows = (rng.randint(1, it - rank) for it in (8, 5, 7))
        stride, dilation = rng.choice([1, 1, 2, 3]), rng.choice([1, 1, 2])
        axis = Axis(length, kernel, stride, dilation, rng.randint(-1, 3), windows)
        if not is_filled or all(map(axis.inside, range(windows))):
            found.append(axis)
    return found


def planes(rng, operator, channels=1):
    return single(operator, rng.randint(1, 2) * channels * product(operator.lengths))


def conv(rng, channels=None):
    shape, groups = axes(rng), rng.randint(1, 2)
    depth, width = channels or rng.choice([(1, 1), (1, 2), (3, 1), (4, 3), (12, 2)])
    terms = depth * product([it.kernel for it in shape])
    weights = tuple(it // (terms + 1) for it in numbers(rng, groups * width * terms))
    biases, shift = tuple(numbers(rng, groups * width)), rng.choice([1, 16, 27, 30, 30])
    return planes(rng, Conv(*geometry(shape), groups, shift, weights, biases), groups * depth)


def max_pool(rng):
    return planes(rng, MaxPool(*geometry(axes(rng, is_filled=True))))


def average_pool(rng):
    shape, counts_pads = axes(rng, is_filled=True), rng.random() < 0.5
    counts = (
        it.kernel if counts_pads else it.inside(at) for it in shape for at in range(it.windows)
    )
    return planes(rng, AveragePool(*geometry(shape), tuple(counts)))


def pad(rng):
    shape = [it._replace(kernel=1, stride=1, dilation=1) for it in axes(rng)]
    return planes(rng, Pad(*geometry(shape), *numbers(rng, 1)))


def reduce(rng, kind=None):
    length, stride, blocks = (rng.randint(1, it) for it in (6, 3, 2))
    kind = kind or rng.choice(["sum", "mean", "max", "min"])
    return single(Reduce(kind, length, stride), length * stride * blocks)


def elementwise(rng, kind=None):
    repeat, size, rounds = (rng.randint(1, it) for it in (2, 4, 2))
    kind = kind or rng.choice(["add", "sub", "mul", "div", "max", "min"])
    return single(Elementwise(kind, repeat), repeat * size * rounds, size)


def standardize(rng):
    length, stride, epsilon = rng.randint(1, 7), rng.randint(1, 2), rng.choice([1, 42950, MAX])
    return single(Standardize(length, stride, rng.random() < 0.7, epsilon), 2 * length * stride)


def matmul(rng):
    stack, terms, rows, columns = (rng.randint(1, 3) for _ in range(4))
    return single(MatMul(stack, terms), stack * rows * terms, stack * columns * terms)


def norm(rng):
    length, stride, blocks = (rng.randint(1, it) for it in (6, 3, 2))
    return single(Norm(length, stride, rng.random() < 0.5), length * stride * blocks)


def guard(rng):
    repeat, size, rounds = (rng.randint(1, it) for it in (2, 4, 2))
    return single(Guard(repeat, rng.choice([1, 3, ONE, MAX])), repeat * size * rounds, size)


def sqrt(rng):
    return single(Sqrt(), rng.randint(1, 2))


WITH_FIELDS = [conv, max_pool, average_pool, pad, reduce, elementwise, standardize, matmul]
WITH_FIELDS += [norm, guard]
MAKERS = [*WITH_FIELDS, sqrt]
randoms = st.integers(0, 2**32).map(random.Random)


@pytest.mark.parametrize("make", MAKERS)
@settings(max_examples=examples(80))
@given(randoms)
def test_fast_kernels_equal_plain_ones_and_round_the_precise_ones(make, rng):
    graph = make(rng)
    row = numbers(rng, graph.input_size)
    outputs, faults = graphs.checked_run(graph, row)
    if make is not standardize and not faults:
        errors = (fine.from_q16(a) - b for a, b in zip(outputs, graph.precise(row), strict=True))
        assert max(map(abs, errors)) <= fine.from_q16(1) // 2


def test_the_c_gives_the_same_bits(tmp_path):
    rng = random.Random(0)
    made = [make(rng) for make in [*MAKERS, conv, standardize, norm] for _ in range(3)]
    made += [conv(rng, (1, 1)) for _ in range(6)]
    made += [reduce(rng, it) for it in ("sum", "mean", "max", "min")]
    made += [elementwise(rng, it) for it in ("add", "sub", "mul", "div", "max", "min")]
    graphs.assert_c_agrees(tmp_path, [(it, wide_rows(it.input_size, 4)) for it in made])


@pytest.mark.parametrize("shift", [1, 29, 30])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_convolution_survives_the_largest_sums(shift, sign):
    weights = (sign * (MAX // 36),) * 36 + (-sign * (MAX // 36),) * 36
    operator = Conv(*geometry([Axis(4, 2, 1, 1, 1, 5)] * 2), 1, shift, weights, (MIN, MAX))
    faults = [graphs.checked_run(single(operator, 144), [it] * 144)[1] for it in (MIN, MAX)]
    assert Fault.OVERFLOW | Fault.UNDERFLOW in faults


def test_ties_round_to_even():
    halve = Conv((4,), (1,), (1,), (1,), (0,), (4,), 1, 1, (1, -1), (0, 0))
    assert graphs.checked_run(single(halve, 4), [1, 3, 5, -1])[0] == [0, 2, 2, 0, 0, -2, -2, 0]
    assert graphs.checked_run(single(Reduce("mean", 2, 1), 6), [0, 1, 1, 2, -1, -2])[0] == [
        0,
        2,
        -2,
    ]


def test_dividing_by_zero_is_a_fault():
    graph = single(Elementwise("div", 1), 2, 2)
    assert graphs.checked_run(graph, [ONE, ONE, 0, -2 * ONE]) == ([0, -ONE // 2], Fault.DIV_ZERO)


@pytest.mark.parametrize(
    ("row", "faults"),
    [([1, 31], Fault.DOMAIN), ([-1, -31], Fault.DOMAIN), ([1, 32], 0), ([1, -32], 0), ([0, 1], 0)],
)
def test_a_guard_flags_a_small_divisor_unless_its_dividend_is_zero(row, faults):
    assert graphs.checked_run(single(Guard(1, 32), 1, 1), row) == (row[:1], faults)


def test_a_norm_keeps_the_smallest_numbers_and_saturates_the_largest():
    graph = single(Norm(2, 1, is_mean=False), 2)
    assert graphs.checked_run(graph, [3, -4]) == ([5], 0)
    assert graphs.checked_run(graph, [MAX, 0]) == ([MAX], 0)
    assert graphs.checked_run(graph, [MIN, 0]) == ([MAX], Fault.OVERFLOW)


@settings(max_examples=examples(200))
@given(st.sampled_from(WITH_FIELDS), randoms, st.sampled_from([MIN, -1, 0, 1, 2, 7, 2**20, MAX]))
def test_a_damaged_field_is_refused_or_the_operator_runs(make, rng, number):
    graph = make(rng)
    operator = graph.nodes[0].operator
    name, value = rng.choice(list(attrs.asdict(operator).items()))
    if isinstance(value, tuple | list):
        damage = rng.choice([(), (*value, number), (*value[:-1], number), (number, *value[1:])])
    else:
        damage = type(value)(number)
    with contextlib.suppress(HarnessError):
        graph = single(attrs.evolve(operator, **{name: damage}), *graph.inputs)
        if graph.work < 10_000:
            row = numbers(rng, graph.input_size)
            assert graph.run(row, Arithmetic()) == graphs.checked_run(graph, row)[0]
