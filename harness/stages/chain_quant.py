"""A dense chain's binary32 weights in Q16.16, and the certificate of what that costs."""

import itertools
from collections.abc import Sequence

from harness.errors import StageError
from harness.fixed import binary32, q16
from harness.formats import batches, imported, weights
from harness.formats.batches import Batches
from harness.formats.weights import Format, Weights
from harness.ir import chains
from harness.ops.bounds import ERROR_BITS, HALF_STEP, UNIT, up
from harness.stages import network
from harness.stages.certificates import MOST_MEASURED, input_bounds, label_errors, scaler_slack
from harness.stages.chain_errors import measured, output_bound
from harness.stages.work import Work
from harness.train.plain import Matrix
from unitsentinel.base.json_types import JsonObject

SCHEMA = "harness.certificate/v1"
TABLE_SCHEMA = "harness.certificate/v2"

_EXACT = binary32.FRACTION_BITS
_STEP = 1 << (_EXACT - 16)


def quantise(work: Work) -> JsonObject:
    """Add the Q16.16 weights to the artifacts, and return the certificate."""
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
    claims: JsonObject = {
        "model_hash": weights.sha256(source).hex(),
        "quant_hash": weights.sha256(quantised).hex(),
        "error_bits": ERROR_BITS,
        **_measure(list(itertools.chain(*errors))),
        "layer_errors": list(map(_measure, errors)),
    }
    steps = list(zip(fixed, errors, network.activations(work, len(layers)), strict=True))
    # Pixels lie within ±1, so their certificate needs no data.
    data = Batches.from_bytes(work.read(batches.NAME)) if batches.NAME in work.inputs else None
    if data and not data.interface.is_pixels:
        claims |= _for_table(work, data, exact, steps)
    else:
        width = len(fixed[0]) - 1
        bound, _ = output_bound(steps, [UNIT] * width, [0] * width)
        claims |= {"schema": SCHEMA, "input_bound": UNIT, "output_error_bound": bound}
    work.artifacts[Format.Q16.file] = quantised
    return claims


def _for_table(
    work: Work,
    data: Batches,
    exact: Sequence[Matrix],
    steps: Sequence[tuple[Matrix, Matrix, str]],
) -> JsonObject:
    """The bound covers every row here, and any other that the default policy would pass."""
    interface, (fixed, _, activations) = data.interface, zip(*steps, strict=True)
    work.check(
        [len(fixed[0]) - 1, len(fixed[-1][0])] == interface.sizes(),
        "the weights are for other columns",
    )
    sizes = input_bounds(data)
    floats = imported.NAME in work.inputs
    slack = [floats * scaler_slack(*it) for it in zip(interface.inputs, sizes, strict=True)]
    reach = list(map(sum, zip(sizes, slack, strict=True)))
    bound, largest = output_bound(steps, reach, [HALF_STEP + it for it in slack], floats=floats)
    rows = list(itertools.islice(data.held_out_rows(), MOST_MEASURED))
    graph = chains.graph_of(fixed, activations)
    ours = [graph.run(it, q16.Arithmetic(), plain=work.is_plain) for it in rows]
    error = measured(exact, activations, rows, ours)
    work.check(bound is None or error <= bound, "the measured error is above its bound")
    claims: JsonObject = {
        "schema": TABLE_SCHEMA,
        "input_bounds": sizes,
        "output_error_bound": bound,
        "output_error": error,
        "measured_rows": len(rows),
    }
    if interface.classes:
        return claims
    if bound is not None:
        bound += floats * scaler_slack(interface.label, largest)
    return claims | label_errors(interface.label, bound, error)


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
