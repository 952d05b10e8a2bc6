import hashlib
import json
import shutil

import attrs
import pytest

import harness
from harness.comparison import load
from harness.divergence import trace
from harness.formats import golden, predictions
from harness.formats.batches import Batches
from harness.formats.steps import Log
from tests.harness import small
from tests.harness.small import FIXTURES

C_GOLDEN = (FIXTURES / "c-tool.json.golden").read_bytes()
C_REPORT = (FIXTURES / "c-tool.json").read_text()
REPORT = (FIXTURES / "small.json").read_text()


def saved(tmp_path, content):
    (tmp_path / "run").write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / "run"


def test_the_c_tools_golden_and_report_agree_and_are_written_back_alike():
    comparison = harness.compare(FIXTURES / "c-tool.json.golden", FIXTURES / "c-tool.json")
    assert comparison
    assert (comparison.reference.platform, comparison.reference.config_hash) == ("x86_64", None)
    assert golden.encode(comparison.reference) == C_GOLDEN


def test_a_config_hash_of_zeros_is_not_a_cause():
    comparison = harness.compare(FIXTURES / "c-tool.json.golden", small.run())
    assert (len(comparison.mismatches), comparison.config_differs) == (7, False)


def test_the_tagged_file_hash_is_read_too(tmp_path):
    tagged = C_GOLDEN[:336] + hashlib.sha256(b"CH:GOLDEN:v1" + C_GOLDEN[8:336]).digest()
    assert harness.compare(saved(tmp_path, tagged), FIXTURES / "c-tool.json")


def test_no_changed_byte_of_a_golden_loads(tmp_path):
    for at, byte in enumerate(C_GOLDEN):
        with pytest.raises(harness.HarnessError, match="run: "):
            load(saved(tmp_path, C_GOLDEN[:at] + bytes([byte ^ 4]) + C_GOLDEN[at + 1 :]))


def test_the_first_differing_byte(tmp_path):
    changed = saved(tmp_path, C_REPORT.replace("8c78bae645d6", "8c78bae645d7"))
    (mismatch,) = harness.compare(FIXTURES / "c-tool.json", changed).mismatches
    assert (mismatch.stage, mismatch.first_diff_byte) == ("quant", 5)


def test_commitments_of_zeros_are_never_identical(tmp_path):
    body = C_GOLDEN[:112] + bytes(224)
    path = saved(tmp_path, body + hashlib.sha256(body).digest())
    assert len(harness.compare(path, path).mismatches) == 7


def test_a_report_may_be_saved_again_in_another_layout(tmp_path):
    text = "\ufeff" + json.dumps(json.loads(REPORT), sort_keys=True, indent=1).replace("\n", "\r\n")
    assert harness.compare(saved(tmp_path, text), FIXTURES / "small")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (C_GOLDEN[:300], "has 368 bytes, and this one has 300"),
        (b"", "neither a golden file nor a JSON report"),
        ("{}", "no list of 7 stages"),
        (C_REPORT.replace("1.0.0", "2.0.0"), "version: expected"),
        (C_REPORT.replace('"quant"', '"other"'), r"stages\[2\]: expected the quant stage"),
        (C_REPORT.replace("8c78", ""), r"stages\[2\].hash: expected 64 hex"),
        (REPORT.replace(small.run().commitments["data"], "1" * 64), "changed or damaged"),
        (REPORT.replace('"timestamp"', '"time"'), "changed or damaged"),
    ],
    ids=lambda it: it if isinstance(it, str) and len(it) < 80 else "",
)
def test_a_bad_file_is_refused(tmp_path, content, message):
    with pytest.raises(harness.HarnessError, match=message):
        load(saved(tmp_path, content))


