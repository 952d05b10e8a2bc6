"""A mistake that would give a wrong model stops the run, and says what to do."""

import json
import types
from fractions import Fraction

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.cli import main
from harness.data import scalers
from harness.data.columns import Column
from harness.job import Job
from tests.harness import air, networks
from tests.harness.air import AIR, READINGS, TEXT, saved
from tests.profiles import examples

FRAME = pd.read_csv(READINGS)
NUMBERS = FRAME.drop(columns="air")
PRESSURE, TEMPERATURE, HUMIDITY, DENSITY = NUMBERS.columns


def findings(data, label="density", **changes):
    job = Job(harness.Config(data=data, label=label, **changes))
    return [it.finding for it in job.dataset.doubts()]


def joined(*parts):
    return pd.concat([it.to_frame().T if it.ndim == 1 else it for it in parts])


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (joined(NUMBERS, NUMBERS.sum()), "row 200 .* totals"),
        (joined(NUMBERS, NUMBERS.mean()), "row 200 .* means"),
        (joined(NUMBERS, NUMBERS.mean().round(2), NUMBERS.sum()), "row 200 .* means"),
        (joined(NUMBERS.sum(), NUMBERS), "row 0 .* totals"),
        (joined(NUMBERS[:50], NUMBERS[20:50].sum(), NUMBERS[50:]), "row 50 .* totals"),
        (joined(NUMBERS, NUMBERS.median().rename("Median")).reset_index(), "row 200 .*'Median'"),
        (joined(NUMBERS, NUMBERS.describe()), "row 201 .* means"),
        (joined(NUMBERS, NUMBERS.min(), NUMBERS.max(), NUMBERS.mean()), "row 202 .* means"),
    ],
    ids=["sum", "mean", "both", "on top", "subtotal", "by its name", "describe", "after others"],
)
def test_a_row_that_sums_up_the_others_is_refused(data, expected):
    ignore = [it for it in data if it == "index"]
    with pytest.raises(harness.HarnessError, match=f"{expected}.*--accept totals"):
        harness.run(harness.Config(data=data, label="density", ignore=ignore))


@settings(max_examples=examples(30))
@given(st.integers(0, 2**32), st.integers(5, 60), st.integers(2, 5), st.sampled_from([2, 9, 999]))
def test_measurements_are_not_taken_for_a_summary(seed, rows, columns, reach):
    data = np.random.default_rng(seed).integers(0, reach, (rows, columns))
    assert findings(data, 0, task="regression") == []


def test_a_grade_or_a_name_is_not_taken_for_a_summary():
    notes = ["good", "average"] * 99 + ["Wheat Total", "Max"]
    assert findings(NUMBERS.assign(note=notes), ignore="note") == []


def test_a_person_can_overrule_a_doubt_and_the_report_records_it():
    config = air.config(data=joined(NUMBERS, NUMBERS.mean()), ignore=(), accept="totals")
    result = harness.run(config)
    assert result
    assert "row 200 is not a measurement" in result.to_dict()["summary"]["accepted"][0]
    assert "warning: accepted: the data: row 200" in repr(result)


@pytest.mark.parametrize(
    ("heading", "advice", "meant"),
    [
        ("Accel (g)", "`g_n` or `gram`", "g_n"),
        ("acc_x [mg]", "`0.001 g_n`", "0.001 g_n"),
        ("bodyAccX (g)", "`g_n` or `gram`", "g_n"),
        ("Beschleunigung （g）", "`g_n` or `gram`", "g_n"),
        ("Z (G)", "gauss", "g_n"),
        ("LENGTH [M]", "`m` or `molar`", "m"),
    ],
)
def test_an_ambiguous_unit_is_refused_until_it_is_declared(heading, advice, meant):
    data = FRAME.rename(columns={TEMPERATURE: heading})
    with pytest.raises(harness.HarnessError, match=f"column 2 .*{advice}"):
        harness.run(air.config(data=data))
    name = heading.split()[0]
    declared = harness.run(air.config(data=data, units={name: meant}))
    written = harness.run(air.config(data=data.rename(columns={heading: f"{name} [{meant}]"})))
    assert declared.commitments == written.commitments


def test_a_declared_unit_may_be_ambiguous_too():
    data = NUMBERS.rename(columns={TEMPERATURE: "accel"})
    assert "could be g-force" in findings(data, units={"accel": "g"})[0]
    assert findings(data, units={"accel": "gram"}) == []


