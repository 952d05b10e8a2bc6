"""What a function's source says and its graph does not: options of calls, rows and defaults.

The graph has one `mean` for every window and one `median` for every percentile, as units go.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from unitsentinel.base.budgets import Budget
from unitsentinel.comparing.plan import SIDES
from unitsentinel.frontends.python import calls
from unitsentinel.frontends.python.contracts import entry_name
from unitsentinel.frontends.python.frames import Frame, Run
from unitsentinel.frontends.python.lowering import HANDLERS, lower
from unitsentinel.frontends.python.objects import Function, Text
from unitsentinel.frontends.python.scopes import Definition
from unitsentinel.frontends.python.source import At
from unitsentinel.frontends.python.specs import Specs
from unitsentinel.ir.arithmetic import Draft, original
from unitsentinel.ir.values import Columns, Layout, Number, Op, Value
from unitsentinel.units.registry import Registry

# These are in the graph, and their options are not.
_WITH_OPTIONS = """
    std nanstd var nanvar round around norm vector_norm normalize diff pct_change gradient range
    average interp polyval polyfit leaky_relu replace searchsorted digitize bucketize convolve
    linspace arange pad
"""
# The graph takes these for a copy, or for another function with the same units.
_UNSEEN = """
    percentile quantile nanpercentile nanquantile mode sem geometric_mean harmonic_mean cumsum
    nancumsum cummax cummin accumulate nanmean nanmedian rolling expanding ewm resample groupby
    asfreq shift roll flip sort sorted sort_values unique topk head tail nlargest nsmallest query
    sample dropna drop_duplicates fillna nan_to_num ffill bfill interpolate int trunc
    avg_pool1d avg_pool2d max_pool1d max_pool2d
