"""The `harness_golden` fixture. Nothing else of the package loads until a test uses it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable

import pytest

import harness


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("harness").addoption(
        "--harness-update", action="store_true", help="write the goldens of harness_golden"
    )


@pytest.fixture
def harness_golden(request: pytest.FixtureRequest) -> Callable[..., harness.Result]:
    """`harness_golden(path, config)` runs the harness and holds it to a golden file.

    The path is relative to the test's file. A result may stand in for the config.
    """
    from harness.formats import golden
    from harness.results import record_of
    from unitsentinel.base.files import prepare_to_write, replace_files

    def check(
        path: str | os.PathLike[str], run: harness.Config | harness.Result | None = None
    ) -> harness.Result:
        file, update = request.path.parent / path, request.config.getoption("harness_update")
        if not (update or file.exists()):
            pytest.fail(f"{file} does not exist; pytest --harness-update writes it", pytrace=False)
        result = run if isinstance(run, harness.Result) else _run(run, file)
        if not result.is_usable:
            pytest.fail(repr(result), pytrace=False)
        if (difference := _difference(file, result)) is None:
            return result
        if not update:
            hint = "If the change is meant, pytest --harness-update writes the golden anew."
            pytest.fail(f"{difference}\n{hint}", pytrace=False)
        prepare_to_write(file, harness.HarnessError)
        if file.exists() and not golden.MAGIC.startswith(file.read_bytes()[: len(golden.MAGIC)]):
            pytest.fail(f"{file} is not a golden file, so it is not replaced", pytrace=False)
        replace_files({file: golden.encode(record_of(result))}, harness.HarnessError)
        return result

    return check


def _run(config: harness.Config | None, file: os.PathLike[str]) -> harness.Result:
    """A golden that was made with this config signs it off, as it does under `--golden`."""
    from harness import pipeline
    from harness.comparison import load

    if not isinstance(config, harness.Config):
        return harness.run(config)
    signed_off = None
    with contextlib.suppress(harness.HarnessError):
        signed_off = load(file).config_hash
    return pipeline.run(config, lambda *_: None, signed_off=signed_off)


def _difference(file: os.PathLike[str], result: harness.Result) -> str | None:
    try:
        comparison = harness.compare(file, result)
    except harness.HarnessError as error:
        return str(error)
    return None if comparison else repr(comparison)
