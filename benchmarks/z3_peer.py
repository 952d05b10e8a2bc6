"""The same two questions put to Z3: is there a solution, and is there a second one?

Everything is linear real arithmetic: an exponent for each base dimension and for each prime that
occurs in the graph's scales, an offset, and a flag for absolute temperatures.
"""

from fractions import Fraction

import z3

import unitsentinel as us

SAME = ("identity", "minimum", "maximum")
PRODUCTS = {"multiply": (1, 1), "matmul": (1, 1), "divide": (1, -1)}


def is_unique(graph: us.Graph, *, tracked: bool) -> bool:
    """With `tracked`, assertions carry names, which Z3 needs to report a core."""
    encoding = _Encoding(graph)
    solver = z3.Solver()
    for name, facts in encoding.constraints():
        if tracked:
            solver.assert_and_track(z3.And(facts), name)
        else:
            solver.add(facts)
    if solver.check() != z3.sat:
        return False
    model = solver.model()
    solver.add(z3.Or([it != model.eval(it, model_completion=True) for it in encoding.unknowns()]))
    return solver.check() == z3.unsat


class _Encoding:
    def __init__(self, graph: us.Graph) -> None:
        self.graph = graph
        texts = {value.unit for value in graph.values if value.unit}
        texts |= {node.attribute for node in graph.nodes if node.operation == "convert"}
        self.units = {text: us.unit(text) for text in texts}
        self.primes = sorted({p for unit in self.units.values() for p, _ in unit.scale.powers})
        ids = [value.value_id for value in graph.values]
        self.dimension = {v: z3.RealVector(f"{v}/d", 7) for v in ids}
        self.scale = {v: z3.RealVector(f"{v}/s", len(self.primes)) for v in ids}
        self.offset = {v: z3.Real(f"{v}/o") for v in ids}
        self.absolute = {v: z3.Bool(f"{v}/a") for v in ids}

    def unknowns(self):
        for v in self.offset:
            yield from (*self.dimension[v], *self.scale[v], self.offset[v], self.absolute[v])

    def constraints(self):
        for value in self.graph.values:
            v = value.value_id
            temperature = z3.And(_equal(self.dimension[v], (0, 0, 0, 0, 1, 0, 0)))
            yield f"value/{v}", [z3.If(self.absolute[v], temperature, self.offset[v] == 0)]
            if value.unit:
                yield f"declaration/{v}", self._is(v, self.units[value.unit])
        for node in self.graph.nodes:
            yield f"operation/{node.node_id}", self._facts(node)

    def _exponents(self, v):
        return [*self.dimension[v], *self.scale[v]]

    def _is(self, v, unit):
        powers = dict(unit.scale.powers)
        return [
            *_equal(
                self._exponents(v), [*unit.dimension, *(powers.get(p, 0) for p in self.primes)]
            ),
            self.offset[v] == unit.offset,
            self.absolute[v] == (unit.kind == "absolute-temperature"),
        ]

    def _facts(self, node):
        name, out, first = node.operation, node.output, node.inputs[0]
        absolute, offset = self.absolute, self.offset
        if name == "convert":
            same = [*_equal(self.dimension[first], self.dimension[out])]
            return [
                *self._is(out, self.units[node.attribute]),
                *same,
                absolute[first] == absolute[out],
            ]
        if name in PRODUCTS or name == "power":
            weights = PRODUCTS.get(name) or (Fraction(node.attribute),)
            columns = zip(*map(self._exponents, node.inputs), strict=True)
            totals = [_weighted(weights, column) for column in columns]
            default = absolute[out] == z3.And(
                z3.Or([absolute[v] for v in node.inputs]),
                *_equal(self.dimension[out], (0, 0, 0, 0, 1, 0, 0)),
            )
            no_offset = [offset[v] == 0 for v in (*node.inputs, out)]
            return [*_equal(self._exponents(out), totals), *no_offset, default]
        if name not in (*SAME, "add", "subtract"):
            return [it == 0 for v in (first, out) for it in self._exponents(v)]
        facts = [it for v in node.inputs for it in _equal(self._exponents(v), self._exponents(out))]
        if name in SAME:
            facts += [absolute[v] == absolute[out] for v in node.inputs]
            return facts + [offset[v] == offset[out] for v in node.inputs]
        weights = (1, 1 if name == "add" else -1)
        counts = [z3.If(absolute[v], 1, 0) for v in node.inputs]
        facts.append(z3.If(absolute[out], 1, 0) == _weighted(weights, counts))
        return [*facts, offset[out] == _weighted(weights, [offset[v] for v in node.inputs])]


def _equal(left, right):
    return [a == b for a, b in zip(left, right, strict=True)]


def _weighted(weights, terms):
    first, *rest = (t if w == 1 else t * w for w, t in zip(weights, terms, strict=True))
    return sum(rest, first)
