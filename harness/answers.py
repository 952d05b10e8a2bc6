"""What a bundle answered for some rows."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias, overload

import attrs

from harness.data.headings import listed
from harness.presenting.sentences import monitor_line
from unitsentinel.report.terminal import as_text
from unitsentinel.report.text import counted

SCHEMA = "harness.predictions/v1"

Answer: TypeAlias = float | int | str | tuple[float, ...] | None

_SHOWN = 6
"""How many rows of several numbers `repr` shows."""
_FORMULA = re.compile(r"(?!-?[0-9]+(\.[0-9]+)?$)[=+\-@]")


@attrs.frozen(kw_only=True, repr=False)
class Predictions(Sequence[Answer]):
    """One answer for each row, in order. This is true only if every row has one.

    If the policy halts there are none at all.
    """

    sha256: str | None
    values: tuple[Answer, ...]
    """Numbers in `unit`, or classes, which are integers if the model's all are. A model of several
    numbers gives a tuple. A row that gets no answer has None."""
    scores: tuple[tuple[float, ...] | None, ...]
    """Each row's outputs: one for each of the `classes`, before any softmax, or else its value."""
    outputs: tuple[tuple[float, ...] | None, ...] | None
    """The numbers that the original model gives for each row, softmax included, end to end.

    For a model that was trained here they are its scores. The whole is None for a dense classifier
    that was imported with a label, as its bundle does not record how its scores end.
    """
    flags: tuple[tuple[str, ...], ...]
    """What is wrong with each row: `empty`, `input_range`, `output_range` or `saturated`.

    It is `undefined` if a layer has no result for it, as for a number that is no category.
    """
    label: str
    unit: str | None
    classes: tuple[str, ...]
    unanswered: tuple[str, ...]
    """Each row that gets no answer, in words."""
    violations: Mapping[str, int]
    first_violations: Mapping[str, str]
    """The first of each kind in words, whatever the policy does about it."""
    drift_windows: int
    """How many were checked. Those that drifted are among the violations."""
    warnings: tuple[str, ...]
    halt: str | None
    _texts: Sequence[str]
    _columns: Sequence[str]

    def __bool__(self) -> bool:
        return self.halt is None and not self.unanswered

    def __len__(self) -> int:
        return len(self.values)

    @overload
    def __getitem__(self, at: int) -> Answer: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[Answer]: ...
    def __getitem__(self, at: int | slice) -> Answer | Sequence[Answer]:
        return self.values[at]

    def __repr__(self) -> str:
        title = f"{counted(len(self), 'prediction')} of {listed(map(self._heading, self._columns))}"
        if len(self._columns) == 1:
            shown = listed(it or "None" for it in self._texts)
            return as_text([f"{title}: {shown}" if shown else title, *self.notes()])
        rows = [f"  ({listed(it.split(','))})" if it else "  None" for it in self._texts[:_SHOWN]]
        if len(self) > _SHOWN:
            rows.append(f"  and {len(self) - _SHOWN:,} more")
        return as_text([f"{title}:" if rows else title, *rows, *self.notes()])

    def to_dict(self) -> dict[str, object]:
        """Return what `--json` prints."""
        outputs = [None if it is None else list(it) for it in self.outputs or ()]
        return {
            "schema": SCHEMA,
            "sha256": self.sha256,
            "label": self.label,
            "unit": self.unit,
            "classes": list(self.classes),
            "predictions": [list(it) if isinstance(it, tuple) else it for it in self.values],
            "scores": [it and list(it) for it in self.scores],
            **({} if self.outputs is None else {"outputs": outputs}),
            "flags": list(map(list, self.flags)),
            "unanswered": list(self.unanswered),
            "violations": dict(self.violations),
            "first_violations": dict(self.first_violations),
            "drift_windows": self.drift_windows,
            "warnings": list(self.warnings),
            "halt": self.halt,
        }

    def to_csv(self) -> str:
        """Return a column for each number. Text that looks like a formula starts with `'`."""
        width, text = len(self._columns), io.StringIO()
        rows = ([it] if width == 1 else it.split(",") if it else [""] * width for it in self._texts)
        csv.writer(text, lineterminator="\n").writerows(
            [f"'{it}" if _FORMULA.match(it) else it for it in row]
            for row in itertools.chain([list(map(self._heading, self._columns))], rows)
        )
        return text.getvalue()

    def notes(self) -> Iterator[str]:
        yield from (f"warning: {text}" for text in self.warnings)
        yield monitor_line(
            {"violations": dict(self.violations), "drift_windows": self.drift_windows}
        )
        yield from (f"  first {text}" for text in self.first_violations.values())
        if self.unanswered:
            yield f"No answer for {listed(self.unanswered)}"
            yield (
                "  Check those rows and their units. To answer beyond the ranges, "
                "widen them in --policy, or give their reaction as `warn`"
            )
        yield f"The policy halts: {self.halt}" if self.halt else f"SHA-256: {self.sha256}"

    def _heading(self, name: str) -> str:
        return f"{name} [{self.unit}]" if self.unit else name
