"""Finding a function by its name in a file."""

import difflib
from pathlib import Path

from unitsentinel.base.errors import GraphError, quote
from unitsentinel.diagnostics.verdict import MODULE_BODY
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.scopes import Definition


def function_in(project: Project, path: Path, name: str | None) -> Definition:
    """Return the named function of a file, or raise an error that suggests a close name."""
    module = project.module(path)
    functions = {it.name: it for it in module.functions()}
    if name in functions:
        return functions[name]
    for error in module.errors:
        raise error
    if name == MODULE_BODY and module.blocks:
        return module.body()
    if name is None:
        raise GraphError(
            f"{path}: name a function, as in `{path}:{next(iter(functions), 'function')}`; "
            "`check` takes whole files"
        )
    close = [it for it in functions if it.endswith(f".{name}")]
    close += difflib.get_close_matches(name, functions, 1)
    hint = f"; did you mean {quote(close[0])}?" if close else ""
    raise GraphError(f"{path}: defines no function {quote(name)}{hint}")
