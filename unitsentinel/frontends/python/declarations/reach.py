"""Whether any unit can reach a function, judged from the names in it without following it.

The answer errs on the side of yes. A function leads to all that it names, a method to the members
that it uses, a class to its relatives and its methods, and a global to its module's body and its
writers.
"""

import ast
from collections.abc import Iterator
from typing import TypeAlias

from unitsentinel.base.reachability import reaches_goal
from unitsentinel.frontends.python.declarations.annotations import annotation_in
from unitsentinel.frontends.python.declarations.declarations import Declarations
from unitsentinel.frontends.python.declarations.library_types import SINK_PACKAGES
from unitsentinel.frontends.python.declarations.outlines import method_mentions, outline, subclasses
from unitsentinel.frontends.python.declarations.signatures import (
    dispatcher_of,
    is_dispatcher,
    overloads_of,
)
from unitsentinel.frontends.python.declarations.sources.names import name_in
from unitsentinel.frontends.python.declarations.specs import (
    Spec,
    classes_near,
    mentions_unit,
)
from unitsentinel.frontends.python.modules.mentions import mentions_of
from unitsentinel.frontends.python.modules.scopes import (
    Assigned,
    Definition,
    External,
    Meaning,
    Scope,
)
from unitsentinel.frontends.python.modules.source import At, SourceError
from unitsentinel.frontends.python.modules.standins import Observed
from unitsentinel.frontends.python.modules.syntax import SCOPES, parameters

_Node: TypeAlias = Definition | Assigned | Scope


class Reach:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations = declarations
        self._answers: dict[_Node, bool] = {}
        self._edges: dict[_Node, list[_Node] | None] = {}

    def may_have_units(self, definition: Definition) -> bool:
        return reaches_goal(definition, self._answers, self._edges_of)

    def _edges_of(self, node: _Node) -> list[_Node] | None:
        if node not in self._edges:
            self._edges[node] = self._leads_to(node)
        return self._edges[node]

    def _leads_to(self, node: _Node) -> list[_Node] | None:
        """Return what it may use, or None if it has a unit of its own."""
        try:
            if isinstance(node, Scope):
                return [*([node.body()] if node.blocks else ()), *node.definitions()]
            if isinstance(node, Assigned):
                writers = mentions_of(node.scope).writers(node.name, is_mutable=True)
                return [node.scope.body(), *writers]
            specs = self._specs(node)
            if any(map(mentions_unit, specs)) or not node.scope.module.is_runnable:
                return None
            if any(node.inner.nodes(Observed)):
                return None
            named = list(_named_in(node))
            if any(self._brings_units(it, node.inner) for it in named if isinstance(it, External)):
                return None
            kinds = (kind for spec in specs for kind in classes_near(spec))
            return list(
                dict.fromkeys(
                    (
                        *kinds,
                        *_relatives(node, self._declarations),
                        *(it for it in named if not isinstance(it, External)),
                    )
                )
            )
        except (SourceError, RecursionError):
            return None

    def _brings_units(self, external: External, scope: Scope) -> bool:
        """Return whether a name from outside the project has units, or makes quantity objects."""
        name, declarations = external.name, self._declarations
        if name.startswith(("pint", "astropy.units", "astropy.constants")):
            return True
        if name.partition(".")[0] in SINK_PACKAGES:
            return False
        is_callee = declarations.described(name, scope, installed=True) is not None
        return is_callee or mentions_unit(declarations.described_value(name, scope))

    def _specs(self, definition: Definition) -> list[Spec]:
        """Return those of its signature, of its variables, and of the types that it casts to."""
        declarations, scope = self._declarations, definition.inner
        specs = list(declarations.signature(definition).values())
        if definition.is_class:
            specs += (it.spec for it in declarations.fields(definition).values())
        for source, statement, _ in scope.statements():
            if isinstance(statement, ast.Assign | ast.AnnAssign):
                specs.append(declarations.statement(At(source, statement), scope))
        specs += (it.spec for it in declarations.expressions(scope).values())
        if scope.imports.reads_names():
            entries = scope.nodes(ast.Attribute, ast.Subscript)
            named = (declarations.names.entry(name_in(it), At(at, it), scope) for at, it in entries)
            specs += filter(None, named)
        for source, text in scope.nodes(ast.Constant):
            if isinstance(text.value, str) and text.value.endswith(("]", ")")):
                specs += filter(None, [declarations.headings.spec(text.value, At(source, text))])
        for source, call in scope.nodes(ast.Call):
            if call.args and (note := annotation_in(call, scope)):
                specs.append(declarations.of(note, scope, At(source, note)))
        return specs


