"""Polars' expressions, which are worked out when a table is given one."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Choice,
    Columns,
    Duration,
    Method,
    Text,
    Value,
    has_layout,
    is_inferred,
    key_of,
    sequence,
)
from unitsentinel.frontends.python.library import elementwise, selection
from unitsentinel.frontends.python.library.call import Call, NotFollowedError
from unitsentinel.frontends.python.library.polars_series import METHODS
from unitsentinel.frontends.python.library.reductions import reduced
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import operators, relations
from unitsentinel.frontends.python.semantics.arithmetic import RELATIONS
from unitsentinel.frontends.python.semantics.arrays import count
from unitsentinel.frontends.python.semantics.frames import Arguments, no_rule
from unitsentinel.frontends.python.semantics.headings import read_under, stored_under
from unitsentinel.frontends.python.semantics.indexing import get_item
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.frontends.python.semantics.steps import (
    EXPRESSION,
    Step,
    defer,
    is_expression,
    step_of,
)
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.values import Number, Op, Unknown

_SHORTHANDS = "sum mean median min max std var first last count n_unique".split()
"""`pl.sum("x")` is `pl.col("x").sum()`."""
_ACROSS = {
    "polars.sum_horizontal": "sum",
    "polars.mean_horizontal": "mean",
    "polars.min_horizontal": "minimum",
    "polars.max_horizontal": "maximum",
    "polars.coalesce": "identity",
}
_PLAIN = ("polars.corr", "polars.all_horizontal", "polars.any_horizontal")
_DATES = ("polars.date", "polars.datetime")
BUILDERS = (
    *_PLAIN,
    *_DATES,
    *_ACROSS,
    *(f"polars.{it}" for it in (*_SHORTHANDS, *"col all exclude lit len when arctan2".split())),
)
"""The functions that make an expression."""
ACCESSORS = ("dt", "str", "name")
_TAKING_NAMES = (".clip", ".is_between", ".dot", ".over", ".sort_by", ".shift", ".interpolate_by")
"""These methods take a string for the name of a column."""
_RESHAPING = (".exclude", ".pipe", ".unnest", ".name.", ".value_counts")
"""Without a rule, these leave it open which columns an expression gives."""
_LITERAL = "literal"


class Output(NamedTuple):
    name: Key | None
    """None if it is not known."""
    value: Value


def built(call: Call) -> Value:
    """Follow a function or a method that makes an expression, by noting what it is given."""
    return defer(EXPRESSION, Step(call.name, call.rest(), call.all_keywords(), call.site))


def accessed(accessor: Method) -> Callable[[Call], Value]:
    """Return the rule for a method such as `expression.dt.hour`."""

    def rule(call: Call) -> Value:
        args = [accessor.receiver, *call.rest()[1:]]
        name = f".{accessor.name}{call.name}"
        return defer(EXPRESSION, Step(name, args, call.all_keywords(), call.site))

    return rule


class Context:
    """Works out expressions on the columns of one table."""

    def __init__(self, call: Call, table: Value, keys: Iterable[object] = ()) -> None:
        """A wildcard leaves out the `keys` by which the table is grouped, or `REST` if unknown."""
        self._call, self._run, self._table, self._keys = call, call.run, table, tuple(keys)
        self.has_others = False
        """Whether a wildcard has also picked columns that are not declared."""

    def columns(self, args: Sequence[Value], keywords: Mapping[str, Value]) -> dict[Key, Value]:
        """Return the columns that the arguments of `select` and its like give, by name."""
        outputs = self.listed(args)
        for name, given in keywords.items():
            outputs.append(self._under(Text(name), self._one(given, by_name=True), self._call.site))
        named: dict[Key, Value] = {it.name: it.value for it in outputs if it.name is not None}
        if len(named) < len(outputs):
            raise NotFollowedError
        return named

    def listed(self, args: Iterable[Value]) -> list[Output]:
        """Return the outputs of expressions, of the names of columns, and of lists of either."""
        outputs = []
        for given in args:
            if isinstance(given, Columns):
                if given.layout is not Layout.SEQUENCE:
                    raise NotFollowedError
                entries = self.listed(given.items.values())
                unknown = [Output(None, no_rule(self._call.site))]
                outputs += unknown if given.positions is None else entries
            else:
                outputs += self._outputs(given, by_name=True)
        return outputs

    def _one(self, given: Value, *, by_name: bool = False) -> Output:
        had_others, self.has_others = self.has_others, False
        outputs = self._outputs(given, by_name=by_name)
        if len(outputs) != 1 or self.has_others:
            raise NotFollowedError
        self.has_others = had_others
        return outputs[0]

    def _outputs(self, given: Value, *, by_name: bool = False) -> list[Output]:
        if step := step_of(EXPRESSION, given):
            self._run.budget.spend(8)
            return self._step(step)
        if isinstance(given, Choice):
            return self._either([self._outputs(it, by_name=by_name) for it in given.options])
        if by_name and isinstance(given, Text):
            return self._named(given, Step("", (), {}, self._call.site))
        if isinstance(given, Unknown) and given.reason in (Reason.NO_RULE, Reason.NOT_A_NUMBER):
            raise NotFollowedError  # It may be an expression that compares or adds any columns.
        is_literal = isinstance(given, Number | Text | Duration) or given is NONE
        if is_literal or (isinstance(given, Op) and given.scalar):
            return [Output(_LITERAL, given)]
        return [Output(self._run.headings.get(given) if isinstance(given, Op) else None, given)]

    def _under(self, name: Value, output: Output, site: At) -> Output:
        """Return an output under a new name, which declares its unit if it is such a heading."""
        value = stored_under(self._call.frame, self._table, name, output.value, site)
        return Output(key_of(name), self._run.load(value, site))

    def _either(self, options: list[list[Output]]) -> list[Output]:
        if len({tuple(it.name for it in option) for option in options}) > 1:
            raise NotFollowedError
        return [
            Output(row[0].name, self._run.join([it.value for it in row], self._call.site))
            for row in zip(*options, strict=True)
        ]

    def _named(self, given: Value, step: Step) -> list[Output]:
        if has_layout(given, Layout.SEQUENCE) and (names := getattr(given, "positions", None)):
            return [output for it in names for output in self._named(it, step)]
        if given == Text("*"):
            return self._every()
        if is_inferred(given) or given == Text():
            return [Output(None, no_rule(step.site))]
        if not (isinstance(given, Text) and given.value) or given.value.startswith("^"):
            raise NotFollowedError
        column = get_item(self._call.frame, self._table, given, step.site)
        column = read_under(self._call.frame, self._table, given, column, step.site)
        return [Output(given.value, self._run.load(column, step.site))]

    def _every(self) -> list[Output]:
        table = self._table
        if not isinstance(table, Columns) or REST in table.items or REST in self._keys:
            raise NotFollowedError
        self.has_others |= table.is_open
        return [Output(str(key), it) for key, it in table.items.items() if key not in self._keys]

    def _step(self, step: Step) -> list[Output]:
        name, args = step.name, step.args
        if name.startswith("polars."):
            return self._function(step, name.removeprefix("polars."))
        if name in (".then", ".otherwise"):
            return [self._chosen(step)]
        if name == ".alias" and len(args) == 2:
            return [self._under(args[1], self._one(args[0]), step.site)]
        if name in (".name.suffix", ".name.prefix") and (end := key_of(args[-1])):
            pattern = "{0}{1}" if name == ".name.suffix" else "{1}{0}"
            outputs = self._outputs(args[0])
            return [Output(it.name and pattern.format(it.name, end), it.value) for it in outputs]
        if name == ".exclude":
            return self._without(self._outputs(args[0]), args[1:], step)
        if name.startswith(_RESHAPING):
            raise NotFollowedError
        return self._computed(step)

    def _function(self, step: Step, name: str) -> list[Output]:
        args, site = step.args, step.site
        if name == "lit" and len(args) == 1 and not step.keywords.keys() - {"dtype"}:
            return [Output(_LITERAL, self._call.flat(args[0]))]
        if step.name in _DATES and all(isinstance(it, Number) for it in args) and not step.keywords:
            return [Output(name, Text())]
        if step.keywords or name == "when" or step.name in _DATES:
            raise NotFollowedError
        if name == "len":
            return [Output(name, count(self._run, site))]
        if name in ("all", "exclude") and (name == "exclude" or not args):
            return self._without(self._every(), args, step)
        if name == "col" or name in _SHORTHANDS:
            outputs = self._named(sequence(args), step)
            method = Step(f".{name}", (), {}, site)
            if name == "col":
                return outputs
            return [Output(it.name, self._applied(method, [it.value], {})) for it in outputs]
        return self._across(step, name)

    def _across(self, step: Step, name: str) -> list[Output]:
        """Work out a function that combines several columns into one."""
        had_others, self.has_others, site = self.has_others, False, step.site
        outputs = self.listed(step.args)
        if self.has_others or not outputs or name == "all":
            raise NotFollowedError
        self.has_others = had_others
        values = [it.value for it in outputs]
        call = Call(self._call.frame, step.name, Arguments(values), site, loads=True)
        if step.name in _PLAIN:
            result: Value = call.plain()
        elif name == "arctan2":
            result = elementwise.to_plain("atan2", 2)(call)
        elif name == "coalesce":
            result = functools.reduce(lambda a, b: mixed(self._run, a, b, site), values)
        else:
            result = reduced(call, _ACROSS[step.name], sequence(values), None)
        return [Output(outputs[0].name, result)]

    def _without(self, outputs: list[Output], names: Sequence[Value], step: Step) -> list[Output]:
        dropped = [it.name for it in self._named(sequence(names), step)] if names else []
        if None in dropped:
            raise NotFollowedError
        return [it for it in outputs if it.name not in dropped]

    def _chosen(self, last: Step) -> Output:
        """Work out a chain of `when`, `then` and `otherwise`. Its sides must have one unit."""
        sides, step = list[Output](), last
        while True:
            if step.name in (".then", ".otherwise") and len(step.args) == 2:
                sides.insert(0, self._one(step.args[1], by_name=True))
            elif step.name in (".when", "polars.when"):
                self.test(step.args[step.name == ".when" :], step.keywords)
            else:
                raise NotFollowedError
            if not step.name.startswith("."):
                break
            if (earlier := step_of(EXPRESSION, step.args[0])) is None:
                raise NotFollowedError
            step = earlier
        values: list[Value] = [it.value for it in sides if it.value is not NONE] or [NONE]
        call = Call(self._call.frame, last.name, Arguments(values), last.site, loads=True)
        value = functools.reduce(lambda a, b: selection.chosen_from(call, None, a, b), values)
        return Output(sides[0].name, value)

    def test(self, predicates: Sequence[Value], wanted: Mapping[str, Value]) -> None:
        """Work out the arguments of `filter` or `when`, where `x=1` means `col("x") == 1`."""
        had_others = self.has_others
        self.listed(predicates)
        for name, given in wanted.items():
            pair = self._one(Text(name), by_name=True).value, self._one(given).value
            relations.compared(self._run, *pair, "==", self._call.site)
        self.has_others = had_others

    def _computed(self, step: Step) -> list[Output]:
        """Work out an operator or a method. One operand may give several columns."""
        lead = next(at for at, it in enumerate(step.args) if is_expression(it))
        by_name = step.name in _TAKING_NAMES
        if step.name == ".is_between":
            step = step._replace(args=step.args[:3])
        others = [
            Output(None, NONE) if at == lead else self._argument(it, by_name=by_name)
            for at, it in enumerate(step.args)
        ]
        keywords = {
            key: self._argument(it, by_name=by_name and key.endswith(("bound", "value"))).value
            for key, it in step.keywords.items()
        }
        results = []
        for output in self._outputs(step.args[lead]):
            others[lead] = output
            is_reflected = step.name in RELATIONS or step.name.startswith("numpy.")
            name = output.name if is_reflected else others[0].name
            results.append(Output(name, self._applied(step, [it.value for it in others], keywords)))
        return results

    def _argument(self, given: Value, *, by_name: bool) -> Output:
        if isinstance(given, Columns):
            return Output(None, given.map(lambda it: self._argument(it, by_name=by_name).value))
        return self._one(given, by_name=by_name)

    def _applied(self, step: Step, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        run, frame, name, site = self._run, self._call.frame, step.name, step.site
        if name in RELATIONS:
            return relations.compared(run, args[0], args[1], name, site)
        if name == "negate":
            return operators.negated(run, args[0], site)
        if name == "not":
            return operators.logical(run, name, site, operand(args[0], site))
        if "." not in name:
            return operators.binary(run, name, args[0], args[1], site)
        arguments = Arguments(args, keywords)
        if not name.startswith("."):
            return run.load(run.interpreter.call(frame, External(name), arguments, site), site)
        if rule := METHODS.get(name):
            call = Call(frame, name, arguments, site, loads=True)
            result = rule(call)
            if not (call.args or call.keywords or call.has_given_up(result)):
                return result
        is_undeclared = isinstance(args[0], Unknown)
        unknown = unmodelled_call(frame, arguments.values, site)
        return args[0] if is_undeclared else unknown
