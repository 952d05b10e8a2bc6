"""The units that a user gives for a model: in a file beside it, or in its metadata."""

import difflib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import attrs
import onnx

from unitsentinel.base import canonical
from unitsentinel.base.canonical import expect
from unitsentinel.base.errors import GraphError, UnitError, quote
from unitsentinel.base.files import read_file
from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.frontends.onnx import METADATA_KEY, units_path
from unitsentinel.frontends.onnx.files import ModelFile
from unitsentinel.frontends.onnx.near_names import misnamed_units
from unitsentinel.frontends.onnx.tensors import MOST_COLUMNS
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

SCHEMA = "unitsentinel.units/v1"
SECTIONS = ("inputs", "constants", "outputs")
MAX_BYTES = 16 * 2**20
UNFOLDED = "export with `optimize=False` (dynamo) or `do_constant_folding=False` (legacy)"

_GIVEN = "the units"
_MOST_LISTED = 8
_MOST_BLANKS = 64

Declared: TypeAlias = Unit | tuple[Unit | None, ...]
"""One unit for a whole tensor, or one for each position of its last axis."""


_Shapes: TypeAlias = dict[str, list[int | None] | None]
"""The declared shape of each tensor, by name."""


@attrs.frozen
class Declarations:
    origin: str | None
    """Where they come from, if there are any."""
    inputs: Mapping[str, Declared] = attrs.Factory(dict)
    constants: Mapping[str, Declared] = attrs.Factory(dict)
    outputs: Mapping[str, Declared] = attrs.Factory(dict)

    def to_dict(self) -> dict[str, object]:
        document: dict[str, object] = {"schema": SCHEMA}
        for key, section in zip(SECTIONS, (self.inputs, self.constants, self.outputs), strict=True):
            document[key] = {name: _written(it) for name, it in section.items()}
        return document


def _written(declared: Declared) -> str | list[str | None]:
    if isinstance(declared, tuple):
        return [it.text if it else None for it in declared]
    return declared.text


def declarations(model: ModelFile, given: object, registry: Registry) -> Declarations:
    """Read the units in the model, and those given as a mapping or a path, or else beside it.

    Each may declare what the other leaves out. Where both declare a unit, they must agree.
    """
    outer = _outer(model, given, registry)
    try:
        inner = _inner(model, registry)
    except GraphError as error:
        raise GraphError(f"{error}; to replace them, {_embed_advice(model, outer)}") from None
    merged, contradictions = _overlaid(inner, outer)
    if contradictions:
        more = f" (and {len(contradictions) - 1} more)" * (len(contradictions) > 1)
        raise GraphError(
            f"{outer.origin}: {contradictions[0]} embedded in {model}{more}; correct this unit, "
            f"or if the embedded one is wrong, {_embed_advice(model, outer)}"
        )
    return merged


def corrected(model: ModelFile, given: object, registry: Registry) -> Declarations:
    """Return the units to embed. Given ones replace any that differ or cannot be read."""
    outer = _outer(model, given, registry)
    try:
        return _overlaid(_inner(model, registry), outer)[0]
    except GraphError:
        if outer.origin is None:
            raise
        return outer


def _embed_advice(model: ModelFile, outer: Declarations) -> str:
    units = "UNITS.json" if outer.origin in (None, _GIVEN) else outer.origin
    return f"run `unitsentinel embed {model.path or 'MODEL.onnx'} --units {units} -o COPY.onnx`"


def _outer(model: ModelFile, given: object, registry: Registry) -> Declarations:
    if given is None and model.path:
        if os.path.lexists(expected := units_path(model.path)):
            given = expected
        elif near := misnamed_units(model.path, has_embedded=bool(_embedded_texts(model))):
            raise GraphError(
                f"{model}: {near.name} is not read; its units belong in JSON, in a file named "
                f"{expected.name}, so rename it"
            )
    if given is None:
        return Declarations(None)
    origin = os.fspath(given) if isinstance(given, str | os.PathLike) else _GIVEN
    try:
        if isinstance(given, str | os.PathLike):
            given = loads(read_file(Path(given), MAX_BYTES, follow_links=True))
        return Declarations(origin, **_sections(given, model.proto, registry))
    except DocumentError as error:
        raise GraphError(f"{origin}: {error}") from None


