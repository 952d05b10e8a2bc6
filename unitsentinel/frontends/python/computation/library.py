"""Calls of libraries. One with no rule stays a call, with all of its arguments and their forms."""

import functools
from collections.abc import Callable

import attrs

from unitsentinel.frontends.python.computation import (
    columns,
    containers,
    logic,
    pointwise,
    tables,
    times,
)
from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.opaque import (
    VARYING,
    after_call,
    captured,
    doubt,
    frozen,
    library_call,
    sharing,
)
from unitsentinel.frontends.python.computation.operators import as_array, by_column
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
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.fingerprints.text import text_of
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.sinks import is_sink
from unitsentinel.ir.expressions import Expr, Form, Key, Sort

_NUMERIC = ("numpy", "math", "torch", "jax.numpy", "scipy.special", "torch.nn.functional", "pandas")
_PURE = frozenset(
    "builtins numpy math cmath torch jax scipy pandas statistics datetime operator".split()
)
_IN_PLACE = frozenset(
    "put put_along_axis putmask place copyto fill_diagonal at next setattr delattr".split()
)
_REFLECTIVE = (
    "builtins.locals",
    "builtins.globals",
    "builtins.eval",
    "builtins.exec",
    "pandas.eval",
)
_READERS = ("open", "load", "read", "genfromtxt", "fromfile", "getenv")
_OTHER_MEANINGS = (
    ("math", "remainder"),
    ("torch", "equal"),
    ("torch", "sign"),
    ("pandas", "round"),
)
_SUMMARIES = dict.fromkeys(("ptp", "prod", "argmax", "argmin", "count_nonzero", "average"), 1)
_SUMMARIES |= dict.fromkeys(("percentile", "quantile", "nanpercentile", "nanquantile"), 2)
"""These give one number, if they have just this many arguments."""
_ARRAYS = ("array", "asarray", "copy", "ascontiguousarray")
_NOT_NUMBERS = ("matrix", "asmatrix", "mat", "dtype", "shape", "datetime64", "split", "nonzero")


def dtype_name(frame: Frame, value: Value) -> str:
    if isinstance(value, Library):
        return value.name.rpartition(".")[2]
    return str(frame.key(value) or "")


def call_library(frame: Frame, name: str, arguments: Arguments, site: At) -> Value:
    if name in _REFLECTIVE:
        raise UnfollowedError
    package, _, last = name.rpartition(".")
    found = None
    if package == "builtins":
        found = _builtin(frame, last, arguments, site)
    elif package in _NUMERIC:
        found = _numeric(frame, package, last, arguments, site)
    if found is None and (found := _other(frame, name, arguments, site)) is None:
        return _without_rule(frame, name, arguments, site)
    return found


def _other(frame: Frame, name: str, arguments: Arguments, site: At) -> Value | None:
    first = arguments.positional[0] if arguments.positional else None
    if (
        name in ("dataclasses.asdict", "attrs.asdict", "builtins.vars")
        and len(arguments.values) == 1
    ):
        return first and dumped(frame, first, is_shared=name == "builtins.vars")
    if name == "typing.cast" and len(arguments.positional) == 2:
        return arguments.positional[1]
    if name in ("pandas.DataFrame", "pandas.DataFrame.from_records"):
        return tables.data_frame(frame, arguments, site)
    if not name.startswith(("pandas.", "numpy.", "datetime.")):
        return None
    operands, keywords = _frozen(frame, arguments, site)
    return times.function(frame.make, name, operands, keywords, site)


def dumped(frame: Frame, value: Value, *, is_shared: bool = False) -> Value | None:
    """Return the fields of a record as a dict."""
    record = frame.record(value, Shape.OBJECT)
    if not (record and record.kind and outline(record.kind).is_record):
        return None
    fields = {it: record.entries[it] for it in outline(record.kind).fields if it in record.entries}
    nested = {key: dumped(frame, it) or it for key, it in fields.items()}
    result = frame.memory.new(Record(Shape.DICT, dict((fields if is_shared else nested).items())))
    if is_shared:
        frame.memory.share(result, value)
    return result


def _frozen(frame: Frame, arguments: Arguments, site: At) -> tuple[list[Expr], dict[str, Expr]]:
    keywords = {key: frozen(frame, it, site) for key, it in arguments.keywords.items()}
    return [frozen(frame, it, site) for it in arguments.positional], keywords


