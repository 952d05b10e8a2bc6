"""Distances between two histograms, in Q16.16. Each is summed exactly and rounded once."""

from collections.abc import Callable, Sequence

from harness.fixed.functions import LN2, log2
from harness.fixed.q16 import ONE, rounded

Counts = Sequence[int]


def total_variation(first: Counts, second: Counts) -> int:
    pairs, total = _shares(first, second)
    return rounded(ONE * sum(abs(p - q) for p, q in pairs), 2 * total)


def jensen_shannon(first: Counts, second: Counts) -> int:
    """Return the Jensen-Shannon divergence in bits, so from 0 to 1."""
    pairs, total = _shares(first, second)
    terms = (it * (log2(2 * it) - log2(p + q)) for p, q in pairs for it in (p, q) if it)
    return rounded(sum(terms), 2 * total << 16)


def psi(first: Counts, second: Counts) -> int:
    """Return the population stability index. Each count gains one, as zero has no logarithm."""
    pairs, total = _shares([it + 1 for it in first], [it + 1 for it in second])
    return rounded(LN2 * sum((p - q) * (log2(p) - log2(q)) for p, q in pairs), total << 48)


MEASURES: dict[str, Callable[[Counts, Counts], int]] = {
    "total_variation": total_variation,
    "jensen_shannon": jensen_shannon,
    "psi": psi,
}


def _shares(first: Counts, second: Counts) -> tuple[list[tuple[int, int]], int]:
    """Return both histograms over one denominator, and that denominator."""
    m, n = sum(first), sum(second)
    return [(a * n, b * m) for a, b in zip(first, second, strict=True)], m * n
