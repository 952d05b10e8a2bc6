"""Following statements. A handler returns False if control does not pass its statement."""

import ast
import functools
from collections.abc import Callable, Iterator

import attrs

from unitsentinel.frontends.python import loops
from unitsentinel.frontends.python.assigning import assign, bind, index_of, update
from unitsentinel.frontends.python.branches import branches, decided
from unitsentinel.frontends.python.contracts import conformed
from unitsentinel.frontends.python.counts import is_product
from unitsentinel.frontends.python.frames import Frame, Handlers
from unitsentinel.frontends.python.names import meaning
from unitsentinel.frontends.python.objects import Function, Instance, Slots, key_of, some
from unitsentinel.frontends.python.scopes import DEFS, Assigned, bound_name
from unitsentinel.frontends.python.specs import Bare, has_unit
from unitsentinel.ir.values import Columns, Layout, Op, Value


def _assign(frame: Frame, node: ast.Assign) -> None:
    value, site = frame.value(node.value), frame.at(node.value)
    for target in node.targets:
        assign(frame, target, value, site)


def _annotated(frame: Frame, node: ast.AnnAssign) -> None:
    spec, target = frame.spec(node.annotation), node.target
    if isinstance(target, ast.Name):
        frame.declared.pop(target.id, None)
        if node.value is None and has_unit(spec):
            frame.declared[target.id] = spec
    if node.value:
        name = target.id if isinstance(target, ast.Name) else frame.at(target).text()
        site = frame.at(node.value)
        value = conformed(
            frame.run, frame.value(node.value), spec, frame.prefix + name, site, trusting=True
        )
        frame.noted.pop(name, None)
        assign(frame, target, value, site)
        if isinstance(value, Op) and has_unit(spec):
            frame.noted[name] = value, spec


def leave_with(frame: Frame, node: ast.expr | None) -> bool:
    run, value = frame.run, frame.value(node)
    if node:
        if frame.returns is Bare.INTEGER and is_product(value):
            value = run.draft.op("floor", (value,), frame.at(node))
        value = conformed(run, value, frame.returns, f"{frame.prefix}return", frame.at(node))
    changes = run.store.changes(frame.entry) if frame.entry else {}
    frame.exits.append((_kept(frame, value), changes))
    return False


def _kept(frame: Frame, value: Value) -> Value:
    """A copy of what was made in this call, which undoing a branch then leaves alone."""
    born = frame.entry.born if frame.entry else -1
    frame.run.budget.spend(1)
    if isinstance(value, Columns) and value.born > born:
        return value.like({key: _kept(frame, it) for key, it in value.items.items()})
    if isinstance(value, Instance) and value.fields.born > born:
        fields = Slots()
        fields.update(value.fields)
        return attrs.evolve(value, fields=fields)
    return value


def _test(frame: Frame, node: ast.expr, *, is_guard: bool) -> None:
    steps = frame.run.draft.ops
    start = len(steps)
    frame.value(node)
    for step in steps[start:] if is_guard else ():
        step.is_guard = True


def _gives_up(last: ast.stmt) -> bool:
    """Whether it raises, or returns None or NaN."""
    if isinstance(last, ast.Return):
        value = last.value
        if isinstance(value, ast.Call) and value.args:
            value = value.args[0]
        word = value.value if isinstance(value, ast.Constant) else getattr(value, "attr", value)
        return word in (None, "nan")
    return isinstance(last, ast.Raise)


def _if(frame: Frame, node: ast.If) -> bool:
    blocks, rest = [], list[ast.stmt]([node])
    while len(rest) == 1 and isinstance(link := rest[0], ast.If):
        known = decided(frame, link.test)
        if known is None:
            _test(frame, link.test, is_guard=_gives_up(link.body[-1]))
            blocks.append(link.body)
        rest = link.orelse
        if known:
            rest = link.body
            break
    if not blocks:
        return frame.follow(rest)
    return branches(
        frame, (functools.partial(frame.follow, it) for it in (*blocks, rest)), frame.at(node)
    )


