"""A wrong sensor is noticed even if every row stays inside the monitor's ranges."""

import functools
import random
import re

import numpy as np
import pandas as pd
import pytest

import harness
from harness.export import sources
from tests.harness import air

ACCEL = air.AIR.parent / "accel"
WINDOWS = pd.read_csv(ACCEL / "windows.csv")
VALUES = WINDOWS.drop(columns="activity").to_numpy("float32").reshape(-1, 3, 16)
COUNTS = np.round(VALUES / 0.004).astype(int)
READINGS = pd.read_csv(air.AIR / "readings.csv")


def suspicions(predictions):
    return [it for it in predictions.warnings if "check --raw" in it]


@functools.cache
def cnn():
    units = {"inputs": {"window": "g_n"}}
    config = harness.Config(model=ACCEL / "cnn.onnx", data=VALUES[::2], units=units)
    return harness.load(harness.run(config))


def weather(rows, humidity):
    counts = {
        "pressure": rows["pressure [Pa]"],
        "temperature": (rows["temperature [°C]"] * 10).round(),
        "humidity": rows["humidity [%]"] * 4 + 2048,
    }
    raw = {"pressure": "1 Pa", "temperature": "0.1 degC", "humidity": humidity}
    return harness.predict(air.run(), counts, raw=raw)


def test_half_the_gain_is_noticed_though_every_row_is_answered():
    predictions = weather(READINGS, "0.125 %, zero 2048")
    (warning,) = suspicions(predictions)
    assert predictions
    said = map(
        float, re.match(r"the readings of humidity are about (\d+) ± (\d+) %", warning).groups()
    )
    halved = READINGS["humidity [%]"] / 2
    assert list(said) == pytest.approx([halved.mean(), halved.std()], abs=1)


@pytest.mark.parametrize(("gain", "warnings"), [(0.002, 1), (0.004, 0), (0.008, 1)])
def test_the_gain_of_a_tensor(gain, warnings):
    assert len(suspicions(cnn().predict(COUNTS[1::2], raw=f"{gain} g_n"))) == warnings


def test_few_rows_raise_no_alarm():
    draws = random.Random(0)
    for count in [1, 2, 3, 4, 6, 10, 20] * 3:
        rows = READINGS.iloc[draws.sample(range(len(READINGS)), count)]
        assert suspicions(weather(rows, "0.25 %, zero 2048")) == []


def test_a_narrow_part_of_the_data_raises_no_alarm():
    humid = READINGS[READINGS["humidity [%]"] > 70]
    assert suspicions(weather(humid, "0.25 %, zero 2048")) == []
    assert suspicions(cnn().predict(COUNTS[WINDOWS.activity == "rest"], raw="0.004 g_n")) == []


def test_a_stuck_reading_is_left_to_the_monitor():
    counts = COUNTS[:12].copy()
    counts[3, 1, 4] = 32767
    predictions = cnn().predict(counts, raw="0.004 g_n")
    assert (len(predictions.unanswered), suspicions(predictions)) == (1, [])


def test_export_c_issues_what_the_command_prints(tmp_path):
    with pytest.warns(UserWarning, match="check --raw '0.002 g_n'"):
        harness.export_c(cnn(), COUNTS[1::2], tmp_path, raw="0.002 g_n")


SENSORS = {"pressure": "1/64 Pa", "temperature": "0.01 degC", "humidity": "125/4096 %"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"temperature": "10 degC"}, "too few to tell its values apart"),
        ({"humidity": "0.125/4096 %"}, "seems to have 4,096 counts"),
        ({"temperature": "0.00002 degC, zero 2048"}, "seems to have 4,096 counts"),
    ],
)
def test_a_plainly_wrong_gain_stops_an_export(tmp_path, change, cause):
    arguments, raw = (air.run(), READINGS[:3], tmp_path / "c"), SENSORS | change
    with pytest.raises(harness.HarnessError, match=f"{cause}.*--accept gain"):
        harness.export_c(*arguments, raw=raw)
    assert not (tmp_path / "c").exists()
    with pytest.warns(UserWarning, match="accepted|rounded") as caught:
        harness.export_c(*arguments, raw=raw, accept="gain")
    assert cause in str(caught[0].message)


def test_readings_that_are_all_far_off_stop_an_export(tmp_path):
    with pytest.raises(harness.HarnessError, match="every reading is far from the model's data"):
        harness.export_c(cnn(), COUNTS[:20] + 2048, tmp_path, raw="0.004 g_n")