def _builtin(frame: Frame, name: str, arguments: Arguments, site: At) -> Value | None:
    if (found := containers.builtin(frame, name, arguments, site)) is not None:
        return found
    make, given = frame.make, arguments.positional
    if name == "getattr" and len(given) == 2 and isinstance(key := frame.key(given[1]), str):
        return frame.reading.follower.attribute(frame, given[0], key, site)
    if name == "abs" and len(arguments.values) == 1:
        return by_column(frame, given, lambda it: make.each("abs", (it,), site), site)
    if not given or not isinstance(value := frame.view(given[0]), Expr):
        return None
    operands, keywords = _frozen(frame, arguments, site)
    if (
        name == "round"
        and (named := pointwise.bound("ndigits", operands[1:], keywords)) is not None
    ):
        digits = named.get("ndigits", frame.constant(None, site))
        return pointwise.rounded(make, value, digits, site, is_exact=value.form is Form.SCALAR)
    if name in ("float", "int", "bool") and len(arguments.values) == 1:
        if name == "float" and value.text in ("nan", "inf", "-inf"):
            return frame.constant(float(value.text), site)
        result = pointwise.cast(
            make, value if name == "bool" else logic.not_none(make, value), name, site
        )
        if result and value.has_one_row:
            return make.over(result, None, Form.SCALAR)
        return result and make.same(result, site, Form.SCALAR if value.is_single else None)
    if name == "len" and value.form is Form.SCALAR:
        return make.each("len", (value,), site)
    if name == "len" and value.form in (Form.SERIES, Form.ARRAY):
        return make.new(
            "call",
            (make.held(value, "the values of all rows"),),
            site,
            ("len",),
            Form.SCALAR,
            Sort.NUMBER,
        )
    return (
        make.each("power", operands, site)
        if name == "pow" and len(operands) == 2 and not keywords
        else None
    )


def _numeric(frame: Frame, package: str, name: str, arguments: Arguments, site: At) -> Value | None:
    given, make = arguments.positional, frame.make
    if not given:
        return None
    if package == "numpy" and (found := _array(frame, name, arguments, site)) is not None:
        return found
    given = [as_array(frame, it, site) for it in given]
    operands, keywords = _frozen(frame, Arguments(given, arguments.keywords), site)
    if (package, name, len(operands)) == ("numpy", "ptp", 1) and operands[0].form is Form.ARRAY:
        top, bottom = (
            columns.statistic(make, it, operands[0], keywords, site, is_numpy=True)
            for it in ("max", "min")
        )
        return top and bottom and make.each("subtract", (top, bottom), site)
    summary = columns.statistic(make, name, operands[0], keywords, site, is_numpy=True)
    if summary and package == "numpy" and len(operands) == 1:
        return summary
    if any(it.form is Form.SEQUENCE for it in operands) or (package, name) in _OTHER_MEANINGS:
        return None
    found = per_entry(
        frame, given, functools.partial(_pointwise, frame, package, name, keywords, site), site
    )
    is_own = package == "numpy" and isinstance(found, Expr) and not found.is_fixed
    if (
        is_own
        and isinstance(found, Expr)
        and (found.form is Form.SCALAR or name.startswith(("float", "int")))
    ):
        return make.same(found, site, Form.BROADCAST if found.is_single else Form.ARRAY)
    return found


def per_entry(
    frame: Frame, values: list[Value], rule: Callable[..., Expr | None], site: At
) -> Value | None:
    """Apply a rule to each column of a table, or to a whole value. None means that it has none."""

    def compute(*operands: Expr) -> Expr:
        if (result := rule(*operands)) is None:
            raise LookupError
        return result

    try:
        return by_column(frame, values, compute, site)
    except LookupError:
        return None


def _pointwise(
    frame: Frame, package: str, name: str, keywords: dict[str, Expr], site: At, *operands: Expr
) -> Expr | None:
    make, first = frame.make, operands[0]
    if name in ("clip", "clamp"):
        return pointwise.method(make, first, name, operands[1:], keywords, site)
    if name in ("round", "around") and keywords:
        return pointwise.method(make, first, "round", operands[1:], keywords, site)
    if name == "nan_to_num" and len(operands) == 1 and keywords.keys() <= {"nan"}:
        result = logic.filled(make, first, keywords.get("nan", frame.constant(0, site)), site)
        form = Form.ARRAY if result.form is Form.SERIES else None
        return (
            make.same(result, site, form, "no infinite value reaches `nan_to_num`")
            if result.form is not Form.UNKNOWN
            else None
        )
    if keywords:
        return None
    if (package, name, len(operands)) == ("math", "log", 2):
        return make.each("divide", [make.each("log", (it,), site) for it in operands], site)
    if (
        len(operands) == 1
        and name.startswith(("float", "int"))
        and (found := pointwise.cast(make, first, name, site))
    ):
        return found
    return pointwise.function(make, name, operands, site)


