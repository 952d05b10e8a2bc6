"""The seven stages on a table of measurements."""

import json
import statistics
from decimal import Decimal
from fractions import Fraction

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor

import harness
import unitsentinel as us
from harness import jcs, pipeline
from harness.data.columns import Column, Series
from harness.fixed import exact
from harness.fixed.exact import Line
from harness.fixed.q16 import ONE, Arithmetic
from harness.formats.batches import Batches
from harness.formats.bundle import Bundle
from harness.formats.weights import Format, Weights
from harness.train.network import Network, initial_weights
from harness.train.packed import PackedLayer
from tests.harness import air, floats, networks
from tests.harness.air import AIR, saved

RUNS = {
    "density": {},
    "air": {"label": "air"},
    "density_sklearn": {"model": AIR / "density_sklearn.onnx"},
}
positive = st.fractions(Fraction(1, 10**9), 10**9, max_denominator=10**9)


def split(result):
    data = Batches.from_bytes(result.artifacts["batches.bin"])
    for part in (data.training, data.held_out):
        yield np.array([row for it in part for row in it.rows()]) / ONE
        labels = np.array([label for it in part for label in it.labels])
        yield labels if data.interface.classes else labels / ONE


@pytest.mark.parametrize("name", RUNS)
def test_stored_goldens_and_bundles_still_hold(name):
    result = air.run(**RUNS[name])
    assert harness.compare(AIR / f"{name}.golden", result)
    assert all(0 < it.tests_run == it.tests_passed for it in result.stages)
    plain = pipeline.run(result.config, lambda *_: None, is_plain=True)
    assert plain.artifacts == result.artifacts


@given(st.lists(st.integers(-(10**20), 10**20), min_size=2, unique=True), positive, st.fractions())
def test_standardising_is_near_the_textbook_and_blind_to_the_unit(counts, gain, offset):
    rows, plain, other = (
        range(len(counts)),
        Series(counts, Line()),
        Series(counts, Line(gain, offset)),
    )
    column, span = Column("x", None).fitted(plain, rows), max(counts) - min(counts)
    assert abs(column.centre - Fraction(sum(counts), len(counts))) <= Fraction(span, 10**6)
    assert float(column.spread) == pytest.approx(statistics.pstdev(counts), rel=1e-4)
    expected = [round((it - column.centre) / column.spread * ONE) for it in counts]
    assert column.standardised(plain) == expected
    assert Column("x", None).fitted(other, rows).standardised(other) == expected


@given(st.fractions(-(10**9), 10**9), positive, st.integers(-(2**31), 2**31))
def test_what_is_written_reads_back(centre, spread, raw):
    column = Column("x", None, centre, spread)
    assert exact.from_text(exact.to_text(centre)) == centre
    assert round(column.to_raw(Fraction(column.shown(raw)))) == raw
    assert abs(column.to_digits(raw)) < 10**18


def test_training_in_other_units_gives_the_same_weights_and_bits(tmp_path):
    lines = ["pressure [bar],temperature [°F],humidity [1],density [g/cm^3],air"]
    for line in air.LINES:
        p, t, h, d = map(Decimal, line.split(",")[:4])
        lines.append(f"{p / 10**5},{t * 9 / 5 + 32},{h / 100},{d / 1000},a")
    other = air.run(data=saved(tmp_path, "us.csv", "\n".join(lines)))
    for name in ("weights.q24", "predictions.bin"):
        assert other.artifacts[name] == air.run().artifacts[name]
    assert other.summary["rmse"] == pytest.approx(air.run().summary["rmse"] / 1000)
    assert harness.compare(air.run(), other).trace.startswith("the columns: inputs: item 0: ")


def test_the_constants_come_from_the_training_rows_and_the_scores_from_the_rest():
    result = air.run()
    x, y, held_x, held_y = split(result)
    assert np.c_[x, y].mean(0) == pytest.approx(0, abs=1e-4)
    assert np.c_[x, y].std(0) == pytest.approx(1, abs=1e-4)
    layers = Weights.from_bytes(result.artifacts["weights.q16"], Format.Q16).layers
    outputs = floats.forward([np.array(it) / ONE for it in layers], held_x)[1][:, 0]
    spread = float(air.section(result, "manifest")["interface"]["output"]["spread"])
    for key, guesses in (("rmse", outputs), ("baseline_rmse", 0)):
        expected = spread * np.sqrt(np.mean((guesses - held_y) ** 2))
        assert result.summary[key] == pytest.approx(expected, rel=1e-3)
    assert f"RMSE: {result.summary['rmse']:.4g} kg/m³ (baseline" in repr(result)


