"""Following the statements that stand for unread code, and for what a kernel was seen to hold."""

import contextlib

import attrs

from unitsentinel.base.errors import UnitError
from unitsentinel.diagnostics import messages
from unitsentinel.frontends.python.declarations.specs import REST, Layout, Quantity, Role
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    NONE,
    Class,
    Columns,
    Function,
    Instance,
    Method,
    Module,
    Ref,
)
from unitsentinel.frontends.python.interpreter.states import is_mutable
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.standins import ANY_NAME, Observed, Unseen
from unitsentinel.frontends.python.semantics.contracts import declare
from unitsentinel.frontends.python.semantics.declared import assume
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.frontends.python.semantics.headings import add_columns, unread_table
from unitsentinel.frontends.python.semantics.unmodelled import reachable
from unitsentinel.ir.quantity_objects import SELF_CONVERTING, held, is_object
from unitsentinel.ir.values import Op, Unknown


def follow_unseen(frame: Frame, node: Unseen) -> None:
    heap, site, env = frame.run.heap, frame.at(node), frame.env
    names = _expanded(frame, node.names)
    for name in _expanded(frame, node.touched):
        if is_mutable(value := frame.get(name)):
            names.append(name)
            unknown = Unknown(node.reason, site, name)
            for part in list(reachable(frame.run, [value], site)):
                if isinstance(part, Ref | Instance):
                    for key in [CONTENT] if isinstance(part, Ref) else heap.keys(part.location):
                        heap.write(part.location, key, unknown, site)
    for name in names:
        env.declared.pop(name, None)
        env.annotated.pop(name, None)
        frame.set(name, Unknown(node.reason, site, name))


def _expanded(frame: Frame, names: list[str]) -> list[str]:
    """Code that may set any variable is taken to leave imports, functions and classes alone."""
    if ANY_NAME not in names:
        return list(names)
    variables = (
        name
        for name, it in frame.env.location.cells.items()
        if not (it is BOTTOM or isinstance(it, Function | Class | Module | External))
    )
    return [*variables, *(it for it in names if it != ANY_NAME)]


def follow_observed(frame: Frame, node: Observed) -> None:
    site, name, value = frame.at(node), node.variable, frame.get(node.variable)
    content = frame.run.heap.content(value, site)
    is_unknown = isinstance(content, Unknown | Method | External)
    is_left_over = isinstance(content, Unknown) and content.is_changed and not node.is_binding
    if is_left_over and node.carried.library not in SELF_CONVERTING:
        return  # Headings and attributes outlast the arithmetic that made it.
    if node.carried.unit is None:
        if is_unknown and node.carried.library == "xarray":
            dataset = Columns(Layout.NAMED, {}, True, True, roles={REST: Role.UNSURE})
            frame.set(name, frame.run.heap.allocate(dataset, is_array=True))
        elif is_unknown:
            frame.set(name, unread_table(frame.run, site))
        elif node.is_binding and node.carried.library == "pandas" and isinstance(value, Ref):
            # Its columns were named anew.
            blank = frame.run.heap.content(unread_table(frame.run, site), site)
            frame.run.heap.write(value.location, CONTENT, blank, site)
        _observe_columns(frame, node, site)
    elif spec := _spec(frame, name, node.carried.unit, node.carried.library, site):
        # A quantity object always knows its unit, and an attribute may be out of date.
        own = held(content) if isinstance(content, Op) and is_object(content) else None
        is_sure = own == (spec.unit, True)
        if is_unknown or (spec.library in SELF_CONVERTING and (node.is_binding or not is_sure)):
            frame.set(name, assume(frame.run, NONE, spec, name, site, messages.DATA_SAYS_SO()))
        elif node.is_binding:
            frame.set(name, declare(frame, value, spec, name, site, trusting=True))


def _observe_columns(frame: Frame, node: Observed, site: At) -> None:
    run, table = frame.run, frame.get(node.variable)
    headings, library = run.interpreter.declarations.headings, node.carried.library
    specs = {
        key: headings.spec(key, site) if unit is None else _spec(frame, key, unit, library, site)
        for key, unit in node.carried.columns.items()
    }
    if isinstance(table, Ref):
        columns = getattr(run.heap.content(table, site), "items", {})
        for key, spec in specs.items() if node.is_binding else ():
            if spec and key in columns:
                declare(frame, columns[key], spec, key, site, trusting=True)
        add_columns(run, table, specs, site)


def _spec(frame: Frame, name: str, unit: object, library: str, site: At) -> Quantity | None:
    if isinstance(unit, str):
        spec = frame.run.interpreter.declarations.headings.attribute(name, unit, site)
        return spec and attrs.evolve(spec, library=library)
    with contextlib.suppress(UnitError):
        return Quantity(frame.run.draft.registry.unit(unit), False, site, library)
    return None
