"""ONNX models as sources. The `onnx` package is an extra, so it is imported only for one."""

from __future__ import annotations

import importlib
import mmap
import os
from pathlib import Path
from typing import TYPE_CHECKING, cast

import attrs

from unitsentinel.base.errors import FileError, UnitSentinelError
from unitsentinel.base.files import replace_file
from unitsentinel.frontends.onnx import SUFFIX
from unitsentinel.frontends.onnx.near_names import misnamed_units
from unitsentinel.frontends.saved import METADATA_KEY, units_path
from unitsentinel.graph.model import Graph
from unitsentinel.units.registry import Registry

if TYPE_CHECKING:
    from unitsentinel.frontends.onnx.model import Model


@attrs.frozen
class ModelWithUnits:
    """The path of a model with that of its units. Neither is read until the registry is known."""

    path: str
    units: str

    def __fspath__(self) -> str:
        return self.path


def is_model(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return isinstance(source, ModelWithUnits) or Path(source).suffix.lower() == SUFFIX
    return type(source).__name__ == "ModelProto"


def has_units(path: Path) -> bool:
    """Return whether a model has units, or a file beside it that was meant to hold them."""
    if os.path.lexists(units_path(path)) or _embeds_units(path):
        return True
    return misnamed_units(path, has_embedded=False) is not None


def origin_of(graph: Graph) -> Model | None:
    """Return the model that a graph was made from, if there is one."""
    return cast("Model | None", graph.origin)


def model_of(source: object, registry: Registry) -> Model | None:
    """Return the model that a source is, or that a graph was made from."""
    if isinstance(source, Graph):
        origin = origin_of(source)
        return origin.under(registry) if origin else None
    if isinstance(source, ModelWithUnits):
        return open_model(source.path, source.units, registry)
    return open_model(source, None, registry) if is_model(source) else None


def open_model(source: object, units: object, registry: Registry) -> Model:
    _require_extra(source)
    from unitsentinel.frontends.onnx.model import Model

    return Model(source, units, registry)


def write_template(model: Path, target: Path | None) -> Path:
    """Write a units file to fill in. One that exists is kept, as it may have been filled in."""
    _require_extra(model)
    from unitsentinel.frontends.onnx.declarations import template
    from unitsentinel.frontends.onnx.files import read_model

    file, target = read_model(model), target or units_path(model)
    if os.path.lexists(target):
        raise FileError(f"{target}: already exists, and is never overwritten")
    replace_file(target, template(file))
    return target


def write_embedded(model: Path, units: object, target: Path, registry: Registry) -> None:
    """Write a copy of the model with the units in it. Only an earlier such copy is replaced."""
    _require_extra(model)
    from unitsentinel.frontends.onnx.declarations import corrected, embedded
    from unitsentinel.frontends.onnx.files import read_model

    file = read_model(model)
    if (declared := corrected(file, units, registry)).origin is None:
        raise FileError(f"{model}: no units to embed; fill in {units_path(model)}, or give --units")
    if os.path.lexists(target) and (not _embeds_units(target) or target.samefile(model)):
        raise FileError(f"{target}: already exists, and is no earlier copy, so it is not replaced")
    if file.data_files() and model.parent.resolve() != target.parent.resolve():
        raise FileError(
            f"{target}: the model has external data, so put its copy in the same folder"
        )
    replace_file(target, embedded(file, declared))


def _require_extra(source: object) -> None:
    try:
        importlib.import_module("onnx")
    except ImportError:
        raise UnitSentinelError(
            f"{source}: reading a model needs the onnx package: pip install onnx"
        ) from None


def _embeds_units(path: Path) -> bool:
    """Return whether a model holds units, without the `onnx` package, which may be missing."""
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data.rfind(METADATA_KEY.encode()) >= 0
    except (OSError, ValueError):
        return False
