"""What a stage works with."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs

from harness.errors import StageError
from harness.hashing import ZERO
from harness.network.packed import PackedLayer
from harness.network.plain import Layer


@attrs.define(repr=False)
class Work:
    """One stage's inputs, and all that it has made. That is kept even if the stage then fails."""

    inputs: Mapping[str, bytes]
    kernels: type[Layer] = PackedLayer
    progress: Callable[[int, int], None] = lambda done, total: None
    commitment: bytes = ZERO
    artifacts: dict[str, bytes] = attrs.Factory(dict)
    summary: dict[str, Any] = attrs.Factory(dict)
    tests_run: int = 0
    tests_passed: int = 0

    def read(self, name: str) -> bytes:
        if name not in self.inputs:
            raise StageError(f"{name} is missing")
        return self.inputs[name]

    def check(self, holds: object, fault: str) -> None:
        self.tests_run += 1
        if not holds:
            raise StageError(fault)
        self.tests_passed += 1
