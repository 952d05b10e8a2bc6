"""Syntax that only the later of the supported Pythons have."""

import sys

import pytest

import unitsentinel as us


@pytest.mark.parametrize(
    ("since", "text"),
    [
        (11, 'def f(d: M, t: S): print(f"{d:{d + t}}")'),
        (11, "def f(d: M, t: S):\n try: pass\n except* OSError: d + t"),
        (12, 'type L = Annotated[float, "m"]\ndef f(d: L, t: S): return d + t'),
        (12, 'type L[T] = Annotated[T, "m"]\ndef f(d: L[float], t: S): return d + t'),
        (12, 'def f[T](d: Annotated[T, "m"], t: S): return d + t'),
        (13, "def f[T = float](d: M, t: S): return d + t"),
        (14, 'def f(d: L, t: S): return d + t\nL = Annotated[float, "m"]'),
        (14, 'def f(d: M, t: S): print(t"{d + t}")'),
        (14, 'def f(d: M, t: S) -> M:\n t"{(d := t)}"\n return d'),
    ],
)
def test_a_fault_is_found(write, since, text):
    if sys.version_info < (3, since):
        pytest.skip(f"it needs Python 3.{since}")
    (result,) = us.check(write("new.py", f"{text}\n")).results
    assert result.status == "conflict"
