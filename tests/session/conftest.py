import pytest


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The user's cache folder, which is empty at the start of each test."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "unitsentinel"
