"""The data that a model is given: reading its columns, and holding them to the model's contract."""

from collections.abc import Sequence
from typing import TypeAlias

import attrs

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.messages import Message
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Layout
from unitsentinel.frontends.python.domain.columns import operand, raises
from unitsentinel.frontends.python.domain.values import Columns, Value, is_inferred
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.arrays import is_row
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.frontends.python.semantics.labels import is_passed_on
from unitsentinel.frontends.python.semantics.logarithms import logarithm, peeled
from unitsentinel.frontends.saved.contract import Column, Form, Port, listed
from unitsentinel.ir.origins import behind, is_measured, original
from unitsentinel.ir.values import Number, Op, Unknown
from unitsentinel.units.unit import Unit

Wanted: TypeAlias = Port[Unit | Op]
"""A column of a model that is fitted in the code at hand has the unit of a value there."""
_Pairs: TypeAlias = Sequence[tuple[int, Value | None]]
"""The position of each of a model's columns, with what it is given there."""

_NAMED = (Form.TABLE, Form.BY_NAME, Form.PARTIAL)
_LISTS = (Layout.SEQUENCE, Layout.LOOSE)


def columns_of(run: Run, data: Value, site: At, *, by_channel: bool = False) -> Port[Value]:
    """Return the columns of a loaded table, array or list of rows."""
    depth = 0
    while isinstance(data, Columns) and data.layout in _LISTS and _has_only_rows(data):
        data, depth = run.table.element(data, site), depth + 1
    if not isinstance(data, Columns):
        return _uniform(data)
    if data.layout is Layout.NAMED:
        is_whole = data.positions is not None and not data.is_rough
        columns = [
            Column(str(key), run.table.flat(it, site))
            for key, it in data.items.items()
            if key is not REST
        ]
        if not columns:
            return _uniform(data.items.get(REST) or Unknown(Reason.OPEN_COLUMNS, site))
        return Port(Form.TABLE if is_whole else Form.PARTIAL, tuple(columns))
    is_last = data.layout is Layout.LAST or (data.layout in _LISTS and (depth or is_row(data)))
    if by_channel:
        is_second = data.stacked_at == 1 or (depth == 1 and data.layout is not Layout.LAST)
        if not is_second:
            uniform = run.table.uniform(attrs.evolve(data, layout=Layout.LAST), site)
            return _uniform(
                Unknown(Reason.NOT_CHANNELS, site) if isinstance(uniform, Unknown) else uniform
            )
    elif not is_last:
        return _uniform(run.table.uniform(attrs.evolve(data, layout=Layout.LAST), site))
    if not data.positions:
        return _uniform(run.table.flat(data, site))
    names = data.headings if len(data.headings) == len(data.items) else [None] * len(data.items)
    entries = (run.table.flat(it, site) for it in data.positions)
    form = Form.BLOCKS if data.is_rough else Form.CHANNELS if by_channel else Form.ARRAY
    return Port(form, tuple(map(Column, names, entries)))


def _has_only_rows(data: Columns) -> bool:
    return bool(data.items) and all(isinstance(it, Columns) for it in data.items.values())


def _uniform(value: Value) -> Port[Value]:
    return Port(Form.UNIFORM, (Column(None, value),))


def target_of(run: Run, data: Value, site: At) -> Port[Value]:
    """Return the columns of a target. A flat list of numbers has one for each row."""
    if isinstance(data, Columns) and data.layout in _LISTS and not _has_only_rows(data):
        return _uniform(run.table.flat(data, site))
    port = columns_of(run, data, site)
    if port.form is Form.PARTIAL:
        return _uniform(Unknown(Reason.UNORDERED_COLUMNS, site))
    if len(port.columns) == 1:
        return Port(Form.UNIFORM, (attrs.evolve(port.columns[0], name=None),))
    return attrs.evolve(port, form=Form.ARRAY) if port.form is Form.TABLE else port


