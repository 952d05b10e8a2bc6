"""Arithmetic and comparisons, on single values, columns, tables and containers."""

import functools
from collections.abc import Callable, Sequence

import attrs

from unitsentinel.frontends.python.computation import logic
from unitsentinel.frontends.python.computation.entries import column, entry, one_row, with_entry
from unitsentinel.frontends.python.computation.frames import Frame
from unitsentinel.frontends.python.computation.opaque import frozen
from unitsentinel.frontends.python.computation.values import COLUMNAR, Items, Record, Shape, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Expressions, Form, Sort, same_rows

COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
_LISTS = (Shape.LIST, Shape.TUPLE)
_LONGEST = 10_000


def as_array(frame: Frame, value: Value, site: At) -> Value:
    """Return a list of single values as a vector, and a list of one such list as a matrix."""
    items = frame.view(value)
    if not (isinstance(items, Items) and items.shape in _LISTS and items.values):
        return value
    parts = [frame.view(it) for it in items.values]
    if all(isinstance(it, Expr) and it.form in (Form.SCALAR, Form.BROADCAST) for it in parts):
        entries = [
            frame.make.same(it, it.site, Form.BROADCAST) if it.sort is Sort.FLAG else it
            for it in parts
            if isinstance(it, Expr)
        ]
        return frame.memory.new(Record(Shape.VECTOR, dict(enumerate(entries))))
    if len(parts) == 1 and (
        row := frame.record(as_array(frame, items.values[0], site), Shape.VECTOR)
    ):
        return frame.memory.new(Record(Shape.MATRIX, row.entries, rows=one_row(frame, site)))
    return value


def by_column(frame: Frame, values: Sequence[Value], rule: Callable[..., Expr], site: At) -> Value:
    """Apply an operation on each entry. A table whose columns are all known stays one."""

    def compute(*operands: Expr) -> Expr:
        result = rule(*operands)
        return frame.make.same(result, site) if result in operands else result

    records = [it for it in map(frame.view, values) if isinstance(it, Record)]
    if not records or any(it.shape not in COLUMNAR or it.others for it in records):
        return compute(*(frozen(frame, it, site) for it in values))
    contents = [frame.view(as_array(frame, it, site)) for it in values]
    first = min(records, key=lambda it: COLUMNAR.index(it.shape))
    if not all(_fits(it, first) for it in contents):
        return compute(*(frozen(frame, it, site) for it in values))
    result = attrs.evolve(first, entries={})
    for at, key in enumerate(first.entries):
        operands = [
            column(frame, it, key if it.shape is first.shape else at, site)
            if isinstance(it, Record)
            else frozen(frame, it, site)
            for it in contents
        ]
        result = with_entry(frame, result, key, compute(*operands), site)
    return frame.memory.new(result)


def _fits(content: object, first: Record) -> bool:
    if not isinstance(content, Record):
        return isinstance(content, Expr) and content.form is Form.SCALAR
    if content.shape is first.shape:
        return [*content.entries] == [*first.entries] and same_rows(content.rows, first.rows)
    return content.shape is Shape.VECTOR and len(content.entries) == len(first.entries)


def binary(frame: Frame, operation: str, left: Value, right: Value, site: At) -> Value:
    first, second = frame.view(left), frame.view(right)
    if isinstance(first, Items) and first.shape in _LISTS:
        if operation == "add" and isinstance(second, Items) and second.shape is first.shape:
            return frame.new_list(first.values + second.values, first.shape)
        count = frame.key(right)
        if operation == "multiply" and isinstance(count, int) and count < _LONGEST:
            return frame.new_list(first.values * count, first.shape)
    dicts = [frame.record(it, Shape.DICT) for it in (left, right)]
    if operation == "or" and dicts[0] and dicts[1] and not dicts[1].others:
        return frame.memory.new(
            attrs.evolve(dicts[0], entries={**dicts[0].entries, **dicts[1].entries})
        )
    compute = functools.partial(arithmetic, frame.make, operation, site=site)
    return by_column(frame, (left, right), compute, site)


