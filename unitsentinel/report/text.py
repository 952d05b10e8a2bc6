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
    """With escapes for whatever a terminal or a browser would obey instead of show."""
    if text.isprintable():
        return text
    return "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)


def spelled_for(encoding: str, text: str) -> str:
    """With each symbol of a unit that the encoding lacks spelled in ASCII, as in `K^4`."""

    def spelled(found: re.Match[str]) -> str:
        symbol = found[0]
        if symbol.encode(encoding, "ignore").decode(encoding) == symbol:
            return symbol
        return _SPELLINGS.get(symbol) or f"^{symbol.translate(_LOWERED)}"

    return _SYMBOL.sub(spelled, text)


def as_html(text: str) -> str:
    """Safe as the content of an element, or of a quoted attribute."""
    return html.escape(visible(text))


def width(text: str) -> int:
    """The cells that printable text fills: two for a wide character, none for an accent."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def clipped(text: str, most: int) -> str:
    """At most `most` characters. The middle goes, since long names often differ at an end."""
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
