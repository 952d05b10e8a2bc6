"""Reading annotations. A unit that is misspelt raises `SourceError`."""

import ast
import contextlib
import sys
from collections.abc import Sequence

import attrs

from unitsentinel.base.errors import UnitError
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations import library_types as types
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
    Role,
    Shaped,
    Signature,
    Spec,
    Unreadable,
    classes_in,
    classes_near,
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
from unitsentinel.frontends.python.declarations.unit_variables import VARIABLE, read_pattern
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
from unitsentinel.frontends.saved import UNITS_SUFFIX
from unitsentinel.ir.values import Unknown
from unitsentinel.units.registry import Registry

MOST_PARTS = 20_000

_UNSURE: dict[Key, Role] = {REST: Role.UNSURE}
"""In one dict for a dataset, any entry may be a variable or a coordinate."""
_NUMERIC = Inferred(is_numeric=True)


class Annotations:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._specs: dict[ast.expr, Spec] = {}
        self._reading: set[object] = set()
        self._recursive: set[Meaning | None] = set()
        """The types that were met again within themselves, where they were not read."""
        self._parts = 0
        self._scope: Scope | None = None
        self._meanings: dict[str, Meaning | None] = {}
        """What the names mean in the scope that was last read."""

    def of(self, node: ast.expr | None, scope: Scope, site: At) -> Spec:
        if node is None:
            return UNANNOTATED
        if node not in self._specs:
            self._parts = 0
            self._specs[node] = self._read(node, scope, At(site.source, node))
        return self._specs[node]

    def signature(self, function: Definition) -> dict[str, Spec]:
        """Return the spec of each parameter by its name, and that of the result as `return`."""
        nodes = {it.arg: it.annotation for it in parameters(function.arguments)}
        nodes["return"] = getattr(function.node, "returns", None)
        return {name: self.of(it, function.scope, function.site) for name, it in nodes.items()}

    def _read(self, node: ast.expr, scope: Scope, site: At) -> Spec:
        """`site` is that of the node, or of the string that holds it."""
        self._parts += 1
        if self._parts > MOST_PARTS:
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
        meaning = self._resolved(head, scope)
        if isinstance(meaning, External):
            alias = None if given else self._described_alias(meaning, scope, site)
            return alias or self._library(meaning.name, given, scope, site)
        if meaning is None or meaning in self._reading:
            self._recursive.add(meaning)
            name = getattr(head, "id", None) or getattr(head, "attr", "")
            return self._library(f"builtins.{name}", given, scope, site)
        self._reading.add(meaning)
        try:
            return self._keeping_units(self._defined(meaning, site), given, scope, site)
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
            self._reading.add(alias)
            try:
                with contextlib.suppress(SourceError):
                    return spec if has_unit(spec := self._defined(alias, site)) else None
            finally:
                self._reading.discard(alias)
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
        return _unread(site) if is_lost else spec

    def _defined(self, meaning: Meaning, use: At) -> Spec:
        if isinstance(meaning, Definition) and meaning.is_class:
            fields = self._typed_dict(meaning)
            if fields is not None:
                record = Shaped(Layout.NAMED, fields, is_partial=_is_partial(meaning))
                return _unread(use) if meaning in self._recursive and has_unit(record) else record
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
            return _unread(use)
        spec = next((it for it in specs if isinstance(it, Shaped) and has_unit(it)), None)
        return spec and (spec if is_stub(kind.body) else _unread(use))

    def _typed_dict(self, kind: Definition) -> dict[Key, Spec] | None:
        fields: dict[Key, Spec] | None = None
        for base in kind.bases:
            if base == External("typing.TypedDict"):
                fields = fields or {}
            elif isinstance(base, Definition) and base not in self._reading:
                self._reading.add(base)
                inherited = self._typed_dict(base)
                self._reading.discard(base)
                fields = fields if inherited is None else (fields or {}) | inherited
        for statement in kind.body if fields is not None else ():
            if isinstance(statement, ast.AnnAssign) and fields is not None:
                spec = self._part(statement.annotation, kind.scope, kind.site)
                fields[ast.unparse(statement.target)] = spec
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
            return _unread(site)
        parts = (it for it in ast.walk(node) if isinstance(it, ast.Name | ast.Subscript))
        return self._keeping_units(UNANNOTATED, list(parts), scope, site)

    def _part(self, node: ast.expr, scope: Scope, site: At) -> Spec:
        return self._read(node, scope, _within(site, node))

    def _quoted(self, text: object, scope: Scope, site: At) -> Spec:
        if not isinstance(text, str):
            return Bare.NONE
        if has_too_many_tokens([text]):
            return _unread(site)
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
        return lost or (_NUMERIC if _is_numeric(*specs) else UNANNOTATED)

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
            is_unread = name == "Quantity" and not _is_numeric(inner)
            return _unread(site) if is_unread else bare or UNANNOTATED
        if bare is None and package not in LIBRARIES and package not in sys.stdlib_module_names:
            bare = _lost(dotted, site)
        return self._keeping_units(bare or UNANNOTATED, given, scope, site)

    def _generic(self, name: str, given: list[ast.expr], scope: Scope, site: At) -> Spec | None:
        def part(at: int) -> Spec:
            return self._part(given[at], scope, site)

        if name == "Annotated":
            return self._annotated(given, scope, site)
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
                return _unread(site)
            return Shaped(
                Layout.NAMED, {REST: part(-1)}, key=key if isinstance(key, Quantity) else None
            )
        return None

    def _annotated(self, given: list[ast.expr], scope: Scope, site: At) -> Spec:
        base = self._part(given[0], scope, site)
        for note in given[1:]:
            if isinstance(text := _constant(note, scope), str) and text.endswith(UNITS_SUFFIX):
                return Inferred(model=(text, _within(site, note)))
        if not (_is_numeric(base) or _is_open(base)):
            texts = (_constant(it, scope) for it in given[1:])
            is_lost = classes_in(base) and any(
                isinstance(it, str) and self._is_unit(it) for it in texts
            )
            return _unread(site) if is_lost else base
        if getattr(base, "library", "") == "xarray" and (
            labelled := self._with_coordinates(given, scope, site)
        ):
            return labelled
        specs, faults = list[Quantity | Shaped | Inferred](), []
        for note in given[1:]:
            try:
                specs += filter(None, [self._units(note, base, scope, _within(site, note))])
            except SourceError as error:
                faults.append(error)
        if faults and not specs and _is_numeric(base):
            raise faults[0]
        if len({getattr(it, "unit", it) for it in specs}) > 1:
            raise SourceError("annotation", "this gives one value several units", site.place())
        if not specs:
            markers = (
                it.own_name.lower()
                for it in map(scope.resolve, given[1:])
                if isinstance(it, Definition)
            )
            is_suspect = not has_unit(base) and (
                any(_may_be_unit(it, scope) for it in given[1:]) or any(map(self._is_unit, markers))
            )
            return _unread(site) if is_suspect and not isinstance(base, Unreadable) else base
        if getattr(base, "layout", None) is Layout.NAMED and isinstance(specs[0], Quantity):
            return Shaped(Layout.NAMED, {REST: specs[0]})
        return specs[0]

    def _with_coordinates(self, given: list[ast.expr], scope: Scope, site: At) -> Spec | None:
        """Read xarray's form in which a dict of coordinates follows the units of the data."""
        named = scope.resolve(given[-1])
        last = named.value if isinstance(named, Assigned) else given[-1]
        if not (given[2:] and isinstance(last, ast.Dict)):
            return None
        data = self._annotated(given[:-1], scope, site)
        if not has_unit(data):
            return None
        base = Inferred(is_numeric=True, library="xarray")
        listed = self._units(given[-1], base, scope, _within(site, given[-1]))
        entries = listed.items if isinstance(listed, Shaped) else {}
        coordinates = {key: it for key, it in entries.items() if isinstance(it, Quantity)}
        if len(coordinates) < len(last.keys):
            message = "write each coordinate's name and unit as a string"
            raise SourceError("annotation", message, site.place())
        if isinstance(data, Quantity):
            return attrs.evolve(data, coordinates=tuple(coordinates.items()))
        if not (isinstance(data, Shaped) and data.is_table) or data.items.keys() & coordinates:
            message = "coordinates follow one unit, or a dict of variables with other names"
            raise SourceError("annotation", message, site.place())
        roles = dict.fromkeys(coordinates, Role.INDEX)
        return attrs.evolve(data, items={**data.items, **coordinates}, roles=roles)

    def _units(
        self, node: ast.expr, base: Spec, scope: Scope, site: At
    ) -> Quantity | Shaped | Inferred | None:
        """Read a unit, or a list or dict of them, written in place or by name."""
        named = scope.resolve(node)
        if isinstance(named, Assigned) and named.value:
            node, scope, site = named.value, named.scope, _within(named.site, named.value)
        library = getattr(base, "library", "")
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            is_scalar = getattr(base, "scalar", base is Bare.INTEGER)
            try:
                if site.source.path.endswith(".pyi") and VARIABLE.search(node.value):
                    pattern = read_pattern(node.value, self._registry)
                    return Inferred(True, is_scalar, library, pattern)
                return Quantity(self._registry.unit(node.value), is_scalar, site, library)
            except UnitError as error:
                if self._is_prose(node.value):
                    return None
                raise SourceError("unit", str(error), site.place()) from None
        if found := unit_in(node, scope, self._registry):
            return Quantity(found[0], getattr(base, "scalar", False), site, library)
        entries: dict[object, ast.expr]
        if isinstance(node, ast.Dict):
            names = [_constant(it, scope) for it in node.keys]
            entries, layout = dict(zip(names, node.values, strict=True)), Layout.NAMED
        elif isinstance(node, ast.List | ast.Tuple):
            entries, layout = {**dict(enumerate(node.elts))}, getattr(base, "layout", Layout.LAST)
        else:
            return None
        self._parts += len(entries)
        column, items = Inferred(is_numeric=True, library=library), dict[Key, Spec]()
        for key, entry in entries.items():
            spec = self._parts < MOST_PARTS and self._units(
                entry, column, scope, _within(site, entry)
            )
            if spec and isinstance(key, str | int):
                items[key] = spec
        if items and len(items) < len(entries):
            message = "write each column's name and unit as a string"
            raise SourceError("annotation", message, site.place())
        is_table = layout is Layout.NAMED and not isinstance(base, Shaped)
        roles = _UNSURE if is_table and library == "xarray" else None
        return Shaped(layout, items, is_table, roles=roles) if items else None

    def _is_prose(self, text: str) -> bool:
        """Return whether it is a description for another tool, with no word that may be a unit."""
        words = text.replace("(", " ").replace(")", " ").replace(",", " ").rstrip(".").split()
        return len(words) > 1 and not any(map(self._may_name_unit, words))

    def _may_name_unit(self, word: str) -> bool:
        if word.lower() in ("a", "as", "at", "in", "us"):
            return False
        is_word = word.replace("-", "").replace("'", "").isalpha()
        return self._is_unit(word) or not is_word or word == "per"

    def _is_unit(self, text: str) -> bool:
        try:
            self._registry.unit(text)
        except UnitError:
            return False
        return True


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


