import itertools
import json
import math
import struct
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from harness.fixed import binary32, drift, exact, functions, q16
from harness.fixed.lanes import lanes_for
from harness.fixed.q16 import MAX, MIN, ONE, Arithmetic
from harness.ir.chains import graph_of
from tests.harness import second as specified
from tests.harness.small import FIXTURES

raws = (
    st.integers(MIN, MAX) | st.integers(-4 * ONE, 4 * ONE) | st.sampled_from([MIN, MAX, ONE // 2])
)
EXACT = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: Fraction(a * b, ONE),
    "div": lambda a, b: Fraction(a * ONE, b),
}


def test_the_vectors_of_the_c_libraries():
    rows = json.loads((FIXTURES / "q16_vectors.json").read_bytes())["rows"]
    assert len(rows) == 400
    for row in rows:
        arithmetic = Arithmetic()
        found = getattr(arithmetic, row["op"].replace("round_shift_rne", "shift"))(
            row["a"], row["b"]
        )
        expected = row.get("exact_rne", row["out"]), row.get("exact_faults", row["faults"])
        assert (found, q16.names(arithmetic.faults)) == expected, row


@pytest.mark.parametrize("name", EXACT)
@given(raws, raws.filter(bool))
def test_operations_round_as_fractions_do(name, a, b):
    arithmetic, true = Arithmetic(), round(EXACT[name](a, b))
    assert getattr(arithmetic, name)(a, b) == min(max(true, MIN), MAX)
    assert q16.names(arithmetic.faults) == ["overflow"] * (true > MAX) + ["underflow"] * (
        true < MIN
    )


@pytest.mark.parametrize(
    ("bits", "expected"),
    [(-1, (0, ["domain"])), (0, (5, [])), (62, (0, [])), (63, (0, ["domain"]))],
)
def test_a_shift_is_by_0_to_62_bits(bits, expected):
    arithmetic = Arithmetic()
    assert (arithmetic.shift(5, bits), q16.names(arithmetic.faults)) == expected


def test_division_by_the_smallest_steps():
    assert [Arithmetic().div(3, b) for b in (1, -1)] == [3 * ONE, -3 * ONE]


def test_faults_are_sticky():
    arithmetic = Arithmetic()
    assert (arithmetic.add(MAX, 1), arithmetic.div(1, 0), arithmetic.add(1, 1)) == (MAX, 0, 2)
    assert q16.names(arithmetic.faults) == ["overflow", "div_zero"]


@given(raws)
def test_text_reads_back_and_is_shortest(raw):
    number = Decimal(q16.to_text(raw))
    assert q16.from_decimal(number) == raw
    places = -number.as_tuple().exponent
    assert places == 0 or q16.from_decimal(round(Decimal(raw) / ONE, places - 1)) != raw


def test_only_text_below_zero_has_a_sign():
    assert [q16.to_text(raw) for raw in (-1, 0, 1)] == ["-0.00002", "0", "0.00002"]


@st.composite
def wide_sums(draw):
    """Sums near the ties and the ends of the range, and far outside it."""
    shift = draw(st.sampled_from([16, 24]))
    whole = st.sampled_from([MIN - 1, MIN, -1, 0, 1, MAX, MAX + 1]) | raws
    part = st.sampled_from([0, 1, 2 ** (shift - 1) - 1, 2 ** (shift - 1), 2 ** (shift - 1) + 1])
    near = st.builds(
        lambda a, b, sign: (a << shift) + sign * b, whole, part, st.sampled_from([1, -1])
    )
    far = st.sampled_from([2**63 - 2**56 - 1, 2**63 - 1, 2**63, 2**64, 2**95]) | st.integers(
        0, 2**70
    )
    return shift, draw(st.lists(near | far | far.map(lambda it: -it), min_size=1, max_size=5))


@given(wide_sums())
@example((16, [(MIN << 16) - 1, 2**15 + 2**16]))
@example((16, [(MAX << 16) + 2**15, 0]))
def test_lanes_narrow_as_scalars_do(case):
    shift, sums = case
    lanes = lanes_for(len(sums), max(map(abs, sums)))
    units = [lanes.packed([int(at == j) for j in range(len(sums))]) for at in range(len(sums))]
    packed, plain = Arithmetic(), Arithmetic()
    total = sum(map(int.__mul__, sums, units), lanes.lift << shift)
    (row,) = lanes.narrow([total], shift, packed)
    assert list(lanes.numbers(row)) == [plain.shift(it, shift) for it in sums]
    assert packed.faults == plain.faults
    assert row == lanes.lifted(lanes.numbers(row))


@pytest.mark.parametrize("shift", [16, 24])
@pytest.mark.parametrize("size", [2**55, 2**56, 2**63 - 2**56 - 1, 2**63 - 1, 2**64, 2**95 - 1])
def test_a_lane_that_saturates_leaves_its_neighbours_alone(shift, size):
    lanes = lanes_for(3, size)
    for sums in itertools.product((-size, 5 << shift, size), repeat=3):
        units = map(lanes.packed, ([1, 0, 0], [0, 1, 0], [0, 0, 1]))
        total = sum(map(int.__mul__, sums, units), lanes.lift << shift)
        expected = [min(max(round(Fraction(it, 2**shift)), MIN), MAX) for it in sums]
        assert lanes.narrow([total], shift, Arithmetic()) == [lanes.lifted(expected)]


@pytest.mark.parametrize("shift", [16, 24])
def test_lanes_that_fit_are_narrowed_all_at_once(shift):
    lanes, numbers = lanes_for(5, 2**60), [MIN, -1, 0, 1, MAX]
    assert lanes.narrow([lanes.lifted(numbers) << shift], shift, None) == [lanes.lifted(numbers)]


@pytest.mark.parametrize("shift", [1, 2, 16])
def test_a_lane_that_rounds_back_into_range_leaves_its_neighbours_ties_alone(shift):
    lanes, half = lanes_for(3, 2**60), 1 << shift - 1
    units = list(map(lanes.packed, ([1, 0, 0], [0, 1, 0], [0, 0, 1])))
    edges = [(MIN << shift) + half * halves + it for halves in (-1, 1, 3) for it in (-1, 0, 1)]
    for sums in itertools.product(edges, repeat=3):
        total = sum(map(int.__mul__, sums, units), lanes.lift << shift)
        expected = lanes.lifted([Arithmetic().shift(it, shift) for it in sums])
        assert lanes.narrow([total], shift, Arithmetic()) == [expected]


def test_a_layout_holds_no_more_than_its_width_allows():
    lanes = lanes_for(3, 2**40)
    assert len(lanes.spread(lanes.lift)) == 3 * 8
    assert [lanes.holds(it) for it in (0, 2**63 - 2**56 - 1, 2**63 - 2**56)] == [True, True, False]


@pytest.mark.parametrize("bound", [0, 2**70])
def test_rows_are_gathered_as_little_endian_words(bound):
    rows = [[MIN, -1, 0], [1, MAX, 0x12345678]]
    lanes = lanes_for(3, bound)
    found = lanes.gather(lanes.spread(lanes.lifted(row)) for row in rows)
    assert found == struct.pack("<6i", *rows[0], *rows[1])


@given(raws, st.sampled_from([16, 24]))
@example(2**24 + 1, 24)
@example(2**24 + 3, 24)
@example(2**25 - 1, 24)
@example(-1, 16)
def test_binary32_rounds_as_the_hardware_does(raw, bits):
    assert struct.pack("<I", binary32.from_fixed(raw, bits)) == struct.pack("<f", raw / 2**bits)


@given(st.integers(0, 2**32 - 1) | st.sampled_from([1, 0x7F800000, 0xFFC00000, 0x807FFFFF]))
def test_binary32_reads_exactly(bits):
    (number,) = struct.unpack("<f", struct.pack("<I", bits))
    assert binary32.exact(bits) == (Fraction(number) * 2**149 if math.isfinite(number) else None)


@pytest.mark.parametrize("sign", [1, -1])
def test_binary32_rounds_exact_values_down_to_the_subnormals(sign):
    for size in (0, 1, 5, 2**23 - 1, 2**23, 2**23 + 1, 2**24 + 1, 2**24 + 3, 3 << 149, 2**275):
        found = struct.pack("<I", binary32.from_exact(sign * size))
        assert found == struct.pack("<f", math.ldexp(sign * size, -149))


@given(st.integers(0, 20 * ONE) | st.integers(0, ONE))
def test_exp(raw):
    assert functions.exp_minus(raw) / 2**24 == pytest.approx(math.exp(-raw / ONE), abs=2**-19)


def test_the_tables_of_exp_are_the_specified_ones():
    assert functions.exp_tables() == {
        "whole": [specified.F(at << 16) for at in range(16)],
        "coarse": [specified.F(at << 8) for at in range(256)],
        "fine": [specified.F(at) for at in range(256)],
    }


def test_the_last_bit_of_exp_is_the_specified_one():
    ties = (576, 2320, 2352, 6916, 6924, 6932, 22544, 22576, 40512, 524352)
    for raw in (*ties, *range(0, 17 * ONE, 997), 16 * ONE - 1, 16 * ONE, MAX):
        assert functions.exp_minus(raw) == specified.exp(raw), raw


@pytest.mark.parametrize(
    ("name", "curve"),
    [
        ("identity", lambda x: x),
        ("relu", lambda x: max(x, 0)),
        ("sigmoid", lambda x: (1 + math.tanh(x / 2)) / 2),
        ("tanh", math.tanh),
    ],
)
def test_activations_agree_with_floats(name, curve):
    graph = graph_of([[[ONE], [0]]], [name])
    for raw in (MIN, MAX, *range(-4, 5), *range(-17 * ONE, 17 * ONE, 4999)):
        assert abs(graph.run([raw], Arithmetic())[0] - curve(raw / ONE) * ONE) <= 0.75, raw


def test_ln2_is_correctly_rounded():
    assert round(Decimal(2).ln() * 2**32) == functions.LN2


@given(st.integers(1, 2**80))
def test_log2(number):
    assert functions.log2(number) == specified.lg(number)
    assert functions.log2(number) / 2**32 == pytest.approx(math.log2(number), abs=2**-31)


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 99)), min_size=1, max_size=16))
def test_distances_agree_with_floats(pairs):
    first, second = zip(*pairs, (1, 1), strict=True)

    def shares(extra):
        both = ([(it + extra) / (sum(h) + extra * len(h)) for it in h] for h in (first, second))
        return list(zip(*both, strict=True))

    expected = {
        "total_variation": sum(abs(p - q) for p, q in shares(0)) / 2,
        "jensen_shannon": sum(
            it * math.log2(2 * it / sum(pair)) / 2 for pair in shares(0) for it in pair if it
        ),
        "psi": sum((p - q) * math.log(p / q) for p, q in shares(1)),
    }
    found = {name: measure(first, second) / ONE for name, measure in drift.MEASURES.items()}
    assert found == pytest.approx(expected, abs=0.51 / ONE)


