import json
import math
import struct
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from harness.fixed import binary32, drift, functions, q16
from harness.fixed.lanes import lanes_for
from harness.fixed.q16 import MAX, MIN, ONE, Arithmetic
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
    arithmetic, exact = Arithmetic(), round(EXACT[name](a, b))
    assert getattr(arithmetic, name)(a, b) == min(max(exact, MIN), MAX)
    assert q16.names(arithmetic.faults) == ["overflow"] * (exact > MAX) + ["underflow"] * (
        exact < MIN
    )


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
    row = lanes.narrow(sum(map(int.__mul__, sums, units), lanes.lift << shift), shift, packed)
    assert list(lanes.numbers(row)) == [plain.shift(it, shift) for it in sums]
    assert packed.faults == plain.faults


@given(raws, st.sampled_from([16, 24]))
@example(2**24 + 1, 24)
@example(2**24 + 3, 24)
@example(2**25 - 1, 24)
def test_binary32_rounds_as_the_hardware_does(raw, bits):
    assert struct.pack("<I", binary32.from_fixed(raw, bits)) == struct.pack("<f", raw / 2**bits)


@given(st.integers(0, 2**32 - 1) | st.sampled_from([1, 0x7F800000, 0xFFC00000, 0x807FFFFF]))
def test_binary32_reads_exactly(bits):
    (number,) = struct.unpack("<f", struct.pack("<I", bits))
    assert binary32.exact(bits) == (Fraction(number) * 2**149 if math.isfinite(number) else None)


@given(st.integers(0, 20 * ONE) | st.integers(0, ONE))
def test_exp(raw):
    assert functions.exp_minus(raw) / 2**24 == pytest.approx(math.exp(-raw / ONE), abs=2**-19)


@given(st.integers(1, 2**80))
def test_log2(number):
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
