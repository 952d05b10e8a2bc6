"""Checking a certificate against a graph, trusting nothing that it says."""

import os
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

import attrs

from unitsentinel.base.budgets import Limits, UndecidedError
from unitsentinel.base.canonical import is_digest, sha256
from unitsentinel.base.errors import CertificateError, GraphError, UnitError, quote
from unitsentinel.base.files import read_file
from unitsentinel.base.json_types import JsonObject
from unitsentinel.base.memory import collector_paused, refused_without_memory
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.graph.codec import decode_graph
from unitsentinel.graph.model import Graph
from unitsentinel.proof import certificate as certificates
from unitsentinel.proof.certificate import Certificate
from unitsentinel.proof.claims import Claims, StatedUnit, decode_claims
from unitsentinel.proof.recheck import recheck
from unitsentinel.proof.result import Result
from unitsentinel.proof.verifier import verify_graph
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit, unit_parts

SCHEMA = "unitsentinel.replay/v1"
WRONG_PIN = "certificate-digest"
_UNNAMED = "the certificate"


@attrs.frozen(kw_only=True, repr=False)
class Replay:
    """Whether a certificate holds. It is true only when reproduced."""

    status: Literal["reproduced", "mismatch", "unknown"]
    reason: str | None
    message: str
    certificate_sha256: str

    def __bool__(self) -> bool:
        return self.status == "reproduced"

    def __repr__(self) -> str:
        return f"{self.status}: {self.message}"

    def to_dict(self) -> JsonObject:
        """Return the record that `--json` prints."""
        return {"schema": SCHEMA, "authentication": "not-provided", **attrs.asdict(self)}


class _MismatchError(Exception):
    """Holds a reason code and a sentence."""


@collector_paused()
@refused_without_memory(CertificateError)
def replay_graph(
    certificate: object,
    load: Callable[[Registry], Graph | Result] | None,
    registry: Registry,
    limits: Limits,
    *,
    expect_sha256: str | None,
    strict_toolchain: bool,
) -> Replay:
    """`load` gives a graph or the verdict on a function, and without it the carried graph is used.

    It is called only once the certificate has passed its own checks.
    """
    if expect_sha256 is not None and not is_digest(expect_sha256):
        raise CertificateError(f"a SHA-256 digest is 64 hex digits, not {quote(expect_sha256)}")
    name, data = _read(certificate)
    digest = sha256(data)
    try:
        if expect_sha256 is not None:
            _require(WRONG_PIN, f"the digest of {name}", digest, expect_sha256.lower(), "the pin")
        claims = _decode(name, data)
        registry = registry.as_recorded(str(claims.registry["sha256"]))
        _check_issue(claims, registry)
        given = load(registry) if load else None
        loaded = _graph_to_check(name, claims, given, registry)
        _check_bindings(claims, loaded, strict_toolchain)
        _check_contracts(claims, loaded, limits)
    except _MismatchError as error:
        reason, message = error.args
        return Replay(status="mismatch", reason=reason, message=message, certificate_sha256=digest)
    except UndecidedError as error:
        return Replay(
            status="unknown", reason=error.reason, message=str(error), certificate_sha256=digest
        )
    message = f"a fresh verification of {loaded.graph_id} gives the certified contracts"
    if ignored := dict.fromkeys(claims.ignored_codes):
        message += f"; its source ignored {', '.join(map(quote, ignored))}"
    if given is None and (claims.source_sha256 is not None or claims.model):
        kind = "source" if claims.source_sha256 is not None else "model"
        message += f"; its {kind} was not given, so it is not checked"
    elif isinstance(given, Graph) and claims.source_sha256 is not None:
        message += "; only its graph was given, so its source is not checked"
    elif isinstance(given, Result) and claims.source_sha256 is None:
        message += "; it pins only the graph, so issue it again to notice every edit"
    return Replay(status="reproduced", reason=None, message=message, certificate_sha256=digest)


def _read(certificate: object) -> tuple[str, bytes]:
    if isinstance(certificate, str | os.PathLike):
        return os.fspath(certificate), read_file(Path(certificate), certificates.MAX_BYTES)
    data = certificate.data if isinstance(certificate, Certificate) else certificate
    if not isinstance(data, bytes):
        raise CertificateError(
            f"expected a certificate, bytes or a path, not {type(data).__name__}"
        )
    return _UNNAMED, data


def _decode(name: str, data: bytes) -> Claims:
    try:
        return decode_claims(data)
    except CertificateError as error:
        raise CertificateError(f"{name}: {error}") from None


def _require(
    reason: str, what: str, actual: object, claimed: object, source: str = "the certificate"
) -> None:
    if actual != claimed:
        raise _MismatchError(
            reason, f"{what} is {quote(actual)}, but {source} has {quote(claimed)}"
        )


def _check_issue(claims: Claims, registry: Registry) -> None:
    digest = claims.digest()
    _require("result-digest", "the digest of the claims", digest, claims.result_sha256)
    what = "the fingerprint of the registry, with your own units,"
    _require("registry", what, registry.sha256, claims.registry["sha256"])
    _require("registry", "the registry version", registry.version, claims.registry["version"])


