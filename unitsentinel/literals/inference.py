"""Reading a draft's numbers, and verifying the graph that this gives."""

import functools
import itertools
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction

from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import Emission, Readings, Shift
from unitsentinel.ir.origins import is_shifted
from unitsentinel.ir.values import Factor, Op
from unitsentinel.literals import known
from unitsentinel.literals.conversions import Conversions, Equation, equations
from unitsentinel.literals.unconstrained_literals import read_spare
from unitsentinel.proof.verifier import verify_graph
from unitsentinel.result import Result, Status
from unitsentinel.solver.elimination import System
from unitsentinel.solver.linear import as_dimension, constants_of, rows_of
from unitsentinel.solver.problem import Aspect, Problem
from unitsentinel.units.dimension import TEMPERATURE
from unitsentinel.units.factoring import scale_of
from unitsentinel.units.naming import Namer
from unitsentinel.units.scale import UNSCALED
from unitsentinel.units.unit import Kind, Unit

_MULTIPLYING = ("scale", "multiply", "divide", "matmul")
_FAHRENHEIT = (scale_of(Fraction(9, 5)), scale_of(Fraction(5, 9)))


def factor_of(op: Op) -> Factor:
    assert op.factor is not None
    return op.factor


def addition(op: Op) -> tuple[Op, float] | None:
    """If the op is a sum with a bare number: the constant that holds it, and its signed value."""
    if op.operation in ("add", "subtract"):
        for at, constant in enumerate(op.operands):
            if constant.number and constant.unit is None and constant.number.value:
                sign = -1 if at and op.operation == "subtract" else 1
                return constant, sign * constant.number.value
    return None


def products(ops: Sequence[Op]) -> list[list[Op]]:
    """The ops that apply a bare number, grouped by the product that they are written in."""
    group_of: dict[Op, Op] = {}
    for op in reversed(ops):
        if op.operation in _MULTIPLYING:
            for operand in op.operands:
                if operand.name is None:
                    group_of[operand] = group_of.get(op, op)
    groups: dict[Op, list[Op]] = {}
    for op in ops:
        if op.factor:
            groups.setdefault(group_of.get(op, op), []).append(op)
    return list(groups.values())


def _behind(op: Op) -> set[Op]:
    """The op, and all that it is computed from."""
    found, pending = {op}, [op]
    while pending:
        fresh = set(pending.pop().operands) - found
        found |= fresh
        pending += fresh
    return found


def _with_neighbours(ops: Sequence[Op], cut: Collection[Op]) -> Collection[Op]:
    """A formula in °C is one mistake, however many of the operations on its line are refused."""

    def line(op: Op) -> tuple[object, ...]:
        place = op.site.place()
        return place.path, place.cell, place.node, place.line

    def is_formula(op: Op) -> bool:
        return not op.unit and any(map(is_shifted, op.operands))

    if not (lines := {line(it) for it in cut if is_formula(it)}):
        return cut
    return {*cut, *(it for it in ops if it.operands and line(it) in lines and is_formula(it))}


def tellers(product: Sequence[Op]) -> Iterator[tuple[Op, ...]]:
    for group in known.tellers(list(map(factor_of, product))):
        yield tuple(product[at] for at in group)


