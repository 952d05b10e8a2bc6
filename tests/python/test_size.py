import json

import pytest

import unitsentinel as us
from unitsentinel.frontends.python.modules import size

DATA = "1," * 60


@pytest.fixture(autouse=True)
def _low_limit(monkeypatch):
    monkeypatch.setattr(size, "MAX_TOKENS", 100)


def refusals(path):
    return [error.message for error in us.check(path, cache=False).errors]


@pytest.mark.parametrize(
    "code",
    [
        f"X = [{DATA}]",
        "x\n" * 60,
        f"X = f'{{[{DATA}]}}'",
        f"X = ['#', '\\'', {DATA}]",
        f"X = ['''a'b''', \"\", {DATA}]",
        f"# it's\nX = [{DATA}]",
    ],
)
def test_too_many_tokens_are_refused(code, tmp_path):
    (tmp_path / "a.py").write_text(code)
    (message,) = refusals(tmp_path)
    assert "tokens (names, numbers and signs)" in message


@pytest.mark.parametrize(
    "code",
    [
        f"X = '{DATA}'",
        f'X = rb"\\"{DATA}"',
        f'"""a "b"\n{DATA}\n"""',
        f"X = 1 if'{DATA}' else 2",
        f"# {DATA}",
        "\n" * 500,
        f"X = [{'0.123456, ' * 45}]",
    ],
)
def test_text_and_space_cost_few_tokens(code, tmp_path):
    (tmp_path / "a.py").write_text(code)
    assert not refusals(tmp_path)


@pytest.mark.parametrize(("count", "refused"), [(20, 0), (30, 1)])
def test_the_cells_of_a_notebook_count_together(count, refused, tmp_path):
    cells = [{"cell_type": "code", "source": "x = 1"}] * count
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}))
    assert len(refusals(tmp_path)) == refused


@pytest.mark.parametrize(("items", "status"), [(5, "verified"), (60, "unknown")])
@pytest.mark.parametrize(
    "code",
    [
        "def f(x: \"Annotated[float, 'm', [{}]]\", y: M):\n    return x + y",
        "def f(df: Annotated[object, {{'x': 'm'}}]):\n    return df.query('x in [{}]')",
    ],
)
def test_code_in_a_string_has_the_same_limit(code, items, status, tmp_path):
    head = "from typing import Annotated\nM = Annotated[float, 'm']\n"
    (tmp_path / "a.py").write_text(head + code.format("1," * items))
    assert us.verify(f"{tmp_path}/a.py:f").status == status
