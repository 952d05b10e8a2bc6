"""Everything that a Python expression can stand for. `Value` is a closed union of these kinds.

Values never change. Whatever a program can change in place lives at a `Location` of the heap, and
the value is a `Ref` or an `Instance` that points there. A bare `Op` is therefore a plain number.
"""

from __future__ import annotations

import enum
import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Final, Literal, TypeAlias

import attrs

from unitsentinel.diagnostics.messages import Message
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    Key,
    Layout,
    Role,
    Signature,
    Spec,
)
from unitsentinel.frontends.python.modules.scopes import Definition, External, Scope
from unitsentinel.frontends.python.modules.source import At, SourceError
from unitsentinel.frontends.saved.contract import Contract, Kind, Port
from unitsentinel.frontends.saved.header import Header
from unitsentinel.ir.values import Number, Op, Site, Unknown
from unitsentinel.units.unit import Unit


class Singleton(enum.Enum):
    BOTTOM = enum.auto()
    """No value: the code that would give one raises, or has not run yet."""
    NONE = enum.auto()
    """Python's `None`."""


BOTTOM: Final = Singleton.BOTTOM
NONE: Final = Singleton.NONE

CONTENT: Final = "<content>"
"""The cell that holds the entries of an array or a container. No variable has this name."""
INDEX: Final = "index"
"""Among the declared columns of a table, the name of its index."""
MEMBER: Final = "\N{ZERO WIDTH SPACE}"
"""Goes before the class and the text of a member of a plain `Enum`, which equals no other."""
PART: Final = "\N{INVISIBLE SEPARATOR}"
"""Goes after each text of a tuple that is a key of a dict."""
NUMBERED: Final = "\N{ZERO WIDTH JOINER}"
"""In the key for a member of a plain `Enum`, this goes between its class and its number."""
SECONDS: Final = {
    "week": 604800,
    "day": 86400,
    "h": 3600,
    "min": 60,
    "s": 1,
    "ms": 1e-3,
    "us": 1e-6,
    "ns": 1e-9,
}
"""The length of each unit that a `Duration` can have."""


@attrs.define(eq=False)
class Location:
    """An array, a container, an object or the variables of a call, as a set of named cells.

    A location with `parents` is a view: at run time it is one of them, or a part of one.
    """

    born: int
    """When it was allocated. Storage that outlives the checked call has 0."""
    parents: tuple[Location, ...] = ()
    cells: dict[str, Value] = attrs.Factory(dict)
    views: dict[Location, None] = attrs.Factory(dict)
    """The views of it that have cells of their own, which a write to it must update."""
    supply: Callable[[str], Value] | None = None
    """Gives the value that a cell has until it is first written, as a field from outside has."""
    supplied: dict[str, Value] = attrs.Factory(dict)
    copied: tuple[str, ...] = ()
    """For a copy of another run's location: the cells that it can be supplied with."""
    name: str | None = None
    """For an object from outside: what the checked function calls it."""
    holds_variables: bool = False
    is_array: bool = False
    """Whether it is surely an array. Otherwise `x *= 2` may only bind the name again."""
    taken: tuple[Value, Site] | None = None
    """For a view that may really be a copy: what it held at first, and where it was taken."""
    declared: tuple[Spec, str] | None = None
    """For a container such as a `list[Metres]`: its annotation and its name."""
    origin: Origin | None = None
    """For state that functions share: what it is known as in every run."""
    may_be_private: bool = False
    """For a result that other code may have kept: whether it may as well be a new array."""
    is_part: bool = False
    """Whether it is a view of only some entries of its parents, as a slice is."""
    may_be_none: bool = False
    """Whether some variable holds either it or None."""
    is_ranked: bool = False
    """Whether it is a priority queue, which compares its entries with each other."""
    is_any: bool = False
    """Whether it is one of the many objects that its parent stands for."""
    doubt: Unknown | None = None
    """For a view of parents that may never meet: what its content becomes if they conflict."""


@attrs.frozen
class Held:
    """All the storage that one variable of a module, or one field of a class, leads to."""

    holder: Definition
    name: str


