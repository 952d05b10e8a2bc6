"""What a stage works with."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from harness.errors import StageError
from harness.hashing import ZERO
from harness.train.packed import PackedLayer
from harness.train.plain import Layer


@attrs.define(repr=False)
class Work:
    """One stage's inputs, and all that it has made. That is kept even if the stage then fails."""

    inputs: Mapping[str, bytes]
    kernels: type[Layer] = PackedLayer
    progress: Callable[[int, int], None] = lambda done, total: None
    trusts_log: bool = False
    """Whether an audit may leave out training again, as when this process has just trained."""
    commitment: bytes = ZERO
    artifacts: dict[str, bytes] = attrs.Factory(dict)
    summary: dict[str, Any] = attrs.Factory(dict)
    scored: Sequence[tuple[int, int]] = ()
    """Each scored row's label and answer: classes, or a regression's Q16.16 values."""
    tests_run: int = 0
    tests_passed: int = 0

    def read(self, name: str) -> bytes:
        if name not in self.inputs:
            raise StageError(f"{name} is missing")
        return self.inputs[name]

    def check(self, holds: object, fault: str, kind: type[StageError] = StageError) -> None:
        self.tests_run += 1
        if not holds:
            raise kind(fault)
        self.tests_passed += 1
