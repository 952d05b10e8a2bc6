"""Finds the source of a function in a running program, without calling any of its code."""

import ast
import contextlib
import inspect
import linecache
import math
import numbers
import sys
import types
import typing
from collections.abc import Iterator, Mapping
from pathlib import Path

from unitsentinel.base.errors import GraphError
from unitsentinel.frontends.python.modules.project import LIBRARIES, Finder, Project
from unitsentinel.frontends.python.modules.scopes import (
    Assigned,
    Definition,
    External,
    Meaning,
    Resolved,
    Scope,
)
from unitsentinel.frontends.python.modules.source import At, Source, SourceError, parse_cell
from unitsentinel.frontends.python.modules.syntax import bound_by

_HOMES = ("typing", "math", "numpy", "numpy.typing", "torch", "jax.numpy", "pandas", "statistics")
_MOST_LISTED = 1000


@typing.runtime_checkable
class _Named(typing.Protocol):
    """A class or a type alias, which knows the name that it was defined under."""

    __name__: str


def definition_of(function: object, project: Project) -> Definition:
    """Return the definition of a function that the running program holds.

    For a function in a file, the file says what its global names mean. For one in a notebook, their
    present values do.
    """
    function = _unwrapped(function)
    code = function.__code__
    scope: Scope
    if path := file_of(function):
        scope = project.module(path)
        for error in scope.errors:
            raise error
    else:
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        scope = _cell(
            text,
            _cell_name(code.co_filename, text, function.__globals__),
            function.__globals__,
            project,
        )
    for definition in scope.functions():
        if (definition.first_line, definition.own_name) == (code.co_firstlineno, code.co_name):
            return definition
    raise GraphError(
        f"cannot find the source of `{function.__qualname__}`: it must be a `def` in a "
        "cell with no magic such as %%time, or in a file that has not changed since it was imported"
    )


def _unwrapped(given: object) -> types.FunctionType:
    """Return the function behind a wrapper, a method, or a model such as a torch module."""
    function = given
    if not (inspect.isroutine(given) or inspect.isclass(given) or hasattr(given, "__wrapped__")):
        methods = (getattr(type(given), it, None) for it in ("forward", "__call__"))
        function = getattr(given, "fget", None) or next(filter(inspect.isfunction, methods), given)
    function = getattr(function, "__func__", function)
    if callable(function):
        function = inspect.unwrap(function)
    if not isinstance(function, types.FunctionType):
        what = f"the class {given.__name__}" if inspect.isclass(given) else type(given).__name__
        raise GraphError(f"expected a function or a method written in Python, not {what}")
    return function


def file_of(function: object) -> Path | None:
    """Return the file that defines a function, or None if it comes from a notebook's cell."""
    function = _unwrapped(function)
    path = Path(function.__code__.co_filename)
    if function.__globals__.get("__file__") != str(path) or not path.is_file():
        return None
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _history(namespace: Mapping[str, object]) -> list[str]:
    """Return the text of each cell that IPython has run, in order."""
    cells = namespace.get("_ih")
    return (
        [it if isinstance(it, str) else "" for it in cells]
        if isinstance(cells, list | tuple)
        else []
    )


def _cell_name(filename: str, text: str, namespace: Mapping[str, object]) -> str:
    history = [it.strip() for it in _history(namespace)]
    runs = [at for at, it in enumerate(history) if it == text.strip()]
    return f"In[{runs[-1]}]" if runs else filename


def _cell(text: str, name: str, namespace: Mapping[str, object], project: Project) -> Scope:
    if (name, text) not in project.cells:
        project.cells[name, text] = _CellScope(
            project.edited(parse_cell(text, name, None)), namespace, project
        )
    return project.cells[name, text]


