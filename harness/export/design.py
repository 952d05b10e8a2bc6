"""What an export is made from, and its `model.c`."""

import functools
from collections.abc import Sequence

import attrs

from harness.data.columns import Column
from harness.data.sensors import Sensor
from harness.deployed import Deployed
from harness.export import literals
from harness.export.monitor import Monitor
from harness.export.network import Program
from harness.export.scaling import Decimals, readings_source
from harness.export.tables import Tables
from harness.export.templates import Templates
from harness.ops import c_helpers

_FRAMES = 512
"""The bytes of stack that are allowed for the compiler's own frames."""


@attrs.frozen
class Footprint:
    """The bytes that the C takes on a 32-bit CPU."""

    constants: int
    state: int
    stack: int

    def lines(self) -> list[str]:
        unchecked = self.stack + self.state
        return [
            f"Flash: {self.constants:,} bytes of constants at most, and the code",
            f"RAM: {self.state:,} bytes for the state",
            f"Stack: about {self.stack:,} bytes, or {unchecked:,} in a call that takes no state",
        ]


@attrs.frozen
class Source:
    text: str
    work: int
    footprint: Footprint


@attrs.frozen
class Design:
    deployed: Deployed
    templates: Templates
    monitor: Monitor | None
    """A bundle that does not hold its policy has none."""
    sensors: Sequence[Sensor]
    """One for each column, or none if the C takes no raw readings."""

    @functools.cached_property
    def columns(self) -> Sequence[Column]:
        return self.deployed.interface.columns

    @functools.cached_property
    def classes(self) -> Sequence[str]:
        return self.deployed.interface.classes

    @functools.cached_property
    def label(self) -> Column | None:
        """The column that a regression predicts."""
        interface = self.deployed.interface
        return interface.label if not interface.classes else None

    @functools.cached_property
    def decimals(self) -> Decimals:
        return Decimals(self.columns, [self.label.to_digits] if self.label else [])

    @functools.cached_property
    def source(self) -> Source:
        templates, tables = self.templates, Tables()
        program = Program(tables)
        c_helpers.saturate(program)
        body = program.add(self.deployed.graph, "run_graph")
        network = templates.checked(program.source())
        decimals, parts = self.decimals.source(templates, tables), []
        if self.monitor:
            parts.append(self.monitor.source(templates, tables))
        if self.sensors:
            parts.append(readings_source(self.columns, self.sensors, templates, tables))
        parts.append(self._answer(tables))
        text = templates.filled(
            "model.c",
            inputs_at=body.inputs_at,
            network=network,
            decimals=decimals,
            parts="\n".join(parts).rstrip(),
        )
        footprint = Footprint(tables.size, 4 * (body.work + 3), self.decimals.stack + _FRAMES)
        return Source(text, body.work, footprint)

    def _answer(self, tables: Tables) -> str:
        if self.label:
            tables.size += self.decimals.line_size
            line = f"static const line output_line = {self.decimals.line(self.label.to_digits)};"
            return self.templates.filled("value.c", line=line, exponent=self.label.exponent)
        tables.size += sum(len(it.encode()) + 1 + 4 for it in self.classes)
        declaration = self.templates.renamed("const char *const model_class_names[MODEL_CLASSES]")
        names = literals.array(declaration, map(literals.string, self.classes))
        return self.templates.filled("class.c", names=names)
