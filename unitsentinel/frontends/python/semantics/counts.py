"""Counts and indices, which are plain numbers."""

import ast
import math
from collections.abc import Iterator, Sequence

from unitsentinel.frontends.python.domain.values import Columns, Span, Value, parts_of
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.ir.arithmetic import COUNT, NUMBERS_ENTRIES, NUMBERS_ROUNDS, POSITION, TALLY
from unitsentinel.ir.origins import is_measured
from unitsentinel.ir.values import Nature, Number, Op
from unitsentinel.literals import known
from unitsentinel.units.dimension import TIME

_ADJUSTING = {"identity", "floor", "ceil", "round", "abs", "negate", "scale", "remainder"}
_ADJUSTING |= {"add", "subtract", "minimum", "maximum", "equate"}
_FURTHEST = 200
_HOUR = math.log(3599)


def has_measure(value: Value | None) -> bool:
    return isinstance(value, Op) and is_measured(value)


def require_count(run: Run, value: Value | None, site: At, role: str = TALLY) -> None:
    """The value must be plain, as must each part of a shape, a slice or an index."""
    if isinstance(value, Op):
        if has_measure(value) and not _is_bin(value):
            run.draft.op("function", (value,), site, role)
    else:
        for part in _parts(value):
            require_count(run, part, site, role)


def require_index(run: Run, value: Value, site: At) -> None:
    where = getattr(site.node, "slice", site.node)
    index = At(site.source, where, (where,))
    for axis in parts_of(value):
        is_window = isinstance(axis, Span) and axis.start and axis.stop
        for part in filter(None, _parts(axis) if is_window else [axis]):
            if not _numbers_by_calendar(run, part, index, NUMBERS_ENTRIES):
                require_count(run, part, index, POSITION)


def require_repeats(
    frame: Frame,
    loop: ast.For | ast.AsyncFor | ast.comprehension,
    one: Value,
    body: Sequence[ast.AST],
) -> None:
    """`range(hours)` may list hours. If nothing reads them, it only counts rounds."""
    call, target = loop.iter, loop.target
    one = frame.run.heap.content(one, frame.at(call))
    if not (isinstance(call, ast.Call) and isinstance(target, ast.Name) and len(call.args) < 3):
        return
    if has_measure(one) and frame.scope.resolve(call.func) == External("builtins.range"):
        names = (it for part in body for it in ast.walk(part) if isinstance(it, ast.Name))
        site = frame.at(call, *call.args[-1:])
        is_read = any(it.id == target.id and it is not target for it in names)
        if not (is_read or _numbers_by_calendar(frame.run, one, site, NUMBERS_ROUNDS)):
            require_count(frame.run, one, site)


def require_plain_length(frame: Frame, node: ast.AST | None, numbers: Value, site: At) -> None:
    """`len(range(n))` is `n` again, so `n` must be plain."""
    if not (isinstance(node, ast.Call) and len(node.args) < 3):
        return
    if frame.scope.resolve(node.func) == External("builtins.range"):
        one = frame.run.table.flat(frame.run.load(numbers, site), site)
        where = frame.at(node, *node.args[-1:])
        if not _numbers_by_calendar(frame.run, one, where, NUMBERS_ROUNDS):
            require_count(frame.run, one, where)


def is_product(value: Value | None) -> bool:
    """Return whether it is worked out from two values, as `int(duration / step) + 1` is."""
    return isinstance(value, Op) and [*_adjusted(value)][-1].operation in ("multiply", "divide")


def is_time(value: Value | None) -> bool:
    """Return whether it is a declared time, perhaps rounded or scaled."""
    unit = [*_adjusted(value)][-1].unit if isinstance(value, Op) else None
    return unit is not None and unit.dimension == TIME


def is_numbering(value: Value | None) -> bool:
    """Return whether it numbers entries one by one, as `range(100)` and `arange(len(x))` do."""
    if isinstance(value, Number):
        return value.nature is Nature.STEPS
    chain = list(_adjusted(value)) if isinstance(value, Op) else []
    return bool(chain) and chain[-1].attribute == COUNT and not any(it.factor for it in chain)


def _parts(value: Value | None) -> Sequence[Value | None]:
    if isinstance(value, Span):
        return value.start, value.stop, value.step
    if isinstance(value, Columns):
        return [it for it in value.items.values() if isinstance(it, Op)]
    return ()


def _adjusted(op: Op) -> Iterator[Op]:
    """Yield the op, and those that it is rounded, scaled or clamped from."""
    yield op
    for _ in range(_FURTHEST):
        if op.unit or op.operation not in _ADJUSTING:
            return
        op = next((it for it in op.operands if it.operation != "constant"), op.operands[0])
        yield op


def _numbers_by_calendar(run: Run, value: Value, site: At, role: str) -> bool:
    """Return whether it is in hours or days, which are numbered one by one, as in `load[hour]`.

    Such a use is marked, so that a lint can look for a step that it leaves out.
    """
    chain = list(_adjusted(value)) if isinstance(value, Op) else []
    unit = chain[-1].unit if chain and not any(it.factor for it in chain) else None
    if unit is None or unit.dimension != TIME or known.logarithm(unit.scale) < _HOUR:
        return False
    run.draft.plain_op("identity", (chain[-1],), site, role).optional = True
    return True


def _is_bin(op: Op) -> bool:
    """In `heading // 45`, the number is the width of a bin."""
    chain = list(_adjusted(op))
    return not is_product(op) and any(
        it.factor.divides
        and it.factor.size != 2
        and (user.operation == "floor" or not known.telling(it.factor.size))
        for user, it in zip([op, *chain], chain, strict=False)
        if it.factor
    )
