"""A configuration with its files read, and the part of both that decides the result."""

import functools
import itertools
from collections.abc import Mapping
from typing import Any

from harness import jcs
from harness.config import Config
from harness.errors import HarnessError
from harness.fixed import q16
from harness.formats.steps import Plan
from harness.inputs import dense, measurements
from harness.inputs import policy as policies
from harness.inputs.dense import Dense
from harness.inputs.headings import read_units_document
from harness.inputs.measurements import Measurements
from harness.inputs.sheet import read_sheet
from harness.inputs.table import CLASSES, Table, read_table

SCHEMA = "harness.config/v1"
IMPORT_SCHEMA = "harness.import-config/v1"
MAX_STEPS = 4_000_000
MAX_WEIGHTS = 4_000_000

_HIDDEN = (32,)
_EPOCHS = 10
_PIXEL_SAMPLES = 1000
_PIXEL_RATE = 3 * q16.ONE // 8
_TABLE_TRAINING = {"classification": (1000, 12), "regression": (4000, 6)}
"""The fewest steps, and the rate times the width of the widest layer."""


def batch_sizes(samples: int, batch_size: int) -> tuple[list[int], list[int]]:
    """The sizes of the training batches, and of those that hold out the last fifth."""

    def split(count: int) -> list[int]:
        return [min(batch_size, count - start) for start in range(0, count, batch_size)]

    return split(samples - samples // 5), split(samples // 5)


def config_bytes(given: Mapping[str, Any], samples: int, size: int, plan: Plan | None) -> bytes:
    """What the config hash covers: digests in place of paths, and every setting that matters.

    `given` has what no artifact shows. An imported model has no plan.
    """
    keys = ("data", "policy") if plan else ("data", "policy", "model", "seed")
    document: dict[str, Any] = {key: str(given.get(key)) for key in keys}
    document |= {
        "schema": SCHEMA if plan else IMPORT_SCHEMA,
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


class Job:
    """Each file is read when it is first needed."""

    def __init__(self, config: Config) -> None:
        self.config = config

    @property
    def table(self) -> Table | Measurements:
        return self._inputs[1]

    @property
    def model(self) -> Dense | None:
        return self._inputs[0] if self.config.model else None

    @functools.cached_property
    def policy(self) -> policies.Policy:
        if self.config.label is None or not isinstance(self.table, Measurements):
            return policies.read_policy(self.config.policy)
        return policies.read_policy(self.config.policy, self.table.interface)

    @property
    def rows(self) -> int:
        table = self.table
        return len(table.sheet.rows if isinstance(table, Measurements) else table.rows)

    @property
    def width(self) -> int:
        table = self.table
        return len(table.interface.inputs) if isinstance(table, Measurements) else table.width

    @property
    def samples(self) -> int:
        wanted = self.config.samples
        if wanted is None and self.config.label is None:
            wanted = _PIXEL_SAMPLES
        return min(wanted or self.rows, self.rows)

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
        if (weights := sum(a * b for a, b in itertools.pairwise(sizes))) > MAX_WEIGHTS:
            raise HarnessError(f"{weights:,} weights: over the limit of {MAX_WEIGHTS:,}")
        if config.learning_rate is not None:
            rate = q16.from_decimal(config.learning_rate)
        return Plan(config.seed, epochs, rate, sizes)

    def to_bytes(self) -> bytes:
        table, size, plan = self.table, self.config.batch_size, None
        given = {"data": table.sha256().hex(), "policy": policies.sha256(self.policy).hex()}
        if self.model:
            given |= {"model": self.model.sha256().hex(), "seed": str(self.config.seed)}
        else:
            outputs = table.interface.outputs if isinstance(table, Measurements) else CLASSES
            plan = self.plan(self.width, outputs, len(batch_sizes(self.samples, size)[0]))
        return config_bytes(given, self.samples, size, plan)

    @functools.cached_property
    def _inputs(self) -> tuple[Dense | None, Table | Measurements]:
        config, model = self.config, None
        if config.label is None or config.data is None:
            return None, read_table(config.data)
        units = config.units and read_units_document(config.units)
        is_for_columns = True
        if config.model:
            model, is_for_columns = _read_model(config, units)
        sheet = read_sheet(config.data, [config.label])
        if config.units and is_for_columns:
            sheet.declare(units, config.units)
        label = sheet.find(config.label)
        inputs = measurements.input_headings(sheet, label, config.ignore)
        if model:
            return dense.for_model(model, sheet, label, inputs, config.task)
        return None, measurements.for_training(sheet, label, inputs, config.task)


def _read_model(config: Config, units: object) -> tuple[Dense, bool]:
    try:
        from harness.importing.reading import read_dense
    except ImportError as error:
        raise HarnessError(
            f"reading a model needs {error.name or 'onnx'}: install this project's `onnx` extra"
        ) from None
    assert config.model is not None
    return read_dense(config.model, config.units, units, MAX_WEIGHTS)
