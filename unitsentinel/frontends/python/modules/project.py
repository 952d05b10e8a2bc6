"""The modules of the checked project, found by reading files."""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from unitsentinel.frontends.python.modules.disk import Disk
from unitsentinel.frontends.python.modules.scopes import External, Scope
from unitsentinel.frontends.python.modules.source import Parser, Source, parse_cell

LIBRARIES = (
    "unitsentinel",
    "numpy",
    "scipy",
    "pandas",
    "torch",
    "jax",
    "numba",
    "attr",
    "attrs",
    "pydantic",
)
_SAME_AS = {"typing_extensions": "typing", "cupy": "numpy", "attr": "attrs"}


Edits: TypeAlias = Mapping[tuple[str, int | None], str]
"""Maps a path and a cell's number to the text that is read in place of the stored one."""


def program_roots() -> list[Path]:
    """Return the folders in which the running program finds the user's own modules."""
    folders = (Path(it).absolute() for it in sys.path if isinstance(it, str))
    own = (it for it in folders if not {"site-packages", "dist-packages"} & {*it.parts})
    return [it for it in own if not it.is_relative_to(Path(os.__file__).parent)]


class ModuleFile(Scope):
    """The scope of a file or of a package's folder. It is empty if the file cannot be read."""

    is_runnable = True

    def __init__(self, project: Project, path: Path) -> None:
        is_folder = project.disk.is_folder(path)
        sources, self.errors = ([], []) if is_folder else project.parser.read(path, project.disk)
        imports = Finder(project, path / "__init__.py" if is_folder else path)
        super().__init__([(it, it.tree.body) for it in map(project.edited, sources)], imports)


class Project:
    """The modules that have been read, each of which is parsed only once."""

    def __init__(
        self, roots: Iterable[Path] = (), edits: Edits | None = None, parser: Parser | None = None
    ) -> None:
        self.roots, self._edits = list(roots), edits or {}
        self.disk, self.parser = Disk(), parser or Parser()
        self.cells: dict[tuple[str, str], Scope] = {}
        """Holds the cells of a running notebook, by name and text."""
        self._modules = weakref.WeakValueDictionary[str, ModuleFile]()
        self._kept: set[ModuleFile] = set()

    def edited(self, source: Source) -> Source:
        text = self._edits.get((source.path, source.cell))
        return source if text is None else parse_cell(text, source.path, source.cell)

    def module(self, path: Path, *, keep: bool = True) -> ModuleFile:
        """Return the module at a path. Without `keep`, it is forgotten once it is unused."""
        if self.disk.is_file(path / "__init__.py"):
            path /= "__init__.py"
        key = self.disk.real_path(path)
        module = self._modules[key] = self._modules.get(key) or ModuleFile(self, path)
        if keep:
            self._kept.add(module)
        return module


class Finder:
    """Resolves the imports of one file."""

    def __init__(self, project: Project, path: Path) -> None:
        self._project, self._path = project, path
        self._imported: dict[tuple[str, int], Scope | External] = {}

    def module(self, name: str, level: int = 0) -> Scope | External:
        if (name, level) not in self._imported:
            first, dot, rest = name.partition(".")
            first = _SAME_AS.get(first, first)
            folders: list[Path] = []
            if level:
                folders = [Path(os.path.normpath(self._path.joinpath(*[os.pardir] * level)))]
            elif first not in LIBRARIES and first not in sys.stdlib_module_names:
                folders = self._roots()
            scope = self._first([it.joinpath(*name.split(".")) for it in folders])
            self._imported[name, level] = scope or External("." * level + first + dot + rest)
        return self._imported[name, level]

    def submodule(self, name: str) -> Scope | None:
        return self._first([self._path.parent / name]) if self._path.stem == "__init__" else None

    def _first(self, stems: list[Path]) -> Scope | None:
        """Return the first module that exists. A folder with no `__init__.py` comes last."""
        files = (it for stem in stems for it in (stem / "__init__.py", Path(f"{stem}.py")))
        disk = self._project.disk
        path = next(filter(disk.is_file, files), None) or next(filter(disk.is_folder, stems), None)
        return self._project.module(path) if path else None

    def _roots(self) -> list[Path]:
        """Return the folders in which to look for an absolute import.

        They are the folder above the file's package, the project's folders, the `src` in each of
        those, and last the file's own folder.
        """
        folder = top = Path(os.path.abspath(self._path)).parent  # noqa: PTH100, as it drops `..`
        disk = self._project.disk
        while disk.is_file(top / "__init__.py") and top != top.parent:
            top = top.parent
        settings = disk.settings(folder)
        above = [it for it in top.parents if it.is_relative_to(settings.folder.absolute())]
        homes = [top, *settings.import_roots, *above, *self._project.roots]
        roots = [*homes, *(it / "src" for it in homes), folder]
        return roots if self._path.is_absolute() else [Path(os.path.relpath(it)) for it in roots]
