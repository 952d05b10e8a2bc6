"""The stubs that come with the checker. Each is parsed when a name in its module is first used."""

import functools
from pathlib import Path

from unitsentinel.frontends.python.modules.project import INSTANCE, Project
from unitsentinel.frontends.python.modules.scopes import Definition, Meaning, Scope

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
    """Look up a name of a module, or a method such as `threading.Event().wait`."""
    home, _, name = dotted.rpartition(".")
    if home.endswith(INSTANCE):
        kind = shipped(home.removesuffix(INSTANCE))
        return kind.inner.own(name) if isinstance(kind, Definition) and kind.is_class else None
    return _module(home).own(name) if home in stub_files() else None


def instance_name(dotted: str) -> str | None:
    """Return the name of the objects of a stub's class. A subclass has only its base's methods."""
    kind = shipped(dotted)
    if not (isinstance(kind, Definition) and kind.is_class):
        return None
    base = next((it for it in kind.bases if isinstance(it, Definition)), kind)
    return f"{dotted.rpartition('.')[0]}.{base.own_name}{INSTANCE}"
