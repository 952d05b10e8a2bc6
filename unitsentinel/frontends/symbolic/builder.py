"""Building a graph with Python's operators."""

from collections import Counter
from collections.abc import Iterable

import attrs

from unitsentinel.base.errors import GraphError, UnitError, quote
from unitsentinel.frontends.symbolic import numbers
from unitsentinel.frontends.symbolic.terms import Operand, Shape, Term, as_shape
from unitsentinel.graph.model import MAX_NODES, Graph
from unitsentinel.graph.parts import MAX_NAME, Node, Value, check_name, check_node
from unitsentinel.units.registry import Registry
from unitsentinel.units.settings import chosen_registry


class Builder:
    """Collects inputs and outputs. The graph holds the inputs and whatever the outputs need.

    `dtype` and `shape` are recorded for each value that does not give its own.
    """

    def __init__(
        self,
        name: str = "graph",
        *,
        dtype: str = "float64",
        shape: Shape = (),
        registry: Registry | None = None,
    ) -> None:
        check_name(name, "graph")
        self.registry = chosen_registry(registry)
        self._name, self._dtype, self._shape = name, dtype, as_shape(shape)
        self._inputs: dict[str, Term] = {}
        self._outputs: dict[str, Term] = {}

    def __repr__(self) -> str:
        return f"<Builder {self._name!r}: {len(self._inputs)} inputs, {len(self._outputs)} outputs>"

    def input(
        self,
        name: str,
        unit: object = None,
        *,
        dtype: str | None = None,
        shape: Shape | None = None,
    ) -> Term:
        """Add an input, or replace the one of that name. Without a unit, it is inferred."""
        term = Term(self, None).named(name, unit, dtype=dtype, shape=shape)
        self._inputs[name] = term
        return term

    def constant(self, number: object, unit: object = None) -> Term:
        """Return a number. Without a unit it is plain, but zero and infinity fit any unit."""
        if not numbers.is_number(number):
            raise GraphError(f"expected a term or a number, not {quote(number)}")
        if unit is None and not numbers.fits_any_unit(number):
            unit = "one"
        text = numbers.written(number)
        return self._declare(self.apply("constant", value=text), unit, text)

    def output(
        self, name: str, term: Operand, unit: object = None, *, node: str | None = None
    ) -> Term:
        """Add an output, or replace the one of that name. With a unit, that is checked."""
        term = self._term(term)
        spelling = self._spelling(unit, name)
        if term._name != name:
            term = term.named(name, unit, node=node)
        elif spelling not in (None, term._unit):
            raise GraphError(f"output {quote(name)}: give its unit where it is named")
        self._outputs[name] = term
        return term

    def apply(self, operation: str, *operands: object, **attributes: object) -> Term:
        """Apply an operation to terms or numbers, as in `apply("function", x, name="erf")`."""
        terms = tuple(map(self._term, operands))
        pairs = tuple((key, self._attribute(key, it)) for key, it in sorted(attributes.items()))
        check_node(Node(operation, operation, ("",) * len(terms), "", pairs))
        return Term(self, operation, terms, pairs)

    def build(self) -> Graph:
        """Return the graph so far. The builder can be added to afterwards."""
        terms = _in_order([*self._inputs.values(), *self._outputs.values()])
        ids = self._ids(terms)
        values, nodes = [], []
        for term in terms:
            value_id, node_id = ids[term]
            shape = self._shape if term._shape is None else term._shape
            values.append(Value(value_id, term._unit, str(term._dtype or self._dtype), shape))
            if term._operation is not None:
                operands = tuple(ids[operand][0] for operand in term._operands)
                nodes.append(Node(node_id, term._operation, operands, value_id, term._attributes))
        inputs, outputs = tuple(self._inputs), tuple(self._outputs)
        return Graph(self._name, inputs, outputs, values, tuple(nodes), self.registry)

    def _term(self, operand: object) -> Term:
        if not isinstance(operand, Term):
            return self.constant(operand)
        if operand._maker is not self:
            raise GraphError(f"{operand!r} belongs to another builder")
        return operand

    def _declare(self, term: Term, unit: object, owner: str) -> Term:
        return attrs.evolve(term, unit=self._spelling(unit, owner))

    def _spelling(self, unit: object, owner: str) -> str | None:
        """Return the graph's text for a unit: its registry id if it has one, as v1 needs."""
        if unit is None:
            return None
        try:
            meaning = self.registry.unit(unit)
        except UnitError as error:
            raise UnitError(f"the unit of {quote(owner)}: {error}") from None
        return self.registry.id_of(meaning) or meaning.text

    def _attribute(self, key: str, content: object) -> str | tuple[str, ...]:
        if key == "unit":
            return self._spelling(content, "convert") or ""
        if key == "weights" and isinstance(content, Iterable) and not isinstance(content, str):
            return tuple(map(_fraction, content))
        return _fraction(content) if key == "exponent" else str(content)

    def _ids(self, terms: list[Term]) -> dict[Term, tuple[str, str]]:
        """Return each term's value id and node id, by default like `add-1` and `compute-add-1`."""
        names = Counter(name for term in terms for name in (term._name, term._node) if name)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise GraphError(
                f"two values or nodes are named {quote(repeated[0])}; "
                "if it was defined again, compute again whatever uses it"
            )
        taken, counts = set(names), Counter[str]()

        def fresh(stem: str, numbered: bool) -> str:
            name = stem
            while name in taken or numbered:
                counts[stem] += 1
                name, numbered = f"{stem}-{counts[stem]}", False
            taken.add(name)
            return name

        ids = {}
        for term in terms:
            value_id = term._name or fresh(str(term._operation), True)
            ids[term] = value_id, term._node or fresh(f"compute-{value_id[: MAX_NAME - 16]}", False)
        return ids


def _fraction(number: object) -> str:
    fraction = numbers.exact(number)
    return numbers.written(number if fraction is None else fraction)


def _in_order(roots: list[Term]) -> list[Term]:
    """Every term that the roots need, each after its operands, left to right."""
    done: dict[Term, None] = {}
    opened: set[Term] = set()
    pending = roots[::-1]
    while pending:
        term = pending[-1]
        if term in opened:
            done[pending.pop()] = None
            continue
        opened.add(term)
        pending += reversed(term._operands)
        if len(opened) > len(roots) + MAX_NODES:
            raise GraphError(f"nodes: over the limit of {MAX_NODES:,}")
    return list(done)
