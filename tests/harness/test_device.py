"""Raw readings and the monitor, in Python and in the exported C."""

import ctypes
import random
import re
import shutil
from fractions import Fraction

import numpy as np
import pytest
from onnx import TensorProto

import harness
from harness.cli import main
from harness.data.columns import Column
from harness.data.sensors import read_sensors
from harness.data.units import read_unit
from harness.fixed import binary32, exact
from harness.fixed.q16 import MAX, MIN, ONE
from tests.harness import air, graphs, networks, shipped, small
from tests.harness.air import AIR, saved
from tests.harness.compiling import UBSAN, Decimal, build_and_run, library

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")

SENSORS = {
    "humidity": "100/1024 %",
    "pressure": "0.01 psi, zero -400",
    "temperature": "-0.125 degF, offset 200",
}
COUNTS = "humidity,pressure [counts],temperature\n512,1060,1100\n128,1070,1200\n"
MEASURED = "humidity [%],pressure [psi],temperature [degF]\n50,14.6,62.5\n12.5,14.7,50\n"
DOMAIN, INPUT_RANGE, OUTPUT_RANGE, HALTED = 8, 16, 32, 64


def state():
    """Room for a small model's state, whose first word is its flags."""
    return (ctypes.c_uint32 * 256)()


def test_readings_are_the_measurements_that_they_stand_for(tmp_path):
    measured = harness.predict(air.run(), saved(tmp_path, "measured.csv", MEASURED))
    counted = harness.predict(air.run(), saved(tmp_path, "counts.csv", COUNTS), raw=SENSORS)
    assert (counted.sha256, counted.warnings, bool(counted)) == (measured.sha256, (), True)


def test_measurements_are_rounded_to_readings_with_a_warning(tmp_path):
    near = saved(tmp_path, "near.csv", MEASURED.replace("14.6", "14.604").replace("62.5", "62.45"))
    rounded = harness.predict(air.run(), near, raw=SENSORS)
    assert rounded.sha256 == harness.predict(air.run(), saved(tmp_path, "m.csv", MEASURED)).sha256
    assert "rounded to a reading: humidity, pressure, temperature" in rounded.warnings[0]


def test_a_column_comes_before_its_channel_and_that_before_all():
    names = ["ax_00", "ax_01", "ax2", "axle", "ch1_0", "ch12_0", "ch12"]
    columns = [Column(it, read_unit("m/s^2")) for it in names]
    given = ["ax_01=2 m/s^2", "AX=0.001 g_n", "cm/s^2", "ch1=3 m/s^2, zero 1"]
    at_two = [it.line(2) for it in read_sensors(given, columns)]
    milli, centi = Fraction("0.0196133"), Fraction("0.02")
    assert at_two == [milli, 4, milli, centi, 3, centi, centi]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pressure": "0.01"}, r"'0.01' for pressure \[Pa\]: it needs a unit"),
        ({"pressure": "0.01 kg"}, r"'0.01 kg' for pressure \[Pa\]: cannot convert"),
        ({"pressure": "0 Pa"}, "expected what one count is worth"),
        ({"pressure": "1/0 Pa"}, "cannot read the unit"),
        ({"pressure": "1 Pa, gain 2"}, "cannot read 'gain 2'"),
        ({"pressure": "1 Pa, zero 1, zero 2"}, "cannot read 'zero 2'"),
        ({"pressure": "1 Pa, offset 2 hPa"}, "an offset in the unit of the gain"),
        ({"pressure": 0.01}, "expected a short text"),
        ({"presure": "Pa"}, "did you mean 'pressure'"),
        ({"Pressure": "Pa"}, "two sensors are given for 'pressure'"),
        ({"pressure": None}, "no sensor is given for 'pressure'"),
        ({"pressure": "1 Pa, offset 1e30"}, "every reading would saturate"),
    ],
)
def test_a_sensor_that_does_not_fit_is_refused(tmp_path, change, cause):
    raw = {name: it for name, it in (SENSORS | change).items() if it is not None}
    with pytest.raises(harness.HarnessError, match=f"^--raw: .*{cause}"):
        harness.export_c(air.run(), saved(tmp_path, "t.csv", COUNTS), tmp_path / "c", raw=raw)
    assert not (tmp_path / "c").exists()


@pytest.mark.parametrize(
    ("cell", "cause"), [("1070.5", "is not a whole number"), ("2147483648", "does not fit 32 bits")]
)
def test_a_cell_that_is_no_reading_is_named(tmp_path, cell, cause):
    data = saved(tmp_path, "t.csv", COUNTS.replace("1070", cell))
    with pytest.raises(harness.HarnessError, match=f"t.csv: row 3, .*pressure.*{cell}' {cause}"):
        harness.predict(air.run(), data, raw=SENSORS)


