"""Following each side of a branch, and joining them."""

import ast
from collections.abc import Callable, Iterable

from unitsentinel.frontends.python.frames import Frame
from unitsentinel.frontends.python.objects import Text
from unitsentinel.frontends.python.source import At
from unitsentinel.ir.values import Columns, Layout, Number, Value


def branches(frame: Frame, sides: Iterable[Callable[[], bool]], site: At) -> bool:
    """Each side says whether control reaches its end, and so does the whole."""
    store, outcomes = frame.run.store, []
    mark = store.mark()
    for side in sides:
        if side():
            outcomes.append(store.changes(mark))
        store.undo(mark)
    store.join(outcomes, site)
    return bool(outcomes)


def decided(frame: Frame, test: ast.expr) -> bool | None:
    """The outcome of a test that a helper's literal arguments, or a column's name, settle."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        inner = decided(frame, test.operand)
        return None if inner is None else not inner
    name = test.left if isinstance(test, ast.Compare) and len(test.ops) == 1 else test
    if not (isinstance(name, ast.Name) and name.id in frame.names):
        return None
    value = frame.names[name.id]
    if isinstance(test, ast.Compare):
        return _compared(frame, value, test) if name.id in frame.settled else None
    is_known = name.id in frame.settled and isinstance(value, Number) and value.value is not None
    return bool(value.value) if is_known else None


def _compared(frame: Frame, value: Value, test: ast.Compare) -> bool | None:
    relation, other = test.ops[0], test.comparators[0]
    is_negated = isinstance(relation, ast.IsNot | ast.NotEq | ast.NotIn)
    if isinstance(other, ast.Constant) and other.value is None:
        return not is_negated if value is None else None
    if not (isinstance(value, Text) and value.value is not None):
        return None
    found = frame.value(other)
    if isinstance(relation, ast.In | ast.NotIn):
        choices = (
            found.positions
            if isinstance(found, Columns) and found.layout is Layout.SEQUENCE
            else None
        )
    else:
        choices = [found] if isinstance(relation, ast.Eq | ast.NotEq) else None
    if choices is None or not all(isinstance(it, Text) and it.value is not None for it in choices):
        return None
    return (value in choices) != is_negated
