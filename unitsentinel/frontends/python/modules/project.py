"""The modules of the checked project, found by reading files."""

from __future__ import annotations

import functools
import os
import sys
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from unitsentinel.frontends.python.modules.disk import Disk
from unitsentinel.frontends.python.modules.environment import SITES
from unitsentinel.frontends.python.modules.scopes import External, Meaning, Scope, member
from unitsentinel.frontends.python.modules.source import Parser, Source, parse_cell
from unitsentinel.units.settings import Settings

LIBRARIES = (
    "unitsentinel",
    "numpy",
    "scipy",
    "pandas",
    "polars",
    "xarray",
    "torch",
    "jax",
    "numba",
    "attr",
    "attrs",
    "pydantic",
    "pint",
)
INSTANCE = "()"
"""Marks an object of an external class in a dotted name, as in `pvlib.location.Location().tz`."""
_SAME_AS = {"typing_extensions": "typing", "cupy": "numpy", "attr": "attrs", "monotonic": "time"}


Edits: TypeAlias = Mapping[tuple[str, int | None], str]
"""Maps a path and a cell's number to the text that is read in place of the stored one."""


def program_roots() -> list[Path]:
    """Return the folders in which the running program finds the user's own modules."""
    folders = (Path(it).absolute() for it in sys.path if isinstance(it, str))
    own = (it for it in folders if not SITES & {*it.parts})
    return [it for it in own if not it.is_relative_to(Path(os.__file__).parent)]


class ModuleFile(Scope):
    """The scope of a file or of a package's folder. It is empty if the file cannot be read."""

    is_runnable = True

    def __init__(self, project: Project, path: Path, *, is_outside: bool) -> None:
        self.is_outside, is_folder = is_outside, project.disk.is_folder(path)
        sources, self.errors = ([], []) if is_folder else project.parser.read(path, project.disk)
        imports = Finder(
            project, path / "__init__.py" if is_folder else path, is_outside=is_outside
        )
        super().__init__([(it, it.tree.body) for it in map(project.edited, sources)], imports)


class Project:
    """The modules that have been read, each of which is parsed only once."""

    def __init__(
        self,
        roots: Iterable[Path] = (),
        edits: Edits | None = None,
        *,
        disk: Disk | None = None,
        parser: Parser | None = None,
    ) -> None:
        self.roots, self._edits = list(roots), edits or {}
        self.disk, self.parser = disk or Disk(), parser or Parser()
        self._modules = weakref.WeakValueDictionary[tuple[str, bool], ModuleFile]()
        self._kept: set[ModuleFile] = set()

    def is_outdated(self, roots: Sequence[Path] | None = None) -> bool:
        """Return whether one of its own files has changed since it was read.

        With the `roots` of imports as they are now, a file that has appeared counts too.
        """
        answers = {
            question: answer
            for question, answer in self.disk.answers.items()
            if question.startswith(("content ", "is_") if roots else "content ")
            if SITES.isdisjoint(question.split(os.sep))  # noqa: PTH206, as it is no path
        }
        return (roots is not None and roots != self.roots) or not Disk(()).agrees(answers)

    def edited(self, source: Source) -> Source:
        text = self._edits.get((source.path, source.cell))
        return source if text is None else parse_cell(text, source.path, source.cell)

    def module(self, path: Path, *, keep: bool = True, is_outside: bool = False) -> ModuleFile:
        """Return the module at a path. Without `keep`, it is forgotten once it is unused.

        One that `is_outside` the project is read only for its signatures.
        """
        if self.disk.is_file(path / "__init__.py"):
            path /= "__init__.py"
        key = self.disk.real_path(path), is_outside
        module = self._modules[key] = self._modules.get(key) or ModuleFile(
            self, path, is_outside=is_outside
        )
        if keep:
            self._kept.add(module)
        return module

    def holds(self, module: Scope) -> bool:
        """Return whether this is a module of its own that it keeps, and not an installed one."""
        return isinstance(module, ModuleFile) and module in self._kept and not module.is_outside


