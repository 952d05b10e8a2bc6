"""Units in a `.pyi` file that describes a module of the project."""

import ast
from collections.abc import Mapping

from unitsentinel.frontends.python.declarations.annotations import Annotations
from unitsentinel.frontends.python.declarations.sources.interface import UnitSource
from unitsentinel.frontends.python.declarations.specs import Spec, has_unit
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, Meaning, Scope
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import bound_by, is_accessor


class Stubs(UnitSource):
    def __init__(self, annotations: Annotations) -> None:
        self._annotations = annotations

    def signature(self, function: Definition) -> Mapping[str, Spec]:
        twin = _twin(function.scope, function.own_name)
        if not isinstance(twin, Definition) or is_accessor(function.node):
            return {}
        if "typing.overload" in twin.decorators:  # The last of several says nothing of the others.
            return {}
        return {name: it for name, it in self._annotations.signature(twin).items() if has_unit(it)}

    def fields(self, kind: Definition) -> Mapping[str, Spec]:
        twin = _twin(kind.scope, kind.own_name)
        body = twin.body if isinstance(twin, Definition) else []
        names = (name for it in body if isinstance(it, ast.AnnAssign) for name, _ in bound_by(it))
        return {name: spec for name in names if (spec := self._declared(kind.inner, name))}

    def variable(self, statement: At, scope: Scope) -> Spec | None:
        names = [] if scope.definition else [name for name, _ in bound_by(statement.node)]
        return self._declared(scope, names[0]) if len(names) == 1 else None

    def _declared(self, scope: Scope, name: str) -> Spec | None:
        if not isinstance(twin := _twin(scope, name), Assigned):
            return None
        spec = self._annotations.of(twin.annotation, twin.scope, twin.site)
        return spec if has_unit(spec) else None


def _twin(scope: Scope, name: str) -> Meaning | None:
    """Return what the stub has in the place of a name of a module or of a class."""
    if scope.definition is None:
        stub = scope.imports.stub()
        return stub.own(name) if stub else None
    holder = _twin(scope.definition.scope, scope.definition.own_name)
    return holder.inner.own(name) if isinstance(holder, Definition) and holder.is_class else None
