"""Evaluating expressions."""

import ast
import functools

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.sources.names import name_in
from unitsentinel.frontends.python.declarations.specs import REST, Layout
from unitsentinel.frontends.python.domain.values import (
    ELLIPSIS,
    MEMBER,
    NONE,
    WHOLE,
    Axes,
    Columns,
    Instance,
    Span,
    Text,
    Value,
    has_layout,
    sequence,
    some,
)
from unitsentinel.frontends.python.interpreter.assigning import bind, index_of
from unitsentinel.frontends.python.interpreter.blank_tests import doubt_of_result
from unitsentinel.frontends.python.interpreter.conditions import (
    Case,
    evaluate_test,
    follow_cases,
    split,
)
from unitsentinel.frontends.python.interpreter.narrowing import as_false, narrow, passed_on
from unitsentinel.frontends.python.interpreter.truths import compared_truth, truth_of
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import (
    classes,
    combining,
    headings,
    operators,
    relations,
    spelled,
    steps,
)
from unitsentinel.frontends.python.semantics.arithmetic import compared, contains, negated, operated
from unitsentinel.frontends.python.semantics.attributes import get_attribute
from unitsentinel.frontends.python.semantics.branches import for_each, maybe
from unitsentinel.frontends.python.semantics.contracts import as_named
from unitsentinel.frontends.python.semantics.frames import Frame, no_rule
from unitsentinel.frontends.python.semantics.handing_out import hand_out
from unitsentinel.frontends.python.semantics.indexing import get_item, mapping_of
from unitsentinel.frontends.python.semantics.iteration import listed
from unitsentinel.frontends.python.semantics.names import read_name
from unitsentinel.frontends.python.semantics.texts import joined_path, showing
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.values import Number, Op, Unknown

_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}
_UNARY = {ast.USub: "__neg__", ast.UAdd: "__pos__", ast.Invert: "__invert__"}
_VALUE = "<value>"
_LONGEST_TEXT = 1000


def constant(frame: Frame, node: ast.Constant) -> Value:
    value = node.value
    if isinstance(value, int | float | complex):
        if abs(value) >= 2**1023 and not isinstance(value, float):
            return Unknown(Reason.LARGE_NUMBER, frame.at(node))
        return Number.of(abs(value) if isinstance(value, complex) else float(value), frame.at(node))
    if isinstance(value, str | bytes):
        return Text(value if isinstance(value, str) else None)
    return NONE if value is None else ELLIPSIS


def binary(frame: Frame, node: ast.BinOp) -> Value:
    """A long sum is deep on its left, so that side is followed without recursion."""
    match node:
        case ast.BinOp(
            ast.Call(ast.Name("str") as name, [shown], []), ast.Add(), ast.Constant(str())
        ):
            if frame.eval(name) == External("builtins.str"):
                field = ast.copy_location(ast.FormattedValue(shown, -1, None), node.left)
                return formatted(frame, ast.copy_location(ast.JoinedStr([field, node.right]), node))
    chain = [node]
    while type(left := chain[-1].left) is ast.BinOp:
        chain.append(left)
    value = frame.eval(chain[-1].left)
    for link in reversed(chain):
        operation, site = operators.NAMES[type(link.op)], frame.at(link, link.left, link.right)
        value = operated(frame, operation, value, frame.eval(link.right), site)
    return value


