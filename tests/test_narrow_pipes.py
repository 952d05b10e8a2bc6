"""Output through a pipe whose encoding lacks some symbols, as on Windows."""

import contextlib
import io
from pathlib import Path

import pytest

import unitsentinel as us
from unitsentinel.cli import main
from unitsentinel.report.text import spelled_for

HEATER = """\
from typing import Annotated

def loss(r: Annotated[float, "kΩ"], sigma: Annotated[float, "W/(m^2*K^4)"], 温度: float):
    return r + sigma + 温度
"""


def piped(line, encoding):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding)
    with contextlib.redirect_stdout(pipe):
        assert main(line.split()) == 1
    return pipe.buffer.getvalue()


@pytest.fixture(autouse=True)
def heater(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("heater.py").write_text(HEATER, "utf-8")


def test_what_the_pipe_lacks_is_spelled_or_escaped():
    text = piped("check heater.py --no-cache", "cp1252").decode("cp1252")
    assert "kohm" in text
    assert "W/(m²·K^4)" in text
    assert "\\u6e29\\u5ea6" in text


def test_a_utf8_pipe_gets_the_symbols():
    assert "W/(m²·K⁴)" in piped("check heater.py --no-cache", "utf-8").decode()


def test_github_lines_are_utf8_in_any_pipe():
    line = "check heater.py --no-cache --github"
    first = piped(line, "cp1252").decode().splitlines()[0]
    assert first.startswith("::error")
    assert "kΩ" in first
    assert first == piped(line, "utf-8").decode().splitlines()[0]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437", "cp932"])
@pytest.mark.parametrize("unit", ["Δ°F", "ΔmK", "MΩ·m", "W/(m²·K⁴)", "µs", "°/s", "m¹⁰", "2π rad"])
def test_a_spelled_unit_is_the_same_unit(encoding, unit):
    assert us.unit(spelled_for(encoding, unit).encode(encoding).decode(encoding)) == us.unit(unit)
