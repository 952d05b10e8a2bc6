"""Finds the source of a function in a running program, without calling any of its code."""

import ast
import inspect
import linecache
import types
from collections.abc import Sequence
from pathlib import Path

from unitsentinel.base.errors import GraphError
from unitsentinel.frontends.python.kernel.history import WATCHED, Block, History
from unitsentinel.frontends.python.kernel.shell import inputs_of, shell_of, variables_of
from unitsentinel.frontends.python.kernel.variables import Variables
from unitsentinel.frontends.python.modules.project import Finder, Project
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import Source, SourceError, parse

_TIMED = "<timed exec>"
"""The file name of the code that `%%time` runs."""


def definition_of(function: object, project: Project) -> Definition:
    """Return the definition of a function that the running program holds.

    Its module is its file, or else the cells that the kernel has run so far.
    """
    function = _unwrapped(function)
    if path := file_of(function):
        module = project.module(path)
        for error in module.errors:
            raise error
        definition = _at_its_line(function, module)
    else:
        definition = _in_cell(function, project)
    if definition is None:
        raise GraphError(
            f"cannot find the source of `{function.__qualname__}`: it must be a `def` in a "
            "cell, or in a file that has not changed since it was imported"
        )
    return definition


def is_in_a_kernel(function: Definition) -> bool:
    return isinstance(function.scope.module, _Cells)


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


def _in_cell(function: types.FunctionType, project: Project) -> Definition | None:
    namespace, code = function.__globals__, function.__code__
    history = WATCHED.get(id(namespace), History()).copy()
    if shell := shell_of(namespace):
        history.add(inputs_of(shell, history.count), variables_of(shell))
    else:
        history.add([], Variables(namespace, {}))
    cached = "".join(linecache.getlines(code.co_filename, namespace))
    written = _as_compiled(function, cached)
    module = _Cells(history.blocks, project)
    found = [it for it in module.functions() if it.own_name == code.co_name]
    if alike := [it for it in found if written and _text(it) == _text(written)]:
        found = alike
    elif code.co_filename == _TIMED or (written and "get_ipython()" in "".join(_text(written))):
        # IPython has rewritten it, or has kept no source, so it is known only by its name.
        qualified = code.co_qualname.replace("<locals>.", "")
        found = [it for it in found if it.name == qualified and _has_magic(it.source)]
        if len(set(map(_text, found))) > 1 and not _is_current(function):
            return None
    elif written:  # Its cell is in no history, as that of a doctest is not.
        own = [it for it in written.source.tree.body if written.node in ast.walk(it)]
        module = _Cells([*history.blocks, Block(written.source, own)], project)
        found = [it for it in module.functions() if it.node is written.node]
    else:
        return None
    return module.edited(found[-1], project) if found else None


class _Cells(Scope):
    """The module that a kernel's cells make up."""

    is_runnable = True

    def __init__(self, blocks: Sequence[Block], project: Project) -> None:
        super().__init__(blocks, Finder(project, Path("cell")))

    def edited(self, function: Definition, project: Project) -> Definition:
        """Return the function as the project's edits to its cell leave it."""
        old, new = function.source, project.edited(function.source)
        if new is old:
            return function
        same = dict(zip(old.tree.body, new.tree.body, strict=False))
        blocks = [
            Block(new, [same.get(it, it) for it in body])
            if source is old
            else Block(source, list(body))
            for source, body in self.blocks
        ]
        return list(_Cells(blocks, project).functions())[list(self.functions()).index(function)]


def _as_compiled(function: types.FunctionType, text: str) -> Definition | None:
    """Return its definition in the text that Python compiled."""
    try:
        source = parse(text, function.__code__.co_filename)
    except SourceError:
        return None
    return _at_its_line(function, _Cells([Block(source, source.tree.body)], Project()))


def _at_its_line(function: types.FunctionType, module: Scope) -> Definition | None:
    place = function.__code__.co_firstlineno, function.__code__.co_name
    return next((it for it in module.functions() if (it.first_line, it.own_name) == place), None)


def _text(definition: Definition) -> tuple[str, ...]:
    """Return its lines, or those of the outermost function or class around it."""
    while definition.scope.definition:
        definition = definition.scope.definition
    last = getattr(definition.node, "end_lineno", None)
    return tuple(it.strip() for it in definition.source.lines[definition.first_line - 1 : last])


def _has_magic(source: Source) -> bool:
    return any(it.lstrip().startswith("pass  # ") or "__magic__" in it for it in source.lines)


def _is_current(function: types.FunctionType) -> bool:
    """Return whether it is what its name means now, and so comes from the latest `def`."""
    first, *members = function.__code__.co_qualname.split(".")
    held = function.__globals__.get(first)
    for member in members:
        held = inspect.getattr_static(held, member, None)
    try:
        return _unwrapped(held) is function
    except GraphError:
        return False
