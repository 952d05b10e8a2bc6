"""The solver's answer becomes a verdict here, and `verified` only after the re-check."""

import functools
from collections.abc import Mapping

from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.base.memory import collector_paused
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Note
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.diagnostics.wording import GraphWording, out_of_range
from unitsentinel.graph.model import Graph
from unitsentinel.graph.parts import Node
from unitsentinel.proof.recheck import recheck
from unitsentinel.proof.result import Result
from unitsentinel.solver.solve import Conflict, Gap, OutOfRangeError, solve
from unitsentinel.units.unit import Unit

_MOST_NAMED = 5
_ASSUMING = ("assume", "rescale", "shift", "scaler", "fitted")


@collector_paused()
def verify_graph(graph: Graph, limits: Limits, budget: Budget | None = None) -> Result:
    """Return the verdict. A caller that tries several graphs gives one `budget` for them all."""
    result = functools.partial(Result, graph=graph, limits=limits)
    budget = budget or Budget(limits)
    try:
        outcome = solve(graph, budget)
        if isinstance(outcome, Conflict):
            wording = GraphWording(outcome.explanation)
            hint, sentences = wording.hint(), wording.sentences()
            return result(
                status=Status.CONFLICT,
                message=str(wording.message()),
                hint=str(hint) if hint else None,
                core=tuple(sorted(sentences)),
                core_minimal=outcome.minimal,
                explanation=sentences,
                partial_units=outcome.explanation.units(),
                conflict=outcome.explanation,
            )
        if isinstance(outcome, Gap):
            names = _listed([f"`{value_id}`" for value_id in outcome.suggestions])
            message = str(messages.DECLARE_UNIT(names=names))
            return result(
                status=Status.UNDERCONSTRAINED, message=message, suggestions=outcome.suggestions
            )
        if fault := recheck(graph, outcome.units):
            raise UndecidedError("recheck-failed", f"the solver's answer was rejected: {fault}")
        budget.check()
    except OutOfRangeError as error:
        return result(
            status=Status.UNKNOWN,
            message=str(out_of_range(error.reason, f"`{error.value_id}`")),
            reason=error.reason,
            out_of_range=error.value_id,
        )
    except UndecidedError as error:
        return result(status=Status.UNKNOWN, message=str(error), reason=error.reason)
    return result(
        status=Status.VERIFIED,
        message=str(messages.VERIFIED()),
        units=outcome.units,
        assumptions=_assumptions(graph, outcome.units),
    )


def _listed(items: list[str]) -> str:
    rest = len(items) - _MOST_NAMED
    return ", ".join(items[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def _assumptions(graph: Graph, units: Mapping[str, Unit]) -> tuple[Note, ...]:
    return tuple(_note(node, units) for node in graph.nodes if node.operation in _ASSUMING)


def _note(node: Node, units: Mapping[str, Unit]) -> Note:
    subject, unit = f"`{node.output}`", units[node.output]
    if node.operation == "assume":
        claim = messages.TAKEN_TO_BE(subject=subject, unit=unit)
        if node.inputs:
            claim = messages.THOUGH_COMPUTED(claim=claim, unit=units[node.inputs[0]])
        return Note(codes.ASSUMED_UNIT, node.output, claim)
    if node.operation in ("rescale", "shift"):
        claim = messages.CONVERTS(subject=subject, before=units[node.inputs[0]], after=unit)
        return Note(codes.CONVERSION, node.output, claim)
    inputs = _listed([f"`{operand}` in {units[operand]}" for operand in node.inputs])
    claim = messages.FITTED_TO(subject=subject, inputs=inputs or "nothing")
    return Note(codes.FITTED, node.output, claim)
