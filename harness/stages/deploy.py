"""Stage 3: one bundle of the weights, their certificate, the config and a manifest."""

import itertools
from collections import Counter
from collections.abc import Sequence

import attrs

from harness import jcs
from harness.config import Job
from harness.fixed.q16 import Arithmetic
from harness.formats import batches, bundle, steps
from harness.formats.batches import Batches
from harness.formats.bundle import Bundle
from harness.formats.profile import Profile, histogram, tally
from harness.formats.steps import Log
from harness.formats.weights import Format, Weights
from harness.network.model import DEPLOYED_BITS, Network, predicted_class
from harness.stages import quant
from harness.stages.work import Work


def run(work: Work, job: Job) -> None:
    package(work, job.to_bytes())


def package(work: Work, config: bytes) -> None:
    data = Batches.from_bytes(work.read(batches.NAME))
    quantised = work.read(Format.Q16.file)
    model = Weights.from_bytes(quantised, Format.Q16)
    work.check(model.sizes[0] == data.width, "the weights are for samples of another width")
    manifest = {
        "schema": bundle.SCHEMA,
        "layers": model.sizes,
        "activation": "relu",
        "number_format": "Q16.16",
        "data": data.root.hex(),
        "training": Log.from_bytes(work.read(steps.NAME)).chain().hex(),
        "profile": attrs.asdict(_profile(work, data, model)),
    }
    made = Bundle(jcs.dumps(manifest), quantised, work.read(quant.NAME), config)
    packed = made.to_bytes()
    work.check(
        Bundle.from_bytes(packed).model() == model, "the bundle does not load as it was made"
    )
    work.artifacts[bundle.NAME], work.commitment = packed, made.root()


def _profile(work: Work, data: Batches, model: Weights) -> Profile:
    network = Network(model.layers, DEPLOYED_BITS, work.kernels)
    values = Counter[int]()
    outputs: list[Sequence[int]] = []
    for batch in data.training:
        rows = batch.rows()
        values.update(filter(None, itertools.chain(*rows)))
        outputs += network.predict(rows, Arithmetic())
    if zeros := len(outputs) * data.width - values.total():
        values[0] = zeros
    return Profile(
        input_min=min(values),
        input_max=max(values),
        output_min=min(map(min, outputs)),
        output_max=max(map(max, outputs)),
        input_histogram=histogram(values, min(values), max(values)),
        class_histogram=tally(map(predicted_class, outputs), model.sizes[-1]),
    )
