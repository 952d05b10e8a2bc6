"""Choosing the rule for a call into polars or xarray, by the kind of object that it is made on."""

from collections.abc import Sequence

from unitsentinel.frontends.python.domain.values import (
    Columns,
    Method,
    Partial,
    Span,
    Value,
    is_inferred,
)
from unitsentinel.frontends.python.library import (
    polars_expressions,
    polars_frames,
    polars_series,
    xarray_building,
    xarray_reductions,
    xarray_selection,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.xarray_arguments import with_common_options
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.arrays import library_at
from unitsentinel.frontends.python.semantics.coordinates import is_dataset
from unitsentinel.frontends.python.semantics.frames import Arguments, Run
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.frontends.python.semantics.steps import GROUPS, is_expression, step_of
from unitsentinel.frontends.python.semantics.unmodelled import reachable
from unitsentinel.ir.values import Op

_XARRAY = (xarray_building, xarray_reductions, xarray_selection)
_POLARS_GROUPS = (".group_by", ".group_by_dynamic")
_TAKING_EXPRESSIONS = (".select", ".with_columns", ".filter", ".sort", ".group_by")


def _slice(call: Call) -> Value:
    if len(call.args) == 1:
        return Span(None, call.take(), None)
    return Span(call.take(), call.take(), call.take())


FUNCTIONS: dict[str, Rule] = {
    "builtins.slice": _slice,
    **dict.fromkeys(polars_expressions.BUILDERS, polars_expressions.built),
    **{name: polars_frames.owned(it) for name, it in polars_frames.FUNCTIONS.items()},
    **{name: with_common_options(it) for part in _XARRAY for name, it in part.FUNCTIONS.items()},
}
XARRAY_METHODS: dict[str, Rule] = {
    name: with_common_options(it) for part in _XARRAY for name, it in part.METHODS.items()
}


def function_rule(name: str, args: Sequence[Value]) -> Rule | None:
    if name.startswith(("numpy.", "builtins.abs")) and any(map(is_expression, args)):
        return polars_expressions.built
    return FUNCTIONS.get(name)


def method_rule(run: Run, method: Method, arguments: Arguments, site: At) -> Rule | None:
    receiver, name = method.receiver, f".{method.name}"
    if isinstance(receiver, Partial):
        return _of_deferred(receiver, name)
    if isinstance(receiver, Method) and is_expression(receiver.receiver):
        is_followed = receiver.name in polars_expressions.ACCESSORS
        return polars_expressions.accessed(receiver) if is_followed else None
    library, content = library_at(run, receiver, site), run.heap.content(receiver, site)
    if not library and name in _TAKING_EXPRESSIONS and isinstance(content, Op | Columns):
        is_polars = any(map(is_expression, reachable(run, arguments.values, site)))
        library = "polars" if is_polars else ""
    if isinstance(content, Columns) and not (
        is_dataset(content) if library == "xarray" else is_table(content)
    ):
        return None
    if library == "xarray":
        return XARRAY_METHODS.get(name)
    if library != "polars":
        return None
    of_table, of_series = polars_frames.METHODS.get(name), polars_series.METHODS.get(name)
    if isinstance(content, Columns):
        rule = of_table
    else:
        # One unit may be declared for all the columns of a table.
        may_be_table = is_inferred(content) or name in _TAKING_EXPRESSIONS
        rule = (of_table or of_series) if may_be_table else (of_series or of_table)
    return rule and polars_frames.owned(rule)


def converted(call: Call, value: Value, library: str) -> Value:
    """Return an argument as another library's function takes it, without its labels."""
    if isinstance(value, Op) and value.library in ("polars", "xarray") and not is_inferred(value):
        view = call.draft.copy(value, call.site)
        view.library = library
        return call.snapshot.alias(view, value)
    if not isinstance(value, Columns) or is_dataset(value):
        return value
    new = value.map(lambda it: converted(call, it, library))
    return value if new.items == value.items else new


def _of_deferred(receiver: Partial, name: str) -> Rule | None:
    if is_expression(receiver):
        return None if name == ".pipe" else polars_expressions.built
    if (groups := step_of(GROUPS, receiver)) is None:
        return None
    if groups.name in _POLARS_GROUPS:
        rule = polars_frames.GROUP_METHODS.get(name)
        return rule and polars_frames.owned(rule)
    rule = xarray_reductions.GROUP_METHODS.get(name)
    return rule and with_common_options(rule)
