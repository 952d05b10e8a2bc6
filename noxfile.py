"""Checks, run with the tools of the `dev` extra in the current environment."""

import sys
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "types", "tests"]


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff on all code, and the layers of the imports."""
    session.run(sys.executable, "-m", "ruff", "check")
    session.run(sys.executable, "-m", "ruff", "format", "--check")
    session.run(str(Path(sys.executable).with_name("lint-imports")), "--no-cache")


@nox.session
def types(session: nox.Session) -> None:
    """Strict mypy on the source."""
    session.run(sys.executable, "-m", "mypy")


@nox.session
def tests(session: nox.Session) -> None:
    """The tests and the examples in the docs, with branch coverage."""
    session.run(sys.executable, "-m", "coverage", "run", "-m", "pytest", "-q", *session.posargs)
    if not session.posargs:
        session.run(sys.executable, "-m", "coverage", "report")


@nox.session
def platforms(session: nox.Session) -> None:
    """The default golden on other CPUs. Name interpreters after `--` to use those instead."""
    session.run(sys.executable, "-m", "tests.platforms.table", *session.posargs)


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Speed and memory beside peers. Name some after `--` to run only those."""
    names = [
        "versus_z3",
        "scaling",
        "startup",
        "source",
        "comparison",
        "faults",
        "models",
        "pipeline",
    ]
    for name in session.posargs or names:
        session.run(sys.executable, "-m", f"benchmarks.{name}")
