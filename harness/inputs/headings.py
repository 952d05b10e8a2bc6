"""The names and units in a table's header, and a file of units for them."""

import difflib
import functools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from harness import jcs
from harness.columns import fold
from harness.errors import HarnessError
from harness.files import read_bytes
from harness.units import read_unit
from unitsentinel.base.errors import quote
from unitsentinel.units.unit import Unit

UNITS_SCHEMA = "unitsentinel.units/v1"
MAX_UNITS_BYTES = 16 * 2**20
MAX_NAME = 200

_BRACKETS = re.compile(r"(.*\S) ?\[([^\[\]]*)\]")
_PARENTHESES = re.compile(r"(.*?\S) ?\((.*)\)")
_SUBSCRIPT = re.compile(r".*\S\[\d+\]|.*\([\d ,.]+\)")
_PANDAS_INDEX = re.compile(r"unnamed: \d+(\.\d+)?")
_ACCELERATION = re.compile(
    r"(?<![a-z])(accel|vibrat|(acc?[xyz]|acc|a[xyz]|g.?force|gravity|shock)(?![a-z]))"
)
_MOST_LISTED = 12


@attrs.frozen
class Heading:
    at: int
    written: str
    name: str
    """Folded, and without the unit. It is empty for a column with no name."""
    spelling: str | None = None
    """Of its unit."""

    @functools.cached_property
    def folded(self) -> str:
        return fold(self.written)

    def __str__(self) -> str:
        return f"column {self.at + 1}" + (f" ({quote(self.written)})" if self.written else "")

    def unit(self, declared: Mapping[str, Unit]) -> Unit | None:
        """From the header, or else from a units file. If both give one, they must agree."""
        check_text(self.written, "a name")
        other = declared.get(self.name)
        own = read_unit(self.spelling) if self.spelling else other
        if other not in (None, own):
            raise HarnessError(f"the header says {own}, and the units file {other}")
        return own

    def unread(self) -> str | None:
        """Why the parentheses that end its name hold no unit."""
        if self.spelling is None and (found := _PARENTHESES.fullmatch(self.written[:MAX_NAME])):
            try:
                read_unit(found[2])
            except HarnessError as error:
                return str(error)
        return None

    def doubt(self, unit: Unit | None) -> str | None:
        """A warning, if the unit that the column ended up with may not be what was meant."""
        if unit is None and " could be " in (cause := self.unread() or ""):
            return f"{self} is taken to have no unit: {cause}"
        if unit and unit.text in ("g", "mg", "G", "mG") and _ACCELERATION.search(self.name):
            read = "grams" if unit.text.endswith("g") else "gauss"
            meant = "g_n" if len(unit.text) == 1 else "0.001 g_n"
            return f"{self}: `{unit.text[-1]}` is read as {read}; for g-force, write `{meant}`"
        return None


def check_text(text: str, what: str) -> None:
    if "\ufffd" in text:
        raise HarnessError("not UTF-8 text; save the file as CSV UTF-8")
    if len(text) > MAX_NAME or re.search("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", text):
        raise HarnessError(f"{what} has up to {MAX_NAME} characters, and no control codes")


def spellings(cell: str) -> set[str]:
    """The names that a header's cell may turn out to have."""
    text = fold(cell[: 4 * MAX_NAME].lstrip("# "))
    stems = (it.fullmatch(text) for it in (_BRACKETS, _PARENTHESES))
    return {text, fold(cell), *(it[1] for it in stems if it)}


def read_headings(cells: Sequence[str]) -> list[Heading]:
    """Parentheses hold a unit if they can, unless only they tell two columns apart."""
    texts = [" ".join(it.split()) for it in cells]
    texts[0] = texts[0].removeprefix("# ")  # numpy starts a header so.
    stems = Counter(it for text in texts for it in spellings(text))
    return [_heading(at, text, stems) for at, text in enumerate(texts)]


def _heading(at: int, text: str, stems: Counter[str]) -> Heading:
    if _PANDAS_INDEX.fullmatch(fold(text)):
        return Heading(at, text, "")
    if len(text) <= MAX_NAME and not _SUBSCRIPT.fullmatch(text):
        if found := _BRACKETS.fullmatch(text):
            return Heading(at, text, fold(found[1]), found[2].strip() or None)
        found = _PARENTHESES.fullmatch(text)
        if found and stems[fold(found[1])] == 1 and _is_unit(found[2]):
            return Heading(at, text, fold(found[1]), found[2])
    return Heading(at, text, fold(text))


def _is_unit(text: str) -> bool:
    try:
        read_unit(text)
    except HarnessError:
        return "\ufffd" in text  # It may have been one, so the encoding must be reported.
    return True


def matching(headings: Sequence[Heading], name: str) -> list[Heading]:
    """Those that are written so, or else those that have the name."""
    name = fold(name)
    whole = [it for it in headings if it.folded == name]
    named = [it for it in headings if it.name == name]
    return whole if whole and not (named and whole[0] in named) else named


def find(headings: Sequence[Heading], name: str) -> Heading:
    found = matching(headings, name)
    if not found:
        for it in headings:
            if fold(name) in spellings(it.written) and (cause := it.unread()):
                raise HarnessError(
                    f"no column is called {quote(name)}, as the parentheses of {it} "
                    f"are part of its name: {cause}"
                )
        raise HarnessError(lacking(name, [it.name for it in headings if it.name]))
    if found[1:]:
        raise HarnessError(f"{found[0]} and {found[1]} have the same name")
    return found[0]


def lacking(name: str, names: Sequence[str]) -> str:
    close = difflib.get_close_matches(fold(name)[:MAX_NAME], names, 1)
    hint = f"did you mean {quote(close[0])}? It" if close else "it"
    return f"no column is called {quote(name)}; {hint} has {listed(map(quote, names))}"


def listed(texts: Iterable[str]) -> str:
    texts = list(texts)
    rest = len(texts) - _MOST_LISTED
    return ", ".join(texts[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def read_units_document(path: Path) -> Any:
    data = read_bytes(path, MAX_UNITS_BYTES)
    try:
        return jcs.loads(data)
    except HarnessError as error:
        raise HarnessError(f"{path}: {error}") from None


def declared_units(document: object, headings: Sequence[Heading]) -> dict[str, Unit]:
    """The units of a file by column. They stand at its top level, or in its sections."""
    found: dict[str, Unit] = {}
    for name, spelling in _entries(document):
        try:
            heading = find(headings, name)
            if spelling is None or spelling == "":
                continue
            if not (isinstance(spelling, str) or (type(spelling) is int and spelling == 1)):
                raise HarnessError(f"expected a unit as text, found {jcs.show(spelling)}")
            if heading.name in found:
                raise HarnessError("it is listed twice")
            found[heading.name] = read_unit(str(spelling))
        except HarnessError as error:
            raise HarnessError(f"{quote(name)}: {error}") from None
    return found


def _entries(document: object) -> Iterable[tuple[str, object]]:
    if not isinstance(document, dict):
        raise HarnessError(f"expected an object of columns and units, found {jcs.show(document)}")
    for key, content in document.items():
        if fold(key) in ("inputs", "constants", "outputs") and isinstance(content, dict):
            yield from content.items()
        elif fold(key) != "schema":
            yield key, content
        elif content != UNITS_SCHEMA:
            raise HarnessError(f"schema: expected {UNITS_SCHEMA!r}, found {jcs.show(content)}")
