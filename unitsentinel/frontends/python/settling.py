"""Judging the ops of one cell, and leaving them fit for later cells to build on.

Later cells use the very same ops, so these are changed in place. One with no known unit is
*lost*: nothing that is computed from it is judged. One that is declared, converted, solved from
its uses or has a long history is *pinned*: it becomes a constant of its unit. A short history is
kept, so that a later cell can still settle how its literals are read.
"""

import weakref
from collections.abc import Collection, Iterator, Sequence

import attrs

from unitsentinel.base.budgets import Budget, Limits
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.messages import Message
from unitsentinel.frontends.python.alternatives import judge_with_alternatives
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.frontends.python.semantics.labels import label_of
from unitsentinel.frontends.verdicts import judge_with_emission
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import needed
from unitsentinel.ir.origins import behind, original
from unitsentinel.ir.quantity_objects import held, is_object
from unitsentinel.ir.values import Op, Site
from unitsentinel.literals.inference import addition
from unitsentinel.proof.result import Result
from unitsentinel.units.naming import Namer
from unitsentinel.units.unit import Unit

_MOST_ROUNDS = 6
_LONGEST_HISTORY = 12
"""In ops, counting one that is used twice as two."""
_LARGEST_COUNT = 100
"""A whole number up to this, such as 24 or 60, may turn out to be a count and no conversion."""
_MASKS = ("compare", "function")
"""An index is known to pick rows by its operation, so these are never pinned."""


