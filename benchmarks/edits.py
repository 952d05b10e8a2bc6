"""Every small edit of one function: those that people make by mistake, and harmless ones."""

import ast
import copy
from collections.abc import Iterator

OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
RELATIONS = {ast.GtE: ast.Gt, ast.Gt: ast.GtE, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Is: ast.IsNot}
NAMES = dict(
    it.split("=")
    for it in """
    min=max max=min maximum=minimum sin=cos cos=sin mean=sum std=var log=log10 ffill=bfill
    shift=diff weekday=isoweekday tm_yday=tm_mday radians=degrees diff=cumsum sqrt=abs
    inside=outside outside=inside systolic=diastolic diastolic=systolic
    length=width booked=collected
    """.split()
)


def _mistakes(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    match node:
        case ast.Constant(value=int() | float() as number):
            yield "Another number", ast.Constant(number * 2 if number else 1)
        case ast.BinOp(left=left, op=op, right=right):
            if type(op) in OPERATORS:
                yield "Another operator", ast.BinOp(left, OPERATORS[type(op)](), right)
            if isinstance(op, ast.Sub | ast.Div):
                yield "Operands swapped", ast.BinOp(right, op, left)
            yield "A step left out", left
        case ast.Compare(left=left, ops=[op]) if type(op) in RELATIONS:
            yield "Another test", ast.Compare(left, [RELATIONS[type(op)]()], node.comparators)
        case ast.Call(args=[first, *_]):
            yield "A step left out", first
        case ast.Attribute(attr=name) if name in NAMES:
            yield "Another function or field", ast.Attribute(node.value, NAMES[name], node.ctx)
        case ast.Name(id=name) if name in ("min", "max"):
            yield "Another function or field", ast.Name(NAMES[name], node.ctx)
        case ast.Dict(keys=[first, second, *rest]):
            values = [node.values[1], node.values[0], *node.values[2:]]
            yield "Columns swapped", ast.Dict([second, first, *rest], values)
        case ast.List(elts=[first, second, *rest]):
            yield "Columns swapped", ast.List([second, first, *rest], node.ctx)


def _harmless(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    match node:
        case ast.BinOp(op=ast.Add() | ast.Mult()):
            yield "Operands commuted", ast.BinOp(node.right, node.op, node.left)
        case ast.BinOp(op=ast.Div(), right=ast.Constant(value=number)):
            yield "`x / k` as a product", ast.BinOp(node.left, ast.Mult(), ast.Constant(1 / number))
        case ast.IfExp() | ast.If(orelse=[_, *_]):
            test = ast.UnaryOp(ast.Not(), node.test)
            yield "Branches flipped", type(node)(test, node.orelse, node.body)


class _Replacer(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self._old, self._new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self._new if node is self._old else self.generic_visit(node)


def edits(text: str, name: str, *, are_harmless: bool) -> Iterator[tuple[str, str]]:
    """Yield the kind of each edit of a function's body, and the whole module after it."""
    original, change = ast.parse(text), _harmless if are_harmless else _mistakes

    def nodes(tree: ast.Module) -> list[ast.AST]:
        (function,) = (it for it in tree.body if getattr(it, "name", "") == name)
        return [node for statement in function.body for node in ast.walk(statement)]

    for at, node in enumerate(nodes(original)):
        for choice, _ in enumerate(change(node)):
            target = nodes(tree := copy.deepcopy(original))[at]
            kind, new = [*change(target)][choice]
            yield kind, ast.unparse(ast.fix_missing_locations(_Replacer(target, new).visit(tree)))
    if are_harmless:
        stored = (it for it in nodes(original) if isinstance(getattr(it, "ctx", 0), ast.Store))
        for old in sorted({it.id for it in stored if isinstance(it, ast.Name)}):
            for node in nodes(tree := copy.deepcopy(original)):
                if isinstance(node, ast.Name) and node.id == old:
                    node.id = "renamed"
            yield "A variable renamed", ast.unparse(tree)
