"""Places in source code and in models. No digest covers these."""

import attrs

from unitsentinel.base.json_types import JsonObject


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
    ignored: tuple[str, ...] = ()
    """The codes that a comment `# unitsentinel: ignore[code]` silences here."""

    def __str__(self) -> str:
        if self.node is not None:
            return self.path
        cell = "" if self.cell is None else f":cell {self.cell}"
        return f"{self.path}{cell}:{self.line}:{self.column}"

    @property
    def is_in_text(self) -> bool:
        """Whether its line numbers count in its file, and not in a cell or a model."""
        return self.cell is None and self.node is None

    def to_dict(self) -> JsonObject:
        return attrs.asdict(self, filter=lambda field, _: field.name not in ("text", "ignored"))
