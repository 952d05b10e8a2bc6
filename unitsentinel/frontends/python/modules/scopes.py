"""What a name means in a module, a class or an enclosing function, before any code runs."""

from __future__ import annotations

import ast
import builtins
import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Protocol, TypeAlias, TypeVar

import attrs

from unitsentinel.diagnostics.verdict import MODULE_BODY
from unitsentinel.frontends.python.modules.disk import Disk
from unitsentinel.frontends.python.modules.source import At, Source
from unitsentinel.frontends.python.modules.standins import ANY_NAME
from unitsentinel.frontends.python.modules.syntax import (
    DEFS,
    SCOPES,
    Def,
    bound_by,
    bound_name,
    parameters,
    statements,
)

_Node = TypeVar("_Node", bound=ast.AST)
_NO_ARGUMENTS = ast.arguments([], [], None, [], [], None, [])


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
    """The position of its last binding among the statements of its scope."""
    is_parameter: bool = False
    options: tuple[ast.expr, ...] = ()
    """The expressions of all its bindings."""


@attrs.define(eq=False, slots=False)
class Definition:
    """A `def`, `lambda` or `class` in the scope where it stands, or the body of a module."""

    node: Def | ast.Lambda | ast.ClassDef | ast.Module
    source: Source
    scope: Scope

    @functools.cached_property
    def inner(self) -> Scope:
        if self.is_module:
            return self.scope
        return Scope([(self.source, self.body)], self.scope.imports, self)

    @property
    def site(self) -> At:
        return At(self.source, self.node)

    @property
    def body(self) -> list[ast.stmt]:
        return [] if isinstance(self.node, ast.Lambda) else self.node.body

    @property
    def arguments(self) -> ast.arguments:
        return getattr(self.node, "args", _NO_ARGUMENTS)

    @functools.cached_property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @functools.cached_property
    def is_module(self) -> bool:
        return isinstance(self.node, ast.Module)

    @property
    def owner(self) -> Definition | None:
        """The class of a method."""
        around = self.scope.definition
        return around if around and around.is_class and isinstance(self.node, DEFS) else None

    @functools.cached_property
    def own_name(self) -> str:
        return getattr(self.node, "name", MODULE_BODY if self.is_module else "lambda")

    @functools.cached_property
    def name(self) -> str:
        """Its own name, after those of the classes and functions around it."""
        around = self.scope.definition
        return f"{around.name}.{self.own_name}" if around else self.own_name

    @property
    def decorator_nodes(self) -> list[ast.expr]:
        return getattr(self.node, "decorator_list", [])

    @property
    def line(self) -> int:
        return getattr(self.node, "lineno", 1)

    @property
    def first_line(self) -> int:
        return min([self.line, *(it.lineno for it in self.decorator_nodes)])

    @functools.cached_property
    def decorators(self) -> list[str]:
        """The dotted name of each. That of one of the project's own is empty."""
        heads = (it.func if isinstance(it, ast.Call) else it for it in self.decorator_nodes)
        return [
            it.name if isinstance(it, External) else "" for it in map(self.scope.resolve, heads)
        ]

    @functools.cached_property
    def bases(self) -> list[Meaning | None]:
        nodes = self.node.bases if isinstance(self.node, ast.ClassDef) else []
        return [
            self.scope.resolve(it.value if isinstance(it, ast.Subscript) else it) for it in nodes
        ]

    @functools.cached_property
    def is_generator(self) -> bool:
        lines = self.source.lines[self.line - 1 : getattr(self.node, "end_lineno", 0)]
        return any("yield" in it for it in lines) and any(
            self.inner.nodes(ast.Yield, ast.YieldFrom)
        )

    @functools.cached_property
    def is_trusted(self) -> bool:
        return any(it.is_trust and it.line in self.heading for it in self.source.directives)

    @property
    def heading(self) -> range:
        """The lines of a `def` before its body, and a comment just above them."""
        if not isinstance(self.node, DEFS):
            return range(0)
        lines, first, body = self.source.lines, self.first_line, self.node.body[0]
        start = min(it.lineno for it in (body, *getattr(body, "decorator_list", ())))
        last = max(start - 1, self.node.lineno)
        if hasattr(body, "decorator_list") and _is_comment(lines[last - 1]):
            last -= 1
        if first > 1 and _is_comment(lines[first - 2]):
            first -= 1
        return range(first, last + 1)


