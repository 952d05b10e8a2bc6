"""The text of a data file, plain or gzipped, within limits."""

import contextlib
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from importlib.resources.abc import Traversable

from harness.errors import HarnessError

MAX_LINES = 2_000_000
MAX_LINE = 4 * 2**20
MAX_TEXT = 2 * 2**30


@contextlib.contextmanager
def lines_of(source: Traversable) -> Iterator[Iterator[str]]:
    """Its lines. An error raised while they are read gets the file's name."""
    try:
        with source.open("rb") as file:
            assert isinstance(file, io.BufferedReader)
            if os.fstat(file.fileno()).st_size > MAX_TEXT:
                raise HarnessError(f"over the limit of {MAX_TEXT:,} bytes")
            unzipped = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            if file.seekable():
                _measure(unzipped)
            with io.TextIOWrapper(unzipped, encoding="utf-8-sig", errors="replace") as text:
                yield _lines(text)
    except HarnessError as error:
        raise HarnessError(f"{source}: {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise HarnessError(f"{source}: cannot read: {cause.lower()}") from None


def _measure(file: io.BufferedIOBase) -> None:
    """Counting is far quicker than parsing, so too much is refused before any is parsed."""
    size = rows = 0
    while chunk := file.read(2**20):
        size, rows = size + len(chunk), rows + chunk.count(b"\n")
        limit(rows + 1, size, MAX_TEXT, "characters")
        limit(MAX_LINES + 1, rows, MAX_LINES, "rows")
    file.seek(0)


def _lines(text: io.TextIOBase) -> Iterator[str]:
    size = 0
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
        size += len(line)
        limit(number, len(line), MAX_LINE, "characters in a row")
        limit(number, size, MAX_TEXT, "characters")
        limit(number, number, MAX_LINES, "rows")
        if "\0" in line:
            raise HarnessError(f"row {number}: not UTF-8 text; save the file as CSV UTF-8")
        yield line


def limit(row: int, found: int, most: int, what: str) -> None:
    if found > most:
        raise HarnessError(f"row {row}: over the limit of {most:,} {what}")
