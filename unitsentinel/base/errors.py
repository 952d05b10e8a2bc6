"""Everything that the package raises on purpose."""

_LONGEST_QUOTE = 80


class UnitSentinelError(Exception):
    """Bad input or output. The message names the place and the cause."""


class UnitError(UnitSentinelError, ValueError):
    """A unit is unknown, ambiguous or malformed, or a conversion is impossible."""


class GraphError(UnitSentinelError, ValueError):
    """A graph, or the formula that should become one, is malformed."""


class CertificateError(UnitSentinelError, ValueError):
    """A certificate is malformed, or was asked for without a verified result."""


class PlanError(UnitSentinelError, ValueError):
    """A plan or a stored comparison is malformed, or does not fit its graphs."""


class MismatchError(PlanError):
    """A plan is not the pinned one, or a graph or the registry is not the planned one."""


class FileError(UnitSentinelError):
    """A file cannot be read or written safely."""


def quote(thing: object) -> str:
    """Show a piece of input inside a message: escaped, and clipped when long."""
    shown = repr(thing[: _LONGEST_QUOTE + 1] if isinstance(thing, str) else thing)
    return shown if len(shown) <= _LONGEST_QUOTE else shown[:_LONGEST_QUOTE] + "…"
