"""Splitting the search for a unit that may reach a function, so that each file is read once."""

from collections.abc import Callable

from unitsentinel.frontends.python.declarations.declarations import Declarations
from unitsentinel.frontends.python.declarations.reach import Reach
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, Scope
from unitsentinel.frontends.python.summaries.other_files import OtherFiles


class ReachInFile(Reach):
    """A search that stops at the edge of a file, where `other_files` has an answer."""

    def __init__(self, declarations: Declarations, other_files: OtherFiles) -> None:
        super().__init__(declarations)
        self._other_files = other_files

    def _leads_to(
        self, node: Definition | Assigned | Scope
    ) -> list[Definition | Assigned | Scope] | None:
        told = self._other_files.may_have_units(node) if isinstance(node, Definition) else None
        if told is None:
            return super()._leads_to(node)
        return None if told else []


class ReachSteps(Reach):
    """The single steps of a search, for a caller that joins them up by itself."""

    def next_from(
        self, definition: Definition, is_stop: Callable[[Definition], object]
    ) -> list[Definition] | None:
        """Return the nearest stops that it may use, or None if a unit comes before them."""
        stops: list[Definition] = []
        pending: list[Definition | Assigned | Scope] = [definition]
        seen = set(pending)
        for node in pending:
            if node not in self._edges:
                self._edges[node] = self._leads_to(node)
            if (edges := self._edges[node]) is None:
                return None
            for it in (it for it in edges if it not in seen):
                seen.add(it)
                if isinstance(it, Definition) and is_stop(it):
                    stops.append(it)
                else:
                    pending.append(it)
        return stops
