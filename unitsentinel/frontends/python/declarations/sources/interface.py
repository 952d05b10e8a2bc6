"""What each source of units is asked, and what it answers."""

import ast
from collections.abc import Mapping

from unitsentinel.frontends.python.declarations.specs import Spec
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import At

Assignment = ast.Assign | ast.AnnAssign
_NOT_NUMBERS = (ast.Dict, ast.DictComp, ast.JoinedStr, ast.Lambda, ast.Compare)


def may_be_quantity(value: ast.expr | None) -> bool:
    if isinstance(value, ast.Constant):
        return value.value is None or type(value.value) in (int, float)
    return not isinstance(value, _NOT_NUMBERS)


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
