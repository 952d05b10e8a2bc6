"""Two things that equal normal forms overlook: the sign of a zero, and the labels of pandas.

Neither is worked out. Where one can change a result, both sides must treat it in the same way, or
else the comparison has no answer.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from unitsentinel.comparing.normal_forms import NormalForms
from unitsentinel.comparing.polynomials import Sum
from unitsentinel.ir.expressions import Computation, Expr, Form, Path, behind

_SIGNED_OPERANDS = {"atan2": slice(0, 2), "copysign": slice(1, 2)}
"""The operands for which each function tells a negative zero from a positive one."""
_PRODUCTS = ("same", "negate", "multiply", "divide")


class ZeroSign(NamedTuple):
    """What decides the sign of a product when it is zero. No positive factor takes part."""

    is_negated: bool = False
    factors: frozenset[tuple[bool, Sum]] = frozenset()
    """Those that occur an odd number of times, each with whether it is written as a sum."""


def signed_zeros(
    expressions: Sequence[Expr], forms: NormalForms
) -> dict[int, dict[tuple[ZeroSign, ...], Expr]]:
    """Return the calls that see the sign of a zero, by their normal form and then their spelling.

    For example, `-(x - y)` is a negative zero where `y - x` is a positive one.
    """
    calls = [it for it in expressions if it.operation in _SIGNED_OPERANDS]
    signs: dict[Expr, ZeroSign] = {}
    for expr in behind((operand for it in calls for operand in it.operands), _PRODUCTS):
        signs[expr] = _zero_sign(expr, forms.sum(expr), signs)
    spellings: dict[int, dict[tuple[ZeroSign, ...], Expr]] = {}
    for call in calls:
        spelling = tuple(signs[it] for it in call.operands[_SIGNED_OPERANDS[call.operation]])
        spellings.setdefault(forms.key(call), {})[spelling] = call
    return spellings


def _zero_sign(expr: Expr, value: Sum, signs: dict[Expr, ZeroSign]) -> ZeroSign:
    if expr.operation in _PRODUCTS:
        is_negated, factors = expr.operation == "negate", ZeroSign().factors
        for operand in expr.operands:
            is_negated ^= signs[operand].is_negated
            factors ^= signs[operand].factors
        return ZeroSign(is_negated, factors)
    if not value.terms:
        return ZeroSign(value.constant < 0)
    is_sum = expr.operation in ("add", "subtract")
    return ZeroSign(False, frozenset([(is_sum, value.times(1 / abs(value.lead)))]))


def dropped_labels(
    computation: Computation, expressions: Sequence[Expr], rename: Callable[[Path], Path]
) -> dict[tuple[Form, frozenset[Path]], Expr]:
    """Return the steps that drop or renumber an index, by what they give and whose index it was.

    pandas pairs the rows of two inputs by their labels, and after such a step by their positions.
    A last step does not count if all the inputs have already been paired.
    """
    labelled, steps = frozenset(map(rename, computation.labelled)), {}
    last = set(behind(computation.outputs.values(), ("same",)))
    owners: dict[Expr, frozenset[Path]] = {}
    for expr in expressions:
        if expr.operation == "input":
            path = rename(expr.detail)
            owners[expr] = labelled & {path, path[:-1]}
            continue
        owners[expr] = frozenset[Path]().union(*(owners[it] for it in expr.operands))
        # `numpy.where` is a choice that loses its labels, and it pairs by position itself.
        is_paired = owners[expr] == labelled and expr.original.operation != "choose"
        if owners[expr] and _drops_labels(expr) and not (is_paired and expr in last):
            steps[expr.form, owners[expr]] = expr
    return steps


def _drops_labels(expr: Expr) -> bool:
    if expr.operation != "same" or (source := expr.operands[0]).form is not Form.SERIES:
        return False
    return expr.form is Form.ARRAY or (_is_renumbered(expr) and not _is_renumbered(source))


def _is_renumbered(expr: Expr) -> bool:
    steps = behind([expr.rows], ("rows",)) if expr.rows else []
    return any(it.operation == "relabelled" for it in steps)
