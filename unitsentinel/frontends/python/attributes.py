"""Attributes of modules, objects, arrays and tables."""

from unitsentinel.frontends.python import classes, labels
from unitsentinel.frontends.python.frames import Frame, Run, no_rule
from unitsentinel.frontends.python.names import meaning
from unitsentinel.frontends.python.objects import (
    INDEX,
    Duration,
    Indexer,
    Instance,
    Super,
    Text,
    some,
)
from unitsentinel.frontends.python.scopes import Definition, External, Scope, member
from unitsentinel.frontends.python.source import At
from unitsentinel.ir.arithmetic import COUNT
from unitsentinel.ir.values import REST, Columns, Layout, Number, Op, Unknown, Value

_COUNTS = ("size", "ndim", "indices", "empty")
_LABELS = ("dtype", "device", "name", "requires_grad", "is_cuda")
_SAME = ("values", "data", "real", "imag", "array")
_DURATIONS = {"days": "day", "seconds": "s", "microseconds": "us"}


def attribute(frame: Frame, holder: Value, name: str, site: At) -> Value:
    run = frame.run
    if isinstance(holder, External | Scope):
        return meaning(run, member(holder, name), site)
    if isinstance(holder, Instance | Definition | Super):
        return classes.attribute(frame, holder, name, site)
    if isinstance(holder, Columns) and name in holder.names:
        return holder.items[holder.names.index(name)]
    if found := _of_table(run, holder, name, site) or _of_time(run, holder, name, site):
        return found
    if name in ("shape", *_COUNTS):
        return some(count(run, site)) if name == "shape" else count(run, site)
    if holder is None or isinstance(holder, Unknown):
        return holder
    return (
        _of_array(run, holder, name, site)
        if isinstance(holder, Op | Number | Columns)
        else no_rule(site)
    )


def _of_table(run: Run, holder: Value, name: str, site: At) -> Value:
    if name == INDEX and (isinstance(holder, Op) or labels.is_table(holder)):
        return labels.index_values(run, holder, site)
    if not (isinstance(holder, Columns) and holder.layout is Layout.NAMED):
        return None
    if name in holder.items and name not in (*_COUNTS, *_SAME):
        return holder.items[name]
    if name != "columns":
        return None
    is_known = not holder.is_open and REST not in holder.items
    return Columns.of(Layout.SEQUENCE, map(Text, holder.items)) if is_known else some(Text())


def _of_time(run: Run, holder: Value, name: str, site: At) -> Value:
    if name == "dt" and isinstance(holder, Duration | Text):
        return holder
    if name in _DURATIONS and isinstance(holder, Duration | Text):
        return run.draft.constant(site.text(), run.draft.registry.unit(_DURATIONS[name]), site)
    return None


def _of_array(run: Run, holder: Value, name: str, site: At) -> Value:
    if name in _LABELS:
        return Text()
    if name in ("loc", "iloc", "at", "iat"):
        return Indexer(holder, name)
    if name in ("T", "mT"):
        return transposed(holder, site)
    if name == "flat":
        return run.table.uniform(holder, site)
    if name in _SAME:
        return as_array(holder, site)
    return Unknown(f"`{site.text()}` has no declared unit", site)


def count(run: Run, site: At) -> Op:
    return run.draft.constant(COUNT, run.draft.one, site)


def as_array(value: Value, site: At) -> Value:
    if not isinstance(value, Columns) or value.layout not in (Layout.NAMED, Layout.SEQUENCE):
        return value
    if value.is_open:
        reason = f"the order of the columns in `{site.text()}` is not declared; select them by name"
        return Unknown(reason, site)
    if REST in value.items:
        inner = as_array(value.items[REST], site)
        return Columns(Layout.LAST, inner.items, True) if isinstance(inner, Columns) else inner
    if value.layout is Layout.NAMED:
        return Columns.of(Layout.LAST, value.items.values(), value.has_rows)
    return Columns(Layout.LOOSE, {key: as_array(it, site) for key, it in value.items.items()})


def transposed(value: Value, site: At) -> Value:
    if not isinstance(value, Columns):
        return value
    if value.layout is Layout.NAMED:
        return no_rule(site)
    rows = value.positions or [None]
    if value.layout is Layout.LOOSE and all(getattr(it, "scalar", False) for it in rows):
        return value
    if all(isinstance(it, Columns) and it.positions for it in rows):
        if len({len(it.items) for it in rows}) > 1:
            return no_rule(site)
        return Columns.of(
            Layout.LOOSE,
            (
                Columns.of(Layout.LOOSE, it)
                for it in zip(*(row.positions for row in rows), strict=True)
            ),
        )
    return Columns(Layout.FIRST if value.layout is Layout.LAST else Layout.LAST, value.items, True)
