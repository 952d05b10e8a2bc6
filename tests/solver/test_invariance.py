"""A verdict depends on what a graph computes, and not on how it is written down."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.profiles import examples
from tests.solver import generators
from tests.solver.cases import Case
from tests.solver.generators import cases

ANY_CASE = st.one_of(map(cases, (generators.mechanical, generators.thermal, generators.tangled)))
RANDOM = st.randoms(use_true_random=True)


def renamed(case, names):
    """Node ids follow the value ids, so they change too."""
    steps = tuple(
        it._replace(output=names[it.output], operands=tuple(map(names.get, it.operands)))
        for it in case.steps
    )
    declared = {names[name]: it for name, it in case.declared.items()}
    return Case(tuple(map(names.get, case.inputs)), steps, declared)


def reordered(case, rng):
    steps, known = [], set(case.inputs)
    while len(steps) < len(case.steps):
        ready = [it for it in case.steps if it.output not in known and known >= set(it.operands)]
        steps.append(rng.choice(ready))
        known.add(steps[-1].output)
    return Case(tuple(rng.sample(case.inputs, len(case.inputs))), tuple(steps), case.declared)


@settings(max_examples=examples(150))
@given(ANY_CASE, RANDOM)
def test_renaming_changes_nothing(case, rng):
    numbers = rng.sample(range(1000), len(case.values))
    names = {name: f"w{number}" for name, number in zip(case.values, numbers, strict=True)}
    before, after = case.verify(), renamed(case, names).verify()
    assert after.status == before.status
    assert after.units == {names[name]: it for name, it in before.units.items()}
    assert set(after.suggestions) == {names[name] for name in before.suggestions}
    assert len(after.core) == len(before.core)


@settings(max_examples=examples(300))
@given(ANY_CASE, RANDOM)
def test_reordering_changes_no_verdict(case, rng):
    before, after = case.verify(), reordered(case, rng).verify()
    assert after.status == before.status
    # Where two defaults compete, the earlier one wins, so a kind may follow the order.
    for name, it in before.units.items():
        assert (after.units[name].dimension, after.units[name].scale) == (it.dimension, it.scale)
