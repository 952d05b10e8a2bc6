"""Certificates: a verified result, bound to everything that it depends on. They are not signed."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from unitsentinel.base import canonical
from unitsentinel.base.canonical import TEXT, Columns, columns, expect, fields, quoted, texts
from unitsentinel.base.errors import CertificateError, quote
from unitsentinel.base.files import write_new_file
from unitsentinel.base.memory import collector_paused
from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.base.version import __version__
from unitsentinel.graph.model import Graph, encode_graph
from unitsentinel.graph.operations import GIVEN
from unitsentinel.proof.result import Result
from unitsentinel.units.unit import Unit

SCHEMA = "unitsentinel.certificate/v3"
_ADDED = {
    "unitsentinel.certificate/v1": (),
    "unitsentinel.certificate/v2": ("ignored",),
    SCHEMA: ("ignored", "document", "source"),
}
"""The fields that each version has besides those of the first."""
MAX_BYTES = 256 * 2**20
TOOLCHAIN = {"solver": "exact-elimination/1", "verifier": __version__}

_FIXED = {"authentication": "not-provided", "status": "verified"}
_SECTIONS: dict[str, dict[str, type]] = {
    "graph": {"graph_id": str, "schema": str, "sha256": str},
    "registry": {"sha256": str, "version": str},
    "toolchain": {"solver": str, "verifier": str},
    "limits": {"max_work": int, "timeout_ms": int},
}
_LISTS: dict[str, Columns] = {
    "assumptions": {"code": TEXT, "subject": TEXT},
    "contracts": {
        **dict.fromkeys(("value_id", "unit", "scale", "offset", "kind"), TEXT),
        "dimension": [str],
    },
}
_ROOT = frozenset({"schema", *_FIXED, *_SECTIONS, *_LISTS, "constraints", "result_sha256"})
_UNCONSTRAINED = ("constant", *GIVEN)


@attrs.frozen(repr=False)
class Certificate:
    """The canonical bytes of a certificate. Get one from `certify`."""

    data: bytes

    def __repr__(self) -> str:
        return f"<Certificate {self.sha256}>"

    @property
    def sha256(self) -> str:
        """The digest to pin when replaying."""
        return canonical.sha256(self.data)

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(self.data))

    def write(self, path: str | os.PathLike[str]) -> None:
        """Create a file that only its owner can read. An existing file is never replaced."""
        write_new_file(Path(path), self.data)


@collector_paused()
def issue(result: Result) -> Certificate:
    """Issue a certificate for a verified result. The same result always gives the same bytes."""
    if not result:
        raise CertificateError(f"no certificate for the verdict {result.status}: {result.message}")
    for warning in result.warnings:
        if not warning.is_ignored:
            raise CertificateError(f"no certificate for a result with a warning: {warning}")
    registry = result.graph.registry
    claims = {
        **_FIXED,
        "schema": SCHEMA,
        "document": encode_graph(result.graph),
        "source": result.source_digest and {"sha256": result.source_digest()},
        "ignored": [{"code": it.code, "message": it.message} for it in result.warnings],
        "graph": graph_binding(result.graph),
        "registry": {"sha256": registry.sha256, "version": registry.version},
        "toolchain": TOOLCHAIN,
        "limits": attrs.asdict(result.limits),
        "contracts": _written_contracts(result.units),
        "constraints": written_constraints(result.graph),
        "assumptions": assumption_claims(result),
    }
    if result.graph.origin:
        claims["model"] = result.graph.origin.digests()
    written = {
        key: it if isinstance(it, bytes) else canonical.dumps(it) for key, it in claims.items()
    }
    digest = canonical.dumps(canonical.sha256(canonical.join(written)))
    data = canonical.join(written | {"result_sha256": digest})
    if len(data) > MAX_BYTES:
        raise CertificateError(f"the certificate would be over the limit of {MAX_BYTES:,} bytes")
    return Certificate(data)


def _written_contracts(units: Mapping[str, Unit]) -> bytes:
    """The canonical list of contracts. The value's id sorts last, so each unit is written once."""
    starts: dict[str, str] = {}
    contracts = []
    for value_id, unit in units.items():
        if (start := starts.get(unit.text)) is None:
            dimension = '","'.join(map(str, unit.dimension))
            start = starts[unit.text] = (
                f'{{"dimension":["{dimension}"],"kind":"{unit.kind!s}","offset":"{unit.offset!s}",'
                f'"scale":"{unit.scale!s}","unit":{quoted(unit.text)},"value_id":'
            )
        contracts.append(f"{start}{quoted(value_id)}}}")
    return canonical.listed(contracts)


