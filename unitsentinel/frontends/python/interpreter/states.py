"""What globals and fields may hold whenever a function is called.

A module's body, or a class's constructor, gives the first state. The functions that may change it
are then followed in a loop, in any order, until the state stands for all that they can leave.
Both are worked out once, in scratch runs, and each checked function copies what it reads.
"""

import ast
import functools
import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias

from unitsentinel.base.budgets import UndecidedError
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import (
    CONSTRUCTORS,
    outline,
    takes_instance,
)
from unitsentinel.frontends.python.declarations.signatures import signature
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    Shaped,
    Signature,
    Spec,
    Unreadable,
    has_unit,
    is_complete,
)
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    NONE,
    Choice,
    Class,
    Columns,
    Function,
    Instance,
    Lazy,
    Location,
    Ref,
    Value,
)
from unitsentinel.frontends.python.interpreter.entry import follow_module, receive_fields
from unitsentinel.frontends.python.interpreter.frozen import Frozen, Importer
from unitsentinel.frontends.python.interpreter.loops import repeat
from unitsentinel.frontends.python.modules.mentions import Mentions, mentions_in, mentions_of
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, Scope
from unitsentinel.frontends.python.modules.source import At, SourceError
from unitsentinel.frontends.python.modules.syntax import bound_by
from unitsentinel.frontends.python.semantics import classes
from unitsentinel.frontends.python.semantics.branches import branches
from unitsentinel.frontends.python.semantics.contracts import received
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, Run
from unitsentinel.frontends.python.semantics.names import constant_from_spec, evaluated, globals_of
from unitsentinel.ir.values import Op, Unknown

Scratch: TypeAlias = Callable[[Definition], Run]
"""Starts a scratch run, which has a budget of its own."""


