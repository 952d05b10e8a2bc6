"""Two tests of one flag that nothing changes. The second takes apart what the first has joined."""

import ast
import functools

from unitsentinel.frontends.python.domain.journal import Changes
from unitsentinel.frontends.python.domain.values import Cell, Value
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.ir.values import Op


def sides_of(
    frame: Frame, test: ast.AST, true: Changes, false: Changes
) -> dict[Cell, tuple[str, Value, Value]]:
    """Return, for each variable that a test of a flag changes, the flag and what each side left."""
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, true, false = test.operand, false, true
    if not (isinstance(test, ast.Name) and _is_flag(frame, test.id)):
        return {}
    read, site = frame.run.heap.read_on, frame.at(test)
    return {
        cell: (test.id, read(true, *cell, site), read(false, *cell, site))
        for cell in true | false
        if cell[0].holds_variables
    }


def note_joined(frame: Frame, sides: dict[Cell, tuple[str, Value, Value]]) -> None:
    for (location, name), (flag, true, false) in sides.items():
        joined = location.cells.get(name)
        if isinstance(joined, Op) and {*joined.operands} == {true, false}:
            frame.flagged[joined, flag, True], frame.flagged[joined, flag, False] = true, false


def separate(frame: Frame, test: ast.expr, outcome: bool) -> None:
    """Give each variable the value that it got when the flag last had this outcome."""
    if frame.flagged and isinstance(test, ast.Name):
        for name, value in list(frame.env.location.cells.items()):
            if isinstance(value, Op) and (side := frame.flagged.get((value, test.id, outcome))):
                frame.set(name, side)


def _is_flag(frame: Frame, name: str) -> bool:
    """Return whether it is a parameter that holds one plain number for the whole call."""
    function, value = frame.scope.definition, frame.get(name)
    if not (function and isinstance(value, Op)) or function.is_module or frame.env.is_comprehension:
        return False
    return name in _unchanged_parameters(function.node, function.arguments)


@functools.lru_cache(maxsize=64)
def _unchanged_parameters(function: ast.AST, arguments: ast.arguments) -> frozenset[str]:
    names = {it.arg for it in ast.walk(arguments) if isinstance(it, ast.arg)}
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.discard(node.id)
        names -= {getattr(node, it, None) for it in ("name", "asname", "rest")}
    return frozenset(names)
