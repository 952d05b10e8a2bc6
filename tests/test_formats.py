"""What an earlier release wrote must still open. See fixtures/formats/README.md."""

import hashlib
from pathlib import Path

import pytest

import harness
import unitsentinel as us
from harness.deployed import predict
from harness.formats import graph as graphs

STORED = Path(__file__).parents[1] / "fixtures" / "formats"
READINGS, PIXELS = STORED / "readings.csv", STORED.parent / "harness"


@pytest.fixture(autouse=True)
def beside_the_samples(monkeypatch):
    monkeypatch.chdir(STORED)


@pytest.mark.parametrize(
    ("path", "version"), [("../wheel/verified.json", "v1"), ("../radiator/graph.json", "v2")]
)
def test_a_graph_and_its_certificate(path, version):
    graph = us.decode_graph(Path(path).read_bytes())
    assert graph.schema == f"unitsentinel.graph/{version}"
    assert us.replay(Path(path).with_name("certificate.json"), graph)


@pytest.mark.parametrize("units", [None, "fuel.units.json"])
def test_a_models_units_and_its_certificate(units):
    assert us.replay("fuel-certificate.json", us.from_onnx("fuel-embedded.onnx", units))


def test_a_models_contract():
    assert us.verify("contract/serve.py:good")
    assert "`speed` in m/s, but is given km/h" in us.verify("contract/serve.py:bad").message


def test_the_units_of_a_models_channels():
    assert us.verify("signal.onnx").units["x[:, 1]"] == us.unit("km/h")


def test_a_certificate_with_an_ignored_warning():
    assert us.replay("ignored-certificate.json", "ignored-graph.json")


def test_a_baseline():
    report = us.check("baseline")
    assert (bool(report), report.outdated) == (True, 0)
    assert not us.check("baseline", baseline=False)


def test_a_plan_and_its_comparison():
    stored = us.decode_comparison(Path("comparison.json").read_bytes())
    fresh = us.compare(
        "../ratio/training.json",
        "../ratio/reversed.json",
        plan="plan.json",
        expect_plan_sha256=stored.plan_sha256,
    )
    for it in (stored, fresh):
        assert [drift.code for drift in it.drifts] == ["normalization-lineage-drift"]
    assert stored.data == Path("comparison.json").read_bytes()


def test_a_plan_and_a_certificate_that_pin_their_source():
    sides = "pinned/features.py:table", "pinned/features.py:single"
    stored = us.decode_comparison(Path("pinned/comparison.json").read_bytes())
    fresh = us.compare(*sides, plan="pinned/plan.json", expect_plan_sha256=stored.plan_sha256)
    assert (fresh.status, len(fresh.accepted)) == (stored.status, 1) == ("compatible", 1)
    assert us.replay("pinned/certificate.json")
    assert us.replay("pinned/certificate.json", sides[0])


@pytest.mark.parametrize(
    ("folder", "data", "policy", "digest"),
    [
        (PIXELS / "small", PIXELS / "small.csv", PIXELS / "small-policy.json", "6460d11b3d06e140"),
        ("table", READINGS, None, "7849acf4ae14541e"),
        ("imported", READINGS, None, "4dc9ddb2b88d7ca7"),
        ("tensor", "../accel/windows.npy", None, "589b6bd6f119b491"),
        ("words", "words.csv", None, "dfc00fec3aed129b"),
    ],
    ids=["pixels", "table", "imported", "tensor", "words"],
)
def test_artifacts_pass_an_audit_and_their_bundle_predicts_the_same(folder, data, policy, digest):
    assert harness.verify(folder)
    assert harness.predict(folder, data, policy=policy).sha256.startswith(digest)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("table.json", "table"),
        ("table.json.golden", "table"),
        ("split.json", "split"),
        (PIXELS / "small.json", PIXELS / "small"),
        (PIXELS / "c-tool.json", PIXELS / "c-tool.json.golden"),
    ],
)
def test_reports_and_goldens(first, second):
    assert harness.compare(first, second)


@pytest.mark.parametrize(
    ("name", "count", "digest"),
    [("operators.graph", 32, "f5a4d0a3c908e299"), ("norms.graph", 2, "048c6c7a7006f09a")],
)
def test_each_stored_operator_gives_the_same_bits(name, count, digest):
    graph = graphs.from_bytes(Path(name).read_bytes())
    prediction = predict(graph, [at * 7919 % 131072 - 40000 for at in range(graph.input_size)])
    assert len({it.operator.name for it in graph.nodes}) == count
    assert hashlib.sha256(prediction.to_bytes()).hexdigest().startswith(digest)


def test_a_table_with_its_units_and_policy_still_gives_its_golden():
    files = {"units": "readings.units.json", "policy": "policy.json", "golden": "table.json.golden"}
    config = harness.Config(
        data=READINGS, label="density", ignore="air", hidden=2, epochs=2, **files
    )
    assert harness.run(config).bit_identical


def test_a_chosen_split_still_gives_its_golden():
    files = {"units": "readings.units.json", "golden": "split.json.golden"}
    config = harness.Config(
        data=READINGS, label="density", ignore="air", hidden=2, epochs=2, in_order=True, **files
    )
    assert harness.run(config).bit_identical
    assert harness.verify("split")


DOUBTFUL = {
    "readings": {"data": "doubtful/readings.csv", "label": "density", "hidden": 2, "epochs": 2},
    "classes": {
        "data": "../air/readings.csv",
        "label": "air",
        "ignore": "density",
        "model": "../air/air_torch.onnx",
    },
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_golden_reproduces_although_a_new_run_would_be_refused(name, harness_golden):
    golden, settings = STORED / "doubtful" / f"{name}.golden", DOUBTFUL[name]
    result = harness.run(harness.Config(golden=golden, **settings))
    assert result.bit_identical
    assert result.accepted == harness_golden(golden, harness.Config(**settings)).accepted != ()
    for changes in ({}, {"golden": golden, "seed": 1}):
        with pytest.raises(harness.HarnessError):
            harness.run(harness.Config(**settings, **changes))


def test_a_bundle_finds_its_columns_as_they_were_first_read():
    found = harness.predict("doubtful/model.bundle", "doubtful/readings.csv")
    assert found.sha256.startswith("8f744dfc57187999")
