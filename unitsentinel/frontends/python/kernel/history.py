"""The cells that a kernel has run, as the blocks of one module.

Only the statements that really ran are kept. Among them stand others, for the variables that
changed out of sight and for the units that the data carries.
"""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.kernel import effects
from unitsentinel.frontends.python.kernel.labels import Labels
from unitsentinel.frontends.python.kernel.objects import is_number, statement_for
from unitsentinel.frontends.python.kernel.shell import SOMEWHERE, Input
from unitsentinel.frontends.python.kernel.variables import Changes, Variables
from unitsentinel.frontends.python.modules.source import (
    Source,
    SourceError,
    parse,
    parse_cell,
    unread_cell,
)
from unitsentinel.frontends.python.modules.standins import ANY_NAME, Unseen
from unitsentinel.frontends.python.modules.syntax import SCOPES, Index, statements

_OUTSIDE = "<kernel>"


class Block(NamedTuple):
    source: Source
    body: list[ast.stmt]


@attrs.define
class History:
    blocks: list[Block] = attrs.Factory(list)
    count: int = 0
    """The execution count of the latest cell."""
    _changes: Changes = attrs.Factory(Changes)
    _labels: Labels = attrs.Factory(Labels)
    _defined: set[str] = attrs.Factory(set)
    """The names of the functions and classes."""
    _shared: set[str] = attrs.Factory(set)
    """The variables that those declare `global`."""

    def copy(self) -> "History":
        state = self._changes.copy(), self._labels.copy(), set(self._defined), set(self._shared)
        return History(list(self.blocks), self.count, *state)

    def add(self, inputs: Sequence[Input], variables: Variables) -> list[Block]:
        """Record the cells that have run since the last call, and return the new blocks.

        `variables` are as those cells have left them. With no cell, only changes are recorded.
        """
        blocks = [self._block(it) for it in inputs]
        self.count = max([self.count, *(it.number or 0 for it in inputs)])
        ran = [it for _, body in blocks for it in body]
        changed = self._changed(ran, variables)
        blocks = _with_changes(blocks, changed, variables, is_watched=len(inputs) == 1)
        overwritten = set(_overwritten(ran, variables)) - self._shared
        blocks += _outside(overwritten, variables, Reason.SET_ELSEWHERE)
        placed = self._labels.placed([it for _, body in blocks for it in body], variables)
        start = 0
        for _, body in blocks:
            numbered, start = list(enumerate(body, start)), start + len(body)
            body[:] = [it for at, statement in numbered for it in (statement, *placed.get(at, ()))]
        self.blocks += (blocks := [it for it in blocks if it.body])
        return blocks

    def _block(self, cell: Input) -> Block:
        try:
            source = parse_cell(cell.text, cell.label, None)
        except SourceError:
            source = unread_cell(cell.text, cell.label, None)
            # If it failed, then IPython could not parse it either, and ran none of it.
            return Block(source, [] if cell.stop == SOMEWHERE else list(source.tree.body))
        for inner, _ in statements(source.tree.body, deep=True):
            if isinstance(inner, SCOPES):
                self._defined.add(inner.name)
            elif isinstance(inner, ast.Global):
                self._shared.update(inner.names)
        return Block(source, list(self._as_run(source.tree.body, cell)))

    def _as_run(self, body: Sequence[ast.stmt], cell: Input) -> Iterator[ast.stmt]:
        """Yield the statements that ran. What one that was cut short may have set is unknown."""
        for at, statement in enumerate(body):
            last = statement.end_lineno or statement.lineno
            if cell.stop is None or last < cell.stop:
                yield statement
                continue
            first = min(it.lineno for it in (statement, *getattr(statement, "decorator_list", ())))
            if SOMEWHERE != cell.stop < first:
                return
            is_sharing_a_line = any(it.lineno == last for it in body[at + 1 : at + 2])
            is_simple = isinstance(statement, ast.Expr | ast.Assign | ast.AnnAssign | ast.AugAssign)
            names, touched = set[str](), set[str]()
            if cell.stop == SOMEWHERE or is_sharing_a_line or not is_simple:
                yield statement
                names = effects.assigned_in(statement) - (
                    self._defined if cell.is_running else set()
                )
                touched = {name for name, _ in effects.stores_in(statement)}
            calls = (it.func for it in Index([statement]).nodes(ast.Call))
            if any(getattr(it, "id", getattr(it, "attr", "")) in self._defined for it in calls):
                names, touched = names | self._shared, touched | effects.mentioned_in(statement)
            if names or touched:
                yield Unseen(Reason.SET_BY_FAILED_CELL, statement.lineno, names, touched)

    def _changed(self, body: Sequence[ast.stmt], variables: Variables) -> set[str]:
        """Return the names that were bound or deleted by something other than these statements."""
        new, changed = self._changes.since_last(variables)
        bound = set[str]().union(*map(effects.bound_in, body))
        unexplained = (changed if "*" in bound else changed | new) - bound
        return unexplained - self._shared if body else unexplained


def _overwritten(body: Sequence[ast.stmt], variables: Variables) -> Iterator[str]:
    """Yield the variables that do not hold the number which they were last given, or came back."""
    for name, statement in {name: it for it in body for name in effects.bound_in(it)}.items():
        value = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None
        if isinstance(statement, ast.Delete) and name in variables:
            yield name
        elif isinstance(value, ast.Constant) and is_number(value.value):
            held = variables.get(name, value.value)
            if not (is_number(held) and held == value.value):
                yield name


def _outside(names: set[str], variables: Variables, reason: Reason) -> list[Block]:
    """Return a block that binds these names to what they hold, as far as that can be said."""
    known = {it: statement_for(it, variables[it]) for it in sorted(names) if it in variables}
    unseen = Unseen(reason, 1, (it for it in names if not known.get(it)))
    try:
        source = parse("\n".join(filter(None, known.values())), _OUTSIDE)
    except SourceError:  # A module may be named like a keyword.
        source, unseen = parse("", _OUTSIDE), Unseen(reason, 1, names)
    return [Block(source, [unseen, *source.tree.body])] if names else []


def _with_changes(
    blocks: list[Block], changed: set[str], variables: Variables, *, is_watched: bool
) -> list[Block]:
    """Bind the changed names after the last magic such as `%run`, or else before all the cells.

    If the cell `is_watched`, the variables that the magic has left alone are known.
    """
    for at, (source, body) in reversed(list(enumerate(blocks))):
        for position, magic in reversed(list(enumerate(body))):
            if isinstance(magic, Unseen) and ANY_NAME in magic.names:
                before = body[: position + 1]
                if is_watched:
                    own = set[str]().union(*map(effects.assigned_in, before)) - {ANY_NAME}
                    before[-1] = Unseen(magic.reason, magic.lineno, own, magic.touched)
                outside = _outside(changed, variables, magic.reason)
                after = Block(source, body[position + 1 :])
                return [*blocks[:at], Block(source, before), *outside, after, *blocks[at + 1 :]]
    return [*_outside(changed, variables, Reason.SET_ELSEWHERE), *blocks]


WATCHED: dict[int, History] = {}
"""The history that the extension keeps, by the identity of the kernel's namespace."""
