"""The unit objects of pint and astropy where a signature has them, such as `u.km / u.h`."""

import ast
import contextlib
from fractions import Fraction

from unitsentinel.base.errors import UnitError
from unitsentinel.frontends.python.modules.scopes import Assigned, External, Scope
from unitsentinel.units.library_names import library_unit
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

PINT_REGISTRY = "pint.registry"
"""The dotted name that stands for any of pint's registries."""
REGISTRY_MAKERS = ("pint.UnitRegistry", "pint.get_application_registry")

_HOMES = (PINT_REGISTRY, *(f"astropy.units{it}" for it in ("", ".si", ".imperial", ".astrophys")))
_DEEPEST = 20


def named_unit(dotted: str, registry: Registry) -> Unit | None:
    home, _, name = dotted.rpartition(".")
    return library_unit(home.partition(".")[0], name, registry) if home in _HOMES else None


def dotted_name(node: ast.expr, scope: Scope) -> str:
    """Return the name of something in a library. `ureg.km` is `pint.registry.km`."""
    meaning = scope.resolve(node)
    if isinstance(meaning, External):
        return meaning.name
    if isinstance(meaning, Assigned) and isinstance(meaning.value, ast.Call):
        calls = (it.func for it in ast.walk(meaning.value) if isinstance(it, ast.Call))
        makers = (getattr(meaning.scope.resolve(it), "name", "") for it in calls)
        return PINT_REGISTRY if any(it in REGISTRY_MAKERS for it in makers) else ""
    if isinstance(meaning := scope.dotted(node), Assigned) and meaning.value:
        node, scope = meaning.value, meaning.scope
    is_member = isinstance(node, ast.Attribute) and dotted_name(node.value, scope) == PINT_REGISTRY
    return f"{PINT_REGISTRY}.{getattr(node, 'attr', '')}" if is_member else ""


def unit_in(
    node: ast.expr, scope: Scope, registry: Registry, library: str = "", depth: int = 0
) -> tuple[Unit, str] | None:
    """Return the unit that an expression stands for, and its library.

    A string is read only if the `library` that it is meant for is known.
    """

    def part(
        inner: ast.expr, home: Scope = scope, meant_for: str = library
    ) -> tuple[Unit, str] | None:
        return unit_in(inner, home, registry, meant_for, depth + 1) if depth < _DEEPEST else None

    match node:
        case ast.Constant(str(text)) if library:
            unit = library_unit(library, text, registry)
            return (unit, library) if unit else None
        case ast.Call(maker, [text]) if (name := dotted_name(maker, scope)).endswith(
            (".Unit", PINT_REGISTRY)
        ):
            return part(text, meant_for=name.partition(".")[0])
        case ast.BinOp(base, ast.Pow(), exponent):
            return _combined(registry, (part(base), _exponent(exponent)))
        case ast.BinOp(ast.Constant(1), ast.Div(), right):
            return _combined(registry, (part(right), Fraction(-1)))
        case ast.BinOp(left, ast.Mult() | ast.Div() as operator, right):
            power = Fraction(1 if isinstance(operator, ast.Mult) else -1)
            return _combined(registry, (part(left), Fraction(1)), (part(right), power))
    named = scope.resolve(node)
    if isinstance(named, Assigned) and named.value and (found := part(named.value, named.scope)):
        return found
    unit = named_unit(dotted := dotted_name(node, scope), registry)
    return (unit, dotted.partition(".")[0]) if unit else None


def _exponent(node: ast.expr) -> Fraction | None:
    with contextlib.suppress(ValueError, ZeroDivisionError):
        text = ast.unparse(node).replace(" ", "")
        return Fraction(text) if len(text) < 10 and "e" not in text else None
    return None


def _combined(
    registry: Registry, *factors: tuple[tuple[Unit, str] | None, Fraction | None]
) -> tuple[Unit, str] | None:
    known = [(*it, power) for it, power in factors if it and power is not None]
    with contextlib.suppress(UnitError):
        if len(known) == len(factors):
            text = "*".join(f"({unit.text})^({power})" for unit, _, power in known)
            return registry.unit(text), known[0][1]
    return None


def is_quantity_type(dotted: str) -> bool:
    return dotted.startswith(("astropy.", "pint.")) and dotted.endswith(".Quantity")
