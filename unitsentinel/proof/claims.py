"""Reading what a certificate claims. This checks the claims' form, and not their truth."""

from collections.abc import Mapping
from typing import NamedTuple, cast

import attrs

from unitsentinel.base import canonical
from unitsentinel.base.canonical import TEXT, Columns, columns, expect, fields, texts
from unitsentinel.base.errors import CertificateError, quote
from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.proof.certificate import FIXED, MAX_BYTES, SCHEMA, result_digest

_ADDED = {
    "unitsentinel.certificate/v1": (),
    "unitsentinel.certificate/v2": ("ignored",),
    SCHEMA: ("ignored", "document", "source"),
}
"""The fields that each version has besides those of the first."""
_SECTIONS: dict[str, dict[str, type]] = {
    "graph": {"graph_id": str, "schema": str, "sha256": str},
    "registry": {"sha256": str, "version": str},
    "toolchain": {"solver": str, "verifier": str},
    "limits": {"max_work": int, "timeout_ms": int},
}
_CONTRACT: Columns = {
    **dict.fromkeys(("value_id", "unit", "scale", "offset", "kind"), TEXT),
    "dimension": [str],
}
_LISTS = ("assumptions", "contracts", "constraints")
_ROOT = frozenset({"schema", *FIXED, *_SECTIONS, *_LISTS, "result_sha256"})


class StatedUnit(NamedTuple):
    """A unit as a contract writes it: its text, and then its four parts."""

    text: str
    scale: str
    offset: str
    kind: str
    dimension: tuple[str, ...]


@attrs.frozen(kw_only=True)
class Claims:
    """What a certificate says. The long parts stay as bytes, which take far less memory."""

    written: Mapping[str, bytes]
    """The canonical bytes of each field."""
    graph: Mapping[str, object]
    registry: Mapping[str, object]
    toolchain: Mapping[str, object]
    model: Mapping[str, object] | None
    source_sha256: str | None
    ignored_codes: list[object]
    value_ids: list[str]
    units: list[StatedUnit]
    """The unit of each of `value_ids`."""
    result_sha256: str

    def digest(self) -> str:
        """Return what `result_sha256` must be."""
        return result_digest(self.written)


def decode_claims(data: bytes) -> Claims:
    """Read a certificate from its canonical bytes, and from no other spelling of them."""
    try:
        claims = _claims(expect(loads(data, MAX_BYTES), dict, "top level"))
        canonical.require_canonical(data, canonical.join(claims.written))
    except DocumentError as error:
        raise CertificateError(str(error)) from None
    except UnicodeEncodeError:
        raise CertificateError("it holds half of a surrogate pair, which is not text") from None
    return claims


def _claims(root: dict[str, object]) -> Claims:
    if (schema := expect(root.get("schema"), str, "schema")) not in _ADDED:
        raise DocumentError(f"schema: expected {SCHEMA!r}, found {quote(schema)}")
    for key, wanted in FIXED.items():
        if expect(root.get(key), str, key) != wanted:
            raise DocumentError(f"{key}: expected {wanted!r}, found {quote(root[key])}")
    fields(root, {*_ROOT, *_ADDED[schema], *(root.keys() & {"model"})}, "top level")
    ignored = _table(root.get("ignored", []), {"code": TEXT, "message": TEXT}, "ignored")
    sections = {key: _section(root[key], key) for key in _SECTIONS}
    _table(root["assumptions"], {"code": TEXT, "subject": TEXT}, "assumptions")
    value_ids, units = _contracts(root["contracts"])
    texts(root["constraints"], "constraints")
    return Claims(
        graph=sections["graph"],
        registry=sections["registry"],
        toolchain=sections["toolchain"],
        model=_model(root["model"]) if "model" in root else None,
        source_sha256=_source(root.get("source")),
        ignored_codes=ignored[0],
        value_ids=value_ids,
        units=units,
        result_sha256=expect(root["result_sha256"], str, "result_sha256"),
        # Each field is let go of as it is written, so this comes last.
        written={key: canonical.dumps(root.pop(key)) for key in sorted(root)},
    )


def _table(item: object, types: Columns, place: str) -> list[list[object]]:
    return columns(expect(item, list, place), types, place)


def _section(item: object, key: str) -> dict[str, object]:
    section = fields(item, _SECTIONS[key].keys(), key)
    for name, content in section.items():
        expect(content, _SECTIONS[key][name], f"{key}.{name}")
    return section


def _source(item: object) -> str | None:
    if item is None:
        return None
    return expect(fields(item, {"sha256"}, "source")["sha256"], str, "source.sha256")


def _model(item: object) -> dict[str, object]:
    model = fields(item, {"sha256", "external_data"}, "model")
    expect(model["sha256"], str, "model.sha256")
    _table(model["external_data"], {"location": TEXT, "sha256": TEXT}, "model.external_data")
    return model


def _contracts(item: object) -> tuple[list[str], list[StatedUnit]]:
    """Return the values' ids and their units. Equal units share one object."""
    value_ids, *parts, dimensions = cast("list[list[str]]", _table(item, _CONTRACT, "contracts"))
    shared: dict[StatedUnit, StatedUnit] = {}
    units = map(StatedUnit._make, zip(*parts, map(tuple, dimensions), strict=True))
    return value_ids, [shared.setdefault(unit, unit) for unit in units]
