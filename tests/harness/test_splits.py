"""Which rows are held out, and windows that leak from one side to the other."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import harness
from harness.job import Job
from tests.harness import air, small
from tests.harness.air import READINGS, saved

FRAME = pd.read_csv(READINGS)


def windows(step, *, width=16, interleaved=False):
    """Twelve recordings of two channels. Each has a level of its own, and a label by chance."""
    rng, rows = np.random.default_rng(0), []
    for recording in range(12):
        signal = (rng.normal(size=(2, 1)) + rng.normal(size=(2, 20 * step + width)) / 9).round(3)
        for start in range(0, 20 * step, step):
            window = signal[:, start : start + width]
            rows.append(
                [*window.ravel("F" if interleaved else "C"), recording, "ab"[recording % 2]]
            )
    return pd.DataFrame(rows, columns=[*(f"x{at}" for at in range(2 * width)), "run", "y"])


def dataset(data, label="y", **changes):
    return Job(harness.Config(data=data, label=label, **changes)).dataset


@pytest.mark.parametrize("order", ["as cut", "shuffled"])
@pytest.mark.parametrize("shape", [{"step": 1}, {"step": 8}, {"step": 4, "interleaved": True}])
def test_overlapping_windows_are_refused_when_split_by_row(order, shape):
    data = windows(**shape)
    data = data.sample(frac=1, random_state=0) if order == "shuffled" else data
    with pytest.raises(harness.HarnessError, match=r"windows that overlap.*--group"):
        harness.run(harness.Config(data=data, label="y", ignore="run"))
    assert list(dataset(data, group="run").doubts()) == []


def test_lagged_columns_overlap_too():
    x = np.random.default_rng(0).normal(size=300).round(3)
    (doubt,) = dataset(np.c_[x[:-4], x[1:-3], x[2:-2], x[3:-1], x[4:]], 4).doubts()
    assert doubt.check == "overlap"


def test_windows_that_only_resemble_each_other_get_a_warning():
    found = dataset(pd.concat([windows(16), windows(17)]), ignore="run")
    assert list(found.doubts()) == []
    assert "each row is much like the next" in next(found.cautions())


@pytest.mark.parametrize("name", ["digits", "iris", "wine", "breast_cancer"])
def test_ordinary_tables_raise_no_doubt(name):
    data = getattr(datasets, f"load_{name}")(as_frame=True).frame
    assert list(dataset(data, "target", task="classification").doubts()) == []


def test_a_group_is_on_one_side_and_each_class_on_both():
    data = windows(8)
    split = dataset(data, group="run").split
    training, held_out = data.iloc[split.training], data.iloc[split.held_out]
    assert set(training["run"]).isdisjoint(held_out["run"])
    assert set(training["y"]) == set(held_out["y"]) == {"a", "b"}
    assert sorted([*split.training, *split.held_out]) == list(range(len(data)))


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M:%S+02:00",
        "%d.%m.%Y %H:%M:%S",
        "%m/%d/%y %I:%M %p",
        "%d %b %Y, %H:%M",
        "%Y/%m/%d %H:%M",
        "%Y%m%d%H",
    ],
)
def test_the_latest_rows_are_held_out_however_the_time_is_written(spelling):
    hours = np.random.default_rng(0).permutation(200) * 7
    times = [f"{datetime(2025, 12, 1) + timedelta(hours=int(it)):{spelling}}" for it in hours]
    split = dataset(FRAME.assign(when=times), "air", time="when").split
    assert set(split.held_out) == set(np.argsort(hours)[-40:])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"time": ["01/02/2026", "02/01/2026"]}, "row 0, .* the day or the month may come first"),
        ({"time": ["2026-01-02", "noon"]}, "row 1, .*'noon' is not a number, or a time"),
        ({"time": [1, 1]}, "every row has the same time"),
        ({"group": ["a", "a"]}, "every row is in the same group"),
        ({"group": ["a", ""]}, "row 1, .* the cell is empty"),
    ],
)
def test_a_column_that_cannot_split_is_refused(changes, message):
    ((option, values),) = changes.items()
    with pytest.raises(harness.HarnessError, match=message):
        dataset(FRAME.assign(by=values * 100), "air", **{option: "by"})


def test_test_data_is_converted_and_gives_the_inference_commitment():
    test = FRAME[150:].rename(columns={"pressure [Pa]": "pressure [hPa]"})
    test["pressure [hPa]"] /= 100
    result = harness.run(air.config(data=FRAME[:150], test_data=test))
    assert harness.predict(result, FRAME[150:]).sha256 == result.commitments["inference"]
    assert "held out all the rows of the test data (50 rows)" in repr(result)
    assert harness.verify(result.artifacts)
    other = harness.run(air.config(data=FRAME[:150], test_data=FRAME[151:]))
    assert harness.compare(result, other).config_differs


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"test_data": READINGS}, "the test data is the training data"),
        ({"test_data": FRAME.rename(columns={"pressure [Pa]": "pressure"})}, "gives no unit"),
        ({"group": "density"}, "is the label"),
        ({"group": "air", "in_order": True}, "choose one split"),
    ],
)
def test_a_bad_split_is_refused(changes, message):
    with pytest.raises(harness.HarnessError, match=message):
        harness.run(air.config(**changes))


def test_pixels_take_test_data_or_their_order(tmp_path):
    lines = small.DATA.read_text().splitlines()
    last = saved(tmp_path, "last.csv", "\n".join(lines[-4:]))
    first = saved(tmp_path, "first.csv", "\n".join(lines[:-4]))
    result = small.run(data=first, test_data=last)
    assert harness.predict(result, last).sha256 == result.commitments["inference"]
    assert sorted(Job(small.config(in_order=True)).dataset.split.held_out) == [16, 17, 18, 19]
