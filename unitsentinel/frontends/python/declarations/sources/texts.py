"""Turning what a docstring or a comment states into a spec, and keeping the doubtful texts."""

import ast

from unitsentinel.base.spans import Place
from unitsentinel.diagnostics.findings import Doubt
from unitsentinel.frontends.python.declarations.sources.prose import Prose, Stated
from unitsentinel.frontends.python.declarations.specs import Quantity
from unitsentinel.frontends.python.modules.source import At, Source
from unitsentinel.ir.values import Provenance
from unitsentinel.units.registry import Registry


class Texts(Prose):
    def __init__(self, registry: Registry) -> None:
        super().__init__(registry)
        self.doubtful: dict[Place, Doubt] = {}
        """The texts that seem to state a unit, and declare nothing."""

    def spec(self, stated: Stated, source: Source, line: int, *, scalar: bool) -> Quantity | None:
        site = _span(source, line, stated.text)
        if stated.unit is None:
            self.doubtful[site.place()] = Doubt(stated.text, stated.cause)
            return None
        provenance = Provenance("documented", site, stated.other_kind)
        return Quantity(stated.unit, scalar, site, provenance=provenance)

    def doubt(self, site: At, cause: str) -> None:
        """Note that a text which does state a unit is not used."""
        self.doubtful[site.place()] = Doubt(site.text(), cause)


def _span(source: Source, line: int, text: str) -> At:
    """Return the site of the last such text on a line, or else of the whole line."""
    whole, part = source.lines[line - 1].encode(), text.encode()
    start = whole.rfind(part)
    end = start + len(part)
    if start < 0:
        start, end = len(whole) - len(whole.lstrip()), len(whole)
    node = ast.Constant(text, lineno=line, end_lineno=line, col_offset=start, end_col_offset=end)
    return At(source, node)
