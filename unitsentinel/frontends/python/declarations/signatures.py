"""A function's signature, with what it inherits from the function that it overrides."""

import ast
from collections.abc import Iterator
from typing import TypeAlias

import attrs

from unitsentinel.frontends.python.declarations.declarations import Declarations
from unitsentinel.frontends.python.declarations.outlines import (
    CONSTRUCTORS,
    is_property,
    outline,
    takes_instance,
)
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    UNANNOTATED,
    Layout,
    Quantity,
    Shaped,
    Signature,
    Spec,
    Unreadable,
    has_unit,
    mentions_unit,
)
from unitsentinel.frontends.python.modules.running import per_scope
from unitsentinel.frontends.python.modules.scopes import (
    Assigned,
    Definition,
    Meaning,
    Scope,
)
from unitsentinel.frontends.python.modules.syntax import DEFS, is_accessor, positional, statements

Place: TypeAlias = int | str
"""A position, a keyword, `*`, `**` or `return`."""


@attrs.frozen
class Inherited:
    """The annotation that another function has in the place of one of this function's."""

    name: str
    """The parameter, or `return`."""
    spec: Spec
    source: Definition


def signature(declarations: Declarations, function: Definition) -> dict[str, Spec]:
    """Return the function's own annotations, and the inherited ones where it has none."""
    specs = declarations.signature(function)
    for it in inherited(declarations, function):
        if not mentions_unit(specs[it.name]):
            specs[it.name] = it.spec
    return specs


def inherited(declarations: Declarations, function: Definition) -> Iterator[Inherited]:
    """Yield the units that callers expect of an override, a setter or a registered overload."""
    node, owner, own = function.node, function.owner, _positional(function)
    if not isinstance(node, DEFS):
        return
    if owner and is_accessor(node, ("setter",)):
        getter = outline(owner).method(node.name)
        if getter and own[1:] and has_unit(spec := declarations.signature(getter)["return"]):
            yield Inherited(own[1], spec, getter)
        return
    for base in outline(owner).ancestry[1:] if owner and is_property(function) else ():
        if node.name in declarations.fields(base):
            spec = member_specs(declarations, base, node.name)["return"]
            if has_unit(spec):
                yield Inherited("return", spec, base)
    yield from _from_overloads(declarations, function)
    for base in _overridden(function):
        specs = declarations.signature(base)
        places = _places(base)
        for place, name in _places(function).items():
            spec = specs.get(places.get(place, name), UNANNOTATED)
            if mentions_unit(spec) and not isinstance(spec, Unreadable):
                yield Inherited(name, spec, base)


def _from_overloads(declarations: Declarations, function: Definition) -> Iterator[Inherited]:
    """Yield the units on which all of a function's `@overload` signatures agree."""
    overloads = overloads_of(function)
    for name in declarations.signature(function) if overloads else ():
        specs = [_innermost(declarations.signature(it).get(name, UNANNOTATED)) for it in overloads]
        if isinstance(first := specs[0], Quantity) and all(
            getattr(it, "unit", None) == first.unit for it in specs
        ):
            yield Inherited(name, attrs.evolve(first, scalar=False, library=""), overloads[0])


def _innermost(spec: Spec) -> Spec:
    """Return the spec of the numbers in a list, or in a list of lists."""
    while isinstance(spec, Shaped) and spec.layout is Layout.SEQUENCE and REST in spec.items:
        spec = spec.items[REST]
    return spec


def overloads_of(function: Definition) -> list[Definition]:
    if "typing.overload" in function.decorators or not function.scope.is_bound_twice(
        function.own_name
    ):
        return []
    siblings = (it for it in function.scope.functions() if it.name == function.name)
    return [it for it in siblings if "typing.overload" in it.decorators]


def member_specs(
    declarations: Declarations, holder: Definition | Scope, name: str
) -> dict[Place, Spec]:
    """Return the annotations of a member. That of a field stands where a method's result does.

    The holder is a class or a module, or a function whose only member is `__call__`.
    """
    member: Meaning | None
    if isinstance(holder, Scope):
        member = holder.own(name)
    elif not holder.is_class:
        member = holder if name == "__call__" else None
    elif name in declarations.fields(holder) and not outline(holder).method(name):
        return _of_field(declarations.fields(holder)[name].spec)
    else:
        member = outline(holder).lookup(name)
    if isinstance(member, Assigned):
        return _of_field(declarations.variable(member))
    if not isinstance(member, Definition):
        return {}
    specs = signature(declarations, member)
    if is_property(member):
        return _of_field(specs["return"])
    return {place: specs[it] for place, it in _places(member).items()}


def _of_field(spec: Spec) -> dict[Place, Spec]:
    """A field that holds a function is called as a method is, and so has the same places."""
    if not isinstance(spec, Signature):
        return {"return": spec}
    return {"return": spec.result, **dict[Place, Spec](enumerate(spec.parameters or ()))}


def _places(function: Definition) -> dict[Place, str]:
    """Return the name of the parameter at each place that a caller can give an argument."""
    formal = function.arguments
    is_bound = takes_instance(function) or "builtins.classmethod" in function.decorators
    places: dict[Place, str] = {"return": "return"}
    places.update(enumerate(_positional(function)[is_bound:]))
    places.update((it.arg, it.arg) for it in formal.kwonlyargs)
    places.update((mark, it.arg) for mark, it in (("*", formal.vararg), ("**", formal.kwarg)) if it)
    return places


def _positional(function: Definition) -> list[str]:
    return [it.arg for it in positional(function.arguments)]


def _overridden(function: Definition) -> Iterator[Definition]:
    if dispatcher := dispatcher_of(function):
        yield dispatcher
    elif (owner := function.owner) and function.own_name not in (*CONSTRUCTORS, "__new__"):
        methods = (it.inner.own(function.own_name) for it in outline(owner).ancestry[1:])
        yield from (it for it in methods if isinstance(it, Definition) and not it.is_class)


def dispatcher_of(function: Definition) -> Definition | None:
    """Return the `singledispatch` function that it is registered with."""
    for node in function.decorator_nodes:
        head = node.func if isinstance(node, ast.Call) else node
        if isinstance(head, ast.Attribute) and head.attr == "register":
            target = function.scope.resolve(head.value)
            if isinstance(target, Definition) and is_dispatcher(target):
                return target
    return _registered(function.scope).get(function) if function.scope.is_runnable else None


@per_scope
def _registered(module: Scope) -> dict[Definition, Definition]:
    """Return the dispatcher of each function that a call registers: `area.register(list, f)`."""
    values = (getattr(it, "value", None) for _, body in module.blocks for it, _ in statements(body))
    dispatchers = {}
    for call in (it for it in values if isinstance(it, ast.Call) and len(it.args) == 2):
        if isinstance(call.func, ast.Attribute) and call.func.attr == "register":
            target, given = module.resolve(call.func.value), module.resolve(call.args[1])
            if (
                isinstance(target, Definition)
                and isinstance(given, Definition)
                and is_dispatcher(target)
            ):
                dispatchers[given] = target
    return dispatchers


def is_dispatcher(function: Definition) -> bool:
    return any(it.startswith("functools.singledispatch") for it in function.decorators)
