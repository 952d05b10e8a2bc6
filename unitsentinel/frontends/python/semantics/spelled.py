"""Texts that state the unit of the number in them, as `f"{window}min"` does for pandas."""

from unitsentinel.frontends.python.domain.values import Text, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.counts import has_measure
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.values import Op

_TIMES = {"D": "day", "days": "day", "hours": "h", "minutes": "min", "seconds": "s"}
_TIMES |= {it: it for it in ("h", "min", "s", "ms", "us", "ns")}


def check_duration(run: Run, number: Value, word: Value, site: At) -> None:
    """A text that is only a quantity and a unit of time says that the quantity has that unit."""
    if isinstance(word, Text) and (unit := _TIMES.get((word.value or "").strip())):
        _require(run, number, unit, site)


def check_percentage(run: Run, number: Value, spec: Value, site: At) -> None:
    """The format `.1%` multiplies by 100, so it takes a plain number."""
    if isinstance(spec, Text) and (spec.value or "").endswith("%"):
        _require(run, number, "1", site)


def _require(run: Run, number: Value, unit: str, site: At) -> None:
    loaded = run.heap.content(number, site)
    if isinstance(loaded, Op) and has_measure(loaded) and loaded.library in ("", "numpy"):
        run.draft.declared(loaded, run.draft.registry.unit(unit), site.text(), site)
