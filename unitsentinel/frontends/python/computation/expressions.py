"""The value of each kind of expression."""

import ast
import functools
from collections.abc import Callable, Iterator, Sequence

import attrs

from unitsentinel.frontends.python.computation import logic, operators, subscripts
from unitsentinel.frontends.python.computation.assigning import assign
from unitsentinel.frontends.python.computation.branching import branch, condition
from unitsentinel.frontends.python.computation.calls import evaluate_call, spread
from unitsentinel.frontends.python.computation.containers import required_items
from unitsentinel.frontends.python.computation.frames import Frame
from unitsentinel.frontends.python.computation.functions import define
from unitsentinel.frontends.python.computation.methods import attribute
from unitsentinel.frontends.python.computation.names import lookup
from unitsentinel.frontends.python.computation.opaque import frozen, unfollowed_code
from unitsentinel.frontends.python.computation.values import (
    Record,
    Shape,
    UnfollowedError,
    Value,
    Variables,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Form, Key, Sort

OPERATIONS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
    ast.Pow: "power",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "left_shift",
    ast.RShift: "right_shift",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
}
_SHAPES: dict[type[ast.AST], Shape] = {
    ast.List: Shape.LIST,
    ast.Tuple: Shape.TUPLE,
    ast.Set: Shape.SET,
}


def evaluate(frame: Frame, node: ast.expr) -> Value:
    frame.reading.budget.spend(1)
    if type(node) not in _RULES:
        raise UnfollowedError
    return _RULES[type(node)](frame, node)


def _constant(frame: Frame, node: ast.Constant) -> Value:
    return frame.constant(node.value, frame.at(node))


def _name(frame: Frame, node: ast.Name) -> Value:
    return lookup(frame, node.id, frame.at(node))


def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    return attribute(frame, frame.evaluate(node.value), node.attr, frame.at(node))


def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    return subscripts.read(frame, subscripts.subscript(frame, node))


def _binary(frame: Frame, node: ast.BinOp) -> Value:
    chain = [node]
    while isinstance(chain[-1].left, ast.BinOp):
        chain.append(chain[-1].left)
    value = frame.evaluate(chain[-1].left)
    for step in reversed(chain):
        operation, right = OPERATIONS[type(step.op)], frame.evaluate(step.right)
        value = operators.binary(frame, operation, value, right, frame.at(step))
    return value


def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    make, site, value = frame.make, frame.at(node), frame.evaluate(node.operand)
    if isinstance(node.op, ast.Not):
        return logic.negated(make, condition(frame, value, site), site)

    def compute(operand: Expr) -> Expr:
        if isinstance(node.op, ast.Invert):
            return operators.inverted(make, operand, site)
        if operand.sort is Sort.FLAG and operand.form is not Form.SCALAR:
            return make.call(type(node.op).__name__, (operand,), site)
        is_minus = isinstance(node.op, ast.USub)
        return make.each("negate", (operand,), site) if is_minus else make.same(operand, site)

    return operators.by_column(frame, [value], compute, site)


def _choice(frame: Frame, node: ast.IfExp) -> Value:
    site = frame.at(node)
    sides = [functools.partial(frame.evaluate, it) for it in (node.body, node.orelse)]
    return _chosen(frame, test(frame, node.test), sides, site)


def _chosen(frame: Frame, flag: Expr, sides: Sequence[Callable[[], Value]], site: At) -> Value:
    result = branch(frame, flag, sides, site)
    assert result is not None
    return result


def test(frame: Frame, node: ast.expr) -> Expr:
    """Return whether the test of an `if` holds."""
    return condition(frame, frame.evaluate(node), frame.at(node))


def _either(frame: Frame, node: ast.BoolOp, start: int = 0) -> Value:
    site, first = frame.at(node), frame.evaluate(node.values[start])
    if start == len(node.values) - 1:
        return first
    is_or_zero = isinstance(node.op, ast.Or) and getattr(node.values[-1], "value", None) == 0
    if (
        is_or_zero
        and start == len(node.values) - 2
        and isinstance(given := frame.view(first), Expr)
        and given.sort is Sort.NUMBER
        and logic.may_be_none(given)
    ):
        zero = frozen(frame, frame.evaluate(node.values[-1]), site)
        return logic.choose(frame.make, logic.is_none(frame.make, given, site), zero, given, site)
    sides = [lambda: _either(frame, node, start + 1), lambda: first]
    flag = condition(frame, first, site)
    return _chosen(frame, flag, sides if isinstance(node.op, ast.And) else sides[::-1], site)


def _compare(frame: Frame, node: ast.Compare) -> Value:
    site, values = frame.at(node), [*map(frame.evaluate, (node.left, *node.comparators))]
    results = [
        _relation(frame, *it, site) for it in zip(node.ops, values, values[1:], strict=False)
    ]
    if len(results) == 1:
        return results[0]
    return logic.joined(frame.make, "and", [condition(frame, it, site) for it in results], site)


