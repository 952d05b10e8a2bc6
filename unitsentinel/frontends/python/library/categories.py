"""Rules for a column with no declared unit, such as one of text or of dates."""

from collections.abc import Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import Columns, Method, Text, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.arrays import library_of
from unitsentinel.frontends.python.semantics.frames import Run, no_rule
from unitsentinel.frontends.python.semantics.labels import is_passed_on, is_table
from unitsentinel.frontends.python.semantics.relations import condition
from unitsentinel.ir.values import Unknown

_TESTS = (".isin", ".between", ".isna", ".isnull", ".notna", ".notnull", ".duplicated")


def tested_column(run: Run, receiver: Value, name: str, site: At) -> Unknown | None:
    """Return the column with no declared unit that a method such as `isin` makes a mask from."""
    if name not in _TESTS:
        return None
    if isinstance(receiver, Method):
        # In `trips.van.isin(vans)`, only a column has such a method.
        table = run.heap.content(receiver.receiver, site)
        is_column = is_table(table) and library_of(table) != "polars"
        return Unknown(Reason.UNDECLARED, site, receiver.name) if is_column else None
    if not isinstance(receiver, Unknown) or receiver.library:
        return None
    is_read = receiver.reason is Reason.UNDECLARED_COLUMN
    return receiver if is_read or is_passed_on(receiver) else None


def doubt_numbers(run: Run, bounds: Sequence[Value], site: At) -> None:
    """Withhold a proof if such a column is tested against numbers, as it then may have a unit."""
    if not all(isinstance(run.table.flat(run.load(it, site), site), Text) for it in bounds):
        run.count(no_rule(site))


def of_text_column(
    run: Run, column: Value, name: str, arguments: Sequence[Value], site: At
) -> Value | None:
    """Return the result of `kind.isin(["a", "b"])` or of `kind.map({"a": 2.0})`."""
    if name not in (".isin", ".map") or len(arguments) != 1 or not is_passed_on(column):
        return None
    given = run.load(arguments[0], site)
    if not (isinstance(given, Columns) and given.is_container and given.items):
        return None
    if name == ".isin":
        are_texts = all(isinstance(it, Text) for it in given.items.values())
        return condition(run, site) if are_texts else None
    has_text_keys = given.layout is Layout.NAMED and all(isinstance(it, str) for it in given.items)
    return run.table.flat(given, site) if has_text_keys else None
