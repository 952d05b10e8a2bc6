"""Where the inputs and outputs of two verified graphs differ."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from unitsentinel.comparing.plan import ROLES, Binding, Port
from unitsentinel.comparing.record import Drift
from unitsentinel.graph.model import units_of
from unitsentinel.proof.result import Result
from unitsentinel.units.naming import describe
from unitsentinel.units.unit import Unit

# A table's column or an object's field is found by its name, wherever it stands.
_BY_NAME = re.compile(r"""\[['"].*|(?<=\w)\.[^\W\d].*""")


class Contract(NamedTuple):
    port: Port
    position: int
    is_named: bool
    dtype: str
    shape: tuple[int | str, ...]
    declared: Unit | None
    unit: Unit


def contracts(result: Result) -> dict[Port, Contract]:
    graph, by_port = result.graph, {}
    values, meanings = {it.value_id: it for it in graph.values}, units_of(graph)
    for role, ids in zip(ROLES, (graph.inputs, graph.outputs), strict=True):
        positions: dict[str, int] = {}
        for value in map(values.__getitem__, ids):
            port, declared = Port(role, value.value_id), meanings.get(value.unit or "")
            whole, unit = _BY_NAME.sub("", value.value_id), result.units[value.value_id]
            place = positions.setdefault(whole, len(positions)), whole != value.value_id
            by_port[port] = Contract(port, *place, value.dtype, value.shape, declared, unit)
    return by_port


def drift(code: str, binding: Binding, message: str) -> Drift:
    training, serving = (it.value_id if it else None for it in binding)
    return Drift(code, training, serving, message)


def drifts(binding: Binding, ours: Contract | None, theirs: Contract | None) -> Iterator[Drift]:
    if ours and theirs:
        for code, *words in _differences(ours, theirs):
            yield drift(code, binding, "training {}, serving {}".format(*words))
    elif ours:
        message = f"training has this {ours.port.role}, in {ours.unit}, and serving does not"
        yield drift("missing-in-serving", binding, message)
    elif theirs:
        message = f"serving has this {theirs.port.role}, in {theirs.unit}, and training does not"
        yield drift("extra-in-serving", binding, message)


def _differences(ours: Contract, theirs: Contract) -> Iterator[tuple[str, ...]]:
    pair = (ours, theirs)
    if ours.port.role != theirs.port.role:
        yield "role-drift", *(f"has an {it.port.role}" for it in pair)
    elif ours.position != theirs.position and ours.is_named == theirs.is_named:
        yield "position-drift", *(f"has it as {it.port.role} {it.position + 1}" for it in pair)
    if ours.dtype != theirs.dtype:
        yield "dtype-drift", *(f"has {it.dtype}" for it in pair)
    if ours.shape != theirs.shape:
        yield "shape-drift", *(f"has shape [{', '.join(map(str, it.shape))}]" for it in pair)
    if ours.declared != theirs.declared:
        yield "explicit-unit-drift", *(f"declares {it.declared or 'no unit'}" for it in pair)
    units = [it.unit for it in pair]
    if units[0].dimension != units[1].dimension:
        yield "dimension-drift", *(f"has {it} ({describe(it.dimension)})" for it in units)
    if units[0].kind != units[1].kind:
        yield "kind-drift", *(f"has {it} ({it.kind})" for it in units)
    if units[0].scale != units[1].scale:
        yield "scale-drift", *(f"has {it} ({it.scale} in SI)" for it in units)
    if units[0].offset != units[1].offset:
        zeros = (f"has {it} (zero at {float(it.offset):g} K)" for it in units)
        yield "offset-drift", *zeros
