"""What a function's draft says and its graph does not: options of calls, rows and defaults.

The graph has one `mean` for every window and one `median` for every percentile, as units go.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from unitsentinel.comparing.plan import SIDES
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Application, Argument, Number, Op, Operand, Site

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
    site: Site
    words: str


Options = Mapping[str, Mapping[str, Option]]
"""By what they belong to, such as `rolling`, and then by their values."""


def options_of(draft: Draft, renames: Mapping[str, str]) -> Options:
    """Return the options of a function. `renames` gives its parameters the other side's names."""
    reader = _Reader(renames)
    for application in draft.applications:
        reader.read(application)
    reader.finish(draft.outputs)
    return reader.options


class _Reader:
    def __init__(self, renames: Mapping[str, str]) -> None:
        self.options = defaultdict[str, dict[str, Option]](dict)
        self._renames = renames
        self._lists: dict[str, Option] = {}
        """Lists of numbers. The graph loses the order of one that stands for any entry."""
        self._summaries: dict[Op, Application] = {}
        """Counts, ranks and flags. Each is a constant in the graph, whatever it was taken of."""

    def read(self, application: Application) -> None:
        kind, name, site = application.kind, application.name, application.site
        literal = next((it.literal for it in application.arguments), None)
        if kind == "call":
            self._call(application)
        elif kind == "index" and application.receiver and application.receiver.is_array:
            self._rows(application)
        elif kind == "choice" and _is_vague(application.result):
            self._picked(application, application.arguments)
        elif kind == "display" and literal:
            # A tuple of whole numbers is most often a shape.
            is_shape = name == "tuple" and "." not in literal
            if "," in literal and any(map(str.isdigit, literal)) and not is_shape:
                self._lists.setdefault(literal, _quoted(site))
        elif kind == "test":
            self._text_test(application)
        elif kind == "return" and literal:
            self._add(name, literal, Option(site, f"`{name}` = {literal}"))
        elif kind == "default" and literal not in (None, "None"):
            option = Option(site, f"`{name}={literal}` by default")
            self._add(f"{self._renames.get(name, name)}=", str(literal), option)

    def finish(self, outputs: Sequence[Op]) -> None:
        """Add what matters only if it reaches an output."""
        for op in behind(outputs):
            if summary := self._summaries.get(op):
                self._inputs(summary, filter(None, (summary.receiver, *summary.arguments)))
            if _is_vague(op.number) or (op.factor and not op.factor.fixed):
                self.options["numbers"] = self._lists

    def _add(self, owner: str, value: str, option: Option) -> None:
        self.options[owner].setdefault(value, option)

    def _call(self, call: Application) -> None:
        name, site, result = call.name, call.site, call.result
        given = [it for it in call.arguments if it.keyword not in _LAYOUT]
        given.sort(key=lambda it: it.keyword or "")
        if (
            isinstance(result, Op)
            and result.operation == "constant"
            and result.attribute in _SUMMARIES
        ):
            self._summaries.setdefault(result, call)
        if _is_vague(result) and name not in _NEEDS_OPTIONS:
            self._picked(call, given)
        for axis in call.arguments if name in _REDUCTIONS else ():
            if axis.keyword in _AXES and axis.literal is not None:
                option = Option(site, f"`{name}` along axis {axis.literal}")
                self._add(_ROWS, f"{name} {axis.literal}", option)
        if name == "average" and given[1:]:
            self._inputs(call, given[1:])
        if name == "astype" and any("int" in it.text.lower() for it in given if not it.keyword):
            self._add("int", "", _quoted(site))
        elif name in _NEEDS_OPTIONS:
            fixed = [it for it in given if it.literal]
            if fixed or not _NEEDS_OPTIONS[name]:
                shown = ", ".join(
                    f"{it.keyword}={it.literal}" if it.keyword else str(it.literal) for it in fixed
                )
                option = Option(site, f"`{name}({shown})`" if shown else f"`{name}`")
                self._add(name, ", ".join(str(it.literal) for it in fixed), option)

    def _picked(self, application: Application, arguments: Sequence[Argument]) -> None:
        """Add a number that is worked out of others, or chosen among them."""
        numbers = [it.literal for it in arguments if it.is_numeric and it.literal]
        if application.name not in _BLANKS and numbers:
            self._add("picked", f"{application.name} {numbers}", _quoted(application.site))

    def _text_test(self, test: Application) -> None:
        names = [it.keyword for it in test.arguments if it.keyword and not it.literal]
        texts = [it.literal for it in test.arguments if it.literal and "'" in it.literal]
        if names and texts:
            tested = self._renames.get(names[0], names[0])
            self._add(f"{tested}==", f"{test.name} {texts}", _quoted(test.site))

    def _rows(self, index: Application) -> None:
        bounds = {it.keyword: it.literal or "" for it in index.arguments}
        rows = ":".join(bounds.get(it, "") for it in ("start", "stop", "step")).rstrip(":")
        if rows not in ("", "None", "Ellipsis"):
            self._add(_ROWS, rows, _quoted(index.site))

    def _inputs(self, application: Application, arguments: Iterable[Argument]) -> None:
        ops = behind(op for it in arguments for op in it.ops)
        inputs = (str(it.name) for it in ops if it.operation is None)
        if names := sorted(self._renames.get(it, it) for it in inputs):
            self._add(f"{application.name} of", ", ".join(names), _quoted(application.site))


def _quoted(site: Site) -> Option:
    return Option(site, f"`{site.text()}`")


def _is_vague(value: Operand | None) -> bool:
    return isinstance(value, Number) and value.value is None


def differences(sides: Sequence[Options]) -> tuple[list[str], list[str]]:
    """Return the differences that change numbers, and those that a batch often needs."""
    changed, lone = list[str](), list[str]()
    for name in dict.fromkeys(name for it in sides for name in it):
        given = [it.get(name, {}) for it in sides]
        only = [[it for key, it in given[at].items() if key not in given[1 - at]] for at in (0, 1)]
        said = [[f"{it.words} at {it.site.place()}" for it in side] for side in only]
        if all(said) and name != _ROWS:
            changed.append(f"training has {said[0][0]}, serving {said[1][0]}")
        else:
            is_default = name.endswith("=") and not name.endswith("==")
            found = lone if is_default or name == _ROWS else changed
            found += [f"only {SIDES[at]} has {it}" for at in (0, 1) for it in said[at]]
    return changed, lone
