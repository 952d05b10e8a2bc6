"""Names for a file's functions and findings that stay the same when it is edited or reformatted."""

import ast
import functools
from collections import Counter
from pathlib import Path

from unitsentinel.base.canonical import sha256
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.verdict import MODULE_BODY, Verdict
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At, Source
from unitsentinel.frontends.python.modules.syntax import ACCESSORS, SCOPES

MODEL = "<model>"
_LONGEST_CODE = 80


class Contents:
    """Reads each file once, when it is first asked about."""

    def __init__(self) -> None:
        self.module = functools.cache(Project().module)
        self.names = functools.cache(self._names)
        self._functions = functools.cache(self._functions_by_name)
        self._code_at = functools.cache(self._find_code)

    def _names(self, path: Path) -> dict[tuple[int | None, int], str]:
        """Return a distinct name for each function, by its cell and line.

        A property's setter is `Car.speed (setter)`, and a second `def f` is `f (2)`.
        """
        names, counts = {}, Counter[str]()
        for function in self.module(path).functions():
            decorators = _decorator_names(function)
            if "overload" not in decorators:
                name = function.name + "".join(f" ({it})" for it in ACCESSORS if it in decorators)
                counts[name] += 1
                suffix = f" ({counts[name]})" if counts[name] > 1 else ""
                names[function.source.cell, function.line] = name + suffix
        return names

    def name_of(self, result: Verdict) -> str:
        place, name = result.place, result.graph.graph_id
        assert place is not None
        if place.node is not None:
            return MODEL
        if name == MODULE_BODY:
            return name
        return self.names(Path(place.path)).get((place.cell, place.line), name)

    def place_of(self, path: Path, name: str) -> Place | None:
        """Return where a file defines a name that `name_of` gave, if it still does."""
        module = self.module(path)
        if name == MODULE_BODY:
            return module.body().site.place() if module.blocks else None
        function = self._functions(path).get(name)
        return function.site.place() if function else None

    def _functions_by_name(self, path: Path) -> dict[str | None, Definition]:
        names, functions = self.names(path), list(self.module(path).functions())
        return {names.get((it.source.cell, it.line)): it for it in reversed(functions)}

    def line_of(self, finding: Finding) -> str:
        """Describe a finding without its position or wording, as in `scale: a + b [m, km]`."""
        place = finding.place
        code = self._code_at(place) if place.node is None else place.node
        if len(code) > _LONGEST_CODE:
            digest = sha256(code.encode(errors="backslashreplace"))
            code = f"{code[:_LONGEST_CODE]}… #{digest[:8]}"
        units = ", ".join(unit.text for unit in finding.units)
        return f"{finding.code}: {code}" + (f" [{units}]" if units else "")

    def _find_code(self, place: Place) -> str:
        for source, _ in self.module(Path(place.path)).blocks:
            if source.cell == place.cell and (node := _node_at(source, place)):
                try:
                    return _written(node)
                except RecursionError:
                    break
        end = place.end_column - 1 if place.end_line == place.line else None
        return " ".join(place.text[place.column - 1 : end].split())


def _decorator_names(function: Definition) -> set[str]:
    return {getattr(it, "attr", getattr(it, "id", "")) for it in function.decorator_nodes}


def _node_at(source: Source, place: Place) -> ast.AST | None:
    """Return the innermost node with this span."""
    span = (place.line, place.column, place.end_line, place.end_column)
    innermost, pending = None, list[ast.AST](source.tree.body)
    while pending:
        node = pending.pop()
        line = getattr(node, "lineno", None)
        if line == place.line:
            own = At(source, node).place()
            innermost = (
                node if (own.line, own.column, own.end_line, own.end_column) == span else innermost
            )
        is_around = line is None or line <= place.line <= getattr(node, "end_lineno", line)
        pending += ast.iter_child_nodes(node) if is_around else getattr(node, "decorator_list", ())
    return innermost


def _written(node: ast.AST) -> str:
    """Write code in one style. Of a statement with a body, write only the heading."""
    if isinstance(node, SCOPES):
        return node.name
    # Python's versions differ in which quotes they choose inside an f-string.
    return ast.unparse(node).strip().partition("\n")[0].replace('"', "'")
