"""A configuration with its files read, and the part of both that decides the result."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Mapping

from harness import jcs
from harness.config import Config
from harness.data import splits
from harness.data.chain import Chain
from harness.data.models import GraphModel, Original
from harness.dataset import MAX_WEIGHTS, Dataset, read_dataset
from harness.doubts import Doubt
from harness.errors import HarnessError
from harness.fixed import q16
from harness.formats import graph as graphs
from harness.formats import weights
from harness.formats.bundle import config_digest
from harness.formats.steps import Plan
from harness.monitor import policy as policies

MAX_STEPS = 4_000_000

_HIDDEN = (32,)
_EPOCHS = 10
_PIXEL_RATE = 3 * q16.ONE // 8
_TABLE_TRAINING = {"classification": (1000, 12), "regression": (4000, 6)}
"""The fewest steps, and the rate times the width of the widest layer."""


def batch_sizes(rows: int, batch_size: int) -> list[int]:
    return [min(batch_size, rows - start) for start in range(0, rows, batch_size)]


def config_bytes(given: Mapping[str, object], samples: int, size: int, plan: Plan | None) -> bytes:
    """Return what the config hash covers: every setting that matters, and digests for files.

    `given` has the digests and settings that no artifact shows. An imported model has no plan.
    """
    keys = ("data", "policy") if plan else ("data", "policy", "model", "seed")
    document: dict[str, object] = {key: str(given.get(key)) for key in keys}
    version = 1
    if "split" in given:
        version = 2
        document |= {key: str(given.get(key)) for key in ("split", "split_rows")}
    document |= {
        "schema": f"harness.{'config' if plan else 'import-config'}/v{version}",
        "samples": samples,
        "batch_size": size,
    }
    if plan:
        document |= {
            "epochs": plan.epochs,
            "seed": str(plan.seed),
            "layers": plan.sizes,
            "learning_rate": q16.to_text(plan.rate),
        }
    return jcs.dumps(document)


def _model_hash(model: Original) -> bytes:
    if isinstance(model, Chain):
        return model.sha256()
    assert isinstance(model, GraphModel)
    assert model.graph is not None
    return weights.sha256(graphs.to_bytes(model.graph))


class Job:
    """A configuration and its files, each of which is read when it is first needed.

    A golden file that was made with this very config is a person's sign-off of it. The run that
    checks it must reproduce it, so any doubts are then reported and do not stop the run.
    """

    def __init__(
        self, config: Config, golden_hash: str | None = None, *, keeps_chain: bool = False
    ) -> None:
        self.config, self._golden_hash, self._keeps_chain = config, golden_hash, keeps_chain
        self.accepted: list[str] = []
        """The doubts that were overruled."""

    @functools.cached_property
    def dataset(self) -> Dataset:
        return read_dataset(self.config, keeps_chain=self._keeps_chain)

    @functools.cached_property
    def policy(self) -> policies.Policy:
        is_pixels = self.config.label is None and self.config.model is None
        interface = None if is_pixels else self.dataset.table.interface
        return policies.read_policy(self.config.policy, interface)

    @property
    def config_hash(self) -> str:
        return config_digest(self.config_bytes).hex()

    @property
    def is_signed_off(self) -> bool:
        with contextlib.suppress(HarnessError):
            return self._golden_hash is not None and self.config_hash == self._golden_hash
        return False

    def settle(self, doubts: Iterable[Doubt]) -> None:
        """Refuse the run at the first doubt that nobody has overruled."""
        for doubt in doubts:
            if doubt.check not in self.config.accept and not self.is_signed_off:
                raise HarnessError(str(doubt))
            self.accepted.append(doubt.finding)

    def plan(self, width: int, outputs: int, batches: int) -> Plan:
        config = self.config
        sizes = (width, *(_HIDDEN if config.hidden is None else config.hidden), outputs)
        epochs, rate = _EPOCHS, _PIXEL_RATE
        if config.label is not None:
            steps, scale = _TABLE_TRAINING["classification" if outputs > 1 else "regression"]
            epochs = max(epochs, -(-steps // batches))
            rate = q16.rounded(scale * q16.ONE, max(32, *sizes[:-1]))
        epochs = config.epochs or epochs
        if epochs * batches > MAX_STEPS:
            raise HarnessError(
                f"{epochs:,} epochs of {batches:,} batches: over the limit of {MAX_STEPS:,} steps"
            )
        if (count := sum(a * b for a, b in itertools.pairwise(sizes))) > MAX_WEIGHTS:
            raise HarnessError(f"{count:,} weights: over the limit of {MAX_WEIGHTS:,}")
        if config.learning_rate is not None:
            rate = q16.from_decimal(config.learning_rate)
        return Plan(config.seed, epochs, rate, sizes)

    @functools.cached_property
    def config_bytes(self) -> bytes:
        dataset = self.dataset
        table, split, size, plan = dataset.table, dataset.split, self.config.batch_size, None
        given = {"data": table.sha256().hex(), "policy": policies.sha256(self.policy).hex()}
        if split.kind not in (splits.RANDOM, splits.NONE):
            test = dataset.test.sha256() if dataset.test else b""
            given |= {"split": split.kind, "split_rows": split.sha256(test).hex()}
        if dataset.model:
            given |= {"model": _model_hash(dataset.model).hex(), "seed": str(self.config.seed)}
        else:
            outputs = table.interface.outputs
            plan = self.plan(dataset.width, outputs, len(batch_sizes(len(split.training), size)))
        return config_bytes(given, dataset.samples, size, plan)
