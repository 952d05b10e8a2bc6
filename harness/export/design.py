"""What an export is made from, and its `model.c`."""

from collections.abc import Sequence

import attrs

from harness.data.sensors import Sensor
from harness.deployed import Deployed
from harness.export.monitor import Monitor
from harness.export.network import Program
from harness.export.scaling import Scaling
from harness.export.tables import Tables
from harness.export.templates import Templates
from harness.hashing import digest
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


class Design:
    """A bundle that does not hold its policy has no monitor. Sensors are optional too."""

    def __init__(
        self,
        deployed: Deployed,
        templates: Templates,
        monitor: Monitor | None,
        sensors: Sequence[Sensor],
    ) -> None:
        self.deployed, self.interface, self.templates = deployed, deployed.interface, templates
        self.monitor, self.sensors = monitor, sensors
        tables = Tables()
        program, scaling = Program(tables), Scaling(self.interface, sensors, templates, tables)
        c_helpers.saturate(program)
        self.work, inputs_at = program.add(deployed.graph, "run_graph")
        network, decimals, parts = templates.checked(program.source()), scaling.decimals(), []
        if monitor:
            parts.append(monitor.source(templates, tables))
        if sensors:
            parts.append(scaling.readings())
        self.source = templates.filled(
            "model.c",
            inputs_at=inputs_at,
            network=network,
            decimals=decimals,
            parts="\n".join([*parts, scaling.outputs()]).rstrip(),
        )
        self.max_exponent = scaling.max_exponent
        self.footprint = Footprint(tables.size, 4 * (self.work + 3), scaling.stack + _FRAMES)

    def sensors_sha256(self) -> bytes:
        """Return a hash of the map from counts to measurements at each place of a row."""
        maps = ("{} {} {};".format(*it.line.integers()) for it in self.sensors)
        return digest("CH:C-SENSORS:v1", "".join(maps).encode())