def _graph_to_check(
    name: str, claims: Claims, given: Graph | Result | None, registry: Registry
) -> Graph:
    """Return the graph whose contracts are claimed, if what was given is its source."""
    if isinstance(given, Graph):
        if claims.model:
            _check_model(claims.model, given)
        return given
    if given is not None:
        _check_source(name, claims, given)
        if given.graph.sha256 == claims.graph["sha256"]:
            return given.graph
    if "document" not in claims.written:
        raise CertificateError(
            f"{name}: it does not carry its graph, so give its source or its graph"
        )
    try:
        carried = decode_graph(claims.written["document"], registry=registry)
    except GraphError as error:
        raise CertificateError(f"{name}: document: {error}") from None
    if given is not None:
        _check_reading(claims, carried, given)
    return carried


def _check_source(name: str, claims: Claims, fresh: Result) -> None:
    if claims.model:
        _check_model(claims.model, fresh.graph)
    function = f"{fresh.place.path}:{fresh.graph.graph_id}" if fresh.place else "SOURCE"
    target = "PATH" if name == _UNNAMED else name
    command = shlex.join(["unitsentinel", "verify", function, "--certificate", target])
    again = f"to issue it again, remove it and run `{command}`"
    reason = "source" if fresh.graph.sha256 == claims.graph["sha256"] else "graph"
    if claims.source_sha256 is not None and fresh.source_digest:
        if fresh.source_digest() != claims.source_sha256:
            change = "or something that it uses, has been edited"
            raise _MismatchError(reason, f"{function}, {change}; {again}")
    elif reason == "graph":
        change = "has changed, or this version reads it differently"
        raise _MismatchError(reason, f"{function} {change}; {again}")


def _check_reading(claims: Claims, carried: Graph, fresh: Result) -> None:
    """The same source may give another graph, after a rename or in another version."""
    if not fresh:
        raise _MismatchError("verdict", f"read afresh, it is {fresh.status}: {fresh.message}")
    claimed = _claimed_units(claims, carried.registry)
    for port in (*carried.inputs, *carried.outputs):
        if port in fresh.units and port in claimed and fresh.units[port] != claimed[port]:
            raise _MismatchError(
                "contracts", f"`{port}` is {fresh.units[port]}, not {claimed[port]}"
            )


def _check_bindings(claims: Claims, graph: Graph, strict_toolchain: bool) -> None:
    for key, actual in sorted(certificates.graph_binding(graph).items(), reverse=True):
        _require("graph", f"the graph's {key}", actual, claims.graph[key])
    if "document" in claims.written:
        _require(
            "graph",
            "the digest of the carried graph",
            sha256(claims.written["document"]),
            graph.sha256,
        )
    if strict_toolchain:
        for key, actual in certificates.TOOLCHAIN.items():
            _require("toolchain", f"this {key}", actual, claims.toolchain[key])
    if claims.written["constraints"] != certificates.written_constraints(graph):
        raise _MismatchError("constraints", "the listed constraints are not the graph's")


def _check_model(claimed: Mapping[str, object], graph: Graph) -> None:
    if graph.origin is None:
        raise _MismatchError("model", "the certificate binds a model's bytes, so give that model")
    digests = graph.origin.digests()
    _require("model", "the model's sha256", digests["sha256"], claimed["sha256"])
    if digests != claimed:
        raise _MismatchError("model", "the model's external data is not what was certified")


def _check_contracts(claims: Claims, graph: Graph, limits: Limits) -> None:
    if claims.value_ids != [it.value_id for it in graph.values]:
        raise _MismatchError("contracts", "the contracts are not one for each value, in order")
    units = _claimed_units(claims, graph.registry)
    if fault := recheck(graph, units):
        raise _MismatchError("contracts", f"the contracts break the rules: {fault}")
    fresh = verify_graph(graph, limits)
    if fresh.status is Status.UNKNOWN:
        raise UndecidedError(str(fresh.reason), fresh.message)
    if not fresh:
        raise _MismatchError("verdict", f"verified afresh, it is {fresh.status}: {fresh.message}")
    for value_id, unit in fresh.units.items():
        if unit != units[value_id]:
            raise _MismatchError("contracts", f"`{value_id}` is {unit}, not {units[value_id]}")
    if claims.written["assumptions"] != certificates.written_assumptions(fresh):
        raise _MismatchError("assumptions", "the listed assumptions are not the graph's")


def _claimed_units(claims: Claims, registry: Registry) -> dict[str, Unit]:
    read: dict[StatedUnit, Unit] = {}
    units = {}
    for value_id, stated in zip(claims.value_ids, claims.units, strict=True):
        if stated not in read:
            read[stated] = _claimed_unit(value_id, stated, registry)
        units[value_id] = read[stated]
    return units


def _claimed_unit(value_id: str, stated: StatedUnit, registry: Registry) -> Unit:
    """Read a contract's unit from its text, and hold its four parts to that."""
    try:
        unit = registry.unit(stated.text)
    except UnitError as error:
        raise _MismatchError("contracts", f"the contract of `{value_id}`: {error}") from None
    claimed = stated._asdict() | {"dimension": list(stated.dimension)}
    for key, part in unit_parts(unit).items():
        _require("contracts", f"the {key} of `{value_id}`'s unit", part, claimed[key])
    return unit
