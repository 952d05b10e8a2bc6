"""A check of files and folders: its tasks, and the report that is made from their records."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.base.memory import collector_slowed
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.messages import VERBATIM
from unitsentinel.proof.result import Report, Result
from unitsentinel.session.loading import split
from unitsentinel.session.models import is_model, open_model
from unitsentinel.session.pool import Pool
from unitsentinel.session.recording import stale_models
from unitsentinel.session.tasks import Entry, Options, Record, Store, Task
from unitsentinel.session.walking import Walker


@collector_slowed()
def check_paths(
    paths: Iterable[str | os.PathLike[str]], pool: Pool, *, strict: bool | None, allow_empty: bool
) -> Report:
    walker = Walker()
    given = [split(it) for it in paths] or [(it, None) for it in walker.settings(Path()).paths]
    steps, read = list[Task | Result | Finding](), dict[tuple[str, str | None], Path]()
    for start, name in given:
        for path in [start] if name else walker.files(start):
            if isinstance(path, Finding):
                steps.append(path)
            elif (key := (os.path.realpath(path), name)) not in read:
                read[key] = path
                steps.append(_step(path, name, walker, pool.options))
    files = {path for path, _ in read}
    steps += walker.unread_links(files)
    records = _records([it for it in steps if isinstance(it, Task)], pool)
    outcomes = [
        it
        for step in steps
        for it in (_outcomes(records[step]) if isinstance(step, Task) else [step])
    ]
    outcomes += _stale_models(
        walker, pool.options, [it for it in outcomes if isinstance(it, Finding)]
    )
    if strict is None:
        homes = [it if os.path.isdir(it) else it.parent for it, _ in given]  # noqa: PTH112
        # A folder that is not strict may hold a project that is.
        warned = (it.place for it in outcomes if isinstance(it, Result) and it.warnings)
        homes += (Path(it.path).parent for it in warned if it)
        strict = any(walker.settings(it).strict for it in homes)
    entries = (it for record in records.values() for it in record.entries.values())
    return Report(
        results=tuple(it for it in outcomes if isinstance(it, Result)),
        errors=tuple(dict.fromkeys(it for it in outcomes if isinstance(it, Finding))),
        files=len(files),
        sources=tuple((path, name) for (_, name), path in read.items()),
        strict=strict,
        without_units=sum(it.is_without_units for it in entries),
        allow_empty=allow_empty,
        doubtful={at: doubt for it in records.values() for at, doubt in it.doubtful.items()},
    )


def _step(
    path: Path, name: str | None, walker: Walker, options: Options
) -> Task | Result | Finding:
    """Return the task for a file of code, or else the outcome of the file."""
    settings = walker.settings(path.parent)
    if is_model(path):
        try:
            return open_model(path, None, options.registry or settings.registry).result(
                options.limits
            )
        except UnitSentinelError as error:
            message = str(error).removeprefix(f"{path}: ")
            return Finding(codes.MODEL, VERBATIM(text=message), Place(str(path), node=""))
    if path.suffix.lower() == ".json":
        # Most JSON is valid Python with no units, so it would pass unchecked.
        message = "check reads code and models; give a graph file to `unitsentinel verify`"
        return Finding(codes.UNREADABLE, VERBATIM(text=message), Place(str(path)))
    return Task(path, path.parent, name)


def _stale_models(walker: Walker, options: Options, errors: Sequence[Finding]) -> Iterator[Finding]:
    """Yield what is wrong with each recorded contract, unless the model's loader has said so."""
    said = {it.message for it in errors}
    for units in dict.fromkeys(walker.contracts):
        registry = options.registry or walker.settings(units.parent).registry
        for finding in stale_models(units, registry, options.limits):
            if said.isdisjoint(f"{it}: {finding.message}" for it in (units, units.name)):
                yield finding


def _outcomes(record: Record) -> Iterator[Result | Finding]:
    yield from record.errors
    yield from (it.outcome for it in record.entries.values() if it.outcome is not None)


def _records(tasks: Sequence[Task], pool: Pool) -> dict[Task, Record]:
    """Check each file by itself, and then again where it relies on state that another upsets."""
    records = pool.records(tasks)
    stores = _stores(records, pool)
    told: dict[Task, dict[str, Store]] = {it: {} for it in tasks}
    while True:
        again: dict[Task, Task] = {}
        for task, record in records.items():
            if stale := _upset(record.entries, stores.keys() - told[task].keys()):
                # The task starts afresh, so it is told of its own file's stores too.
                relied_on = (it for entry in record.entries.values() for it in entry.relied_on)
                known = (*record.stores, *relied_on)
                told[task] |= {it: stores[it] for it in known if it in stores}
                again[attrs.evolve(task, positions=stale, stores=tuple(told[task].items()))] = task
        if not again:
            return records
        for task, record in pool.records(list(again)).items():
            first = records[again[task]]
            records[again[task]] = attrs.evolve(first, entries={**first.entries, **record.entries})


def _upset(entries: Mapping[int, Entry], addresses: set[str]) -> tuple[int, ...]:
    return tuple(at for at, it in entries.items() if not addresses.isdisjoint(it.relied_on))


def _stores(checked: Mapping[Task, Record], pool: Pool) -> dict[str, Store]:
    """Return the first place at which each cell is upset, by any code that could do so.

    That is the checked code, the other modules whose state it reads, and those parts of both that
    have no unit but name the state.
    """
    seen = {os.path.realpath(it.path) for it in checked if not it.name}
    surveys = []
    for task, record in checked.items():
        for path in record.relied_modules:
            if (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                surveys.append(Task(path, task.home, judges=False))
    records = {**checked, **pool.records(surveys)}
    watched = {name for it in checked.values() for name in it.watched}
    unfollowed = [
        attrs.evolve(task, positions=tuple(sorted(positions)), judges=False)
        for task, record in records.items()
        if (
            positions := {at for it in watched & record.waiting.keys() for at in record.waiting[it]}
        )
    ]
    records |= pool.records(unfollowed)
    return {cell: at for it in reversed(records.values()) for cell, at in it.stores.items()}
