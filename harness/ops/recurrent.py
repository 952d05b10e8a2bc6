"""What recurrent layers share: a cell that takes one step of a sequence and a state at a time.

A cell is written once, in terms of `Algebra`. One algebra rounds, one is precise, and one bounds.
"""

import abc
import functools
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

import attrs

from harness.fixed import elementary, fine, functions
from harness.fixed.q16 import ONE, Arithmetic
from harness.ops import c_helpers
from harness.ops.base import Code, Operator, Vector, Words, c_block, require
from harness.ops.bounds import HALF_STEP, UNIT, Bound, float_error, up
from harness.ops.dense import Dense
from harness.ops.squashing import Sigmoid, Tanh

Number = TypeVar("Number")


class Algebra(abc.ABC, Generic[Number]):
    """A gate is a result of `sigmoid`, so it is from zero to one."""

    @abc.abstractmethod
    def dense(self, layer: Dense, values: Sequence[Number]) -> Sequence[Number]: ...

    @abc.abstractmethod
    def add(self, a: Number, b: Number) -> Number: ...

    @abc.abstractmethod
    def gated(self, gate: Number, value: Number) -> Number:
        """Return their product."""

    @abc.abstractmethod
    def mix(self, gate: Number, opened: Number, closed: Number) -> Number:
        """Return gate × opened + (1 − gate) × closed."""

    @abc.abstractmethod
    def sigmoid(self, value: Number, /) -> Number: ...

    @abc.abstractmethod
    def tanh(self, value: Number, /) -> Number: ...

    @abc.abstractmethod
    def relu(self, value: Number) -> Number: ...


@attrs.frozen
class _Rounded(Algebra[int]):
    arithmetic: Arithmetic
    is_plain: bool

    def dense(self, layer: Dense, values: Vector) -> Vector:
        return (layer.plain if self.is_plain else layer.fast)([values], self.arithmetic)

    def add(self, a: int, b: int) -> int:
        return self.arithmetic.saturate(a + b)

    def gated(self, gate: int, value: int) -> int:
        return elementary.shifted(gate * value, 16)

    def mix(self, gate: int, opened: int, closed: int) -> int:
        return elementary.shifted(gate * opened + (ONE - gate) * closed, 16)

    def relu(self, value: int) -> int:
        return max(value, 0)

    sigmoid, tanh = staticmethod(functions.sigmoid), staticmethod(functions.tanh)


class _Precise(Algebra[int]):
    def dense(self, layer: Dense, values: Vector) -> Vector:
        return layer.precise([values])

    def add(self, a: int, b: int) -> int:
        return a + b

    def gated(self, gate: int, value: int) -> int:
        return gate * value >> fine.BITS

    def mix(self, gate: int, opened: int, closed: int) -> int:
        return closed + self.gated(gate, opened - closed)

    def relu(self, value: int) -> int:
        return max(value, 0)

    sigmoid, tanh = staticmethod(fine.sigmoid), staticmethod(fine.tanh)


_Pair = tuple[int, int]
"""A size and a gap."""


class _NoBoundError(Exception):
    """A sum may saturate, or the gaps have grown as wide as a gate."""


@attrs.frozen
class _Bounded(Algebra[_Pair]):
    terms: int
    """How many terms a gate has. The original may add those of both its layers in any order."""

    def dense(self, layer: Dense, values: Sequence[_Pair]) -> Sequence[_Pair]:
        bound = layer.bound([Bound(*zip(*values, strict=True))])
        return [self._checked(*it) for it in zip(*bound, strict=True)]

    def add(self, a: _Pair, b: _Pair) -> _Pair:
        rounding = float_error(a[0] + b[0], self.terms)
        return self._checked(a[0] + b[0] + rounding, a[1] + b[1] + rounding)

    def gated(self, gate: _Pair, value: _Pair) -> _Pair:
        """With primes for ours, g' v' - g v = g' (v' - v) + (g' - g) v, and g' is at most one."""
        return self._weighed(value[0], value[1] + up(gate[1] * value[0], UNIT))

    def mix(self, gate: _Pair, opened: _Pair, closed: _Pair) -> _Pair:
        gap = max(opened[1], closed[1]) + up(gate[1] * (opened[0] + closed[0]), UNIT)
        return self._weighed(max(opened[0], closed[0]), gap)

    def sigmoid(self, value: _Pair) -> _Pair:
        return Sigmoid.squashed(value[1])

    def tanh(self, value: _Pair) -> _Pair:
        return Tanh.squashed(value[1])

    def relu(self, value: _Pair) -> _Pair:
        return value

    def _weighed(self, size: int, gap: int) -> _Pair:
        rounding = float_error(size, 8)
        return self._checked(size + rounding, gap + HALF_STEP + rounding)

    def _checked(self, size: int, gap: int) -> _Pair:
        if gap > UNIT or Bound([size], [gap]).may_saturate():
            raise _NoBoundError
        return size, gap


