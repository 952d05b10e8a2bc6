"""Everything that the package raises on purpose."""

import contextlib
from collections.abc import Iterator


class HarnessError(Exception):
    """Bad input or output. The message names the file, the place and the cause."""


class StageError(HarnessError):
    """A stage was given an artifact that is missing or damaged, or cannot do its work."""


class HaltError(StageError):
    """The monitor's policy stopped the run."""


@contextlib.contextmanager
def about(place: object) -> Iterator[None]:
    """Start the message of any `HarnessError` with a place, such as a file or a column."""
    try:
        yield
    except HarnessError as error:
        raise HarnessError(f"{place}: {error}") from None
