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
        (f"{SMALL} --seed 1 --golden small --artifacts small", "also part of the golden"),
        (f"{SMALL} --golden small --output small/policy.json", "also part of the golden"),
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


def test_artifacts_replace_an_earlier_runs_files_and_no_others(run):
    assert run(f"{SMALL} --seed 1 --artifacts small")[0] == 0
    Path("policy.json").write_text("mine")
    code, _, err = run(f"{SMALL} --artifacts .")
    assert (code, "policy.json: cannot write: it exists" in err) == (2, True)
    assert Path("policy.json").read_text() == "mine"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and modes")
def test_an_output_keeps_its_mode_and_a_loop_of_links_is_bad_input(run):
    Path("small.json").chmod(0o600)
    assert run(f"{SMALL} --output small.json")[0] == 0
    assert Path("small.json").stat().st_mode & 0o777 == 0o600
    Path("loop").symlink_to("loop")
    code, _, err = run(f"{SMALL} --output loop")
    assert (code, "loop: cannot write: too many levels" in err) == (2, True)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_stream_changes_no_exit_code(run, monkeypatch, stream):
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)
        assert (run(SMALL)[0], run("--data missing.csv")[:2]) == (0, (2, ""))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_stderr_changes_no_exit_code():
    with Path("/dev/full").open("w") as full:
        assert subprocess.call([sys.executable, "-m", "harness", "--epochs=0"], stderr=full) == 2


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
