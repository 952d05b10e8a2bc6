"""What the normal forms of both sides share: their atoms, and what is known of each."""

from collections.abc import Collection, Sequence

from unitsentinel.base.budgets import Budget
from unitsentinel.comparing.polynomials import Polynomials, Sum
from unitsentinel.ir.expressions import Expr, Path, Sort


class Domain:
    """Unless it `has_nan`, one side takes only single values, which are never NaN."""

    def __init__(
        self,
        budget: Budget,
        inputs: Sequence[tuple[Path, Expr]],
        tested: Collection[Path],
        *,
        has_nan: bool,
    ) -> None:
        """`inputs` are those of both sides by their shared paths. Some are `tested` for NaN."""
        self.algebra, self.budget, self.has_nan = Polynomials(), budget, has_nan
        atoms = [(self.algebra.atom("input", path), it) for path, it in inputs]
        self.numbers = {atom for atom, it in atoms if it.sort is not Sort.OTHER}
        self.required = {atom for atom, it in atoms if it.is_required}
        self.optional = {self.algebra.atom("input", it) for it in tested} - self.required
        self.nan = Sum.of(self.algebra.atom("constant", "nan"))
        self.flags: set[int] = set()
        self.conjunctions: dict[int, tuple[Sum, ...]] = {}
        self.orders: dict[int, Sum] = {}
        """For each test that something is above zero, or at least zero: that something."""
        self.missing: dict[int, int] = {}
        """For each test that an atom is NaN: that atom."""
        self.absent: dict[int, int] = {}
        """The same for each test that a field is left out, which is one way to be missing."""
        self.unparsed: dict[Sum, Sum] = {}
        """For each time that is parsed from an input: that input, which may be one already."""
        self.has_excluded_nan = False
        """Whether a rule was used that holds only if a single value is never NaN."""

    def sources(self, value: Sum) -> set[int]:
        """Return the atoms that make a value NaN if they are."""
        atoms = [atom for atom, _ in value.terms]
        seen = set(atoms)
        for atom in atoms:
            self.budget.spend(1)
            atoms += [it for it in self.algebra.parts.get(atom, ()) if it not in seen]
            seen.update(self.algebra.parts.get(atom, ()))
        return seen