Cell: TypeAlias = tuple[Location, str]
Origin: TypeAlias = Scope | Definition | Held
"""The variables of a module or a class, any object of a class, or what one of those holds."""
SharedCell: TypeAlias = tuple[Origin | None, str]
"""Without an origin, it is the attribute of that name of any object at all."""


@attrs.frozen
class Ref:
    """An array or a container that can change in place."""

    location: Location


@attrs.frozen
class Instance:
    """An object of one of the project's classes."""

    kind: Definition
    location: Location
    is_exact: bool = True
    """False for one that came from outside, which may belong to a subclass."""
    closure: Env | None = None


@attrs.frozen(eq=False)
class Columns:
    """Values side by side, by position or by name. As a value by itself, it is a tuple."""

    layout: Layout
    items: Mapping[Key, Value]
    has_rows: bool = False
    """Whether it is known to have another axis besides that of the columns."""
    is_open: bool = False
    """Whether a table may have more columns than these, in any order."""
    is_rough: bool = False
    """Whether an entry may stand for several columns, so that positions are not known."""
    names: tuple[str, ...] = ()
    """Attributes that give the entries of a sequence, as in a named tuple."""
    factory: Value | None = None
    """For a `defaultdict`: the function that makes a missing entry."""
    key: Op | None = None
    """For a mapping whose keys are quantities: any one of them."""
    stacked_at: int | None = None
    """For a stack of arrays that may have any number of axes: the axis along which they lie."""
    roles: Mapping[Key, Role] | None = None
    """For a dataset of xarray's: which entries are coordinates. `REST` stands for all others."""
    may_be_row: bool = False
    """Whether it may be one row. One of pandas' gives its values and not its keys when iterated."""
    headings: tuple[str, ...] = ()
    """For an array that was made from a table: the names that its columns had there."""

    @classmethod
    def of(cls, layout: Layout, items: Iterable[Value], has_rows: bool = False) -> Columns:
        return cls(layout, dict(enumerate(items)), has_rows)

    def like(self, items: Mapping[Key, Value]) -> Columns:
        return Columns(
            self.layout,
            items,
            self.has_rows,
            self.is_open,
            self.is_rough,
            self.names,
            self.factory,
            self.key,
            self.stacked_at,
            self.roles,
            self.may_be_row,
            self.headings,
        )

    def as_row(self) -> Columns:
        """Return any one row of a table."""
        return attrs.evolve(self, has_rows=False, may_be_row=True)

    def role(self, key: Key) -> Role:
        roles = self.roles or {}
        return roles.get(key) or roles.get(REST, Role.DATA)

    def map(self, change: Callable[[Value], Value]) -> Columns:
        return self.like({key: change(entry) for key, entry in self.items.items()})

    @property
    def positions(self) -> list[Value] | None:
        """The entries in order, if that is known."""
        is_known = REST not in self.items and not self.is_open
        return list(self.items.values()) if is_known else None

    @functools.cached_property
    def is_plain(self) -> bool:
        """Whether it holds nothing but numbers and texts, so that it needs no loading."""
        return self.factory is None and all(
            isinstance(it, Op | Number | Unknown | Text) for it in self.items.values()
        )

    @property
    def is_container(self) -> bool:
        """Whether it is a list, a tuple or a dict, which holds objects, and no array or table."""
        return self.layout is Layout.SEQUENCE or (self.layout is Layout.NAMED and not self.has_rows)


@attrs.frozen
class Text:
    """A string, a date, or anything else that has no unit and takes no part in arithmetic."""

    value: str | None = None
    path: str | None = None
    """The file that it names, or that it is opened or read from. It decides no test."""
    shows: Op | None = attrs.field(default=None, eq=False)
    """The number that it spells out, if it holds nothing else. As a key, it stands for that."""
    is_member: bool = attrs.field(default=False, eq=False)
    """Whether it is a member of an `Enum`, which formatting may spell by its name."""


@attrs.frozen
class Duration:
    """A `timedelta`. It has a `unit` if it is exactly one of that unit."""

    unit: str | None = None
    is_written: bool = False
    """Whether it is made of bare numbers."""
    resolution: str | None = None
    """For numpy's `timedelta64`: the unit that it counts, if that is known."""
    seconds: float | None = None
    """Its length, if that is known."""

    @property
    def equals(self) -> str | None:
        """The unit that it is as long as, as 24 hours are a day."""
        length = self.seconds or 0.0
        return next((unit for unit, size in SECONDS.items() if math.isclose(length, size)), None)


