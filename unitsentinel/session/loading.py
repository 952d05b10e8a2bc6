"""Whatever a command is given: a graph, a builder, a function, a model, or the path of one.

The reader of Python is imported late, as it would slow the start of every other command.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import attrs

from unitsentinel.base.budgets import SPENT, Limits, UndecidedError
from unitsentinel.base.errors import CertificateError, GraphError
from unitsentinel.frontends.symbolic.builder import Builder
from unitsentinel.graph.codec import read_graph
from unitsentinel.graph.model import Graph
from unitsentinel.proof.result import Result
from unitsentinel.proof.verifier import verify_graph
from unitsentinel.session.models import is_model, model_of
from unitsentinel.units.registry import Registry
from unitsentinel.units.settings import chosen_registry, project_registry

if TYPE_CHECKING:
    from unitsentinel.frontends.python.modules.project import Edits
    from unitsentinel.frontends.python.modules.scopes import Definition

Source: TypeAlias = Graph | Builder | str | os.PathLike[str] | Callable[..., object]

_CODE = re.compile(r"(.*\.(?:py|ipynb))(?:::?([\w.]+|<module>))?", re.IGNORECASE | re.DOTALL)


def split(path: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """Return the file, and the function if the path is written `file.py:function`."""
    match = _CODE.fullmatch(os.fspath(path))
    return (Path(match[1]), match[2]) if match else (Path(path), None)


def registry_of(source: Source, registry: Registry | None) -> Registry:
    """Return the registry that was asked for, else the source's own, else its project's."""
    is_function = isinstance(source, property) or callable(source)
    if not (
        is_function or is_model(source) or isinstance(source, Graph | Builder | str | os.PathLike)
    ):
        raise GraphError(
            f"expected a graph, builder, function, model or path, not {type(source).__name__}"
        )
    if registry is not None:
        return chosen_registry(registry)
    if isinstance(source, Graph | Builder):
        return source.registry
    if isinstance(source, str | os.PathLike):
        return project_registry(split(source)[0].parent)
    if not is_function:
        return project_registry(None)
    from unitsentinel.frontends.python.kernel import functions

    path = functions.file_of(source)
    return project_registry(path and path.parent)


def is_graph_file(source: Source) -> bool:
    is_path = isinstance(source, str | os.PathLike) and not _CODE.fullmatch(os.fspath(source))
    return is_path and not is_model(source)


def opened(
    source: Source, registry: Registry, limits: Limits, *, canonical: bool = False
) -> Graph | Result:
    """Return a graph; or for a function or a model, whose graph depends on it, the verdict."""
    if model := model_of(source, registry):
        return model.result(limits)
    if isinstance(source, Builder):
        source = source.build()
    if isinstance(source, Graph):
        return source if source.registry == registry else attrs.evolve(source, registry=registry)
    if function := function_of(source):
        return result_of(function, registry, limits)
    assert isinstance(source, str | os.PathLike)
    return read_graph(Path(source), registry, canonical=canonical)


def result_of(
    function: Definition, registry: Registry, limits: Limits, *, whole: bool = False
) -> Result:
    """A `whole` graph holds the bodies of the functions that are called, not their signatures."""
    from unitsentinel.frontends.python.cells import with_conversions_standing
    from unitsentinel.frontends.python.checker import Checker
    from unitsentinel.frontends.python.fingerprints.digest import fingerprint
    from unitsentinel.session.unused import result_with_directives

    result = Checker(registry, limits, expands=whole).named(function)
    result = result_with_directives(with_conversions_standing(result, function), function)
    return attrs.evolve(result, source_digest=lambda: fingerprint(function).digest)


def judged(source: Source, registry: Registry, limits: Limits, *, canonical: bool) -> Result:
    loaded = opened(source, registry, limits, canonical=canonical)
    return verify_graph(loaded, limits) if isinstance(loaded, Graph) else loaded


def load(source: Source, registry: Registry, limits: Limits, *, canonical: bool) -> Graph | Result:
    """Return a graph, or the verdict on a function. A limit that is spent raises an error."""
    loaded = opened(source, registry, limits, canonical=canonical)
    if isinstance(loaded, Result) and loaded.reason in SPENT:
        raise UndecidedError(str(loaded.reason), loaded.message)
    return loaded if isinstance(loaded, Graph) or loaded.source_digest else loaded.graph


def with_source(result: Result) -> Result:
    """Return one of the results of `check` with the digest of its source, which it has not kept."""
    place = result.place
    if result.source_digest or result.graph.origin or not (place and _CODE.fullmatch(place.path)):
        return result
    source = f"{place.path}:{result.graph.graph_id}"
    fresh = judged(source, result.graph.registry, result.limits, canonical=False)
    if fresh.graph.sha256 != result.graph.sha256:
        raise CertificateError(f"{source} is now read differently; certify the result of `verify`")
    return attrs.evolve(result, source_digest=fresh.source_digest)


def function_of(source: Source, edits: Edits | None = None) -> Definition | None:
    if isinstance(source, Graph | Builder) or is_graph_file(source) or is_model(source):
        return None
    from unitsentinel.frontends.python.kernel import functions
    from unitsentinel.frontends.python.modules.lookup import function_in
    from unitsentinel.frontends.python.modules.project import Project, program_roots

    if isinstance(source, str | os.PathLike):
        return function_in(Project(edits=edits), *split(source))
    return functions.definition_of(source, Project(program_roots(), edits))
