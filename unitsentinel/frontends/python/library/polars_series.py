"""Rules for the methods of polars' series, which its expressions have too."""

from unitsentinel.frontends.python.domain.values import Columns, Text, Value, key_of
from unitsentinel.frontends.python.library import (
    angles,
    arrays,
    changes,
    comparisons,
    elementwise,
    selection,
    times,
)
from unitsentinel.frontends.python.library.call import Call, Rule, by_name
from unitsentinel.frontends.python.library.reductions import reduced
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import relations
from unitsentinel.frontends.python.semantics.counts import require_count
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.values import Number, Op

_NUMERIC_TYPES = ("float", "int", "uint", "decimal")
_COUNTS = ("n", "k", "window_size", "span", "com", "half_life", "min_samples", "limit", "length")
_OPTIONS = """
    descending nulls_last maintain_order reverse keep fraction with_replacement shuffle seed offset
    method ddof quantile interpolation center closed adjust alpha bias ignore_nulls null_behavior
    mapping_strategy index engine
"""


def take_options(call: Call) -> None:
    """Take the remaining arguments. Those that come by position count rows, or have no number."""
    for value in (*call.rest(), *(call.option(it) for it in _COUNTS)):
        require_count(call.run, value, call.at(value))
    call.skip_keywords(_OPTIONS)


def same_rows(call: Call) -> Value:
    """Follow a method that picks, orders or repeats entries."""
    value = call.first()
    take_options(call)
    return value


def _by_others(call: Call) -> Value:
    """Follow a method that picks, orders or groups entries by other columns, in any units."""
    value = call.first()
    call.rest()
    for name in ("by", "order_by", "partition_by"):
        call.option(name)
    take_options(call)
    return value


def shift(call: Call) -> Value:
    value, new = call.first(), call.option("fill_value")
    take_options(call)
    return value if new is None else mixed(call.run, value, new, call.at(value, new))


def fill(call: Call) -> Value:
    value, new = call.first(), call.take("value", "fill_value")
    call.skip()
    call.skip_keywords("strategy limit")
    return value if new is None else mixed(call.run, value, new, call.at(value, new))


def reduce(operation: str) -> Rule:
    """Return the rule for a reduction, or for its running or rolling form."""

    def rule(call: Call) -> Value:
        value = call.first()
        if call.bare.endswith("_by"):
            call.take("by")
        if "weights" in call.keywords:
            return call.unknown()
        take_options(call)
        result = reduced(call, "std" if operation == "var" else operation, value, None)
        return call.binary("power", result, Number(2.0)) if operation == "var" else result

    return rule


def cast(call: Call) -> Value:
    value, kind = call.first(), call.take("dtype", "dtypes")
    call.option("strict")
    kinds = kind.items.values() if isinstance(kind, Columns) else [kind]
    names = [it.name.rpartition(".")[2].lower() if isinstance(it, External) else "" for it in kinds]
    return value if all(it.startswith(_NUMERIC_TYPES) for it in names) else call.unknown()


def _clip(call: Call) -> Value:
    call.args += [call.option(it) or Number(None) for it in ("lower_bound", "upper_bound")][
        len(call.args) - 1 :
    ]
    return elementwise.clip(call)


def _between(call: Call) -> Value:
    value = call.first()
    for bound in (call.take("lower_bound", "other", "element"), call.take("upper_bound")):
        relations.compared(call.run, value, call.flat(bound), "<", call.at(value, bound))
    call.skip()
    call.skip_keywords("closed nulls_equal side descending")
    return call.plain()


def _logarithm(call: Call) -> Value:
    result, base = elementwise.needs_one(call), call.take("base")
    return result if base is None or isinstance(base, Number) else call.unknown()


def _change(call: Call) -> Value:
    value = call.first()
    take_options(call)
    return call.binary("divide", value, value)


def _plain(call: Call) -> Value:
    call.first()
    call.skip()
    call.skip_keywords("ignore_nulls method descending seed reverse nulls_last")
    return call.plain()


def _renamed(call: Call) -> Value:
    value, name = call.first(), call.take("name")
    if not (isinstance(value, Op) and isinstance(name, Text)):
        return call.unknown()
    result = call.draft.copy(value, call.site)
    call.run.headings[result] = key_of(name)
    return result


