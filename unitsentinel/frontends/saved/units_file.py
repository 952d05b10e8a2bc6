"""Reading and writing a model's units file.

Version 1 has the units of an ONNX model's `inputs`, `constants` and `outputs`, which a person fills
in. Version 2 adds units for channels, and the `contract` that is recorded from training code.
"""

import json
import re
from collections.abc import Mapping
from enum import StrEnum
from typing import TypeVar

import attrs

from unitsentinel.base.canonical import expect, fields, is_digest
from unitsentinel.base.errors import UnitError, quote
from unitsentinel.base.json_types import JsonObject
from unitsentinel.base.strict_json import DocumentError
from unitsentinel.frontends.saved.contract import INVERSES, Column, Contract, Form, Kind, Port
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

FIRST_SCHEMA, SCHEMA = "unitsentinel.units/v1", "unitsentinel.units/v2"
SECTIONS = ("inputs", "constants", "outputs")
CONTRACT, CHANNELS = "contract", "channels"
MOST_COLUMNS = 10_000

_Choice = TypeVar("_Choice", bound=StrEnum)
_FLAT_OBJECT = re.compile(r'(?m)^ {8}\{\n((?: {10}"[a-z]+": .*\n)+) {8}\}')


@attrs.frozen
class Recording:
    """A contract, the models that it holds for, and the training code that it was read from."""

    contract: Contract[Unit]
    sha256: Mapping[str, str | None]
    """By the name of each model's file. None is for one that was trained by earlier code."""
    function: str
    """It is written `train.py:fit`, with the path from the folder of the units file."""
    digest: str | None
    """It stands for all that the function computes."""

    def to_dict(self) -> JsonObject:
        contract = self.contract
        return {
            "sha256": dict(sorted(self.sha256.items())),
            "function": self.function,
            "digest": self.digest,
            "kind": contract.kind.value,
            "features": _written(contract.features),
            "target": _written(contract.target) if contract.target else None,
        }


@attrs.frozen
class UnitsFile:
    recording: Recording | None
    sections: Mapping[str, Mapping[object, object]]
    """The parts that a person fills in, as they are written."""

    def recording_for(self, name: str, sha256: str) -> Recording | None:
        """Return what is recorded for a model's file. It is an error if that is for other bytes."""
        recording = self.recording
        if recording is None or sha256 in recording.sha256.values():
            return recording
        # `model.onnx` may have units that were filled in, beside the contract of `model.joblib`.
        if name not in recording.sha256 and any(self.sections.values()):
            return None
        raise OtherBytesError(name, recording)

    def ports(self, section: str, registry: Registry) -> dict[str, Port[Unit]]:
        """Return the inputs or the outputs for which some unit is filled in."""
        written = self.sections.get(section, {}).items()
        ports = {str(name): port_of(it, f"{section}.{name}", registry) for name, it in written}
        return {name: it for name, it in ports.items() if any(one.unit for one in it.columns)}

    def encode(self) -> bytes:
        recorded = {CONTRACT: self.recording.to_dict()} if self.recording else {}
        document = {"schema": SCHEMA, **recorded, **self.sections}
        text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        # Each column gets one line, so that a diff shows its name beside a changed unit.
        text = _FLAT_OBJECT.sub(
            lambda it: f"{' ' * 8}{{{' '.join(map(str.strip, it[1].split(chr(10))[:-1]))}}}", text
        )
        return text.encode(errors="backslashreplace")


class OtherBytesError(DocumentError):
    """A units file was recorded for other bytes than the model has now."""

    def __init__(self, name: str, recording: Recording) -> None:
        if recording.sha256.get(name):
            cause = f"was recorded for other bytes than {name} has now"
        elif name in recording.sha256:
            cause = f"was recorded anew for changed training code, but not for {name}"
        else:
            cause = f"was recorded for {', '.join(recording.sha256)}, and not for {name}"
        super().__init__(
            f"{cause}; if this model was trained by the present code, run "
            f"`unitsentinel units {name} --from {recording.function}` in its folder"
        )


def decode(document: object, registry: Registry) -> UnitsFile:
    """Read a parsed units file of either version, or raise DocumentError."""
    recording, sections = None, dict[str, Mapping[object, object]]()
    for written, content in _mapping(document, "top level").items():
        key = str(written).strip().lower()
        if key == "schema":
            if content not in (FIRST_SCHEMA, SCHEMA):
                raise DocumentError(
                    f"schema: expected {FIRST_SCHEMA!r} or {SCHEMA!r}, found {quote(content)}"
                )
        elif key == CONTRACT and recording is None:
            recording = _recording(content, registry)
        elif key in SECTIONS and key not in sections:
            sections[key] = _mapping({} if content is None else content, key)
        else:
            raise DocumentError(
                f"unknown or repeated field {quote(written)}; there are {', '.join(SECTIONS)}"
            )
    return UnitsFile(recording, sections)


