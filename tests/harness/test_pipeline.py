import hashlib
import json
import os
import platform
import struct

import attrs
import pytest

import harness
from harness import identity
from harness.formats import predictions
from harness.formats.batches import Batches
from harness.stages import quant
from tests.harness import floats, small
from tests.harness.small import FIXTURES


@pytest.fixture(scope="module")
def default():
    return harness.run(harness.Config(golden=FIXTURES / "default.golden"))


def test_the_default_run_reproduces_its_stored_golden(default):
    assert default.bit_identical
    assert all(0 < it.tests_run == it.tests_passed for it in default.stages)


def test_it_learns_as_well_as_floats_do(default):
    assert default.summary["accuracy"] >= 0.85
    assert default.summary["accuracy"] == pytest.approx(
        floats.accuracy(default.artifacts), abs=0.02
    )


def test_the_stored_run_is_made_again_byte_for_byte():
    stored = {path.name: path.read_bytes() for path in (FIXTURES / "small").iterdir()}
    assert small.run().artifacts == stored
    assert harness.verify(FIXTURES / "small")
    assert harness.compare(FIXTURES / "small.json", small.run())


def test_each_stage_runs_alone():
    made = {}
    for whole in small.run().stages:
        alone = harness.run_stage(whole.name, small.config(), made)
        assert (alone.hash, alone.artifacts) == (whole.hash, whole.artifacts)
        made |= alone.artifacts
    assert harness.run_stage("inference", artifacts=FIXTURES / "small")
    assert harness.run_stage("quant").message == "weights.f32 is missing"


@pytest.mark.parametrize(
    ("change", "first"),
    [
        ({"seed": 1}, "data"),
        ({"samples": 15}, "data"),
        ({"batch_size": 5}, "data"),
        ({"epochs": 3}, "training"),
        ({"policy": None}, "deploy"),
    ],
)
def test_a_setting_changes_the_config_hash_and_the_stages_from_its_own_on(change, first):
    comparison = harness.compare(small.run(), small.run(**change))
    assert comparison.config_differs
    assert comparison.mismatches[0].stage == first


def test_a_path_or_a_count_past_the_end_changes_nothing(tmp_path):
    (tmp_path / "other.txt").write_bytes(small.DATA.read_bytes())
    for result in (
        small.run(data=tmp_path / "other.txt"),
        small.run(samples=0),
        small.run(samples=20),
    ):
        assert (result.config_hash, result.artifacts) == (
            small.run().config_hash,
            small.run().artifacts,
        )


def test_samples_come_from_the_whole_sorted_file():
    made = harness.run_stage("data", harness.Config(samples=100)).artifacts
    data = Batches.from_bytes(made["batches.bin"])
    assert {label for it in data.all for label in it.labels} == set(range(10))
    assert [len(it.labels) for it in data.all] == [32, 32, 16, 20]


def monitor_shifted(result, shift):
    """The monitor's findings when every held-out input goes through `shift`."""

    def shifted(batch):
        values = [shift(value) for row in batch.rows() for value in row]
        return attrs.evolve(batch, values=struct.pack(f"<{len(values)}i", *values))

    data = Batches.from_bytes(result.artifacts["batches.bin"])
    changed = Batches.of([*data.training, *map(shifted, data.held_out)], data.interface)
    made = result.artifacts | {"batches.bin": changed.to_bytes()}
    made |= harness.run_stage("inference", result.config, made).artifacts
    return set(harness.run_stage("monitor", result.config, made).summary["violations"])


@pytest.mark.parametrize(
    ("shift", "expected"),
    [
        (lambda x: x, set()),
        (lambda x: min(x + 2**13, 2**16), {"drift"}),
        (lambda x: x // 2, {"drift"}),
        (lambda x: x * 255, {"drift", "input_range", "output_range"}),
        (lambda x: x * 32767, {"drift", "input_range", "output_range", "fault_budget"}),
    ],
    ids=["unshifted", "brighter", "dimmer", "not normalised", "saturating"],
)
def test_shifted_inputs_trip_the_monitor(default, shift, expected):
    assert monitor_shifted(default, shift) == expected


def test_a_halt_fails_the_stage_skips_the_next_and_makes_no_golden(tmp_path):
    policy = tmp_path / "policy.json"
    policy.write_text('{"input_range": {"max": 0.1}, "reactions": {"input_range": "halt"}}')
    saving = {"output": tmp_path / "r.json", "artifacts": tmp_path / "a"}
    result = harness.run(small.config(policy=policy, generate_golden=True, **saving))
    *_, monitor, verify = json.loads((tmp_path / "r.json").read_bytes())["stages"]
    assert (bool(result), monitor["result"], verify["result"]) == (
        False,
        "CH_ERR_STAGE",
        "CH_ERR_SKIPPED",
    )
    assert (verify["hash"], verify["duration_us"]) == ("0" * 64, 0)
    assert not (tmp_path / "r.json.golden").exists()
    assert not (tmp_path / "a" / "verification.json").exists()
    assert harness.verify(tmp_path / "a").failed_stage == "monitor"
    assert not harness.compare(tmp_path / "r.json", tmp_path / "r.json")


def test_a_warning_shows_in_the_summary():
    assert "warning: drift at sample 2: input.total_variation is" in repr(small.run())


def test_a_stage_that_misstates_its_commitment_is_caught(monkeypatch):
    def lying_once(work, _job):
        monkeypatch.undo()
        quant.run(work)
        work.commitment = hashlib.sha256().digest()

    monkeypatch.setattr(quant, "run", lying_once)
    assert "the quant stage claimed another" in harness.run(small.config()).stages[6].message


def test_predictions_that_are_sealed_but_wrong_are_caught():
    found = predictions.from_bytes(small.run().artifacts["predictions.bin"])
    made = small.run().artifacts | {"predictions.bin": predictions.to_bytes(found[::-1])}
    assert "the inference stage does not verify" in harness.run_stage("verify", None, made).message


@pytest.mark.parametrize(
    ("machine", "name"),
    [("AMD64", "x86_64"), ("arm64", "aarch64"), ("s390x", "s390x"), ("", "unknown")],
)
def test_platform_names(monkeypatch, machine, name):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    assert identity.platform_name() == name


def test_a_failed_write_loses_nothing(tmp_path, monkeypatch):
    saving = {"output": tmp_path / "r.json", "artifacts": tmp_path}
    harness.run(small.config(**saving))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    room = iter(range(5))

    def filling(_):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", filling)
    with pytest.raises(harness.HarnessError, match="cannot write: no space left"):
        harness.run(small.config(seed=1, **saving))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: harness.Config(epochs=1.0), "epochs must be a whole number"),
        (lambda: harness.Config(data=3), "expected a path"),
        (lambda: harness.run({}), "expected a Config"),
        (lambda: harness.run_stage("cook"), "unknown stage 'cook'"),
        (lambda: harness.run(small.config(epochs=2**31)), "over the limit"),
    ],
)
def test_misuse(misuse, message):
    with pytest.raises(harness.HarnessError, match=message):
        misuse()


def test_every_public_name_loads():
    assert all(getattr(harness, name) for name in dir(harness))
