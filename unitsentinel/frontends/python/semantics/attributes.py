"""Attributes of modules, objects, arrays and tables."""

import ast

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Layout
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.snapshots import Snapshot
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    INDEX,
    NONE,
    Choice,
    Class,
    Columns,
    Duration,
    Function,
    Indexer,
    Instance,
    Method,
    Module,
    Ref,
    Super,
    Text,
    Value,
    has_layout,
    is_inferred,
    key_of,
    sequence,
    some,
)
from unitsentinel.frontends.python.modules.scopes import Assigned, External, member
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import (
    classes,
    coordinates,
    duck_typing,
    enums,
    labels,
    quantities,
    steps,
)
from unitsentinel.frontends.python.semantics.arrays import as_array, count, library_of, transposed
from unitsentinel.frontends.python.semantics.branches import for_each
from unitsentinel.frontends.python.semantics.counts import has_measure
from unitsentinel.frontends.python.semantics.frames import Frame, Label, Run, no_rule
from unitsentinel.frontends.python.semantics.iteration import key_value
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.frontends.python.semantics.names import set_global, value_of
from unitsentinel.frontends.python.semantics.saved_models import models_in, part_of_model
from unitsentinel.frontends.python.semantics.sinks import is_sink
from unitsentinel.frontends.python.semantics.steps import Step
from unitsentinel.frontends.python.semantics.storing import export, set_item, write_array
from unitsentinel.frontends.python.semantics.texts import part_of_path
from unitsentinel.frontends.python.semantics.unmodelled import (
    holds_quantity,
    is_conversion,
    unmodelled_store,
)
from unitsentinel.frontends.python.summaries.ledger import Blind
from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Number, Op, Unknown

_COUNTS = ("size", "ndim", "indices", "empty", "nbytes", "itemsize")
_LABELS = ("dtype", "device", "name", "requires_grad", "is_cuda")
_SAME = ("values", "data", "real", "imag", "array")
_INDEXERS = ("loc", "iloc", "at", "iat")
_SIZES = {"polars": ("height", "width"), "xarray": ("sizes",)}
_DURATIONS = {"days": "day", "seconds": "s", "microseconds": "us", "nanoseconds": "ns"}
_CLOCK = {"hour": "h", "minute": "min", "second": "s", "microsecond": "us", "day": "1"}
_PERIODS = {"hour": 24, "minute": 60, "second": 60}
_ORDINALS = """
    year quarter month dayofyear day_of_year dayofweek day_of_week is_leap_year
    tm_year tm_mon tm_mday tm_yday tm_wday
""".split()
"""These number the parts of a calendar, and are known by name on an object of any type."""


def get_attribute(frame: Frame, holder: Value, name: str, site: At) -> Value:
    run = frame.run
    run.heap.journal.may_raise()
    match holder:
        case External("polars.col"):
            return steps.defer(steps.EXPRESSION, Step(holder.name, [Text(name)], {}, site))
        case External():
            return value_of(run, External(f"{holder.name}.{name}"), site)
        case Module(scope):
            return value_of(run, member(scope, name), site)
        case Class():
            value = classes.get_attribute(frame, holder, name, site)
            return enums.as_member(frame, holder, name, value, site)
        case Instance() | Super():
            return classes.get_attribute(frame, holder, name, site)
        case Choice():
            return for_each(run, holder, lambda it: get_attribute(frame, it, name, site), site)
        case Function() if name.startswith("__"):
            return Text()
        case Text() | Number() if own := enums.own_attribute(frame, holder, name, site):
            return own
        case Text(path=str(path)) if part := part_of_path(path, name):
            return part
        case Ref() if models_in(run, holder, site):
            return part_of_model(run, holder, name, site) or Method(name, holder, site)
    return _of_value(frame, holder, name, site)


def _of_value(frame: Frame, holder: Value, name: str, site: At) -> Value:
    run = frame.run
    content = run.heap.content(holder, site)
    if isinstance(content, Columns) and name in content.names:
        return content.items[content.names.index(name)]
    if name in _INDEXERS and isinstance(content, Op | Number | Columns):
        return Indexer(holder, name)
    if isinstance(content, Columns) and content.is_container and name in content.items:
        return content.items[name]
    value = _of_data(run, holder, name, site)
    if isinstance(value, Method):
        return value
    return duck_typing.own_field(frame, holder, name, site) or value


