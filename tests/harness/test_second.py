"""The harness against a second one that was written from its documentation alone."""

import gzip
import hashlib
import json
import random
import struct
from pathlib import Path

import pytest
import rfc8785
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

import harness
from tests.harness import second
from tests.harness.second import H, pack, sized, u32
from tests.profiles import examples

PACKAGE = Path(harness.__file__).parent
STAGES = ["data", "training", "quant", "deploy", "inference", "monitor", "verify"]
CODES = {"OK": 0, "CH_ERR_STAGE": 4, "CH_ERR_SKIPPED": 5}
NO_DRIFT = dict.fromkeys(second.MEASURES, 0)
HALT = {"input_range": {"max": 0.5}, "reactions": {"input_range": "halt"}}


def table(count, width, low=0, high=255):
    chance = random.Random(count * width)
    rows = [[chance.randint(low, high) for _ in range(width)] for _ in range(count)]
    return [chance.randrange(10) for _ in rows], rows


def configure(folder, labels, rows, policy=None, **options):
    lines = (",".join(map(str, [label, *row])) for label, row in zip(labels, rows, strict=True))
    (folder / "data.csv").write_text("\n".join(lines))
    if policy is not None:
        options["policy"] = folder / "policy.json"
        options["policy"].write_text(json.dumps(policy))
    return harness.Config(data=folder / "data.csv", **options)


def assert_same(result, expected):
    config_hash, commitments, artifacts = expected
    assert result.config_hash == config_hash
    assert sorted(result.artifacts) == sorted(artifacts)
    assert [name for name in artifacts if result.artifacts[name] != artifacts[name]] == []
    assert result.commitments == commitments


def agreed(folder, labels, rows, **options):
    result = harness.run(configure(folder, labels, rows, **options))
    assert_same(result, second.run(labels, rows, **options))
    return result


def entries(result, event):
    lines = [json.loads(line)["entry"] for line in result.artifacts["ledger.jsonl"].splitlines()]
    return [entry for entry in lines if entry["event"] == event]


@seed(0)
@settings(
    max_examples=examples(15),
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    count=st.integers(5, 90),
    width=st.integers(1, 19),
    samples=st.just(0) | st.integers(5, 100),
    batch_size=st.integers(3, 50),
    epochs=st.integers(1, 3),
    seed=st.integers(0, 2**64 - 1),
)
def test_any_small_table_agrees(tmp_path, count, width, samples, batch_size, epochs, seed):
    options = {"samples": samples, "batch_size": batch_size, "epochs": epochs, "seed": seed}
    assert agreed(tmp_path, *table(count, width), **options).all_passed


@pytest.mark.parametrize("batch_size", [1, 7, 32, 33, 200])
def test_batches_on_either_side_of_32_agree(tmp_path, batch_size):
    assert agreed(tmp_path, *table(93, 5), batch_size=batch_size, epochs=2, seed=2**64 - 1)


@pytest.mark.parametrize(("low", "high"), [(0, 0), (255, 255), (100, 103)])
def test_flat_inputs_agree(tmp_path, low, high):
    assert agreed(tmp_path, *table(30, 3, low, high), epochs=1, policy={"drift": {"window": 2}})


def test_the_shipped_digits_agree():
    lines = gzip.decompress((PACKAGE / "digits/mnist-1000.csv.gz").read_bytes()).splitlines()
    cells = [list(map(int, line.split(b","))) for line in lines[1:]]
    labels, rows = [row[0] for row in cells], [row[1:] for row in cells]
    result = harness.run(harness.Config(samples=100, epochs=1))
    assert_same(result, second.run(labels, rows, samples=100, epochs=1))
    assert result.all_passed


def test_range_violations_agree(tmp_path):
    policy = {
        "schema": "harness.policy/v1",
        "input_range": {"min": 0.1, "max": 0.900001},
        "output_range": {"min": -0.7, "max": 0.7},
        "fault_budget": 3.0,
        "drift": {"input": {}},
        "Reactions": {"output_range": "WARN"},
    }
    result = agreed(tmp_path, *table(100, 5), epochs=2, policy=policy)
    assert {(entry["action"], entry["limit"]) for entry in entries(result, "violation")} == {
        ("log", "0.1"),
        ("log", "0.9"),
        ("warn", "-0.7"),
        ("warn", "0.7"),
    }


