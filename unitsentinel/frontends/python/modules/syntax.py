"""Questions about a syntax tree that need no knowledge of what its names mean."""

import ast
import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias, TypeVar, cast

from unitsentinel.frontends.python.modules.standins import Unseen

Def: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
DEFS = (ast.FunctionDef, ast.AsyncFunctionDef)
ACCESSORS = ("setter", "deleter")
SCOPES = (*DEFS, ast.ClassDef)

_Node = TypeVar("_Node", bound=ast.AST)
_LEAVES = (ast.Name, ast.Constant, *SCOPES, ast.Lambda)
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")


def positional(arguments: ast.arguments) -> list[ast.arg]:
    """Return the parameters that can be given by position."""
    return [*arguments.posonlyargs, *arguments.args]


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    starred = filter(None, (arguments.vararg, arguments.kwarg))
    return [*positional(arguments), *arguments.kwonlyargs, *starred]


def defaults(arguments: ast.arguments) -> dict[str, ast.expr]:
    """Return the default of each parameter that has one, in the order of the parameters."""
    placed = positional(arguments)
    optional = placed[len(placed) - len(arguments.defaults) :]
    pairs = (
        *zip(optional, arguments.defaults, strict=True),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    )
    return {parameter.arg: default for parameter, default in pairs if default}


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def statements(body: Sequence[ast.AST], *, deep: bool = False) -> Iterator[tuple[ast.AST, bool]]:
    """Yield each statement, and whether it is sure to run. Only `deep` enters defs and classes."""
    pending = [(it, True) for it in reversed(body)]
    while pending:
        statement, _ = entry = pending.pop()
        yield entry
        is_compound = hasattr(statement, "body") or isinstance(statement, ast.Match)
        if is_compound and (deep or not isinstance(statement, SCOPES)):
            inner = [it for block in _BLOCKS for it in getattr(statement, block, ())]
            pending += [(it, False) for it in reversed(inner)]


def targets(statement: ast.AST) -> list[ast.expr]:
    """Return the names, attributes and subscripts that a statement stores to."""
    pending = [*getattr(statement, "targets", ()), getattr(statement, "target", None)]
    pending += [it.optional_vars for it in getattr(statement, "items", ())]
    stored = []
    while pending:
        if isinstance(target := pending.pop(), ast.Tuple | ast.List):
            pending += target.elts
        elif target:
            stored.append(target.value if isinstance(target, ast.Starred) else target)
    return stored


def bound_by(statement: ast.AST) -> Iterator[tuple[str, ast.expr | ast.alias | None]]:
    """Yield each name that a statement binds, with its expression or its import if it has one."""
    if isinstance(statement, ast.AnnAssign):
        if isinstance(statement.target, ast.Name):
            yield statement.target.id, statement.value
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        yield from ((bound_name(alias), alias) for alias in statement.names)
    elif isinstance(statement, SCOPES):
        if not is_accessor(statement):
            yield statement.name, None
    elif isinstance(statement, Unseen):
        yield from ((it, None) for it in statement.names)
    elif type(statement).__name__ == "TypeAlias":
        yield vars(statement)["name"].id, vars(statement)["value"]
    else:
        values = dict(_pairs(statement))
        yield from (
            (it.id, values.get(it)) for it in targets(statement) if isinstance(it, ast.Name)
        )


def is_accessor(node: ast.AST, kinds: Sequence[str] = ACCESSORS) -> bool:
    """Return whether it is the setter or the deleter of a property."""
    return any(getattr(it, "attr", "") in kinds for it in getattr(node, "decorator_list", ()))


def _pairs(statement: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    for target in statement.targets if isinstance(statement, ast.Assign) else ():
        assert isinstance(statement, ast.Assign)
        yield target, statement.value
        names, values = (getattr(it, "elts", ()) for it in (target, statement.value))
        if len(names) == len(values) and ast.Starred not in map(type, (*names, *values)):
            yield from zip(names, values, strict=True)


class Index:
    """The nodes of a body, without those inside its functions and classes. It is walked once."""

    def __init__(self, body: Sequence[ast.AST]) -> None:
        self._body = body

    @functools.cached_property
    def statements(self) -> list[tuple[ast.AST, bool]]:
        return list(statements(self._body))

    def nodes(self, kind: type[_Node]) -> Sequence[_Node]:
        """Return those of exactly this class, in the order in which they are written."""
        return cast("Sequence[_Node]", self._by_kind.get(kind, ()))

    @functools.cached_property
    def _by_kind(self) -> dict[type, list[ast.AST]]:
        found: defaultdict[type, list[ast.AST]] = defaultdict(list)
        pending = list(reversed(self._body))
        while pending:
            found[type(node := pending.pop())].append(node)
            if not isinstance(node, _LEAVES):
                pending += reversed([*ast.iter_child_nodes(node)])
        return found


def is_stub(body: Sequence[ast.stmt]) -> bool:
    """Return whether a body holds nothing but `pass`, `...` and a docstring."""
    return all(
        isinstance(it, ast.Pass)
        or (isinstance(it, ast.Expr) and isinstance(it.value, ast.Constant))
        for it in body
    )