def _scattered(call: Call) -> Value:
    value, at, new = call.first(), call.take("indices"), call.first("values")
    require_count(call.run, at, call.at(at))
    return mixed(call.run, value, call.flat(new), call.site)


def _cut(call: Call) -> Value:
    value, edges = call.first(), call.take("breaks")
    relations.compared(call.run, value, call.flat(edges), "<", call.at(value, edges))
    call.option("labels")
    call.option("left_closed")
    return Text()


def _mapped(call: Call) -> Value:
    value, function = call.first(), call.take("function")
    call.skip()
    call.skip_keywords("return_dtype skip_nulls returns_scalar is_elementwise")
    return call.invoke(function, [value])


def _reductions(operation: str, name: str, *others: str) -> tuple[Rule, str]:
    names = (name, f"rolling_{name}", f"rolling_{name}_by", *others)
    return reduce(operation), " ".join(f".{it}" for it in names)


METHODS = by_name(
    [
        (
            same_rows,
            """
            .head .tail .limit .slice .sort .reverse .unique .drop_nulls .drop_nans .sample .clone
            .rechunk .first .last .top_k .bottom_k .gather .gather_every .get .forward_fill
            .backward_fill .interpolate .item
            """,
        ),
        (_by_others, ".filter .over .sort_by .interpolate_by"),
        (shift, ".shift"),
        (fill, ".fill_null .fill_nan"),
        _reductions("sum", "sum", "cum_sum"),
        _reductions("mean", "mean", "ewm_mean"),
        _reductions("median", "median", "quantile", "rolling_quantile"),
        _reductions("maximum", "max", "cum_max"),
        _reductions("minimum", "min", "cum_min"),
        _reductions("std", "std", "ewm_std"),
        _reductions("var", "var", "ewm_var"),
        (reduce("diff"), ".diff"),
        (_change, ".pct_change"),
        (selection.substitute, ".replace"),
        (changes.in_place(_scattered), ".scatter"),
        (cast, ".cast"),
        (times.total, " ".join(f".dt{it}" for it in times.TOTALS)),
        (_clip, ".clip"),
        (_between, ".is_between .is_in .search_sorted"),
        (_cut, ".cut"),
        (_mapped, ".map_elements .map_batches"),
        (_renamed, ".alias .rename"),
        (
            _plain,
            """
            .is_null .is_not_null .is_nan .is_not_nan .is_finite .is_infinite .any .all .not_ .rank
            .arg_max .arg_min .arg_sort .n_unique .null_count .is_duplicated .is_empty .cum_count
            """,
        ),
        (arrays.length, ".len .count"),
        (elementwise.same("abs"), ".abs"),
        (elementwise.same("floor"), ".floor"),
        (elementwise.same("ceil"), ".ceil"),
        (elementwise.rounded, ".round"),
        (elementwise.negative, ".neg"),
        (elementwise.to_plain("sign", 1), ".sign"),
        (elementwise.power(1 / 2), ".sqrt"),
        (elementwise.power(1 / 3), ".cbrt"),
        (
            elementwise.needs_one,
            ".exp .log10 .log1p .sin .cos .tan .arcsin .arccos .arctan .sinh .cosh .tanh",
        ),
        (_logarithm, ".log"),
        (angles.angle(angles.TO_RADIANS, "rad"), ".radians"),
        (angles.angle(angles.TO_DEGREES, "deg"), ".degrees"),
        (elementwise.arithmetic("add"), ".add"),
        (elementwise.arithmetic("subtract"), ".sub"),
        (elementwise.arithmetic("multiply"), ".mul .dot"),
        (elementwise.arithmetic("divide"), ".truediv"),
        (elementwise.arithmetic("power"), ".pow"),
        (comparisons.compare("<"), ".lt"),
        (comparisons.compare("<="), ".le"),
        (comparisons.compare(">"), ".gt"),
        (comparisons.compare(">="), ".ge"),
        (comparisons.compare("=="), ".eq"),
        (comparisons.compare("!="), ".ne"),
    ]
)