def _embedded_texts(model: ModelFile) -> list[str | bytes]:
    return [it.value for it in model.proto.metadata_props if it.key == METADATA_KEY]


def _inner(model: ModelFile, registry: Registry) -> Declarations:
    if not (texts := _embedded_texts(model)):
        return Declarations(None)
    origin = f"{model}: its embedded units"
    try:
        if len(set(texts)) > 1:
            raise DocumentError(
                f"the metadata has {len(texts)} entries {METADATA_KEY!r} that differ"
            )
        return Declarations(origin, **_sections(loads(texts[0], MAX_BYTES), model.proto, registry))
    except DocumentError as error:
        raise GraphError(f"{origin}: {error}") from None


def _overlaid(inner: Declarations, outer: Declarations) -> tuple[Declarations, list[str]]:
    """Return the units of both, in which the outer ones win, and each place where they differ."""
    sections, contradictions = dict[str, dict[str, Declared]](), list[str]()
    for key in SECTIONS:
        sections[key] = section = dict(getattr(inner, key))
        for name, declared in getattr(outer, key).items():
            section[name], differences = _combined(section.get(name, declared), declared)
            contradictions += (f"{key}.{name}{it}" for it in differences)
    return Declarations(outer.origin or inner.origin, **sections), contradictions


def _combined(inner: Declared, outer: Declared) -> tuple[Declared, list[str]]:
    widths = [len(it) for it in (outer, inner) if isinstance(it, tuple)]
    if len(set(widths)) > 1:
        return outer, [f": {widths[0]} units contradict the {widths[1]}"]
    ours, theirs = (
        it if isinstance(it, tuple) else (it,) * max(widths, default=1) for it in (outer, inner)
    )
    pairs = list(zip(ours, theirs, strict=True))
    differences = [
        f"{f'[{at}]' if widths else ''}: {new} contradicts the {old}"
        for at, (new, old) in enumerate(pairs)
        if new and old and new != old
    ]
    return tuple(new or old for new, old in pairs) if isinstance(
        outer, tuple
    ) else outer, differences


def _sections(
    document: object, model: onnx.ModelProto, registry: Registry
) -> dict[str, dict[str, Declared]]:
    sections, names = dict[str, dict[str, Declared]](), _names(model.graph)
    for written, content in _mapping(document, "top level").items():
        if (key := str(written).strip().lower()) == "schema":
            if content != SCHEMA:
                raise DocumentError(f"schema: expected {SCHEMA!r}, found {quote(content)}")
            continue
        if key not in SECTIONS or key in sections:
            raise DocumentError(
                f"unknown or repeated field {quote(written)}; there are {', '.join(SECTIONS)}"
            )
        sections[key] = section = {}
        for name, spec in _mapping({} if content is None else content, key).items():
            if not isinstance(name, str) or name not in names[key]:
                raise DocumentError(_lacking(key, name, names, model))
            if declared := _declared(spec, f"{key}.{name}", names[key][name], registry):
                section[name] = declared
    return sections


def _mapping(item: object, place: str) -> Mapping[object, object]:
    return item if isinstance(item, Mapping) else expect(item, dict, place)


def _declared(
    spec: object, place: str, shape: list[int | None] | None, registry: Registry
) -> Declared | None:
    if not isinstance(spec, list | tuple):
        return _unit(spec, place, registry)
    if not 0 < len(spec) <= MOST_COLUMNS:
        raise DocumentError(f"{place}: a list has 1 to {MOST_COLUMNS:,} units, not {len(spec):,}")
    width = 1 if shape == [] else shape and shape[-1]
    if width is not None and width != len(spec):
        raise DocumentError(f"{place}: {len(spec)} units, but its last axis has {width} positions")
    return tuple(_unit(it, f"{place}[{at}]", registry) for at, it in enumerate(spec))


