"""A saved model's contract: recording it, and holding the code that loads the model to it."""

import hashlib
import io
import itertools
import json
import os
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import all_estimators

import unitsentinel as us
from tests.models.building import model
from unitsentinel.cli import main
from unitsentinel.frontends.saved import METADATA_KEY
from unitsentinel.frontends.saved.header import read_header

FIXTURE = Path(__file__).parents[2] / "fixtures" / "serving"
HEAD = """\
import os, pickle, joblib, torch, onnxruntime
import numpy as np
from pathlib import Path
from typing import Annotated, Any
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
Rows, Kw = Annotated[np.ndarray, ["m/s", "kg"]], Annotated[np.ndarray, "kW"]
Swapped, Kph = Annotated[np.ndarray, ["kg", "m/s"]], Annotated[np.ndarray, "km/h"]
Mps, Kg = Annotated[np.ndarray, "m/s"], Annotated[np.ndarray, "kg"]
"""
FIT = "def fit(x: Rows, y: Kw): return Ridge().fit(x, y)"


def code(name, *lines):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(HEAD + "\n".join(lines) + "\n", encoding="utf-8")


def edit(name, old, new):
    text = Path(name).read_text(encoding="utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), encoding="utf-8")


def recorded(name="m.units.json"):
    return json.loads(Path(name).read_bytes())["contract"]


def units(port):
    return [it["unit"] for it in port["columns"]]


def findings(report):
    found = (*report.errors, *(it for result in report.results for it in result.findings))
    return "\n".join(f"{it.message} [{it.code}]" for it in found)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The training code and the service of `fixtures/serving`."""
    monkeypatch.chdir(shutil.copytree(FIXTURE, tmp_path / "project"))
    Path("make.py").unlink()


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """A file that is no pickle stands for a model, since it must only be hashed."""
    monkeypatch.chdir(tmp_path)
    Path("pyproject.toml").touch()
    code("train.py", FIT)
    Path("m.pkl").write_bytes(b"weights")
    us.record_model("m.pkl", "train.py:fit")


def test_the_contract_is_that_of_the_model_which_the_code_really_trains(tmp_path, monkeypatch):
    joblib = pytest.importorskip("joblib")
    shutil.copytree(FIXTURE, tmp_path / "p", ignore=shutil.ignore_patterns("model.*"))
    monkeypatch.chdir(tmp_path / "p")
    monkeypatch.syspath_prepend(".")
    monkeypatch.setitem(sys.modules, "train", None)
    del sys.modules["train"]
    runpy.run_path(str(Path("make.py").absolute()), run_name="__main__")
    contract, stored = recorded("model.units.json"), recorded(FIXTURE / "model.units.json")
    names = [it["name"] for it in contract["features"]["columns"]]
    assert names == list(joblib.load("model.joblib").feature_names_in_)
    digest = hashlib.sha256(Path("model.joblib").read_bytes()).hexdigest()
    assert contract == stored | {"sha256": {"model.joblib": digest}}


def test_a_service_is_verified_from_its_request_to_its_response(project):
    report = us.check(".")
    assert report
    assert [it.status for it in report.results] == ["verified"] * 4


TRAIN, SERVE = "train.py", "serve.py"
LOAD, TEMP = '"load": req.load_lb * 0.00045359237,', '"temp": (temp_f - 32) / 1.8,'


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([(SERVE, "kwh * 1000", "kwh")], "is declared Wh, but `kwh` is kWh"),
        ([(SERVE, LOAD, ""), (SERVE, TEMP, TEMP + LOAD)], "was trained with `load` there"),
        ([(SERVE, TEMP, TEMP + '"wind": 0.0,')], "has `wind`, which `model.joblib` was not"),
        ([(SERVE, TEMP, "")], "lacks `temp`, which `model.joblib` takes"),
        (
            [(TRAIN, '"t"', '"kg"'), (TRAIN, "0.00045", "0.45"), (SERVE, "0.00045", "0.45")],
            "`model.joblib` was trained with `load` in t, but is given kg",
        ),
        ([(TRAIN, '"kWh"', '"MJ"')], "the target was in kWh, and is in MJ"),
        (
            [(TRAIN, "    return out", '    return out.assign(n=df["n"])')],
            "`n` joined the features",
        ),
        ([(TRAIN, "59.0", "50.0"), (SERVE, "59.0", "50.0")], "`train.py:fit` computes has changed"),
        ([(TRAIN, "def fit", "def learn")], "cannot be held to its training code"),
    ],
)
def test_a_change_on_either_side_fails_the_check(project, edits, expected):
    for it in edits:
        edit(*it)
    report = us.check(".")
    assert not report
    assert expected in findings(report)


def test_a_comment_or_a_renamed_local_leaves_the_model_current(project, unit_contracts):
    edit(TRAIN, "hours", "duration")
    edit(TRAIN, "    return out", "    # That is all.\n    return (\n        out\n    )")
    unit_contracts.assert_model_current("model.joblib")


def test_other_bytes_are_one_error_and_are_never_cached(project):
    assert us.check("serve.py")
    Path("model.joblib").write_bytes(b"trained again")
    for path in (".", "serve.py"):
        (error,) = us.check(path).errors
        assert error.code == "stale-model"
        assert "unitsentinel units model.joblib --from train.py:fit" in error.message
    with pytest.raises(us.GraphError, match="other bytes"):
        us.verify("serve.py:handle")
    assert main(["units", "model.joblib", "--from", "train.py:fit"]) == 0
    assert us.check("serve.py")
    edit("model.units.json", '"kWh"', '"J"')
    assert not us.check("serve.py")


def test_no_contract_is_unknown_and_names_the_command(project):
    Path("model.units.json").unlink()
    result = us.verify("serve.py:handle")
    assert result.status == "unknown"
    assert "`unitsentinel units model.joblib --from train.py:FUNCTION`" in result.message


def test_a_checkout_without_the_model_lists_an_assumption(project):
    Path("model.joblib").unlink()
    assert us.check(".")
    notes = [it.message for it in us.verify("serve.py:handle").assumptions]
    assert "model.joblib is not here, so it is taken to fit its units file" in notes


@pytest.mark.parametrize(
    "loading",
    [
        'M = joblib.load("m.pkl")',
        'NAME = "m" + ".pkl"\nM = joblib.load(filename=NAME)',
        'M = joblib.load(Path(__file__).resolve().parents[1] / "m.pkl")',
        'M = joblib.load(f"{Path(__file__).parent}/../m.pkl")',
        'M = joblib.load(os.path.join(os.path.dirname(__file__), "..", "m.pkl"))',
        'M = pickle.load(open("m.pkl", "rb"))',
        'with Path("m.txt").with_suffix(".pkl").open(mode="rb") as f:\n    M = pickle.load(f)',
        'M = pickle.loads(Path("m.pkl").read_bytes())["model"]',
        'M = torch.load("m.pkl", weights_only=False).eval()',
        'M: Annotated[Any, "m.units.json"] = joblib.load(os.environ["MODEL"])',
        'M = None\ndef start():\n    global M\n    M = joblib.load("m.pkl")',
    ],
)
def test_each_way_to_load_a_model_finds_its_contract(saved, loading):
    uses = ("def good(x: Rows) -> Kw: return M.predict(x)", "def bad(x: Swapped): M.predict(x)")
    code("app/serve.py", loading, *uses)
    assert us.verify("app/serve.py:good")
    assert us.verify("app/serve.py:bad").status == "conflict"


@pytest.mark.parametrize(
    "loading",
    [
        'M = joblib.load(os.environ.get("MODEL", "m.pkl"))',
        'M = joblib.load("m.pkl" if os.name else "n.pkl")',
        'M = pickle.load(open("m.pkl", "rb") if os.name else open("n.pkl", "rb"))',
        'M = joblib.load(Path(__file__).parent / "m.pkl")',
        'M = joblib.load("m.pkl")\ndef reload(path):\n    global M\n    M = joblib.load(path)',
    ],
)
def test_a_path_that_may_be_another_gives_no_contract(saved, loading):
    code("app/serve.py", loading, "def f(x: Rows) -> Kw: return M.predict(x)")
    assert us.verify("app/serve.py:f").status == "unknown"


def test_a_relative_path_that_fits_two_folders_is_not_guessed(saved):
    code("app/serve.py", 'def f(x: Rows) -> Kw: return joblib.load("m.pkl").predict(x)')
    Path("app/m.pkl").touch()
    assert "in several folders" in us.verify("app/serve.py:f").message


def test_a_network_takes_the_contract_of_its_weights(saved):
    code("net.py", "def train(x: Rows, y: Kw): run_the_loop(x, y)")
    Path("net.pt").write_bytes(b"weights")
    us.record_model("net.pt", "net.py:train")
    code(
        "serve.py",
        "class Net(torch.nn.Module):\n    def forward(self, x): return self.layers(x)",
        "class Service:\n    def __init__(self):\n        self.net = Net()",
        '        self.net.load_state_dict(torch.load("net.pt"))',
        "SERVICE, PLAIN = Service(), torch.nn.Sequential(torch.nn.Linear(2, 1))",
        'PLAIN.load_state_dict(torch.load("net.pt"))',
        "def good(x: Rows) -> Kw: return SERVICE.net(x) + PLAIN(x)",
        "def bad(x: Swapped) -> Kw: return SERVICE.net(x)",
    )
    assert us.verify("serve.py:good")
    assert "`net.pt` was trained with column 0 in m/s" in us.verify("serve.py:bad").message


def test_each_file_gets_the_contract_of_the_model_that_is_saved_in_it(saved):
    code(
        "train.py",
        "def fit(v: Kph, m: Kg, y: Kw):",
        "    first, second = StandardScaler(), Ridge()",
        "    second.fit(first.fit_transform(np.column_stack([v / 3.6, m])), np.log(y))",
        "    unknown_to_the_checker(y)",
        '    joblib.dump(first, "a.pkl")',
        '    joblib.dump({"model": second}, "b.pkl")',
    )
    for name in ("a.pkl", "b.pkl", "c.pkl"):
        Path(name).touch()
    scaler, ridge = (recorded(us.record_model(it, "train.py:fit")) for it in ("a.pkl", "b.pkl"))
    assert (scaler["kind"], units(scaler["features"])) == ("scaler", ["m/s", "kg"])
    assert units(ridge["features"]) == ["1", "1"]
    assert ridge["target"]["columns"] == [{"unit": "kW", "log": "log"}]
    with pytest.raises(us.GraphError, match="fits `first` and `second` to different data"):
        us.record_model("c.pkl", "train.py:fit")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return Ridge().fit(smooth(x), y)", "no unit rule for `smooth"),
        ("return Ridge().fit(x, y + x[:, 0])", "does not verify"),
        ("return Ridge().fit(x, y * 3600)", "leaves a unit in doubt"),
        ("return x[:, 0]", "calls no model's `fit`"),
    ],
)
def test_a_contract_that_is_not_sure_is_not_recorded(saved, body, cause):
    before = Path("m.units.json").read_bytes()
    code("train.py", f"def fit(x: Rows, y: Kw, w: Kg): {body}")
    with pytest.raises(us.GraphError, match=cause):
        us.record_model("m.pkl", "train.py:fit")
    assert Path("m.units.json").read_bytes() == before


def test_recording_again_does_not_bless_a_model_that_was_not_trained_again(saved):
    code("train.py", FIT.replace("Rows", "Swapped"))
    with pytest.raises(us.GraphError, match="has not been saved since"):
        us.record_model("m.pkl", "train.py:fit")
    os.utime("m.units.json", (0, 0))
    assert units(recorded(us.record_model("m.pkl", "train.py:fit"))["features"]) == ["kg", "m/s"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"kW"', '"kWatts per"', r"contract.target.columns\[0\].unit"),
        ('"regressor"', '"oracle"', "contract.kind: expected one of"),
        ('"array"', '"table"', "needs a name of its own"),
        ('"m.pkl"', '"../m.pkl"', "expected a file's name"),
        ("units/v2", "units/v3", "schema: expected"),
        ('"digest"', '"hash"', "unknown field 'hash'"),
    ],
)
def test_a_damaged_contract_is_an_error(saved, old, new, cause):
    code("serve.py", 'M = joblib.load("m.pkl")', "def f(x: Rows) -> Kw: return M.predict(x)")
    edit("m.units.json", old, new)
    with pytest.raises(us.GraphError, match=f"m.units.json: .*{cause}"):
        us.verify("serve.py:f")


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_each_estimator_of_scikit_learn_predicts_what_its_tags_say(saved):
    lines, expected = [], {}
    for name, kind in all_estimators():
        try:
            estimator = kind()
        except TypeError:
            continue
        if hasattr(estimator, "predict"):
            module = ".".join(it for it in kind.__module__.split(".") if it[0] != "_")
            lines += [f"from {module} import {name}"]
            lines += [f"def of_{name}(x: Mps, y: Kw): return {name}().fit(x, y).predict(x)"]
            has_target = is_regressor(estimator) or is_classifier(estimator)
            expected[f"of_{name}"] = us.unit("kW" if has_target else "1")
    code("all.py", *lines)
    found = {it.graph.graph_id: it.units.get("return") for it in us.check("all.py").results}
    assert len(expected) > 90
    assert found == expected


LINEAR = "(float[n, 2] x) => (float[n, 1] y) <float[2, 1] w = {2, 3}> { y = MatMul(x, w) }"
SESSION = 'S = onnxruntime.InferenceSession("m.onnx", providers=["CPUExecutionProvider"])'


def test_an_export_shares_the_units_file_of_its_estimator(saved):
    onnx.save(model(LINEAR), "m.onnx")
    with pytest.raises(us.GraphError, match=r"recorded for m\.pkl, and not for m\.onnx"):
        us.verify("m.onnx")
    us.record_model("m.onnx", "train.py:fit")
    assert us.verify("m.onnx").units["y"] == us.unit("kW")
    assert us.check(".")
    code("train.py", FIT.replace("Rows", "Swapped"))
    Path("m.pkl").write_bytes(b"trained again")
    us.record_model("m.pkl", "train.py:fit")
    assert "but not for m.onnx" in findings(us.check("."))


@pytest.mark.parametrize("home", ["contract", "file", "metadata"])
def test_a_session_is_held_to_the_units_of_its_model(saved, home):
    Path("m.units.json").unlink()
    proto, filled = (
        model(LINEAR),
        json.dumps({"inputs": {"x": ["m/s", "kg"]}, "outputs": {"y": "kW"}}),
    )
    if home == "metadata":
        proto.metadata_props.add(key=METADATA_KEY, value=filled)
    onnx.save(proto, "m.onnx")
    if home == "file":
        Path("m.units.json").write_text(filled, encoding="utf-8")
    if home == "contract":
        us.record_model("m.onnx", "train.py:fit")
    code(
        "serve.py",
        SESSION,
        'def good(x: Rows) -> Kw: return S.run(None, {"x": x.astype(np.float32)})[0]',
        'def named(x: Rows) -> Kw: return S.run(["y"], {S.get_inputs()[0].name: x})[0]',
        'def swapped(x: Swapped) -> Kw: return S.run(None, {"x": x})[0]',
        'def misnamed(x: Rows) -> Kw: return S.run(None, {"X": x})[0]',
        'def result(x: Rows) -> Kg: return S.run(None, {"x": x})[0]',
    )
    statuses = [it.status for it in us.check("serve.py").results]
    assert statuses == ["verified"] * 2 + ["conflict"] * 3


SIGNAL = """(float[n, 2, 8] x) => (float[n, 8] y) <int64 a = {0}, int64 b = {1}, float k = {3.6}> {
    p = Gather<axis = 1>(x, a)  q = Gather<axis = 1>(x, b)  r = Div(q, k)  y = Add(p, r) }"""


def channels(*listed):
    return {"inputs": {"x": {"channels": list(listed)}}, "outputs": {"y": "m/s"}}


def test_each_channel_has_its_own_unit(saved):
    assert us.verify(us.from_onnx(model(SIGNAL), channels("m/s", "km/h")))
    assert "x[:, 1]" in repr(us.verify(us.from_onnx(model(SIGNAL), channels("m/s", "kg"))))
    with pytest.raises(us.GraphError, match="3 units, but its second axis has 2"):
        us.from_onnx(model(SIGNAL), channels("m/s", "km/h", "kg"))
    with pytest.raises(us.GraphError, match=r'for its second axis, write \{"channels"'):
        us.from_onnx(model(SIGNAL), {"inputs": {"x": ["m/s", "km/h"]}})
    onnx.save(model(SIGNAL), "m.onnx")
    Path("m.units.json").write_text(json.dumps(channels("m/s", "km/h")), encoding="utf-8")
    assert main(["embed", "m.onnx", "-o", "copy.onnx"]) == 0
    assert us.verify("copy.onnx").units["x[:, 1]"] == us.unit("km/h")


@pytest.mark.parametrize(
    ("batch", "status"),
    [
        ("np.stack([a, b])[None]", "verified"),
        ("np.expand_dims(np.stack([a, b]), 0)", "verified"),
        ("np.stack([a[None], b[None]], axis=1)", "verified"),
        ("np.array([[a, b]])", "verified"),
        ("np.stack([a, b], axis=-1).T[np.newaxis, ...]", "verified"),
        ("np.stack([a[None], b[None]], axis=-1).transpose(0, 2, 1)", "verified"),
        ("np.stack([b, a])[None]", "conflict"),
        ("np.stack([a, b, b])[None]", "conflict"),
        ("np.stack([a, b], axis=-1)[None]", "unknown"),
    ],
)
def test_a_session_is_held_to_the_units_of_its_channels(saved, batch, status):
    onnx.save(model(SIGNAL), "m.onnx")
    Path("m.units.json").write_text(json.dumps(channels("m/s", "km/h")), encoding="utf-8")
    code(
        "serve.py",
        SESSION,
        f'def f(a: Mps, b: Kph) -> Mps: return S.run(None, {{"x": {batch}}})[0]',
    )
    assert us.verify("serve.py:f").status == status
    real = eval(batch, {"np": np, "a": np.zeros(8), "b": np.ones(8)})
    assert (real.shape == (1, 2, 8) and real[0, 1].all()) == (status == "verified")


@pytest.mark.parametrize("path", sorted(FIXTURE.parent.rglob("*.onnx")), ids=lambda it: it.stem)
def test_the_header_is_what_onnx_reads(path):
    proto = onnx.load(path, load_external_data=False)
    constants = {it.name for it in proto.graph.initializer}
    assert read_header(io.BytesIO(path.read_bytes())) == (
        tuple(it.name for it in proto.graph.input if it.name not in constants),
        tuple(it.name for it in proto.graph.output),
        tuple(it.value for it in proto.metadata_props if it.key == METADATA_KEY),
    )


def test_a_damaged_header_is_read_or_refused():
    data, refused = model(LINEAR).SerializeToString(), 0
    for at, noise in itertools.product(range(len(data)), (b"", b"\0", b"\x7f", b"\xff" * 11)):
        try:
            assert read_header(io.BytesIO(data[:at] + noise + data[at + 1 :])).outputs
        except ValueError:
            refused += 1
    assert refused > len(data)


def test_the_fixture_fails_on_a_stale_model(project, unit_contracts):
    unit_contracts.assert_model_current("model.joblib")
    unit_contracts.assert_model_current("model.joblib", "train.py:fit")
    edit(TRAIN, "features(df), energy", 'features(df)[["load", "temp"]], energy')
    with pytest.raises(pytest.fail.Exception, match="`distance`, `speed` left the features"):
        unit_contracts.assert_model_current("model.joblib")
    Path("model.joblib").write_bytes(b"trained again")
    with pytest.raises(pytest.fail.Exception, match="recorded for other bytes"):
        unit_contracts.assert_model_current("model.joblib")
    Path("model.units.json").unlink()
    with pytest.raises(pytest.fail.Exception, match="has no contract"):
        unit_contracts.assert_model_current("model.joblib")