@pytest.mark.parametrize(
    ("window", "ends"),
    [(1, [*range(20)]), (8, [7, 15, 19]), (10, [9, 19]), (20, [19]), (21, [])],
)
def test_drift_windows_agree(tmp_path, window, ends):
    policy = {"drift": {"window": window, "input": NO_DRIFT, "output": NO_DRIFT}}
    result = agreed(tmp_path, *table(100, 7), epochs=1, policy=policy)
    assert [entry["sample"] for entry in entries(result, "window")] == ends
    assert len(entries(result, "violation")) == 6 * len(ends)


def test_the_default_drift_limits_agree(tmp_path):
    assert len(entries(agreed(tmp_path, *table(520, 33), epochs=1), "window")) == 2


@pytest.mark.parametrize(
    "policy",
    [
        HALT,
        {"output_range": {"max": 0}, "reactions": {"output_range": "halt"}},
        {"drift": {"window": 6, "input": NO_DRIFT}, "reactions": {"drift": "halt"}},
    ],
    ids=["input", "output", "drift"],
)
def test_a_halt_agrees(tmp_path, policy):
    result = agreed(tmp_path, *table(60, 5), epochs=1, policy=policy)
    assert entries(result, "violation")[-1]["action"] == "halt"
    last = json.loads(result.artifacts["ledger.jsonl"].splitlines()[-1])
    assert (result.stages[5].hash, result.commitments["monitor"]) == (last["digest"], None)


def report_of(folder, **options):
    path = folder / "report.json"
    harness.run(configure(folder, *table(20, 3), epochs=1, output=path, **options))
    return json.loads(path.read_bytes())


def test_the_golden_file_is_as_documented(tmp_path):
    report = report_of(tmp_path, generate_golden=True)
    config_hash, commitments, _ = second.run(*table(20, 3), epochs=1)
    body = second.head("CHGR") + struct.pack(
        "<32sQ", report["platform"].encode(), report["timestamp"]
    )
    body += bytes.fromhex(config_hash + report["harness_hash"])
    body += bytes.fromhex("".join(commitments[name] for name in STAGES))
    assert len(body) == 336
    assert (tmp_path / "report.json.golden").read_bytes() == body + hashlib.sha256(body).digest()


@pytest.mark.parametrize("policy", [None, HALT], ids=["passed", "halted"])
def test_the_report_hash_is_as_documented(tmp_path, policy):
    report = report_of(tmp_path, policy=policy)
    stages = (
        u32(stage["stage"], CODES[stage["result"]])
        + bytes.fromhex(stage["hash"])
        + u32(stage["tests_run"], stage["tests_passed"])
        + pack("Q", stage["duration_us"])
        for stage in report["stages"]
    )
    digest = H(
        "CH:REPORT:v1",
        sized(report["version"].encode()),
        sized(report["platform"].encode()),
        pack("Q", report["timestamp"]),
        bytes.fromhex(report["config_hash"]),
        *stages,
        bytes([report["all_passed"], report["bit_identical"]]),
    )
    assert report["report_hash"] == digest.hex()


def test_the_summary_hash_is_as_documented(tmp_path):
    def number(text):
        return {"binary64": struct.pack(">d", float(text)).hex()}

    report = report_of(tmp_path)
    covered = json.loads(json.dumps(report), parse_int=number, parse_float=number)
    for key in ("artifacts", "report_hash", "summary_hash"):
        del covered[key]
    assert report["summary_hash"] == H("CH:SUMMARY:v1", sized(rfc8785.dumps(covered))).hex()


def test_the_harness_hash_is_as_documented(tmp_path):
    paths = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.in")]
    sources = {path.relative_to(PACKAGE).as_posix(): path for path in paths}
    fields = (
        sized(name.encode()) + sized(b"\n".join(path.read_bytes().splitlines()))
        for name, path in sorted(sources.items())
    )
    assert report_of(tmp_path)["harness_hash"] == H("CH:SELF:v1", *fields).hex()
