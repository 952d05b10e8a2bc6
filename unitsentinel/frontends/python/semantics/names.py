"""The values of names."""

import ast
import math
import os

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Quantity, has_unit, is_complete
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    NONE,
    Class,
    Env,
    Function,
    Location,
    Module,
    Ref,
    Text,
    Value,
)
from unitsentinel.frontends.python.modules.mentions import (
    mentions_in,
    mentions_of,
    patches_of,
)
from unitsentinel.frontends.python.modules.scopes import (
    Assigned,
    Definition,
    External,
    Meaning,
    Scope,
)
from unitsentinel.frontends.python.modules.shipped import shipped
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.standins import UNSEEN_REASONS
from unitsentinel.frontends.python.modules.syntax import bound_by, statements
from unitsentinel.frontends.python.semantics.constants import NUMBERS
from unitsentinel.frontends.python.semantics.contracts import declare
from unitsentinel.frontends.python.semantics.declared import constant_from_spec, received
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.frontends.python.semantics.quantities import library_value
from unitsentinel.frontends.python.semantics.sinks import is_sink
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_store
from unitsentinel.ir.values import Number, Op, Unknown


def read_name(frame: Frame, node: ast.Name) -> Value:
    run, name = frame.run, node.id
    env: Env | None = frame.env
    while env:
        value = env.location.cells.get(name)
        if value is None and env.location.supply and env.scope.binds(name):
            value = run.heap.read(env.location, name, frame.at(node))
        if value is None and _is_local(frame, env, name):
            value = BOTTOM
        if value is not None:
            if run.reads is not None:
                run.reads.add((env.location, name, id(value)))
            return (
                _named(value, name, frame.at(node))
                if env.scope.is_runnable and not env.is_comprehension
                else value
            )
        last, env = env, env.parent
    if name == "__file__" and frame.source.path.endswith(".py"):
        return Text(path=os.path.abspath(frame.source.path))  # noqa: PTH100, as it drops `..`
    return value_of(run, _outside(frame, last.scope, name), frame.at(node))


def _is_local(frame: Frame, env: Env, name: str) -> bool:
    """Return whether it is a variable of a call that has not bound it yet."""
    definition = env.scope.definition
    is_call = definition is not None and not definition.is_class and frame.before == math.inf
    return is_call and not env.is_comprehension and env.scope.binds(name)


def _outside(frame: Frame, scope: Scope, name: str) -> Meaning | None:
    if frame.before < math.inf or not scope.definition or scope.definition.is_class:
        return scope.lookup(name, frame.before)
    if isinstance(scope.outer_names.get(name), ast.Global):
        return scope.module.lookup(name)
    return scope.outer_lookup(name)


def value_of(run: Run, meaning: Meaning | None, site: At) -> Value:
    """Return the value of what a scope has found, as it is used at `site`."""
    match meaning:
        case None:
            return Unknown(Reason.UNDEFINED, site)
        case External(name):
            if name in NUMBERS:
                return Number.of(NUMBERS[name], site)
            if constant := _shipped_constant(run, name, site):
                return constant
            if name.endswith(".newaxis"):
                return NONE
            return library_value(run, name, site) or _described(run, name, site) or meaning
        case Definition():
            return Class(meaning) if meaning.is_class else Function(meaning)
        case Scope():
            if meaning.is_runnable:
                globals_of(run, meaning)
            return Module(meaning)
        case Assigned():
            return _named(_variable(run, meaning, site), meaning.name, site)


def _shipped_constant(run: Run, dotted: str, site: At) -> Op | None:
    variable = shipped(dotted) if ".constants." in dotted else None
    spec = (
        run.interpreter.declarations.variable(variable) if isinstance(variable, Assigned) else None
    )
    return run.draft.constant(dotted, spec.unit, site) if isinstance(spec, Quantity) else None


def _described(run: Run, dotted: str, site: At) -> Value | None:
    """Return a constant whose unit a stub or an installed package states."""
    if is_sink(dotted) or "." not in dotted:
        return None
    spec = run.interpreter.declarations.described_value(dotted, run.root.scope)
    return constant_from_spec(run, spec, site.text(), site) if has_unit(spec) else None


def _named(value: Value, name: str, site: At) -> Value:
    """A number or an unknown is shown where its name is used, and not where it is defined."""
    if isinstance(value, Number) and value.shape is None:
        return attrs.evolve(value.named(site), name=name)
    if isinstance(value, Unknown) and value.reason in (Reason.CHANGING_STATE, *UNSEEN_REASONS):
        return attrs.evolve(value, site=site)
    return value


