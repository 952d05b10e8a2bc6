"""The `match` statement."""

import ast
import functools
from collections.abc import Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.journal import Changes
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Ref,
    Value,
    has_layout,
)
from unitsentinel.frontends.python.interpreter.assigning import bind, shares
from unitsentinel.frontends.python.interpreter.conditions import (
    Case,
    Outcomes,
    compared_text,
    follow_cases,
    in_turn,
    leaning,
    split,
)
from unitsentinel.frontends.python.interpreter.narrowing import narrow_to_blank, split_by_class
from unitsentinel.frontends.python.interpreter.truths import (
    all_of,
    any_of,
    are_equal,
    compared_truth,
)
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.arithmetic import compared
from unitsentinel.frontends.python.semantics.attributes import get_attribute
from unitsentinel.frontends.python.semantics.blanks import as_none
from unitsentinel.frontends.python.semantics.branches import branches
from unitsentinel.frontends.python.semantics.frames import Frame, no_rule
from unitsentinel.frontends.python.semantics.indexing import get_item
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.values import Number, Op, Unknown


def follow_match(frame: Frame, node: ast.Match) -> bool:
    subject = frame.eval(node.subject)

    def case_of(case: ast.match_case) -> Case:
        site = frame.at(case.pattern)
        tests = [functools.partial(_matched, frame, node.subject, subject, case.pattern)]
        if case.guard:
            tests.append(functools.partial(split, frame, case.guard))
        test = functools.partial(in_turn, frame.run, tests, site, needs_all=True)
        body = functools.partial(frame.exec_block, case.body)
        return Case(test, body, site, node.subject, is_guarded=case.guard is not None)

    return follow_cases(frame, map(case_of, node.cases), None, frame.at(node))


def _matched(frame: Frame, node: ast.expr, subject: Value, pattern: ast.pattern) -> Outcomes:
    journal, truth = frame.run.heap.journal, _truth(frame, node, pattern)
    is_counted = isinstance(pattern, ast.MatchSequence) and _is_arguments(frame, node)
    if isinstance(pattern, ast.MatchMapping):
        truth = _has_keys(frame, subject, pattern)
    elif isinstance(pattern, ast.MatchSequence) and is_counted:
        truth = _has_length(frame, subject, pattern)
    if truth is False and (is_counted or isinstance(pattern, ast.MatchMapping)):
        return Outcomes(None, Changes())
    settled = frame.env.settled & {
        it.name for it in ast.walk(pattern) if isinstance(it, ast.MatchAs)
    }
    mark, rest = journal.mark(), Changes()
    if isinstance(pattern, ast.MatchClass) and isinstance(node, ast.Name):
        fitting, other = split_by_class(frame.get(node.id), [frame.scope.resolve(pattern.cls)])
        if fitting:
            frame.set(node.id, fitting)
        if other and not (pattern.patterns or pattern.kwd_patterns):
            rest[frame.env.location, node.id] = other
    if not frame.run.expands:
        _narrow_to_none(frame, node, subject, pattern)
    likely = _capture(frame, pattern, subject)
    if getattr(node, "id", "") in frame.env.settled:
        if likely is False and isinstance(subject, Columns) and _is_of_tags(pattern):
            truth = False  # Nothing can change a tuple.
        frame.env.settled |= settled  # One argument is replaced by a part of another.
    path = journal.changes(mark)
    journal.undo(mark)
    outcomes = Outcomes(None if truth is False else path, None if truth else rest)
    return leaning(frame, outcomes, likely, node, frame.at(pattern))


def _narrow_to_none(frame: Frame, node: ast.expr, value: Value, pattern: ast.pattern) -> None:
    """A variable that is matched with `None`, by itself or in a tuple, holds None."""
    match node, value, pattern:
        case ast.Name(name), _, ast.MatchSingleton(None) if frame.get(name) is value:
            narrow_to_blank(frame, node, as_none)
        case ast.Tuple(nodes), Columns(positions=[*values]), ast.MatchSequence(parts):
            is_starred = any(isinstance(it, ast.Starred | ast.MatchStar) for it in (*nodes, *parts))
            for row in () if is_starred else zip(nodes, values, parts, strict=False):
                _narrow_to_none(frame, *row)


def _is_of_tags(pattern: ast.pattern) -> bool:
    """Return whether it is like `(x, "km")`, with nothing but names and strings."""
    parts = pattern.patterns if isinstance(pattern, ast.MatchSequence) else [None]
    return all(
        (isinstance(it, ast.MatchAs) and not it.pattern)
        or (isinstance(it, ast.MatchValue) and isinstance(getattr(it.value, "value", None), str))
        for it in parts
    )


def _is_arguments(frame: Frame, node: ast.expr) -> bool:
    """Return whether it names the `*args` of a helper, as they were given."""
    function = frame.scope.definition
    starred = function.arguments.vararg if function else None
    is_named = isinstance(node, ast.Name) and node.id in frame.env.settled
    return is_named and starred is not None and starred.arg == getattr(node, "id", None)


def _has_length(frame: Frame, subject: Value, pattern: ast.MatchSequence) -> bool | None:
    """Return whether a pattern matches, if the length of a tuple settles that."""
    content = frame.run.heap.content(subject, frame.at(pattern))
    single = [it for it in pattern.patterns if not isinstance(it, ast.MatchStar)]
    is_open = all(isinstance(it, ast.MatchAs) and not it.pattern for it in single)
    return all_of([_fits(content, pattern.patterns), is_open or None])


