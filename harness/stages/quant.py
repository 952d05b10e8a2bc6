"""Stage 2: binary32 weights to Q16.16, with a certificate of what that costs."""

import itertools
from collections.abc import Sequence
from operator import mul

from harness import jcs
from harness.errors import StageError
from harness.fixed import binary32, q16
from harness.formats import weights
from harness.formats.bundle import certificate_digest
from harness.formats.weights import Format, Weights
from harness.network.plain import Matrix
from harness.stages.work import Work

NAME = "certificate.json"
SCHEMA = "harness.certificate/v1"
ERROR_BITS = 32
"""Errors and bounds are whole multiples of 2 to the minus this, rounded up."""

_EXACT = binary32.FRACTION_BITS
_STEP = 1 << (_EXACT - 16)
_UNIT = 1 << ERROR_BITS


def run(work: Work, _job: object = None) -> None:
    source = work.read(Format.F32.file)
    layers = Weights.from_bytes(source, Format.F32).layers
    exact = [_exact(layer, at) for at, layer in enumerate(layers)]
    fixed = [[[q16.rounded(it, _STEP) for it in row] for row in layer] for layer in exact]
    errors = [list(map(_errors, *pair)) for pair in zip(exact, fixed, strict=True)]
    for at, layer in enumerate(fixed):
        fits = all(min(row) >= q16.MIN and max(row) <= q16.MAX for row in layer)
        work.check(fits, f"{Format.F32.file}: layer {at} has a weight that Q16.16 cannot hold")
        work.check(2 * max(map(max, errors[at])) <= _STEP, f"layer {at} is not rounded to nearest")
    quantised = Weights(Format.Q16, fixed).to_bytes()
    claims = {
        "schema": SCHEMA,
        "model_hash": weights.sha256(source).hex(),
        "quant_hash": weights.sha256(quantised).hex(),
        "error_bits": ERROR_BITS,
        **_measure(list(itertools.chain(*errors))),
        "layer_errors": list(map(_measure, errors)),
        "input_bound": _UNIT,
        "output_error_bound": _output_bound(fixed, errors),
    }
    certificate = jcs.dumps(claims)
    work.artifacts |= {Format.Q16.file: quantised, NAME: certificate}
    work.commitment = certificate_digest(certificate)
    work.summary |= {key: claims[key] for key in ("max_error", "output_error_bound")}


def _exact(layer: Matrix, at: int) -> Matrix:
    rows = [[it for it in map(binary32.exact, row) if it is not None] for row in layer]
    if any(len(row) != len(layer[0]) for row in rows):
        raise StageError(f"{Format.F32.file}: layer {at} has an infinity or a NaN")
    return rows


def _errors(exact: Sequence[int], fixed: Sequence[int]) -> list[int]:
    return [abs(a - b * _STEP) for a, b in zip(exact, fixed, strict=True)]


def _measure(errors: Matrix) -> dict[str, int]:
    unit = 1 << (_EXACT - ERROR_BITS)
    return {
        "max_error": _up(max(map(max, errors)), unit),
        "mean_error": _up(sum(map(sum, errors)), unit * sum(map(len, errors))),
    }


def _output_bound(layers: Sequence[Matrix], errors: Sequence[Matrix]) -> int | None:
    """How far an output can be from exact arithmetic on the binary32 weights, for inputs in ±1.

    With x the exact input and x' ours, w' x' - w x = w' (x' - x) + (w' - w) x. Rounding adds half
    a step, and the ReLU widens no gap. There is no bound if saturation cannot be ruled out.
    """
    sizes = [_UNIT] * (len(layers[0]) - 1)
    gaps = [0] * len(sizes)
    for layer, error in zip(layers, errors, strict=True):
        inputs, input_gaps, sizes, gaps = [*sizes, _UNIT], [*gaps, 0], [], []
        for column, slips in zip(zip(*layer, strict=True), zip(*error, strict=True), strict=True):
            magnitudes = [abs(it) * _STEP for it in column]
            slip = sum(map(mul, slips, inputs))
            sizes.append(_up(sum(map(mul, magnitudes, inputs)) + slip, 1 << _EXACT))
            gaps.append(_up(sum(map(mul, magnitudes, input_gaps)) + slip, 1 << _EXACT) + 2**15)
            if sizes[-1] + gaps[-1] > q16.MAX << 16:
                return None
    return max(gaps)


def _up(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)
