"""Loops that seem to replace every entry in turn, in a form that `sweeps.py` cannot prove.

The check joins the old entries with the new ones, though the loop may leave none of the old.
"""

import ast
from collections.abc import Iterator, Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import Instance, Ref
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.ir.values import Op, Unknown
from unitsentinel.literals.inference import is_offset
from unitsentinel.literals.known import telling

_KEEPING_ALL = ("range", "len", "reversed", "sorted", "list", "tuple", "set", "enumerate")
_OF_ALL = ("keys", "items", "copy", "iterrows", "index", "size", "shape")


def doubt_sweep(frame: Frame, loop: ast.For | ast.AsyncFor, ops: Sequence[Op]) -> None:
    """Doubt the joins, among the ops of a loop with no jump, that its stores of entries make."""
    whole = _whole(loop.iter)
    if whole is None or not _is_new(frame, whole):
        return
    for statement in _unconditional(loop.body):
        match statement:
            case ast.Assign([target]) | ast.AugAssign(target) if _is_own(target, loop, whole):
                _doubt_store(frame, statement, ops, frame.at(loop))


def _doubt_store(frame: Frame, store: ast.stmt, ops: Sequence[Op], loop: At) -> None:
    nodes = {*ast.walk(store)}
    # A join of the old with the new keeps a literal from being read as a conversion.
    reason = Reason.PART_CONVERTED if any(map(_seems_to_convert, ops)) else Reason.SWEPT
    doubted = set[Op]()
    for op in (it for it in ops if it.operation == "equate"):
        node = getattr(op.site, "node", None)
        if node in nodes or (node is loop.node and not doubted.isdisjoint(op.operands)):
            op.doubt = op.doubt or Unknown(reason, frame.at(store))
            doubted.add(op)


def _seems_to_convert(op: Op) -> bool:
    if op.factor:
        return bool(telling(op.factor.size))
    return bool(op.number and op.number.value and is_offset(op.number.value))


def _whole(node: ast.expr) -> ast.expr | None:
    """Return the container whose every index, key or entry an iterable gives."""
    match node:
        case ast.Call(ast.Name(name), [inner]) if name in _KEEPING_ALL:
            return _whole(inner)
        case ast.Call(ast.Attribute(inner, name), []) | ast.Attribute(inner, name) if (
            name in _OF_ALL
        ):
            return _whole(inner)
        case ast.Subscript(ast.Attribute(inner, "shape"), ast.Constant(0)):
            return inner
    return node if isinstance(node, ast.Name | ast.Attribute) else None


def _is_new(frame: Frame, container: ast.expr) -> bool:
    """Return whether the checked call has made it, or the object that it is a field of."""
    while isinstance(container, ast.Attribute):
        container = container.value
    value = frame.get(getattr(container, "id", ""))
    return isinstance(value, Ref | Instance) and all(
        it.born for it in frame.run.heap.ancestry(value.location)
    )


def _unconditional(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the statements that each round runs, unless it meets None."""
    for statement in body:
        match statement:
            case ast.If(ast.Compare(_, [ast.IsNot()], [ast.Constant(None)]), inner, []):
                yield from inner
            case _:
                yield statement


def _is_own(target: ast.expr, loop: ast.For | ast.AsyncFor, whole: ast.expr) -> bool:
    """Return whether a target is the entry that the loop has come to."""
    variable = getattr(next(iter(getattr(loop.target, "elts", ())), loop.target), "id", "")
    match target:
        case ast.Subscript(ast.Name(row), ast.Slice(None, None, None)):
            return row == variable
        case ast.Subscript(
            ast.Attribute(holder, "loc" | "at") | holder,
            ast.Name(index) | ast.Tuple([ast.Name(index), ast.Constant(str())]),
        ):
            return index == variable and ast.unparse(holder) == ast.unparse(whole)
    return False
