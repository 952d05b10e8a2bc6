"""Calls of the project's own functions, which are followed into their bodies."""

import ast

import attrs

from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.names import frame_in
from unitsentinel.frontends.python.computation.opaque import unfollowed_call
from unitsentinel.frontends.python.computation.values import (
    Function,
    Record,
    Shape,
    UnfollowedError,
    Value,
    Variables,
)
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import defaults, positional

_DEEPEST = 40
_HARMLESS = frozenset(
    """
    staticmethod classmethod property cached_property cache lru_cache wraps abstractmethod override
    final overload jit njit script no_grad inference_mode validate_call computed_field
    field_validator validator model_validator get post put patch route api_route task
    """.split()
)
"""The decorators of libraries that leave a function's numbers as they are, by their last name."""


def decorator_name(node: ast.expr) -> str:
    head = node.func if isinstance(node, ast.Call) else node
    return str(getattr(head, "attr", None) or getattr(head, "id", ""))


def decorated(frame: Frame, function: Function) -> Value:
    """Return what a function's decorators make of it."""
    definition = function.definition
    result: Value = attrs.evolve(function, is_decorated=False, bound=())
    outside = frame_in(frame, definition.scope, definition.source)
    outside.variables = function.closure or outside.variables
    for node in reversed(definition.decorator_nodes):
        head = definition.scope.resolve(node.func if isinstance(node, ast.Call) else node)
        if isinstance(head, Definition) or decorator_name(node) not in _HARMLESS:
            result = outside.call(outside.evaluate(node), [result], outside.at(node))
    return result


def call_function(frame: Frame, function: Function, arguments: Arguments, site: At) -> Value:
    reading, definition = frame.reading, function.definition
    given = Arguments([*function.bound, *arguments.positional], arguments.keywords)
    if function.is_decorated:
        return reading.follower.call(frame, decorated(frame, function), given, site)
    is_recursive = reading.active.count(definition) > 1 or len(reading.active) > _DEEPEST
    if is_recursive or definition.is_generator:
        return unfollowed_call(frame, function, arguments, site)
    variables = Variables(definition, function.closure)
    inner = Frame(reading, definition.inner, definition.source, variables)
    _bind(inner, function, given)
    reading.active.append(definition)
    try:
        if isinstance(definition.node, ast.Lambda):
            return inner.evaluate(definition.node.body)
        result = reading.follower.execute(inner, definition.body)
    finally:
        reading.active.pop()
    return frame.constant(None, definition.site) if result is None else result


def _bind(frame: Frame, function: Function, given: Arguments) -> None:
    formal = function.definition.arguments
    names = [it.arg for it in positional(formal)]
    values = dict(zip(names, given.positional, strict=False))
    extra, keywords = given.positional[len(names) :], dict(given.keywords)
    for name in (*names, *(it.arg for it in formal.kwonlyargs)):
        if name not in values:
            values[name] = (
                keywords.pop(name) if name in keywords else default(frame, function, name)
            )
    if (extra and not formal.vararg) or (keywords and not formal.kwarg):
        raise UnfollowedError
    if formal.vararg:
        values[formal.vararg.arg] = frame.new_list(extra, Shape.TUPLE)
    if formal.kwarg:
        values[formal.kwarg.arg] = frame.memory.new(Record(Shape.DICT, dict(keywords.items())))
    for name, value in values.items():
        frame.set(name, value)


def default(frame: Frame, function: Function, name: str) -> Value:
    definition = function.definition
    if name not in (written := defaults(definition.arguments)):
        raise UnfollowedError
    if function.defaults is not None:
        return dict(function.defaults)[name]
    progress, module = frame.reading.progress, definition.scope.module
    statements = (it for _, it, _ in module.statements())
    outermost = definition.owner or definition
    order = next((at for at, it in enumerate(statements) if it is outermost.node), None)
    frame.reading.progress = progress if order is None else progress | {module: order}
    try:
        with frame.memory.lasting():
            return frame_in(frame, definition.scope, definition.source).evaluate(written[name])
    finally:
        frame.reading.progress = progress


def define(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
    """Return an inner function or a lambda, with the variables around it."""
    definition = frame.scope.define(node, frame.source)
    values = tuple((name, frame.evaluate(it)) for name, it in defaults(node.args).items())
    return Function(definition, frame.variables, (), values, bool(definition.decorator_nodes))
