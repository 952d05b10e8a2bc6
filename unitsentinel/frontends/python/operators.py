"""Python's operators, on any values."""

import ast
import functools

from unitsentinel.frontends.python.counts import has_measure, require_count
from unitsentinel.frontends.python.frames import Run, no_rule
from unitsentinel.frontends.python.objects import Duration, Text, integer, sequence, some
from unitsentinel.frontends.python.source import At
from unitsentinel.ir.arithmetic import not_a_number
from unitsentinel.ir.values import REST, Columns, Layout, Number, Op, Unknown, Value

NAMES = {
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
_MOST_LISTED = 4096


def condition(run: Run, site: At) -> Op:
    """A plain value of which nothing more is followed."""
    return run.draft.constant("condition", run.draft.one, site)


def binary(run: Run, operation: str, left: Value, right: Value, site: At) -> Value:
    if type(left) is Op and type(right) in (Op, Number):
        return _single(run, operation, site, left, right)
    if isinstance(left, Duration) or isinstance(right, Duration):
        return _of_durations(run, operation, left, right, site)
    if isinstance(left, Text) or isinstance(right, Text):
        if operation not in ("multiply", "remainder") and Op in (type(left), type(right)):
            return not_a_number(site) if _is_declared(left) or _is_declared(right) else Text()
        parts = [getattr(it, "value", None) for it in (left, right)]
        is_known = operation == "add" and all(
            isinstance(it, str) and len(it) < 1000 for it in parts
        )
        return Text("".join(map(str, parts)) if is_known else None)
    if operation == "matmul":
        return matmul(run, left, right, site)
    if (found := _of_lists(run, operation, left, right, site)) is not None:
        return found
    return run.table.each(functools.partial(_single, run, operation, site), (left, right), site)


def _of_durations(run: Run, operation: str, left: Value, right: Value, site: At) -> Value:
    """Divided by one hour, a duration gives hours. With a quantity, it has no rule."""
    other = right if isinstance(left, Duration) else left
    if isinstance(other, Columns) or has_measure(other):
        return no_rule(site)
    if operation in ("divide", "floor-divide") and isinstance(right, Duration):
        if right.is_written and not right.unit:
            # It may count steps of that length, or give a unit such as `24h`.
            return run.draft.constant(site.text(), None, site)
        return run.draft.constant(site.text(), run.draft.registry.unit(right.unit or "1"), site)
    is_length = isinstance(other, Duration) or operation in ("multiply", "divide")
    return Duration() if is_length else Text()


def _is_declared(value: Value) -> bool:
    """Whether it is surely a quantity, where a parameter without a unit may be a string."""
    return isinstance(value, Op) and value.unit is not None


def _single(run: Run, operation: str, site: At, left: Value, right: Value) -> Value:
    draft = run.draft
    if operation == "power":
        return draft.power(left, right, site)
    if operation == "floor-divide":
        quotient = draft.binary("divide", left, right, site)
        if isinstance(quotient, Number):
            return Number(None) if quotient.value is None else Number.of(quotient.value // 1, site)
        return draft.apply("floor", (quotient,), site)
    if operation in ("and", "or", "xor"):
        return logical(run, operation, site, left, right)
    return no_rule(site) if operation == "shift" else draft.binary(operation, left, right, site)


def logical(run: Run, name: str, site: At, *operands: Value) -> Value:
    steps = [it for it in operands if isinstance(it, Op)]
    if steps and all(
        it.operation in ("compare", "function") or it.unit == run.draft.one for it in steps
    ):
        return run.draft.op("function", tuple(steps), site, name)
    return run.draft.apply("function", operands, site, name)


def _of_lists(run: Run, operation: str, left: Value, right: Value, site: At) -> Value:
    """Lists are joined and repeated, where arrays are added and multiplied."""
    lists = [it for it in (left, right) if isinstance(it, Columns) and it.layout is Layout.SEQUENCE]
    if len(lists) == 2 and operation == "add":
        return joined(run, lists, site)
    if len(lists) != 1 or operation != "multiply":
        return None
    other = right if lists[0] is left else left
    if isinstance(other, Number) and other in run.shapes:
        return None
    count, positions = integer(other), lists[0].positions
    if count is not None and positions is not None and count * len(positions) <= _MOST_REPEATED:
        return sequence(positions * count)
    if not (isinstance(other, Number) or (isinstance(other, Op) and other.scalar)):
        return None
    require_count(run, other, At(site.source, site.node, site.parts[lists[0] is left :]))
    return some(run.table.element(lists[0], site))


def joined(run: Run, lists: list[Columns], site: At) -> Columns:
    entries = [entry for it in lists for entry in it.items.values()]
    run.budget.spend(len(entries) // 16)
    return (
        some(run.table.either(entries, site))
        if len(entries) > _MOST_LISTED or any(REST in it.items for it in lists)
        else sequence(entries)
    )


def negated(run: Run, value: Value, site: At) -> Value:
    def single(it: Value) -> Value:
        if isinstance(it, Number):
            return Number(it.value and -it.value, it.factors, it.tolerance)
        return run.draft.apply("negate", (it,), site)

    return run.table.each(single, (value,), site)


def compared(run: Run, left: Value, right: Value, relation: str, site: At) -> Value:
    if not all(isinstance(it, Op | Number | Unknown | Columns) for it in (left, right)):
        is_time = Duration in (type(left), type(right)) and not any(
            has_measure(it) for it in (left, right)
        )
        if is_time or any(it is None or isinstance(it, Text) for it in (left, right)):
            return condition(run, site)
        left, right = (
            it if isinstance(it, Op | Number | Columns) else no_rule(site) for it in (left, right)
        )
    found = run.table.each(
        lambda a, b: run.draft.compare(a, b, relation, site), (left, right), site
    )
    return found if isinstance(found, Op | Columns) else run.draft.term(found, site)


def matmul(run: Run, left: Value, right: Value, site: At) -> Value:
    """Columns meet the first axis of the other side, one by one."""
    table = run.table
    if isinstance(left, Columns) and isinstance(right, Columns):
        rows = (
            right.positions
            if right.layout is not Layout.NAMED
            and not (right.layout is Layout.LAST and right.has_rows)
            else None
        )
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
    is_product = all(isinstance(it, Op) for it in pair)
    return run.draft.binary("matmul" if is_product else "multiply", *pair, site)
