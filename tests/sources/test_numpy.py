import numpy as np
import pytest

import unitsentinel as us

INPUTS = {"x": "m", "y": "m", "t": "s", "a": "degC", "b": "degC"}


def verify(formula):
    builder = us.Builder()
    terms = {name: builder.input(name, unit) for name, unit in INPUTS.items()}
    builder.output("r", eval(formula, {"np": np}, terms))
    return us.verify(builder)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("np.mean(a, axis=0)", "degC"),
        ("np.median(a)", "degC"),
        ("np.std(a, ddof=1) + np.ptp(b)", "delta_degC"),
        ("np.sum(x) + np.max(y) + np.linalg.norm(x)", "m"),
        ("np.where(t > 0, x, 0)", "m"),
        ("np.dot(x, t)", "m*s"),
        ("x ** np.float32(1 / 3)", "m^(1/3)"),
        ("np.float32(0.3) * a + np.float32(0.7) * b", "degC"),
        ("x ** np.float16(0.3)", "m^(3/10)"),
    ],
)
def test_numpy_functions_and_scalars(formula, expected):
    assert verify(formula).units["r"] == us.unit(expected)


@pytest.mark.parametrize(
    "formula", ["np.prod(x)", "np.argmax(x) + t", "np.max(x, initial=t)", "np.diff(x, 1, 0, t)"]
)
def test_a_numpy_call_without_a_rule_is_refused(formula):
    with pytest.raises(us.GraphError, match=r"no unit rule|by name"):
        verify(formula)


def test_a_numpy_dtype_is_written_by_its_name():
    builder = us.Builder(dtype=np.dtype("float32"))
    builder.output("y", builder.input("x", "m"))
    assert b'"dtype":"float32"' in us.encode_graph(builder.build())
