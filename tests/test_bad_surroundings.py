"""Every command of both programs: on a full disk, killed, interrupted, and with broken streams."""

import contextlib
import io
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import harness.cli
import unitsentinel as us
import unitsentinel.cli

resource = pytest.importorskip("resource", reason="needs POSIX limits and signals")

FIXTURES = Path(__file__).parents[1] / "fixtures"
PLAN = us.plan(*[FIXTURES / "wheel/verified.json"] * 2)
PAIR = "--training-graph verified.json --serving-graph verified.json"
RUN = "harness --data small.csv --epochs 1 --hidden 0"
WRITERS = [
    "unitsentinel check braking.py --html out/page",
    "unitsentinel check braking.py --sarif out/sarif",
    "unitsentinel verify conflict.json --html out/page",
    "unitsentinel verify verified.json --certificate out/é",
    "unitsentinel export verified.json -o out/é",
    "unitsentinel plan verified.json verified.json -o out/é",
    f"unitsentinel compare plan.json {PAIR} --expect-plan-sha256 {PLAN.sha256} --result out/é",
    "unitsentinel units ramp.onnx -o out/é",
    "unitsentinel embed ramp.onnx -o out/é",
    f"{RUN} --output out/é --generate-golden",
    f"{RUN} --artifacts out",
    "harness export-c small --data small.csv -o out",
]
PRINTERS = [
    *WRITERS,
    "unitsentinel check braking.py --json",
    "unitsentinel export verified.json",
    "unitsentinel repair conflict.json",
    "unitsentinel replay certificate.json --graph verified.json",
    "harness compare small small.json",
    "harness verify small",
    "harness predict small --data small.csv --policy small-policy.json",
    "harness predict small --data small.csv --policy small-policy.json --json",
    *(f"{name} {it}" for name in ("unitsentinel", "harness") for it in ("--help", "--version")),
]
BAD_OUTPUT = {"unitsentinel": 4, "harness": 2}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in ("wheel", "python", "harness"):
        shutil.copytree(FIXTURES / name, tmp_path, dirs_exist_ok=True)
    for path in FIXTURES.glob("onnx/ramp.*"):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    PLAN.write("plan.json")
    Path("out").mkdir()


def run(line):
    program, *arguments = line.split()
    return {"unitsentinel": unitsentinel, "harness": harness}[program].cli.main(arguments)


def bad_output(line):
    return BAD_OUTPUT[line.split()[0]]


def left():
    return [it.name for it in Path("out").iterdir()]


def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    return os.fdopen(writing, "w")


@contextlib.contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("line", WRITERS)
def test_a_full_disk_leaves_nothing(line, capsys):
    with files_of_at_most(50):
        code = run(line)
    assert (code, left()) == (bad_output(line), [])
    assert "cannot write: file too large" in capsys.readouterr().err


@pytest.mark.parametrize("line", WRITERS)
def test_ctrl_c_in_mid_write_leaves_nothing(line, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: signal.default_int_handler(signal.SIGINT, None))
    assert (run(line), left()) == (130, [])


@pytest.mark.parametrize("line", [WRITERS[3], WRITERS[4], WRITERS[10]])
def test_a_kill_in_mid_write_leaves_only_a_hidden_draft(line):
    """One command for each function that writes. The kernel kills it at the 51st byte."""
    program, *arguments = line.split()
    code = f"""if True:
        import resource, signal, {program}.cli
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))
        {program}.cli.main()"""
    assert subprocess.call([sys.executable, "-Bc", code, *arguments]) == -signal.SIGXFSZ
    assert [it[0] for it in left()] == ["."]
    assert run(line) == 0


@pytest.mark.parametrize("program", BAD_OUTPUT)
def test_ctrl_c_while_the_command_loads(program):
    code = f"""if True:
        import runpy, sys
        def interrupt(event, details):
            if event == "import" and details[0] == "attrs":
                raise KeyboardInterrupt
        sys.addaudithook(interrupt)
        runpy.run_module("{program}", run_name="__main__")"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize("line", [WRITERS[3], WRITERS[10]])
def test_running_out_of_memory_is_no_bug(line, monkeypatch, capsys):
    monkeypatch.setattr(os, "fsync", lambda _: bytes(sys.maxsize // 2))
    assert (run(line), left()) == (bad_output(line), [])
    assert "out of memory" in capsys.readouterr().err


@pytest.mark.parametrize("program", BAD_OUTPUT)
def test_help_into_a_closed_pipe_ends_quietly(program, capsys):
    with closed_pipe() as pipe, contextlib.redirect_stdout(pipe):
        assert run(f"{program} --help") == 0
    assert capsys.readouterr().err == ""


def test_a_failing_check_fails_quietly_when_its_reader_leaves():
    with closed_pipe() as pipe:
        command = [sys.executable, "-m", "unitsentinel", "check", "braking.py"]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize("line", PRINTERS)
def test_a_closed_pipe_changes_no_verdict_and_is_no_error(line, capsys):
    expected = run(line), capsys.readouterr().err
    shutil.rmtree("out")
    Path("out").mkdir()
    with closed_pipe() as pipe, contextlib.redirect_stdout(pipe):
        assert (run(line), capsys.readouterr().err) == expected


@pytest.mark.parametrize("line", ["unitsentinel --help", "unitsentinel export verified.json"])
@pytest.mark.parametrize("buffering", [0, -1])
def test_stdout_on_a_full_disk(line, buffering, capsys):
    with (
        io.TextIOWrapper(Path("printed").open("wb", buffering)) as file,
        contextlib.redirect_stdout(file),
        files_of_at_most(0 if "help" in line else 50),
    ):
        assert run(line) == 4
    assert "stdout: cannot write: File too large" in capsys.readouterr().err


@pytest.mark.parametrize("line", ["verify absent", "--no-such-option"])
@pytest.mark.parametrize("program", BAD_OUTPUT)
def test_a_broken_stderr_is_no_verdict(program, line):
    with (
        Path("printed").open("w") as file,
        closed_pipe() as pipe,
        contextlib.redirect_stdout(file),
        contextlib.redirect_stderr(pipe),
    ):
        assert run(f"{program} {line}") == BAD_OUTPUT[program]


@pytest.mark.parametrize("line", PRINTERS)
def test_an_ascii_terminal_a_closed_pipe_or_no_stdout_changes_no_verdict(line, capsys):
    codes = set()
    with closed_pipe() as pipe:
        for stream in (io.TextIOWrapper(io.BytesIO(), "ascii"), pipe, None):
            shutil.rmtree("out")
            Path("out").mkdir()
            with contextlib.redirect_stdout(stream):
                codes.add(run(line))
    assert (len(codes), "error" in capsys.readouterr().err) == (1, False)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("command", ["check", "verify", "repair"])
def test_a_file_name_that_is_not_utf8_is_escaped_in_json(command, capsys):
    name = Path("braking.py").rename("caf\udce9.py")
    assert run(f"unitsentinel {command} {name}:stopping_distance --json") in (1, 6)
    assert "caf\\udce9.py" in json.dumps(json.loads(capsys.readouterr().out))