def _through_self(
    method: Definition, kind: Definition, declarations: Declarations
) -> Iterator[_Node]:
    """Yield the methods that a method calls on `self`, and those that set the fields it reads."""
    own = [it.arg for it in parameters(method.arguments)[:1]] + ["super"]
    nodes = list(ast.walk(method.node))
    members = [
        it for it in nodes if isinstance(it, ast.Attribute) and getattr(it.value, "id", "") in own
    ]
    uses = sum(isinstance(it, ast.Name) and it.id in own for it in nodes)
    names = {it.attr for it in members}
    shapes = [outline(it) for it in (kind, *subclasses(kind, kind.scope))]
    is_declared = any(
        name in declarations.fields(it.ancestry[0]) or isinstance(it.lookup(name), Assigned)
        for it in shapes
        for name in names
    )
    if uses > len(members) or is_declared or any(it.method("__getattr__") for it in shapes):
        yield kind
        return
    for shape in shapes:
        yield from (it for it in shape.methods if it.own_name in names)
        for name in (*names, "*"):
            yield from method_mentions(shape.ancestry[0]).writers(
                f".{name}", is_mutable=not shape.method(name)
            )


def _relatives(definition: Definition, declarations: Declarations) -> Iterator[_Node]:
    if owner := definition.owner:
        yield from _through_self(definition, owner, declarations)
        yield from (it for it in outline(owner).methods if it.own_name == definition.own_name)
    elif around := definition.scope.definition:
        yield around
    if definition.is_class:
        yield from subclasses(definition, definition.scope)
    if not definition.is_module:
        yield from definition.inner.definitions()
    yield from overloads_of(definition)
    if dispatcher := dispatcher_of(definition):
        yield dispatcher
    if is_dispatcher(definition):
        yield definition.scope.module


def _named_in(definition: Definition) -> Iterator[_Node | External]:
    """Yield what the names in its header and its body mean. Those in inner functions are theirs."""
    header = [it for it in ast.iter_child_nodes(definition.node) if not isinstance(it, ast.stmt)]
    pending: list[tuple[ast.AST, Scope]] = [(it, definition.scope) for it in header]
    pending += [(it, definition.inner) for _, body in definition.inner.blocks for it in body]
    seen: set[tuple[str, Scope]] = set()
    while pending:
        node, scope = pending.pop()
        if isinstance(node, ast.Name):
            if (node.id, scope) not in seen:
                seen.add((node.id, scope))
                yield from _worth_following(scope.lookup(node.id))
        elif isinstance(node, ast.Attribute) and _is_module(node.value, scope):
            yield from _worth_following(scope.dotted(node))
        elif isinstance(node, ast.ImportFrom) and scope.definition:
            for alias in node.names:
                yield from _worth_following(scope.imported(node, alias))
        elif isinstance(node, ast.ClassDef) and definition.is_module:
            yield scope.define(node, definition.source)
        elif not isinstance(node, (ast.Constant, *SCOPES)):
            pending += [(it, scope) for it in ast.iter_child_nodes(node)]


def _is_module(node: ast.expr, scope: Scope) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and isinstance(
        scope.resolve(node), Scope | External
    )


def _worth_following(meaning: Meaning | None) -> Iterator[_Node | External]:
    if isinstance(meaning, Definition | Scope | External) or (
        isinstance(meaning, Assigned) and meaning.scope.is_runnable
    ):
        yield meaning