def _of_data(run: Run, holder: Value, name: str, site: At) -> Value:
    content, snapshot = run.heap.content(holder, site), run.snapshot(site)
    loaded = snapshot.load(holder)
    if name == "coords" and library_of(loaded) == "xarray":
        return Indexer(holder, name)
    if name in _SIZES.get(library_of(loaded), ()):
        size = count(run, site)
        return Columns(Layout.NAMED, {REST: size}) if name == "sizes" else size
    result = _of_labelled(run, snapshot, loaded, name, site) or _of_table(run, loaded, name, site)
    result = result or _of_time(run, loaded, name, site)
    if result is None and name in ("shape", *_COUNTS):
        return some(count(run, site)) if name == "shape" else _count_of(run, content, name, site)
    result = result or _of_array(run, loaded, name, site)
    if result is None:
        return Method(name, holder, site)
    if not snapshot.has_array or isinstance(result, Ref):
        return result
    if name in quantities.MAGNITUDES and isinstance(result, Op) and isinstance(loaded, Op):
        snapshot.alias(result, loaded)
    part = snapshot.shared(result, is_array=snapshot.is_array and not is_table(loaded))
    return export(run, part, site) if name in _SAME else part


def _count_of(run: Run, holder: Value, name: str, site: At) -> Op:
    """The `size` of a parameter with no annotation may as well be a field that holds a length."""
    if not (is_inferred(holder) and name == "size"):
        return count(run, site)
    with run.doubting(Unknown(Reason.MAY_BE_ATTRIBUTE, site)):
        return run.draft.copy(count(run, site), site)


def _of_labelled(run: Run, snapshot: Snapshot, holder: Value, name: str, site: At) -> Value | None:
    """Return a variable or a coordinate of xarray's, or the bare array of a labelled one."""
    if name in _SAME[:2] and isinstance(holder, Op) and holder.library in ("xarray", "pandas"):
        return coordinates.bare(run, snapshot, holder, site)
    if name in (*_COUNTS, *_SAME, *_LABELS):
        return None
    is_variable = coordinates.is_dataset(holder) and name in holder.items
    if is_variable or name in coordinates.of(run, holder, site):
        return coordinates.part(run, snapshot, holder, name, site)
    return None


def _of_table(run: Run, holder: Value, name: str, site: At) -> Value | None:
    if name == INDEX and (isinstance(holder, Op) or is_table(holder)):
        return labels.index_values(run, holder, site)
    if not (isinstance(holder, Columns) and holder.layout is Layout.NAMED):
        return None
    is_own = name in ("T", "columns") and holder.has_rows and holder.roles is None
    if name in holder.items and not (is_own or name in (*_COUNTS, *_SAME)):
        return holder.items[name]
    if name != "columns":
        return None
    is_known = holder.positions is not None
    return sequence(key_value(it, site) for it in holder.items) if is_known else some(Text())


def _of_time(run: Run, holder: Value, name: str, site: At) -> Value | None:
    if name == "dt" and isinstance(holder, Duration | Text):
        return holder
    may_be_date = isinstance(holder, Text | Unknown | Method | Op) and not has_measure(holder)
    is_time = isinstance(holder, Duration | Text) or (may_be_date and _is_time(holder, site))
    if name in _DURATIONS and is_time:
        field = run.draft.constant(site.text(), run.draft.registry.unit(_DURATIONS[name]), site)
        field.scalar = False
        return field
    if (name in _ORDINALS and may_be_date) or (name in _CLOCK and is_time):
        unit = run.draft.registry.unit(_CLOCK.get(name, "1"))
        field = run.draft.constant(site.text(), unit, site)
        field.scalar = False
        field.period = _PERIODS.get(name)
        # Code may as well take the day of the year for a time, or the hour for a plain number.
        with run.doubting(Unknown(Reason.UNDECLARED, site)):
            return run.draft.copy(field, site)
    return None


def _is_time(holder: Value, site: At) -> bool:
    """A difference with a field such as `days` is a duration, and so is pandas' `series.dt`."""
    match site.node:
        case ast.Attribute(ast.BinOp(op=ast.Sub())):
            return True
        case ast.Attribute(
            ast.Attribute(ast.Call() | ast.Subscript() | ast.BinOp() | ast.Attribute(), "dt")
        ):
            return True
    return isinstance(holder, Op) and original(holder).operation == "subtract"