def _unit(spec: object, place: str, registry: Registry) -> Unit | None:
    if spec is None:
        return None
    if isinstance(spec, dict | list | int | float):
        expect(spec, str, place)
    try:
        return registry.unit(spec)
    except UnitError as error:
        raise DocumentError(f"{place}: {error}") from None


def shape_of(value: onnx.ValueInfoProto) -> list[int | None] | None:
    """Return the declared shape. None stands for a size, or a whole shape, that is left open."""
    tensor = value.type.tensor_type
    if not tensor.HasField("shape"):
        return None
    return [it.dim_value if it.dim_value > 0 else None for it in tensor.shape.dim]


def _names(graph: onnx.GraphProto) -> dict[str, _Shapes]:
    """Return the tensors that each section may name, with their shapes."""
    constants: _Shapes = {it.name: list(it.dims) for it in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant":
            constants.update(dict.fromkeys(node.output))
        elif node.op_type == "Identity" and node.input and node.input[0] in constants:
            constants.update(dict.fromkeys(node.output, constants[node.input[0]]))
    inputs = {it.name: shape_of(it) for it in graph.input if it.name not in constants}
    outputs = {it.name: shape_of(it) for it in graph.output}
    return dict(zip(SECTIONS, (inputs, constants, outputs), strict=True))


def _lacking(key: str, name: object, names: dict[str, _Shapes], model: onnx.ModelProto) -> str:
    message = f"{key}: the model has no {key[:-1]} {quote(name)}"
    if other := next((it for it in SECTIONS if name in names[it]), None):
        return f"{message}; list it under {other!r}"
    known = list(map(str, names[key]))
    close = [it for it in known if it.lower() == str(name).lower() or it.endswith(f".{name}")]
    if close := close or difflib.get_close_matches(str(name)[:100], known[:1000], 1, 0.8):
        message += f"; did you mean {quote(close[0])}?"
    elif known:
        more = ", …" if len(known) > _MOST_LISTED else ""
        message += f"; it has {', '.join(map(quote, known[:_MOST_LISTED]))}{more}"
    if key == "constants" and model.producer_name == "pytorch":
        message += (
            f"{'' if close else '.'} The exporter folds buffers with other numbers, merges equal "
            f"ones and drops a factor of 1. Register each constant as a buffer, and {UNFOLDED}"
        )
    return message


def template(model: ModelFile) -> bytes:
    """Return a units file with a blank for each input, output and named single number."""
    graph = model.proto.graph
    names = _names(graph)
    numbers = [
        it.name
        for it in graph.initializer
        if not it.dims
        and it.data_type in (it.FLOAT, it.DOUBLE, it.FLOAT16, it.BFLOAT16)
        and not str(it.name).startswith(("val_", "scalar_tensor_default", "onnx::"))
    ]
    names["constants"] = dict.fromkeys(numbers)
    lines = [f'  "schema": "{SCHEMA}"']
    for key in SECTIONS:
        entries = [
            f"\n    {json.dumps(str(name))}: {json.dumps(_blank(shape))}"
            for name, shape in names[key].items()
        ]
        lines.append(f'  "{key}": {{{",".join(entries)}' + ("\n  }" if entries else "}"))
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _blank(shape: list[int | None] | None) -> list[None] | None:
    width = shape[-1] if shape and len(shape) in (2, 3) else None
    return [None] * width if width and 1 < width <= _MOST_BLANKS else None


def embedded(model: ModelFile, units: Declarations) -> bytes:
    """Return the bytes of a copy of the model that holds the units."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model.proto)
    kept = [it for it in model.proto.metadata_props if it.key != METADATA_KEY]
    del copy.metadata_props[:]
    copy.metadata_props.extend(kept)
    copy.metadata_props.add(key=METADATA_KEY, value=canonical.dumps(units.to_dict()).decode())
    return bytes(copy.SerializeToString(deterministic=True))
