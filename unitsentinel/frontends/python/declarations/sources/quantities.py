"""Units in the decorators of pint and astropy: `quantity_input`, `wraps` and `check`."""

import ast
from collections.abc import Iterator, Mapping

from unitsentinel.frontends.python.declarations.sources.interface import UnitSource
from unitsentinel.frontends.python.declarations.specs import (
    UNANNOTATED,
    Key,
    Layout,
    Quantity,
    Shaped,
    Spec,
    object_spec,
)
from unitsentinel.frontends.python.declarations.unit_objects import (
    PINT_REGISTRY,
    dotted_name,
    unit_in,
)
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import positional
from unitsentinel.ir.values import Provenance
from unitsentinel.units.registry import Registry

_CHECKING = ("check_units", "check")


class QuantityDecorators(UnitSource):
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def signature(self, function: Definition) -> Mapping[str, Spec]:
        calls = (it for it in function.decorator_nodes if isinstance(it, ast.Call))
        return {name: it for call in calls for name, it in self._of(function, call) if it}

    def _of(self, function: Definition, call: ast.Call) -> Iterator[tuple[str, Spec | None]]:
        dotted = dotted_name(call.func, function.scope)
        names = [it.arg for it in positional(function.arguments)]
        keywords = {it.arg: it.value for it in call.keywords if it.arg}
        own_name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if dotted.startswith("astropy.") and own_name == "quantity_input":
            yield from (
                (name, self._object(it, function, "astropy")) for name, it in keywords.items()
            )
        elif dotted == f"{PINT_REGISTRY}.wraps":
            given = dict(zip(("ret", "args"), call.args, strict=False)) | keywords
            wanted = given.get("args")
            for name, node in zip(names, getattr(wanted, "elts", [wanted]), strict=False):
                yield name, self._magnitude(node, function, is_result=False)
            yield "return", self._magnitude(given.get("ret"), function, is_result=True)
        elif own_name in _CHECKING:
            for name, node in (dict(zip(names, call.args, strict=False)) | keywords).items():
                is_dimension = "[" in str(getattr(node, "value", ""))
                yield name, self._object(node, function, "pint") if is_dimension else None

    def _object(self, node: ast.expr, function: Definition, library: str) -> Quantity | None:
        found = unit_in(node, function.scope, self._registry, library)
        return object_spec(*found, At(function.source, node), self._registry) if found else None

    def _magnitude(
        self, node: ast.expr | None, function: Definition, *, is_result: bool
    ) -> Spec | None:
        """Under `wraps` the body has plain numbers, and its callers have objects."""
        if isinstance(node, ast.Tuple | ast.List) and is_result:
            parts = (self._magnitude(it, function, is_result=True) for it in node.elts)
            items: dict[Key, Spec] = {at: it or UNANNOTATED for at, it in enumerate(parts)}
            return Shaped(Layout.SEQUENCE, items)
        found = unit_in(node, function.scope, self._registry, "pint") if node else None
        if node is None or found is None:
            return None
        site, library = At(function.source, node), "pint" if is_result else ""
        return Quantity(found[0], False, site, library, Provenance("declared", site), not is_result)
