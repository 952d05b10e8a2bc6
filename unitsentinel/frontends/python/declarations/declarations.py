"""The declared units of functions, fields and variables, from all the sources together.

`Annotated` wins, and after it the source that comes first.
"""

import ast
import contextlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import attrs

from unitsentinel.frontends.python.declarations.annotations import Annotations
from unitsentinel.frontends.python.declarations.outlines import is_property, outline
from unitsentinel.frontends.python.declarations.sources.commented_values import CommentedValues
from unitsentinel.frontends.python.declarations.sources.comments import Comments
from unitsentinel.frontends.python.declarations.sources.docstrings import Docstrings
from unitsentinel.frontends.python.declarations.sources.field_options import FieldOptions
from unitsentinel.frontends.python.declarations.sources.headings import Headings
from unitsentinel.frontends.python.declarations.sources.interface import (
    Assignment,
    Described,
    UnitSource,
)
from unitsentinel.frontends.python.declarations.sources.names import Names
from unitsentinel.frontends.python.declarations.sources.quantities import QuantityDecorators
from unitsentinel.frontends.python.declarations.sources.stubs import Stubs
from unitsentinel.frontends.python.declarations.sources.texts import Texts
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    UNANNOTATED,
    Bare,
    Inferred,
    Layout,
    Quantity,
    Shaped,
    Spec,
    Unreadable,
    has_pattern,
    has_unit,
    mentions_unit,
)
from unitsentinel.frontends.python.modules.environment import SITES
from unitsentinel.frontends.python.modules.project import INSTANCE
from unitsentinel.frontends.python.modules.running import per_scope
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, External, Scope
from unitsentinel.frontends.python.modules.source import At, SourceError
from unitsentinel.frontends.python.modules.syntax import positional, statements
from unitsentinel.ir.quantity_objects import SELF_CONVERTING
from unitsentinel.units.registry import Registry


@attrs.frozen
class Field:
    spec: Spec
    site: At


