"""SymPy expressions and equations as graphs. Anything without a rule here becomes `opaque`."""

import difflib
from collections.abc import Callable, Generator, Iterable, Mapping
from decimal import Decimal
from typing import TypeAlias, TypeVar

import sympy
from sympy.core.function import AppliedUndef, UndefinedFunction
from sympy.logic.boolalg import Boolean, BooleanAtom, BooleanFunction

from unitsentinel.base.errors import GraphError, quote
from unitsentinel.frontends.symbolic import numbers
from unitsentinel.frontends.symbolic.builder import Builder
from unitsentinel.frontends.symbolic.terms import Term
from unitsentinel.graph.model import Graph
from unitsentinel.units.registry import Registry

Expr: TypeAlias = sympy.Basic
_Symbol = TypeVar("_Symbol")
Lowering: TypeAlias = Generator[Expr, Term, Term]
"""Yields each subexpression that it needs and is sent its term, so that depth costs no stack."""

_RESULT = "result"
_MOST_LISTED = 20
_OPERATION_OF = {
    sympy.exp: "exp",
    sympy.Abs: "abs",
    sympy.Min: "minimum",
    sympy.Max: "maximum",
    sympy.Mod: "remainder",
    sympy.floor: "floor",
    sympy.ceiling: "ceil",
    sympy.atan2: "atan2",
    **dict.fromkeys((sympy.sign, sympy.arg), "sign"),
    **dict.fromkeys((sympy.re, sympy.im, sympy.conjugate, sympy.UnevaluatedExpr), "identity"),
    **dict.fromkeys((sympy.frac, sympy.transpose, sympy.adjoint), "identity"),
}
_BASE_SYMBOLS = {
    "length": "m",
    "mass": "kg",
    "time": "s",
    "current": "A",
    "temperature": "K",
    "amount_of_substance": "mol",
    "luminous_intensity": "cd",
}
# SymPy files these with its physical constants, but formulas use them as units.
_CONSTANTS_USED_AS_UNITS = ("electronvolt", "atomic_mass_constant")


def lower(
    expr: object, units: Mapping[_Symbol, object], result: object, name: str, registry: Registry
) -> Graph:
    builder = Builder(name, registry=registry)
    named = _by_name(units)
    lowerer = _Lowerer(builder, named)
    if isinstance(expr, sympy.Equality) and _are_matching_matrices(*expr.args):
        expr = [sympy.Eq(*sides, evaluate=False) for sides in zip(*expr.args, strict=True)]
    formulas, several = [expr], False
    if isinstance(expr, (list, tuple, sympy.Tuple, sympy.MatrixBase)):
        formulas, several = list(expr), True
    try:
        _require_used(named, map(_sympified, formulas))
        for index, formula in enumerate(formulas):
            if several and _equates_zeros(formula):
                continue
            term = lowerer.formula(_sympified(formula))
            builder.output(f"{_RESULT}-{index}" if several else _RESULT, term, result)
    except RecursionError:
        raise GraphError("the expression is nested too deeply for SymPy itself") from None
    return builder.build()


def _are_matching_matrices(left: Expr, right: Expr) -> bool:
    both = isinstance(left, sympy.MatrixBase) and isinstance(right, sympy.MatrixBase)
    return both and left.shape == right.shape


def _equates_zeros(formula: object) -> bool:
    """An entry such as `0 = 0` has no unit to find."""
    return isinstance(formula, sympy.Equality) and all(map(_fits_any_unit, formula.args))


def _sympified(formula: object) -> Expr:
    if isinstance(formula, bool | BooleanAtom):
        raise GraphError(
            f"the equation was already evaluated to {formula}: "
            "write it as Eq(left, right, evaluate=False)"
        )
    if numbers.is_number(formula):
        return sympy.sympify(formula)
    if not isinstance(formula, sympy.Basic):
        raise GraphError(f"expected a SymPy expression or equation, not {quote(formula)}")
    return formula


