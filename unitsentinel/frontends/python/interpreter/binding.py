"""Matching the arguments of a call with the parameters of the function."""

import itertools
import sys
from collections.abc import Mapping

from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.signatures import (
    signature,
)
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    Key,
    Layout,
    Shaped,
    Spec,
)
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Class,
    Columns,
    Function,
    Value,
    sequence,
)
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import (
    defaults,
    positional,
)
from unitsentinel.frontends.python.semantics.contracts import declare
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, Run
from unitsentinel.frontends.python.semantics.names import as_when_defined


def check_known_arguments(frame: Frame, callee: Value, arguments: Arguments, site: At) -> None:
    """Hold the arguments that come before a `*args` or by keyword to their annotations."""
    if isinstance(callee, Class) and (constructor := outline(callee.definition).constructor):
        callee = Function(constructor, receiver=NONE)
    if not isinstance(callee, Function) or "" in callee.definition.decorators:
        return
    definition, formal = callee.definition, callee.definition.arguments
    specs = signature(frame.run.interpreter.declarations, definition)
    names = [it.arg for it in positional(formal)][callee.receiver is not None :]
    placed = itertools.takewhile(arguments.nodes.__contains__, range(len(names)))
    known: list[tuple[str, int | str, Value]] = [
        (names[at], at, arguments.args[at]) for at in placed
    ]
    known += [(name, name, it) for name, it in arguments.keywords.items() if name in specs]
    for name, key, value in known:
        where = frame.at(node) if (node := arguments.nodes.get(key)) else site
        declare(frame, value, specs[name], f"{definition.name}({name})", where)


def beside(run: Run, function: Function) -> Frame:
    """Return a frame for what stands beside a `def`: its decorators and its defaults."""
    definition = function.definition
    home = Frame.within(run, definition.scope, definition.source, function.closure)
    home.env.is_comprehension, home.before = True, sys.maxsize
    return home


def default_of(run: Run, function: Function, name: str) -> Value:
    """Return a default. It is one object for all calls, so a list keeps what is put in it."""
    nodes = defaults(function.definition.arguments)
    if function.defaults:
        return function.defaults[list(nodes).index(name)]
    if (node := nodes[name]) not in run.constants:
        with run.from_outside():
            home = beside(run, function)
            run.constants[node] = as_when_defined(home, node, home.eval(node))
    return run.constants[node]


def matched_arguments(
    frame: Frame, function: Function, arguments: Arguments, site: At
) -> tuple[dict[str, Value], dict[str, At]] | None:
    """Return each parameter's argument and where it is written, or None if they do not fit."""
    formal, source = function.definition.arguments, function.definition.source
    names = [it.arg for it in positional(formal)]
    values = dict(zip(names, arguments.args, strict=False))
    nodes = {name: arguments.nodes.get(at) for at, name in enumerate(values)}
    extra, words, optional = (
        arguments.args[len(names) :],
        dict(arguments.keywords),
        defaults(formal),
    )
    sites = {name: frame.at(node) if node else site for name, node in nodes.items()}
    for name in (*names[len(values) :], *(it.arg for it in formal.kwonlyargs)):
        if name in words:
            node = arguments.nodes.get(name)
            values[name], sites[name] = words.pop(name), frame.at(node) if node else site
        elif name in optional:
            values[name], sites[name] = (
                default_of(frame.run, function, name),
                At(source, optional[name]),
            )
        else:
            return None
    if (extra and not formal.vararg) or (words and not formal.kwarg):
        return None
    if formal.vararg:
        values[formal.vararg.arg], sites[formal.vararg.arg] = sequence(extra), site
    if formal.kwarg:
        mapping = Columns(Layout.NAMED, dict[Key, Value](words.items()))
        values[formal.kwarg.arg], sites[formal.kwarg.arg] = frame.run.heap.allocate(mapping), site
    return values, sites


def parameter_spec(definition: Definition, specs: Mapping[str, Spec], name: str) -> Spec:
    """Return the spec of a parameter's value. That of `*args` is a sequence of its annotation."""
    formal = definition.arguments
    if formal.vararg and name == formal.vararg.arg:
        return Shaped(Layout.SEQUENCE, {REST: specs[name]})
    if formal.kwarg and name == formal.kwarg.arg:
        return Shaped(Layout.NAMED, {REST: specs[name]})
    return specs[name]
