"""`verify` on functions of a running program."""

import functools
import linecache
import math
from typing import Annotated

import pytest

import unitsentinel as us

Kph, Mps = Annotated[float, "km/h"], Annotated[float, "m/s"]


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


def test_a_function_that_is_in_no_file_and_no_kernel():
    text = "def f(d: M) -> M:\n    return sqrt(d * d)\ndef g(d: M) -> M:\n    return d * gain\n"
    linecache.cache["<typed>"] = len(text), None, text.splitlines(keepends=True), "<typed>"
    namespace = {"M": Annotated[float, "m"], "sqrt": math.sqrt, "gain": 2.0}
    exec(compile(text, "<typed>", "exec"), namespace)
    assert [us.verify(namespace[it]).status for it in "fg"] == ["verified", "unknown"]
