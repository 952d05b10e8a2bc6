"""Conversions that are written with no factor for what they assume, as kg/m² of rain is mm."""

import operator
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unitsentinel.diagnostics import messages
from unitsentinel.ir.emission import Assumed
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Op
from unitsentinel.literals.inference import LiteralInference
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

_ENERGY_PER_MASS = (2, 0, -2, 0, 0, 0, 0)
_CARRYING = {"identity", "scale", "round", "abs", "mean", "median", "sum", "maximum", "minimum"}
_CARRYING |= {"multiply", "divide", "add", "subtract"}


class Custom(NamedTuple):
    """Two families of units, by the patterns of their spellings, that people convert between."""

    one: str
    other: str
    factor: str
    """The unit of the 1 that takes a value from the first family to the second."""
    claim: str


CUSTOMS = (
    Custom(
        r"kg\W*m\W*(2|⁻?²).*",
        r"(mm|cm|in|inch)(\b.*)?",
        "mm/(kg/m^2)",
        "the mass is taken to be of water, so that 1 kg/m² is 1 mm",
    ),
    Custom(
        r"rpm|rps|(rev|turn)\w*/\w+",
        r"k?Hz",
        "1/turn",
        "a revolution is taken to be one cycle",
    ),
)


def bridges(ops: Sequence[Op], registry: Registry) -> Iterator[tuple[Op, Assumed]]:
    """Yield each declared op that is only a multiple of a value in its custom's other family."""
    for op in ops:
        if not (op.unit and op.operation == "identity"):
            continue
        source = _source(op.operands[0])
        if not source or source == op.unit:
            continue
        for one, other, factor, claim in CUSTOMS:
            for start, end, text in ((one, other, factor), (other, one, f"1/({factor})")):
                if re.fullmatch(start, source.text) and re.fullmatch(end, op.unit.text):
                    yield op, Assumed(registry.unit(text), messages.VERBATIM(text=claim))


def evaporation(inference: LiteralInference) -> dict[Op, Assumed]:
    """Return the custom for a conflict such as `radiation / latent_heat`, declared in mm/day."""
    water, op = CUSTOMS[0], inference.faulty_op()
    computed = inference.partial_unit(op.operands[0]) if op.operation == "identity" else None
    if not (computed and op.unit and re.fullmatch(water.other, op.unit.text)):
        return {}
    factor = inference.draft.registry.unit(water.factor)
    fits = tuple(map(operator.add, computed.dimension, factor.dimension)) == op.unit.dimension
    has_heat = any(it.unit and it.unit.dimension == _ENERGY_PER_MASS for it in behind([op]))
    return {op: Assumed(factor, messages.VERBATIM(text=water.claim))} if fits and has_heat else {}


def _source(op: Op) -> Unit | None:
    """Return the one declared unit that this is a multiple of, by literals and by plain numbers."""
    pending, seen, units = [op], {op}, set[Unit]()
    for op in pending:
        if op.unit and op.unit.text not in ("1", "%"):
            units.add(op.unit)
        elif not (op.unit or op.number):
            if op.operation not in _CARRYING:
                return None
            pending += [it for it in op.operands if it not in seen]
            seen.update(op.operands)
    return units.pop() if len(units) == 1 else None
