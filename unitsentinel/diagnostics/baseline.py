"""The file `unitsentinel-baseline.json`: each function's verdict and accepted findings."""

import json
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from unitsentinel.base.canonical import expect, fields, texts
from unitsentinel.base.errors import FileError, quote
from unitsentinel.base.files import read_file, replace_file
from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.diagnostics.verdict import Status

FILE_NAME = "unitsentinel-baseline.json"
SCHEMA = "unitsentinel.baseline/v1"
MAX_BYTES = 64 * 2**20
MAX_ENTRIES = 250_000

_MEND = (
    "restore the file from version control (after a merge, from either side) or delete it, "
    "and then run `unitsentinel baseline`"
)
_SPLIT = "give each part of the project its own `[tool.unitsentinel]`, and so its own baseline"


class Entry(NamedTuple):
    """What a baseline holds of one function, module body or model."""

    verdict: Status
    findings: tuple[str, ...] = ()
    """One line for each, in sorted order. Two findings that are alike have two lines."""
    units: Mapping[str, str] = MappingProxyType({})
    """If it is verified: the SI unit of each parameter and result."""
    optional: bool = False
    """If it is not proved: whether it needed no proof, as it had no `Annotated` unit."""


Entries: TypeAlias = Mapping[tuple[str, str], Entry]
"""Keyed by a file's path from the baseline's folder, and a name in that file."""


def read_baseline(path: Path) -> Entries:
    try:
        root = expect(loads(read_file(path, MAX_BYTES, follow_links=True)), dict, "top level")
        if (schema := expect(root.get("schema"), str, "schema")) != SCHEMA:
            message = f"schema: expected {SCHEMA!r}, found {quote(schema)}"
            if schema.startswith(SCHEMA.removesuffix("1")):
                raise FileError(f"{path}: {message}; upgrade unitsentinel to read it")
            raise DocumentError(message)
        files = expect(fields(root, {"schema", "files"}, "top level")["files"], dict, "files")
        if (
            sum(len(it) if isinstance(it, dict) and it else 1 for it in files.values())
            > MAX_ENTRIES
        ):
            raise FileError(f"{path}: over the limit of {MAX_ENTRIES:,} functions; {_SPLIT}")
        return {
            (file, name): _entry(entry, f"{quote(file)}: {quote(name)}")
            for file, entries in zip(map(_checked_path, files), files.values(), strict=True)
            for name, entry in expect(entries, dict, quote(file)).items()
        }
    except DocumentError as error:
        raise FileError(f"{path}: {error}; to start again, {_MEND}") from None


def _checked_path(file: str) -> str:
    path = PurePosixPath(file)
    is_below = not path.is_absolute() and ".." not in path.parts
    if not is_below or path.as_posix() != file or "\0" in file:
        raise DocumentError(f"{quote(file)}: expected a path below this folder, such as 'src/a.py'")
    return file


def _entry(written: object, place: str) -> Entry:
    given = written if isinstance(written, dict) else {"verdict": written}
    record = fields(
        {"findings": [], "units": {}, "optional": False} | given, set(Entry._fields), place
    )
    if (verdict := expect(record["verdict"], str, place)) not in list(Status):
        raise DocumentError(f"{place}: expected one of {', '.join(Status)}, found {quote(verdict)}")
    units = {
        name: expect(unit, str, f"{place}: units: {quote(name)}")
        for name, unit in expect(record["units"], dict, f"{place}: units").items()
    }
    findings = texts(record["findings"], f"{place}: findings")
    is_optional = expect(record["optional"], bool, f"{place}: optional")
    return Entry(Status(verdict), tuple(sorted(findings)), units, is_optional)


def write_baseline(path: Path, entries: Entries) -> None:
    """Write sorted entries with a line for each finding, so that a diff shows just what changed."""
    files: dict[str, dict[str, object]] = {}
    for (file, name), entry in sorted(entries.items()):
        parts = {key: it for key, it in entry._asdict().items() if it}
        files.setdefault(file, {})[name] = parts if len(parts) > 1 else entry.verdict
    text = json.dumps({"schema": SCHEMA, "files": files}, indent=2, ensure_ascii=False)
    data = f"{text}\n".encode(errors="backslashreplace")
    if len(data) > MAX_BYTES or len(entries) > MAX_ENTRIES:
        raise FileError(
            f"{path}: not written, as it would be over the limit of {MAX_BYTES:,} bytes or "
            f"{MAX_ENTRIES:,} functions; {_SPLIT}"
        )
    replace_file(path, data)
