"""Calling one of the project's functions: by its signature, or by following it afresh."""

import ast
import functools

from unitsentinel.frontends.python.contracts import asserted, conformed, promised
from unitsentinel.frontends.python.frames import Arguments, Frame, Run
from unitsentinel.frontends.python.objects import Callback, Function, Instance, Text, sequence, some
from unitsentinel.frontends.python.scopes import Definition, changed_in_place, statements
from unitsentinel.frontends.python.source import At
from unitsentinel.frontends.python.specs import Bare, Quantity, Spec, has_unit, is_complete
from unitsentinel.frontends.python.statements import leave_with
from unitsentinel.ir.values import Columns, Layout, Number, Op, Unknown, Value
from unitsentinel.units.unit import Unit

MOST_DEPTH = 40

_TRANSPARENT = """
    staticmethod classmethod property cached_property cache lru_cache wraps abstractmethod final
    override jit njit vectorize vmap script compile no_grad inference_mode errstate
"""


def call_function(frame: Frame, function: Function, arguments: Arguments, site: At) -> Value:
    run, definition = frame.run, function.definition
    if function.receiver is not None:
        arguments = arguments.after(function.receiver)
    inner = Frame(run, definition.inner, definition.source, function.closure, f"{definition.name}.")
    specs, given = run.specs.signature(definition), _matched(definition, arguments)
    if given is None:
        return Unknown(f"the arguments of `{site.text()}` do not fit its signature", site)
    values = {}
    for name, (value, node) in given.items():
        where = frame.at(node) if node else site
        if isinstance(value, ast.expr):
            value, where = _default(run, function, value), inner.at(value)
        held = conformed(run, value, specs[name], f"{definition.name}({name})", where)
        # What a helper does to a table or an array in place, it does to the caller's.
        is_shared = isinstance(value, Columns | Op) and name in _altered(definition)
        values[name] = value if is_shared else held
    if obstacle := _obstacle(run, definition):
        return _unfollowed(run, definition, specs["return"], values, obstacle, site)
    if (
        not run.expands
        and _is_signature_enough(run, definition, specs, values)
        and not function.closure
    ):
        run.callees[definition] = None
        return _by_signature(run, definition, specs["return"], values, site)
    inner.names.update(values)
    inner.settled.update(
        name for name, it in values.items() if it is None or isinstance(it, Text | Number)
    )
    inner.returns, inner.entry = specs["return"], run.store.mark()
    inner.names.born = inner.entry.born + 1
    value = followed(inner, definition)
    if value is None and has_unit(inner.returns):
        return _by_signature(run, definition, inner.returns, values, site)
    return value


def call_back(frame: Frame, callee: Callback, arguments: Arguments, site: At) -> Value:
    run, name, signature = frame.run, callee.name, callee.signature
    for at, (value, spec) in enumerate(
        zip(arguments.args, signature.parameters or (), strict=False)
    ):
        where = frame.at(arguments.nodes.get(at, site.node))
        conformed(run, value, spec, f"{name}(argument {at + 1})", where)
    if signature.result is Bare.NONE:
        return None
    return asserted(run, None, signature.result, f"{name}()", site, "its type says so")


def followed(frame: Frame, definition: Definition) -> Value:
    """What the function returns, given its parameters in the frame."""
    run, node = frame.run, definition.node
    run.stack.append(definition)
    if isinstance(node, ast.Lambda):
        leave_with(frame, node.body)
    elif frame.follow(node.body):
        leave_with(frame, None)
    run.stack.pop()
    site = frame.at(node)
    if frame.entry:
        run.store.undo(frame.entry)
        run.store.join([changes for _, changes in frame.exits], site)
    if frame.yields:
        return some(run.table.either(frame.yields, site))
    return run.table.either([value for value, _ in frame.exits], site)


def _matched(
    definition: Definition, arguments: Arguments
) -> dict[str, tuple[Value, ast.AST | None]] | None:
    """Each parameter's argument and its node. A default is still an expression."""
    formal, nodes = definition.node.args, arguments.nodes
    names = [it.arg for it in (*formal.posonlyargs, *formal.args)]
    found = {
        name: (it, nodes.get(at))
        for at, (name, it) in enumerate(zip(names, arguments.args, strict=False))
    }
    extra, words = arguments.args[len(names) :], dict(arguments.keywords)
    defaults = dict(zip(reversed(names), reversed(formal.defaults), strict=False))
    defaults |= {
        it.arg: node for it, node in zip(formal.kwonlyargs, formal.kw_defaults, strict=True) if node
    }
    for name in (*names[len(found) :], *(it.arg for it in formal.kwonlyargs)):
        if name not in words and name not in defaults:
            return None
        found[name] = (
            (words.pop(name), nodes.get(name)) if name in words else (defaults[name], None)
        )
    if (extra and not formal.vararg) or (words and not formal.kwarg):
        return None
    if formal.vararg:
        found[formal.vararg.arg] = sequence(extra), None
    if formal.kwarg:
        found[formal.kwarg.arg] = Columns(Layout.NAMED, words), None
    return found


