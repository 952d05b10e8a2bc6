"""What decorators make of a function."""

import ast
import functools
from collections.abc import Sequence

import attrs

from unitsentinel.frontends.python.declarations.signatures import (
    dispatcher_of,
    is_dispatcher,
    signature,
)
from unitsentinel.frontends.python.declarations.specs import has_unit, is_annotated
from unitsentinel.frontends.python.domain.values import (
    Choice,
    Function,
    Method,
    Partial,
    Value,
)
from unitsentinel.frontends.python.interpreter.binding import beside
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.modules.syntax import (
    ACCESSORS,
)
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.ir.values import Unknown

FOREIGN_WRAPPER = "<decorated>"
"""The name of a callee that stands for a decorator which could not be followed."""


_CACHING = (".cache", ".lru_cache", ".cached_property")


_TRANSPARENT = frozenset(
    """
    staticmethod classmethod property cached_property cache lru_cache wraps abstractmethod final
    override jit njit vectorize vmap script compile no_grad inference_mode errstate contextmanager
    asynccontextmanager singledispatch quantity_input
    """.split()
)


def has_unknown_decorator(function: Definition) -> bool:
    """Return whether one from a library may change its arguments or its result."""
    return any(it and it.rpartition(".")[2] not in _TRANSPARENT for it in function.decorators)


def is_cached(function: Definition) -> bool:
    return any(it.endswith(_CACHING) for it in function.decorators)


def _is_foreign(decorator: Value) -> bool:
    options = decorator.options if isinstance(decorator, Choice) else (decorator,)
    return any(isinstance(it, Unknown | Method) for it in options)


def _is_described_from_outside(
    frame: Frame, function: Definition, nodes: Sequence[ast.expr]
) -> bool:
    """Return whether to go by its stated units, since a decorator binds arguments by reflection.

    Such a decorator can never be followed to its end, and a docstring describes what callers see.
    """
    specs = frame.run.interpreter.declarations.signature(function).values()
    if any(map(is_annotated, specs)) or not any(map(has_unit, specs)):
        return False
    heads = (function.scope.resolve(it.func if isinstance(it, ast.Call) else it) for it in nodes)
    return any(_reflects(it) for it in heads if isinstance(it, Definition))


@functools.lru_cache(maxsize=256)
def _reflects(decorator: Definition) -> bool:
    """Return whether it, or what it uses of its own module, calls `inspect.signature`."""
    used = [decorator]
    for definition in used:
        nodes = (it for it in ast.walk(definition.node) if isinstance(it, ast.Name | ast.Attribute))
        for meaning in map(definition.scope.resolve, nodes):
            if meaning == External("inspect.signature"):
                return True
            is_near = isinstance(meaning, Definition) and meaning.source is decorator.source
            if isinstance(meaning, Definition) and is_near and meaning not in used:
                used.append(meaning)
    return False


def decorated(frame: Frame, function: Function) -> Value | None:
    """Return what the project's own decorators make of a function, if it has any."""
    definition = function.definition
    value: Value = attrs.evolve(function, receiver=None, is_undecorated=True)
    if is_dispatcher(definition):
        scopes = dict.fromkeys((definition.scope, frame.scope.module, frame.run.root.scope.module))
        others = [
            it for scope in scopes for it in scope.functions() if dispatcher_of(it) is definition
        ]
        return Choice((value, *(Function(it, function.closure) for it in others)))
    pairs = zip(definition.decorator_nodes, definition.decorators, strict=True)
    skipped = (*ACCESSORS, "register") if dispatcher_of(definition) else ACCESSORS
    own = [
        it
        for it, name in pairs
        if not name and getattr(getattr(it, "func", it), "attr", "") not in skipped
    ]
    if not own:
        return None
    if _is_described_from_outside(frame, definition, own):
        return Partial(External(FOREIGN_WRAPPER), (value,), {})
    run = frame.run
    if function.closure or has_unit(signature(run.interpreter.declarations, definition)["return"]):
        return _wrapped(frame, function, own, value)
    # Each call may bring other units, so what a wrapper keeps between calls must be followed.
    if own[0] not in run.constants:
        with run.from_outside():
            run.constants[own[0]] = _wrapped(frame, function, own, value)
    return run.constants[own[0]]


def _wrapped(frame: Frame, function: Function, own: Sequence[ast.expr], value: Value) -> Value:
    home = beside(frame.run, function)
    for node in reversed(own):
        calls = len(frame.run.unmodelled)
        decorator = home.eval(node)
        wrapper = (
            decorator if _is_foreign(decorator) else home.call(decorator, [value], home.at(node))
        )
        if _is_foreign(wrapper):
            del frame.run.unmodelled[calls:]
            return Partial(External(FOREIGN_WRAPPER), (value,), {})
        value = wrapper
    return value
