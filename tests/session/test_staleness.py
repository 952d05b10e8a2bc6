"""No change to a project leaves a verdict from before it."""

import contextlib
import io
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unitsentinel as us
from tests.conftest import HEAD
from tests.profiles import slow_examples
from tests.session.outputs import outputs
from unitsentinel.session.callees import Probes
from unitsentinel.session.performing import perform
from unitsentinel.session.tasks import Options, Task

MAIN = """
import state
from constants import LENGTH
from maths import area, double
from motion import travel
from vendor import depth
import sensor
import gauge

def by_callee(d: M) -> M: return travel(d)
def by_helper(d: M) -> M: return double(d)
def by_constant(d: M) -> M: return d + LENGTH
def by_root(d: M) -> M: return d + depth()
def by_stub(d: M) -> M: return d + sensor.read()
def by_installed(d: M) -> M: return d + gauge.level()
def by_global(d: M) -> M: return d + state.offset
def by_entry(d: M) -> M: return d + state.table["gap"] + state.table["width"]
def by_field(d: M, car: state.Car) -> M: return d + car.length
def by_own_unit(d: Annotated[float, "span"]) -> M: return d
def loose(d): return unheard_of(travel(d))
"""
STATE = """
GAP: M = 2.0
offset = 0.0
table = {"gap": 0.0, "width": GAP}
class Car:
    def __init__(self, length: M): self.length = length
"""
TABLE = "[tool.unitsentinel]\n"
SPAN = "units = {span = '1 m'}\n"
TRAVEL_IN_SECONDS = "def travel(d: S) -> S: return d"

VERSIONS = {
    "main.py": [MAIN],
    "motion.py": [
        "from deep import step\ndef travel(d: M) -> M: return step(d)",
        TRAVEL_IN_SECONDS,
        "def travel(d: M) -> M: return d * 1000",
        "def travel(:",
        None,
    ],
    "deep.py": ["def step(d: M) -> M: return d", "def step(d: M) -> M: return d * d", None],
    "motion/__init__.py": [None, TRAVEL_IN_SECONDS],
    "src/maths.py": ["def double(x): return x + x", "def double(x): return x * x", None],
    "maths.py": [None, "def double(x): return 1 / x"],
    "constants.py": ["LENGTH: M = 2.0", "LENGTH: S = 2.0"],
    "lib/vendor.py": ["def depth() -> M: ...", "def depth() -> S: ...", None],
    "other/vendor.py": ["def depth() -> Kph: ..."],
    "sensor.py": ["def read(): return unheard_of()"],
    "sensor.pyi": ["def read() -> M: ...", "def read() -> S: ...", None],
    "lib/gauge.pyi": [None, "def level() -> Kph: ..."],
    ".venv/lib/python3/site-packages/gauge.py": [
        "def level() -> M: ...",
        "def level() -> S: ...",
        None,
    ],
    "state.py": [STATE, STATE.replace("GAP: M", "GAP: S")],
    "writer.py": [
        None,
        "import state\ndef spoil(t: S): state.offset = t",
        "import state\ndef spoil(t: S): state.table['gap'] = t",
        "def spoil(car, t: S): car.length = t",
        "def spoil(car, other): car.length = other.anything()",
    ],
    "pyproject.toml": [
        f"{TABLE}{SPAN}import-roots = ['lib']",
        f"{TABLE}{SPAN}import-roots = ['other']",
        f"{TABLE}{SPAN}import-roots = ['lib']\nprove = ['main.py']",
        f"{TABLE}units = {{span = '2 m'}}\nimport-roots = ['lib']",
        None,
    ],
}
"""Each file's first version, and those that it may change to. With None it does not exist."""
EDITS = [(name, at) for name, texts in VERSIONS.items() for at in range(len(texts))]


def edit(name, version):
    """The file's time is kept, as some edits come too fast to change it."""
    path, text = Path(name), VERSIONS[name][version]
    if text is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(HEAD * name.endswith((".py", ".pyi")) + text)
    os.utime(path, (0, 0))


@contextlib.contextmanager
def project():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in VERSIONS:
            edit(name, 0)
        yield


@pytest.mark.parametrize(("name", "version"), [it for it in EDITS if it[1]])
def test_each_edit_changes_what_is_said_of_another_file(name, version):
    def said(**options):
        report = us.check(**options)
        results = [it.to_dict() for it in report.results if it.place.path == "main.py"]
        return results, report.errors

    with project():
        before = said()
        edit(name, version)
        assert said() == said(cache=False) != before


PATHS = [["."], ["main.py"], ["writer.py", "main.py"], ["main.py:by_field"]]


@settings(max_examples=slow_examples(40))
@given(st.lists(st.tuples(st.sampled_from(EDITS), st.sampled_from(PATHS)), min_size=1, max_size=4))
def test_any_edits_give_what_a_run_without_the_cache_gives(steps):
    with project():
        us.check()
        for change, paths in steps:
            edit(*change)
            assert outputs(us.check(*paths)) == outputs(us.check(*paths, cache=False))


def test_a_task_records_every_path_that_it_looks_at(monkeypatch):
    touched = set()

    def watched(function):
        def call(path, *args, **keywords):
            touched.add(Path(os.path.abspath(path)))  # noqa: PTH100
            return function(path, *args, **keywords)

        return call

    with project():
        task, options = Task(Path("main.py"), Path()), Options(None, us.Limits())
        perform(task, options, Probes())  # The first reads the product's own data.
        with monkeypatch.context() as patch:
            for module, name in ((os, "stat"), (os, "scandir"), (os, "listdir"), (io, "open")):
                patch.setattr(module, name, watched(getattr(module, name)))
            _, answers = perform(task, options, Probes())
        recorded = {Path(it.partition(" ")[2]).resolve() for it in answers}
        assert Path("deep.py").resolve() in touched
    # The settings and the folders of installed packages are each recorded as one answer.
    code = {it for it in touched if it.suffix in (".py", ".pyi")}
    assert not code - recorded
