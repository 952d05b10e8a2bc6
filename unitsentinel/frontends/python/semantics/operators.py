"""Python's arithmetic operators, on loaded values."""

import ast
import functools
import operator

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.columns import operand, raises
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    Columns,
    Duration,
    Partial,
    Text,
    Value,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import coordinates, labels, quantities, steps
from unitsentinel.frontends.python.semantics.counts import (
    has_measure,
    is_product,
    is_time,
    require_count,
)
from unitsentinel.frontends.python.semantics.frames import Run, no_rule
from unitsentinel.frontends.python.semantics.handing_out import hand_out_together
from unitsentinel.frontends.python.semantics.texts import joined_path
from unitsentinel.frontends.python.semantics.unmodelled import is_conversion
from unitsentinel.ir.origins import behind, is_measured, is_shifted, original
from unitsentinel.ir.quantity_objects import converted, is_object
from unitsentinel.ir.temperature_sums import blended, from_ice_point, rebased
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

_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_LONGEST_TEXT = 1000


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
        _check_factor_of_text(run, operation, left, right, site)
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


def _check_factor_of_text(run: Run, operation: str, left: Value, right: Value, site: At) -> None:
    if Text() in (left, right):  # It may be a duration, as the difference of two dates is.
        _scale_duration(run, operation, (left, right), site)
    for repeats in (left, right) if operation == "multiply" else ():
        if is_product(repeats):
            require_count(run, repeats, site)
        elif Text() in (left, right) and is_time(repeats):
            # A bar may have a mark for each second, but a duration takes only a plain factor.
            with run.doubting(Unknown(Reason.NOT_A_NUMBER, site)):
                require_count(run, repeats, site)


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
        _scale_duration(run, operation, (left, right), site)
        return Duration()
    length = run.draft.binary(operation, pair[0], pair[1], site)
    return Duration(is_written=True, seconds=length.value if isinstance(length, Number) else None)


def _scale_duration(run: Run, operation: str, operands: tuple[Value, Value], site: At) -> None:
    """Apply a conversion to the seconds of a duration, so that a lint finds that it needs none."""
    for factor in operands if operation in ("multiply", "divide") else ():
        if isinstance(factor, Number) and is_conversion(factor):
            scaled = run.draft.binary(operation, run.draft.term(Number(None), site), factor, site)
            run.draft.declared(scaled, run.draft.registry.unit("s"), "duration", site)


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
    if run.heap.merges.is_picked(left) or run.heap.merges.is_picked(right):
        with run.doubting(Unknown(Reason.PICKED_FACTOR, site)):
            return _computed(run, operation, left, right, site)
    return _computed(run, operation, left, right, site)


def _computed(run: Run, operation: str, left: Op | Number, right: Op | Number, site: At) -> Operand:
    """Return the result of arithmetic on two values that are known."""
    draft = run.draft
    if operation == "matmul" and (mean := blended(draft, left, right, site)):
        return mean
    if operation == "add" and (ratio := from_ice_point(draft, left, right, site)):
        return ratio
    if operation != "floor-divide":
        result = draft.binary(operation, left, right, site)
        return (isinstance(result, Op) and rebased(draft, result)) or result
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
    elif operation in ("multiply", "divide") and (
        known := _known_part(run, operation, (left, right), site)
    ):
        run.weighted[unknown := attrs.evolve(unknown)] = known
    return unknown


def _known_part(run: Run, operation: str, pair: tuple[Operand, Operand], site: At) -> Op | None:
    """Return a product as it would be if its unknown factors, which hold no quantity, were 1."""
    factors: list[Operand] = []
    for factor in pair:
        if isinstance(factor, Unknown) and factor not in run.weighted:
            if factor.has_quantity:
                return None
            factors.append(Number(1.0))
        else:
            factors.append(run.weighted[factor] if isinstance(factor, Unknown) else factor)
    ops = [it for it in factors if isinstance(it, Op)]
    if not ops or any(map(is_shifted, ops)):
        return None
    start = len(run.draft.ops)
    product = run.draft.binary(operation, factors[0], factors[1], site)
    for op in run.draft.ops[start:]:
        op.optional = True
    return product if isinstance(product, Op) else None


def _never_converting(value: Op | Number) -> Op | Number:
    if isinstance(value, Op):
        return value
    return attrs.evolve(value, factors=tuple(attrs.evolve(it, fixed=False) for it in value.factors))


def logical(run: Run, name: str, site: At, *operands: Operand) -> Operand:
    bits = [
        it.value for it in operands if isinstance(it, Number) and it.value and it.value % 1 == 0
    ]
    if name in _BITWISE and len(bits) == len(operands) == 2:
        # The members of an `enum.Flag` decide no test, and nor does their union.
        return Number(float(_BITWISE[name](*map(int, bits))), may_be_none=True)
    ops = [it for it in operands if isinstance(it, Op)]
    if ops and all(
        it.operation in ("compare", "function") or it.unit == run.draft.one for it in ops
    ):
        return run.draft.op("function", tuple(ops), site, name)
    return run.draft.apply("function", operands, site, name)


def negated(run: Run, value: Value, site: At) -> Value:
    def single(entry: Value) -> Value:
        if isinstance(entry, Number):
            return Number(
                entry.value and -entry.value, entry.factors, entry.tolerance, nature=entry.nature
            )
        return run.table.apply("negate", (entry,), site)

    if expression := steps.operated("negate", (value,), site):
        return expression
    return value if isinstance(value, Duration) else run.table.each(single, (value,), site)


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
