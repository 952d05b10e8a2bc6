"""Checking in several processes."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import unitsentinel as us
from tests.session import test_staleness
from tests.session.outputs import outputs
from unitsentinel.cli import main, progress
from unitsentinel.session import performing, pool, workers

GOOD = "def good(d: M) -> M: return 2 * d\n"
PRODUCT = {"PYTHONPATH": str(Path(us.__file__).parents[1])}


@pytest.fixture
def started(monkeypatch):
    """The processes that were started. Each has started fully before any task is handed out."""
    processes = []

    class Awaited(workers.Worker):
        def __init__(self):
            super().__init__()
            processes.append(self._process)
            self.is_ready()

    monkeypatch.setattr(pool, "Worker", Awaited)
    monkeypatch.setattr(pool, "BYTES_FOR_A_PROCESS", 1)
    return processes


def test_a_small_project_stays_in_one_process(write, monkeypatch):
    monkeypatch.delattr(pool, "Worker")
    assert us.check(write("a.py", GOOD), write("b.py", GOOD), jobs=4)


def test_they_give_what_one_process_gives(started, performed):
    with test_staleness.project():
        test_staleness.edit("writer.py", 3)
        alone = outputs(us.check(jobs=1, cache=False))
        tasks = len(performed)
        assert not started
        assert outputs(us.check(jobs=3)) == alone
        assert (len(started), len(performed) < 2 * tasks) == (2, True)
        performed.clear()
        assert (outputs(us.check(jobs=1)), performed) == (alone, [])
    assert all(it.returncode is not None for it in started)


def test_what_is_too_deep_does_not_depend_on_the_caller(write):
    functions = (f"def f{it}(d: M) -> M: return {'-' * it}d\n" for it in range(100, 500, 20))
    write("a.py", "".join(functions))

    def reasons(depth):
        return reasons(depth - 1) if depth else [it.reason for it in us.check(cache=False).results]

    assert reasons(0) == reasons(400)
    assert {*reasons(0)} == {None, "nesting"}


def test_they_import_none_of_the_project(write, started, performed, monkeypatch):
    for name in ("json", "attrs", "ast", "sitecustomize", "unitsentinel"):
        write(f"{name}.py", f"open('ran', 'w')\n{GOOD}")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    monkeypatch.syspath_prepend(Path.cwd())
    assert len(us.check(jobs=2).results) == 5 > len(performed)
    assert not Path("ran").exists()


def test_the_command_imports_nothing_from_the_working_folder(write):
    for name in ("hmac", "docstring_parser", "zlib"):
        write(f"{name}.py", f"open('ran', 'w')\n{GOOD}")
    command = [sys.executable, "-m", "unitsentinel", "check"]
    subprocess.run(command, capture_output=True, env=os.environ | PRODUCT, check=True)
    assert not Path("ran").exists()


def test_a_script_needs_no_main_guard(write):
    for name in ("a", "b"):
        write(f"code/{name}.py", GOOD + "#" * pool.BYTES_FOR_A_PROCESS)
    write("script.py", "import unitsentinel as us\nprint(len(us.check('code', jobs=2).results))")
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, env=os.environ | PRODUCT
    )
    assert (done.stdout.split(), done.stderr) == ([b"2"], b"")


def test_the_tasks_of_a_process_that_dies_are_still_done(write, started, monkeypatch):
    ask = workers.Worker.ask

    def dying(worker, task, options):
        worker.kill()
        return ask(worker, task, options)

    monkeypatch.setattr(workers.Worker, "ask", dying)
    assert len(us.check(*(write(f"{it}.py", GOOD) for it in "abc"), jobs=2).results) == 3


def test_bad_input_is_raised_for_the_first_file_that_has_it(write, started):
    names = [write(f"{it}.py", GOOD * at) + ":missing" for at, it in enumerate("abc", 1)]
    with pytest.raises(us.GraphError, match=r"a\.py: defines no function"):
        us.check(*names, jobs=2)


def test_an_interrupt_leaves_nothing_behind(write, started, home, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(performing, "perform", interrupted)
    threads = threading.active_count()
    assert main(["check", *(write(f"{it}.py", GOOD * 50) for it in "abcdef"), "--jobs", "2"]) == 130
    assert [it.returncode is not None for it in started] == [True]
    assert threading.active_count() == threads
    assert not [*home.rglob("draft-*")]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_shown_on_a_terminal_only(write, capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    assert main(["check", write("a.py", GOOD), write("b.py", GOOD)]) == 0
    shown = capsys.readouterr().err
    assert ("1 of 2 files" in shown and shown.endswith("  \r")) if is_terminal else not shown


@pytest.mark.parametrize("options", [{"jobs": 0}, {"jobs": "2"}, {"cache": 3}])
def test_a_bad_option_is_refused(options):
    with pytest.raises(us.UnitSentinelError, match="must be"):
        us.check(**options)
