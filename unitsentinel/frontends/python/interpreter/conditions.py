"""Tests, and the states in which each is true and false."""

import ast
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.joins import may_convert
from unitsentinel.frontends.python.domain.journal import Changes, Mark
from unitsentinel.frontends.python.domain.values import (
    MEMBER,
    NONE,
    Env,
    Instance,
    Text,
    Value,
    has_layout,
)
from unitsentinel.frontends.python.interpreter.blank_tests import doubt_unconverted, note_tested
from unitsentinel.frontends.python.interpreter.fixed_tests import is_fixed
from unitsentinel.frontends.python.interpreter.flags import note_joined, sides_of
from unitsentinel.frontends.python.interpreter.narrowing import narrow
from unitsentinel.frontends.python.interpreter.repeated_tests import doubt_if_repeated
from unitsentinel.frontends.python.interpreter.truths import truth_of
from unitsentinel.frontends.python.interpreter.unlikely_paths import covers_every_case
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import classes
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.frontends.python.semantics.texts import recased, recasing
from unitsentinel.ir.values import Condition, Number, Op, Unknown


class Outcomes(NamedTuple):
    """The path to each outcome of a test, or None for one that cannot happen."""

    true: Changes | None
    false: Changes | None
    test: Op | None = None


@attrs.frozen
class Case:
    """One link of an `if` chain or a `match`."""

    test: Callable[[], Outcomes]
    body: Callable[[], bool]
    site: At
    subject: ast.expr | None = None
    """For a `match`: what is matched."""
    is_guarded: bool = False


def follow_cases(
    frame: Frame, cases: Iterable[Case], otherwise: Callable[[], bool] | None, site: At
) -> bool:
    """Follow the first case whose test holds, and return whether control goes on afterwards."""
    run, journal, outer = frame.run, frame.run.heap.journal, frame.run.draft.condition
    mark, paths, doubt = journal.mark(), [], None
    tests, tested, going_on = list[ast.AST](), frame.tested, []
    unguarded, subject = list[ast.AST](), None
    for case in cases:
        tests.append(case.site.node)
        unguarded += [] if case.is_guarded else [case.site.node]
        subject = case.subject
        true, false, test = run.on_path(case.test)
        is_open = all(it is not None and not run.heap.doubt_of(it) for it in (true, false))
        if is_open and not test and is_fixed(frame, case.site.node, case.subject):
            doubt = frame.exit_doubt = Unknown(Reason.UNDECIDED_MODE, case.site)
        doubt = doubt or doubt_if_repeated(frame, case.site.node)
        before, untaken, earlier = journal.mark(), run.draft.condition, frame.tested
        if true is not None:
            run.heap.merge([true], site)
            run.draft.condition = (
                untaken if false is None else Condition(test, True, case.site, untaken)
            )
            note_tested(frame, case.site, case.subject, outcome=True)
            if run.on_path(case.body):
                paths.append(journal.changes(mark))
                going_on.append(frame.tested)
            journal.undo(before)
            frame.tested = earlier
        if false is None:
            break
        run.heap.merge([false], site)
        note_tested(frame, case.site, case.subject, outcome=False)
        run.draft.condition = (
            untaken if true is None else Condition(test, False, case.site, untaken)
        )
    else:
        if not otherwise and covers_every_case(frame, unguarded, subject):
            run.heap.merge([run.heap.as_unlikely({}, frame.at(subject or tests[-1]))], site)
        if not otherwise or run.on_path(otherwise):
            paths.append(journal.changes(mark))
            going_on.append(frame.tested)
    journal.undo(mark)
    run.draft.condition = outer
    frame.tested = going_on[0] if len(going_on) == 1 else tested
    is_two_way = (len(tests), len(paths)) == (1, 2)
    sides = sides_of(frame, tests[0], *paths) if is_two_way else {}
    start, is_with_conversion = len(run.draft.ops), _choose_conversion(paths)
    run.heap.merge(paths, site, doubt)
    joins = [op for op in run.draft.ops[start:] if op.operation == "equate"]
    for join in joins if is_with_conversion else ():
        join.doubt = join.doubt or Unknown(Reason.CHOSEN_TOGETHER, site)
    doubt_unconverted(frame, joins, [it for path in going_on for it in path[len(tested) :]])
    note_joined(frame, sides)
    return bool(paths)


