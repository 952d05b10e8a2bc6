"""Which changes that verify are worth offering."""

from unitsentinel.graph.model import Graph, units_of
from unitsentinel.result import Result
from unitsentinel.units.naming import QUANTITIES
from unitsentinel.units.unit import Unit

_IDLE_NUMBERS = ("needless-conversion", "needless-offset", "spare-power-of-ten")


def is_usual(unit: Unit, graph: Graph) -> bool:
    """Whether the source declares it, or it is whole powers of named units, one to a dimension.

    Nearly any conflict ends if an annotation may be `kg^(1/2)` or `m·h/km`.
    """
    customary = QUANTITIES.get(unit.dimension, ("", ""))[1].split()
    if unit.text in customary or unit in units_of(graph).values():
        return True
    product = graph.registry.reader.product(unit.text)
    return (
        not product.factor.powers
        and product.offset is None
        and all(power.denominator == 1 for _, power in product.terms)
        and len({atom.unit.dimension for atom, _ in product.terms}) == len(product.terms)
    )


def is_mended(result: Result) -> bool:
    """It verifies, and not by leaving a conversion in the source with nothing to convert."""
    return bool(result) and not any(it.code in _IDLE_NUMBERS for it in result.warnings)
