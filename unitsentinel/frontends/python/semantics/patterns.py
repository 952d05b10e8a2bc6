"""Solving a stub's unit variables, such as `$x`, for one call."""

from fractions import Fraction

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Pattern, Power
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Number, Op, Operand, Unknown


class Variables:
    """The value that each unit variable stands for."""

    def __init__(self, draft: Draft, site: At) -> None:
        self._draft, self._site = draft, site
        self._values: dict[str, Operand] = {}

    def match(self, pattern: Pattern, given: Operand, site: At) -> None:
        """Hold an argument to its pattern, or learn one variable from it."""
        fresh = [it for it in pattern.powers if it.name not in self._values]
        if len(fresh) == 1:
            known = (it for it in pattern.powers if it.name in self._values)
            rest = self._product([it._replace(exponent=-it.exponent) for it in known], given)
            if pattern.unit != self._draft.one:
                rest = self._draft.binary("divide", rest, self._fixed(pattern), site)
            self._values[fresh[0].name] = self._power(rest, 1 / fresh[0].exponent)
            if fresh[0].operation is None:
                return
        expected = self.value(pattern)
        if not (isinstance(expected, Number) and isinstance(given, Number)):
            terms = tuple(self._draft.term(it, site) for it in (expected, given))
            both = self._draft.op("equate", terms, site)
            is_alone = [it.exponent for it in pattern.powers] == [1]
            if is_alone and isinstance(expected, Number):
                self._values[pattern.powers[0].name] = both

    def value(self, pattern: Pattern) -> Operand:
        if any(it.name not in self._values for it in pattern.powers):
            return Unknown(Reason.UNDECLARED, self._site)
        has_fixed = pattern.unit != self._draft.one or not pattern.powers
        return self._product(list(pattern.powers), self._fixed(pattern) if has_fixed else None)

    def _fixed(self, pattern: Pattern) -> Op:
        return self._draft.constant(pattern.unit.text, pattern.unit, self._site)

    def _product(self, powers: list[Power], first: Operand | None) -> Operand:
        for name, exponent, operation in powers:
            base = self._values[name]
            base = self._draft.apply(operation, (base,), self._site) if operation else base
            factor = self._power(base, exponent)
            first = self._draft.binary("multiply", first, factor, self._site) if first else factor
        assert first is not None
        return first

    def _power(self, base: Operand, power: Fraction) -> Operand:
        return base if power == 1 else self._draft.apply("power", (base,), self._site, str(power))
