"""What fuzzing, respelt files and input past the limits once showed to be wrong."""

import json

import pytest

import unitsentinel as us
from tests.models.building import model, table
from unitsentinel.onnx import lowering


def test_too_many_nodes_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(lowering, "MOST_NODES", 1)
    with pytest.raises(us.GraphError, match="more than 1 nodes"):
        us.verify(model(table("z = Neg(absent) y = Neg(z)")))


@pytest.mark.parametrize(("language", "count"), [("python3", 1), (" Python ", 1), ("julia", 0)])
def test_any_spelling_of_a_notebooks_language_is_checked(write, language, count):
    source = 'from typing import Annotated\ndef f(x: Annotated[float, "m"]): return x'
    cells = [{"cell_type": "code", "source": source}]
    notebook = {"metadata": {"kernelspec": {"language": language}}, "cells": cells}
    assert len(us.check(write("a.ipynb", json.dumps(notebook))).results) == count


def test_a_notebook_that_is_not_json_says_so(write):
    assert "not JSON: Expecting value" in us.check(write("a.ipynb")).errors[0].message
