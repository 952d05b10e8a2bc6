"""Stage 5: hold each prediction to the policy, and keep a ledger of what happened."""

from harness import jcs
from harness.deployed import Deployed
from harness.errors import HaltError
from harness.formats import batches, bundle, ledger, predictions
from harness.formats.batches import Batches
from harness.job import Job
from harness.monitor import policy as policies
from harness.monitor.policy import Policy
from harness.monitor.watcher import Limits, Watcher
from harness.stages.work import Work

POLICY = "policy.json"


def run(work: Work, job: Job) -> None:
    watch(work, job.policy)


def given_policy(work: Work) -> object:
    """Return the document of the user's policy, with which the ledger starts."""
    return next(ledger.entries(work.read(ledger.NAME))).get("policy")


def watch(work: Work, given: Policy) -> None:
    deployed = Deployed(work.read(bundle.NAME))
    data = Batches.from_bytes(work.read(batches.NAME))
    predicted = predictions.from_bytes(work.read(predictions.NAME))
    held_out = sum(len(batch.labels) for batch in data.held_out)
    sizes = deployed.interface.sizes()
    work.check(
        (held_out, data.width, len(predicted[0].outputs)) == (len(predicted), sizes[0], sizes[-1]),
        "the predictions are not this bundle's, one for each held-out sample",
    )
    work.check(
        deployed.bundle.document("config").get("policy") == policies.sha256(given).hex(),
        "the bundle was made for another policy",
    )
    limits = Limits(deployed, given)
    policy = limits.policy
    book = ledger.Ledger(deployed.bundle.root(), policies.sha256(policy))
    book.append(
        "start",
        schema=ledger.SCHEMA,
        policy=policies.to_document(given),
        predictions=predictions.commitment(predicted).hex(),
    )
    watcher = Watcher(limits, [f"sample {at}" for at in range(held_out)], book.append)
    for row, prediction in zip(data.held_out_rows(), predicted, strict=True):
        if watcher.halt is None:
            watcher.observe(row, prediction)
    book.append("end", samples=watcher.seen, violations=watcher.violations.total())
    work.artifacts |= {
        POLICY: jcs.dumps(policies.to_document(policy)),
        ledger.NAME: book.to_bytes(),
    }
    work.commitment = book.head
    work.summary |= watcher.summary
    work.check(watcher.halt is None, f"the policy halts the run: {watcher.halt}", HaltError)
