"""Python's operators, on loaded values."""

import ast
import functools
from collections.abc import Sequence

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.columns import operand, raises
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    Columns,
    Duration,
    Instance,
    Partial,
    Text,
    Value,
    integer,
    sequence,
    some,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import coordinates, labels, quantities, steps
from unitsentinel.frontends.python.semantics.counts import has_measure, is_product, require_count
from unitsentinel.frontends.python.semantics.frames import Run, no_rule
from unitsentinel.frontends.python.semantics.handing_out import hand_out_together
from unitsentinel.frontends.python.semantics.texts import joined_path
from unitsentinel.frontends.python.semantics.unmodelled import is_conversion
from unitsentinel.ir.origins import behind, is_measured, original
from unitsentinel.ir.quantity_objects import converted, is_object
from unitsentinel.ir.temperature_sums import blended, stencil
from unitsentinel.ir.values import Number, Op, Operand, Unknown

NAMES: dict[type[ast.operator], str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.FloorDiv: "floor-divide",
    ast.Mod: "remainder",
    ast.Pow: "power",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "shift",
    ast.RShift: "shift",
}

_MOST_REPEATED = 64
_MOST_LISTED = 1024
_LONGEST_TEXT = 1000
_OF_QUANTITIES = (
    Reason.MAY_BE_VIEW,
    Reason.MISALIGNED_COLUMNS,
    Reason.MIXED_COLUMNS,
    Reason.OPEN_COLUMNS,
    Reason.ROW_OR_TABLE,
    Reason.ROWS_OR_COLUMNS,
    Reason.UNKNOWN_RANK,
    Reason.UNORDERED_COLUMNS,
)
"""The reasons for which the unit of a part of an array or a table is not known."""


def condition(run: Run, site: At) -> Op:
    """Return a plain value of which nothing more is followed."""
    return run.draft.constant("condition", run.draft.one, site)


def binary(run: Run, operation: str, left: Value, right: Value, site: At) -> Value:
    if type(left) is Partial or type(right) is Partial:
        if expression := steps.operated(operation, (left, right), site):
            return expression
        left, right = steps.ungrouped(left), steps.ungrouped(right)
    if run.labels or run.coordinates or type(left) is Columns:
        align(run, left, right, site)
    if isinstance(left, Columns) and quantities.is_unit(right):
        left = run.table.flat(left, site)
    if type(left) is Op and type(right) in (Op, Number):
        return _single(run, operation, site, left, right)
    if isinstance(left, Duration) or isinstance(right, Duration):
        return _of_durations(run, operation, left, right, site)
    if isinstance(left, Text) or isinstance(right, Text):
        for repeats in filter(is_product, (left, right) if operation == "multiply" else ()):
            require_count(run, repeats, site)
        return _of_texts(operation, left, right, site)
    if operation == "matmul":
        return matmul(run, left, right, site)
    return run.table.each(functools.partial(_single, run, operation, site), (left, right), site)


def align(run: Run, left: Value, right: Value, site: At) -> None:
    """pandas and xarray match the entries of two operands by their labels, and dicts by keys."""
    if isinstance(left, Columns) and isinstance(right, Columns) and left.key and right.key:
        run.draft.compare(left.key, right.key, "==", site)
    if run.labels:
        labels.align(run, left, right, site)
    coordinates.align(run, left, right, site)


def _of_texts(operation: str, left: Value, right: Value, site: At) -> Value:
    """A parameter without a unit may be a string, but a quantity with a date has no rule."""
    if operation not in ("multiply", "remainder") and any(
        isinstance(it, Unknown) or (isinstance(it, Op) and (it.unit or is_measured(it)))
        for it in (left, right)
    ):
        return Unknown(Reason.NOT_A_NUMBER, site)
    parts = [it.value for it in (left, right) if isinstance(it, Text) and it.value is not None]
    is_known = operation == "add" and len(parts) == 2 and max(map(len, parts)) < _LONGEST_TEXT
    if not is_known and operation in ("add", "divide"):
        return joined_path((left, right), by_slash=operation == "divide")
    return Text("".join(parts) if is_known else None)


