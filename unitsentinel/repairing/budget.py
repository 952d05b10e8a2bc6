"""The limits of one search for repairs."""

import time
from collections import Counter

import attrs

from unitsentinel.base.budgets import SPENT, Limits, UndecidedError, check_limit
from unitsentinel.proof.result import Result


@attrs.frozen(kw_only=True)
class RepairLimits:
    """Past any of them, the outcome is `indeterminate`."""

    max_sites: int = attrs.field(default=64, validator=check_limit)
    """Annotations that are relaxed."""
    max_candidates: int = attrs.field(default=64, validator=check_limit)
    """Replacements for them that are tried."""
    max_verifier_calls: int = attrs.field(default=512, validator=check_limit)
    max_work_items: int = attrs.field(default=100_000, validator=check_limit)
    """Constraints of the core, sites, candidates and places for a conversion, all together."""
    total_timeout_ms: int = attrs.field(default=120_000, validator=check_limit)


class SearchBudget:
    def __init__(self, limits: RepairLimits) -> None:
        self._limits, self._spent = limits, Counter[str]()
        self._deadline = time.monotonic() + limits.total_timeout_ms / 1000

    def spend(self, what: str, count: int = 1) -> None:
        self._spent[what] += count
        if self._spent[what] > (most := getattr(self._limits, f"max_{what}")):
            words = what.replace("_", " ")
            raise UndecidedError(
                f"max-{what.replace('_', '-')}", f"the limit of {most:,} on {words} is spent"
            )
        if what in ("sites", "candidates"):
            self.spend("work_items", count)

    def call(self) -> Limits:
        """Return the limits of the next verification."""
        self.spend("verifier_calls")
        if (left := int((self._deadline - time.monotonic()) * 1000)) < 1:
            raise UndecidedError(
                "deadline", f"no outcome within {self._limits.total_timeout_ms:,} ms"
            )
        return Limits(timeout_ms=left)


def decided(result: Result) -> Result:
    """A verification that a limit cut short must not count as a failure."""
    if result.reason in SPENT:
        raise UndecidedError(str(result.reason), result.message)
    return result
