"""Users' text, made safe to show and measured as a fixed-width font sets it."""

import html
import re
import unicodedata

_SPELLINGS = {
    "Δ": "delta_",
    "Ω": "ohm",
    "π": "pi",
    "µ": "u",
    "°": "deg",
    "·": "*",
    "×": "*",
    "√": "sqrt ",
    "±": "+/-",
    "→": "->",
    "…": "...",
}
_RAISED = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWERED = str.maketrans(_RAISED, "-0123456789")
_SYMBOL = re.compile(f"[{''.join(_SPELLINGS)}]|[{_RAISED}]+")


def visible(text: str) -> str:
    """Escape whatever a terminal or a browser would obey instead of show."""
    if text.isprintable():
        return text
    return "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)


def spelled_for(encoding: str, text: str) -> str:
    """Spell in ASCII each symbol of a unit that the encoding lacks, as in `K^4`."""

    def spelled(match: re.Match[str]) -> str:
        symbol = match[0]
        if symbol.encode(encoding, "ignore").decode(encoding) == symbol:
            return symbol
        return _SPELLINGS.get(symbol) or f"^{symbol.translate(_LOWERED)}"

    return _SYMBOL.sub(spelled, text)


def as_html(text: str) -> str:
    """Escape text for use as the content of an element, or of a quoted attribute."""
    return html.escape(visible(text))


def width(text: str) -> int:
    """Return the cells that printable text fills: two for a wide character, none for an accent."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def clipped(text: str, most: int) -> str:
    """Cut text to `most` characters. The middle goes, as long names often differ at an end."""
    if len(text) <= most:
        return text
    tail = (most - 1) // 2
    return f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
