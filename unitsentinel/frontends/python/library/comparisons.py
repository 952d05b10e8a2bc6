"""Rules for functions that compare values, or combine the results of comparisons."""

from typing import TypeGuard

from unitsentinel.frontends.python.domain.values import (
    Value,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.elementwise import SECOND_OPERAND
from unitsentinel.frontends.python.semantics import operators, relations
from unitsentinel.frontends.python.semantics.counts import require_count
from unitsentinel.ir.values import Number, Op

_ROUNDING = 1e-5
"""A relative tolerance up to this only allows for rounding."""


def compare(relation: str) -> Rule:
    def rule(call: Call) -> Value:
        left, right = call.first(), _second(call)
        return relations.compared(call.run, left, right, relation, call.at(left, right))

    return rule


def _second(call: Call, *keywords: str) -> Value:
    """Take the right side of a comparison, which is required but may be the program's None."""
    if call.args:
        return call.first()
    return call.option(*SECOND_OPERAND, *keywords) or call.unknown()


def close(call: Call) -> Value:
    left, right = call.first("actual"), _second(call, "desired")
    share = call.take_plain("rtol", "rel_tol") or Number(0.0)
    size = share.value if isinstance(share, Number) else None
    if size is None or size > _ROUNDING:  # A share of a reading depends on the scale's zero.
        with call.run.doubting(call.opaque()):
            call.require_true_zero(right)
    if isinstance(margin := call.take("atol", "abs_tol"), Op):
        left, right = call.binary("subtract", left, right), margin
    return relations.compared(call.run, left, right, "==", call.at(left, right))


def between(call: Call) -> Value:
    if "bisect" in call.name:
        listed, sought = call.first(), call.first()
        for bound in (call.take("lo"), call.take("hi")):
            require_count(call.run, bound, call.at(bound))
        entry = call.table.element(listed, call.site)
        relations.compared(call.run, entry, sought, "<", call.at(listed, sought))
        return call.plain()
    value = call.first()
    call.option("invert", "sorter")
    for bound in (
        call.take("left", "v", "bins", "boundaries", "values", "test_elements"),
        call.take("right"),
    ):
        relations.compared(call.run, value, call.flat(bound), "<", call.at(value, bound))
    return call.plain()


def is_mask(value: Value | None) -> TypeGuard[Op]:
    """Return whether the value may hold truth values, as the result of a comparison does."""
    return isinstance(value, Op) and value.operation in ("compare", "function")


def logical(call: Call) -> Value:
    call.disregard(*call.args)
    tests = [it for it in call.rest() if is_mask(it)]
    name = call.name.rpartition("_")[2]
    return operators.logical(call.run, name, call.site, *tests) if tests else call.plain()
