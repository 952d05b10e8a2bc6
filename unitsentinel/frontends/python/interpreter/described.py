"""Calling a function of which only a description is read: a stub, or an installed package's.

Its body is not followed, so its result is an assumption. A parameter with no unit could want any.
"""

from fractions import Fraction

from unitsentinel.diagnostics import messages
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline, takes_instance
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    UNANNOTATED,
    Inferred,
    Pattern,
    Shaped,
    Spec,
    has_pattern,
    has_unit,
    is_complete,
)
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.values import NONE, Columns, Value
from unitsentinel.frontends.python.modules.project import INSTANCE
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import positional
from unitsentinel.frontends.python.semantics.contracts import check_against
from unitsentinel.frontends.python.semantics.declared import assume
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, no_rule
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.values import Number, Op, Operand, Unknown


def call_described(
    frame: Frame, name: str, callee: Definition, arguments: Arguments, site: At
) -> Value:
    """Call a function, a method or a class by its dotted name."""
    run, declarations = frame.run, frame.run.interpreter.annotations
    specs = declarations.described_signature(callee)
    names = _positions(callee, is_bound=name.rpartition(".")[0].endswith(INSTANCE))
    given: list[tuple[str, int | str, Value]] = [
        (names[at] if at < len(names) else "", at, it) for at, it in enumerate(arguments.args)
    ]
    given += [(key, key, it) for key, it in arguments.keywords.items()]
    variables, undeclared = _Variables(frame, site), []
    for parameter, key, value in given:
        spec = specs.get(parameter, UNANNOTATED)
        where = frame.at(node) if (node := arguments.nodes.get(key)) else site
        if has_unit(spec):
            check_against(frame, run.load(value, site), spec, f"{callee.name}({parameter})", where)
        if isinstance(spec, Inferred) and spec.pattern:
            variables.match(spec.pattern, run.load(value, site), where)
        elif not (has_unit(spec) and is_complete(spec)):
            undeclared.append(value)
    unknown = unmodelled_call(frame, undeclared, site)
    run.lend(arguments.values, site)
    if callee.is_class:
        return External(name + INSTANCE)
    result = specs.get("return", UNANNOTATED)
    if not (has_unit(result) or has_pattern(result)):
        return unknown
    return run.lasting(variables.result(result, callee), site, is_sure=False)


def _positions(callee: Definition, *, is_bound: bool) -> list[str]:
    """Return the names of the parameters that the positional arguments go to."""
    if callee.is_class:
        shape = outline(callee)
        constructor = shape.constructor
        return _positions(constructor, is_bound=True) if constructor else shape.positional
    has_receiver = "builtins.classmethod" in callee.decorators or (
        is_bound and takes_instance(callee)
    )
    return [it.arg for it in positional(callee.arguments)][has_receiver:]


class _Variables:
    """The value that each unit variable stands for, in one call."""

    def __init__(self, frame: Frame, site: At) -> None:
        self._run, self._draft, self._site = frame.run, frame.run.draft, site
        self._values: dict[str, Operand] = {}

    def match(self, pattern: Pattern, value: Value, site: At) -> None:
        """Hold an argument to its pattern, or learn one variable from it."""
        if value is NONE:
            return
        flat = self._run.table.flat(value, site) if isinstance(value, Columns) else value
        given = operand(flat, site)
        given = self._draft.term(given, site) if isinstance(given, Number) else given
        fresh = [it for it in pattern.powers if it[0] not in self._values]
        if len(fresh) == 1:
            known = tuple((name, -power) for name, power in pattern.powers if name in self._values)
            rest = self._product(known, given)
            if pattern.unit != self._draft.one:
                rest = self._draft.binary("divide", rest, self._fixed(pattern), site)
            self._values[fresh[0][0]] = self._power(rest, 1 / fresh[0][1])
            return
        terms = [self._draft.term(it, site) for it in (self._value(pattern), given)]
        self._draft.op("equate", tuple(terms), site)

    def result(self, spec: Spec, callee: Definition) -> Value:
        run, site = self._run, self._site
        if isinstance(spec, Shaped) and has_pattern(spec):
            items = {key: self.result(it, callee) for key, it in spec.items.items()}
            is_open = REST not in items and any(isinstance(it, str) for it in items)
            return run.heap.allocate(Columns(spec.layout, items, is_open=is_open))
        why = messages.DESCRIBED_IN(path=callee.source.path.rpartition("site-packages/")[2])
        if isinstance(spec, Inferred) and spec.pattern:
            self._draft.assumed(
                self._draft.one,
                messages.BECAUSE(claim=messages.HAS_SIGNATURE(name=callee.name), reason=why),
                site,
            )
            value = self._value(spec.pattern)
            value = self._draft.copy(value, site) if isinstance(value, Op) else value
            return value if spec.scalar else run.heap.allocate(value)
        if not has_unit(spec):
            return no_rule(site)
        return assume(run, NONE, spec, f"{callee.name}()", site, why)

    def _value(self, pattern: Pattern) -> Operand:
        if any(name not in self._values for name, _ in pattern.powers):
            return Unknown(Reason.UNDECLARED, self._site)
        has_fixed = pattern.unit != self._draft.one or not pattern.powers
        return self._product(pattern.powers, self._fixed(pattern) if has_fixed else None)

    def _fixed(self, pattern: Pattern) -> Op:
        return self._draft.constant(pattern.unit.text, pattern.unit, self._site)

    def _product(self, powers: tuple[tuple[str, Fraction], ...], first: Operand | None) -> Operand:
        for name, power in powers:
            factor = self._power(self._values[name], power)
            first = self._draft.binary("multiply", first, factor, self._site) if first else factor
        assert first is not None
        return first

    def _power(self, base: Operand, power: Fraction) -> Operand:
        return base if power == 1 else self._draft.apply("power", (base,), self._site, str(power))