def _by_name(units: Mapping[_Symbol, object]) -> dict[str, object]:
    if not isinstance(units, Mapping):
        raise GraphError(f"units must map symbols to units, and not be {quote(units)}")
    named: dict[str, object] = {}
    for key, unit in units.items():
        name = _name(key)
        if named.setdefault(name, unit) != unit:
            raise GraphError(f"{quote(name)} is given two units: {named[name]} and {unit}")
    return named


def _require_used(names: Iterable[str], formulas: Iterable[sympy.Basic]) -> None:
    """Refuse a key that names nothing, as the symbol that was meant would go unchecked."""
    used, given = _names_in(formulas), list(names)
    if (name := next((it for it in given if it not in used), None)) is None:
        return
    spare = {it.lower(): it for it in sorted(used.difference(given))}
    if near := difflib.get_close_matches(name.lower()[:100], spare, 1):
        advice = f"did you mean {quote(spare[near[0]])}?"
    else:
        listed = ", ".join(map(quote, sorted(used)[:_MOST_LISTED])) or "none"
        advice = f"it has {listed}{', …' * (len(used) > _MOST_LISTED)}, so correct or drop this key"
    raise GraphError(f"units: the formula has no symbol {quote(name)}; {advice}")


def _names_in(formulas: Iterable[sympy.Basic]) -> set[str]:
    """Return the names of symbols and undefined functions. A unit's own name is neither."""
    waiting, seen = list(formulas), set[sympy.Basic]()
    while waiting:
        if (expr := waiting.pop()) not in seen and not _is_quantity(expr):
            seen.add(expr)
            waiting += (it for it in expr.args if isinstance(it, sympy.Basic))
    kinds = (sympy.Symbol, sympy.MatrixSymbol, AppliedUndef)
    return {str(it.name) for it in seen if isinstance(it, kinds)}


def _is_quantity(expr: Expr) -> bool:
    return type(expr).__module__ == "sympy.physics.units.quantities"


def _name(key: Expr) -> str:
    if isinstance(key, sympy.Indexed):
        key = key.base
    if isinstance(key, sympy.Symbol | sympy.IndexedBase | AppliedUndef | UndefinedFunction):
        key = key.name
    if not isinstance(key, str):
        raise GraphError(f"only symbols and undefined functions take a unit, not {quote(key)}")
    return key


