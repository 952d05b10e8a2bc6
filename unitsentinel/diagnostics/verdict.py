"""A verdict as plain data, which is all that the renderers need of a `Result`."""

import enum
from collections.abc import Callable, Mapping
from typing import NamedTuple

import attrs

from unitsentinel.base.budgets import Limits
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics.findings import Finding, Note
from unitsentinel.graph.model import Graph
from unitsentinel.solver.explain import Explanation
from unitsentinel.solver.problem import Constraint
from unitsentinel.units.unit import Unit

MODULE_BODY = "<module>"
"""The name under which a module's own statements are checked."""


class Status(enum.StrEnum):
    VERIFIED = "verified"
    CONFLICT = "conflict"
    UNDERCONSTRAINED = "underconstrained"
    UNKNOWN = "unknown"

    def __repr__(self) -> str:
        return repr(self.value)

    def is_worse_than(self, other: "Status") -> bool:
        order = (Status.VERIFIED, Status.UNDERCONSTRAINED, Status.UNKNOWN, Status.CONFLICT)
        return order.index(self) > order.index(other)


class Quote(NamedTuple):
    """A value in its author's words."""

    name: str
    """Empty for a value without one."""
    text: str
    """The source that computes it. Empty for an input."""
    line: int


@attrs.frozen(kw_only=True, repr=False, eq=False)
class Verdict:
    status: Status
    message: str
    graph: Graph
    limits: Limits
    units: Mapping[str, Unit] = attrs.Factory(dict)
    """When verified: the unit of every value, by id."""
    core: tuple[str, ...] = ()
    """For a conflict: the sorted ids of constraints that cannot all hold."""
    core_minimal: bool | None = None
    """Whether it was shown, within the budget, that none of the core can be spared."""
    explanation: Mapping[str, str] = attrs.Factory(dict)
    """What each constraint of the core says, in graph order."""
    hint: str | None = None
    suggestions: tuple[str, ...] = ()
    """When underconstrained: the ids of the values to annotate."""
    reason: str | None = None
    """When unknown: a code for why."""
    assumptions: tuple[Note, ...] = ()
    warnings: tuple[Note, ...] = ()
    place: Place | None = None
    """For a function: where it is defined. Its name is the graph's id."""
    findings: tuple[Finding, ...] = ()
    """For a function: every independent conflict, or what is missing, and then each warning."""
    partial_units: Mapping[str, Unit] = attrs.Factory(dict)
    """For a conflict: the units that values have on the way to it, as far as they are known."""
    conflict: Explanation | None = None
    """For a conflict: the constraints of the core and the fault, as data."""
    out_of_range: str | None = None
    """When unknown because an inferred unit is past the limits: the id of that value."""
    quotes: Mapping[str, Quote] = attrs.Factory(dict)
    """For Python source: how the author wrote each value, by id."""
    source_digest: Callable[[], str] | None = None
    """For Python source: gives the digest of all that was read, which only an edit changes."""
    needs_proof: bool = True
    """Whether any verdict but `verified` fails a check. Otherwise only a conflict does."""

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        """The members of the core, in graph order."""
        return self.conflict.core if self.conflict else ()

    @property
    def is_held(self) -> bool:
        """Whether its findings count in a check. Those of code that needs no proof may not."""
        return self.needs_proof or self.status in (Status.VERIFIED, Status.CONFLICT)

    def fails(self, *, strict: bool) -> bool:
        """Return whether it makes a check fail. With `strict`, a warning does too.

        A finding that a comment ignores, or that the baseline accepts, fails nothing.
        """
        if strict and any(it.level == "warning" and not it.is_silenced for it in self.findings):
            return True
        if self.status is Status.VERIFIED or not self.is_held:
            return False
        causes = [finding for finding in self.findings if finding.level != "warning"]
        return not (causes and all(finding.is_silenced for finding in causes))

    def __bool__(self) -> bool:
        return self.status is Status.VERIFIED
