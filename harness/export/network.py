"""A graph as C: a function for each node, which its operator writes, and one that runs them."""

import itertools
import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from harness.export.buffers import Buffer, place
from harness.export.literals import integer
from harness.export.tables import Tables
from harness.ir.graph import Graph

_Place = tuple[Buffer, int]
"""A buffer, and where a tensor starts in it."""


class Workspace(NamedTuple):
    work: int
    """The words that all buffers share."""
    inputs_at: int
    """Where the caller puts a row among them."""


class Program:
    """The C of some graphs. Their operators write to it as their `Code`."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._names: dict[tuple[str, tuple[int, ...]], str] = {}
        self._helpers: dict[str, None] = {}
        self._functions: list[str] = []
        self._scratch: dict[str, int] = {}

    def table(self, values: Sequence[int], kind: str = "int32_t") -> str:
        if (key := (kind, tuple(values))) not in self._names:
            name = self._names[key] = f"table_{len(self._names)}"
            suffix, size = "u" * kind.startswith("u"), int(re.sub(r"\D", "", kind)) // 8
            self._tables.add(kind, name, (integer(it) + suffix for it in values), size)
        return self._names[key]

    def helper(self, source: str) -> None:
        self._helpers[source] = None

    def scratch(self, count: int) -> str:
        name = f"scratch_{len(self._scratch)}"
        self._scratch[name] = count
        return name

    def add(self, graph: Graph, name: str) -> Workspace:
        """Define `uint32_t NAME(int32_t *work, int32_t *outputs)`, which returns the faults."""
        buffers, places = _tensors(graph)
        steps = []
        for at, node in enumerate(graph.nodes):
            inputs, output = [f"tensor_{it}" for it in node.inputs], len(graph.inputs) + at
            sizes, self._scratch = [graph.sizes[it] for it in node.inputs], {}
            body = node.operator.c(self, f"tensor_{output}", inputs, sizes)
            scratch = {name: Buffer(count, at, at) for name, count in self._scratch.items()}
            buffers += scratch.values()
            reads = {name: places[it] for name, it in zip(inputs, node.inputs, strict=True)}
            writes = {f"tensor_{output}": places[output]} | {
                n: (it, 0) for n, it in scratch.items()
            }
            steps.append((f"{name}_{at}_{node.operator.name}", reads, writes, body))
        work = place(buffers)
        self._functions += itertools.starmap(_step, steps)
        lines = ["uint32_t faults = 0;", *(f"{it[0]}(work, &faults);" for it in steps)]
        start = 0
        for tensor in graph.outputs:
            lines += [
                f"for (uint32_t at = 0; at < {graph.sizes[tensor]}; at++) {{",
                f"    outputs[{start} + at] = work[{_offset(places[tensor])} + at];",
                "}",
            ]
            start += graph.sizes[tensor]
        signature = f"uint32_t {name}(int32_t *work, int32_t *outputs)"
        self._functions.append(_function(signature, [*lines, "return faults;"]))
        return Workspace(work, _offset(places[0]))

    def source(self) -> str:
        return "\n\n".join(filter(None, [self._tables.take(), *self._helpers, *self._functions]))


def _tensors(graph: Graph) -> tuple[list[Buffer], list[_Place]]:
    """Return the buffers, and each tensor's place. The inputs share one buffer, end to end."""
    buffers = [Buffer(graph.input_size, -1, -1)]
    places = [(buffers[0], it) for it in itertools.accumulate(graph.inputs[:-1], initial=0)]
    for at, (node, freed) in enumerate(zip(graph.nodes, graph.last_uses, strict=True)):
        for tensor in node.inputs:
            places[tensor][0].last = at
        size = graph.sizes[len(places)]
        first, *others = node.inputs or [-1]
        is_spare = first in freed and first not in others and graph.sizes[first] == size
        if node.operator.in_place and is_spare:
            places.append(places[first])
        else:
            buffers.append(Buffer(size, at, at))
            places.append((buffers[-1], 0))
    for tensor in graph.outputs:
        places[tensor][0].last = len(graph.nodes)
    return buffers, places


def _offset(where: _Place) -> int:
    return where[0].offset + where[1]


def _step(name: str, reads: dict[str, _Place], writes: dict[str, _Place], body: str) -> str:
    used = set(re.findall(r"\w+", body))
    lines = [
        f"{qualifier}int32_t *const {pointer} = all_buffers + {_offset(where)};"
        for qualifier, pointers in (("const ", reads), ("", writes))
        for pointer, where in pointers.items()
        if pointer in used
    ]
    lines += ["(void)faults;"] * ("faults" not in used)
    return _function(f"void {name}(int32_t *all_buffers, uint32_t *faults)", [*lines, body])


def _function(signature: str, lines: Sequence[str]) -> str:
    body = textwrap.indent("\n".join(lines), "    ")
    return f"static {signature}\n{{\n{body}\n}}"
