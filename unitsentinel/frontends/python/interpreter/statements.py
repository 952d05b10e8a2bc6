"""Following simple statements and `if`. A handler returns False if control does not pass it."""

import ast
import functools
import itertools

from unitsentinel.diagnostics import messages
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Bare, Classes, has_unit, mentions_unit
from unitsentinel.frontends.python.domain.values import BOTTOM, Instance, Method, Ref, Value
from unitsentinel.frontends.python.interpreter.assigning import assign, index_of
from unitsentinel.frontends.python.interpreter.conditions import (
    Case,
    Outcomes,
    decided,
    follow_cases,
    split,
)
from unitsentinel.frontends.python.interpreter.fixed_tests import note_fixed
from unitsentinel.frontends.python.interpreter.unlikely_paths import seems_to_stop
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import targets
from unitsentinel.frontends.python.semantics import classes
from unitsentinel.frontends.python.semantics.attributes import delete_attribute
from unitsentinel.frontends.python.semantics.contracts import declare
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.frontends.python.semantics.storage import check_objects
from unitsentinel.frontends.python.semantics.storing import delete_item
from unitsentinel.frontends.python.semantics.unmodelled import may_be_vouched_for, reachable
from unitsentinel.ir.values import Number, Unknown

_READING_LATER = ("groupby", "rolling", "resample", "expanding", "ewm")
"""What these methods return reads its table only once it is reduced."""


def assignment(frame: Frame, node: ast.Assign) -> None:
    run, calls = frame.run, len(frame.run.unmodelled)
    site, truth = frame.at(node.value), None if run.expands else decided(frame, node.value)
    value = frame.eval(node.value) if truth is None else Number(float(truth))
    spec = run.interpreter.declarations.statement(frame.at(node), frame.scope)
    is_stated = has_unit(spec)
    if len(run.unmodelled) > calls and (
        is_stated or any(_is_declared(frame, it) for it in node.targets)
    ):
        _vouch(run, value, calls, site)
    if is_stated:
        name = frame.prefix + frame.at(node.targets[-1]).text()
        value = declare(frame, value, spec, name, site, trusting=True)
    match node.value:
        case ast.Call(ast.Attribute(ast.Name(table), method)) if method in _READING_LATER:
            run.lend([frame.get(table)], site)
    note_fixed(frame, node, value)
    for target in node.targets:
        assign(frame, target, value, site)
        if truth is not None and isinstance(target, ast.Name):
            frame.env.settled.add(target.id)


def _is_declared(frame: Frame, target: ast.expr) -> bool:
    """Return whether the target is a variable or a field whose annotation stands elsewhere."""
    if isinstance(target, ast.Name):
        return target.id in frame.env.declared
    holder = frame.get(getattr(getattr(target, "value", None), "id", ""))
    if not (isinstance(target, ast.Attribute) and isinstance(holder, Instance)):
        return False
    return has_unit(classes.field_spec(frame.run, holder.kind, target.attr)[0])


def _vouch(run: Run, value: Value, calls: int, site: At, *, gives_unit: bool = True) -> None:
    """An annotation on a result with no rule vouches for the calls that gave that result."""
    parts = reachable(run, [value], site)
    if any(isinstance(it, Unknown | Method) for it in parts):
        for call in filter(may_be_vouched_for, run.unmodelled[calls:]):
            if not (gives_unit and isinstance(value, Unknown) and value.site is call.site):
                note = messages.ACCEPTS_UNITS(call=call.site.text())
                run.draft.assumed(run.draft.one, note, call.site)
        run.unmodelled[calls:] = itertools.filterfalse(may_be_vouched_for, run.unmodelled[calls:])


def annotated(frame: Frame, node: ast.AnnAssign) -> None:
    run, env, target = frame.run, frame.env, node.target
    spec = run.interpreter.declarations.statement(frame.at(node), frame.scope)
    name = target.id if isinstance(target, ast.Name) else frame.at(target).text()
    env.declared.pop(name, None)
    env.annotated.pop(name, None)
    if node.value is None:
        if isinstance(target, ast.Name) and mentions_unit(spec):
            env.declared[name] = spec
            if (current := frame.get(name)) is not BOTTOM:
                assign(frame, target, current, frame.at(target))
        return
    site, calls = frame.at(node.value), len(run.unmodelled)
    value = frame.eval(node.value)
    if len(run.unmodelled) > calls and (has_unit(spec) or isinstance(spec, Classes | Bare)):
        _vouch(run, value, calls, site, gives_unit=has_unit(spec))
    value = declare(frame, value, spec, frame.prefix + name, site, trusting=True)
    assign(frame, target, value, site)
    if has_unit(frame.spec(node.annotation)):
        env.annotated[name] = run.heap.content(value, site), spec


