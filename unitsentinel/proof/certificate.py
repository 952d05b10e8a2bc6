"""Certificates: a verified result, bound to everything that it depends on. They are not signed."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

import attrs

from unitsentinel.base import canonical
from unitsentinel.base.canonical import quoted
from unitsentinel.base.errors import CertificateError
from unitsentinel.base.files import write_new_file
from unitsentinel.base.json_types import JsonObject
from unitsentinel.base.memory import collector_paused
from unitsentinel.base.version import __version__
from unitsentinel.graph.model import Graph, encode_graph
from unitsentinel.graph.operations import GIVEN
from unitsentinel.proof.result import Result
from unitsentinel.units.unit import Unit

SCHEMA = "unitsentinel.certificate/v3"
MAX_BYTES = 256 * 2**20
TOOLCHAIN = {"solver": "exact-elimination/1", "verifier": __version__}

FIXED = {"authentication": "not-provided", "status": "verified"}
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

    def to_dict(self) -> JsonObject:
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
    claims: dict[str, object] = {
        **FIXED,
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
        "assumptions": written_assumptions(result),
    }
    if result.graph.origin:
        claims["model"] = result.graph.origin.digests()
    written = {
        key: claim if isinstance(claim, bytes) else canonical.dumps(claim)
        for key, claim in claims.items()
    }
    data = canonical.join(written | {"result_sha256": canonical.dumps(result_digest(written))})
    if len(data) > MAX_BYTES:
        raise CertificateError(f"the certificate would be over the limit of {MAX_BYTES:,} bytes")
    return Certificate(data)


def _written_contracts(units: Mapping[str, Unit]) -> bytes:
    """Return the list of contracts. The value's id sorts last, so each unit is written once."""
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


def written_assumptions(result: Result) -> bytes:
    return canonical.dumps([{"code": it.code, "subject": it.subject} for it in result.assumptions])


def result_digest(written: Mapping[str, bytes]) -> str:
    """Return the digest of a certificate with these fields, less its `result_sha256`."""
    others = {key: claim for key, claim in written.items() if key != "result_sha256"}
    return canonical.sha256(canonical.join(others))
