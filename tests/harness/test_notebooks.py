"""The harness on objects in memory, and its page."""

import csv
import doctest
import io
import pickle
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import nbclient
import nbformat
import numpy as np
import onnx
import pandas as pd
import pint
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix

import harness
import unitsentinel as us
from harness.job import Job
from tests.harness import air, small
from tests.harness.air import AIR, READINGS, TEXT, saved
from tests.profiles import examples

FRAME = pd.read_csv(READINGS)
TODAY = pd.read_csv(AIR / "today.csv")
NAMES = [it.split()[0] for it in FRAME]
UNITS = {"pressure": "Pa", "temperature": us.unit("degC"), "humidity": pint.Unit("percent")}
WITH_UNITS = "\n".join([",".join(NAMES), "Pa,°C,%,kg/m^3,", *air.LINES])

FORMS = {
    "pandas": {"data": FRAME},
    "float32": {"data": FRAME.astype(dict.fromkeys(FRAME.columns[:4], "f4"))},
    "nullable": {"data": FRAME.convert_dtypes()},
    "categories and an index": {"data": FRAME.astype({"air": "category"}).set_axis(range(7, 207))},
    "polars": {"data": pl.read_csv(READINGS).cast({pl.Float64: pl.Float32})},
    "a dict of lists": {"data": FRAME.to_dict("list")},
    "a dict of dicts": {"data": FRAME.to_dict()},
    "rows of a frame": {"data": [row for _, row in FRAME.iterrows()]},
    "dicts": {"data": FRAME.to_dict("records")},
    "a csv reader": {"data": csv.reader(TEXT.splitlines())},
    "a record array": {"data": FRAME.to_records(index=False)},
    "an array": {"data": FRAME.to_numpy(), "columns": FRAME.columns},
    "tuples": {"data": list(FRAME.itertuples(index=False, name=None)), "columns": list(FRAME)},
    "units as objects": {"data": FRAME, "columns": NAMES, "units": UNITS | {"density": "kg/m^3"}},
    "a row of units": {"data": pd.read_csv(io.StringIO(WITH_UNITS))},
    "two levels of names": {"data": pd.read_csv(io.StringIO(WITH_UNITS), header=[0, 1])},
    "numpy integers": {"epochs": np.int64(4), "hidden": np.array([6]), "seed": np.uint8(0)},
}


@pytest.mark.parametrize("name", FORMS)
def test_any_form_of_a_table_gives_the_golden_of_its_csv(name):
    assert harness.run(air.config(golden=AIR / "density.golden", **FORMS[name])).bit_identical


@settings(max_examples=examples(30))
@given(st.lists(st.floats(-1e9, 1e9, width=32), min_size=5, max_size=9), st.sampled_from("fd"))
def test_a_frame_has_the_config_of_its_csv(tmp_path_factory, values, kind):
    frame = pd.DataFrame({"x": np.array(values, kind), "y": np.arange(len(values)) / 3})
    path = saved(tmp_path_factory.mktemp("frame"), "t.csv", frame.to_csv())
    hashes = {Job(harness.Config(data=it, label="y")).config_hash for it in (frame, path)}
    assert len(hashes) == 1


def test_a_config_keeps_its_own_copy():
    frame, policy = FRAME.copy(), {"input_range": {"pressure": {"max": np.float32(2e5)}}}
    config = air.config(data=frame, policy=policy)
    before = Job(config).config_hash
    frame.iloc[0, 0], policy["input_range"]["pressure"]["max"] = 1, 1
    assert Job(config).config_hash == before
    assert "200 rows of 5 columns" in repr(config)


def test_a_model_a_policy_and_pixels_may_be_objects():
    model = onnx.load(AIR / "density_sklearn.onnx")
    assert harness.run(air.config(model=model, golden=AIR / "density_sklearn.golden"))
    policy = {"input_range": {"max": 0.9}, "drift": {"window": 3}, "reactions": {"drift": "warn"}}
    pixels = np.loadtxt(small.DATA, delimiter=",", skiprows=1)
    result = harness.run(small.config(data=pixels, policy=policy))
    assert result.artifacts == small.run().artifacts
    assert len(harness.predict(result, pixels[:3, 1:].astype("u1"))) == 3


