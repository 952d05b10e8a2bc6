"""Reading annotations. A unit that is misspelt raises `SourceError`."""

import ast
import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations import library_types as types
from unitsentinel.frontends.python.declarations.metadata import (
    MOST_PARTS,
    Metadata,
    is_numeric,
    unread,
    within,
)
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    UNANNOTATED,
    Bare,
    Classes,
    Inferred,
    Key,
    Layout,
    Quantity,
    Shaped,
    Signature,
    Spec,
    Unreadable,
    classes_near,
    has_table,
    has_unit,
    is_annotated,
    mentions_unit,
    object_spec,
)
from unitsentinel.frontends.python.declarations.unit_objects import (
    dotted_name,
    is_quantity_type,
    unit_in,
)
from unitsentinel.frontends.python.modules.project import LIBRARIES
from unitsentinel.frontends.python.modules.scopes import (
    Assigned,
    Definition,
    External,
    Meaning,
    Scope,
)
from unitsentinel.frontends.python.modules.shipped import instance_name
from unitsentinel.frontends.python.modules.size import has_too_many_tokens
from unitsentinel.frontends.python.modules.source import At, SourceError
from unitsentinel.frontends.python.modules.syntax import is_stub, parameters
from unitsentinel.ir.values import Unknown
from unitsentinel.units.registry import Registry

_NUMERIC = Inferred(is_numeric=True)


