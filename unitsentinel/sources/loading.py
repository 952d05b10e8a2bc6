"""Whatever `verify` and `replay` are given, as a graph."""

import os
from pathlib import Path
from typing import TypeAlias

import attrs

from unitsentinel.errors import GraphError
from unitsentinel.graph.codec import read_graph
from unitsentinel.graph.model import Graph
from unitsentinel.settings import chosen_registry, project_registry
from unitsentinel.sources.builder import Builder
from unitsentinel.units.registry import Registry

Source: TypeAlias = Graph | Builder | str | os.PathLike[str]


def registry_of(source: Source, registry: Registry | None) -> Registry:
    """The registry that was asked for, else the source's own, else that of a file's project."""
    if not isinstance(source, Graph | Builder | str | os.PathLike):
        raise GraphError(f"expected a graph, a builder or a path, not {type(source).__name__}")
    if registry is not None:
        return chosen_registry(registry)
    if isinstance(source, Graph | Builder):
        return source.registry
    return project_registry(Path(source).parent)


def load(source: Source, registry: Registry, *, canonical: bool) -> Graph:
    if isinstance(source, Builder):
        source = source.build()
    if isinstance(source, Graph):
        return source if source.registry == registry else attrs.evolve(source, registry=registry)
    return read_graph(Path(source), registry, canonical=canonical)
