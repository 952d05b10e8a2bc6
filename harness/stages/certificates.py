"""What the certificates of a dense chain and of a graph both say."""

from fractions import Fraction

from harness.data.columns import Column
from harness.fixed.exact import decimal_text, magnitude
from harness.formats.batches import Batches
from harness.formats.profile import extremes, widened
from harness.ops.bounds import HALF_STEP, UNIT, up
from unitsentinel.base.json_types import JsonObject

MOST_MEASURED = 256


def input_bounds(data: Batches) -> list[int]:
    """Return each column's size. It covers these rows, and all that the default policy passes."""
    sizes = []
    for at, column in enumerate(data.interface.inputs):
        allowed = column.allowed(*widened(*extremes(data.column(at, data.known))))
        ends = *allowed, *extremes(data.column(at, data.held_out))
        sizes.append((max(map(abs, ends)) << 16) + HALF_STEP)
    return sizes


def scaler_slack(column: Column, size: int) -> int:
    """Return what binary32 may lose on a scaler: four roundings, of the value or the centre."""
    return up(size + int(2 * UNIT * abs(column.centre) / column.spread), 2**22)


def label_errors(label: Column, bound: int | None, error: int) -> JsonObject:
    """Return the bound and the measured error in the label's unit."""
    total = None
    if bound is not None:
        total = _rounded_up(label.spread * bound / UNIT + Fraction(10) ** label.exponent / 2)
    return {"label_error_bound": total, "label_error": _rounded_up(label.spread * error / UNIT)}


def _rounded_up(number: Fraction) -> str:
    """Write a number as a decimal, rounded up to three digits."""
    if not number:
        return "0"
    exponent = magnitude(number) - 2
    return decimal_text(-(-number // Fraction(10) ** exponent), exponent)
