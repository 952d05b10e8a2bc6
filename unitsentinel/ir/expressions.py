"""What a function computes, as expressions that keep every value, option and branch.

An `Op` keeps only what matters to units, so that many computations share one. Two equal
expressions give the same numbers: whatever has no rule here stays a call with all its arguments.
"""

from __future__ import annotations

import contextlib
import enum
import math
import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from types import EllipsisType
from typing import NamedTuple, TypeAlias

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.ir.values import Site

Key: TypeAlias = str | int
Path: TypeAlias = tuple[Key, ...]
"""An input or an output. `df["speed"]` and `df.speed` are both `("df", "speed")`."""
Constant: TypeAlias = int | float | complex | str | bytes | EllipsisType | None

_KEEPING_TYPE = frozenset("add subtract multiply negate power abs minimum maximum choose".split())
_GIVING_FLOATS = frozenset("divide exp log log2 log10 sin cos tan tanh total_seconds".split())
_TYPED = ("full", "full_like", "zeros_like", "ones_like", "empty_like", "array", "astype()", "[]=")
"""Even a single number shows its type in what these give. An array does in any call."""
_LARGEST_FOLDED = 1e100
_FOLDS: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negate": operator.neg,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "power": math.pow,
    "less": operator.lt,
    "less_equal": operator.le,
    "minimum": min,
    "maximum": max,
    "abs": abs,
    "trunc": math.trunc,
    **{it: getattr(math, it) for it in "floor ceil log log2 log10 exp sin cos tan".split()},
}


class Form(enum.Enum):
    """What kind of object holds the numbers. One method may do different things on each."""

    SCALAR = "a single value"
    BROADCAST = "a number of numpy's"
    """It may also be an array, if a constant that is not seen has gone into it."""
    ARRAY = "a numpy array"
    TENSOR = "a tensor"
    SERIES = "a pandas column"
    WINDOW = "windows or groups of a column"
    SEQUENCE = "a list"
    UNKNOWN = "a value of another type"


class Sort(enum.Enum):
    NUMBER = enum.auto()
    FLAG = enum.auto()
    OTHER = enum.auto()
    """Text, a time or anything else, so that `+` may not commute."""


class Known(NamedTuple):
    value: Constant


@attrs.define(eq=False, repr=False)
class Expr:
    """One value. Its `operation` is one of these.

    - `input` and `constant`, whose `detail` is a path or the constant's text;
    - an operation on each entry: arithmetic, `less`, `equal`, `not`, `and`, `or`, `missing`,
      `choose`, or a function such as `sin` or `hour`;
    - `same`, which changes only the form, the place or the assumptions;
    - `call`, which has no rule, and `linear`, a call that scales with its first operand;
    - `held`, an operand of a call together with its form and its rows;
    - `unfollowed`, the result of code that is known only by its digest;
    - `varying`, which may differ from one run to the next.
    """

    operation: str
    operands: tuple[Expr, ...]
    site: Site
    detail: Path = ()
    form: Form = Form.SCALAR
    sort: Sort = Sort.NUMBER
    rows: Expr | None = None
    """Which rows it has, in which order. None stands for those of the inputs."""
    known: Known | None = None
    is_fixed: bool = False
    """Whether it depends on no input."""
    is_float: bool = False
    """Whether it is surely no array of integers, which would cut off what is stored in it."""
    is_cell: bool = False
    """Whether it is one entry of a column, where a missing value is NaN and not None."""
    is_required: bool = False
    """For an input: whether it is a field that a request cannot leave out."""
    assumption: str = ""
    serial: int = 0
    """Expressions of one function that are built alike have the same serial."""

    @property
    def is_single(self) -> bool:
        """Whether it is the same for every row."""
        return self.form in (Form.SCALAR, Form.BROADCAST) or self.is_fixed

    @property
    def number(self) -> float | None:
        value = self.known.value if self.known else None
        return value if isinstance(value, int | float) else None

    @property
    def text(self) -> str | None:
        return self.known.value if self.known and isinstance(self.known.value, str) else None

    @property
    def is_none(self) -> bool:
        return self.known is not None and self.known.value is None

    @property
    def has_one_row(self) -> bool:
        return self.rows is not None and self.rows.operation == "one-row"

    @property
    def original(self) -> Expr:
        """What it is a plain copy of."""
        expr = self
        while expr.operation == "same":
            expr = expr.operands[0]
        return expr


@attrs.frozen
class Computation:
    """The results of one function, by their paths."""

    outputs: Mapping[Path, Expr]
    others: Mapping[Path, Expr]
    """For a table or a dict that passes on entries which the code does not name: their source."""
    orders: Mapping[Path, tuple[tuple[Key, ...], bool]]
    """For each table or dict: its keys in order, and whether that order may count."""
    layouts: Mapping[Path, str]
    """For a result with entries by position, each of which has many values: what it is."""
    defaults: Mapping[Path, Expr]
    """Those of the function's own parameters."""
    site: Site
    is_fed: bool = False
    """Whether its outputs are what it gives to a model, and not what it returns."""
    labelled: Sequence[Path] = ()
    """The inputs that it uses and that have an index of their own, as a table of pandas has."""


def same_rows(left: Expr | None, right: Expr | None) -> bool:
    return (left and left.serial) == (right and right.serial)


