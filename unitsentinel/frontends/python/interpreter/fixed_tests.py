"""Tests that the check cannot decide, though all that they read is fixed where they stand.

`name.isupper()` has one outcome for a known text, and so has `hasattr(fix, "level")` for an object
that the code has made. One side then never runs, so a conflict between the sides proves no bug.
"""

import ast
import re

from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.domain.values import Columns, Env, Instance, Ref, Text, Value
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.ir.values import Number, Op, Unknown

_OF_FORMS = ("isinstance", "type", "hasattr", "callable")
_PURE = re.compile(r"builtins\.(?!input|open|next)|(re|fnmatch|operator|math)\.|numpy\.(?!random)")


def is_fixed(frame: Frame, test: ast.AST, subject: ast.expr | None) -> bool:
    """Return whether a test, or a pattern with its subject, reads variables and all are fixed."""
    if isinstance(test, ast.MatchClass | ast.MatchSequence) and _has_fixed_form(frame, subject):
        return True
    answers = _answers(frame, subject or test)
    return bool(answers) and all(answers)


def note_fixed(frame: Frame, node: ast.Assign, value: Value) -> None:
    """A text that is worked out from fixed values is fixed too, though it may not be known."""
    content = frame.run.heap.content(value, frame.at(node))
    parts = content.items.values() if isinstance(content, Columns) else [content]
    is_text = bool(parts) and all(isinstance(it, Text | Unknown) for it in parts)
    if is_text and is_fixed(frame, node.value, None):
        names = (it for target in node.targets for it in getattr(target, "elts", [target]))
        frame.env.modes.update(it.id for it in names if isinstance(it, ast.Name))


def names_members(frame: Frame, node: ast.AST) -> bool:
    """Return whether it is a member of an enum, or a union such as `Raw.FEET | Raw.MINUTES`."""
    match node:
        case ast.BinOp(left, ast.BitOr(), right):
            return names_members(frame, left) and names_members(frame, right)
        case ast.Attribute(holder) if isinstance(kind := frame.scope.resolve(holder), Definition):
            return kind.is_class and outline(kind).is_enum
    return False


def _answers(frame: Frame, node: ast.AST) -> list[bool]:
    """Return whether each variable in an expression is fixed, and False for a call that varies."""
    match node:
        case ast.Call(ast.Name(name), [first, *_]) if name in _OF_FORMS and _has_fixed_form(
            frame, first
        ):
            return [True]
        case ast.Call(callee) if isinstance(meaning := frame.scope.resolve(callee), External):
            if not _PURE.match(meaning.name):
                return [False]
        case ast.Attribute(ast.Name(name), field) if _is_made(holder := frame.get(name)):
            if isinstance(holder, Instance) and field in holder.location.cells:
                return [_is_known(frame, holder.location.cells[field], node)]
        case ast.Name(name):
            env: Env | None = frame.env
            while env and name not in env.location.cells and not _owns(env, name):
                env = env.parent
            if env is None:
                return []
            value = env.location.cells.get(name)
            return [
                name in frame.env.modes or (value is not None and _is_known(frame, value, node))
            ]
    return [it for part in ast.iter_child_nodes(node) for it in _answers(frame, part)]


def _owns(env: Env, name: str) -> bool:
    return not env.is_comprehension and env.scope.binds(name)


def _is_known(frame: Frame, value: Value, node: ast.AST) -> bool:
    content = frame.run.heap.content(value, frame.at(node))
    if isinstance(content, Columns) and content.is_container and not content.is_rough:
        return bool(content.positions) and all(map(_is_literal, content.items.values()))
    return _is_literal(content)


def _is_literal(value: Value) -> bool:
    if isinstance(value, Number):
        return value.value is not None and value.shape is None and not value.may_be_none
    return isinstance(value, Text) and value.value is not None


def _has_fixed_form(frame: Frame, node: ast.expr | None) -> bool:
    """Return whether it names one object that the code has made, or a helper's numeric argument."""
    if not isinstance(node, ast.Name):
        return False
    value = frame.get(node.id)
    return _is_made(value) or (node.id in frame.env.settled and isinstance(value, Op | Ref))


def _is_made(value: Value) -> bool:
    if not isinstance(value, Instance | Ref):
        return False
    return bool(value.location.born) and not value.location.parents