class States:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._frozen: dict[object, Frozen | None] = {}
        self._settling: list[object] = []

    def _once(self, key: object, work_out: Callable[[], Frozen]) -> Frozen | None:
        """Return a state, or None if it needs itself, is past the limits or has bad input."""
        if key not in self._frozen:
            if key in self._settling:
                return None
            self._settling.append(key)
            try:
                self._frozen[key] = work_out()
            except (UndecidedError, RecursionError, SourceError):
                self._frozen[key] = None
            finally:
                self._settling.pop()
        return self._frozen[key]

    def global_value(self, run: Run, variable: Assigned) -> Value:
        module, name, site = variable.scope, variable.name, variable.site
        spec = run.interpreter.annotations.of(variable.annotation, module, site)
        if variable.value and not module.is_bound_twice(name) and _is_literal(variable.value):
            return evaluated(run, variable, site)
        first = self._once(module, lambda: self._module(module))
        held = first.values.get(name, BOTTOM) if first else BOTTOM
        writers = _global_writers(module, first, name)
        if writers or module.is_bound_twice(name) or _is_mutable(held):
            run.note(reads_state=True)
        if first is None or held is BOTTOM:
            value: Value = NONE
        elif has_unit(spec) or not writers or run.settling == (module, writers):
            value = _importer(run, first).named(name)
        else:
            settled = self._settled_module(run, module, writers)
            value = _importer(run, settled).named(name) if settled else NONE
        if has_unit(spec) or (value is NONE and variable.annotation and is_complete(spec)):
            is_bound = name in mentions_of(module).stores
            return _with_declared(
                run, value, spec, name, site, is_bound=is_bound, is_filled=bool(writers)
            )
        if held is BOTTOM and writers and run.settling == (module, writers):
            return BOTTOM
        if held is BOTTOM and writers and (settled := self._settled_module(run, module, writers)):
            value = _importer(run, settled).named(name)
        is_unset = raises([value]) and run.settling != (module, writers)
        return Unknown(Reason.CHANGING_STATE, site, name) if is_unset else value

    def _module(self, module: Scope) -> Frozen:
        run = self._scratch(module.body())
        frame = follow_module(run)
        return Frozen(run, dict(frame.env.location.cells), run.root.site)

    def _settled_module(
        self, asking: Run, module: Scope, writers: tuple[Definition, ...]
    ) -> Frozen | None:
        if asking.settling and isinstance(asking.settling[0], Scope):
            return None

        def work_out() -> Frozen:
            run = self._scratch(module.body())
            run.root, run.settling = writers[0], (module, writers)
            _follow_writers(run, writers, None)
            first, location = self._frozen[module], globals_of(run, module)
            names = dict.fromkeys((*location.cells, *(first.values if first else ())))
            shared = [it for it in names if _global_writers(module, first, it) == writers]
            return Frozen(
                run,
                {it: run.heap.read(location, it, run.root.site) for it in shared},
                run.root.site,
            )

        return self._once((module, writers), work_out)

    def instance_from_outside(self, run: Run, kind: Definition, name: str) -> Instance:
        importers: dict[Frozen, Importer] = {}

        def imported(frozen: Frozen, field: str) -> Value:
            if frozen not in importers:
                importers[frozen] = Importer(run, frozen, name)
            return importers[frozen].named(field)

        def supply(field: str) -> Value:
            with run.from_outside():
                kinds = classes.possible_kinds(run, instance)
                declared = dict.fromkeys(classes.field_spec(run, it, field)[0] for it in kinds)
                kinds = (
                    kinds[:1]
                    if len(declared) == 1 and _is_declared_state(run, kind, field)
                    else kinds
                )
                values = [self._field(run, it, f"{name}.{field}", field, imported) for it in kinds]
                value = run.join(values, kind.site)
            if _is_mutable(value) or not all(map(has_unit, declared)):
                run.note(reads_state=value is not BOTTOM or run.summary.reads_state)
            return (
                Unknown(Reason.UNSET_FIELD, kind.site, f"{name}.{field}")
                if value is NONE
                else value
            )

        instance = Instance(kind, Location(0, supply=supply, name=name), is_exact=False)
        return instance

    def _field(
        self,
        run: Run,
        kind: Definition,
        label: str,
        field: str,
        imported: Callable[[Frozen, str], Value],
    ) -> Value:
        spec, site = classes.field_spec(run, kind, field)
        is_bound = _is_bound_by_methods(kind, field)
        if site and _is_declared_state(run, kind, field):
            # A comparison needs the number that the constructor gives to a field that then keeps it.
            first = (
                self._once(kind, lambda: self._new(kind)) if run.expands and not is_bound else None
            )
            value = (
                imported(first, field) if first and field not in outline(kind).fields else BOTTOM
            )
            return value if isinstance(value, Op | Ref) else received(run, spec, label, site)
        is_stored = any(
            f".{it}" in mentions.stores for mentions in _mentions(kind) for it in (field, "*")
        )
        shown = classes.class_attribute(run, kind, field)
        if not (is_stored or field in outline(kind).fields or isinstance(shown, Ref)):
            return shown
        first = self._once(kind, lambda: self._new(kind))
        held = first.values.get(field, shown) if first else BOTTOM
        if first and (is_bound or (_is_mutable(held) and _field_writers(kind))):
            settled = self._once((kind, "settled"), lambda: self._used(kind))
            if settled or is_bound or any(f".{field}" in it.escapes for it in _mentions(kind)):
                first = settled
        if first is None:
            return Unknown(Reason.UNSET_FIELD, kind.site, label)
        return imported(first, field) if field in first.values else shown

    def _constructed(self, kind: Definition) -> tuple[Run, Instance]:
        run = self._scratch(kind)
        frame = Frame.within(run, kind.scope, kind.source)
        instance = classes.new_instance(run, Class(kind))
        instance.location.name = "self"
        if constructor := outline(kind).method("__init__"):
            given = _arguments(
                run, constructor, lambda spec, name, site: received(run, spec, f"self.{name}", site)
            )
            run.interpreter.call(frame, Function(constructor, receiver=instance), given, kind.site)
        else:
            receive_fields(frame, instance, "self")
            classes.finish(frame, instance, kind.site)
        return run, instance

    def _new(self, kind: Definition) -> Frozen:
        return _fields(*self._constructed(kind))

    def _used(self, kind: Definition) -> Frozen:
        run, instance = self._constructed(kind)
        _follow_writers(run, _field_writers(kind), instance)
        return _fields(run, instance)


def _importer(run: Run, frozen: Frozen) -> Importer:
    """All values from one state share one importer, so that they stay aliases of each other."""
    if frozen not in run.importers:
        run.importers[frozen] = Importer(run, frozen)
    importer = run.importers[frozen]
    assert isinstance(importer, Importer)
    return importer


def _fields(run: Run, instance: Instance) -> Frozen:
    heap, location, site = run.heap, instance.location, instance.kind.site
    return Frozen(run, {it: heap.read(location, it, site) for it in heap.keys(location)}, site)


def _is_literal(node: ast.expr) -> bool:
    """Return whether it is one number or string that depends on no other name."""
    simple = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop)
    return all(
        isinstance(it, simple) and getattr(it, "value", 0) is not None for it in ast.walk(node)
    )


def _is_mutable(value: Value) -> bool:
    if isinstance(value, Columns):
        return any(map(_is_mutable, value.items.values()))
    return isinstance(value, Ref | Instance | Choice) or (
        isinstance(value, Function) and value.closure is not None
    )


def _with_declared(
    run: Run, value: Value, spec: Spec, name: str, site: At, *, is_bound: bool, is_filled: bool
) -> Value:
    """Functions can store anything of the declared unit in a global, or add it to a container."""
    is_container = isinstance(spec, Shaped) and REST in spec.items
    if not (raises([value]) or is_bound or (is_filled and is_container)):
        return value
    declared, content = constant_from_spec(run, spec, name, site), run.heap.content(value, site)
    if raises([value]) or (isinstance(content, Op) and content.unit == getattr(spec, "unit", None)):
        return declared
    if isinstance(value, Ref) and isinstance(declared, Ref):
        joined = run.join([content, run.heap.content(declared, site)], site)
        run.heap.refine(declared.location, CONTENT, joined)
        return declared
    return run.join([value, declared], site)


