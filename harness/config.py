"""What a user asks for, and the part of it that decides the result."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from harness import jcs
from harness.errors import HarnessError
from harness.fixed import q16
from harness.formats.steps import Plan
from harness.inputs import policy as policies
from harness.inputs.table import CLASSES, FEWEST_ROWS, Table, read_table
from unitsentinel.errors import quote

SCHEMA = "harness.config/v1"
MAX_STEPS = 4_000_000

PathLike: TypeAlias = str | os.PathLike[str]

_HIDDEN = (32,)
_RATE = 3 * q16.ONE // 8


def as_path(given: PathLike) -> Path:
    if not isinstance(given, str | os.PathLike) or not os.fspath(given) or "\0" in str(given):
        raise HarnessError(f"expected a path, not {quote(given)}")
    return Path(given)


def _optional_path(given: PathLike | None) -> Path | None:
    return None if given is None else as_path(given)


def _whole(least: int, bits: int) -> Callable[[object, "attrs.Attribute[int]", object], None]:
    def check(_config: object, field: "attrs.Attribute[int]", number: object) -> None:
        if type(number) is not int or not least <= number < 2**bits:
            raise HarnessError(
                f"{field.name.replace('_', ' ')} must be a whole number "
                f"from {least} to {2**bits - 1:,}, not {quote(number)}"
            )

    return check


@attrs.frozen(kw_only=True)
class Config:
    """One run. Each field is the command's option of the same name."""

    data: Path | None = attrs.field(default=None, converter=_optional_path)
    policy: Path | None = attrs.field(default=None, converter=_optional_path)
    samples: int = attrs.field(default=1000, validator=_whole(0, 32))
    batch_size: int = attrs.field(default=32, validator=_whole(1, 32))
    epochs: int = attrs.field(default=10, validator=_whole(1, 32))
    seed: int = attrs.field(default=0, validator=_whole(0, 64))
    golden: Path | None = attrs.field(default=None, converter=_optional_path)
    output: Path | None = attrs.field(default=None, converter=_optional_path)
    artifacts: Path | None = attrs.field(default=None, converter=_optional_path)
    generate_golden: bool = False

    def __attrs_post_init__(self) -> None:
        if 0 < self.samples < FEWEST_ROWS:
            raise HarnessError(f"samples must be 0 for all, or at least {FEWEST_ROWS}")
        if self.generate_golden and self.output is None:
            raise HarnessError(
                "generating a golden takes an output path: it is written as OUTPUT.golden"
            )


def batch_sizes(samples: int, batch_size: int) -> tuple[list[int], list[int]]:
    """The sizes of the training batches, and of those that hold out the last fifth."""

    def split(count: int) -> list[int]:
        return [min(batch_size, count - start) for start in range(0, count, batch_size)]

    return split(samples - samples // 5), split(samples // 5)


def config_bytes(data: object, policy: object, samples: int, batch_size: int, plan: Plan) -> bytes:
    """What the config hash covers: digests in place of paths, and every setting that matters."""
    document: dict[str, Any] = {
        "schema": SCHEMA,
        "data": data,
        "policy": policy,
        "samples": samples,
        "batch_size": batch_size,
        "epochs": plan.epochs,
        "seed": str(plan.seed),
        "layers": plan.sizes,
        "learning_rate": q16.to_text(plan.rate),
    }
    return jcs.dumps(document)


class Job:
    """A configuration with its files, each read when it is first needed."""

    def __init__(self, config: Config) -> None:
        self.config = config

    @functools.cached_property
    def table(self) -> Table:
        return read_table(self.config.data)

    @functools.cached_property
    def policy(self) -> policies.Policy:
        return policies.read_policy(self.config.policy)

    @property
    def samples(self) -> int:
        rows = len(self.table.rows)
        return min(self.config.samples or rows, rows)

    def plan(self, width: int, batches: int) -> Plan:
        epochs = self.config.epochs
        if epochs * batches > MAX_STEPS:
            raise HarnessError(
                f"{epochs:,} epochs of {batches:,} batches: over the limit of {MAX_STEPS:,} steps"
            )
        return Plan(self.config.seed, epochs, _RATE, (width, *_HIDDEN, CLASSES))

    def to_bytes(self) -> bytes:
        policy, size = policies.sha256(self.policy).hex(), self.config.batch_size
        plan = self.plan(self.table.width, len(batch_sizes(self.samples, size)[0]))
        return config_bytes(self.table.sha256().hex(), policy, self.samples, size, plan)
