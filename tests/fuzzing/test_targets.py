"""The fuzzing targets without atheris, so that they keep working between its runs."""

import contextlib
import random

import pytest

from tests.fuzzing.targets import OUR_ERRORS, TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_samples_are_accepted_and_damage_gives_only_our_errors(name, tmp_path):
    target, draw = TARGETS[name], random.Random(0)
    samples = target.samples()
    for sample in samples[:3]:
        target.read(sample, tmp_path)
    for _ in range(10):
        with contextlib.suppress(*OUR_ERRORS):
            target.read(target.mutate(draw.choice(samples), draw), tmp_path)


def test_the_cache_target_signs_entries_as_the_cache_does(tmp_path):
    target = TARGETS["cache"]
    assert all(target.read(it, tmp_path).entries for it in target.samples())
