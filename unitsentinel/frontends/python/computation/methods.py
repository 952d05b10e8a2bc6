"""The attributes and methods of values. One with no rule stays a call, as a library's does."""

import functools

import attrs

from unitsentinel.frontends.python.computation import (
    columns,
    containers,
    entries,
    objects,
    pointwise,
    tables,
    times,
)
from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.names import library, value_of
from unitsentinel.frontends.python.computation.numerics import (
    dtype_name,
    overwritten,
    per_entry,
    unlabelled,
)
from unitsentinel.frontends.python.computation.opaque import (
    VARYING,
    after_call,
    change,
    doubt_columns,
    frozen,
    frozen_arguments,
    library_call,
    sharing,
)
from unitsentinel.frontends.python.computation.operators import as_array, is_among, looked_up
from unitsentinel.frontends.python.computation.subscripts import single_value
from unitsentinel.frontends.python.computation.values import (
    COLUMNAR,
    Function,
    Items,
    Library,
    Record,
    Ref,
    Shape,
    UnfollowedError,
    Value,
)
from unitsentinel.frontends.python.fingerprints.changes import is_changing_method
from unitsentinel.frontends.python.modules.scopes import Scope, member
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Form, Sort

_BY_ROW = ("predict", "predict_proba", "decision_function", "transform", "inverse_transform")
_TABLE_ATTRIBUTES = frozenset(
    "T axes attrs columns dtypes empty flags iat iloc at loc ndim plot shape size style".split()
)
_COLUMNS = (Form.SERIES, Form.ARRAY)


def attribute(frame: Frame, holder: Value, name: str, site: At) -> Value:
    content, value = frame.view(holder), None
    if isinstance(content, Library):
        return library(frame, f"{content.name}.{name}", site)
    if isinstance(content, Scope):
        meaning = member(content, name)
        value = value_of(frame, meaning, site) if meaning else None
    elif isinstance(content, Function) and content.definition.is_class:
        value = objects.class_attribute(frame, content.definition, name, None, site)
    elif isinstance(content, Record) and isinstance(holder, Ref):
        value = _of_record(frame, holder, content, name, site)
    elif isinstance(content, Expr):
        value = _of_expression(frame, holder, content, name, site)
    if value is not None:
        return value
    return sharing(
        frame, frame.make.call(f".{name}", (frozen(frame, content, site),), site), [holder]
    )


def _of_record(frame: Frame, holder: Ref, record: Record, name: str, site: At) -> Value | None:
    if record.shape is Shape.OBJECT:
        if name == "__dict__":
            return objects.dumped(frame, holder, is_shared=True)
        return objects.object_attribute(frame, holder, record, name, site)
    if record.shape is Shape.TABLE and name == "index":
        return tables.index_of(frame, record.rows, site) if record.has_rows else None
    if record.shape is Shape.TABLE and name == "values":
        return tables.as_matrix(frame, holder, record)
    is_column = record.shape in (Shape.TABLE, Shape.ROW) and (
        name in record.entries or record.others
    )
    is_own = name in _TABLE_ATTRIBUTES or name in ("name", "values", "index")
    return entries.read(frame, holder, record, name, site) if is_column and not is_own else None


def _of_expression(frame: Frame, holder: Value, value: Expr, name: str, site: At) -> Value | None:
    if value.form is Form.SERIES and name == "values":
        return _view(frame, unlabelled(frame, holder, site), holder)
    if value.form is Form.SERIES and name == "index":
        return tables.index_of(frame, value.rows, site)
    if value.operation == "input" and (*value.detail, name) in frame.reading.measured:
        return _view(
            frame, entries.new_input(frame, (*value.detail, name), Form.UNKNOWN, site), holder
        )
    return times.attribute(frame.make, value, name, site)


def _view(frame: Frame, result: Value | None, source: Value) -> Value | None:
    if isinstance(result, Expr | Ref):
        frame.memory.share(result, source)
    return result


def method(frame: Frame, receiver: Value, name: str, arguments: Arguments, site: At) -> Value:
    content = frame.view(receiver)
    if isinstance(content, Library | Scope | Function):
        return frame.reading.follower.call(
            frame, attribute(frame, receiver, name, site), arguments, site
        )
    assert isinstance(receiver, Expr | Ref)
    if frame.reading.on_feed and isinstance(content, Expr) and content.form is Form.UNKNOWN:
        _note_feed(frame, name, arguments)
    if name in ("query", "eval") and any("@" in str(frame.key(it)) for it in arguments.values):
        raise UnfollowedError
    is_typed = [*arguments.keywords] in ([], ["dtype"]) and len(arguments.values) == 1
    if name == "to_numpy" and is_typed:
        array = method(frame, receiver, name, Arguments(), site)
        return _view(frame, method(frame, array, "astype", arguments, site), array) or array
    if "inplace" in arguments.keywords:
        return _in_place(frame, receiver, name, arguments, site)
    result = _with_rule(frame, receiver, name, arguments, site)
    return _without_rule(frame, receiver, name, arguments, site) if result is None else result


