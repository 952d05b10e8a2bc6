"""Rules for the paths of files, so that it is known which model a loader is given."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePath

from unitsentinel.frontends.python.domain.values import Text, Value, key_of
from unitsentinel.frontends.python.modules.disk import Disk
from unitsentinel.frontends.python.semantics.frames import Arguments
from unitsentinel.frontends.python.semantics.texts import spelling

_JOINING = frozenset(
    """
    pathlib.Path pathlib.PurePath pathlib.PosixPath pathlib.WindowsPath os.path.join os.fspath
    .joinpath
    """.split()
)
_KEEPING = frozenset(
    "os.path.abspath os.path.normpath .absolute .as_posix .read_bytes .read".split()
)
_RESOLVING = ("os.path.realpath", ".resolve")
_OPENING = ("builtins.open", "io.open", "gzip.open", ".open")
_RENAMING = {".with_name": PurePath.with_name, ".with_suffix": PurePath.with_suffix}
NAMES = frozenset(
    (*_JOINING, *_KEEPING, *_RESOLVING, *_OPENING, *_RENAMING, "os.path.dirname", "builtins.str")
)


def known_path(name: str, arguments: Arguments, disk: Disk) -> Text | None:
    """Return the path or the open file that a call gives, if all of its parts are known."""
    first = arguments.args[0] if arguments.args else None
    needs_path = name.startswith(".") or name == "builtins.str"
    if not isinstance(first, Text) or (needs_path and first.path is None):
        return None
    if name in _OPENING:
        mode = key_of((*arguments.args[1:], arguments.keywords.get("mode"))[0])
        path = spelling(first) if mode in ("rb", "wb") else None
    else:
        path = None if arguments.keywords else _computed(name, arguments.args, disk)
    return None if path is None else Text(path=path)


def _computed(name: str, given: Sequence[Value], disk: Disk) -> str | None:
    parts = [it for it in map(spelling, given) if it is not None]
    if len(parts) < len(given) or any("\0" in it for it in parts):
        return None
    if name in _JOINING:
        return str(PurePath(*parts))
    if name in _RENAMING and len(parts) == 2:
        try:
            return str(_RENAMING[name](PurePath(parts[0]), parts[1]))
        except ValueError:
            return None
    if parts[1:]:
        return None
    if name == "os.path.dirname":
        return os.path.dirname(parts[0])  # noqa: PTH120, as it is that function's rule
    if name in _RESOLVING and PurePath(parts[0]).is_absolute():
        return disk.real_path(Path(parts[0]))
    return parts[0]
