"""Storing to names, attributes and subscripts."""

import ast

from unitsentinel.frontends.python import classes, labels, operators
from unitsentinel.frontends.python.contracts import conformed
from unitsentinel.frontends.python.frames import Frame, no_rule
from unitsentinel.frontends.python.holders import admitted
from unitsentinel.frontends.python.indexing import (
    Axes,
    check_index,
    element,
    entries,
    get_item,
    unpacked,
)
from unitsentinel.frontends.python.objects import (
    INDEX,
    Indexer,
    Instance,
    Label,
    Span,
    Text,
    sequence,
    some,
)
from unitsentinel.frontends.python.source import At
from unitsentinel.frontends.python.storing import with_item
from unitsentinel.ir.origins import uses
from unitsentinel.ir.values import Columns, Layout, Number, Op, Unknown, Value
from unitsentinel.literals import known


def index_of(frame: Frame, node: ast.Subscript) -> Value:
    if isinstance(node.slice, ast.Tuple) and node.slice.elts:
        return Axes(map(frame.value, node.slice.elts))
    return frame.value(node.slice)


def assign(frame: Frame, target: ast.expr, value: Value, site: At) -> None:
    """`site` is that of the value."""
    if isinstance(target, ast.Name):
        bind(frame, target.id, value, site)
    elif isinstance(target, ast.Tuple | ast.List):
        for part, entry in zip(target.elts, _shares(frame, target.elts, value, site), strict=True):
            assign(frame, part.value if isinstance(part, ast.Starred) else part, entry, site)
    elif isinstance(target, ast.Attribute):
        holder = frame.value(target.value)
        if isinstance(holder, Instance):
            classes.set_field(frame, holder, target.attr, value, site)
        elif target.attr == INDEX and isinstance(holder, Op | Columns):
            frame.run.alter(holder, labels.labelled(frame.run, holder, Label(value, None), site))
        elif isinstance(holder, Columns) and target.attr in holder.items:
            _store(frame, target, holder, Text(target.attr), value)
        elif isinstance(holder, Op | Columns) and target.attr in ("data", "columns", "values"):
            frame.run.alter(holder, frame.unknown(target))
    elif isinstance(target, ast.Subscript):
        _store(frame, target, frame.value(target.value), index_of(frame, target), value)


def bind(frame: Frame, name: str, value: Value, site: At) -> None:
    if name in frame.declared:
        value = conformed(
            frame.run, value, frame.declared[name], frame.prefix + name, site, trusting=True
        )
    elif name in frame.noted and _replaces(value, frame.noted[name][0], frame.names.get(name)):
        value = conformed(frame.run, value, frame.noted[name][1], frame.prefix + name, site)
    elif (
        type(value) is Op
        and value.operands
        and value.unit is None
        and (not value.name or "." in value.name)
    ):
        value.name = frame.prefix + name
    elif isinstance(value, Number) and value.factors[1:] and value not in frame.run.shapes:
        value = value.named(site)
    while name in frame.nonlocals and frame.closure:
        frame = frame.closure
    frame.settled.discard(name)
    frame.run.store.set(frame.names, name, value)


def _replaces(new: Value, noted: Op, current: Value) -> bool:
    """An annotated variable may be converted, as in `v = v / 3.6`, but not given something else."""
    return current is noted and isinstance(new, Op) and not uses(new, noted)


def _shares(frame: Frame, parts: list[ast.expr], value: Value, site: At) -> list[Value]:
    star = next((at for at, it in enumerate(parts) if isinstance(it, ast.Starred)), None)
    if star is None:
        return unpacked(frame, value, len(parts), site)
    found = entries(frame, value, site)
    if found is None or len(found) < len(parts) - 1:
        one = element(frame, value, site)
        return [some(one) if at == star else one for at in range(len(parts))]
    end = len(found) - (len(parts) - star - 1)
    return [*found[:star], sequence(found[star:end]), *found[end:]]


def _store(
    frame: Frame, target: ast.Subscript | ast.Attribute, holder: Value, index: Value, value: Value
) -> None:
    run, site, node = frame.run, frame.at(target), target.value
    check_index(run, holder, index, site)
    if isinstance(holder, Indexer):
        is_table = isinstance(holder.holder, Columns) and holder.holder.has_rows
        if is_table and holder.kind in ("iloc", "iat"):
            index, value = Text(), frame.unknown(target)
        elif is_table and not isinstance(index, Axes):
            index = operators.condition(run, site)
        holder, node = holder.holder, getattr(node, "value", node)
    if not isinstance(holder, Op | Number | Columns):
        return
    if not isinstance(index, Span):
        value = admitted(run, holder, value, site)
    new = with_item(run, holder, index, value, site)
    if isinstance(new, Number) and isinstance(holder, Number) and holder in run.shapes:
        new = Number(new.value, new.factors)
        run.shapes[new] = run.shapes[holder]
    elif new is value and isinstance(new, Op):
        new = run.draft.copy(new, site)
    run.alter(holder, new)
    if not isinstance(holder, Columns):
        # It is a view of a larger array if it is itself a subscript, and then that changes too.
        assign(frame, node, new, site)


def operated(frame: Frame, operator: ast.operator, left: Value, right: Value, site: At) -> Value:
    name = operators.NAMES[type(operator)]
    if type(left) is Instance or type(right) is Instance:
        return classes.special(frame, name, [left, right], site) or no_rule(site)
    return operators.binary(frame.run, name, left, right, site)


def update(frame: Frame, node: ast.AugAssign) -> None:
    run, target, operation = frame.run, node.target, operators.NAMES[type(node.op)]
    site = frame.at(node, target, node.value)
    if isinstance(target, ast.Subscript):
        holder, index = frame.value(target.value), index_of(frame, target)
        old = get_item(frame, holder, index, frame.at(target))
        new = operated(frame, node.op, old, frame.value(node.value), site)
        _store(frame, target, holder, index, new)
        return
    old, other = frame.value(target), frame.value(node.value)
    if isinstance(other, Columns) and other.layout is Layout.SEQUENCE:
        other = other.like({key: admitted(run, old, it, site) for key, it in other.items.items()})
    new = classes.special(frame, operation, [old, other], site, ("i",))
    new = new or operated(frame, node.op, old, other, site)
    if isinstance(old, Columns) and isinstance(new, Columns):
        is_list = old.layout is Layout.SEQUENCE
        run.alter(old, new)
        new = new if is_list else old
    elif isinstance(old, Op) and not old.scalar:
        run.alter(old, _as_others_see(frame, old, new, operation, other, site))
    elif isinstance(old, Number):
        run.alter(old, new)
    assign(frame, target, new, site)


def _as_others_see(
    frame: Frame, old: Op, new: Value, operation: str, other: Value, site: At
) -> Value:
    """Another name for an array changes with it, and another name for a float does not."""
    is_mild = isinstance(other, Number) and not any(known.telling(it.size) for it in other.factors)
    if isinstance(new, Op) and (is_mild or operation in ("add", "subtract")):
        made = frame.run.draft.op("equate", (old, new), site)
        made.optional = True
        return made
    return Unknown(f"`{site.text()}` may change an array that is still used by another name", site)
