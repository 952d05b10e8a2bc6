"""Python's own containers: going through them, their methods, and the built-ins that take them."""

import attrs

from unitsentinel.frontends.python.computation import entries, logic
from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.opaque import change, frozen, sharing
from unitsentinel.frontends.python.computation.operators import binary, looked_up
from unitsentinel.frontends.python.computation.values import (
    Items,
    Record,
    Ref,
    Shape,
    UnfollowedError,
    Value,
)
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Form, Key, Sort

_LONGEST_RANGE = 2000
_OVER_ITEMS = frozenset("list tuple len zip enumerate reversed sum min max".split())
_NO_NAN = "no NaN reaches Python's `min` or `max`"


def items_of(frame: Frame, value: Value, site: At) -> list[Value] | None:
    """Return what a loop over a value gives, if that is known."""
    content = frame.view(value)
    if isinstance(content, Items) and content.shape is not Shape.SET:
        if content.shape is Shape.ITERATOR and isinstance(value, Ref):
            frame.memory.write(value, Items(Shape.ITERATOR, ()))
        return list(content.values)
    if not isinstance(content, Record):
        return None
    if content.kind and outline(content.kind).is_tuple:
        return list(content.entries.values())
    if content.others:
        return None
    if content.shape in (Shape.DICT, Shape.TABLE):
        return [frame.constant(it, site) for it in content.entries]
    return list(content.entries.values()) if content.shape is Shape.VECTOR else None


def required_items(frame: Frame, value: Value, site: At) -> list[Value]:
    if (items := items_of(frame, value, site)) is None:
        raise UnfollowedError
    return items


def mapping_of(frame: Frame, value: Value, site: At) -> dict[Key, Value]:
    """Return the entries of a dict, or of a list of pairs."""
    if (record := frame.record(value, Shape.DICT)) and not record.others:
        return dict(record.entries)
    mapping: dict[Key, Value] = {}
    for pair in required_items(frame, value, site):
        parts = required_items(frame, pair, site)
        if len(parts) != 2 or (key := frame.key(parts[0])) is None:
            raise UnfollowedError
        mapping[key] = parts[1]
    return mapping


def builtin(frame: Frame, name: str, arguments: Arguments, site: At) -> Value | None:
    given, keywords = arguments.positional, arguments.keywords
    if name == "dict":
        start = frame.record(given[0], Shape.DICT) if given else None
        start = start or Record(Shape.DICT, mapping_of(frame, given[0], site) if given else {})
        return frame.memory.new(
            attrs.evolve(start, entries={**start.entries, **dict(keywords.items())})
        )
    if keywords.keys() - {"strict"}:
        return None
    if name == "range":
        ends = [it for it in map(frame.key, given) if isinstance(it, int)]
        is_short = (
            len(ends) == len(given) > 0 and 0 not in ends[2:] and not range(*ends)[_LONGEST_RANGE:]
        )
        return (
            frame.new_list([frame.constant(it, site) for it in range(*ends)], Shape.TUPLE)
            if is_short
            else None
        )
    if name in ("min", "max") and len(given) > 1:
        return _extreme(frame, name, given, site)
    contents = [frame.view(it) for it in given]
    is_listed = all(
        isinstance(it, Items)
        or (isinstance(it, Record) and not it.others and it.shape is Shape.DICT)
        for it in contents
    )
    if (
        name not in _OVER_ITEMS
        or not is_listed
        or any(getattr(it, "shape", None) is Shape.SET for it in contents)
    ):
        return None
    result = _over_items(frame, name, [required_items(frame, it, site) for it in given], site)
    for source in given if name in ("zip", "enumerate", "reversed") else ():
        if isinstance(result, Ref) and not frame.memory.is_kept(source):
            frame.memory.share(result, source)  # It shows the later changes of its lists.
    return result