def _match(frame: Frame, node: ast.Match) -> bool:
    subject = frame.value(node.subject)

    def follow(case: ast.match_case) -> bool:
        for part in ast.walk(case.pattern):
            if name := getattr(part, "name", None) or getattr(part, "rest", None):
                value = subject if part is case.pattern else frame.unknown(part)
                bind(frame, name, value, frame.at(part))
        frame.value(case.guard)
        return frame.follow(case.body)

    def sides() -> Iterator[Callable[[], bool]]:
        for case in node.cases:
            pattern = case.pattern
            is_sure = isinstance(pattern, ast.MatchAs) and not pattern.pattern
            if isinstance(pattern, ast.MatchValue):
                is_sure = decided(frame, ast.Compare(node.subject, [ast.Eq()], [pattern.value]))  # type: ignore[assignment]
                if is_sure is False:
                    continue
            yield functools.partial(follow, case)
            if is_sure and not case.guard:
                return
        yield lambda: True

    return branches(frame, sides(), frame.at(node))


def _try(frame: Frame, node: ast.Try) -> bool:
    store, site = frame.run.store, frame.at(node)
    mark = store.mark()
    # The last statement has stored nothing if it raises, but those before it may have.
    is_whole = frame.follow(node.body[:-1])
    midway = store.changes(mark)
    is_whole = is_whole and frame.follow(node.body[-1:]) and frame.follow(node.orelse)
    outcomes = [store.changes(mark)] * is_whole
    for handler in node.handlers:
        store.undo(mark)
        store.join([{}, midway], site)
        if handler.name:
            bind(frame, handler.name, frame.unknown(handler), site)
        if frame.follow(handler.body):
            outcomes.append(store.changes(mark))
    store.undo(mark)
    store.join(outcomes or [midway], site)
    return frame.follow(node.finalbody) and bool(outcomes)


def _with(frame: Frame, node: ast.With) -> bool:
    for item in node.items:
        frame.value(item.context_expr)
        if item.optional_vars:
            assign(frame, item.optional_vars, frame.unknown(item.context_expr), frame.at(node))
    return frame.follow(node.body)


def _delete(frame: Frame, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript) and isinstance(
            holder := frame.value(target.value), Columns
        ):
            key = key_of(index_of(frame, target))
            if holder.layout is not Layout.NAMED:
                frame.run.alter(holder, some(frame.run.table.element(holder, frame.at(target))))
            elif key is None:
                frame.run.alter(holder, attrs.evolve(holder, is_open=True))
            else:
                frame.run.store.update(
                    holder, {at: it for at, it in holder.items.items() if at != key}
                )


def _define(frame: Frame, node: ast.FunctionDef | ast.ClassDef) -> None:
    found = frame.scope.define(node, frame.source)
    bind(frame, node.name, found if found.is_class else Function(found, frame), frame.at(node))


def _import(frame: Frame, node: ast.Import | ast.ImportFrom) -> None:
    for alias in node.names:
        site = frame.at(alias)
        bind(
            frame,
            bound_name(alias),
            meaning(frame.run, frame.scope.imported(node, alias), site),
            site,
        )


def _global(frame: Frame, node: ast.Global | ast.Nonlocal) -> None:
    if isinstance(node, ast.Nonlocal):
        frame.nonlocals.update(node.names)
    for name in node.names:
        if isinstance(found := frame.scope.outer_lookup(name), Assigned):
            spec = frame.run.specs.of(found.annotation, found.scope, found.site)
            if has_unit(spec) and isinstance(node, ast.Global):
                frame.declared[name] = spec


HANDLERS: Handlers = {
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: update,
    ast.Return: lambda frame, node: leave_with(frame, node.value),
    ast.Raise: lambda frame, node: False,
    ast.If: _if,
    ast.Match: _match,
    ast.While: loops.follow_while,
    ast.Delete: _delete,
    ast.Expr: lambda frame, node: _test(frame, node.value, is_guard=False),
    ast.Assert: lambda frame, node: _test(frame, node.test, is_guard=True),
    **dict.fromkeys((ast.For, ast.AsyncFor), loops.follow_for),
    **dict.fromkeys((ast.Break, ast.Continue), loops.leave),
    **dict.fromkeys((ast.Try, ast.TryStar), _try),
    **dict.fromkeys((ast.With, ast.AsyncWith), _with),
    **dict.fromkeys((*DEFS, ast.ClassDef), _define),
    **dict.fromkeys((ast.Import, ast.ImportFrom), _import),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _global),
}
