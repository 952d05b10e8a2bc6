"""Recording in the draft how each operation was written, with its options."""

import ast

from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import BOTTOM, Columns, Function, Text, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.frontends.python.semantics.unmodelled import reachable
from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Application, Argument, Number, Op, Unknown

_DEEPEST = 3


def record(frame: Frame, node: ast.expr, value: Value) -> None:
    """Add the application that an expression is, now that it and its parts have been evaluated."""
    run, site = frame.run, frame.at(node)
    run.evaluated[node] = value
    parts: list[tuple[str | None, ast.expr]]
    receiver = None
    match node:
        case ast.Call() if not isinstance(run.evaluated.get(node.func), Function):
            kind, name = "call", getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            parts = [(None, it) for it in node.args] + [(it.arg, it.value) for it in node.keywords]
            receiver = getattr(node.func, "value", None)
        case ast.Subscript():
            first = (
                node.slice.elts[0]
                if isinstance(node.slice, ast.Tuple) and node.slice.elts
                else node.slice
            )
            bounds = (
                (first.lower, first.upper, first.step) if isinstance(first, ast.Slice) else (first,)
            )
            kind, name, receiver = "index", "", node.value
            parts = [
                (key, it) for key, it in zip(("start", "stop", "step"), bounds, strict=False) if it
            ]
        case ast.IfExp():
            kind, name, parts = "choice", "if", [(None, node.body), (None, node.orelse)]
        case ast.List() | ast.Tuple() | ast.Dict():
            kind, name, parts = "display", type(node).__name__.lower(), [(None, node)]
        case ast.Compare():
            kind, name = "test", type(node.ops[0]).__name__
            parts = [(getattr(it, "id", None), it) for it in (node.left, *node.comparators)]
        case _:
            return
    arguments = tuple(_argument(frame, key, it) for key, it in parts)
    result = run.heap.content(value, site)
    run.draft.applications.append(
        Application(
            kind,
            name,
            arguments,
            result if isinstance(result, Op | Number | Unknown) else None,
            site,
            run.draft.condition,
            receiver and _argument(frame, None, receiver),
        )
    )


def record_fixed(run: Run, kind: str, name: str, value: Value, site: At) -> None:
    """Record a default or a result that is the same at each call, and so is not in the graph."""
    literal = _literal(run, value, site) or _constant(site.node)
    argument = Argument(None, (), literal)
    run.draft.applications.append(
        Application(kind, name, (argument,), None, site, run.draft.condition)
    )


def _argument(frame: Frame, keyword: str | None, node: ast.expr) -> Argument:
    run, site = frame.run, frame.at(node)
    value = run.evaluated.get(node, BOTTOM)
    content = run.heap.content(value, site)
    ops = tuple(it for it in reachable(run, [value], site) if isinstance(it, Op))
    literal = _literal(run, value, site) or _constant(node)
    return Argument(
        keyword,
        ops,
        literal,
        isinstance(content, Number | Columns),
        isinstance(content, Op),
        site.text(),
    )


def _constant(node: ast.AST | None) -> str | None:
    return repr(node.value) if isinstance(node, ast.Constant) else None


def _literal(run: Run, value: Value, site: At, depth: int = _DEEPEST) -> str | None:
    """Return the value as text, if it is the same at each call."""
    value = run.heap.content(value, site)
    if isinstance(value, Op):
        op = original(value)
        return f"{op.number} {op.unit}" if op.number and op.unit else None
    if isinstance(value, Columns) and depth:
        texts = [_literal(run, it, site, depth - 1) for it in value.items.values()]
        if not texts or None in texts:
            return None
        if value.layout is Layout.NAMED:
            return f"[{', '.join(sorted(map('{!r}: {}'.format, value.items, texts)))}]"
        return f"[{', '.join(map(str, texts))}]"
    if isinstance(value, Text):
        return None if value.value is None else repr(value.value)
    return str(value) if isinstance(value, Number) and value.value is not None else None
