"""The rule for a function that a shipped stub describes.

The tests hold these stubs to the real libraries, so they add no assumption. A stub lists only the
parameters that leave its result's units as they are, and any other argument is left over.
What goes to `*args`, `**kwargs` or a `Callable` leaves them so too, but may want any unit.
"""

import ast

from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import (
    Bare,
    Classes,
    Inferred,
    Quantity,
    Shaped,
    Spec,
)
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.values import NONE, Columns, Value, record
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.modules.project import INSTANCE
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.modules.shipped import instance_name, shipped
from unitsentinel.frontends.python.modules.syntax import positional
from unitsentinel.frontends.python.semantics.counts import require_count
from unitsentinel.frontends.python.semantics.patterns import Variables
from unitsentinel.frontends.python.semantics.relations import require_agreement
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.values import Number, Op


def stubbed(call: Call) -> Value:
    function = shipped(call.name)
    assert isinstance(function, Definition)
    if not (instance := instance_name(call.name)):
        return called(call, function)
    if isinstance(constructor := function.inner.own("__init__"), Definition):
        if call.has_given_up(result := called(call, constructor)):
            return result
    else:
        unmodelled_call(call.frame, [*call.rest(), *call.all_keywords().values()], call.site)
    return External(instance)


def called(call: Call, function: Definition) -> Value:
    """Hold a call to a function of a shipped stub."""
    specs, formal = call.run.interpreter.declarations.signature(function), function.arguments
    given = [(it, call.take(it.arg)) for it in positional(formal)[function.owner is not None :]]
    given += [(it, call.option(it.arg)) for it in formal.kwonlyargs]
    others = call.rest() if formal.vararg else []
    others += call.all_keywords().values() if formal.kwarg else ()
    variables, plain = Variables(call.draft, call.site), list[Value]()
    for parameter, argument in given:
        name = parameter.arg
        if (value := argument or _default(call, function, name)) is None:
            continue
        if isinstance(spec := specs[name], Inferred) and spec.pattern:
            number = operand(call.uniform(value), call.site)
            number = Number(None) if isinstance(number, Number) else number
            call.disregard(value)  # Its entries must agree even if nothing else has its variable.
            require_agreement(call.run, number, call.site)
            variables.match(spec.pattern, number, call.at(value).part(0) or call.site)
        elif isinstance(spec, Quantity) and spec.unit == call.draft.one:
            plain.append(call.flat(value))
        elif isinstance(spec, Quantity):
            call.require_unit(value, spec.unit, name)
        elif getattr(parameter.annotation, "id", "") == "Callable":
            others.append(value)
        elif spec is Bare.INTEGER:
            require_count(call.run, value, call.at(value))
        elif not call.is_option(value):
            return call.unknown()
    unmodelled_call(call.frame, others, call.site)
    # The function of plain numbers gives the result, if nothing else does.
    checked = call.apply("function", plain, call.bare) if plain else call.plain()
    return _result(call, specs["return"], variables, checked)


def _default(call: Call, function: Definition, name: str) -> Value | None:
    """A default of 1, as that of a distribution's `scale`, is plain. Any other fits every unit."""
    formal = function.arguments
    for parameter, node in zip(positional(formal)[::-1], formal.defaults[::-1], strict=False):
        if parameter.arg == name and isinstance(node, ast.Constant) and node.value == 1:
            return call.plain()
    return None


def _result(call: Call, spec: Spec, variables: Variables, plain: Value) -> Value:
    if isinstance(spec, Classes) and outline(spec.kinds[0]).methods:
        return External(f"{call.name.rpartition('.')[0]}.{spec.kinds[0].own_name}{INSTANCE}")
    if isinstance(spec, Classes):
        fields = call.run.interpreter.declarations.fields(spec.kinds[0]).items()
        return record({name: _result(call, it.spec, variables, plain) for name, it in fields})
    if isinstance(spec, Shaped):
        items = {key: _result(call, it, variables, plain) for key, it in spec.items.items()}
        return Columns(spec.layout, items)
    if isinstance(spec, Inferred) and spec.pattern:
        value = variables.value(spec.pattern)
        if isinstance(value, Op):
            value = call.draft.copy(value, call.site)
            value.scalar = spec.scalar
        return value
    if isinstance(spec, Quantity) and spec.unit != call.draft.one:
        constant = call.draft.constant(call.site.text(), spec.unit, call.site)
        constant.scalar = spec.scalar
        return constant
    if spec is Bare.NONE:
        return NONE
    if isinstance(spec, Quantity):
        return Number(None) if isinstance(plain, Number) else plain
    return call.plain() if isinstance(spec, Bare) else call.opaque()
