"""A comparison, check by check. Nothing is decoded before its digest is known to be right."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from unitsentinel.canonical import is_digest, sha256
from unitsentinel.comparing import interface, options
from unitsentinel.comparing.lineage import Lineages
from unitsentinel.comparing.plan import (
    MAX_BYTES,
    SIDES,
    Plan,
    check_coverage,
    decode_plan,
    draft_plan,
)
from unitsentinel.comparing.record import CODES, Comparison, Drift, Side
from unitsentinel.errors import GraphError, MismatchError, PlanError, quote
from unitsentinel.files import read_file
from unitsentinel.graph.model import Graph
from unitsentinel.limits import SPENT, Limits, Meter, UndecidedError
from unitsentinel.loading import Source, function_of, is_graph_file, opened, registry_of
from unitsentinel.memory import collector_paused
from unitsentinel.proof.verifier import verify_graph
from unitsentinel.result import Result
from unitsentinel.units.registry import Registry
from unitsentinel.version import __version__

_AGAIN = "if the change is meant, draft the plan again"


def shared_registry(sources: Sequence[Source], given: Registry | None) -> Registry:
    training, serving = (registry_of(it, given) for it in sources)
    if training != serving:
        raise PlanError("training and serving define different units of their own; share one table")
    return training


def plan_for(
    sources: Sequence[Source], renames: Mapping[str, str], registry: Registry, limits: Limits
) -> Plan:
    training, serving = (_graph(opened(it, registry, limits, whole=True)) for it in sources)
    return draft_plan(training, serving, renames)


def read_plan(plan: object, pin: str | None) -> Plan:
    if pin is not None and not is_digest(pin):
        raise PlanError(f"a SHA-256 digest is 64 hex digits, not {quote(pin)}")
    name, data = "the plan", plan.data if isinstance(plan, Plan) else plan
    if isinstance(plan, str | os.PathLike):
        name, data = os.fspath(plan), read_file(Path(plan), MAX_BYTES)
    if not isinstance(data, bytes):
        raise PlanError(f"expected a plan, bytes or a path, not {type(plan).__name__}")
    if pin is not None and sha256(data) != pin.lower():
        raise MismatchError(f"the digest of {name} is {sha256(data)}, but the pin has {pin}")
    return decode_plan(data, name)


@collector_paused()
def compare_sources(
    sources: Sequence[Source], plan: Plan | Mapping[str, str], registry: Registry, limits: Limits
) -> Comparison:
    """In place of a plan, `plan` may be the names to map in a fresh one."""
    if isinstance(plan, Plan):
        if registry.sha256 != (planned := plan.digests["registry"]):
            raise MismatchError(f"the registry is {registry.sha256}, but the plan has {planned}")
        found = [
            _planned(plan, side, it, registry, limits)
            for side, it in zip(SIDES, sources, strict=True)
        ]
    else:
        found = [opened(it, registry, limits, whole=True) for it in sources]
        plan = draft_plan(_graph(found[0]), _graph(found[1]), plan)
    results = [verify_graph(it, limits) if isinstance(it, Graph) else it for it in found]
    training, serving = (
        Side(it.graph.graph_id, it.graph.sha256, it.status.value) for it in results
    )
    outcome = functools.partial(
        Comparison,
        training=training,
        serving=serving,
        plan_sha256=plan.sha256,
        registry_sha256=registry.sha256,
        limits=limits,
        verifier=__version__,
    )
    try:
        for side, result in zip(SIDES, results, strict=True):
            if not result:
                raise UndecidedError(
                    f"{side}-{result.status}",
                    f"{side} is not verified: {result.status}: {result.message}",
                )
        drifts, warnings, assumptions = _findings(sources, results, plan, Meter(limits))
    except UndecidedError as error:
        return outcome(status="indeterminate", reason=error.reason, message=str(error))
    verb = "differs from" if drifts else "has the inputs, outputs and normalizations of"
    return outcome(
        status="drift" if drifts else "compatible",
        message=f"serving (`{serving.graph_id}`) {verb} training (`{training.graph_id}`)",
        drifts=tuple(sorted(drifts, key=lambda it: CODES.index(it.code))),
        warnings=tuple(warnings),
        assumptions=tuple(assumptions),
    )


def _findings(
    sources: Sequence[Source], results: Sequence[Result], plan: Plan, meter: Meter
) -> tuple[list[Drift], list[str], Iterator[str]]:
    """Drifts, warnings and assumptions. With no drift, a change out of sight leaves no verdict."""
    lineages = Lineages(results, plan.bindings, meter)
    ours, theirs = map(interface.contracts, results)
    drifts = [
        drift
        for it in plan.bindings
        for drift in interface.drifts(
            it, it.training and ours[it.training], it.serving and theirs[it.serving]
        )
    ]
    drifts += lineages.drifts
    changed, lone = _options(sources, results[0].graph.registry, plan, meter)
    changed += lineages.changed_tests()
    if changed and not drifts:
        more = f" (and {len(changed) - 1} more)" * (len(changed) > 1)
        raise UndecidedError(
            "unseen-difference",
            f"{changed[0]}{more}; what that does to the outputs is not followed",
        )
    return drifts, [*lineages.warnings, *changed, *lone], lineages.assumptions()


def _options(
    sources: Sequence[Source], registry: Registry, plan: Plan, meter: Meter
) -> tuple[list[str], list[str]]:
    functions = list(map(function_of, sources))
    if not any(functions):
        return [], []
    renames = {ours.value_id: theirs.value_id for ours, theirs in plan.bindings if ours and theirs}
    try:
        found = [
            options.options_of(it, registry, names, meter) if it else {}
            for it, names in zip(functions, (renames, {}), strict=True)
        ]
    except RecursionError:
        raise UndecidedError("nesting", "it is nested too deeply to compare") from None
    return options.differences(found)


def _graph(found: Graph | Result) -> Graph:
    return found if isinstance(found, Graph) else found.graph


def _planned(
    plan: Plan, side: str, source: Source, registry: Registry, limits: Limits
) -> Graph | Result:
    """A graph file may be laid out in any way, so its digest is that of its canonical bytes."""
    try:
        found = opened(source, registry, limits, whole=True)
    except GraphError as error:
        if is_graph_file(source):
            raise MismatchError(f"{side} is not the graph that the plan binds: {error}") from None
        raise
    if isinstance(found, Result) and found.reason in SPENT:
        return found
    if (digest := _graph(found).sha256) != plan.digests[side]:
        raise MismatchError(
            f"the {side} graph is {digest}, but the plan has {plan.digests[side]}; {_AGAIN}"
        )
    check_coverage(plan, side, _graph(found))
    return found
