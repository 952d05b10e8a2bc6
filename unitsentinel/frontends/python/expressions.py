"""Following expressions."""

import ast
from collections.abc import Callable
from typing import Any

from unitsentinel.frontends.python import operators
from unitsentinel.frontends.python.assigning import assign, index_of, operated
from unitsentinel.frontends.python.attributes import attribute
from unitsentinel.frontends.python.branches import branches, decided
from unitsentinel.frontends.python.classes import special
from unitsentinel.frontends.python.contracts import conformed
from unitsentinel.frontends.python.counts import has_measure, require_repeats
from unitsentinel.frontends.python.frames import Frame, Handlers
from unitsentinel.frontends.python.indexing import (
    MOST_UNROLLED,
    element,
    entries,
    get_item,
    is_inferred,
)
from unitsentinel.frontends.python.names import read_name
from unitsentinel.frontends.python.objects import Function, Span, Text, key_of, sequence, some
from unitsentinel.frontends.python.specs import Shaped
from unitsentinel.ir.values import REST, Columns, Layout, Number, Op, Unknown, Value

_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}


def _constant(frame: Frame, node: ast.Constant) -> Value:
    value = node.value
    if isinstance(value, int | float | complex):
        if abs(value) >= 2**1023 and not isinstance(value, float):
            return Unknown("this number is too large to work with", frame.at(node), "number-range")
        return Number.of(abs(value) if isinstance(value, complex) else float(value), frame.at(node))
    if isinstance(value, str | bytes):
        return Text(value if isinstance(value, str) else None)
    return value


def _binary(frame: Frame, node: ast.BinOp) -> Value:
    """A long sum is deep on its left, so that side is followed without recursion."""
    chain = [node]
    while type(chain[-1].left) is ast.BinOp:
        chain.append(chain[-1].left)
    value = frame.value(chain[-1].left)
    for link in reversed(chain):
        site = frame.at(link, link.left, link.right)
        value = operated(frame, link.op, value, frame.value(link.right), site)
    return value


def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    value, site = frame.value(node.operand), frame.at(node, node.operand)
    if isinstance(node.op, ast.USub):
        return special(frame, "neg", [value], site) or operators.negated(frame.run, value, site)
    if isinstance(node.op, ast.Invert) and isinstance(value, Op):
        return operators.logical(frame.run, "not", site, value)
    return value if isinstance(node.op, ast.UAdd) else operators.condition(frame.run, site)


def _boolean(frame: Frame, node: ast.BoolOp) -> Value:
    return frame.run.table.either(list(map(frame.value, node.values)), frame.at(node))


def _compare(frame: Frame, node: ast.Compare) -> Value:
    nodes = [node.left, *node.comparators]
    values, found = list(map(frame.value, nodes)), None
    for at, relation in enumerate(node.ops):
        site = frame.at(node, *nodes[at : at + 2])
        if type(relation) in _RELATIONS:
            found = operators.compared(
                frame.run, values[at], values[at + 1], _RELATIONS[type(relation)], site
            )
        elif isinstance(relation, ast.In | ast.NotIn) and has_measure(values[at]):
            among = element(frame, values[at + 1], site)
            if isinstance(among, Op) and not is_inferred(among):
                found = operators.compared(frame.run, values[at], among, "==", site)
    return found or operators.condition(frame.run, frame.at(node))


def _conditional(frame: Frame, node: ast.IfExp) -> Value:
    if (known := decided(frame, node.test)) is not None:
        return frame.value(node.body if known else node.orelse)
    frame.value(node.test)
    values: list[Value] = []

    def side(part: ast.expr) -> Callable[[], bool]:
        return lambda: values.append(frame.value(part)) is None  # type: ignore[func-returns-value]

    branches(frame, [side(node.body), side(node.orelse)], frame.at(node))
    return frame.run.table.either(values, frame.at(node, node.body, node.orelse))


def _sequence(frame: Frame, node: ast.Tuple | ast.List | ast.Set) -> Value:
    items, is_sized = [], not isinstance(node, ast.Set)
    for part in node.elts:
        if not isinstance(part, ast.Starred):
            items.append(frame.value(part))
        elif (found := entries(frame, value := frame.value(part.value), frame.at(part))) is None:
            items.append(element(frame, value, frame.at(part)))
            is_sized = False
        else:
            frame.run.budget.spend(len(found))
            items += found
    return sequence(items) if is_sized else some(frame.run.table.either(items, frame.at(node)))