@pytest.mark.parametrize("gain", ["1/64 Pa", "1/4096 hPa", "100/4096 Pa", "4096 LSB/hPa"])
def test_an_export_prints_the_counts_and_millions_may_be_right(tmp_path, gain):
    export = sources.export(
        harness.load(air.run()), READINGS[:3], tmp_path, raw=SENSORS | {"pressure": gain}
    )
    counts = READINGS["pressure [Pa]"][:3] * (64 if "64 " in gain else 40.96)
    start = f"Counts of pressure: {counts.min():,.0f} to {counts.max():,.0f} in these rows, and "
    assert any(it.startswith(start) for it in export.lines())


def test_a_gain_that_shrinks_the_readings_into_one_bin_is_noticed():
    assert len(suspicions(cnn().predict(COUNTS[1::2], raw="0.000004 g_n"))) == 1


@pytest.mark.parametrize(
    "gain", ["0.004 g_n/LSB", "0.004 g_n / count", "0.004 g_n per lsb", "250 LSB/g_n"]
)
def test_a_datasheets_spelling_means_the_same(gain):
    expected = cnn().predict(COUNTS[:2], raw="0.004 g_n").sha256
    assert cnn().predict(COUNTS[:2], raw=gain).sha256 == expected


@pytest.mark.parametrize("gain", ["250 LSB/g", "4 mg/LSB"])
def test_a_datasheets_g_is_told_how_to_be_written(gain):
    with pytest.raises(harness.HarnessError, match="write `g_n` for standard gravity"):
        cnn().predict(COUNTS[:2], raw=gain)


def test_counts_with_no_sensor_are_pointed_to_raw():
    with pytest.raises(harness.HarnessError, match=r"counts, say what one is worth with --raw"):
        cnn().predict(COUNTS[:2])


@pytest.mark.parametrize("channel", range(3))
@pytest.mark.parametrize(
    ("gain", "cause"), [("0.000004", "seems to have 4,096 counts"), ("4", "too few to tell")]
)
def test_a_plainly_wrong_gain_on_one_channel_stops_an_export(tmp_path, channel, gain, cause):
    raw = ["0.004 g_n, zero 2048", f"[{channel}]={gain} g_n, zero 2048"]
    with pytest.raises(harness.HarnessError, match=f"value {16 * channel} of window .*{cause}"):
        harness.export_c(cnn(), COUNTS[:3] + 2048, tmp_path, raw=raw)


@pytest.mark.parametrize("channel", range(3))
def test_a_faint_channel_is_named_and_a_right_one_is_not(tmp_path, channel):
    (warning,) = suspicions(cnn().predict(COUNTS[:30], raw=["0.004 g_n", f"[{channel}]=4e-6 g_n"]))
    assert f"value {16 * channel} of" in warning
    assert "0.004" not in warning.partition("--raw")[2]
    for counts in (COUNTS[:30], COUNTS[WINDOWS.activity == "rest"][:20]):
        raw = ["0.004 g_n", f"[{channel}]=250 LSB/g_n"]
        assert sources.export(cnn(), counts, tmp_path, raw=raw).warnings == ()


@pytest.mark.parametrize("gain", ["1", "1.0"], ids=["one sensor", "two sensors"])
def test_exchanged_columns_are_noticed_though_in_range(gain):
    a, b = np.random.default_rng(0).normal([[500], [650]], 100, (2, 200)).round()
    data = {"a": a, "b": b, "y": a - b}
    config = harness.Config(data=data, label="y", task="regression", epochs=1, hidden=2)
    model, raw = harness.load(harness.run(config)), {"a": "1", "b": gain}
    assert suspicions(model.predict({"a": a, "b": b}, raw=raw)) == []
    assert "order of the columns" in suspicions(model.predict({"a": b, "b": a}, raw=raw))[0]


def test_a_forgotten_zero_stops_an_export_though_some_readings_are_in_range(tmp_path):
    counts = COUNTS[:40] + 800
    with pytest.raises(harness.HarnessError, match=r"no answer for any .*--accept gain"):
        harness.export_c(cnn(), counts, tmp_path / "c", raw="0.004 g_n")
    assert not (tmp_path / "c").exists()
    export = sources.export(cnn(), counts, tmp_path, raw="0.004 g_n", accept="gain")
    said = re.search(r"are about (\S+) ± (\S+)", " ".join(export.warnings)).groups()
    true = counts * 0.004
    assert list(map(float, said)) == pytest.approx([true.mean(), true.std()], abs=0.01)
