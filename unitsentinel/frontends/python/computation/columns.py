"""The methods that work across the rows of a column: statistics, windows, filters and sorts."""

from collections.abc import Mapping, Sequence

from unitsentinel.frontends.python.computation.pointwise import bound
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Constant, Expr, Expressions, Form, Sort

STATISTICS = ("mean", "median", "sum", "min", "max", "std", "var")
ROW_METHODS = frozenset(
    "dropna drop_duplicates sort_values sort_index head tail nlargest nsmallest query".split()
)
"""They pick and order the rows, and change no number."""
_DEFAULTS: dict[str, dict[str, Constant]] = {
    **{it: {"periods": 1} for it in ("shift", "diff", "pct_change")},
    **{it: {"n": 5} for it in ("head", "tail", "nlargest", "nsmallest")},
    "rolling": {"window": ..., "min_periods": None, "center": False},
    "expanding": {"min_periods": 1},
    "quantile": {"q": 0.5, "interpolation": "linear"},
    "groupby": {"by": ...},
    "transform": {"func": ...},
}
"""The first parameters of some methods of pandas, so that `shift()` is `shift(periods=1)`."""
_WINDOWS = ("rolling", "expanding", "ewm", "groupby")
_BY_ROW = frozenset(
    "shift diff pct_change cumsum cummax cummin cumprod rank ffill bfill interpolate".split()
)
_SCALING = frozenset(
    """
    mean median sum min max std sem quantile shift diff cumsum cummax cummin ffill bfill interpolate
    rolling expanding ewm groupby transform
    """.split()
)
"""Twice the numbers give twice the result, unless an option holds one of those numbers."""
_SAFE_OPTIONS = frozenset(
    "periods window min_periods center q ddof span alpha halflife com adjust by func limit".split()
)
ALL_ROWS = "the values of all rows"


def options(name: str, positional: Sequence[Expr], keywords: Mapping[str, Expr]) -> dict[str, Expr]:
    """Return the arguments of a method of pandas by name, less those that are its defaults."""
    defaults = _DEFAULTS.get(name, {})
    names = [*defaults, *(f"argument {at + 1}" for at in range(len(defaults), len(positional)))]
    given = dict(zip(names, positional, strict=False)) | dict(keywords)
    return {
        key: it
        for key, it in given.items()
        if not (it.known and key in defaults and it.known.value == defaults[key])
    }


def statistic(
    make: Expressions,
    name: str,
    value: Expr,
    keywords: Mapping[str, Expr],
    site: At,
    *,
    is_numpy: bool,
) -> Expr | None:
    """Return one of `STATISTICS` over all rows. pandas and numpy have other defaults for them."""
    plain = name.removeprefix("nan")
    given = bound("ddof skipna" if plain in ("std", "var") else "skipna", (), keywords)
    if given is None or plain not in STATISTICS or value.form not in (Form.SERIES, Form.ARRAY):
        return None
    is_pandas = value.form is Form.SERIES
    # numpy hands most of these to a column's own method.
    skips = plain != name or (is_pandas and not (is_numpy and plain == "median"))
    operands = [make.held(value, ALL_ROWS), given.get("skipna", make.constant(skips, site))]
    if plain in ("std", "var"):
        operands.append(given.get("ddof", make.constant(int(is_pandas and not is_numpy), site)))
    names = ("skipna", "ddof")[: len(operands) - 1]
    detail = ("std" if plain == "var" else plain, *names)
    result = make.new("linear", operands, site, detail, Form.BROADCAST, Sort.NUMBER)
    result.is_float = value.is_float or plain in ("mean", "std", "var")
    return make.each("multiply", (result, result), site) if plain == "var" else result


def across_rows(
    make: Expressions, value: Expr, name: str, given: Mapping[str, Expr], site: At
) -> Expr | None:
    """Return a method of a column or of its windows that gives a result for each of its rows."""
    is_window = value.form is Form.WINDOW
    is_grouped = is_window and value.detail[:1] == ("groupby",)
    is_column = value.form is Form.SERIES
    is_by_row = (is_column or is_grouped) and (name in _BY_ROW or name == "transform")
    is_summed_up = (
        is_window and not is_grouped and name in (*STATISTICS, "quantile", "count", "skew")
    )
    if not (is_by_row or is_summed_up or (is_column and name in _WINDOWS)):
        return None
    form = Form.WINDOW if name in _WINDOWS else Form.SERIES
    result = make.call(
        name, (value,), site, given, form, Sort.NUMBER if name == "rank" else value.sort
    )
    result.rows = value.rows
    function = given["func"].text if "func" in given else "sum"
    if name in _SCALING and given.keys() <= _SAFE_OPTIONS and function in _SCALING:
        result.operation = "linear"
    if result.sort is Sort.FLAG:
        result.sort = Sort.OTHER
    return result
