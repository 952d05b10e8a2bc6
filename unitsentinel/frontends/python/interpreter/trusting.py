"""`# unitsentinel: trust` on one statement, whose arithmetic is then not checked."""

import ast
from collections.abc import Callable

from unitsentinel.diagnostics import messages
from unitsentinel.frontends.python.domain.snapshots import boxed
from unitsentinel.frontends.python.domain.values import Columns, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.frontends.python.semantics.unmodelled import may_be_vouched_for
from unitsentinel.ir.values import Number, Op, Unknown


def trusted_value(frame: Frame, node: ast.expr, follow: Callable[..., Value]) -> Value:
    """Follow an expression for what it changes. Its value then has the unit that its use needs."""
    run, site = frame.run, frame.at(node)
    start, calls = len(run.draft.ops), len(run.unmodelled)
    value = follow(frame, node)
    for op in run.draft.ops[start:]:
        op.optional = True
    run.unmodelled[calls:] = [it for it in run.unmodelled[calls:] if not may_be_vouched_for(it)]
    loaded = run.load(value, site)
    if not isinstance(loaded, Op | Number | Unknown | Columns):
        run.draft.assumed(run.draft.one, messages.TRUSTED_STATEMENT(text=site.text()), site)
        return value
    freed = _freed(run, loaded, site)
    return freed if getattr(freed, "scalar", False) else boxed(run.heap, freed)


def _freed(run: Run, value: Value, site: At) -> Value:
    if isinstance(value, Columns):
        return value.map(lambda it: _freed(run, it, site))
    if not isinstance(value, Op | Number | Unknown):
        return value
    op = run.draft.op("assume", (), site)
    op.note = messages.TRUSTED_STATEMENT(text=site.text())
    op.scalar = isinstance(value, Number) or getattr(value, "scalar", False)
    if isinstance(site.node, ast.Compare | ast.BoolOp):
        op.unit = run.draft.one
    return op