@pytest.mark.parametrize(
    "edit",
    [
        lambda it: it["summary"].update(accuracy=0.99),
        lambda it: it["summary"].pop("warnings"),
        lambda it: it.pop("summary"),
        lambda it: it.pop("summary_hash"),
        lambda it: it.update(harness_hash="1" * 64),
        lambda it: it["stages"][0].update(message="fine"),
    ],
)
def test_an_edited_summary_is_refused(tmp_path, edit):
    report = small.run().to_dict()
    assert harness.compare(saved(tmp_path, json.dumps(report, sort_keys=True)), small.run())
    edit(report)
    with pytest.raises(harness.HarnessError, match="does not have its summary_hash"):
        load(saved(tmp_path, json.dumps(report)))


def test_a_report_may_spell_its_numbers_otherwise(tmp_path):
    text = json.dumps(small.run().to_dict()).replace('"rows": 20', '"rows": 2.0e1')
    assert "2.0e1" in text
    assert harness.compare(saved(tmp_path, text), small.run())


def test_a_trace_follows_moved_reports_and_goldens_but_not_replaced_artifacts(tmp_path):
    def save(name, **changes):
        paths = {"output": tmp_path / name / "r.json", "artifacts": tmp_path / name / "kept"}
        harness.run(small.config(generate_golden=True, **paths, **changes))

    save("a")
    save("b", epochs=3)
    (tmp_path / "a").rename(tmp_path / "moved")
    pair = tmp_path / "moved" / "r.json.golden", tmp_path / "b" / "r.json"
    assert harness.compare(*pair).trace == "training step 1 (epoch 0, batch 1) gives other weights"
    harness.run(small.config(epochs=4, artifacts=tmp_path / "b" / "kept"))
    assert harness.compare(*pair).trace is None
    shutil.rmtree(tmp_path / "b" / "kept")
    assert harness.compare(*pair).trace is None


def traced(stage, name, change):
    """The trace of a run against itself, with one artifact made otherwise."""
    before = small.run().artifacts[name]
    return trace(stage, [({name: it}, it[-32:].hex()) for it in (before, change(before))])


def replaced(items, at, **changes):
    return [*items[:at], attrs.evolve(items[at], **changes), *items[at + 1 :]]


def test_a_trace_names_the_first_input_step_or_prediction():
    def other_input(data):
        found = Batches.from_bytes(data).all
        values = found[2].values[:28] + b"\0\0\2\0" + found[2].values[32:]
        return Batches.of(
            replaced(found, 2, values=values), Batches.from_bytes(data).interface
        ).to_bytes()

    def other_step(data):
        log = Log.from_bytes(data)
        return attrs.evolve(log, steps=replaced(log.steps, 6, state=bytes(32))).to_bytes()

    def other_prediction(**changes):
        return lambda data: predictions.to_bytes(
            replaced(predictions.from_bytes(data), 3, **changes)
        )

    assert traced("data", "batches.bin", other_input).startswith("batch 2, sample 1, input 3: ")
    assert traced("training", "steps.bin", other_step).startswith(
        "training step 6 (epoch 1, batch 2)"
    )
    found = traced("inference", "predictions.bin", other_prediction(outputs=(0,) * 10))
    assert found.startswith("prediction 3, output 0: ")
    found = traced("inference", "predictions.bin", other_prediction(faults=1))
    assert found == "prediction 3: faults [] against ['overflow']"


@pytest.mark.parametrize(
    ("stage", "change", "start"),
    [
        ("data", {"batch_size": 5}, "batch 0 has 4 training samples of 4 values, against 5"),
        ("data", {"seed": 1}, "batch 0, sample 0"),
        ("training", {"seed": 1}, "the initial weights differ"),
        ("quant", {"seed": 1}, "the certificate's "),
        ("deploy", {"policy": None}, "the bundle's config: policy: "),
        ("inference", {"samples": 10}, "prediction 0"),
        ("monitor", {"policy": None}, "ledger line 1: policy: drift: an object against null"),
    ],
)
def test_each_stage_can_be_traced(stage, change, start):
    runs = [(it.artifacts, it.commitments[stage]) for it in (small.run(), small.run(**change))]
    assert trace(stage, runs).startswith(start)
