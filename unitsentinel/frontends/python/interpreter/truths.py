"""The outcome that a test seems to have, from the texts and numbers that it reads.

Code that is not seen may change a field or a global, so the other side is still followed. A proof
covers it too, but a conflict there makes the verdict `unknown`.
"""

import ast
import operator

from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import (
    MEMBER,
    Columns,
    Instance,
    Text,
    Value,
    integer,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.values import Number, Op

_ORDERS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}


def truth_of(run: Run, value: Value) -> bool | None:
    if isinstance(value, Op):
        return run.truths.get(value)
    known = None if isinstance(value, Number) and value.may_be_none else _known(value)
    return None if known is None else bool(known)


def compared_truth(
    run: Run, left: Value, relation: ast.cmpop, right: Value, site: At
) -> bool | None:
    """Return the outcome of a test for equality, order or membership."""
    if isinstance(relation, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        truth = are_equal(*(_named(run, it, site) for it in (left, right)))
    elif isinstance(relation, ast.In | ast.NotIn):
        truth = _is_among(left, run.heap.content(right, site))
    else:
        one, other = _known(left), _known(right)
        if isinstance(one, float | int) and isinstance(other, float | int):
            are_whole = None not in (integer(left), integer(right))
            return bool(_ORDERS[type(relation)](one, other)) if are_whole else None
        return None
    is_negated = isinstance(relation, ast.NotEq | ast.IsNot | ast.NotIn)
    return None if truth is None else truth != is_negated


def _named(run: Run, value: Value, site: At) -> Value:
    """A member of an enum that is kept as an object is told from the others by its name."""
    if isinstance(value, Instance) and outline(value.kind).is_enum:
        name = _known(run.heap.read(value.location, "name", site))
        return value if name is None else Text(f"{MEMBER}{value.kind.name}.{name}")
    return value


def are_equal(left: Value, right: Value) -> bool | None:
    if isinstance(left, Columns) and isinstance(right, Columns):
        ones, others = left.positions, right.positions
        if ones is None or others is None or not (left.is_plain and right.is_plain):
            return None
        return all_of([len(ones) == len(others), *map(are_equal, ones, others)])
    one, other = _known(left), _known(right)
    return None if one is None or other is None else one == other


def all_of(truths: list[bool | None]) -> bool | None:
    return False not in truths and (None if None in truths else True)


def any_of(truths: list[bool | None]) -> bool | None:
    return any(truths) or (None if None in truths else False)


def _known(value: Value) -> str | float | None:
    is_single = isinstance(value, Number) and value.shape is None
    return getattr(value, "value", None) if is_single or isinstance(value, Text) else None


def _is_among(member: Value, whole: Value) -> bool | None:
    if isinstance(whole, Columns) and whole.is_container:
        # An empty container is most often one that other code fills.
        if not whole.positions or whole.is_rough:
            return None
        if whole.layout is Layout.NAMED:
            return None if (key := _known(member)) is None else key in whole.items
        return any_of([are_equal(member, it) for it in whole.positions])
    part, text = _known(member), _known(whole)
    if isinstance(part, str) and isinstance(text, str):
        return None if text.startswith(MEMBER) else part in text
    # Only the members of an `enum.Flag` are numbers that hold each other.
    bits, mask = (integer(Number(it)) if isinstance(it, float) else None for it in (part, text))
    return None if bits is None or mask is None else bits & mask == bits
