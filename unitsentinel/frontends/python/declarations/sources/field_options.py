"""Units in the options of a field, as in `field(metadata={"unit": "ft"})` or `Doc("in feet")`."""

import ast
from collections.abc import Iterator, Mapping

from unitsentinel.frontends.python.declarations.outlines import field_options
from unitsentinel.frontends.python.declarations.sources.interface import Assignment, UnitSource
from unitsentinel.frontends.python.declarations.sources.names import name_in
from unitsentinel.frontends.python.declarations.sources.prose import Stated
from unitsentinel.frontends.python.declarations.sources.texts import Texts
from unitsentinel.frontends.python.declarations.specs import Quantity, Spec
from unitsentinel.frontends.python.modules.scopes import Definition, External, Scope
from unitsentinel.frontends.python.modules.source import At, Source
from unitsentinel.frontends.python.modules.syntax import parameters

_UNITS = ("unit", "units")
_DESCRIPTIONS = ("description", "help", "doc", "title")
_EXTRAS = ("metadata", "json_schema_extra")


class FieldOptions(UnitSource):
    def __init__(self, texts: Texts) -> None:
        self._texts = texts

    def signature(self, function: Definition) -> Mapping[str, Spec]:
        notes = {it.arg: it.annotation for it in parameters(function.arguments)}
        notes["return"] = getattr(function.node, "returns", None)
        specs = {
            name: self._stated(name, _calls_in(note), function.scope, function.source)
            for name, note in notes.items()
            if isinstance(note, ast.Subscript)
        }
        return {name: it for name, it in specs.items() if it}

    def variable(self, statement: At, scope: Scope) -> Spec | None:
        node = statement.node
        if not isinstance(node, Assignment):
            return None
        calls = _calls_in(getattr(node, "annotation", None))
        if isinstance(node.value, ast.Call) and scope.definition and scope.definition.is_class:
            calls.append(node.value)
        target = node.targets[-1] if isinstance(node, ast.Assign) else node.target
        return self._stated(name_in(target), calls, scope, statement.source) if calls else None

    def _stated(
        self, name: str, calls: list[ast.Call], scope: Scope, source: Source
    ) -> Quantity | None:
        """An option that holds only the unit wins over a description."""
        options = {key: it for call in calls for key, it in _options(call, scope)}
        for key in (*_UNITS, *_DESCRIPTIONS):
            match options.get(key):
                case ast.Constant(str(text), lineno=line) if text:
                    if key in _UNITS:
                        stated = self._texts.bare(name, f"[{text}]") or Stated(None, text)
                        return self._texts.spec(stated, source, line, scalar=False)
                    if described := self._texts.description(name, text):
                        return self._texts.spec(described, source, line, scalar=False)
        return None


def _calls_in(annotation: ast.expr | None) -> list[ast.Call]:
    """Return the calls among the metadata of `Annotated[float, ...]`."""
    match annotation:
        case ast.Subscript(head, ast.Tuple([_, *metadata])) if name_in(head) == "Annotated":
            return [it for it in metadata if isinstance(it, ast.Call)]
    return []


def _options(call: ast.Call, scope: Scope) -> Iterator[tuple[object, ast.expr]]:
    """Yield the keywords of a field, and the entries of the dicts that it keeps for other tools."""
    maker = scope.resolve(call.func)
    if isinstance(maker, External) and maker.name.endswith(".Doc") and call.args:
        yield "doc", call.args[0]
    for key, value in (field_options(call, scope) or {}).items():
        match value:
            case ast.Dict(keys, values) if key in _EXTRAS:
                yield from zip((getattr(it, "value", None) for it in keys), values, strict=True)
            case ast.Call(ast.Name("dict"), [], keywords) if key in _EXTRAS:
                yield from ((it.arg, it.value) for it in keywords)
            case _:
                yield key, value