def _fits(content: Value, parts: Sequence[ast.pattern]) -> bool | None:
    """Return whether a list or a tuple has as many entries as the parts of a pattern take."""
    if (
        not has_layout(content, Layout.SEQUENCE)
        or (entries := getattr(content, "positions", None)) is None
    ):
        return None
    stars = sum(isinstance(it, ast.MatchStar) for it in parts)
    return len(entries) >= len(parts) - 1 if stars else len(entries) == len(parts)


def _has_keys(frame: Frame, subject: Value, pattern: ast.MatchMapping) -> bool | None:
    """Return whether a pattern matches, if the keys of a dict that this call made settle that."""
    content = frame.run.heap.content(subject, frame.at(pattern))
    if not (isinstance(subject, Ref) and isinstance(content, Columns) and content.is_container):
        return None
    is_new = all(it.born for it in frame.run.heap.ancestry(subject.location))
    keys = [it.value for it in pattern.keys if isinstance(it, ast.Constant)]
    is_known = (
        content.layout is Layout.NAMED and content.positions is not None and not content.is_rough
    )
    if not (is_new and is_known and all(isinstance(it, str) for it in keys)) or len(keys) < len(
        pattern.keys
    ):
        return None
    if any(it not in content.items for it in keys):
        return False
    return all(isinstance(it, ast.MatchAs) and not it.pattern for it in pattern.patterns) or None


def _truth(frame: Frame, node: ast.expr, pattern: ast.pattern) -> bool | None:
    """Return whether the pattern matches, if the texts that a helper was given settle that."""
    if isinstance(pattern, ast.MatchValue):
        return compared_text(frame, node, ast.Eq(), pattern.value)
    if isinstance(pattern, ast.MatchOr):
        return any_of([_truth(frame, node, it) for it in pattern.patterns])
    if isinstance(pattern, ast.MatchSequence) and len(parts := getattr(node, "elts", ())) == len(
        pattern.patterns
    ):
        if not parts or any(
            isinstance(it, ast.Starred | ast.MatchStar) for it in (*parts, *pattern.patterns)
        ):
            return None
        return all_of([_truth(frame, *pair) for pair in zip(parts, pattern.patterns, strict=True)])
    return True if isinstance(pattern, ast.MatchAs) and not pattern.pattern else None


def _capture(frame: Frame, pattern: ast.pattern, value: Value) -> bool | None:
    """Bind the names of a pattern, given that the value matches. Return whether it seems to."""
    site = frame.at(pattern)
    content = frame.run.heap.content(value, site)
    match pattern:
        case ast.MatchValue():
            compared(frame, value, wanted := frame.eval(pattern.value), "==", site)
            return are_equal(value, wanted)
        case ast.MatchSingleton(bool(flag)):
            return are_equal(value, Number(float(flag)))
        case ast.MatchOr(options):
            return _capture_any(frame, options, value, site)
        case ast.MatchSequence(parts):
            pairs = zip(parts, shares(frame, parts, value, site), strict=True)
            return all_of([_fits(content, parts), *(_capture(frame, *it) for it in pairs)])
        case ast.MatchMapping(keys, parts, rest):
            truths = []
            for key, part in zip(map(frame.eval, keys), parts, strict=True):
                truths.append(compared_truth(frame.run, key, ast.In(), value, site))
                truths.append(_capture(frame, part, get_item(frame, value, key, site)))
            if rest:
                bind(frame, rest, unmodelled_call(frame, [value], site), site)
            return all_of(truths) if truths else None
        case ast.MatchClass():
            return _capture_fields(frame, pattern, value)
        case ast.MatchAs(name=name) | ast.MatchStar(name=name):
            inner = getattr(pattern, "pattern", None)
            truth = _capture(frame, inner, value) if inner else True
            if isinstance(inner, ast.MatchSingleton) and isinstance(value, Op) and name:
                value = frame.run.draft.copy(value, site)
                value.doubt = Unknown(Reason.MAY_BE_BLANK, site)
            if name:
                bind(frame, name, value, site)
            return truth
    return None


def _capture_any(
    frame: Frame, options: Sequence[ast.pattern], value: Value, site: At
) -> bool | None:
    truths = []

    def side(option: ast.pattern) -> bool:
        truths.append(_capture(frame, option, value))
        return True

    branches(frame.run, [functools.partial(side, it) for it in options], site)
    return any_of(truths)


def _capture_fields(frame: Frame, pattern: ast.MatchClass, value: Value) -> bool | None:
    kind, site = frame.scope.resolve(pattern.cls), frame.at(pattern)
    fitting, other = split_by_class(value, [kind])
    value, truths = fitting or value, [None if bool(fitting) == bool(other) else bool(fitting)]
    is_record = isinstance(kind, Definition) and not outline(kind).lookup("__match_args__")
    names = outline(kind).positional if isinstance(kind, Definition) and is_record else []
    for at, part in enumerate(pattern.patterns):
        if isinstance(kind, External) and kind.name.startswith("builtins."):
            field = value
        else:
            field = get_attribute(frame, value, names[at], site) if names[at:] else no_rule(site)
        truths.append(_capture(frame, part, field))
    for name, part in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True):
        truths.append(_capture(frame, part, get_attribute(frame, value, name, site)))
    return all_of(truths)