fractions = st.fractions(-1000, 1000, max_denominator=60)


@given(fractions, fractions, fractions, fractions, raws)
def test_lines_compose_and_round_as_fractions_do(a, b, c, d, x):
    line = exact.Line(a, b).then(exact.Line()).then(exact.Line(c, d))
    expected = c * (a * x + b) + d
    gain, offset, divisor = line.integers()
    assert line(x) == Fraction(gain * x + offset, divisor) == expected
    assert (math.gcd(gain, offset, divisor), divisor > 0) == (1, True)
    assert line.nearest([x]) == [round(expected)]


@given(st.integers(0, 2**70), st.integers(2, 5))
def test_a_root_steps_up_at_each_perfect_power(base, degree):
    assert exact.root(base**degree, degree) == base
    assert exact.root((base + 1) ** degree - 1, degree) == base
    assert exact.root(base) == math.isqrt(base)


@given(st.integers(0, 10**9), st.integers(0, 10**9), st.integers(1, 999))
def test_common_divisor(a, b, shared):
    assert exact.common_divisor(a * shared, b * shared) == math.gcd(a, b) * shared


@pytest.mark.parametrize("exponent", [-30, -2, -1, 0, 1, 2, 30])
def test_magnitude_steps_up_at_each_power_of_ten(exponent):
    power = Fraction(10) ** exponent
    factors = (Fraction(999, 1000), Fraction(11, 12), 1, Fraction(22, 21), 9)
    found = [exact.magnitude(power * it) - exponent for it in factors]
    assert found == [-1, -1, 0, 0, 0]


@pytest.mark.parametrize("digits", [-1200, -1, 0, 1, 105, 1200])
def test_decimal_text_is_that_of_the_decimal_module(digits):
    for exponent in range(-6, 4):
        expected = f"{Decimal(digits).scaleb(exponent).normalize():f}"
        assert exact.decimal_text(digits, exponent) == expected


@pytest.mark.parametrize("text", ["0", "-7", "1200", "0.2", "-0.0009765625", "1/3", "-7/30", "1/6"])
def test_a_rational_has_one_text(text):
    assert exact.to_text(Fraction(text)) == text
    assert exact.from_text(text) == Fraction(text)


@pytest.mark.parametrize(
    "text", [None, 1, "", "x", "1e3", " 1", "01", "-0", "1.0", "1/2", "2/6", "1/0", "1/00", "٣"]
)
def test_any_other_text_is_no_rational(text):
    assert exact.from_text(text) is None
