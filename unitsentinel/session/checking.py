"""Checking the code of files."""

from collections.abc import Iterator
from pathlib import Path

import attrs

from unitsentinel.base.budgets import Limits
from unitsentinel.frontends.python.checker import Checker
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import SourceError
from unitsentinel.proof.result import Result
from unitsentinel.session.walking import Walker
from unitsentinel.units.registry import Registry
from unitsentinel.units.settings import Settings


class Session:
    """Checks files that share their imports. Each has the units of its own project."""

    def __init__(self, registry: Registry | None, limits: Limits) -> None:
        self._registry, self._limits, self._project = registry, limits, Project()
        self._checkers: dict[Registry, Checker] = {}
        self.settings = Walker().settings

    def checker(self, path: Path) -> Checker:
        registry = self._registry or self.settings(path.parent).registry
        if registry not in self._checkers:
            self._checkers[registry] = Checker(registry, self._limits)
        return self._checkers[registry]

    def subjects(self, path: Path) -> Iterator[Definition | SourceError]:
        """Yield what a file has to check, and what of it could not be read."""
        module, checker = self._project.module(path, keep=False), self.checker(path)
        yield from module.errors
        for definition in definitions_in(module):
            try:
                if checker.is_listed(definition):
                    yield definition
            except SourceError as error:
                yield error

    def result(self, path: Path, definition: Definition) -> Result:
        return held_to_standard(self.checker(path), self.settings(path.parent), path, definition)


def definitions_in(module: Scope) -> list[Definition]:
    """Return a module's body and its functions, less those that only declare an overload."""
    found = (module.body(), *module.functions()) if module.blocks else ()
    return [it for it in found if "typing.overload" not in it.decorators]


def held_to_standard(
    checker: Checker, settings: Settings, path: Path, definition: Definition
) -> Result:
    """Return a verdict that says whether anything but a proof fails it."""
    result = checker.result(definition)
    needs_proof = checker.is_annotated(definition) or settings.proves(path)
    return attrs.evolve(result, needs_proof=needs_proof)