class Annotations:
    def __init__(
        self, registry: Registry, as_key: Callable[[Spec, ast.AnnAssign, Definition], Spec]
    ) -> None:
        """`as_key` adds what other sources say to the annotation of a `TypedDict`'s key."""
        self._registry, self._as_key = registry, as_key
        self._specs: dict[ast.expr, Spec] = {}
        self._reading: set[object] = set()
        self._recursive: set[Meaning | None] = set()
        """The types that were met again within themselves, where they were not read."""
        self._metadata = Metadata(registry)
        self._scope: Scope | None = None
        self._meanings: dict[str, Meaning | None] = {}
        """What the names mean in the scope that was last read."""

    def of(self, node: ast.expr | None, scope: Scope, site: At) -> Spec:
        if node is None:
            return UNANNOTATED
        if node not in self._specs:
            self._metadata.parts = 0
            self._specs[node] = self._read(node, scope, At(site.source, node))
        return self._specs[node]

    def signature(self, function: Definition) -> dict[str, Spec]:
        """Return the spec of each parameter by its name, and that of the result as `return`."""
        nodes = {it.arg: it.annotation for it in parameters(function.arguments)}
        nodes["return"] = getattr(function.node, "returns", None)
        return {name: self.of(it, function.scope, function.site) for name, it in nodes.items()}

    def _read(self, node: ast.expr, scope: Scope, site: At) -> Spec:
        """`site` is that of the node, or of the string that holds it."""
        self._metadata.parts += 1
        if self._metadata.parts > MOST_PARTS:
            message = f"this annotation has more than {MOST_PARTS:,} parts"
            raise SourceError("too-large", message, site.place())
        if isinstance(node, ast.Constant):
            return self._quoted(node.value, scope, site)
        if spec := self._quantity_object(node, scope, site):
            return spec
        if isinstance(node, ast.BinOp):
            return self._union([node.left, node.right], scope, site)
        if isinstance(node, ast.Call):
            return self._called(node, scope, site)
        if isinstance(node, ast.Starred):
            return self._keeping_units(UNANNOTATED, [node.value], scope, site)
        if isinstance(node, ast.IfExp):
            return self._union([node.body, node.orelse], scope, site)
        head, given = node, list[ast.expr]()
        if isinstance(node, ast.Subscript):
            head = node.value
            given = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if self._changes_unit(head, scope, site):
            return unread(site)
        meaning = self._resolved(head, scope)
        if isinstance(meaning, External):
            alias = None if given else self._described_alias(meaning, scope, site)
            return alias or self._library(meaning.name, given, scope, site)
        if meaning is None or meaning in self._reading:
            self._recursive.add(meaning)
            name = getattr(head, "id", None) or getattr(head, "attr", "")
            return self._library(f"builtins.{name}", given, scope, site)
        with self._inside(meaning):
            return self._keeping_units(self._defined(meaning, site), given, scope, site)

    def _changes_unit(self, node: ast.expr, scope: Scope, site: At) -> bool:
        """Return whether it is an alias that is given another unit further down."""
        if not (isinstance(node, ast.Name) and scope.module.is_bound_around(node.id, site)):
            return False
        alias = scope.lookup(node.id)
        if not isinstance(alias, Assigned) or alias in self._reading:
            return False
        with self._inside(alias):
            specs = [self._part(it, alias.scope, alias.site) for it in alias.options]
        return len({getattr(it, "unit", None) for it in specs}) > 1

    @contextlib.contextmanager
    def _inside(self, meaning: Meaning) -> Iterator[None]:
        """Mark a type as being read, so that one which names itself is not read without end."""
        self._reading.add(meaning)
        try:
            yield
        finally:
            self._reading.discard(meaning)

    def _quantity_object(self, node: ast.expr, scope: Scope, site: At) -> Spec | None:
        """Read `Quantity[u.m]` and a registry's `Quantity`, or `u.m` as `quantity_input` does."""
        head = node.value if isinstance(node, ast.Subscript) else node
        if isinstance(head, ast.Name) and isinstance(self._resolved(head, scope), Definition):
            return None
        dotted = dotted_name(head, scope)
        library = dotted.partition(".")[0] if is_quantity_type(dotted) else ""
        if library and not isinstance(node, ast.Subscript):
            return Inferred(is_numeric=True, library=library)
        given = node.slice if library and isinstance(node, ast.Subscript) else node
        parts = getattr(given, "elts", [given]) if library else [node]
        units = [unit_in(it, scope, self._registry, library) for it in parts]
        if len({it[0].dimension for it in units if it}) > 1:
            return Inferred(is_numeric=True, library=library)
        return object_spec(*units[0], site, self._registry) if units and units[0] else None

    def _described_alias(self, name: External, scope: Scope, site: At) -> Spec | None:
        """Read an alias with a unit that an installed package or a stub defines."""
        alias = scope.imports.described(name.name, installed=True)
        if isinstance(alias, Assigned) and alias not in self._reading:
            with self._inside(alias), contextlib.suppress(SourceError):
                return spec if has_unit(spec := self._defined(alias, site)) else None
        return None

    def _resolved(self, node: ast.expr, scope: Scope) -> Meaning | None:
        if type(node) is not ast.Name:
            return scope.resolve(node)
        if self._scope is not scope:
            self._scope, self._meanings = scope, {}
        if node.id not in self._meanings:
            self._meanings[node.id] = scope.resolve(node)
        return self._meanings[node.id]

    def _keeping_units(self, spec: Spec, given: Sequence[ast.expr], scope: Scope, site: At) -> Spec:
        """A unit among a generic's arguments, as in `Box[Metres]`, must not be dropped."""
        is_lost = any(mentions_unit(self._part(it, scope, site)) for it in given)
        return unread(site) if is_lost else spec

    def _defined(self, meaning: Meaning, use: At) -> Spec:
        if isinstance(meaning, Definition) and meaning.is_class:
            fields = self._typed_dict(meaning)
            if fields is not None:
                record = Shaped(Layout.NAMED, fields, is_partial=_is_partial(meaning))
                return unread(use) if meaning in self._recursive and has_unit(record) else record
            return self._generic_base(meaning, use) or Classes((meaning,))
        if not isinstance(meaning, Assigned):
            return UNANNOTATED
        if isinstance(statement := meaning.site.node, ast.ImportFrom):
            return _lost(f"{statement.module or ''}.{meaning.name}", use)
        options = [meaning.value] if meaning.value else meaning.options
        return self._union(options, meaning.scope, meaning.site) if options else UNANNOTATED

    def _generic_base(self, kind: Definition, use: At) -> Spec | None:
        """Return what a class is if a base gives it a unit, as in `class Legs(list[Metres])`."""
        bases = [it for it in getattr(kind.node, "bases", ()) if isinstance(it, ast.Subscript)]
        specs = [self._part(it, kind.scope, kind.site) for it in bases]
        if any(isinstance(it, Unreadable) and it.is_suspect for it in specs):
            return unread(use)
        spec = next((it for it in specs if isinstance(it, Shaped) and has_unit(it)), None)
        return spec and (spec if is_stub(kind.body) else unread(use))

    def _typed_dict(self, kind: Definition) -> dict[Key, Spec] | None:
        fields: dict[Key, Spec] | None = None
        for base in kind.bases:
            if base == External("typing.TypedDict"):
                fields = fields or {}
            elif isinstance(base, Definition) and base not in self._reading:
                with self._inside(base):
                    inherited = self._typed_dict(base)
                fields = fields if inherited is None else (fields or {}) | inherited
        for statement in kind.body if fields is not None else ():
            if isinstance(statement, ast.AnnAssign) and fields is not None:
                spec = self._part(statement.annotation, kind.scope, kind.site)
                fields[ast.unparse(statement.target)] = self._as_key(spec, statement, kind)
        return fields

    def _called(self, node: ast.Call, scope: Scope, site: At) -> Spec:
        maker = scope.resolve(node.func)
        if isinstance(maker, Definition) and (made := _made_by(maker, node)):
            return self._read(made, maker.scope, At(site.source, node.args[0]))
        name = maker.name if isinstance(maker, External) else ""
        if name in ("typing.NewType", "typing.TypeAliasType") and node.args[1:]:
            return self._part(node.args[1], scope, site)
        if name == "typing.TypedDict" and node.args[1:] and isinstance(node.args[1], ast.Dict):
            pairs = zip(node.args[1].keys, node.args[1].values, strict=True)
            return Shaped(
                Layout.NAMED,
                {str(getattr(key, "value", "")): self._part(it, scope, site) for key, it in pairs},
            )
        if name.partition(".")[0] not in (*types.OTHER_TOOLS, "collections"):
            return unread(site)
        parts = (it for it in ast.walk(node) if isinstance(it, ast.Name | ast.Subscript))
        return self._keeping_units(UNANNOTATED, list(parts), scope, site)

    def _part(self, node: ast.expr, scope: Scope, site: At) -> Spec:
        return self._read(node, scope, within(site, node))

    def _quoted(self, text: object, scope: Scope, site: At) -> Spec:
        if not isinstance(text, str):
            return Bare.NONE
        if has_too_many_tokens([text]):
            return unread(site)
        try:
            node = ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, ValueError, MemoryError):
            return UNANNOTATED
        return self._read(node, scope, site)

    def _union(self, nodes: Sequence[ast.expr], scope: Scope, site: At) -> Spec:
        specs = [self._part(it, scope, site) for it in nodes]
        specs = list(dict.fromkeys(it for it in specs if it is not Bare.NONE)) or [Bare.NONE]
        if len(specs) == 1:
            return specs[0]
        if units := [it for it in specs if mentions_unit(it)]:
            if len({getattr(it, "unit", it) for it in units if has_unit(it)}) > 1:
                if not any(map(is_annotated, units)):
                    return Inferred(is_numeric=True, library=getattr(units[0], "library", ""))
                if all(isinstance(it, Shaped) and has_table(it) for it in units):
                    return Unreadable(Unknown(Reason.UNION_OF_RECORDS, site))
                message = "a value has one unit, and this union gives it several"
                raise SourceError("annotation", message, site.place())
            first = next((it for it in units if isinstance(it, Unreadable)), units[0])
            if not isinstance(first, Quantity):
                return first
            if first.converts and first.provenance and len(units) < len(specs):
                if Bare.TEXT in specs and Bare.INTEGER in specs:
                    return UNANNOTATED  # It is the type of a record's assorted entries.
                provenance = attrs.evolve(first.provenance, may_be_plain=True)
                first = attrs.evolve(first, provenance=provenance)
            libraries = {getattr(it, "library", "") for it in specs}
            is_scalar = all(getattr(it, "scalar", it is Bare.INTEGER) for it in specs)
            library = "" if len(libraries) > 1 else first.library
            return attrs.evolve(first, scalar=is_scalar, library=library)
        if all(isinstance(it, Classes) for it in specs):
            return Classes(tuple(kind for it in specs for kind in getattr(it, "kinds", ())))
        lost = next((it for it in specs if isinstance(it, Unreadable)), None)
        return lost or (_NUMERIC if is_numeric(*specs) else UNANNOTATED)

    def _library(self, dotted: str, given: list[ast.expr], scope: Scope, site: At) -> Spec:
        package, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
        if "random." in dotted:
            return Bare.RANDOM
        if name == "Literal":
            is_text = all(isinstance(getattr(it, "value", 0), str) for it in given)
            return Bare.TEXT if is_text else Bare.INTEGER
        if given and (spec := self._generic(name, given, scope, site)):
            return spec
        if name in types.MAPPINGS:
            return Shaped(Layout.NAMED, {REST: _NUMERIC})
        if name in types.QUEUES and package in sys.stdlib_module_names:
            return Shaped(Layout.SEQUENCE, {REST: _NUMERIC})
        if types.is_estimator(dotted) or dotted == "onnxruntime.InferenceSession":
            return Inferred(model=("", site))
        bare = types.bare_type(dotted)
        if bare is None and (instance := instance_name(dotted)):
            bare = Inferred(instance=instance)
        if name in types.ARRAYS and given:
            if isinstance(inner := self._part(given[-1], scope, site), Quantity):
                return attrs.evolve(inner, scalar=False, library=getattr(bare, "library", ""))
            is_unread = name == "Quantity" and not is_numeric(inner)
            return unread(site) if is_unread else bare or UNANNOTATED
        if bare is None and package not in LIBRARIES and package not in sys.stdlib_module_names:
            bare = _lost(dotted, site)
        return self._keeping_units(bare or UNANNOTATED, given, scope, site)

    def _generic(self, name: str, given: list[ast.expr], scope: Scope, site: At) -> Spec | None:
        def part(at: int) -> Spec:
            return self._part(given[at], scope, site)

        if name == "Annotated":
            return self._metadata.spec(part(0), given[1:], scope, site)
        if name == "Callable" and len(given) == 2:
            listed = given[0].elts if isinstance(given[0], ast.List) else None
            taken = tuple(self._part(it, scope, site) for it in listed or ())
            signature = Signature(None if listed is None else taken, part(1))
            return signature if mentions_unit(signature) or classes_near(signature) else UNANNOTATED
        if name in types.WRAPPERS:
            return self._union(given, scope, site)
        if name in ("tuple", "Tuple") and getattr(given[-1], "value", 0) is not ...:
            return Shaped(Layout.SEQUENCE, {at: part(at) for at in range(len(given))})
        if name in types.SEQUENCES or name in ("tuple", "Tuple"):
            sent, returned = (
                part(at) if name.endswith("Generator") and given[at:] else None for at in (1, 2)
            )
            return Shaped(
                Layout.SEQUENCE,
                {REST: part(0)},
                sent=sent,
                returned=returned,
                may_be_array=name.endswith("Sequence"),
            )
        if name in ("type", "Type") and isinstance(kinds := part(0), Classes):
            return attrs.evolve(kinds, are_types=True)
        if name in types.MAPPINGS:
            key = part(0) if given[1:] else None
            if key and has_unit(key) and not isinstance(key, Quantity):
                return unread(site)
            return Shaped(
                Layout.NAMED, {REST: part(-1)}, key=key if isinstance(key, Quantity) else None
            )
        return None


