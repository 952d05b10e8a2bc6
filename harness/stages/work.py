"""What a stage works with."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar, cast

import attrs

from harness.errors import StageError
from harness.formats.summary import Summary
from harness.hashing import ZERO

_T = TypeVar("_T")


@attrs.define(repr=False)
class Work:
    """One stage's inputs, and all that it has made. That is kept even if the stage then fails."""

    inputs: Mapping[str, bytes]
    is_plain: bool = False
    """Whether to compute as the specification words it, and not with the fast kernels."""
    progress: Callable[[int, int], None] = lambda done, total: None
    trusts_log: bool = False
    """Whether an audit may leave out training again, as when this process has just trained."""
    memory: dict[object, object] = attrs.Factory(dict)
    """Costly results, which the stages of one run or audit share."""
    commitment: bytes = ZERO
    artifacts: dict[str, bytes] = attrs.Factory(dict)
    summary: Summary = attrs.Factory(Summary)
    scored: Sequence[tuple[int, int]] = ()
    """Each scored row's label and answer: classes, or a regression's Q16.16 values."""
    tests_run: int = 0
    tests_passed: int = 0

    def once(self, key: object, compute: Callable[[], _T]) -> _T:
        """Compute a result once. The key must hold a digest of all that the result depends on."""
        if key not in self.memory:
            self.memory[key] = compute()
        return cast(_T, self.memory[key])

    def read(self, name: str) -> bytes:
        if name not in self.inputs:
            raise StageError(f"{name} is missing")
        return self.inputs[name]

    def check(self, holds: object, fault: str, kind: type[StageError] = StageError) -> None:
        self.tests_run += 1
        if not holds:
            raise kind(fault)
        self.tests_passed += 1
