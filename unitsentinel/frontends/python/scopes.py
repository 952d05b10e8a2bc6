"""What a name means in a module, a class or an enclosing function, before any call."""

from __future__ import annotations

import ast
import builtins
import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias

import attrs

from unitsentinel.frontends.python.source import At, Source

Def: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
DEFS = (ast.FunctionDef, ast.AsyncFunctionDef)

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_CHANGING = ("append", "extend", "insert", "update", "pop", "remove", "clear", "setdefault")
_TRUST = re.compile(r"#\s*unitsentinel\s*:\s*trust\b", re.IGNORECASE)


@attrs.frozen
class External:
    """Something outside the project, by its dotted name."""

    name: str


@attrs.frozen(eq=False)
class Assigned:
    """A variable. Without a `value`, it is a parameter or is bound in more than one way."""

    name: str
    value: ast.expr | None
    annotation: ast.expr | None
    scope: Scope
    site: At
    order: float = math.inf
    is_parameter: bool = False


@attrs.define(eq=False, slots=False)
class Definition:
    """A `def`, `lambda` or `class`, in the scope where it stands."""

    node: Any
    source: Source
    scope: Scope

    @functools.cached_property
    def inner(self) -> Scope:
        body = [] if isinstance(self.node, ast.Lambda) else self.node.body
        return Scope([(self.source, body)], self.scope.imports, self)

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def owner(self) -> Definition | None:
        """The class of a method."""
        around = self.scope.definition
        return around if around and around.is_class else None

    @functools.cached_property
    def name(self) -> str:
        around, own = self.scope.definition, getattr(self.node, "name", "lambda")
        return f"{around.name}.{own}" if around else own

    @property
    def first_line(self) -> int:
        return int(min(it.lineno for it in (self.node, *self.node.decorator_list)))

    @functools.cached_property
    def decorators(self) -> list[str]:
        """Their dotted names; empty for one of the project's own."""
        nodes = getattr(self.node, "decorator_list", ())
        found = (self.scope.resolve(it.func if isinstance(it, ast.Call) else it) for it in nodes)
        return [it.name if isinstance(it, External) else "" for it in found]

    @functools.cached_property
    def is_trusted(self) -> bool:
        if not isinstance(self.node, DEFS):
            return False
        first, body = self.first_line - 1, self.node.body[0]
        start = min(it.lineno for it in (body, *getattr(body, "decorator_list", ())))
        header = self.source.lines[first : max(start - 1, self.node.lineno)]
        if hasattr(body, "decorator_list") and _is_comment(header[-1]):
            header.pop()
        above = filter(_is_comment, self.source.lines[max(first - 1, 0) : first])
        return any(map(_TRUST.search, (*above, *header)))


class Imports(Protocol):
    def module(self, name: str, level: int = 0) -> Scope | External:
        """What `import` finds from one module."""

    def submodule(self, name: str) -> Scope | None: ...


@attrs.frozen
class _Binding:
    order: int
    source: Source
    statement: ast.AST
    detail: Any
    """The assigned expression or the imported alias; None if the name changes in another way."""
    is_certain: bool


