"""What an expression can stand for in Python, besides the values of a draft."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs

from unitsentinel.frontends.python.scopes import Definition
from unitsentinel.frontends.python.specs import Signature
from unitsentinel.ir.values import REST, Columns, Layout, Number, Value, births

if TYPE_CHECKING:
    from unitsentinel.frontends.python.frames import Frame


class Slots(dict[Any, Value]):
    """Variables or fields, which a `Store` can change and restore."""

    def __init__(self, *, are_variables: bool = False) -> None:
        self.born, self.are_variables = next(births), are_variables


@attrs.frozen
class Text:
    value: str | None = None

    def either(self, found: Sequence[Value], *_: object) -> Text | None:
        return Text() if all(isinstance(it, Text) for it in found) else None


@attrs.frozen
class Duration:
    """A `timedelta`. It has a `unit` if it is exactly one of that unit."""

    unit: str | None = None
    is_written: bool = False
    """Whether it is made of bare numbers."""

    def either(self, found: Sequence[Value], *_: object) -> Duration | None:
        return Duration() if all(isinstance(it, Duration) for it in found) else None


INDEX = "index"
"""Among the declared columns of a table, the name of its index."""


@attrs.frozen(eq=False)
class Label:
    """The index of a table or a series."""

    values: Value
    name: object
    is_grouping: bool = False
    """Whether it is the key of a `groupby`, and becomes the index once the groups are reduced."""
    is_column: bool = False
    """Whether it becomes a column instead."""


@attrs.frozen
class Function:
    """A function of the project's, with the frame that it closes over and what it is bound to."""

    definition: Definition
    closure: Frame | None = None
    receiver: Value = None


@attrs.frozen(eq=False)
class Callback:
    """A function from outside, of which only the type is known."""

    signature: Signature
    name: str


@attrs.frozen(eq=False)
class Partial:
    callee: Value
    args: list[Value]
    keywords: dict[str, Value]


@attrs.define(eq=False)
class Instance:
    """An object of one of the project's classes. One with a `name` came from outside."""

    kind: Definition
    name: str | None = None
    fields: Slots = attrs.Factory(Slots)
    options: Sequence[Instance] = ()
    """Where branches have met: the objects that it may be."""
    built: Instance | None = None
    """What `__init__` makes of one that came from outside."""

    def either(self, found: Sequence[Value], *_: object) -> Instance | None:
        alike = all(isinstance(it, Instance) and it.kind is self.kind for it in found)
        return Instance(self.kind, options=found) if alike else None


@attrs.frozen
class Super:
    instance: Value
    after: Definition


@attrs.frozen(eq=False)
class Indexer:
    """Such as `table.loc`; or with an `index`, such as `array.at[i]`."""

    holder: Value
    kind: str
    index: Value = None


@attrs.frozen
class Span:
    """A slice. Each part is None if it is left out."""

    start: Value
    stop: Value
    step: Value

    @property
    def is_whole(self) -> bool:
        return self == WHOLE


WHOLE = Span(None, None, None)


def sequence(items: Any) -> Columns:
    return Columns.of(Layout.SEQUENCE, items)


def some(item: Value) -> Columns:
    """A sequence of unknown length."""
    return Columns(Layout.SEQUENCE, {REST: item})


def integer(value: Value) -> int | None:
    number = value.value if isinstance(value, Number) else None
    return int(number) if number is not None and float(number).is_integer() else None


def key_of(value: Value) -> str | int | None:
    return value.value if isinstance(value, Text) else integer(value)
