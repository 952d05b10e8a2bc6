"""The lines of a data file, plain or gzipped, within limits."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Generator, Iterator
from importlib.resources.abc import Traversable

import charset_normalizer

from harness.data.units import is_first_edition
from harness.errors import HarnessError
from unitsentinel.base.files import cause_of

MAX_LINES = 2_000_000
MAX_LINE = 4 * 2**20
MAX_TEXT = 2 * 2**30

_CHUNK = 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ZIP, _GZIP = b"PK\3\4", b"\x1f\x8b"
_LINE = re.compile(r"(?!\Z)([^\n]*)\n?")
_LINE_ENDS = ("\r\r\n", "\r\n", "\r")


def read_lines(source: Traversable) -> Generator[str, None, None]:
    """Yield each line without its end, or the byte-order mark of a file that was joined on."""
    text = _with_newlines(_decoded(_content(source)))
    for number, match in enumerate(_LINE.finditer(text), 1):
        limit(number, match.end(1) - match.start(1), MAX_LINE, "characters in a row")
        limit(number, number, MAX_LINES, "rows")
        if "\0" in (line := match[1]):
            raise HarnessError(f"row {number}: not text; save the table as CSV")
        yield line.removeprefix("\ufeff")


def _decoded(data: bytes) -> str:
    if data.startswith(_ZIP):
        raise HarnessError(
            "not text, but an archive, such as a workbook or a .npz; "
            "save the table as CSV, or one array as .npy"
        )
    if is_first_edition():
        return data.decode("utf-8-sig", errors="replace")
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    if not readings:
        raise HarnessError("not text in UTF-8, UTF-16 or Windows-1252; save the table as CSV")
    # The library's `best` ranks by how much a text looks like prose, and can take `Ω` for `Î©`.
    return str(min(readings, key=lambda it: it.encoding == "cp1252"))


def _content(source: Traversable) -> bytes:
    try:
        with source.open("rb") as file:
            assert isinstance(file, io.BufferedReader)
            if os.fstat(file.fileno()).st_size > MAX_TEXT:
                raise HarnessError(f"over the limit of {MAX_TEXT:,} bytes")
            unzipped = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP else file
            if file.seekable():
                # Counting first refuses too large a file before any of it is held in memory.
                for _ in _chunks(unzipped):
                    pass
                unzipped.seek(0)
            return b"".join(_chunks(unzipped))
    except (OSError, EOFError, zlib.error) as error:
        raise HarnessError(f"cannot read: {cause_of(error)}") from None


def _chunks(file: io.BufferedIOBase) -> Iterator[bytes]:
    size = rows = 0
    while chunk := file.read(_CHUNK):
        size, rows = size + len(chunk), rows + chunk.count(b"\n")
        limit(rows + 1, size, MAX_TEXT, "bytes")
        limit(MAX_LINES + 1, rows, MAX_LINES, "rows")
        yield chunk


def _with_newlines(text: str) -> str:
    for end in _LINE_ENDS if "\r" in text else ():
        text = text.replace(end, "\n")
    return text


def limit(row: int, amount: int, most: int, what: str) -> None:
    if amount > most:
        raise HarnessError(f"row {row}: over the limit of {most:,} {what}")
