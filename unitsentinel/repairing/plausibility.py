"""Which changes that verify are worth offering."""

from unitsentinel.diagnostics import codes
from unitsentinel.graph.model import Graph, units_of
from unitsentinel.proof.result import Result
from unitsentinel.units.naming import QUANTITIES
from unitsentinel.units.scale import PI, UNSCALED
from unitsentinel.units.unit import Unit

_IDLE_NUMBERS = (codes.NEEDLESS_CONVERSION, codes.NEEDLESS_OFFSET, codes.SPARE_POWER_OF_TEN)


def is_familiar(unit: Unit, graph: Graph) -> bool:
    """Return whether it is coherent SI or customary, or the source declares it."""
    is_whole = all(it.denominator == 1 for it in unit.dimension)
    customary = QUANTITIES.get(unit.dimension, ("", ""))[1].split()
    return (
        (is_whole and unit.scale == UNSCALED and not unit.offset)
        or unit.text in customary
        or unit in units_of(graph).values()
    )


def is_usual(unit: Unit, graph: Graph) -> bool:
    """Return whether it is familiar, or whole powers of named units, one to a dimension.

    Nearly any conflict ends if an annotation may be `kg^(1/2)` or `m·h/km`.
    """
    if is_familiar(unit, graph):
        return True
    product = graph.registry.reader.product(unit.text)
    return (
        not product.factor.powers
        and product.offset is None
        and all(power.denominator == 1 for _, power in product.terms)
        and len({atom.unit.dimension for atom, _ in product.terms}) == len(product.terms)
    )


def in_place_of(before: Unit, after: Unit, graph: Graph) -> Unit:
    """`after`, spelled `rad` if it is the plain number that an angle becomes."""
    is_angle = not any(before.dimension) and PI in dict(before.scale.powers)
    return graph.registry.unit("rad") if is_angle and after.text == "1" else after


def is_mended(result: Result) -> bool:
    """It verifies, and not by leaving a conversion in the source with nothing to convert."""
    return bool(result) and not any(it.code in _IDLE_NUMBERS for it in result.warnings)
