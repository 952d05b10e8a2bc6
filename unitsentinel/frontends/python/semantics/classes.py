"""Reading and setting the fields and methods of the project's classes and their objects."""

import ast
import functools
from collections.abc import Callable, Sequence

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import (
    Outline,
    field_options,
    is_abstract,
    is_property,
    method_mentions,
    outline,
    subclasses,
    takes_instance,
)
from unitsentinel.frontends.python.declarations.signatures import signature
from unitsentinel.frontends.python.declarations.specs import (
    UNANNOTATED,
    Inferred,
    Shaped,
    Signature,
    Spec,
    has_unit,
    is_complete,
    mentions_unit,
)
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    NONE,
    Choice,
    Class,
    Columns,
    Function,
    Instance,
    Method,
    Ref,
    Super,
    Text,
    Value,
    held_by,
)
from unitsentinel.frontends.python.modules.mentions import patches_of
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, External, Meaning
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import is_accessor, parameters
from unitsentinel.frontends.python.semantics.branches import chosen, maybe
from unitsentinel.frontends.python.semantics.contracts import declare
from unitsentinel.frontends.python.semantics.counts import require_count
from unitsentinel.frontends.python.semantics.declared import any_class
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.frontends.python.semantics.names import set_global, value_of
from unitsentinel.frontends.python.semantics.unmodelled import (
    holds_quantity,
    unmodelled_call,
    unmodelled_store,
)
from unitsentinel.frontends.python.summaries.ledger import override_cell
from unitsentinel.ir.values import Number, Unknown


def field_spec(run: Run, kind: Definition, name: str) -> tuple[Spec, At | None]:
    """Return the declaration of a field, and where it stands."""
    field = run.interpreter.declarations.fields(kind).get(name)
    return (field.spec, field.site) if field else (UNANNOTATED, None)


def undeclared_quantities(run: Run, instance: Instance, site: At) -> list[str]:
    """Return the fields of a new object that hold a quantity, and whose class gives them none."""
    heap, location = run.heap, instance.location
    return [
        name
        for name in (heap.keys(location) if instance.is_exact else ())
        if isinstance(spec := field_spec(run, instance.kind, name)[0], Inferred | Shaped)
        and not is_complete(spec)
        and holds_quantity(run, heap.read(location, name, site), site)
    ]


def possible_kinds(run: Run, instance: Instance) -> list[Definition]:
    """Return the classes that the object may belong to."""
    if instance.is_exact:
        return [instance.kind]
    return [instance.kind, *subclasses(instance.kind, run.root.scope)]


def class_of(run: Run, instance: Instance) -> Value:
    if instance.is_exact:
        return Class(instance.kind, instance.closure)
    return any_class(run, [instance.kind])


def as_truth(frame: Frame, value: Value, site: At) -> None:
    """Follow the method that decides whether an object is true."""
    for option in value.options if isinstance(value, Choice) else (value,):
        if call_special(frame, option, "__bool__", [], site) is None:
            size = call_special(frame, option, "__len__", [], site)
            require_count(frame.run, frame.run.load(size or NONE, site), site)


def as_text(frame: Frame, value: Value, site: At) -> None:
    """Follow the methods that make a text of an object, as `print` and f-strings call them."""
    run, shown = frame.run, [value]
    seen = {value}
    for part in shown:
        content = run.heap.content(part, site)
        if isinstance(content, Columns | Choice):
            shown += (fresh := [it for it in held_by(content) if it not in seen])
            seen.update(fresh)
        elif isinstance(part, Instance) and part.is_exact:
            for name, args in (("__str__", []), ("__repr__", []), ("__format__", [Text()])):
                if (method := outline(part.kind).method(name)) and method not in run.stack:
                    bound = Function(method, part.closure, part)
                    maybe(run, functools.partial(frame.call, bound, args, site), site)


def _by_meaning(run: Run, instance: Instance, key: Callable[[Outline], object]) -> list[Instance]:
    """Return the object once for each group of its possible classes that agree on the key."""
    kinds: dict[object, Definition] = {}
    for kind in possible_kinds(run, instance):
        kinds.setdefault(key(outline(kind)), kind)
    return [attrs.evolve(instance, kind=it) for it in kinds.values()]


