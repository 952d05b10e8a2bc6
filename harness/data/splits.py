"""Which rows train a model, and which are held out to score it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import attrs

from harness.errors import HarnessError
from harness.hashing import digest, u32
from harness.prng import Draws

FEWEST_ROWS = 5
RANDOM, TEST, GROUP, TIME, NONE = "random", "test", "group", "time", "none"


@attrs.frozen(repr=False)
class Split:
    kind: str
    description: str
    training: Sequence[int]
    held_out: Sequence[int]
    """Rows of the test data, if there is any."""

    def sha256(self, test_digest: bytes = b"") -> bytes:
        rows = u32(len(self.training), len(self.held_out), *self.training, *self.held_out)
        return digest("CH:SPLIT:v1", rows, test_digest)


def at_random(drawn: Sequence[int]) -> Split:
    cut = len(drawn) - len(drawn) // 5
    return Split(RANDOM, "a fifth of the rows, at random", drawn[:cut], drawn[cut:])


def none(drawn: Sequence[int]) -> Split:
    """Hold out every row, in the file's order, as nothing is learnt from them."""
    return Split(NONE, "all the rows", (), sorted(drawn))


def by_test_data(drawn: Sequence[int], rows: int, origin: str) -> Split:
    return Split(TEST, f"all the rows of {origin}", drawn, range(rows))


def by_time(drawn: Sequence[int], ranks: Sequence[int], column: str | None) -> Split:
    """Hold out the latest fifth, with any other rows of the time at which it starts."""
    ordered = sorted(ranks[it] for it in drawn)
    if ordered[0] == ordered[-1]:
        raise HarnessError("every row has the same time, so none can be held out")
    start = max(ordered[-(len(drawn) // 5)], ordered[0] + 1)
    description = f"the latest rows by {column}" if column else "the last rows of the data"
    return _parted(TIME, description, drawn, {it for it in drawn if ranks[it] >= start})


def by_group(
    drawn: Sequence[int], groups: Sequence[str], column: str, labels: Sequence[int], seed: int
) -> Split:
    """Hold out whole groups, drawn at random until they have a fifth of the rows.

    Where each group has one label, as a recording of one activity does, each label gets its own
    fifth. A label would otherwise be missing from one side or the other.
    """
    sizes = Counter(groups[it] for it in sorted(drawn))
    if len(sizes) < 2:
        raise HarnessError("every row is in the same group, so none can be held out")
    label_of = {groups[it]: labels[it] for it in drawn}
    if len(set(label_of.values())) == len(sizes) or any(
        label_of[groups[it]] != labels[it] for it in drawn
    ):
        label_of = dict.fromkeys(sizes, 0)
    names, strata = list(sizes), defaultdict(list)
    for at in Draws(seed, "groups").choose(len(names), len(names)):
        strata[label_of[names[at]]].append(names[at])
    chosen = set()
    for members in strata.values():
        wanted = sum(sizes[it] for it in members)
        for name in members[:-1]:
            if wanted > 0:
                chosen.add(name)
                wanted -= 5 * sizes[name]
    description = f"{len(chosen):,} of the {len(sizes):,} groups in {column}"
    return _parted(GROUP, description, drawn, {it for it in drawn if groups[it] in chosen})


def _parted(kind: str, description: str, drawn: Sequence[int], held_out: set[int]) -> Split:
    training = [it for it in drawn if it not in held_out]
    return Split(kind, description, training, [it for it in drawn if it in held_out])
