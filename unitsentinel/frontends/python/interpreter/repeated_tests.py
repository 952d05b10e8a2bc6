"""Conditions that a function tests again, so that it may take apart what the first test joined."""

import ast
import functools
import re
from collections.abc import Iterator

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.ir.values import Unknown


def doubt_if_repeated(frame: Frame, test: ast.AST) -> Unknown | None:
    """Return a doubt for what the sides of a test leave, if a later test may tell them apart."""
    function = frame.scope.definition
    if function and not function.is_module and test in _repeated(function.node):
        return Unknown(Reason.TESTED_AGAIN, frame.at(test))
    return None


@functools.lru_cache(maxsize=64)
def _repeated(function: ast.AST) -> frozenset[ast.AST]:
    """Return the tests that share an unchanged condition with one after their branches."""
    forks = [it for it in ast.walk(function) if isinstance(it, ast.If | ast.IfExp)]
    forks.sort(key=lambda it: (it.lineno, it.col_offset), reverse=True)
    names = (it for it in ast.walk(function) if isinstance(it, ast.Name))
    stores = [it for it in names if not isinstance(it.ctx, ast.Load)]
    later: dict[str, list[ast.If | ast.IfExp]] = {}
    repeated = set()
    for fork in forks:
        end = fork.end_lineno or 0, fork.end_col_offset or 0
        for condition in _conditions(fork.test):
            others = later.setdefault(condition, [])
            again = next((it for it in reversed(others) if (it.lineno, it.col_offset) >= end), None)
            others.append(fork)
            if again:
                between = {it.id for it in stores if end[0] < it.lineno < again.lineno}
                if between.isdisjoint(re.findall(r"\w+", condition)):
                    repeated.add(fork.test)
    return frozenset(repeated)


def _conditions(test: ast.expr) -> Iterator[str]:
    """Yield the text of each part of a test. One for equality stands for any of the same value."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            yield from _conditions(operand)
        case ast.BoolOp(_, parts):
            for part in parts:
                yield from _conditions(part)
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()]):
            yield ast.unparse(left)
        case ast.Compare(left, [_], [right]):
            yield ast.unparse(ast.Tuple([left, right]))
        case _:
            yield ast.unparse(test)
