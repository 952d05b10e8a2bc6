"""A folder of artifacts is replaced whole, on success only, and never over someone's edit."""

import itertools
import json
import os
import shutil

import pytest

import harness
from harness import folders
from harness.artifacts import NAMES, read_folder
from tests.harness import small

HALT = {"input_range": {"max": 0.1}, "reactions": {"input_range": "halt"}}
OLD, NEW = small.run().artifacts, small.run(seed=1).artifacts


def content(folder):
    return {it.name: it.read_bytes() for it in folder.iterdir() if it.name in NAMES}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(small.FIXTURES / "small", tmp_path / "kept")


@pytest.mark.parametrize(
    "changes",
    [{"policy": HALT}, {"seed": 1, "golden": small.FIXTURES / "small.json"}, {"min_score": 1}],
    ids=["halt", "mismatch", "low score"],
)
def test_a_failed_run_leaves_good_artifacts(folder, changes):
    report = folder.with_name("r.json")
    result = harness.run(small.config(artifacts=folder, output=report, **changes))
    assert (bool(result), result.saved_in, content(folder)) == (False, None, OLD)
    assert json.loads(report.read_bytes())["artifacts"] is None


def test_what_a_halted_run_left_is_replaced(tmp_path):
    for changes in ({"policy": HALT}, {"policy": HALT, "seed": 1}, {}):
        result = harness.run(small.config(artifacts=tmp_path, **changes))
        assert content(tmp_path) == result.artifacts


@pytest.mark.parametrize("is_halted", [False, True])
@pytest.mark.parametrize("name", ["policy.json", "certificate.json", "model.bundle"])
def test_an_edited_file_is_not_replaced(tmp_path, name, is_halted):
    harness.run(small.config(artifacts=tmp_path, **({"policy": HALT} if is_halted else {})))
    with (tmp_path / name).open("ab") as file:
        file.write(b"\n")
    before = content(tmp_path)
    with pytest.raises(harness.HarnessError, match=f"a file has changed .*{name}"):
        harness.run(small.config(artifacts=tmp_path, seed=1))
    assert content(tmp_path) == before


def test_an_edit_during_the_run_is_not_replaced(folder):
    with pytest.raises(harness.HarnessError, match="a file has changed"):
        harness.run(
            small.config(artifacts=folder),
            progress=lambda *_: (folder / "policy.json").write_text("{}"),
        )
    assert (folder / "policy.json").read_text() == "{}"


def killed_at(step, folder):
    """Replace the files in a child that dies at one change of the disk. Say whether it did."""
    if not (child := os.fork()):
        count = itertools.count()
        for name in ("rename", "replace", "unlink", "rmdir", "fsync"):
            real = getattr(os, name)
            setattr(
                os,
                name,
                lambda *a, real=real, **k: os._exit(9) if next(count) == step else real(*a, **k),
            )
        try:
            folders.replace(folder, NEW, NAMES)
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("is_shared", [False, True])
def test_a_kill_at_any_point_leaves_one_whole_run(tmp_path, is_shared):
    seen = []
    for step in range(0, 999, 3):
        folder = shutil.copytree(small.FIXTURES / "small", tmp_path / str(step))
        if is_shared:
            (folder / "notes.txt").write_text("mine")
        was_killed = killed_at(step, folder)
        seen.append(read_folder(folder))
        assert content(folder).items() <= OLD.items() or content(folder).items() <= NEW.items()
        folders.replace(folder, OLD, NAMES)
        assert (content(folder), (folder / "notes.txt").exists()) == (OLD, is_shared)
        if not was_killed:
            break
    assert seen == [OLD] * seen.count(OLD) + [NEW] * seen.count(NEW)
    assert (seen[0], seen[-2]) == (OLD, NEW)


@pytest.mark.parametrize("way", ["swapped", "no swap", "working folder"])
def test_nothing_else_is_left_or_changed(folder, monkeypatch, way):
    folder.chmod(0o750)
    if way == "no swap":
        monkeypatch.setattr(folders, "_exchange", lambda *_: False)
    if way == "working folder":
        monkeypatch.chdir(folder)
    harness.run(small.config(artifacts="." if way == "working folder" else folder, seed=1))
    assert {it.name: it.read_bytes() for it in folder.iterdir()} == NEW
    assert (list(folder.parent.iterdir()), folder.stat().st_mode & 0o777) == ([folder], 0o750)
    assert way != "working folder" or harness.verify(".")