def unary(frame: Frame, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return _negation(frame, node)
    value, site = frame.eval(node.operand), frame.at(node, node.operand)
    return for_each(frame.run, value, lambda it: _unary(frame, node.op, it, site), site)


def _unary(frame: Frame, operator: ast.unaryop, value: Value, site: At) -> Value:
    run = frame.run
    if isinstance(value, Instance):
        result = classes.call_special(frame, value, _UNARY[type(operator)], [], site)
        return result or unmodelled_call(frame, [value], site)
    if isinstance(operator, ast.USub):
        return negated(frame, value, site)
    if isinstance(operator, ast.UAdd):
        snapshot = run.snapshot(site)
        return snapshot.fresh(snapshot.load(value))
    if expression := steps.operated("not", (value,), site):
        return expression
    mask = run.load(value, site)
    if isinstance(mask, Op):
        return run.heap.allocate(operators.logical(run, "not", site, mask))
    if isinstance(mask, Unknown) and mask.reason is Reason.UNFOLLOWED_FEATURE:
        return mask
    return relations.condition(run, site)


def _negation(frame: Frame, node: ast.UnaryOp) -> Value:
    run, (value, truth) = frame.run, evaluate_test(frame, node.operand)
    if truth is not None and not run.expands:
        return Number(float(not truth))
    result = relations.condition(run, frame.at(node))
    if (likely := truth_of(run, value)) is not None:
        run.truths[result] = not likely
    return result


def boolean(frame: Frame, node: ast.BoolOp) -> Value:
    """The value is that of the operand at which it stops. Those after it are not evaluated."""
    heap, site, holder = frame.run.heap, frame.at(node), frame.run.heap.variables()
    mark, paths, stops_at = heap.journal.mark(), [], isinstance(node.op, ast.Or)
    for operand in node.values:
        value, truth = evaluate_test(frame, operand)
        is_last, tested = operand is node.values[-1], heap.journal.mark()
        if truth in (None, stops_at) or is_last:
            result = value if stops_at or is_last else as_false(frame, operand, value)
            heap.journal.set(holder, _VALUE, result)
            paths.append(heap.journal.changes(mark))
            heap.journal.undo(tested)
        if truth is stops_at or is_last:
            break
        narrow(frame, operand, not stops_at)
    heap.journal.undo(mark)
    heap.merge(paths, site)
    return heap.read(holder, _VALUE, site)


def comparison(frame: Frame, node: ast.Compare) -> Value:
    nodes, result = [node.left, *node.comparators], None
    values = [*map(frame.eval, nodes[:2]), *(_if_reached(frame, it) for it in nodes[2:])]
    frame.run.heap.journal.may_raise(is_numeric=True)
    for at, relation in enumerate(node.ops):
        site, (left, right) = frame.at(node, *nodes[at : at + 2]), values[at : at + 2]
        tag = frame.run.heap.content(left, site)
        if isinstance(tag, Text):
            frame.run.heap.merges.doubt_tagged(tag, Unknown(Reason.TESTED_TAG, site))
        if type(relation) in _RELATIONS:
            result = compared(frame, left, right, _RELATIONS[type(relation)], site)
        elif isinstance(relation, ast.In | ast.NotIn):
            result = contains(frame, right, left, site)
    result = result or relations.condition(frame.run, frame.at(node))
    if isinstance(result, Op) and result.operation == "constant" and not values[2:]:
        truth = compared_truth(frame.run, values[0], node.ops[0], values[1], site)
        frame.run.truths.update({} if truth is None else {result: truth})
    return result


def _if_reached(frame: Frame, node: ast.expr) -> Value:
    """Evaluate the `c` of `a < b < c`, whose effects happen only if `a < b`."""
    return maybe(frame.run, lambda: frame.eval(node), frame.at(node))


def conditional(frame: Frame, node: ast.IfExp) -> Value:
    heap, holder = frame.run.heap, frame.run.heap.variables()

    doubts = list[Unknown | None]()

    def side(part: ast.expr) -> bool:
        heap.journal.set(holder, _VALUE, value := passed_on(frame, part))
        doubts.append(doubt_of_result(frame, part, value))
        return True

    site = frame.at(node, node.body, node.orelse)
    case = Case(
        functools.partial(split, frame, node.test),
        functools.partial(side, node.body),
        frame.at(node.test),
    )
    follow_cases(frame, [case], functools.partial(side, node.orelse), site)
    result = heap.read(holder, _VALUE, site)
    if isinstance(join := heap.content(result, site), Op) and join.site is site:
        join.doubt = join.doubt or next(filter(None, doubts), None)
    return result


def display(frame: Frame, node: ast.Tuple | ast.List | ast.Set) -> Value:
    run, site, items, is_sized = frame.run, frame.at(node), list[Value](), True
    for part in node.elts:
        if isinstance(part, ast.Starred):
            more = listed(frame, frame.eval(part.value), frame.at(part))
            run.budget.spend(len(more.items))
            items += more.items.values()
            is_sized &= REST not in more.items
        else:
            items.append(frame.eval(part))
    if isinstance(node, ast.Set):
        return run.heap.allocate(combining.as_set(run, items, site))
    content = sequence(items) if is_sized else some(run.table.merged(items, site))
    return content if isinstance(node, ast.Tuple) else run.heap.allocate(content)


def dictionary(frame: Frame, node: ast.Dict) -> Value:
    run, site = frame.run, frame.at(node)
    parts, pairs = list[Columns](), list[tuple[Value, Value]]()
    for key, part in zip(node.keys, node.values, strict=True):
        if key:
            index, entry = frame.eval(key), frame.eval(part)
            pairs.append((index, headings.stored_under(frame, None, index, entry, frame.at(part))))
            continue
        other = run.heap.content(frame.eval(part), site)
        if not (isinstance(other, Columns) and other.layout is Layout.NAMED):
            other = Columns(Layout.NAMED, {REST: no_rule(frame.at(part))})
        parts += [mapping_of(run, pairs, site), other]
        pairs = []
    last = mapping_of(run, pairs, site)
    return run.heap.allocate(combining.merged(run, [*parts, last], site) if parts else last)


def formatted(frame: Frame, node: ast.JoinedStr) -> Value:
    pieces = [_piece(frame, it) for it in node.values]
    if len(pieces) == 2:
        spelled.check_duration(frame.run, pieces[0][0], pieces[1][1], frame.at(node))
    if len(pieces) == 1:
        number = frame.run.heap.content(pieces[0][0], frame.at(node))
        if isinstance(number, Op):
            return showing(number)
    parts = [shown for _, shown in pieces]
    texts = [it.value for it in parts if isinstance(it, Text) and it.value is not None]
    is_known = len(texts) == len(parts) and all(len(it) < _LONGEST_TEXT for it in texts)
    return Text("".join(texts)) if is_known else joined_path(parts)


def _piece(frame: Frame, node: ast.expr) -> tuple[Value, Value]:
    """Return the value of a text or a field of an f-string or a t-string, and what it shows."""
    if isinstance(node, ast.Constant):
        return NONE, frame.eval(node)
    value, spec = frame.eval(vars(node)["value"]), vars(node)["format_spec"]
    classes.as_text(frame, value, frame.at(node))
    hand_out(frame.run, [value], frame.at(vars(node)["value"]))
    if spec:
        spelled.check_percentage(frame.run, value, frame.eval(spec), frame.at(vars(node)["value"]))
        frame.run.heap.journal.may_raise()
    is_member = isinstance(value, Text) and (value.is_member or MEMBER in (value.value or ""))
    return value, value if not (spec or is_member) and vars(node)["conversion"] == -1 else Text()


def unmodelled(frame: Frame, node: ast.expr) -> Value:
    """Evaluate an expression of a kind that has no rule, such as a t-string."""
    if type(node).__name__ == "TemplateStr":
        for piece in vars(node)["values"]:
            _piece(frame, piece)
        return no_rule(frame.at(node))
    return frame.run.count(Unknown(Reason.UNMODELLED_STATEMENT, frame.at(node)))


def named(frame: Frame, node: ast.NamedExpr) -> Value:
    value, env = frame.eval(node.value), frame.env
    while env.is_comprehension and env.parent:
        env = env.parent
    bind(attrs.evolve(frame, env=env), node.target.id, value, frame.at(node.value))
    return value


def subscript(frame: Frame, node: ast.Subscript) -> Value:
    if node in frame.swept:
        return read_name(frame, ast.Name(frame.swept[node]))
    site = frame.at(node)
    holder, index = _subscripted(frame, node), index_of(frame, node)
    if isinstance(index, Text):
        frame.run.heap.merges.doubt_tagged(index, Unknown(Reason.TESTED_TAG, site))
    headings.reveal(frame.run, holder, [index], site)
    value = headings.read_under(frame, holder, index, get_item(frame, holder, index, site), site)
    value = frame.run.heap.facts.applied(frame.env, node, value)
    return as_named(frame, value, key, site) if (key := name_in(node)) else value


def _subscripted(frame: Frame, node: ast.Subscript) -> Value:
    """In `a[::-1][:, 0]`, the second index shows that `a` has rows, which the first then picks."""
    match node:
        case ast.Subscript(
            ast.Subscript(array, ast.Slice() as rows) as inner, ast.Tuple([ast.Slice(), column])
        ) if isinstance(getattr(column, "value", None), int) and not frame.run.expands:
            holder, index, site = frame.eval(array), span(frame, rows), frame.at(inner)
            has_columns = has_layout(frame.run.heap.content(holder, site), Layout.LAST)
            return get_item(frame, holder, Axes((index, WHOLE)) if has_columns else index, site)
    return frame.eval(node.value)


def attribute(frame: Frame, node: ast.Attribute) -> Value:
    site, holder = frame.at(node), frame.eval(node.value)
    value = get_attribute(frame, holder, node.attr, site)
    if isinstance(holder, External) and holder.name.startswith(("astropy.units", "pint", "scipy")):
        return value  # `u.deg_C` is a unit, and not a number in that unit.
    return as_named(frame, frame.run.heap.facts.applied(frame.env, node, value), node.attr, site)


def span(frame: Frame, node: ast.Slice) -> Value:
    parts = (frame.eval(it) if it else None for it in (node.lower, node.upper, node.step))
    return Span(*(None if it is NONE else it for it in parts))


def awaited(frame: Frame, node: ast.Await) -> Value:
    """A coroutine is followed where it is called, so its arguments must not change until now."""
    run, earlier = frame.run, dict(frame.run.unawaited)
    for site, held in earlier.values():
        if any(run.heap.content(it, site) is not content for it, content in held.items()):
            run.count(Unknown(Reason.CHANGED_BEFORE_AWAIT, site))
    run.awaits += 1
    value = frame.eval(node.value)
    run.awaits -= 1
    run.heap.facts.forget()
    run.heap.journal.may_raise()
    run.unawaited = {
        key: (site, {it: run.heap.content(it, site) for it in held})
        for key, (site, held) in earlier.items()
    }
    return value
