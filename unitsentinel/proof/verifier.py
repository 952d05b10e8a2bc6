"""The solver's answer becomes a verdict here, and `verified` only after the re-check."""

import functools
from collections.abc import Mapping

from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.base.memory import collector_paused
from unitsentinel.graph.model import Graph
from unitsentinel.graph.parts import Node
from unitsentinel.proof.recheck import recheck
from unitsentinel.result import Note, Result, Status
from unitsentinel.solver.solve import Conflict, Gap, solve
from unitsentinel.units.unit import Unit

_MOST_NAMED = 5
_ASSUMING = ("assume", "rescale", "shift", "scaler", "fitted")


@collector_paused()
def verify_graph(graph: Graph, limits: Limits) -> Result:
    result = functools.partial(Result, graph=graph, limits=limits)
    budget = Budget(limits)
    try:
        outcome = solve(graph, budget)
        if isinstance(outcome, Conflict):
            explanation = outcome.explanation
            return result(
                status=Status.CONFLICT,
                message=explanation.message,
                hint=explanation.hint,
                core=tuple(sorted(explanation.sentences)),
                core_minimal=outcome.minimal,
                explanation=explanation.sentences,
                partial_units=explanation.units,
            )
        if isinstance(outcome, Gap):
            message = _request(outcome.suggestions)
            return result(
                status=Status.UNDERCONSTRAINED, message=message, suggestions=outcome.suggestions
            )
        if fault := recheck(graph, outcome.units):
            raise UndecidedError("recheck-failed", f"the solver's answer was rejected: {fault}")
        budget.check()
    except UndecidedError as error:
        return result(status=Status.UNKNOWN, message=str(error), reason=error.reason)
    return result(
        status=Status.VERIFIED,
        message="every value has exactly one unit that fits",
        units=outcome.units,
        assumptions=_assumptions(graph, outcome.units),
    )


def _request(suggestions: tuple[str, ...]) -> str:
    names = ", ".join(f"`{value_id}`" for value_id in suggestions[:_MOST_NAMED])
    rest = len(suggestions) - _MOST_NAMED
    return f"declare a unit for {names}" + (f" and {rest:,} more" if rest > 0 else "")


def _assumptions(graph: Graph, units: Mapping[str, Unit]) -> tuple[Note, ...]:
    return tuple(_note(it, units) for it in graph.nodes if it.operation in _ASSUMING)


def _note(node: Node, units: Mapping[str, Unit]) -> Note:
    name, unit = node.output, units[node.output]
    before = [units[operand] for operand in node.inputs]
    if node.operation == "assume":
        computed = "".join(f", though it is computed as {it}" for it in before)
        return Note("assumed-unit", name, f"`{name}` is taken to be {unit}{computed}")
    if node.operation in ("rescale", "shift"):
        return Note("conversion", name, f"`{name}` converts {before[0]} to {unit}")
    fed = [f"`{operand}` in {units[operand]}" for operand in node.inputs[:_MOST_NAMED]]
    rest = len(before) - _MOST_NAMED
    listed = ", ".join(fed) + (f" and {rest:,} more" if rest > 0 else "")
    return Note("fitted", name, f"`{name}` was fitted to {listed or 'nothing'}")
