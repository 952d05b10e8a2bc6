"""Which statements of a module may bind a global, or change its value in place."""

import ast
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from unitsentinel.frontends.python.fingerprints.text import bound_in, dotted, free_uses, walk
from unitsentinel.frontends.python.modules.running import per_scope
from unitsentinel.frontends.python.modules.scopes import Definition, Meaning, Scope
from unitsentinel.frontends.python.modules.standins import Unseen
from unitsentinel.frontends.python.modules.syntax import DEFS, SCOPES, parameters, statements

_CHANGING = frozenset(
    """
    add append appendleft byteswap clear discard extend extendleft fill insert itemset partition pop
    popitem popleft put remove resize reverse rotate send setdefault sort train eval update
    """.split()
)
_CHANGING_STEMS = ("fit", "partial_fit", "set", "load_state", "read", "seek", "__set", "__i")
_REPORTS = frozenset("print display debug info warning warn error exception critical log".split())
_VIEWS = frozenset("asarray asanyarray ravel reshape squeeze transpose from_numpy getattr".split())


def is_changing_method(name: str) -> bool:
    """Return whether a method of this name changes its object, in the libraries that have it."""
    is_in_place = name.endswith("_") and not name.startswith("_")  # As torch names them.
    return name in _CHANGING or name.startswith(_CHANGING_STEMS) or is_in_place


class _Link(NamedTuple):
    """What a variable was given: the object of `name`, a part of it, or something that holds it."""

    name: str
    is_part: bool = False
    is_holder: bool = False


