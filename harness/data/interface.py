"""What a model takes and gives, as its batches and its bundle record it."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from fractions import Fraction

import attrs

from harness import jcs
from harness.data import units
from harness.data.columns import CLASSIFICATION, REGRESSION, Column, Series
from harness.errors import HarnessError, StageError
from harness.fixed import exact
from harness.ir.graph import MAX_SIZE
from harness.ops.base import product
from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.base.json_types import JsonObject

DIGITS = tuple(map(str, range(10)))
PIXEL = Column("pixel", None, spread=Fraction(255))
PIXELS, CHAIN, GRAPH = 1, 2, 3
"""The versions of the stored formats: for pixels, for a chain on a table, and for any graph."""

_SCHEMAS = {CHAIN: "harness.interface/v1", GRAPH: "harness.interface/v2"}


@attrs.frozen
class Port:
    """One output of the original model."""

    name: str
    size: int


@attrs.frozen
class Layout:
    """What is known of a graph's tensors."""

    shape: tuple[int, ...]
    """Of one row of inputs, as an array holds it."""
    outputs: int
    """The graph gives the score of each class, if there are any, and ends with the ports."""
    ports: tuple[Port, ...]
    has_label: bool

    @property
    def first_port(self) -> int:
        return self.outputs - sum(it.size for it in self.ports)


@attrs.frozen
class Interface:
    inputs: tuple[Column, ...]
    """Each takes one place in a row, unless there is only one, which may be a whole tensor."""
    label: Column
    """Without classes, every output is standardised as this is."""
    classes: tuple[str, ...]
    """One for each of the first outputs. A regression has none."""
    layout: Layout | None = None
    is_pixels: bool = False

    @classmethod
    def of_pixels(cls, width: int) -> "Interface":
        """The first formats store no interface, as it is always this."""
        pixels = attrs.evolve(PIXEL, size=width)
        return cls((pixels,), Column("label", None), DIGITS, is_pixels=True)

    @property
    def version(self) -> int:
        return PIXELS if self.is_pixels else GRAPH if self.layout else CHAIN

    @property
    def has_label(self) -> bool:
        return self.layout is None or self.layout.has_label

    @property
    def task(self) -> str:
        return CLASSIFICATION if self.classes else REGRESSION

    @property
    def is_tensor(self) -> bool:
        return self.inputs[0].size > 1

    @functools.cached_property
    def columns(self) -> Sequence[Column]:
        """The column of each place in a row."""
        return [it for it in self.inputs for _ in range(it.size)]

    @functools.cached_property
    def has_keys(self) -> bool:
        return any(it.has_key for it in self.inputs)

    @property
    def outputs(self) -> int:
        return self.layout.outputs if self.layout else len(self.classes) or 1

    def sizes(self) -> list[int]:
        """Return how many numbers the network takes, with any keys, and how many it gives."""
        return [sum(it.size for it in self.inputs) * (1 + self.has_keys), self.outputs]

    def words(self, series: Sequence[Series]) -> list[list[int]]:
        """Return what the network takes of each column: its standardised values, then any keys."""
        pairs = list(zip(self.columns, series, strict=True))
        keys = [column.keys(it) for column, it in pairs] if self.has_keys else []
        return [*(column.standardised(it) for column, it in pairs), *keys]

    def to_document(self) -> JsonObject:
        output: JsonObject = {"name": self.label.name, "classes": list(self.classes)}
        document: JsonObject = {
            "schema": _SCHEMAS.get(self.version),
            "task": self.task,
            "inputs": [_document(it, is_general=bool(self.layout)) for it in self.inputs],
            "output": output if self.classes else _document(self.label),
        }
        return document | (attrs.asdict(self.layout) if self.layout else {})

    def to_bytes(self) -> bytes:
        return jcs.dumps(self.to_document())

    @classmethod
    def from_document(cls, document: object, name: str, version: int) -> "Interface":
        """Read what `to_document` writes, and refuse all else. `name` is that of the file."""
        with contextlib.suppress(KeyError, ValueError, HarnessError, UnitSentinelError):
            record = jcs.as_object(document)
            inputs = tuple(_column(jcs.as_object(it)) for it in jcs.as_list(record["inputs"]))
            output = jcs.as_object(record["output"])
            classes = tuple(map(str, jcs.as_list(output.get("classes", []))))
            label = Column(str(output["name"]), None) if classes else _column(output)
            read = cls(inputs, label, classes, _layout(record) if version == GRAPH else None)
            if inputs and read._is_consistent() and read.to_bytes() == jcs.dumps(document):
                return read
        raise StageError(f"{name}: its columns are not described as {_SCHEMAS[version]}")

    def _is_consistent(self) -> bool:
        if not (layout := self.layout):
            return True
        width = sum(it.size for it in self.inputs)
        sizes = [it.size for it in layout.ports] + [it.size for it in self.inputs]
        return (
            all(it > 0 for it in (*layout.shape, *sizes))
            and product(layout.shape) == width <= MAX_SIZE
            and (width == len(self.inputs) or (len(self.inputs) == 1 and not self.has_keys))
            and layout.first_port in (0, len(self.classes))
            and 0 < layout.outputs >= len(self.classes) != 1
            and bool(self.classes or layout.outputs == 1 or not layout.has_label)
        )


def _document(column: Column, *, is_general: bool = False) -> JsonObject:
    document: JsonObject = {
        "name": column.name,
        "unit": units.to_document(column.unit),
        "centre": exact.to_text(column.centre),
        "spread": exact.to_text(column.spread),
    }
    general: JsonObject = {
        "size": column.size,
        "has_key": column.has_key,
        "fill": None if column.fill is None else exact.to_text(column.fill),
        "categories": None if column.categories is None else list(column.categories),
        "is_closed": column.is_closed,
    }
    return {**document, **general} if is_general else document


def _column(document: Mapping[str, object]) -> Column:
    centre, spread = exact.from_text(document["centre"]), exact.from_text(document["spread"])
    if centre is None or spread is None or spread <= 0:
        raise ValueError(document)
    categories = document.get("categories")
    return Column(
        str(document["name"]),
        units.from_document(document["unit"]),
        centre,
        spread,
        size=jcs.as_integer(document.get("size", 1)),
        has_key=bool(document.get("has_key")),
        fill=exact.from_text(document.get("fill")),
        categories=None if categories is None else tuple(map(str, jcs.as_list(categories))),
        is_closed=bool(document.get("is_closed")),
    )


def _layout(document: Mapping[str, object]) -> Layout:
    records = map(jcs.as_object, jcs.as_list(document["ports"]))
    ports = tuple(Port(str(it["name"]), jcs.as_integer(it["size"])) for it in records)
    shape = tuple(map(jcs.as_integer, jcs.as_list(document["shape"])))
    return Layout(shape, jcs.as_integer(document["outputs"]), ports, bool(document["has_label"]))
