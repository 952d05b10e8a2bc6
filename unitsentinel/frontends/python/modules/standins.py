"""Statements that nobody wrote. They stand for what is known of a notebook besides its code."""

import ast
from collections.abc import Iterable, Mapping

import attrs

from unitsentinel.diagnostics.reasons import Reason

ANY_NAME = "?"
"""What a statement binds if it may set any variable, as `%run` may."""
UNSEEN_REASONS = (
    Reason.SET_BY_MAGIC,
    Reason.SET_BY_UNREAD_CELL,
    Reason.SET_BY_FAILED_CELL,
    Reason.SET_ELSEWHERE,
)


class _StandIn(ast.stmt):
    def __init__(self, line: int) -> None:
        super().__init__()
        self.lineno = self.end_lineno = line
        self.col_offset = self.end_col_offset = 0


class Unseen(_StandIn):
    """Code that is not read. It may bind `names`, and change what the `touched` names hold."""

    def __init__(
        self, reason: Reason, line: int, names: Iterable[str] = (), touched: Iterable[str] = ()
    ) -> None:
        super().__init__(line)
        self.reason, self.names, self.touched = reason, sorted(names), sorted(touched)


@attrs.frozen
class Carried:
    """The units that an object in a kernel has on it."""

    library: str
    unit: object = None
    """A text, or a unit object of the library. It is None for a table."""
    columns: Mapping[str, str | None] = attrs.Factory(dict)
    """The `units` attribute of each column, or None where its heading is all that there is."""


class Observed(_StandIn):
    """A variable was seen to carry units. Unless it `is_binding`, they only fill in unknowns."""

    def __init__(self, line: int, name: str, carried: Carried, *, is_binding: bool) -> None:
        super().__init__(line)
        self.variable, self.carried, self.is_binding = name, carried, is_binding
