"""What each outcome of a test shows of the value that it tests."""

import ast
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs

from unitsentinel.frontends.python.declarations.outlines import outline, subclasses
from unitsentinel.frontends.python.domain.facts import Narrowing, is_place
from unitsentinel.frontends.python.domain.values import BOTTOM, Choice, Instance, Ref, Value
from unitsentinel.frontends.python.interpreter.flags import separate
from unitsentinel.frontends.python.modules.scopes import Definition, External, Meaning
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import blanks
from unitsentinel.frontends.python.semantics.declared import declared_instance
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.ir.values import Unknown

_Blank = Callable[[Run, At, Value], Value]

_OF_CONTENT = (blanks.as_empty, blanks.as_no_entries, blanks.as_missing_entry)
_OF_NAN = (blanks.as_missing, blanks.as_missing_entry)
_LIBRARIES = ("math", "numpy", "pandas", "torch")
_MISSING = {"isnan": True, "isna": True, "isnull": True, "isinf": True}
_MISSING |= {"isfinite": False, "notna": False, "notnull": False}
"""The outcome that each of these functions has for a number with no unit."""
_EMPTY: dict[tuple[type[ast.cmpop], float], bool] = {
    **dict.fromkeys([(ast.Eq, 0), (ast.LtE, 0), (ast.Lt, 1)], True),
    **dict.fromkeys([(ast.NotEq, 0), (ast.Gt, 0), (ast.GtE, 1)], False),
}
"""The outcome that each comparison of a length has if that is zero, and only then."""


class Shown(NamedTuple):
    subject: ast.expr
    outcome: bool
    blanks: tuple[_Blank, ...]
    """What the subject may be if the test has that outcome."""


def narrow(frame: Frame, test: ast.expr, outcome: bool) -> None:
    """Go on with what is known if a test that has just been evaluated had this outcome."""
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, outcome = test.operand, not outcome
    match test:
        case ast.Call(ast.Name("isinstance"), [subject, kinds], []):
            meanings = [frame.scope.resolve(it) for it in _members(kinds)]
            of_class = functools.partial(_of_class, frame, subject, meanings, outcome)
            _narrow_subject(frame, subject, of_class)
        case _ if not frame.run.expands:
            separate(frame, test, outcome)
            if (shown := shown_by(frame, test)).outcome == outcome:
                for blank in shown.blanks:
                    narrow_to_blank(frame, shown.subject, blank)


def narrow_to_blank(frame: Frame, subject: ast.expr, blank: _Blank) -> None:
    narrowing = functools.partial(blank, frame.run, frame.at(subject))
    _narrow_subject(frame, subject, narrowing, lasts=blank not in _OF_CONTENT)


def as_false(frame: Frame, node: ast.expr, value: Value) -> Value:
    """Return what is left of a value at which `and` stops."""
    run, site = frame.run, frame.at(node)
    return (
        value if run.expands else blanks.as_no_entries(run, site, blanks.as_zero(run, site, value))
    )


def passed_on(frame: Frame, node: ast.expr) -> Value:
    """Evaluate a result. If it is a variable that is known to be empty, it then has no unit."""
    value = frame.eval(node)
    is_variable = isinstance(node, ast.Name)
    return frame.run.heap.facts.applied(frame.env, node, value) if is_variable else value


def _narrow_subject(
    frame: Frame, subject: ast.expr, narrowing: Narrowing, *, lasts: bool = True
) -> None:
    """What `lasts` holds for as long as a variable is bound. An empty list may yet be filled."""
    if isinstance(subject, ast.NamedExpr):
        subject = subject.target
    if subject in frame.swept:
        subject = ast.Name(frame.swept[subject])
    if not isinstance(subject, ast.Name):
        if is_place(subject):
            frame.run.heap.facts.learn(frame.env, subject, narrowing)
    elif not lasts:
        if isinstance(frame.get(subject.id), Ref):
            frame.run.heap.facts.learn(frame.env, subject, narrowing)
    elif (value := frame.get(subject.id)) is not BOTTOM:
        is_object = isinstance(value, Instance | Choice | Unknown)
        if (is_object or _is_own(frame, subject.id)) and (left := narrowing(value)) is not value:
            frame.set(subject.id, left)


def _is_own(frame: Frame, name: str) -> bool:
    """Return whether no call can rebind a variable, as one can a global or a `nonlocal`."""
    function = frame.scope.definition
    if frame.env.is_comprehension:
        return True
    return function is not None and not function.is_module and name not in _shared(function.node)


