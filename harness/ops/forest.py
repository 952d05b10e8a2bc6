"""Decision trees over the columns' keys, and the sum of the leaves that a row reaches.

Nothing here rounds, and the leaves are so small that no sum of them can pass 32 bits.
"""

import functools
import itertools
from collections.abc import Sequence

import attrs

from harness.fixed import fine
from harness.fixed.binary32 import MISSING_KEY
from harness.fixed.q16 import MAX, Arithmetic
from harness.ops.base import Code, Operator, Vector, Words, require
from harness.ops.bounds import HALF_STEP, Bound, float_error


@attrs.frozen(repr=False, slots=False)
class Forest(Operator):
    name = "forest"

    outputs: int
    splits: Words
    """How many splits each tree has. The next four fields list them, tree after tree."""
    tests: Words
    """Twice the column that is read, plus one if a missing value takes the high branch."""
    thresholds: Words
    """The greatest key that takes the low branch."""
    lows: Words
    """A positive branch skips so many splits ahead in its tree. Any other is minus a leaf."""
    highs: Words
    edges: Words
    """Where each leaf starts in the next two fields, and then where the last one ends."""
    targets: Words
    """The output that each weight is added to. They rise within a leaf."""
    weights: Words

    def output_size(self, sizes: Sequence[int]) -> int:
        count, tables = len(self.tests), (self.thresholds, self.lows, self.highs)
        require(
            min(self.splits, default=0) > 0
            and {sum(self.splits), *map(len, tables)} == {count}
            and self.edges[:1] == (0,)
            and self.edges[-1] == len(self.targets) == len(self.weights) > 0
            and all(a <= b for a, b in itertools.pairwise(self.edges)),
            "its trees are misshapen",
        )
        is_inside = len(sizes) == 1 and min(self.tests) >= 0 and max(self.tests) < 2 * sizes[0]
        require(is_inside, "it reads outside its input")
        require(
            min(self.targets) >= 0
            and max(self.targets) < self.outputs
            and all(a[0] < b[0] for it in self._leaves for a, b in itertools.pairwise(it)),
            "its leaves do not fit its outputs",
        )
        rooms = [room for it in self.splits for room in range(it, 0, -1)]
        for branches in (self.lows, self.highs):
            is_ahead = all(map(int.__lt__, branches, rooms))
            require(is_ahead and -min(branches) < len(self._leaves), "a branch leaves its tree")
        require(max(it for _, it in self._reaches) <= MAX, "its sums may pass 32 bits")
        return self.outputs

    def work(self, sizes: Sequence[int]) -> int:
        return len(self.tests) + len(self.splits) * max(map(len, self._leaves))

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        sums = [0] * self.outputs
        for at in self._roots:
            while True:
                column, is_high = divmod(self.tests[at], 2)
                if inputs[0][column] != MISSING_KEY:
                    is_high = inputs[0][column] > self.thresholds[at]
                branch = self.highs[at] if is_high else self.lows[at]
                if branch <= 0:
                    break
                at += branch
            for place in range(self.edges[-branch], self.edges[1 - branch]):
                sums[self.targets[place]] += self.weights[place]
        return sums

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        """Each key is listed twice, so that a missing one is below or above every threshold."""
        keys = [MISSING_KEY, MAX + 1] * len(inputs[0])
        for at, key in enumerate(inputs[0]):
            if key != MISSING_KEY:
                keys[2 * at] = keys[2 * at + 1] = key
        tests, thresholds, lows, highs = self.tests, self.thresholds, self.lows, self.highs
        sums, leaves = [0] * self.outputs, self._leaves
        for at in self._roots:
            while (branch := highs[at] if keys[tests[at]] > thresholds[at] else lows[at]) > 0:
                at += branch
            for target, weight in leaves[-branch]:
                sums[target] += weight
        return sums

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        keys = list(map(fine.to_q16, inputs[0]))
        return list(map(fine.from_q16, self.fast([keys], Arithmetic())))

    def bound(self, inputs: Sequence[Bound]) -> Bound | None:
        """Exact keys reach the original's leaves, each of which is within half a step of ours."""
        if any(inputs[0].gaps):
            return None
        sizes, gaps, trees = list[int](), list[int](), len(self.splits)
        for (start, reach), (end, _) in itertools.pairwise([*self._reaches, (self.outputs, 0)]):
            size = (reach << 16) + trees * HALF_STEP
            rounding = float_error(size, trees + 2)
            sizes += [size + rounding] * (end - start)
            gaps += [trees * HALF_STEP + rounding] * (end - start)
        return Bound(sizes, gaps)

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        def table(values: Words) -> str:
            return code.table(values, _narrowest(values))

        is_high = f"key > {code.table(self.thresholds)}[at]"
        if any(it % 2 for it in self.tests):
            is_high = f"key == INT32_MIN ? test & 1 : {is_high}"
        weight = f"{code.table(self.weights)}[place]"
        if self.outputs == 1 and self.edges == tuple(range(len(self.edges))):
            leaf = f"const int32_t place = -branch;\n    {output}[0] += {weight};"
        else:
            edges = table(self.edges)
            leaf = f"""const int32_t end = {edges}[1 - branch];
    for (int32_t place = {edges}[-branch]; place < end; place++) {{
        {output}[{table(self.targets)}[place]] += {weight};
    }}"""
        return f"""for (uint32_t at = 0; at < {self.outputs}; at++) {{
    {output}[at] = 0;
}}
for (uint32_t tree = 0; tree < {len(self.splits)}; tree++) {{
    int32_t at = 0, branch = {table(self._roots)}[tree];
    do {{
        at += branch;
        const int32_t test = {table(self.tests)}[at], key = {inputs[0]}[test >> 1];
        const int is_high = {is_high};
        branch = is_high ? {table(self.highs)}[at] : {table(self.lows)}[at];
    }} while (branch > 0);
    {leaf}
}}"""

    @functools.cached_property
    def _roots(self) -> Words:
        return tuple(itertools.accumulate(self.splits[:-1], initial=0))

    @functools.cached_property
    def _leaves(self) -> list[list[tuple[int, int]]]:
        pairs = list(zip(self.targets, self.weights, strict=True))
        return [pairs[start:end] for start, end in itertools.pairwise(self.edges)]

    @functools.cached_property
    def _reaches(self) -> list[tuple[int, int]]:
        """The most that the outputs can be in size: a first output and that size, for each run.

        Each tree counts with its largest weight, from the first output it adds to up to the last.
        """
        spans = [
            (it[0][0], it[-1][0] + 1, max(abs(weight) for _, weight in it)) if it else None
            for it in self._leaves
        ]
        changes = {0: 0}
        for root, count in zip(self._roots, self.splits, strict=True):
            branches = {*self.lows[root : root + count], *self.highs[root : root + count]}
            if own := [span for it in branches if it <= 0 and (span := spans[-it])]:
                firsts, ends, peaks = zip(*own, strict=True)
                for target, change in ((min(firsts), max(peaks)), (max(ends), -max(peaks))):
                    changes[target] = changes.get(target, 0) + change
        starts = sorted(changes)
        return list(zip(starts, itertools.accumulate(changes[it] for it in starts), strict=True))


def _narrowest(values: Words) -> str:
    """Return the smallest C type that holds these, and that `int32_t` holds."""
    least, most = min(values), max(values)
    for bits in (8, 16):
        if least >= 0 and most < 2**bits:
            return f"uint{bits}_t"
        if max(-least - 1, most) < 2 ** (bits - 1):
            return f"int{bits}_t"
    return "int32_t"