class Changes:
    """The top-level statements of one module. A `def` or a `class` answers for all in it."""

    def __init__(self, module: Scope) -> None:
        self.module = module
        self.statements = [it for _, body in module.blocks for it in body]
        self._changed: dict[ast.AST, set[str]] = {}
        self._uses: dict[ast.AST, list[tuple[str, ...]]] = {}

    def uses(self, code: ast.AST) -> list[tuple[str, ...]]:
        """Return the dotted names that some code takes from outside itself."""
        if code not in self._uses:
            self._uses[code] = [*dict.fromkeys(free_uses([code]))]
        return self._uses[code]

    @functools.cached_property
    def binders(self) -> dict[str, list[ast.stmt]]:
        """The statements that bind each name, or that declare it `global`."""
        by_name = defaultdict[str, list[ast.stmt]](list)
        for statement in self.statements:
            names = {*statement.names} if isinstance(statement, Unseen) else bound_in([statement])
            for name in names | _declared_global(statement):
                by_name[name].append(statement)
        return by_name

    @functools.cached_property
    def users(self) -> dict[str, list[ast.stmt]]:
        by_name = defaultdict[str, list[ast.stmt]](list)
        for statement in self.statements:
            for name in {it[0] for it in self.uses(statement)}:
                by_name[name].append(statement)
        return by_name

    @functools.cached_property
    def setters(self) -> dict[str, list[ast.stmt]]:
        """By attribute: the statements that set or change it on something that is imported."""
        by_attribute = defaultdict[str, list[ast.stmt]](list)
        for statement in self.statements:
            nodes = (it for it in walk([statement]) if not isinstance(it, ast.Name | ast.BinOp))
            targets = (it for node in nodes for it, _ in self._targets(node))
            for names in (_path(it) for it in targets):
                binders = self.binders.get(names[0], ()) if names else ()
                if any(isinstance(it, ast.Import | ast.ImportFrom) for it in binders):
                    for attribute in names[1:]:
                        by_attribute[attribute].append(statement)
        return by_attribute

    def writers(self, name: str) -> list[ast.stmt]:
        """Return those that may change what a global holds, other than by a top-level binding."""
        writers = [it for it in self.binders.get(name, ()) if name in _declared_global(it)]
        if not self._is_immutable(name):
            users = (it for alias in self._aliases(name) for it in self.users.get(alias, ()))
            writers += [it for it in users if name in self.changed_by(it)]
            writers += [it for it in self.statements if name in getattr(it, "touched", ())]
        return writers

    def names_for(self, variable: Meaning | None) -> list[str]:
        """Return the names under which the module imports a global of another."""
        imports = (it for it in self.statements if isinstance(it, ast.ImportFrom))
        names = (alias.asname or alias.name for it in imports for alias in it.names)
        spelled = (getattr(variable, "name", "") if it == "*" else it for it in names)
        return [it for it in spelled if variable and self.module.own(it) is variable]

    def changed_attributes(self, code: ast.AST) -> set[str]:
        """Return the attributes that some code may set, or change in place, on any object."""
        targets = (it for node in walk([code]) for it, _ in self._targets(node))
        return {name for it in targets for name in _path(it)[1:2]}

    def _is_immutable(self, name: str) -> bool:
        values = (getattr(it, "value", it) for it in self.binders.get(name, ()))
        plain = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.Tuple)
        return name in self.binders and all(
            isinstance(it, DEFS) or (it and all(isinstance(node, plain) for node in walk([it])))
            for it in values
        )

    def _aliases(self, name: str) -> list[str]:
        """Return the globals and functions through which a global's object may be reached."""
        aliases = [name]
        for known in aliases:
            aliases += [it for it in self._givers.get(known, ()) if it not in aliases]
        return aliases

    @functools.cached_property
    def _givers(self) -> dict[str, list[str]]:
        givers = defaultdict[str, list[str]](list)
        for name, links in self._global_links.items():
            for link in links:
                givers[link.name].append(name)
        return givers

    @functools.cached_property
    def _global_links(self) -> dict[str, list[_Link]]:
        links = _links_in(it for it in self.statements if not isinstance(it, SCOPES))
        for function in (it for it in self.statements if isinstance(it, DEFS)):
            free = {it[0] for it in self.uses(function)}
            results = (it.value for it in walk([function]) if isinstance(it, ast.Return))
            links[function.name] += [it for on in results for it in _links(on) if it.name in free]
        return links

    def changed_by(self, statement: ast.AST) -> set[str]:
        """Return the variables, its own included, whose objects a statement may change."""
        if statement not in self._changed:
            self._changed[statement] = set()
            pending = [
                (link.name, is_deep or link.is_part)
                for node in walk([statement])
                for target, is_deep in self._targets(node)
                for link in _links(target)
                if is_deep or not link.is_holder
            ]
            local, seen = _links_in([statement]), set(pending)
            free = {it[0] for it in self.uses(statement)}
            for name, is_deep in pending:
                is_global = name in free or name not in local
                outer = self._global_links.get(name, ()) if is_global else ()
                for link in (*local.get(name, ()), *outer):
                    reached = link.name, is_deep or link.is_part
                    if (is_deep or not link.is_holder) and reached not in seen:
                        pending.append(reached)
                        seen.add(reached)
            self._changed[statement] = {name for name, _ in seen}
        return self._changed[statement]

    def _targets(self, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
        """Yield what a node changes in place, and whether it may change its parts as well."""
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                yield node, False
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                yield node.value, False
            case ast.AugAssign():
                yield node.target, False
            case ast.Expr(value=ast.Call() as call) if _called(call) not in _REPORTS:
                if not self._definition(call):
                    receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
                    changed = [] if is_changing_method(_called(call)) else call.args[:1]
                    yield from ((it, False) for it in (*receiver, *changed))
            case ast.Call():
                yield from self._changed_arguments(node)

    def _changed_arguments(self, call: ast.Call) -> Iterator[tuple[ast.expr, bool]]:
        keywords = {it.arg: it.value for it in call.keywords}
        if isinstance(call.func, ast.Attribute) and (
            is_changing_method(call.func.attr) or "inplace" in keywords
        ):
            yield call.func.value, False
        if "out" in keywords:
            yield keywords["out"], False
        if callee := self._definition(call):
            owner = changes_of(callee.scope.module)
            functions = (it for it in walk([callee.node]) if isinstance(it, DEFS))
            own = {it.arg for function in functions for it in parameters(function.args)}
            if owner.changed_by(callee.node) & own - {"self", "cls"}:
                yield from ((it, True) for it in (*call.args, *keywords.values()))

    def _definition(self, call: ast.Call) -> Definition | None:
        meaning = self.module.resolve(call.func) if dotted(call.func) else None
        return meaning if isinstance(meaning, Definition) else None


@per_scope
def changes_of(module: Scope) -> Changes:
    return Changes(module)


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _declared_global(statement: ast.stmt) -> set[str]:
    inner = (it for it, _ in statements([statement], deep=True))
    return {name for it in inner if isinstance(it, ast.Global) for name in it.names}


def _path(node: ast.expr) -> Sequence[str]:
    while isinstance(node, ast.Subscript):
        node = node.value
    return dotted(node)


def _links_in(code: Iterable[ast.AST]) -> defaultdict[str, list[_Link]]:
    """Return, for each variable that the code gives a value, where that may come from."""
    by_name = defaultdict[str, list[_Link]](list)
    for node in walk(code):
        pairs: list[tuple[ast.expr, list[_Link]]] = []
        if isinstance(node, ast.Assign):
            pairs = [(it, _links(node.value)) for it in node.targets]
        elif isinstance(node, ast.AnnAssign | ast.NamedExpr):
            pairs = [(node.target, _links(node.value))]
        elif isinstance(node, ast.For | ast.comprehension):
            pairs = [(node.target, _parts(_links(node.iter)))]
        for target, links in pairs:
            is_stored = isinstance(target, ast.Attribute | ast.Subscript)
            given = links if isinstance(target, ast.Name) else _parts(links)
            for it in _links(target):
                by_name[it.name] += _holders(links) if is_stored else given
    return by_name


def _parts(links: Iterable[_Link]) -> list[_Link]:
    return [_Link(it.name, is_part=True) for it in links]


def _holders(links: Iterable[_Link]) -> list[_Link]:
    return [_Link(it.name, is_holder=True) for it in links]


def _links(node: ast.AST | None) -> list[_Link]:
    """Return the variables whose objects the value of an expression may share."""
    match node:
        case ast.Name():
            return [_Link(node.id)]
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            return _links(node.value)
        case ast.Attribute() | ast.Subscript() | ast.Starred():
            return _parts(_links(node.value))
        case ast.IfExp():
            return [*_links(node.body), *_links(node.orelse)]
        case ast.BoolOp():
            return [it for value in node.values for it in _links(value)]
        case ast.List() | ast.Tuple() | ast.Set():
            return _holders(it for value in node.elts for it in _links(value))
        case ast.Dict():
            return _holders(it for value in node.values for it in _links(value))
        case ast.Call():
            given = [it for value in node.args for it in _links(value)]
            own = _holders(_links(node.func)) if _called(node) == "copy" else _links(node.func)
            return [*own, *(_parts if _called(node) in _VIEWS else _holders)(given)]
    return []