class Declarations:
    def __init__(self, registry: Registry, *, by_names: bool = False) -> None:
        """With `by_names`, a name declares its unit whatever the project's settings say."""
        self.names, self._all_names = (
            Names(registry, everywhere=by_names),
            Names(registry, everywhere=True),
        )
        self.annotations, self.texts = Annotations(registry, self._as_key), Texts(registry)
        self.headings = Headings(registry)
        self._sources: list[UnitSource] = [
            Stubs(self.annotations),
            QuantityDecorators(registry),
            FieldOptions(self.texts),
            Docstrings(self.texts),
            Comments(self.texts),
            CommentedValues(self.texts, self._may_use_units),
            self.names,
        ]
        self._signatures: dict[Definition, dict[str, Spec]] = {}
        self._statements: dict[ast.AST, Spec] = {}
        self._fields: dict[Definition, dict[str, Field]] = {}
        self.expressions = per_scope(self._expressions)

    def of(self, node: ast.expr | None, scope: Scope, site: At) -> Spec:
        """Return what an annotation says."""
        return self.annotations.of(node, scope, site)

    def signature(self, function: Definition) -> dict[str, Spec]:
        """Return the spec of each parameter by its name, and that of the result as `return`."""
        if function not in self._signatures:
            specs = self.annotations.signature(function)
            if not (function.is_class or function.is_module):
                stated = [it.signature(function) for it in self._sources]
                for name, spec in specs.items():
                    specs[name] = _merged(spec, (it.get(name) for it in stated))
            self._signatures[function] = specs
        return dict(self._signatures[function])

    def disagreements(self, definition: Definition) -> Iterator[tuple[Quantity, Quantity]]:
        """Yield each unit of its signature or its variables that is used, and one that is not."""
        sources = [*self._sources[:-1], self._all_names]
        rows: list[list[Spec | None]] = []
        if not definition.is_module:
            stated = [
                self.annotations.signature(definition),
                *(it.signature(definition) for it in sources),
            ]
            # A function is too often named after what it takes.
            stated[-1] = {name: it for name, it in stated[-1].items() if name != "return"}
            rows += ([it.get(name) for it in stated] for name in stated[0])
        scope = definition.inner
        sites = (
            At(source, it) for source, it, _ in scope.statements() if isinstance(it, Assignment)
        )
        for site in sites:
            if has_unit(used := self.statement(site, scope)):
                rows.append([used, *(it.variable(site, scope) for it in sources)])
        for row in rows:
            specs = [it for it in row if isinstance(it, Quantity)]
            yield from ((specs[0], it) for it in specs[1:] if not _agree(specs[0], it))

    def described(self, dotted: str, scope: Scope, *, installed: bool) -> Definition | None:
        """Return the function or class behind an external name, if its description has units."""
        found = scope.imports.described(dotted, installed=installed)
        if not isinstance(found, Definition):
            return None
        methods = outline(found).methods if found.is_class else []
        specs = (it for one in (found, *methods) for it in self.described_signature(one).values())
        return found if any(has_unit(it) or has_pattern(it) for it in specs) else None

    def described_signature(self, callee: Definition) -> dict[str, Spec]:
        """Return that of a function or of a class. Another package's faults are not reported."""
        try:
            if not callee.is_class:
                return self.signature(callee)
            constructor, fields = outline(callee).constructor, self.fields(callee).items()
            return (
                self.signature(constructor)
                if constructor
                else {name: it.spec for name, it in fields}
            )
        except SourceError:
            if callee.source.path.endswith(".pyi") and SITES.isdisjoint(
                Path(callee.source.path).parts
            ):
                raise
            return {}

    def described_value(self, dotted: str, scope: Scope) -> Spec:
        """Return the spec of an external constant, or of a field of an external object."""
        holder, _, name = dotted.rpartition(".")
        with contextlib.suppress(SourceError):
            if holder.endswith(INSTANCE):
                kind = scope.imports.described(holder, installed=True)
                if isinstance(kind, Definition) and name in self.fields(kind):
                    return self.fields(kind)[name].spec
            found = scope.imports.described(dotted, installed=True)
            if isinstance(found, Definition) and is_property(found):
                return self.signature(found)["return"]
            if isinstance(found, Assigned):
                return self.variable(found)
        return UNANNOTATED

    def statement(self, site: At, scope: Scope) -> Spec:
        """Return the spec of what an assignment binds."""
        if site.node not in self._statements:
            spec = self.of(getattr(site.node, "annotation", None), scope, site)
            stated = (it.variable(site, scope) for it in self._sources)
            self._statements[site.node] = _merged(spec, stated)
        return self._statements[site.node]

    def _as_key(self, annotated: Spec, statement: ast.AnnAssign, record: Definition) -> Spec:
        """Return the spec of a key of a `TypedDict`, with any unit that is stated for it."""
        name, site = ast.unparse(statement.target), At(record.source, statement)
        listed = (it.fields(record).get(name) for it in self._sources)
        return _merged(
            annotated, (*listed, *(it.variable(site, record.inner) for it in self._sources))
        )

    def _expressions(self, scope: Scope) -> Mapping[ast.expr, Described]:
        """Return the expressions of a scope that a comment or a docstring gives a unit."""
        return {it.node: it for source in self._sources[::-1] for it in source.expressions(scope)}

    def _may_use_units(self, call: ast.Call, scope: Scope) -> bool:
        """Return whether the callee is read. Any other call with a quantity is `unknown`."""
        callee = scope.resolve(call.func)
        if not isinstance(callee, External):
            return isinstance(callee, Definition)
        described = self.described(callee.name, scope, installed=True)
        return callee.name == "builtins.dict" or described is not None

    def variable(self, variable: Assigned, site: At | None = None) -> Spec:
        """Return the spec of a global, or of a variable of a class or of an enclosing function."""
        spec = self.of(variable.annotation, variable.scope, site or variable.site)
        if variable.is_parameter and (function := variable.scope.definition):
            return self.signature(function)[variable.name]
        if mentions_unit(spec) or not isinstance(variable.site.node, Assignment):
            return spec
        kind = variable.scope.definition
        sources = self._sources if kind and kind.is_class else []
        as_field = (it.fields(kind).get(variable.name) for it in sources if kind)
        return _merged(spec, [*as_field, self.statement(variable.site, variable.scope)])

    def fields(self, kind: Definition) -> Mapping[str, Field]:
        """Return each field that a class or one of its bases annotates, or gives a unit."""
        if kind not in self._fields:
            fields: dict[str, Field] = {}
            for known in reversed(outline(kind).ancestry):
                for name, field in self._own_fields(known):
                    # A subclass that annotates a field again, with no unit, keeps its base's.
                    if (
                        mentions_unit(field.spec)
                        or name not in fields
                        or not mentions_unit(fields[name].spec)
                    ):
                        fields[name] = field
            self._fields[kind] = fields
        return self._fields[kind]

    def _own_fields(self, kind: Definition) -> Iterator[tuple[str, Field]]:
        shape = outline(kind)
        stated = [it.fields(kind) for it in self._sources] + [dict(self._at_assignments(kind))]
        annotated = {name: it for name, it in shape.annotated.items() if _is_in(it[1], kind)}
        for name, (statement, home) in annotated.items():
            spec = self.of(statement.annotation, home.inner, home.site)
            merged = _merged(spec, (it.get(name) for it in stated))
            yield name, Field(merged, At(home.source, statement))
        for name in dict.fromkeys(name for it in stated for name in it):
            if name not in annotated and not shape.method(name):
                spec = _merged(UNANNOTATED, (it.get(name) for it in stated))
                yield name, Field(spec, getattr(spec, "site", kind.site))

    def _at_assignments(self, kind: Definition) -> Iterator[tuple[str, Spec]]:
        """Yield the units that are stated where the class or its constructor sets a field."""
        constructor = kind.inner.own("__init__")
        homes = [kind, constructor] if isinstance(constructor, Definition) else [kind]
        for home in homes:
            own = [it.arg for it in positional(home.arguments)[:1]]
            for node, _ in statements(home.body):
                if not isinstance(node, Assignment):
                    continue
                match node.targets[-1] if isinstance(node, ast.Assign) else node.target:
                    case ast.Name(name) if home is kind:
                        pass
                    case ast.Attribute(ast.Name(holder), name) if holder in own:
                        pass
                    case _:
                        continue
                if isinstance(spec := self.statement(At(home.source, node), home.inner), Quantity):
                    yield name, spec


