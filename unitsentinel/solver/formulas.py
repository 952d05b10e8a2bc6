"""What to call a value in a message: its name, or the formula behind an unnamed one."""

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


def label(problem: Problem, value: int) -> str:
    """The value's id in backquotes, or its formula if the id is only like `divide-3`."""
    for depth in range(_DEEPEST, 0, -1):
        text, _ = _written(problem, value, depth)
        if len(text) <= _LONGEST:
            return f"`{text}`"
    return f"`{problem.value_ids[value]}`"


def formula(problem: Problem, step: IndexedNode) -> str:
    """The step's computation in backquotes."""
    for depth in range(_DEEPEST, -1, -1):
        text, _ = _formula(problem, step, depth)
        if len(text) <= _LONGEST:
            break
    return f"`{text}`"


def _written(problem: Problem, value: int, depth: int) -> tuple[str, int]:
    step, value_id = problem.producer(value), problem.value_ids[value]
    stem, _, number = value_id.rpartition("-")
    if step is None or stem != step.node.operation or not number.isdigit():
        return value_id, _ATOM
    return _formula(problem, step, depth - 1) if depth or not step.operands else ("…", _ATOM)


def _formula(problem: Problem, step: IndexedNode, depth: int) -> tuple[str, int]:
    """The text, and how tightly it binds."""
    name, attribute = step.node.operation, step.attribute
    binding = _BINDING.get(name, _ATOM)
    parts = []
    for index, operand in enumerate(step.operands[:_MOST_OPERANDS]):
        text, inner = _written(problem, operand, depth)
        tighter = name in ("power", "weighted-sum") or (index and name in ("subtract", "divide"))
        infix = binding < _ATOM or name == "convert"
        parts.append(f"({text})" if infix and inner < binding + bool(tighter) else text)
    more = ["…"] * (len(step.operands) > _MOST_OPERANDS)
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
    text = step.operation.formula.format(*parts, op=name, all=", ".join(parts + more), it=attribute)
    return text.replace("+ -", "- "), binding