def _array(frame: Frame, name: str, arguments: Arguments, site: At) -> Value | None:
    first, *rest = arguments.positional
    axis = frame.key(arguments.keywords["axis"]) if [*arguments.keywords] == ["axis"] else None
    if not rest and (
        (name == "column_stack" and not arguments.keywords) or (name == "stack" and axis in (1, -1))
    ):
        parts = frame.view(first)
        forms = {frozen(frame, it, site).form for it in getattr(parts, "values", ())}
        # `stack` is `column_stack` only for what has one axis.
        return (
            tables.stacked(frame, first, site)
            if name != "stack" or forms == {Form.SERIES}
            else None
        )
    if name == "select" and len(rest) in (1, 2) and arguments.keywords.keys() <= {"default"}:
        return _selected(frame, first, [*rest, *arguments.keywords.values()], site)
    if name not in _ARRAYS or arguments.keywords.keys() - {"dtype"} or len(arguments.values) > 2:
        return None
    result = unlabelled(frame, as_array(frame, first, site), site)
    if result is not None and name not in ("array", "copy"):
        frame.memory.share(result, first)
    if result is None or len(arguments.values) == 1:
        return result
    dtype = dtype_name(frame, arguments.values[1])
    converted = per_entry(
        frame, [result], lambda it: pointwise.cast(frame.make, it, dtype, site), site
    )
    if isinstance(converted, Expr | Ref):
        frame.memory.share(converted, result)
    return converted


def unlabelled(frame: Frame, value: Value, site: At) -> Expr | Ref | None:
    """Return a copy of a column or of a table as an array."""
    content = frame.view(value)
    if isinstance(content, Record) and content.shape in COLUMNAR and content.has_rows:
        if content.shape is not Shape.TABLE and (
            not content.others or content.others.form is Form.ARRAY
        ):
            return frame.memory.new(content)
        positions = dict[Key, Value](enumerate(content.entries.values()))
        return (
            None
            if content.others
            else frame.memory.new(attrs.evolve(content, shape=Shape.MATRIX, entries=positions))
        )
    if isinstance(content, Expr) and content.form in (Form.SERIES, Form.ARRAY):
        return frame.make.same(content, site, Form.ARRAY)
    if isinstance(content, Expr) and content.form in (Form.SCALAR, Form.BROADCAST):
        return frame.make.same(content, site, Form.BROADCAST)
    return None


def _selected(frame: Frame, tests: Value, rest: list[Value], site: At) -> Value | None:
    lists = [frame.view(it) for it in (tests, rest[0])]
    if not (isinstance(lists[0], Items) and isinstance(lists[1], Items)):
        return None
    result: Expr | None = frozen(frame, rest[1], site) if rest[1:] else frame.constant(0, site)
    for test, choice in reversed([*zip(lists[0].values, lists[1].values, strict=False)]):
        parts = frozen(frame, test, site), frozen(frame, choice, site)
        result = result and pointwise.where(frame.make, (*parts, result), site)
    return result


def _varies(frame: Frame, name: str, arguments: Arguments, site: At) -> bool:
    """Return whether a call reads the clock, or takes a set in its own order."""
    given = [frozen(frame, it, site).original for it in arguments.values]
    is_ordering = name in ("list", "tuple", "enumerate", "zip", "iter", "array")
    has_set = any(it.detail[:1] in (("set",), ("builtins.set",)) for it in given)
    return (is_ordering and has_set) or any(it.text in ("now", "today") for it in given)


def _without_rule(frame: Frame, name: str, arguments: Arguments, site: At) -> Expr:
    words = name.split(".")
    is_lazy = name in ("builtins.map", "builtins.filter") and arguments.values
    if (
        is_lazy
        and isinstance(function := arguments.values[0], Function)
        and captured(frame, function)
    ):
        return doubt(frame, site)  # It reads those variables only once it is used.
    result = library_call(frame, name, arguments, site)
    for module, statement in frame.reading.program.library_settings if words[0] == "os" else ():
        if "environ" in (text := text_of([statement], {})):
            result = frame.make.new(
                "unfollowed", (result,), At(module.blocks[0][0], statement), (text,)
            )
    if not VARYING.isdisjoint(words) or _varies(frame, words[-1], arguments, site):
        result = frame.make.new("varying", (result,), site, (name,))
    is_pure = (
        (words[0] in _PURE or is_sink(name))
        and words[-1] not in _IN_PLACE
        and "shuffle" not in words
    )
    if words[0] in ("numpy", "math", "torch") and not words[-1].endswith(_NOT_NUMBERS):
        result.sort = (
            Sort.NUMBER
            if all(it.sort is Sort.NUMBER or it.is_fixed for it in result.operands)
            and result.operands
            and not words[-1].startswith(("is", "logical", "all", "any"))
            else Sort.OTHER
        )
    if words[0] == "math" or name == "builtins.len":
        result.form, result.sort = (
            Form.SCALAR,
            Sort.NUMBER if name == "builtins.len" else result.sort,
        )
    elif words[0] == "numpy" and words[-1] in _SUMMARIES and not arguments.keywords:
        is_one = len(result.operands) == _SUMMARIES[words[-1]] and all(
            it.known for it in result.operands[1:]
        )
        result.form = Form.BROADCAST if is_one else result.form
    if words[0] not in _PURE or words[-1].startswith(_READERS):
        result.assumption = (
            f"`{site.text()}` is not seen, and is taken to be the same on both sides"
        )
    after_call(frame, result, arguments, site, changed=() if is_pure else arguments.values)
    return sharing(frame, result, arguments.values)