def get_attribute(frame: Frame, holder: Instance | Class | Super, name: str, site: At) -> Value:
    run = frame.run
    if isinstance(holder, Super):
        return _of_super(frame, holder, name, site)
    if isinstance(holder, Class):
        meaning = outline(holder.definition).lookup(name)
        if name == "__new__" and meaning is None:
            return External("builtins.object.__new__")
        if isinstance(meaning, Definition) and not meaning.is_class:
            return _bound(frame, holder, meaning, site)
        if meaning is None:
            return (
                Text()
                if name.startswith("__") and name != "__init__"
                else Method(name, holder, site)
            )
        return value_of(run, meaning, site)
    if name == "__class__":
        return class_of(run, holder)
    if outline(holder.kind).method("__getattribute__"):
        return run.count(Unknown(Reason.UNMODELLED_STATEMENT, site))
    if name == "__dict__":
        return exposed(frame, holder, site)
    _rely_on_member(run, holder, name)
    options = _by_meaning(run, holder, lambda shape: shape.method(name))
    method = outline(holder.kind).method(name)
    if method and is_abstract(method):
        options = options[1:] or options
    elif options[1:] and not method and run.heap.read(holder.location, name, site) is BOTTOM:
        options = options[1:]  # The code has made sure that it is one of the subclasses.
    return chosen(
        run, [functools.partial(_of_instance, frame, it, name, site) for it in options], site
    )


def _rely_on_member(run: Run, instance: Instance, name: str) -> None:
    """Note that a subclass which is not seen from here may override an undeclared member."""
    if instance.is_exact or not (meaning := outline(instance.kind).lookup(name)):
        return
    specs = [field_spec(run, instance.kind, name)[0]]
    if isinstance(meaning, Definition) and not meaning.is_class:
        specs = list(signature(run.interpreter.declarations, meaning).values())
        specs = specs[takes_instance(meaning) :]
    if not all(is_complete(it) or mentions_unit(it) for it in specs):
        run.relied_on[override_cell(instance.kind, name)] = f"{instance.kind.own_name}.{name}"


def any_field(frame: Frame, objects: Sequence[Value], site: At) -> Unknown:
    """Return a field whose name is not known. No annotation can vouch for one with a unit."""
    has_units = any(holds_quantity(frame.run, it, site) for it in objects)
    cause = Unknown(Reason.ANY_FIELD, site) if has_units else None
    return unmodelled_call(frame, objects, site, cause)


def exposed(frame: Frame, instance: Instance, site: At) -> Value:
    """Follow `vars(instance)`, through which any undeclared field may be set."""
    run, unknown = frame.run, any_field(frame, [instance], site)
    declarations = run.interpreter.declarations
    # A new field hides a method of its name too, unless that is special or a property.
    hidden = (
        method.own_name
        for method in outline(instance.kind).methods
        if not (method.own_name.startswith("__") or is_property(method) or method in run.stack)
        and not any(map(has_unit, declarations.signature(method).values()))
    )
    for name in (*run.heap.keys(instance.location), *hidden) if instance.is_exact else ():
        if not has_unit(field_spec(run, instance.kind, name)[0]):
            run.heap.write(instance.location, name, unknown, site)
    return unknown


def _of_instance(frame: Frame, instance: Instance, name: str, site: At) -> Value:
    run, shape = frame.run, outline(instance.kind)
    method = shape.method(name)
    if method and is_property(method):
        return _bound(frame, instance, method, site)
    if not method and (getter := shape.getters.get(name)):
        return frame.call(Function(getter, instance.closure, instance), [], site)
    descriptor = made_by_call(run, instance, name)
    if has_special(descriptor, "__get__") and has_special(descriptor, "__set__"):
        return _described(frame, descriptor, instance, name, site)
    value = run.heap.read(instance.location, name, site)
    if (
        isinstance(shown := shape.lookup(name), Assigned)
        and name not in instance.location.cells
        and shown.scope in run.globals
        and name in run.globals[shown.scope].cells
    ):
        value = run.join([value, value_of(run, shown, site)], site)  # The class's has been set.
    if isinstance(value, Number) and value.shape is None:
        is_reading = _is_shifted_by_getter(frame, shape, name)
        return run.draft.constant(site.text(), None, site) if is_reading else value.named(site)
    if isinstance(shown, Assigned) and isinstance(value, Function) and not value.receiver:
        is_alias = value.definition.owner in shape.ancestry and takes_instance(value.definition)
        is_plain = not (value.is_cached or value.is_undecorated or name in instance.location.cells)
        if is_alias and is_plain:  # As in `__call__ = read`.
            return _bound(frame, instance, value.definition, site)
    if value is not BOTTOM:
        is_descriptor = isinstance(shown, Assigned) and has_special(value, "__get__")
        return _described(frame, value, instance, name, site) if is_descriptor else value
    if method:
        return _bound(frame, instance, method, site)
    if meaning := shape.lookup(name):
        return value_of(run, meaning, site)
    return call_special(frame, instance, "__getattr__", [Text(name)], site) or Method(
        name, instance, site
    )