class Scope:
    def __init__(
        self,
        blocks: Sequence[tuple[Source, Sequence[ast.stmt]]],
        imports: Imports,
        definition: Definition | None = None,
    ) -> None:
        self.blocks, self.imports, self.definition = blocks, imports, definition
        self._made: dict[object, Any] = {}
        self._seeking: set[str] = set()

    def lookup(self, name: str, before: float = math.inf) -> Any:
        """An `External`, `Assigned`, `Definition` or module's `Scope`; None if there is none."""
        if (found := self.own(name, before)) is not None:
            return found
        return self.outer_lookup(name)

    def outer_lookup(self, name: str) -> Any:
        """Likewise, past what this scope binds."""
        if self.definition:
            outer = self.definition.scope
            while outer.definition and outer.definition.is_class:
                outer = outer.definition.scope
            return outer.lookup(name)
        if hasattr(builtins, name):
            return External(f"builtins.{name}")
        stars = [it for it in self._starred() if isinstance(it, External)]
        return External(f"{stars[-1].name}.{name}") if stars else None

    def resolve(self, node: ast.expr) -> Any:
        """What a dotted name means, through any plain aliases."""
        scope, seen = self, set()
        while isinstance(found := scope.dotted(node), Assigned) and found not in seen:
            if not isinstance(found.value, ast.Name | ast.Attribute) or found.annotation:
                break
            seen.add(found)
            scope, node = found.scope, found.value
        return found

    def dotted(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Name):
            return self.lookup(node.id)
        if isinstance(node, ast.Attribute):
            return member(self.resolve(node.value), node.attr)
        return getattr(node, "meaning", None)

    def own(self, name: str, before: float = math.inf) -> Any:
        """What the scope itself binds to the name."""
        if name in self._seeking:
            return None
        self._seeking.add(name)
        try:
            if bindings := [it for it in self._bindings.get(name, ()) if it.order < before]:
                return self._meaning(name, bindings)
            found = (it.own(name) for it in self._starred() if isinstance(it, Scope))
            return next(filter(None, found), None)
        finally:
            self._seeking.discard(name)

    def define(self, node: ast.AST, source: Source) -> Definition:
        if node not in self._made:
            self._made[node] = Definition(node, source, self)
        return self._made[node]  # type: ignore[no-any-return]

    def functions(self) -> Iterator[Definition]:
        """Every `def`, at any depth."""
        for source, body in self.blocks:
            for statement, _ in statements(body):
                if isinstance(statement, (*DEFS, ast.ClassDef)):
                    found = self.define(statement, source)
                    if not found.is_class:
                        yield found
                    yield from found.inner.functions()

    def imported(self, statement: ast.AST, alias: ast.alias) -> Any:
        if isinstance(statement, ast.ImportFrom):
            return member(self.imports.module(statement.module or "", statement.level), alias.name)
        return self.imports.module(alias.name if alias.asname else bound_name(alias))

    def _starred(self) -> list[Scope | External]:
        found: list[Any] = [it.statement for it in self._bindings.get("*", ())]
        return [self.imports.module(it.module or "", it.level) for it in found]

    def _meaning(self, name: str, bindings: list[_Binding]) -> Any:
        last = bindings[-1]
        key = (name, last.order)
        if key not in self._made:
            notes = [it.statement for it in bindings if hasattr(it.statement, "annotation")]
            annotation = notes[-1].annotation if notes else None
            site = At(last.source, last.statement)
            is_parameter = len(bindings) == 1 and isinstance(last.statement, ast.arg)
            unsure = Assigned(name, None, annotation, self, site, last.order, is_parameter)
            found = self._settled(bindings)
            if isinstance(found, ast.expr):
                found = attrs.evolve(unsure, value=found)
            self._made[key] = found or unsure
        return self._made[key]

    def _settled(self, bindings: list[_Binding]) -> Any:
        """The one thing that the bindings leave, if there is one."""
        if any(isinstance(it.statement, ast.Global | ast.Nonlocal) for it in bindings):
            return None
        if bindings[-1].is_certain or len(bindings) == 1:
            return self._bound(bindings[-1])
        # An import with a fallback, such as from `typing_extensions` or to None.
        found = [self._bound(it) for it in bindings if not _is_none(it.detail)]
        if found and isinstance(found[0], External):
            found = [it for it in found if not _stands_in_for(found[0], it)] or found[:1]
        return found[0] if found and all(it == found[0] for it in found) else None

    def _bound(self, binding: _Binding) -> Any:
        if isinstance(binding.detail, ast.alias):
            return self.imported(binding.statement, binding.detail)
        if isinstance(binding.statement, (*DEFS, ast.ClassDef)):
            return self.define(binding.statement, binding.source)
        return binding.detail

    @functools.cached_property
    def _bindings(self) -> dict[str, list[_Binding]]:
        found: defaultdict[str, list[_Binding]] = defaultdict(list)
        if self.definition and not self.definition.is_class:
            for it in parameters(self.definition.node.args):
                found[it.arg].append(_Binding(-1, self.definition.source, it, None, True))
        walked = ((source, *it) for source, body in self.blocks for it in statements(body))
        for order, (source, statement, is_certain) in enumerate(walked):
            for name, detail in bound_by(statement):
                found[name].append(_Binding(order, source, statement, detail, is_certain))
            if isinstance(statement, (*DEFS, ast.ClassDef)):
                for name, inner in _changed_within(statement, not self.definition):
                    found[name].append(_Binding(order, source, inner, None, False))
        return dict(found)


