"""Loops in which a value may be meant to have another unit in a later round.

The check holds all rounds to the same units, so a conflict in such a value proves no bug.
"""

import ast
import enum
from collections.abc import Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import integer
from unitsentinel.frontends.python.interpreter.widening import Widening
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.ir.arithmetic import COUNT
from unitsentinel.ir.origins import behind, original
from unitsentinel.ir.values import Op, Unknown

_HIGHEST_ORDER = 4


class Rounds(enum.Enum):
    ANY = enum.auto()
    """Their number is free, so no dimension can depend on it."""
    FEW = enum.auto()
    """A helper's argument limits them to a few, as the order of a derivative does."""
    OF_ENTRIES = enum.auto()
    """There is one for each entry of a list, whose length the code may know."""
    IN_PHASES = enum.auto()
    """Each tests a variable that an earlier one has set to a text, as a state machine does."""


def rounds_of(frame: Frame, loop: ast.For | ast.AsyncFor | ast.While) -> Rounds:
    head = loop.test if isinstance(loop, ast.While) else loop.iter
    names = {it.id for it in ast.walk(head) if isinstance(it, ast.Name)}
    if any(0 < (integer(frame.get(it)) or 0) <= _HIGHEST_ORDER for it in names & frame.env.modes):
        return Rounds.FEW
    if _has_phases(loop):
        return Rounds.IN_PHASES
    return Rounds.ANY if isinstance(loop, ast.While) or "range" in names else Rounds.OF_ENTRIES


def _has_phases(loop: ast.stmt) -> bool:
    named, tested = set(), set()
    for node in ast.walk(loop):
        match node:
            case ast.Assign([target], value):
                parts = (getattr(it, "elts", [it]) for it in (target, value))
                for name, text in zip(*parts, strict=False):
                    if isinstance(name, ast.Name) and isinstance(getattr(text, "value", 0), str):
                        named.add(name.id)
            case ast.If(ast.Compare(ast.Name(phase))) | ast.Match(ast.Name(phase)):
                tested.add(phase)
    return not named.isdisjoint(tested)


def doubt_rounds(ops: Sequence[Op], widening: Widening, rounds: Rounds, site: At) -> None:
    """Doubt the joins, among a loop's ops, of each value at its head that may change by design."""
    heads = widening.tied
    growing = {Rounds.FEW: heads, Rounds.OF_ENTRIES: widening.products}.get(rounds, set())
    joins = [op for op in ops if op.operation == "equate"]
    reasons = dict.fromkeys(growing, Reason.GROWING)
    if rounds is Rounds.IN_PHASES:
        reasons = dict.fromkeys((*heads, *joins), Reason.BY_PHASE)
    for join in joins:
        for changed in filter(_is_in_one_round, map(original, join.operands)):
            given = set(map(original, changed.operands))
            carried = (it for it in join.operands if it in heads and original(it) in given)
            reasons |= dict.fromkeys(carried, Reason.BY_ROUND)
    for join in joins if reasons else ():
        if reason := next((reasons[it] for it in join.operands if it in reasons), None):
            join.doubt = join.doubt or Unknown(reason, site)


def _is_in_one_round(op: Op) -> bool:
    """Return whether it is a conversion under a test such as `if i == 0:`."""
    test = op.condition.test if op.factor and op.condition and op.condition.holds else None
    if test is None or test.operation != "compare" or test.attribute != "==":
        return False
    return all(it.number or it.attribute == COUNT for it in behind([test]) if not it.operands)
