"""Which functions may change a global or a field.

The answer errs on the safe side: any use of a name counts unless it can only read a number. The
functions that it names are then followed, to see what they really do.
"""

import ast
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator

import attrs

from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.syntax import statements

CLASS = "<class>"
"""Comes before an attribute's name where it may be stored on the class and not on an object."""

_READING = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.FormattedValue, ast.Slice, ast.Assert)


@attrs.frozen
class Mentions:
    """For each name, the functions that use it in some way. An attribute's name starts with `.`."""

    stores: dict[str, list[Definition]] = attrs.Factory(lambda: defaultdict(list))
    """Those that bind it."""
    escapes: dict[str, list[Definition]] = attrs.Factory(lambda: defaultdict(list))
    """Those that may change the object in place, or pass it on to something that does."""

    def writers(self, name: str, *, is_mutable: bool) -> list[Definition]:
        """`name` is a global, a field such as `.speed`, or a class's such as `Car.fleet`."""
        kind, dot, attribute = name.rpartition(".")
        stores = self.stores.get(f"{CLASS}.{attribute}" if kind else name, ())
        escapes = self.escapes.get(dot + attribute, ()) if is_mutable else ()
        return list(dict.fromkeys((*stores, *escapes)))


def mentions_in(functions: Iterable[Definition]) -> Mentions:
    """A function answers for the functions and lambdas that are nested in it."""
    mentions = Mentions()
    for function in functions:
        stores, escapes = _uses(function)
        for name in stores:
            mentions.stores[name].append(function)
        for name in escapes:
            mentions.escapes[name].append(function)
    return mentions


def _uses(function: Definition) -> tuple[list[str], set[str]]:
    """Return the globals and attributes that it binds, and those that it may change in place."""
    stores, escapes, shared = set[str](), set[str](), set[str]()
    pending: list[tuple[ast.AST, bool]] = [(it, False) for it in function.body]
    while pending:
        node, is_read = pending.pop()
        if isinstance(node, ast.Name | ast.Attribute):
            name = node.id if isinstance(node, ast.Name) else f".{node.attr}"
            if not isinstance(node.ctx, ast.Load):
                stores.add(name)
                if isinstance(node, ast.Attribute) and _may_be_class(node.value):
                    stores.add(f"{CLASS}{name}")
            elif not is_read:
                escapes.add(name)
        elif isinstance(node, ast.Global):
            shared.update(node.names)
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "setattr":
            stores.add(f".{getattr(node.args[1], 'value', '*')}" if node.args[1:] else ".*")
        # An entry may be an array too, so a subscript only reads if its own result is only read.
        is_read = isinstance(node, _READING) or (is_read and isinstance(node, ast.Subscript))
        if not isinstance(node, ast.Name):
            pending += [(it, is_read) for it in ast.iter_child_nodes(node)]
    return [it for it in stores if "." in it or it in shared], escapes


@attrs.frozen
class Patches:
    """What any code in a module, its own statements included, may set from outside."""

    on_classes: set[str] = attrs.Factory(set)
    """The attributes that it stores on what looks like a class."""
    on_others: set[str] = attrs.Factory(set)
    """Those that it stores on anything but `self`."""
    sets_any_global: bool = False
    """Whether it stores into `globals()`."""


@functools.lru_cache(maxsize=256)
def patches_of(module: Scope) -> Patches:
    nodes = [it for source, _ in module.blocks for it in ast.walk(source.tree)]
    patches = Patches(sets_any_global=any(map(_sets_any_global, nodes)))
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            if _may_be_class(node.value):
                patches.on_classes.add(node.attr)
            if getattr(node.value, "id", "") != "self":
                patches.on_others.add(node.attr)
    return patches


def _sets_any_global(node: ast.AST) -> bool:
    is_store = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    if not (is_store or getattr(node, "attr", "") in ("update", "setdefault")):
        return False
    holder = getattr(node, "value", None)
    return isinstance(holder, ast.Call) and getattr(holder.func, "id", "") == "globals"


def stored_numbers(function: Definition) -> Iterator[float]:
    """Yield the literals in the statements that may change something other than a local or `self`."""
    for statement, _ in statements(function.body):
        targets = getattr(statement, "targets", [])
        holders = [getattr(it, "value", None) for it in targets]
        is_foreign = any(it and getattr(it, "id", "") != "self" for it in holders)
        if is_foreign or isinstance(statement, ast.AugAssign | ast.Expr):
            constants = (it.value for it in ast.walk(statement) if isinstance(it, ast.Constant))
            yield from (it for it in constants if isinstance(it, int | float) and 0 < it < 1e300)


@functools.lru_cache(maxsize=256)
def mentions_of(module: Scope) -> Mentions:
    """Return the mentions in a module's functions and methods."""
    return mentions_in(it for it in module.functions() if not it.scope.definition or it.owner)


def _may_be_class(holder: ast.expr) -> bool:
    name = getattr(holder, "id", None) or getattr(holder, "attr", "")
    return isinstance(holder, ast.Call) or name in ("cls", "__class__") or name[:1].isupper()
