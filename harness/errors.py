"""Everything that the package raises on purpose."""


class HarnessError(Exception):
    """Bad input or output. The message names the file, the place and the cause."""


class StageError(HarnessError):
    """A stage was given an artifact that is missing or damaged, or cannot do its work."""


class HaltError(StageError):
    """The monitor's policy stopped the run."""
