"""A layer of long short-term memory. Its gates are input, output, forget and candidate."""

from collections.abc import Sequence

import attrs

from harness.ops import c_helpers
from harness.ops.base import Code
from harness.ops.recurrent import Algebra, Number, Recurrent, c_each, c_gated, c_sum
from harness.ops.squashing import Sigmoid, Tanh


@attrs.frozen(repr=False, slots=False)
class Lstm(Recurrent):
    name = "lstm"
    gates = 4
    memories = 2

    def cell(
        self, algebra: Algebra[Number], given: Sequence[Number], state: Sequence[Number]
    ) -> Sequence[Number]:
        units = self.units
        sums = list(map(algebra.add, given, algebra.dense(self.from_state, state[:units])))
        gates = list(map(algebra.sigmoid, sums[: 3 * units]))
        learnt = map(algebra.gated, gates[:units], map(algebra.tanh, sums[3 * units :]))
        retained = map(algebra.gated, gates[2 * units :], state[units:])
        cells = list(map(algebra.add, retained, learnt))
        return [*map(algebra.gated, gates[units : 2 * units], map(algebra.tanh, cells)), *cells]

    def c_cell(self, code: Code) -> str:
        units, squash = self.units, Tanh.c_function(code)
        cell, candidate = f"state[{units} + at]", f"{squash}({c_sum(code, f'{3 * units} + at')})"
        gates = c_each(3 * units, f"kept[at] = {Sigmoid.c_function(code)}({c_sum(code, 'at')});")
        update = c_each(
            units,
            f"const int32_t candidate = {candidate};",
            f"const int64_t learnt = {c_gated(code, 'kept[at]', 'candidate')};",
            f"const int64_t retained = {c_gated(code, f'kept[{2 * units} + at]', cell)};",
            f"{cell} = {c_helpers.saturate(code)}(retained + learnt, faults);",
            f"state[at] = {c_gated(code, f'kept[{units} + at]', f'{squash}({cell})')};",
        )
        return "\n".join([self.from_state.c(code, "kept", ["state"], [units]), gates, update])
