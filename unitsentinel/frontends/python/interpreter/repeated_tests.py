"""Conditions that a function tests again, so that it may take apart what the first test joined."""

import ast
import builtins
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
    """Return the tests whose outcome is asked for again, unchanged, after their branches."""
    nodes = list(ast.walk(function))
    stores = [it for it in nodes if isinstance(it, ast.Name) and not isinstance(it.ctx, ast.Load)]
    askers: dict[str, list[tuple[int, int]]] = {}
    for node in (it for it in nodes if isinstance(it, ast.expr | ast.stmt)):
        for condition in _asked(node):
            askers.setdefault(condition, []).append((node.lineno, node.col_offset))
    repeated = set()
    for fork in (it for it in nodes if isinstance(it, ast.If | ast.IfExp)):
        end = fork.end_lineno or 0, fork.end_col_offset or 0
        for condition in (*_conditions(fork.test), *_recorded(fork)):
            if again := min((it for it in askers.get(condition, ()) if it >= end), default=None):
                between = {it.id for it in stores if end[0] < it.lineno < again[0]}
                if between.isdisjoint(re.findall(r"\w+", condition)):
                    repeated.add(fork.test)
    return frozenset(repeated)


def _asked(node: ast.AST) -> Iterator[str]:
    """Yield the conditions that a fork tests, and the flags that a call hands on with a value."""
    match node:
        case ast.If(test) | ast.IfExp(test) | ast.Match(test):
            yield from _conditions(test)
        case ast.Call(ast.Name(callee), args, keywords) if not hasattr(builtins, callee):
            given = [*args, *(it.value for it in keywords)]
            for argument in given if given[1:] else ():
                match argument:
                    case ast.Name(name) | ast.UnaryOp(ast.Not(), ast.Name(name)):
                        yield name


def _recorded(fork: ast.If | ast.IfExp) -> Iterator[str]:
    """Yield the variables in which a branch records, by a flag or a text, that it was taken."""
    for statement in (*fork.body, *fork.orelse) if isinstance(fork, ast.If) else ():
        if isinstance(statement, ast.Assign):
            parts = (getattr(it, "elts", [it]) for it in (statement.targets[0], statement.value))
            for pair in zip(*parts, strict=False):
                match pair:
                    case ast.Name(name), ast.Constant(bool() | str()):
                        yield name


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
