"""Checks, run with the tools of the `dev` extra in the current environment."""

import sys
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "types", "tests"]

# Each worker starts with neighbouring tests, so that few fixtures are built twice.
PARALLEL = ["-n", "logical", "--maxprocesses=8", "--dist=worksteal"]
THOROUGH = "--hypothesis-profile=thorough"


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
    """The tests and the examples in the docs, in parallel."""
    session.run(sys.executable, "-m", "pytest", "-q", *PARALLEL, *session.posargs)


@nox.session
def thorough(session: nox.Session) -> None:
    """The same tests, with all of their random examples and their largest inputs."""
    session.run(sys.executable, "-m", "pytest", "-q", *PARALLEL, THOROUGH, *session.posargs)


@nox.session
def coverage(session: nox.Session) -> None:
    """The thorough tests in one process, with branch coverage and its floor."""
    pytest = ["-m", "pytest", "-q", THOROUGH, *session.posargs]
    session.run(sys.executable, "-m", "coverage", "run", *pytest)
    if not session.posargs:
        session.run(sys.executable, "-m", "coverage", "report")


@nox.session
def torch(session: nox.Session) -> None:
    """The library rules against torch and JAX too, with the `tensors` extra."""
    session.run(sys.executable, "-c", "import jax, torch")
    rules = ["tests/python/library", THOROUGH]
    session.run(sys.executable, "-m", "pytest", "-q", *PARALLEL, *rules, *session.posargs)


@nox.session
def pythons(session: nox.Session) -> None:
    """The stored goldens on each local Python. The other sessions use only the running one."""
    every = ["-m", "", "tests/platforms/test_local_pythons.py"]
    session.run(sys.executable, "-m", "pytest", "-q", *PARALLEL, *every, *session.posargs)


@nox.session
def platforms(session: nox.Session) -> None:
    """Goldens and exported C on other CPUs. Name interpreters after `--` to use those instead."""
    session.run(sys.executable, "-m", "tests.platforms.table", *session.posargs)


@nox.session
def packages(session: nox.Session) -> None:
    """The wheel, the sdist and the last commit, each in an empty environment of each Python."""
    session.run(sys.executable, "-m", "tests.platforms.packages")


@nox.session
def fuzz(session: nox.Session) -> None:
    """A minute on each reader, with the `fuzz` extra. Name some after `--` to run only those."""
    session.run(sys.executable, "-m", "tests.fuzzing", *session.posargs)


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Rewrite the tables and plots of docs/benchmarks.md. Name some after `--` for only those."""
    session.run(sys.executable, "-m", "docs.tools", "--measure", *session.posargs)
