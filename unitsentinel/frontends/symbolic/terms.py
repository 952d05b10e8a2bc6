"""Terms: the immutable expressions that a builder hands out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Protocol, TypeAlias

import attrs

from unitsentinel.base.errors import GraphError, quote
from unitsentinel.frontends.symbolic.numbers import exact, is_number
from unitsentinel.graph.parts import check_name

Shape: TypeAlias = Sequence[int | str]
Operand: TypeAlias = "Term | float | Fraction"
Weighted: TypeAlias = "tuple[tuple[Term, Fraction], ...]"

_MOST_AVERAGED = 64
_REDUCTIONS = {
    **{name: name for name in ("sum", "mean", "median", "std", "diff")},
    **dict.fromkeys(("min", "amin"), "minimum"),
    **dict.fromkeys(("max", "amax"), "maximum"),
    "cumsum": "sum",
    "ptp": "range",
    "norm": "hypot",
}
_OPTIONS_WITHOUT_UNITS = frozenset({"axis", "ddof", "dtype", "keepdims"})


class Maker(Protocol):
    """What a term needs of its builder."""

    def apply(self, operation: str, *operands: object, **attributes: object) -> Term: ...

    def _spelling(self, unit: object, owner: str) -> str | None: ...


def _unary(operation: str, **attributes: object) -> Callable[[Term], Term]:
    def method(self: Term) -> Term:
        return self._maker.apply(operation, self, **attributes)

    return method


def _reduction(operation: str) -> Callable[..., Term]:
    def method(self: Term, axis: object = None, **options: object) -> Term:
        if isinstance(axis, Term | float):
            raise GraphError(
                f"{quote(axis)} is not an axis: for two values, use .minimum() or .maximum()"
            )
        if unknown := sorted(options.keys() - _OPTIONS_WITHOUT_UNITS):
            raise GraphError(f"there is no unit rule for {operation} with {quote(unknown[0])}")
        return self._maker.apply(operation, self)

    return method


def _binary(
    operation: str, *, swapped: bool = False, **attributes: object
) -> Callable[[Term, Operand], Term]:
    def method(self: Term, other: Operand) -> Term:
        operands = (other, self) if swapped else (self, other)
        return _as_average(self._maker.apply(operation, *operands, **attributes), *operands)

    return method


@attrs.frozen(eq=False, repr=False)
class Term:
    """A value in a graph being built. Operators and methods give new terms."""

    _maker: Maker
    _operation: str | None
    """None for an input."""
    _operands: tuple[Term, ...] = ()
    _attributes: tuple[tuple[str, str | tuple[str, ...]], ...] = ()
    _name: str | None = None
    _node: str | None = None
    _unit: str | None = None
    _dtype: str | None = None
    _shape: tuple[int | str, ...] | None = None
    _weighted: Weighted | None = None
    """The term as a sum of others with literal weights, where it is one."""

    def __repr__(self) -> str:
        return f"<Term {self._name or self._operation}{f' in {self._unit}' if self._unit else ''}>"

    def __bool__(self) -> bool:
        raise GraphError("a term has no truth value: use .minimum(), .maximum() or .where()")

    def __eq__(self, other: object) -> Term:  # type: ignore[override]
        return self._compared("==", other)

    def __ne__(self, other: object) -> Term:  # type: ignore[override]
        return self._compared("!=", other)

    __hash__ = object.__hash__
    # A numpy scalar on the left then reaches us as it is, and not widened to a Python float.
    __array_priority__ = 1

    def _compared(self, relation: str, other: object) -> Term:
        """Return a term, as Python's own `False` would pass as an unchecked condition."""
        return self._maker.apply("compare", self, other, relation=relation)

    def __array_function__(
        self,
        function: Callable[..., object],
        _types: object,
        operands: Sequence[object],
        options: Mapping[str, object],
    ) -> Term:
        """Left alone, numpy takes a term for one element, and `np.prod(x)` would be `x`."""
        name = function.__name__
        if name in _REDUCTIONS and len(operands) == 1:
            return _reduction(_REDUCTIONS[name])(self, **options)
        if not options and (name, len(operands)) in (("where", 3), ("dot", 2)):
            return self._maker.apply("select" if name == "where" else "matmul", *operands)
        if name in _REDUCTIONS:
            raise GraphError(f"give the options of numpy's {name} by name, as in axis=0")
        raise GraphError(f"there is no unit rule for numpy's {name}")

    def named(
        self,
        name: str,
        unit: object = None,
        *,
        node: str | None = None,
        dtype: str | None = None,
        shape: Shape | None = None,
    ) -> Term:
        """Return this value under an id, with a unit if one is given. `node` ids its node."""
        check_name(name, "value")
        if node is not None:
            check_name(node, "node")
        spelling = self._maker._spelling(unit, name)
        taken = self._name is not None or (spelling is not None and self._unit is not None)
        base = self._maker.apply("identity", self) if taken else self
        return attrs.evolve(
            base,
            name=name,
            node=node,
            unit=spelling or base._unit,
            dtype=dtype,
            shape=None if shape is None else as_shape(shape),
            weighted=None,
        )

    def to(self, unit: object) -> Term:
        """Convert to another unit of the same dimension and kind."""
        return self._maker.apply("convert", self, unit=unit)

    def assume(self, unit: object) -> Term:
        """Take the value to be in `unit`, whatever it is computed in. The result lists this."""
        spelling = self._maker._spelling(unit, "assume")
        return attrs.evolve(self._maker.apply("assume", self), unit=spelling)

    def where(self, condition: Operand, otherwise: Operand) -> Term:
        """Return this value where `condition` holds, and `otherwise` elsewhere."""
        return self._maker.apply("select", condition, self, otherwise)

    def __pow__(self, exponent: Operand) -> Term:
        if is_number(exponent):
            return self._maker.apply("power", self, exponent=exponent)
        return self._maker.apply("function", self, exponent, name="pow")

    def __add__(self, other: Operand) -> Term:
        """`-a + b` is `b - a`: a difference, where a product plus an absolute would be absolute."""
        if isinstance(other, Term):
            for first, second in ((self, other), (other, self)):
                if second._operation == "negate" and second._name is None:
                    return first - second._operands[0]
        return self._add(other)

    _add, __radd__ = _binary("add"), _binary("add", swapped=True)
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", swapped=True)
    __mul__, __rmul__ = _binary("multiply"), _binary("multiply", swapped=True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", swapped=True)
    __mod__, __rmod__ = _binary("remainder"), _binary("remainder", swapped=True)
    __matmul__ = _binary("matmul")
    __rpow__ = _binary("function", swapped=True, name="pow")
    __lt__, __le__ = _binary("compare", relation="<"), _binary("compare", relation="<=")
    __gt__, __ge__ = _binary("compare", relation=">"), _binary("compare", relation=">=")
    __and__, __or__ = _binary("function", name="and"), _binary("function", name="or")
    __invert__ = _unary("function", name="not")
    __neg__, __abs__, __pos__ = _unary("negate"), _unary("abs"), _unary("identity")

    # Under these names, numpy's functions (`np.sqrt(term)`) find them too.
    sqrt, exp, log = _unary("power", exponent="1/2"), _unary("exp"), _unary("log")
    sin, cos = _unary("function", name="sin"), _unary("function", name="cos")
    tan, tanh = _unary("function", name="tan"), _unary("function", name="tanh")
    arcsin, arccos = _unary("function", name="asin"), _unary("function", name="acos")
    arctan, log10 = _unary("function", name="atan"), _unary("function", name="log10")
    arctan2, hypot = _binary("atan2"), _binary("hypot")
    sigmoid, softmax = _unary("sigmoid"), _unary("softmax")
    minimum, maximum = _binary("minimum"), _binary("maximum")
    min, max, sum = _reduction("minimum"), _reduction("maximum"), _reduction("sum")
    mean, median = _reduction("mean"), _reduction("median")
    std, diff = _reduction("std"), _reduction("diff")


def as_shape(shape: Shape) -> tuple[int | str, ...]:
    axes = shape if isinstance(shape, list | tuple) else (shape,)
    if not all(type(axis) in (int, str) for axis in axes):
        raise GraphError(f"each axis of a shape is a positive integer or a name: {quote(shape)}")
    return tuple(axes)


def _as_average(term: Term, left: Operand, right: Operand) -> Term:
    """Turn `(a + b)/2` and its like into one weighted sum, which °C and °F may enter."""
    weighted = _weights(term._operation, left, right)
    if not weighted or len(weighted) > _MOST_AVERAGED:
        return term
    operands, weights = zip(*weighted, strict=True)
    total = sum(weights)
    if total == 0 or not all(map(exact, weights)):
        # A difference stays one term: its parts may be in another unit than the rest.
        return term
    if total == 1 and len(weights) > 1 and any(abs(weight) != 1 for weight in weights):
        return term._maker.apply("weighted-sum", *operands, weights=weights)
    return attrs.evolve(term, weighted=weighted)


def _weights(operation: str | None, left: Operand, right: Operand) -> Weighted | None:
    if isinstance(left, Term) and isinstance(right, Term):
        if operation in ("add", "subtract"):
            return _scaled(left, 1) + _scaled(right, 1 if operation == "add" else -1)
        return None
    term, number = (left, exact(right)) if isinstance(left, Term) else (right, exact(left))
    assert isinstance(term, Term)
    if operation == "add" and number == 0:
        return _scaled(term, 1)
    if operation == "multiply" and number:
        return _scaled(term, number)
    return _scaled(term, 1 / number) if operation == "divide" and term is left and number else None


def _scaled(term: Term, factor: int | Fraction) -> Weighted:
    weighted = term._weighted or ((term, Fraction(1)),)
    return weighted if factor == 1 else tuple((it, weight * factor) for it, weight in weighted)
