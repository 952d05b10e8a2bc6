"""Finding the code and the models in files and folders, and checking each."""

import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import attrs

from unitsentinel.base.budgets import Limits
from unitsentinel.base.errors import FileError, UnitSentinelError, quote
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.messages import VERBATIM
from unitsentinel.frontends.python.checker import Checker
from unitsentinel.frontends.python.modules.lookup import function_in
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import SourceError
from unitsentinel.proof.result import Report, Result
from unitsentinel.session.loading import split
from unitsentinel.session.models import has_units, is_model, open_model
from unitsentinel.units.registry import Registry
from unitsentinel.units.settings import Settings, project_settings

SUFFIXES = (".py", ".ipynb")
_FOREIGN = ("__pycache__", "node_modules", "site-packages")


class Session:
    """Checks files that share their imports. Each has the units of its own project."""

    def __init__(self, registry: Registry | None, limits: Limits) -> None:
        self._registry, self._limits, self._project = registry, limits, Project()
        self._checkers: dict[Registry, Checker] = {}
        self.settings = functools.cache(self._settings)
        self._projects: set[Path] = set()
        self.links: list[Path] = []
        """The links to folders that it has passed, and not followed."""
        self.without_units = 0
        """How many functions it has read that no unit reaches."""

    def _settings(self, folder: Path) -> Settings:
        """A misspelled pattern in `prove` would let code that is not proved pass."""
        settings = project_settings(folder)
        if settings.folder not in self._projects:
            for pattern in settings.unmatched("prove", _own_files(settings.folder)):
                raise FileError(
                    f"{settings.folder / 'pyproject.toml'}: `prove`: {quote(pattern)} matches no "
                    "file of the project; correct it or remove it"
                )
            self._projects.add(settings.folder)
        return settings

    def checker(self, path: Path) -> Checker:
        registry = self._registry or self.settings(path.parent).registry
        if registry not in self._checkers:
            self._checkers[registry] = Checker(registry, self._limits)
        return self._checkers[registry]

    @property
    def retracted(self) -> int:
        """How many of its results a later file has put in doubt, by storing into their state."""
        return sum(it.retracted for it in self._checkers.values())

    def subjects(self, path: Path, name: str | None = None) -> Iterator[Definition | SourceError]:
        """Yield what a file has to check, and what of it could not be read."""
        if name:
            yield function_in(self._project, path, name)
            return
        module, checker = self._project.module(path, keep=False), self.checker(path)
        yield from module.errors
        for definition in (module.body(), *module.functions()) if module.blocks else ():
            try:
                if "typing.overload" in definition.decorators:
                    continue
                if checker.is_listed(definition):
                    yield definition
                elif not definition.is_module:
                    self.without_units += 1
            except SourceError as error:
                yield error

    def result(self, path: Path, definition: Definition, *, is_named: bool = False) -> Result:
        """Return a verdict, with the standard that it is held to."""
        checker = self.checker(path)
        result = checker.named(definition) if is_named else checker.result(definition)
        needs_proof = (
            is_named or checker.is_annotated(definition) or self.settings(path.parent).proves(path)
        )
        return attrs.evolve(result, needs_proof=needs_proof)

    def outcomes(self, path: Path, name: str | None) -> Iterator[Result | Finding]:
        if is_model(path):
            yield self._model(path)
            return
        if path.suffix.lower() == ".json":
            # Most JSON is valid Python with no units, so it would pass unchecked.
            message = "check reads code and models; give a graph file to `unitsentinel verify`"
            yield Finding(codes.UNREADABLE, VERBATIM(text=message), Place(str(path)))
            return
        for subject in self.subjects(path, name):
            try:
                if isinstance(subject, SourceError):
                    raise subject
                yield self.result(path, subject, is_named=bool(name))
            except SourceError as error:
                yield error.finding

    def _model(self, path: Path) -> Result | Finding:
        registry = self._registry or self.settings(path.parent).registry
        try:
            return open_model(path, None, registry).result(self._limits)
        except UnitSentinelError as error:
            message = str(error).removeprefix(f"{path}: ")
            return Finding(codes.MODEL, VERBATIM(text=message), Place(str(path), node=""))

    def files(self, path: Path) -> Iterator[Path | Finding]:
        if not os.path.isdir(path):  # noqa: PTH112, as Path raises on long names
            yield from [path] * (not self.settings(path.parent).excludes(path))
            return
        faults: list[OSError] = []
        for top, folders, names in os.walk(path, onerror=faults.append):
            excludes = self.settings(Path(top)).excludes
            inner = (Path(top, it) for it in sorted(folders))
            folders[:] = [it.name for it in inner if not (is_foreign(it) or excludes(it))]
            self.links += filter(os.path.islink, (Path(top, it) for it in folders))
            found = (Path(top, it) for it in sorted(names) if not it.startswith("."))
            yield from (it for it in found if _is_checked(it) and not excludes(it))
        for fault in faults:
            message = f"cannot read: {fault.strerror}"
            yield Finding(codes.UNREADABLE, VERBATIM(text=message), Place(fault.filename))


