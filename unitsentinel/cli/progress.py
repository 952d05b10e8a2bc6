"""A line that counts the files of a long check, on a terminal only."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_QUIET_SECONDS = 0.5


@contextlib.contextmanager
def progress_line() -> Iterator[Callable[[int, int], None] | None]:
    """Yield what to call with the files done and their total. The line is wiped at the end."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    start, shown = time.monotonic(), ""

    def show(text: str) -> None:
        nonlocal shown
        with contextlib.suppress(OSError):
            print(f"\r{text:<{len(shown)}}\r", end="", file=sys.stderr, flush=True)
        shown = text

    def count(done: int, total: int) -> None:
        if time.monotonic() - start >= _QUIET_SECONDS:
            show(f"checking: {done:,} of {total:,} files")

    try:
        yield count
    finally:
        if shown:
            show("")