class _CellScope(Scope):
    """The scope of one cell, whose global names mean what they now hold in the namespace."""

    def __init__(self, source: Source, namespace: Mapping[str, object], project: Project) -> None:
        super().__init__([(source, source.tree.body)], Finder(project, Path("cell")))
        self._namespace, self._project = namespace, project
        self._held: dict[str, Meaning] = {}
        self._site = At(Source(source.path, [], source.tree), source.tree)

    def own(self, name: str, before: float = math.inf) -> Meaning | None:
        if name not in self._namespace:
            return None
        if name not in self._held:
            held = self._namespace[name]
            meaning = self._alias(name, held) or self._named(held)
            self._held[name] = meaning or self._assigned(name, held)
        return self._held[name]

    def _assigned(self, name: str, held: object) -> Assigned:
        value, site = self._literal(held), self._site
        notes = self._namespace.get("__annotations__")
        note = notes.get(name) if isinstance(notes, Mapping) else None
        if (note or sys.version_info >= (3, 14)) and self._is_recomputed(name, held):
            return Assigned(name, value, None, self, site)
        if note:
            return Assigned(name, value, self._type(note), self, site)
        # From Python 3.14 a namespace keeps no annotations, so they are read as they were typed.
        for source, statement in self._typed(name) if sys.version_info >= (3, 14) else ():
            if isinstance(statement, ast.AnnAssign):
                return Assigned(name, value, statement.annotation, self, At(source, statement))
        return Assigned(name, value, self._class_of(held), self, site)

    def _is_recomputed(self, name: str, held: object) -> bool:
        """Return whether a statement such as `G = G * 100` may have outdated an annotation."""
        for _, statement in self._typed(name) if isinstance(held, numbers.Real) else ():
            if not isinstance(statement, ast.Assign | ast.AugAssign):
                return False
            used = {it.id for it in ast.walk(statement.value) if isinstance(it, ast.Name)}
            if isinstance(statement, ast.AugAssign) or name in used:
                return True
        return False

    def _alias(self, name: str, held: object) -> Meaning | None:
        """Read the alias that a `type` statement made, since asking for its value would run it."""
        if type(held).__name__ != "TypeAliasType" or not isinstance(held, _Named):
            return None
        if held.__module__ != self._namespace.get("__name__"):
            return self._class(held)
        if sys.version_info >= (3, 12):
            for source, statement in self._typed(held.__name__):
                if isinstance(statement, ast.TypeAlias):
                    return Assigned(name, statement.value, None, self, At(source, statement))
        return None

    def _typed(self, name: str) -> Iterator[tuple[Source, ast.stmt]]:
        """Yield the statements typed in the notebook that bind a name, latest first."""
        for at, text in reversed(list(enumerate(_history(self._namespace)))):
            with contextlib.suppress(SourceError):
                if name in text:
                    source = parse_cell(f"{text}\n", f"In[{at}]", None)
                    for statement in reversed(source.tree.body):
                        if name in dict(bound_by(statement)):
                            yield source, statement

    def _named(self, held: object) -> Meaning | None:
        """Return the meaning of a module, a function or a class, and None for other objects."""
        name = getattr(held, "__name__", None) if callable(held) else None
        if isinstance(held, types.ModuleType):
            return self.imports.module(held.__name__)
        if not isinstance(name, str) or typing.get_origin(held):
            return None
        for home in _HOMES:
            if vars(sys.modules.get(home, types)).get(name) is held:
                return External(f"{home}.{name}")
        home = str(getattr(held, "__module__", ""))
        if home.partition(".")[0] in (*LIBRARIES, *sys.stdlib_module_names) and home != "__main__":
            return External(f"{home}.{name}")
        if isinstance(held, type):
            return self._class(held)
        try:
            return definition_of(held, self._project)
        except GraphError:
            return None

    def _class(self, kind: _Named) -> Meaning | None:
        """Find a class. As it keeps no source, take the notebook's latest one of that name."""
        if kind.__module__ != self._namespace.get("__name__"):
            home = self.imports.module(kind.__module__)
            return home.own(kind.__name__) if isinstance(home, Scope) else None
        for at, text in reversed(list(enumerate(_history(self._namespace)))):
            try:
                if f"class {kind.__name__}" in text:
                    cell = _cell(f"{text}\n", f"In[{at}]", self._namespace, self._project)
                    if isinstance(definition := Scope.own(cell, kind.__name__), Definition):
                        return definition
            except SourceError:
                continue
        return None

    def _class_of(self, held: object) -> ast.expr | None:
        kind = self._named(type(held))
        return Resolved(kind) if isinstance(kind, Definition) else None

    def _literal(self, held: object, depth: int = 0) -> ast.expr | None:
        if typing.get_origin(held):
            return self._type(held)
        if held is None or isinstance(held, str | numbers.Real):
            return ast.Constant(
                held if held is None or isinstance(held, str | int) else float(held)
            )
        if not isinstance(held, list | tuple | dict) or type(held) not in (list, tuple, dict):
            return None
        if len(held) > _MOST_LISTED or depth > 2:
            return None
        unknown = ast.Name("…")
        parts = [self._literal(it, depth + 1) or unknown for it in held]
        if isinstance(held, dict):
            return ast.Dict(
                [*parts], [self._literal(it, depth + 1) or unknown for it in held.values()]
            )
        return ast.Tuple(parts)

    def _type(self, hint: object) -> ast.expr:
        origin, given = typing.get_origin(hint), typing.get_args(hint)
        if origin is typing.Annotated:
            notes = filter(None, map(self._literal, given[1:]))
            return ast.Subscript(
                Resolved(External("Annotated")), ast.Tuple([self._type(given[0]), *notes])
            )
        if origin:
            head = Resolved(External("Union")) if origin is types.UnionType else self._type(origin)
            return ast.Subscript(head, ast.Tuple(list(map(self._type, given))))
        if hint is ... or hint is type(None) or isinstance(hint, str):
            return ast.Constant(hint if isinstance(hint, str | types.EllipsisType) else None)
        return Resolved(self._named(hint) or External(""))
