"""Grids of bare numbers, such as `linspace(0, 10)`, which may stand for times or positions."""

import re
from collections.abc import Sequence

from unitsentinel.ir.arithmetic import HANDED_OUT
from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Nature, Op

_STEP = re.compile(
    r"(?<![a-z])(d[txyz]|delta_?[txyz]|(time)?step|interval|spacing|fs|sampl[a-z]+_rate)(?![a-z])"
)


def unused_parameters(ops: Sequence[Op]) -> list[Op]:
    """Return the parameters that have a dimension, and that nothing is computed from."""
    users = (op for op in ops if original(op) is op or op.attribute == HANDED_OUT)
    used = {original(operand) for op in users for operand in op.operands}
    return [op for op in _parameters(ops) if op not in used]


def step_parameters(ops: Sequence[Op]) -> list[Op]:
    """Return the parameters that have a dimension, and a name such as `dt`."""
    return [op for op in _parameters(ops) if _STEP.search(str(op.name).lower())]


def _parameters(ops: Sequence[Op]) -> list[Op]:
    inputs = (op for op in ops if op.operation is None and str(op.name).isidentifier())
    return [op for op in inputs if op.unit and any(op.unit.dimension)]


def products_with_grids(core: Sequence[Op], ops: Sequence[Op]) -> set[Op]:
    """Return the ops of a conflict that multiply by a grid, which may have the missing unit.

    Where a step is at hand, the numbers of a `range` more likely lack it than stand for times.
    """
    grids = {op: op.grid for op in core if op.grid}
    has_step = bool(grids) and bool(step_parameters(ops) or unused_parameters(ops))
    return {op for op, grid in grids.items() if not (has_step and grid.nature is Nature.STEPS)}
