"""The names and units in a table's header."""

import difflib
import functools
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import attrs

from harness.data.columns import fold
from harness.data.units import is_convertible, is_first_edition, read_unit, unit_like
from harness.errors import HarnessError
from unitsentinel.base.errors import quote
from unitsentinel.units.unit import Unit

MAX_NAME = 200

_BRACKETS = re.compile(r"(.*\S) ?\[([^\[\]]*)\]")
_PARENTHESES = re.compile(r"(.*?\S) ?\((.*)\)")
_SLASH = re.compile(r"(.*?\S) / (\S.*)")
_TIGHT_SLASH = re.compile(r"(.*?\S) ?/ ?(\S.*)")
_SUBSCRIPT = re.compile(r".*\S\[\d+\]|.*\([\d ,.]+\)")
_PANDAS_INDEX = re.compile(r"unnamed: \d+(\.\d+)?")
_HUMIDITY = re.compile(r"%\s*r\.?\s?h\.?|rh\s*%", re.IGNORECASE)
_ACCELERATION = re.compile(
    r"acc?[eé]l[eé]r|beschleunig|加速度|^a$|acc[xyz]?(?![a-z])|(?<![a-z])(accel|vibrat|"
    r"((a|ac|g|gf)?[xyz]|axis|imu|vib|pga|g.?force|gravity|shock)(?![a-z]))"
)
_NARROW = str.maketrans("（）［］", "()[]")
_IN_CAPITALS = {
    "S": ("siemens", "s"),
    "M": ("molar", "m"),
    "H": ("henry", "h"),
    "T": ("tesla", "t"),
    "G": ("gauss", "gram"),
}
"""Symbols that a header in capitals leaves in doubt: how each reads, and its everyday rival."""
_MOST_LISTED = 12


class UnitClashError(HarnessError):
    """A header and a units file give one column different units."""


@attrs.frozen
class Heading:
    at: int
    written: str
    name: str
    """Folded, and without the unit. It is empty for a column with no name."""
    spelling: str | None = None
    """How the header spells its unit."""

    @functools.cached_property
    def folded(self) -> str:
        return fold(self.written)

    def __str__(self) -> str:
        return f"column {self.at + 1}" + (f" ({quote(self.written)})" if self.written else "")

    def unit(self, declared: Unit | None, target: Unit | None = None) -> Unit | None:
        """Return the header's unit, or else the declared one. If there are both, they must agree.

        A declared unit settles an ambiguous header. The `target` that the column will be
        converted to settles letter case, as in `PRESSURE [PA]`.
        """
        check_text(self.written, "a name")
        if not self.spelling or (declared and self.ambiguity()):
            return declared
        spelling = "%" if _HUMIDITY.fullmatch(self.spelling) else self.spelling
        expected = declared or target
        own = unit_like(spelling, expected) if expected else read_unit(spelling)
        if declared not in (None, own):
            raise UnitClashError(f"the header says {own}, and the units file {declared}")
        if target and not is_convertible(own, target) and (ambiguity := self.ambiguity()):
            raise HarnessError("; ".join(ambiguity))
        return own

    def ambiguity(self) -> tuple[str, str] | None:
        """If the unit can be read but may well mean another, return why, and what to write."""
        spelling = (self.spelling or "").strip()
        if spelling in ("g", "mg", "G", "mG") and _ACCELERATION.search(self.name):
            read = "gram" if spelling.endswith("g") else "gauss"
            meant = "g_n" if len(spelling) == 1 else "0.001 g_n"
            rival = read if len(spelling) == 1 else f"milli{read}"
            return f"`{spelling}` could be g-force or {rival}", f"write `{meant}` or `{rival}`"
        if spelling in _IN_CAPITALS and self.written.isupper() and len(self.name) > 2:
            read, rival = _IN_CAPITALS[spelling]
            return f"in capitals, `{spelling}` could be `{rival}` or `{read}`", "write one of those"
        return None

    def unread(self) -> str | None:
        """Return why the parentheses that end its name hold no unit."""
        if self.spelling is None and (parts := _PARENTHESES.fullmatch(self.written[:MAX_NAME])):
            try:
                read_unit(parts[2])
            except HarnessError as error:
                return str(error)
        return None

    def hidden_unit(self) -> str | None:
        """Return the readings of an ambiguous unit, such as `(C)`, that was left in the name."""
        cause = self.unread() or ""
        return cause if " could be " in cause else None


