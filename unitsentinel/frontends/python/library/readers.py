"""The rule for the functions of pandas and polars that read a table from a file."""

from unitsentinel.frontends.python.domain.values import Columns, Text, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.arrays import library_of
from unitsentinel.frontends.python.semantics.frames import Arguments, Run
from unitsentinel.frontends.python.semantics.headings import unread_table
from unitsentinel.ir.values import Unknown

_READERS = frozenset(
    f"pandas.read_{it}"
    for it in "csv table fwf excel parquet feather orc sql sql_query sql_table stata".split()
) | frozenset(
    f"polars.{verb}_{it}" for verb in ("read", "scan") for it in "csv parquet ipc ndjson".split()
)
_GIVING_SEVERAL = ("chunksize", "iterator", "sheet_name")


def as_read(run: Run, callee: str, arguments: Arguments, result: Unknown, site: At) -> Value:
    """What `read_csv` gives is a table, so the columns that are added to it can be followed."""
    if callee not in _READERS:
        return result
    options = (arguments.keywords.get(it) for it in _GIVING_SEVERAL)
    is_one = all(it is None or isinstance(it, Text) for it in options)
    library = "polars" if callee.startswith("polars.") else ""
    return unread_table(run, site, library) if is_one else result


def may_belie_headings(value: Value) -> bool:
    """In polars, a computed column keeps the name of the first column that it is made from."""
    if not isinstance(value, Columns):
        return False
    if value.is_container:
        return any(map(may_belie_headings, value.items.values()))
    return library_of(value) == "polars" and any(isinstance(it, str) for it in value.items)
