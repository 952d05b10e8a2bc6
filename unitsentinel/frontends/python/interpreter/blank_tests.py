"""Tests that may show a value to be blank, in a way that the check does not follow.

In `if is_missing(x): return x`, the result may be None or NaN, and so need no conversion.
"""

import ast
import functools
from collections.abc import Iterator, Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.facts import is_place
from unitsentinel.frontends.python.domain.values import Columns, Value
from unitsentinel.frontends.python.interpreter.narrowing import shown_by
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.blanks import has_true_zero
from unitsentinel.frontends.python.semantics.frames import Frame, Tested
from unitsentinel.ir.origins import original, uses
from unitsentinel.ir.values import Op, Unknown

_ORDERS = ast.Lt | ast.LtE | ast.Gt | ast.GtE
_UNLIKE = ast.NotEq | ast.IsNot | ast.NotIn


def note_tested(frame: Frame, test: At, subject: ast.expr | None, outcome: bool) -> None:
    """Note what may be blank where a test, or a pattern with its subject, has this outcome."""
    if subject is None:
        places = _suspects(frame, test.node, outcome)
    else:
        is_open = isinstance(test.node, ast.MatchAs) and not test.node.pattern
        places = _places(subject) if outcome and is_place(subject) and not is_open else frozenset()
    _note(frame, places, subject or test.node, test)


def note_failed(frame: Frame, statement: ast.stmt) -> None:
    """Note that whatever a statement reads may be None, since it has raised `TypeError`."""
    _note(frame, _places(statement), statement, frame.at(statement))


def _note(frame: Frame, places: frozenset[str], node: ast.AST, test: At) -> None:
    if places and (ops := frame.run.draft.ops):
        names = (it.id for it in ast.walk(node) if isinstance(it, ast.Name))
        variables = {it: frame.get(it) for it in names}
        frame.tested += (
            Tested(places, test, ops[-1].serial, frame.run.heap.facts.upsets, variables),
        )


def doubt_of_result(frame: Frame, node: ast.expr, value: Value) -> Unknown | None:
    """Return a doubt if the result is a value that may be blank, just as it was tested."""
    function = frame.scope.definition
    for tested in frame.tested:
        shared = tested.places & _places(node)
        if frame.run.heap.facts.upsets != tested.upsets:
            shared = shared.intersection(tested.variables)  # A field may have been set since.
        if shared and function:
            shared &= _computed_with(function.node, node)
        if shared and _is_as_tested(frame, value, tested):
            return Unknown(Reason.MAY_BE_BLANK, tested.site)
    return None


def doubt_unconverted(frame: Frame, joins: Sequence[Op], tests: Sequence[Tested]) -> None:
    """Doubt each join of a variable that may be blank with what another path made of it."""
    for tested in tests if joins else ():
        for name in tested.places.intersection(tested.variables):
            old, join = tested.variables[name], frame.get(name)
            if not (isinstance(old, Op) and isinstance(join, Op) and join in joins):
                continue
            is_converted = old in join.operands and all(uses(it, old) for it in join.operands)
            if is_converted and has_true_zero(frame.run, old):
                join.doubt = join.doubt or Unknown(Reason.MAY_BE_BLANK, tested.site)


def _is_as_tested(frame: Frame, value: Value, tested: Tested) -> bool:
    """Return whether it is a quantity from before the test, whose variables are unchanged."""
    run, held = frame.run, tested.variables.items()
    if any(frame.get(name) is not it for name, it in held):
        return False
    op = run.heap.content(value, tested.site)
    if isinstance(op, Columns) and op.is_container and len(op.items) == 1:
        (op,) = op.items.values()
    return isinstance(op, Op) and original(op).serial <= tested.serial and has_true_zero(run, op)


def _suspects(frame: Frame, test: ast.AST, outcome: bool) -> frozenset[str]:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return _suspects(frame, operand, not outcome)
        case ast.BoolOp(joiner, parts):
            first, *rest = (_suspects(frame, it, outcome) for it in parts)
            all_hold = isinstance(joiner, ast.And) == outcome
            return first.union(*rest) if all_hold else first.intersection(*rest)
        case ast.expr() if (shown := shown_by(frame, test)).subject is not test or is_place(test):
            return _places(shown.subject) if shown.outcome == outcome else frozenset()
        case ast.Compare(left, [relation], [right]):
            is_alike = (
                not isinstance(relation, _ORDERS) and isinstance(relation, _UNLIKE) != outcome
            )
            is_of_value = is_place(left) or getattr(right, "value", None) == 0
            return _places(left) if is_alike and is_of_value else frozenset()
        case ast.Call() if not any(isinstance(it, _ORDERS) for it in ast.walk(test)):
            return _places(test)
    return frozenset()


@functools.lru_cache(maxsize=1024)
def _places(node: ast.AST) -> frozenset[str]:
    """Return the variables, fields and entries that an expression reads."""
    places, pending = set(), [node]
    while pending:
        part = pending.pop()
        if isinstance(part, ast.Call):
            pending += [*part.args, *part.keywords]
            pending += [part.func.value] if isinstance(part.func, ast.Attribute) else []
        elif isinstance(part, ast.expr) and is_place(part):
            places.add(ast.unparse(part))
        else:
            pending += ast.iter_child_nodes(part)
    return frozenset(places)


@functools.lru_cache(maxsize=64)
def _computed_with(function: ast.AST, result: ast.expr) -> frozenset[str]:
    """Return what the function may convert, apart from one result."""
    return frozenset().union(*map(_places, _computations(function, result)))


def _computations(function: ast.AST, result: ast.expr) -> Iterator[ast.AST]:
    for node in ast.walk(function):
        if isinstance(node, ast.Return | ast.Assign | ast.AnnAssign):
            if node.value and node.value is not result and not is_place(node.value):
                yield node.value
        elif isinstance(node, ast.AugAssign | ast.IfExp):
            yield node
