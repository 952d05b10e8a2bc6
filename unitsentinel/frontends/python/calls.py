"""Following calls, whatever is called."""

import ast

from unitsentinel.frontends.python import classes, library
from unitsentinel.frontends.python.attributes import attribute
from unitsentinel.frontends.python.contracts import asserted
from unitsentinel.frontends.python.frames import Arguments, Frame
from unitsentinel.frontends.python.functions import call_back, call_function
from unitsentinel.frontends.python.indexing import entries
from unitsentinel.frontends.python.objects import Callback, Function, Instance, Partial, Super
from unitsentinel.frontends.python.scopes import Definition, External, Scope
from unitsentinel.frontends.python.source import At
from unitsentinel.frontends.python.specs import has_unit
from unitsentinel.ir.values import REST, Columns, Layout, Op, Unknown, Value

_HARMLESS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "format")
_LAYER_METHODS = ("to", "eval", "train", "cpu", "cuda")


def follow_call(frame: Frame, node: ast.Call) -> Value:
    site, method = frame.at(node), None
    if isinstance(node.func, ast.Attribute):
        callee = frame.value(node.func.value)
        if isinstance(callee, External | Scope | Definition | Super) or (
            isinstance(callee, Instance) and not _is_inherited(callee, node.func.attr)
        ):
            callee = attribute(frame, callee, node.func.attr, frame.at(node.func))
        else:
            method = node.func
    else:
        callee = frame.value(node.func)
    if callee == External("typing.cast") and len(node.args) == 2:
        spec, value = frame.spec(node.args[0]), frame.value(node.args[1])
        name = frame.at(node.args[1]).text()
        return (
            asserted(frame.run, value, spec, f"cast({name})", site, "it is cast")
            if has_unit(spec)
            else value
        )
    arguments, is_known = _arguments(frame, node)
    if method:
        arguments = arguments.after(callee, method.value)
    if not is_known:
        found = Unknown(f"the arguments of `{site.text()}` are not all known", site)
    elif method:
        found = library.call(frame, f".{method.attr}", arguments, site)
    else:
        found = call(frame, callee, arguments, site)
    if isinstance(found, Unknown) and getattr(node.func, "attr", "") not in _HARMLESS:
        given = (*arguments.args, *arguments.keywords.values())
        if any(map(_has_quantity, given)):
            frame.run.unruled.setdefault(found, site)
    return found


def _is_inherited(instance: Instance, name: str) -> bool:
    """Whether it is a method that a library's base class gives."""
    given = ("register_buffer", "_replace", *_LAYER_METHODS)
    return name in given and not classes.inherited(instance.kind, name)


def _has_quantity(value: Value) -> bool:
    return isinstance(value, Columns) or (
        isinstance(value, Op)
        and bool(value.operands or value.unit)
        and value.attribute not in ("count", "condition")
    )


def _arguments(frame: Frame, node: ast.Call) -> tuple[Arguments, bool]:
    """The arguments, and whether each one's position or keyword is known."""
    args: list[Value] = []
    keywords: dict[str, Value] = {}
    nodes: dict[int | str, ast.AST] = {}
    is_known = True
    for part in node.args:
        if isinstance(part, ast.Starred):
            value = frame.value(part.value)
            found = entries(frame, value, frame.at(part))
            if isinstance(value, Columns) and value.layout is Layout.LAST and not value.has_rows:
                found = value.positions
            is_known &= found is not None
            args += [value] if found is None else found
        else:
            nodes[len(args)] = part
            args.append(frame.value(part))
    for word in node.keywords:
        value = frame.value(word.value)
        if word.arg:
            keywords[word.arg], nodes[word.arg] = value, word.value
        elif (
            isinstance(value, Columns) and value.layout is Layout.NAMED and REST not in value.items
        ):
            keywords |= {str(key): it for key, it in value.items.items()}
        else:
            is_known = False
    return Arguments(args, keywords, nodes), is_known


def call(frame: Frame, callee: Value, arguments: Arguments, site: At) -> Value:
    frame.run.budget.spend(8)
    if isinstance(callee, Function):
        return call_function(frame, callee, arguments, site)
    if isinstance(callee, External):
        return library.call(frame, callee.name, arguments, site)
    if isinstance(callee, Definition):
        return classes.construct(frame, callee, arguments, site)
    if isinstance(callee, Callback) and not arguments.keywords:
        return call_back(frame, callee, arguments, site)
    if isinstance(callee, Partial):
        merged = Arguments([*callee.args, *arguments.args], callee.keywords | arguments.keywords)
        return call(frame, callee.callee, merged, site)
    if isinstance(callee, Instance):
        name = "__call__" if classes.inherited(callee.kind, "__call__") else "forward"
        return call(frame, attribute(frame, callee, name, site), arguments, site)
    return library.unruled(frame, "", arguments, site)
