"""Settings and folders that were meant to count, and would be passed over."""

import json
import os
from pathlib import Path

import pytest

from unitsentinel.cli import main

GOOD = "def good(v: Kph, t: S) -> M: return v / 3.6 * t\n"
DOUBTFUL = "def doubtful(d: M) -> M: return d * 1000\n"
BAD = "def bad(d: M, t: S): return d + t\n"
STRICT = "[tool.unitsentinel]\nstrict = true\n"

posix = pytest.mark.skipif(os.name != "posix", reason="needs links")


@pytest.fixture
def run(write, capsys):
    write("app/good.py", GOOD)
    return lambda line: (main(line.split()), "".join(capsys.readouterr()))


@pytest.mark.parametrize(
    "table",
    "tool.unit-sentinel tool.unit_sentinel tool.UnitSentinel tool.unitsentinal tool.unitssentinel "
    'unitsentinel tools.unitsentinel Tool.unitsentinel "tool.unitsentinel"'.split(),
)
def test_a_misnamed_table(run, write, table):
    write("pyproject.toml", f"[{table}]\nstrict = true")
    code, output = run("check")
    assert (code, f"[{table}] is not read; rename it" in output) == (4, True)


def test_other_tables_are_left_alone(run, write):
    text = """
        [project.optional-dependencies]
        unitsentinel = ["unitsentinel"]
        [tool.uv.sources.unitsentinel]
        [tool.sentinel]
        [tool.unittest]
    """
    write("pyproject.toml", text)
    assert run("check")[0] == 0


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("unitsentinel.toml", "strict = true", "move it to [tool.unitsentinel]"),
        ("pyproject.toml", '[tool.unitsentinel]\nprove = ["app", "ap"]', "'ap' matches no file"),
        ("pyproject.toml", '[tool.unitsentinel]\nimport-roots = ["lbi"]', "'lbi' is no folder"),
    ],
)
def test_a_setting_that_would_do_nothing(run, write, name, text, message):
    write(name, text)
    code, output = run("check app")
    assert (code, message in output) == (4, True)


@pytest.mark.parametrize("line", ["check", "check app", "verify app/doubtful.py:doubtful"])
@pytest.mark.parametrize("strict", ["pyproject.toml", "app/pyproject.toml"])
def test_strict_holds_across_a_sub_package(run, write, line, strict):
    write("app/doubtful.py", DOUBTFUL)
    for name in ("pyproject.toml", "app/pyproject.toml"):
        write(name, '[project]\nname = "app"\n')
    assert run(line)[0] == 0
    write(strict, STRICT)
    assert run(line)[0] == 1


@posix
def test_a_linked_folder_that_was_not_read(run, write):
    write("common/bad.py", BAD)
    Path("app/lib").symlink_to("../common")
    code, output = run("check app")
    assert (code, "app/lib" in output, "name it as a path" in output) == (4, True, True)
    assert run("check app app/lib")[0] == run("check")[0] == 1
    write("pyproject.toml", '[tool.unitsentinel]\nexclude = ["lib"]')
    assert run("check app")[0] == 0


@posix
def test_links_that_hide_nothing(run, write):
    write("data/table.csv", "a,b")
    Path("app/data").symlink_to("../data")
    Path("app/again").symlink_to(".")
    Path("data/loop").symlink_to(".")
    assert run("check app")[0] == 0


def test_a_graph_file_is_not_taken_for_code(run, write):
    write("graph.json", '{"schema": "unitsentinel.graph/v2"}')
    code, output = run("check app graph.json")
    assert (code, "give a graph file to `unitsentinel verify`" in output) == (4, True)


@pytest.mark.parametrize("text", ["in meters", "kg N/ha", "bar (g)", "m w.e.", "degrees_west"])
def test_a_remark_in_an_annotation_is_not_taken_for_a_comment(run, write, text):
    write("app/a.py", f"def f(x: Annotated[float, {text!r}]): return x")
    code, output = run("check app")
    assert (code, f"cannot read the unit {text!r}" in output) == (4, True)


def test_a_notebook_is_read_as_jupyter_reads_it(run):
    cell = {"cell_type": "code", "source": Path("app/good.py").read_text(), "outputs": [1e999]}
    Path("a.ipynb").write_text(json.dumps({"cells": [cell]}), encoding="utf-16")
    assert run("check a.ipynb")[0] == 0
    Path("a.ipynb").write_text('{"cells": [\n<<<<<<< HEAD\n]}')
    code, output = run("check a.ipynb")
    assert (code, "line 2, column 1: a merge conflict's marker" in output) == (4, True)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["# °C\n", "\n\n\n# °C\n"])
def test_source_that_python_would_not_decode(run, encoding, text):
    Path("a.py").write_text(text, encoding=encoding)
    code, output = run("check a.py")
    assert (code, "save the file as UTF-8" in output) == (4, True)
