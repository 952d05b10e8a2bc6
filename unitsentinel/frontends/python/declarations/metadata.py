"""Reading the units in the metadata of `Annotated`."""

import ast

import attrs

from unitsentinel.base.errors import UnitError
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations import library_types as types
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    Bare,
    Inferred,
    Key,
    Layout,
    Quantity,
    Role,
    Shaped,
    Spec,
    Unreadable,
    classes_in,
    has_unit,
)
from unitsentinel.frontends.python.declarations.unit_objects import (
    unit_in,
)
from unitsentinel.frontends.python.declarations.unit_variables import VARIABLE, read_pattern
from unitsentinel.frontends.python.modules.scopes import (
    Assigned,
    Definition,
    External,
    Scope,
)
from unitsentinel.frontends.python.modules.source import At, SourceError
from unitsentinel.frontends.saved import UNITS_SUFFIX
from unitsentinel.ir.values import Unknown
from unitsentinel.units.registry import Registry

MOST_PARTS = 20_000

_UNSURE: dict[Key, Role] = {REST: Role.UNSURE}
"""In one dict for a dataset, any entry may be a variable or a coordinate."""


class Metadata:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.parts = 0
        """How many parts of the present annotation have been read."""

    def spec(self, base: Spec, notes: list[ast.expr], scope: Scope, site: At) -> Spec:
        """Return what `Annotated[base, *notes]` says."""
        for note in notes:
            if isinstance(text := _constant(note, scope), str) and text.endswith(UNITS_SUFFIX):
                return Inferred(model=(text, within(site, note)))
        if not (is_numeric(base) or _is_open(base)):
            texts = (_constant(it, scope) for it in notes)
            is_lost = classes_in(base) and any(
                isinstance(it, str) and self._is_unit(it) for it in texts
            )
            return unread(site) if is_lost else base
        if getattr(base, "library", "") == "xarray" and (
            labelled := self._with_coordinates(base, notes, scope, site)
        ):
            return labelled
        specs, faults = list[Quantity | Shaped | Inferred](), []
        for note in notes:
            try:
                specs += filter(None, [self._units(note, base, scope, within(site, note))])
            except SourceError as error:
                faults.append(error)
        if faults and not specs and is_numeric(base):
            raise faults[0]
        if len({getattr(it, "unit", it) for it in specs}) > 1:
            raise SourceError("annotation", "this gives one value several units", site.place())
        if not specs:
            markers = (
                it.own_name.lower()
                for it in map(scope.resolve, notes)
                if isinstance(it, Definition)
            )
            is_suspect = not has_unit(base) and (
                any(_may_be_unit(it, scope) for it in notes) or any(map(self._is_unit, markers))
            )
            return unread(site) if is_suspect and not isinstance(base, Unreadable) else base
        if getattr(base, "layout", None) is Layout.NAMED and isinstance(specs[0], Quantity):
            return Shaped(Layout.NAMED, {REST: specs[0]})
        return specs[0]

    def _with_coordinates(
        self, base: Spec, notes: list[ast.expr], scope: Scope, site: At
    ) -> Spec | None:
        """Read xarray's form in which a dict of coordinates follows the units of the data."""
        named = scope.resolve(notes[-1])
        last = named.value if isinstance(named, Assigned) else notes[-1]
        if not (notes[1:] and isinstance(last, ast.Dict)):
            return None
        data = self.spec(base, notes[:-1], scope, site)
        if not has_unit(data):
            return None
        labels = Inferred(is_numeric=True, library="xarray")
        listed = self._units(notes[-1], labels, scope, within(site, notes[-1]))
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
            node, scope, site = named.value, named.scope, within(named.site, named.value)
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
        self.parts += len(entries)
        column, items = Inferred(is_numeric=True, library=library), dict[Key, Spec]()
        for key, entry in entries.items():
            spec = self.parts < MOST_PARTS and self._units(
                entry, column, scope, within(site, entry)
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


def unread(site: At) -> Unreadable:
    """Return the spec of an annotation that may hold a unit, and cannot be read."""
    return Unreadable(Unknown(Reason.UNREAD_ANNOTATION, site))


def within(site: At, node: ast.expr) -> At:
    """Nodes that were parsed from a string have no place of their own."""
    is_placeless = isinstance(site.node, ast.Constant) or not hasattr(node, "lineno")
    return site if is_placeless else At(site.source, node)


def _is_open(spec: Spec) -> bool:
    """Return whether it, or an entry of it, may be anything at all."""
    if isinstance(spec, Shaped):
        return any(map(_is_open, spec.items.values()))
    return isinstance(spec, Inferred | Unreadable)


def is_numeric(*specs: Spec) -> bool:
    return any(
        is_numeric(*it.items.values())
        if isinstance(it, Shaped)
        else isinstance(it, Quantity) or it is Bare.INTEGER or getattr(it, "is_numeric", False)
        for it in specs
    )
