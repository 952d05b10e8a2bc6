"""Stage 2: a certificate of what fixed point costs. A dense chain's weights are rounded here."""

import itertools
from collections.abc import Sequence
from typing import cast

from harness import jcs
from harness.fixed import fine
from harness.fixed.q16 import MAX
from harness.formats import batches
from harness.formats import graph as graphs
from harness.formats.batches import Batches
from harness.formats.bundle import certificate_digest
from harness.formats.summary import Summary
from harness.ops.bounds import ERROR_BITS, HALF_STEP, Bound, up
from harness.stages import certificates, chain_quant
from harness.stages.network import StoredNetwork
from harness.stages.work import Work
from unitsentinel.base.json_types import JsonObject

NAME = "certificate.json"
SCHEMA = "harness.certificate/v3"

_MEASURED_VALUES = 2**19
"""About as many values are computed precisely, over all tensors and rows."""
_SUMMARY = (
    *("max_error", "output_error_bound", "output_error"),
    *("label_error_bound", "label_error", "measured_rows"),
)


def run(work: Work, _job: object = None) -> None:
    claims = _for_graph(work) if graphs.NAME in work.inputs else chain_quant.quantise(work)
    work.artifacts[NAME] = certificate = jcs.dumps(claims)
    work.commitment = certificate_digest(certificate)
    work.summary |= cast(Summary, {key: claims[key] for key in _SUMMARY if key in claims})


def _for_graph(work: Work) -> JsonObject:
    data, network = Batches.from_bytes(work.read(batches.NAME)), StoredNetwork.read(work)
    work.check(
        [network.graph.input_size, network.graph.output_size] == data.interface.sizes(),
        "the graph is for other columns",
    )
    key = "certify", network.sha256, data.root
    claims, is_within = work.once(key, lambda: _certify(data, network))
    work.check(is_within, "the measured error is above its bound")
    return claims


def _certify(data: Batches, network: StoredNetwork) -> tuple[JsonObject, bool]:
    """Return the certificate, and whether the measured error is within any bound.

    A bound that is larger than every output says nothing of use, so it is left out.
    """
    interface, graph, sizes = data.interface, network.graph, certificates.input_bounds(data)
    count = max(2, min(certificates.MOST_MEASURED, _MEASURED_VALUES // sum(graph.sizes)))
    answered = (zip(it.rows(), network.predict(it), strict=True) for it in data.held_out)
    misses, largest = [], 0
    for row, prediction in itertools.islice(itertools.chain.from_iterable(answered), count):
        pairs = zip(graph.precise(row), prediction.outputs, strict=True)
        misses.append(max(abs(exact - fine.from_q16(ours)) for exact, ours in pairs))
        largest = max(largest, *map(abs, prediction.outputs))
    proved, bound = graph.bound(_input_bound(data, sizes)), None
    if proved and max(proved.gaps) <= max(largest << 16, 1 << 24):
        bound = max(proved.gaps)
    error = up(max(misses), fine.ONE >> ERROR_BITS)
    is_within = bound is None or error <= bound
    claims: JsonObject = {
        "schema": SCHEMA,
        "quant_hash": network.sha256.hex(),
        "error_bits": ERROR_BITS,
        "input_bounds": sizes,
        "output_error_bound": bound,
        "output_error": error,
        "measured_rows": len(misses),
    }
    if interface.classes:
        return claims, is_within
    if proved and bound is not None:
        bound += certificates.scaler_slack(interface.label, max(proved.sizes))
    return claims | certificates.label_errors(interface.label, bound, error), is_within


def _input_bound(data: Batches, sizes: Sequence[int]) -> Bound:
    """A value is off by its rounding and by the original's scaler. A key is exact."""
    reaches, gaps = list[int](), list[int]()
    for column, size in zip(data.interface.inputs, sizes, strict=True):
        slack = certificates.scaler_slack(column, size)
        reaches += [size + slack] * column.size
        gaps += [HALF_STEP + slack] * column.size
    keys = data.width - len(gaps)
    return Bound(reaches + [MAX + 1 << 16] * keys, gaps + [0] * keys)
