"""What one cell of a table says: an exact number, a class, or that a value is missing."""

import re
import unicodedata
from collections.abc import Sequence

from harness.errors import HarnessError
from harness.fixed.exact import decimal_text
from unitsentinel.base.errors import quote

EXPONENTS = range(-400, 100)

_NUMBER = re.compile(
    r"([+\-−]?)(?=[.,]?\d)(\d{0,80})(?:[.,](\d{0,80}))?(?:[eE]([+\-−]?\d{1,3}))?", re.ASCII
)
_THOUSANDS = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
SHEET_ERROR = re.compile(r"#[¡¿]?[^\W\d_a-z][^\sa-z,;|]+[!?]")
"""What a spreadsheet writes for a formula that failed, such as `#REF!` or `#WERT!`."""
_TRUTHS = {"false": (0, 0), "true": (1, 0)}
_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"})


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_truth(cell: str) -> bool:
    return cell.lower() in _TRUTHS


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def may_group_thousands(cell: str) -> bool:
    """Return whether its point or comma could stand between thousands, as in `1,250`."""
    return _THOUSANDS.fullmatch(cell) is not None


def require_present(cell: str) -> None:
    if is_missing(cell):
        cause = f"{quote(cell)} marks a missing value" if cell else "the cell is empty"
        raise HarnessError(f"{cause}; fill it in, or remove the row")


def number(cell: str) -> tuple[int, int]:
    """Return its digits, and the power of ten that they count. `true` is 1, and `false` 0."""
    if not (parts := _NUMBER.fullmatch(cell.replace("−", "-"))):
        require_present(cell)
        if is_truth(cell):
            return _TRUTHS[cell.lower()]
        raise HarnessError(f"{quote(cell)} is not a plain number; write one such as -12.5")
    sign, whole, part, power = parts.groups("")
    if int(power or 0) not in EXPONENTS:
        raise HarnessError(f"{quote(cell)}: an exponent is from {EXPONENTS[0]} to {EXPONENTS[-1]}")
    digits = (whole + part).rstrip("0")
    return (int(sign + digits), int(power or 0) + len(whole) - len(digits)) if digits else (0, 0)


def class_names(cells: Sequence[str]) -> list[str]:
    """If all are numbers or truths, each gets one spelling, so that `1.0` is `1`."""
    if all(map(is_number, cells)):
        return [decimal_text(*number(it)) for it in cells]
    if all(map(is_truth, cells)):
        return [it.lower() for it in cells]
    return [" ".join(unicodedata.normalize("NFC", it).split()) for it in cells]
