"""The stubs that come with the checker. Each is parsed when a name in its module is first used."""

import functools
from pathlib import Path

from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.scopes import Meaning, Scope

_FOLDER = Path(__file__).parents[2] / "stubs"


@functools.cache
def stub_files() -> dict[str, Path]:
    """Return the file of each module, by its dotted name."""
    files = sorted(_FOLDER.rglob("*.pyi"))
    names = (".".join(it.relative_to(_FOLDER).with_suffix("").parts) for it in files)
    return {name.removesuffix(".__init__"): it for name, it in zip(names, files, strict=True)}


@functools.cache
def _module(name: str) -> Scope:
    return Project().module(stub_files()[name], is_outside=True)


def shipped(dotted: str) -> Meaning | None:
    home, _, name = dotted.rpartition(".")
    return _module(home).own(name) if home in stub_files() else None
