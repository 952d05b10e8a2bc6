"""The public functions that join several layers."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from unitsentinel.graph.model import Graph
from unitsentinel.limits import Limits
from unitsentinel.proof.verifier import verify_graph
from unitsentinel.result import Result
from unitsentinel.settings import chosen_registry
from unitsentinel.sources.loading import Source, load, registry_of
from unitsentinel.units.conversion import convert_value
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit


def unit(spec: object, *, registry: Registry | None = None) -> Unit:
    """Read a unit from text such as `"km/h"`, or from a pint, astropy or SymPy unit."""
    return chosen_registry(registry).unit(spec)


def convert(
    value: Any, source: object, target: object, *, registry: Registry | None = None
) -> Fraction | float:
    """Convert a number between units: exactly, unless π or a root makes that impossible."""
    registry = chosen_registry(registry)
    return convert_value(value, registry.unit(source), registry.unit(target))


def verify(
    source: Source,
    *,
    registry: Registry | None = None,
    limits: Limits | None = None,
    canonical: bool = False,
) -> Result:
    """Check the units of a graph, a builder or a graph file.

    With `canonical`, a file must hold the canonical bytes. Bad input raises; any verdict returns.
    """
    graph = load(source, registry_of(source, registry), canonical=canonical)
    return verify_graph(graph, limits or Limits())


def from_sympy(
    expr: object,
    units: Mapping[Any, object] | None = None,
    result: object = None,
    *,
    name: str = "formula",
    registry: Registry | None = None,
) -> Graph:
    """Turn a SymPy expression or equation into a graph whose output is `result`.

    `units` maps symbols and undefined functions, or their names, to units; the rest are inferred.
    `result` is the unit that the expression, or each side of the equation, should have.
    """
    from unitsentinel.sources.sympy import lower

    return lower(expr, units or {}, result, name, chosen_registry(registry))
