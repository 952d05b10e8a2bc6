"""The inputs that a case may name, and how each kind of array holds them.

To test another library, add a `Kind` here and a file to `cases/`.
"""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_random = np.random.default_rng(7)


def _drawn(*shape):
    return _random.uniform(0.1, 0.9, shape)


_square = _drawn(3, 3)
MEASURED = {
    **{name: _drawn(16) for name in "xyz"},
    "t": np.linspace(0.1, 0.9, 16) + _drawn(16) / 40,  # It rises.
    "w": np.round(_drawn(16) * 1e7),  # Rounding it changes nothing.
    "u": _drawn(3),
    "v": _drawn(3),
    "g": _drawn(16, 3),
    "m": _square @ _square.T + np.eye(3) / 4,  # It is symmetric and positive definite.
    "j": 0.23,
    "k": 0.41,
    "h": 0.77,
    "a": _drawn(16, 2),
    "b": _drawn(16, 2),
}
"""The inputs that are given units."""
WITH_COLUMNS = ("a", "b")
"""These have the same two columns, each with its own unit. A table calls them `x` and `y`."""
PLAIN = {"p": _drawn(16), "q": 0.3, "c": _drawn(16) > 0.5, "i": np.array([2, 0, 1])}


@dataclass(frozen=True)
class Kind:
    package: str
    array: str
    """The type of an array, as source text."""
    convert: Callable[[object, np.ndarray], object]
    """Makes such an array, given the package."""
    table: str | None = None
    """The type of an array with named columns, if there is one."""

    @property
    def is_installed(self):
        return importlib.util.find_spec(self.package) is not None

    def held(self, value):
        if not isinstance(value, np.ndarray):
            return value
        return self.convert(importlib.import_module(self.package), value.copy())

    def annotation(self, name, units):
        if name in WITH_COLUMNS:
            columns = dict(zip("xy", units, strict=True)) if self.table else list(units)
            return f"Annotated[{self.table or self.array}, {columns}]"
        is_array = isinstance((MEASURED | PLAIN)[name], np.ndarray)
        return f"Annotated[{self.array if is_array else 'float'}, {units[0]!r}]"


def _in_pandas(pandas, array):
    if array.ndim == 1:
        return pandas.Series(array)
    return pandas.DataFrame(array, columns=list("xyz")[: array.shape[1]])


def _in_jax(jax, array):
    jax.config.update("jax_enable_x64", True)
    return jax.numpy.asarray(array)


NUMPY = Kind("numpy", "numpy.ndarray", lambda _, array: array)
KINDS = {
    it.package: it
    for it in (
        NUMPY,
        Kind("pandas", "pandas.Series", _in_pandas, "pandas.DataFrame"),
        Kind("torch", "torch.Tensor", lambda torch, array: torch.from_numpy(array)),
        Kind("jax", "jax.Array", _in_jax),
    )
}
