"""How a command ends: its exit code, and what it prints."""

import enum
import os
import sys
from collections.abc import Iterable, Sequence

from unitsentinel.errors import FileError
from unitsentinel.report.terminal import as_text
from unitsentinel.result import Result


class Exit(enum.IntEnum):
    OK = 0
    CONFLICT = 1
    UNDERCONSTRAINED = 2
    UNKNOWN = 3
    BAD_INPUT = 4
    MISMATCH = 5
    ABSTAINED = 6
    USAGE = 64
    INTERNAL = 70
    INTERRUPTED = 130


EXIT_OF = {
    "verified": Exit.OK,
    "reproduced": Exit.OK,
    "conflict": Exit.CONFLICT,
    "underconstrained": Exit.UNDERCONSTRAINED,
    "unknown": Exit.UNKNOWN,
    "mismatch": Exit.MISMATCH,
    "compatible": Exit.OK,
    "drift": Exit.MISMATCH,
    "indeterminate": Exit.UNKNOWN,
    "proposed": Exit.OK,
    "abstained": Exit.ABSTAINED,
}


class Finished(BaseException):
    """Carries a command's exit code past typer, which has its own use for 1 and 2."""

    def __init__(self, code: Exit) -> None:
        self.code = code


def exit_of(results: Sequence[Result], *, strict: bool) -> Exit:
    """The worst of the verdicts."""
    codes = {Exit.CONFLICT if strict and it.warnings else EXIT_OF[it.status] for it in results}
    worst_first = (Exit.CONFLICT, Exit.UNKNOWN, Exit.UNDERCONSTRAINED)
    return next((it for it in worst_first if it in codes), Exit.OK)


def fail(code: Exit, message: str) -> Exit:
    print(as_text([f"error: {message}"]), file=sys.stderr)
    return code


def report(content: bytes | Iterable[str], end: bytes = b"\n") -> None:
    """Print JSON bytes, or lines of text, to stdout."""
    try:
        if isinstance(content, bytes):
            sys.stdout.buffer.write(content + end)
        else:
            print(as_text(content))
        sys.stdout.flush()
    except OSError as error:
        # Python flushes again at exit, and would report the same failure with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise FileError(f"stdout: cannot write: {error.strerror}") from None
