"""One call of a library function, as a rule sees it."""

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.columns import operand, raises
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Callback,
    Class,
    Columns,
    Function,
    Lazy,
    Value,
    integer,
    key_of,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import operators, relations
from unitsentinel.frontends.python.semantics.arrays import library_of
from unitsentinel.frontends.python.semantics.counts import is_numbering
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, no_rule
from unitsentinel.frontends.python.semantics.indexing import get_item
from unitsentinel.frontends.python.semantics.iteration import entries
from unitsentinel.frontends.python.semantics.unmodelled import reachable
from unitsentinel.ir.arithmetic import TALLY
from unitsentinel.ir.origins import is_measured, is_shifted, may_have_unit
from unitsentinel.ir.values import Attribute, Nature, Number, Op, Unknown
from unitsentinel.units.unit import Unit

_FIRST = ("a", "x", "input", "data", "arr", "array", "m", "x1", "ary", "object", "tensor")


class NotFollowedError(Exception):
    """A rule cannot tell what the call does, so it is treated as a call without a rule."""


class Call:
    """A rule takes the arguments that it understands. Any left over make the result unknown.

    A quantity that a rule takes and then drops must be plain, unless the rule `disregards` it.

    A rule that only computes gets its arguments loaded, and its result is put on the heap for it.
    A rule for containers and objects gets them as they are, since it must keep their identity.
    """

    def __init__(
        self, frame: Frame, name: str, arguments: Arguments, site: At, *, loads: bool
    ) -> None:
        self.frame, self.name, self.site = frame, name, site
        self.run, self.draft, self.table = frame.run, frame.run.draft, frame.run.table
        self.heap, self.snapshot, self._loads = frame.run.heap, frame.run.snapshot(site), loads
        self.args = [self.snapshot.load(it) if loads else it for it in arguments.args]
        self.keywords = {
            key: self.snapshot.load(it) if loads else it for key, it in arguments.keywords.items()
        }
        given: dict[int | str, Value] = {**dict(enumerate(self.args))}
        given.update(self.keywords.items())
        self._nodes = {
            id(given[key]): node for key, node in arguments.nodes.items() if key in given
        }
        self.settled: list[Value] = []
        """The arguments whose units need no further check, though no result depends on them."""
        self.may_move_columns = False
        """Whether an option that no rule took may change the axes of the result."""
        self.library = library_of(self.args[0]) if self.is_method else name.partition(".")[0]
        """The library of the function, or of the method's object. It is empty if not known."""

    @property
    def is_method(self) -> bool:
        return self.name.startswith(".")

    @property
    def bare(self) -> str:
        return self.name.rpartition(".")[2]

    def take(self, *keywords: str) -> Value | None:
        """Return the next positional argument, or else the one of these keywords that is given.

        An argument that is None counts as one that is left out.
        """
        if not self.args:
            return self.option(*keywords)
        value = self.args.pop(0)
        return None if value is NONE else value

    def take_plain(self, *keywords: str) -> Value | None:
        """Take an argument that has no bearing on the result's unit, and must have none itself."""
        value = self.take(*keywords)
        if isinstance(value, Op) and is_measured(value):
            self.require_unit(value, self.draft.one, keywords[0])
        return value

    def first(self, *keywords: str) -> Value:
        """Take an argument that the function cannot do without."""
        return self.args.pop(0) if self.args else self.option(*keywords, *_FIRST) or self.unknown()

    def option(self, *keywords: str) -> Value | None:
        value = next((self.keywords.pop(it) for it in keywords if it in self.keywords), None)
        return None if value is NONE else value

    def rest(self) -> list[Value]:
        values, self.args = self.args, []
        return values

    def all_keywords(self) -> dict[str, Value]:
        values, self.keywords = self.keywords, {}
        return values

    def flag(self, keyword: str, *, default: bool) -> bool:
        """Take an option that is true or false, which must be known."""
        given = self.option(keyword)
        if given is not None and integer(given) is None:
            raise NotFollowedError
        return default if given is None else bool(integer(given))

    def across_columns(self) -> bool:
        """Take the `axis` of a table's method, which must be known to be its rows or columns."""
        axis = key_of(self.option("axis") or Number(0.0))
        if axis not in (0, 1, "index", "rows", "columns"):
            raise NotFollowedError
        return axis in (1, "columns")

    def skip(self, most: int | None = None) -> None:
        """Take the next positional arguments, as options that have no bearing on units."""
        skipped = self.args[:most]
        self.args[: len(skipped)] = [it for it in skipped if not self.is_option(it)]

    def skip_keywords(self, names: str) -> None:
        """Take in the same way those of the keywords that are among these words."""
        known = names.split() if self.keywords else ()
        for name in [it for it in self.keywords if it in known]:
            if self.is_option(self.keywords[name]):
                del self.keywords[name]

    def is_option(self, value: Value) -> bool:
        """Return whether it can be an option: a function cannot, and its numbers must be plain."""
        parts = list(reachable(self.run, [value], self.site))
        if any(isinstance(it, Function | Callback | Class | Lazy) for it in parts):
            return False
        self.require_plain(value, parts)
        return True

    def require_plain(self, argument: Value, parts: Iterable[Value]) -> None:
        """Make the verdict `unknown` if any of these parts of an argument has a unit."""
        if argument in self.settled:
            return
        self.settled.append(argument)
        doubt = Unknown(Reason.UNMODELLED_CALL, self.site)
        for part in parts:
            if isinstance(part, Op) and is_measured(part):
                self.draft.op("function", (part,), self.site, TALLY).doubt = doubt
            elif isinstance(part, Unknown) and part.has_quantity:
                self.run.unmodelled.append(doubt)

    def disregard(self, *values: Value | None) -> None:
        """Note that these arguments need no further check, as the model of a shape needs none."""
        self.settled += filter(None, values)

    def require_weights(self, weights: Value | None) -> None:
        """Weights may have any one unit that has a true zero, since only their ratios matter."""
        if weights is not None:
            self.disregard(weights)
            relations.require_agreement(self.run, self.flat(weights), self.site)
            self.require_true_zero(weights)

    def node_of(self, value: Value | None) -> ast.AST | None:
        return self._nodes.get(id(value))

    def at(self, *operands: Value | None) -> At:
        return At(self.site.source, self.site.node, tuple(map(self.node_of, operands)))

    def unknown(self) -> Unknown:
        return no_rule(self.site)

    def opaque(self) -> Unknown:
        """Return a result that is not followed, of a call whose arguments the rule has checked."""
        return no_rule(self.at())

    def has_given_up(self, result: Value) -> bool:
        """Return whether the result says that the rule does not fit this call."""
        is_own = isinstance(result, Unknown) and result.site is self.site
        return is_own and getattr(result, "reason", None) in (Reason.NO_RULE, Reason.WHICH_LIBRARY)

    def plain(self) -> Op:
        return relations.condition(self.run, self.site)

    def apply(
        self, operation: str, values: Sequence[Value | None], attribute: Attribute = None
    ) -> Value:
        """Apply an operation of the graph, column by column."""
        return self.table.apply(
            operation, [it or self.unknown() for it in values], self.at(*values), attribute
        )

    def binary(self, operation: str, left: Value | None, right: Value | None) -> Value:
        site = self.at(left, right)
        pair = [it or self.unknown() for it in (left, right)]
        return self.table.each(
            lambda a, b: operators.binary(self.run, operation, a, b, site), pair, site
        )

    def flat(self, value: Value | None) -> Value:
        """Return any one of the numbers in an argument. One that is left out is None."""
        return self.table.flat(value or NONE, self.site)

    def uniform(self, value: Value | None) -> Value:
        """Return the one unit of an argument's columns, for a rule that loses track of them."""
        return self.table.uniform(value or NONE, self.site)

    def array(self, value: Value) -> Value:
        """Return a copy that is known to hold many numbers."""
        if isinstance(value, Columns):
            return value.map(self.array)
        if isinstance(value, Op):
            value = self.draft.copy(value, self.site)
            value.scalar = False
        return value

    def require_unit(self, value: Value | None, unit: Unit, name: str) -> None:
        """Hold an argument to a unit. Bare numbers and counts, as in `2**attempt`, fit any."""
        self.disregard(value)
        node, number = self.node_of(value), self.flat(self.run.load(value or NONE, self.site))
        site, name = self.frame.at(node) if node else self.site, f"{self.bare}({name})"
        if is_numbering(number):
            # Steps of one take the unit, so that a lint can look for a step that they lack.
            steps = self.draft.term(Number(None, nature=Nature.STEPS), site)
            self.draft.declared(steps, unit, name, site)
        elif not (isinstance(number, Number) or raises([number])) and (
            not isinstance(number, Op) or may_have_unit(number)
        ):
            self.draft.declared(operand(number, site), unit, name, site)

    def is_shifted(self, value: Value | None) -> bool:
        """Return whether an argument may be computed from a temperature in °C or °F."""
        if isinstance(value, Columns):
            return any(map(self.is_shifted, value.items.values()))
        return isinstance(value, Op) and is_shifted(value)

    def require_true_zero(self, value: Value | None) -> None:
        """Refuse a reading in °C or °F where only ratios have a meaning, as among weights."""
        if self.is_shifted(value):
            self.apply("abs", [value])

    def integrand(self, value: Value) -> Value:
        """An integral of °C has no unit, but is no conflict: it may be on its way to a mean."""
        if not self.is_shifted(value):
            return value
        with self.run.doubting(self.opaque()):
            return self.apply("abs", [value])

    def item(self, holder: Value, index: Value) -> Value:
        return self.snapshot.load(get_item(self.frame, holder, index, self.site))

    def entries(self, value: Value | None) -> list[Value] | None:
        return entries(self.frame, value or NONE, self.site)

    def invoke(
        self,
        function: Value | None,
        args: Sequence[Value],
        keywords: Mapping[str, Value] | None = None,
    ) -> Value:
        """Call a function that the library was given."""
        self.disregard(function, *args, *(keywords or {}).values())
        if self._loads:
            args = [self._stored(it) for it in args]
            keywords = {key: self._stored(it) for key, it in (keywords or {}).items()}
        given = Arguments(args, keywords or {})
        result = self.run.interpreter.call(self.frame, function or self.unknown(), given, self.site)
        return self.run.load(result, self.site) if self._loads else result

    def _stored(self, value: Value) -> Value:
        is_single = isinstance(value, Number) or (isinstance(value, Op) and value.scalar)
        return value if is_single else self.snapshot.shared(value, is_array=False)


Rule: TypeAlias = Callable[[Call], Value]


def by_name(rows: Sequence[tuple[Rule, str]]) -> dict[str, Rule]:
    """Return a table of rules, from rows that each list the names of one rule."""
    return {name: rule for rule, names in rows for name in names.split()}
