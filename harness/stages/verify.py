"""Stage 6: work out every commitment and binding again, from the artifacts' bytes."""

from collections.abc import Callable, Iterator

from harness import jcs
from harness.errors import HaltError, HarnessError, StageError
from harness.formats import batches, bundle, imported, ledger, steps
from harness.formats import graph as graphs
from harness.formats.batches import Batches
from harness.formats.bundle import Bundle, config_digest
from harness.formats.record import STAGES
from harness.formats.steps import Log, Plan, state_digest
from harness.formats.weights import Format, Weights
from harness.hashing import digest, sized
from harness.job import batch_sizes, config_bytes
from harness.monitor import policy as policies
from harness.monitor.policy import Policy
from harness.stages import deploy, inference, monitor, network, quant, training
from harness.stages.work import Work
from harness.train.network import initial_weights

NAME = "verification.json"
SCHEMA = "harness.verification/v1"


def run(work: Work, _job: object = None) -> None:
    commitments: list[bytes] = []
    try:
        for commitment in recompute(work):
            commitments.append(commitment)
    except HarnessError as error:
        raise StageError(f"the {STAGES[len(commitments)]} stage does not verify: {error}") from None
    conclude(work, commitments)


def conclude(work: Work, commitments: list[bytes]) -> None:
    """The report leaves out which checks were made, so that adding one changes no golden."""
    report = {
        "schema": SCHEMA,
        "config_hash": config_digest(Bundle.from_bytes(work.read(bundle.NAME)).config).hex(),
        "commitments": {name: it.hex() for name, it in zip(STAGES, commitments, strict=False)},
        "pipeline_valid": True,
    }
    work.artifacts[NAME] = jcs.dumps(report)
    work.commitment = digest("CV:REPORT:v1", sized(work.artifacts[NAME]))


def recompute(work: Work) -> Iterator[bytes]:
    """Yield the first six stages' commitments in turn. An error is the fault of the next one."""
    data = Batches.from_bytes(work.read(batches.NAME))
    yield data.root
    plan = None
    if imported.NAME in work.inputs and steps.NAME not in work.inputs:
        _check_import(work, data)
    else:
        log = Log.from_bytes(work.read(steps.NAME))
        _check_training(work, data, log)
        plan = log.plan
    yield training.commitment(work)
    yield _redo(work, quant.run)
    deployed = Bundle.from_bytes(work.read(bundle.NAME))
    _check_config(work, deployed, data, plan)
    bundled = _bundled_policy(work, deployed, data)
    # This solves the graph of the bundle's claim afresh, and requires the same contracts.
    yield _redo(work, lambda again: deploy.package(again, deployed.config, bundled))
    yield _redo(work, inference.run)
    given = _policy(monitor.given_policy(work), data, f"{ledger.NAME}: line 1")
    yield _redo(work, lambda again: monitor.watch(again, given))


def _policy(document: object, data: Batches, place: str) -> Policy:
    try:
        return policies.from_document(document, data.interface)
    except HarnessError as error:
        raise StageError(f"{place}: policy: {error}") from None


def _bundled_policy(work: Work, deployed: Bundle, data: Batches) -> Policy:
    if data.interface.is_pixels:
        return {}
    policy = _policy(deployed.document("manifest").get("policy"), data, bundle.NAME)
    work.check(
        policies.sha256(policy).hex() == deployed.document("config").get("policy"),
        f"{bundle.NAME}: its config is for another policy than its manifest holds",
    )
    return policy


def require_stored(work: Work, again: Work) -> None:
    """Hold the stored artifacts to those that were just made again."""
    for name, data in again.artifacts.items():
        _require_same(work, name, data)


def _require_same(work: Work, name: str, data: bytes) -> None:
    stored, at = work.read(name), 0
    if stored != data:
        pairs = enumerate(zip(stored, data, strict=False))
        at = next((at for at, (a, b) in pairs if a != b), min(len(stored), len(data)))
    work.check(stored == data, f"{name}: byte {at:,}: not what the stage's inputs give")


def _redo(work: Work, stage: Callable[[Work], None]) -> bytes:
    again = Work(work.inputs, work.is_plain, memory=work.memory)
    try:
        stage(again)
    except HaltError:
        require_stored(work, again)  # Damage is named before the halt.
        raise
    require_stored(work, again)
    return again.commitment


