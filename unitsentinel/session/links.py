"""Which functions and classes each one names, for finding the code that no unit can reach."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path

import attrs

from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.base.reachability import reaches_goal
from unitsentinel.base.stack import on_fresh_stack
from unitsentinel.frontends.python.declarations.declarations import Declarations
from unitsentinel.frontends.python.modules.disk import Disk
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.source import Parser
from unitsentinel.frontends.python.summaries.reaching import ReachSteps
from unitsentinel.session.addresses import Address, Addresses
from unitsentinel.session.probing import Mode


@attrs.frozen
class Links:
    """Plain data about one file. Like a probe, it is worked out from nothing."""

    answers: Mapping[str, str]
    by_line: Mapping[int, tuple[Address, ...] | None]
    """What each definition may use, or None if it has a unit. It is empty after bad input."""


def links_in(path: str, mode: Mode, parser: Parser) -> Links:
    project = Project(disk=Disk(mode.options.sites), parser=parser)
    addresses = Addresses(project)
    steps = ReachSteps(Declarations(mode.registry, by_names=mode.by_names))
    by_line: dict[int, tuple[Address, ...] | None] = {}

    def read() -> None:
        module = project.module(Path(path))
        for definition in (module.body(), *module.definitions()) if module.blocks else ():
            if own := addresses.definition(definition):
                stops = steps.next_from(definition, addresses.definition)
                named = tuple(filter(None, map(addresses.definition, stops or ())))
                by_line[own.line] = None if stops is None else named

    with contextlib.suppress(UnitSentinelError):
        on_fresh_stack(read)
        return Links(project.disk.answers, by_line)
    return Links(project.disk.answers, {})


class _NoLinksError(Exception):
    pass


class Search:
    """One task's search through the links. The answers behind those it uses go to its `disk`."""

    def __init__(self, links_in: Callable[[str], Links], disk: Disk) -> None:
        self._links_in, self._disk = links_in, disk
        self._files: dict[str, Links] = {}
        self._known: dict[Address, bool] = {}

    def finds_units(self, first: Address) -> bool | None:
        """Return whether it leads to a unit, or None if a file on the way has no links."""
        try:
            return reaches_goal(first, self._known, self._next_from)
        except _NoLinksError:
            return None

    def _next_from(self, node: Address) -> tuple[Address, ...] | None:
        if node.line not in (by_line := self._file(node.path).by_line):
            raise _NoLinksError
        return by_line[node.line]

    def _file(self, path: str) -> Links:
        if path not in self._files:
            self._files[path] = self._links_in(path)
            self._disk.adopt(self._files[path].answers)
        return self._files[path]
