"""The values that a followed function handles, besides plain expressions."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import attrs

from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.ir.expressions import Expr, Key


class UnfollowedError(Exception):
    """The code at hand does something that is not followed, so that only its digest is known."""


class StatefulError(Exception):
    """The function changes state that outlives the call, so that none of it is followed."""


class RaisedError(Exception):
    """The code at hand comes to a `raise`, and so gives no numbers."""


class Shape(enum.Enum):
    LIST = "list"
    TUPLE = "tuple"
    SET = "set"
    ITERATOR = "iterator"
    DICT = "dict"
    PAIR = "pair"
    """A dict of one entry whose key is not known, with the fields `key` and `value`."""
    OBJECT = "object"
    TABLE = "table"
    ROW = "row"
    """One row of a table, as `apply` gives it to a function."""
    MATRIX = "matrix"
    """An array with a row for each sample, whose columns are known."""
    VECTOR = "vector"
    """An array of single values."""


@attrs.frozen(eq=False)
class Ref:
    """An object that can change. Its content is in the memory."""

    is_shared: bool = False
    """Whether it outlives the call, as a global does."""


@attrs.frozen(eq=False)
class Items:
    shape: Shape
    values: tuple[Value, ...]


@attrs.frozen(eq=False)
class Record:
    """A dict, an object, a table or an array, with a value for each key."""

    shape: Shape
    entries: Mapping[Key, Value]
    others: Expr | None = None
    """Where the entries that are not listed come from, if it has any."""
    rows: Expr | None = None
    kind: Definition | None = None
    """The class of an object."""
    has_rows: bool = True
    """False for an empty table, which takes its rows from its first column."""


@attrs.frozen(eq=False)
class Variables:
    """The variables of one call. Their values are in the memory."""

    definition: Definition | None
    outer: Variables | None = None


@attrs.frozen
class Function:
    """A function or a class of the project."""

    definition: Definition
    closure: Variables | None = None
    bound: tuple[Value, ...] = ()
    defaults: tuple[tuple[str, Value], ...] | None = None
    """For an inner function: those that its `def` worked out."""
    is_decorated: bool = False
    """Whether its decorators are still to be applied."""


@attrs.frozen
class Library:
    """Something outside the project, by its dotted name."""

    name: str


class Slot(NamedTuple):
    """One column of a table, whose memory a column that was read from it may share."""

    holder: Ref
    key: Key


Value: TypeAlias = Expr | Ref | Function | Library | Scope
Content: TypeAlias = Expr | Items | Record | Function | Library | Scope
COLUMNAR = (Shape.TABLE, Shape.MATRIX, Shape.VECTOR)