class Imports(Protocol):
    disk: Disk

    def module(self, name: str, level: int = 0) -> Scope | External:
        """Return what `import` finds from one module."""

    def submodule(self, name: str) -> Scope | None: ...

    def reads_names(self) -> bool:
        """Return whether the module's project takes the unit in a name as a declaration."""

    def stub(self) -> Scope | None:
        """Return the `.pyi` file that describes the module."""

    def described(self, dotted: str, *, installed: bool) -> Meaning | None:
        """Return what a stub, or else an `installed` package, has under an external name."""


@attrs.frozen
class _Binding:
    order: int
    source: Source
    statement: ast.AST
    detail: ast.expr | ast.alias | None
    """The assigned expression or the imported alias; None if the name is bound in another way."""
    is_certain: bool


class Scope:
    is_runnable = False
    """Whether its variables get their values from following its statements in order."""

    def __init__(
        self,
        blocks: Sequence[tuple[Source, Sequence[ast.stmt]]],
        imports: Imports,
        definition: Definition | None = None,
    ) -> None:
        self.blocks, self.imports, self.definition = blocks, imports, definition
        self._definitions: dict[ast.AST, Definition] = {}
        self._meanings: dict[tuple[str, float], Meaning] = {}
        self._seeking: set[str] = set()
        self.facts: dict[object, object] = {}
        """What the functions marked `per_scope` have worked out from its blocks."""

    @property
    def module(self) -> Scope:
        return self.definition.scope.module if self.definition else self

    def nodes(self, *kinds: type[_Node]) -> Iterator[tuple[Source, _Node]]:
        """Yield those of some kinds in its statements, less the insides of inner functions."""
        for source, body in self.blocks:
            for kind in kinds:
                yield from ((source, it) for it in source.index(body).nodes(kind))

    def statements(self) -> Iterator[tuple[Source, ast.AST, bool]]:
        """Yield each of its own, at any depth, and whether it is sure to run."""
        for source, body in self.blocks:
            yield from ((source, *it) for it in source.index(body).statements)

    def lookup(self, name: str, before: float = math.inf) -> Meaning | None:
        """Return what the name means here, given the statements up to a position."""
        return self.own(name, before) or self.outer_lookup(name)

    def outer_lookup(self, name: str) -> Meaning | None:
        """Return what the name means in the scopes around this one."""
        if self.definition:
            outer = self.definition.scope
            while outer.definition and outer.definition.is_class:
                outer = outer.definition.scope
            return outer.lookup(name)
        if hasattr(builtins, name):
            return External(f"builtins.{name}")
        stars = [it for it in self._starred if isinstance(it, External)]
        return External(f"{stars[-1].name}.{name}") if stars else None

    def resolve(self, node: ast.expr) -> Meaning | None:
        """Return what a dotted name means, through any plain aliases."""
        scope, seen = self, set()
        while isinstance(meaning := scope.dotted(node), Assigned) and meaning not in seen:
            if not isinstance(meaning.value, ast.Name | ast.Attribute) or meaning.annotation:
                break
            seen.add(meaning)
            scope, node = meaning.scope, meaning.value
        return meaning

    def dotted(self, node: ast.expr) -> Meaning | None:
        if isinstance(node, ast.Name):
            return self.lookup(node.id)
        if isinstance(node, ast.Attribute):
            return member(self.resolve(node.value), node.attr)
        return None

    def own(self, name: str, before: float = math.inf) -> Meaning | None:
        """Return what the scope itself binds to the name."""
        bindings = self._bindings.get(name, [])
        if name in self._seeking or not (bindings or "*" in self._bindings):
            return None
        if bindings and bindings[-1].order >= before:
            bindings = [it for it in bindings if it.order < before]
        has_stars = "*" in self._bindings
        if bindings and not has_stars and (known := self._meanings.get((name, bindings[-1].order))):
            return known
        self._seeking.add(name)
        try:
            if bindings:
                meaning = self._meaning(name, bindings)
                if isinstance(meaning, Assigned) or not has_stars:
                    return meaning
                return self._starred_over(name, bindings[-1].order, before) or meaning
            starred = (it.exported(name) for it in self._starred[::-1] if isinstance(it, Scope))
            return next(filter(None, starred), None)
        finally:
            self._seeking.discard(name)

    def _starred_over(self, name: str, after: int, before: float) -> Meaning | None:
        """Return what a later `from module import *` puts in place of an import or a definition."""
        stars = zip(self._bindings["*"], self._starred, strict=True)
        for star, module in reversed(list(stars)):
            if after < star.order < before and star.is_certain and isinstance(module, Scope):
                is_hidden = name.startswith("_") and module._exports is None
                if not is_hidden and (meaning := module.exported(name)):
                    return meaning
        return None

    def exported(self, name: str) -> Meaning | None:
        """Return what `from module import *` takes from it under a name."""
        return self.own(name) if self._exports is None or name in self._exports else None

    @functools.cached_property
    def _exports(self) -> set[object] | None:
        """The names in `__all__`, if that is one written-out list which nothing changes."""
        bindings = self._bindings.get("__all__", [])
        entries = getattr(bindings[0].detail, "elts", None) if len(bindings) == 1 else None
        if entries is None or sum("__all__" in it for it in bindings[0].source.lines) > 1:
            return None
        names = [it.value for it in entries if isinstance(it, ast.Constant)]
        return set(names) if len(names) == len(entries) else None

    def binds(self, name: str) -> bool:
        return name in self._bindings

    def is_bound_twice(self, name: str) -> bool:
        """Return whether its bindings give it different meanings, or it has no single one."""
        bindings = self._bindings.get(name, [])
        return len(bindings) > 1 and not isinstance(self.own(name), External)

    def is_imported_over(self, variable: Assigned) -> bool:
        """Return whether a later `from module import *` may bind the variable's name again."""
        later = (it.order > variable.order for it in self._bindings.get("*", ()))
        modules = (it for it, is_later in zip(self._starred, later, strict=True) if is_later)
        return any(isinstance(it, Scope) and it.exported(variable.name) for it in modules)

    def is_run_over(self, variable: Assigned) -> bool:
        """Return whether a later magic, such as `%run`, may bind the variable's name again."""
        return any(it.order > variable.order for it in self._bindings.get(ANY_NAME, ()))

    def is_bound_around(self, name: str, site: At) -> bool:
        """Return whether the name is bound both above and below a site in this scope's code."""
        if len(bindings := self._bindings.get(name, [])) < 2:
            return False
        order = {source: at for at, (source, _) in enumerate(self.blocks)}
        first, last = (
            (order.get(it.source, -1), getattr(it.statement, "lineno", 0))
            for it in (bindings[0], bindings[-1])
        )
        return first < (order.get(site.source, math.inf), getattr(site.node, "lineno", 0)) < last

    def is_bound_after(self, name: str, line: int) -> bool:
        """Return whether a statement below this line, or an inner function, binds the name."""
        return any(
            isinstance(it.statement, ast.Nonlocal) or getattr(it.statement, "lineno", 0) > line
            for it in self._bindings.get(name, ())[1:]
        )

    @functools.cached_property
    def outer_names(self) -> dict[str, ast.Global | ast.Nonlocal]:
        """The names that a `global` or `nonlocal` statement leaves to a scope further out."""
        walked = (it for _, it, _ in self.statements())
        declaring = [it for it in walked if isinstance(it, ast.Global | ast.Nonlocal)]
        return {name: it for it in declaring for name in it.names} if self.definition else {}

    def define(
        self, node: Def | ast.Lambda | ast.ClassDef | ast.Module, source: Source
    ) -> Definition:
        if node not in self._definitions:
            self._definitions[node] = Definition(node, source, self)
        return self._definitions[node]

    def body(self) -> Definition:
        """Return a module's own statements, as one thing to check."""
        source = self.blocks[0][0]
        return self.define(source.tree, source)

    def definitions(self) -> Iterator[Definition]:
        """Yield every `def` and `class`, at any depth."""
        return iter(self._nested)

    @functools.cached_property
    def _nested(self) -> list[Definition]:
        walked = self.statements()
        own = (self.define(it, source) for source, it, _ in walked if isinstance(it, SCOPES))
        return [it for definition in own for it in (definition, *definition.inner.definitions())]

    def functions(self) -> Iterator[Definition]:
        return (it for it in self.definitions() if not it.is_class)

    def imported(self, statement: ast.AST, alias: ast.alias) -> Meaning | None:
        if isinstance(statement, ast.ImportFrom):
            return member(self.imports.module(statement.module or "", statement.level), alias.name)
        return self.imports.module(alias.name if alias.asname else bound_name(alias))

    def imported_modules(self) -> set[Scope]:
        """Return the project's modules that its imports lead to."""
        bindings = (it for row in self._bindings.values() for it in row)
        meanings = (self._bound(it) for it in bindings if isinstance(it.detail, ast.alias))
        return {
            it if isinstance(it, Scope) else it.scope.module
            for it in meanings
            if isinstance(it, Scope | Definition)
        }

    @functools.cached_property
    def _starred(self) -> list[Scope | External]:
        imports = (it.statement for it in self._bindings.get("*", ()))
        return [
            self.imports.module(it.module or "", it.level)
            for it in imports
            if isinstance(it, ast.ImportFrom)
        ]

    def _meaning(self, name: str, bindings: list[_Binding]) -> Meaning:
        last = bindings[-1]
        if (name, last.order) not in self._meanings:
            notes = [getattr(it.statement, "annotation", None) for it in bindings]
            settled = self._settled(bindings)
            if self.definition and not self.definition.is_class and _reads(settled, name):
                notes = notes[-1:]  # `v = v / 3.6` may leave the unit that `v` was declared in.
            self._meanings[name, last.order] = (
                Assigned(
                    name,
                    settled,
                    next(filter(None, reversed(notes)), None),
                    self,
                    At(last.source, last.statement),
                    last.order,
                    is_parameter=len(bindings) == 1 and isinstance(last.statement, ast.arg),
                    options=tuple(it.detail for it in bindings if isinstance(it.detail, ast.expr)),
                )
                if settled is None or isinstance(settled, ast.expr)
                else settled
            )
        return self._meanings[name, last.order]

    def _settled(self, bindings: list[_Binding]) -> Meaning | ast.expr | None:
        """Return the one thing that the bindings leave, if there is one."""
        if any(isinstance(it.statement, ast.Global | ast.Nonlocal) for it in bindings):
            return None
        if bindings[-1].is_certain or len(bindings) == 1:
            return self._bound(bindings[-1])
        # An import may have a fallback, such as from `typing_extensions` or to None.
        options = [self._bound(it) for it in bindings if not _is_none(it.detail)]
        if options and isinstance(first := options[0], External):
            options = [it for it in options if not _stands_in_for(first, it)] or options[:1]
        return options[0] if options and all(it == options[0] for it in options) else None

    def _bound(self, binding: _Binding) -> Meaning | ast.expr | None:
        if isinstance(binding.detail, ast.alias):
            return self.imported(binding.statement, binding.detail)
        if isinstance(binding.statement, SCOPES):
            return self.define(binding.statement, binding.source)
        return binding.detail

    @functools.cached_property
    def _bindings(self) -> dict[str, list[_Binding]]:
        return self._bindings_from(0)

    def _bindings_from(self, first_order: int) -> dict[str, list[_Binding]]:
        bindings: defaultdict[str, list[_Binding]] = defaultdict(list)
        if self.definition:
            for it in parameters(self.definition.arguments):
                bindings[it.arg].append(_Binding(-1, self.definition.source, it, None, True))
        reaching = ast.Nonlocal if self.definition else ast.Global
        for order, (source, statement, is_certain) in enumerate(self.statements(), first_order):
            for name, detail in bound_by(statement):
                bindings[name].append(_Binding(order, source, statement, detail, is_certain))
            may_reach = isinstance(statement, SCOPES) and source.may_bind_outer_names
            for inner, _ in statements([statement], deep=True) if may_reach else ():
                for name in inner.names if isinstance(inner, reaching) else ():
                    bindings[name].append(_Binding(order, source, inner, None, False))
        return {name: it for name, it in bindings.items() if name not in self.outer_names}


Meaning: TypeAlias = External | Assigned | Definition | Scope


def member(holder: Meaning | None, name: str) -> Meaning | None:
    if isinstance(holder, External):
        return External(f"{holder.name}.{name}")
    if isinstance(holder, Scope):
        own = holder.own(name)
        # A package's own module comes before one of the same name that a `*` brought in.
        is_brought = isinstance(own, Scope) and not holder.binds(name)
        return own if own and not is_brought else holder.imports.submodule(name) or own
    return holder.inner.own(name) if isinstance(holder, Definition) and holder.is_class else None


def _stands_in_for(first: External, other: object) -> bool:
    """Return whether `other` is a fallback, as `cmath.log` or a `def log` is for `math.log`."""
    name = other.name if isinstance(other, External | Definition) else ""
    is_maths = first.name.startswith(("math.", "cmath.", "numpy.", "scipy."))
    return is_maths and name.rpartition(".")[2] == first.name.rpartition(".")[2]


def _reads(value: Meaning | ast.expr | None, name: str) -> bool:
    parts = ast.walk(value) if isinstance(value, ast.expr) else ()
    return any(isinstance(it, ast.Name) and it.id == name for it in parts)


def _is_none(node: object) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")