def port_of(spec: object, place: str, registry: Registry) -> Port[Unit]:
    """Read one unit, a list for the last axis, or `{"channels": [...]}` for the second axis."""
    form = Form.ARRAY
    if isinstance(spec, Mapping) and CHANNELS in spec:
        if not place.startswith("inputs."):
            raise DocumentError(f"{place}: only an input has {CHANNELS}")
        spec = fields(dict(spec), {CHANNELS}, place)[CHANNELS]
        form, place = Form.CHANNELS, f"{place}.{CHANNELS}"
        spec = spec if isinstance(spec, tuple) else expect(spec, list, place)
    if not isinstance(spec, list | tuple):
        return Port(Form.UNIFORM, (Column(None, _unit(spec, place, registry)),))
    _require_width(len(spec), place)
    units = (_unit(it, f"{place}[{at}]", registry) for at, it in enumerate(spec))
    return Port(form, tuple(Column(None, it) for it in units))


def _require_width(count: int, place: str) -> None:
    if not 0 < count <= MOST_COLUMNS:
        raise DocumentError(f"{place}: a list has 1 to {MOST_COLUMNS:,} units, not {count:,}")


def _mapping(item: object, place: str) -> Mapping[object, object]:
    return item if isinstance(item, Mapping) else expect(item, dict, place)


def _unit(spec: object, place: str, registry: Registry) -> Unit | None:
    if spec is None:
        return None
    if isinstance(spec, dict | list | int | float):
        expect(spec, str, place)
    try:
        return registry.unit(spec)
    except UnitError as error:
        raise DocumentError(f"{place}: {error}") from None


def _recording(item: object, registry: Registry) -> Recording:
    record = fields(item, {"sha256", "function", "digest", "kind", "features", "target"}, CONTRACT)
    models = expect(record["sha256"], dict, f"{CONTRACT}.sha256")
    for name, digest in models.items():
        if not re.fullmatch(r"[^/\\\0]+", name) or not (digest is None or is_digest(digest)):
            raise DocumentError(
                f"{CONTRACT}.sha256: expected a file's name and its SHA-256, found {quote(name)}"
            )
    if not any(models.values()):
        raise DocumentError(f"{CONTRACT}.sha256: names no model")
    kind = _choice(Kind, record["kind"], f"{CONTRACT}.kind")
    features = _port(record["features"], f"{CONTRACT}.features", registry)
    target = _port(record["target"], f"{CONTRACT}.target", registry) if kind.has_target else None
    digest = record["digest"]
    return Recording(
        Contract(kind, features, target),
        models,
        expect(record["function"], str, f"{CONTRACT}.function"),
        None if digest is None else expect(digest, str, f"{CONTRACT}.digest"),
    )


def _choice(choices: type[_Choice], item: object, place: str) -> _Choice:
    if item not in list(choices):
        raise DocumentError(f"{place}: expected one of {', '.join(choices)}, found {quote(item)}")
    return choices(str(item))


def _port(item: object, place: str, registry: Registry) -> Port[Unit]:
    record = fields(item, {"form", "columns"}, place)
    form = _choice(Form, record["form"], f"{place}.form")
    entries = expect(record["columns"], list, f"{place}.columns")
    _require_width(len(entries), f"{place}.columns")
    columns = (_column(it, f"{place}.columns[{at}]", registry) for at, it in enumerate(entries))
    port = Port(form, tuple(columns))
    if form in (Form.TABLE, Form.BY_NAME, Form.PARTIAL) and len(set(port.names)) < len(entries):
        raise DocumentError(f"{place}.columns: each column of a table needs a name of its own")
    if form is Form.UNIFORM and entries[1:]:
        raise DocumentError(f"{place}.columns: the form {form} has one entry")
    return port


def _column(item: object, place: str, registry: Registry) -> Column[Unit]:
    record = fields({"name": None, "log": None} | expect(item, dict, place), _COLUMN, place)
    name, log = record["name"], record["log"]
    if log not in (None, *INVERSES):
        raise DocumentError(f"{place}.log: expected {' or '.join(INVERSES)}, found {quote(log)}")
    name = None if name is None else expect(name, str, f"{place}.name")
    return Column(name, _unit(record["unit"], f"{place}.unit", registry), log)


_COLUMN = {"name", "unit", "log"}


def _written(port: Port[Unit]) -> JsonObject:
    columns = []
    for column in port.columns:
        entry = {
            "name": column.name,
            "unit": column.unit.text if column.unit else None,
            "log": column.log,
        }
        columns.append({key: it for key, it in entry.items() if it is not None or key == "unit"})
    return {"form": port.form.value, "columns": columns}
