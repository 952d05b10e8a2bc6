"""Conflicts and values in the author's own words, and not in those of the graph."""

from collections.abc import Mapping

from unitsentinel.diagnostics import messages
from unitsentinel.diagnostics.formulas import Formulas
from unitsentinel.diagnostics.messages import Message, unit_name
from unitsentinel.diagnostics.verdict import Quote
from unitsentinel.diagnostics.wording import GraphWording
from unitsentinel.ir.arithmetic import POSITION, TALLY
from unitsentinel.ir.emission import Emission
from unitsentinel.ir.values import Op, Site
from unitsentinel.solver.explain import Cause, Explanation
from unitsentinel.solver.problem import IndexedNode, Problem

_UNWRITTEN = ("equate", "select", "assume")
"""The operations that only the graph has, so that no formula may show them."""


def is_python(site: Site) -> bool:
    """Return whether the site is in source code, and not in a model."""
    return site.place().node is None


def quotes(emission: Emission) -> dict[str, Quote]:
    """Return how the author wrote each value of the graph."""
    return {value_id: quote(emission, value_id) for value_id in emission.op_of}


def quote(emission: Emission, value_id: str) -> Quote:
    op = emission.op_of[value_id]
    if op.factor and (emission.constant_of.get(op) == value_id or value_id in emission.assumed):
        return Quote("", op.factor.site.text(), op.factor.site.place().line)
    name, text = op.name or "", op.site.text() if op.operation else ""
    if op.number and not name.isidentifier():
        name = ""  # The literal of `cosd(85)` is called `85`, and not after the parameter.
    if op.operation == "constant" and not (name or op.number) and op.attribute == "-1":
        text = "-1"  # It is the sign of a negative literal, and has the site of the whole product.
    return Quote(name, "" if text == name else text, op.site.place().line)


def wording_of(explanation: Explanation, emission: Emission, site: Site) -> "OpWording":
    """Return the wording for the kind of source that this site is in."""
    return (PythonWording if is_python(site) else OpWording)(explanation, emission)


class _OpFormulas(Formulas):
    """Names a value as its op is named, with no count to tell it from others of that name."""

    def __init__(self, problem: Problem, op_of: Mapping[str, Op]) -> None:
        super().__init__(problem)
        self._op_of = op_of

    def name(self, value: int) -> str | None:
        op = self._op_of[self.problem.value_ids[value]]
        if super().name(value) is not None:
            return op.name
        return op.site.text() if op.operation in _UNWRITTEN else None

    def formula(self, step: IndexedNode) -> str:
        if step.node.operation in _UNWRITTEN:
            return self._op_of[step.node.output].site.text()
        return super().formula(step)


class OpWording(GraphWording):
    """Words a conflict among ops. A model has no text to quote, so it gets formulas of names."""

    def __init__(self, explanation: Explanation, emission: Emission) -> None:
        super().__init__(explanation, _OpFormulas(explanation.problem, emission.op_of))
        self._emission = emission

    def op(self, value: int) -> Op:
        return self._emission.op_of[self.problem.value_ids[value]]

    def action(self, step: IndexedNode) -> str:
        if step.node.operation == "equate":
            return "use one value for both {all}"
        if step.node.operation == "function" and step.attribute in (TALLY, POSITION):
            return "use {all} as {it}"
        return super().action(step)

    def result_name(self) -> str:
        name = self.op(self.fault.step.output).name
        return f"`{name}`" if name else "the result"

    def message(self) -> Message:
        """Word a copy that is refused as a declaration that its value does not meet."""
        step, declared = self.fault.step, self.fault.declared
        is_copy = step.node.operation == "identity" and self.fault.cause is not Cause.WRONG_RESULT
        if not (is_copy and declared):
            return super().message()
        claim = messages.WRONG_RESULT(
            subject=self.result_name(),
            declared=unit_name(declared),
            formula=f"`{self.op(step.output).site.text()}`",
            computed=self.unit_of(step.operands[0]),
        )
        return self.with_reason(claim)


class PythonWording(OpWording):
    """Quotes the source for every value, exactly as it is written."""

    def __init__(self, explanation: Explanation, emission: Emission) -> None:
        super().__init__(explanation, emission)
        steps = (self.problem.producer(member.value) for member in explanation.core)
        self._partial = {
            operand
            for step in filter(None, steps)
            for operand in step.operands
            if step.node.operation != "identity"
            and self._quote(operand) == self._quote(step.output)._replace(name="")
        }
        """The values on the way through one expression, as `x * 2` is in `x * (2 * 3.6)`."""

    def label(self, value: int) -> str:
        name = self._quote(value).name
        return f"`{name}`" if name else self._text(value)

    def operand(self, step: IndexedNode, value: int) -> str:
        """Quote a name as this expression spells it, which in a helper is its own parameter."""
        op, operand = self.op(step.output), self.op(value)
        site = op.site.part(op.operands.index(operand)) if operand in op.operands else None
        if site and operand.name and site.text().isidentifier():
            return f"`{site.text()}`"
        if site and not operand.name and operand.site.place().text != site.place().text:
            return f"`{site.text()}`"  # It was computed in another statement, as a column is.
        return self.label(value)

    def formula(self, step: IndexedNode) -> str:
        return self._text(step.output)

    def definition(self, step: IndexedNode) -> str:
        name, text, _ = self._quote(step.output)
        if step.node.operation == "equate" and name and text:
            return f"`{name}` after `{text}`"
        return super().definition(step)

    def _text(self, value: int) -> str:
        name, text, _ = self._quote(value)
        return f"part of `{text}`" if value in self._partial else f"`{text or name}`"

    def _quote(self, value: int) -> Quote:
        return quote(self._emission, self.problem.value_ids[value])
