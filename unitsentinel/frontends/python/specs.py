"""What an annotation says about units."""

from __future__ import annotations

import ast
import enum
from typing import Any, TypeAlias

import attrs

from unitsentinel.base.errors import UnitError
from unitsentinel.frontends.python.scopes import Assigned, Definition, External, Scope, parameters
from unitsentinel.frontends.python.source import At, SourceError
from unitsentinel.ir.values import REST, Layout
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

MOST_PARTS = 20_000

_SCALARS = {"float", "int", "complex", "Real", "Number", "Fraction", "Decimal", "SupportsFloat"}
_SCALARS |= {"float16", "float32", "float64", "floating", "int16", "int32", "int64", "integer"}
_ARRAYS = {"ndarray", "NDArray", "ArrayLike", "array", "Array", "Tensor", "FloatTensor", "Float"}
_ARRAYS |= {"Series", "DataFrame", "DataArray", "Parameter"}
_SEQUENCES = {"list", "set", "frozenset", "deque", "Sequence", "Iterable", "Iterator", "Generator"}
_SEQUENCES |= {"List", "Set", "Collection", "MutableSequence"}
_MAPPINGS = {"dict", "Dict", "Mapping", "MutableMapping", "defaultdict"}
_WRAPPERS = {"Optional", "Union", "Final", "ClassVar", "Required", "NotRequired", "InitVar"}
_TEXTS = {"str", "bytes", "Path", "Literal", "LiteralString", "UUID", "datetime", "date"}
_TEXTS |= {"timedelta", "Timedelta", "Timestamp"}


class Bare(enum.Enum):
    """A type without a unit."""

    NUMERIC = enum.auto()
    """Its unit is inferred."""
    SCALAR = enum.auto()
    """Likewise, and it is one number."""
    UNSEEN = enum.auto()
    """Nothing is known of it, so it may be numeric."""
    INTEGER = enum.auto()
    FLAG = enum.auto()
    TEXT = enum.auto()
    NONE = enum.auto()
    RANDOM = enum.auto()
    """A generator of random numbers."""


@attrs.frozen
class Quantity:
    unit: Unit
    scalar: bool
    site: At


@attrs.frozen(eq=False)
class Shaped:
    layout: Layout
    items: dict[Any, Spec]
    is_table: bool = False


@attrs.frozen(eq=False)
class Signature:
    """A `Callable` with a unit in it."""

    parameters: tuple[Spec, ...] | None
    result: Spec


Spec: TypeAlias = Quantity | Shaped | Signature | Bare | Definition
"""A `Definition` is a class of the project's."""

INFERRED = (Bare.NUMERIC, Bare.SCALAR, Bare.UNSEEN)
_KINDS = {
    **dict.fromkeys(_TEXTS, Bare.TEXT),
    **dict.fromkeys((*_ARRAYS, *_SEQUENCES, "tuple"), Bare.NUMERIC),
    **dict.fromkeys(_SCALARS, Bare.SCALAR),
    "int": Bare.INTEGER,
    "bool": Bare.FLAG,
}


def has_unit(spec: Spec) -> bool:
    if isinstance(spec, Shaped):
        return any(map(has_unit, spec.items.values()))
    return isinstance(spec, Quantity)


def is_complete(spec: Spec) -> bool:
    """Whether it leaves no unit to infer."""
    if isinstance(spec, Shaped):
        return all(map(is_complete, spec.items.values()))
    return spec not in INFERRED and not isinstance(spec, Signature)


