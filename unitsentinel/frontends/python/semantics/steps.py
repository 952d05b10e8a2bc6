"""Library objects that hold a computation for later: polars' expressions, and groups.

Each is a `Partial` of a made-up function. Its first argument names the step and says where it was
written, and the others are the step's operands, as they were then.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unitsentinel.frontends.python.domain.values import NONE, Method, Partial, Value
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At

EXPRESSION = External("<expression>")
"""Its step is an operator, a function's dotted name, or a method's name after a dot."""
GROUPS = External("<groups>")
"""Its step is the method that made the groups or windows, and its first operand is their data."""


class Step(NamedTuple):
    name: str
    args: Sequence[Value]
    keywords: Mapping[str, Value]
    site: At


def defer(kind: External, step: Step) -> Partial:
    return Partial(kind, (Method(step.name, NONE, step.site), *step.args), step.keywords)


def step_of(kind: External, value: Value | None) -> Step | None:
    if not (isinstance(value, Partial) and value.callee == kind):
        return None
    tag, *args = value.args
    assert isinstance(tag, Method)
    assert isinstance(tag.site, At)
    return Step(tag.name, args, value.keywords, tag.site)


def is_expression(value: Value | None) -> bool:
    return isinstance(value, Partial) and value.callee == EXPRESSION


def operated(operator: str, operands: Sequence[Value], site: At) -> Value | None:
    """Return the expression that an operator makes, if one of its operands is an expression."""
    if not any(map(is_expression, operands)):
        return None
    return defer(EXPRESSION, Step(operator, operands, {}, site))


def ungrouped(value: Value) -> Value:
    """Return the data of xarray's groups, which take part in arithmetic as it does."""
    step = step_of(GROUPS, value)
    return step.args[0] if step and step.name == ".groupby" else value
