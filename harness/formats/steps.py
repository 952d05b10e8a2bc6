"""`steps.bin`: the log of training, as a hash chain."""

from collections.abc import Sequence

import attrs

from harness.formats.binary import Reader, header
from harness.hashing import digest, sized, u32, u64

NAME = "steps.bin"

_MAGIC = b"CHST"


@attrs.frozen
class Plan:
    """All that training depends on besides the data."""

    seed: int
    epochs: int
    rate: int
    """The first step's learning rate, in Q16.16."""
    sizes: tuple[int, ...]

    def to_bytes(self) -> bytes:
        return u64(self.seed) + u32(self.epochs, self.rate, len(self.sizes), *self.sizes)


@attrs.frozen
class Step:
    epoch: int
    batch: int
    state: bytes
    """The digest of the weights and the faults after this step."""

    def to_bytes(self) -> bytes:
        return u32(self.epoch, self.batch) + self.state


def state_digest(weights: bytes, faults: int) -> bytes:
    return digest("CT:WEIGHTS:v1", u32(faults), sized(weights))


@attrs.frozen(repr=False)
class Log:
    data_root: bytes
    plan: Plan
    initial_state: bytes
    steps: Sequence[Step]
    faults: int

    def chain(self) -> bytes:
        link = digest("CT:GENESIS:v1", self._start())
        for step in self.steps:
            link = digest("CT:TRAINING:v1", link, step.to_bytes())
        return link

    def _start(self) -> bytes:
        return self.data_root + self.plan.to_bytes() + self.initial_state

    def to_bytes(self) -> bytes:
        steps = b"".join(step.to_bytes() for step in self.steps)
        body = self._start() + u32(len(self.steps)) + steps + u32(self.faults)
        return header(_MAGIC) + body + self.chain()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Log":
        reader = Reader(NAME, data, _MAGIC)
        data_root = reader.take(32)
        plan = Plan(reader.u64(), reader.u32(), reader.u32(), reader.words(reader.u32()))
        initial_state = reader.take(32)
        steps = [Step(reader.u32(), reader.u32(), reader.take(32)) for _ in range(reader.u32())]
        log = cls(data_root, plan, initial_state, steps, reader.u32())
        reader.seal(log.chain())
        reader.require(steps, "it has no steps")
        return log