@attrs.frozen(repr=False, slots=False)
class Recurrent(Operator):
    """One direction of a layer. It takes the steps end to end, and then the first state."""

    gates: ClassVar[int]
    """How many sums each unit has."""
    memories: ClassVar[int] = 1
    """How many numbers each unit has in the state. The units' outputs come first there."""

    is_reversed: bool
    gives_steps: bool
    """Whether the output starts with the units' outputs for each step, in the input's order."""
    gives_state: bool
    """Whether the output ends with the last state."""
    input_shift: int
    input_weights: Words
    input_biases: Words
    """These three are the fields of a dense layer from one step, gate after gate."""
    state_shift: int
    state_weights: Words
    state_biases: Words
    """These three are the fields of a dense layer from the units' outputs."""

    @property
    def units(self) -> int:
        return len(self.input_biases) // self.gates

    @functools.cached_property
    def from_input(self) -> Dense:
        return Dense(self.input_shift, self.input_weights, self.input_biases)

    @functools.cached_property
    def from_state(self) -> Dense:
        return Dense(self.state_shift, self.state_weights, self.state_biases)

    def output_size(self, sizes: Sequence[int]) -> int:
        sums, state = self.gates * self.units, self.memories * self.units
        require(len(sizes) == 2 and sizes[1] == state, "its state has another size")
        require(
            len(self.input_biases) == len(self.state_biases) == sums
            and len(self.state_weights) == sums * self.units,
            "its weights do not fit its units",
        )
        self.from_state.output_size([self.units])
        steps = self.from_input.output_size(sizes[:1]) // sums
        return (steps * self.units if self.gives_steps else 0) + (state if self.gives_state else 0)

    def work(self, sizes: Sequence[int]) -> int:
        each = len(self.input_weights) + len(self.state_weights) + 16 * len(self.input_biases)
        return sizes[0] // self.from_input.inputs * each

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return self._run(_Rounded(arithmetic, is_plain=True), *inputs)

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return self._run(_Rounded(arithmetic, is_plain=False), *inputs)

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return self._run(_Precise(), *inputs)

    def bound(self, inputs: Sequence[Bound]) -> Bound | None:
        algebra = _Bounded(self.from_input.inputs + self.units + 2)
        try:
            pairs = self._run(algebra, *(list(zip(*it, strict=True)) for it in inputs))
        except _NoBoundError:
            return None
        return Bound(*zip(*pairs, strict=True))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        width, units, sums = self.from_input.inputs, self.units, len(self.input_biases)
        steps = sizes[0] // width
        body = [
            f"const uint32_t step = {f'{steps - 1} - turn' if self.is_reversed else 'turn'};",
            f"const int32_t *now = {inputs[0]} + step * {width};",
            self.from_input.c(code, "given", ["now"], [width]),
            self.c_cell(code),
        ]
        if self.gives_steps:
            body.append(c_each(units, f"{output}[step * {units} + at] = state[at];"))
        lines = [
            f"int32_t *state = {code.scratch(sizes[1])}, *given = {code.scratch(sums)};",
            f"int32_t *kept = {code.scratch(sums)};",
            c_each(sizes[1], f"state[at] = {inputs[1]}[at];"),
            c_each(steps, *body, counter="turn"),
        ]
        if self.gives_state:
            start = steps * units if self.gives_steps else 0
            lines.append(c_each(sizes[1], f"{output}[{start} + at] = state[at];"))
        return "\n".join(lines)

    @abc.abstractmethod
    def cell(
        self, algebra: Algebra[Number], given: Sequence[Number], state: Sequence[Number]
    ) -> Sequence[Number]:
        """Return the next state. `given` has the sums from the step's input."""

    @abc.abstractmethod
    def c_cell(self, code: Code) -> str:
        """Return statements that update `state` from `given`. `kept` has room for as many sums."""

    def _run(
        self, algebra: Algebra[Number], values: Sequence[Number], state: Sequence[Number]
    ) -> list[Number]:
        width, order = self.from_input.inputs, -1 if self.is_reversed else 1
        steps = []
        for start in range(0, len(values), width)[::order]:
            given = algebra.dense(self.from_input, values[start : start + width])
            state = self.cell(algebra, given, state)
            if self.gives_steps:
                steps.append(state[: self.units])
        outputs = [it for step in steps[::order] for it in step]
        return [*outputs, *state] if self.gives_state else outputs


def c_each(count: int, *statements: str, counter: str = "at") -> str:
    head = f"for (uint32_t {counter} = 0; {counter} < {count}; {counter}++)"
    return c_block(head, "\n".join(statements))


def c_sum(code: Code, place: str) -> str:
    """Return the C expression for a sum from the input plus the same one from the state."""
    return f"{c_helpers.saturate(code)}((int64_t)given[{place}] + kept[{place}], faults)"


def c_gated(code: Code, gate: str, value: str) -> str:
    return c_helpers.narrowed(code, f"(int64_t){gate} * {value}", 16)