def learned(run: Run, given: Port[Value], site: At) -> Wanted:
    """Return what a model that is fitted to these columns will want from then on."""
    columns: list[Column[Unit | Op]] = []
    for column in given.columns:
        value, log, unit = column.unit, None, None
        if isinstance(value, Op) and not _is_undeclared(value):
            value, log = peeled(run.draft, value)
            unit = original(value).unit or value
            run.draft.op("identity", (value,), site)  # The branches behind it must agree.
        elif isinstance(value, Unknown) and not _has_no_unit(value):
            unit = run.draft.term(value, site)
        columns.append(Column(column.name, unit, log))
    return Port(given.form, tuple(columns))


def _is_undeclared(op: Op) -> bool:
    """Return whether it comes from a parameter with no unit, and from no quantity."""
    return not is_measured(op) and op.unit is None and any(map(is_inferred, behind([op])))


def _has_no_unit(column: Unknown) -> bool:
    """Return whether it is data that nobody gave a unit, and no quantity whose unit was lost."""
    if column.reason is Reason.UNDECLARED_COLUMN:
        return not (column.beside or column.is_changed)
    return (column.reason is Reason.TRANSFORMED and not column.beside) or is_passed_on(column)


@attrs.frozen
class Holder:
    """Holds the data of one argument to what a model wants."""

    run: Run
    model: str
    """What a sentence calls the model."""
    site: At

    def hold(self, given: Port[Value], wanted: Wanted) -> list[Op]:
        """Return the quantities that the model takes from the data."""
        pairs: _Pairs
        if wanted.form is Form.UNIFORM:
            pairs = [(0, it.unit) for it in given.columns]
            if given.form is Form.PARTIAL and wanted.columns[0].unit:
                self.run.count(Unknown(Reason.OPEN_COLUMNS, self.site))
        elif given.form is Form.UNIFORM:
            pairs = self._all_alike(given.columns[0].unit, wanted)
        elif given.form in _NAMED and wanted.form in _NAMED:
            pairs = self._by_name(given, wanted)
        else:
            pairs = self._by_position(given, wanted)
        held = (self._column(value, wanted, at) for at, value in pairs if value is not None)
        return [it for it in held if it]

    def _all_alike(self, value: Value | None, wanted: Wanted) -> _Pairs:
        if isinstance(value, Op) and _is_undeclared(value) and wanted.columns[1:]:
            value = Unknown(Reason.UNDECLARED, self.site)
        return [(at, value) for at in range(len(wanted.columns))]

    def _by_name(self, given: Port[Value], wanted: Wanted) -> _Pairs:
        have, names = {it.name: it.unit for it in given.columns}, wanted.names
        missing, known = [it for it in names if it not in have], set(names)
        extra = [it for it in given.names if it not in known]
        if given.form is Form.PARTIAL:
            unseen = (Unknown(Reason.MISSING_COLUMN, self.site, repr(it)) for it in missing)
            lacking = dict(zip(missing, unseen, strict=True))
            have |= {
                it.name: lacking[it.name] for it in wanted.columns if it.name in lacking and it.unit
            }
        elif missing:
            self._conflict(messages.LACKS_COLUMNS, names=listed(missing))
        if wanted.form is Form.PARTIAL:
            for name in extra:
                self._undeclared(have[name], f"`{name}`")
        elif wanted.form is Form.TABLE and extra:
            self._conflict(messages.EXTRA_COLUMNS, names=listed(extra))
        if wanted.form is not Form.BY_NAME and Form.PARTIAL in (given.form, wanted.form):
            self._assume(messages.SAME_ORDER(text=self.site.text(), model=self.model))
        elif wanted.form is Form.TABLE and given.form is Form.TABLE and not (missing or extra):
            self._same_order(given.names, names)
        return [(at, have.get(name)) for at, name in enumerate(names)]

    def _by_position(self, given: Port[Value], wanted: Wanted) -> _Pairs:
        if given.form is Form.PARTIAL:
            self.run.count(Unknown(Reason.UNORDERED_COLUMNS, self.site))
            return []
        if wanted.form in (Form.PARTIAL, Form.BY_NAME):
            self.run.count(Unknown(Reason.TRAINED_BY_NAME, self.site, self.model))
            return []
        ours, theirs = set(given.names), set(wanted.names)
        is_whole = len(ours) == len(given.columns) and len(theirs) == len(wanted.columns)
        if is_whole and (ours <= theirs or theirs <= ours):
            return self._by_name(Port(Form.TABLE, given.columns), Port(Form.TABLE, wanted.columns))
        if len(given.columns) == len(wanted.columns):
            return [(at, it.unit) for at, it in enumerate(given.columns)]
        if min(given, wanted, key=lambda it: len(it.columns)).form is Form.BLOCKS:
            self.run.count(Unknown(Reason.WRONG_LENGTH, self.site, str(len(wanted.columns))))
        else:
            counts = {"given": len(given.columns), "wanted": len(wanted.columns)}
            what = "channels" if wanted.form is Form.CHANNELS else "columns"
            self._conflict(messages.WRONG_WIDTH, what=what, **counts)
        return []

    def _same_order(self, given: list[str], wanted: list[str]) -> None:
        for at, (ours, theirs) in enumerate(zip(given, wanted, strict=True)):
            if ours != theirs:
                self._conflict(messages.WRONG_ORDER, at=at, given=ours, wanted=theirs)
                return

    def _column(self, value: Value, port: Wanted, at: int) -> Op | None:
        draft, column, label = self.run.draft, port.columns[at], port.label(at)
        if column.unit is None:
            self._undeclared(value, label)
            return None
        if raises([value]):
            return None
        number, log = operand(value, self.site), None
        if isinstance(number, Op):
            number, log = peeled(draft, number)
            if log != column.log:
                form = messages.WANTS_LOGARITHM if column.log else messages.WANTS_NO_LOGARITHM
                self._conflict(form, column=label, log=column.log or log)
                return None
        unit = column.unit if isinstance(column.unit, Unit) else original(column.unit).unit
        if unit is None:
            assert isinstance(column.unit, Op)
            op = draft.op("equate", (column.unit, draft.term(number, self.site)), self.site)
        else:
            name = f"{self.model.strip('`')}[{repr(column.name) if column.name else at}]"
            op = draft.declared(number, unit, name, self.site)
            op.is_annotated = True
        if not isinstance(number, Number):
            op.code = codes.MODEL_UNIT
            op.note = messages.COLUMN_OF(column=label, model=self.model)
        return op

    def _undeclared(self, value: Value | None, label: str) -> None:
        """A column that had no unit in training may be anything but a quantity."""
        if isinstance(value, Op) and is_measured(peeled(self.run.draft, value)[0]):
            self.run.count(Unknown(Reason.TRAINED_WITHOUT_UNIT, self.site, label))
        elif isinstance(value, Unknown) and not _has_no_unit(value):
            self.run.count(value)

    def _conflict(self, template: messages.Template, **details: object) -> None:
        claim = template(text=self.site.text(), model=self.model, **details)
        self.run.draft.opaque(codes.MODEL_COLUMNS, claim, self.site)

    def _assume(self, claim: Message) -> None:
        self.run.draft.assumed(self.run.draft.one, claim, self.site)


def given_back(run: Run, port: Wanted, inputs: Sequence[Op], name: str, site: At) -> Value:
    """Return an array with these columns, which a model computes from its inputs."""

    def output(column: Column[Unit | Op]) -> Value:
        if column.unit is None:
            return Unknown(Reason.NO_TARGET_UNIT, site)
        if isinstance(column.unit, Op):
            op = run.draft.op("mean", (column.unit,), site)
        else:
            op = run.draft.op("call", tuple(inputs), site, name)
            op.unit, op.is_annotated = column.unit, column.unit != run.draft.one
        op = logarithm(run.draft, op, column.log, site) if column.log else op
        op.scalar, op.library = False, ""
        return op

    if port.form is Form.UNIFORM or not port.columns[1:]:
        return output(port.columns[0])
    array = Columns.of(Layout.LAST, map(output, port.columns), True)
    return attrs.evolve(array, is_rough=port.form is Form.BLOCKS, headings=tuple(port.names))
