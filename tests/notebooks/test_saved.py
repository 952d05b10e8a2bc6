"""`check` on saved notebooks, with IPython as the judge of what a cell may hold."""

import ast
import subprocess
import sys

import pytest
from IPython.core.inputtransformer2 import TransformerManager

import unitsentinel as us

START = 'from typing import Annotated as A\nd: A[float, "m"] = 1.0\nt: A[float, "s"] = 2.0'
F = 'def f(x: A[float, "m"]) -> A[float, "m"]: return x + d'
WITHOUT_A_SIGN = ["pip install numpy", "cd ..", "ls -la data/", "cat a.txt", "time y = max(1, 2)"]
TRANSFORMED = [
    "! pip list",
    "!!ls",
    "% matplotlib inline",
    "!pip install a \\\n   b c",
    "!echo it's (",
    "  y = 1\n  z = 2",
    "\n\n\ty = 1",
    "e = {}\ne['k'] = %pwd",
    "a, b = !ls \\\n -l",
    ">>> y = 1\n>>> for i in (1, 2):\n...     y += i",
    "In [1]: if 1:\n   ...:     y = 1",
    "if 1:\n    %cd ..\nelse:\n    !ls",
    "len?\n??len\nnp.*load*?\n%time?",
    "/print 1\n,print a b\n;print a b",
    "y = (7\n% 3)\nz = '''\n%a\n!b'''\n!ls",
    "y = 1 != 2  # why?\nz = y \\\n  % 2",
    "%%bash\nfor x in *; do echo $x; done",
    "\n%%html\n<b>it's</b>",
    "%%time\n%%capture\n  y = 1",
    "%%timeit -n 1 y = 2\ny + 1",
    "%prun -s cumulative -q y = 1",
    "import asyncio\nawait asyncio.sleep(0)",
]


def found(path):
    return [(it.code, it.place.cell, it.place.line) for it in us.check(path).findings()]


@pytest.mark.parametrize("cell", [*TRANSFORMED, *WITHOUT_A_SIGN, "%time y = max(1,\n   2)"])
def test_what_ipython_accepts(saved, cell):
    if cell in TRANSFORMED:
        ast.parse(TransformerManager().transform_cell(cell))
    assert found(saved(START, cell, "d + t")) == [("dimension", 3, 1)]


@pytest.mark.parametrize(
    ("cell", "line"),
    [
        ("!a \\\n b\nd + t", 3),
        ("x = !a \\\n b\nd + t", 3),
        ("\n%%time\n\nd + t", 4),
        ("%time x = d\ny = %time t\nx + y", 3),
        (">>> x = d\n>>> x + t", 2),
    ],
)
def test_the_code_among_magics_is_checked_at_its_own_line(saved, cell, line):
    assert found(saved(START, cell)) == [("dimension", 2, line)]


def test_an_unknown_value_does_not_hide_a_second_conversion(saved):
    first = "import store\nv = 36.0  # km/h\nx = store.load() > v\nv = v / 3.6"
    assert found(saved(first)) == []
    assert found(saved(first, "v = v / 3.6")) == [("converted-twice", 2, 1)]


def test_ipython_is_not_needed(saved):
    code = "import sys; sys.modules['IPython'] = None; import unitsentinel as us; "
    code += "print(us.check(sys.argv[1]).results[0].status)"
    command = [sys.executable, "-c", code, saved(START, "!ls\nd + t")]
    assert subprocess.check_output(command, text=True) == "conflict\n"


@pytest.mark.parametrize(
    "cell",
    [
        "d = d * 100 +",
        "x, d = (",
        "if x: d *= (",
        "for i, d in rows(:",
        "from a import (b,\n d",
        "with a as d",
        "%run other.py",
        "%store -r d",
        "%%bash --out d\nls",
    ],
)
def test_what_unread_code_may_set_is_unknown(saved, cell):
    path = saved(START, cell, F, "d + t")
    assert us.verify(f"{path}:f").status == "unknown"
    assert "dimension" not in [code for code, *_ in found(path)]


def test_a_cell_that_cannot_be_read_costs_only_what_it_may_set(saved):
    path = saved(START, "x = print(d, end=t) +", F, "d + t")
    assert found(path) == [("syntax", 2, 1), ("dimension", 4, 1)]
    assert us.verify(f"{path}:f")


def test_an_unread_cell_may_change_an_array_through_another_name(saved):
    cells = START, "import numpy as np\na = np.ones(3) * d\nb = a", "b[:] *= (", "a + t"
    assert found(saved(*cells)) == [("syntax", 3, 1)]


def test_the_language_comes_from_language_info_too(saved):
    report = us.check(saved("x <- function(a) { a }", language_info={"name": "R"}))
    assert report.errors == report.results == ()


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("type M = float", (3, 12)),
        ("def f[T](x: T): pass", (3, 12)),
        ('x = f"{d["a"]}"', (3, 12)),
        ("class C[T = int]: pass", (3, 13)),
        ('x = t"{d}"', (3, 14)),
        ("try: pass\nexcept KeyError, OSError: pass", (3, 14)),
    ],
)
def test_newer_syntax_is_called_so(tmp_path, text, version):
    (tmp_path / "new.py").write_text(text)
    advice = "needs Python {}.{}".format(*version)
    told = [advice in it.message for it in us.check(tmp_path / "new.py").errors]
    assert told == [True] * (sys.version_info < version)


def test_a_notebook_of_a_newer_python(saved):
    (error,) = us.check(
        saved("x = (", language_info={"name": "python", "version": "3.99.1"})
    ).errors
    assert "the notebook is for Python 3.99" in error.message