def expression(frame: Frame, node: ast.Expr) -> bool:
    """A call that never returns, such as `sys.exit()`, ends the path."""
    frame.run.has_stopped = False
    frame.eval(node.value)
    if node.value in frame.run.unawaited:
        frame.run.count(Unknown(Reason.NEVER_AWAITED, frame.at(node.value)))
    if seems_to_stop(frame, node.value):
        heap, site = frame.run.heap, frame.at(node.value)
        heap.merge([heap.as_unlikely({}, site)], site)
    return not (isinstance(node.value, ast.Call) and frame.run.has_stopped)


def _guarding(frame: Frame, test: ast.expr) -> Outcomes:
    """Evaluate a test that only turns away impossible input."""
    ops = frame.run.draft.ops
    start = len(ops)
    outcomes = split(frame, test)
    for op in ops[start:]:
        op.is_guard = True
    return outcomes


def _gives_up(last: ast.stmt) -> bool:
    """Return whether a statement raises, or returns None or NaN."""
    if isinstance(last, ast.Return):
        value = last.value
        if isinstance(value, ast.Call) and value.args:
            value = value.args[0]
        word = value.value if isinstance(value, ast.Constant) else getattr(value, "attr", value)
        return word in (None, "nan")
    return isinstance(last, ast.Raise)


def follow_if(frame: Frame, node: ast.If) -> bool:
    cases, rest = [], list[ast.stmt]([node])
    while len(rest) == 1 and isinstance(link := rest[0], ast.If):
        test = functools.partial(_guarding if _gives_up(link.body[-1]) else split, frame, link.test)
        cases.append(
            Case(test, functools.partial(frame.exec_block, link.body), frame.at(link.test))
        )
        rest = link.orelse
    otherwise = functools.partial(frame.exec_block, rest) if rest else None
    return follow_cases(frame, cases, otherwise, frame.at(node))


def assertion(frame: Frame, node: ast.Assert) -> bool:
    def fail() -> bool:
        return follow_raise(frame, ast.Raise(node.msg, None))

    case = Case(functools.partial(_guarding, frame, node.test), lambda: True, frame.at(node.test))
    return follow_cases(frame, [case], fail, frame.at(node))


def follow_raise(frame: Frame, node: ast.Raise) -> bool:
    for part in filter(None, (node.exc, node.cause)):
        calls = len(frame.run.unmodelled)
        error, site = frame.eval(part), frame.at(part)
        carried = (it for it in reachable(frame.run, [error], site) if isinstance(it, Ref))
        frame.run.thrown |= {it: frame.run.load(it, site) for it in carried}
        if isinstance(error, Instance) and not frame.entry:
            check_objects(frame, error, site)
        if isinstance(part, ast.Call):
            # An exception only carries what it is given.
            others = [
                it
                for it in frame.run.unmodelled[calls:]
                if getattr(it.site, "node", None) is not part
            ]
            frame.run.unmodelled[calls:] = others
    frame.run.heap.journal.may_raise()
    return False


def delete(frame: Frame, node: ast.Delete) -> None:
    for target in targets(node):
        site = frame.at(target)
        frame.run.heap.journal.may_raise()
        if isinstance(target, ast.Subscript):
            delete_item(frame, frame.eval(target.value), index_of(frame, target), site)
        elif isinstance(target, ast.Attribute):
            delete_attribute(frame, frame.eval(target.value), target.attr, site)
        elif isinstance(target, ast.Name) and target.id not in frame.scope.outer_names:
            frame.set(target.id, BOTTOM)


def nothing(frame: Frame, node: ast.stmt) -> None:
    """Follow `pass`, `global` and `nonlocal`, which compute nothing."""


def unmodelled_statement(frame: Frame, node: ast.stmt) -> None:
    if type(node).__name__ != "TypeAlias":
        frame.run.count(Unknown(Reason.UNMODELLED_STATEMENT, frame.at(node)))
