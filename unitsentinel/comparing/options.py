"""What a function's source says and its graph does not: options of calls, rows and defaults.

The graph has one `mean` for every window and one `median` for every percentile, as units go.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from unitsentinel.comparing.plan import SIDES
from unitsentinel.draft.arithmetic import Draft, original
from unitsentinel.draft.values import Columns, Number, Step, Value
from unitsentinel.limits import Meter
from unitsentinel.python import calls
from unitsentinel.python.frames import Frame, Run
from unitsentinel.python.lowering import HANDLERS, lower
from unitsentinel.python.objects import Text
from unitsentinel.python.scopes import Definition
from unitsentinel.python.source import At
from unitsentinel.python.specs import Specs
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
_LAYOUT = ("axis", "dim", "dtype", "device", "keepdims", "keepdim", "copy", "inplace", "out")
_ROWS = "[]"


class Option(NamedTuple):
    site: At
    words: str


Options = Mapping[str, Mapping[str, Option]]
"""By what they belong to, such as `rolling`, and then by their values."""


class _Recorder:
    """Follows a function as the checker does, and keeps the latest value of each expression."""

    def __init__(self) -> None:
        self.found = defaultdict[str, dict[str, Option]](dict)
        self._values: dict[ast.AST, Value] = {}

    def watching(self, handler: Callable[[Frame, Any], Any]) -> Callable[[Frame, Any], Any]:
        def watched(frame: Frame, node: ast.AST) -> Any:
            self._values[node] = value = handler(frame, node)
            if isinstance(node, ast.Call):
                self._call(frame.at(node), node)
            elif isinstance(node, ast.Subscript) and isinstance(self._values.get(node.value), Step):
                self._rows(frame.at(node), node.slice)
            return value

        return watched

    def _call(self, site: At, node: ast.Call) -> None:
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if name == "astype" and "int" in "".join(map(ast.unparse, node.args)).lower():
            self.found["int"].setdefault("", Option(site, f"`{site.text()}`"))
        elif name in _NEEDS_OPTIONS:
            words = sorted((it.arg or "", at, it.value) for at, it in enumerate(node.keywords))
            given = [*node.args, *(it for key, _, it in words if key not in _LAYOUT)]
            values = ", ".join(filter(None, map(self._literal, given)))
            if values or not _NEEDS_OPTIONS[name]:
                words_of = f"`{name}`" + f" with {values}" * bool(values)
                self.found[name].setdefault(values, Option(site, words_of))

    def _rows(self, site: At, index: ast.expr) -> None:
        first = index.elts[0] if isinstance(index, ast.Tuple) and index.elts else index
        parts = (first.lower, first.upper, first.step) if isinstance(first, ast.Slice) else (first,)
        if (rows := ":".join(it and self._literal(it) or "" for it in parts).rstrip(":")) not in (
            "",
            "None",
        ):
            self.found[_ROWS].setdefault(rows, Option(site, f"`{site.text()}`"))

    def _literal(self, node: ast.expr) -> str | None:
        found = _written(self._values.get(node))
        return found or (repr(node.value) if isinstance(node, ast.Constant) else None)


def _written(value: Value) -> str | None:
    """The value as text, if it is the same at each call."""
    if isinstance(value, Step):
        step = original(value)
        return f"{step.number} {step.unit}" if step.number and step.unit else None
    if isinstance(value, Columns):
        entries = [_written(it) for it in value.items.values()]
        return f"[{', '.join(map(str, entries))}]" if entries and all(entries) else None
    if isinstance(value, Text):
        return None if value.value is None else repr(value.value)
    return str(value) if isinstance(value, Number) and value.value is not None else None


def options_of(
    function: Definition, registry: Registry, renames: Mapping[str, str], meter: Meter
) -> Options:
    """Of a function that has verified. `renames` gives its parameters the other side's names."""
    recorder = _Recorder()
    handlers = {kind: recorder.watching(it) for kind, it in HANDLERS.items()}
    run = Run(Draft(function.name, registry), Specs(registry), meter, handlers, calls.call)
    run.expands = True
    lower(run, function)
    formal, home = function.node.args, Frame(run, function.scope, function.source)
    positional = reversed([*formal.posonlyargs, *formal.args])
    for parameter, default in (
        *zip(positional, reversed(formal.defaults), strict=False),
        *zip(formal.kwonlyargs, formal.kw_defaults, strict=True),
    ):
        if default and (value := _written(home.value(default))):
            words = f"`{parameter.arg}={value}` by default"
            name = renames.get(parameter.arg, parameter.arg)
            recorder.found[f"{name}="][value] = Option(home.at(default), words)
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
