"""A recurrent layer with no gates."""

from collections.abc import Sequence

import attrs

from harness.ops.base import Code
from harness.ops.recurrent import Algebra, Number, Recurrent, c_each, c_sum
from harness.ops.squashing import Tanh


@attrs.frozen(repr=False, slots=False)
class Rnn(Recurrent):
    name = "rnn"
    gates = 1

    is_rectified: bool
    """Whether its activation is the rectifier, and not the hyperbolic tangent."""

    def cell(
        self, algebra: Algebra[Number], given: Sequence[Number], state: Sequence[Number]
    ) -> Sequence[Number]:
        sums = map(algebra.add, given, algebra.dense(self.from_state, state))
        return list(map(algebra.relu if self.is_rectified else algebra.tanh, sums))

    def c_cell(self, code: Code) -> str:
        value = "sum > 0 ? sum : 0" if self.is_rectified else f"{Tanh.c_function(code)}(sum)"
        update = f"const int32_t sum = {c_sum(code, 'at')};", f"state[at] = {value};"
        sums = self.from_state.c(code, "kept", ["state"], [self.units])
        return f"{sums}\n{c_each(self.units, *update)}"