def _default(run: Run, function: Function, node: ast.expr) -> Value:
    definition = function.definition
    home = function.closure or Frame(run, definition.scope, definition.source, before=1e18)
    return home.value(node)


def _obstacle(run: Run, definition: Definition) -> str | None:
    """Why the body cannot stand for the call."""
    if definition.is_trusted:
        return "is trusted"
    if not all(it.rpartition(".")[2] in _TRANSPARENT.split() for it in definition.decorators):
        return "has a decorator that is not followed"
    if definition in run.stack:
        return "calls itself"
    return f"is more than {MOST_DEPTH} calls deep" if len(run.stack) > MOST_DEPTH else None


def _unfollowed(
    run: Run, definition: Definition, spec: Spec, values: dict[str, Value], obstacle: str, site: At
) -> Value:
    why = f"`{definition.name}` {obstacle}"
    specs = run.specs.signature(definition)
    if obstacle.startswith(("calls", "is more")):
        for name in (it for it in values if specs[it] is Bare.INTEGER):
            label = f"{definition.name}({name})"
            values[name] = run.draft.declared(values[name], run.draft.one, label, site)
        if not _is_signature_enough(run, definition, specs, values):
            return Unknown(
                f"{why}; declare the units of its parameters and its result", site, "recursion"
            )
        run.callees[definition] = None
        return _by_signature(run, definition, spec, values, site)
    if not has_unit(spec):
        return Unknown(f"{why}, and its result has no declared unit", site)
    if not definition.is_trusted:
        run.callees[definition] = None
    found = _by_signature(run, definition, spec, values, site)
    return asserted(run, found, spec, f"{definition.name}()", site, why)


def _is_signature_enough(
    run: Run, definition: Definition, specs: dict[str, Spec], values: dict[str, Value]
) -> bool:
    """Whether the function's own check covers this call."""
    result = specs["return"]
    if not any(map(has_unit, specs.values())) or not is_complete(result) or result is Bare.INTEGER:
        return False
    if isinstance(result, Definition) or definition.node.name == "__init__":
        return False
    for at, (name, value) in enumerate(values.items()):
        spec = specs[name]
        if at == 0 and definition.owner and isinstance(value, Instance | Definition):
            spec = definition.owner
        if isinstance(spec, Definition):
            # Its own check knows only the declared fields of an object of just that class.
            if isinstance(value, Instance) and not (value.name and value.kind is spec):
                return False
        elif not is_complete(spec) or (
            spec is Bare.INTEGER and isinstance(value, Op) and value.unit != run.draft.one
        ):
            return False
        if name in _altered(definition) and not (isinstance(spec, Quantity) and spec.scalar):
            return False
    return True


@functools.lru_cache(maxsize=1024)
def _altered(definition: Definition) -> set[str]:
    """The variables whose objects the function seems to change in place."""
    found: list[ast.expr] = []
    for statement, _ in statements(definition.inner.blocks[0][1], deep=True):
        found += changed_in_place(statement)
        found += [statement.target] if isinstance(statement, ast.AugAssign) else []
    return {it.id for it in found if isinstance(it, ast.Name)}


def _by_signature(
    run: Run, definition: Definition, spec: Spec, values: dict[str, Value], site: At
) -> Value:
    operands = tuple(
        dict.fromkeys(it for value in values.values() for it in _declared_steps(value))
    )

    def make(name: str, unit: Unit | None) -> Value:
        if unit is None:
            return Unknown(f"`{name}` has no declared unit", site)
        made = run.draft.op("call", operands, site, name)
        made.unit = unit
        return made

    found = promised(run, spec, definition.name, make)
    if definition in run.doubted:
        why = f"`{definition.name}` is taken at its signature, and does not itself verify"
        return asserted(run, found, spec, f"{definition.name}()", site, why)
    return found


def _declared_steps(value: Value) -> list[Op]:
    found = value.items.values() if isinstance(value, Columns) else [value]
    return [it for it in found if isinstance(it, Op) and it.unit]
