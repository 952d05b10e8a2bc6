"""A call of any value."""

import ast
from collections.abc import Sequence

from unitsentinel.frontends.python.computation import objects
from unitsentinel.frontends.python.computation.containers import mapping_of, required_items
from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.functions import call_function
from unitsentinel.frontends.python.computation.library import call_library
from unitsentinel.frontends.python.computation.methods import method
from unitsentinel.frontends.python.computation.opaque import touch, unfollowed_call
from unitsentinel.frontends.python.computation.values import (
    Function,
    Library,
    Shape,
    UnfollowedError,
    Value,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import positional
from unitsentinel.frontends.python.semantics.sinks import SINK_METHODS, is_sink
from unitsentinel.ir.expressions import Expr

_CONSUMERS = ("sum", "min", "max", "list", "tuple", "dict", "any", "all", "sorted")


def call(frame: Frame, callee: Value, arguments: Arguments, site: At) -> Value:
    if isinstance(callee, Library):
        return call_library(frame, callee.name, arguments, site)
    if isinstance(callee, Function):
        follow = objects.construct if callee.definition.is_class else call_function
        return follow(frame, callee, arguments, site)
    if (record := frame.record(callee, Shape.OBJECT)) and record.kind:
        name = "forward" if objects.has_base(record.kind, "Module") else "__call__"
        if own_method := objects.class_attribute(frame, record.kind, name, callee, site):
            return call(frame, own_method, arguments, site)
    return unfollowed_call(frame, callee, arguments, site)


def spread(frame: Frame, nodes: Sequence[ast.expr]) -> list[Value]:
    """Return the values of a list of expressions, some of which may be starred."""
    values: list[Value] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            values += required_items(frame, frame.evaluate(node.value), frame.at(node))
        else:
            values.append(frame.evaluate(node))
    return values


def _arguments(frame: Frame, node: ast.Call) -> Arguments:
    given = node.args
    if (
        getattr(node.func, "id", "") in _CONSUMERS
        and given
        and isinstance(given[0], ast.GeneratorExp)
    ):
        # It is used up at once, so it gives what a list would.
        listed = ast.copy_location(ast.ListComp(given[0].elt, given[0].generators), given[0])
        given = [listed, *given[1:]]
    arguments = Arguments(spread(frame, given))
    for keyword in node.keywords:
        value = frame.evaluate(keyword.value)
        named = {keyword.arg: value} if keyword.arg else mapping_of(frame, value, frame.at(node))
        arguments.keywords |= {str(key): it for key, it in named.items()}
    return arguments


def evaluate_call(frame: Frame, node: ast.Call, *, is_dropped: bool = False) -> Value:
    """A call with no rule whose result `is_dropped` is there to change something."""
    site, head = frame.at(node), node.func
    if (
        isinstance(head, ast.Attribute)
        and getattr(getattr(head.value, "func", None), "id", "") == "super"
    ):
        return _inherited(frame, head.attr, _arguments(frame, node), site)
    target = frame.evaluate(head.value if isinstance(head, ast.Attribute) else head)
    arguments = _arguments(frame, node)
    name = head.attr if isinstance(head, ast.Attribute) else ""
    result = (
        method(frame, target, name, arguments, site)
        if name
        else call(frame, target, arguments, site)
    )
    dotted = f"{target.name}.{name}".rstrip(".") if isinstance(target, Library) else ""
    is_own = (
        isinstance(result, Expr) and result.site is site and result.operation in ("call", "varying")
    )
    if is_dropped and is_own and not (is_sink(dotted) if dotted else name in SINK_METHODS):
        assert isinstance(result, Expr)
        touch(frame, [target, *arguments.values], result, site)
    return result


def _inherited(frame: Frame, name: str, arguments: Arguments, site: At) -> Value:
    """Return a call through `super()`."""
    definition = frame.variables.definition
    names = positional(definition.arguments) if definition and definition.owner else []
    instance = frame.local(names[0].arg) if names else None
    record = instance and frame.record(instance, Shape.OBJECT)
    if not (definition and record and record.kind):
        raise UnfollowedError
    if inherited := objects.class_attribute(
        frame, record.kind, name, instance, site, definition.owner
    ):
        return call(frame, inherited, arguments, site)
    if name != "__init__" or arguments.values:
        raise UnfollowedError
    return frame.constant(None, site)
