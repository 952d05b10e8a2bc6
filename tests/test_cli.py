import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import unitsentinel as us
from tests.wheel import DIGEST
from unitsentinel.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    shutil.copytree(FIXTURES / "wheel", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    builder = us.Builder()
    builder.output("y", builder.input("x").sqrt())
    Path("open.json").write_bytes(us.encode_graph(builder.build()))
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.mark.parametrize(
    ("line", "code", "text"),
    [
        ("verify verified.json", 0, DIGEST),
        ("verify conflict.json", 1, "declared m/s, but"),
        ("verify open.json", 2, "declare a unit for `x`"),
        ("verify verified.json --max-work 1", 3, "[work-limit]"),
        ("replay certificate.json --graph verified.json", 0, "authentication: not-provided"),
        ("replay certificate.json --graph verified.json --json", 0, '"status":"reproduced"'),
        ("replay certificate.json --graph conflict.json", 5, "mismatch: the graph's sha256"),
        ("--version", 0, us.__version__),
        ("--help", 0, "replay"),
    ],
)
def test_reports_go_to_stdout(run, line, code, text):
    found, out, err = run(line)
    assert (found, err) == (code, "")
    assert text in out


@pytest.mark.parametrize(
    ("line", "code", "text"),
    [
        ("verify missing.json", 4, "missing.json: cannot read: no such file"),
        ("verify certificate.json", 4, "certificate.json: schema: expected"),
        ("verify verified.json --certificate conflict.json", 4, "never overwritten"),
        ("verify verified.json --certificate no/folder", 4, "no/folder: cannot write"),
        ("verify \x1b[2J", 4, r"\x1b[2J"),
        ("replay verified.json --graph verified.json", 4, "verified.json: schema: expected"),
        (f"replay certificate.json --graph verified.json --expect-sha256 {DIGEST}", 5, "the pin"),
        ("replay certificate.json --graph verified.json --expect-sha256 12", 64, "64 hex"),
        ("verify verified.json --timeout-ms 0", 64, "timeout_ms must be"),
        ("verify", 64, "SOURCE"),
        ("frobnicate", 64, "frobnicate"),
    ],
)
def test_failures_go_to_stderr(run, line, code, text):
    found, out, err = run(line)
    assert (found, out) == (code, "")
    assert text in err


@pytest.mark.parametrize(("error", "code"), [(KeyboardInterrupt, 130), (ZeroDivisionError, 70)])
def test_an_interruption_or_a_bug_is_no_verdict(run, monkeypatch, error, code):
    def broken(*_, **__):
        raise error

    monkeypatch.setattr(us, "verify", broken)
    found, out, err = run("verify verified.json")
    assert (found, out, "Traceback" in err) == (code, "", False)


def test_the_wheel_conflict_has_its_published_core(run):
    assert json.loads(run("verify conflict.json --json")[1])["core"] == [
        "declaration/acceleration-si/unit",
        "operation/derive-acceleration/dimension",
        "operation/normalize-sample-period/dimension",
        "operation/normalize-speed-delta/dimension",
    ]


def test_a_certificate_replays_under_the_digest_that_was_printed(run):
    record = json.loads(run("verify verified.json --json --certificate new.json")[1])
    pin = record["certificate_sha256"]
    assert run(f"replay new.json --graph verified.json --expect-sha256 {pin}")[0] == 0
    assert all(us.unit(it["unit"]).kind == it["kind"] for it in record["contracts"])
    assert f"sha256 {pin}" in run("verify verified.json --certificate again.json")[1]


def test_a_conflict_gets_no_certificate(run):
    code, out, _ = run("verify conflict.json --certificate new.json")
    assert (code, "not written" in out, Path("new.json").exists()) == (1, True, False)


def test_the_package_runs_as_a_module_in_an_ascii_terminal(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-m", "unitsentinel", "verify", FIXTURES / "wheel/conflict.json"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (1, b"")


def test_importing_loads_nothing_heavy():
    code = "import sys, unitsentinel; print({'sympy', 'typer', 'pint'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