def behind(ends: Iterable[Expr], through: Collection[str] | None = None) -> list[Expr]:
    """Return the expressions and all that they are made of, each after its parts.

    With `through`, only the operands of those operations count, and no rows.
    """
    ordered, seen, pending = [], set[Expr](), [(it, False) for it in ends][::-1]
    while pending:
        expr, is_ready = pending.pop()
        if is_ready:
            ordered.append(expr)
        elif expr not in seen:
            seen.add(expr)
            parts = (*expr.operands, expr.rows) if expr.rows else expr.operands
            if through is not None:
                parts = expr.operands if expr.operation in through else ()
            pending += [(expr, True), *((it, False) for it in parts[::-1])]
    return ordered


class Expressions:
    """Makes the expressions of one function."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._serials: dict[tuple[object, ...], int] = {}

    def new(
        self,
        operation: str,
        operands: Sequence[Expr],
        site: Site,
        detail: Path = (),
        form: Form = Form.UNKNOWN,
        sort: Sort = Sort.OTHER,
    ) -> Expr:
        self._budget.spend(1 + len(operands))
        key = operation, detail, *(it.serial for it in operands)
        serial = self._serials.setdefault(key, len(self._serials) + 1)
        is_fixed = operation not in ("input", "varying") and all(it.is_fixed for it in operands)
        return Expr(
            operation, tuple(operands), site, detail, form, sort, is_fixed=is_fixed, serial=serial
        )

    def constant(self, value: Constant, site: Site) -> Expr:
        sort = Sort.NUMBER if isinstance(value, int | float) else Sort.OTHER
        text = hex(value) if type(value) is int else repr(value)
        result = self.new("constant", (), site, (text,), Form.SCALAR, sort)
        result.known, result.sort = Known(value), Sort.FLAG if isinstance(value, bool) else sort
        result.is_float = isinstance(value, float)
        return result

    def same(self, expr: Expr, site: Site, form: Form | None = None, assumption: str = "") -> Expr:
        """Return another object with the same numbers."""
        self._budget.spend(1)
        result = attrs.evolve(expr, operation="same", operands=(expr,), site=site, detail=())
        result.form, result.assumption = form or expr.form, assumption
        return result

    def over(self, expr: Expr, rows: Expr | None, form: Form) -> Expr:
        """Return the same function of each row, for other rows."""
        result = self.same(expr, expr.site, form)
        result.rows, result.known, result.is_fixed = rows, None, False
        return result

    def held(self, expr: Expr, form: str = "") -> Expr:
        """Return an operand with all that a call could tell of it besides its numbers."""
        if expr.is_fixed and expr.form is not Form.ARRAY:
            return expr
        parts = (expr, expr.rows) if expr.rows else (expr,)
        kind = f"{expr.form.value} of truth values" if expr.sort is Sort.FLAG else expr.form.value
        held = self.new("held", parts, expr.site, (form or kind,), expr.form, expr.sort)
        held.is_float = expr.is_float
        return held

    def call(
        self,
        name: str,
        operands: Sequence[Expr],
        site: Site,
        keywords: Mapping[str, Expr] | None = None,
        form: Form = Form.UNKNOWN,
        sort: Sort = Sort.OTHER,
    ) -> Expr:
        """Return the result of a call that has no rule."""
        named = [*(keywords or {}).items()]
        if all(it.known for _, it in named) and "assign" not in name:
            named.sort(key=operator.itemgetter(0))  # Others may be columns, whose order counts.
        given = [*map(self.held, (*operands, *(it for _, it in named)))]
        is_typed = name.rpartition(".")[2] in _TYPED
        typed = [it for it in given if is_typed or (it.form is Form.ARRAY and name != "[]")]
        if any(it.is_float for it in typed):
            name += f" of floats {[it.is_float for it in typed]}"
        return self.new("call", given, site, (name, *(key for key, _ in named)), form, sort)

    def each(
        self, operation: str, operands: Sequence[Expr], site: Site, sort: Sort = Sort.NUMBER
    ) -> Expr:
        """Return an operation on each entry, which is the same for a table and for one sample."""
        many = [it for it in operands if not it.is_single]
        forms, rows = {it.form for it in many}, many[0].rows if many else None
        if not many:
            is_plain = all(it.form is Form.SCALAR for it in operands)
            is_fixed = all(it.is_fixed for it in operands)
            form = Form.SCALAR if is_plain else Form.UNKNOWN if is_fixed else Form.BROADCAST
        elif all(same_rows(it.rows, rows) for it in many) and forms <= {Form.ARRAY, Form.SERIES}:
            form = Form.SERIES if Form.SERIES in forms else Form.ARRAY
        elif len(forms) == 1 and all(same_rows(it.rows, rows) for it in many):
            form = many[0].form
        else:
            # Labels decide which entries of two columns meet, and positions those of an array.
            operands = [self.held(it) if _is_placed(it) else it for it in operands]
            form, rows = Form.UNKNOWN, None
        result = self.new(operation, operands, site, (), form, sort)
        result.rows, result.known = rows, _folded(operation, operands)
        is_mixed = operation in _KEEPING_TYPE and any(it.is_float for it in operands)
        result.is_float = is_mixed or operation in _GIVING_FLOATS
        return result


def _is_placed(expr: Expr) -> bool:
    return not expr.is_single and (expr.rows is not None or expr.form is Form.ARRAY)


def _folded(operation: str, operands: Sequence[Expr]) -> Known | None:
    numbers = [it.number for it in operands]
    if operation in _FOLDS and None not in numbers:
        with contextlib.suppress(ArithmeticError, ValueError, TypeError):
            value = _FOLDS[operation](*numbers)
            return Known(value) if abs(value) < _LARGEST_FOLDED or value in numbers else None
    return None