class _Lowerer:
    def __init__(self, builder: Builder, units: Mapping[str, object]) -> None:
        self._builder, self._units = builder, units
        self._apply = builder.apply
        self._inputs: dict[str, Term] = {}
        self._terms: dict[Expr, Term] = {}
        self._dummies = 0
        self._first_arguments: dict[tuple[str, int, int], Expr] = {}
        self._rules: list[tuple[type | tuple[type, ...], Callable[[Expr], Lowering]]] = [
            (sympy.Add, self._add),
            (sympy.Mul, self._multiply),
            (sympy.Pow, self._power),
            (sympy.Piecewise, self._piecewise),
            (sympy.Derivative, self._derivative),
            (sympy.Integral, self._integral),
            (sympy.Sum, self._sum),
            ((sympy.Subs, sympy.Limit), self._at_point),
            ((sympy.Heaviside, sympy.DiracDelta, sympy.SingularityFunction), self._singular),
            (AppliedUndef, self._undefined),
            (sympy.Indexed, self._indexed),
            (object, self._function),
        ]

    def formula(self, expr: Expr) -> Term:
        if isinstance(expr, sympy.Equality):
            return self._apply("equate", self._term(expr.lhs), self._term(expr.rhs))
        return self._term(expr)

    def _term(self, root: Expr) -> Term:
        if root in self._terms:
            return self._terms[root]
        stack: list[tuple[Expr, Lowering]] = [(root, self._lowering(root))]
        term: Term | None = None
        while stack:
            expr, lowering = stack[-1]
            try:
                needed = next(lowering) if term is None else lowering.send(term)
            except StopIteration as finished:
                term = finished.value
                # Each zero or infinity takes the unit of the place where it stands.
                if not _fits_any_unit(expr):
                    self._terms[expr] = term
                stack.pop()
            else:
                if (term := self._terms.get(needed)) is None:
                    stack.append((needed, self._lowering(needed)))
        assert term is not None
        return term

    def _lowering(self, expr: Expr) -> Lowering:
        if (leaf := self._leaf(expr)) is not None:
            return leaf
        rule = next(rule for kinds, rule in self._rules if isinstance(expr, kinds))
        return (yield from rule(expr))

    def _leaf(self, expr: Expr) -> Term | None:
        if isinstance(expr, sympy.Dummy):
            # Dummies of one name are different variables: the chain rule calls each `xi_1`.
            self._dummies += 1
            value_id = f"{expr.name} (dummy {self._dummies})"
            return self._builder.input(value_id, self._units.get(expr.name))
        if isinstance(expr, sympy.Symbol | sympy.Idx):
            return self._input(expr.name)
        if isinstance(expr, sympy.Number):
            return self._builder.constant(_number(expr))
        if isinstance(expr, sympy.NumberSymbol | BooleanAtom) or expr is sympy.I:
            return self._named_constant(str(expr), "one")
        if _is_quantity(expr):
            return self._named_constant(str(expr.name), _unit_of_quantity(expr))
        return None

    def _input(self, name: str) -> Term:
        if name not in self._inputs:
            value_id = f"{name} (symbol)" if name == _RESULT else name
            self._inputs[name] = self._builder.input(value_id, self._units.get(name))
        return self._inputs[name]

    def _named_constant(self, name: str, unit: object) -> Term:
        return self._builder._declare(self._apply("constant", value=name), unit, name)

    def _add(self, expr: Expr) -> Lowering:
        weighted = []
        for part in expr.args:
            coefficient, rest = part.as_coeff_Mul()
            weight = None if part.is_Number else numbers.exact(coefficient)
            weighted.append((weight, (yield rest)) if weight else (1, (yield part)))
        weighted.sort(key=lambda pair: pair[0] < 0)
        weights, terms = zip(*weighted, strict=True)
        if weights in ((1, 1), (1, -1)):
            return self._apply("add" if weights == (1, 1) else "subtract", *terms)
        return self._apply("weighted-sum", *terms, weights=weights)

    def _multiply(self, expr: Expr) -> Lowering:
        top: Term | None = None
        bottom: Term | None = None
        for factor in expr.args:
            if factor.is_Pow and factor.exp.is_Number and factor.exp.is_negative:
                term = yield factor.base
                term = term if factor.exp == -1 else self._raised(term, -factor.exp)
                bottom = term if bottom is None else bottom * term
            else:
                term = yield factor
                top = term if top is None else top * term
        top = self._builder.constant(1) if top is None else top
        return top if bottom is None else top / bottom

    def _power(self, expr: Expr) -> Lowering:
        base = yield expr.base
        return self._raised(base, expr.exp) if expr.exp.is_Number else base ** (yield expr.exp)

    def _raised(self, base: Term, exponent: Expr) -> Term:
        if (power := numbers.exact(exponent)) is None:
            return self._apply("opaque", base, name="a power with so extreme an exponent")
        return base**power

    def _piecewise(self, expr: Expr) -> Lowering:
        rest: list[Term] = []
        for value, condition in (piece.args for piece in reversed(expr.args)):
            term = yield value
            if rest or condition is not sympy.true:
                term = self._apply("select", (yield condition), term, *rest)
            rest = [term]
        return rest[0]

    def _derivative(self, expr: Expr) -> Lowering:
        term = (yield expr.expr).diff()
        for variable, order in expr.variable_count:
            step = (yield variable).diff()
            if not order.is_Integer:
                return self._apply("opaque", term, step, name="a derivative of symbolic order")
            term /= step if order == 1 else self._raised(step, order)
        return term

    def _integral(self, expr: Expr) -> Lowering:
        term = yield expr.function
        for limits in expr.limits:
            ends = yield from _each(limits)
            term *= (self._apply("equate", *ends) if len(ends) > 1 else ends[0]).diff()
        return term

    def _sum(self, expr: Expr) -> Lowering:
        term = yield expr.function
        for limits in expr.limits:
            within = self._apply("function", *(yield from _each(limits)), name="range")
            term = self._apply("select", within, term).sum()
        return term

    def _at_point(self, expr: Expr) -> Lowering:
        body, variables, point = expr.args[:3]
        if isinstance(expr, sympy.Limit):
            variables, point = [variables], [point]
        return (yield from self._given((yield body), variables, point))

    def _undefined(self, expr: Expr) -> Lowering:
        """`f(t)` has the unit given for `f`, and all its uses take arguments in the same units."""
        pairs = []
        for position, argument in enumerate(expr.args):
            if not _fits_any_unit(argument):
                key = expr.name, len(expr.args), position
                first = self._first_arguments.setdefault(key, argument)
                if first != argument or not argument.is_Atom:
                    pairs.append((first, argument))
        usual, arguments = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        return (yield from self._given(self._input(expr.name), usual, arguments))

    def _indexed(self, expr: Expr) -> Lowering:
        """`x[i]` has the unit given for `x`. An index that is computed must be a plain number."""
        term = self._input(_name(expr))
        if computed := [index for index in expr.indices if not index.is_Atom]:
            within = self._apply("function", *(yield from _each(computed)), name="index")
            term = self._apply("select", within, term)
        return term

    def _given(self, term: Term, variables: Iterable[Expr], point: Iterable[Expr]) -> Lowering:
        for pair in zip(variables, point, strict=True):
            equal = self._apply("compare", *(yield from _each(pair)), relation="==")
            term = self._apply("select", equal, term)
        return term

    def _singular(self, expr: Expr) -> Lowering:
        term = yield expr.args[0]
        if isinstance(expr, sympy.Heaviside):
            step = self._apply("compare", term, 0, relation=">=")
            at_zero = expr.args[1]
            return step if at_zero.is_Number else self._apply("equate", step, (yield at_zero))
        if isinstance(expr, sympy.DiracDelta):
            return self._raised(term, -1 - sum(expr.args[1:]))
        return self._raised(term - (yield expr.args[1]), expr.args[2])

    def _function(self, expr: Expr) -> Lowering:
        kind = type(expr)
        terms = yield from _each(it for it in expr.args if isinstance(it, sympy.Expr | Boolean))
        if isinstance(expr, sympy.Rel):
            return self._apply("compare", *terms, relation=expr.rel_op)
        if kind in _OPERATION_OF:
            return self._apply(_OPERATION_OF[kind], *terms)
        if kind is sympy.log and len(terms) == 1:
            return terms[0].log()
        if kind is sympy.ITE:
            return self._apply("select", *terms)
        # SymPy's other functions are transcendental or logical: plain numbers in and out.
        plain = isinstance(expr, BooleanFunction) or kind.__module__.startswith("sympy.functions.")
        known = plain and 0 < len(terms) == len(expr.args)
        return self._apply("function" if known else "opaque", *terms, name=kind.__name__)