def test_damaged_text_is_not_taken_for_a_name_or_a_class(tmp_path):
    text = TEXT.replace("[°C]", "(°C)").encode()
    mixed = saved(tmp_path, "mixed.csv", text + b"99000,20,50,1.17,l\xe9ger\n")
    assert "'temperature (Â°C)' is garbled" in findings(mixed, "air")[0]
    assert "'#REF!' is a spreadsheet's" in findings(FRAME.replace("dense", "#REF!"), "air")[0]


def test_a_column_is_held_to_the_kind_of_scaler_that_fits_the_others():
    model = types.SimpleNamespace(origin="the model", units_advice="declare its units")
    values = np.random.default_rng(0).uniform(-5, 35, (150, 4))
    columns = tuple(Column(str(at), None, Fraction(-5), Fraction(40 + at)) for at in range(3))

    def doubts(values):
        table = Job(harness.Config(data=values, label=3)).dataset.table
        interface = attrs.evolve(table.interface, inputs=columns)
        return list(scalers.doubts(attrs.evolve(table, interface=interface), model))

    assert doubts(values) == []
    values[:, 1] = values[:, 1] * 1.8 + 32
    assert "column 2" in doubts(values)[0].finding


def test_two_classes_that_are_exchanged_are_named():
    data = FRAME.replace({"air": {"dense": "normal", "normal": "dense"}})
    config = air.config("air", data=data, model=AIR / "air_sklearn.onnx", accept="baseline")
    with pytest.raises(harness.HarnessError, match=r"'dense' and 'normal' for each other"):
        harness.run(config)


def test_test_data_that_repeats_the_training_rows_is_noticed():
    def cautions(test):
        return list(Job(air.config(data=FRAME[:150], test_data=test)).dataset.cautions())

    assert cautions(FRAME[150:]) == []
    assert cautions(FRAME[125:175])[0].startswith("50% of the held-out rows repeat")


def test_an_ambiguous_unit_is_not_taken_to_be_the_models():
    data = FRAME.rename(columns={TEMPERATURE: "temperature (C)"})
    units = {"inputs": {"X": ["Pa", "degC", "%"]}}
    with pytest.raises(harness.HarnessError, match=r"column 2 .*`degC` or `coulomb`"):
        harness.run(air.config(data=data, model=AIR / "density_sklearn.onnx", units=units))


@pytest.mark.parametrize("model", ["density_sklearn", "density_torch"])
@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (FRAME.iloc[:, [0, 2, 1, 3, 4]], "column 2 .* and column 3 .* the other's place"),
        (FRAME.assign(**{TEMPERATURE: FRAME[TEMPERATURE] * 1.8 + 32}), "column 2 .* subtracts"),
        (FRAME.assign(**{HUMIDITY: FRAME[HUMIDITY] / 100}), "column 3 .* from 0.1 to 0.99"),
    ],
    ids=["swapped", "fahrenheit", "a fraction"],
)
def test_a_table_that_disagrees_with_the_models_scaler_is_refused(model, data, expected):
    with pytest.raises(harness.HarnessError, match=f"{expected}.*--accept scaler"):
        harness.run(air.config(model=AIR / f"{model}.onnx", data=data))


@pytest.mark.parametrize("start", range(0, 200, 25))
def test_a_small_fresh_sample_agrees_with_the_scaler(start):
    for model in ("density_sklearn", "density_frame"):
        data = FRAME[start : start + 8]
        assert findings(data, ignore="air", model=AIR / f"{model}.onnx") == []


def test_swapped_columns_of_the_same_scale_are_found_by_trying_them(tmp_path):
    model = networks.model(tmp_path / "m.onnx", [("MatMul", ..., [[3], [2], [1]])], ("rows", 3))
    x = np.random.default_rng(0).normal(size=(80, 3))
    data = np.c_[x, x @ [3, 2, 1]]
    assert harness.run(harness.Config(data=data, label=3, model=model))
    with pytest.raises(harness.HarnessError, match=r"column 2 .* column 3 .* exchanged"):
        harness.run(harness.Config(data=data[:, [0, 2, 1, 3]], label=3, model=model))


def test_exchanged_columns_are_noticed_in_a_model_that_is_no_dense_chain(tmp_path):
    weights = np.array([[3], [2], [1]], "f4")
    model = networks.model(tmp_path / "m.onnx", [("Abs", ...), ("MatMul", ..., weights)], ("n", 3))
    x = np.random.default_rng(0).normal(size=(80, 3))
    data = np.c_[x, abs(x) @ weights]
    assert (
        "imported_operators" in harness.run(harness.Config(data=data, label=3, model=model)).summary
    )
    with pytest.raises(harness.HarnessError, match=r"column 2 .* column 3 .* exchanged"):
        harness.run(harness.Config(data=data[:, [0, 2, 1, 3]], label=3, model=model))


