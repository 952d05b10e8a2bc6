"""How hard the tests try. `--hypothesis-profile=thorough` chooses the longer of two profiles.

Both are seeded, so each draws the same examples on every run.
"""

import math

from hypothesis import HealthCheck, settings

QUICK, THOROUGH = 50, 100
"""The number of examples for a test that names none."""


def register():
    seeded = settings(
        derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
    )
    settings.register_profile("quick", seeded, max_examples=QUICK)
    settings.register_profile("thorough", seeded, max_examples=THOROUGH)


def is_thorough():
    return settings().max_examples >= THOROUGH


def examples(count):
    """A test's number of examples: `count` in a thorough run, and a share of it in a quick one."""
    return math.ceil(count * settings().max_examples / THOROUGH)


def slow_examples(count):
    """The same for examples that each take a whole check. A quick run has a smaller share."""
    return count if is_thorough() else math.ceil(examples(count) / 2)
