"""The harness's training on numpy int64 arrays, with the same hash after every step.

It trusts that no sum passes 64 bits and raises no fault flag. That favours it, and equal
commitments show that it held.
"""

import numpy as np

from harness.fixed.q16 import MAX, MIN, ONE, rounded
from harness.formats.batches import Batches
from harness.formats.steps import Log, Plan, Step, state_digest
from harness.formats.weights import Format, preamble
from harness.train.network import initial_weights

WHOLE, COARSE, FINE = (
    np.rint(2**20 * np.exp(-np.arange(256) / per_unit)).astype(np.int64)
    for per_unit in (1, 256, 65536)
)


def shift(numbers: np.ndarray, bits: int) -> np.ndarray:
    return (numbers + ((1 << bits - 1) - 1) + (numbers >> bits & 1)) >> bits


def narrow(numbers: np.ndarray, bits: int) -> np.ndarray:
    return shift(numbers, bits).clip(MIN, MAX)


def with_bias(x: np.ndarray) -> np.ndarray:
    return np.column_stack([x, np.full(len(x), ONE, np.int64)])


def output_errors(z: np.ndarray, labels: list[int], rate: int) -> np.ndarray:
    d = np.minimum(z.max(1, keepdims=True) - z, 16 * ONE)
    shares = shift(WHOLE[d >> 16] * COARSE[d >> 8 & 255] * FINE[d & 255], 36)
    totals = shares.sum(1, keepdims=True)
    shares[np.arange(len(z)), labels] -= totals[:, 0]
    divisors = totals * max(len(z), 32)
    quotients, rests = np.divmod(-shares * (rate << 8), divisors)
    return quotients + (2 * rests + (quotients & 1) > divisors)


def train(data: Batches, plan: Plan) -> Log:
    first, second = (np.array(it, np.int64) for it in initial_weights(plan.sizes, plan.seed))
    head = preamble(Format.Q24, plan.sizes)

    def state() -> bytes:
        return state_digest(
            head + first.astype("<i4").tobytes() + second.astype("<i4").tobytes(), 0
        )

    inputs = [
        with_bias(np.frombuffer(it.values, "<i4").reshape(-1, it.width)) for it in data.training
    ]
    # Integer products have no BLAS, and are quickest with both operands laid out along the sum.
    transposed = [np.ascontiguousarray(x.T) for x in inputs]
    labels = [list(it.labels) for it in data.training]
    initial, steps, total = state(), [], plan.epochs * len(inputs)
    for done in range(total):
        epoch, at = divmod(done, len(inputs))
        z = narrow(inputs[at] @ np.asfortranarray(first), 24)
        hidden = with_bias(np.maximum(z, 0))
        rate = rounded(plan.rate * (total - done), total)
        errors = output_errors(narrow(hidden @ second, 24), labels[at], rate)
        passed_back = narrow(errors @ second[:-1].T, 24) * (z > 0)
        second = narrow((second << 16) + hidden.T @ errors, 16)
        first = narrow((first << 16) + transposed[at] @ np.asfortranarray(passed_back), 16)
        steps.append(Step(epoch, at, state()))
    return Log(data.root, plan, initial, steps, 0)
