"""Numbers as people format them, with marks between thousands or in full-width digits."""

import re
from collections.abc import Sequence

from harness.data.cells import is_number

_NARROW = str.maketrans("０１２３４５６７８９．，＋－\u00a0\u2009\u202f’", "0123456789.,+-   '")
_GROUPED = re.compile(r"[+\-−]?[1-9]\d{0,2}([ ',.])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)


def is_numeral(cell: str) -> bool:
    """Return whether it is a number, plain or formatted."""
    text = cell.translate(_NARROW)
    return is_number(text) or _GROUPED.fullmatch(text) is not None


def plain_spellings(columns: Sequence[Sequence[str]]) -> dict[str, str]:
    """Return each formatted number in these columns, with its plain spelling.

    `1,250` may be a fraction. It loses its comma only if another cell proves that commas stand
    between thousands, as `2,426.5` does, and no cell such as `1,5` says otherwise.
    """
    if not any(map(_may_be_formatted, columns)):
        return {}
    narrow = {cell: cell.translate(_NARROW) for column in columns for cell in set(column)}
    mark_of = {it: found[1] for it in narrow.values() if (found := _GROUPED.fullmatch(it))}
    numbers = set(filter(is_number, narrow.values()))
    marks = {
        mark
        for mark in {mark for text, mark in mark_of.items() if text not in numbers}
        if all(mark_of.get(it) == mark for it in (*numbers, *mark_of) if mark in it)
    }
    plain = {
        cell: text.replace(mark_of[text], "") if mark_of.get(text) in marks else text
        for cell, text in narrow.items()
    }
    return {cell: text for cell, text in plain.items() if text != cell and is_number(text)}


def _may_be_formatted(column: Sequence[str]) -> bool:
    text = "".join(column)
    return not text.isascii() or any(mark in text for mark in " ,'")
