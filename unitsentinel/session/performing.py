"""Doing one task."""

import contextlib
import time
from collections.abc import Mapping
from pathlib import Path

import attrs

from unitsentinel.base.stack import on_fresh_stack
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.frontends.python.modules.disk import Disk
from unitsentinel.frontends.python.modules.lookup import function_in
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import SourceError
from unitsentinel.frontends.python.summaries.ledger import Ledger
from unitsentinel.frontends.python.summaries.other_files import OtherFiles
from unitsentinel.proof.result import Result
from unitsentinel.session.addresses import Addresses
from unitsentinel.session.callees import Callees, Probes
from unitsentinel.session.probing import Mode
from unitsentinel.session.tasks import Entry, Options, Record, Task


def perform(
    task: Task, options: Options, probes: Probes
) -> tuple[Record, Mapping[str, str] | None]:
    """Return the record and the disk's answers. None is for a record that must not be kept."""
    start, project = time.monotonic(), Project(disk=Disk(options.sites), parser=probes.parser)
    record = on_fresh_stack(lambda: _Work(task, options, project, probes).record())
    return record, None if options.may_have_met_deadline(start) else project.disk.answers


def _definitions_in(module: Scope) -> list[Definition]:
    """Return a module's body and its functions, less those that only declare an overload."""
    definitions = (module.body(), *module.functions()) if module.blocks else ()
    return [it for it in definitions if "typing.overload" not in it.decorators]


class _Work:
    def __init__(self, task: Task, options: Options, project: Project, probes: Probes) -> None:
        self._task, self._project = task, project
        settings = project.disk.settings(task.home)
        self._is_to_prove = settings.proves(task.path)
        self._addresses, stores = Addresses(project), dict(task.stores)
        self._ledger = Ledger(lambda cell: stores.get(self._addresses.cell(cell)))
        self._module = project.module(task.path)
        is_thorough = self._is_to_prove or bool(task.name)
        mode = Mode(options, options.registry or settings.registry, is_thorough)
        self._callees = Callees(probes, mode, project, self._module)
        # A probe knows nothing of the stores that other tasks have seen.
        self._checker = mode.checker(self._ledger, OtherFiles() if stores else self._callees)

    def record(self) -> Record:
        task, ledger, module = self._task, self._ledger, self._module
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
        entries = self._entries(chosen) if task.judges else {}
        followed, judged = self._callees.followed.values(), self._callees.judged.values()
        stores = {cell: at for it in reversed(followed) for cell, at in it.stores.items()}
        modules = [Path(it.body().source.path) for it in self._checker.relied_modules]
        modules += (path for it in judged for path in it.relied_modules)
        return Record(
            errors=() if named else tuple(it.finding for it in module.errors),
            entries=entries,
            stores=stores | self._addresses.stores(ledger),
            watched=tuple(sorted(ledger.watched.union(*(it.watched for it in judged)))),
            waiting={
                name: tuple(sorted({position[it] for it in waiting}))
                for name, waiting in ledger.waiting.items()
            },
            relied_modules=tuple(dict.fromkeys(modules)),
            doubtful={} if named else self._checker.doubtful_texts(module),
        )

    def _entries(self, chosen: Mapping[int, Definition]) -> dict[int, Entry]:
        return self._checker.once_stable(lambda: {at: self._entry(it) for at, it in chosen.items()})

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
        told = map(self._callees.relied_on, self._checker.told_of(definition))
        addresses = set(map(self._addresses.cell, cells)).union(*told)
        return Entry(outcome, False, tuple(sorted(addresses)))
