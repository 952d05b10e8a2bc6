"""The limits of one verification, and the budget that enforces them."""

import time

import attrs

from unitsentinel.base.errors import UnitSentinelError, quote

MAX_LIMIT = 10**15
USUAL_WORK = 50_000_000
SPENT = ("deadline", "work-limit")
"""The reasons for `unknown` that a higher limit may lift."""
_STEPS_BETWEEN_CLOCKS = 2048
_SPARE = 10


def check_limit(_limits: object, field: "attrs.Attribute[int]", limit: object) -> None:
    if type(limit) is not int or not 0 < limit <= MAX_LIMIT:
        raise UnitSentinelError(
            f"{field.name} must be a whole number from 1 to {MAX_LIMIT:,}, not {quote(limit)}"
        )


@attrs.frozen(kw_only=True)
class Limits:
    """How long the solver may take. Past either limit the verdict is `unknown`."""

    timeout_ms: int = attrs.field(default=120_000, validator=check_limit)
    max_work: int = attrs.field(default=USUAL_WORK, validator=check_limit)
    """Work is measured in solver steps, which count the same on every machine."""

    def part(self, steps: int) -> "Limits":
        """Return the limits of a part of the work. Its `steps` grow as `max_work` is raised."""
        scaled = steps * max(self.max_work, USUAL_WORK) // USUAL_WORK
        return attrs.evolve(self, max_work=min(scaled, self.max_work))


class UndecidedError(Exception):
    """Ends a verification with the verdict `unknown`."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Budget:
    """Counts steps against the limits."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.restart()

    def restart(self) -> None:
        """Start again with all of the steps and all of the time."""
        self.spent, self._most = 0, self._limits.max_work
        self._deadline = time.monotonic() + self._limits.timeout_ms / 1000
        self._next_check = 0

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent >= self._next_check:
            self.check()

    @property
    def can_spare(self) -> bool:
        """Whether so little is spent that work which the verdict does not need may go on."""
        return self.spent * _SPARE < self._most

    def allow(self, steps: int) -> None:
        """Let the next piece of work take this many steps, whatever has been spent so far."""
        self._most = self.spent + min(steps, self._limits.max_work)

    def check(self) -> None:
        limits = self._limits
        if self.spent > self._most:
            raise UndecidedError("work-limit", f"no verdict within {limits.max_work:,} steps")
        if time.monotonic() > self._deadline:
            raise UndecidedError("deadline", f"no verdict within {limits.timeout_ms:,} ms")
        self._next_check = min(self.spent + _STEPS_BETWEEN_CLOCKS, self._most + 1)
