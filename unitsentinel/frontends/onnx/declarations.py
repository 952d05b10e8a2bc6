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
from unitsentinel.base.errors import GraphError, quote
from unitsentinel.base.files import read_file
from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.frontends.onnx.files import ModelFile
from unitsentinel.frontends.onnx.near_names import misnamed_units
from unitsentinel.frontends.saved import MAX_UNITS_BYTES, METADATA_KEY, units_path
from unitsentinel.frontends.saved.contract import Contract, Form, Kind, Port
from unitsentinel.frontends.saved.units_file import (
    CHANNELS,
    FIRST_SCHEMA,
    SCHEMA,
    SECTIONS,
    UnitsFile,
    decode,
    port_of,
)
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

UNFOLDED = "export with `optimize=False` (dynamo) or `do_constant_folding=False` (legacy)"

_GIVEN = "the units"
_MOST_LISTED = 8
_MOST_BLANKS = 64

Declared: TypeAlias = Unit | tuple[Unit | None, ...]
"""One unit for a whole tensor, or one for each position of its last axis."""


class Channels(tuple[Unit | None, ...]):
    """One unit for each position of the second axis, as in an input of shape `(N, C, T)`."""

    __slots__ = ()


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
        has_channels = any(isinstance(it, Channels) for it in self.inputs.values())
        document: dict[str, object] = {"schema": SCHEMA if has_channels else FIRST_SCHEMA}
        for key, section in zip(SECTIONS, (self.inputs, self.constants, self.outputs), strict=True):
            document[key] = {name: _written(it) for name, it in section.items()}
        return document


def _written(declared: Declared) -> object:
    if isinstance(declared, tuple):
        texts = [it.text if it else None for it in declared]
        return {CHANNELS: texts} if isinstance(declared, Channels) else texts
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
            given = loads(read_file(Path(given), MAX_UNITS_BYTES, follow_links=True))
        return _filled_and_recorded(decode(given, registry), origin, model, registry)
    except DocumentError as error:
        raise GraphError(f"{origin}: {error}") from None


def _filled_and_recorded(
    file: UnitsFile, origin: str, model: ModelFile, registry: Registry
) -> Declarations:
    """Return the units that are filled in, and those that follow from the recorded contract."""
    filled, recording = Declarations(origin, **_sections(file, model.proto, registry)), None
    if file.recording:
        recording = file.recording_for(
            model.path.name if model.path else "the model", model.sha256()
        )
    if recording is None:
        return filled
    recorded = Declarations(origin, **_of_contract(recording.contract, model.proto, registry))
    merged, contradictions = _overlaid(recorded, filled)
    if contradictions:
        raise DocumentError(f"{contradictions[0]} that was recorded from {recording.function}")
    return merged


def _of_contract(
    contract: Contract[Unit], model: onnx.ModelProto, registry: Registry
) -> dict[str, dict[str, Declared]]:
    """An export has an input for each named column, or one for all. Its first output predicts."""
    names, features = _names(model.graph), contract.features
    one = registry.unit("1")

    def seen(port: Port[Unit]) -> list[Unit]:
        return [one if it.log or not it.unit else it.unit for it in port.columns]

    def whole(port: Port[Unit], place: str, shape: list[int | None] | None) -> Declared:
        units = seen(port)
        if len(set(units)) == 1 and (port.form is Form.BLOCKS or not units[1:]):
            return units[0]
        return _fitting(tuple(units), place, shape)

    inputs, outputs = dict[str, Declared](), dict[str, Declared]()
    by_name = dict(zip(features.names, seen(features), strict=False))
    if names["inputs"].keys() <= by_name.keys():
        inputs = {it: by_name[it] for it in names["inputs"]}
    elif len(names["inputs"]) == 1 and features.form not in (Form.BY_NAME, Form.PARTIAL):
        inputs = {
            it: whole(features, "contract.features", names["inputs"][it]) for it in names["inputs"]
        }
    target, (first, shape) = contract.target, next(iter(names["outputs"].items()))
    if target and contract.kind is Kind.REGRESSOR and all(it.unit for it in target.columns):
        outputs[first] = whole(target, "contract.target", shape)
    return {"inputs": inputs, "outputs": outputs}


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
        file = decode(loads(texts[0], MAX_UNITS_BYTES), registry)
        return Declarations(origin, **_sections(file, model.proto, registry))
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
    if widths[1:] and isinstance(outer, Channels) != isinstance(inner, Channels):
        return outer, [": the axis of these units contradicts that of those"]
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
    if not isinstance(outer, tuple):
        return outer, differences
    return type(outer)(new or old for new, old in pairs), differences


def _sections(
    file: UnitsFile, model: onnx.ModelProto, registry: Registry
) -> dict[str, dict[str, Declared]]:
    sections, names = dict[str, dict[str, Declared]](), _names(model.graph)
    for key, content in file.sections.items():
        sections[key] = section = {}
        for name, spec in content.items():
            if not isinstance(name, str) or name not in names[key]:
                raise DocumentError(_lacking(key, name, names, model))
            port = port_of(spec, place := f"{key}.{name}", registry)
            units = tuple(it.unit for it in port.columns)
            if port.form is not Form.UNIFORM:
                listed = Channels(units) if port.form is Form.CHANNELS else units
                section[name] = _fitting(listed, place, names[key][name])
            elif units[0]:
                section[name] = units[0]
    return sections


def _fitting(
    units: tuple[Unit | None, ...], place: str, shape: list[int | None] | None
) -> Declared:
    """Return a list of units, if the axis that it is for has as many positions."""
    if isinstance(units, Channels):
        if shape is None or len(shape) < 2:
            raise DocumentError(f"{place}: has {CHANNELS}, but is not known to have a second axis")
        axis, width = "second", shape[1]
    else:
        axis, width = "last", 1 if shape == [] else shape[-1] if shape else None
    if width is not None and width != len(units):
        is_second = shape and shape[2:] and shape[1] == len(units) and place.startswith("inputs.")
        advice = f'; for its second axis, write {{"{CHANNELS}": [...]}}' if is_second else ""
        raise DocumentError(
            f"{place}: {len(units)} units, but its {axis} axis has {width} positions{advice}"
        )
    return units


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
    lines = [f'  "schema": "{FIRST_SCHEMA}"']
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