"""
_NEEDS_OPTIONS = dict.fromkeys(_WITH_OPTIONS.split(), True) | dict.fromkeys(_UNSEEN.split(), False)
_REDUCTIONS = ("mean", "median", "std", "var", "sum", "min", "max", "norm", "softmax")
_BLANKS = ("reshape", "eye", "identity", "rand", "randn")
"""Their numbers are sizes."""
_AXES = ("axis", "dim")
_LAYOUT = (*_AXES, "dtype", "device", "keepdims", "keepdim", "copy", "inplace", "out")
_SUMMARIES = ("count", "condition")
_ROWS = "[]"
"""Rows and axes. A batch and a single sample rightly differ in them."""


class Option(NamedTuple):
    site: At
    words: str


Options = Mapping[str, Mapping[str, Option]]
"""By what they belong to, such as `rolling`, and then by their values."""


class _Recorder:
    """Follows a function as the checker does, and keeps the latest value of each expression."""

    def __init__(self, renames: Mapping[str, str], budget: Budget) -> None:
        self.found = defaultdict[str, dict[str, Option]](dict)
        self._renames, self._budget = renames, budget
        self._values: dict[ast.AST, Value] = {}
        self._lists: dict[str, Option] = {}
        """Of numbers. Where one stands for any of its entries, the graph loses their order."""
        self._summaries: dict[Op, tuple[At, list[Value]]] = {}
        """Counts, ranks and flags, each a constant in the graph, and what each was taken of."""

    def watching(self, handler: Callable[[Frame, Any], Any]) -> Callable[[Frame, Any], Any]:
        def watched(frame: Frame, node: ast.AST) -> Any:
            self._values[node] = value = handler(frame, node)
            site = frame.at(node)
            if isinstance(node, ast.Call):
                self._call(site, node)
            elif isinstance(node, ast.Subscript) and isinstance(self._values.get(node.value), Op):
                self._rows(site, node.slice)
            elif isinstance(node, ast.IfExp) and _is_vague(value):
                self._picked(site, "if", [node.body, node.orelse])
            elif isinstance(node, ast.List | ast.Tuple | ast.Dict):
                self._listed(site, value)
            elif isinstance(node, ast.Compare):
                self._text_test(site, [node.left, *node.comparators])
            elif isinstance(node, ast.Return) and node.value and not frame.prefix:
                self._returned(site, self._values.get(node.value))
            return value

        return watched

    def finish(self, outputs: Sequence[Op]) -> None:
        """Add what matters only if it reaches an output."""
        for step in self._behind(outputs):
            if step in self._summaries:
                self._add_inputs(*self._summaries[step])
            if _is_vague(step.number) or (step.factor and not step.factor.fixed):
                self.found["numbers"] = self._lists

    def add_default(self, name: str, site: At) -> None:
        if (value := self._literal(site.node)) not in (None, "None"):
            option = Option(site, f"`{name}={value}` by default")
            self.found[f"{self._renames.get(name, name)}="][str(value)] = option

    def _call(self, site: At, node: ast.Call) -> None:
        if isinstance(self._values.get(node.func), Function):
            return
        name, made = _name(node), self._values[node]
        keywords = sorted((it for it in node.keywords if it.arg not in _LAYOUT), key=_keyword)
        given = [(None, it) for it in node.args] + [(it.arg, it.value) for it in keywords]
        operands = [self._values.get(it) for _, it in given]
        if isinstance(made, Op) and made.operation == "constant" and made.attribute in _SUMMARIES:
            receiver = self._values.get(getattr(node.func, "value", node.func))
            self._summaries.setdefault(made, (site, [receiver, *operands]))
        if _is_vague(made) and name not in _NEEDS_OPTIONS:
            self._picked(site, name, [it for _, it in given])
        for axis in (it.value for it in node.keywords if it.arg in _AXES and name in _REDUCTIONS):
            if (along := self._literal(axis)) is not None:
                option = Option(site, f"`{name}` along axis {along}")
                self.found[_ROWS].setdefault(f"{name} {along}", option)
        if name == "average" and operands[1:]:
            self._add_inputs(site, operands[1:])
        if name == "astype" and "int" in "".join(map(ast.unparse, node.args)).lower():
            self.found["int"].setdefault("", Option(site, f"`{site.text()}`"))
        elif name in _NEEDS_OPTIONS:
            values = [(key, text) for key, it in given if (text := self._literal(it))]
            if values or not _NEEDS_OPTIONS[name]:
                shown = ", ".join(f"{key}={it}" if key else it for key, it in values)
                option = Option(site, f"`{name}({shown})`" if shown else f"`{name}`")
                self.found[name].setdefault(", ".join(it for _, it in values), option)

    def _picked(self, site: At, name: str, parts: Sequence[ast.expr]) -> None:
        """A number that is worked out of others, or chosen among them."""
        numbers = [it for it in map(self._values.get, parts) if isinstance(it, Number | Columns)]
        if name not in _BLANKS and (given := list(filter(None, map(_written, numbers)))):
            option = Option(site, f"`{site.text()}`")
            self.found["picked"].setdefault(f"{name} {given}", option)

    def _listed(self, site: At, value: Value) -> None:
        """A tuple of whole numbers is most often a shape."""
        text = _written(value) or ""
        is_shape = isinstance(site.node, ast.Tuple) and "." not in text
        if "," in text and any(map(str.isdigit, text)) and not is_shape:
            self._lists.setdefault(text, Option(site, f"`{site.text()}`"))

    def _text_test(self, site: At, parts: Sequence[ast.expr]) -> None:
        names = [it.id for it in parts if isinstance(it, ast.Name) and not self._literal(it)]
        texts = [it for it in map(self._literal, parts) if it and "'" in it]
        if names and texts:
            option = Option(site, f"`{site.text()}`")
            tested = self._renames.get(names[0], names[0])
            self.found[f"{tested}=="].setdefault(f"{type(site.node.ops[0])} {texts}", option)

    def _returned(self, site: At, value: Value) -> None:
        """A bare number has no unit, so it is no output of the graph."""
        for key, entry in value.items.items() if isinstance(value, Columns) else ():
            if isinstance(entry, Number) and entry.value is not None:
                option = Option(site, f"`{entry_name('return', key)}` = {entry}")
                self.found[f"return {key}"].setdefault(str(entry), option)

    def _rows(self, site: At, index: ast.expr) -> None:
        first = index.elts[0] if isinstance(index, ast.Tuple) and index.elts else index
        parts = (first.lower, first.upper, first.step) if isinstance(first, ast.Slice) else (first,)
        rows = ":".join((it and self._literal(it)) or "" for it in parts).rstrip(":")
        if rows not in ("", "None", "Ellipsis"):
            self.found[_ROWS].setdefault(rows, Option(site, f"`{site.text()}`"))

    def _add_inputs(self, site: At, values: Sequence[Value]) -> None:
        inputs = (str(it.name) for it in self._behind(values) if it.operation is None)
        if names := sorted(self._renames.get(it, it) for it in inputs):
            option = Option(site, f"`{site.text()}`")
            self.found[f"{_name(site.node)} of"].setdefault(", ".join(names), option)

    def _behind(self, values: Sequence[Value]) -> list[Op]:
        found, tables, pending = dict[Op, None](), set[Columns](), list(values)
        while pending:
            self._budget.spend(1)
            if isinstance(value := pending.pop(), Columns) and value not in tables:
                tables.add(value)
                pending += value.items.values()
            elif isinstance(value, Op) and value not in found:
                found[value] = None
                pending += value.operands
        return list(found)

    def _literal(self, node: ast.expr) -> str | None:
        found = _written(self._values.get(node))
        return found or (repr(node.value) if isinstance(node, ast.Constant) else None)


def _is_vague(value: Value) -> bool:
    return isinstance(value, Number) and value.value is None


def _name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _keyword(keyword: ast.keyword) -> str:
    return keyword.arg or ""


def _written(value: Value, depth: int = 3) -> str | None:
    """The value as text, if it is the same at each call."""
    if isinstance(value, Op):
        step = original(value)
        return f"{step.number} {step.unit}" if step.number and step.unit else None
    if isinstance(value, Columns) and depth:
        entries = [_written(it, depth - 1) for it in value.items.values()]
        if value.layout is Layout.NAMED and all(entries):
            entries = [*sorted(map("{!r}: {}".format, value.items, entries))]
        return f"[{', '.join(map(str, entries))}]" if entries and all(entries) else None
    if isinstance(value, Text):
        return None if value.value is None else repr(value.value)
    return str(value) if isinstance(value, Number) and value.value is not None else None


def options_of(
    function: Definition, registry: Registry, renames: Mapping[str, str], budget: Budget
) -> Options:
    """Of a function that has verified. `renames` gives its parameters the other side's names."""
    recorder = _Recorder(renames, budget)
    handlers = {kind: recorder.watching(it) for kind, it in HANDLERS.items()}
    run = Run(Draft(function.name, registry), Specs(registry), budget, handlers, calls.call)
    run.expands = True
    lower(run, function)
    recorder.finish(run.draft.outputs)
    formal, home = function.node.args, Frame(run, function.scope, function.source)
    positional = reversed([*formal.posonlyargs, *formal.args])
    for parameter, default in (
        *zip(positional, reversed(formal.defaults), strict=False),
        *zip(formal.kwonlyargs, formal.kw_defaults, strict=True),
    ):
        if default:
            home.value(default)
            recorder.add_default(parameter.arg, home.at(default))
    return recorder.found


def differences(sides: Sequence[Options]) -> tuple[list[str], list[str]]:
    """What both sides have with other values; and what only one has, as batches often need."""
    changed, lone = [], []
    for name in dict.fromkeys(name for it in sides for name in it):
        given = [it.get(name, {}) for it in sides]
        only = [[it for key, it in given[at].items() if key not in given[1 - at]] for at in (0, 1)]
        said = [[f"{it.words} at {it.site.place()}" for it in side] for side in only]
        if all(said) and name != _ROWS:
            changed.append(f"training has {said[0][0]}, serving {said[1][0]}")
        else:
            lone += [f"only {SIDES[at]} has {it}" for at in (0, 1) for it in said[at]]
    return changed, lone