def check_text(text: str, what: str) -> None:
    if "\ufffd" in text:
        raise HarnessError("an earlier conversion damaged its text; save the file as CSV UTF-8")
    if len(text) > MAX_NAME or re.search("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", text):
        raise HarnessError(f"{what} has up to {MAX_NAME} characters, and no control codes")


def spellings(cell: str) -> set[str]:
    """Return the names that a header's cell may turn out to have."""
    text = fold(cell[: 4 * MAX_NAME].lstrip("# "))
    stems = (it.fullmatch(_narrow(text)) for it in (_BRACKETS, _PARENTHESES, _TIGHT_SLASH))
    return {text, fold(cell), *(it[1] for it in stems if it)}


def _narrow(text: str) -> str:
    """Give plain brackets for the full-width ones of Chinese and Japanese."""
    return text if is_first_edition() else text.translate(_NARROW)


def read_headings(cells: Sequence[str]) -> list[Heading]:
    """Parentheses or a slash set off a unit if they can, unless they alone tell columns apart."""
    texts = [" ".join(it.split()) for it in cells]
    stems = Counter(it for text in texts for it in spellings(text))
    return [_heading(at, text, stems) for at, text in enumerate(texts)]


def _heading(at: int, text: str, stems: Counter[str]) -> Heading:
    if _PANDAS_INDEX.fullmatch(fold(text)):
        return Heading(at, text, "")
    if len(text) <= MAX_NAME and not _SUBSCRIPT.fullmatch(narrow := _narrow(text)):
        if parts := _BRACKETS.fullmatch(narrow):
            return Heading(at, text, fold(parts[1]), parts[2].strip() or None)
        for form in (_PARENTHESES,) if is_first_edition() else (_SLASH, _PARENTHESES):
            if (parts := form.fullmatch(narrow)) and stems[fold(parts[1])] == 1:
                is_humidity = not is_first_edition() and _HUMIDITY.fullmatch(parts[2])
                if is_humidity or is_unit(parts[2]):
                    return Heading(at, text, fold(parts[1]), parts[2])
    return Heading(at, text, fold(text))


def is_unit(text: str) -> bool:
    try:
        read_unit(text)
    except HarnessError:
        return "\ufffd" in text  # It may have been one, so the damage must be reported.
    return True


def matching(headings: Sequence[Heading], name: str) -> list[Heading]:
    """Return those that are written so, or else those that have the name."""
    name = fold(name)
    whole = [it for it in headings if it.folded == name]
    named = [it for it in headings if it.name == name]
    return whole if whole and not (named and whole[0] in named) else named


def find(headings: Sequence[Heading], name: str) -> Heading:
    matches = matching(headings, name)
    if not matches:
        for it in headings:
            if fold(name) in spellings(it.written) and (cause := it.unread()):
                raise HarnessError(
                    f"no column is called {quote(name)}, as the parentheses of {it} "
                    f"are part of its name: {cause}"
                )
        raise HarnessError(lacking(name, [it.name for it in headings if it.name]))
    if matches[1:]:
        raise HarnessError(f"{matches[0]} and {matches[1]} have the same name")
    return matches[0]


def find_input(headings: Sequence[Heading], name: str, unit: Unit | None) -> Heading:
    """Find a column of a model, whose name and unit tell where the heading's name ends."""
    if unit and not matching(headings, name):
        for it in headings:
            for form in (_PARENTHESES, _TIGHT_SLASH):
                if (parts := form.fullmatch(it.written[:MAX_NAME])) and fold(parts[1]) == name:
                    headings = [*headings, Heading(it.at, it.written, name, parts[2])]
    heading = find(headings, name)
    return heading if heading.name == name else Heading(heading.at, heading.written, name)


def lacking(name: str, names: Sequence[str]) -> str:
    close = difflib.get_close_matches(fold(name)[:MAX_NAME], names, 1)
    hint = f"did you mean {quote(close[0])}? It" if close else "it"
    return f"no column is called {quote(name)}; {hint} has {listed(map(quote, names))}"


def listed(texts: Iterable[str]) -> str:
    texts = list(texts)
    rest = len(texts) - _MOST_LISTED
    return ", ".join(texts[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")
