import compileall
import gc
import textwrap

import pytest
from hypothesis import settings

from tests import profiles

profiles.register()
settings.load_profile("quick")

HEAD = """\
from typing import Annotated
M, S, Kph = Annotated[float, "m"], Annotated[float, "s"], Annotated[float, "km/h"]
"""


def pytest_configure(config):
    """Compile the packages once. Under PYTHONDONTWRITEBYTECODE, each subprocess would do so."""
    if not hasattr(config, "workerinput"):
        for package in ("unitsentinel", "harness"):
            compileall.compile_dir(config.rootpath / package, quiet=2)
    gc.set_threshold(50_000, 20, 20)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda it: not it.get_closest_marker("long"))


def pytest_collection_finish():
    """The libraries and the tests stay to the end, so the cycle collector need not walk them."""
    gc.freeze()


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files in an empty working folder. Python files get two lines of aliases on top."""
    monkeypatch.chdir(tmp_path)

    def write(name, text=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(HEAD * name.endswith(".py") + textwrap.dedent(text), encoding="utf-8")
        return name

    return write


@pytest.fixture
def performed(monkeypatch):
    """The names of the files that this process has worked on, and not taken from the cache."""
    from unitsentinel.session import performing  # Late, so that the packages are compiled first.

    names, perform = [], performing.perform

    def noting(task, options, probes):
        names.append(task.path.name)
        return perform(task, options, probes)

    monkeypatch.setattr(performing, "perform", noting)
    return names


@pytest.fixture(autouse=True, scope="session")
def _cache_in_a_temporary_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("UNITSENTINEL_NO_CACHE", raising=False)
        yield
