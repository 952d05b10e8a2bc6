"""Stage 1: mini-batch gradient descent on Q8.24 weights, with a hash after every step.

Or, for a model that was trained elsewhere, a commitment to its weights.
"""

import itertools
from collections import Counter

from harness.data.chain import Chain
from harness.data.interface import CHAIN
from harness.data.models import GraphModel
from harness.errors import HarnessError
from harness.fixed import binary32, q16
from harness.formats import batches, imported, steps, weights
from harness.formats import graph as graphs
from harness.formats.batches import Batches
from harness.formats.steps import Log, Plan, Step, state_digest
from harness.formats.weights import Format, Weights
from harness.job import Job
from harness.ops.guard import Guard
from harness.stages.network import StoredNetwork
from harness.stages.work import Work
from harness.train.network import TRAINING_BITS, Network, initial_weights
from harness.train.packed import PackedLayer
from harness.train.plain import Layer, Matrix, PlainLayer, Prepared

_PRIOR, _FEWEST_ROWS = 20, 160
_TOO_LARGE = (
    "cannot fit Q16.16: it passes ±32768 on this data; train the model on scaled inputs and labels"
)
_TOO_SMALL = (
    "would be imprecise on this data: it divides by, or takes the logarithm of, a number too near "
    "zero for Q16.16; add a larger epsilon to that number, or leave out such rows"
)
_OUTSIDE = "has no value on this data: its input is outside what it accepts, as a zero divisor is"


def run(work: Work, job: Job) -> None:
    data = Batches.from_bytes(work.read(batches.NAME))
    model = None if job.config.model is None else job.dataset.model
    if isinstance(model, Chain):
        _import_chain(work, data, model)
        return
    if isinstance(model, GraphModel):
        _import_graph(work, data, model)
        return
    work.check(not data.interface.layout, f"{batches.NAME} is for an imported graph")
    log, trained = train(work, data, job.plan(data.width, data.outputs, len(data.training)))
    work.artifacts |= {
        steps.NAME: log.to_bytes(),
        Format.Q24.file: trained,
        Format.F32.file: to_binary32(work, Weights.from_bytes(trained, Format.Q24)),
    }
    work.commitment = log.chain()
    work.summary |= {"steps": len(log.steps), "training_faults": q16.names(log.faults)}


def commitment(work: Work) -> bytes:
    """Work out this stage's commitment from its artifacts."""
    if imported.NAME in work.inputs:
        return imported.commitment(work.read(imported.NAME))
    return Log.from_bytes(work.read(steps.NAME)).chain()


def train(work: Work, data: Batches, plan: Plan) -> tuple[Log, bytes]:
    """Return the log and the final weights. The rate falls in a straight line towards zero."""
    if work.is_plain:
        return _train(work, data, plan, PlainLayer)
    return _train(work, data, plan, PackedLayer)


def _train(
    work: Work, data: Batches, plan: Plan, kernels: type[Layer[Prepared]]
) -> tuple[Log, bytes]:
    first = initial_weights(plan.sizes, plan.seed, table=not data.interface.is_pixels)
    network = Network(first, kernels)
    preamble, arithmetic = weights.preamble(Format.Q24, plan.sizes), q16.Arithmetic()
    prepared = [(network.prepare(list(batch.rows())), batch.labels) for batch in data.training]
    current, misses = preamble + network.to_bytes(), 0
    initial, taken, total = state_digest(current, 0), [], plan.epochs * len(prepared)
    for done in range(total):
        epoch, at = divmod(done, len(prepared))
        rate = q16.rounded(plan.rate * (total - done), total)
        misses = misses * (at > 0) + network.learn(*prepared[at], rate, arithmetic)
        current = preamble + network.to_bytes()
        if misses and at == len(prepared) - 1 and 4 * epoch >= plan.epochs:
            shrunk = _decayed(Weights.from_bytes(current, Format.Q24), data, rate, misses)
            network = Network(shrunk, kernels)
            current = preamble + network.to_bytes()
        taken.append(Step(epoch, at, state_digest(current, arithmetic.faults)))
        work.progress(done + 1, total)
    return Log(data.root, plan, initial, taken, arithmetic.faults), current


def _decayed(trained: Weights, data: Batches, rate: int, misses: int) -> list[Matrix]:
    """Decay a regression's weights for an epoch: more for noisy labels, less for many rows."""
    rows, size = sum(len(it.labels) for it in data.training), len(data.training[0].labels)
    divisor = max(size, 32) * max(rows, _FEWEST_ROWS) << 24
    whole = 1 << TRAINING_BITS
    kept = whole - min(q16.rounded(_PRIOR * rate * misses, divisor), whole // 2)
    return [
        [*([q16.rounded(it * kept, whole) for it in row] for row in layer[:-1]), layer[-1]]
        for layer in trained.layers
    ]


def _import_graph(work: Work, data: Batches, model: GraphModel) -> None:
    graph = model.graph
    assert graph is not None
    work.check(
        data.interface.layout and [graph.input_size, graph.output_size] == data.interface.sizes(),
        "the model is for other columns",
    )
    network = StoredNetwork(work, graphs.to_bytes(graph), graph)
    for batch in data.all:
        for row, prediction in zip(batch.rows(), network.predict(batch), strict=True):
            if prediction.faults and (node := graph.first_fault(row)):
                is_outside = prediction.faults & (q16.Fault.DIV_ZERO | q16.Fault.DOMAIN)
                cause = _OUTSIDE if is_outside else _TOO_LARGE
                if isinstance(node.operator, Guard):
                    cause = _TOO_SMALL
                raise HarnessError(f"{model.origin}: the output of {node.label} {cause}")
    record = imported.of_graph(data.root, network.data)
    work.artifacts |= {graphs.NAME: network.data, imported.NAME: record}
    work.commitment = imported.commitment(record)
    work.summary["imported_operators"] = dict(Counter(it.operator.name for it in graph.nodes))


def _import_chain(work: Work, data: Batches, model: Chain) -> None:
    work.check(
        data.interface.version == CHAIN
        and (len(model.feeds), len(model.layers[-1].weights[0])) == (data.width, data.outputs),
        "the model is for other columns",
    )
    layers = model.weights_for(data.interface)
    stored = Weights(Format.F32, layers).to_bytes()
    record = imported.to_bytes(data.root, stored, [it.activation for it in model.layers])
    work.artifacts |= {Format.F32.file: stored, imported.NAME: record}
    work.commitment = imported.commitment(record)
    work.summary["imported_layers"] = [data.width, *(len(it[0]) for it in layers)]


def to_binary32(work: Work, trained: Weights) -> bytes:
    layers = []
    for layer in trained.layers:
        layers.append([[binary32.from_fixed(raw, TRAINING_BITS) for raw in row] for row in layer])
        close = map(_is_close, itertools.chain(*layer), itertools.chain(*layers[-1]))
        work.check(all(close), "a binary32 weight is not the trained one, rounded")
    return Weights(Format.F32, layers).to_bytes()


def _is_close(raw: int, bits: int) -> bool:
    """Return whether a weight and its binary32 differ by at most one part in 2**24."""
    back = binary32.exact(bits)
    exact = raw << (binary32.FRACTION_BITS - TRAINING_BITS)
    return back is not None and abs(back - exact) <= abs(exact) >> 24
