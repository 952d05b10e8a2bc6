"""The join: one value that stands for any of several, as where branches meet."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, TypeAlias, assert_never

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout, Role
from unitsentinel.frontends.python.domain.merges import Merges
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    NONE,
    Axes,
    Callback,
    Choice,
    Class,
    Columns,
    Duration,
    Function,
    Indexer,
    Instance,
    Lazy,
    Method,
    Model,
    Module,
    Partial,
    Ref,
    Singleton,
    Span,
    Super,
    Text,
    Value,
    some,
)
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.numbers import any_of
from unitsentinel.ir.origins import is_measured
from unitsentinel.ir.values import Factor, Number, Op, Site, Unknown
from unitsentinel.literals import known

_Family: TypeAlias = Literal["data", "inert", "object"]

_PRECEDENCE = (Layout.NAMED, Layout.LAST, Layout.FIRST, Layout.LOOSE, Layout.SEQUENCE)
_MOST_OPTIONS = 32
_OF_ONE_OPERAND = (Reason.UNLIKELY_PATH, Reason.PICKED_FACTOR)
"""A value with such a doubt is given up by itself, so the others that it meets still count."""


def _family(value: Value) -> _Family:
    """Data merges entry by entry. An object has behaviour, so a join must not lose it."""
    match value:
        case Op() | Number() | Unknown() | Columns() | Ref():
            return "data"
        case Singleton() | Text() | Duration() | Span() | Axes():
            return "inert"
        case Instance() | Function() | Class() | Module() | External() | Callback():
            return "object"
        case Method() | Partial() | Lazy() | Model() | Choice() | Super() | Indexer():
            return "object"
        case _:
            assert_never(value)


@attrs.frozen
class Joiner:
    """Joins values. The heap supplies the two joins that need new locations."""

    draft: Draft
    budget: Budget
    merges: Merges
    references: Callable[[Sequence[Value], Site, Unknown | None], Value]
    instances: Callable[[Sequence[Instance]], Instance]

    def join(self, values: Sequence[Value], site: Site, doubt: Unknown | None = None) -> Value:
        """Return a value that may be any of these. Their units must agree if it is used.

        With a `doubt`, the values may never meet at run time, so a conflict makes it unknown.
        """
        self.budget.spend(len(values))
        flat = (it for value in values for it in _options(value))
        distinct = [it for it in dict.fromkeys(flat) if it is not BOTTOM]
        if len(distinct) < 2:
            return distinct[0] if distinct else BOTTOM
        if len(general := self.merges.without_cases(distinct)) < len(distinct):
            return self.join(general, site, doubt)
        if NONE in distinct:
            # Arithmetic on None raises, so only the other values can reach a unit.
            value = _optional(self.join([it for it in distinct if it is not NONE], site, doubt))
            if isinstance(value, Ref):
                value.location.may_be_none = True
            return value
        data = [it for it in distinct if _family(it) == "data"]
        if len(data) == len(distinct):
            return self._data(data, site, doubt)
        if all(isinstance(it, Text) for it in distinct):
            return Text()
        if all(isinstance(it, Duration) for it in distinct):
            return Duration()
        objects = self._objects([it for it in distinct if _family(it) == "object"], site)
        others: list[Value] = [self._data(data, site, doubt)] if data else []
        if any(_family(it) == "inert" for it in distinct):
            mixed = next((it for it in data if isinstance(it, Unknown)), None)
            has_quantity = any(isinstance(it, Op) and is_measured(it) for it in data)
            others = [it for it in others if isinstance(it, Ref | Columns)]
            others.append(mixed or Unknown(Reason.MIXED_KINDS, site, has_quantity=has_quantity))
        options = (*objects, *others)
        if len(options) > _MOST_OPTIONS:
            self.draft.term(unknown := Unknown(Reason.TOO_MANY_OBJECTS, site), site)
            return unknown
        return Choice(options) if options[1:] else options[0]

    def _objects(self, objects: Sequence[Value], site: Site) -> list[Value]:
        """Merge the instances of each class, and the closures of each function."""
        groups: dict[object, list[Value]] = {}
        for value in objects:
            key: object = value
            if isinstance(value, Instance):
                key = Instance, value.kind, value.closure
            elif isinstance(value, Function) and value.defaults:
                key = attrs.evolve(value, defaults=None)
            groups.setdefault(key, []).append(value)
        return [self._alike(group, site) if group[1:] else group[0] for group in groups.values()]

    def _alike(self, group: Sequence[Value], site: Site) -> Value:
        if instances := [it for it in group if isinstance(it, Instance)]:
            return self.instances(instances)
        functions = [it for it in group if isinstance(it, Function)]
        rows = zip(*(it.defaults or () for it in functions), strict=False)
        return attrs.evolve(functions[0], defaults=tuple(self.join(row, site) for row in rows))

    def _data(self, values: Sequence[Value], site: Site, doubt: Unknown | None) -> Value:
        if len(values) == 1:
            return values[0]
        if any(isinstance(it, Ref) for it in values):
            return self.references(values, site, doubt)
        if any(isinstance(it, Unknown) for it in values):
            singles = [it for it in values if isinstance(it, Op | Unknown)]
            unknown = (
                self.draft.unknown_from("equate", singles, site) if singles[1:] else singles[0]
            )
            holding = [it for it in values if isinstance(it, Columns) and _holds_objects(it)]
            return Choice((self._data(holding, site, doubt), unknown)) if holding else unknown
        operands = [it for it in values if isinstance(it, Op | Number)]
        if len(operands) < len(values):
            return self._columns(values, site, doubt)
        numbers = [it for it in operands if isinstance(it, Number)]
        if len(numbers) == len(operands):
            number = _number(numbers)
            if doubt:
                self.merges.note_pick(number)
            return number
        op = self.draft.op("equate", tuple(self.draft.term(it, site) for it in operands), site)
        doubts = (it.doubt for it in op.operands if it.doubt)
        inherited = (it for it in doubts if it.reason not in _OF_ONE_OPERAND)
        op.optional, op.doubt = True, doubt or next(inherited, None)
        return op

    def _columns(self, values: Sequence[Value], site: Site, doubt: Unknown | None) -> Value:
        wide = [it for it in values if isinstance(it, Columns)]
        lead = leading(wide)
        if len(wide) == len(values) and all(it.layout is Layout.NAMED for it in wide):
            return self._named(wide, site, doubt)
        if any(it.is_open for it in wide):
            return Unknown(Reason.OPEN_COLUMNS, site)
        if any(REST in it.items for it in wide) or len({len(it.items) for it in wide}) > 1:
            entries = [entry for it in values for entry in _entries(it)]
            # A pair and a triple are most often records, whose entries are never mixed.
            are_records = all(len(it.positions or ()) > 1 for it in wide)
            maybe = Unknown(Reason.MIXED_KINDS, site) if are_records else None
            return some(self.join(entries, site, doubt or maybe))
        rows = aligned(values, lead)
        if rows is None:
            return Unknown(Reason.MIXED_KINDS, site)
        if lead.layout is Layout.SEQUENCE and any(map(_are_conversions, rows)):
            # Each record may carry the factor for its own unit.
            doubt = doubt or Unknown(Reason.PICKED_FACTOR, site)
        if lead.layout is Layout.SEQUENCE and any(map(_are_functions, rows)):
            doubt = doubt or Unknown(Reason.CHOSEN_TOGETHER, site)
        joined = [self.join(row, site, doubt) for row in rows]
        if any(map(are_tags, rows)):
            self.merges.note_tags(joined)
        if len({it.headings for it in wide}) > 1:
            lead = attrs.evolve(lead, headings=())
        return lead.like(dict(zip(lead.items, joined, strict=True)))

    def _named(self, wide: Sequence[Columns], site: Site, doubt: Unknown | None) -> Columns:
        keys = [*dict.fromkeys(key for it in wide for key in it.items)]
        items = {
            key: self.join(
                [it.items.get(key, it.items.get(REST, BOTTOM)) for it in wide], site, doubt
            )
            for key in keys
        }
        if REST in items:
            is_open = any(it.is_open for it in wide)
        else:
            is_table = any(it.has_rows for it in wide)
            is_open = any(it.is_open or (is_table and list(it.items) != keys) for it in wide)
        key = self.join([it.key for it in wide if it.key], site)
        return attrs.evolve(
            wide[0],
            items=items,
            is_open=is_open,
            is_rough=any(it.is_rough or list(it.items) != keys for it in wide),
            key=key if isinstance(key, Op) else None,
            roles=_roles(wide, keys),
            may_be_row=any(it.may_be_row for it in wide),
        )


def _are_conversions(values: Sequence[Value]) -> bool:
    """Return whether these are several bare numbers, of which one looks like a conversion."""
    numbers = [it for it in values if isinstance(it, Number)]
    if len(numbers) < len(values) or len({it.value for it in numbers}) < 2:
        return False
    return any(known.telling(it.size) for number in numbers for it in number.factors)


def _are_functions(values: Sequence[Value]) -> bool:
    return all(isinstance(it, Function) for it in values) and len({*values}) > 1


def may_convert(values: Sequence[Value]) -> bool:
    """Return whether these are numbers or functions that may each convert from another unit."""
    return _are_conversions(values) or _are_functions(values)


def are_tags(values: Collection[Value | None]) -> bool:
    """Return whether these are texts that differ."""
    return all(isinstance(it, Text) for it in values) and len({*values}) > 1


def _roles(wide: Sequence[Columns], keys: Sequence[Key]) -> dict[Key, Role] | None:
    if all(it.roles is None for it in wide):
        return None
    roles: dict[Key, Role] = {}
    for key in (*keys, REST):
        given = {it.role(key) for it in wide if key is REST or key in it.items}
        roles[key] = given.pop() if len(given) == 1 else Role.UNSURE
    return roles


def leading(wide: Sequence[Columns]) -> Columns:
    """Return the one whose layout the result of combining them has."""
    return min(
        wide, key=lambda it: (len(it.items) == 1, _PRECEDENCE.index(it.layout), not it.stacked_at)
    )


def aligned(values: Sequence[Value], lead: Columns) -> list[tuple[Value, ...]] | None:
    """Return, for each column of `lead`, what each of the values has there."""
    rows = []
    for value in values:
        if (row := _beside(value, lead)) is None:
            return None
        rows.append(row)
    return list(zip(*rows, strict=True))


def _beside(value: Value, lead: Columns) -> list[Value] | None:
    if not isinstance(value, Columns):
        return [value] * len(lead.items)
    if value.layout is Layout.NAMED:
        is_same = value.items.keys() == lead.items.keys()
        return [value.items[key] for key in lead.items] if is_same else None
    entries = list(value.items.values())
    if len(entries) == 1:
        return entries * len(lead.items)
    # A list or a plain array lines up with the last axis.
    is_crossed = (value.layout is Layout.FIRST) != (lead.layout is Layout.FIRST)
    return None if is_crossed or lead.is_open or len(entries) != len(lead.items) else entries


def _options(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Choice) else (value,)


def _entries(value: Value) -> Sequence[Value]:
    return list(value.items.values()) if isinstance(value, Columns) else [value]


def _holds_objects(columns: Columns) -> bool:
    return any(isinstance(it, Ref) or _family(it) == "object" for it in columns.items.values())


def _optional(value: Value) -> Value:
    """Return the value in a form that decides no test, since it may also be None."""
    if isinstance(value, Number) and not value.may_be_none:
        return attrs.evolve(value, may_be_none=True)
    return Text() if isinstance(value, Text) else value


def _with_conversion(joined: Number, numbers: Sequence[Number]) -> Number:
    """Keep a conversion that each number is, or is twice or half of, as in `1000 or 500`."""
    sizes = [abs(it.value or 0) for it in numbers]
    for number in numbers:
        if (
            len(number.factors) == 1
            and (factor := number.factors[0]).fixed
            and known.telling(factor.size)
            and all(size / abs(number.value or 1) in (0.5, 1, 2) for size in sizes)
        ):
            return attrs.evolve(joined, factors=(factor, Factor(2, factor.site, fixed=False)))
    return joined


def _number(numbers: Sequence[Number]) -> Number:
    first = numbers[0]
    is_same = first.value is not None and all(it.value == first.value for it in numbers)
    number = first if is_same else _with_conversion(any_of(numbers), numbers)
    shape = first.shape if all(it.shape == first.shape for it in numbers) else None
    may_be_none = any(it.may_be_none for it in numbers)
    if (number.shape, number.may_be_none) == (shape, may_be_none):
        return number
    return attrs.evolve(number, shape=shape, may_be_none=may_be_none)
