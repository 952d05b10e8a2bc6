"""One side of a comparison, and the digest by which a plan pins it."""

import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from unitsentinel.base.budgets import SPENT, Limits
from unitsentinel.base.canonical import dumps, sha256
from unitsentinel.base.errors import FileError, MismatchError
from unitsentinel.base.files import read_file
from unitsentinel.comparing.plan import SIDES, Plan, check_coverage, parts
from unitsentinel.frontends.python.fingerprints.digest import fingerprint
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.syntax import parameters
from unitsentinel.graph.codec import read_graph
from unitsentinel.graph.model import MAX_BYTES, Graph, units_of
from unitsentinel.proof.result import Result
from unitsentinel.session.loading import Source, function_of, is_graph_file, opened, result_of
from unitsentinel.units.registry import Registry


class Opened(NamedTuple):
    graph: Graph
    digest: str
    """It changes with every edit that can change a number."""
    result: Result | None = None
    """Reading a function or a model verifies it."""
    function: Definition | None = None

    @property
    def parameters(self) -> list[str]:
        return [it.arg for it in parameters(self.function.arguments)] if self.function else []

    @property
    def is_spent(self) -> bool:
        return self.result is not None and self.result.reason in SPENT


def open_source(
    source: Source,
    registry: Registry,
    limits: Limits,
    check_bytes: Callable[[str], None] = lambda _: None,
) -> Opened:
    """`check_bytes` gets the digest of a graph file's bytes, before they are decoded."""
    if isinstance(source, str | os.PathLike) and is_graph_file(source):
        path = Path(source)
        check_bytes(digest := sha256(read_file(path, MAX_BYTES)))
        graph = read_graph(path, registry, canonical=False)
        if digest not in (graph.sha256, sha256(read_file(path, MAX_BYTES))):
            raise FileError(f"{path}: changed while it was being read")
        return Opened(graph, digest)
    if function := function_of(source):
        result = result_of(function, registry, limits, whole=True)
        # A docstring or a comment may declare a unit, and the source's digest leaves those out.
        claims = [fingerprint(function).digest, _declared_units(result.graph)]
        return Opened(result.graph, sha256(dumps(claims)), result, function)
    loaded = opened(source, registry, limits)
    if isinstance(loaded, Graph):
        return Opened(loaded, loaded.sha256)
    assert loaded.graph.origin is not None
    claims = [loaded.graph.sha256, loaded.graph.origin.digests()]
    return Opened(loaded.graph, sha256(dumps(claims)), loaded)


def _declared_units(graph: Graph) -> dict[str, str]:
    ports, meanings = {*graph.inputs, *graph.outputs}, units_of(graph)
    declared = (it for it in graph.values if it.value_id in ports and it.unit)
    return {it.value_id: meanings[it.unit or ""].text for it in declared}


def open_planned(
    plan: Plan, side: str, sources: Sequence[Source], registry: Registry, limits: Limits
) -> Opened:
    """Return one side, or raise an error if it is not what the plan pins."""
    planned, source = plan.digests[side], sources[SIDES.index(side)]

    def check(digest: str, change: str = "has changed") -> None:
        if digest != planned:
            raise MismatchError(
                f"{side} {change}: its digest is {digest}, but the plan has {planned}; "
                f"{_again(plan, sources)}, and compare will say whether they still agree"
            )

    loaded = open_source(source, registry, limits, check)
    if loaded.is_spent:
        return loaded
    if plan.pins_sources or loaded.result is None:
        check(loaded.digest)
    elif loaded.function:
        check(loaded.graph.sha256, "has changed, or this version reads its source differently")
    else:
        check(loaded.graph.sha256)
    check_coverage(plan, side, loaded.graph)
    return loaded


def _again(plan: Plan, sources: Sequence[Source]) -> str:
    paths = [os.fspath(it) for it in sources if isinstance(it, str | os.PathLike)]
    if len(paths) < len(SIDES):
        return "draft the plan again"
    renames = dict(plan.renames)
    for ours, theirs in () if plan.pins_sources else plan.bindings:
        if ours and theirs and ours.value_id != theirs.value_id:
            (first, entry), (second, other) = parts(ours.value_id), parts(theirs.value_id)
            renames |= {first: second} if entry == other else {ours.value_id: theirs.value_id}
    options = [word for pair in renames.items() for word in ("--map", "=".join(pair))]
    options += [word for name in plan.accepted for word in ("--accept", name)]
    return f"draft it again with `{shlex.join(['unitsentinel', 'plan', *paths, *options])} -o PLAN`"