def test_a_bundle_is_loaded_once_and_used_many_times(tmp_path):
    path = saved(tmp_path, "b", air.run())
    expected, model = harness.predict(path, AIR / "today.csv"), harness.load(path)
    path.unlink()
    for bundle in (model, air.run(), air.run().artifacts["model.bundle"]):
        assert harness.predict(bundle, TODAY) == expected
    assert [model.predict(row)[0] for _, row in TODAY.iterrows()] == list(expected)
    assert model.predict(TODAY.iloc[0].to_dict()).values == expected[:1]
    assert model.predict(TODAY.to_numpy(), columns=TODAY.columns) == expected
    assert TODAY.assign(density=expected)["density"].tolist() == list(expected)
    assert "density [kg/m³], from humidity [%]" in repr(model)


def test_predictions_have_scores_and_flags_for_each_row():
    found = harness.predict(air.run("air"), TODAY.reindex([0, 9, 1, 8]))
    assert (len(found), found.flags) == (4, ((), ("empty",), (), ("empty",)))
    assert found.classes[np.argmax(found.scores[2])] == found[2]


def test_the_columns_of_a_bare_array_are_taken_in_order_only_if_training_numbered_them():
    numbers = FRAME.iloc[:, [3, 0, 1, 2]].to_numpy()
    result = harness.run(harness.Config(data=numbers, label=0, epochs=4))
    assert harness.predict(result, numbers[:, 1:]) == harness.predict(result, numbers)
    with pytest.raises(harness.HarnessError, match="have no names; give them in their order"):
        harness.predict(air.run(), TODAY.to_numpy(), assume_units=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data": FRAME.mask(FRAME == 96013)}, "the data: row 1, column 1 .* the cell is empty"),
        ({"data": np.zeros((2, 2, 2))}, "this one has 3"),
        ({"data": [[1, 2], [3]]}, "row 1 has 1 cells, but row 0 has 2"),
        ({"data": [1, 2]}, "expected a row of cells"),
        ({"data": {"a": [1], "b": [1, 2]}}, "from 1 to 2 rows"),
        ({"data": FRAME[:0]}, "no rows"),
        ({"data": FRAME, "columns": ["a"]}, "5 columns, and 1 names"),
        ({"columns": NAMES}, "a file has a header"),
        ({"data": {"x": np.ones(5) * pint.Unit("m"), "density": [0.5] * 5}, "ignore": ()}, "meter"),
        ({"model": object()}, "export it first"),
        ({"model": b"junk"}, "not an ONNX model"),
        ({"policy": {"reactions": {"drift": "panic"}}}, "the policy: reactions.drift"),
        ({"units": {"presure": "Pa"}}, "the units: .* did you mean 'pressure'"),
        ({"epochs": np.float64(2)}, "epochs must be a whole number"),
        ({"min_score": 90}, "from 0 to 1"),
        ({"accept": "all"}, "accept takes baseline"),
        ({"classes": "a,b"}, "of an imported classifier"),
    ],
)
def test_a_bad_object_is_refused(changes, message):
    with pytest.raises(harness.HarnessError, match=message):
        harness.run(air.config(**changes))


