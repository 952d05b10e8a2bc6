"""Names for functions and for undeclared state that are the same in every task."""

import ast
from pathlib import Path
from typing import NamedTuple

from unitsentinel.frontends.python.domain.values import Held, SharedCell
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.summaries.ledger import Ledger
from unitsentinel.session.tasks import Store


class Address(NamedTuple):
    """Where a `def` or a `class` stands, or 0 for a module's body. Findings have this path."""

    path: str
    line: int


class Addresses:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._cells: dict[SharedCell, str] = {}

    def definition(self, definition: Definition) -> Address | None:
        """Return None for a lambda, and for code that is not in a module of the project."""
        source = definition.source
        if isinstance(definition.node, ast.Lambda) or source.cell is not None:
            return None
        is_own = self._project.holds(definition.scope.module)
        return (
            Address(source.path, 0 if definition.is_module else definition.line) if is_own else None
        )

    def cell(self, cell: SharedCell) -> str:
        if cell not in self._cells:
            origin, key = cell
            if isinstance(origin, Held):
                owner = f"in {origin.name} of {self._where(origin.holder)}"
            elif isinstance(origin, Scope):
                is_empty = not (origin.definition or origin.blocks)
                owner = "folder" if is_empty else self._where(origin.definition or origin.body())
            else:
                owner = f"object of {self._where(origin)}" if origin else "any object"
            self._cells[cell] = f"{key} {owner}"
        return self._cells[cell]

    def stores(self, ledger: Ledger) -> dict[str, Store]:
        """Return the first place at which each cell is upset, by the cell's address."""
        sites = reversed(ledger.sites.items())
        return {self.cell(cell): Store(site.place(), site.text()) for cell, site in sites}

    def _where(self, definition: Definition) -> str:
        path = self._project.disk.real_path(Path(definition.source.path))
        return f"{definition.name} {definition.source.cell} {definition.line} {path}"
