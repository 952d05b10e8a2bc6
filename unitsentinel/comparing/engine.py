"""A comparison, check by check. Nothing is decoded before its digest is known to be right."""

import codecs
import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.base.canonical import is_digest, sha256
from unitsentinel.base.errors import MismatchError, PlanError, quote
from unitsentinel.base.files import read_file
from unitsentinel.base.memory import collector_paused
from unitsentinel.base.version import __version__
from unitsentinel.comparing.findings import Findings
from unitsentinel.comparing.plan import MAX_BYTES, SIDES, Plan, decode_plan, draft_plan
from unitsentinel.comparing.record import CODES, Comparison, Scope, Side
from unitsentinel.comparing.sources import Opened, open_planned, open_source
from unitsentinel.proof.verifier import verify_graph
from unitsentinel.session.loading import Source, registry_of
from unitsentinel.units.registry import Registry

_RESAVED = "; an editor or a hook has added a final newline or a byte-order mark"
_AGREEMENT = {
    "computation": "computes the same as",
    "model-input": "gives its model the features of",
    "normalizations": "has the inputs, outputs and normalizations of",
}


def shared_registry(sources: Sequence[Source], given: Registry | None) -> Registry:
    training, serving = (registry_of(it, given) for it in sources)
    if training != serving:
        raise PlanError("training and serving define different units of their own; share one table")
    return training


def plan_for(
    sources: Sequence[Source],
    renames: Mapping[str, str],
    accepted: Sequence[str],
    registry: Registry,
    limits: Limits,
) -> tuple[Plan, list[Opened]]:
    """Return a fresh plan, and the two sides as they were read for it."""
    if isinstance(accepted, str) or not all(isinstance(it, str) for it in accepted):
        raise PlanError(f"`accept` is a list of the names of differences, not {quote(accepted)}")
    sides = [open_source(it, registry, limits) for it in sources]
    graphs, digests = [it.graph for it in sides], [it.digest for it in sides]
    return draft_plan(graphs, digests, renames, accepted, [it.parameters for it in sides]), sides


def read_plan(plan: object, pin: str | None) -> Plan:
    if pin is not None and not is_digest(pin):
        raise PlanError(f"a SHA-256 digest is 64 hex digits, not {quote(pin)}")
    name, data = "the plan", plan.data if isinstance(plan, Plan) else plan
    if isinstance(plan, str | os.PathLike):
        name, data = os.fspath(plan), read_file(Path(plan), MAX_BYTES)
    if not isinstance(data, bytes):
        raise PlanError(f"expected a plan, bytes or a path, not {type(plan).__name__}")
    if pin is not None and sha256(data) != pin.lower():
        is_resaved = sha256(data.removeprefix(codecs.BOM_UTF8).strip()) == pin.lower()
        cause = _RESAVED if is_resaved else ""
        raise MismatchError(f"the digest of {name} is {sha256(data)}, but the pin has {pin}{cause}")
    return decode_plan(data, name)


def open_under(
    plan: Plan, sources: Sequence[Source], registry: Registry, limits: Limits
) -> list[Opened]:
    """Return the two sides, which must be what the plan pins."""
    registry = registry.as_recorded(planned := plan.digests["registry"])
    if registry.sha256 != planned:
        raise MismatchError(f"the registry is {registry.sha256}, but the plan has {planned}")
    return [open_planned(plan, side, sources, registry, limits) for side in SIDES]


@collector_paused()
def compare_sides(sides: Sequence[Opened], plan: Plan, scope: Scope, limits: Limits) -> Comparison:
    if scope == "model-input" and not all(it.function for it in sides):
        raise PlanError("the scope 'model-input' compares two Python functions")
    results = [verify_graph(it.graph, limits) if it.result is None else it.result for it in sides]
    training, serving = (
        Side(it.graph.graph_id, it.graph.sha256, it.status.value) for it in results
    )
    outcome = functools.partial(
        Comparison,
        scope=scope,
        training=training,
        serving=serving,
        plan_sha256=plan.sha256,
        registry_sha256=plan.digests["registry"],
        limits=limits,
        verifier=__version__,
    )
    try:
        for side, result in zip(SIDES, results, strict=True):
            if not result:
                where = f"{result.findings[0].place}: " if result.findings else ""
                raise UndecidedError(
                    f"{side}-{result.status}",
                    f"{side} is not verified: {result.status}: {where}{result.message}",
                )
        findings = Findings(sides, results, plan, scope, Budget(limits))
    except UndecidedError as error:
        return outcome(status="indeterminate", reason=error.reason, message=str(error))
    lists = functools.partial(
        outcome, accepted=tuple(findings.accepted), assumptions=tuple(findings.assumptions)
    )
    if findings.doubts and not findings.drifts:
        return lists(
            status="indeterminate",
            reason="unseen-difference",
            message=findings.doubts[0],
            warnings=(*findings.doubts[1:], *findings.warnings),
        )
    verb = "differs from" if findings.drifts else _AGREEMENT[scope]
    return lists(
        status="drift" if findings.drifts else "compatible",
        message=f"serving (`{serving.graph_id}`) {verb} training (`{training.graph_id}`)",
        drifts=tuple(sorted(findings.drifts, key=lambda it: CODES.index(it.code))),
        warnings=(*findings.doubts, *findings.warnings),
    )
