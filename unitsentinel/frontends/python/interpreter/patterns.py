"""The `match` statement."""

import ast
import functools

from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.journal import Changes
from unitsentinel.frontends.python.domain.values import Columns, Ref, Value
from unitsentinel.frontends.python.interpreter.assigning import bind, shares
from unitsentinel.frontends.python.interpreter.conditions import (
    Case,
    Outcomes,
    compared_text,
    follow_cases,
    in_turn,
    split,
    split_by_class,
)
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.semantics.arithmetic import compared
from unitsentinel.frontends.python.semantics.attributes import get_attribute
from unitsentinel.frontends.python.semantics.branches import branches
from unitsentinel.frontends.python.semantics.frames import Frame, no_rule
from unitsentinel.frontends.python.semantics.indexing import get_item
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call


def follow_match(frame: Frame, node: ast.Match) -> bool:
    subject = frame.eval(node.subject)

    def case_of(case: ast.match_case) -> Case:
        site = frame.at(case.pattern)
        tests = [functools.partial(_matched, frame, node.subject, subject, case.pattern)]
        if case.guard:
            tests.append(functools.partial(split, frame, case.guard))
        test = functools.partial(in_turn, frame.run, tests, site, needs_all=True)
        return Case(test, functools.partial(frame.exec_block, case.body), site, node.subject)

    return follow_cases(frame, map(case_of, node.cases), lambda: True, frame.at(node))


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
    _capture(frame, pattern, subject)
    if getattr(node, "id", "") in frame.env.settled:
        frame.env.settled |= settled  # One argument is replaced by a part of another.
    path = journal.changes(mark)
    journal.undo(mark)
    return Outcomes(None if truth is False else path, None if truth else rest)


def _is_arguments(frame: Frame, node: ast.expr) -> bool:
    """Return whether it names the `*args` of a helper, as they were given."""
    function = frame.scope.definition
    starred = function.arguments.vararg if function else None
    is_named = isinstance(node, ast.Name) and node.id in frame.env.settled
    return is_named and starred is not None and starred.arg == getattr(node, "id", None)


def _has_length(frame: Frame, subject: Value, pattern: ast.MatchSequence) -> bool | None:
    """Return whether a pattern matches, if the length of a tuple settles that."""
    content = frame.run.heap.content(subject, frame.at(pattern))
    if not isinstance(content, Columns) or content.positions is None:
        return None
    single = [it for it in pattern.patterns if not isinstance(it, ast.MatchStar)]
    spare = len(content.positions) - len(single)
    if spare < 0 or (spare and len(single) == len(pattern.patterns)):
        return False
    return all(isinstance(it, ast.MatchAs) and not it.pattern for it in single) or None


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
        truths = [_truth(frame, node, it) for it in pattern.patterns]
        return any(truths) or (None if None in truths else False)
    if isinstance(pattern, ast.MatchSequence) and len(parts := getattr(node, "elts", ())) == len(
        pattern.patterns
    ):
        if not parts or any(
            isinstance(it, ast.Starred | ast.MatchStar) for it in (*parts, *pattern.patterns)
        ):
            return None
        truths = [_truth(frame, *pair) for pair in zip(parts, pattern.patterns, strict=True)]
        return False not in truths and (None if None in truths else True)
    return True if isinstance(pattern, ast.MatchAs) and not pattern.pattern else None


def _capture(frame: Frame, pattern: ast.pattern, value: Value) -> None:
    """Bind the names of a pattern, given that the value matches it."""
    site = frame.at(pattern)
    match pattern:
        case ast.MatchValue():
            compared(frame, value, frame.eval(pattern.value), "==", site)
        case ast.MatchOr(options):
            sides = [functools.partial(_captured, frame, it, value) for it in options]
            branches(frame.run, sides, site)
        case ast.MatchSequence(parts):
            for part, entry in zip(parts, shares(frame, parts, value, site), strict=True):
                _capture(frame, part, entry)
        case ast.MatchMapping(keys, parts, rest):
            for key, part in zip(keys, parts, strict=True):
                _capture(frame, part, get_item(frame, value, frame.eval(key), site))
            if rest:
                bind(frame, rest, unmodelled_call(frame, [value], site), site)
        case ast.MatchClass():
            _capture_fields(frame, pattern, value)
        case ast.MatchAs(name=name) | ast.MatchStar(name=name):
            if inner := getattr(pattern, "pattern", None):
                _capture(frame, inner, value)
            if name:
                bind(frame, name, value, site)


def _captured(frame: Frame, pattern: ast.pattern, value: Value) -> bool:
    _capture(frame, pattern, value)
    return True


def _capture_fields(frame: Frame, pattern: ast.MatchClass, value: Value) -> None:
    kind, site = frame.scope.resolve(pattern.cls), frame.at(pattern)
    value = split_by_class(value, [kind])[0] or value
    is_record = isinstance(kind, Definition) and not outline(kind).lookup("__match_args__")
    names = outline(kind).positional if isinstance(kind, Definition) and is_record else []
    for at, part in enumerate(pattern.patterns):
        if isinstance(kind, External) and kind.name.startswith("builtins."):
            _capture(frame, part, value)
        else:
            _capture(
                frame,
                part,
                get_attribute(frame, value, names[at], site) if names[at:] else no_rule(site),
            )
    for name, part in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True):
        _capture(frame, part, get_attribute(frame, value, name, site))
