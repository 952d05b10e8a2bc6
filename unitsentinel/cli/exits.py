"""How a command ends: its exit code, and what it prints."""

import enum
import os
import sys
from collections.abc import Iterable

from unitsentinel.errors import FileError
from unitsentinel.report.terminal import as_text


class Exit(enum.IntEnum):
    OK = 0
    CONFLICT = 1
    UNDERCONSTRAINED = 2
    UNKNOWN = 3
    BAD_INPUT = 4
    MISMATCH = 5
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
}


class Finished(BaseException):
    """Carries a command's exit code past typer, which has its own use for 1 and 2."""

    def __init__(self, code: Exit) -> None:
        self.code = code


def fail(code: Exit, message: str) -> Exit:
    print(as_text([f"error: {message}"]), file=sys.stderr)
    return code


def report(content: bytes | Iterable[str]) -> None:
    """Print JSON bytes, or lines of text, to stdout."""
    try:
        if isinstance(content, bytes):
            sys.stdout.buffer.write(content + b"\n")
        else:
            print(as_text(content))
        sys.stdout.flush()
    except OSError as error:
        # Python flushes again at exit, and would report the same failure with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise FileError(f"stdout: cannot write: {error.strerror}") from None