def _each(exprs: Iterable[Expr]) -> Generator[Expr, Term, list[Term]]:
    terms = []
    for expr in exprs:
        terms.append((yield expr))
    return terms


def _fits_any_unit(expr: Expr) -> bool:
    return isinstance(expr, sympy.Number) and numbers.fits_any_unit(_number(expr))


def _number(expr: Expr) -> object:
    """A `Float` past the range of Python's must not become the zero or infinity that fits all."""
    if expr.is_Rational:
        return expr
    rounded = float(expr)
    if expr.is_Float and not expr.is_zero and numbers.fits_any_unit(rounded):
        return Decimal(str(expr))
    return rounded


def _unit_of_quantity(quantity: Expr) -> object:
    """A unit stands for one of itself. A physical constant is a number in coherent SI."""
    if not quantity.is_physical_constant or str(quantity.name) in _CONSTANTS_USED_AS_UNITS:
        return quantity
    from sympy.physics.units.systems.si import dimsys_SI

    powers = dimsys_SI.get_dimensional_dependencies(quantity.dimension)
    if any(str(base.name) not in _BASE_SYMBOLS for base in powers):
        raise GraphError(f"the constant {quote(str(quantity.name))} has no SI dimension")
    return "*".join(f"{_BASE_SYMBOLS[str(it.name)]}^({powers[it]})" for it in powers) or "1"
