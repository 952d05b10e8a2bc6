"""Loops that replace every entry in turn, as `for i in range(len(x)): x[i] *= 1000` does.

Halfway through, such a list holds two units. The loop is followed for one entry by itself, and the
list gets that entry's new unit at the end. Meanwhile, its other names see an unknown.
"""

import ast
from collections.abc import Iterable

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Layout
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    Columns,
    Ref,
    Text,
    Value,
    has_layout,
    integer,
    is_inferred,
    sequence,
)
from unitsentinel.frontends.python.interpreter.assigning import assign
from unitsentinel.frontends.python.modules.syntax import DEFS, statements
from unitsentinel.frontends.python.semantics.arrays import count
from unitsentinel.frontends.python.semantics.contracts import admitted
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.frontends.python.semantics.storing import write_array
from unitsentinel.ir.values import Op, Unknown


@attrs.define
class Sweep:
    frame: Frame
    loop: ast.For | ast.AsyncFor
    holder: Ref
    subscripts: list[ast.Subscript]
    neighbours: list[ast.Subscript]
    """The reads of other entries, such as `x[i - 1]`, which may or may not be replaced yet."""
    content: Value
    hidden: Unknown
    entry: Value = BOTTOM
    _either: Op | None = None
    """What the neighbours hold in this round. It must have both the old unit and the new."""

    @classmethod
    def of(cls, frame: Frame, loop: ast.For | ast.AsyncFor) -> "Sweep | None":
        """Return the sweep that a loop is, if it changes nothing but its own entry."""
        name, style = _swept_name(frame, loop)
        target = (
            loop.target.elts[0]
            if isinstance(loop.target, ast.Tuple) and loop.target.elts
            else loop.target
        )
        holder, site = frame.get(name), frame.at(loop.iter)
        content = frame.run.heap.content(holder, site)
        if not (isinstance(holder, Ref) and isinstance(target, ast.Name) and _fits(content, style)):
            return None
        # The base of a view, or one of several lists, could be read half converted.
        is_view = holder.location.taken or holder.location.parents[1:]
        if is_view or (target is loop.target) != (style in ("range", "keys")):
            return None
        nodes = [it for statement in loop.body for it in ast.walk(statement)]
        subscripts = [
            it
            for it in nodes
            if isinstance(it, ast.Subscript)
            and (getattr(it.value, "id", ""), getattr(it.slice, "id", "")) == (name, target.id)
        ]
        is_read = any(isinstance(it.ctx, ast.Load) for it in subscripts)
        is_flat = isinstance(content, Columns) and isinstance(content.items[REST], Op)
        neighbours = _neighbours(nodes, name, target.id) if is_read and is_flat else []
        names = [it for it in nodes if isinstance(it, ast.Name)]
        is_plain = (
            sum(it.id == name for it in names) == len(subscripts) + len(neighbours)
            and any(isinstance(it.ctx, ast.Store) for it in subscripts)
            and not any(it.id == target.id and isinstance(it.ctx, ast.Store) for it in names)
            and not any(
                isinstance(it, (ast.Delete, ast.Lambda, ast.GeneratorExp, *DEFS)) for it in nodes
            )
        )
        hidden = Unknown(Reason.UNMODELLED_STATEMENT, frame.at(loop))
        return (
            cls(frame, loop, holder, subscripts, neighbours, content, hidden) if is_plain else None
        )

    @property
    def _current(self) -> str:
        return f"<entry {self.loop.lineno}>"

    @property
    def _done(self) -> str:
        return f"<entries {self.loop.lineno}>"

    @property
    def _other(self) -> str:
        return f"<other entry {self.loop.lineno}>"

    def start(self) -> None:
        frame, site = self.frame, self.frame.at(self.loop.iter)
        self.entry = frame.run.table.element(self.content, site)
        frame.swept.update(dict.fromkeys(self.subscripts, self._current))
        frame.swept.update(dict.fromkeys(self.neighbours, self._other))
        frame.set(self._done, BOTTOM)
        frame.run.heap.refine(self.holder.location, CONTENT, self.hidden)

    def begin_round(self) -> None:
        frame, site = self.frame, self.frame.at(self.loop.iter)
        entry = frame.run.heap.one_of(self.entry)
        is_mapping = has_layout(self.content, Layout.NAMED)
        key = (
            (getattr(self.content, "key", None) or Text()) if is_mapping else count(frame.run, site)
        )
        frame.set(self._current, entry)
        if self.neighbours:
            doubt = Unknown(Reason.HALF_CONVERTED, frame.at(self.neighbours[0]))
            self._either = frame.run.draft.copy(
                frame.run.draft.term(operand(entry, site), site), site
            )
            self._either.doubt = doubt
            frame.set(self._other, self._either)
        if self._may_outlive_its_store():
            entry = Unknown(Reason.MAY_BE_VIEW, frame.at(self.loop.target))
        assign(
            frame,
            self.loop.target,
            key if isinstance(self.loop.target, ast.Name) else sequence([key, entry]),
            site,
        )

    def _may_outlive_its_store(self) -> bool:
        """Return whether an array's enumerated row is kept, or is read after it is replaced."""
        names = [
            it.id for it in getattr(self.loop.target, "elts", ())[1:] if isinstance(it, ast.Name)
        ]
        if not names or isinstance(self.content, Columns):
            return False
        nodes = [it for statement in self.loop.body for it in ast.walk(statement)]
        stored = min(it.lineno for it in self.subscripts if isinstance(it.ctx, ast.Store))
        last = max((it.end_lineno or 0 for it in self.loop.body if it.lineno <= stored), default=0)
        kept = [
            it
            for node in nodes
            if getattr(getattr(node, "func", None), "attr", "") == "append"
            for it in getattr(node, "args", ())
        ]
        uses = (it for it in nodes if isinstance(it, ast.Name) and it.id in names)
        return any(it.lineno > last or it in kept for it in uses)

    def end_round(self) -> None:
        done = self.frame.get(self._current)
        self._doubt_handlers(done)
        self._doubt_none(done)
        self.frame.set(self._done, done)
        if self._either:
            draft, site = self.frame.run.draft, self.frame.at(self.neighbours[0])
            new = draft.term(operand(self.frame.run.load(done, site), site), site)
            draft.op("equate", (self._either, new), site)

    def _doubt_handlers(self, done: Value) -> None:
        """`xs[i]` hardly ever raises, so a handler for that may never see the old entry."""
        blocks = (it for it, _ in statements(self.loop.body) if isinstance(it, ast.Try))
        for handler in (it for block in blocks for it in block.handlers):
            if getattr(handler.type, "id", "") in ("IndexError", "KeyError", "LookupError"):
                joins = [done] if isinstance(done, Op) else []
                for op in joins:
                    if op.operation == "equate" and op.optional and not op.doubt:
                        op.doubt = Unknown(Reason.UNIT_BY_BRANCH, self.frame.at(handler))
                        joins += op.operands

    def _doubt_none(self, done: Value) -> None:
        """After a test of its other name, the entry is left as it was only if it is None."""
        match self.loop.target, self.loop.body:
            case (
                ast.Tuple([_, ast.Name(entry)]),
                [
                    ast.If(
                        ast.Compare(ast.Name(tested), [ast.IsNot()], [ast.Constant(None)]) as test
                    )
                ],
            ) if entry == tested and isinstance(done, Op) and done.operation == "equate":
                done.doubt = done.doubt or Unknown(Reason.MAY_BE_BLANK, self.frame.at(test))

    def finish(self) -> None:
        run, site = self.frame.run, self.frame.at(self.loop)
        for node in (*self.subscripts, *self.neighbours):
            del self.frame.swept[node]
        done = self.frame.get(self._done)
        if run.heap.content(self.holder, site) is not self.hidden:
            return
        run.heap.refine(self.holder.location, CONTENT, self.content)
        if isinstance(self.content, Columns):
            entry = (
                admitted(self.frame, self.holder, done, site) if self.holder.location.born else done
            )
            run.heap.write(self.holder.location, CONTENT, self.content.like({REST: entry}), site)
        else:
            write_array(run, self.holder, run.load(done, site), site)


