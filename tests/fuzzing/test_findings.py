"""What fuzzing, respelt files and input past the limits once showed to be wrong."""

import gzip
import json

import pytest

import harness
import unitsentinel as us
from harness.data import text
from tests.models.building import model, table
from unitsentinel.cli import main
from unitsentinel.diagnostics import baseline


def test_too_many_nodes_are_refused_before_any_is_read():
    head = '<domain: "own", opset_import: ["own": 1]>'
    doubling = "".join(
        f"{head} f{at} (a) => (c) {{ b = own.f{at + 1}(a) c = own.f{at + 1}(b) }}\n"
        for at in range(17)
    )
    with pytest.raises(us.GraphError, match="more than 200,000 nodes"):
        us.verify(model(table("y = own.f0(absent)"), functions=doubling))


@pytest.mark.parametrize(("language", "count"), [("python3", 1), (" Python ", 1), ("julia", 0)])
def test_any_spelling_of_a_notebooks_language_is_checked(write, language, count):
    source = 'from typing import Annotated\ndef f(x: Annotated[float, "m"]): return x'
    cells = [{"cell_type": "code", "source": source}]
    notebook = {"metadata": {"kernelspec": {"language": language}}, "cells": cells}
    assert len(us.check(write("a.ipynb", json.dumps(notebook))).results) == count


def test_a_notebook_that_is_not_json_says_so(write):
    assert (
        "not JSON: line 1, column 1: the document is empty"
        in us.check(write("a.ipynb")).errors[0].message
    )


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_too_much_text_is_refused_by_its_size_zipped_or_not(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(text, "MAX_TEXT", 100)
    (tmp_path / "rows").write_bytes(pack(b"1,2\n" * 26))
    with pytest.raises(harness.HarnessError, match=r"rows: .*over the limit of 100 bytes"):
        harness.run(harness.Config(data=tmp_path / "rows"))


def test_a_file_of_idle_directives_gets_only_its_first_warnings(write):
    report = us.check(write("a.py", "# unitsentinel: ignore[scale]\n" * 150))
    assert [it.code for it in report.notices] == ["unused-directive"] * 100


def test_a_baseline_that_could_not_be_read_back_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(baseline, "MAX_BYTES", 50)
    with pytest.raises(us.FileError, match=r"not written.*over the limit of 50"):
        baseline.write_baseline(tmp_path / "b.json", {("a.py", "f"): baseline.Entry("verified")})
    assert not [*tmp_path.iterdir()]


def test_a_sarif_log_does_not_replace_a_script_that_reads_one(write):
    script = write("upload.py", 'print(sarif["runs"])')
    assert main(["check", script, "--sarif", script, "--allow-empty"]) == 4
