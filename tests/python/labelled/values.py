"""Makes arguments from annotations, and pairs the numbers in a value with their declared units."""

import collections.abc
import datetime
import inspect
import random
import types
import typing

import attrs
import numpy as np
import pandas as pd
import polars as pl
import xarray as xr

from tests.python.labelled.quantity import Quantity

XARRAY = (xr.DataArray, xr.Dataset)
SEQUENCES = (list, collections.abc.Iterator)
TIMES = {
    datetime.datetime: lambda step: datetime.datetime(2020, 1, 1) + step,
    datetime.timedelta: lambda step: step,
}


def unwrapped(annotation):
    """Return a type without its wrappers, and the unit or units that it declares, if any."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType, typing.Final, typing.ClassVar):
        return unwrapped(arguments[0])
    if isinstance(annotation, typing.NewType):
        return unwrapped(annotation.__supertype__)
    if origin is typing.Annotated and arguments[0] in XARRAY:
        return arguments[:2]
    if origin is typing.Annotated:
        return arguments[0], None if arguments[0] is str else arguments[-1]
    return annotation, None


def hints(thing):
    return typing.get_type_hints(thing, include_extras=True)


@attrs.frozen
class Case:
    """One choice of the arguments that units do not decide."""

    seed: int
    """It seeds the numbers, and is the value of each count, and the parity of each flag."""
    shape: tuple[int, ...]
    is_series: bool = False


class Maker:
    """Makes the same arguments for a case in every world, but for how their numbers are held."""

    def __init__(self, world, case):
        self.world, self.case = world, case
        self.random = random.Random(case.seed)

    def number(self, unit):
        return self.world.number(self.random.uniform(0.2, 0.9) * (1, 9)[self.case.seed % 2], unit)

    def array(self, unit, shape):
        numbers = [self.number(unit) for _ in range(np.prod(shape))]
        # Sorted numbers serve as times, bins and knots too.
        return np.array(sorted(numbers) if self.case.seed < 2 else numbers).reshape(shape)

    def table(self, units):
        rows = self.case.shape[0]
        columns = {name: self.array(unit, [rows]) for name, unit in units.items()}
        index = columns.pop("index", None)
        undeclared = {
            "trip": np.arange(rows) % 2,
            "kind": "a",
            "when": pd.date_range("2020", periods=rows, freq="s"),
        }
        return pd.DataFrame(columns | undeclared, index=index)

    def labelled(self, unit, coordinates=None):
        """Return an object of xarray's. In a dataset with one dict, `t` is the coordinate."""
        if coordinates is None and isinstance(unit, dict):
            unit, coordinates = (
                {key: it for key, it in unit.items() if key != "t"},
                {"t": unit["t"]},
            )
        labels = {"time": pd.date_range("2000", periods=4, freq="200D"), "lon": [0, 1]}
        for name, own in (coordinates or {}).items():
            labels[name] = [self.world.number(it, own) for it in (0.2, 0.5, 0.9)]
        shape = [len(it) for it in labels.values()]

        def array(own):
            return xr.DataArray(self.array(own, shape), labels, list(labels))

        if isinstance(unit, dict):
            return xr.Dataset({name: array(it) for name, it in unit.items()})
        return array(unit)

    def quantity(self, base, unit):
        if base is pl.Series:
            return pl.Series(self.array(unit, self.case.shape[:1]).tolist(), dtype=float)
        if base in (pl.DataFrame, pl.LazyFrame):
            return base(self.table(unit).to_dict("list"))
        if isinstance(unit, dict):
            return self.table(unit)
        if isinstance(unit, list):
            return np.column_stack([self.array(it, self.case.shape[:1]) for it in unit])
        if base is int:
            return self.world.number(self.case.seed + 1, unit)
        if base is float or not self.case.shape:
            return self.number(unit)
        array = self.array(unit, self.case.shape)
        return pd.Series(array) if base is pd.Series or self.case.is_series else array

    def container(self, origin, arguments):
        if origin is tuple:
            return tuple(map(self.value, arguments))
        if origin is dict:
            keys = range(5) if arguments[0] is int else "ab"
            return {key: self.value(arguments[1]) for key in keys}
        if origin is collections.abc.Callable:
            result = self.value(arguments[1])
            return lambda *_: result
        return [self.value(arguments[0]) for _ in range(self.case.shape[0])]

    def value(self, annotation):
        base, unit = unwrapped(annotation)
        seed = self.case.seed
        plain = {bool: seed % 2 == 1, int: seed, float: 0.25, str: ("near", "far", "low")[seed % 3]}
        if base in XARRAY:
            return self.labelled(*typing.get_args(annotation)[1:])
        if unit:
            return self.quantity(base, unit)
        if origin := typing.get_origin(base):
            return self.container(origin, typing.get_args(base))
        if base in plain or base in (None, types.NoneType):
            return plain.get(base)
        if base in TIMES:
            return TIMES[base](datetime.timedelta(hours=self.random.uniform(1, 99)))
        if base is inspect.Parameter.empty:
            raise TypeError("A parameter has no annotation.")
        fields = hints(base) or hints(base.__init__)
        names = fields if typing.is_typeddict(base) else inspect.signature(base).parameters
        return base(**{name: self.value(fields[name]) for name in names})


def parts(value, annotation):
    """Return the parts of a structured value with their annotations, or None for a number."""
    base, unit = unwrapped(annotation)
    origin, arguments = typing.get_origin(base), typing.get_args(base)
    if base in XARRAY and (coordinates := typing.get_args(annotation)[2:]):
        return [(value, typing.Annotated[base, it]) for it in (unit, *coordinates)]
    value = value.collect() if isinstance(value, pl.LazyFrame) else value
    if isinstance(unit, dict):
        columns = {name: value.index if name == "index" else value[name] for name in unit}
        return [(columns[name], typing.Annotated[float, it]) for name, it in unit.items()]
    if isinstance(unit, list):
        columns = np.moveaxis(np.asarray(value), -1, 0)
        return [(a, typing.Annotated[float, b]) for a, b in zip(columns, unit, strict=True)]
    if origin is tuple:
        return list(zip(value, arguments, strict=True))
    if not unit and inspect.isclass(base) and (fields := hints(base) or hints(type(value))):
        entries = value if isinstance(value, dict) else {it: getattr(value, it) for it in fields}
        return [(entries[name], it) for name, it in fields.items()]
    inner = arguments[-1] if origin in (*SEQUENCES, dict) else annotation
    if isinstance(value, dict):
        return [(it, inner) for it in value.values()]
    if isinstance(value, np.ndarray | pd.Series | pd.DataFrame | pd.Index | xr.DataArray):
        return [(it, inner) for it in np.asarray(value).ravel().tolist()]
    if isinstance(value, collections.abc.Iterable) and not isinstance(value, str):
        return [(it, inner) for it in value]
    return None


def numbers_in(value, annotation):
    """Return each number in a value with its declared unit, which is None if it has none."""
    unit = unwrapped(annotation)[1]
    is_number = isinstance(value, Quantity | int | float | complex | np.number | np.bool_)
    if is_number and not isinstance(unit, list | dict):
        return [(value, unit)]
    return [it for part in parts(value, annotation) or [] for it in numbers_in(*part)]
