"""`--unitsentinel` and the `unit_contracts` fixture. Nothing else loads until one is used."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from unitsentinel.cli.assertions import UnitContracts


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("unitsentinel")
    group.addoption(
        "--unitsentinel", action="store_true", help="test the units of all code that a unit reaches"
    )
    group.addoption(
        "--unitsentinel-update", action="store_true", help="write assert_certificate's files"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "unitsentinel: a test that --unitsentinel has made")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not parent.config.getoption("unitsentinel"):
        return None
    from unitsentinel.cli.collecting import SourceFile
    from unitsentinel.session.walking import SUFFIXES

    is_code = file_path.suffix.lower() in SUFFIXES
    # To set up an item whose parent is a package, pytest would import that package.
    return SourceFile.from_parent(parent.session, path=file_path) if is_code else None


def pytest_pycollect_makemodule(
    module_path: Path, parent: pytest.Collector
) -> pytest.Module | None:
    if not (parent.config.getoption("unitsentinel") and parent.session.isinitpath(module_path)):
        return None
    from unitsentinel.cli.collecting import NamedModule

    return NamedModule.from_parent(parent, path=module_path)


@pytest.fixture
def unit_contracts(request: pytest.FixtureRequest) -> UnitContracts:
    """Return an object whose methods assert the units of functions and graphs."""
    from unitsentinel.cli.assertions import UnitContracts

    return UnitContracts(request)