def test_a_regression_step_follows_the_gradient_of_hubers_loss():
    rng = np.random.default_rng(0)
    x, y = rng.integers(-ONE, ONE, (32, 3)), rng.integers(-5 * ONE, 5 * ONE, 32)
    start = initial_weights((3, 5, 4, 1), 1)
    network = Network(start, PackedLayer)
    network.learn(network.prepare(x.tolist()), y.tolist(), ONE, Arithmetic())
    layers, expected = [np.array(it) / 2**24 for it in start], []

    def loss():
        miss = np.abs(floats.forward(layers, x / ONE)[1][:, 0] - y / ONE)
        return np.where(miss < 2, miss**2 / 2, 2 * miss - 2).mean()

    for layer in layers:
        for at in np.ndindex(layer.shape):
            before = loss()
            layer[at] += 1e-7
            slope = (loss() - before) / 1e-7
            layer[at] -= 1e-7
            expected.append(layer[at] - slope)
    assert np.frombuffer(network.to_bytes(), "<i4") / 2**24 == pytest.approx(expected, abs=1e-4)


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_by_default_it_classifies_as_well_as_scikit_learn(tmp_path):
    iris = datasets.load_iris()
    data = networks.table(tmp_path / "iris.csv", iris.data, iris.target_names[iris.target])
    result = harness.run(harness.Config(data=data, label="y", seed=1))
    x, y, *held_out = split(result)
    peer = MLPClassifier((32,), max_iter=500, random_state=0).fit(x, y)
    assert result.summary["accuracy"] >= peer.score(*held_out) - 0.04 > 0.85


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_by_default_it_fits_a_curve_as_well_as_scikit_learn_and_better_than_a_line(tmp_path):
    x = np.random.default_rng(0).uniform(-1, 1, (100, 2))
    data = networks.table(tmp_path / "t.csv", 101325 + 900 * x, 3e6 * x[:, 0] * x[:, 1])
    result = harness.run(harness.Config(data=data, label="y"))
    x, y, held_x, held_y = split(result)
    peers = MLPRegressor(hidden_layer_sizes=(32,), max_iter=500, random_state=0), LinearRegression()
    mlp, line = (np.std(it.fit(x, y).predict(held_x) - held_y) / held_y.std() for it in peers)
    assert result.summary["rmse"] / result.summary["baseline_rmse"] < min(1.1 * mlp, line / 3)


@pytest.mark.parametrize(("hidden", "layers"), [("0", [3, 1]), ("5, 4", [3, 5, 4, 1])])
def test_the_layers_and_the_rate_are_as_asked(hidden, layers):
    config = air.section(air.run(hidden=hidden, learning_rate=0.05), "config")
    assert (config["layers"], config["learning_rate"]) == (layers, "0.05")


def test_an_outlier_that_cannot_be_held_is_refused(tmp_path):
    outcomes = set()
    for at in range(5):
        data = networks.table(tmp_path / "t.csv", [[1e9 if it == at else it] for it in range(5)])
        try:
            outcomes.add(
                bool(harness.run(harness.Config(data=data, label="y", task="regression", epochs=1)))
            )
        except harness.HarnessError as error:
            outcomes.add(
                f"row {at + 2}, column 1 ('x0'): 1000000000 cannot fit" in str(error) and "refused"
            )
    assert outcomes == {True, "refused"}


def test_the_claim_is_what_unitsentinel_finds_for_its_graph():
    claim = air.section(air.run(), "claim")
    found = us.verify(us.decode_graph(jcs.dumps(claim["graph"]))).to_dict()
    assert (found["status"], found["graph_sha256"]) == ("verified", claim["graph_sha256"])
    parts = ("dimension", "scale", "offset", "kind")
    assert claim["contracts"] == {
        it["value_id"]: {key: it[key] for key in parts} for it in found["contracts"]
    }
    units = {it["value_id"]: us.unit(it["unit"]) for it in found["contracts"]}
    assert units["input:temperature"] == us.unit("degC")
    assert units["output:density"] == us.unit("kg/m^3")


