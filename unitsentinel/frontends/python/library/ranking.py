"""Functions that compare or pool the entries of their data, and give no value in its unit.

A list may hold several units until something computes with it. These functions compute with it
though their results do not show that, so they hold its entries to one unit themselves.
"""

from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import Columns, Text, Value, has_layout, integer
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.reductions import crosses
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.frontends.python.semantics.relations import require_agreement
from unitsentinel.frontends.python.semantics.unmodelled import reachable
from unitsentinel.ir.values import Number, Op

_ALONG_AN_AXIS = frozenset(
    """
    argmax argmin argsort nanargmax nanargmin nunique rank idxmax idxmin
    arg_max arg_min arg_sort n_unique
    """.split()
)
_BY_KEYS = frozenset(
    """
    sort_values nlargest nsmallest drop_duplicates duplicated groupby value_counts
    sort unique top_k bottom_k group_by is_duplicated partition topk
    """.split()
)
"""On a table, these compare the entries within each column that their arguments name."""
_OF_SAMPLES = frozenset("corrcoef correlation corr histogram qcut".split())


def check_entries(call: Call) -> None:
    """Require one unit of the entries that a call, whose arguments are loaded, will compare."""
    if not call.args:
        return
    data, *others = call.args
    if call.bare in _ALONG_AN_AXIS and isinstance(data, Op) and data.operation == "negate":
        data.optional = True  # `argsort(-t)` only turns the order round, which °C allows.
    if call.bare in _ALONG_AN_AXIS:
        axis = next(filter(None, (*map(call.keywords.get, ("axis", "dim")), *others)), None)
        compared = [_along(call, data, axis or (Number(-1.0) if call.bare == "argsort" else None))]
    elif call.bare in _BY_KEYS and is_table(data):
        given = reachable(call.run, [*others, *call.keywords.values()], call.site)
        names = [it.value for it in given if isinstance(it, Text) and it.value in data.items]
        compared = [data.items[it] for it in names if it] or [data]
    elif call.bare in _BY_KEYS or call.bare in _OF_SAMPLES:
        compared = [_samples(call, it) for it in call.args[: 2 if call.bare in _OF_SAMPLES else 1]]
    else:
        return
    for value in compared:
        require_agreement(call.run, value, call.site)


def _along(call: Call, data: Value, axis: Value | None) -> Value:
    if not (isinstance(data, Columns) and crosses(data, axis)):
        return data
    is_all = axis is None or data.layout is Layout.NAMED
    return call.flat(data) if is_all else call.table.element(data, call.site)


def _samples(call: Call, data: Value) -> Value:
    """Without rows, the entries are the samples of one variable, unless each is an array."""
    if call.bare == "corrcoef" and has_layout(data, Layout.LAST, Layout.FIRST, Layout.NAMED):
        # Each row is a variable, or with `rowvar=False` each column.
        by_rows = integer(call.keywords.get("rowvar", Number(1.0))) if not call.args[2:] else None
        is_apart = by_rows == int(has_layout(data, Layout.FIRST))
        return data if is_apart else call.flat(data)
    if not isinstance(data, Columns) or data.has_rows:
        return data
    is_joined = data.is_rough or data.may_be_row
    are_single = all(getattr(it, "scalar", isinstance(it, Number)) for it in data.items.values())
    return call.flat(data) if is_joined or are_single else data