def _own_files(folder: Path) -> Iterator[Path]:
    for top, folders, names in os.walk(folder):
        folders[:] = [it for it in folders if not is_foreign(Path(top, it))]
        yield from (Path(top, it) for it in (*folders, *names))


def _unread_links(session: Session, read: set[str]) -> Iterator[Finding]:
    """Yield an error for each linked folder that holds something to check, which was not."""
    visited = set[str]()
    while session.links:
        link = session.links.pop(0)
        if (target := os.path.realpath(link)) in visited:
            continue
        visited.add(target)
        if any(
            isinstance(it, Finding) or os.path.realpath(it) not in read
            for it in session.files(link)
        ):
            message = (
                f"a link to the folder {target}, which was not read; name it as a path to check, "
                "or add it to the setting `exclude`"
            )
            yield Finding(codes.UNREADABLE, VERBATIM(text=message), Place(str(link)))


def _is_checked(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or (is_model(path) and has_units(path))


def is_foreign(folder: Path) -> bool:
    """Whether it is hidden, or holds installed packages."""
    marks = (folder / "pyvenv.cfg", folder / "conda-meta")
    return folder.name.startswith(".") or folder.name in _FOREIGN or any(map(os.path.exists, marks))


def _outcomes(
    session: Session, given: Iterable[tuple[Path, str | None]]
) -> tuple[list[Result | Finding], dict[tuple[str, str | None], Path]]:
    """Return what there is to say of some files and folders, and the files that they hold."""
    found, seen = list[Result | Finding](), dict[tuple[str, str | None], Path]()
    session.without_units = 0
    for start, name in given:
        for path in [start] if name else session.files(start):
            if isinstance(path, Finding):
                found.append(path)
            elif (key := (os.path.realpath(path), name)) not in seen:
                seen[key] = path
                found += session.outcomes(path, name)
    read = {path for path, _ in seen}
    return [*found, *_unread_links(session, read)], seen


def check_paths(
    paths: Iterable[str | os.PathLike[str]],
    registry: Registry | None,
    limits: Limits,
    *,
    strict: bool | None,
    allow_empty: bool,
) -> Report:
    session = Session(registry, limits)
    given = [split(it) for it in paths] or [(it, None) for it in session.settings(Path()).paths]
    found, files = _outcomes(session, given)
    if session.retracted:
        found, files = _outcomes(session, given)
    if strict is None:
        homes = [it if os.path.isdir(it) else it.parent for it, _ in given]  # noqa: PTH112
        # A folder that is not strict may hold a project that is.
        warned = (it.place for it in found if isinstance(it, Result) and it.warnings)
        homes += (Path(it.path).parent for it in warned if it)
        strict = any(session.settings(it).strict for it in homes)
    return Report(
        results=tuple(it for it in found if isinstance(it, Result)),
        errors=tuple(dict.fromkeys(it for it in found if isinstance(it, Finding))),
        files=len({real for real, _ in files}),
        sources=tuple((path, name) for (_, name), path in files.items()),
        strict=strict,
        without_units=session.without_units,
        allow_empty=allow_empty,
    )
