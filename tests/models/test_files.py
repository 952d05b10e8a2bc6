"""Real exports and their units, through the API and the command."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unitsentinel as us
from tests.models.building import model, table
from tests.profiles import examples
from unitsentinel.cli import main

EXPORTS = Path(__file__).parents[2] / "fixtures" / "onnx"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    shutil.copytree(EXPORTS, tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["make.py"])
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), "".join(capsys.readouterr()))


@pytest.mark.parametrize("path", sorted(EXPORTS.glob("*.onnx")), ids=lambda it: it.stem)
def test_exports(path):
    result = us.verify(path)
    is_faulty = "bug" in path.stem or "folded" in path.stem
    assert (result.status, result.warnings) == ("conflict" if is_faulty else "verified", ())
    assert us.verify(us.decode_graph(us.encode_graph(result.graph))).status == result.status


@pytest.mark.parametrize(
    ("line", "code", "text"),
    [
        ("verify drone_bug_legacy.onnx", 1, "`/airflow/Add` in module `airflow`, fed by `x[0]`"),
        ("verify ramp_folded.onnx", 1, "optimize=False"),
        ("verify ramp_folded.onnx --units ramp.units.json", 4, "optimize=False"),
        ("verify fuel_training.onnx --units fuel_serving.units.json", 0, "`X[1]` in km/h"),
        ("verify drone.units.json --units drone.units.json", 4, "not an ONNX model"),
        ("verify absent.onnx", 4, "no such file"),
        ("verify drone.onnx --max-work 5", 3, "5 steps"),
        ("check", 1, "checked 11 models in 11 files: 8 verified, 3 in conflict"),
        ("check drone_bug.onnx --github", 1, "::error file=drone_bug.onnx,title="),
        ("check absent.onnx drone.onnx", 4, "1 verified; 1 error"),
        ("repair drone_bug.onnx", 6, "convert `x[0]` from km/h to m/s"),
        ("export drone.onnx", 0, '"operation":"scaler"'),
        ("units drone.onnx", 4, "never overwritten"),
        ("embed drone.onnx -o ramp.onnx", 4, "not replaced"),
    ],
)
def test_commands(run, line, code, text):
    found, output = run(line)
    assert (found, text in output) == (code, True), output


def test_from_a_template_to_an_embedded_copy(run):
    Path("drone.units.json").replace("filled.json")
    assert "unitsentinel units drone.onnx" in run("verify drone.onnx")[1]
    assert run("embed drone.onnx -o copy.onnx")[0] == 4
    assert run("units drone.onnx")[0] == 0
    blank = json.loads(Path("drone.units.json").read_text())
    assert (blank["inputs"], blank["constants"]) == (
        {"x": [None] * 4},
        {"airflow.gas_constant": None},
    )
    Path("out").mkdir()
    for _ in range(2):
        assert run("embed drone.onnx --units filled.json -o out/copy.onnx")[0] == 0
    shutil.copy("ramp.onnx", "out/bare.onnx")
    assert "checked 1 model in 1 file: 1 verified" in run("check out")[1]
    assert us.verify(onnx.load("out/copy.onnx"))
    onnx.checker.check_model("out/copy.onnx")


@pytest.fixture
def embedded(run):
    """A model in conflict that holds its units, and those units as a document."""
    assert run("embed drone_bug.onnx -o held.onnx")[0] == 0
    return json.loads(Path("drone_bug.units.json").read_text())


def test_units_that_contradict_the_embedded_ones_are_refused(run, embedded):
    embedded["inputs"]["x"][0] = "m/s"
    Path("held.units.json").write_text(json.dumps(embedded))
    for line in ("verify held.onnx", "check held.onnx", "export held.onnx --units held.units.json"):
        code, output = run(line)
        assert (code, "inputs.x[0]: m/s contradicts the km/h embedded in" in output) == (4, True)
    with pytest.raises(us.GraphError, match="contradicts"):
        us.from_onnx(onnx.load("held.onnx"), {"inputs": {"x": "m/s"}})
    advice = output.split("`")[1].removeprefix("unitsentinel ")
    assert (run(advice)[0], run("verify COPY.onnx")[0]) == (0, 0)


@pytest.mark.parametrize("units", [{}, {"inputs": {"x": ["kph", None, "mbar", "Cel"]}}])
def test_units_that_agree_or_say_nothing_keep_the_embedded_ones(run, embedded, units):
    assert us.verify(us.from_onnx("held.onnx", units)).status == "conflict"
    Path("held.units.json").write_text(json.dumps(units))
    code, output = run("verify held.onnx")
    assert (code, "cannot add m/s to km/h" in output) == (1, True)


def test_embed_replaces_units_that_cannot_be_read(run):
    proto = onnx.load("drone.onnx")
    proto.metadata_props.add(key="unitsentinel.units", value='{"inputs": {"x": "in meters"}}')
    onnx.save(proto, "drone.onnx")
    code, output = run("verify drone.onnx")
    assert (code, "to replace them, run `unitsentinel embed" in output) == (4, True)
    assert (run("embed drone.onnx -o copy.onnx")[0], run("verify copy.onnx")[0]) == (0, 0)


@pytest.mark.parametrize(
    "name",
    "drone.unit.json drone_units.json Drone.Units.JSON drone.onnx.units.json drone.units.json.txt "
    "drone.untis.json drone.units.yaml drone.units dorne.units.json".split(),
)
def test_a_misnamed_units_file_is_reported(run, name):
    Path("drone.units.json").rename(name)
    for line in ("check", "verify drone.onnx"):
        code, output = run(line)
        assert (code, f"{name} is not read" in output) == (4, True)
    assert run(f"verify drone.onnx --units {name}")[0] == 0


def test_the_units_of_another_model_are_no_near_miss(run):
    Path("drone.units.json").unlink()
    assert "checked 10 models" in run("check")[1]


@pytest.mark.parametrize(
    "line",
    [
        "export drone.onnx -o drone.onnx",
        "export drone.onnx -o drone.units.json",
        "export drone.onnx -o c.json",
        "verify drone.onnx --html drone.units.json",
        "check --html drone.onnx ramp.onnx",
        "check --sarif drone.onnx ramp.onnx",
        "plan drone.onnx drone.onnx -o drone.units.json",
    ],
)
def test_an_output_replaces_only_its_own_kind(run, line):
    run("verify drone.onnx --certificate c.json")
    before = {it: it.read_bytes() for it in Path().glob("*.*")}
    code, output = run(line)
    assert (code, "so it is not replaced" in output) == (4, True)
    assert {it: it.read_bytes() for it in before} == before
    Path("out").touch()
    again = re.sub(r"(-o|--html|--sarif) \S+", r"\1 out", line)
    assert (run(again)[0], run(again)[0]) == (0, 0)


def test_two_commands_name_the_column(run):
    _, output = run("plan fuel_training.onnx fuel_serving.onnx -o plan.json")
    code, output = run(output.partition("next: unitsentinel ")[2])
    assert (code, "X[1]" in output, "X[0]" in output) == (5, True, False)


def test_two_exports_with_other_weights_agree_only_in_their_normalizations():
    pair = EXPORTS / "drone.onnx", EXPORTS / "drone_legacy.onnx"
    assert us.compare(*pair, scope="normalizations")
    assert "have other weights" in us.compare(*pair).drifts[0].message


def test_a_certificate_binds_the_weights(run):
    assert run("verify drone.onnx --certificate c.json")[0] == 0
    assert run("replay c.json --graph drone.onnx")[0] == 0
    run("export drone.onnx -o graph.json")
    assert us.replay("c.json", "graph.json").reason == "model"
    result, changed = us.verify("drone.onnx"), onnx.load("drone.onnx")
    weight = next(it for it in changed.graph.initializer if it.name == "head.0.weight")
    weight.raw_data = weight.raw_data[4:] + weight.raw_data[:4]
    onnx.save(changed, "drone.onnx")
    assert us.verify("drone.onnx").graph == result.graph
    assert us.replay("c.json", "drone.onnx").reason == "model"
    with pytest.raises(us.FileError, match="has changed since it was read"):
        us.certify(result)


@pytest.fixture
def external(run):
    options = {"location": "drone.data", "size_threshold": 0}
    onnx.save(onnx.load("drone.onnx"), "drone.onnx", save_as_external_data=True, **options)
    return Path("drone.data")


def test_external_data_is_read_and_bound(run, external):
    certificate = us.certify(us.verify("drone.onnx"))
    assert us.replay(certificate, "drone.onnx")
    Path("out").mkdir()
    assert "same folder" in run("embed drone.onnx -o out/copy.onnx")[1]
    external.write_bytes(external.read_bytes() + b"0")
    assert us.replay(certificate, "drone.onnx").reason == "model"
    external.write_bytes(b"")
    assert "is damaged" in run("verify drone.onnx")[1]
    external.unlink()
    assert "is missing" in run("verify drone.onnx")[1]


@pytest.mark.parametrize("location", ["../drone.data", "/drone.data", "a/../../b", "C:\\b", ""])
def test_external_data_outside_the_folder(run, external, location):
    proto = onnx.load("drone.onnx", load_external_data=False)
    proto.graph.initializer[-1].external_data[0].value = location
    Path("drone.onnx").write_bytes(proto.SerializeToString())
    code, output = run("verify drone.onnx")
    assert (code, "outside the model's folder" in output) == (4, True)


@pytest.mark.parametrize(
    ("units", "text"),
    [
        ({"inputs": {"X": "m"}}, "no input 'X'; did you mean 'x'"),
        ({"inputs": {"power": "W"}}, "list it under 'outputs'"),
        ({"inputs": {"x": ["m", "s"]}}, "inputs.x: 2 units, but its last axis has 4"),
        ({"inputs": {"x": ["m", "s", "blorp", "m"]}}, r"inputs.x\[2\]: .*blorp"),
        ({"inputs": {"x": 1.5}}, "inputs.x: expected text"),
        ({"input": {}}, "field 'input'"),
        ({"schema": "unitsentinel.units/v9"}, "schema: expected"),
        ([], "top level: expected an object"),
    ],
)
def test_units_that_do_not_fit(units, text):
    with pytest.raises(us.GraphError, match=text):
        us.from_onnx(EXPORTS / "drone.onnx", units)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("y = Neg(z)", "nothing before it gives 'z'"),
        ("y = Neg(x) y = Abs(x)", "'y' is set twice"),
        ("y = Add(x)", "does not take these 1 inputs"),
        ("y = Concat(x, x)", "lacks the attribute 'axis'"),
    ],
)
def test_a_model_that_breaks_the_format(body, text):
    with pytest.raises(us.GraphError, match=text):
        us.verify(model(table(body)))


@settings(max_examples=examples(60))
@given(st.sampled_from(["drone_legacy", "fuel_trees"]), st.integers(0, 2**32))
def test_damage_gives_a_verdict_or_our_error(tmp_path_factory, name, seed):
    data = np.frombuffer((EXPORTS / f"{name}.onnx").read_bytes(), np.uint8).copy()
    draw = np.random.default_rng(seed)
    data[draw.integers(data.size, size=2)] = draw.integers(256, size=2)
    path = tmp_path_factory.getbasetemp() / "damaged.onnx"
    path.write_bytes(data.tobytes())
    assert main(["verify", str(path), "--units", str(EXPORTS / f"{name}.units.json")]) in range(5)


def test_without_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    code, output = run("verify drone.onnx")
    assert (code, "pip install onnx" in output) == (4, True)


def test_a_graph_keeps_its_model_under_another_registry():
    graph = us.from_onnx(EXPORTS / "drone.onnx")
    result = us.verify(graph, registry=us.Registry({"smoot": "1.7018 m"}))
    assert "model" in us.certify(result).to_dict()
