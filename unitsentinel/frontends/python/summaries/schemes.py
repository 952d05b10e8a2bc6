"""A signature with unit variables, for a helper that is too large to follow at each call.

The helper is followed once on inputs of unknown units. Each value's unit is then a product of
powers of those units, and most of its checks turn out to be repeats. A scheme keeps the distinct
checks and the products, so `def g(x): return h(x) + h(x)` stays small however deep `h` goes.

A product forgets whether a temperature is absolute, so schemes serve only where there is none.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

import attrs

from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Op, Site
from unitsentinel.literals import known

Product: TypeAlias = frozenset[tuple[Op, Fraction]]
"""A unit as powers of variables: inputs, declared units, and literals that may convert."""

_PLAIN: Product = frozenset()
_MOST_CHECKS = 256
_LARGEST_POWER = 2**62
_KEEPING = frozenset(
    """
    identity negate abs floor ceil round sum mean median std range diff add subtract minimum
    maximum equate remainder hypot weighted-sum select
    """.split()
)
_GIVING_PLAIN = frozenset("compare sign atan2 function exp log sigmoid softmax".split())
_PURE_SIZES = (0.5, 2, 5, 10)


@attrs.frozen
class Scheme:
    inputs: tuple[Op, ...]
    checks: tuple[tuple[Op, tuple[Product | Op, ...]], ...]
    """Each op that constrains its operands, with their units. A bare number stays an op."""
    results: tuple[Product, ...]

    def instantiate(self, draft: Draft, arguments: Sequence[Op], site: Site) -> list[Op]:
        """Add the checks of one call to the draft, and return its results."""
        variables = dict(zip(self.inputs, arguments, strict=True))

        def variable(op: Op) -> Op:
            if op not in variables:
                if op.unit:
                    variables[op] = draft.constant(op.name or "constant", op.unit, op.site)
                else:
                    variables[op] = draft.clone(op, (draft.constant("1", draft.one, op.site),))
            return variables[op]

        def built(product: Product, where: Site) -> Op:
            result = None
            for op, power in sorted(product, key=lambda pair: pair[0].serial):
                factor = variable(op)
                if power != 1:
                    factor = draft.op("power", (factor,), where, str(power))
                result = draft.op("multiply", (result, factor), where) if result else factor
            return result or draft.constant("1", draft.one, where)

        for check, units in self.checks:
            operands = (
                draft.clone(it, ()) if isinstance(it, Op) else built(it, check.site) for it in units
            )
            draft.clone(check, tuple(operands)).optional = False
        return [draft.op("identity", (built(it, site),), site) for it in self.results]


def generalise(ops: Sequence[Op], inputs: Sequence[Op], results: Sequence[Op]) -> Scheme | None:
    """Return the scheme of a helper's ops, or None if one could not say all that they do."""
    units: dict[Op, Product | Op] = {it: frozenset([(it, Fraction(1))]) for it in inputs}
    variables: dict[object, Op] = {}
    checks: dict[object, tuple[Op, tuple[Product | Op, ...]]] = {}
    for op in (it for it in ops if it not in units):
        operands = tuple(units[it] for it in op.operands)
        if op.unit and op.operation in ("constant", "identity"):
            units[op] = _variable(variables, op.unit.text, op) if op.unit.text != "1" else _PLAIN
        elif op.operation == "constant":
            units[op] = op
        elif (unit := _unit_of(op, operands, variables)) is not None and not op.unit:
            units[op] = unit
        else:
            return None
        is_check = op.operation in _GIVING_PLAIN or op.unit or len(set(operands)) > 1
        if operands and is_check and op.operation not in ("multiply", "divide", "matmul"):
            sides = tuple(it.attribute if isinstance(it, Op) else it for it in operands)
            checks.setdefault((op.site.place(), op.operation, op.unit, sides), (op, operands))
        if len(checks) > _MOST_CHECKS:
            return None
    products = [units[it] for it in results]
    if any(isinstance(it, Op) for it in products):
        return None
    return Scheme(
        tuple(inputs),
        tuple(checks.values()),
        tuple(it for it in products if not isinstance(it, Op)),
    )


def _variable(variables: dict[object, Op], key: object, op: Op) -> Product:
    return frozenset([(variables.setdefault(key, op), Fraction(1))])


def _unit_of(
    op: Op, operands: Sequence[Product | Op], variables: dict[object, Op]
) -> Product | None:
    products = [it for it in operands if not isinstance(it, Op)]
    if any(isinstance(it, Op) and not it.number for it in operands):
        return None
    if op.operation in _GIVING_PLAIN:
        return _PLAIN
    if op.operation in _KEEPING:
        return products[-1] if products[op.operation == "select" :] else None
    if len(products) < len(operands):
        return None
    if op.factor and (op.factor.size in _PURE_SIZES or not known.familiar(op.factor.size)):
        return products[0]
    if op.operation in ("scale", "rescale"):
        key = op.site.place(), op.attribute, op.factor and op.factor.site.place()
        return _times(products[0], _variable(variables, key, op), 1)
    if op.operation == "power":
        return _times(_PLAIN, products[0], Fraction(str(op.attribute)))
    if op.operation in ("multiply", "matmul", "divide"):
        return _times(products[0], products[1], -1 if op.operation == "divide" else 1)
    return None


def _times(left: Product, right: Product, power: Fraction | int) -> Product | None:
    powers = dict(left)
    for op, exponent in right:
        powers[op] = powers.get(op, Fraction(0)) + exponent * power
    if any(max(abs(it.numerator), it.denominator) > _LARGEST_POWER for it in powers.values()):
        return None
    return frozenset((op, it) for op, it in powers.items() if it)
