"""The conflicts that rest on a guess about code in which nobody wrote `Annotated`.

Such code may keep different quantities in one variable or one dict, and choose between them by a
mode. The checker gives each value one unit, so a conflict there is no proof of a bug.
"""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.ir.arithmetic import POSITION, TALLY
from unitsentinel.ir.origins import behind, original, uses
from unitsentinel.ir.quantity_objects import held, is_object
from unitsentinel.ir.values import Condition, Op, Unknown
from unitsentinel.literals import known
from unitsentinel.literals.inference import is_offset
from unitsentinel.solver.problem import Aspect

_SET_ASIDE = (Reason.UNLIKELY_PATH, Reason.PART_CONVERTED)
_OF_DIMENSIONS = (Reason.PICKED_ENTRY, Reason.TAGGED_ROWS, Reason.GROWING)
"""These excuse different quantities. Two scales of one quantity are more often a bug."""
_OF_MERGES = (
    *_OF_DIMENSIONS,
    Reason.TESTED_TAG,
    Reason.CHOSEN_TOGETHER,
    Reason.INTERLEAVED,
    Reason.NAMED_FIELDS,
    Reason.EITHER_OBJECT,
    Reason.MAY_BE_BLANK,
    Reason.TESTED_AGAIN,
    Reason.REFILLED,
    Reason.SWEPT,
    Reason.BY_PHASE,
)


class Guess(NamedTuple):
    """An op to give up, and why."""

    op: Op
    doubt: Unknown
    is_of_unit: bool = False
    """Whether its declared unit is in doubt, and not just how it is computed."""


def excused(core: Sequence[Op], aspects: Collection[Aspect], ops: Sequence[Op]) -> list[Op]:
    """Return the doubtful ops that can explain the conflict with this core."""
    if any(op.note and op.note.template is Reason.UPSET_STATE.template for op in ops):
        # Other code changes what this reads, so no test can be taken at its first value.
        for op in (it for it in ops if it.doubt and it.doubt.reason is Reason.UNLIKELY_PATH):
            op.doubt = None
    # These may be outside the core, and have kept a literal from being read as a conversion.
    if aside := [op for op in ops if op.doubt and op.doubt.reason in _SET_ASIDE]:
        return aside
    if not core:  # A conversion is at odds with what follows it, which may be such a join.
        return [op for op in ops if op.doubt and op.doubt.reason is Reason.TESTED_AGAIN]
    at_fault = [op for op in core if _explains(op, core, aspects)]
    merges = {op: op.doubt for op in at_fault if op.doubt and op.doubt.reason in _OF_MERGES}
    # Each use of merged entries may have picked another, so nothing ties the uses together.
    for op in ops if merges else ():
        if doubt := next((merges[it] for it in op.operands if it in merges), None):
            op.doubt = doubt
            at_fault.append(op)
            if op.unit is None:
                merges[op] = doubt
    return at_fault


def _explains(op: Op, core: Sequence[Op], aspects: Collection[Aspect]) -> bool:
    if op.doubt is None:
        return False
    reason, is_of_dimension = op.doubt.reason, Aspect.DIMENSION in aspects
    if reason is Reason.PICKED_FACTOR:
        return not is_of_dimension
    if reason in _OF_DIMENSIONS and not is_of_dimension:
        return False
    # Merged entries that agree with each other have lost nothing.
    return reason not in _OF_MERGES or op is core[-1] or len({*op.operands} & {*core}) > 1


def guesses(core: Sequence[Op], aspects: Collection[Aspect], ops: Sequence[Op]) -> list[Guess]:
    """Return what to give up if the conflict with this core is not certain."""
    if not core or any(map(_is_from_annotated, behind(core))):
        return []
    core = list(dict.fromkeys(core))
    counts = Counter(it for op in core for it in dict.fromkeys(op.operands) if _is_undeclared(it))
    inferred = [op for op, count in counts.items() if count > 1]
    kinds = [
        _of_entries(inferred, ops),
        _of_guesses(core, ops),
        _of_modes(inferred, core),
        _of_plain_numbers(core),
        _of_joins(inferred, core, ops),
        _of_unread_conversion(core[-1], ops),
    ]
    if Aspect.DIMENSION in aspects:
        kinds += [
            _of_steps(core),
            _of_tables(core, ops),
            _of_polynomials(core),
            _of_bare_formulas(core),
        ]
    elif Aspect.SCALE in aspects:
        kinds += [_of_objects(core), _of_revolutions(core)]
    else:
        kinds.append(_of_given_offsets(core))
    return next(filter(None, map(list, kinds)), [])


