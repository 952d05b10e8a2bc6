"""The tests that `pytest --unitsentinel` makes: one for each result and finding of a check."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import pytest

from unitsentinel import api
from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.cli.assertions import explained, warn_of
from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.proof.result import Report, Result
from unitsentinel.report.terminal import as_text, render_finding
from unitsentinel.units.settings import project_settings

_OF_A_WHOLE_FILE = (codes.SYNTAX, codes.UNREADABLE, codes.MODEL)


class Outcomes:
    """One check of the paths that pytest was given, sorted by file."""

    def __init__(self, report: Report) -> None:
        self._read = {os.path.realpath(path) for path, _ in report.sources}
        self._by_file = defaultdict[str, list[Result | Finding]](list)
        outcomes: list[Result | Finding] = [*report.errors, *report.results, *report.notices]
        for outcome in outcomes:
            assert outcome.place is not None
            self._by_file[os.path.realpath(outcome.place.path)].append(outcome)
        self._has_bad_annotation = any(it.code not in _OF_A_WHOLE_FILE for it in report.errors)

    def of(self, path: Path) -> list[Result | Finding]:
        if project_settings(path.parent).excludes(path):
            return []
        if (real := os.path.realpath(path)) not in self._read:
            alone = api.check(path)
            return [*alone.errors, *alone.results, *alone.notices]
        if not self._has_bad_annotation:
            return self._by_file[real]
        # The annotation that leaves this file without a result may be in one that is not collected.
        rest = (it for it in self._by_file[real] if isinstance(it, Result) or it.level != "error")
        return [*api.check(path).errors, *rest]


_OUTCOMES = pytest.StashKey[Outcomes | UnitSentinelError]()


def _checked(config: pytest.Config) -> Outcomes | UnitSentinelError:
    given = (config.invocation_params.dir / it.partition("::")[0] for it in config.args)
    paths = [os.path.relpath(path) for path in given if path.exists()]
    try:
        return Outcomes(api.check(*paths))
    except UnitSentinelError as error:
        return error


class SourceFile(pytest.File):
    """It is read, and not imported."""

    def collect(self) -> Iterator[pytest.Item]:
        if _OUTCOMES not in self.config.stash:
            self.config.stash[_OUTCOMES] = _checked(self.config)
        try:
            if isinstance(outcomes := self.config.stash[_OUTCOMES], UnitSentinelError):
                raise outcomes
            own_outcomes = outcomes.of(Path(os.path.relpath(self.path)))
        except UnitSentinelError as error:
            raise self.CollectError(explained(error)) from None
        for it in own_outcomes:
            name = it.graph.graph_id if isinstance(it, Result) else f"line {it.place.line}"
            item = UnitsItem.from_parent(self, name=f"units[{name}]")
            item.outcome = it
            item.add_marker("unitsentinel")
            yield item


class UnitsItem(pytest.Item):
    outcome: Result | Finding

    def runtest(self) -> None:
        outcome, strict = self.outcome, project_settings(self.path.parent).strict
        if isinstance(outcome, Finding):
            if strict or outcome.level != "warning":
                pytest.fail(render_finding(outcome), pytrace=False)
            warn_of([outcome], self)
        elif outcome.fails(strict=strict):
            pytest.fail(repr(outcome), pytrace=False)
        elif outcome:
            warn_of(outcome.findings, self)
        else:
            place = outcome.findings[0].place if outcome.findings else outcome.place
            reason = as_text([f"{place}: {outcome.status}: {outcome.message}"])
            (pytest.xfail if outcome.is_held else pytest.skip)(reason)

    def reportinfo(self) -> tuple[Path, int, str]:
        place = self.outcome.place
        return self.path, place.line - 1 if place else 0, self.name


class NamedModule(pytest.Module):
    """pytest imports any file that is named as an argument. This one must look like a test's."""

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        has_test_name = any(map(self.path.match, self.config.getini("python_files")))
        if has_test_name or self._defines_tests():
            return super().collect()
        return []

    def _defines_tests(self) -> bool:
        return any(
            (self.classnamefilter if it.is_class else self.funcnamefilter)(it.own_name)
            for it in Project().module(self.path).definitions()
        )
