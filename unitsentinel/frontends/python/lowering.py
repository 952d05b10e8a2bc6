"""One function as a draft."""

import ast
from collections.abc import Iterator

from unitsentinel.frontends.python import calls, expressions, statements
from unitsentinel.frontends.python.contracts import asserted, conformed, entry_name, received
from unitsentinel.frontends.python.frames import Frame, Handlers, Run
from unitsentinel.frontends.python.functions import followed
from unitsentinel.frontends.python.objects import Instance
from unitsentinel.frontends.python.scopes import Definition, parameters
from unitsentinel.frontends.python.source import At
from unitsentinel.frontends.python.specs import INFERRED, Bare, Quantity, Shaped, Spec, has_unit
from unitsentinel.frontends.python.unresolved_annotations import unseen_aliases
from unitsentinel.ir.values import REST, Columns, Layout, Op, Unknown, Value

HANDLERS: Handlers = {**expressions.HANDLERS, **statements.HANDLERS, ast.Call: calls.follow_call}

_BY_DEFAULT = {bool: Bare.FLAG, str: Bare.TEXT}


def lower(run: Run, definition: Definition) -> None:
    """Fill the run's draft."""
    specs, site = run.specs.signature(definition), At(definition.source, definition.node)
    frame = Frame(run, definition.inner, definition.source, returns=specs["return"])
    for at, parameter in enumerate(parameters(definition.node.args)):
        frame.names[parameter.arg] = _parameter(
            run, definition, at, parameter, specs[parameter.arg]
        )
    for unseen in unseen_aliases(definition, specs):
        run.draft.term(unseen, site)
    if definition.is_trusted:
        spec, why = frame.returns, f"`{definition.name}` is trusted"
        value = asserted(run, None, spec, "return", site, why) if has_unit(spec) else None
        if value is None:
            run.draft.assumed(run.draft.one, f"{why}, so its body is not checked", site)
    else:
        value = followed(frame, definition)
    matters = (
        frame.returns in INFERRED
        or isinstance(frame.returns, Shaped | Definition)
        or has_unit(frame.returns)
    )
    run.draft.outputs += _outputs(run, value, "return", site, matters)
    for where in {it.place(): it for it in run.unruled.values()}.values():
        note = f"`{where.text()}` has no rule; it is taken to accept these units and change nothing"
        run.draft.assumed(run.draft.one, note, where)


def _parameter(run: Run, definition: Definition, at: int, parameter: ast.arg, spec: Spec) -> Value:
    formal, site = definition.node.args, At(definition.source, parameter)
    if at == 0 and definition.owner and "builtins.staticmethod" not in definition.decorators:
        if "builtins.classmethod" in definition.decorators:
            return definition.owner
        spec = definition.owner
    elif parameter in (formal.vararg, formal.kwarg):
        spec = Shaped(Layout.SEQUENCE if parameter is formal.vararg else Layout.NAMED, {REST: spec})
    elif isinstance(default := _default(formal, parameter), ast.Constant):
        spec = _BY_DEFAULT.get(type(default.value), spec) if spec is Bare.UNSEEN else spec
    elif isinstance(default, ast.Name | ast.Attribute) and isinstance(spec, Quantity):
        home = Frame(run, definition.scope, definition.source, before=1e18)
        if isinstance(value := home.value(default), Op):
            conformed(run, value, spec, f"{parameter.arg}'s default", home.at(default))
    return received(run, spec, parameter.arg, site)


def _default(formal: ast.arguments, parameter: ast.arg) -> ast.expr | None:
    names = (*formal.posonlyargs, *formal.args, *formal.kwonlyargs)
    pairs = zip(reversed(names), reversed([*formal.defaults, *formal.kw_defaults]), strict=False)
    return dict(pairs).get(parameter)


def _outputs(run: Run, value: Value, name: str, site: At, matters: bool) -> Iterator[Op]:
    """A result with no rule `matters` unless it is declared to be something like a string."""
    run.budget.spend(1)
    if isinstance(value, Columns):
        for key, entry in value.items.items():
            yield from _outputs(run, entry, entry_name(name, key), site, matters)
    elif isinstance(value, Instance):
        for option in value.options or [value]:
            for key, entry in option.fields.items():
                if isinstance(entry, Op | Columns | Unknown):
                    yield from _outputs(run, entry, f"{name}.{key}", site, matters)
    elif isinstance(value, Op):
        if value.name != name:
            units = {it.unit for it in value.operands} if value.operation == "equate" else {None}
            value = run.draft.op("identity", (value,), value.site)
            value.name, value.unit = name, units.pop() if len(units) == 1 else None
        yield value
    elif isinstance(value, Unknown) and matters:
        yield run.draft.term(value, site)
