"""GRU, LSTM and RNN. Each direction of each sequence becomes one node."""

import functools
from collections.abc import Callable

import numpy as np

from harness.errors import HarnessError
from harness.importing import quantising
from harness.importing.calls import Call, Reader
from harness.importing.places import places_of
from harness.importing.readers.moves import moved
from harness.importing.values import Constant, Tensor, Value
from harness.ops.base import Words, require
from harness.ops.concat import Concat
from harness.ops.gru import Gru
from harness.ops.lstm import Lstm
from harness.ops.recurrent import Recurrent
from harness.ops.rnn import Rnn

_DIRECTIONS = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}
_SEQUENCE_LENGTHS, _FIRST_STATE, _PEEPHOLES = 4, 5, 7


def _gru(call: Call) -> list[Value | None]:
    _activations(call, "sigmoid tanh")
    resets_after = bool(call.setting("linear_before_reset", 0))
    return _layer(call, Gru, functools.partial(Gru, resets_after=resets_after))


def _lstm(call: Call) -> list[Value | None]:
    _activations(call, "sigmoid tanh tanh")
    has_peepholes = call.input(_PEEPHOLES) and call.constant(_PEEPHOLES).numbers().any()
    require(not has_peepholes, "it has peepholes")
    return _layer(call, Lstm, Lstm)


def _rnn(call: Call) -> list[Value | None]:
    is_rectified = _activations(call, "tanh", "relu") == "relu"
    return _layer(call, Rnn, functools.partial(Rnn, is_rectified=is_rectified))


def _activations(call: Call, *known: str) -> str:
    """Return which of the known lists each direction has. The first is the default."""
    names = b" ".join(call.items("activations", bytes)).decode().lower() or known[0]
    matches = [it for it in known if names in (it, f"{it} {it}")]
    require(matches, f"its activations are other than {' or '.join(known)}")
    return matches[0]


def _layer(call: Call, kind: type[Recurrent], make: Callable[..., Recurrent]) -> list[Value | None]:
    directions = _DIRECTIONS[call.text("direction", "forward")]
    is_batch_first, builder = bool(call.setting("layout", 0)), call.builder
    (given, factor), units = call.factored(), call.shape(2)[-1]
    places = places_of(given.shape) if is_batch_first else places_of(given.shape).swapaxes(0, 1)
    batch, steps, width = places.shape
    if call.input(_SEQUENCE_LENGTHS):
        lengths = call.constant(_SEQUENCE_LENGTHS).wholes()
        require(set(lengths) == {steps}, "its sequences are shorter than its input")
    sums = (len(directions), kind.gates * units)
    require(
        (call.shape(1), call.shape(2)) == ((*sums, width), (*sums, units))
        and call.setting("hidden_size", units) == units,
        "the shapes of its tensors do not fit together",
    )
    biases = call.constant(3) if call.input(3) else Constant("", np.zeros((*sums, 2)))
    offsets = biases.numbers().reshape(len(directions), 2, sums[1])
    gives = call.wants(0), call.wants(1) or call.wants(2)
    sequences, parts = [builder.taken(given, it) for it in places], []
    for at, is_reversed in enumerate(directions):
        operator = make(
            is_reversed,
            *gives,
            *_dense_fields(call.constant(1), at, factor),
            quantising.words(offsets[at, 0], biases.name),
            *_dense_fields(call.constant(2), at, 1),
            quantising.words(offsets[at, 1], biases.name),
        )
        for row, sequence in enumerate(sequences):
            index = (row, at) if is_batch_first else (at, row)
            state = _first_state(call, kind.memories, index, units)
            size = operator.output_size([sequence.size, state.size])
            parts.append(call.emit(operator, [sequence, state], [size]))
    whole = _joined(call, parts)
    results = places_of(whole.shape).reshape(len(directions), batch, -1, units)
    outputs = [
        results[:, :, :steps].transpose((1, 2, 0, 3) if is_batch_first else (2, 0, 1, 3)),
        *(
            results[:, :, at].swapaxes(0, int(is_batch_first))
            for at in range(-kind.memories if gives[1] else 0, 0)
        ),
    ]
    return [builder.taken(whole, it) if call.wants(at) else None for at, it in enumerate(outputs)]


def _dense_fields(weights: Constant, direction: int, factor: float) -> tuple[int, Words]:
    return quantising.weights(weights.numbers()[direction] * factor, weights.name)


def _first_state(call: Call, memories: int, index: tuple[int, int], units: int) -> Tensor:
    parts = []
    for at in range(_FIRST_STATE, _FIRST_STATE + memories):
        value: Value = Constant("", np.zeros(units))
        if given := call.input(at):
            value = moved(call, _for_these_rows(call, given), lambda array: array[index])
        parts.append(call.builder.tensor(value))
    return _joined(call, parts)


def _for_these_rows(call: Call, state: Value) -> Value:
    """A model that was exported for a fixed number of rows has a constant state for each one."""
    axis = 0 if call.setting("layout", 0) else 1
    if state.shape[axis] == (batch := call.shape()[axis]):
        return state
    if not isinstance(state, Constant):
        raise HarnessError("its first state is for another number of sequences")
    first = state.array.take([0], axis)
    require((state.array == first).all(), "its first state differs from row to row")
    return Constant(state.name, first.repeat(batch, axis))


def _joined(call: Call, parts: list[Tensor]) -> Tensor:
    return call.emit(Concat(1), parts, [sum(it.size for it in parts)]) if parts[1:] else parts[0]


READERS: dict[str, Reader] = {"GRU": _gru, "LSTM": _lstm, "RNN": _rnn}