def _note_feed(frame: Frame, name: str, arguments: Arguments) -> None:
    given = arguments.values
    feeds = frame.record(given[1], Shape.DICT, Shape.PAIR) if name == "run" and given[1:] else None
    if feeds:
        values = [*feeds.entries.values()]
        given = values[-1:] if len(values) == 1 or feeds.shape is Shape.PAIR else given[1:]
    is_data = given and not isinstance(given[0], Function | Library) and frame.key(given[0]) is None
    if frame.reading.on_feed and is_data and (feeds or name in (*_BY_ROW, "fit", "fit_transform")):
        frame.reading.on_feed(given[0])


def _in_place(
    frame: Frame, receiver: Expr | Ref, name: str, arguments: Arguments, site: At
) -> Value:
    keywords = dict(arguments.keywords)
    flag = frozen(frame, keywords.pop("inplace"), site)
    if not flag.known:
        raise UnfollowedError
    result = method(frame, receiver, name, Arguments(arguments.positional, keywords), site)
    if not flag.known.value:
        return result
    content = frame.view(result)
    doubt_columns(frame, receiver, site)
    change(frame, receiver, content, site)
    return frame.constant(None, site)


def _with_rule(
    frame: Frame, receiver: Expr | Ref, name: str, arguments: Arguments, site: At
) -> Value | None:
    content = frame.view(receiver)
    if isinstance(content, Expr):
        return _of_column(frame, receiver, content, name, arguments, site)
    assert isinstance(receiver, Ref)
    if isinstance(content, Items):
        return containers.list_method(frame, receiver, content, name, arguments.positional, site)
    assert isinstance(content, Record)
    if content.shape is Shape.DICT:
        return containers.dict_method(frame, receiver, content, name, arguments, site)
    if content.shape is Shape.TABLE:
        return tables.method(frame, receiver, content, name, arguments, site)
    if content.shape is Shape.OBJECT:
        closed = attrs.evolve(content, others=None)
        if (callee := objects.object_attribute(frame, receiver, closed, name, site)) is not None:
            return frame.reading.follower.call(frame, callee, arguments, site)
        is_dump = name in ("model_dump", "dict", "_asdict")
        return _some_fields(frame, receiver, arguments) if is_dump else None
    if content.shape is Shape.VECTOR and name == "reshape":
        sizes = arguments.positional
        shape = frame.keys(sizes[0] if len(sizes) == 1 else frame.new_list(sizes))
        is_row = shape in ([1, -1], [1, len(content.entries)])
        return tables.as_row(frame, receiver, content, site) if is_row else None
    if content.shape in COLUMNAR and name == "copy":
        return frame.memory.new(content)
    return _per_entry(frame, receiver, name, arguments, site) if content.shape in COLUMNAR else None


def _some_fields(frame: Frame, record: Ref, arguments: Arguments) -> Value | None:
    """Return `model_dump()`, which may `include` or `exclude` some fields."""
    whole = objects.dumped(frame, record)
    fields = frame.record(whole, Shape.DICT) if whole else None
    if fields is None or arguments.positional or arguments.keywords.keys() - {"include", "exclude"}:
        return None
    kept = dict(fields.entries)
    for option, given in arguments.keywords.items():
        names = frame.view(given)
        keys = [*map(frame.key, names.values)] if isinstance(names, Items) else [None]
        if None in keys:
            return None
        kept = {key: it for key, it in kept.items() if (key in keys) == (option == "include")}
    return frame.memory.new(Record(Shape.DICT, kept))


def _per_entry(
    frame: Frame, receiver: Value, name: str, arguments: Arguments, site: At
) -> Value | None:
    make = frame.make
    if name == "astype" and len(arguments.values) == 1:
        dtype = dtype_name(frame, arguments.values[0])
        return per_entry(
            frame, [receiver], functools.partial(pointwise.cast, make, dtype=dtype, site=site), site
        )
    keywords = {key: frozen(frame, it, site) for key, it in arguments.keywords.items()}

    def rule(value: Expr, *operands: Expr) -> Expr | None:
        return pointwise.method(make, value, name, operands, keywords, site)

    return per_entry(frame, [receiver, *arguments.positional], rule, site)