def test_an_imported_model_is_scored_on_all_rows():
    result = air.run(model=AIR / "density_sklearn.onnx")
    errors = np.array(harness.predict(result, READINGS)) - FRAME[DENSITY]
    assert result.summary["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.01)
    assert result.summary["baseline_rmse"] == pytest.approx(FRAME[DENSITY].std(ddof=0), rel=0.001)
    assert "scored on all 200 rows" in repr(result)


def test_word_labels_need_the_order_of_the_models_classes():
    model = AIR / "air_torch.onnx"
    with pytest.raises(harness.HarnessError, match="--classes dense,normal,thin"):
        air.run("air", model=model)
    data = FRAME.replace({"dense": "z", "normal": "a", "thin": "m"})
    result = harness.run(air.config("air", model=model, data=data, classes=["z", "a", "m"]))
    assert np.mean(list(harness.predict(result, data)) == data["air"]) > 0.95


@pytest.mark.parametrize(
    ("model", "classes", "message"),
    [
        ("air_torch", "thin,dense,normal", "for one another.*order of --classes"),
        ("air_torch", "dense,normal", "takes 3 different names"),
        ("air_linear", "thin,normal,dense", "calls its classes 'dense', 'normal', 'thin'"),
    ],
)
def test_wrong_classes_are_refused(model, classes, message):
    with pytest.raises(harness.HarnessError, match=message):
        air.run("air", model=AIR / f"{model}.onnx", classes=classes)


@pytest.mark.parametrize("width", [3, 96])
def test_an_autoencoder_is_no_classifier(tmp_path, width):
    steps = [("MatMul", ..., np.eye(width).tolist())]
    model = networks.model(tmp_path / "m.onnx", steps, ("rows", width))
    data = networks.table(tmp_path / "t", np.random.default_rng(0).normal(size=(9, width)))
    with pytest.raises(harness.HarnessError, match=f"has {width} outputs, and .* only 2 classes"):
        harness.run(harness.Config(data=data, label="y", model=model))


def test_a_model_that_learnt_nothing_is_refused_and_a_short_trial_is_warned_of(tmp_path):
    with pytest.raises(harness.HarnessError, match=r"no better than the baseline: RMSE: 0\.104"):
        air.run(learning_rate=16, epochs=20, artifacts=tmp_path)
    assert list(tmp_path.iterdir()) == []
    trial = air.run(learning_rate=16, epochs=19)
    assert trial
    assert repr(trial).splitlines()[-2].startswith("warning: the model does no better")


@pytest.mark.parametrize(
    ("label", "least", "code"),
    [("density", "0.5", 0), ("density", "0.9999", 1), ("air", "50%", 0), ("air", "1", 1)],
)
def test_a_least_score_decides_the_exit_and_what_is_saved(tmp_path, capsys, label, least, code):
    other = "air" if label == "density" else "density"
    options = f"--label {label} --ignore {other} --epochs 4 --generate-golden --min-score {least}"
    paths = ["--data", READINGS, "--output", tmp_path / "r.json", "--artifacts", tmp_path / "a"]
    assert main([*options.split(), *map(str, paths)]) == code
    assert f"Requirements met: {'NO' if code else 'YES'}" in capsys.readouterr().out
    assert len(json.loads((tmp_path / "r.json").read_bytes())["summary"]["shortfalls"]) == code
    for name in ("r.json.golden", "a/model.bundle"):
        assert (tmp_path / name).exists() != code


def test_a_missing_bound_is_said_beside_the_verdict_and_can_be_required(tmp_path):
    steps = [("MatMul", ..., [[100], [-100]]), ("MatMul", ..., [[100]])]
    x = np.random.default_rng(0).normal(size=(20, 1)) * 3 + [0, 0.1] * np.arange(20)[:, None] / 20
    data = np.c_[x, x @ [1e4, -1e4]]
    config = {"data": data, "label": 2, "model": networks.model(tmp_path / "m.onnx", steps)}
    result = harness.run(harness.Config(**config))
    assert result
    assert "no error bound could be proved" in repr(result).splitlines()[-2]
    failed = harness.run(harness.Config(**config, require_bound=True))
    assert (bool(failed), failed.all_passed) == (False, True)
    with pytest.raises(harness.HarnessError, match="the run failed, so it has no model"):
        harness.load(failed)


def test_a_doubt_is_exit_2_and_writes_nothing(tmp_path, capsys):
    data = saved(tmp_path, "t.csv", TEXT + ",".join(map(str, NUMBERS.sum())) + ",")
    options = ["--label", "density", "--ignore", "air", "--output", str(tmp_path / "r.json")]
    assert main(["--data", str(data), *options]) == 2
    assert "t.csv: row 202 is not a measurement" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [data]