def test_rows_need_neither_pandas_nor_numpy_and_write_no_file(tmp_path):
    code = (
        "import sys, harness; rows = [{'x': it, 'y': it / 2} for it in range(9)];"
        "result = harness.run(harness.Config(data=rows, label='y', epochs=2));"
        "result.to_html(); print(len(harness.predict(result, rows)), end=' ');"
        "print({'numpy', 'pandas'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path)
    assert (output, list(tmp_path.iterdir())) == ("9 set()\n", [])


def test_the_tutorial_runs_from_a_frame_in_a_kernel(tmp_path):
    manual = (AIR.parents[1] / "docs" / "harness" / "notebook.md").read_text(encoding="utf-8")
    examples = doctest.DocTestParser().get_examples(manual.replace("```", ""))
    sources = [example.source for example in examples]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    shutil.copytree(AIR, tmp_path / "fixtures" / "air")
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    page, *shown = (it["data"] for cell in notebook.cells for it in cell["outputs"])
    from_file = air.run(epochs=200, hidden=None)
    assert from_file.commitments["verify"] in Parsed(page["text/html"]).text
    assert float(shown[-1]["text/plain"]) == harness.predict(from_file, TODAY)[0]
    assert [it.name for it in tmp_path.iterdir()] == ["fixtures"]


class Parsed(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


def test_the_page_has_what_a_person_signs_off_and_loads_nothing(tmp_path):
    result = harness.run(air.config(html=tmp_path / "page.html"))
    markup = (tmp_path / "page.html").read_text(encoding="utf-8")
    page = Parsed(markup)
    assert result._repr_html_() in markup
    summary = result.summary
    scores = [f"{summary[key]:.4g} kg/m³" for key in ("rmse", "baseline_rmse")]
    facts = ["✓ passed", "at random", "°C", "no violations", summary["label_error_bound"]]
    for fact in [*facts, *scores, *summary["assumptions"], *result.commitments.values()]:
        assert fact in page.text
    assert page.tags.count("circle") == 40
    assert not page.attributes & {"src", "href"}


def test_the_confusion_matrix_is_scikit_learns():
    result = air.run("air", model=AIR / "air_linear.onnx")
    rows = re.findall(r'<th scope="row">.*?</tr>', result.to_html())
    shown = [[int(it.replace("·", "0")) for it in re.findall(r">(\d+|·)<", row)] for row in rows]
    assert shown == confusion_matrix(FRAME["air"], harness.predict(result, FRAME).values).tolist()


@pytest.mark.parametrize("label", ["<script>air", "<script>density"])
def test_users_text_stays_text_on_the_page(label):
    data = FRAME.replace("thin", "<script>").rename(columns="<script>{}".format)
    ignore = {"<script>air", "<script>density"} - {label}
    policy = {"input_range": {"max": 0}, "reactions": {"input_range": "warn"}}
    result = harness.run(air.config(label, data=data, ignore=ignore, policy=policy))
    page = Parsed(result.to_html())
    assert ("script" in page.tags, "<script>humidity" in page.text) == (False, True)


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({"policy": {"input_range": {"max": 0}, "reactions": {"input_range": "halt"}}}, "halts"),
        ({"golden": AIR / "air.golden"}, "differs from the golden file, from the data stage"),
        ({"min_score": 1}, "below --min-score 1"),
    ],
)
def test_the_page_of_a_failed_run_says_why(changes, text):
    page = Parsed(harness.run(small.config(**changes)).to_html())
    assert ("✗ failed" in page.text, text in page.text) == (True, True)


@pytest.mark.parametrize(
    ("data", "columns", "message"),
    [
        (TODAY.iloc[:, ::-1], list(TODAY), "the name of another"),
        (pl.read_csv(AIR / "today.csv").lazy(), (), r"call `\.collect\(\)`"),
        ({name: set(it) for name, it in TODAY.items()}, (), "has no order"),
    ],
    ids=["renamed", "lazy", "sets"],
)
def test_a_table_that_would_be_misread_is_refused(data, columns, message):
    with pytest.raises(harness.HarnessError, match=message):
        harness.predict(air.run(), data, columns=columns)


def test_names_that_are_numbers_do_not_give_the_order_of_an_array():
    spectra = FRAME.set_axis([900, 800, 700, "density", "air"], axis=1)
    model = harness.load(harness.run(air.config(data=spectra)))
    with pytest.raises(harness.HarnessError, match="its columns have no names"):
        model.predict(spectra.to_numpy()[:, :3])


def test_a_loaded_model_can_be_pickled():
    model = harness.load(air.run())
    expected = model.predict(TODAY)
    assert pickle.loads(pickle.dumps(model)).predict(TODAY).sha256 == expected.sha256