def _variable(run: Run, variable: Assigned, use: At) -> Value:
    if shared_name(variable):
        location = globals_of(run, variable.scope)
        value = run.heap.read(location, variable.name, use)
        if run.reads is None:
            return Unknown(Reason.UNDEFINED, use) if value is BOTTOM else value
        run.reads.add((location, variable.name, id(value)))
        return value
    if variable not in run.constants:
        run.constants[variable] = Unknown(Reason.SELF_DEFINED, use, variable.name)
        with run.from_outside():
            run.constants[variable] = evaluated(run, variable, use)
    return run.constants[variable]


def as_when_defined(frame: Frame, node: ast.expr, value: Value) -> Value:
    """A default is worked out once, so its number is not known if what it names is set again."""
    module = frame.scope.module
    names = (it for it in ast.walk(node) if isinstance(it, ast.Name | ast.Attribute))
    is_stale = module.is_runnable and any(
        module.is_bound_twice(it.id)
        if isinstance(it, ast.Name)
        else it.attr in patches_of(module).on_others
        for it in names
    )
    site = frame.at(node)
    return (
        Unknown(Reason.CHANGING_STATE, site, site.text())
        if is_stale and isinstance(value, Number)
        else value
    )


def shared_name(variable: Assigned) -> str | None:
    """Return its name in its module's state: `LIMIT` for a global, `Car.fleet` for a class's."""
    scope, kind = variable.scope, variable.scope.definition
    if scope.is_runnable:
        return variable.name
    if not (kind and kind.is_class and kind.scope.is_runnable and variable.options):
        return None
    is_last = kind.scope.own(kind.own_name) is kind and scope.own(variable.name) is variable
    return f"{kind.own_name}.{variable.name}" if is_last else None


def shared_variables(kind: Definition) -> dict[str, Assigned]:
    """Return the variables of a class that are part of its module's state."""
    names = (name for it, _ in statements(kind.body) for name, _ in bound_by(it))
    variables = (it for it in map(kind.inner.own, names) if isinstance(it, Assigned))
    return {name: it for it in variables if (name := shared_name(it))}


def globals_of(run: Run, module: Scope) -> Location:
    """Return the variables of a module or a class, which are filled in as they are first used."""
    if module not in run.globals:

        def supply(name: str) -> Value:
            variable = module.own(name)
            if not isinstance(variable, Assigned):
                return value_of(run, variable, run.root.site)
            with run.from_outside():
                return run.interpreter.global_value(run, variable)

        run.globals[module] = Location(0, supply=supply, origin=module)
    return run.globals[module]


def set_global(frame: Frame, variable: Assigned, value: Value, site: At) -> None:
    """Follow a store to a module's variable from a function, or to a class's from anywhere."""
    run, module = frame.run, variable.scope
    spec = run.interpreter.declarations.variable(variable)
    value = declare(frame, value, spec, variable.name, site, trusting=True)
    if shared_name(variable):
        run.heap.write(globals_of(run, module), variable.name, value, site)
    elif not has_unit(spec):
        unmodelled_store(run, value, site)


def evaluated(run: Run, variable: Assigned, use: At) -> Value:
    """Return a variable of a class or of an enclosing function."""
    site = variable.site
    spec = run.interpreter.declarations.variable(variable, site)
    is_shared = shared_name(variable) is not None
    is_fixed = is_shared or not _may_change(run, variable)
    if variable.is_parameter and (is_fixed or has_unit(spec)):
        return received(run, spec, variable.name, site)
    if variable.value is None or not is_fixed:
        if variable.annotation and is_complete(spec):
            return constant_from_spec(run, spec, variable.name, site)
        return Unknown(Reason.CHANGING_STATE, use, variable.name)
    frame = Frame.within(run, variable.scope, variable.site.source)
    frame.prefix, frame.before = f"{variable.name}.", variable.order
    unmodelled = len(run.unmodelled)
    value = frame.eval(variable.value)
    del run.unmodelled[unmodelled:]
    value = declare(frame, value, spec, variable.name, frame.at(variable.value), trusting=True)
    if isinstance(op := run.heap.content(value, site), Op):
        op.name = op.name or variable.name
    if is_shared:
        return value
    if isinstance(value, Ref):
        run.note(reads_state=True)
    if isinstance(value, Ref) and not has_unit(spec) and _may_be_filled(variable):
        return Unknown(Reason.CHANGING_STATE, use, variable.name)
    return Unknown(Reason.CHANGING_STATE, use, variable.name) if value is NONE else value


def _may_change(run: Run, variable: Assigned) -> bool:
    """Return whether it may be bound again after the checked function is defined."""
    around = variable.scope.definition
    if around is None:
        return False
    if around.is_class:
        return variable.name in patches_of(variable.scope.module).on_others
    return variable.scope.is_bound_after(variable.name, run.root.line)


def _may_be_filled(variable: Assigned) -> bool:
    """Return whether the function around it may change an array or a list in place."""
    around = variable.scope.definition
    if around is None:
        return False
    if around.is_class:
        return f".{variable.name}" in mentions_of(variable.scope.module).escapes
    return variable.name in mentions_in([around]).escapes
