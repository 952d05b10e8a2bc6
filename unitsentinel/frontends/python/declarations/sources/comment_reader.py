"""Turning a comment on a value into that value's spec."""

import ast
import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

from unitsentinel.frontends.python.declarations.sources.comment_lines import (
    comment_after,
)
from unitsentinel.frontends.python.declarations.sources.comment_texts import stated_in
from unitsentinel.frontends.python.declarations.sources.texts import Texts
from unitsentinel.frontends.python.declarations.specs import Quantity
from unitsentinel.frontends.python.modules.source import Source
from unitsentinel.literals.unconstrained_literals import usual_scales
from unitsentinel.units.factoring import scale_of

_MOST_FACTORS = 8
_CONVERSIONS = (24, 60, 1000, 1024, 3600, 86400, 1e-2, 1e-3, 1e-6, 1e-9, 1e6, 1e9)


class CommentReader:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts

    def after(
        self, node: ast.stmt | ast.expr | ast.arg, source: Source, name: str
    ) -> Quantity | None:
        if not (comment := comment_after(node, source)):
            return None
        is_number = isinstance(getattr(node, "value", None), int | float | ast.Constant)
        return self.read(comment, name, source, node.end_lineno or 0, scalar=is_number)

    def read(
        self, comment: str, name: str, source: Source, line: int, *, scalar: bool = False
    ) -> Quantity | None:
        stated = stated_in(self._texts, name, comment.strip())
        return self._texts.spec(stated, source, line, scalar=scalar) if stated else None

    def unless_converted(self, spec: Quantity | None, value: ast.expr | None) -> Quantity | None:
        """`5 * 60  # minutes` may well be in seconds. `10 / 60  # hours` can only be in hours."""
        if spec is None or not (
            factors := list(itertools.islice(_conversions_in(value), _MOST_FACTORS))
        ):
            return spec
        unit = spec.unit
        scales = (
            unit.scale / scale_of(it) for it in (*factors, math.prod(factors, start=Fraction(1)))
        )
        if usual_scales(unit.dimension).isdisjoint(scales):
            return spec
        self._texts.doubt(spec.site, "the code may convert from that unit; use `Annotated` here")
        return None


def is_written_out(value: ast.expr) -> bool:
    parts = (it for it in ast.walk(value) if isinstance(it, ast.expr))
    return all(isinstance(it, ast.Constant | ast.BinOp | ast.UnaryOp) for it in parts)


def _conversions_in(value: ast.expr | None) -> Iterator[Fraction]:
    """Yield what a product of literals multiplies by, for each that looks like a conversion."""
    if not (value and is_written_out(value)):
        return
    for part in (it for it in ast.walk(value) if isinstance(it, ast.BinOp)):
        for side in (part.left, part.right):
            if isinstance(side, ast.Constant) and side.value in _CONVERSIONS:
                size = Fraction(str(side.value))
                yield 1 / size if side is part.right and isinstance(part.op, ast.Div) else size
