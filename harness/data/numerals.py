"""Numbers as people format them, with marks between thousands or in full-width digits."""

import functools
import itertools
import re
from collections.abc import Callable, Sequence

from harness.data.cells import is_number
from harness.data.packed import batched, joined

_CACHED = 2**16
_NARROW = str.maketrans("０１２３４５６７８９．，＋－\u00a0\u2009\u202f’", "0123456789.,+-   '")
_GROUPED = re.compile(r"[+\-−]?[1-9]\d{0,2}([ ',.])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)


def is_numeral(cell: str) -> bool:
    """Return whether it is a number, plain or formatted."""
    text, mark = _read(cell)
    return is_number(text) or bool(mark)


def plain_speller(columns: Sequence[Sequence[str]]) -> Callable[[str], str] | None:
    """Return a function that spells these columns' numbers plainly, or None if they already are.

    `1,250` may be a fraction. It loses its comma only if another cell proves that commas stand
    between thousands, as `2,426.5` does, and no cell such as `1,5` says otherwise.
    """
    if not any(_may_be_formatted(text) for column in columns for text in joined(column)):
        return None
    proved, disproved, has_wide = set[str](), set[str](), False
    for block in batched(itertools.chain(*columns), _CACHED):
        for cell in set(block):
            text, mark = _read(cell)
            has_wide |= text != cell
            is_plain = is_number(text)
            if mark and not is_plain:
                proved.add(mark)
            if mark or is_plain:
                disproved.update(it for it in ",." if it != mark and it in text)
    marks = proved - disproved

    @functools.lru_cache(_CACHED)
    def plain(cell: str) -> str:
        text, mark = _read(cell)
        text = text.replace(mark, "") if mark in marks else text
        return text if is_number(text) else cell

    return plain if marks or has_wide else None


def _read(cell: str) -> tuple[str, str]:
    """Return the cell in ASCII digits, and the mark that may stand between its thousands."""
    text = cell if cell.isascii() else cell.translate(_NARROW)
    grouped = _GROUPED.fullmatch(text)
    return text, grouped[1] if grouped else ""


def _may_be_formatted(text: str) -> bool:
    return not text.isascii() or any(mark in text for mark in " ,'")