def _may_be_unit(note: ast.expr, scope: Scope) -> bool:
    """Return whether metadata that gave no unit may be one, as `ureg.km` and `Unit("km")` are."""
    named = scope.resolve(note)
    if isinstance(named, Assigned) and named.value:
        note, scope = named.value, named.scope
    if isinstance(note, ast.Constant | ast.Lambda):
        return False
    parts = note.values if isinstance(note, ast.Dict) else getattr(note, "elts", None)
    if parts is not None:
        return any(not isinstance(it, ast.Constant) for it in parts)
    if not isinstance(note, ast.Call):
        is_other = isinstance(named, External) and named.name.partition(".")[0] in types.OTHER_TOOLS
        return not (is_other or isinstance(named, Definition))
    maker = scope.resolve(note.func)
    if isinstance(maker, External) and maker.name.partition(".")[0] in types.OTHER_TOOLS:
        return False
    given = (*note.args, *(it.value for it in note.keywords))
    return any(not isinstance(_constant(it, scope), int | float) for it in given)


def _constant(node: ast.expr | None, scope: Scope) -> object:
    """Return the value of a literal that is written in place or by name, or else None."""
    named = node and scope.resolve(node)
    node = named.value if isinstance(named, Assigned) else node
    node = node.operand if isinstance(node, ast.UnaryOp) else node
    return node.value if isinstance(node, ast.Constant) else None


def _unread(site: At) -> Unreadable:
    return Unreadable(Unknown(Reason.UNREAD_ANNOTATION, site))


def _lost(dotted: str, site: At) -> Unreadable:
    return Unreadable(Unknown(Reason.MISSING_MODULE, site, dotted), is_suspect=False)


def _within(site: At, node: ast.expr) -> At:
    """Nodes that were parsed from a string have no place of their own."""
    is_placeless = isinstance(site.node, ast.Constant) or not hasattr(node, "lineno")
    return site if is_placeless else At(site.source, node)


def _is_open(spec: Spec) -> bool:
    """Return whether it, or an entry of it, may be anything at all."""
    if isinstance(spec, Shaped):
        return any(map(_is_open, spec.items.values()))
    return isinstance(spec, Inferred | Unreadable)


def _is_numeric(*specs: Spec) -> bool:
    return any(
        _is_numeric(*it.items.values())
        if isinstance(it, Shaped)
        else isinstance(it, Quantity) or it is Bare.INTEGER or getattr(it, "is_numeric", False)
        for it in specs
    )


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