class Specs:
    """Reads annotations. A unit that is wrong raises `SourceError`."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._known: dict[ast.expr, Spec] = {}
        self._open: set[object] = set()
        self._parts = 0
        self._scope: Scope | None = None
        self._meanings: dict[str, Any] = {}
        """Of names in the scope that was last read."""

    def of(self, node: ast.expr | None, scope: Scope, site: At) -> Spec:
        if node is None:
            return Bare.UNSEEN
        if node not in self._known:
            self._parts = 0
            self._known[node] = self._read(node, scope, At(site.source, node))
        return self._known[node]

    def signature(self, function: Definition) -> dict[str, Spec]:
        """By parameter, and under `return`."""
        node, site = function.node, At(function.source, function.node)
        notes = {it.arg: it.annotation for it in parameters(node.args)}
        notes["return"] = getattr(node, "returns", None)
        return {name: self.of(note, function.scope, site) for name, note in notes.items()}

    def _read(self, node: ast.expr, scope: Scope, site: At) -> Spec:
        """`site` is that of the node, or of the string that holds it."""
        self._parts += 1
        if self._parts > MOST_PARTS:
            message = f"this annotation has more than {MOST_PARTS:,} parts"
            raise SourceError("too-large", message, site.place())
        if isinstance(node, ast.Constant) and not hasattr(node, "meaning"):
            return self._quoted(node.value, scope, site)
        if isinstance(node, ast.BinOp):
            return self._union([node.left, node.right], scope, site)
        head, given = node, list[ast.expr]()
        if isinstance(node, ast.Subscript):
            head, given = node.value, getattr(node.slice, "elts", [node.slice])
        found = self._resolved(head, scope)
        if isinstance(found, External):
            return self._library(found.name, given, scope, site)
        if found is None or found in self._open:
            name = getattr(head, "id", None) or getattr(head, "attr", "")
            return self._library(name, given, scope, site)
        self._open.add(found)
        try:
            return self._defined(found)
        finally:
            self._open.discard(found)

    def _resolved(self, node: ast.expr, scope: Scope) -> Any:
        if type(node) is not ast.Name:
            return scope.resolve(node)
        if self._scope is not scope:
            self._scope, self._meanings = scope, {}
        if node.id not in self._meanings:
            self._meanings[node.id] = scope.resolve(node)
        return self._meanings[node.id]

    def _defined(self, found: Any) -> Spec:
        if isinstance(found, Definition) and found.is_class:
            bases = list(map(found.scope.resolve, found.node.bases))
            if External("typing.TypedDict") not in bases:
                return found
            fields = [it for it in found.node.body if isinstance(it, ast.AnnAssign)]
            site = At(found.source, found.node)
            items = {
                ast.unparse(it.target): self._part(it.annotation, found.scope, site)
                for it in fields
            }
            return Shaped(Layout.NAMED, dict(items))
        if not (isinstance(found, Assigned) and (value := found.value)):
            return Bare.UNSEEN
        if isinstance(value, ast.Call) and value.args[1:]:  # NewType and TypeAliasType
            value = value.args[1]
        return self._part(value, found.scope, found.site)

    def _part(self, node: ast.expr, scope: Scope, site: At) -> Spec:
        return self._read(node, scope, _within(site, node))

    def _quoted(self, text: object, scope: Scope, site: At) -> Spec:
        if not isinstance(text, str):
            return Bare.NONE
        try:
            node = ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, ValueError, MemoryError):
            return Bare.UNSEEN
        return self._read(node, scope, site)

    def _union(self, nodes: list[ast.expr], scope: Scope, site: At) -> Spec:
        found = [self._part(it, scope, site) for it in nodes]
        found = [it for it in found if it is not Bare.NONE] or [Bare.NONE]
        units = [it for it in found if has_unit(it)]
        if not units:
            return (
                found[0]
                if len(set(found)) == 1
                else Bare.NUMERIC
                if _is_numeric(*found)
                else Bare.UNSEEN
            )
        if len(units) > 1 and len({getattr(it, "unit", it) for it in units}) > 1:
            message = "a value has one unit, and this union gives it several"
            raise SourceError("annotation", message, site.place())
        return (
            attrs.evolve(units[0], scalar=False)
            if found[1:] and isinstance(units[0], Quantity)
            else units[0]
        )

    def _library(self, dotted: str, given: list[ast.expr], scope: Scope, site: At) -> Spec:
        name = dotted.rpartition(".")[2]
        if "random." in dotted:
            return Bare.RANDOM
        if name == "Annotated" and given:
            return self._annotated(given, scope, site)
        if name == "Callable" and len(given) == 2:
            return self._callable(given[0], given[1], scope, site)
        if name in _WRAPPERS and given:
            return self._union(given, scope, site)
        if name in ("tuple", "Tuple") and given and getattr(given[-1], "value", 0) is not ...:
            return Shaped(
                Layout.SEQUENCE, dict(enumerate(self._part(it, scope, site) for it in given))
            )
        if given and (name in _SEQUENCES or name in ("tuple", "Tuple")):
            return Shaped(Layout.SEQUENCE, {REST: self._part(given[0], scope, site)})
        if given and name in _MAPPINGS:
            return Shaped(Layout.NAMED, {REST: self._part(given[-1], scope, site)})
        if (
            name in _ARRAYS
            and given
            and isinstance(inner := self._part(given[-1], scope, site), Quantity)
        ):
            return attrs.evolve(inner, scalar=False)
        return _bare(name, given)

    def _callable(self, given: ast.expr, result: ast.expr, scope: Scope, site: At) -> Spec:
        found = tuple(self._part(it, scope, site) for it in getattr(given, "elts", ()))
        made = Signature(
            found if isinstance(given, ast.List) else None, self._part(result, scope, site)
        )
        return made if any(map(has_unit, (*found, made.result))) else Bare.UNSEEN

    def _annotated(self, given: list[ast.expr], scope: Scope, site: At) -> Spec:
        base = self._part(given[0], scope, site)
        may_hold = _is_numeric(base) or base is Bare.UNSEEN
        found, faults = list[Quantity | Shaped](), []
        for note in given[1:] if may_hold else ():
            try:
                found += filter(None, [self._units(note, base, scope, _within(site, note))])
            except SourceError as error:
                faults.append(error)
        if faults and not found and _is_numeric(base):
            raise faults[0]
        if len(found) > 1 and len({getattr(it, "unit", it) for it in found}) > 1:
            raise SourceError("annotation", "this gives one value several units", site.place())
        if (
            found
            and isinstance(base, Shaped)
            and base.layout is Layout.NAMED
            and isinstance(found[0], Quantity)
        ):
            return Shaped(Layout.NAMED, {REST: found[0]})
        return found[0] if found else base

    def _units(
        self, node: ast.expr, base: Spec, scope: Scope, site: At
    ) -> Quantity | Shaped | None:
        """A unit, or a list or dict of them, in place or by name."""
        found = scope.resolve(node)
        if isinstance(found, Assigned) and found.value:
            node, scope, site = found.value, found.scope, _within(found.site, found.value)
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            try:
                unit = self._registry.unit(node.value)
            except UnitError as error:
                raise SourceError("unit", str(error), site.place()) from None
            return Quantity(unit, base in (Bare.SCALAR, Bare.INTEGER), site)
        if isinstance(node, ast.Dict):
            names = [
                getattr(getattr(scope.resolve(it), "value", it), "value", None)
                for it in node.keys
                if it
            ]
            entries, layout = dict(zip(names, node.values, strict=False)), Layout.NAMED
        elif isinstance(node, ast.List | ast.Tuple):
            entries, layout = dict(enumerate(node.elts)), getattr(base, "layout", Layout.LAST)
        else:
            return None
        self._parts += len(entries)
        items = {
            key: self._parts < MOST_PARTS
            and self._units(it, Bare.NUMERIC, scope, _within(site, it))
            for key, it in entries.items()
        }
        if not any(items.values()):
            return None
        if not all(items.values()) or not all(isinstance(key, str | int) for key in items):
            message = "write each column's name and unit as a string"
            raise SourceError("annotation", message, site.place())
        is_table = layout is Layout.NAMED and not isinstance(base, Shaped)
        return Shaped(layout, items, is_table)  # type: ignore[arg-type]


def _within(site: At, node: ast.expr) -> At:
    """Nodes that were parsed from a string have no place of their own."""
    return (
        site
        if isinstance(site.node, ast.Constant) or not hasattr(node, "lineno")
        else At(site.source, node)
    )


def _bare(name: str, given: list[ast.expr]) -> Spec:
    if name in _MAPPINGS:
        return Shaped(Layout.NAMED, {REST: Bare.NUMERIC})
    if name == "Literal" and not all(isinstance(getattr(it, "value", 0), str) for it in given):
        return Bare.INTEGER
    return _KINDS.get(name, Bare.UNSEEN)


def _is_numeric(*specs: Spec) -> bool:
    return any(
        _is_numeric(*it.items.values())
        if isinstance(it, Shaped)
        else isinstance(it, Quantity) or it in (Bare.NUMERIC, Bare.SCALAR, Bare.INTEGER)
        for it in specs
    )
