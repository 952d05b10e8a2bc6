"""Following statements. One that cannot be followed is known only by its digest."""

import ast
import functools
from collections.abc import Sequence

from unitsentinel.frontends.python.computation import entries, subscripts
from unitsentinel.frontends.python.computation.assigning import assign, update
from unitsentinel.frontends.python.computation.branching import branch, condition
from unitsentinel.frontends.python.computation.calls import evaluate_call
from unitsentinel.frontends.python.computation.containers import required_items
from unitsentinel.frontends.python.computation.expressions import OPERATIONS, test
from unitsentinel.frontends.python.computation.frames import Frame
from unitsentinel.frontends.python.computation.functions import decorated, decorator_name, define
from unitsentinel.frontends.python.computation.names import value_of
from unitsentinel.frontends.python.computation.opaque import change, part, sharing, unfollowed_code
from unitsentinel.frontends.python.computation.values import (
    RaisedError,
    Ref,
    Shape,
    StatefulError,
    UnfollowedError,
    Value,
)
from unitsentinel.frontends.python.modules.syntax import DEFS, bound_name, statements
from unitsentinel.ir.expressions import Expr

_HARMLESS_CONTEXTS = ("errstate", "no_grad", "inference_mode", "catch_warnings", "open")


def execute(frame: Frame, body: Sequence[ast.stmt]) -> Value | None:
    """Return what the statements return, or None if they end or `continue`.

    A branch that may leave is followed together with all that comes after it.
    """
    pending = list(body)[::-1]
    while pending:
        statement = pending.pop()
        frame.reading.budget.spend(1)
        if isinstance(statement, ast.Continue):
            return None
        try:
            with frame.memory.attempt():
                if isinstance(statement, ast.Return):
                    return frame.evaluate(statement.value or _none(statement))
                flag = test(frame, statement.test) if isinstance(statement, ast.If) else None
                inner = () if flag else _simple(frame, statement)
        except UnfollowedError:
            whole = _unfollowed(frame, statement)
            if not _holds(statement, ast.Return):
                continue
            result = sharing(frame, part(frame, whole, "result"), [whole])
            if isinstance(statement, ast.Return):
                return result
            flag = condition(frame, part(frame, whole, "returns"), frame.at(statement))
            rest = functools.partial(execute, frame, pending[::-1])
            return branch(
                frame, flag, (functools.partial(_given, result), rest), frame.at(statement)
            )
        if flag is None or not isinstance(statement, ast.If):
            pending += reversed(inner)
        elif flag.known:
            pending += reversed(statement.body if flag.known.value else statement.orelse)
        else:
            leaves = _holds(statement, ast.Return, ast.Continue)
            after = pending[::-1] if leaves else []
            blocks = statement.body, statement.orelse
            sides = [functools.partial(execute, frame, [*it, *after]) for it in blocks]
            returned = branch(frame, flag, sides, frame.at(statement.test))
            if leaves:
                return returned
    return None


def _given(value: Value) -> Value:
    return value


def _none(statement: ast.stmt) -> ast.expr:
    return ast.copy_location(ast.Constant(None), statement)


def _holds(statement: ast.stmt, *kinds: type[ast.stmt]) -> bool:
    return any(isinstance(it, kinds) for it, _ in statements([statement]))


def _unfollowed(frame: Frame, statement: ast.stmt) -> Expr:
    is_loop = isinstance(statement, ast.For | ast.While) and not statement.orelse
    if not is_loop and _holds(statement, ast.Continue):
        raise UnfollowedError  # The loop around it must be left unfollowed as a whole.
    if any(isinstance(it, ast.Global | ast.Nonlocal) for it in ast.walk(statement)):
        raise StatefulError
    return unfollowed_code(frame, [statement], frame.at(statement))


def _simple(frame: Frame, statement: ast.stmt) -> Sequence[ast.stmt]:
    """Follow a statement that is no `if`. Return those in it that are still to be followed."""
    match statement:
        case ast.Assign():
            value = frame.evaluate(statement.value)
            for target in statement.targets:
                assign(frame, target, value)
        case ast.AnnAssign(value=ast.expr() as given):
            assign(frame, statement.target, frame.evaluate(given))
        case ast.AugAssign():
            update(frame, statement, OPERATIONS[type(statement.op)])
        case ast.Expr(value=ast.Call() as call):
            evaluate_call(frame, call, is_dropped=True)
        case ast.Expr():
            frame.evaluate(statement.value)
        case ast.Raise():
            raise RaisedError
        case ast.Assert():
            frame.evaluate(statement.test)
        case ast.Pass() | ast.AnnAssign():
            pass
        case _:
            return _compound(frame, statement)
    return ()


def _compound(frame: Frame, statement: ast.stmt) -> Sequence[ast.stmt]:
    if isinstance(statement, DEFS):
        function = define(frame, statement)
        frame.set(statement.name, decorated(frame, function) if function.is_decorated else function)
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        _import(frame, statement)
    elif isinstance(statement, ast.For) and not _holds(statement, ast.Return, ast.Break):
        _loop(frame, statement)
        return statement.orelse
    elif isinstance(statement, ast.With):
        return _within(frame, statement)
    elif isinstance(statement, ast.Try) and not statement.finalbody:
        if not all(
            isinstance(it.body[-1], ast.Raise) and not _holds_exit(it) for it in statement.handlers
        ):
            raise UnfollowedError
        return [*statement.body, *statement.orelse]
    elif isinstance(statement, ast.Delete):
        for target in statement.targets:
            _delete(frame, target)
    else:
        raise UnfollowedError
    return ()


def _holds_exit(handler: ast.ExceptHandler) -> bool:
    return any(_holds(it, ast.Return, ast.Continue) for it in handler.body)


def _import(frame: Frame, statement: ast.Import | ast.ImportFrom) -> None:
    for alias in statement.names:
        if (meaning := frame.scope.imported(statement, alias)) is None:
            raise UnfollowedError
        frame.set(bound_name(alias), value_of(frame, meaning, frame.at(statement)))


def _loop(frame: Frame, loop: ast.For) -> None:
    source = frame.evaluate(loop.iter)
    values = required_items(frame, source, frame.at(loop.iter))
    content = frame.view(source)
    for value in values:
        assign(frame, loop.target, value)
        execute(frame, loop.body)
        is_table = frame.record(source, Shape.TABLE, Shape.DICT)
        if frame.view(source) is not content and not is_table:
            raise UnfollowedError  # The loop changes what it goes through.


def _within(frame: Frame, statement: ast.With) -> Sequence[ast.stmt]:
    for item in statement.items:
        if decorator_name(item.context_expr) not in _HARMLESS_CONTEXTS:
            raise UnfollowedError
        value = frame.evaluate(item.context_expr)
        if item.optional_vars:
            assign(frame, item.optional_vars, value)
    return statement.body


def _delete(frame: Frame, target: ast.expr) -> None:
    if isinstance(target, ast.Name):
        return
    place = subscripts.subscript(frame, target) if isinstance(target, ast.Subscript) else None
    record = place and frame.record(place.holder, Shape.DICT, Shape.TABLE)
    axis = place.axes[0] if place and len(place.axes) == 1 else None
    key = frame.key(axis) if axis and not isinstance(axis, subscripts.Bounds) else None
    if not (place and record and isinstance(place.holder, Ref)) or key is None:
        raise UnfollowedError
    change(frame, place.holder, entries.without(frame, record, [key], place.site), place.site)