def _relation(frame: Frame, relation: ast.cmpop, left: Value, right: Value, site: At) -> Value:
    make = frame.make
    if type(relation) in OPERATIONS:
        return operators.binary(frame, OPERATIONS[type(relation)], left, right, site)
    first, second = frozen(frame, left, site), frozen(frame, right, site)
    flag = None
    if isinstance(relation, ast.In | ast.NotIn):
        if first.form is Form.SCALAR:
            flag = operators.is_among(frame, first, right, site)
        flag = flag or make.call("in", (first, second), site, None, Form.SCALAR, Sort.FLAG)
    elif first.is_none or second.is_none:
        other = frame.view(right if first.is_none else left)
        is_given = isinstance(other, Record) and other.others is not None
        if isinstance(other, Expr) or is_given:
            flag = logic.is_none(make, second if first.is_none else first, site)
        flag = flag or frame.constant(False, site)
    elif first.operation == second.operation == "member":
        flag = logic.equal(make, first, second, site)
    elif first.sort is second.sort is Sort.FLAG:
        flag = make.call("is", (first, second), site, None, Form.SCALAR, Sort.FLAG)
    else:
        raise UnfollowedError
    return logic.negated(make, flag, site) if isinstance(relation, ast.NotIn | ast.IsNot) else flag


def _display(frame: Frame, node: ast.List | ast.Tuple | ast.Set) -> Value:
    return frame.new_list(spread(frame, node.elts), _SHAPES[type(node)])


def _dict(frame: Frame, node: ast.Dict) -> Value:
    record = Record(Shape.DICT, {})
    if len(node.keys) == 1 and node.keys[0]:
        only, given = frame.evaluate(node.keys[0]), frame.evaluate(node.values[0])
        if (name := frame.key(only)) is not None:
            return frame.memory.new(Record(Shape.DICT, {name: given}))
        return frame.memory.new(Record(Shape.PAIR, {"key": only, "value": given}))
    for key, value in zip(node.keys, node.values, strict=True):
        if key is not None:
            name = _known_key(frame, key)
            record = attrs.evolve(record, entries={**record.entries, name: frame.evaluate(value)})
            continue
        added = frame.record(frame.evaluate(value), Shape.DICT)
        if added is None or (added.others and (record.entries or record.others)):
            raise UnfollowedError
        record = Record(
            Shape.DICT, {**record.entries, **added.entries}, record.others or added.others
        )
    return frame.memory.new(record)


def _known_key(frame: Frame, node: ast.expr) -> Key:
    if (key := frame.key(frame.evaluate(node))) is None:
        raise UnfollowedError
    return key


def _rounds(frame: Frame, loops: Sequence[ast.comprehension]) -> Iterator[None]:
    """Bind the variables of a comprehension for each of its rounds."""
    if not loops:
        yield None
        return
    site = frame.at(loops[0].iter)
    for value in required_items(frame, frame.evaluate(loops[0].iter), site):
        assign(frame, loops[0].target, value)
        for flag in (test(frame, it) for it in loops[0].ifs):
            if not flag.known:
                raise UnfollowedError
            if not flag.known.value:
                break
        else:
            yield from _rounds(frame, loops[1:])


def _comprehension(frame: Frame, node: ast.ListComp | ast.DictComp | ast.GeneratorExp) -> Value:
    if any(isinstance(it, ast.NamedExpr) for it in ast.walk(node)):
        raise UnfollowedError
    inner = attrs.evolve(frame, variables=Variables(frame.variables.definition, frame.variables))
    try:
        with frame.memory.attempt():
            if isinstance(node, ast.DictComp):
                rounds = _rounds(inner, node.generators)
                pairs = {_known_key(inner, node.key): inner.evaluate(node.value) for _ in rounds}
                return frame.memory.new(Record(Shape.DICT, pairs))
            values = [inner.evaluate(node.elt) for _ in _rounds(inner, node.generators)]
            return frame.new_list(
                values, Shape.LIST if isinstance(node, ast.ListComp) else Shape.ITERATOR
            )
    except UnfollowedError:
        return unfollowed_code(frame, [node], frame.at(node))


def _text(frame: Frame, node: ast.JoinedStr) -> Value:
    site, parts, texts = frame.at(node), [], []
    for piece in node.values:
        value = frame.evaluate(piece.value if isinstance(piece, ast.FormattedValue) else piece)
        parts.append(frozen(frame, value, site))
        if isinstance(piece, ast.FormattedValue) and (piece.format_spec or piece.conversion >= 0):
            form = (
                frame.evaluate(piece.format_spec) if piece.format_spec else frame.constant("", site)
            )
            parts += [frame.constant(piece.conversion, site), frozen(frame, form, site)]
        elif (key := frame.key(value)) is not None and len(str(key)) < 1000:
            texts.append(str(key))
    if len(texts) == len(node.values):
        return frame.constant("".join(texts), site)
    return frame.make.call("f-string", parts, site, form=Form.SCALAR)


def _named(frame: Frame, node: ast.NamedExpr) -> Value:
    frame.set(node.target.id, value := frame.evaluate(node.value))
    return value


def _awaited(frame: Frame, node: ast.Await) -> Value:
    return frame.evaluate(node.value)


_RULES: dict[type[ast.AST], Callable[..., Value]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.IfExp: _choice,
    ast.BoolOp: _either,
    ast.Compare: _compare,
    ast.Call: evaluate_call,
    ast.List: _display,
    ast.Tuple: _display,
    ast.Set: _display,
    ast.Dict: _dict,
    ast.ListComp: _comprehension,
    ast.DictComp: _comprehension,
    ast.JoinedStr: _text,
    ast.NamedExpr: _named,
    ast.Await: _awaited,
    ast.Lambda: define,
}
