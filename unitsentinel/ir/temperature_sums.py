"""Rewrites sums of temperatures that are sound in °C and °F, though their terms are not."""

import functools

from unitsentinel.ir.arithmetic import Draft, weights_of
from unitsentinel.ir.identities import retire
from unitsentinel.ir.origins import is_reading, is_shifted, original
from unitsentinel.ir.values import Op, Operand, Site

_HEAVIEST_WEIGHT = 30


def stencil(draft: Draft, operation: str, left: Op, right: Op, total: Op) -> Op | None:
    """Return a sum such as `a - 2 * b + c` of temperatures as a sum of their differences."""
    if not (left.weighted or right.weighted):
        return None
    site, sign = total.site, 1 if operation == "add" else -1
    weights = weights_of(left, 1) + weights_of(right, sign)
    sizes = {abs(weight) for _, weight in weights}
    if len(weights) < 3 or sum(weight for _, weight in weights) != 0 or sizes == {1}:
        return None
    terms = [it for it, _ in weights]
    if any(it % 1 or it > _HEAVIEST_WEIGHT for it in sizes) or not all(map(is_reading, terms)):
        return None
    retire(total, terms)
    parts = []
    for term, weight in weights[1:]:
        gap = draft.op("subtract", (term, terms[0]), site)
        parts.append(
            draft.op("multiply", (gap, draft.constant(f"{weight:g}", draft.one, site)), site)
        )
    return functools.reduce(lambda a, b: draft.op("add", (a, b), site), parts)


def blended(draft: Draft, left: Operand, right: Operand, site: Site) -> Operand | None:
    """Return `(w / w.sum()) @ t` as `(w @ t) / w.sum()`, a weighted mean, which °C may enter."""
    for shares, values in ((left, right), (right, left)):
        if isinstance(values, Op) and (parts := _as_shares(shares)) and is_shifted(values):
            factors = (parts[0], values) if shares is left else (values, parts[0])
            total = draft.binary("matmul", *factors, site)
            return draft.binary("divide", total, parts[1], site)
    return None


def _as_shares(value: Operand) -> tuple[Op, ...] | None:
    """Return the weights and their total, if the value is `w / w.sum()`."""
    if not isinstance(value, Op) or (quotient := original(value)).operation != "divide":
        return None
    weights, total = map(original, quotient.operands)
    is_own = total.operation == "sum" and original(total.operands[0]) is weights
    return quotient.operands if is_own else None