def _is_shifted_by_getter(frame: Frame, shape: Outline, field: str) -> bool:
    """Return whether the running getter adds an offset to a field that its setter stores.

    A bare number in that field has a unit of its own, which folding it with the offset would lose.
    """
    getter = frame.scope.definition
    if not (getter and is_property(getter) and (setter := shape.setters.get(getter.own_name))):
        return False
    has_sum = any(isinstance(it.op, ast.Add | ast.Sub) for _, it in getter.inner.nodes(ast.BinOp))
    return has_sum and setter in method_mentions(shape.ancestry[0]).stores.get(f".{field}", ())


def _described(frame: Frame, descriptor: Value, instance: Instance, name: str, site: At) -> Value:
    """Follow a descriptor's `__get__`, which must give the unit that its field declares."""
    value = call_special(frame, descriptor, "__get__", [instance, Class(instance.kind)], site)
    spec, _ = field_spec(frame.run, instance.kind, name)
    if not has_unit(spec):
        return value or BOTTOM
    label = f"{instance.kind.own_name}.{name}"
    return declare(frame, value or BOTTOM, spec, label, site, trusting=True)


def _of_super(frame: Frame, holder: Super, name: str, site: At) -> Value:
    receiver = holder.receiver
    if not isinstance(receiver, Instance | Class):
        return Method(name, receiver, site)
    run = frame.run

    def inherited(meaning: Meaning | None) -> Value:
        if isinstance(meaning, Definition) and not meaning.is_class:
            return _bound(frame, receiver, meaning, site)
        return value_of(run, meaning, site) if meaning else Method(name, holder, site)

    # A subclass with several bases may put another class next in line.
    kinds = (
        possible_kinds(run, receiver) if isinstance(receiver, Instance) else [receiver.definition]
    )
    meanings = dict.fromkeys(outline(it).lookup(name, holder.after) for it in kinds)
    return chosen(run, [functools.partial(inherited, it) for it in meanings], site)


def _bound(frame: Frame, holder: Instance | Class, method: Definition, site: At) -> Value:
    closure = holder.closure
    if (
        method.own_name in patches_of(method.scope.module).on_classes
        and method.own_name[:2] != "__"
    ):
        frame.run.count(Unknown(Reason.REPLACED_METHOD, site, method.name))
    if "builtins.classmethod" in method.decorators:
        kind = class_of(frame.run, holder) if isinstance(holder, Instance) else holder
        return Function(method, closure, kind)
    if isinstance(holder, Class) or not takes_instance(method):
        return Function(method, closure)
    bound = Function(method, closure, holder)
    return frame.call(bound, [], site) if is_property(method) else bound


def call_special(
    frame: Frame, holder: Value, name: str, args: Sequence[Value], site: At
) -> Value | None:
    """Call a method such as `__add__`, or return None if the value is no object that has it."""
    if not isinstance(holder, Instance):
        return None
    if not outline(holder.kind).lookup(name):
        if any(outline(it).lookup(name) for it in possible_kinds(frame.run, holder)):
            frame.run.count(Unknown(Reason.ONLY_IN_SUBCLASS, site, name))
        return None
    return frame.call(get_attribute(frame, holder, name, site), args, site)


def set_attribute(frame: Frame, instance: Instance, name: str, value: Value, site: At) -> None:
    """Follow `instance.name = value`, through a setter if there is one."""

    def store(option: Instance) -> Value:
        shape = outline(option.kind)
        hook = shape.method("__setattr__")
        if hook and hook not in frame.run.stack:
            return frame.call(Function(hook, option.closure, option), [Text(name), value], site)
        set_field(frame, option, name, value, site)
        return NONE

    options = _by_meaning(
        frame.run, instance, lambda it: (it.setters.get(name), it.method("__setattr__"))
    )
    chosen(frame.run, [functools.partial(store, it) for it in options], site)


