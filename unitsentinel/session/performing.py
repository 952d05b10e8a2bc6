"""Doing one task."""

import contextlib
import time
from collections.abc import Mapping
from pathlib import Path

import attrs

from unitsentinel.base.stack import on_fresh_stack
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.frontends.python.checker import Checker
from unitsentinel.frontends.python.domain.values import Held, SharedCell
from unitsentinel.frontends.python.modules.disk import Disk
from unitsentinel.frontends.python.modules.lookup import function_in
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import Parser, SourceError
from unitsentinel.frontends.python.summaries.ledger import Ledger
from unitsentinel.proof.result import Result
from unitsentinel.session.tasks import Entry, Options, Record, Store, Task


def perform(
    task: Task, options: Options, parser: Parser
) -> tuple[Record, Mapping[str, str] | None]:
    """Return the record and the disk's answers. None is for a record that must not be kept."""
    start, project = time.monotonic(), Project(disk=Disk(options.sites), parser=parser)
    record = on_fresh_stack(_Work(task, options, project).record)
    may_have_met_deadline = (time.monotonic() - start) * 1000 >= options.limits.timeout_ms
    return record, None if may_have_met_deadline else project.disk.answers


def _definitions_in(module: Scope) -> list[Definition]:
    """Return a module's body and its functions, less those that only declare an overload."""
    definitions = (module.body(), *module.functions()) if module.blocks else ()
    return [it for it in definitions if "typing.overload" not in it.decorators]


class _Work:
    def __init__(self, task: Task, options: Options, project: Project) -> None:
        self._task, self._project = task, project
        settings = project.disk.settings(task.home)
        self._is_to_prove = settings.proves(task.path)
        self._addresses: dict[SharedCell, str] = {}
        stores = dict(task.stores)
        self._ledger = Ledger(lambda cell: stores.get(self._address(cell)))
        registry = options.registry or settings.registry
        self._checker = Checker(
            registry,
            options.limits,
            is_thorough=self._is_to_prove or bool(task.name),
            ledger=self._ledger,
        )

    def record(self) -> Record:
        task, ledger = self._task, self._ledger
        module = self._project.module(task.path)
        named = task.name and function_in(self._project, task.path, task.name)
        definitions = [named] if named else _definitions_in(module)
        chosen = {at: definitions[at] for at in task.positions or range(len(definitions))}
        if task.positions and not task.judges:
            self._checker.follow_quietly(chosen.values())
        else:
            for definition in chosen.values():
                with contextlib.suppress(SourceError):
                    self._checker.has_units(definition)
        position = {it: at for at, it in chosen.items()}
        return Record(
            errors=() if named else tuple(it.finding for it in module.errors),
            entries=self._entries(chosen) if task.judges else {},
            stores={
                self._address(cell): Store(site.place(), site.text())
                for cell, site in reversed(ledger.sites.items())
            },
            watched=tuple(sorted(ledger.watched)),
            waiting={
                name: tuple(sorted({position[it] for it in waiting}))
                for name, waiting in ledger.waiting.items()
            },
            relied_modules=tuple(
                Path(it.body().source.path) for it in self._checker.relied_modules
            ),
            doubtful={} if named else self._checker.doubtful_texts(module),
        )

    def _entries(self, chosen: Mapping[int, Definition]) -> dict[int, Entry]:
        """Judging may follow more code, whose stores withdraw a result that was given before."""
        while True:
            retracted = self._checker.retracted
            entries = {at: self._entry(it) for at, it in chosen.items()}
            if self._checker.retracted == retracted:
                return entries

    def _entry(self, definition: Definition) -> Entry:
        outcome: Result | Finding | None = None
        try:
            if self._task.name:
                outcome = self._checker.named(definition)
            elif self._checker.is_listed(definition):
                result = self._checker.result(definition)
                needs_proof = self._is_to_prove or self._checker.is_annotated(definition)
                outcome = attrs.evolve(result, needs_proof=needs_proof)
            elif not definition.is_module:
                return Entry(None, True, ())
        except SourceError as error:
            outcome = error.finding
        cells = self._checker.relied_on(definition) - self._ledger.sites.keys()
        return Entry(outcome, False, tuple(sorted(set(map(self._address, cells)))))

    def _address(self, cell: SharedCell) -> str:
        """Return a name for the cell that is the same in every task."""
        if cell not in self._addresses:
            origin, key = cell
            if isinstance(origin, Held):
                owner = f"in {origin.name} of {self._where(origin.holder)}"
            elif isinstance(origin, Scope):
                is_empty = not (origin.definition or origin.blocks)
                owner = "folder" if is_empty else self._where(origin.definition or origin.body())
            else:
                owner = f"object of {self._where(origin)}" if origin else "any object"
            self._addresses[cell] = f"{key} {owner}"
        return self._addresses[cell]

    def _where(self, definition: Definition) -> str:
        path = self._project.disk.real_path(Path(definition.source.path))
        return f"{definition.name} {definition.source.cell} {definition.line} {path}"
