"""Holding a finished report to the baselines of its projects, and writing them."""

import functools
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import attrs

from unitsentinel.base.files import repository_root
from unitsentinel.base.memory import collector_paused
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.baseline import FILE_NAME, Entry, read_baseline, write_baseline
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.verdict import MODULE_BODY, Status
from unitsentinel.proof.result import Report, Result
from unitsentinel.session.contents import MODEL, Contents
from unitsentinel.session.loading import split
from unitsentinel.session.models import has_units
from unitsentinel.units.printing import si_text
from unitsentinel.units.settings import project_settings

_ADVICE = messages.ACCEPT_CHANGE()


class Key(NamedTuple):
    """Names a function, a module body or a model."""

    home: Path
    """The folder of its baseline."""
    file: str
    name: str

    @property
    def path(self) -> Path:
        return self.home / self.file


class Baselines:
    """The baselines that apply to a check of some paths, as they are on disk."""

    def __init__(self, report: Report, paths: Sequence[str | os.PathLike[str]]) -> None:
        self._report, self._contents = report, Contents()
        given = [split(path) for path in paths] or [(it, None) for it in project_settings().paths]
        self._folders = [path.resolve() for path, _ in given if os.path.isdir(path)]  # noqa: PTH112
        self._home = functools.cache(self._home_of)
        self._real = functools.cache(os.path.realpath)
        self._files = {self._real(path): self._locate(path) for path, _ in report.sources}
        self._read = {(*self._files[self._real(path)], name) for path, name in report.sources}
        homes = {home for home, _ in self._files.values()} | set(map(self._home, self._folders))
        self._homes = {home for home in homes if os.path.lexists(home / FILE_NAME)}
        self._stored = {
            Key(home, *key): entry
            for home in sorted(self._homes)
            for key, entry in read_baseline(_shown(home / FILE_NAME)).items()
        }

    @collector_paused()
    def applied(self) -> Report:
        """Return the report with old findings marked as accepted, and with what got worse."""
        report = self._report
        if not self._homes:
            return report
        before = self._origins
        results = [
            self._compared(result, self._stored[before[key]]) if key in before else result
            for key, result in self._results
        ]
        lost = {
            key: place
            for key, place in self._absent.items()
            if place and self._stored[key].verdict is Status.VERIFIED
        }
        notices = (
            Finding(codes.REGRESSION, messages.LOST_UNITS(name=key.name), place, advice=_ADVICE)
            for key, place in lost.items()
        )
        gone = self._absent.keys() - lost.keys() - set(before.values())
        better = sum(self._can_be_tightened(key, result) for key, result in self._results)
        return attrs.evolve(
            report,
            results=tuple(_with_shared_warnings(results)),
            notices=(*report.notices, *notices, *self._changed_units()),
            outdated=len(gone) + better,
        )

    @collector_paused()
    def write(self) -> dict[Path, list[Entry]]:
        """Record the report, and keep the entries of what it does not cover. Return each file's."""
        dropped = {*self._absent, *self._origins.values()}
        entries = {key: entry for key, entry in self._stored.items() if key not in dropped}
        entries |= {key: self._entry(result) for key, result in self._results}
        written = {}
        for home in sorted(self._homes | {key.home for key in entries}):
            own = {(key.file, key.name): it for key, it in entries.items() if key.home == home}
            write_baseline(path := _shown(home / FILE_NAME), own)
            written[path] = list(own.values())
        return written

    def _home_of(self, folder: Path) -> Path:
        """Return the folder of the nearest baseline in the project, or else where to start one."""
        project = project_settings(folder).folder
        top = project if project.is_absolute() else repository_root(folder)
        for above in (folder, *folder.parents):
            if above == top or os.path.lexists(above / FILE_NAME):
                return above
        starts = (Path.cwd(), *sorted(self._folders), folder)
        return next(start for start in starts if folder.is_relative_to(start))

    def _locate(self, path: Path) -> tuple[Path, str]:
        """Return a file's home, and its path from there. A link counts as its target, if inside."""
        folder, real = Path(self._real(path.parent)), Path(self._real(path))
        home = self._home(folder)
        inside = real if real.is_relative_to(home) else folder / path.name
        return home, inside.relative_to(home).as_posix()

    @functools.cached_property
    def _results(self) -> list[tuple[Key, Result]]:
        return [
            (Key(*self._files[self._real(it.place.path)], self._contents.name_of(it)), it)
            for it in self._report.results
            if it.place
        ]

    @functools.cached_property
    def _absent(self) -> dict[Key, Place | None]:
        """The entries that the check covers and gave no result for, and where each still is."""
        present = {key for key, _ in self._results}
        unreadable = {self._real(error.place.path) for error in self._report.errors}
        absent: dict[Key, Place | None] = {}
        for (home, file), keys in itertools.groupby(self._stored, lambda it: (it.home, it.file)):
            lacking = [key for key in keys if key not in present]
            if not lacking or self._real(whole := home / file) in unreadable:
                continue
            path = _shown(whole)
            if (home, file, None) in self._read:
                absent |= {key: self._contents.place_of(path, key.name) for key in lacking}
            elif any(map(whole.is_relative_to, self._folders)):
                if not os.path.lexists(path) or project_settings(path.parent).excludes(path):
                    absent |= dict.fromkeys(lacking)
                elif (key := Key(home, file, MODEL)) in lacking and not has_units(path):
                    absent[key] = Place(str(path), node="")
        return absent

    @functools.cached_property
    def _origins(self) -> dict[Key, Key]:
        """Each result's entry: its own, or that of a function of its name that has left a file."""
        origins = {key: key for key, _ in self._results if key in self._stored}
        new = [(key, result) for key, result in self._results if key not in origins]
        left: dict[tuple[Path, str], list[Key]] = {}
        for key in self._stored if new else ():
            if key not in origins and self._has_left(key):
                left.setdefault((key.home, key.name), []).append(key)
        for key, result in new:
            if candidates := left.get((key.home, key.name)):
                entry = self._entry(result)
                origins[key] = max(
                    candidates,
                    key=lambda old: (old.path.name == key.path.name, self._stored[old] == entry),
                )
                candidates.remove(origins[key])
        return origins

    def _has_left(self, key: Key) -> bool:
        is_read = (key.home, key.file, None) in self._read
        return self._absent.get(key, key) is None if is_read else not os.path.lexists(key.path)

    def _entry(self, result: Result) -> Entry:
        lines = (self._contents.line_of(it) for it in result.findings if not it.is_ignored)
        return Entry(result.status, tuple(sorted(lines)), _port_units(result), not result.is_held)

    def _changed_units(self) -> Iterator[Finding]:
        """A function that declares little can stay verified, yet take or give other units."""
        for key, result in self._results:
            before = self._stored[self._origins[key]].units if key in self._origins else {}
            if before and (change := _first_change(before, result)):
                assert result.place is not None
                name, was, now = change
                claim = messages.UNIT_CHANGED(name=name, function=key.name, was=was, now=now)
                yield Finding(codes.REGRESSION, claim, result.place, advice=_ADVICE)

    def _compared(self, result: Result, entry: Entry) -> Result:
        """Each line of the entry accepts one finding. A worse verdict always fails."""
        if entry.optional and result.needs_proof:
            return result  # It has been annotated since, to ask for a proof.
        unspent, findings = Counter(entry.findings), []
        for finding in result.findings:
            if not finding.is_ignored and unspent[line := self._contents.line_of(finding)]:
                unspent[line] -= 1
                finding = attrs.evolve(finding, is_accepted=True)
            findings.append(finding)
        result = attrs.evolve(result, findings=tuple(findings))
        if result.fails(strict=False) or not result.status.is_worse_than(entry.verdict):
            return result
        assert result.place is not None
        claim = messages.GOT_WORSE(name=result.graph.graph_id, was=entry.verdict, now=result.status)
        finding = Finding(codes.REGRESSION, claim, result.place, advice=_ADVICE)
        if result.status is Status.UNDERCONSTRAINED:
            finding = attrs.evolve(finding, level="underconstrained")
        return attrs.evolve(result, findings=(*findings, finding), needs_proof=True)

    def _can_be_tightened(self, key: Key, result: Result) -> bool:
        if key not in self._origins:
            return bool(result) and key.home in self._homes
        old, new = self._stored[self._origins[key]], self._entry(result)
        if new.verdict != old.verdict:
            return old.verdict.is_worse_than(new.verdict)
        return self._origins[key] != key or Counter(new.findings) < Counter(old.findings)