def _of_array(run: Run, holder: Value, name: str, site: At) -> Value | None:
    """None is for what may be a method, or else has no rule."""
    if isinstance(holder, Unknown) or raises([holder]):
        return holder if isinstance(holder, Unknown) else BOTTOM
    if isinstance(holder, Op) and (own := quantities.attribute(run, holder, name, site)):
        return own
    if name == "value" and (isinstance(holder, Number | Text) or getattr(holder, "scalar", False)):
        return enums.value_of_member(holder)
    if not isinstance(holder, Op | Number | Columns) or has_layout(holder, Layout.SEQUENCE):
        return None
    if name in _LABELS:
        is_mask = (
            name == "dtype" and isinstance(holder, Op) and original(holder).operation == "compare"
        )
        return Text("bool" if is_mask else None)
    if name in ("T", "mT"):
        return transposed(holder, site)
    if name == "flat":
        return run.table.uniform(holder, site)
    return as_array(holder, site) if name in _SAME else None


def set_attribute(frame: Frame, holder: Value, name: str, value: Value, site: At) -> Value:
    """Follow `holder.name = value`. `site` is that of the value."""
    run = frame.run
    content = run.heap.content(holder, site)
    if isinstance(holder, Choice):
        for_each(run, holder, lambda it: set_attribute(frame, it, name, value, site), site)
    elif isinstance(holder, Instance):
        classes.set_attribute(frame, holder, name, value, site)
    elif isinstance(holder, Class):
        classes.set_class_attribute(frame, holder.definition, name, value, site)
    elif isinstance(holder, Module) and isinstance(variable := holder.scope.own(name), Assigned):
        set_global(frame, variable, value, site)
    elif isinstance(holder, Ref) and isinstance(content, Op | Columns) and not is_inferred(content):
        _set_on_array(frame, holder, name, value, site)
    elif not (isinstance(holder, External) and is_sink(holder.name)):
        unmodelled_store(run, value, site)
        _store_blindly(run, name, value, site)
    return NONE


def delete_attribute(frame: Frame, holder: Value, name: str, site: At) -> Value:
    """Follow `del holder.name`, after which the class's attribute of that name shows again."""
    run = frame.run
    if isinstance(holder, Choice):
        return for_each(run, holder, lambda it: delete_attribute(frame, it, name, site), site)
    if isinstance(holder, Instance) and classes.is_plain_field(run, holder, name):
        run.heap.write(holder.location, name, classes.class_attribute(run, holder.kind, name), site)
    elif isinstance(holder, Instance) and (deleter := classes.sole_deleter(run, holder, name)):
        frame.call(Function(deleter, holder.closure, holder), [], site)
    elif isinstance(holder, Instance | Class | Module):
        run.count(Unknown(Reason.UNMODELLED_STATEMENT, site))
    return NONE


def _store_blindly(run: Run, name: str, value: Value, site: At) -> None:
    """The object may be of any class. A parameter is accounted for at each call that gives it."""
    if holds_quantity(run, value, site) or is_conversion(value):
        run.upset[None, name] = site
    elif isinstance(value, Number):
        run.upset[Blind.SET_TO_NUMBER.cell(name)] = site
    elif not (value is NONE or is_inferred(run.heap.content(value, site))):
        run.upset[Blind.SET_TO_UNKNOWN.cell(name)] = site


def _set_on_array(frame: Frame, holder: Ref, name: str, value: Value, site: At) -> None:
    run, content = frame.run, frame.run.heap.content(holder, site)
    if name in _SAME[:2] and coordinates.is_array(content):
        snapshot = run.snapshot(site)
        new, known = run.table.flat(snapshot.load(value), site), coordinates.of(run, content, site)
        write_array(run, holder, coordinates.attached(run, snapshot, new, known, site), site)
    elif name == INDEX:
        label = Label(run.load(value, site), None)
        changed = labels.labelled(run, run.load(holder, site), label, site)
        write_array(run, holder, changed, site, replaces_columns=True)
    elif isinstance(content, Columns) and (name in content.items or content.is_container):
        set_item(frame, holder, Text(name), value, site)
    elif name == "columns" and (renamed := _with_headings(frame, content, value, site)):
        run.heap.write(holder.location, CONTENT, renamed, site)
    elif name in (*_SAME, "columns", "flat") or (name == "shape" and isinstance(content, Columns)):
        write_array(run, holder, no_rule(site), site)
        unmodelled_store(run, value, site)
    else:
        unmodelled_store(run, value, site)


def _with_headings(frame: Frame, table: Value, names: Value, site: At) -> Columns | None:
    """Return a table after `table.columns = names`, if the order of its columns is known."""
    given = frame.run.load(names, site)
    if not (is_table(table) and isinstance(given, Columns) and given.layout is Layout.SEQUENCE):
        return None
    columns, keys = table.positions, [it for it in map(key_of, given.positions or ()) if it]
    if (
        not columns
        or INDEX in table.items
        or not len(columns) == len(set(keys)) == len(given.items)
    ):
        return None
    return table.like(dict(zip(keys, columns, strict=True)))