class LiteralInference:
    """Reads the numbers and verifies, on construction."""

    def __init__(
        self,
        draft: Draft,
        ops: Sequence[Op],
        cut: Collection[Op],
        limits: Limits,
        budget: Budget,
        presumed: Collection[Op] = (),
    ) -> None:
        self._draft, self._budget = draft, budget
        self._again = functools.partial(LiteralInference, draft, ops, cut, limits, budget)
        self._ops, self._limits = ops, limits
        self._unbound: Collection[Op] = ()
        cut = _with_neighbours(ops, cut)
        self.readings = Readings({it: known.look(factor_of(it)) for it in presumed})
        self.emission = Emission(draft, ops, self.readings, cut)
        live = [op for op in ops if op not in cut]
        self.products = products(live)
        unread = (it for product in self.products for it in product if it not in presumed)
        self.numbers = [it for it in unread if factor_of(it).fixed]
        self.unmet: Equation | None = None
        self._read_scales()
        self._read_shifts(live)
        changed = self.readings != Readings()
        while True:
            if changed:
                self.emission = Emission(draft, ops, self.readings, cut)
            budget.spend(len(ops))
            self.result: Result = verify_graph(self.emission.graph, limits)
            # An offset conversion that is part of a conflict was not needed after all.
            if not (wrong := [it for it in self.core_ops() if it in self.readings.shifts]):
                break
            del self.readings.shifts[wrong[-1]]
            changed = True
        if self.result.status is Status.VERIFIED and not (cut or presumed):
            self._read_spare()

    def core_ops(self) -> list[Op]:
        """The ops behind a conflict's core, in graph order."""
        ids = (key.partition("/")[2].rpartition("/")[0] for key in self.result.explanation)
        return [self.emission.op_of[it.removeprefix("compute-")] for it in ids]

    def faulty_op(self) -> Op:
        """The last operation of the core."""
        keys = zip(self.result.explanation, self.core_ops(), strict=True)
        return [op for key, op in keys if key.startswith("operation/")][-1]

    def units(self) -> dict[Op, Unit]:
        """Of an inference that is verified."""
        return {op: self.result.units[it] for op, it in self.emission.id_of.items()}

    def partial_unit(self, op: Op) -> Unit | None:
        return self.result.partial_units.get(self.emission.id_of.get(op, ""))

    def with_missing_conversion(self) -> "LiteralInference | None":
        """The conflict read anew, if one operand converts rightly and another fails to.

        In `km * 1000 + other_km`, the 1000 is not at fault, though no reading makes use of it.
        """
        if self.unmet is None:
            return None
        behind = _behind(self.faulty_op())
        groups = (group for product in self.products for group in tellers(product))
        presumed = {it for group in groups for it in group if factor_of(it).fixed}
        if not (presumed := (presumed & behind) - self.readings.scales.keys()):
            return None
        try:
            other = self._again(presumed)
        except UndecidedError:
            return None
        if other.result.status is not Status.CONFLICT:
            return None
        operands, declared = other.faulty_op().operands, {it.unit for it in self._ops}
        units = [other.partial_unit(it) for it in operands if presumed & _behind(it)]
        is_usual = all(it and (it.scale == UNSCALED or it in declared) for it in units)
        return other if units and operands[1:] and is_usual else None

    def _read_scales(self) -> None:
        if not self.numbers:
            return
        index = {op: at for at, op in enumerate(self.numbers)}
        groups = [it for product in self.products for it in tellers(product) if it[0] in index]
        constants = [self._value_of[self.emission.constant_of[it]] for it in self.numbers]
        found = Conversions(
            list(map(factor_of, self.numbers)),
            [tuple(index[it] for it in group if it in index) for group in groups],
            list(equations(self._problem, constants, self._budget)),
            self._budget,
        )
        if found.unmet is None:
            found.add_optional(index[it[0]] for it in groups if self._is_degree_change(it))
        self.unmet = found.unmet
        self._unbound = {it for it, at in index.items() if found.is_unbound(at)}
        self.readings.scales.update((self.numbers[at], it) for at, it in found.exact.items())

    def _read_spare(self) -> None:
        options = []
        for product in self.products:
            free = [it for it in product if it in self._unbound]
            if told := [it for group in tellers(free) for it in group]:
                parts = [it for it in free if known.familiar(factor_of(it).size)]
                options.append([told, parts] if parts != told else [told])
        if not options:
            return
        first = self.readings, self.emission, self.result

        def units_with(chosen: list[Op]) -> dict[Op, Unit] | None:
            scales = first[0].scales | {it: known.look(factor_of(it)) for it in chosen}
            self.readings = Readings(scales, first[0].shifts)
            self.emission = Emission(self._draft, self._ops, self.readings, ())
            self._budget.spend(len(self._ops))
            self.result = verify_graph(self.emission.graph, self._limits)
            return self.units() if self.result.status is Status.VERIFIED else None

        if not read_spare(self._ops, options, self.units(), units_with):
            self.readings, self.emission, self.result = first

    def _is_degree_change(self, group: tuple[Op, ...]) -> bool:
        """A temperature times 9/5 is a conversion, even where no unit is declared after it."""
        sizes = [factor_of(op).size for op in group]
        ratio = known.telling(sizes[0] / sizes[1] if sizes[1:] else sizes[0])
        return ratio in _FAHRENHEIT and self._is_temperature(group[-1])

    def _read_shifts(self, ops: Sequence[Op]) -> None:
        """A number that moves one named zero to another is taken to, until a conflict says no."""
        for op in ops:
            constant, number = addition(op) or (op, 0)
            if not (shift := _shift_by(number)) or not self._is_temperature(op):
                continue
            operand = op.operands[constant is op.operands[0]]
            if op.operation == "add" or operand is op.operands[0]:
                self.readings.shifts[op] = Shift(shift[0], operand, self._namer.name(shift[1]))

    def _is_temperature(self, op: Op) -> bool:
        row = self._dimensions.value(self._value_of[self.emission.id_of[op]])
        return row is not None and as_dimension(row) == TEMPERATURE

    @functools.cached_property
    def _namer(self) -> Namer:
        return Namer(self._draft.registry)

    @functools.cached_property
    def _problem(self) -> Problem:
        return Problem.of(self.emission.graph)

    @functools.cached_property
    def _value_of(self) -> dict[str, int]:
        return {value_id: at for at, value_id in enumerate(self._problem.value_ids)}

    @functools.cached_property
    def _dimensions(self) -> System:
        return dimensions(self._problem, self._budget)


def dimensions(problem: Problem, budget: Budget, undeclared: int | None = None) -> System:
    """The solved system of dimensions, without the equations that contradict those before."""
    system = System(budget)
    for value, unit in problem.declared.items():
        if value != undeclared:
            system.add({value: -1, **constants_of(unit, Aspect.DIMENSION)}, 0)
    for op in problem.steps:
        for row in rows_of(op, Aspect.DIMENSION):
            system.add(row, 0)
    system.settle()
    return system


@functools.lru_cache(maxsize=1024)
def _shift_by(number: float) -> tuple[Fraction, Unit] | None:
    """The exact number that this one stands for, and the unit that adding it leads to."""
    if not 17 < abs(number) < 500:
        return None
    for degree, (before, after) in itertools.product(
        known.DEGREES, itertools.permutations(known.ZEROS, 2)
    ):
        added = (before - after) / degree
        if abs(number / added - 1) <= known.ROUNDED:
            return added, Unit(TEMPERATURE, scale_of(degree), after, Kind.ABSOLUTE)
    return None


def is_offset(number: float) -> bool:
    """Whether adding or subtracting this number is a conversion between temperature scales."""
    return _shift_by(number) is not None