@needs_gcc
def test_the_commands_give_one_hash_for_raw_readings(tmp_path, capsys):
    data = saved(tmp_path, "t.csv", COUNTS + f"{MAX},{MIN},0\n0,1060,{MAX}\n")
    options = [str(saved(tmp_path, "bundle", air.run())), "--data", str(data)]
    options += [f"--raw={name}={text}" for name, text in SENSORS.items()]
    assert main(["predict", *options]) == 1
    sha256 = capsys.readouterr().err.split()[-1]
    assert main(["export-c", *options, "-o", str(tmp_path)]) == 0
    *_, first, second = capsys.readouterr().out.splitlines()
    assert first == f"SHA-256: {sha256}"
    assert "model_answer_raw(" in (tmp_path / "selftest.c").read_text()
    done = build_and_run(["gcc", *UBSAN], tmp_path.glob("*.c"), tmp_path / "program")
    assert done == (0, f"{sha256}\n{second}\n", "")


@needs_gcc
def test_any_reading_is_standardised_exactly(tmp_path):
    """The network passes its inputs on. Some gains give ties, and some miss them by a hair."""
    gains = ["1/131072", "-3/131072", "0.001", "-1e-9", "32767", "1e20", "1/393216"]
    gains += [f"0.00000762939453125{'0' * 20}1", "-0.00000762939453124" + "9" * 20, "3.3/4096"]
    offsets = ["0", "1/131072", "-7.3", "32767.99", "-32768", "0.25", "1/393216", "0", "0", "1e6"]
    width, rng = len(gains), random.Random(0)
    steps = [("MatMul", ..., np.eye(width))]
    model = networks.model(tmp_path / "m.onnx", steps, ("rows", width), TensorProto.DOUBLE)
    data = networks.table(tmp_path / "t.csv", [[it] * width for it in range(5)])
    config = {"data": data, "label": "y", "classes": range(width), "model": model}
    result = harness.run(harness.Config(**config, **networks.ANY_SCORE))
    raw = {f"x{at}": f"{gains[at]}, offset {offsets[at]}" for at in range(width)}
    answer = library(tmp_path, result, data, raw=raw, accept="gain").model_answer_raw
    lines = [it.line for it in read_sensors(raw, [Column(it, None) for it in raw])]
    edges = [[(end * 32768 - it.offset) // it.gain for end in (-1, 1)] for it in lines]
    outputs, memory = (ctypes.c_int32 * width)(), state()
    for _ in range(1500):
        size = 2 ** rng.choice([2, 2, 10, 20, 31])
        row = [rng.choice([0, 0, MIN, MAX, *it]) + rng.randint(-size, size) for it in edges]
        row = [max(MIN, min(it, MAX)) for it in row]
        scaled = [round(line(it) * ONE) for line, it in zip(lines, row, strict=True)]
        answer(memory, (ctypes.c_int32 * width)(*row), outputs)
        assert list(outputs) == [max(MIN, min(it, MAX)) for it in scaled]
        assert memory[0] & 15 == (max(scaled) > MAX) + 2 * (min(scaled) < MIN)


def test_an_array_holds_readings_with_a_sensor_for_each_channel(tmp_path):
    config = shipped.cnn(tmp_path)
    model = harness.load(harness.run(config))
    counts = np.random.default_rng(0).integers(-500, 500, (4, *shipped.WINDOW), "i2")
    measured = counts / 512
    measured[:, 2] = (counts[:, 2] - 8) / 256
    measured[:, 2, 5] = counts[:, 2, 5] / 1024
    raw = {"x": "1/512 g_n", "x[2]": "1/256 g_n, zero 8", "[2, 5]": "1/1024 g_n"}
    expected = model.predict(measured, units=config.units).sha256
    assert model.predict(counts, raw=raw).sha256 == expected
    assert model.predict(measured + 1e-4, raw=raw, units=config.units).sha256 == expected
    for wrong, cause in {
        "x[3]": r"outside a row, of the shape \[3, 12\]",
        "x[0, 0, 0]": "outside a row",
        "x[:, 1]": r"'x\[2\]' and 'x\[:, 1\]' overlap",
        "z[0]": "no column is called",
    }.items():
        with pytest.raises(harness.HarnessError, match=cause):
            model.predict(counts, raw=raw | {wrong: "g_n"})
    with pytest.raises(harness.HarnessError, match="no sensor is given for value 12 of 'x'"):
        model.predict(counts, raw="x[0]=g_n")
    with pytest.raises(harness.HarnessError, match=r"row 0, value 0: .* not a whole number"):
        model.predict(measured, raw=raw)


INSIDE = """#include "model.c"
uint32_t decimals(const model_decimal *row, int32_t *to) { return take_decimals(row, to, 1); }
uint32_t readings(const int32_t *row, int32_t *to) { return take_readings(row, to); }
"""


def near_ties(rng):
    """Yield numbers at and beside the middle of two binary32 numbers, of every size."""
    for _ in range(1500):
        bits = rng.choice(
            [rng.randrange(255 << 23), rng.randrange(9), (rng.randrange(255) + 1 << 23) - 1]
        )
        bits = rng.choice([bits, rng.randrange(140 << 23, 170 << 23)])
        ends = binary32.exact(bits) + (binary32.exact(bits + 1) or 2**277)
        middle = Fraction(ends, 2 << binary32.FRACTION_BITS)
        power = exact.magnitude(middle) - rng.choice([17, 17, 8])
        yield (
            rng.choice([-1, 1]) * (round(middle / Fraction(10) ** power) + rng.randint(-1, 1)),
            power,
        )


@needs_gcc
@pytest.mark.parametrize("flow", ["1 L/s", f"0.3{'0' * 20}1 L/s, zero 7", "1e-50 L/s"])
def test_a_key_is_the_nearest_binary32_in_c_too(tmp_path, flow):
    config, rng = shipped.forest(tmp_path), random.Random(0)
    result, raw = harness.run(config), {"flow": flow, "heat": "0.1 degF, offset -40"}
    data = saved(tmp_path, "t.csv", "flow,heat,kind\n1,2,gear")
    built = library(tmp_path, result, data, main=saved(tmp_path, "in.c", INSIDE), raw=raw)
    words, columns = (ctypes.c_int32 * 6)(), harness.load(result).deployed.interface.columns
    edges = [(it, power) for it in (0, 1, -(2**63), 2**63 - 1) for power in (-64, 0, 64)]
    for digits, power in [*edges, *near_ties(rng)] if flow == "1 L/s" else ():
        built.decimals((Decimal * 3)((digits, power), (0, MIN), (2, 0)), words)
        assert words[3:] == [binary32.key(digits * Fraction(10) ** power), MIN, 2]
    lines = [it.line for it in read_sensors(raw, columns)[:2]]
    for _ in range(500):
        size = 2 ** rng.choice([4, 10, 25, 31]) - 1
        row = [rng.randint(-size, size) for _ in lines]
        built.readings((ctypes.c_int32 * 3)(*row, -1), words)
        keys = [binary32.key(line(it)) for line, it in zip(lines, row, strict=True)]
        assert words[3:] == [*keys, -1]


@needs_gcc
def test_c_gives_no_answer_for_an_index_that_is_no_category(tmp_path):
    config, policy = shipped.forest(tmp_path), {"reactions": LOGGED}
    options = {"raw": shipped.SENSORS["forest"], "policy": policy}
    built, output = library(tmp_path, harness.run(config), config.data, **options), state()
    for index, is_known in {-2: False, -1: True, 2: True, 3: False, MIN: False}.items():
        decimals = (Decimal * 3)((0, MIN), (20, 0), (index, 0))
        assert (built.model_answer(state(), decimals, output) == 0) == is_known
        readings = (ctypes.c_int32 * 3)(MIN, 1080, index)
        assert (built.model_answer_raw(state(), readings, output) == 0) == is_known


def test_a_raw_category_may_be_its_index_and_an_unknown_word_is_named(tmp_path):
    model = harness.load(harness.run(shipped.forest(tmp_path)))
    words = model.deployed.interface.inputs[2].categories

    def answers(*kinds):
        text = "flow,heat,kind\n" + "".join(f",1080,{it}\n" for it in kinds)
        return model.predict(saved(tmp_path, "t.csv", text), raw=shipped.SENSORS["forest"])

    named = answers(*words, "Gear")
    assert len(set(named.outputs)) > 1
    assert answers(0, 1, 2, -1).sha256 == named.sha256
    assert named.warnings[0].endswith("and not 'Gear'")
    assert not answers(*words).warnings
    with pytest.raises(harness.HarnessError, match=r"row 3, .*'3' is no category's index"):
        answers(2, 3)


@needs_gcc
def test_each_of_several_outputs_has_its_place_and_its_value(tmp_path):
    config = shipped.cnn(tmp_path)
    result, counts = harness.run(config), np.arange(36).reshape(1, *shipped.WINDOW) * 40 - 700
    built = library(tmp_path, result, counts, raw="0.001 g_n")
    header, outputs = (tmp_path / "model.h").read_text(), (ctypes.c_int32 * 10)()
    assert built.model_answer_raw(state(), counts.astype("i4").ctypes, outputs) == 0
    built.model_output.restype, ours = Decimal, []
    for name in ("Y", "FEATURES"):
        start, count = (
            int(re.search(rf"_{it}_{name} (\d+)", header)[1]) for it in ("OUT", "COUNT")
        )
        values = (built.model_output(outputs, at) for at in range(start, start + count))
        ours += [it.digits * 10.0**it.exponent for it in values]
    theirs = graphs.runtime(str(config.model), {"x": (counts / 1000).astype("f4")})
    assert ours == pytest.approx(np.concatenate(theirs, axis=None), abs=1e-4)


NARROW = {"input_range": {"pressure": {"max": 102000}}, "output_range": {"min": 1.15}}
ROWS = [(50, 101000, 15), (50, 102000, 15), (50, 102001, 15), (50, 95000, 35)]
ROWS += [(50, 10**9, 15), (50, 101000, 15), (50, 10**9, 15), (50, 101000, 15)]
LOGGED = dict.fromkeys(["input_range", "output_range", "fault_budget"], "log")


@needs_gcc
@pytest.mark.parametrize(
    ("policy", "verdicts"),
    [
        ({}, "..xxx.x."),
        ({"reactions": {"input_range": "warn"}}, "...xx.x."),
        ({"reactions": LOGGED}, "........"),
        ({"reactions": {"output_range": "halt"}}, "..xHHHHH"),
        ({"reactions": LOGGED | {"fault_budget": "halt"}, "fault_budget": 1}, "......HH"),
    ],
)
def test_c_answers_the_rows_that_python_does(tmp_path, policy, verdicts):
    policy = NARROW | policy
    lines = ["humidity [%],pressure [Pa],temperature [degC]", *(str(it)[1:-1] for it in ROWS)]
    data = saved(tmp_path, "t.csv", "\n".join(lines))
    raw = {"humidity": "%", "pressure": "Pa", "temperature": "degC"}
    built = library(tmp_path, air.run(), data, policy=policy, raw=raw)
    first, second, output = state(), state(), (ctypes.c_int32 * 1)()
    for at, (row, verdict) in enumerate(zip(ROWS, verdicts, strict=True)):
        so_far = saved(tmp_path, "so-far.csv", "\n".join(lines[: at + 2]))
        python = harness.predict(air.run(), so_far, policy=policy)
        assert ("H" if python.halt else "x" if python[-1] is None else ".") == verdict
        flags = built.model_answer(first, (Decimal * 3)(*((it, 0) for it in row)), output)
        assert ("H" if flags & HALTED else "x" if flags else ".") == verdict
        assert built.model_answer_raw(second, (ctypes.c_int32 * 3)(*row), output) == flags
        if not python.halt:
            bits = {"input_range": INPUT_RANGE, "output_range": OUTPUT_RANGE, "saturated": 3}
            assert python.flags[-1] == tuple(name for name, it in bits.items() if first[0] & it)
    assert (
        built.model_answer(state(), (Decimal * 3)((1, 1000), (101000, 0), (15, 0)), output) & DOMAIN
    )
    assert build_and_run(["gcc"], tmp_path.glob("*.c"), tmp_path / "program")[0] == 0


@needs_gcc
def test_the_bundles_own_policy_is_the_default(tmp_path):
    result = harness.run(air.config(policy={"reactions": {"input_range": "halt"}}))
    built, memory, output = library(tmp_path, result, AIR / "today.csv"), state(), state()
    wild, calm = ((Decimal * 3)((50, 0), (it, 0), (15, 0)) for it in (1013, 101300))
    assert built.model_predict(wild, output) == built.model_answer(memory, calm, output) == 0
    assert built.model_answer(memory, wild, output) == HALTED | INPUT_RANGE | OUTPUT_RANGE
    assert built.model_answer(memory, calm, output) == HALTED
    memory[2] = 0
    assert built.model_answer(memory, calm, output) == 0


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ({"reactions": {"drift": "halt"}}, "does not measure drift, so the policy's `halt`"),
        ({"input_range": {"pressure": {"max": 1e30}}}, "range for pressure passes what Q16.16"),
    ],
)
def test_no_part_of_a_policy_is_dropped_without_a_word(tmp_path, capsys, policy, words):
    with pytest.warns(UserWarning, match=words):
        harness.export_c(air.run(), AIR / "today.csv", tmp_path, policy=policy)
    assert words in (tmp_path / "model.h").read_text()
    paths = [saved(tmp_path, "bundle", air.run()), "--policy", saved(tmp_path, "p.json", policy)]
    main(["export-c", *map(str, [*paths, "--data", AIR / "today.csv", "-o", tmp_path])])
    assert words in capsys.readouterr().out


@needs_gcc
def test_a_bundle_that_lacks_its_policy_gets_no_monitor_and_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="the C has no monitor; give that policy"):
        built = library(tmp_path, small.run(), small.DATA)
    assert (hasattr(built, "model_predict"), hasattr(built, "model_answer")) == (True, False)
    assert build_and_run(["gcc"], tmp_path.glob("*.c"), tmp_path / "program")[0] == 0
