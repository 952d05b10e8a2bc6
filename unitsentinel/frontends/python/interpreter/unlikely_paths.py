"""Paths that the code around them seems to rule out, though the check cannot prove it.

No case of a `match` may hold, a loop may have no round, and a parser's `error` may return.
"""

import ast
from collections.abc import Iterator, Sequence

from unitsentinel.frontends.python.interpreter.narrowing import shown_by
from unitsentinel.frontends.python.library.traits import STOPPING_METHODS
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.semantics.frames import Frame

_SIGNS: dict[type[ast.cmpop], set[int]] = {
    ast.Lt: {-1},
    ast.LtE: {-1, 0},
    ast.Eq: {0},
    ast.NotEq: {-1, 1},
    ast.GtE: {0, 1},
    ast.Gt: {1},
}
"""The signs of `a - b` for which each comparison of `a` with `b` holds."""


def covers_every_case(frame: Frame, tests: Sequence[ast.AST], subject: ast.expr | None) -> bool:
    """Return whether one of the tests, or of the patterns for a subject, seems bound to hold."""
    if len(tests) < 2:
        return False
    named: dict[str, set[str]] = {}
    for test in tests:
        for name, option in _options(test, subject):
            named.setdefault(name, set()).add(ast.unparse(option).rpartition(".")[2])
    return _cover_every_sign(tests) or any(
        (declared := _declared_options(frame, _annotation(frame, name))) and declared <= options
        for name, options in named.items()
    )


def _cover_every_sign(tests: Sequence[ast.AST]) -> bool:
    signs: dict[tuple[str, str], set[int]] = {}
    for test in tests:
        match test:
            case ast.Compare(left, [relation], [right]):
                one, other = ast.unparse(left), ast.unparse(right)
                held = _SIGNS.get(type(relation), set())
                signs.setdefault((one, other), set()).update(held)
                signs.setdefault((other, one), set()).update(-it for it in held)
    return {-1, 0, 1} in signs.values()


def _options(test: ast.AST, subject: ast.expr | None) -> Iterator[tuple[str, ast.expr]]:
    """Yield each variable and value for which a test or a pattern surely holds."""
    match test, subject:
        case ast.MatchOr(parts) | ast.BoolOp(ast.Or(), parts), _:
            for part in parts:
                yield from _options(part, subject)
        case ast.MatchValue(value), ast.Name(name):
            yield name, value
        case ast.MatchSingleton(constant), ast.Name(name):
            yield name, ast.Constant(constant)
        case ast.Compare(ast.Name(name), [ast.Eq() | ast.Is()], [value]), _:
            yield name, value
        case ast.Compare(ast.Name(name), [ast.In()], [values]), _:
            yield from ((name, it) for it in getattr(values, "elts", ()))


def _annotation(frame: Frame, name: str) -> ast.expr | None:
    function = frame.scope.definition
    nodes = ast.walk(function.arguments) if function and not function.is_module else ()
    return next((it.annotation for it in nodes if isinstance(it, ast.arg) and it.arg == name), None)


def _declared_options(frame: Frame, annotation: ast.expr | None) -> set[str]:
    """Return the source of each value of a `Literal` or a `bool`, or an enumeration's members."""
    if isinstance(annotation, ast.Subscript):
        is_literal = _library_name(frame, annotation.value).endswith(".Literal")
        values = getattr(annotation.slice, "elts", [annotation.slice]) if is_literal else ()
        return {ast.unparse(it).rpartition(".")[2] for it in values}
    kind = frame.scope.resolve(annotation) if annotation else None
    node = kind.node if isinstance(kind, Definition) else None
    if isinstance(node, ast.ClassDef) and any(
        ast.unparse(it).endswith("Enum") for it in node.bases
    ):
        return {ast.unparse(it.targets[0]) for it in node.body if isinstance(it, ast.Assign)}
    return {"True", "False"} if _library_name(frame, annotation) == "builtins.bool" else set()


def _library_name(frame: Frame, node: ast.expr | None) -> str:
    meaning = frame.scope.resolve(node) if node else None
    return meaning.name if isinstance(meaning, External) else ""


def seems_to_run(frame: Frame, loop: ast.For | ast.AsyncFor) -> bool:
    """Return whether the function has turned away the input for which a loop has no round."""
    function = frame.scope.definition
    match loop.iter:
        case ast.Call(ast.Name("range"), [ast.Call(ast.Name("len"), [source])]):
            pass
        case ast.Call(ast.Name("range" | "enumerate" | "reversed" | "sorted"), [source]):
            pass
        case source:
            pass
    if not (function and isinstance(source, ast.Name)) or function.is_module:
        return False
    is_guarded = False
    for statement in (it for it in function.body if it.lineno < loop.lineno):
        match statement:
            case ast.If(test, [*_, ast.Raise() | ast.Return()], []):
                is_guarded |= _outcome_if_empty(frame, test, source.id) is True
            case ast.Assert(test):
                is_guarded |= _outcome_if_empty(frame, test, source.id) is False
            case _ if is_guarded:
                names = (it for it in ast.walk(statement) if isinstance(it, ast.Name))
                is_guarded = all(isinstance(it.ctx, ast.Load) for it in names if it.id == source.id)
    return is_guarded


def _outcome_if_empty(frame: Frame, test: ast.expr, name: str) -> bool | None:
    """Return the outcome of a test if a variable is empty or zero."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            outcome = _outcome_if_empty(frame, operand, name)
            return None if outcome is None else not outcome
        case ast.Compare(
            ast.Name(tested) | ast.Call(ast.Name("len"), [ast.Name(tested)]),
            [relation],
            [ast.Constant(int(bound))],
        ) if tested == name and type(relation) in _SIGNS:
            return -min(bound, 1) in _SIGNS[type(relation)]
        case ast.Compare():
            return None
    shown = shown_by(frame, test)
    return shown.outcome if getattr(shown.subject, "id", "") == name else None


def seems_to_stop(frame: Frame, call: ast.expr) -> bool:
    """Return whether it calls a library's method that raises, unless a subclass overrides it."""
    match call:
        case ast.Call(ast.Attribute(ast.Name(name), method)) if method in STOPPING_METHODS:
            kinds = [_annotation(frame, name)]
            for statement in frame.scope.definition.body if frame.scope.definition else ():
                match statement:
                    case ast.Assign([ast.Name(bound)], ast.Call(kind)) if bound == name:
                        kinds.append(kind)
            return any(_library_name(frame, it) == STOPPING_METHODS[method] for it in kinds)
    return False
