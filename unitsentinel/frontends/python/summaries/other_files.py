"""What a checker is told of the callees in other files, so that it need not follow them."""

from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.summaries.effects import Summary
from unitsentinel.proof.result import Result


class OtherFiles:
    """This base class tells nothing, so the checker follows every callee."""

    def may_have_units(self, definition: Definition) -> bool | None:
        """Return whether any unit can reach it, or None if the checker must find that out."""
        return None

    def summary(self, callee: Definition) -> Summary | None:
        """Return its summary, or None if the checker must follow it."""
        return None

    def troubled(self, callee: Definition) -> list[Result | None]:
        """Return those of its and its callees' results that warn, and None for each that fails."""
        return []

    def by_names(self) -> "OtherFiles":
        """Return the same for a checker that takes each name to declare its unit."""
        return OtherFiles()
