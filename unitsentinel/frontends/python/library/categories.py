"""Rules for a column with no declared unit, where a method's argument shows that it holds text."""

from collections.abc import Sequence

from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import Columns, Text, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.frontends.python.semantics.labels import is_passed_on
from unitsentinel.frontends.python.semantics.operators import condition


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
