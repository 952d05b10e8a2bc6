"""Storing to names, attributes and subscripts."""

import ast
from collections.abc import Sequence

from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    Axes,
    Columns,
    Env,
    Indexer,
    Text,
    Value,
    sequence,
    some,
)
from unitsentinel.frontends.python.modules.scopes import Assigned
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import headings, operators
from unitsentinel.frontends.python.semantics.arithmetic import operated, updated
from unitsentinel.frontends.python.semantics.attributes import get_attribute, set_attribute
from unitsentinel.frontends.python.semantics.contracts import declare
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.frontends.python.semantics.indexing import get_item
from unitsentinel.frontends.python.semantics.iteration import (
    by_position,
    iterated,
    spread,
    unpacked,
)
from unitsentinel.frontends.python.semantics.names import set_global
from unitsentinel.frontends.python.semantics.storing import set_item
from unitsentinel.frontends.python.semantics.texts import recasing
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_store
from unitsentinel.ir.origins import uses
from unitsentinel.ir.values import Number, Op


def index_of(frame: Frame, node: ast.Subscript) -> Value:
    if isinstance(node.slice, ast.Tuple) and node.slice.elts:
        return Axes(tuple(map(frame.eval, node.slice.elts)))
    return frame.eval(node.slice)


def assign(frame: Frame, target: ast.expr, value: Value, site: At) -> None:
    """Store a value to a target. `site` is that of the value."""
    if isinstance(target, ast.Name):
        bind(frame, target.id, value, site)
    elif isinstance(target, ast.Tuple | ast.List):
        for part, entry in zip(target.elts, shares(frame, target.elts, value, site), strict=True):
            assign(frame, part.value if isinstance(part, ast.Starred) else part, entry, site)
    elif isinstance(target, ast.Attribute):
        set_attribute(frame, frame.eval(target.value), target.attr, value, site)
    elif target in frame.swept:
        frame.set(frame.swept[target], value)
    elif isinstance(target, ast.Subscript):
        holder, index = frame.eval(target.value), index_of(frame, target)
        if isinstance(holder, Indexer):
            headings.reveal(frame.run, holder, [index], frame.at(target))
        value = headings.stored_under(frame, holder, index, value, site)
        _name_column(frame, index, value, frame.at(target))
        set_item(frame, holder, index, value, frame.at(target))


def _name_column(frame: Frame, index: Value, value: Value, target: At) -> None:
    """A script's columns are its variables, so a literal after one starts a new product."""
    if frame.scope.is_runnable and isinstance(index, Text):
        op = frame.run.heap.content(value, target)
        if isinstance(op, Op) and op.operands and not (op.unit or op.name):
            op.name = target.text()


def bind(frame: Frame, name: str, value: Value, site: At) -> None:
    run, env = frame.run, frame.env
    run.heap.facts.rebind(name)
    if not env.is_comprehension and name in env.scope.outer_names:
        owner = _owner(env, name)
        if owner is None:
            _bind_outside(frame, name, value, site)
            return
        env = owner
    label = frame.prefix + name
    if name in env.declared:
        value = declare(frame, value, env.declared[name], label, site, trusting=True)
    elif name in env.annotated and _replaces(run, env, name, value, site):
        value = declare(frame, value, env.annotated[name][1], label, site)
        env.annotated[name] = run.heap.content(value, site), env.annotated[name][1]
    elif isinstance(value, Number):
        value = value.named(site) if value.factors[1:] else value
    elif (
        type(op := run.heap.content(value, site)) is Op
        and op.operands
        and op.unit is None
        and (not op.name or "." in op.name)
    ):
        op.name = label
    if not ((call := recasing(site.node)) and call[0].id == name):
        env.settled.discard(name)
    if env.location.born:
        run.heap.journal.set(env.location, name, value)
    else:
        run.heap.write(env.location, name, value, site)


def _owner(env: Env, name: str) -> Env | None:
    """Return the enclosing call whose variable a `nonlocal` name is, if that call is followed."""
    outer = env.parent if isinstance(env.scope.outer_names[name], ast.Nonlocal) else None
    while outer and (outer.is_comprehension or not outer.scope.binds(name)):
        outer = outer.parent
    return outer


def _bind_outside(frame: Frame, name: str, value: Value, site: At) -> None:
    scope = frame.scope
    is_global = isinstance(scope.outer_names[name], ast.Global)
    variable = scope.module.own(name) if is_global else scope.outer_lookup(name)
    if isinstance(variable, Assigned):
        set_global(frame, variable, value, site)
    else:
        unmodelled_store(frame.run, value, site)


def _replaces(run: Run, env: Env, name: str, value: Value, site: At) -> bool:
    """An annotated variable may be converted, as in `v = v / 3.6`, but not given something else."""
    annotated = env.annotated[name][0]
    current, new = (
        run.heap.content(it, site) for it in (env.location.cells.get(name, BOTTOM), value)
    )
    if current is not annotated or not isinstance(annotated, Op):
        return False
    return isinstance(new, Number) or (isinstance(new, Op) and not uses(new, annotated))


def shares(frame: Frame, parts: Sequence[ast.AST], value: Value, site: At) -> list[Value]:
    """Return what each part of an unpacking gets. A starred one gets a list."""
    stars = (at for at, it in enumerate(parts) if isinstance(it, ast.Starred | ast.MatchStar))
    if (star := next(stars, None)) is None:
        return unpacked(frame, value, len(parts), site)
    heap, value = frame.run.heap, iterated(frame, value, site)
    known = spread(frame, value, site)
    if known is None or len(known) < len(parts) - 1:
        one = by_position(frame, value, site)
        return [
            heap.allocate(some(one)) if at == star else heap.one_of(one) for at in range(len(parts))
        ]
    end = len(known) - (len(parts) - star - 1)
    return [*known[:star], heap.allocate(sequence(known[star:end])), *known[end:]]


def update(frame: Frame, node: ast.AugAssign) -> None:
    """Follow `target op= value`, which looks the target up only once."""
    target, operation = node.target, operators.NAMES[type(node.op)]
    site, place = frame.at(node, target, node.value), frame.at(target)
    if isinstance(target, ast.Attribute):
        holder = frame.eval(target.value)
        old = get_attribute(frame, holder, target.attr, place)
        set_attribute(
            frame,
            holder,
            target.attr,
            updated(frame, operation, old, frame.eval(node.value), site),
            site,
        )
    elif isinstance(target, ast.Subscript) and target not in frame.swept:
        holder, index = frame.eval(target.value), index_of(frame, target)
        headings.reveal(frame.run, holder, [index], place)
        old = get_item(frame, holder, index, place)
        old = headings.read_under(frame, holder, index, old, place)
        # An entry of an array is changed by the store. That of a container is an object itself.
        change = operated if _is_array(frame, holder, index, place) else updated
        new = change(frame, operation, old, frame.eval(node.value), site)
        _name_column(frame, index, new, place)
        set_item(
            frame, holder, index, headings.stored_under(frame, holder, index, new, site), place
        )
    else:
        old = frame.eval(target)
        assign(frame, target, updated(frame, operation, old, frame.eval(node.value), site), site)


def _is_array(frame: Frame, holder: Value, index: Value, site: At) -> bool:
    content = frame.run.heap.content(holder, site)
    if isinstance(content, Columns):
        return not (content.is_container or isinstance(index, Text))
    return isinstance(content, Op | Number | Indexer)