def _check_import(work: Work, data: Batches) -> None:
    if data.interface.layout:
        _check_graph(work, data)
        return
    work.check(graphs.NAME not in work.inputs, f"{graphs.NAME} is from another run")
    stored = work.read(Format.F32.file)
    sizes = Weights.from_bytes(stored, Format.F32).sizes
    work.check(
        not data.interface.is_pixels and [sizes[0], sizes[-1]] == data.interface.sizes(),
        f"{Format.F32.file} is for other columns",
    )
    work.check(Format.Q24.file not in work.inputs, f"{Format.Q24.file} is from another run")
    record = imported.to_bytes(data.root, stored, network.activations(work, len(sizes) - 1))
    work.check(
        record == work.read(imported.NAME),
        f"{imported.NAME} is not the record of {Format.F32.file} and these batches",
    )


def _check_graph(work: Work, data: Batches) -> None:
    stored = work.read(graphs.NAME)
    graph = graphs.from_bytes(stored)
    work.check(
        [graph.input_size, graph.output_size] == data.interface.sizes(),
        f"{graphs.NAME} is for other columns",
    )
    for it in Format:
        work.check(it.file not in work.inputs, f"{it.file} is from another run")
    work.check(
        imported.of_graph(data.root, stored) == work.read(imported.NAME),
        f"{imported.NAME} is not the record of {graphs.NAME} and these batches",
    )


def _check_training(work: Work, data: Batches, log: Log) -> None:
    for name in (imported.NAME, graphs.NAME):
        work.check(name not in work.inputs, f"{name} is from another run")
    work.check(not data.interface.layout, f"{batches.NAME} is for an imported graph")
    plan, count = log.plan, len(data.training)
    work.check(log.data_root == data.root, f"{steps.NAME} is the log of other batches")
    work.check(
        len(log.steps) == plan.epochs * count
        and all((it.epoch, it.batch) == divmod(at, count) for at, it in enumerate(log.steps)),
        f"{steps.NAME} does not take each batch once an epoch, in order",
    )
    stored = work.read(Format.Q24.file)
    work.check(
        state_digest(stored, log.faults) == log.steps[-1].state,
        f"{Format.Q24.file} and the fault flags are not those of the last step in {steps.NAME}",
    )
    trained = Weights.from_bytes(stored, Format.Q24)
    work.check(tuple(trained.sizes) == plan.sizes, f"{steps.NAME} plans other layers")
    drawn = initial_weights(plan.sizes, plan.seed, table=not data.interface.is_pixels)
    first = Weights(Format.Q24, drawn).to_bytes()
    work.check(
        state_digest(first, 0) == log.initial_state,
        f"{steps.NAME} does not start from the weights that its seed gives",
    )
    _require_same(work, Format.F32.file, training.to_binary32(work, trained))
    if not work.trusts_log:
        _train_again(work, data, log)


def _train_again(work: Work, data: Batches, log: Log) -> None:
    """The log's hashes can be made up for any weights. Only the training itself bears them out."""
    sizes = log.plan.sizes
    work.check(
        (sizes[0], sizes[-1]) == (data.width, data.outputs), f"{steps.NAME} is for other columns"
    )
    again, _ = training.train(work, data, log.plan)
    pairs = enumerate(zip(again.steps, log.steps, strict=True))
    wrong = next((at for at, (ours, logged) in pairs if ours != logged), None)
    work.check(wrong is None, f"{steps.NAME}: training again gives other weights at step {wrong}")


def _check_config(work: Work, deployed: Bundle, data: Batches, plan: Plan | None) -> None:
    config = deployed.document("config")
    sizes = tuple([len(batch.labels) for batch in part] for part in (data.training, data.held_out))
    rows, stated = list(map(sum, sizes)), config.get("batch_size")
    size = stated if type(stated) is int else 0
    samples = sum(rows)
    work.check(
        size > 0
        and tuple(batch_sizes(it, size) for it in rows) == sizes
        and ("split" in config or rows[1] == (samples if data.interface.layout else samples // 5)),
        f"{bundle.NAME}: its config does not describe the batches",
    )
    work.check(
        deployed.config == config_bytes(config, samples, size, plan),
        f"{bundle.NAME}: its config does not describe the training",
    )
