import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.cli import main
from tests.harness.small import FIXTURES

SMALL = "--data small.csv --policy small-policy.json --batch-size 4 --epochs 2"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_a_golden_made_here_is_matched_and_another_config_is_named(run):
    assert run(f"{SMALL} --generate-golden --output new/r.json --artifacts kept")[0] == 0
    assert Path("new/r.json.golden").stat().st_size == 368
    code, out, _ = run(f"{SMALL} --golden new/r.json.golden --output same.json")
    assert (code, "Bit-identical: YES" in out) == (0, True)
    code, out, _ = run(f"{SMALL} --golden new/r.json.golden --output other.json --seed 1")
    assert (code, "first cause: the config hash differs" in out) == (1, True)
    report = json.loads(Path("other.json").read_bytes())
    assert (report["all_passed"], report["bit_identical"]) == (True, False)
    assert report["golden_comparison"]["trace"].startswith("batch 0")
    assert run("compare new/r.json same.json kept small.json")[0] == 0
    assert run("compare new/r.json same.json other.json")[0] == 1


@pytest.mark.parametrize(
    ("line", "code", "text"),
    [
        (f"{SMALL} --verbose", 0, "checks"),
        ("verify small", 0, "Verified: YES"),
        ("compare c-tool.json c-tool.json.golden", 0, "Bit-identical: YES"),
        ("compare small.json c-tool.json", 1, "the C tool's commitments never match"),
        ("--version", 0, "certifiable-harness"),
        ("--help", 0, "--generate-golden"),
    ],
)
def test_reports_go_to_stdout(run, line, code, text):
    found, out, err = run(line)
    assert (found, err) == (code, "")
    assert text in out


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("--data missing.csv", "missing.csv: cannot read: no such file"),
        ("--data small", "small: cannot read"),
        ("--golden missing", "missing: cannot read"),
        ("--golden small.csv", "neither a golden"),
        ("--policy small.json", "unknown key 'version'"),
        ("--data \x1b[2J", r"\x1b[2J"),
        ("--generate-golden", "output"),
        ("--samples 4", "at least 5"),
        ("--batch-size 0", "batch size must be"),
        ("--epochs many", "many"),
        (f"{SMALL} --output small.csv", "it is also the data"),
        (f"{SMALL} --output small", "not a regular file"),
        (f"{SMALL} --artifacts small.csv", "small.csv is not a folder"),
        (f"{SMALL} --golden default.golden --generate-golden --output default", "also the golden"),
        ("--epochs 1 verify small", "do not apply"),
        ("verify missing", "not a folder of artifacts"),
        ("compare small.json", "at least two"),
    ],
)
def test_bad_input_is_exit_2_and_changes_nothing(run, line, text):
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    code, out, err = run(line)
    assert (code, out) == (2, "")
    assert text in err
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_a_damaged_artifact_fails_an_audit_and_cannot_be_compared(run):
    Path("small/weights.q16").write_bytes(b"")
    code, out, _ = run("verify small")
    assert (code, "the quant stage fails" in out) == (1, True)
    assert run("compare small small.json")[0] == 2


@pytest.mark.parametrize(("error", "code"), [(KeyboardInterrupt, 130), (ZeroDivisionError, 70)])
def test_an_interruption_or_a_bug_is_no_verdict(run, monkeypatch, error, code):
    def broken(*_, **__):
        raise error

    monkeypatch.setattr(harness, "run", broken)
    found, out, err = run("")
    assert (found, out, "Traceback" in err) == (code, "", False)


def test_progress_shows_on_a_terminal_and_is_wiped(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    err = run(SMALL)[2]
    assert "[2/7] training 50%" in err
    assert re.search(r"verify *\r\r +\r$", err)


def test_a_run_needs_no_numpy_or_sympy():
    code = (
        "import sys, harness; harness.run(harness.Config(samples=5, epochs=1));"
        "print({'numpy', 'sympy', 'typer'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
