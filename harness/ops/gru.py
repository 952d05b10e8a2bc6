"""A layer of gated recurrent units. Its gates are update, reset and candidate, in that order."""

import functools
from collections.abc import Sequence

import attrs

from harness.fixed.q16 import ONE
from harness.ops import c_helpers
from harness.ops.base import Code
from harness.ops.dense import Dense
from harness.ops.recurrent import Algebra, Number, Recurrent, c_each, c_gated, c_sum
from harness.ops.squashing import Sigmoid, Tanh


@attrs.frozen(repr=False, slots=False)
class Gru(Recurrent):
    name = "gru"
    gates = 3

    resets_after: bool
    """Whether the reset gate acts after the candidate's weights, as in PyTorch, or before them."""

    def cell(
        self, algebra: Algebra[Number], given: Sequence[Number], state: Sequence[Number]
    ) -> Sequence[Number]:
        units, (to_gates, to_candidate) = self.units, self._halves
        sums = map(algebra.add, given, algebra.dense(to_gates, state))
        gates = list(map(algebra.sigmoid, sums))
        updates, resets = gates[:units], gates[units:]
        kept: Sequence[Number]
        if self.resets_after:
            kept = list(map(algebra.gated, resets, algebra.dense(to_candidate, state)))
        else:
            kept = algebra.dense(to_candidate, list(map(algebra.gated, resets, state)))
        candidates = map(algebra.tanh, map(algebra.add, given[2 * units :], kept))
        return list(map(algebra.mix, updates, state, candidates))

    def c_cell(self, code: Code) -> str:
        units, (to_gates, to_candidate) = self.units, self._halves
        reset, last = "resets[at]", f"{2 * units} + at"
        lines = [
            to_gates.c(code, "kept", ["state"], [units]),
            c_each(2 * units, f"kept[at] = {Sigmoid.c_function(code)}({c_sum(code, 'at')});"),
            f"int32_t *resets = kept + {units}, *last = kept + {2 * units};",
        ]
        if self.resets_after:
            lines.append(to_candidate.c(code, "last", ["state"], [units]))
            lines.append(c_each(units, f"last[at] = {c_gated(code, reset, 'last[at]')};"))
        else:
            lines.append(c_each(units, f"{reset} = {c_gated(code, reset, 'state[at]')};"))
            lines.append(to_candidate.c(code, "last", ["resets"], [units]))
        mixed = f"(int64_t)kept[at] * state[at] + (int64_t)({ONE} - kept[at]) * candidate"
        update = c_each(
            units,
            f"const int32_t candidate = {Tanh.c_function(code)}({c_sum(code, last)});",
            f"state[at] = {c_helpers.narrowed(code, mixed, 16)};",
        )
        return "\n".join([*lines, update])

    @functools.cached_property
    def _halves(self) -> tuple[Dense, Dense]:
        """The layers from the state to the two gates, and to the candidate."""
        shift, weights, biases = self.state_shift, self.state_weights, self.state_biases
        edge = 2 * self.units
        return (
            Dense(shift, weights[: edge * self.units], biases[:edge]),
            Dense(shift, weights[edge * self.units :], biases[edge:]),
        )
