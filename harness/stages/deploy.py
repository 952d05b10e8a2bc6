"""Stage 3: one bundle of the weights, their certificate, the config, a manifest and a claim."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

from harness import jcs
from harness.fixed.q16 import Arithmetic
from harness.formats import batches, bundle, claim
from harness.formats.batches import Batches
from harness.formats.bundle import Bundle
from harness.formats.profile import Profile, Span
from harness.formats.weights import Format, Weights
from harness.job import Job
from harness.monitor import policy as policies
from harness.monitor.policy import Policy
from harness.stages import quant, training
from harness.stages.work import Work
from harness.train.network import DEPLOYED_BITS, Network


def run(work: Work, job: Job) -> None:
    package(work, job.config_bytes, job.policy)


def package(work: Work, config: bytes, policy: Policy) -> None:
    """A table's bundle holds its policy, and one for pixels only the digest in its config."""
    data = Batches.from_bytes(work.read(batches.NAME))
    quantised = work.read(Format.Q16.file)
    model = Weights.from_bytes(quantised, Format.Q16)
    work.check(
        (model.sizes[0], model.sizes[-1]) == (data.width, data.outputs),
        "the weights are for samples of another width",
    )
    activations = training.activations(work, len(model.layers))
    profile = _profile(data, Network(model.layers, DEPLOYED_BITS, work.kernels, activations))
    manifest: dict[str, Any] = {
        "layers": model.sizes,
        "number_format": "Q16.16",
        "data": data.root.hex(),
        "training": training.commitment(work).hex(),
        "profile": profile.to_document(pixels=data.interface is None),
    }
    units = None
    if data.interface is None:
        manifest |= {"schema": bundle.SCHEMA, "activation": "relu"}
    else:
        manifest |= {
            "schema": bundle.TABLE_SCHEMA,
            "activations": activations,
            "interface": data.interface.to_document(),
            "policy": policies.to_document(policy),
        }
        units = claim.prove(data.interface, model.sizes, activations)
    made = Bundle(jcs.dumps(manifest), quantised, work.read(quant.NAME), config, units)
    packed = made.to_bytes()
    work.check(
        Bundle.from_bytes(packed).model() == model, "the bundle does not load as it was made"
    )
    work.artifacts[bundle.NAME], work.commitment = packed, made.root()


def _profile(data: Batches, network: Network) -> Profile:
    columns = [Counter[int]() for _ in range(data.width if data.interface else 1)]
    outputs: list[Sequence[int]] = []
    for batch in data.training:
        rows = batch.rows()
        outputs += network.predict(rows, Arithmetic())
        if data.interface:
            for seen, values in zip(columns, zip(*rows, strict=True), strict=True):
                seen.update(values)
        else:
            columns[0].update(filter(None, itertools.chain(*rows)))
    if not data.interface and (zeros := len(outputs) * data.width - columns[0].total()):
        columns[0][0] = zeros
    return Profile(list(map(Span.of, columns)), Span.of_outputs(outputs))
