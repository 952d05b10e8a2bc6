"""A probe: checking one function by itself, to learn what its callers in other files need.

A probe starts from nothing, and follows no callee in a further file: it assumes a summary for each.
So its outcome depends only on the function, the mode, those summaries and what the disk answered.
"""

import contextlib
import functools
import time
from collections.abc import Mapping
from pathlib import Path

import attrs

from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.base.stack import on_fresh_stack
from unitsentinel.frontends.python.checker import Checker
from unitsentinel.frontends.python.modules.disk import Disk
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import Parser
from unitsentinel.frontends.python.summaries.effects import PURE, Summary
from unitsentinel.frontends.python.summaries.ledger import Ledger
from unitsentinel.frontends.python.summaries.other_files import OtherFiles
from unitsentinel.proof.result import Result
from unitsentinel.session.addresses import Address, Addresses
from unitsentinel.session.tasks import Options, Store
from unitsentinel.units.registry import Registry


@attrs.frozen
class Mode:
    """How a caller is checked. Its callees are checked in the same way."""

    options: Options
    registry: Registry
    is_thorough: bool
    by_names: bool = False

    def checker(self, ledger: Ledger, other_files: OtherFiles) -> Checker:
        return Checker(
            self.registry,
            self.options.limits,
            by_names=self.by_names,
            is_thorough=self.is_thorough,
            ledger=ledger,
            other_files=other_files,
        )


@attrs.frozen
class Probe:
    """Plain data about one function, and about those that it calls in its own file."""

    answers: Mapping[str, str]
    summary: Summary | None = None
    """It is None if the probe met bad input, or may have met the deadline."""
    assumed: Mapping[Address, Summary] = attrs.Factory(dict)
    """The summary that was taken for each function of another file."""
    callees: tuple[Address, ...] = ()
    """Those of them that its verdict rests on."""
    troubled: tuple[Result | None, ...] = ()
    """The results that warn, and None for each that fails."""
    relied_on: frozenset[str] = frozenset()
    stores: Mapping[str, Store] = attrs.Factory(dict)
    watched: frozenset[str] = frozenset()
    relied_modules: tuple[Path, ...] = ()


class _Assumptions(OtherFiles):
    """The summaries that a probe was given. Any other callee is assumed to have no effects."""

    def __init__(self, addresses: Addresses, path: str, given: Mapping[Address, Summary]) -> None:
        self._addresses, self._path = addresses, path
        self.assumed = dict(given)

    def summary(self, callee: Definition) -> Summary | None:
        address = self._addresses.definition(callee)
        if address is None or address.path == self._path:
            return None
        return self.assumed.setdefault(address, PURE)


def probe(
    callee: Address, mode: Mode, parser: Parser, disk: Disk, assumed: Mapping[Address, Summary]
) -> Probe:
    start, project = time.monotonic(), Project(disk=disk, parser=parser)
    # The caller then follows the function itself, and so meets and reports the same trouble.
    with contextlib.suppress(UnitSentinelError):
        outcome = on_fresh_stack(functools.partial(_probe, callee, mode, project, assumed))
        if not mode.options.may_have_met_deadline(start):
            return outcome
    return Probe(disk.answers)


def _probe(
    callee: Address, mode: Mode, project: Project, given: Mapping[Address, Summary]
) -> Probe:
    functions = project.module(Path(callee.path)).functions()
    function = next((it for it in functions if it.line == callee.line), None)
    if function is None:  # The file has changed since its caller read it.
        return Probe(project.disk.answers)
    addresses, ledger = Addresses(project), Ledger()
    assumptions = _Assumptions(addresses, callee.path, given)
    checker = mode.checker(ledger, assumptions)
    troubled = checker.once_stable(lambda: checker.troubled(function))
    return Probe(
        answers=project.disk.answers,
        summary=checker.summary(function),
        assumed=assumptions.assumed,
        callees=tuple(filter(None, map(addresses.definition, checker.told_of(function)))),
        troubled=tuple(it or None for it in troubled),
        relied_on=frozenset(map(addresses.cell, checker.relied_on(function))),
        stores=addresses.stores(ledger),
        watched=frozenset(ledger.watched),
        relied_modules=tuple(Path(it.body().source.path) for it in checker.relied_modules),
    )
