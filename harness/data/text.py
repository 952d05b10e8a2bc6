"""The lines of a data file, plain or gzipped, within limits.

A file is read through once to check its size and find its encoding, and then again for its lines.
It is never held in memory whole.
"""

import codecs
import contextlib
import gzip
import io
import os
import tempfile
import zlib
from collections.abc import Generator, Iterable, Iterator
from importlib.resources.abc import Traversable
from typing import IO, TypeAlias

from harness.data.units import is_first_edition
from harness.errors import HarnessError
from unitsentinel.base.files import cause_of

MAX_LINES = 2_000_000
MAX_LINE = 4 * 2**20
MAX_TEXT = 2 * 2**30

_CHUNK, _MOST_SPOOLED = 2**20, 2**26
_ZIP, _GZIP = b"PK\3\4", b"\x1f\x8b"
_LINE_ENDS = ("\r\r\n", "\r\n", "\r")

_File: TypeAlias = IO[bytes] | gzip.GzipFile


def read_lines(source: Traversable) -> Generator[str, None, None]:
    """Yield each line without its end, or the byte-order mark of a file that was joined on."""
    try:
        with _seekable(source) as file:
            for number, line in _lines(_decoded(file, _encoding(file))):
                limit(number, number, MAX_LINES, "rows")
                if "\0" in line:
                    raise HarnessError(f"row {number}: not text; save the table as CSV")
                yield line.removeprefix("\ufeff")
    except (OSError, EOFError, zlib.error) as error:
        raise HarnessError(f"cannot read: {cause_of(error)}") from None


@contextlib.contextmanager
def _seekable(source: Traversable) -> Iterator[_File]:
    """Open a file, and unzip it. A pipe cannot be read twice, so it is copied."""
    with source.open("rb") as file:
        assert isinstance(file, io.BufferedReader)
        if os.fstat(file.fileno()).st_size > MAX_TEXT:
            raise HarnessError(f"over the limit of {MAX_TEXT:,} bytes")
        unzipped: _File = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP else file
        if file.seekable():
            yield unzipped
            return
        with tempfile.SpooledTemporaryFile(_MOST_SPOOLED) as copy:
            for chunk in _chunks(unzipped):
                copy.write(chunk)
            yield copy


def _chunks(file: _File) -> Iterator[bytes]:
    size = rows = 0
    while chunk := file.read(_CHUNK):
        size, rows = size + len(chunk), rows + chunk.count(b"\n")
        limit(rows + 1, size, MAX_TEXT, "bytes")
        limit(MAX_LINES + 1, rows, MAX_LINES, "rows")
        yield chunk


def _encoding(file: _File) -> str:
    """Return the first encoding in which the whole file is valid. UTF-16 needs its mark."""
    file.seek(0)
    start = file.read(len(_ZIP))
    if start == _ZIP:
        raise HarnessError(
            "not text, but an archive, such as a workbook or a .npz; "
            "save the table as CSV, or one array as .npy"
        )
    is_marked = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16" if is_marked and not is_first_edition() else "utf-8-sig", "cp1252"):
        with contextlib.suppress(UnicodeError):
            for _ in _decoded(file, encoding):
                pass
            return encoding
    raise HarnessError("not text in UTF-8, UTF-16 or Windows-1252; save the table as CSV")


def _decoded(file: _File, encoding: str) -> Iterator[str]:
    file.seek(0)
    return codecs.iterdecode(_chunks(file), encoding, "replace" if is_first_edition() else "strict")


def _lines(texts: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines of a text that comes in pieces."""
    number, rest = 1, ""
    for piece in texts:
        text = rest + piece
        # The last few carriage returns may turn out to be the start of one line end.
        cut = max(len(text.rstrip("\r")), len(text) - 3)
        *lines, unfinished = _with_newlines(text[:cut]).split("\n")
        for line in lines:
            limit(number, len(line), MAX_LINE, "characters in a row")
            yield number, line
            number += 1
        limit(number, len(unfinished), MAX_LINE, "characters in a row")
        rest = unfinished + text[cut:]
    if rest:
        yield from enumerate(_with_newlines(rest).removesuffix("\n").split("\n"), number)


def _with_newlines(text: str) -> str:
    for end in _LINE_ENDS if "\r" in text else ():
        text = text.replace(end, "\n")
    return text


def limit(row: int, amount: int, most: int, what: str) -> None:
    if amount > most:
        raise HarnessError(f"row {row}: over the limit of {most:,} {what}")