@functools.lru_cache(maxsize=64)
def _shared(function: ast.AST) -> frozenset[str]:
    return frozenset(
        name for it in ast.walk(function) if isinstance(it, ast.Nonlocal) for name in it.names
    )


def shown_by(frame: Frame, test: ast.expr) -> Shown:
    match test:
        case ast.Compare(left, [ast.Is() | ast.IsNot() as relation], [ast.Constant(None)]):
            return Shown(left, isinstance(relation, ast.Is), (blanks.as_none,))
        case ast.Compare(left, [relation], [ast.Constant(int() | float() as bound)]):
            sized = _sized(frame, left)
            if sized and (outcome := _EMPTY.get((type(relation), bound))) is not None:
                return Shown(sized, outcome, (blanks.as_empty,))
            if bound == 0 and isinstance(relation, ast.Eq | ast.NotEq):
                return Shown(left, isinstance(relation, ast.Eq), (blanks.as_zero,))
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as relation], [right]):
            if is_place(left) and is_place(right) and ast.dump(left) == ast.dump(right):
                return Shown(left, isinstance(relation, ast.NotEq), _OF_NAN)
        case ast.Attribute(table, "empty"):
            return Shown(table, True, (blanks.as_empty,))
        case _ if sized := _sized(frame, test):
            return Shown(sized, False, (blanks.as_empty,))
        case ast.Call(callee, [subject], []):
            library, _, name = _library_name(frame, callee).partition(".")
            if library in _LIBRARIES and name in _MISSING:
                return Shown(subject, _MISSING[name], _OF_NAN)
        case _:
            return Shown(test, False, (blanks.as_zero, blanks.as_no_entries))
    return Shown(test, False, ())


def _sized(frame: Frame, node: ast.expr) -> ast.expr | None:
    """Return the `x` of `len(x)`, `x.size` or `x.shape[0]`."""
    match node:
        case ast.Call(callee, [sized], []) if _library_name(frame, callee) == "builtins.len":
            return sized
        case ast.Attribute(ast.Name(name) as sized, "size") if isinstance(frame.get(name), Ref):
            return sized
        case ast.Subscript(ast.Attribute(sized, "shape"), ast.Constant(0)):
            return sized
    return None


def _library_name(frame: Frame, callee: ast.expr) -> str:
    meaning = frame.scope.resolve(callee)
    return meaning.name if isinstance(meaning, External) else ""


def _members(kinds: ast.expr) -> list[ast.expr]:
    match kinds:
        case ast.Tuple(parts):
            return [it for part in parts for it in _members(part)]
        case ast.BinOp(left, ast.BitOr(), right):
            return [*_members(left), *_members(right)]
    return [kinds]


def _of_class(
    frame: Frame, subject: ast.expr, kinds: Sequence[Meaning | None], outcome: bool, value: Value
) -> Value:
    if isinstance(value, Unknown) and outcome and isinstance(subject, ast.Name):
        return declared_instance(frame.run, kinds, subject.id) or value
    return split_by_class(value, kinds)[not outcome] or value


def split_by_class(
    value: Value, kinds: Sequence[Meaning | None]
) -> tuple[Value | None, Value | None]:
    """Return what the value may be if it has one of the classes, and if it has none of them."""
    wanted = [it for it in kinds if isinstance(it, Definition) and it.is_class]
    is_structural = any("typing.Protocol" in outline(it).library_bases for it in wanted)
    if not isinstance(value, Instance | Choice) or len(wanted) < len(kinds) or is_structural:
        return None, None
    fitting, others = list[Value](), list[Value]()
    for option in value.options if isinstance(value, Choice) else (value,):
        if not isinstance(option, Instance):
            fitting.append(option)
            others.append(option)
        elif any(it in outline(option.kind).ancestry for it in wanted):
            fitting.append(option)
        else:
            below = [] if option.is_exact else _also_of(option.kind, wanted)
            fitting += [attrs.evolve(option, kind=it) for it in below]
            others.append(option)
    true, false = (
        Choice(tuple(it)) if it[1:] else it[0] if it else None for it in (fitting, others)
    )
    return true, false


def _also_of(kind: Definition, wanted: Sequence[Definition]) -> list[Definition]:
    """Return the subclasses of a class that are wanted, or that also inherit from one that is."""
    direct = [it for it in wanted if kind in outline(it).ancestry]
    mixed = (
        it
        for other in wanted
        for it in subclasses(kind, other.scope)
        if other in outline(it).ancestry and other not in direct
    )
    return list(dict.fromkeys((*direct, *mixed)))
