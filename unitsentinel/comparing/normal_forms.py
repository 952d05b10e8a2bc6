"""One number for all the ways to write one computation, shared by training and serving.

The rules hold for real numbers and for NaN. Two expressions with the same number may still
round differently, as `x / 3.6` and `x * 1000 / 3600` do.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction

from unitsentinel.comparing.domain import Domain
from unitsentinel.comparing.polynomials import ONE, ZERO, Sum, exact_root
from unitsentinel.ir.expressions import Expr, Path, Sort, behind

ARITHMETIC = ("add", "subtract", "multiply", "divide", "negate", "same", "constant")
COMMUTING = ("add", "multiply", "minimum", "maximum", "fmin", "fmax", "equal", "and", "or")
_CALENDAR = "year quarter month week day hour minute second weekday day_of_year".split()
_KEEPING_NAN = frozenset(
    """
    sin cos tan sinh cosh tanh asin acos atan exp log log2 log10 floor ceil rint cbrt expit round
    total_seconds days seconds number
    """.split()
).union(_CALENDAR)
_ROUNDING = 2.0**-20
"""How far a literal may be from the exact factor of the conversion that it is verified as."""
_HIGHEST_POWER = 8


class NormalForms:
    """The expressions of one side. `rename` gives its inputs the names that both sides share."""

    def __init__(
        self, domain: Domain, rename: Callable[[Path], Path], factors: Collection[Fraction]
    ) -> None:
        self._domain, self._algebra, self._rename = domain, domain.algebra, rename
        self._factors = [it for factor in factors for it in (factor, 1 / factor)]
        self._sums: dict[Expr, Sum] = {}
        self._keys: dict[Expr, int] = {}

    def add(self, ends: Sequence[Expr]) -> None:
        for expr in behind(ends):
            if expr not in self._sums:
                self._sums[expr] = self.combined(expr, [self._sums[it] for it in expr.operands])

    def sum(self, expr: Expr) -> Sum:
        return self._sums[expr]

    def key(self, expr: Expr) -> int:
        if expr not in self._keys:
            self._keys[expr] = self._algebra.key(self._sums[expr])
        return self._keys[expr]

    def combined(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        """Return the normal form of an expression, given those of its operands."""
        self._domain.budget.spend(1 + sum(len(it.terms) for it in operands))
        operation = expr.operation
        if operation in ("power", *_KEEPING_NAN) and expr.number is not None:
            is_exact = operation == "power" and operands[1].constant.denominator == 1
            if not is_exact and not any(it.terms for it in operands):
                return self._number(expr.number)
        if operation == "number" and self._is_number(operands[0]):
            return operands[0]
        if operation == "subtract" or operation in _CALENDAR:
            operands = [self._domain.unparsed.get(it, it) for it in operands]
        if operation == "plus" and any(map(self._is_number, operands)):
            operation = "add"
        if operation in ARITHMETIC[:-2] and self._domain.nan in operands:
            return self._domain.nan
        if rule := self._RULES.get(operation):
            return rule(self, expr, operands)
        return self._plain(expr, operands)

    def _plain(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        keys = [*map(self._algebra.key, operands)]
        keys = sorted(keys) if expr.operation in COMMUTING else keys
        owner = id(self) if expr.operation == "varying" else None
        atom = self._algebra.atom(expr.operation, expr.detail, owner, *keys)
        if expr.operation in _KEEPING_NAN:
            self._algebra.parts[atom] = (keys[0],)
            self._algebra.divisions.add(atom)
        return self._noted(atom, expr)

    def _noted(self, atom: int, expr: Expr) -> Sum:
        if expr.sort is not Sort.OTHER:
            self._domain.numbers.add(atom)
        if expr.sort is Sort.FLAG:
            self._domain.flags.add(atom)
        return Sum.of(atom)

    def _is_number(self, value: Sum) -> bool:
        return value.atom is None or value.atom in self._domain.numbers

    def _input(self, expr: Expr, _: Sequence[Sum]) -> Sum:
        return self._noted(self._algebra.atom("input", self._rename(expr.detail)), expr)

    def _constant(self, expr: Expr, _: Sequence[Sum]) -> Sum:
        number = expr.number
        if number is None or (isinstance(number, float) and not math.isfinite(number)):
            return Sum.of(self._algebra.atom("constant", expr.detail[0]))
        return self._number(number)

    def _number(self, number: float) -> Sum:
        """A float means the decimal that was written, or the fraction that it rounds."""
        if not isinstance(number, float) or number.is_integer():
            return Sum((), Fraction(number))
        written = Fraction(repr(number))
        digits = len(repr(abs(number)).partition("e")[0].replace(".", "").lstrip("0"))
        for factor in self._factors:
            if math.isclose(number, factor, rel_tol=_ROUNDING):
                is_rounding = float(f"{float(factor):.{digits}g}") == number
                if is_rounding or math.isclose(number, factor, rel_tol=2.0**-50):
                    return Sum((), factor)
        simple = written.limit_denominator(10**6) if digits > 14 else written
        return Sum((), simple if abs(simple - written) <= 2 * math.ulp(number) else written)

    def _same(self, _: Expr, operands: Sequence[Sum]) -> Sum:
        return operands[0]

    def _add(self, _: Expr, operands: Sequence[Sum]) -> Sum:
        return self._algebra.add(*operands)

    def _subtract(self, _: Expr, operands: Sequence[Sum]) -> Sum:
        return self._algebra.add(operands[0], operands[1].times(-ONE))

    def _negate(self, _: Expr, operands: Sequence[Sum]) -> Sum:
        return operands[0].times(-ONE)

    def _multiply(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        return self._algebra.multiply(*operands, divides=expr.operation == "divide")

    def _power(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        (base, exponent), result = operands, Sum((), ONE)
        power = exponent.constant
        if not exponent.terms and power.denominator == 1 and 0 < abs(power) <= _HIGHEST_POWER:
            for _ in range(abs(int(power))):
                result = self._algebra.multiply(result, base, divides=power < 0)
            return result
        root = exact_root(abs(base.lead)) if exponent == Sum((), ONE / 2) else None
        scaled = self._plain(expr, (base.times(1 / root**2) if root else base, exponent))
        if not exponent.terms and power and scaled.atom is not None:
            self._algebra.parts[scaled.atom] = tuple(atom for atom, _ in base.terms)
            self._algebra.divisions.add(scaled.atom)
        return scaled.times(root or ONE)

    def _abs(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        (value,) = operands
        if not value.terms:
            return Sum((), abs(value.constant))
        result = self._plain(expr, (value.times(1 / value.lead),))
        self._algebra.parts[result.terms[0][0]] = tuple(atom for atom, _ in value.terms)
        return result.times(abs(value.lead))

    def _linear(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        first, *others = operands
        scale = abs(first.lead)
        return self._plain(expr, (first.times(1 / scale), *others)).times(scale)

    def _extreme(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        return self._extreme_of(expr.operation, operands)

    def _skipping_extreme(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        """`fmax` skips NaN, so it is `maximum` where nothing can be missing."""
        if any(self._missing(expr, [it]) != Sum(()) for it in operands):
            return self._plain(expr, operands)
        return self._extreme_of(f"{expr.operation[1:]}imum", operands)

    def _extreme_of(self, operation: str, operands: Sequence[Sum]) -> Sum:
        varying = [it for it in operands if it.terms]
        if not varying:
            return Sum((), (min if operation == "minimum" else max)(it.constant for it in operands))
        base = min(
            varying,
            key=lambda it: (Sum(it.terms).times(1 / abs(it.lead)), abs(it.lead), it.constant),
        )
        scale = abs(base.lead)
        keys = sorted(
            self._algebra.key(it.shifted(-base.constant).times(1 / scale)) for it in operands
        )
        self._algebra.parts[atom := self._algebra.atom(operation, *keys)] = tuple(keys)
        return Sum(((atom, scale),), base.constant)

    def _flag(self, *description: object) -> Sum:
        self._domain.flags.add(atom := self._algebra.atom(*description))
        return Sum.of(atom)

    def _not(self, _: Expr, operands: Sequence[Sum]) -> Sum:
        return opposite(operands[0])

    def _less(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        gap, is_strict = self._subtract(expr, operands[::-1]), expr.operation == "less"
        if not gap.terms:
            return Sum((), Fraction(gap.constant > 0 if is_strict else gap.constant >= 0))
        gap, domain = gap.times(1 / abs(gap.lead)), self._domain
        if not is_strict and not domain.has_nan and domain.optional.isdisjoint(domain.sources(gap)):
            domain.has_excluded_nan = True
            return opposite(self._order("positive", gap.times(-ONE)))
        return self._order("positive" if is_strict else "not negative", gap)

    def _order(self, relation: str, gap: Sum) -> Sum:
        flag = self._flag(relation, gap)
        self._domain.orders[flag.terms[0][0]] = gap
        return flag

    def _equal(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        gap = self._subtract(expr, operands)
        return (
            self._flag("zero", gap.times(1 / gap.lead))
            if gap.terms
            else Sum((), Fraction(not gap.constant))
        )

    def _missing(self, _: Expr, operands: Sequence[Sum]) -> Sum:
        """A sum or a product is missing where one of its parts is."""
        algebra, pending, present = self._algebra, [atom for atom, _ in operands[0].terms], []
        seen = set(pending)
        for atom in pending:
            if atom in algebra.parts and atom not in algebra.divisions:
                pending += [it for it in algebra.parts[atom] if it not in seen]
                seen.update(algebra.parts[atom])
            elif atom in self._domain.required:
                self._domain.has_excluded_nan = True
            else:
                flag = self._flag("missing", atom)
                self._domain.missing[flag.terms[0][0]] = atom
                present.append(opposite(flag))
        self._domain.budget.spend(len(seen))
        return opposite(self._all(present))

    def _parsed(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        self._domain.unparsed[time := self._plain(expr, operands)] = operands[0]
        return time

    def _left_out(self, expr: Expr, operands: Sequence[Sum]) -> Sum:
        flag = self._plain(expr, operands)
        self._domain.absent[_atom(flag)] = _atom(operands[0])
        return flag

    def _and(self, _: Expr, operands: Sequence[Sum]) -> Sum:
        return self._all(operands)

    def _or(self, _: Expr, operands: Sequence[Sum]) -> Sum:
        return opposite(self._all([*map(opposite, operands)]))

    def _all(self, flags: Sequence[Sum]) -> Sum:
        domain = self._domain
        parts = {it for flag in flags for it in domain.conjunctions.get(_atom(flag), (flag,))}
        if Sum(()) in parts:
            return Sum(())
        # A comparison with a missing value is false anyway.
        compared = [
            domain.sources(domain.orders[_atom(it)]) for it in parts if _atom(it) in domain.orders
        ]
        needless = (it for it in parts if any(self._tested(opposite(it)) in on for on in compared))
        kept = tuple(sorted(parts - {Sum((), ONE), *needless}))
        if len(kept) < 2:
            return kept[0] if kept else Sum((), ONE)
        flag = self._flag("all", kept)
        domain.conjunctions[_atom(flag)] = kept
        return flag

    def _tested(self, flag: Sum) -> int | None:
        return self._domain.missing.get(_atom(flag))

    def _choose(self, _: Expr, operands: Sequence[Sum]) -> Sum:
        domain, none = self._domain, Sum.of(self._algebra.atom("constant", "None"))
        test, *branches = operands
        first, second = (domain.nan if it == none else it for it in branches)
        if not test.terms or first == second:
            return first if test.constant or test.terms else second
        if test.lead < 0:
            test, first, second = opposite(test), second, first
        return self._simpler(test, first, second) or self._branches(test, first, second)

    def _simpler(self, test: Sum, first: Sum, second: Sum) -> Sum | None:
        """Return a choice that can be written without one."""
        domain, atom = self._domain, _atom(test)
        if self._is_flag(first) and self._is_flag(second):
            yes, no = Sum((), ONE), Sum(())
            first = {test: yes, opposite(test): no}.get(first, first)
            second = {test: no, opposite(test): yes}.get(second, second)
            if not first.terms:
                rest = self._all([opposite(test), opposite(second) if first.constant else second])
                return opposite(rest) if first.constant else rest
            if not second.terms:
                rest = self._all([test, opposite(first) if second.constant else first])
                return opposite(rest) if second.constant else rest
        if not (first.terms or second.terms):
            return test.times(first.constant - second.constant).shifted(second.constant)
        lacking = domain.absent.get(atom, self._tested(test))
        if first == domain.nan and lacking in domain.sources(second):
            return second
        if second == domain.nan and atom in domain.conjunctions:
            tested = {self._tested(opposite(it)) for it in domain.conjunctions[atom]}
            return first if tested <= domain.sources(first) else None
        gap = self._algebra.add(first, second.times(-ONE))
        is_safe = not first.terms or (
            not domain.has_nan and domain.optional.isdisjoint(domain.sources(gap))
        )
        if atom in domain.orders and gap.terms and is_safe:
            gap, order = gap.times(1 / abs(gap.lead)), domain.orders[atom]
            if order in (gap, gap.times(-ONE)):
                domain.has_excluded_nan |= bool(first.terms)
                return self._extreme_of("maximum" if order == gap else "minimum", (first, second))
        return None

    def _is_flag(self, value: Sum) -> bool:
        if not value.terms:
            return value.constant in (ZERO, ONE)
        return not self._domain.flags.isdisjoint((value.atom, opposite(value).atom))

    def _branches(self, test: Sum, first: Sum, second: Sum) -> Sum:
        """A conversion may come before a choice or after it, so it is taken out of both sides."""
        nan = self._domain.nan
        base = next((it for it in (first, second) if it.terms and it != nan), Sum(()))
        scale, zero = base.lead, base.constant
        sides = [it if it == nan else it.shifted(-zero).times(1 / scale) for it in (first, second)]
        atom = self._algebra.atom("choose", test, *sides)
        if all(map(self._is_number, sides)):
            self._domain.numbers.add(atom)
        return Sum(((atom, scale),), zero)

    _RULES: Mapping[str, Callable[["NormalForms", Expr, Sequence[Sum]], Sum]] = {
        "input": _input,
        "constant": _constant,
        "same": _same,
        "add": _add,
        "subtract": _subtract,
        "negate": _negate,
        "multiply": _multiply,
        "divide": _multiply,
        "power": _power,
        "abs": _abs,
        "held": _linear,
        "linear": _linear,
        "minimum": _extreme,
        "maximum": _extreme,
        "fmin": _skipping_extreme,
        "fmax": _skipping_extreme,
        "not": _not,
        "less": _less,
        "less_equal": _less,
        "equal": _equal,
        "missing": _missing,
        "absent": _left_out,
        "parsed": _parsed,
        "and": _and,
        "or": _or,
        "choose": _choose,
    }


def opposite(flag: Sum) -> Sum:
    return flag.times(-ONE).shifted(ONE)


def _atom(flag: Sum) -> int:
    return -1 if flag.atom is None else flag.atom
