"""Places in a model. A node is shown as a line of text, numbered by its position."""

from __future__ import annotations

import json

import attrs

from unitsentinel.base.spans import Place
from unitsentinel.frontends.onnx.cells import Cell

_MOST_SHOWN = 6


@attrs.frozen(eq=False)
class Where:
    """A node, or with no `operator` an input, a constant or an output."""

    path: str
    line: int
    name: str
    operator: str = ""
    output: str = ""
    module: str = ""
    sites: dict[Place, ModelSite] = attrs.Factory(dict)
    """The sites of the whole model whose place was asked for."""

    def __str__(self) -> str:
        module = f" in module `{self.module}`" if self.module else ""
        return f"node `{self.name}`{module}" if self.operator else f"`{self.name}`"


@attrs.frozen(eq=False)
class ModelSite:
    """The site of one column's share of a node, or with `index`, of one of its operands."""

    where: Where
    labels: tuple[str, ...] = ()
    cells: tuple[Cell, ...] = ()
    index: int | None = None
    constant: str = ""
    """For a bare number, the name of the constant that holds it."""
    is_result: bool = False
    """Whether it stands for what the node gives, as where that is an output."""

    def part(self, index: int) -> ModelSite | None:
        if self.is_result:
            return self
        is_shown = self.index is None and index < min(len(self.labels), _MOST_SHOWN)
        return attrs.evolve(self, index=index) if is_shown else None

    def text(self) -> str:
        if self.index is not None:
            return self.labels[self.index]
        return self.where.output or "".join(self.labels) or self.where.name

    def declaration(self, unit: object) -> str:
        name = json.dumps(self.constant or "NAME", ensure_ascii=False)
        return f'"constants": {{{name}: "{unit}"}}'

    def place(self) -> Place:
        where, labels = self.where, self.labels[:_MOST_SHOWN]
        head = f"{where.output} = {where.operator}("
        text = head + ", ".join(labels if labels == self.labels else (*labels, "…")) + ")"
        start, end = len(where.output) + 3, len(text)
        if self.is_result:
            start, end = 0, len(where.output)
        elif self.index is not None:
            start = len(head) + sum(len(it) + 2 for it in labels[: self.index])
            end = start + len(self.labels[self.index])
        text = text if where.operator else ""
        place = Place(where.path, where.line, start + 1, where.line, end + 1, text, node=where.name)
        where.sites[place] = self
        return place