def _port_units(result: Result) -> dict[str, str]:
    graph = result.graph
    if not (result and result.quotes) or graph.graph_id == MODULE_BODY:
        return {}
    ports = {*graph.inputs, *(it for it in graph.outputs if it.startswith("return"))}
    return {it: si_text(result.units[it]) for it in sorted(ports)}


def _first_change(before: Mapping[str, str], result: Result) -> tuple[str, str, str] | None:
    """Return an undeclared port with its old and new unit. A new name may be an old one's."""
    units = _port_units(result)
    gone = [unit for name, unit in before.items() if name not in units]
    declared = {it.value_id for it in result.graph.values if it.unit is not None}
    for name, now in units.items():
        was = before.get(name) or (gone[0] if gone and now not in gone else now)
        if was != now and name not in declared:
            return name, was, now
    return None


def _with_shared_warnings(results: list[Result]) -> Iterator[Result]:
    """A caller repeats its callee's warnings, and a new caller does not make one new."""
    warnings = (it for result in results for it in result.findings if it.level == "warning")
    accepted = {attrs.evolve(it, is_accepted=False): it for it in warnings if it.is_accepted}
    for result in results:
        findings = tuple(accepted.get(finding, finding) for finding in result.findings)
        yield attrs.evolve(result, findings=findings)


def _shown(path: Path) -> Path:
    """Return a path from the working directory, if it lies inside."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
