"""What a function gives for its inputs."""

import ast
import functools
from collections.abc import Collection

from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.base.stack import on_fresh_stack
from unitsentinel.frontends.python.computation import calls, expressions, methods, statements
from unitsentinel.frontends.python.computation.entries import column
from unitsentinel.frontends.python.computation.frames import Arguments, Frame, Reading
from unitsentinel.frontends.python.computation.functions import default
from unitsentinel.frontends.python.computation.inputs import received, type_of
from unitsentinel.frontends.python.computation.opaque import doubt, frozen
from unitsentinel.frontends.python.computation.operators import as_array
from unitsentinel.frontends.python.computation.values import (
    COLUMNAR,
    Function,
    Items,
    RaisedError,
    Record,
    Shape,
    StatefulError,
    UnfollowedError,
    Value,
    Variables,
)
from unitsentinel.frontends.python.declarations.outlines import outline, takes_instance
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import defaults, parameters, positional
from unitsentinel.ir.expressions import Computation, Expr, Expressions, Form, Key, Path, behind

MOST_STEPS = 200_000
RESULT: Path = ("return",)
_DEEPEST = 4


class _Follower:
    evaluate = staticmethod(expressions.evaluate)
    execute = staticmethod(statements.execute)
    call = staticmethod(calls.call)
    method = staticmethod(methods.method)
    attribute = staticmethod(methods.attribute)


def computation_of(
    function: Definition, measured: Collection[Path], limits: Limits, *, up_to_model: bool = False
) -> Computation:
    """Follow a function. `measured` are the inputs that have a unit.

    If it cannot be followed at all, its one result is known only by the digest of its source.
    With `up_to_model`, its result is what it gives to a model, if it calls one.
    """
    frame = _start(function, measured, limits.part(MOST_STEPS))
    try:
        return on_fresh_stack(lambda: _followed(frame, up_to_model=up_to_model))
    except UndecidedError as error:
        if error.reason != "work-limit":
            raise
    except (UnfollowedError, StatefulError, RaisedError, RecursionError):
        pass
    frame = _start(function, measured, limits)
    for it in parameters(function.arguments):
        kind = type_of(it.annotation, function.scope)
        given = frame.make.new("input", (), frame.at(it), (it.arg,))
        frame.reading.inputs.append(
            frame.make.held(given, kind if isinstance(kind, str) else kind.name)
        )
    return Computation({RESULT: doubt(frame, function.site)}, {}, {}, {}, {}, function.site)


def _start(function: Definition, measured: Collection[Path], limits: Limits) -> Frame:
    budget = Budget(limits)
    reading = Reading(function, measured, budget, _Follower(), Expressions(budget))
    return Frame(reading, function.scope, function.source, Variables(None))


def _followed(frame: Frame, *, up_to_model: bool) -> Computation:
    root, site = frame.reading.root, frame.reading.root.site
    formal, function = root.arguments, Function(root, is_decorated=True)
    if root.is_module or formal.vararg or formal.kwarg or root.own_name == "__init__":
        raise UnfollowedError
    arguments, fallbacks = Arguments(), dict[Path, Expr]()
    for at, it in enumerate(parameters(formal)):
        kind = type_of(it.annotation, root.scope)
        if at == 0 and root.owner and "builtins.classmethod" in root.decorators:
            value: Value = Function(root.owner)
        else:
            is_self = at == 0 and root.owner and takes_instance(root)
            value = received(
                frame, (it.arg,), root.owner if is_self and root.owner else kind, frame.at(it)
            )
        if it in positional(formal):
            arguments.positional.append(value)
        else:
            arguments.keywords[it.arg] = value
        if it.arg in defaults(formal):
            fallbacks[it.arg,] = frozen(frame, default(frame, function, it.arg), site)
    feeds: list[_Outputs] = []
    frame.reading.on_feed = functools.partial(_note_feed, frame, feeds) if up_to_model else None
    result, outputs = calls.call(frame, function, arguments, site), _Outputs(frame, site)
    if len({tuple(it.serial for it in feed.values.values()) for feed in feeds}) > 1:
        raise UnfollowedError
    if feeds:
        outputs = feeds[0]
    else:
        outputs.add(RESULT, result)
    if [*outputs.values] == [RESULT] and outputs.values[RESULT].is_none:
        # It gives its results by changing what it is given.
        for it, value in zip(parameters(formal), arguments.values, strict=True):
            if isinstance(frame.view(value), Record | Items) or frame.view(value) is not value:
                outputs.add((it.arg,), value)
    used = {it.id for it in ast.walk(root.node) if isinstance(it, ast.Name)}
    return Computation(
        outputs.values,
        outputs.others,
        outputs.orders,
        outputs.layouts,
        fallbacks,
        site,
        bool(feeds),
        [it for it in frame.reading.labelled if it[0] in used],
    )