@attrs.define(eq=False)
class Env:
    """The variables of one call, comprehension or module body."""

    location: Location
    scope: Scope
    parent: Env | None = None
    is_comprehension: bool = False
    settled: set[str] = attrs.Factory(set)
    """Variables that hold a literal argument, so that a test on them can be decided."""
    modes: set[str] = attrs.Factory(set)
    """The parameters that were given a bare number or a known text, and texts made from those."""
    declared: dict[str, Spec] = attrs.Factory(dict)
    """Variables that were annotated before they had a value."""
    annotated: dict[str, tuple[Value, Spec]] = attrs.Factory(dict)
    """The values that variables were given together with their annotations."""


@attrs.frozen
class Function:
    """A function of the project's, with the variables that it closes over."""

    definition: Definition
    closure: Env | None = None
    receiver: Value | None = None
    defaults: tuple[Value, ...] | None = None
    """For a local function: its defaults, as they were when it was defined."""
    is_undecorated: bool = False
    """Whether it is the function that the project's decorators are given."""
    is_cached: bool = False
    """Whether a call of `functools.cache` has wrapped it."""


@attrs.frozen
class Class:
    definition: Definition
    closure: Env | None = None


@attrs.frozen
class Module:
    scope: Scope


@attrs.frozen(eq=False)
class Callback:
    """A function from outside, of which only the type is known."""

    signature: Signature
    name: str


@attrs.frozen
class Method:
    """An attribute that has no rule. It may be a library's method, such as `lengths.append`."""

    name: str
    receiver: Value
    site: Site = attrs.field(eq=False)


@attrs.frozen(eq=False)
class Partial:
    callee: Value
    args: tuple[Value, ...]
    keywords: Mapping[str, Value]


@attrs.frozen(eq=False)
class Entered:
    """A `contextmanager` at its `yield`. Each way to go on says whether it reaches its end."""

    value: Value
    leave: Callable[[], bool]
    fail: Callable[[], bool]


@attrs.frozen(eq=False)
class Lazy:
    """A generator or an iterator. Its code runs when it is consumed, and not when it is made."""

    produce: Callable[[], Value]
    """Runs that code in the present state, and returns the entries as a sequence."""
    location: Location | None
    """Holds what it has given so far. A view of a dict has none, as it starts afresh each time."""
    sources: tuple[Value, ...] = ()
    """For one that runs no code, as `zip` runs none: the lists and dicts that it reads."""
    swallows: bool | None = False
    """For a `contextmanager`: whether it may catch an exception, or None if that is not known."""
    enter: Callable[[], Entered] | None = None
    """For a `contextmanager` that can be followed in two halves: runs the first."""

    @property
    def is_passive(self) -> bool:
        return bool(self.sources)


@attrs.frozen(eq=False)
class Model:
    """The state of a library's estimator, network or session. A `Ref` points to it."""

    site: At
    """Where it was last made, fitted or loaded."""
    kind: Kind | None = None
    contract: Contract[Unit | Op] | None = None
    """A column that was fitted to a value whose unit is not solved yet holds that value."""
    name: str = ""
    picked: tuple[str, ...] | None = None
    """For a pipeline that picks columns by name: those names, or none if it may pick any."""
    header: Header | None = None
    """For an ONNX session. It is empty if the model's file is missing."""
    inputs: tuple[tuple[str, Port[Unit]], ...] = ()
    outputs: tuple[tuple[str, Port[Unit]], ...] = ()
    doubt: Unknown | None = None
    """Why it has no contract, though it may have been trained."""
    assumption: Message | None = None
    error: SourceError | None = None

    @property
    def ops(self) -> list[Op]:
        return [it for it in self.contract.units if isinstance(it, Op)] if self.contract else []

    @functools.cached_property
    def form(self) -> object:
        """What two states have in common if they differ in nothing but their ops."""
        contract: Contract[object] | None = None
        if self.contract:
            contract = self.contract.map(lambda it: Op if isinstance(it, Op) else it)
        return self.site.node, self.name, self.kind, contract, self.inputs, self.outputs

    def with_ops(self, change: Callable[[Op], Op]) -> Model:
        if not (self.contract and self.ops):
            return self
        contract = self.contract.map(lambda it: change(it) if isinstance(it, Op) else it)
        return attrs.evolve(self, contract=contract)


