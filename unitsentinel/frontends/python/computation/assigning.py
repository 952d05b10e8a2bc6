"""Storing a value in a name, an attribute or a subscript."""

import ast

import attrs

from unitsentinel.frontends.python.computation import entries, operators, subscripts
from unitsentinel.frontends.python.computation.containers import items_of, list_method
from unitsentinel.frontends.python.computation.frames import Frame
from unitsentinel.frontends.python.computation.methods import attribute
from unitsentinel.frontends.python.computation.opaque import (
    change,
    doubt,
    doubt_columns,
    frozen,
    part,
    sharing,
)
from unitsentinel.frontends.python.computation.values import (
    COLUMNAR,
    Items,
    Record,
    Ref,
    Shape,
    StatefulError,
    UnfollowedError,
    Value,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Form, same_rows


def assign(frame: Frame, target: ast.expr, value: Value) -> None:
    site = frame.at(target)
    if isinstance(target, ast.Name):
        frame.set(target.id, value)
    elif isinstance(target, ast.Subscript):
        subscripts.store(frame, subscripts.subscript(frame, target), value)
    elif isinstance(target, ast.Attribute):
        _set_attribute(frame, frame.evaluate(target.value), target.attr, value, site)
    elif isinstance(target, ast.Tuple | ast.List) and ast.Starred not in map(type, target.elts):
        for inner, item in zip(
            target.elts, _unpacked(frame, value, len(target.elts), site), strict=True
        ):
            assign(frame, inner, item)
    else:
        raise UnfollowedError


def _unpacked(frame: Frame, value: Value, count: int, site: At) -> list[Value]:
    if (items := items_of(frame, value, site)) is not None:
        if len(items) != count:
            raise UnfollowedError
        return items
    whole = frame.make.call("unpack", (source := frozen(frame, value, site),), source.site)
    return [sharing(frame, part(frame, whole, at), [value]) for at in range(count)]


def _set_attribute(frame: Frame, holder: Value, name: str, value: Value, site: At) -> None:
    if not isinstance(holder, Expr | Ref):
        raise StatefulError
    record = frame.record(holder, Shape.OBJECT, Shape.TABLE)
    if record is None or (record.shape is Shape.TABLE and name not in record.entries):
        raise UnfollowedError
    change(frame, holder, entries.with_entry(frame, record, name, value, site), site)


def update(frame: Frame, node: ast.AugAssign, operation: str) -> None:
    """Follow `x += y`, which changes an array or a list in place and rebinds a number."""
    target, site = node.target, frame.at(node)
    place = subscripts.subscript(frame, target) if isinstance(target, ast.Subscript) else None
    holder = frame.evaluate(target.value) if isinstance(target, ast.Attribute) else None
    if place:
        old = subscripts.read(frame, place)
    elif isinstance(target, ast.Attribute) and holder is not None:
        old = attribute(frame, holder, target.attr, frame.at(target))
    else:
        old = frame.evaluate(target)
    before = frame.view(place.holder) if place else None
    new = _updated(frame, old, operation, frame.evaluate(node.value), site)
    if place:
        if (
            isinstance(place.holder, Ref)
            and isinstance(before, Record)
            and before.shape in COLUMNAR
        ):
            frame.memory.write(place.holder, before)  # The store that follows says what it holds.
        subscripts.store(frame, place, new)
    elif isinstance(target, ast.Attribute) and holder is not None:
        _set_attribute(frame, holder, target.attr, new, site)
    else:
        assign(frame, target, new)


def _updated(frame: Frame, old: Value, operation: str, given: Value, site: At) -> Value:
    content = frame.view(old)
    if isinstance(content, Items) and isinstance(old, Ref) and content.shape is not Shape.TUPLE:
        if operation != "add" or list_method(frame, old, content, "extend", [given], site) is None:
            raise UnfollowedError
        return old
    result = operators.binary(frame, operation, old, given, site)
    if isinstance(content, Items) or (isinstance(content, Expr) and content.form is Form.SCALAR):
        return result
    if not isinstance(old, Expr | Ref):
        raise UnfollowedError
    new = frame.view(result)
    if isinstance(content, Expr) and content.form not in (Form.SERIES, Form.ARRAY, Form.TENSOR):
        if content.form is Form.SEQUENCE:
            raise UnfollowedError
        change(frame, old, doubt(frame, site), site)  # It may be an array, or a number.
        return sharing(frame, frame.make.same(frozen(frame, new, site), site), [old])
    if isinstance(content, Expr) and isinstance(new, Expr):
        # It keeps its own rows and its own type, whatever it is combined with.
        is_kept = new.form in (Form.SERIES, content.form) and same_rows(new.rows, content.rows)
        kept = attrs.evolve(new, form=content.form)
        new = kept if is_kept else frame.make.call("in place", (content, new), site)
    doubt_columns(frame, old, site)
    change(frame, old, new, site)
    return old
