"""Columns whose heading declares their unit, and tables that are read from a file."""

from collections.abc import Iterable, Iterator, Mapping

import attrs

from unitsentinel.diagnostics import messages
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout, Quantity
from unitsentinel.frontends.python.domain.values import (
    CONTENT,
    NONE,
    Columns,
    Indexer,
    Method,
    Ref,
    Text,
    Value,
    is_inferred,
    parts_of,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.arrays import library_at
from unitsentinel.frontends.python.semantics.contracts import declare
from unitsentinel.frontends.python.semantics.declared import assume
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.frontends.python.semantics.labels import is_table, label_of
from unitsentinel.frontends.python.semantics.unmodelled import holds_quantity
from unitsentinel.ir.values import Number, Op, Unknown

_COMPUTING = frozenset(
    """
    add sub subtract mul multiply div divide truediv floordiv pow dot eval diff pct_change prod
    cumprod var std cov corr skew kurt count size nunique apply applymap map transform agg aggregate
    rank select with_columns
    """.split()
)


def unread_table(run: Run, site: At, library: str = "") -> Ref:
    """Return a table of which no column is known yet."""
    rest: dict[Key, Value] = {REST: Unknown(Reason.UNDECLARED_COLUMN, site, library=library)}
    return run.heap.allocate(Columns(Layout.NAMED, rest, True, True), is_array=True)


def reveal(run: Run, holder: Value, named: Iterable[Value], site: At) -> None:
    """Give a table the columns that these indices or arguments name by a heading with a unit."""
    table = holder.holder if isinstance(holder, Indexer) else holder
    if isinstance(table, Ref) and is_table(run.heap.content(table, site)):
        headings = run.interpreter.declarations.headings
        texts = (it for value in named for it in _texts(run, value, site))
        add_columns(run, table, {it: headings.spec(it, site) for it in texts}, site)


def add_columns(run: Run, table: Ref, specs: Mapping[str, Quantity | None], site: At) -> None:
    """Give these units to the columns of a table that have none."""
    content = run.heap.content(table, site)
    if not (is_table(content) and (content.is_open or REST in content.items)):
        return
    new: dict[Key, Value] = {}
    for key, spec in specs.items():
        old = content.items.get(key) or content.items.get(REST)
        if spec and (old is None or _is_as_read(run.heap.content(old, site))):
            start = len(run.draft.ops)
            library = spec.library or library_at(run, table, site) or "pandas"
            own = attrs.evolve(spec, library=library)
            new[key] = assume(run, NONE, own, key, site, messages.DATA_SAYS_SO())
            for op in run.draft.ops[start:]:
                op.optional = True
    if new:
        if label := run.labels and label_of(run, run.load(table, site)):
            columns = (run.heap.content(it, site) for it in new.values())
            run.labels |= {it: label for it in columns if isinstance(it, Op)}
        run.heap.refine(table.location, CONTENT, content.like({**content.items, **new}))


def _is_as_read(content: Value) -> bool:
    """A heading outlasts arithmetic on the whole table, and then says nothing of the unit."""
    return isinstance(content, Unknown) and not content.is_changed


def after_method(run: Run, name: str, result: Value, site: At) -> Value:
    """Mark what an unknown table's method computes, so that its headings are not believed."""
    if _COMPUTING.isdisjoint((name, name.removeprefix("r"))):
        return result
    content = run.heap.content(result, site)
    return attrs.evolve(content, is_changed=True) if isinstance(content, Unknown) else result


def _texts(run: Run, value: Value, site: At) -> Iterator[str]:
    for part in parts_of(value):
        content = run.heap.content(part, site)
        if isinstance(content, Columns) and content.is_container:
            yield from (it for it in content.items if isinstance(it, str))
            yield from (it.value or "" for it in content.items.values() if isinstance(it, Text))
        elif isinstance(content, Text) and content.value:
            yield content.value


def _heading(frame: Frame, index: Value, site: At) -> tuple[str, Quantity | None]:
    last = parts_of(index)[-1]
    text = last.value or "" if isinstance(last, Text) else ""
    return text, frame.run.interpreter.declarations.headings.spec(text, site)


def read_under(frame: Frame, holder: Value, index: Value, value: Value, site: At) -> Value:
    """Return an entry, with the unit of its heading if it has none of its own."""
    heading, spec = _heading(frame, index, site)
    heap = frame.run.heap
    content = heap.content(value, site)
    if spec is None:
        is_column = isinstance(content, Unknown) and content.reason is Reason.UNDECLARED_COLUMN
        return _named_at(frame.run, value, site) if heading and is_column else value
    if _is_as_read(content):
        return assume(frame.run, NONE, spec, heading, site, messages.DATA_SAYS_SO())
    # A number in a dict may be a factor or a limit for that column.
    is_data = isinstance(content, Number) and is_table(heap.content(holder, site))
    return declare(frame, value, spec, heading, site) if is_data or is_inferred(content) else value


def _named_at(run: Run, column: Value, site: At) -> Value:
    """Return the same undeclared column, with messages that point to where it is selected."""
    content = run.heap.content(column, site)
    assert isinstance(content, Unknown)
    named = attrs.evolve(content, site=site)
    if not isinstance(column, Ref):
        return named
    view = run.heap.view([column.location])
    run.heap.refine(view, CONTENT, named)
    return Ref(view)


def stored_under(frame: Frame, holder: Value | None, index: Value, value: Value, site: At) -> Value:
    """Hold what is stored under a heading to its unit. A dict that is written out has no holder."""
    heading, spec = _heading(frame, index, site)
    if spec is None or not isinstance(value, Op | Number | Ref | Unknown | Method):
        return value
    run = frame.run
    is_column = holder is not None and is_table(run.heap.content(holder, site))
    is_text = isinstance(run.heap.content(value, site), Text)
    if is_text or not (is_column or holds_quantity(run, value, site)):
        return value
    return declare(frame, value, spec, heading, site, trusting=True)
