"""Checks claimed units against a graph, one node at a time.

This is the second opinion on every `verified`. It solves nothing, and it uses neither the solver,
the table of operations nor the arithmetic of scales, so that one mistake cannot pass both. It does
share the readers that give a unit's text and a factor their meaning.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from unitsentinel.graph.model import Graph, units_of
from unitsentinel.units.factoring import read_scale
from unitsentinel.units.unit import Kind, Unit

_LINEAR, _ABSOLUTE = Kind.LINEAR, Kind.ABSOLUTE

Check: TypeAlias = Callable[[Sequence[Unit], Unit, Sequence[str]], bool]
"""A check takes the operands' units, the result's, and the text or texts of the attribute."""


def recheck(graph: Graph, units: Mapping[str, Unit]) -> str | None:
    """Return the first way in which `units` break the rules, or None if they keep them all."""
    if units.keys() != {value.value_id for value in graph.values}:
        return "the contracts are not for exactly the graph's values"
    # Each distinct unit gets a number, as numbers are much quicker to compare.
    # Many values share one object, which is then hashed only once.
    distinct: dict[Unit, int] = {}
    objects = dict(zip(map(id, units.values()), units.values(), strict=True))
    by_object = {key: distinct.setdefault(unit, len(distinct)) for key, unit in objects.items()}
    number = {name: by_object[id(unit)] for name, unit in units.items()}
    for unit in distinct:
        if not _is_well_formed(unit):
            return f"{unit} has a kind or an offset that its dimension does not allow"
    spelled = units_of(graph)
    declared = {text: distinct.get(unit) for text, unit in spelled.items()}
    for value in graph.values:
        if value.unit is not None and number[value.value_id] != declared[value.unit]:
            return f"`{value.value_id}` is declared {value.unit}, not {units[value.value_id]}"
    passed, number_of = set(), number.__getitem__
    for node_id, operation, inputs, output, attributes in graph.nodes:
        case = (operation, attributes, number[output], *map(number_of, inputs))
        if case not in passed:
            content = attributes[0][1] if attributes else ()
            texts = (content,) if isinstance(content, str) else content
            operands, result = [units[name] for name in inputs], units[output]
            if operation == "convert":
                holds = _converts(operands, result, spelled[texts[0]])
            else:
                holds = operation in _CHECKS and _CHECKS[operation](operands, result, texts)
            if not holds:
                return f"node `{node_id}` does not give {result}"
            passed.add(case)
    return None


def _is_well_formed(unit: Unit) -> bool:
    is_temperature = unit.dimension == (0, 0, 0, 0, 1, 0, 0)
    return is_temperature != (unit.kind is _LINEAR) and (_is_absolute(unit) or not unit.offset)


def _is_absolute(unit: Unit) -> bool:
    return unit.kind is _ABSOLUTE


def _are_plain(*units: Unit) -> bool:
    return not any(any(unit.dimension) or unit.scale.powers for unit in units)


def _are_equal(*units: Unit) -> bool:
    return units.count(units[0]) == len(units)


def _are_alike(*units: Unit) -> bool:
    return len({(unit.dimension, unit.scale.powers) for unit in units}) == 1


def _keeps(operands: Sequence[Unit], result: Unit, _: object) -> bool:
    return _are_equal(*operands, result)


def _keeps_true_zero(operands: Sequence[Unit], result: Unit, _: object) -> bool:
    return _are_equal(*operands, result) and not result.offset


def _is_function(operands: Sequence[Unit], result: Unit, _: object) -> bool:
    return _are_plain(*operands, result)


def _compares(operands: Sequence[Unit], result: Unit, _: object) -> bool:
    return _are_equal(*operands) and _are_plain(result)


def _compares_to_zero(operands: Sequence[Unit], result: Unit, _: object) -> bool:
    return _are_equal(*operands) and _are_plain(result) and not operands[0].offset


def _selects(operands: Sequence[Unit], result: Unit, _: object) -> bool:
    return _are_plain(operands[0]) and _are_equal(*operands[1:], result)


def _totals(operands: Sequence[Unit], result: Unit, _: object) -> bool:
    return _are_equal(*operands, result) and not _is_absolute(result)


def _spreads(operands: Sequence[Unit], result: Unit, _: object) -> bool:
    return _are_alike(*operands, result) and not _is_absolute(result)


def _converts(operands: Sequence[Unit], result: Unit, target: Unit) -> bool:
    (source,) = operands
    return result == target and source.dimension == target.dimension and source.kind is target.kind


def _adds(operands: Sequence[Unit], result: Unit, weights: Sequence[str | int]) -> bool:
    if result.kind is _LINEAR:
        return _are_equal(*operands, result)
    offsets = {unit.offset for unit in (*operands, result) if _is_absolute(unit)}
    if not _are_alike(*operands, result) or len(offsets) > 1:
        return False
    terms = [Fraction(w) for w, unit in zip(weights, operands, strict=True) if _is_absolute(unit)]
    if sum(terms) in (0, 1) or any(offsets):
        return sum(terms) == _is_absolute(result)
    # From absolute zero, a scaled temperature may count as an absolute or as a difference.
    missing = _is_absolute(result) - terms.count(Fraction(1)) + terms.count(Fraction(-1))
    return sum(abs(term) != 1 and term * missing > 0 for term in terms) >= abs(missing)


def _multiplies(
    operands: Sequence[Unit], result: Unit, powers: Sequence[int], root: int = 1
) -> bool:
    """Return whether the product of the operands' powers is the result to the power `root`."""
    balance: dict[int, int | Fraction] = {}
    for unit, power in zip((*operands, result), (*powers, -root), strict=True):
        if unit.kind is not _LINEAR:
            is_scaled_difference = power == root and not _is_absolute(unit)
            if unit.offset or (is_scaled_difference and _is_absolute(result)):
                return False
        for axis, exponent in enumerate(unit.dimension, -7):
            if exponent:
                balance[axis] = balance.get(axis, 0) + power * exponent
        for base, exponent in unit.scale.powers:
            balance[base] = balance.get(base, 0) + power * exponent
    return not any(balance.values())


