"""Choosing which of a draft's literals are conversions, and verifying the resulting graph."""

import functools
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction

import attrs

from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import NO_FIX, Emission, Fix, Readings, Shift
from unitsentinel.ir.origins import behind, is_shifted, original
from unitsentinel.ir.values import Factor, Op
from unitsentinel.literals import known
from unitsentinel.literals.conversions import Conversions, Equation, equations
from unitsentinel.literals.declared import is_named_as_count
from unitsentinel.literals.geometry import circle_conversions
from unitsentinel.literals.unconstrained_literals import choose_conversions
from unitsentinel.proof.result import Result
from unitsentinel.proof.verifier import verify_graph
from unitsentinel.solver.elimination import System
from unitsentinel.solver.linear import as_dimension, constants_of, rows_of
from unitsentinel.solver.problem import Aspect, Problem
from unitsentinel.units.dimension import TEMPERATURE, TIME, Dimension
from unitsentinel.units.factoring import scale_of
from unitsentinel.units.naming import Namer
from unitsentinel.units.scale import UNSCALED
from unitsentinel.units.unit import Unit

_MULTIPLYING = ("scale", "multiply", "divide", "matmul")
_ICE_POINT = float(known.ZEROS[1])
_MOST_SINGLE_ROUNDS = 2
_TAKING_PLAIN = ("log", "exp", "sigmoid", "softmax", "function")
_FAHRENHEIT = (scale_of(Fraction(9, 5)), scale_of(Fraction(5, 9)))


def factor_of(op: Op) -> Factor:
    assert op.factor is not None
    return op.factor


def addition(op: Op) -> tuple[Op, float] | None:
    """For a sum with a literal, return the constant that holds it and its signed value."""
    if op.operation in ("add", "subtract"):
        for at, constant in enumerate(op.operands):
            if constant.number and constant.unit is None and constant.number.value:
                sign = -1 if at and op.operation == "subtract" else 1
                return constant, sign * constant.number.value
    return None


def products(ops: Sequence[Op]) -> list[list[Op]]:
    """Return the ops that apply a literal, grouped by the product that they are written in."""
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


def _with_neighbours(ops: Sequence[Op], cut: Collection[Op]) -> Collection[Op]:
    """Also cut the other ops in °C in the statement of a cut one, as that is one mistake."""

    def line(op: Op) -> object:
        if statement := getattr(op.site, "statement", None):
            return statement()
        place = op.site.place()
        return place.path, place.cell, place.node, place.line

    def is_formula(op: Op) -> bool:
        return not op.unit and any(map(is_shifted, op.operands))

    if not (lines := {line(op) for op in cut if is_formula(op)}):
        return cut
    return {*cut, *(op for op in ops if op.operands and line(op) in lines and is_formula(op))}


def _fits_its_operand(shift: Shift) -> bool:
    """Return whether it adds an offset to a value that is declared on the scale which needs it."""
    unit, target = original(shift.operand).unit, shift.unit
    if unit is None or unit.scale != target.scale:
        return False
    return unit.offset > 0 and unit.offset == target.offset + shift.added * unit.scale.split()[0]


def _is_ice_point(op: Op) -> bool:
    unit = op.unit
    in_kelvins = (
        unit and (unit.dimension, unit.scale) == (TEMPERATURE, UNSCALED) and not unit.offset
    )
    return bool(in_kelvins and op.number and op.number.value == _ICE_POINT)


def _is_fahrenheit(group: tuple[Op, ...]) -> bool:
    sizes = [factor_of(op).size for op in group]
    return known.telling(sizes[0] / sizes[1] if sizes[1:] else sizes[0]) in _FAHRENHEIT


def _refuses(op: Op, temperature: Op) -> bool:
    """Return whether the op takes it directly, and would conflict on any temperature scale."""
    return op.operation in _TAKING_PLAIN and temperature in op.operands


def conversion_groups(product: Sequence[Op]) -> Iterator[tuple[Op, ...]]:
    """Yield the ops of a product whose literals look like a conversion, alone or in pairs."""
    for group in known.conversion_groups(list(map(factor_of, product))):
        yield tuple(product[at] for at in group)


