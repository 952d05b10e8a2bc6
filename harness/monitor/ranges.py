"""The ranges that a policy sets for the columns of a table, in any unit that fits."""

import re
from collections.abc import Mapping
from fractions import Fraction

from harness import jcs
from harness.data.columns import Column, fold
from harness.data.headings import lacking
from harness.data.interface import Interface
from harness.data.units import conversion, read_unit
from harness.errors import HarnessError, about
from harness.fixed import exact
from unitsentinel.base.errors import quote

INPUT_RANGE, OUTPUT_RANGE = SIDES = ("input_range", "output_range")
ENDS = ("min", "max")

_QUANTITY = re.compile(
    r"([+-]?(?:\d{1,40}/[1-9]\d{0,39}|(?:\d{1,40}\.?\d{0,400}|\.\d{1,400})(?:[eE][+-]?\d{1,3})?))"
    r"(?: *([^\d\s.,].*)| +(1/.*))?",
    re.ASCII,
)


def key(side: str, column: Column, end: str) -> str:
    return f"{side}.{column.name}.{end}" if side == INPUT_RANGE else f"{side}.{end}"


def read(side: str, document: object, interface: Interface) -> dict[str, Fraction]:
    """Ends that stand under no column's name are for each column that has none of its own."""
    columns = interface.inputs if side == INPUT_RANGE else (interface.label,)
    given, names = _keyed(document, side), [it.name for it in columns]
    shared = {name: it for name, it in given.items() if not isinstance(it, dict)}
    for name, content in given.items():
        if name not in (names if isinstance(content, dict) else (*ENDS, "unit")):
            raise HarnessError(
                f"{side}: {lacking(name, names)}"
                if isinstance(content, dict)
                else f"{side}: {quote(name)}: expected an object with min or max"
            )
    ends = {}
    for column in columns:
        place = f"{side}.{column.name}"
        own = {} if column.name in shared else _keyed(given.get(column.name, {}), place)
        if unknown := sorted(own.keys() - {*ENDS, "unit"}):
            raise HarnessError(
                f"{place}: unknown key {quote(unknown[0])}; there are min, max, unit"
            )
        for end in ENDS:
            source = own if end in own else shared
            if end in source:
                with about(f"{place}.{end}"):
                    ends[key(side, column, end)] = _quantity(source, end, column)
    return ends


def _keyed(document: object, place: str) -> dict[str, object]:
    if not isinstance(document, dict):
        raise HarnessError(f"{place}: expected an object, found {jcs.show(document)}")
    folded = {fold(name): content for name, content in document.items()}
    if len(folded) < len(document):
        raise HarnessError(f"{place}: a key is given twice")
    return folded


def _quantity(ends: Mapping[str, object], end: str, column: Column) -> Fraction:
    text, spelling = str(ends[end]).strip().replace("−", "-"), ends.get("unit")
    if (number := exact.from_text(text)) is None:
        if not (parts := _QUANTITY.fullmatch(text)):
            raise HarnessError(
                f"expected a number, alone or with a unit as in '1.5 km', "
                f"found {jcs.show(ends[end])}"
            )
        number, spelling = Fraction(parts[1]), parts[2] or parts[3] or spelling
    return conversion(None if spelling is None else read_unit(str(spelling)), column.unit)(number)