def _rescales(operands: Sequence[Unit], result: Unit, texts: Sequence[str]) -> bool:
    (source,), (factor,) = operands, texts
    balance = Counter(dict(result.scale.powers))
    balance.update(dict(read_scale(factor).powers))
    balance.subtract(dict(source.scale.powers))
    rest = [(unit.dimension, unit.offset, unit.kind) for unit in (source, result)]
    return rest[0] == rest[1] and not any(balance.values())


def _shifts(operands: Sequence[Unit], result: Unit, texts: Sequence[str]) -> bool:
    (source,), (added,) = operands, texts
    degree = math.prod(Fraction(base) ** int(power) for base, power in result.scale.powers)
    moved = source.offset == result.offset + degree * Fraction(added)
    return moved and _are_alike(source, result) and _is_absolute(source) and _is_absolute(result)


def _raises(operands: Sequence[Unit], result: Unit, texts: Sequence[str]) -> bool:
    power, _, root = texts[0].partition("/")
    return _multiplies(operands, result, [int(power)], int(root or 1))


_CHECKS: dict[str, Check] = {
    **dict.fromkeys(("identity", "minimum", "maximum", "mean", "median", "equate"), _keeps),
    **dict.fromkeys(("round", "floor", "ceil", "column"), _keeps),
    **dict.fromkeys(("abs", "hypot", "remainder"), _keeps_true_zero),
    **dict.fromkeys(("exp", "log", "sigmoid", "softmax", "function"), _is_function),
    **dict.fromkeys(("sign", "atan2"), _compares_to_zero),
    **dict.fromkeys(("std", "range", "diff"), _spreads),
    **dict.fromkeys(("constant", "assume", "call", "scaler", "fitted"), lambda *_: True),
    "compare": _compares,
    "select": _selects,
    "sum": _totals,
    "add": lambda operands, result, _: _adds(operands, result, (1, 1)),
    "subtract": lambda operands, result, _: _adds(operands, result, (1, -1)),
    "weighted-sum": _adds,
    "multiply": lambda operands, result, _: _multiplies(operands, result, (1, 1)),
    "matmul": lambda operands, result, _: _multiplies(operands, result, (1, 1)),
    "divide": lambda operands, result, _: _multiplies(operands, result, (1, -1)),
    "negate": lambda operands, result, _: _multiplies(operands, result, (1,)),
    "power": _raises,
    "rescale": _rescales,
    "shift": _shifts,
}
