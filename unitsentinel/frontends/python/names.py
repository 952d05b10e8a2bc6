"""The values of names."""

import ast
import math

import attrs

from unitsentinel.frontends.python.constants import NUMBERS, QUANTITIES
from unitsentinel.frontends.python.contracts import conformed, promised, received
from unitsentinel.frontends.python.frames import Frame, Run
from unitsentinel.frontends.python.objects import Function
from unitsentinel.frontends.python.scopes import Assigned, Definition, External
from unitsentinel.frontends.python.source import At
from unitsentinel.frontends.python.specs import INFERRED, Quantity, is_complete
from unitsentinel.ir.values import Columns, Number, Op, Unknown, Value


def read_name(frame: Frame, node: ast.Name) -> Value:
    run, name = frame.run, node.id
    holder: Frame | None = frame
    while holder:
        if name in holder.names:
            value = holder.names[name]
            if run.reads is not None:
                run.reads.add((id(holder.names), name, id(value)))
            return run.current(value) if run.successors else value
        last, holder = holder, holder.closure
    found = last.scope.lookup(name, last.before) if last.before < math.inf else _outside(last, name)
    return meaning(run, found, frame.at(node))


def _outside(frame: Frame, name: str) -> object:
    """A function's own variables are in its frame, or have no value yet."""
    definition = frame.scope.definition
    return (
        frame.scope.outer_lookup(name)
        if definition and not definition.is_class
        else frame.scope.lookup(name)
    )


def meaning(run: Run, found: object, site: At) -> Value:
    """The value of what a scope has found, as used at `site`."""
    if found is None:
        return Unknown(f"`{site.text()}` is not defined where the checker can see it", site)
    if isinstance(found, External):
        if found.name in NUMBERS:
            return Number.of(NUMBERS[found.name], site)
        if found.name in QUANTITIES:
            return run.draft.constant(
                found.name, run.draft.registry.unit(QUANTITIES[found.name]), site
            )
        return None if found.name.endswith(".newaxis") else found
    if isinstance(found, Definition):
        return found if found.is_class else Function(found)
    if not isinstance(found, Assigned):
        return found
    if found not in run.constants:
        run.constants[found] = Unknown(f"`{found.name}` is defined by itself", site)
        run.constants[found] = _variable(run, found, site)
    value = run.constants[found]
    if isinstance(value, Number) and value not in run.shapes:
        return value.named(site)
    if isinstance(value, Unknown):
        return attrs.evolve(value, site=site)
    return run.current(value) if run.successors else value


def _variable(run: Run, found: Assigned, use: At) -> Value:
    site = found.site if found.site.source.lines else use
    spec = run.specs.of(found.annotation, found.scope, site)
    if found.is_parameter:
        return received(run, spec, found.name, site)
    if found.value is None:
        if is_complete(spec):
            return promised(
                run,
                spec,
                found.name,
                lambda name, unit: _named(run.draft.constant(name, unit, site), name),
            )
        return Unknown(f"`{found.name}` has no single value here, and no declared unit", use)
    frame = Frame(run, found.scope, found.site.source, prefix=f"{found.name}.", before=found.order)
    value = frame.value(found.value)
    where = frame.at(found.value) if found.site.source.lines else use
    if spec not in INFERRED:
        value = conformed(run, value, spec, found.name, where, trusting=True)
    if isinstance(value, Columns):
        value.born = 0
    if isinstance(value, Op) and not isinstance(spec, Quantity):
        value.name = value.name or found.name
    return value


def _named(step: Op, name: str) -> Op:
    step.name = name
    return step
