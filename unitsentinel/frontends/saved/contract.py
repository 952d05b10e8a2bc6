"""A model's contract: the columns and units that it was trained on, and those that it predicts."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

import attrs

from unitsentinel.units.unit import Unit

U_co = TypeVar("U_co", covariant=True)
"""What stands for a unit. While code is read, it may be a value whose unit is not solved."""
V = TypeVar("V")

INVERSES = {"log": "exp", "log1p": "expm1"}
"""The logarithms that a column may be given as, each with the function that undoes it."""
_MOST_LISTED = 8


class Form(enum.StrEnum):
    """How the columns of some data are told apart."""

    TABLE = "table"
    """They have names, and their order matters."""
    BY_NAME = "by-name"
    """The model picks them by name, and ignores any others."""
    PARTIAL = "partial"
    """They are some of a table's columns. The others, and the order, are not known."""
    ARRAY = "array"
    """They are the positions of the last axis. A name only says where a column came from."""
    BLOCKS = "blocks"
    """They lie as in an array, but each may be several columns wide."""
    CHANNELS = "channels"
    """They are the positions of the second axis, as in `(N, C, T)`."""
    UNIFORM = "uniform"
    """One entry stands for all the numbers."""


class Kind(enum.StrEnum):
    """What a model gives."""

    REGRESSOR = "regressor"
    CLASSIFIER = "classifier"
    CLUSTERER = "clusterer"
    """It predicts plain labels, and has no target."""
    SCALER = "scaler"
    """It turns each column into a plain number."""
    IMPUTER = "imputer"
    """It leaves each column in its unit."""
    TRANSFORMER = "transformer"
    """It makes other columns, which only another model can use."""

    @property
    def has_target(self) -> bool:
        return self in (Kind.REGRESSOR, Kind.CLASSIFIER)

    @property
    def predicts(self) -> bool:
        return self.has_target or self is Kind.CLUSTERER


@attrs.frozen
class Column(Generic[U_co]):
    name: str | None
    unit: U_co | None
    """None for a column with no declared unit, such as one of text."""
    log: str | None = None
    """The logarithm that is taken of the quantity before the model sees it."""

    def describe(self) -> str:
        unit = "no declared unit" if self.unit is None else str(self.unit)
        return f"{self.log} of {unit}" if self.log else unit


@attrs.frozen
class Port(Generic[U_co]):
    """The columns of one input or output of a model."""

    form: Form
    columns: tuple[Column[U_co], ...]

    @property
    def names(self) -> list[str]:
        return [it.name for it in self.columns if it.name is not None]

    def label(self, at: int) -> str:
        """Return what a sentence calls one column."""
        if (name := self.columns[at].name) is not None:
            return f"`{name}`"
        word = "channel" if self.form is Form.CHANNELS else "column"
        return "its data" if self.form is Form.UNIFORM else f"{word} {at}"

    def map(self, change: Callable[[U_co], V | None]) -> Port[V]:
        columns = (
            Column(it.name, None if it.unit is None else change(it.unit), it.log)
            for it in self.columns
        )
        return Port(self.form, tuple(columns))


@attrs.frozen
class Contract(Generic[U_co]):
    kind: Kind
    features: Port[U_co]
    target: Port[U_co] | None

    @property
    def units(self) -> list[U_co]:
        columns = (*self.features.columns, *(self.target.columns if self.target else ()))
        return [it.unit for it in columns if it.unit is not None]

    def map(self, change: Callable[[U_co], V | None]) -> Contract[V]:
        return Contract(
            self.kind, self.features.map(change), self.target.map(change) if self.target else None
        )


def listed(names: list[str]) -> str:
    """Return the first few names, as a sentence lists them."""
    more = f" and {len(names) - _MOST_LISTED} more" if names[_MOST_LISTED:] else ""
    return ", ".join(f"`{it}`" for it in names[:_MOST_LISTED]) + more


def differences(old: Contract[Unit], new: Contract[Unit]) -> Iterator[str]:
    """Yield a clause for each way in which the second contract is not the first."""
    if old.kind is not new.kind:
        yield f"it was a {old.kind}, and is now a {new.kind}"
    yield from _port_differences(old.features, new.features, "the features")
    if old.target and new.target:
        yield from _port_differences(old.target, new.target, "the target")


def _port_differences(old: Port[Unit], new: Port[Unit], what: str) -> Iterator[str]:
    if old == new:
        return
    clauses = []
    is_named = len(old.names) == len(old.columns) and len(new.names) == len(new.columns)
    before, after = (
        {it.name if is_named else at: it for at, it in enumerate(port.columns)}
        for port in (old, new)
    )
    if not is_named and len(before) != len(after):
        yield f"{what} had {len(before)} columns, and now {len(after)}"
        return
    if gone := [str(it) for it in before if it not in after]:
        clauses.append(f"{listed(gone)} left {what}")
    if added := [str(it) for it in after if it not in before]:
        clauses.append(f"{listed(added)} joined {what}")
    if not (gone or added) and list(before) != list(after):
        clauses.append(f"the order of {what} was {listed(old.names)}, and is {listed(new.names)}")
    for at, (key, column) in enumerate(before.items()):
        other = after.get(key, column)
        if (other.unit, other.log) != (column.unit, column.log):
            label = what if old.form is Form.UNIFORM else old.label(at)
            clauses.append(f"{label} was in {column.describe()}, and is in {other.describe()}")
    yield from clauses or [f"the form of {what} was `{old.form}`, and is `{new.form}`"]