def set_field(frame: Frame, instance: Instance, name: str, value: Value, site: At) -> None:
    """Follow what `object.__setattr__` does."""
    run, shape = frame.run, outline(instance.kind)
    changes_member = shape.is_enum and shape.constructor not in run.stack and instance.is_exact
    if changes_member or name in ("__dict__", "__class__") or _is_mangled_twice(shape, name):
        run.count(Unknown(Reason.UNMODELLED_STATEMENT, site))
    if setter := shape.setters.get(name):
        frame.call(Function(setter, instance.closure, instance), [value], site)
        return
    spec, _ = field_spec(run, instance.kind, name)
    label = f"{instance.location.name or instance.kind.own_name}.{name}"
    value, descriptor = (
        declare(frame, value, spec, label, site, trusting=True),
        made_by_call(run, instance, name),
    )
    if call_special(frame, descriptor, "__set__", [instance, value], site):
        return
    if isinstance(descriptor, Unknown):
        unmodelled_store(run, value, site)
    store_field(run, instance, name, value, label, site)
    if not (has_unit(spec) or _is_own_store(frame, instance)):
        run.foreign_stores[instance.location, name] = site


def made_by_call(run: Run, instance: Instance, name: str) -> Value:
    """Return the class's attribute of this name if a call makes it, as one makes a descriptor."""
    variable = outline(instance.kind).lookup(name)
    if not (isinstance(variable, Assigned) and isinstance(variable.value, ast.Call)):
        return BOTTOM
    is_field = field_options(variable.value, variable.scope) is not None
    return BOTTOM if is_field else value_of(run, variable, variable.site)


def is_plain_field(run: Run, instance: Instance, name: str) -> bool:
    """Return whether deleting an attribute runs none of the project's code."""
    for shape in map(outline, possible_kinds(run, instance)):
        method = shape.method(name)
        is_cached = method and any(it.endswith("cached_property") for it in method.decorators)
        if shape.lookup("__delattr__") or name in shape.getters or (method and not is_cached):
            return False
    return not has_special(made_by_call(run, instance, name), "__delete__")


def sole_deleter(run: Run, instance: Instance, name: str) -> Definition | None:
    """Return the deleter of a property, if it is all that deleting the attribute can run."""
    shapes = list(map(outline, possible_kinds(run, instance)))
    deleters = {
        method
        for shape in shapes
        for method in shape.methods
        if method.own_name == name and is_accessor(method.node, ("deleter",))
    }
    has_hook = any(shape.lookup("__delattr__") for shape in shapes)
    return deleters.pop() if len(deleters) == 1 and not has_hook else None


def has_special(value: Value, name: str) -> bool:
    return isinstance(value, Instance) and outline(value.kind).lookup(name) is not None


def _is_mangled_twice(shape: Outline, name: str) -> bool:
    """Return whether several of an object's classes each have a private field of this name."""
    if not name.startswith("__") or name.endswith("__"):
        return False
    return (
        len({it.owner for it in method_mentions(shape.ancestry[0]).stores.get(f".{name}", ())}) > 1
    )


def _is_own_store(frame: Frame, instance: Instance) -> bool:
    """Return whether a method stores to `self`, in a class whose bases are all in one module."""
    method, ancestry = frame.scope.definition, outline(instance.kind).ancestry
    if not (method and method.owner in ancestry and takes_instance(method)):
        return False
    own = [frame.get(it.arg) for it in parameters(method.arguments)[:1]]
    is_self = any(isinstance(it, Instance) and it.location is instance.location for it in own)
    return is_self and len({it.scope for it in ancestry}) == 1


def store_field(
    run: Run, instance: Instance, name: str, value: Value, label: str, site: At
) -> None:
    spec, _ = field_spec(run, instance.kind, name)
    run.heap.write(instance.location, name, value, site)
    if isinstance(spec, Signature) or (has_unit(spec) and isinstance(value, Ref | Columns)):
        run.declared_fields[instance.location, name] = spec, label, site


def set_class_attribute(frame: Frame, kind: Definition, name: str, value: Value, site: At) -> None:
    spec, _ = field_spec(frame.run, kind, name)
    value = declare(frame, value, spec, f"{kind.own_name}.{name}", site, trusting=True)
    if isinstance(variable := outline(kind).lookup(name), Assigned):
        if variable.scope is not kind.inner:  # The base's variable stands for the subclass's too.
            value = frame.run.join([value_of(frame.run, variable, site), value], site)
        set_global(frame, variable, value, site)
    elif not has_unit(spec):
        unmodelled_store(frame.run, value, site)


def class_attribute(run: Run, kind: Definition, name: str) -> Value:
    """Return the variable of the class that an object shows until it sets its own."""
    meaning = outline(kind).lookup(name)
    if not isinstance(meaning, Assigned) or name in outline(kind).fields or not meaning.options:
        return BOTTOM
    return (
        BOTTOM
        if field_options(meaning.value, meaning.scope) is not None
        else value_of(run, meaning, meaning.site)
    )
