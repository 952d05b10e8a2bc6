"""The values of globals, of imports and of a class's own attributes."""

import ast
import math
from pathlib import Path

from unitsentinel.frontends.python.computation.frames import Frame
from unitsentinel.frontends.python.computation.opaque import unfollowed
from unitsentinel.frontends.python.computation.values import (
    Function,
    Library,
    RaisedError,
    UnfollowedError,
    Value,
    Variables,
)
from unitsentinel.frontends.python.fingerprints.changes import changes_of
from unitsentinel.frontends.python.fingerprints.digest import fingerprint_of_global
from unitsentinel.frontends.python.fingerprints.text import walk
from unitsentinel.frontends.python.modules.scopes import (
    Assigned,
    Definition,
    External,
    Meaning,
    Scope,
)
from unitsentinel.frontends.python.modules.source import At, Source
from unitsentinel.ir.expressions import Constant, Expr

_NUMBERS = {"pi": math.pi, "tau": math.tau, "e": math.e, "inf": math.inf, "nan": math.nan}
_CONSTANTS: dict[str, Constant] = {
    f"{package}.{name}": value
    for package in ("math", "numpy", "torch", "jax.numpy")
    for name, value in _NUMBERS.items()
} | {"scipy.constants.pi": math.pi, "numpy.newaxis": None, "pandas.NA": math.nan}


def frame_in(frame: Frame, scope: Scope, source: Source) -> Frame:
    """Return a frame for an expression that stands outside any call."""
    return Frame(frame.reading, scope, source, Variables(None))


def library(frame: Frame, name: str, site: At) -> Value:
    return frame.constant(_CONSTANTS[name], site) if name in _CONSTANTS else Library(name)


def lookup(frame: Frame, name: str, site: At) -> Value:
    if (value := frame.local(name)) is not None:
        return value
    if frame.variables.definition and frame.scope.binds(name):
        raise UnfollowedError
    if name == "__file__":
        return Library(f"a file in {Path(frame.source.path).absolute().parent.name}")
    meaning, module = frame.scope.lookup(name), frame.scope.module
    if module in frame.reading.progress and meaning == module.lookup(name):
        meaning = module.lookup(name, frame.reading.progress[module])
    if name in changes_of(module).binders and (meaning is None or _is_builtin(meaning)):
        return _unseen(frame, module, name, site)
    return Library(name) if meaning is None else value_of(frame, meaning, site)


def _is_builtin(meaning: Meaning) -> bool:
    return isinstance(meaning, External) and meaning.name.startswith("builtins.")


def value_of(frame: Frame, meaning: Meaning, site: At) -> Value:
    if isinstance(meaning, External):
        return library(frame, meaning.name, site)
    if isinstance(meaning, Scope):
        return meaning
    around = meaning.scope.definition
    is_captured = around and not around.is_class and isinstance(meaning, Assigned)
    if is_captured and not isinstance(getattr(meaning, "value", None), ast.Constant):
        # The root is nested in a function whose call was not seen.
        return frame.make.new("varying", (), site, (meaning.name,))
    if isinstance(meaning, Definition):
        return Function(meaning, is_decorated=bool(meaning.decorator_nodes))
    values = frame.reading.globals
    if meaning not in values:
        values[meaning] = _assigned(frame, meaning)
    return values[meaning]


def _assigned(frame: Frame, variable: Assigned) -> Value:
    scope, reading, site = variable.scope, frame.reading, variable.site
    if scope.definition and (
        variable.value is None or is_changed(frame, scope.definition, variable)
    ):
        whole = unfollowed(frame, frame.reading.fingerprint(scope.definition), (), site)
        return _assumed(
            frame, frame.make.new("part", (whole,), site, (variable.name,)), variable.name
        )
    if variable.value is None or not (scope.definition or _is_settled(frame, variable)):
        return _unseen(frame, scope, variable.name, site)
    outer = dict(reading.progress)
    if not scope.definition:
        reading.progress[scope] = variable.order
    try:
        with frame.memory.lasting():
            return frame_in(frame, scope, site.source).evaluate(variable.value)
    except (UnfollowedError, RaisedError):
        if scope.definition:
            raise
        return _unseen(frame, scope, variable.name, site)
    finally:
        reading.progress = outer


def is_changed(frame: Frame, kind: Definition, attribute: Assigned) -> bool:
    """Return whether any code in sight sets or changes an attribute of that name."""
    return any(
        attribute.name in changes.changed_attributes(statement)
        for changes in map(changes_of, {kind.scope.module, *frame.reading.program.modules})
        for statement in changes.statements
    )


def _is_settled(frame: Frame, variable: Assigned) -> bool:
    """Return whether a global holds just what its assignment gave it."""
    module, name = variable.scope, variable.name
    if module.is_imported_over(variable) or module.is_run_over(variable):
        return False
    if any(isinstance(it, ast.For | ast.While) for it in walk(changes_of(module).binders[name])):
        return False
    return not frame.reading.program.writers(module, name)


def _unseen(frame: Frame, module: Scope, name: str, site: At) -> Expr:
    code = fingerprint_of_global(frame.reading.program, module, name)
    return _assumed(frame, unfollowed(frame, code, (), site), name)


def _assumed(frame: Frame, value: Expr, name: str) -> Expr:
    said = f"`{name}` is not seen, and is taken to be the same on both sides"
    return frame.make.same(value, value.site, assumption=said)
