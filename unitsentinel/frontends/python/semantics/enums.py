"""The members of an `Enum`. One stands for its value, unless its class has special methods."""

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import is_property, outline, takes_instance
from unitsentinel.frontends.python.domain.values import (
    MEMBER,
    Class,
    Columns,
    Function,
    Instance,
    Ref,
    Text,
    Value,
)
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import bound_by, statements
from unitsentinel.frontends.python.semantics.construction import new_instance
from unitsentinel.frontends.python.semantics.duck_typing import classes_in_sight
from unitsentinel.frontends.python.semantics.frames import Frame, no_rule
from unitsentinel.frontends.python.semantics.names import value_of
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.values import Number, Unknown

_MIXINS = {"builtins.str", "builtins.int", "builtins.float"}
_FOR_SHOWING = ("__str__", "__repr__", "__format__")


def as_member(frame: Frame, kind: Class, name: str, value: Value, site: At) -> Value:
    """Return what `kind.name` is, given the value that the class's body binds to that name."""
    shape = outline(kind.definition)
    if not (shape.is_enum and isinstance(shape.lookup(name), Assigned)) or name.startswith("_"):
        return value
    if shape.method("__new__"):  # It may give the member any value.
        return unmodelled_call(frame, [value], site)
    names = [it.own_name for it in shape.methods if it.own_name not in _FOR_SHOWING]
    if any(it.startswith("__") or isinstance(value, Columns) for it in names):
        return _as_object(frame, kind, name, value, site)
    if "enum.Enum" not in shape.library_bases or {*shape.library_bases} & _MIXINS:
        shows_value = "enum.StrEnum" in shape.library_bases and not any(
            map(shape.lookup, _FOR_SHOWING)
        )
        if isinstance(value, Text) and not shows_value:
            return attrs.evolve(value, is_member=True)
        return value
    # A member of a plain `Enum` does not equal its value, and is always true.
    if isinstance(value, Number):
        return attrs.evolve(value, may_be_none=not value.value, member_of=kind.definition.name)
    if isinstance(value, Text) and value.value:
        return Text(f"{MEMBER}{kind.definition.name}{MEMBER}{value.value}", is_member=True)
    return value


def value_of_member(member: Value) -> Value:
    """Follow `member.value`, for a member that stands for its value."""
    if isinstance(member, Text) and member.value:
        return Text(member.value.split(MEMBER, 2)[-1])
    if isinstance(member, Number):
        return attrs.evolve(member, may_be_none=False, member_of="")
    return member


def own_attribute(frame: Frame, holder: Value, name: str, site: At) -> Value | None:
    """Return a method or a property, if a number or a text may be a member whose class has it."""
    if not (isinstance(holder, Text) or (isinstance(holder, Number) and holder.shape is None)):
        return None
    shapes = (outline(it) for it in classes_in_sight(frame.scope.module))
    methods = [
        method
        for shape in shapes
        if shape.is_enum
        and (method := shape.method(name))
        and _may_be_member(frame, holder, shape.ancestry[0], site)
    ]
    if not methods:
        return None
    if holder.value is None or len({*methods}) > 1 or not takes_instance(methods[0]):
        return Unknown(Reason.MAY_BE_OWN, site, methods[0].name)
    bound = Function(methods[0], receiver=holder)
    return frame.call(bound, [], site) if is_property(methods[0]) else bound


def _may_be_member(frame: Frame, holder: Number | Text, kind: Definition, site: At) -> bool:
    names = (name for it, _ in statements(kind.body) for name, _ in bound_by(it))
    variables = (it for it in map(kind.inner.own, names) if isinstance(it, Assigned))
    values = (value_of(frame.run, it, site) for it in variables)
    own = getattr(value_of_member(holder), "value", None)
    return any(
        type(it) is type(holder) and own in (None, getattr(it, "value", None)) for it in values
    )


def _as_object(frame: Frame, kind: Class, name: str, value: Value, site: At) -> Instance:
    """Each mention makes the member afresh, so a list or an array that it keeps is not known."""
    heap, member = frame.run.heap, new_instance(frame.run, kind)
    for field, content in (("name", Text(name)), ("value", value)):
        heap.refine(member.location, field, content)
        heap.refine(member.location, f"_{field}_", content)
    if constructor := outline(kind.definition).constructor:
        given = value.positions if isinstance(value, Columns) else None
        frame.call(Function(constructor, kind.closure, member), given or [value], site)
    for field, content in list(member.location.cells.items()):
        if isinstance(content, Ref | Instance) and content is not value:
            heap.refine(member.location, field, no_rule(site))
    return member
