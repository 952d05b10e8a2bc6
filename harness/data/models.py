"""A model that was trained elsewhere, as the rest of the harness sees it."""

import abc
import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Self

import attrs

from harness.data.columns import REGRESSION, Column
from harness.data.interface import Port
from harness.errors import HarnessError
from harness.fixed.exact import Line
from harness.ir.graph import Graph
from unitsentinel.units.unit import Unit


@attrs.frozen
class Feed:
    """One input of the network: a line through one of the model's own inputs."""

    source: int
    line: Line = attrs.Factory(Line)


@attrs.frozen
class ModelInput:
    """One column that the model takes."""

    column: Column
    """It has the name of its tensor, the declared unit, and any key, fill or categories."""
    is_whole: bool = False
    has_own_fill: bool = True
    """A tree may take a missing value as such, and then the fill is only for the monitor."""
    is_in_grid: bool = False
    """Whether a row of its tensor has several axes, as an image has."""


@attrs.frozen(repr=False, kw_only=True)
class Original(abc.ABC):
    origin: str
    sources: Sequence[ModelInput]
    feeds: Sequence[Feed]
    output_line: Line
    output_unit: Unit | None
    task: str | None
    """None if the model could serve either."""
    classes: tuple[str, ...] | None

    @property
    def is_positional(self) -> bool:
        """Whether only their order tells the columns apart, and not the names of its inputs."""
        names = {it.column.name for it in self.sources}
        return len(names) == 1 or len(names) < len(self.sources)

    @property
    def units_advice(self) -> str:
        """How to declare the units of its inputs. A file that names columns does not do that."""
        sizes = Counter(it.column.name for it in self.sources)
        entries = [
            json.dumps(name) + (": [...]" if size > 1 else ': "..."')
            for name, size in sizes.items()
        ]
        shown = ", ".join([*entries[:3], "..."] if entries[3:] else entries)
        return (
            "declare the units that the model was trained in with --units, in a file such as "
            f'{{"inputs": {{{shown}}}}}'
        )

    @property
    @abc.abstractmethod
    def width(self) -> int:
        """How many scores or values it gives."""

    def for_task(self, task: str, *, has_label: bool) -> Self:
        if self.task not in (None, task):
            raise HarnessError(f"{self.origin}: it is made for {self.task}, not {task}")
        if task == REGRESSION and self.width > 1 and has_label:
            raise HarnessError(
                f"{self.origin}: it has {self.width} outputs; a regression has one. "
                "Leave out the label to certify it as it is"
            )
        return self


@attrs.frozen
class Scales:
    """How a graph's numbers are scaled to suit Q16.16, which the data decides."""

    lines: Mapping[int, Line] = attrs.Factory(dict)
    """How each column is standardised, if not by its feed."""
    powers: Mapping[int, int] = attrs.Factory(dict)
    """The output of each of these layers is divided by two to its power."""
    gains: Mapping[int, Fraction] = attrs.Factory(dict)
    """The `gains` of the graph on which those powers were measured."""


@attrs.frozen(repr=False)
class Compiled:
    graph: Graph
    ports: tuple[Port, ...]
    output_line: Line
    """From the graph's outputs to the model's."""
    gains: Mapping[int, Fraction]
    """For each layer that is a product, a quotient or a sum, from its numbers to the model's."""


@attrs.frozen(repr=False, kw_only=True)
class GraphModel(Original):
    """Any model. Its feeds are its sources, in order."""

    shape: tuple[int, ...]
    scores: int
    """How many it has as a classifier, or how many values it gives."""
    compile: Callable[[bool, Scales], Compiled]
    """Its first argument is whether the model is a classifier."""
    needs_fine_inputs: bool = False
    """Whether it divides its inputs by their own spread, so that their last bits matter."""
    graph: Graph | None = None
    """It is made once the data has shown how large each input is."""

    @property
    def width(self) -> int:
        return self.scores

    def for_task(self, task: str, *, has_label: bool) -> Self:
        """A single score is set against zero."""
        super().for_task(task, has_label=has_label)
        return attrs.evolve(self, scores=max(self.scores, 1 + (task != REGRESSION)))
