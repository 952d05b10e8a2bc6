"""Graphs as plain data, which the oracles read and the tests can rewrite."""

from fractions import Fraction
from typing import NamedTuple

import unitsentinel as us
from unitsentinel.graph.parts import Node, Value

REGISTRY = us.Registry()
ATTRIBUTES = {
    "power": "exponent",
    "convert": "unit",
    "constant": "value",
    "weighted-sum": "weights",
    "compare": "relation",
    "function": "name",
    "rescale": "factor",
    "shift": "offset",
    "call": "name",
    "column": "index",
    "scaler": "line",
    "fitted": "name",
    "opaque": "name",
}


def unit(spec):
    return REGISTRY.unit(spec)


class Step(NamedTuple):
    output: str
    operation: str
    operands: tuple
    attribute: object = None

    @property
    def node(self):
        return f"make-{self.output}"

    @property
    def values(self):
        return (*self.operands, self.output)

    @property
    def weights(self):
        """The coefficients of a sum, or the exponents of a product."""
        if self.operation == "power":
            return (Fraction(self.attribute),)
        if self.operation == "weighted-sum":
            return tuple(map(Fraction, self.attribute))
        return (1, -1) if self.operation in ("subtract", "divide") else (1,) * len(self.operands)


class Case(NamedTuple):
    inputs: tuple
    steps: tuple
    declared: dict

    @property
    def values(self):
        return (*self.inputs, *(step.output for step in self.steps))

    def annotated(self, units):
        return self._replace(declared={**self.declared, **units})

    def graph(self):
        texts = {name: it.text for name, it in self.declared.items()}
        values = [Value(name, texts.get(name), "float64", ()) for name in self.values]
        used = {name for step in self.steps for name in step.operands}
        outputs = tuple(name for name in self.values if name not in used)
        nodes = tuple(
            Node(it.node, it.operation, it.operands, it.output, _attributes(it))
            for it in self.steps
        )
        return us.Graph("case", self.inputs, outputs, values, nodes, REGISTRY)

    def verify(self, **limits):
        return us.verify(self.graph(), limits=us.Limits(**limits))

    def __repr__(self):
        lines = [*self.inputs, *map(_line, self.steps)]
        ends = [f": {self.declared[it]}" if it in self.declared else "" for it in self.values]
        return f"parse({'; '.join(map(str.__add__, lines, ends))!r})"


def parse(text):
    """Read `a: m; b; c = power[2] a; d = add b c: m^2`, the form that a case is shown in."""
    inputs, steps, declared = [], [], {}
    for line in text.split(";"):
        head, _, spelling = line.partition(":")
        name, *rest = head.split()
        if spelling:
            declared[name] = unit(spelling.strip())
        if not rest:
            inputs.append(name)
            continue
        operation, _, attribute = rest[1].rstrip("]").partition("[")
        content = tuple(attribute.split(",")) if operation == "weighted-sum" else attribute
        steps.append(Step(name, operation, tuple(rest[2:]), content or None))
    return Case(tuple(inputs), tuple(steps), declared)


def _attributes(step):
    return ((ATTRIBUTES[step.operation], step.attribute),) if step.attribute else ()


def _line(step):
    content = ",".join(step.attribute) if isinstance(step.attribute, tuple) else step.attribute
    operation = f"{step.operation}[{content}]" if content else step.operation
    return " ".join((step.output, "=", operation, *step.operands))