def _neighbours(nodes: Iterable[ast.AST], name: str, index: str) -> list[ast.Subscript]:
    reads = []
    for node in nodes:
        match node:
            case ast.Subscript(
                ast.Name(holder), ast.BinOp(ast.Name(at), _, ast.Constant()), ast.Load()
            ) if (holder, at) == (name, index):
                reads.append(node)
    return reads


def counting_loop(frame: Frame, loop: ast.While) -> ast.For | None:
    """Return the `for` loop that `while i < len(x): ...; i += 1` is, where `i` starts at 0."""
    match loop.test, loop.body[-1]:
        case (
            ast.Compare(ast.Name(index) as counter, [ast.Lt()], [length]),
            ast.AugAssign(ast.Name(stepped), ast.Add(), ast.Constant(1)),
        ) if index == stepped and integer(frame.get(index)) == 0:
            target = ast.copy_location(ast.Name(index, ast.Store()), counter)
            indices = ast.copy_location(ast.Call(ast.Name("range"), [length], []), loop.test)
            return ast.copy_location(ast.For(target, indices, loop.body[:-1], loop.orelse), loop)
    return None


def _swept_name(frame: Frame, loop: ast.For | ast.AsyncFor) -> tuple[str, str]:
    """Return the variable whose every index or key a loop takes, and how it takes them."""
    match loop.iter:
        case ast.Call(ast.Name("range"), [length], []):
            return _measured(_as_stored(frame, loop, length)), "range"
        case ast.Call(ast.Name("enumerate"), [ast.Name(name)], []):
            return name, "enumerate"
        case ast.Call(ast.Attribute(ast.Name(name), "keys" | "items" as style), [], []):
            return name, style
        case ast.Name(name):
            return name, "keys"
    return "", ""


def _measured(length: ast.expr) -> str:
    """Return the `x` of `len(x)` or `x.shape[0]`."""
    match length:
        case ast.Call(ast.Name("len"), [ast.Name(name)], []):
            return name
        case ast.Subscript(ast.Attribute(ast.Name(name), "shape"), ast.Constant(0)):
            return name
    return ""


def _as_stored(frame: Frame, loop: ast.stmt, length: ast.expr) -> ast.expr:
    """Return what a variable was given just before the loop, with only constants set since."""
    function = frame.scope.definition
    if not (function and isinstance(length, ast.Name)):
        return length
    blocks = [function.body, *(getattr(it, "body", []) for it, _ in statements(function.body))]
    block = next((it for it in blocks if loop in it), [loop])
    others = set[str]()
    for statement in reversed(block[: block.index(loop)]):
        match statement:
            case ast.Assign([ast.Name(length.id)], value) if _measured(value) not in others:
                return value
            case ast.Assign([ast.Name(name)], ast.Constant()) if name != length.id:
                others.add(name)
            case _:
                break
    return length


def _fits(content: Value, style: str) -> bool:
    if not isinstance(content, Columns):
        return (
            isinstance(content, Op) and not is_inferred(content) and style in ("range", "enumerate")
        )
    layout = Layout.NAMED if style in ("keys", "items") else Layout.SEQUENCE
    return content.is_container and content.layout is layout and REST in content.items
