"""Making an object of one of the project's classes, by its constructor or as a copy."""

import ast
import functools
from collections.abc import Callable

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.features import unfollowed_feature
from unitsentinel.frontends.python.declarations.library_types import is_exception
from unitsentinel.frontends.python.declarations.outlines import (
    field_options,
    method_mentions,
    outline,
)
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    Class,
    Function,
    Instance,
    Value,
)
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.classes import (
    class_attribute,
    field_spec,
    has_special,
    made_by_call,
    set_attribute,
    store_field,
)
from unitsentinel.frontends.python.semantics.contracts import declare
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, Run, no_rule
from unitsentinel.frontends.python.semantics.names import as_when_defined
from unitsentinel.frontends.python.semantics.unmodelled import (
    unmodelled_call,
)
from unitsentinel.ir.values import Unknown

_MOST_COPIED = 32


def new_instance(run: Run, kind: Class) -> Instance:
    """Return an object that has no fields of its own yet."""
    supply = functools.partial(class_attribute, run, kind.definition)
    return Instance(kind.definition, run.heap.new_object(supply), closure=kind.closure)


def copy_of(
    run: Run,
    original: Instance,
    copy_field: Callable[[Value], Value],
    memo: dict[Value, Value] | None,
) -> Instance:
    """Return a new object with the fields that another has now."""
    heap, site = run.heap, original.kind.site
    duplicate = attrs.evolve(
        new_instance(run, Class(original.kind, original.closure)), is_exact=original.is_exact
    )
    if memo is not None:
        memo[original] = duplicate
    # An object from outside has the fields that its class may set, whether or not they were read.
    stored = (it[1:] for it in method_mentions(original.kind).stores if it[0] == ".")
    unread = (
        ()
        if original.is_exact
        else (*run.interpreter.declarations.fields(original.kind), *sorted(stored))
    )
    for name in dict.fromkeys((*heap.keys(original.location), *unread)):
        if (field := heap.read(original.location, name, site)) is not BOTTOM:
            is_nested = (
                isinstance(field, Instance)
                and not field.is_exact
                and len(memo or ()) > _MOST_COPIED
            )
            heap.refine(duplicate.location, name, no_rule(site) if is_nested else copy_field(field))
    return duplicate


def construct(frame: Frame, kind: Class, arguments: Arguments, site: At) -> Value:
    run, shape = frame.run, outline(kind.definition)
    if any(it.startswith("enum.") for it in shape.library_bases):
        return unmodelled_call(frame, arguments.values, site)
    instance = new_instance(run, kind)
    if constructor := shape.constructor:
        run.interpreter.call(frame, Function(constructor, kind.closure, instance), arguments, site)
    else:
        initialise(frame, instance, arguments, site)
    if feature := unfollowed_feature(kind.definition):
        cause = Unknown(Reason.UNFOLLOWED_FEATURE, site, feature.text())
        return unmodelled_call(frame, [instance, *arguments.values], site, cause)
    return instance


def initialise(frame: Frame, instance: Instance, arguments: Arguments, site: At) -> None:
    """Follow the constructor that a dataclass gets, or that a library's base class has."""
    kind, shape = instance.kind, outline(instance.kind)
    given = {**dict(zip(shape.positional, arguments.args, strict=False)), **arguments.keywords}
    names = {*shape.fields, *(it.lstrip("_") for it in shape.fields)}
    is_misfit = len(arguments.args) > len(shape.positional) or not given.keys() <= names
    if is_misfit and not any(map(is_exception, shape.library_bases)):
        unmodelled_call(frame, arguments.values, site, Unknown(Reason.MISFIT_ARGUMENTS, site))
    for name in shape.annotated if shape.is_record else ():
        key = name if name in given else name.lstrip("_")
        position = shape.positional.index(name) if name in shape.positional else -1
        node = arguments.nodes.get(key) or arguments.nodes.get(position)
        value = given.get(key) or field_default(frame, _declarer(kind, name), name)
        if value is not None and (
            name in shape.fields or class_attribute(frame.run, kind, name) is BOTTOM
        ):
            spec, label = field_spec(frame.run, kind, name)[0], f"{kind.own_name}.{name}"
            where = frame.at(node) if node else site
            value = _converted(frame, kind, name, value, where)
            value = declare(frame, value, spec, label, where, trusting=key not in given)
            if shape.method("__setattr__") or has_special(
                made_by_call(frame.run, instance, name), "__set__"
            ):
                set_attribute(frame, instance, name, value, where)
            else:
                store_field(frame.run, instance, name, value, label, site)
    finish(frame, instance, site)


def _declarer(kind: Definition, field: str) -> Definition:
    """Return the class whose default a record's constructor has. A plain subclass's is ignored."""
    for known in outline(kind).ancestry:
        shape = outline(known)
        is_annotated = field in shape.annotated and shape.annotated[field][1] is known
        is_by_decorator = any(it.decorators for it in shape.ancestry)
        if is_annotated and (known.decorators or not is_by_decorator):
            return known
    return kind


def _converted(frame: Frame, kind: Definition, name: str, value: Value, site: At) -> Value:
    """Follow the `converter` of an attrs field."""
    variable = outline(kind).lookup(name)
    if isinstance(variable, Assigned) and (
        node := (field_options(variable.value, variable.scope) or {}).get("converter")
    ):
        home = Frame.within(frame.run, variable.scope, variable.site.source)
        return frame.call(home.eval(node), [value], site)
    return value


def finish(frame: Frame, instance: Instance, site: At) -> None:
    """Call `__post_init__` or its like. It is given the fields that are only its arguments."""
    for name in outline(instance.kind).finishers:
        if method := outline(instance.kind).method(name):
            annotated = outline(instance.kind).annotated.items()
            names = [it for it, (node, _) in annotated if "InitVar" in ast.dump(node.annotation)]
            names = names or [it.arg for it in method.arguments.args[1:]]
            given = [frame.run.heap.read(instance.location, it, site) for it in names]
            frame.call(Function(method, instance.closure, instance), given, site)


def field_default(frame: Frame, kind: Definition, name: str) -> Value | None:
    """Return the default of a record's field, or None if it has none."""
    variable = outline(kind).lookup(name)
    if not (isinstance(variable, Assigned) and variable.value):
        return None
    home = Frame.within(frame.run, variable.scope, variable.site.source)
    home.prefix, home.before = f"{name}.", variable.order
    if (options := field_options(variable.value, variable.scope)) is None:
        return as_when_defined(home, variable.value, home.eval(variable.value))
    if factory := options.get("default_factory") or options.get("factory"):
        return home.call(home.eval(factory), [], home.at(variable.value))
    default = options.get("default")
    return None if default is None or getattr(default, "value", 0) is ... else home.eval(default)
