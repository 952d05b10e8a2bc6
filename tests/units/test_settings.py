"""Units from a project's pyproject.toml."""

from pathlib import Path

import pytest

from unitsentinel.base.errors import FileError, UnitError
from unitsentinel.units.registry import Registry
from unitsentinel.units.settings import project_registry

HEADER = b"[tool.unitsentinel.units]\n"


def test_the_nearest_file_decides(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_bytes(b"\xef\xbb\xbf" + HEADER + b'bale = "480 lb"\r\n')
    inner = tmp_path / "src" / "farm"
    inner.mkdir(parents=True)
    monkeypatch.chdir(inner)
    assert project_registry() == project_registry(inner) == Registry({"bale": "480 lb"})
    (inner / "pyproject.toml").write_bytes(b"[project]\n")
    assert project_registry() == Registry({"bale": "480 lb"})
    (inner / "pyproject.toml").write_bytes(b"[tool.unitsentinel]\n")
    assert project_registry() == Registry()


def test_without_a_file_the_registry_is_the_built_in_one(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "is_file", lambda _: False)
    assert project_registry(tmp_path) == Registry()


def test_an_edit_is_seen_and_nothing_else_is_reloaded(tmp_path):
    (tmp_path / "pyproject.toml").write_bytes(HEADER + b'bale = "480 lb"')
    assert project_registry(tmp_path) is project_registry(tmp_path)
    (tmp_path / "pyproject.toml").write_bytes(HEADER + b'bale = "500 lb"')
    assert project_registry(tmp_path) == Registry({"bale": "500 lb"})


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        (HEADER + b'bale = "480 lbz"', UnitError, r"\[tool.unitsentinel.units\].*'bale'.*'lbz'"),
        (HEADER + b"bale = 480", UnitError, "'bale'.*must be text"),
        (b"[tool]\nunitsentinel = 3", UnitError, "`tool.unitsentinel` must be a table"),
        (b"[tool", FileError, "not valid TOML"),
        (b"\n\xff", FileError, "line 2: not UTF-8 text; save"),
        (b"a = " + b"[" * 5000, FileError, "not valid TOML"),
        (b"#" * 2**21, FileError, "larger than"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named(tmp_path, content, error, cause):
    (tmp_path / "pyproject.toml").write_bytes(content)
    with pytest.raises(error, match=f"pyproject.toml: .*{cause}"):
        project_registry(tmp_path)


def test_an_unreadable_file_is_named(tmp_path, monkeypatch):
    def deny(*_):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "pyproject.toml").touch()
    monkeypatch.setattr(Path, "open", deny)
    with pytest.raises(FileError, match=r"pyproject\.toml: cannot read: Permission denied"):
        project_registry(tmp_path)
