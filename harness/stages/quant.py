"""Stage 2: binary32 weights to Q16.16, with a certificate of what that costs."""

import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from harness import jcs
from harness.data.columns import Column, Interface
from harness.errors import StageError
from harness.fixed import binary32, q16
from harness.fixed.exact import decimal_text, magnitude
from harness.formats import batches, imported, weights
from harness.formats.batches import Batches
from harness.formats.bundle import certificate_digest
from harness.formats.profile import widened
from harness.formats.weights import Format, Weights
from harness.ir.error_bounds import measured, output_bound
from harness.ops.bounds import ERROR_BITS, HALF_STEP, UNIT, up
from harness.stages import training
from harness.stages.work import Work
from harness.train.network import DEPLOYED_BITS, Network
from harness.train.plain import Matrix

NAME = "certificate.json"
SCHEMA = "harness.certificate/v1"
TABLE_SCHEMA = "harness.certificate/v2"
MOST_MEASURED = 256

_EXACT = binary32.FRACTION_BITS
_STEP = 1 << (_EXACT - 16)
_SUMMARY = ("max_error", "output_error_bound", "output_error", "label_error_bound", "label_error")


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
    claims: dict[str, Any] = {
        "model_hash": weights.sha256(source).hex(),
        "quant_hash": weights.sha256(quantised).hex(),
        "error_bits": ERROR_BITS,
        **_measure(list(itertools.chain(*errors))),
        "layer_errors": list(map(_measure, errors)),
    }
    steps = list(zip(fixed, errors, training.activations(work, len(layers)), strict=True))
    # Pixels lie within ±1, so their certificate needs no data.
    data = Batches.from_bytes(work.read(batches.NAME)) if batches.NAME in work.inputs else None
    if data and data.interface:
        claims |= _for_table(work, data, data.interface, exact, steps)
    else:
        width = len(fixed[0]) - 1
        bound, _ = output_bound(steps, [UNIT] * width, [0] * width)
        claims |= {"schema": SCHEMA, "input_bound": UNIT, "output_error_bound": bound}
    certificate = jcs.dumps(claims)
    work.artifacts |= {Format.Q16.file: quantised, NAME: certificate}
    work.commitment = certificate_digest(certificate)
    work.summary |= {key: claims[key] for key in _SUMMARY if key in claims}


def _for_table(
    work: Work,
    data: Batches,
    interface: Interface,
    exact: Sequence[Matrix],
    steps: Sequence[tuple[Matrix, Matrix, str]],
) -> dict[str, Any]:
    """The bound covers every row here, and any other that the default policy would pass."""
    fixed, _, activations = zip(*steps, strict=True)
    work.check(
        [len(fixed[0]) - 1, len(fixed[-1][0])] == interface.sizes(),
        "the weights are for other columns",
    )
    known = zip(*(row for batch in data.training for row in batch.rows()), strict=True)
    held_out = list(data.held_out_rows())
    sizes = [
        (max(map(abs, (*widened(min(a), max(a)), *b))) << 16) + HALF_STEP
        for a, b in zip(known, zip(*held_out, strict=True), strict=True)
    ]
    floats = imported.NAME in work.inputs
    slack = [floats * _scaler_slack(*it) for it in zip(interface.inputs, sizes, strict=True)]
    reach = list(map(sum, zip(sizes, slack, strict=True)))
    bound, largest = output_bound(steps, reach, [HALF_STEP + it for it in slack], floats=floats)
    rows = held_out[:MOST_MEASURED]
    network = Network(fixed, DEPLOYED_BITS, work.kernels, activations)
    error = measured(exact, activations, rows, network.predict(rows, q16.Arithmetic()))
    work.check(bound is None or error <= bound, "the measured error is above its bound")
    claims = {
        "schema": TABLE_SCHEMA,
        "input_bounds": sizes,
        "output_error_bound": bound,
        "output_error": error,
        "measured_rows": len(rows),
    }
    if interface.classes:
        return claims
    label, total = interface.label, None
    if bound is not None:
        bound += floats * _scaler_slack(label, largest)
        total = _rounded_up(label.spread * bound / UNIT + Fraction(10) ** label.exponent / 2)
    found = _rounded_up(label.spread * error / UNIT)
    return claims | {"label_error_bound": total, "label_error": found}


def _scaler_slack(column: Column, size: int) -> int:
    """What a binary32 runtime may lose on a scaler: four roundings, of the value or the centre."""
    return up(size + int(2 * UNIT * abs(column.centre) / column.spread), 2**22)


def _rounded_up(number: Fraction) -> str:
    """To three digits."""
    if not number:
        return "0"
    exponent = magnitude(number) - 2
    return decimal_text(-(-number // Fraction(10) ** exponent), exponent)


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
        "max_error": up(max(map(max, errors)), unit),
        "mean_error": up(sum(map(sum, errors)), unit * sum(map(len, errors))),
    }
