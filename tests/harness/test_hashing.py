from collections import Counter

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st
from pymerkle import InmemoryTree

from harness import HarnessError, jcs
from harness.hashing import merkle_root
from harness.prng import Draws

documents = st.recursive(
    st.none() | st.booleans() | st.integers(1 - 2**53, 2**53 - 1) | st.text(),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.text() | st.sampled_from("\U0001f600\ufb33"), inner)
    ),
    max_leaves=10,
)


@given(st.lists(st.binary(max_size=70), max_size=20))
def test_merkle_roots_agree_with_pymerkle(leaves):
    assert merkle_root(leaves) == InmemoryTree.init_from_entries(leaves).get_root()


@given(documents)
def test_canonical_json_agrees_with_rfc8785(document):
    assert jcs.dumps(document) == rfc8785.dumps(document)


@pytest.mark.parametrize("number", [0.5, 2**53])
def test_a_number_that_could_be_written_two_ways_is_refused(number):
    with pytest.raises(HarnessError, match="no canonical form"):
        jcs.dumps([number])


@given(st.integers(0, 2**64 - 1), st.integers(0, 60))
def test_a_shuffle_is_a_permutation(seed, count):
    assert sorted(Draws(seed, "test").choose(count, count)) == list(range(count))


def test_every_order_is_about_as_likely():
    seen = Counter(tuple(Draws(seed, "test").choose(3, 3)) for seed in range(6000))
    assert len(seen) == 6
    assert all(900 < count < 1100 for count in seen.values())


def test_a_large_bound_is_not_biased():
    draws = Draws(0, "test")
    assert 900 < sum(draws.below(3 * 2**30) < 2**30 for _ in range(3000)) < 1100
