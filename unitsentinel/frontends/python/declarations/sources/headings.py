"""Units in the heading of a column, as in `speed [km/h]` and `Time (s)`."""

import re

from unitsentinel.frontends.python.declarations.sources.prose import Prose, Stated
from unitsentinel.frontends.python.declarations.specs import Quantity
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.values import Provenance
from unitsentinel.units.registry import Registry

_HEADING = re.compile(
    r"([^\W\d][^\[\]{}\n]{0,80}?)[ _]?\[([^\[\]]{1,40})\]"
    r"|([^\W\d][^(){}\n]{0,80}?)[ _]\((.{1,40})\)"
)
_LOGARITHM = re.compile(r"(?<![a-z])(?:log|ln)(?![a-z])", re.IGNORECASE)


class Headings:
    def __init__(self, registry: Registry) -> None:
        self._prose = Prose(registry)
        self._stated: dict[str, Stated | None] = {}

    def spec(self, heading: str, site: At) -> Quantity | None:
        """Return the unit that a heading ends in, if there is no doubt about it."""
        if not heading.endswith(("]", ")")):
            return None
        if heading not in self._stated:
            self._stated[heading] = self._read(heading)
        return _spec(self._stated[heading], site)

    def attribute(self, name: str, text: str, site: At) -> Quantity | None:
        """Return the unit in the `units` attribute of an array."""
        return _spec(self._prose.bare(name, "[-]" if text == "1" else f"[{text}]"), site)

    def _read(self, heading: str) -> Stated | None:
        if not (found := _HEADING.fullmatch(heading)) or _LOGARITHM.search(heading):
            return None
        if found[1]:
            words, text = found[1].replace("_", " "), f"[{found[2]}]"
        else:
            words, text = found[3].replace("_", " "), f"({found[4]})"
        return self._prose.description(words, f"{words} {text}")


def _spec(stated: Stated | None, site: At) -> Quantity | None:
    if not (stated and stated.unit):
        return None
    return Quantity(stated.unit, False, site, provenance=Provenance("", site, stated.other_kind))
