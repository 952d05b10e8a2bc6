"""What each source of units is asked, and what it answers."""

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from unitsentinel.frontends.python.declarations.specs import Quantity, Spec
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import statements

Assignment = ast.Assign | ast.AnnAssign
_NOT_NUMBERS = (ast.Dict, ast.DictComp, ast.JoinedStr, ast.Lambda, ast.Compare)


def may_be_quantity(value: ast.expr | None) -> bool:
    if isinstance(value, ast.Constant):
        return value.value is None or type(value.value) in (int, float)
    return not isinstance(value, _NOT_NUMBERS)


def makes_object(value: ast.expr | None, scope: Scope) -> bool:
    """Return whether it calls one of the project's classes, whose objects have no one unit."""
    maker = scope.resolve(value.func) if isinstance(value, ast.Call) else None
    return isinstance(maker, Definition) and maker.is_class


def gives_a_number(function: Definition) -> bool:
    """Return whether it returns something, and that may be one number or array."""
    exits = (it for it, _ in statements(function.body) if isinstance(it, ast.Return))
    values = [it.value for it in exits if it.value]
    return bool(values) and all(
        may_be_quantity(it) and not isinstance(it, ast.Tuple) for it in values
    )


class Described(NamedTuple):
    """An expression whose unit is stated, and the name by which messages call it."""

    node: ast.expr
    name: str
    spec: Quantity


class UnitSource:
    """One way of stating units. It answers only with specs that hold a unit."""

    def signature(self, function: Definition) -> Mapping[str, Spec]:
        """Return the units of parameters by their names, and that of the result as `return`."""
        return {}

    def fields(self, kind: Definition) -> Mapping[str, Spec]:
        """Return the units of a class's own fields."""
        return {}

    def variable(self, statement: At, scope: Scope) -> Spec | None:
        """Return the unit of what an assignment binds."""
        return None

    def expressions(self, scope: Scope) -> Iterator[Described]:
        """Yield the units of values that have no variable of their own, such as a dict's entry."""
        return iter(())
