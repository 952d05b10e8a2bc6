"""Signs that a run would give a wrong model. Each stops the run until a person settles it."""

import attrs

CHECKS = ("baseline", "error", "order", "overlap", "scaler", "thresholds", "totals", "units")
"""The checks that rest on evidence and not on proof, so that `--accept` can overrule them."""


@attrs.frozen
class Doubt:
    finding: str
    remedy: str
    check: str | None = None
    """Which of `CHECKS` found it. Without one, only the remedy settles it."""

    def __str__(self) -> str:
        overrule = f". If it is right as it is, give `--accept {self.check}`" if self.check else ""
        return f"{self.finding}; {self.remedy}{overrule}"
