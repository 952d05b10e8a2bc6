import json

import attrs
import pytest

import harness
from harness import jcs
from harness.formats.bundle import Bundle
from harness.formats.steps import Log
from harness.train.network import Network
from tests.harness import small

RUN = small.run()
OWNERS = {name: stage.name for stage in RUN.stages for name in stage.artifacts}


def places(name):
    """Every byte of a file's ends, where its structure is, and a spread of those between."""
    size = len(RUN.artifacts[name])
    return sorted({*range(min(size, 48)), *range(0, size, size // 40 + 1), *range(size - 40, size)})


@pytest.mark.parametrize("name", OWNERS)
def test_a_changed_byte_fails_and_names_the_stage(name):
    data = RUN.artifacts[name]
    changed = [data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :] for at in places(name)]
    for damaged in [*changed, data[:-1], data + b"\n", b""]:
        # Training again is slow, and can only find fault with the training stage.
        audit = harness.verify(RUN.artifacts | {name: damaged}, quick=OWNERS[name] != "training")
        assert (bool(audit), audit.failed_stage) == (False, OWNERS[name])
        assert name in audit.message or "policy" in audit.message


@pytest.mark.parametrize("name", OWNERS)
def test_a_missing_artifact_fails_its_stage(name):
    audit = harness.verify({key: data for key, data in RUN.artifacts.items() if key != name})
    assert audit.message == f"the {OWNERS[name]} stage fails: {name} is missing"


@pytest.mark.parametrize("at", range(7))
def test_a_sound_stage_from_another_run_breaks_a_binding(at):
    audit = harness.verify(RUN.artifacts | small.run(seed=1).stages[at].artifacts)
    assert audit.failed_stage == harness.STAGES[max(at, 1)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda log: {"steps": log.steps[1:]}, "each batch once"),
        (lambda log: {"steps": [log.steps[1], log.steps[0], *log.steps[2:]]}, "in order"),
        (lambda log: {"plan": attrs.evolve(log.plan, seed=9)}, "its seed gives"),
        (lambda log: {"plan": attrs.evolve(log.plan, sizes=(4, 9999999, 10))}, "other layers"),
        (lambda log: {"plan": attrs.evolve(log.plan, rate=1)}, "does not describe the training"),
    ],
)
def test_a_resealed_log_fails(change, message):
    log = Log.from_bytes(RUN.artifacts["steps.bin"])
    forged = attrs.evolve(log, **change(log)).to_bytes()
    assert message in harness.verify(RUN.artifacts | {"steps.bin": forged}, quick=True).message


def test_weights_that_the_logged_training_does_not_give_fail(monkeypatch):
    """A trainer that learns at another rate than it logs makes files that agree with each other."""
    learn = Network.learn
    with monkeypatch.context() as patch:
        patch.setattr(Network, "learn", lambda it, x, y, rate, *a: learn(it, x, y, rate // 2, *a))
        forged = harness.run(small.config()).artifacts
    audit, quick = harness.verify(forged), harness.verify(forged, quick=True)
    assert (bool(audit), audit.failed_stage) == (False, "training")
    assert "training again gives other weights at step 0" in audit.message
    assert not harness.run_stage("verify", artifacts=forged)
    assert quick
    assert "Verified: IN PART" in repr(quick)
    assert "Left out: training again" in repr(quick)


def resealed(section, content):
    bundle = Bundle.from_bytes(RUN.artifacts["model.bundle"])
    if isinstance(content, dict):
        content = jcs.dumps(json.loads(getattr(bundle, section)) | content)
    return RUN.artifacts | {"model.bundle": attrs.evolve(bundle, **{section: content}).to_bytes()}


@pytest.mark.parametrize(
    ("section", "content", "stage", "message"),
    [
        ("config", {"epochs": 3}, None, None),
        ("config", {"batch_size": 5}, None, None),
        ("manifest", b"{", "inference", "manifest: line 1"),
        ("manifest", b"[]", "inference", "not a JSON object"),
        ("manifest", {"schema": "x"}, "inference", "the schema is not"),
        ("manifest", {"layers": [4, 10]}, "inference", "other layers"),
        ("certificate", {"quant_hash": "00"}, "inference", "for other weights"),
        ("manifest", {"profile": {}}, "monitor", "no valid profile"),
        ("config", {"policy": "00"}, "monitor", "another policy"),
    ],
)
def test_a_resealed_bundle_fails_the_audit_and_its_loading(section, content, stage, message):
    forged = resealed(section, content)
    assert harness.verify(forged).failed_stage in ("deploy", stage or "deploy")
    assert stage is None or message in harness.run_stage(stage, small.config(), forged).message
