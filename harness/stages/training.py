"""Stage 1: mini-batch gradient descent on Q8.24 weights, with a hash after every step."""

import itertools

from harness.config import Job
from harness.fixed import binary32, q16
from harness.formats import batches, steps, weights
from harness.formats.batches import Batches
from harness.formats.steps import Log, Plan, Step, state_digest
from harness.formats.weights import Format, Weights
from harness.network.model import TRAINING_BITS, Network, initial_weights
from harness.stages.work import Work


def run(work: Work, job: Job) -> None:
    data = Batches.from_bytes(work.read(batches.NAME))
    log, trained = train(work, data, job.plan(data.width, len(data.training)))
    work.artifacts |= {
        steps.NAME: log.to_bytes(),
        Format.Q24.file: trained,
        Format.F32.file: to_binary32(work, Weights.from_bytes(trained, Format.Q24)),
    }
    work.commitment = log.chain()
    work.summary |= {"steps": len(log.steps), "training_faults": q16.names(log.faults)}


def train(work: Work, data: Batches, plan: Plan) -> tuple[Log, bytes]:
    """The log, and the final weights. The rate falls in a straight line towards zero."""
    network = Network(initial_weights(plan.sizes, plan.seed), TRAINING_BITS, work.kernels)
    preamble, arithmetic = weights.preamble(Format.Q24, plan.sizes), q16.Arithmetic()
    prepared = [(network.prepare(batch.rows()), batch.labels) for batch in data.training]
    current = preamble + network.to_bytes()
    initial, taken, total = state_digest(current, 0), [], plan.epochs * len(prepared)
    for done in range(total):
        epoch, at = divmod(done, len(prepared))
        network.learn(*prepared[at], q16.rounded(plan.rate * (total - done), total), arithmetic)
        current = preamble + network.to_bytes()
        taken.append(Step(epoch, at, state_digest(current, arithmetic.faults)))
        work.progress(done + 1, total)
    return Log(data.root, plan, initial, taken, arithmetic.faults), current


def to_binary32(work: Work, trained: Weights) -> bytes:
    layers = []
    for layer in trained.layers:
        layers.append([[binary32.from_fixed(raw, TRAINING_BITS) for raw in row] for row in layer])
        close = map(_is_close, itertools.chain(*layer), itertools.chain(*layers[-1]))
        work.check(all(close), "a binary32 weight is not the trained one, rounded")
    return Weights(Format.F32, layers).to_bytes()


def _is_close(raw: int, bits: int) -> bool:
    """Whether they differ by at most one part in 2**24."""
    back = binary32.exact(bits)
    exact = raw << (binary32.FRACTION_BITS - TRAINING_BITS)
    return back is not None and abs(back - exact) <= abs(exact) >> 24