def member(holder: Any, name: str) -> Any:
    if isinstance(holder, External):
        return External(f"{holder.name}.{name}")
    if isinstance(holder, Scope):
        return holder.own(name) or holder.imports.submodule(name)
    return holder.inner.own(name) if isinstance(holder, Definition) and holder.is_class else None


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    starred = filter(None, (arguments.vararg, arguments.kwarg))
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def statements(body: Sequence[ast.AST], *, deep: bool = False) -> Iterator[tuple[Any, bool]]:
    """In order, with whether each is sure to run. Only `deep` enters functions and classes."""
    pending = [(it, True) for it in reversed(body)]
    while pending:
        statement, _ = found = pending.pop()
        yield found
        if hasattr(statement, "body") or isinstance(statement, ast.Match):  # noqa: SIM102
            if deep or not isinstance(statement, (*DEFS, ast.ClassDef)):
                inner = [it for block in _BLOCKS for it in getattr(statement, block, ())]
                pending += [(it, False) for it in reversed(inner)]


def targets(statement: ast.AST) -> list[ast.expr]:
    """The names, attributes and subscripts that a statement stores to."""
    pending = [*getattr(statement, "targets", ()), getattr(statement, "target", None)]
    pending += [it.optional_vars for it in getattr(statement, "items", ())]
    found = []
    while pending:
        if isinstance(target := pending.pop(), ast.Tuple | ast.List):
            pending += target.elts
        elif target:
            found.append(target.value if isinstance(target, ast.Starred) else target)
    return found


def changed_in_place(statement: ast.AST) -> Iterator[ast.expr]:
    """The names and attributes whose object a statement seems to alter."""
    found = [it for it in targets(statement) if isinstance(it, ast.Subscript | ast.Attribute)]
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        method, words = statement.value.func, statement.value.keywords
        if isinstance(method, ast.Attribute) and (
            method.attr in _CHANGING
            or method.attr.endswith("_")
            or any(it.arg == "inplace" for it in words)
        ):
            found.append(method)
        yield from (it.value for it in words if it.arg == "out")
    for node in found:
        while isinstance(node, ast.Subscript | ast.Attribute):
            node = node.value  # type: ignore[assignment]
            yield node


def bound_by(statement: Any) -> Iterator[tuple[str, Any]]:
    if name := _only_name(statement):
        yield name, statement.value
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        yield from ((bound_name(alias), alias) for alias in statement.names)
    elif isinstance(statement, (*DEFS, ast.ClassDef)):
        if not any(
            getattr(it, "attr", "") in ("setter", "deleter") for it in statement.decorator_list
        ):
            yield statement.name, None
    elif type(statement).__name__ == "TypeAlias":
        yield statement.name.id, statement.value
    else:
        values = dict(_pairs(statement))
        yield from (
            (it.id, values.get(it)) for it in targets(statement) if isinstance(it, ast.Name)
        )
        yield from ((it.id, None) for it in changed_in_place(statement) if isinstance(it, ast.Name))


def _only_name(statement: Any) -> str | None:
    """Most statements assign one name."""
    if type(statement) is ast.AnnAssign:
        return getattr(statement.target, "id", None)
    is_single = type(statement) is ast.Assign and len(statement.targets) == 1
    return getattr(statement.targets[0], "id", None) if is_single else None


def _pairs(statement: ast.AST) -> Iterator[tuple[ast.expr, ast.expr | None]]:
    if isinstance(statement, ast.Assign):
        for target in statement.targets:
            yield target, statement.value
            names, values = (getattr(it, "elts", ()) for it in (target, statement.value))
            if len(names) == len(values) and ast.Starred not in map(type, (*names, *values)):
                yield from zip(names, values, strict=True)


def _changed_within(definition: ast.stmt, is_module: bool) -> Iterable[tuple[str, ast.AST]]:
    inner = (it for it, _ in statements([definition], deep=True))
    kind = ast.Global if is_module else ast.Nonlocal
    return [(name, it) for it in inner if isinstance(it, kind) for name in it.names]


def _stands_in_for(first: External, other: object) -> bool:
    """Such as `cmath.log` for `math.log`, or a `def log` for when that import fails."""
    name = other.name if isinstance(other, External | Definition) else ""
    is_maths = first.name.startswith(("math.", "cmath.", "numpy.", "scipy."))
    return is_maths and name.rpartition(".")[2] == first.name.rpartition(".")[2]


def _is_none(node: object) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")