def _global_writers(module: Scope, first: Frozen | None, name: str) -> tuple[Definition, ...]:
    """Return the functions that may change a global, through its own name or another."""
    values = first.values if first else {}
    held, mentions = values.get(name, BOTTOM), mentions_of(module)
    is_mutable = _is_mutable(held) or name in mentions.stores
    aliases = (
        [key for key, it in values.items() if it == held]
        if isinstance(held, Ref | Instance)
        else [name]
    )
    writers = {it for alias in aliases for it in mentions.writers(alias, is_mutable=is_mutable)}
    return tuple(sorted(writers, key=operator.attrgetter("line", "name")))


def _mentions(kind: Definition) -> list[Mentions]:
    return [
        mentions_of(it) for it in dict.fromkeys(it.scope.module for it in outline(kind).ancestry)
    ]


@functools.lru_cache(maxsize=1024)
def _later_mentions(kind: Definition) -> Mentions:
    return mentions_in(it for it in outline(kind).methods if it.own_name not in CONSTRUCTORS)


def _is_bound_by_methods(kind: Definition, field: str) -> bool:
    stores = _later_mentions(kind).stores
    return f".{field}" in stores or ".*" in stores


@functools.lru_cache(maxsize=1024)
def _field_writers(kind: Definition) -> list[Definition]:
    """Return the methods that may change a field."""
    later, shape = _later_mentions(kind), outline(kind)
    fields = {
        *shape.annotated,
        *(it[1:] for mentions in _mentions(kind) for it in mentions.stores if it[0] == "."),
    }
    fields |= {
        name
        for it in shape.ancestry
        for statement in it.body
        for name, value in bound_by(statement)
        if value
    }
    writers = {it for name in fields for it in later.writers(f".{name}", is_mutable=True)}
    return [it for it in shape.methods if it in writers and takes_instance(it)]


def _is_declared_state(run: Run, kind: Definition, field: str) -> bool:
    """Return whether an annotation says all about a field, and is not that of a class constant."""
    spec, site = classes.field_spec(run, kind, field)
    is_stored = any(f".{field}" in it.stores for it in _mentions(kind))
    if site is None or not (
        is_complete(spec)
        or has_unit(spec)
        or isinstance(spec, Signature | Unreadable)
        or not (is_stored or field in _later_mentions(kind).escapes)
    ):
        return False
    variable = outline(kind).lookup(field)
    is_constant = (
        isinstance(variable, Assigned) and variable.options and not outline(kind).is_record
    )
    is_shared = "ClassVar" in ast.dump(outline(kind).annotated[field][0].annotation)
    return is_stored or not (is_constant or is_shared)


def _arguments(run: Run, function: Definition, make: Callable[[Spec, str, At], Value]) -> Arguments:
    """Return a value for each named parameter of a function, besides `self`."""
    formal, specs = function.arguments, signature(run.interpreter.annotations, function)
    positional = [*formal.posonlyargs, *formal.args][takes_instance(function) :]
    values = {
        it.arg: make(specs[it.arg], it.arg, At(function.source, it))
        for it in (*positional, *formal.kwonlyargs)
    }
    keywords = {it.arg: values.pop(it.arg) for it in formal.kwonlyargs}
    extra = (
        {"…": Unknown(Reason.UNDECLARED_ARGUMENT, At(function.source, formal.kwarg))}
        if formal.kwarg
        else {}
    )
    more = (
        [Unknown(Reason.UNDECLARED_ARGUMENT, At(function.source, formal.vararg))]
        if formal.vararg
        else []
    )
    return Arguments([*values.values(), *more], keywords | extra)


def _follow_writers(run: Run, writers: Sequence[Definition], instance: Instance | None) -> None:
    frame = Frame.within(run, run.root.scope, run.root.source)

    def make(spec: Spec, name: str, site: At) -> Value:
        if not is_complete(spec) and not isinstance(spec, Signature):
            return Unknown(Reason.UNDECLARED_ARGUMENT, site)
        return constant_from_spec(run, spec, name, site)

    def follow(writer: Definition) -> bool:
        receiver: Value | None = instance
        if receiver is None and writer.owner and takes_instance(writer):
            receiver = run.interpreter.instance_from_outside(run, writer.owner, "self")
        result = run.interpreter.call(
            frame, Function(writer, receiver=receiver), _arguments(run, writer, make), writer.site
        )
        if isinstance(result, Lazy):
            run.load(result, writer.site)
        return True

    def any_writer() -> bool:
        return branches(run, [functools.partial(follow, it) for it in writers], run.root.site)

    repeat(frame, any_writer, lambda: True, run.root.site)