def graph_binding(graph: Graph) -> dict[str, str]:
    return {"graph_id": graph.graph_id, "schema": graph.schema, "sha256": graph.sha256}


def written_constraints(graph: Graph) -> bytes:
    """Return the canonical list of constraints' ids: declarations by value, then each node's."""
    declared = [quoted(value.value_id)[1:-1] for value in graph.values if value.unit]
    nodes = [quoted(it.node_id)[1:-1] for it in graph.nodes if it.operation not in _UNCONSTRAINED]
    ids = [f'"declaration/{value}/unit"' for value in declared]
    ids += [
        f'"operation/{node}/dimension","operation/{node}/scale",'
        f'"operation/{node}/offset","operation/{node}/kind"'
        for node in nodes
    ]
    return canonical.listed(ids)


def assumption_claims(result: Result) -> list[dict[str, str]]:
    return [{"code": note.code, "subject": note.subject} for note in result.assumptions]


def result_digest(claims: dict[str, Any]) -> str:
    """What `result_sha256` must be: the digest of the certificate without that field."""
    return canonical.sha256(
        canonical.dumps({key: claim for key, claim in claims.items() if key != "result_sha256"})
    )


def decode_claims(data: bytes) -> dict[str, Any]:
    """Read a certificate's canonical bytes. This checks their form, and not their truth."""
    try:
        claims = _claims(loads(data, MAX_BYTES))
        canonical.require_canonical(data, canonical.dumps(claims))
    except DocumentError as error:
        raise CertificateError(str(error)) from None
    except UnicodeEncodeError:
        raise CertificateError("it holds half of a surrogate pair, which is not text") from None
    return claims


def _claims(document: object) -> dict[str, Any]:
    root = expect(document, dict, "top level")
    if expect(root.get("schema"), str, "schema") not in _ADDED:
        raise DocumentError(f"schema: expected {SCHEMA!r}, found {quote(root['schema'])}")
    for key, wanted in _FIXED.items():
        if expect(root.get(key), str, key) != wanted:
            raise DocumentError(f"{key}: expected {wanted!r}, found {quote(root[key])}")
    fields(root, {*_ROOT, *_ADDED[root["schema"]], *(root.keys() & {"model"})}, "top level")
    if root.get("source") is not None:
        expect(fields(root["source"], {"sha256"}, "source")["sha256"], str, "source.sha256")
    if "ignored" in root:
        columns(
            expect(root["ignored"], list, "ignored"), {"code": TEXT, "message": TEXT}, "ignored"
        )
    if "model" in root:
        model = fields(root["model"], {"sha256", "external_data"}, "model")
        expect(model["sha256"], str, "model.sha256")
        files = expect(model["external_data"], list, "model.external_data")
        columns(files, {"location": TEXT, "sha256": TEXT}, "model.external_data")
    for key, types in _SECTIONS.items():
        for name, content in fields(root[key], types.keys(), key).items():
            expect(content, types[name], f"{key}.{name}")
    for key, spec in _LISTS.items():
        columns(expect(root[key], list, key), spec, key)
    texts(root["constraints"], "constraints")
    expect(root["result_sha256"], str, "result_sha256")
    return root