def _of_durations(run: Run, operation: str, left: Value, right: Value, site: At) -> Value:
    """Divided by one hour, a duration gives hours. With a quantity, it has no rule."""
    other = right if isinstance(left, Duration) else left
    if isinstance(other, Columns) or has_measure(other):
        run.unmodelled.append(unknown := no_rule(site))
        return unknown
    if operation in ("divide", "floor-divide") and isinstance(right, Duration):
        if right.is_written and not right.unit:
            # Code may take a division by 24 hours for days, or for a plain count of steps.
            steps_of = run.draft.constant(
                site.text(), run.draft.registry.unit(right.equals or "1"), site
            )
            with run.doubting(no_rule(site)):
                return run.draft.copy(steps_of, site)
        return run.draft.constant(site.text(), run.draft.registry.unit(right.unit or "1"), site)
    is_length = isinstance(other, Duration) or operation in ("multiply", "divide")
    return _computed_duration(run, operation, left, right, site) if is_length else Text()


def _computed_duration(run: Run, operation: str, left: Value, right: Value, site: At) -> Duration:
    """One that is worked out from bare numbers alone is as good as written, as `minute * 60` is."""
    pair = [
        Number(it.seconds) if isinstance(it, Duration) and it.is_written else it
        for it in (left, right)
    ]
    if operation not in ("add", "subtract", "multiply", "divide") or not (
        isinstance(pair[0], Number) and isinstance(pair[1], Number)
    ):
        return Duration()
    length = run.draft.binary(operation, pair[0], pair[1], site)
    return Duration(is_written=True, seconds=length.value if isinstance(length, Number) else None)


def _single(run: Run, operation: str, site: At, first: Value, second: Value) -> Value:
    if raises((first, second)):
        return BOTTOM
    draft, left, right = run.draft, operand(first, site), operand(second, site)
    if operation == "power":
        is_open = is_conversion(left) and getattr(right, "value", None) is None
        if is_open or _is_prefix(left, right):
            return no_rule(site)  # As in `1000 ** prefix`, it is any of several conversions.
        return draft.power(left, right, site)
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return _with_unknown(run, operation, left, right, site)
    if operation in ("and", "or", "xor"):
        return logical(run, operation, site, left, right)
    if operation == "shift":
        return Unknown(Reason.NO_RULE, site, has_quantity=has_measure(left) or has_measure(right))
    if is_object(left) or is_object(right):
        is_product = operation in ("multiply", "divide")
        if is_product and (quantity := quantities.times_unit(run, operation, left, right, site)):
            return quantity
        left, right = _never_converting(left), _never_converting(right)
    return _computed(run, operation, left, right, site)