def arithmetic(make: Expressions, operation: str, left: Expr, right: Expr, site: At) -> Expr:
    if operation not in ("equal", "not_equal") and left.form is right.form is Form.SCALAR:
        left, right = logic.not_none(make, left), logic.not_none(make, right)
    pair = left, right
    forms, sorts = {it.form for it in pair}, {it.sort for it in pair}
    is_listed = Form.SEQUENCE in forms and forms.isdisjoint((Form.ARRAY, Form.SERIES))
    if is_listed or operation == "matmul":
        return make.call(operation, pair, site)
    if operation in COMPARISONS:
        return _compared(make, operation, left, right, site)
    if operation in ("and", "or") and sorts == {Sort.FLAG}:
        return logic.joined(make, operation, pair, site)
    if operation == "add" and left.text is not None and right.text is not None:
        return (
            make.constant((left.text + right.text)[:_LONGEST], site)
            if len(left.text + right.text) < _LONGEST
            else make.call(operation, pair, site)
        )
    if operation == "divide" and right.original.operation == "duration":
        seconds = make.each("total_seconds", (left,), site)
        return make.each("divide", (seconds, right.original.operands[0]), site)
    if operation in ("and", "or", "xor") or (sorts == {Sort.FLAG} and forms != {Form.SCALAR}):
        return make.each(f"bitwise {operation}", pair, site, Sort.OTHER)
    if sorts == {Sort.OTHER} and operation == "add":
        return make.each("plus", pair, site, Sort.OTHER)
    is_ordered = sorts == {Sort.OTHER} and forms == {Form.UNKNOWN} and operation == "multiply"
    if is_ordered or any(it.text is not None for it in pair):
        return make.call(operation, pair, site)
    return make.each(
        operation,
        pair,
        site,
        Sort.OTHER if sorts == {Sort.OTHER} and operation == "subtract" else Sort.NUMBER,
    )


def _compared(make: Expressions, operation: str, left: Expr, right: Expr, site: At) -> Expr:
    if operation in ("equal", "not_equal"):
        result = logic.equal(make, left, right, site)
        return result if operation == "equal" else logic.negated(make, result, site)
    pair = (right, left) if operation.startswith("greater") else (left, right)
    return make.each(operation.replace("greater", "less"), pair, site, Sort.FLAG)


def inverted(make: Expressions, value: Expr, site: At) -> Expr:
    """Return `~value`, which is -2 for Python's own True."""
    if value.sort is Sort.FLAG and not value.is_single:
        return logic.negated(make, value, site)
    return make.call("~", (value,), site)


def is_among(frame: Frame, value: Expr, container: Value, site: At) -> Expr | None:
    """Return whether each entry is in a list or a dict that is written out."""
    content, make = frame.view(container), frame.make
    if isinstance(content, Record) and content.shape in (Shape.DICT, Shape.TABLE):
        key = frame.key(value)
        if key is not None and (key in content.entries or not content.others):
            return frame.constant(key in content.entries, site)
        if key is not None and content.shape is Shape.DICT:
            stored = frozen(frame, entry(frame, content, key, site), site)
            is_absent = make.new("absent", (stored,), site, (), Form.SCALAR, Sort.FLAG)
            return logic.negated(make, is_absent, site)
        if content.others:
            return None
        options = [frame.constant(it, site) for it in content.entries]
    elif isinstance(content, Items) and content.shape is not Shape.ITERATOR:
        options = [frozen(frame, it, site) for it in content.values]
    else:
        return None
    if any(it.form is not Form.SCALAR or it.is_none or it.number != it.number for it in options):
        return None
    return logic.joined(make, "or", [logic.equal(make, value, it, site) for it in options], site)


def looked_up(frame: Frame, table: Record, key: Expr, site: At) -> Expr:
    """Return the value of a dict for each key. It is missing where the dict has none."""
    parts, sorts = [key], set()
    for name in sorted(table.entries, key=repr):
        parts += [frame.constant(name, site), value := frozen(frame, table.entries[name], site)]
        sorts.add(value.sort)
    return frame.make.each(
        "lookup", parts, site, Sort.OTHER if Sort.OTHER in sorts else Sort.NUMBER
    )