def _mapping(frame: Frame, pairs: list[tuple[Any, Value]], node: ast.AST) -> Columns:
    if all(key is not None and key is not REST for key, _ in pairs):
        return Columns(Layout.NAMED, dict(pairs))
    return Columns(
        Layout.NAMED, {REST: frame.run.table.either([it for _, it in pairs], frame.at(node))}
    )


def _dict(frame: Frame, node: ast.Dict) -> Value:
    pairs: list[tuple[Any, Value]] = []
    for key, part in zip(node.keys, node.values, strict=True):
        value = frame.value(part)
        if key:
            pairs.append((key_of(frame.value(key)), value))
        elif isinstance(value, Columns) and not value.is_open:
            pairs += value.items.items()
        else:
            pairs.append((None, frame.unknown(part)))
    return _mapping(frame, pairs, node)


def _comprehension(frame: Frame, node: Any) -> Value:
    inner, made = frame.inner(), []
    is_sized = not isinstance(node, ast.SetComp)

    def produce(level: int) -> None:
        nonlocal is_sized
        if level == len(node.generators):
            is_dict = isinstance(node, ast.DictComp)
            made.append(
                (key_of(inner.value(node.key)), inner.value(node.value))
                if is_dict
                else inner.value(node.elt)
            )
            return
        part = node.generators[level]
        source, site = inner.value(part.iter), frame.at(part.iter)
        found = entries(inner, source, site)
        if found is None or len(found) > MOST_UNROLLED:
            found, is_sized = [element(inner, source, site)], False
            require_repeats(frame, part, found[0], [node])
        for value in found:
            assign(inner, part.target, value, site)
            for test in part.ifs:
                inner.value(test)
                is_sized = False
            produce(level + 1)

    produce(0)
    if isinstance(node, ast.DictComp):
        return _mapping(frame, made, node)
    return sequence(made) if is_sized else some(frame.run.table.either(made, frame.at(node)))


def _formatted(frame: Frame, node: ast.JoinedStr) -> Value:
    parts = [_piece(frame, it) for it in node.values]
    is_known = all(
        isinstance(it, Text) and it.value is not None and len(it.value) < 1000 for it in parts
    )
    return Text("".join(it.value for it in parts) if is_known else None)


def _piece(frame: Frame, node: Any) -> Value:
    """Of an f-string or a t-string: text, or a field and its format."""
    if isinstance(node, ast.Constant):
        return frame.value(node)
    value = frame.value(node.value)
    if node.format_spec:
        frame.value(node.format_spec)
    return value


def _template(frame: Frame, node: Any) -> Value:
    for piece in node.values:
        _piece(frame, piece)
    return Unknown("there is no unit rule for a t-string", frame.at(node))


def _named(frame: Frame, node: ast.NamedExpr) -> Value:
    value = frame.value(node.value)
    while frame.closure and frame.closure.scope is frame.scope:
        frame = frame.closure
    assign(frame, node.target, value, frame.at(node.value))
    return value


def _yield(frame: Frame, node: ast.Yield | ast.YieldFrom) -> Value:
    value, site = frame.value(node.value), frame.at(node.value or node)
    if isinstance(node, ast.YieldFrom):
        value = element(frame, value, site)
    if isinstance(spec := frame.returns, Shaped):
        spec = spec.items.get(REST, spec)
    frame.yields.append(conformed(frame.run, value, spec, f"{frame.prefix}yield", site))
    return frame.unknown(node)


HANDLERS: Handlers = {
    ast.Constant: _constant,
    ast.Name: read_name,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: _boolean,
    ast.Compare: _compare,
    ast.IfExp: _conditional,
    ast.Dict: _dict,
    ast.JoinedStr: _formatted,
    **({ast.TemplateStr: _template} if hasattr(ast, "TemplateStr") else {}),
    ast.NamedExpr: _named,
    ast.Await: lambda frame, node: frame.value(node.value),
    ast.Attribute: lambda frame, node: attribute(
        frame, frame.value(node.value), node.attr, frame.at(node)
    ),
    ast.Subscript: lambda frame, node: get_item(
        frame, frame.value(node.value), index_of(frame, node), frame.at(node)
    ),
    ast.Slice: lambda frame, node: Span(*map(frame.value, (node.lower, node.upper, node.step))),
    ast.Lambda: lambda frame, node: Function(frame.scope.define(node, frame.source), frame),
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), _sequence),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
}
