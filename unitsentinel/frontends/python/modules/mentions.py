"""Which functions may change a global or a field.

The answer errs on the safe side: any use of a name counts unless it can only read a number. The
functions that it names are then followed, to see what they really do.
"""

import ast
import functools
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence

import attrs

from unitsentinel.frontends.python.modules.running import per_scope
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.syntax import defaults, statements

CLASS = "<class>"
"""Comes before an attribute's name where it may be stored on the class and not on an object."""

ANYTHING = "*"
"""Stands for what a module may change by the calls that it makes as it is imported."""

_EMPTY = (ast.Constant, ast.expr_context, ast.operator)
_READING = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.FormattedValue, ast.Slice, ast.Assert)


@attrs.frozen
class Mentions:
    """For each name, the functions that use it in some way. An attribute's name starts with `.`."""

    stores: dict[str, list[Definition]] = attrs.Factory(lambda: defaultdict(list))
    """Those that bind it."""
    escapes: dict[str, list[Definition]] = attrs.Factory(lambda: defaultdict(list))
    """Those that may change the object in place, or pass it on to something that does."""
    operands: dict[str, list[Definition]] = attrs.Factory(lambda: defaultdict(list))
    """Those that compute with it. The sum of two lists of arrays still has those arrays."""

    def writers(self, name: str, *, is_mutable: bool, is_nested: bool = False) -> list[Definition]:
        """`name` is a global, a field such as `.speed`, or a class's such as `Car.fleet`."""
        kind, dot, attribute = name.rpartition(".")
        stores = self.stores.get(f"{CLASS}.{attribute}" if kind else name, ())
        escapes = self.escapes.get(dot + attribute, ()) if is_mutable else ()
        operands = self.operands.get(dot + attribute, ()) if is_nested else ()
        return list(dict.fromkeys((*stores, *escapes, *operands)))


def mentions_in(functions: Iterable[Definition]) -> Mentions:
    """A function answers for the functions and lambdas that are nested in it."""
    mentions = Mentions()
    for function in functions:
        uses = _uses_in(function)
        tables = (mentions.stores, mentions.escapes, mentions.operands)
        for table, names in zip(tables, (uses.stores, uses.escapes, uses.operands), strict=True):
            for name in names:
                table[name].append(function)
    return mentions


def _set_by_call(node: ast.Call) -> str | None:
    """Return the attribute that a call of `setattr` sets, or `*` if that is not known."""
    if not node.args[1:]:
        return None
    if (getattr(node.func, "id", "") or getattr(node.func, "attr", "")).strip("_") != "setattr":
        return None
    return str(node.args[-2].value) if isinstance(node.args[-2], ast.Constant) else "*"


def _code_of(function: Definition) -> Sequence[ast.AST]:
    """Return its body, and its defaults, through which it may reach a global too."""
    body = [function.node.body] if isinstance(function.node, ast.Lambda) else function.body
    return [*body, *defaults(function.arguments).values()]


@attrs.define
class Uses:
    """How some code uses names. The first three are as in `Mentions`."""

    stores: set[str] = attrs.Factory(set)
    escapes: set[str] = attrs.Factory(set)
    operands: set[str] = attrs.Factory(set)
    on_classes: set[str] = attrs.Factory(set)
    """The attributes that it sets or deletes on what looks like a class."""
    on_others: set[str] = attrs.Factory(set)
    """Those that it sets or deletes on anything but `self`."""
    of_others: set[str] = attrs.Factory(set)
    """Those that it uses in any way on anything but `self`."""
    sets_any_global: bool = False
    """Whether it stores into `globals()`."""

    def store(self, holder: ast.expr, attribute: str) -> None:
        self.stores.add(f".{attribute}")
        if _may_be_class(holder):
            self.stores.add(f"{CLASS}.{attribute}")
            self.on_classes.add(attribute)
        if not _is_self(holder):
            self.on_others.add(attribute)


_USES = weakref.WeakKeyDictionary[ast.AST, Uses]()
"""By syntax tree, which outlives the definitions that one project makes of it."""


def _uses_in(function: Definition) -> Uses:
    if function.node not in _USES:
        _USES[function.node] = _uses(_code_of(function))
    return _USES[function.node]


def _uses(code: Iterable[ast.AST]) -> Uses:
    uses, pending = Uses(), [(it, False) for it in code]
    while pending:
        node, is_read = pending.pop()
        loaded = uses.operands if is_read else uses.escapes
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Load):
                loaded.add(node.id)
            continue
        if isinstance(node, _EMPTY):
            continue
        if isinstance(node, ast.Attribute):
            if isinstance(node.ctx, ast.Load):
                loaded.add(f".{node.attr}")
            else:
                uses.store(node.value, node.attr)
            if not _is_self(node.value):
                uses.of_others.add(node.attr)
        elif isinstance(node, ast.Global):
            uses.stores.update(node.names)
        elif isinstance(node, ast.Call) and (name := _set_by_call(node)):
            uses.store(node.args[0] if node.args[2:] else ast.Name("self"), name)
        uses.sets_any_global |= _sets_any_global(node)
        # An entry may be an array too, so a subscript only reads if its own result is only read.
        is_read = isinstance(node, _READING) or (is_read and isinstance(node, ast.Subscript))
        pending += [(it, is_read) for it in ast.iter_child_nodes(node)]
    return uses


def _is_self(holder: ast.expr) -> bool:
    return getattr(holder, "id", "") == "self"


def patches_of(module: Scope) -> Uses:
    """Return the uses in all the code of a module, its own statements included."""
    return _uses_of_trees(*(source.tree for source, _ in module.blocks))


@functools.lru_cache(maxsize=256)
def _uses_of_trees(*trees: ast.Module) -> Uses:
    return _uses(trees)


def _sets_any_global(node: ast.AST) -> bool:
    is_store = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    if not (is_store or getattr(node, "attr", "") in ("update", "setdefault")):
        return False
    holder = getattr(node, "value", None)
    return isinstance(holder, ast.Call) and getattr(holder.func, "id", "") == "globals"


def changes_by(definition: Definition) -> set[str]:
    """Return the attributes that it sets on others, as `.name`, and what it may change in place."""
    uses = _uses_in(definition)
    names = {f".{it}" for it in uses.on_others}
    top = (it for it, _ in statements(definition.body) if definition.is_module)
    if any(isinstance(it, ast.Expr) and isinstance(it.value, ast.Call) for it in top):
        names.add(ANYTHING)
    shared = (
        it
        for it in uses.escapes
        if it[1:] in uses.of_others
        or (it[0] != "." and (definition.is_module or not definition.inner.binds(it)))
    )
    return names | {it.lstrip(".") for it in shared}


@per_scope
def mentions_of(module: Scope) -> Mentions:
    """Return the mentions in a module's functions, methods and lambdas."""
    functions = [it for it in module.functions() if not it.scope.definition or it.owner]
    lambdas = (module.define(it, source) for source, it in module.nodes(ast.Lambda))
    return mentions_in((*functions, *lambdas))


def _may_be_class(holder: ast.expr) -> bool:
    name = getattr(holder, "id", None) or getattr(holder, "attr", "")
    return isinstance(holder, ast.Call) or name in ("cls", "__class__") or name[:1].isupper()