def _is_from_annotated(op: Op) -> bool:
    return op.is_annotated and not (op.provenance or is_object(op))


def _is_undeclared(op: Op) -> bool:
    op = original(op)
    return op.unit is None and op.operation in (None, "opaque")


def _is_plain(op: Op) -> bool:
    return op.unit is not None and op.unit.text == "1"


def _of_entries(inferred: Sequence[Op], ops: Sequence[Op]) -> Iterator[Guess]:
    """One op stands for all the entries of a list or a dict, though each may have its own unit."""
    for entries in (op for op in inferred if op.is_any_entry):
        doubt = Unknown(Reason.MIXED_ENTRIES, entries.site, str(entries.name))
        yield from (Guess(op, doubt) for op in ops if entries in op.operands)


def _of_guesses(core: Sequence[Op], ops: Sequence[Op]) -> Iterator[Guess]:
    """The same holds for a solver's guess, if it is a list of unknown length with no unit."""
    for guess in (op for op in behind(core) if op.is_any_entry and op.operation):
        doubt = Unknown(Reason.MIXED_ENTRIES, guess.site, subject="x0")
        yield from (Guess(op, doubt) for op in ops if guess in op.operands)


def _of_bare_formulas(core: Sequence[Op]) -> Iterator[Guess]:
    """In `low + (high - low) / (1 + exp(x))` with bare numbers only, the bounds may have a unit."""
    last = core[-1]
    sources = [op for op in behind(last.operands) if not op.operands or op.unit]
    if last.provenance and sources and all(op.number and not op.is_annotated for op in sources):
        yield Guess(last.operands[0], Unknown(Reason.UNDECLARED, last.site))


def _of_modes(inferred: Sequence[Op], core: Sequence[Op]) -> Iterator[Guess]:
    """An undeclared value is wanted in one unit on one branch, and in another on the other."""
    for value in inferred:
        users = [op for op in core if value in op.operands]
        branches = (op.first_condition or op.condition for op in users)
        if any(itertools.starmap(_exclude, itertools.combinations(branches, 2))):
            doubt = Unknown(Reason.UNIT_BY_BRANCH, users[-1].site)
            yield from (Guess(op, doubt) for op in users)


def _exclude(one: Condition | None, other: Condition | None) -> bool:
    """Return whether code under one never runs together with code under the other."""
    sides = {(id(it.site), it.holds) for it in _enclosing(one)}
    return any((id(it.site), not it.holds) in sides for it in _enclosing(other))


def _enclosing(condition: Condition | None) -> Iterator[Condition]:
    while condition:
        yield condition
        condition = condition.outer


def _of_joins(inferred: Sequence[Op], core: Sequence[Op], ops: Sequence[Op]) -> Iterator[Guess]:
    """Values meet whose units are only inferred, or that are too unlike to be one quantity.

    The other variables that meet where those branches do are given up with them.
    """
    joins = [op for op in core if op.operation == "equate"]
    if inferred or any(_is_assorted(op) or _is_converted_by_mode(op) for op in joins):
        places = {op.site.place() for op in joins}
        for op in ops:
            if op.operation == "equate" and op.site.place() in places:
                yield Guess(op, Unknown(Reason.UNIT_BY_BRANCH, op.site))


def _is_converted_by_mode(join: Op) -> bool:
    """Return whether an undeclared value is changed on one branch, as by `if is_imperial:`."""
    given = [original(op) for op in join.operands if _is_undeclared(op)]
    changed = [op for op in join.operands if not _is_undeclared(op)]
    return any(uses(op, value) for value in given for op in changed)


def _of_unread_conversion(fault: Op, ops: Sequence[Op]) -> Iterator[Guess]:
    """`if is_imperial: t = t * 9 / 5 + 32` is not read as a conversion while `t` has one unit."""
    if not (fault.factor and fault.condition) or (value := original(fault.operands[0])).unit:
        return
    joins = [op for op in ops if op.operation == "equate"]
    places = {
        op.site.place() for op in joins if value in map(original, op.operands) and uses(op, fault)
    }
    for op in (op for op in joins if op.site.place() in places):
        yield Guess(op, Unknown(Reason.UNIT_BY_BRANCH, op.site))


