"""Raw readings and the monitor, in Python and in the exported C."""

import ctypes
import random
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
from harness.fixed.q16 import MAX, MIN, ONE
from tests.harness import air, networks, small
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
    assert capsys.readouterr().out.split()[-1] == sha256
    assert "model_answer_raw(" in (tmp_path / "selftest.c").read_text()
    done = build_and_run(["gcc", *UBSAN], tmp_path.glob("*.c"), tmp_path / "program")
    assert done == (0, sha256 + "\n", "")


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
    answer = library(tmp_path, result, data, raw=raw).model_answer_raw
    lines = [it.line for it in read_sensors(raw, [Column(it, None) for it in raw])]
    edges = [[(end * 32768 - it.offset) // it.gain for end in (-1, 1)] for it in lines]
    outputs, memory = (ctypes.c_int32 * width)(), state()
    for _ in range(1500):
        size = 2 ** rng.choice([2, 2, 10, 20, 31])
        row = [rng.choice([0, 0, MIN, MAX, *it]) + rng.randint(-size, size) for it in edges]
        row = [max(MIN, min(it, MAX)) for it in row]
        exact = [round(line(it) * ONE) for line, it in zip(lines, row, strict=True)]
        answer(memory, (ctypes.c_int32 * width)(*row), outputs)
        assert list(outputs) == [max(MIN, min(it, MAX)) for it in exact]
        assert memory[0] & 15 == (max(exact) > MAX) + 2 * (min(exact) < MIN)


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