def _note_feed(frame: Frame, feeds: "list[_Outputs]", value: Value) -> None:
    """What one model gives to the next is no feature, so only a first step counts."""
    feed = _Outputs(frame, frame.reading.root.site)
    feed.add(RESULT, value)
    steps = (it.detail[:1] or (it.operation,) for it in behind(feed.values.values()))
    if not (feeds and any("transform" in str(name) or name == "predict" for (name,) in steps)):
        feeds.append(feed)


class _Outputs:
    def __init__(self, frame: Frame, site: At) -> None:
        self._frame, self._site = frame, site
        self.values: dict[Path, Expr] = {}
        self.others: dict[Path, Expr] = {}
        self.layouts: dict[Path, str] = {}
        self.orders: dict[Path, tuple[tuple[Key, ...], bool]] = {}

    def add(self, path: Path, value: Value) -> None:
        frame, site = self._frame, self._site
        content = frame.view(as_array(frame, value, site))
        if len(path) > _DEEPEST or not isinstance(content, Record | Items):
            self.values[path] = frozen(frame, content, site)
        elif isinstance(content, Items):
            if not all(frozen(frame, it, site).is_single for it in content.values):
                self.layouts[path] = "a list of columns"
            if content.shape is Shape.SET or not content.values:
                self.values[path] = frozen(frame, content, site)
            for at, item in enumerate(content.values if content.shape is not Shape.SET else ()):
                self.add((*path, at), item)
        else:
            self._add_record(path, content)

    def _declared(self, record: Record) -> list[Key]:
        """Return the columns with units that a table still has where its input had them."""
        source, dropped = record.others, set[Key]()
        while source and source.operation == "without":
            source, dropped = source.operands[0], dropped | {*source.detail}
        if not (source and source.operation == "input" and record.shape is Shape.TABLE):
            return []
        keys = (it[-1] for it in self._frame.reading.measured if it[:-1] == source.detail)
        return sorted((it for it in keys if it not in dropped), key=str)

    def _add_record(self, path: Path, record: Record) -> None:
        frame = self._frame
        is_tuple = bool(record.kind and outline(record.kind).is_tuple)
        if is_tuple or record.shape in (Shape.TABLE, Shape.DICT):
            kept = {*self._declared(record)}
            placed = (it for it in record.entries if it not in kept)
            self.orders[path] = tuple(placed), record.shape is not Shape.DICT
        if record.shape is Shape.MATRIX and not (
            record.rows and record.rows.operation == "one-row"
        ):
            self.layouts[path] = "an array of rows"
        if record.others and record.shape is not Shape.OBJECT:
            self.others[path] = frame.make.over(record.others, record.rows, Form.UNKNOWN)
        elif not record.entries:
            self.values[path] = frozen(frame, record, self._site)
        for key in (it for it in self._declared(record) if it not in record.entries):
            self.add((*path, key), column(frame, record, key, self._site))
        for key, value in record.entries.items():
            is_column = record.shape in COLUMNAR
            self.add((*path, key), column(frame, record, key, self._site) if is_column else value)
