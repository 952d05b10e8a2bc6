"""The labels in `programs` are true: when they are run, `ok_` functions keep their units.

The checker takes no part in this. An `ok_` function that a run cannot judge is listed, with the
reason, in `not_run.toml`.
"""

import tomllib
from pathlib import Path

import pytest

from tests.python.labelled.loading import FOLDER, functions
from tests.python.labelled.running import observe

STEMS = sorted(path.stem for path in FOLDER.glob("*.py"))
REASONS = tomllib.loads(Path(__file__).with_name("not_run.toml").read_text(encoding="utf-8"))
NOT_RUN = {
    (stem, name) for files in REASONS.values() for stem, names in files.items() for name in names
}
LEAST_OK_RUN = 330
LEAST_BAD_SEEN = 275
LEAST_SHARE_OF_BAD_SEEN = 0.7


def runnable(stem):
    skipped = {name for file, name in NOT_RUN if file == stem}
    return [] if "*" in skipped else [it for it in functions(stem, "ok") if it not in skipped]


@pytest.mark.parametrize("stem", STEMS)
def test_ok_functions_behave(stem):
    outcomes = {name: observe(stem, name) for name in runnable(stem)}
    wrong = [
        f"{name} {it.kind}: {it.detail}" for name, it in outcomes.items() if it.kind != "behaves"
    ]
    assert not wrong, "\n".join(wrong)


def test_most_ok_functions_are_run():
    assert sum(len(runnable(stem)) for stem in STEMS) >= LEAST_OK_RUN


def test_the_functions_that_are_not_run_exist():
    existing = {(stem, name) for stem in STEMS for name in ["*", *functions(stem, "ok")]}
    assert existing >= NOT_RUN


def test_most_bad_functions_that_run_are_seen_to_misbehave():
    kinds = [observe(stem, name).kind for stem in STEMS for name in functions(stem, "bad")]
    seen = kinds.count("misbehaves")
    assert seen >= LEAST_BAD_SEEN
    assert seen / (seen + kinds.count("behaves")) >= LEAST_SHARE_OF_BAD_SEEN