def _choose_conversion(paths: Sequence[Changes]) -> bool:
    """Return whether the paths leave different factors or functions in one variable."""
    cells = (
        {cell for path in paths for cell in path if cell[0].holds_variables} if paths[1:] else ()
    )
    return any(
        may_convert([path.get((at, name)) or at.cells.get(name, NONE) for path in paths])
        for at, name in cells
    )


def leaning(
    frame: Frame, outcomes: Outcomes, likely: bool | None, subject: ast.expr, site: At
) -> Outcomes:
    """Mark the side of an undecided test that is not the `likely` one."""
    heap, (true, false, test) = frame.run.heap, outcomes
    if likely is None or true is None or false is None or _reads_given_object(frame, subject):
        return outcomes
    if likely:
        return Outcomes(true, heap.as_unlikely(false, site), test)
    return Outcomes(heap.as_unlikely(true, site), false, test)


def _reads_given_object(frame: Frame, node: ast.expr) -> bool:
    """Return whether it reads an object from outside, in whose fields a caller may put anything."""
    values = (frame.get(it.id) for it in ast.walk(node) if isinstance(it, ast.Name))
    objects = (it.location for it in values if isinstance(it, Instance))
    return not all(root.born for it in objects for root in frame.run.heap.ancestry(it))


def split(frame: Frame, test: ast.expr) -> Outcomes:
    """Evaluate a test, and undo it. `and` and `or` stop at the operand that settles them."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        inner = split(frame, test.operand)
        negation = inner.test and frame.run.draft.op(
            "function", (inner.test,), frame.at(test), "not"
        )
        if negation:
            negation.optional = True
        return Outcomes(inner.false, inner.true, negation)
    if isinstance(test, ast.BoolOp):
        tests = [functools.partial(split, frame, it) for it in test.values]
        needs_all, doubt = isinstance(test.op, ast.And), doubt_if_repeated(frame, test)
        return in_turn(frame.run, tests, frame.at(test), needs_all=needs_all, doubt=doubt)
    journal = frame.run.heap.journal
    mark = journal.mark()
    value, truth = evaluate_test(frame, test)
    op = frame.run.heap.content(value, frame.at(test))
    true, false = (_narrowed(frame, test, it, mark) for it in (True, False))
    journal.undo(mark)
    is_comparison = isinstance(op, Op) and op.operation in ("compare", "function")
    outcomes = Outcomes(
        None if truth is False else true,
        None if truth else false,
        op if isinstance(op, Op) and is_comparison else None,
    )
    return leaning(frame, outcomes, truth_of(frame.run, value), test, frame.at(test))


def in_turn(
    run: Run,
    tests: Sequence[Callable[[], Outcomes]],
    site: At,
    *,
    needs_all: bool,
    doubt: Unknown | None = None,
) -> Outcomes:
    """Return the outcomes of tests joined by `and` if it `needs_all`, and otherwise by `or`."""
    journal = run.heap.journal
    mark, stopped, through, ops = journal.mark(), [], None, []
    for test in tests:
        true, false, op = run.on_path(test)
        ops += [op] if op else []
        stop, go_on = (false, true) if needs_all else (true, false)
        if stop is not None:
            stopped.append(journal.changes(mark) | stop)
        if go_on is None:
            break
        run.heap.merge([go_on], site)
    else:
        through = journal.changes(mark)
    journal.undo(mark)
    run.heap.merge(stopped, site, doubt)
    early = journal.changes(mark) if stopped else None
    journal.undo(mark)
    whole = (
        run.draft.op("function", tuple(ops), site, "and" if needs_all else "or") if ops else None
    )
    if whole:
        whole.optional = True
    return Outcomes(through, early, whole) if needs_all else Outcomes(early, through, whole)


def evaluate_test(frame: Frame, test: ast.expr) -> tuple[Value, bool | None]:
    """Return a test's value, and its outcome if None or a helper's literal argument settles it."""
    if isinstance(test, ast.Compare) and len(test.ops) == 1 and _is_none(test.comparators[0]):
        value, is_negated = frame.eval(test.left), isinstance(test.ops[0], ast.IsNot | ast.NotEq)
        if value is NONE:
            return Number(None), not is_negated
        return Number(None), is_negated if _literal(frame, test.left) is not None else None
    value = frame.eval(test)
    classes.as_truth(frame, value, frame.at(test))
    if value is NONE:
        return value, False
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        return value, compared_text(frame, test.left, test.ops[0], test.comparators[0])
    if (has_affix := _has_affix(frame, test)) is not None:
        return value, has_affix
    literal = _literal(frame, test)
    return value, None if literal is None else bool(literal)


def _has_affix(frame: Frame, test: ast.expr) -> bool | None:
    """Decide a test such as `name.endswith("_km")`, if the variable surely holds one text."""
    match test:
        case ast.Call(ast.Attribute(subject, "startswith" | "endswith" as method), [affix], []):
            parts = affix.elts if isinstance(affix, ast.Tuple) else [affix]
            given = (
                it.value if isinstance(it, ast.Constant) else _literal(frame, it) for it in parts
            )
            texts, text = tuple(it for it in given if isinstance(it, str)), _literal(frame, subject)
            if isinstance(text, str) and not text.startswith(MEMBER) and len(texts) == len(parts):
                return text.startswith(texts) if method == "startswith" else text.endswith(texts)
    return None


def decided(frame: Frame, test: ast.expr) -> bool | None:
    """Return the outcome of a test such as `unit == "km"`, if it needs no code to be followed."""
    match test:
        case ast.Compare(left, [relation], [right]) if frame.env.settled and all(
            isinstance(it, ast.Constant) for it in getattr(right, "elts", [right])
        ):
            return compared_text(frame, left, relation, right)
    return None


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _literal(frame: Frame, node: ast.expr) -> str | float | None:
    """Return the string or the number that a variable was given as an argument, and still holds."""
    if call := recasing(node):
        text = _literal(frame, call[0])
        return recased(Text(text), call[1]).value if isinstance(text, str) else None
    env: Env | None = frame.env
    while env and isinstance(node, ast.Name):
        if (value := env.location.cells.get(node.id)) is not None:
            is_sure = isinstance(value, Text) or (
                isinstance(value, Number) and not value.may_be_none
            )
            return getattr(value, "value", None) if is_sure and node.id in env.settled else None
        env = env.parent if env.is_comprehension else None
    return None


def compared_text(
    frame: Frame, left: ast.expr, relation: ast.cmpop, right: ast.expr
) -> bool | None:
    """Decide a test such as `unit == "km"` in a helper that was given the string."""
    if isinstance(left, ast.Constant) and isinstance(relation, ast.In | ast.NotIn):
        part, whole = left.value, _literal(frame, right)
        if isinstance(part, str) and isinstance(whole, str) and not whole.startswith(MEMBER):
            return (part in whole) != isinstance(relation, ast.NotIn)
    text = _literal(frame, left)
    if not isinstance(text, str) or isinstance(right, ast.Call):
        return None
    other = frame.run.load(frame.eval(right), frame.at(right))
    options: Sequence[Value] | None = None
    is_of_members = text.startswith(MEMBER) and isinstance(relation, ast.Is | ast.IsNot)
    if is_of_members or isinstance(relation, ast.Eq | ast.NotEq):
        options = [other]
    elif isinstance(relation, ast.In | ast.NotIn) and has_layout(other, Layout.SEQUENCE):
        options = getattr(other, "positions", None)
    if options is None or not all(isinstance(it, Text) and it.value is not None for it in options):
        return None
    return (Text(text) in options) != isinstance(relation, ast.NotEq | ast.IsNot | ast.NotIn)


def _narrowed(frame: Frame, test: ast.expr, outcome: bool, mark: Mark) -> Changes:
    """Return the path from the mark to one outcome of a test that has just been evaluated."""
    journal = frame.run.heap.journal
    tested = journal.mark()
    narrow(frame, test, outcome)
    path = journal.changes(mark)
    journal.undo(tested)
    return path
