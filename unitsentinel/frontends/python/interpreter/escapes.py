"""Objects that leave the checked function with quantities in fields that declare no unit.

A method that has no unit of its own gets no verdict, as nothing tells it what those fields hold.
It is followed here instead, on the object as it is handed out.
"""

import functools

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import (
    CONSTRUCTORS,
    outline,
    takes_instance,
)
from unitsentinel.frontends.python.declarations.signatures import signature
from unitsentinel.frontends.python.declarations.specs import mentions_unit
from unitsentinel.frontends.python.domain.values import Function, Instance, Value
from unitsentinel.frontends.python.interpreter.states import any_argument, arguments_for
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import classes
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.frontends.python.semantics.unmodelled import reachable
from unitsentinel.ir.values import Unknown


def check_escaping(frame: Frame, result: Value, site: At) -> None:
    """Follow the methods of each new object that outlives the call, and undo what they do."""
    run, heap = frame.run, frame.run.heap
    if run.is_scratch or run.expands:
        return
    kept = [result, *(heap.read(*cell, site) for cell in heap.written)]
    for instance in [it for it in reachable(run, kept, site) if isinstance(it, Instance)]:
        is_new = instance.location.born and instance not in run.given
        if is_new and (fields := classes.undeclared_quantities(run, instance, site)):
            name = f"{instance.kind.own_name}.{fields[0]}"
            for method in _unchecked_methods(frame, instance.kind):
                _follow(frame, Function(method, instance.closure, instance), name, site)


def _unchecked_methods(frame: Frame, kind: Definition) -> list[Definition]:
    shape, annotations = outline(kind), frame.run.interpreter.annotations
    return [
        it
        for it in shape.methods
        if shape.method(it.own_name) is it
        and takes_instance(it)
        and it.own_name not in CONSTRUCTORS
        and not any(map(mentions_unit, signature(annotations, it).values()))
    ]


def _follow(frame: Frame, method: Function, field: str, site: At) -> None:
    """The method may never be called, so a conflict in it only makes the verdict `unknown`."""
    run = frame.run
    doubt = Unknown(Reason.UNDECLARED_FIELD, method.definition.site, field)
    arguments = arguments_for(run, method.definition, functools.partial(any_argument, run))
    with run.trial(doubt):
        run.load(run.interpreter.call(frame, method, arguments, site), site)