def _is_assorted(join: Op) -> bool:
    units = (held(op).unit for op in join.operands)
    is_computed = len(join.operands) > 2 and not any(op.unit for op in join.operands)
    return is_computed or len({unit.dimension for unit in units if unit}) > 2


def _of_plain_numbers(core: Sequence[Op]) -> Iterator[Guess]:
    """A value of type `float | Quantity[u.kg]` is wanted as a plain number, which it may be."""
    for op in core if any(map(_is_plain, core)) else ():
        if op.provenance and op.provenance.may_be_plain:
            yield Guess(op, Unknown(Reason.MAY_BE_PLAIN, op.site), is_of_unit=True)


def _of_steps(core: Sequence[Op]) -> Iterator[Guess]:
    """In `range(minutes)`, a documented amount counts steps of one such unit."""
    *sources, last = core
    is_count = last.operation == "function" and last.attribute in (TALLY, POSITION)
    if is_count and all(op.operation in (None, "constant", "identity") for op in sources):
        for op in (op for op in sources if op.provenance and not is_object(op)):
            yield Guess(op, Unknown(Reason.COUNTS_STEPS, last.site), is_of_unit=True)


def _of_tables(core: Sequence[Op], ops: Sequence[Op]) -> Iterator[Guess]:
    """An entry of a table of bare numbers may have a unit, as it has in an interpolation."""
    if any(map(_is_by_an_entry, core)):
        yield from (
            Guess(op, Unknown(Reason.BARE_TABLE, op.site)) for op in ops if _is_by_an_entry(op)
        )


def _of_polynomials(core: Sequence[Op]) -> Iterator[Guess]:
    """In Horner's rule, `y = y * x + c` has another unit in each round, and so has `c`."""
    for join in (op for op in core if op.operation == "equate"):
        for total in (op for op in join.operands if op.operation == "add"):
            for product in (op for op in total.operands if op.operation == "multiply"):
                is_carried = not {*join.operands}.isdisjoint(product.operands)
                if is_carried and any(map(_is_undeclared, total.operands)):
                    doubt = Unknown(Reason.POLYNOMIAL, total.site)
                    yield from (Guess(op, doubt) for op in (product, total))


def _is_by_an_entry(op: Op) -> bool:
    """Return whether it multiplies a value by one of several numbers."""
    if op.operation == "equate":
        products = [it for it in op.operands if not it.number]  # A zero is no product.
        scaled = {it.operands if it.factor else it for it in products}
        return len(op.operands) > 2 and len(products) > 1 and len(scaled) == 1
    return op.factor is not None and not op.factor.fixed and not is_object(op)


def _of_given_offsets(core: Sequence[Op]) -> Iterator[Guess]:
    """In `celsius + zero`, a parameter or a field whose default is 273.15 converts."""
    for op in (op for op in core if op.operation in ("add", "subtract")):
        defaults = (original(it).default for it in op.operands if _is_undeclared(it))
        if any(it and it.value and is_offset(it.value) for it in defaults):
            yield Guess(op, Unknown(Reason.GIVEN_OFFSET, op.site))


def _of_objects(core: Sequence[Op]) -> Iterator[Guess]:
    """Any unit of the dimension will do here, and it is not known which the quantity holds."""
    for op in core:
        is_converting = op.unit and is_object(op) and not held(op).is_certain
        if is_converting and any(is_object(it) and not held(it).unit for it in op.operands):
            yield Guess(op, Unknown(Reason.UNKNOWN_HELD_UNIT, op.site))


def _of_revolutions(core: Sequence[Op]) -> Iterator[Guess]:
    """A plain number such as a propeller's `v / (n * d)` counts revolutions, and not radians."""
    last = core[-1]
    rates = (op.unit for op in core if op.provenance and op.unit and any(op.unit.dimension))
    is_turning = any(known.has_pi(it.scale) and "deg" not in it.text for it in rates)
    if is_turning and last.provenance and _is_plain(last):
        yield Guess(last, Unknown(Reason.COUNTS_REVOLUTIONS, last.site))