def test_nothing_committed_depends_on_the_release_the_clock_or_the_registry(tmp_path, monkeypatch):
    expected = air.run().artifacts
    for trace in (us.__version__, us.Registry().sha256, "timeout"):
        assert not any(b'"%b' % trace.encode() in it for it in expected.values())
    (tmp_path / "pyproject.toml").write_text('[tool.unitsentinel.units]\nbale = "480 lb"\n')
    monkeypatch.chdir(tmp_path)
    hours = iter(range(0, 10**9, 3600))
    with monkeypatch.context() as patch:
        patch.setattr("time.monotonic", lambda: next(hours))
        assert harness.run(air.config()).artifacts == expected


def test_a_bundle_in_a_projects_own_unit_is_usable_elsewhere(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text('[tool.unitsentinel.units]\nsquash = "100 Pa"\n')
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        result = air.run(data=saved(tmp_path, "t.csv", air.TEXT.replace("[Pa]", "[squash]")))
    assert harness.verify(result.artifacts)
    data = saved(tmp_path, "u.csv", air.TEXT.replace("[Pa]", "[hPa]"))
    found = harness.predict(saved(tmp_path, "b", result), data)
    assert found.values == harness.predict(saved(tmp_path, "b", air.run()), air.READINGS).values


@pytest.mark.parametrize("name", ["density", "density_sklearn"])
def test_a_changed_or_missing_artifact_fails_the_audit(name):
    result = air.run(samples=10, **RUNS[name])
    for stage in result.stages:
        for file, data in stage.artifacts.items():
            for at in range(0, len(data), len(data) // (150 if stage.name == "data" else 12) + 1):
                damaged = data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]
                assert harness.verify(result.artifacts | {file: damaged}).failed_stage == stage.name
            rest = {key: it for key, it in result.artifacts.items() if key != file}
            assert harness.verify(rest).failed_stage == stage.name


@pytest.mark.parametrize(
    ("section", "old", "new"),
    [
        ("claim", '"scale":"1/100"', '"scale":"1/10"'),
        ("claim", '"offset":"5463/20"', '"offset":"0"'),
        ("manifest", '"text":"Pa"', '"text":"hPa"'),
        ("manifest", '"relu"', '"tanh"'),
        ("manifest", '"policy":{', '"policy":{"fault_budget":9,'),
        ("manifest", '"policy":{', '"policy":{"other":9,'),
    ],
)
def test_a_resealed_claim_or_contract_fails_the_audit(section, old, new):
    made = air.run().artifacts
    bundle = Bundle.from_bytes(made["model.bundle"])
    changed = getattr(bundle, section).replace(old.encode(), new.encode())
    forged = attrs.evolve(bundle, **{section: changed}).to_bytes()
    assert harness.verify(made | {"model.bundle": forged}).failed_stage == "deploy"


def test_a_trained_and_an_imported_run_do_not_mix(tmp_path):
    trained, imported = air.run(), air.run(**RUNS["density_sklearn"])
    for a, b in ((trained, imported), (imported, trained)):
        assert harness.verify(a.artifacts | b.artifacts).failed_stage == "training"
    for result in (trained, imported):
        harness.run(attrs.evolve(result.config, artifacts=tmp_path))
        assert harness.compare(tmp_path, result)


def test_the_saved_policy_is_one_to_start_from(tmp_path):
    given = {"input_range": {"pressure": {"max": "1 atm"}}, "reactions": {"input_range": "warn"}}
    first = air.run(policy=saved(tmp_path, "p.json", given))
    assert "pressure is 10" in first.summary["warnings"][0]
    assert first.summary["warnings"][0].endswith(" Pa, past 101325 Pa")
    again = air.run(policy=saved(tmp_path, "q.json", first.artifacts["policy.json"]))
    assert again.artifacts["policy.json"] == first.artifacts["policy.json"]
    assert json.loads(first.artifacts["policy.json"])["input_range"]["pressure"]["max"] == "101325"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data": None}, "a label names a column, so it takes data"),
        ({"label": " "}, "expected the name of a column"),
        ({"label": None}, "ignoring a column takes data, and a label"),
        ({"task": "ranking"}, "classification or regression"),
        *[({"hidden": it}, "hidden is 0, or up to 16") for it in ("8,0", "x", [1] * 17, 5000, 1.5)],
        ({"hidden": "4096,4096"}, "weights: over the limit"),
        *[({"learning_rate": it}, "learning rate is from") for it in (0, -1, "nan", 1e-9, 17)],
        ({"model": "m.onnx", "epochs": 3}, "not trained here"),
    ],
)
def test_bad_settings(changes, message):
    with pytest.raises(harness.HarnessError, match=message):
        harness.run(air.config(**changes))
