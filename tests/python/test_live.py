"""`verify` on functions of a running program, and in a real Jupyter kernel."""

import functools
import sys
from pathlib import Path
from typing import Annotated

import nbclient
import nbformat
import pytest

import unitsentinel as us

Kph, Mps = Annotated[float, "km/h"], Annotated[float, "m/s"]
EXAMPLE = Path(__file__).parents[2] / "docs" / "example.ipynb"


@functools.cache
def to_mps(v: Kph) -> Mps:
    return v / 3.6


class Car:
    speed: Kph

    @property
    def mps(self):
        return to_mps(self.speed)

    def forward(self, wind: Mps):
        return self.speed - wind

    __call__ = forward


def test_functions_methods_and_models():
    def local(v: Kph):
        return to_mps(v)

    found = [us.verify(it).units["return"] for it in (to_mps, local, Car.mps)]
    assert found == [us.unit("m/s")] * 3
    assert [us.verify(it).status for it in (Car().forward, Car())] == ["conflict"] * 2
    assert us.replay(us.certify(us.verify(to_mps)), f"{__file__}:to_mps")


@pytest.mark.parametrize(
    ("thing", "cause"),
    [
        (len, "written in Python"),
        (Car, "the class Car"),
        (lambda v: v, "must be a `def`"),
        (3, "not int"),
    ],
)
def test_what_has_no_source_is_refused(thing, cause):
    with pytest.raises(us.GraphError, match=cause):
        us.verify(thing)


def outputs(notebook):
    nbclient.NotebookClient(notebook, timeout=120, kernel_name="python3").execute()
    return [it["data"] for cell in notebook.cells for it in cell.get("outputs", ()) if "data" in it]


def test_the_example_notebook():
    shown = outputs(nbformat.read(EXAMPLE, as_version=4))
    assert "conflict: cannot add" in shown[0]["text/plain"]
    assert "verified: `stopping_distance`" in shown[1]["text/plain"]
    assert all("<svg" in it["text/html"] for it in shown)
    assert [it.status for it in us.check(EXAMPLE).results] == ["conflict", "verified", "verified"]


CELLS = [
    """\
import dataclasses, math
from typing import Annotated
import numpy as np
from numpy import sqrt
import unitsentinel as us
from tests.python.programs.units import to_mps

M, S = Annotated[np.ndarray, "m"], Annotated[float, "s"]
Row = Annotated[np.ndarray, ["km/h", "s"]]
G: Annotated[float, "m/s^2"] = 9.81
FACTOR, GAINS, DATA = 10, {"a": [1.5, 2]}, np.ones(3)

@dataclasses.dataclass
class Drop:
    height: M
    wait: S | None = None

drop = Drop(DATA)
def fall(height): return sqrt(2 * height / G)
""",
    """\
%time pass
def f(row: Row, more: tuple[Drop, ...]) -> Annotated[float, "mm"]:
    time = fall(drop.height + more[0].height) + row[1]
    return to_mps(row[0]) * time * FACTOR * GAINS["a"][0] * math.cos(math.pi)
def g(d: M) -> M: return d * DATA
""",
    "us.verify(f)",
    "FACTOR = 1000\nus.verify(f)",
    "def fall(height): return height\nus.verify(f)",
    "us.verify(g)",
    "def h(t: S) -> M: return G * t**2\nG = G * 100\nus.verify(h)",
]


def test_names_mean_what_they_hold_in_the_kernel_now():
    cells = list(map(nbformat.v4.new_code_cell, CELLS))
    found = [it["text/plain"] for it in outputs(nbformat.v4.new_notebook(cells=cells))]
    starts = [
        "In[2]:4:12: conflict",
        "In[2]:2:1: verified",
        "In[2]:3:12: conflict",
        "In[2]:5:30: unknown",
        "In[7]:1:26: conflict",
    ]
    assert [it[: len(start)] for it, start in zip(found, starts, strict=True)] == starts


@pytest.mark.skipif(sys.version_info < (3, 12), reason="it needs the `type` statement")
def test_a_type_statement_in_an_earlier_cell():
    cells = [
        'from typing import Annotated\nimport unitsentinel as us\ntype M = Annotated[float, "m"]',
        "def f(d: M) -> M: return d * d\nus.verify(f)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    assert "conflict" in outputs(notebook)[0]["text/plain"]
