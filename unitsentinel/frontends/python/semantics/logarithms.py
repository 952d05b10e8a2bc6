"""The logarithm of a quantity that a model is trained on, as in `fit(X, np.log1p(power))`.

Elsewhere such a logarithm is a conflict, as it shifts with the unit. A model learns that shift, so
the logarithm becomes a plain number that remembers its quantity, and `expm1` gives that back.
"""

from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.saved.contract import INVERSES
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.origins import is_measured, original
from unitsentinel.ir.values import Op

_MARK = " for a model"
_PASSING = ("identity", "equate", "maximum", "minimum", "mean", "median", "weighted-sum")
_DEEPEST = 8


def peeled(draft: Draft, column: Op) -> tuple[Op, str | None]:
    """Return the quantity behind a column that a model is given, and the logarithm taken of it."""
    op = original(column)
    if name := _marked(op):
        return op.operands[0], name
    name = str(op.attribute if op.operation == "function" else op.operation)
    if name not in INVERSES or len(op.operands) != 1:
        return column, None
    if not is_measured(op.operands[0]):
        return column, None
    op.operation, op.attribute, op.unit = "call", name + _MARK, draft.one
    return op.operands[0], name


def logarithm(draft: Draft, quantity: Op, name: str, site: At) -> Op:
    """Return what a model predicts if it was trained on this logarithm of the quantity."""
    op = draft.op("call", (quantity,), site, name + _MARK)
    op.unit = draft.one
    return op


def behind_logarithm(op: Op, depth: int = 0) -> list[tuple[Op, str]]:
    """Return the quantities whose logarithm it is, if it is one, or is a mean or a clip of some."""
    if name := _marked(op):
        return [(op.operands[0], name)]
    if op.operation not in _PASSING or depth > _DEEPEST or len(op.operands) > _DEEPEST:
        return []
    quantities = []
    for operand in (it for it in op.operands if not it.number):
        if not (part := behind_logarithm(operand, depth + len(op.operands))):
            return []
        quantities += part
    return quantities


def _marked(op: Op) -> str | None:
    is_marked = op.operation == "call" and str(op.attribute).endswith(_MARK)
    return str(op.attribute).removesuffix(_MARK) if is_marked else None
