"""What to call a graph's value in a message: its name, or the formula behind an unnamed one."""

from fractions import Fraction

from unitsentinel.solver.problem import IndexedNode, Problem

_DEEPEST = 4
_MOST_OPERANDS = 4
_LONGEST = 60
_BINDING = {
    **dict.fromkeys(("compare",), 0),
    **dict.fromkeys(("add", "subtract", "weighted-sum", "shift"), 1),
    **dict.fromkeys(("multiply", "divide", "matmul", "negate", "rescale"), 2),
    "power": 3,
}
_ATOM = 4


class Formulas:
    """Writes the values of one problem, each given by its number."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def name(self, value: int) -> str | None:
        """Return the value's name, or None if its id is only like `divide-3`."""
        step = self.problem.producer(value)
        return None if step and step.node.is_unnamed else self.problem.value_ids[value]

    def label(self, value: int) -> str:
        """Return the value's name, or else as much of its formula as fits."""
        for depth in range(_DEEPEST, 0, -1):
            text, _ = self._written(value, depth)
            if len(text) <= _LONGEST:
                return text
        return self.name(value) or self.problem.value_ids[value]

    def formula(self, step: IndexedNode) -> str:
        """Return as much of the node's computation as fits."""
        for depth in range(_DEEPEST, -1, -1):
            text, _ = self._expanded(step, depth)
            if len(text) <= _LONGEST:
                break
        return text

    def _written(self, value: int, depth: int) -> tuple[str, int]:
        step, name = self.problem.producer(value), self.name(value)
        if step is None or name is not None:
            return name or self.problem.value_ids[value], _ATOM
        return self._expanded(step, depth - 1) if depth or not step.operands else ("…", _ATOM)

    def _expanded(self, step: IndexedNode, depth: int) -> tuple[str, int]:
        """Return the formula, and how tightly it binds."""
        name, attribute = step.node.operation, step.attribute
        binding = _BINDING.get(name, _ATOM)
        parts = []
        for index, operand in enumerate(step.operands[:_MOST_OPERANDS]):
            text, inner = self._written(operand, depth)
            is_right_side = index > 0 and name in ("subtract", "divide")
            least = binding + 1 if is_right_side or name in ("power", "weighted-sum") else binding
            is_infix = binding < _ATOM or name == "convert"
            parts.append(f"({text})" if is_infix and inner < least else text)
        more = ["…"] if len(step.operands) > _MOST_OPERANDS else []
        if name == "weighted-sum":
            terms = [
                ("" if weight == 1 else "-" if weight == -1 else f"{weight}*") + part
                for weight, part in zip(step.weights, parts, strict=False)
            ]
            return " + ".join(terms + more).replace("+ -", "- "), binding
        if name == "constant" and "/" in attribute:
            binding = _BINDING["divide"]
        if name == "shift":
            attribute = f"{float(Fraction(attribute)):g}"
        if name == "power" and "/" in attribute:
            attribute = f"({attribute})"
        listed = ", ".join(parts + more)
        text = step.operation.formula.format(*parts, op=name, all=listed, it=attribute)
        return text.replace("+ -", "- "), binding