@attrs.frozen
class Choice:
    """One of several values that have no common form, such as two different functions."""

    options: tuple[Value, ...]


@attrs.frozen
class Super:
    receiver: Value
    after: Definition


@attrs.frozen(eq=False)
class Indexer:
    """An accessor such as `table.loc`; or with an `index`, such as `array.at[i]`."""

    holder: Value
    kind: str
    index: Value | None = None


@attrs.frozen
class Span:
    """A slice. A part that is left out is None."""

    start: Value | None
    stop: Value | None
    step: Value | None

    @property
    def is_whole(self) -> bool:
        return self == WHOLE


@attrs.frozen
class Axes:
    """An index with a part for each axis."""

    parts: tuple[Value, ...]


WHOLE: Final = Span(None, None, None)
ELLIPSIS: Final = External("builtins.Ellipsis")

Value: TypeAlias = (
    Literal[Singleton.BOTTOM, Singleton.NONE]
    | Op
    | Number
    | Unknown
    | Columns
    | Ref
    | Instance
    | Text
    | Duration
    | Function
    | Class
    | Module
    | External
    | Callback
    | Method
    | Partial
    | Lazy
    | Model
    | Choice
    | Super
    | Indexer
    | Span
    | Axes
)


def held_by(value: Value) -> Sequence[Value]:
    """Return what it holds itself, and not through the heap. Literals may be left out."""
    parts: Iterable[Value | None]
    match value:
        case Columns():
            entries = (it for it in value.items.values() if not isinstance(it, Number | Text))
            parts = (*entries, value.key, value.factory)
        case Choice(options) | Axes(options) | Lazy(sources=options):
            return options
        case Function():
            parts = (value.receiver, *(value.defaults or ()))
        case Partial():
            parts = (value.callee, *value.args, *value.keywords.values())
        case Method(receiver=receiver) | Super(receiver=receiver):
            return (receiver,)
        case Indexer():
            parts = (value.holder, value.index)
        case Span():
            parts = (value.start, value.stop, value.step)
        case _:
            return ()
    return [it for it in parts if it is not None]


def sequence(items: Iterable[Value]) -> Columns:
    return Columns.of(Layout.SEQUENCE, items)


def record(fields: Mapping[str, Value]) -> Columns:
    """Return a named tuple."""
    return Columns(Layout.SEQUENCE, dict(enumerate(fields.values())), names=tuple(fields))


def some(item: Value) -> Columns:
    """Return a sequence of unknown length whose entries are like this one."""
    return Columns(Layout.SEQUENCE, {REST: item})


def integer(value: Value | None) -> int | None:
    number = value.value if isinstance(value, Number) and not value.may_be_none else None
    return int(number) if number is not None and float(number).is_integer() else None


def key_of(value: Value | None) -> str | int | None:
    """Return the string or the integer that the value surely is."""
    return value.value if isinstance(value, Text) else integer(value)


def entry_key(value: Value | None) -> str | int | None:
    """Return the key of a dict that the value surely is. It may also be a tuple of strings."""
    if isinstance(value, Number) and value.member_of and value.value is not None:
        return f"{value.member_of}{NUMBERED}{value.value!r}"
    parts = value.parts if isinstance(value, Axes) else None
    if isinstance(value, Columns) and value.layout is Layout.SEQUENCE and not value.names:
        parts = tuple(value.positions or ())
    if not parts:
        return key_of(value)
    texts = [it.value for it in parts if isinstance(it, Text) and it.value is not None]
    return "".join(it + PART for it in texts) if len(texts) == len(parts) else None


def parts_of(index: Value) -> tuple[Value, ...]:
    return index.parts if isinstance(index, Axes) else (index,)


def is_inferred(value: Value | None) -> bool:
    """Return whether it is a parameter with no declared unit, which may be any kind of object."""
    return isinstance(value, Op) and value.operation is None and value.unit is None


def has_layout(value: Value | None, *layouts: Layout) -> bool:
    return isinstance(value, Columns) and value.layout in layouts
