"""Numbers and users' text, written as C."""

import re
from collections.abc import Iterable, Sequence

_LINE = 96


def integer(number: int) -> str:
    """C has no negative literals, and the magnitude of the least int32_t does not fit one."""
    return {-(2**31): "INT32_MIN", -(2**63): "INT64_MIN"}.get(number) or str(number)


def word(number: int) -> str:
    return f"0x{number:08x}u"


def words(number: int, count: int) -> str:
    """Write a number as words in two's complement, low words first."""
    return "{" + ", ".join(word(number >> 32 * at & 0xFFFFFFFF) for at in range(count)) + "}"


def string(text: str) -> str:
    """Write a string literal that no byte can end, and that has no escape or trigraph by chance."""
    plain = re.compile(rb"[A-Za-z0-9 _.,:;+=()-]")
    parts = (chr(it) if plain.match(bytes([it])) else f"\\{it:03o}" for it in text.encode())
    return f'"{"".join(parts)}"'


def comment(text: str) -> str:
    """Make text safe for the middle of a comment's line, so that it cannot end or splice it."""
    safe = "".join(it if it.isprintable() and it != "\\" else "_" for it in text)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", safe)


def identifiers(names: Sequence[str]) -> list[str]:
    """Return names in capitals. If that makes two alike, all end in their position."""
    plain = ["_".join(re.findall("[A-Z0-9]+", it.upper()))[:40] for it in names]
    if all(plain) and len(set(plain)) == len(plain):
        return plain
    return [f"{it or 'COLUMN'}_{at}" for at, it in enumerate(plain)]


def array(declaration: str, items: Iterable[str]) -> str:
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(item) >= _LINE - 1:
            lines.append("")
        lines[-1] += f" {item},"
    return "\n".join([f"{declaration} = {{", *(f"   {it}" for it in lines), "};"])