class LiteralInference:
    """Reads the literals and verifies the graph when it is built.

    A `cut` op is tied to nothing. The literal of a `presumed` op is taken to be a conversion.
    The `given` readings are those of constants, customs and fits, which were chosen before.
    """

    def __init__(
        self,
        draft: Draft,
        ops: Sequence[Op],
        cut: Collection[Op],
        limits: Limits,
        budget: Budget,
        given: Readings,
        presumed: Collection[Op] = (),
        fix: Fix = NO_FIX,
    ) -> None:
        self.draft, self._budget = draft, budget
        self._again = functools.partial(LiteralInference, draft, ops, cut, limits, budget, given)
        self.ops, self.given, self._limits = ops, given, limits
        self._unbound: Collection[Op] = ()
        cut = _with_neighbours(ops, cut)
        scales = {op: known.exact_value(factor_of(op)) for op in presumed}
        self.readings = attrs.evolve(given, scales=scales, shifts=dict(given.shifts), folds={})
        self.emission = Emission(draft, ops, self.readings, cut, fix)
        settled = {*cut, *fix.literal_units, *given.constants, *given.loose}
        live = [op for op in ops if op not in settled]
        self.products = products(live)
        unread = (op for product in self.products for op in product if op not in presumed)
        fixed = (op for op in unread if factor_of(op).fixed)
        self.literals = [op for op in fixed if not is_named_as_count(factor_of(op))]
        self.unmet: Equation | None = None
        self._read_scales()
        self._read_shifts(live)
        changed = len(scales) > len(presumed) or bool(self.readings.shifts)
        self.rounds = 0
        """How often the graph was solved."""
        while True:
            self.rounds += 1
            if changed:
                self.emission = Emission(draft, ops, self.readings, cut, fix)
            budget.spend(len(ops))
            self.result: Result = verify_graph(self.emission.graph, limits, budget)
            # An offset conversion that is part of a conflict was not needed after all.
            shifts = self.readings.shifts
            wrong = [op for op in self.core_ops() if op in shifts and not self._is_sure(op)]
            if not wrong or _refuses(self.faulty_op(), wrong[-1]):
                break
            del shifts[wrong[-1]]
            if self.rounds > _MOST_SINGLE_ROUNDS:  # A helper that is followed often has many.
                for op in [op for op in shifts if op.site.place() == wrong[-1].site.place()]:
                    del shifts[op]
            changed = True
        if self.result and not (cut or presumed or given.loose) and fix is NO_FIX:
            self._read_unconstrained()

    def core_ops(self) -> list[Op]:
        """Return the ops behind a conflict's core, in graph order."""
        return [self.emission.op_of[member.value_id] for member in self.result.constraints]

    def faulty_op(self) -> Op:
        """Return the last operation of a conflict's core."""
        assert self.result.conflict is not None
        return self.emission.op_of[self.result.conflict.fault.step.node.output]

    def with_fix(self, fix: Fix, cut: Collection[Op]) -> "LiteralInference":
        """Infer the literals afresh, for the computation with this change made."""
        return LiteralInference(
            self.draft, self.ops, cut, self._limits, self._budget, self.given, fix=fix
        )

    def units(self) -> dict[Op, Unit]:
        """Return the unit of each op. The inference must have verified."""
        return {op: self.result.units[value_id] for op, value_id in self.emission.id_of.items()}

    def partial_unit(self, op: Op) -> Unit | None:
        return self.result.partial_units.get(self.emission.id_of.get(op, ""))

    def declared_offsets(self) -> dict[Op, Shift]:
        """Return the core's sums with a constant that is declared as 273.15 K, read as offsets."""
        shifts = {}
        for op in (it for it in self.core_ops() if it.operation in ("add", "subtract")):
            for at in (0, 1) if op.operation == "add" else (1,):
                if _is_ice_point(original(op.operands[at])):
                    offset = known.offset(_ICE_POINT if op.operation == "add" else -_ICE_POINT)
                    assert offset is not None
                    shifts[op] = Shift(offset[0], op.operands[1 - at], self._namer.name(offset[1]))
        return shifts

    def with_missing_conversion(self) -> "LiteralInference | None":
        """Return the conflict read anew, if one operand converts rightly and another fails to.

        In `km * 1000 + other_km`, the 1000 is not at fault, though no reading makes use of it.
        """
        if self.unmet is None or any(
            it.aspect is Aspect.DIMENSION for it in self.result.constraints
        ):
            return None
        sources = set(behind([self.faulty_op()]))
        presumed = {op for group in self._groups for op in group if factor_of(op).fixed}
        if not (presumed := (presumed & sources) - self.readings.scales.keys()):
            return None
        try:
            other = self._again(presumed)
        except UndecidedError:
            return None
        if other.result.status is not Status.CONFLICT:
            return None
        operands, declared = other.faulty_op().operands, {op.unit for op in self.ops}
        units = [other.partial_unit(op) for op in operands if presumed.intersection(behind([op]))]
        is_usual = all(unit and (unit.scale == UNSCALED or unit in declared) for unit in units)
        return other if units and operands[1:] and is_usual else None

    def _read_scales(self) -> None:
        if not self.literals:
            return
        index = {op: at for at, op in enumerate(self.literals)}
        groups = [group for group in self._groups if group[0] in index]
        constants = [self._value_of[self.emission.constant_of[op]] for op in self.literals]
        special = {op: known.DEGREE**-1 for op in index if self._gives_degrees_of_period(op)}
        special.update(circle_conversions(self.ops))
        conversions = Conversions(
            list(map(factor_of, self.literals)),
            [tuple(index[op] for op in group if op in index) for group in groups],
            {index[op]: scale for op, scale in special.items() if op in index},
            list(equations(self._problem, constants, self._budget)),
            self._budget,
        )
        if conversions.unmet is None:
            conversions.add_optional(
                index[group[0]] for group in groups if self._is_degree_change(group)
            )
        self.unmet = conversions.unmet
        self._unbound = {op for op, at in index.items() if conversions.is_unbound(at)}
        for at, exact in conversions.exact.items():
            op = self.literals[at]
            self.readings.scales[op] = exact
            if fold := known.fold_of(factor_of(op), exact):
                self.readings.folds[op] = fold

    def _gives_degrees_of_period(self, op: Op) -> bool:
        """Return whether it is the 360 of `360 * t / period`, `360 / period` or `360 * hertz`.

        `degrees / 360 * period` goes the other way.
        """
        if factor_of(op).size not in known.TURNS:
            return False
        if factor_of(op).divides:
            return factor_of(op).size == 360 and op in self._multiplied_by_time
        operand = original(op.operands[0])
        if operand.operation == "divide" or (operand.operation, operand.attribute) == (
            "power",
            "-1",
        ):
            return all(self._dimension_of(it) == TIME for it in operand.operands)
        is_share = self._dimension_of(operand) == TIME and op in self._divided_by_time
        return is_share or known.is_hertz(operand.unit)

    @functools.cached_property
    def _divided_by_time(self) -> set[Op]:
        quotients = (op.operands for op in self.ops if op.operation == "divide")
        return {top for top, bottom in quotients if self._dimension_of(bottom) == TIME}

    @functools.cached_property
    def _multiplied_by_time(self) -> set[Op]:
        products = (op for op in self.ops if op.operation in ("multiply", "scale"))
        return {it for op in products if self._dimension_of(op) == TIME for it in op.operands}

    def _read_unconstrained(self) -> None:
        options = []
        for product in self.products:
            free = [op for op in product if op in self._unbound]
            if likely := [op for group in conversion_groups(free) for op in group]:
                parts = [op for op in free if known.familiar(factor_of(op).size)]
                options.append([likely, parts] if parts != likely else [likely])
        if not options:
            return
        first = self.readings, self.emission, self.result

        def units_with(chosen: list[Op]) -> dict[Op, Unit] | None:
            scales = first[0].scales | {op: known.exact_value(factor_of(op)) for op in chosen}
            self.readings = attrs.evolve(first[0], scales=scales)
            self.emission = Emission(self.draft, self.ops, self.readings, ())
            self._budget.spend(len(self.ops))
            self.result = verify_graph(self.emission.graph, self._limits, self._budget)
            return self.units() if self.result.status is Status.VERIFIED else None

        if not choose_conversions(self.ops, options, self.units(), units_with):
            self.readings, self.emission, self.result = first

    def _is_sure(self, op: Op) -> bool:
        """Return whether an offset converts, whatever follows. A 32 does so only before a 5/9."""
        shift = self.readings.shifts[op]
        if not _fits_its_operand(shift):
            return False
        return abs(shift.added) >= known.LARGEST_CHANGE or op in self._rescaled_degrees

    @functools.cached_property
    def _rescaled_degrees(self) -> set[Op]:
        """Return the factors of each product that also has a 5/9 or a 9/5."""
        pending, found = [it[0] for it in self._groups if _is_fahrenheit(it)], set[Op]()
        for op in pending:
            new = set(map(original, op.operands)) - found
            found |= new
            pending += (it for it in new if it.operation in _MULTIPLYING)
        return found

    def _is_degree_change(self, group: tuple[Op, ...]) -> bool:
        """Return whether these scale a temperature by 9/5, which converts whatever follows."""
        return _is_fahrenheit(group) and self._is_temperature(group[-1])

    def _read_shifts(self, ops: Sequence[Op]) -> None:
        """Read each literal such as 273.15 as an offset. A conflict may undo that later."""
        for op in ops:
            constant, number = addition(op) or (op, 0)
            if not (shift := known.offset(number)) or not self._is_temperature(op):
                continue
            operand = op.operands[constant is op.operands[0]]
            if op.operation == "add" or operand is op.operands[0]:
                self.readings.shifts[op] = Shift(shift[0], operand, self._namer.name(shift[1]))

    def _is_temperature(self, op: Op) -> bool:
        return self._dimension_of(op) == TEMPERATURE

    def _dimension_of(self, op: Op) -> Dimension | None:
        row = self._dimensions.value(self._value_of[self.emission.id_of[op]])
        return None if row is None else as_dimension(row)

    @functools.cached_property
    def _groups(self) -> list[tuple[Op, ...]]:
        return [group for product in self.products for group in conversion_groups(product)]

    @functools.cached_property
    def _namer(self) -> Namer:
        return Namer(self.draft.registry)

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
    """Solve for the dimensions, leaving out each equation that contradicts those before it."""
    system = System(budget)
    for value, unit in problem.declared.items():
        if value != undeclared:
            system.add({value: -1, **constants_of(unit, Aspect.DIMENSION)}, 0)
    for step in problem.steps:
        for row in rows_of(step, Aspect.DIMENSION):
            system.add(row, 0)
    system.settle()
    return system


def is_offset(number: float) -> bool:
    """Return whether adding or subtracting this number converts between temperature scales."""
    return known.offset(number) is not None
