"""What every lint is given, and what it gives back."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from unitsentinel.diagnostics import messages
from unitsentinel.diagnostics.codes import Code
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.messages import Message
from unitsentinel.ir.arithmetic import HANDED_OUT
from unitsentinel.ir.values import Op, Site, declaration
from unitsentinel.literals.fits import Formulas
from unitsentinel.literals.inference import LiteralInference, addition


class Lint(NamedTuple):
    """A warning, or a conflict where the evidence is firm, and the op that it is about."""

    op: Op
    finding: Finding


class Addition(NamedTuple):
    """A sum with a literal, such as `t - 273.15`."""

    op: Op
    constant: Op
    number: float
    """It is negative if the literal is subtracted."""


class LintContext:
    """A computation that has verified, with the unit of each op."""

    def __init__(self, inference: LiteralInference) -> None:
        self.ops, self.units = inference.ops, inference.units()
        self.name, self.registry = inference.draft.name, inference.draft.registry
        self.all_ops = inference.draft.ops
        """Also the ops that are not in the graph, such as the marks on how a value is used."""
        self.exits = [op for op in self.all_ops if op.attribute == HANDED_OUT]
        self.products, self.readings = inference.products, inference.readings
        self.declared = {op.unit.text: op.unit for op in self.ops if op.unit}.values()
        self.additions = [Addition(op, *term) for op in self.ops if (term := addition(op))]

    @functools.cached_property
    def terms(self) -> set[Op]:
        """The ops that are added or subtracted, and the factors of those that are products."""
        terms = set[Op]()
        for op in reversed(self.ops):
            is_product = op.operation in ("multiply", "divide") and op in terms
            if is_product or op.operation in ("add", "subtract"):
                terms.update(op.operands)
        return terms

    @functools.cached_property
    def formulas(self) -> Formulas:
        return Formulas(self.ops)

    def is_sure(self, op: Op) -> bool:
        """Return whether it always runs, and its unit is derived.

        A conversion in one branch, as under `if in_feet`, may be for a caller with other units.
        """
        return op.condition is None and op in self.derived

    @functools.cached_property
    def derived(self) -> set[Op]:
        """The ops whose unit follows from the declared units of what they are computed from."""
        sure = set[Op]()
        for op in self.ops:
            known = [operand in sure for operand in op.operands]
            is_product = op.operation in ("multiply", "divide", "matmul")
            if op.unit or (all(known) if is_product else any(known)):
                sure.add(op)
        return sure

    def plain_additions(self) -> Iterator[Addition]:
        """Yield the sums whose literal is not read as a temperature offset."""
        return (added for added in self.additions if added.op not in self.readings.shifts)

    def warn(self, code: Code, op: Op, site: Site, claim: Message, advice: Message) -> Lint:
        units = (self.units[op],)
        return Lint(op, Finding(code, claim, site.place(), advice=advice, units=units))


def if_meant(site: Site, unit: object, value: str) -> Message:
    """Return the hint that says how to silence a warning about the literal at this site."""
    return messages.IF_MEANT(declaration=declaration(site, "k", unit, value))
