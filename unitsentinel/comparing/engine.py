"""A comparison, check by check. Nothing is decoded before its digest is known to be right."""

import codecs
import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from unitsentinel.base.budgets import SPENT, Budget, Limits, UndecidedError
from unitsentinel.base.canonical import is_digest, sha256
from unitsentinel.base.errors import FileError, MismatchError, PlanError, quote
from unitsentinel.base.files import read_file
from unitsentinel.base.memory import collector_paused
from unitsentinel.base.version import __version__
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
from unitsentinel.frontends.python.checker import Checker
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.graph.codec import read_graph
from unitsentinel.graph.model import MAX_BYTES as MAX_GRAPH_BYTES
from unitsentinel.graph.model import Graph
from unitsentinel.proof.result import Result
from unitsentinel.proof.verifier import verify_graph
from unitsentinel.session.loading import Source, function_of, is_graph_file, opened, registry_of
from unitsentinel.units.registry import Registry

_AGAIN = "draft the plan again, and compare will say whether they still agree"


class _Opened(NamedTuple):
    graph: Graph
    digest: str
    result: Result | None
    """Reading a function or a model verifies it."""


def shared_registry(sources: Sequence[Source], given: Registry | None) -> Registry:
    training, serving = (registry_of(it, given) for it in sources)
    if training != serving:
        raise PlanError("training and serving define different units of their own; share one table")
    return training


def plan_for(
    sources: Sequence[Source], renames: Mapping[str, str], registry: Registry, limits: Limits
) -> Plan:
    return _drafted([_opened(it, registry, limits) for it in sources], renames)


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
        cause = "; an editor or a hook has added a final newline or a byte-order mark" * is_resaved
        raise MismatchError(f"the digest of {name} is {sha256(data)}, but the pin has {pin}{cause}")
    return decode_plan(data, name)


@collector_paused()
def compare_sources(
    sources: Sequence[Source],
    plan: Plan | Mapping[str, str],
    registry: Registry,
    limits: Limits,
    *,
    allow_differences: bool,
) -> Comparison:
    """In place of a plan, `plan` may be the names to map in a fresh one."""
    if isinstance(plan, Plan):
        registry = registry.as_recorded(planned := plan.digests["registry"])
        if registry.sha256 != planned:
            raise MismatchError(f"the registry is {registry.sha256}, but the plan has {planned}")
        found = [
            _planned(plan, side, it, registry, limits)
            for side, it in zip(SIDES, sources, strict=True)
        ]
    else:
        found = [_opened(it, registry, limits) for it in sources]
        plan = _drafted(found, plan)
    results = [verify_graph(it.graph, limits) if it.result is None else it.result for it in found]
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
        drifts, warnings, assumptions = _findings(
            sources, results, plan, Budget(limits), allow_differences=allow_differences
        )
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
    sources: Sequence[Source],
    results: Sequence[Result],
    plan: Plan,
    budget: Budget,
    *,
    allow_differences: bool,
) -> tuple[list[Drift], list[str], Iterator[str]]:
    """Drifts, warnings and assumptions. With no drift, any other change leaves no verdict."""
    lineages = Lineages(results, plan.bindings, budget)
    ours, theirs = map(interface.contracts, results)
    drifts = [
        drift
        for it in plan.bindings
        for drift in interface.drifts(
            it, it.training and ours[it.training], it.serving and theirs[it.serving]
        )
    ]
    drifts += lineages.drifts
    changed, lone = list(lineages.changed_tests()), list[str]()
    if any(functions := list(map(function_of, sources))):
        others, lone = _options(functions, results[0].graph.registry, plan, results[0].limits)
        changed += [*others, *lineages.changed_joins()]
    changed += lineages.warnings
    changed += interface.reordered(plan.bindings, [it.graph for it in results])
    if changed and not drifts and not allow_differences:
        more = f" (and {len(changed) - 1} more)" * (len(changed) > 1)
        raise UndecidedError(
            "unseen-difference",
            f"{changed[0]}{more}; what that does to the outputs is not followed, so make the "
            "sides alike, or pass --allow-differences (`allow_differences=True`) if it is meant",
        )
    return drifts, [*changed, *lone], lineages.assumptions()


def _options(
    functions: Sequence[Definition | None], registry: Registry, plan: Plan, limits: Limits
) -> tuple[list[str], list[str]]:
    renames = {ours.value_id: theirs.value_id for ours, theirs in plan.bindings if ours and theirs}
    checker = Checker(registry, limits, expands=True)
    found = [
        options.options_of(checker.draft(it), names) if it else {}
        for it, names in zip(functions, (renames, {}), strict=True)
    ]
    return options.differences(found)


def _drafted(found: Sequence[_Opened], renames: Mapping[str, str]) -> Plan:
    return draft_plan([it.graph for it in found], [it.digest for it in found], renames)


def _opened(
    source: Source,
    registry: Registry,
    limits: Limits,
    check: Callable[[str], None] = lambda _: None,
) -> _Opened:
    """`check` gets the digest: for a graph file that of its bytes, before they are decoded."""
    if isinstance(source, str | os.PathLike) and is_graph_file(source):
        path = Path(source)
        check(digest := sha256(read_file(path, MAX_GRAPH_BYTES)))
        graph = read_graph(path, registry, canonical=False)
        if digest not in (graph.sha256, sha256(read_file(path, MAX_GRAPH_BYTES))):
            raise FileError(f"{path}: changed while it was being read")
        return _Opened(graph, digest, None)
    found = opened(source, registry, limits, whole=True)
    graph, result = (found, None) if isinstance(found, Graph) else (found.graph, found)
    if not _is_spent(result):
        check(graph.sha256)
    return _Opened(graph, graph.sha256, result)


def _is_spent(result: Result | None) -> bool:
    return result is not None and result.reason in SPENT


def _planned(plan: Plan, side: str, source: Source, registry: Registry, limits: Limits) -> _Opened:
    def check(digest: str) -> None:
        if digest != (planned := plan.digests[side]):
            raise MismatchError(
                f"{side} has changed: its graph is {digest}, but the plan has {planned}; {_AGAIN}"
            )

    found = _opened(source, registry, limits, check)
    if not _is_spent(found.result):
        check_coverage(plan, side, found.graph)
    return found