def _of_column(
    frame: Frame, receiver: Value, value: Expr, name: str, arguments: Arguments, site: At
) -> Value | None:
    make, given = frame.make, arguments.positional
    if value.form is Form.SEQUENCE:
        return None
    if not arguments.values and (result := _copy(frame, receiver, value, name, site)) is not None:
        return result
    has_one = len(arguments.values) == len(given) == 1
    is_column = value.form is Form.SERIES and value.operation not in times.ACCESSORS
    if has_one and is_column and (result := _mapped(frame, value, name, given[0], site)):
        return result
    operands, keywords = frozen_arguments(frame, arguments, site)
    if not keywords and (result := times.method(make, value, name, operands, site)):
        return result
    if value.operation in times.ACCESSORS:
        return None
    is_model = value.is_fixed or value.original.operation in ("input", "part")
    if has_one and name in _BY_ROW and is_model and value.form is Form.UNKNOWN:
        return _predicted(frame, value, name, given[0], site)
    if value.form is not Form.WINDOW and (
        result := _per_entry(frame, value, name, arguments, site)
    ):
        return result
    return _across_rows(frame, value, name, arguments, site)


def _across_rows(
    frame: Frame, value: Expr, name: str, arguments: Arguments, site: At
) -> Value | None:
    make = frame.make
    operands, keywords = frozen_arguments(frame, arguments, site)
    if not operands and (
        result := columns.statistic(make, name, value, keywords, site, is_numpy=False)
    ):
        return result
    if value.form is Form.SERIES:
        rows = (
            tables.relabelled(frame, value.rows, arguments, site) if name == "reset_index" else None
        )
        if rows := rows or tables.picked_rows(frame, value, name, arguments, site):
            return make.same(make.over(value, rows, Form.SERIES), site)
    result = columns.across_rows(make, value, name, columns.options(name, operands, keywords), site)
    if result:
        after_call(frame, result, arguments, site)
    return _view(frame, result, value) if result and result.form is Form.WINDOW else result


def _copy(frame: Frame, receiver: Value, value: Expr, name: str, site: At) -> Value | None:
    if name in ("copy", "clone") and value.form in (*_COLUMNS, Form.TENSOR):
        return frame.make.same(value, site)
    if name == "to_numpy" and value.form is Form.SERIES:
        return _view(frame, unlabelled(frame, value, site), receiver)
    if (
        name == "item"
        and (value.has_one_row or value.form is Form.SCALAR)
        and value.form is not Form.UNKNOWN
    ):
        return single_value(frame, value)
    return None


def _mapped(frame: Frame, column: Expr, name: str, given: Value, site: At) -> Value | None:
    if name == "isin":
        flag = is_among(frame, column, given, site)
        return flag if flag and not flag.known else None
    if name == "pipe":
        return frame.call(
            given, [_view(frame, frame.make.same(column, site), column) or column], site
        )
    if name == "map" and (mapping := frame.record(given, Shape.DICT)) and not mapping.others:
        return looked_up(frame, mapping, column, site)
    if name in ("map", "apply") and isinstance(given, Function | Library):
        return tables.applied(frame, given, single_value(frame, column), column.rows, site)
    return None


def _predicted(frame: Frame, model: Expr, name: str, given: Value, site: At) -> Expr:
    """A fitted model treats each row by itself, so a table of one row is no special case."""
    make, data = frame.make, frozen(frame, as_array(frame, given, site), site)
    rows_only = make.over(data, None, data.form)
    result = make.new(
        name,
        (model, rows_only),
        site,
        (),
        Form.ARRAY if name == "predict" else Form.UNKNOWN,
        Sort.OTHER,
    )
    result.rows = data.rows
    result.assumption = f"`{site.text()}` treats each row by itself"
    return result


def _without_rule(frame: Frame, receiver: Value, name: str, arguments: Arguments, site: At) -> Expr:
    given = Arguments([receiver, *arguments.positional], arguments.keywords)
    result = library_call(frame, f".{name}()", given, site)
    seed = arguments.keywords.get("random_state")
    is_unseeded = name == "sample" and not (seed and isinstance(frame.key(seed), int))
    if name in VARYING or is_unseeded:
        result = frame.make.new("varying", (result,), site, (name,))
    is_pandas = frame.record(receiver, Shape.TABLE) or result.operands[0].form is Form.SERIES
    is_changing = is_changing_method(name) and not (is_pandas and name.startswith("set"))
    changed = given.values if is_changing else []
    if result.operands[0].form is Form.ARRAY:
        changed += overwritten(frame, name, given.positional)
    after_call(frame, result, given, site, changed)
    return sharing(frame, result, given.values)