def _over_items(frame: Frame, name: str, lists: list[list[Value]], site: At) -> Value | None:
    first = lists[0] if lists else []
    if name == "enumerate":
        name, lists = "zip", [[frame.constant(at, site) for at in range(len(first))], first]
    if name == "zip":
        rows = [frame.new_list(it, Shape.TUPLE) for it in zip(*lists, strict=False)]
        return frame.new_list(rows, Shape.ITERATOR)
    if name in ("list", "tuple"):
        return frame.new_list(first, Shape(name))
    if name == "reversed":
        return frame.new_list(first[::-1], Shape.ITERATOR)
    if name == "len":
        return frame.constant(len(first), site)
    if name == "sum" and len(lists) == 1:
        total: Value = frame.constant(0, site)
        for value in first:
            total = binary(frame, "add", total, value, site)
        return total
    if result := _extreme(frame, name, first, site):
        return result
    raise UnfollowedError  # An iterator has been used up by now.


def _extreme(frame: Frame, name: str, values: list[Value], site: At) -> Expr | None:
    operands = [logic.not_none(frame.make, frozen(frame, it, site)) for it in values]
    if not operands or any(it.form is Form.SEQUENCE or not it.is_single for it in operands):
        return None
    result = operands[0]
    for other in operands[1:]:
        if frame.reading.is_in_table:  # There a NaN is kept if it comes first, and else skipped.
            pair = (result, other) if name == "max" else (other, result)
            is_better = frame.make.each("less", pair, site, Sort.FLAG)
            result = logic.choose(frame.make, is_better, other, result, site)
        else:
            result = logic.extreme(frame.make, f"{name}imum", result, other, site)
    return frame.make.same(
        result, site, assumption="" if result.known or frame.reading.is_in_table else _NO_NAN
    )


def list_method(
    frame: Frame, holder: Ref, items: Items, name: str, given: list[Value], site: At
) -> Value | None:
    if items.shape is not Shape.LIST:
        return None
    if name == "copy":
        return frame.new_list(items.values)
    if name in ("append", "extend") and len(given) == 1:
        added = given if name == "append" else items_of(frame, given[0], site)
        if added is not None:
            frame.reading.budget.spend(len(items.values) // 16)
            change(frame, holder, Items(Shape.LIST, (*items.values, *added)), site)
            return frame.constant(None, site)
    return None


def dict_method(
    frame: Frame, holder: Ref, record: Record, name: str, arguments: Arguments, site: At
) -> Value | None:
    given = arguments.positional
    if name == "copy":
        return frame.memory.new(record)
    if name == "get" and given:
        return _got(frame, holder, record, given, site)
    if name == "update":
        added = (mapping_of(frame, given[0], site) if given else {}) | arguments.keywords
        change(frame, holder, attrs.evolve(record, entries={**record.entries, **added}), site)
        return frame.constant(None, site)
    if name == "pop" and len(given) == 1 and (key := frame.key(given[0])) is not None:
        value = entries.entry(frame, record, key, site)
        change(frame, holder, entries.without(frame, record, [key], site), site)
        return value
    if record.others or name not in ("keys", "values", "items"):
        return None
    keys, values = [frame.constant(it, site) for it in record.entries], [*record.entries.values()]
    pairs = [frame.new_list(it, Shape.TUPLE) for it in zip(keys, values, strict=True)]
    view = frame.new_list(
        keys if name == "keys" else values if name == "values" else pairs, Shape.TUPLE
    )
    frame.memory.share(view, holder)  # It shows the later changes of the dict.
    return view


def _got(frame: Frame, holder: Ref, record: Record, given: list[Value], site: At) -> Value | None:
    key, default = frame.key(given[0]), given[1] if given[1:] else frame.constant(None, site)
    if key is not None and (key in record.entries or not record.others):
        return record.entries.get(key, default)
    sought = frozen(frame, given[0], site)
    if key is not None:
        value = frozen(frame, entries.entry(frame, record, key, site), site)
    elif sought.form is Form.SCALAR and not record.others:
        if any(
            it.is_none for it in map(frame.view, record.entries.values()) if isinstance(it, Expr)
        ):
            return None
        value = sharing(frame, looked_up(frame, record, sought, site), [holder])
    else:
        return None
    if not given[1:]:
        return value
    is_absent = logic.is_none(frame.make, value, site)
    if key is not None:  # The dict may hold None, and `get` then gives that.
        is_absent = frame.make.new("absent", (value,), site, (), Form.SCALAR, Sort.FLAG)
    result = logic.choose(frame.make, is_absent, frozen(frame, default, site), value, site)
    return sharing(frame, result, [holder, default])
