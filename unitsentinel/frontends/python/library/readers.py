"""The rule for pandas' functions that read a table from a file."""

from unitsentinel.frontends.python.domain.values import Text, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Arguments, Run
from unitsentinel.frontends.python.semantics.headings import unread_table
from unitsentinel.ir.values import Unknown

_READERS = frozenset(
    f"pandas.read_{it}"
    for it in "csv table fwf excel parquet feather orc sql sql_query sql_table stata".split()
)
_GIVING_SEVERAL = ("chunksize", "iterator", "sheet_name")


def as_read(run: Run, callee: str, arguments: Arguments, result: Unknown, site: At) -> Value:
    """What `read_csv` gives is a table, so the columns that are added to it can be followed."""
    if callee not in _READERS:
        return result
    options = (arguments.keywords.get(it) for it in _GIVING_SEVERAL)
    is_one = all(it is None or isinstance(it, Text) for it in options)
    return unread_table(run, site) if is_one else result
