"""The stored small run, whose files the tests read, change and make again."""

import functools
from pathlib import Path

import harness

FIXTURES = Path(__file__).parents[2] / "fixtures" / "harness"
DATA, POLICY = FIXTURES / "small.csv", FIXTURES / "small-policy.json"


def config(**changes):
    return harness.Config(
        **{"data": DATA, "policy": POLICY, "batch_size": 4, "epochs": 2} | changes
    )


@functools.cache
def run(**changes):
    return harness.run(config(**changes))