class Settler:
    def __init__(self, run: Run, limits: Limits) -> None:
        self._run, self._limits = run, limits
        self._units = weakref.WeakKeyDictionary[Op, Unit]()
        self._declared: dict[Unit, None] = {}
        self.unchecked = weakref.WeakKeyDictionary[Op, Message]()
        """The values with a declared unit that come from a formula with an unknown part."""

    def settle(self, site: Site, *, is_shown: bool) -> list[Result]:
        """Return what is wrong with the draft's ops, and then take them out of it.

        Each round cuts out the ops that it finds fault with, so that no later cell repeats it.
        """
        draft, results = self._run.draft, []
        draft.ops = ops = behind(draft.ops)
        self._declared |= {op.unit: None for op in ops if op.unit}
        for op in ops:
            if op.unit and op.operation == "identity" and (why := why_lost(op.operands[0])):
                self.unchecked[op] = messages.NOT_CHECKED(reason=why)
        for _ in range(_MOST_ROUNDS):
            self._cut_off_the_lost(ops)
            result = self._judged(site)
            if result is None or not result.findings:
                break
            if shown := tuple(it for it in result.findings if it.level in ("conflict", "warning")):
                in_order = sorted(shown, key=lambda it: (it.place.path, it.place.line))
                results.append(attrs.evolve(result, findings=tuple(in_order)))
            if not self._cut_out(result, ops, is_shown=is_shown) or result:
                break
        self._shorten(ops)
        for op in ops:
            op.optional, op.condition = True, None
        draft.ops = []
        return results

    def unit_of(self, op: Op, site: Site) -> Unit | None:
        """Return the unit of a value that a settled cell has left."""
        source = original(op)
        if not (op in self._units or source in self._units or source.unit or why_lost(source)):
            self._run.draft.op("identity", (op,), site)
            self.settle(site, is_shown=False)
        unit = None if why_lost(op) else self._units.get(op, self._units.get(source, source.unit))
        if unit is None or unit.text[0] not in "(0123456789":
            return unit
        # A unit with a factor in its name, such as 10000 m², may have one from another cell.
        return Namer(self._run.draft.registry, reversed(self._declared)).name(unit)

    def _judged(self, site: Site) -> Result | None:
        draft, limits = self._run.draft, self._limits
        if not any(op.operands for op in needed(draft)):
            return None
        result, emission = judge_with_emission(draft, site, limits, Budget(limits))
        if result.conflict and any(map(_has_another_reading, draft.ops)):
            if (result := judge_with_alternatives(draft, site, limits)).conflict:
                return result
            self._cut_off_the_lost(draft.ops)
            result, emission = judge_with_emission(draft, site, limits, Budget(limits))
        if emission and not result.conflict:
            units = result.units or result.partial_units
            self._units.update({op: units[it] for op, it in emission.id_of.items() if it in units})
        return result

    def _cut_off_the_lost(self, ops: Sequence[Op]) -> None:
        for op in ops:
            if why := next(filter(None, map(why_lost, (op, *op.operands))), None):
                self._lose(op, why)

    def _cut_out(self, result: Result, ops: Sequence[Op], *, is_shown: bool) -> bool:
        """Return whether any op was found at the place of a finding."""
        cut = [(op, it) for it in result.findings for op in _at(it, ops)]
        for op, finding in cut:
            if finding.level == "warning" or finding.code == codes.CONVERTED_TWICE:
                self._pin(op)
            else:
                is_cited = is_shown and finding.level == "conflict"
                why = messages.FROM_A_CONFLICT(place=finding.place) if is_cited else finding.claim
                self._lose(op, why)
        return bool(cut)

    def _shorten(self, ops: Sequence[Op]) -> None:
        sizes: dict[Op, int] = {}
        undeclared = set[Op]()
        for op in ops:
            sizes[op] = 1 + sum(sizes[it] for it in op.operands)
            is_declared = op.unit and op.operation in ("identity", "assume")
            is_long = sizes[op] > _LONGEST_HISTORY and op.operation not in _MASKS
            if not op.unit and undeclared.issuperset(op.operands):
                undeclared.add(op)
            if is_declared or is_long or self._has_converted(op) or self._is_solved(op, undeclared):
                undeclared.discard(op)
                self._pin(op)
                sizes[op] = 1

    def _is_solved(self, op: Op, undeclared: Collection[Op]) -> bool:
        """A fitted parameter has its unit from its uses, which no later cell's graph holds."""
        is_literal = op.number is not None and not op.operands
        return op in undeclared and op in self._units and not (is_literal or op.operation in _MASKS)

    def _has_converted(self, op: Op) -> bool:
        """A conversion stands, so that a later cell which forgets it is the one at fault."""
        if op.factor and op.factor.size % 1 == 0 and op.factor.size <= _LARGEST_COUNT:
            return False
        values = [it for it in op.operands if it.unit or not it.number]
        if len(values) != 1 or not (op.factor or addition(op)):
            return False
        before, after = self._units.get(values[0]), self._units.get(op)
        return None not in (before, after) and before != after

    def _pin(self, op: Op) -> None:
        source = original(op)
        unit = op.unit or self._units.get(op) or source.unit or self._units.get(source)
        if unit is None:
            self._lose(op, messages.NO_KNOWN_UNIT(text=op.site.text()))
        elif op.operands or not op.unit:
            if self._run.labels and not op.scalar:
                self._run.labels[op] = label_of(self._run, op)
            op.held = held(op) if is_object(op) else op.held
            _replace(op, "constant", op.name or op.site.text())
            op.unit, op.is_annotated, op.note = unit, True, None

    def _lose(self, op: Op, why: Message) -> None:
        """A declared unit holds whatever the value was computed from."""
        if op.unit and op.operation != "opaque":
            self._pin(op)
        else:
            _replace(op, "opaque", codes.UNSUPPORTED_OPERATION)
            op.note, op.unit = why, None


def drop_the_unknown(draft: Draft) -> None:
    """Leave to be judged only the ops that no unknown value reaches."""
    for op in draft.ops:
        if any(it.operation == "opaque" for it in (op, *op.operands)):
            _replace(
                op, "constant" if op.unit else "opaque", op.name or codes.UNSUPPORTED_OPERATION
            )


def why_lost(op: Op) -> Message | None:
    return op.note if op.operation == "opaque" else None


def _replace(op: Op, operation: str, attribute: str) -> None:
    op.operation, op.operands, op.attribute, op.optional = operation, (), attribute, True
    op.factor = op.number = op.weighted = op.doubt = op.code = None


def _has_another_reading(op: Op) -> bool:
    return bool(op.doubt or op.provenance)


def _at(finding: Finding, ops: Collection[Op]) -> Iterator[Op]:
    """Yield the ops that are written at its place, or whose literal is."""
    for op in ops:
        sites = [op.site, *(it.site for it in (op.factor,) if it)]
        sites += [it.site for it in op.operands if it.number]
        if op.operation != "opaque" and any(it.place() == finding.place for it in sites):
            yield op