class Finder:
    """Resolves the imports of one file."""

    def __init__(self, project: Project, path: Path, *, is_outside: bool = False) -> None:
        self._project, self._path, self._is_outside = project, path, is_outside
        self.disk = project.disk
        self._imported: dict[tuple[str, int], Scope | External] = {}
        self._described: dict[tuple[str, bool], Meaning | None] = {}
        self._stub_files: dict[tuple[str, ...], Path | None] = {}

    def module(self, name: str, level: int = 0) -> Scope | External:
        if (name, level) not in self._imported:
            first, dot, rest = name.partition(".")
            first = _SAME_AS.get(first, first)
            folders: list[Path] = []
            if level:
                folders = [Path(os.path.normpath(self._path.joinpath(*[os.pardir] * level)))]
            elif first not in LIBRARIES and first not in sys.stdlib_module_names:
                folders = self._roots(first)
            scope = self._first([it.joinpath(*name.split(".")) for it in folders])
            self._imported[name, level] = scope or External("." * level + first + dot + rest)
        return self._imported[name, level]

    def submodule(self, name: str) -> Scope | None:
        return self._first([self._path.parent / name]) if self._path.stem == "__init__" else None

    def reads_names(self) -> bool:
        return self._settings.names

    def stub(self) -> Scope | None:
        return self._stub

    @functools.cached_property
    def _stub(self) -> Scope | None:
        if self._path.suffix != ".py":
            return None
        inner = self._folder.relative_to(self._top).joinpath(self._path.stem)
        stems = [self._path.with_suffix(""), *self._stub_stems(inner.parts)]
        path = next(filter(self.disk.is_file, (Path(f"{it}.pyi") for it in stems)), None)
        return self._checked(path) if path else None

    def described(self, dotted: str, *, installed: bool) -> Meaning | None:
        if (dotted, installed) not in self._described:
            names = [it.removesuffix(INSTANCE) for it in dotted.split(".")]
            found = self._in_stubs(names) if all(names) else None
            is_library = names[0] in LIBRARIES or names[0] in sys.stdlib_module_names
            if found is None and installed and all(names) and not is_library:
                stems = [it / names[0] for it in self.disk.installed_roots(self._settings.folder)]
                found = _member(self._first(stems, is_outside=True), names[1:])
            self._described[dotted, installed] = found
        return self._described[dotted, installed]

    def _in_stubs(self, names: list[str]) -> Meaning | None:
        """A stub may leave out modules and names, so the longest module that has one is taken."""
        for count in reversed(range(1, len(names))):
            if path := self._stub_file(tuple(names[:count])):
                return _member(self._checked(path), names[count:])
        return None

    def _stub_file(self, module: tuple[str, ...]) -> Path | None:
        if module not in self._stub_files:
            stems = [*self._stub_stems(module), self._folder.joinpath(*module)]
            files = (it for stem in stems for it in (Path(f"{stem}.pyi"), stem / "__init__.pyi"))
            self._stub_files[module] = next(filter(self.disk.is_file, files), None)
        return self._stub_files[module]

    def _stub_stems(self, names: Sequence[str]) -> list[Path]:
        packages = (names[0], f"{names[0]}-stubs")
        return [
            root.joinpath(it, *names[1:]) for root in self._settings.import_roots for it in packages
        ]

    def _checked(self, stub: Path) -> Scope:
        """A stub that cannot be read would leave its units out in silence."""
        module = self._project.module(stub, is_outside=self._is_outside)
        if module.errors and not self._is_outside:
            raise module.errors[0]
        return module

    def _first(self, stems: list[Path], *, is_outside: bool = False) -> Scope | None:
        """Return the first module that exists. A folder with no `__init__.py` comes last.

        A stub stands for a compiled module of a package. A folder of stubs alone is no package.
        """
        is_outside |= self._is_outside
        files = [it for stem in stems for it in (stem / "__init__.py", Path(f"{stem}.py"))]
        packages = (
            it for it in stems if is_outside or self.disk.is_file(it.parent / "__init__.py")
        )
        files += (Path(f"{it}.pyi") for it in packages)
        path = next(filter(self.disk.is_file, files), None) or next(
            filter(self.disk.is_namespace, stems), None
        )
        return self._project.module(path, is_outside=is_outside) if path else None

    @functools.cached_property
    def _folder(self) -> Path:
        return Path(os.path.abspath(self._path)).parent  # noqa: PTH100, as it drops `..`

    @functools.cached_property
    def _top(self) -> Path:
        """The folder above the file's package."""
        top = self._folder
        while self.disk.is_file(top / "__init__.py") and top != top.parent:
            top = top.parent
        return top

    @functools.cached_property
    def _settings(self) -> Settings:
        return Settings() if self._is_outside else self.disk.settings(self._folder)

    def _roots(self, package: str) -> list[Path]:
        """Return the folders in which to look for an absolute import.

        They are the folder above the file's package, the project's folders, the `src` in each of
        those, and last the file's own folder. Among installed packages, only its own is read.
        """
        folder, top, settings = self._folder, self._top, self._settings
        if self._is_outside or top.name in SITES:
            roots = [top] if folder.relative_to(top).parts[:1] == (package,) else []
        else:
            above = [it for it in top.parents if it.is_relative_to(settings.folder.absolute())]
            homes = [top, *settings.import_roots, *above, *self._project.roots]
            roots = [*homes, *(it / "src" for it in homes), folder]
        return roots if self._path.is_absolute() else [Path(os.path.relpath(it)) for it in roots]


def _member(holder: Meaning | None, names: Sequence[str]) -> Meaning | None:
    """Return a member of a member, which a class may have from a base."""
    for name in names:
        holders, found = [holder], None
        for known in holders:
            if found := member(known, name):
                break
            holders += [it for it in getattr(known, "bases", ()) if it not in holders]
        holder = None if isinstance(found, External) else found
    return holder
