import pytest

from unitsentinel.session import performing


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The user's cache folder, which is empty at the start of each test."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "unitsentinel"


@pytest.fixture
def performed(monkeypatch):
    """The names of the files that this process has worked on, and not taken from the cache."""
    names, perform = [], performing.perform

    def noting(task, options, probes):
        names.append(task.path.name)
        return perform(task, options, probes)

    monkeypatch.setattr(performing, "perform", noting)
    return names