def _made_by(function: Definition, call: ast.Call) -> ast.expr | None:
    """Return the type that `quantity("km")` gives, if that only returns `Annotated[T, unit]`."""
    if function.is_class or function.decorators or call.keywords or len(call.args) != 1:
        return None
    match [it for it in function.body if not isinstance(getattr(it, "value", 0), ast.Constant)]:
        case [ast.Return(ast.Subscript(head, ast.Tuple([base, ast.Name(unit)])))] if (
            isinstance(call.args[0], ast.Constant)
            and [it.arg for it in parameters(function.arguments)] == [unit]
            and not function.arguments.vararg
            and function.scope.resolve(head) == External("typing.Annotated")
        ):
            return ast.Subscript(head, ast.Tuple([base, call.args[0]]))
    return None


def _lost(dotted: str, site: At) -> Unreadable:
    return Unreadable(Unknown(Reason.MISSING_MODULE, site, dotted), is_suspect=False)


def annotation_in(call: ast.Call, scope: Scope) -> ast.expr | None:
    """Return the type in `cast(Metres, x)`, or in `Metres(x)` where that is a `NewType`."""
    callee = scope.resolve(call.func)
    if callee == External("typing.cast"):
        return call.args[0] if len(call.args) == 2 else None
    if isinstance(callee, Assigned) and isinstance(callee.value, ast.Call) and len(call.args) == 1:
        is_new_type = callee.scope.resolve(callee.value.func) == External("typing.NewType")
        return call.func if is_new_type else None
    return None


def _is_partial(record: Definition) -> bool:
    """Return whether a `TypedDict` or one of its bases lets a key be absent."""
    nodes = (it for kind in outline(record).ancestry for it in ast.walk(kind.node))
    return any(
        (isinstance(it, ast.keyword) and it.arg == "total" and not getattr(it.value, "value", 0))
        or (isinstance(it, ast.Subscript) and ast.unparse(it.value).endswith("NotRequired"))
        for it in nodes
    )