def _computed(run: Run, operation: str, left: Op | Number, right: Op | Number, site: At) -> Operand:
    """Return the result of arithmetic on two values that are known."""
    draft = run.draft
    if operation == "matmul" and (mean := blended(draft, left, right, site)):
        return mean
    if operation != "floor-divide":
        result = draft.binary(operation, left, right, site)
        is_sum = operation in ("add", "subtract")
        if is_sum and isinstance(left, Op) and isinstance(right, Op) and isinstance(result, Op):
            return stencil(draft, operation, left, right, result) or result
        return result
    quotient = draft.binary("divide", left, right, site)
    if isinstance(quotient, Number):
        return Number(None) if quotient.value is None else Number.of(quotient.value // 1, site)
    if isinstance(quotient, Op):  # Quantity objects are brought to one unit first.
        quotient = converted(draft, quotient, draft.one, site)
    return draft.apply("floor", (quotient,), site)


def _is_prefix(base: Operand, exponent: Operand) -> bool:
    """Return whether it is ten to the power of an undeclared integer, which may be any prefix."""
    if not (isinstance(base, Number) and base.value == 10 and isinstance(exponent, Op)):
        return False
    given = original(exponent)
    given = original(given.operands[0]) if given.operation == "negate" else given
    return given.operation is None and given.unit is not None and not given.is_annotated


def _with_unknown(run: Run, operation: str, left: Operand, right: Operand, site: At) -> Unknown:
    """The result is unknown. A sum also claims that the unknown has the quantity's unit."""
    if operation in ("and", "or", "xor", "shift"):
        return next(it for it in (left, right) if isinstance(it, Unknown))
    unknown = run.draft.unknown_from(operation.removeprefix("floor-"), (left, right), site)
    unknown = attrs.evolve(unknown) if unknown in run.weighted else unknown
    are_quantities = all(isinstance(it, Unknown) and it.has_quantity for it in (left, right))
    is_claim = are_quantities or has_measure(left) or has_measure(right)
    if operation in ("add", "subtract", "remainder") and is_claim:
        run.unmodelled.append(unknown)
        # An annotation may vouch for the weights in `w * a + w * b`, but they convert nothing.
        terms = (
            run.weighted.get(it, it) if isinstance(it, Unknown) else it for it in (left, right)
        )
        hand_out_together(run, terms, site)
    elif operation == "multiply" or (operation == "divide" and isinstance(left, Op)):
        quantity, weight = (left, right) if isinstance(left, Op) else (right, left)
        if isinstance(quantity, Op) and isinstance(weight, Unknown) and not weight.has_quantity:
            run.weighted[unknown := attrs.evolve(unknown)] = quantity
    return unknown


def _never_converting(value: Op | Number) -> Op | Number:
    if isinstance(value, Op):
        return value
    return attrs.evolve(value, factors=tuple(attrs.evolve(it, fixed=False) for it in value.factors))


def logical(run: Run, name: str, site: At, *operands: Operand) -> Operand:
    ops = [it for it in operands if isinstance(it, Op)]
    if ops and all(
        it.operation in ("compare", "function") or it.unit == run.draft.one for it in ops
    ):
        return run.draft.op("function", tuple(ops), site, name)
    return run.draft.apply("function", operands, site, name)


def of_containers(run: Run, operation: str, left: Value, right: Value, site: At) -> Columns | None:
    """Lists are joined and repeated, and dicts merged, where arrays are added and multiplied.

    The operands are the contents of the two values. None is for any other operation.
    """
    containers = [it for it in (left, right) if isinstance(it, Columns) and it.is_container]
    lists = [it for it in containers if it.layout is Layout.SEQUENCE]
    if len(lists) == 2 and operation == "add":
        return concatenated(run, lists, site)
    if len(lists) == 2 and operation in ("subtract", "and", "or", "xor"):
        return as_set(run, [entry for it in lists for entry in it.items.values()], site)
    if len(containers) == 2 and not lists and operation == "or":
        if all(it.factory for it in containers):  # Two `Counter`s keep the larger of each count.
            either = run.join(containers, site)
            return either if isinstance(either, Columns) else None
        return merged(run, containers, site)
    if len(lists) != 1 or operation != "multiply":
        return None
    other = right if lists[0] is left else left
    count, positions = integer(other), lists[0].positions
    if is_object(other) or (isinstance(other, Number) and other.shape is not None):
        return None
    if count is not None and positions is not None and count * len(positions) <= _MOST_REPEATED:
        return sequence(positions * count)
    if not (isinstance(other, Number) or (isinstance(other, Op) and other.scalar)):
        return None
    require_count(run, other, At(site.source, site.node, site.parts[lists[0] is left :]))
    return some(run.table.element(lists[0], site))


def concatenated(run: Run, lists: Sequence[Columns], site: At) -> Columns:
    entries = [entry for it in lists for entry in it.items.values()]
    run.budget.spend(len(entries) // 16)
    if len(entries) > _MOST_LISTED or any(REST in it.items for it in lists):
        return some(run.join(entries, site))
    return sequence(entries)


def as_set(run: Run, entries: Sequence[Value], site: At) -> Columns:
    """The entries of a set are compared with each other, so they must have one unit."""
    entry = run.join(entries, site)
    require_agreement(run, entry, site)
    if isinstance(entry, Instance) and entries[1:]:
        for name in outline(entry.kind).fields:
            require_agreement(run, run.heap.read(entry.location, name, site), site)
    return some(entry) if entries else sequence(())


def require_agreement(run: Run, joined: Value, site: At) -> None:
    """Hold the values of a join to one unit, even if nothing uses it."""
    loaded = run.load(joined, site)
    if isinstance(loaded, Columns):
        for entry in loaded.items.values():
            require_agreement(run, entry, site)
    elif isinstance(loaded, Unknown) and _has_lost_a_unit(loaded):
        run.count(loaded)
    elif isinstance(loaded, Op) and original(loaded).operation == "equate":
        run.draft.op("identity", (loaded,), site)


def merged(run: Run, mappings: Sequence[Columns], site: At) -> Columns:
    """Return a dict with the entries of all, where a later one replaces an earlier one."""
    items: dict[Key, Value] = {}
    for mapping in mappings:
        earlier = items
        if mapping.is_open:
            items = dict.fromkeys(items, Unknown(Reason.OPEN_COLUMNS, site))
        elif REST in mapping.items:
            items = {key: run.join([it, mapping.items[REST]], site) for key, it in items.items()}
        for key, entry in mapping.items.items():
            is_sure = key is not REST and not mapping.is_rough
            items[key] = entry if is_sure else run.join([earlier.get(key, BOTTOM), entry], site)
    keys = run.join([it.key for it in mappings if it.key], site)
    require_agreement(run, keys, site)
    return attrs.evolve(
        mappings[0],
        items=items,
        is_open=any(it.is_open for it in mappings),
        is_rough=any(it.is_rough for it in mappings),
        key=keys if isinstance(keys, Op) else None,
    )


def negated(run: Run, value: Value, site: At) -> Value:
    def single(entry: Value) -> Value:
        if isinstance(entry, Number):
            return Number(entry.value and -entry.value, entry.factors, entry.tolerance)
        return run.table.apply("negate", (entry,), site)

    if expression := steps.operated("negate", (value,), site):
        return expression
    return value if isinstance(value, Duration) else run.table.each(single, (value,), site)


def compared(run: Run, left: Value | None, right: Value | None, relation: str, site: At) -> Value:
    """The result is plain. Anything but a number beside a quantity makes the verdict unknown."""
    if left is None or right is None or raises((left, right)):
        return condition(run, site)
    if expression := steps.operated(relation, (left, right), site):
        return expression
    if Text in (type(left), type(right)):
        return _compared_with_text(run, left, right, relation, site)
    if (ones := _listed(left)) and (others := _listed(right)):
        # Tuples are compared as far as the shorter one goes.
        left, right = sequence(ones[: len(others)]), sequence(others[: len(ones)])
    is_numeric = all(isinstance(it, Op | Number | Unknown | Columns) for it in (left, right))
    if not is_numeric and not any(
        has_measure(it) or isinstance(it, Columns) for it in (left, right)
    ):
        return condition(run, site)

    def single(one: Value, other: Value) -> Value:
        if raises((one, other)):
            return condition(run, site)
        one, other = (condition(run, site) if it in run.chances else it for it in (one, other))
        if Text in (type(one), type(other)):
            return _compared_with_text(run, one, other, relation, site)
        if isinstance(one, Unknown) and isinstance(other, Unknown):
            for lost in filter(_has_lost_a_unit, (one, other)):
                run.count(lost)
        return run.draft.compare(operand(one, site), operand(other, site), relation, site)

    result = run.table.each(single, (left, right), site)
    return (
        result if isinstance(result, Op | Columns) else run.draft.term(operand(result, site), site)
    )


def _listed(value: Value) -> list[Value] | None:
    is_sequence = isinstance(value, Columns) and value.layout is Layout.SEQUENCE
    return value.positions if isinstance(value, Columns) and is_sequence else None


def _has_lost_a_unit(unknown: Unknown) -> bool:
    """Return whether it is made from quantities, unlike a value that is only read from a file."""
    return unknown.has_quantity or unknown.reason in _OF_QUANTITIES


def _compared_with_text(run: Run, left: Value, right: Value, relation: str, site: At) -> Op:
    """What a date's method gives may be a number, so only a known string is safe beside a unit."""
    text, other = (left, right) if isinstance(left, Text) else (right, left)
    is_string = isinstance(text, Text) and text.value is not None and relation in ("==", "!=")
    if has_measure(other) and not is_string:
        run.count(Unknown(Reason.NOT_A_NUMBER, site.part(text is right) or site))
    return condition(run, site)


def _has_bare_one(array: Value) -> bool:
    """Return whether its entries are a mix of quantities and the number 1."""
    if not isinstance(array, Op) or (mix := original(array)).operation != "equate":
        return False
    return any(it.number and 1 in (it.number.value, *it.number.options) for it in behind([mix]))


def matmul(run: Run, left: Value, right: Value, site: At) -> Value:
    """Columns meet the first axis of the other side, one by one."""
    table = run.table
    if isinstance(left, Columns) and isinstance(right, Columns):
        has_rows = right.layout is Layout.NAMED or (right.layout is Layout.LAST and right.has_rows)
        rows = None if has_rows else right.positions
        columns = left.positions if left.layout is not Layout.FIRST else None
        if rows and columns and len(rows) == len(columns):
            if isinstance(columns[0], Columns):
                return Columns.of(Layout.LOOSE, [matmul(run, it, right, site) for it in columns])
            terms = [
                table.each(functools.partial(_single, run, "multiply", site), pair, site)
                for pair in zip(columns, rows, strict=True)
            ]
            return functools.reduce(lambda a, b: binary(run, "add", a, b, site), terms)
    pair = table.uniform(left, site), table.uniform(right, site)
    for matrix, vector in ((pair[0], right), (pair[1], left)):
        # In homogeneous coordinates, the 1 after a point and the 1s of the matrix stay plain.
        if isinstance(matrix, Op) and _has_bare_one(matrix) and _has_bare_one(vector):
            original(matrix).doubt = Unknown(Reason.MIXED_COLUMNS, site)
    is_product = all(isinstance(it, Op) for it in pair)
    return _single(run, "matmul" if is_product else "multiply", site, *pair)
