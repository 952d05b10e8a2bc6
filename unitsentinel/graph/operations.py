"""The table of operations. A new one is a row here and a row in the independent re-check."""

import enum

import attrs

MANY = 1_000_000


class Rule(enum.Enum):
    """How an operation relates the units of its operands and its result."""

    SAME = enum.auto()
    """Operands and result have one unit."""
    COMPARE = enum.auto()
    """Operands have one unit, and the result is a plain number."""
    SELECT = enum.auto()
    """The first operand is a plain number. The others and the result have one unit."""
    SUM = enum.auto()
    """One dimension and scale throughout. The weights decide the kind of temperature."""
    TOTAL = enum.auto()
    """One dimension and scale throughout, and no absolute temperature."""
    SPREAD = enum.auto()
    """One dimension and scale throughout. The result is no absolute temperature."""
    PRODUCT = enum.auto()
    """Exponents combine, as the weights say."""
    PLAIN = enum.auto()
    """Operands and result are plain numbers."""
    CONVERT = enum.auto()
    """The result is the target unit. The operand has its dimension and kind."""
    RESCALE = enum.auto()
    """The numbers are multiplied by a factor, so the unit is that much smaller."""
    SHIFT = enum.auto()
    """A number is added to an absolute temperature, which moves its zero."""
    FREE = enum.auto()
    """Nothing ties the result to the operands."""


@attrs.frozen
class Operation:
    rule: Rule
    fewest: int
    most: int
    action: str
    """Completes "cannot …". `{0}`, `{1}` and `{all}` are operands; `{it}` is the attribute."""
    formula: str = "{op}({all})"
    """How to write an unnamed result in a message."""
    attribute: str | None = None
    weights: tuple[int, ...] = ()
    """The coefficients of a sum or the exponents of a product, unless the attribute has them."""
    needs_true_zero: bool = False
    """Whether the operation means nothing on a scale with an offset, such as °C."""


def _product(action: str, formula: str, *weights: int, attribute: str | None = None) -> Operation:
    count = len(weights) or 1
    return Operation(Rule.PRODUCT, count, count, action, formula, attribute, weights, True)


OPERATIONS = {
    "identity": Operation(Rule.SAME, 1, 1, "copy {0}", "{0}"),
    "minimum": Operation(Rule.SAME, 1, MANY, "take the minimum of {all}"),
    "maximum": Operation(Rule.SAME, 1, MANY, "take the maximum of {all}"),
    "add": Operation(Rule.SUM, 2, 2, "add {1} to {0}", "{0} + {1}", weights=(1, 1)),
    "subtract": Operation(Rule.SUM, 2, 2, "subtract {1} from {0}", "{0} - {1}", weights=(1, -1)),
    "multiply": _product("multiply {0} by {1}", "{0}*{1}", 1, 1),
    "matmul": _product("multiply {0} by {1}", "{0} @ {1}", 1, 1),
    "divide": _product("divide {0} by {1}", "{0}/{1}", 1, -1),
    "power": _product("raise {0} to the power {it}", "{0}**{it}", attribute="exponent"),
    "exp": Operation(Rule.PLAIN, 1, 1, "take exp of {0}"),
    "log": Operation(Rule.PLAIN, 1, 1, "take the log of {0}"),
    "sigmoid": Operation(Rule.PLAIN, 1, 1, "take the sigmoid of {0}"),
    "softmax": Operation(Rule.PLAIN, 1, 1, "take the softmax of {0}"),
    "convert": Operation(Rule.CONVERT, 1, 1, "convert {0} to {it}", "{0}.to({it})", "unit"),
    "constant": Operation(Rule.FREE, 0, 0, "use {it}", "{it}", "value"),
    "negate": _product("negate {0}", "-{0}", 1),
    "weighted-sum": Operation(Rule.SUM, 1, MANY, "add {all}", attribute="weights"),
    "sum": Operation(Rule.TOTAL, 1, 1, "sum {0}"),
    "mean": Operation(Rule.SAME, 1, MANY, "take the mean of {all}"),
    "median": Operation(Rule.SAME, 1, MANY, "take the median of {all}"),
    "std": Operation(Rule.SPREAD, 1, 1, "take the standard deviation of {0}"),
    "range": Operation(Rule.SPREAD, 1, 1, "take the range of {0}"),
    "diff": Operation(Rule.SPREAD, 1, 1, "take differences of {0}"),
    "round": Operation(Rule.SAME, 1, 1, "round {0}"),
    "floor": Operation(Rule.SAME, 1, 1, "round {0} down"),
    "ceil": Operation(Rule.SAME, 1, 1, "round {0} up"),
    "abs": Operation(Rule.SAME, 1, 1, "take the magnitude of {0}", needs_true_zero=True),
    "hypot": Operation(Rule.SAME, 1, MANY, "take the norm of {all}", needs_true_zero=True),
    "remainder": Operation(Rule.SAME, 2, 2, "take {0} modulo {1}", needs_true_zero=True),
    "sign": Operation(Rule.COMPARE, 1, 1, "take the sign of {0}", needs_true_zero=True),
    "atan2": Operation(Rule.COMPARE, 2, 2, "take atan2 of {all}", needs_true_zero=True),
    "compare": Operation(Rule.COMPARE, 2, 2, "compare {0} with {1}", "{0} {it} {1}", "relation"),
    "equate": Operation(Rule.SAME, 2, MANY, "equate {all}"),
    "select": Operation(Rule.SELECT, 2, 3, "choose between {all}"),
    "function": Operation(Rule.PLAIN, 1, MANY, "take {it} of {all}", "{it}({all})", "name"),
    "rescale": Operation(Rule.RESCALE, 1, 1, "convert {0} by {it}", "{0}*{it}", "factor"),
    "shift": Operation(Rule.SHIFT, 1, 1, "convert {0} by adding {it}", "{0} + {it}", "offset"),
    "assume": Operation(Rule.FREE, 0, 1, "assume a unit", "assume({all})"),
    "call": Operation(Rule.FREE, 0, MANY, "call {it}", "{it}({all})", "name"),
    "column": Operation(Rule.SAME, 1, 1, "take column {it} of {0}", "{0}[{it}]", "index"),
    "scaler": Operation(Rule.FREE, 1, 1, "scale {0}", "scaler({0})", "line"),
    "fitted": Operation(Rule.FREE, 0, MANY, "apply {it}", "{it}({all})", "name"),
    "opaque": Operation(Rule.FREE, 0, MANY, "apply {it}", "{it}({all})", "name"),
}

GIVEN = ("assume", "call", "scaler", "fitted")
"""The operations whose result has a unit because it is said to."""

V1_OPERANDS = {
    **dict.fromkeys(("add", "subtract", "multiply", "matmul", "divide", "minimum", "maximum"), 2),
    **dict.fromkeys(("identity", "power", "exp", "log", "sigmoid", "softmax", "convert"), 1),
}
"""The operations of `unitsentinel.graph/v1`, and how many operands each takes there."""

RELATIONS = ("<", "<=", "==", "!=", ">=", ">")