def _agree(one: Quantity, other: Quantity) -> bool:
    """Words seldom tell a temperature from a difference, or name a quantity object's own unit."""
    if one.unit.dimension != other.unit.dimension or one.converts or other.converts:
        return one.unit.dimension == other.unit.dimension
    has_same_zero = one.unit.offset == other.unit.offset or one.unit.kind is not other.unit.kind
    return one.unit.scale == other.unit.scale and has_same_zero


def _is_in(home: Definition, kind: Definition) -> bool:
    return kind in (home, home.owner)


def _merged(annotated: Spec, stated: Iterable[Spec | None]) -> Spec:
    """Return the annotation, with the first stated unit if it has none and leaves room for one."""
    spec = next((it for it in stated if it and mentions_unit(it)), None)
    if spec is None or mentions_unit(annotated):
        return annotated
    if isinstance(spec, Shaped) and isinstance(annotated, Shaped):
        is_alike = annotated.layout is spec.layout and (
            REST in annotated.items or annotated.items.keys() == spec.items.keys()
        )
        items = {
            key: _merged(annotated.items.get(key, UNANNOTATED), [it])
            for key, it in spec.items.items()
        }
        return attrs.evolve(spec, items=items) if is_alike else annotated
    if not _holds_numbers(annotated):
        return annotated
    if isinstance(spec, Quantity) and annotated != UNANNOTATED:
        is_scalar = getattr(annotated, "scalar", annotated is Bare.INTEGER)
        library = spec.library or getattr(annotated, "library", "")
        converts = spec.converts or (library in SELF_CONVERTING and not spec.library)
        return attrs.evolve(spec, scalar=is_scalar, library=library, converts=converts)
    return spec


def _holds_numbers(spec: Spec) -> bool:
    if isinstance(spec, Shaped):
        return spec.layout is Layout.SEQUENCE and all(map(_holds_numbers, spec.items.values()))
    return isinstance(spec, Inferred | Unreadable) or spec is Bare.INTEGER
