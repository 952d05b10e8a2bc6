"""Places in source code, and what is said about them. No digest covers these."""

from typing import Any, Literal, TypeAlias

import attrs

Level: TypeAlias = Literal["error", "conflict", "unknown", "underconstrained", "warning"]
"""An `error` is bad input, such as a syntax error."""


@attrs.frozen
class Place:
    """A span. Lines and columns count characters from 1, and `end_column` is just past its end."""

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1
    text: str = ""
    """The whole of its first line."""
    cell: int | None = None
    """In a notebook: the cell, counting from 1. Lines then count within it."""
    node: str | None = None
    """In a model: the name of the node, input or output. Its line is then its position."""

    def __str__(self) -> str:
        if self.node is not None:
            return self.path
        cell = "" if self.cell is None else f":cell {self.cell}"
        return f"{self.path}{cell}:{self.line}:{self.column}"

    @property
    def is_in_text(self) -> bool:
        """Whether its lines are those of its file."""
        return self.cell is None and self.node is None

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self, filter=lambda field, _: field.name != "text")


@attrs.frozen
class Finding:
    """One thing for the author to look at."""

    level: Level
    code: str
    message: str
    place: Place
    marks: tuple[tuple[Place, str], ...] = ()
    """Spans to underline, each with a label."""
    hint: str | None = None

    def to_dict(self) -> dict[str, Any]:
        words = {key: getattr(self, key) for key in ("level", "code", "message", "hint")}
        return words | self.place.to_dict()
