"""One call of a library function, as a rule sees it."""

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeAlias

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.columns import operand, raises
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Callback,
    Columns,
    Function,
    Lazy,
    Value,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import operators
from unitsentinel.frontends.python.semantics.arrays import library_of
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, no_rule
from unitsentinel.frontends.python.semantics.indexing import get_item
from unitsentinel.frontends.python.semantics.iteration import entries
from unitsentinel.frontends.python.semantics.unmodelled import reachable
from unitsentinel.ir.arithmetic import TALLY
from unitsentinel.ir.origins import is_measured, is_shifted, may_have_unit
from unitsentinel.ir.values import Attribute, Number, Op, Unknown
from unitsentinel.units.unit import Unit

_FIRST = ("a", "x", "input", "data", "arr", "array", "m", "x1", "ary", "object", "tensor")


class Call:
    """A rule takes the arguments that it understands. Any left over make the result unknown.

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
        self.counts: list[Value] = []
        """The arguments that have been required to be counts."""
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

    def skip(self) -> None:
        """Take the remaining positional arguments, as options that have no bearing on units."""
        self.args = [it for it in self.args if not self.is_option(it)]

    def skip_keywords(self, *, besides: Collection[str] = ()) -> None:
        """Take the remaining keywords in the same way."""
        words = self.keywords.items()
        self.keywords = {key: it for key, it in words if key in besides or not self.is_option(it)}

    def is_option(self, value: Value) -> bool:
        """Return whether it can be an option: a function cannot, and its numbers must be plain."""
        parts = list(reachable(self.run, [value], self.site))
        if any(isinstance(it, Function | Callback | Lazy) for it in parts):
            return False
        doubt = Unknown(Reason.UNMODELLED_CALL, self.site)
        for op in (it for it in parts if isinstance(it, Op) and is_measured(it)):
            if value not in self.counts:
                self.draft.op("function", (op,), self.site, TALLY).doubt = doubt
        return True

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
        return operators.condition(self.run, self.site)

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
        node, number = self.node_of(value), self.flat(self.run.load(value or NONE, self.site))
        if isinstance(number, Number) or raises([number]):
            return
        if not isinstance(number, Op) or may_have_unit(number):
            site = self.frame.at(node) if node else self.site
            self.draft.declared(operand(number, site), unit, f"{self.bare}({name})", site)

    def is_shifted(self, value: Value | None) -> bool:
        """Return whether an argument may be computed from a temperature in °C or °F."""
        if isinstance(value, Columns):
            return any(map(self.is_shifted, value.items.values()))
        return isinstance(value, Op) and is_shifted(value)

    def require_true_zero(self, value: Value | None) -> None:
        """Refuse a reading in °C or °F where only ratios have a meaning, as among weights."""
        if self.is_shifted(value):
            self.apply("abs", [value])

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
