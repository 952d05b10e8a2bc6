"""The pieces that a run is split into, and what each gives back.

A task starts from nothing, and so do the probes that tell it of its callees in other files. So its
record depends only on the task, the options and what the disk answered, and is the same whichever
process made it, in whichever run.
"""

import time
from collections.abc import Mapping
from pathlib import Path

import attrs

from unitsentinel.base.budgets import Limits
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics.findings import Doubt, Finding
from unitsentinel.frontends.python.modules.environment import running_sites
from unitsentinel.proof.result import Result
from unitsentinel.units.registry import Registry


@attrs.frozen
class Options:
    """What all the tasks of a run share."""

    registry: Registry | None
    limits: Limits
    sites: tuple[Path, ...] = attrs.Factory(running_sites)
    """The folders of installed packages in the process that started the run."""

    def may_have_met_deadline(self, start: float) -> bool:
        """Return that for work which began at this reading of `time.monotonic`."""
        return (time.monotonic() - start) * 1000 >= self.limits.timeout_ms


@attrs.frozen
class Store:
    """The site of a statement that upsets undeclared state, without its syntax tree."""

    where: Place
    written: str

    def place(self) -> Place:
        return self.where

    def text(self) -> str:
        return self.written

    def part(self, index: int) -> None:
        return None


@attrs.frozen
class Task:
    """Some work on one file."""

    path: Path
    home: Path
    """The folder whose settings apply."""
    name: str | None = None
    """The one function to check, if the user named it."""
    positions: tuple[int, ...] | None = None
    """Which of the file's definitions to take, if not all."""
    judges: bool = True
    """Whether verdicts are wanted. Otherwise the code is followed only for what it stores."""
    stores: tuple[tuple[str, Store], ...] = ()
    """The cells, by address, that other tasks have seen upset."""


@attrs.frozen
class Entry:
    """What there is to say of one definition."""

    outcome: Result | Finding | None
    is_without_units: bool
    relied_on: tuple[str, ...]
    """The addresses of the cells that the outcome takes to be as their own code leaves them."""


@attrs.frozen
class Record:
    errors: tuple[Finding, ...]
    """For the parts of the file that could not be read."""
    entries: Mapping[int, Entry]
    """By the position of the definition."""
    stores: Mapping[str, Store]
    """The cells that the followed code upsets, by address."""
    watched: tuple[str, ...]
    """The names under which code with no unit may change what the entries rely on."""
    waiting: Mapping[str, tuple[int, ...]]
    """The positions of the code with no unit that was not followed, by each name it may change."""
    relied_modules: tuple[Path, ...]
    doubtful: Mapping[Place, Doubt]
