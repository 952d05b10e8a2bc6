"""Signed zeros, the labels of columns and overwritten arguments, held to what running shows."""

import numpy as np
import pandas as pd
import pytest

import unitsentinel as us

HEAD = """\
from typing import Annotated
import numpy as np, pandas as pd
Column = Annotated[pd.Series, "m/s"]
def f(a: Column, b: Column):
    return """
SHUFFLED = pd.Series([1.0, 2.0, 0.0]), pd.Series([5.0, 1.0, 3.0], index=[2, 0, 1])
TIED = pd.Series([1.0, 2.0, 0.0]), pd.Series([1.0, 3.0, 4.0])


@pytest.mark.parametrize(
    ("inputs", "training", "serving", "status"),
    [
        (SHUFFLED, "a - b", "-b + a", "compatible"),
        (SHUFFLED, "a - b", "(a - b).to_numpy()", "compatible"),
        (SHUFFLED, "a.values - b.values", "np.asarray(a) - b.to_numpy()", "compatible"),
        (SHUFFLED, "a * 2", "a.to_numpy() * 2", "compatible"),
        (SHUFFLED, "a - b", "a - b.to_numpy()", "indeterminate"),
        (SHUFFLED, "a - b", "a.reset_index(drop=True) - b.reset_index(drop=True)", "indeterminate"),
        (SHUFFLED, "a.where(a > 1, b)", "np.where(a > 1, a, b)", "indeterminate"),
        (
            SHUFFLED,
            "pd.DataFrame({'a': a, 'b': b})",
            "pd.DataFrame({'a': a, 'b': b.values})",
            "indeterminate",
        ),
        (TIED, "np.arctan2((a - b) / 2, -b)", "np.arctan2(a / 2 - b / 2, -1 * b)", "compatible"),
        (TIED, "-(a - b)", "b - a", "compatible"),
        (TIED, "np.arctan2(-(a - b), -b)", "np.arctan2(b - a, -b)", "indeterminate"),
        (TIED, "np.arctan2(-a, -b)", "np.arctan2(0 - a, -b)", "indeterminate"),
        (TIED, "np.copysign(b, -(a - b))", "np.copysign(b, b - a)", "indeterminate"),
    ],
)
def test_only_sides_that_give_the_same_are_compatible(tmp_path, inputs, training, serving, status):
    results = []
    for name, body in (("t", training), ("s", serving)):
        (tmp_path / f"{name}.py").write_text(HEAD + body)
        exec(HEAD + body, names := {})
        results.append(np.asarray(names["f"](*inputs)))
    assert np.allclose(*results) == (status == "compatible")
    sides = f"{tmp_path}/t.py:f", f"{tmp_path}/s.py:f"
    comparison = us.compare(*sides)
    assert comparison.status == status
    if not comparison:
        assert comparison.reason == "unseen-difference"
        assert us.compare(*sides, accept=[comparison.message.split()[-4]])
        assert us.compare(sides[1], sides[1])


@pytest.mark.parametrize(
    "call",
    [
        "np.add(x, y, x)",
        "np.abs(y, x)",
        "y.cumsum(0, None, x)",
        "np.nan_to_num(x, False)",
        "operator.iadd(x, y)",
        "operator.setitem(x, 0, y[0])",
        "np.percentile(x[:3], 50)",
        "np.add(x, y)",
        "y.cumsum(0)",
    ],
)
def test_a_call_that_overwrites_its_argument_is_noticed(tmp_path, call):
    head = (
        "import operator, typing\nimport numpy as np\n"
        'Array = typing.Annotated[np.ndarray, "m"]\n'
        "def f(x: Array, y: Array) -> Array:  # unitsentinel: trust\n"
    )
    results = []
    for name, line in (("t", "pass"), ("s", f"kept = {call}")):
        (tmp_path / f"{name}.py").write_text(text := f"{head}    {line}\n    return x")
        exec(text, names := {})
        results.append(names["f"](np.array([3.0, np.nan, 1.0]), np.array([4.0, 5.0, 6.0])))
    comparison = us.compare(f"{tmp_path}/t.py:f", f"{tmp_path}/s.py:f")
    assert comparison.serving.status == "verified"
    assert bool(comparison) == np.array_equal(*results, equal_nan=True)


@pytest.mark.parametrize(("start", "expected"), [("zeros_like", True), ("empty_like", False)])
def test_an_array_that_starts_unfilled_may_hold_anything(tmp_path, start, expected):
    (tmp_path / "a.py").write_text(
        "import typing\nimport numpy as np\n"
        'Array = typing.Annotated[np.ndarray, "m"]\n'
        f"def f(x: Array) -> Array:\n    return x + np.{start}(x)\n"
    )
    assert bool(us.compare(f"{tmp_path}/a.py:f", f"{tmp_path}/a.py:f")) == expected
