"""Following the checked function or module on inputs, to fill a draft."""

import ast
import functools
from collections.abc import Mapping

from unitsentinel.diagnostics import messages
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import (
    CONSTRUCTORS,
    outline,
    takes_instance,
)
from unitsentinel.frontends.python.declarations.signatures import inherited, overloads_of, signature
from unitsentinel.frontends.python.declarations.specs import (
    UNANNOTATED,
    Bare,
    Inferred,
    Layout,
    Quantity,
    Signature,
    Spec,
    has_unit,
)
from unitsentinel.frontends.python.declarations.unresolved_annotations import unresolved
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    NONE,
    Choice,
    Class,
    Columns,
    Function,
    Instance,
    Module,
    Ref,
    Text,
    Value,
    has_layout,
    sequence,
)
from unitsentinel.frontends.python.interpreter.binding import default_of, parameter_spec
from unitsentinel.frontends.python.interpreter.escapes import check_deferred
from unitsentinel.frontends.python.interpreter.exits import numbers_in
from unitsentinel.frontends.python.interpreter.inlining import follow_body
from unitsentinel.frontends.python.modules.mentions import mentions_of
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import (
    defaults,
    is_accessor,
    is_stub,
    parameters,
    positional,
    statements,
)
from unitsentinel.frontends.python.semantics import classes, construction
from unitsentinel.frontends.python.semantics.branches import maybe
from unitsentinel.frontends.python.semantics.contracts import check_against, declare, require_same
from unitsentinel.frontends.python.semantics.declared import any_class, assume, received
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, Run
from unitsentinel.frontends.python.semantics.handing_out import hand_out_together
from unitsentinel.frontends.python.semantics.storage import check_objects, check_shared_state
from unitsentinel.frontends.python.semantics.unmodelled import (
    holds_quantity,
    is_quantity,
    reachable,
)
from unitsentinel.ir.origins import uses
from unitsentinel.ir.values import Condition, Number, Op, Operand, Unknown

_LITERAL = External("typing.Literal")
_BY_DEFAULT: dict[type, Spec] = {bool: Bare.FLAG, str: Bare.TEXT}

_MEETING = ("add", "subtract", "compare", "minimum", "maximum")


def lower(run: Run, *, joins_results: bool = True) -> None:
    """Fill the run's draft. Unless it `joins_results`, each `return` may have its own unit."""
    if run.root.is_module:
        _follow_module(run)
    else:
        _follow_function(run, joins_results=joins_results)
    flagged = {id(it.site) for it in run.draft.ops if it.operation == "opaque"}
    for unknown in run.unmodelled:
        if id(unknown.site) not in flagged:
            run.count(unknown)


def module_frame(run: Run) -> Frame:
    """Return the frame of a module's body, whose variables are the run's globals."""
    frame = Frame.within(run, run.root.scope, run.root.source)
    run.globals[run.root.scope] = frame.env.location
    return frame


def _follow_module(run: Run) -> None:
    """Follow a module's statements, or a notebook's cells, in order."""
    frame = module_frame(run)
    for frame.source, body in run.root.scope.blocks:
        for statement in body:
            # A notebook goes on after a cell that raises, and so does the search for findings.
            frame.exec_block([statement])
    check_deferred(frame, list(frame.env.location.cells.values()), run.root.site)
    check_shared_state(frame, run.root.site)
    check_objects(frame, sequence(frame.env.location.cells.values()), run.root.site)


def _follow_function(run: Run, *, joins_results: bool) -> None:
    definition, declarations = run.root, run.interpreter.declarations
    specs, site = signature(declarations, definition), definition.site
    frame = Frame.within(run, definition.inner, definition.source)
    frame.returns = specs["return"]
    for at, parameter in enumerate(parameters(definition.arguments)):
        frame.set(parameter.arg, _parameter(frame, at, parameter, specs))
    run.given = list(frame.env.location.cells.values())
    given = reachable(run, [it for it in run.given if not isinstance(it, Instance)], site)
    run.arguments = {it.location for it in given if isinstance(it, Ref)}
    for unknown in unresolved(declarations, definition):
        run.count(unknown)
    _check_override(frame, definition)
    if definition.is_trusted:
        _trust(frame, definition)
    else:
        if _is_decorated(definition) and has_unit(frame.returns) and not run.expands:
            _check_wrapper(frame)
        follow_body(frame, definition)
    if definition.own_name in CONSTRUCTORS:
        frame.results.clear()
    _add_outputs(frame, site, joins_results=joins_results)


def _check_override(frame: Frame, definition: Definition) -> None:
    declarations = frame.run.interpreter.declarations
    own = declarations.signature(definition)
    nodes = {it.arg: it.annotation for it in parameters(definition.arguments)}
    results: dict[str, Spec] = {}
    for it in inherited(declarations, definition):
        node = nodes.get(it.name) or getattr(definition.node, "returns", None) or definition.node
        label = f"{it.source.name}()" if it.name == "return" else f"{it.source.name}({it.name})"
        require_same(frame, own[it.name], it.spec, label, frame.at(node))
        results[label] = it.spec if it.name == "return" else UNANNOTATED
    if results and _is_decorated(definition):
        maybe(frame.run, functools.partial(_check_decorated, frame, results), definition.site)
    overloaded = [declarations.signature(it)["return"] for it in overloads_of(definition)]
    if any(map(has_unit, overloaded)) and not has_unit(frame.returns):
        frame.run.count(Unknown(Reason.MIXED_OVERLOADS, definition.site, definition.name))


def _is_decorated(definition: Definition) -> bool:
    return "" in definition.decorators and not is_accessor(definition.node)


def _check_decorated(frame: Frame, results: Mapping[str, Spec]) -> Value:
    """Callers of the base reach an override through its decorators, which must keep the unit."""
    site = frame.at(frame.run.root.decorator_nodes[0])
    result = _call_decorated(frame, site)
    for label, spec in results.items():
        declare(frame, result, spec, label, site)
    return NONE


def _call_decorated(frame: Frame, site: At) -> Value:
    definition, formal = frame.run.root, frame.run.root.arguments
    given = Arguments(
        [frame.get(it.arg) for it in positional(formal)],
        {it.arg: frame.get(it.arg) for it in formal.kwonlyargs},
    )
    return frame.run.interpreter.call(frame, Function(definition), given, site)


def _check_wrapper(frame: Frame) -> None:
    """Hold what callers get through the project's decorators to the declared result.

    Nor may a decorator answer from a dict that other functions also fill.
    """
    run, heap, site = frame.run, frame.run.heap, frame.at(frame.run.root.decorator_nodes[0])
    start, relied_on = len(run.draft.ops), dict(run.relied_on)
    with run.trial():
        result = run.load(_call_decorated(frame, site), site)
        tables = [
            heap.read(at, key, site) for at, key in heap.written if key == CONTENT and at.origin
        ]
        tables = [it for it in tables if has_layout(it, Layout.NAMED)]
        kept = [it for it in reachable(run, tables, site) if isinstance(it, Op) and is_quantity(it)]
    steps, run.relied_on = run.draft.ops[start:], relied_on
    del run.draft.ops[start:]
    if isinstance(result, Op) and any(
        uses(result, it) for it in kept if it.operation != "constant"
    ):
        run.count(Unknown(Reason.SHARED_RESULTS, site, run.root.name))
    elif isinstance(result, Op | Columns) and not _is_used_in_its_module(run.root):
        with run.doubting(Unknown(Reason.DECORATOR_CONVERTS, site, run.root.name)), run.trial():
            # A decorator may convert the arguments, so only the steps after the call are kept.
            # It may convert on purpose, so those count as a branch, where a lint only warns.
            for op in steps:
                # Where it compares or adds two quantities, those must agree wherever that is.
                is_meeting = op.operation in _MEETING and all(map(is_quantity, op.operands))
                op.optional, op.condition = not is_meeting, Condition(None, True, site, None)
                if op.unit and op.operands:
                    op.operation, op.operands, op.attribute = "constant", (), op.site.text()
            run.draft.ops += steps
            check_against(frame, result, frame.returns, "return", site)


def _is_used_in_its_module(function: Definition) -> bool:
    """Such a use follows the decorators, and is checked with the unit that they give."""
    name = f".{function.own_name}" if function.owner else function.own_name
    return any(
        it is not function for it in mentions_of(function.scope.module).escapes.get(name, ())
    )


def _trust(frame: Frame, definition: Definition) -> None:
    run, site, why = frame.run, definition.site, messages.IS_TRUSTED(name=definition.name)
    if has_unit(frame.returns):
        frame.results.append(
            dict(numbers_in(frame, assume(run, NONE, frame.returns, "return", site, why), site))
        )
    else:
        run.draft.assumed(run.draft.one, messages.BODY_NOT_CHECKED(name=definition.name), site)


def _parameter(frame: Frame, at: int, parameter: ast.arg, specs: Mapping[str, Spec]) -> Value:
    run, definition, name, site = frame.run, frame.run.root, parameter.arg, frame.at(parameter)
    spec, owner = parameter_spec(definition, specs, name), definition.owner
    is_first = at == 0 and parameter not in (
        definition.arguments.vararg,
        definition.arguments.kwarg,
    )
    if is_first and owner and "builtins.staticmethod" not in definition.decorators:
        return (
            _receiver(frame, owner, name, site)
            if takes_instance(definition)
            else any_class(run, [owner])
        )
    if text := _only_text(definition, parameter):
        return text
    default = defaults(definition.arguments).get(name)
    is_bound = getattr(default, "value", None) is False and _is_ordered(definition, name)
    if isinstance(default, ast.Constant) and spec == UNANNOTATED and not is_bound:
        spec = _BY_DEFAULT.get(type(default.value), spec)
    value = received(run, spec, name, site)
    if default is None or isinstance(spec, Bare):
        return value
    return _with_default(frame, value, spec, name, default)


def _with_default(frame: Frame, value: Value, spec: Spec, name: str, default: ast.expr) -> Value:
    """Hold a parameter's default to its annotation, and return what the parameter may be."""
    run, definition, site = frame.run, frame.run.root, frame.at(default)
    fallback = default_of(run, Function(definition), name)
    given = run.load(fallback, site)
    if fallback is NONE and isinstance(value, Ref) and not _is_tested(definition, name):
        value.location.may_be_none = True
    if isinstance(fallback, Ref) and spec == UNANNOTATED and _is_store(definition, name, given):
        return fallback
    if isinstance(fallback, Module | Class | Function | Instance) and spec == UNANNOTATED:
        return Choice((fallback, value))
    if isinstance(op := run.heap.content(value, site), Op) and isinstance(spec, Inferred):
        if isinstance(given, Op):
            run.draft.op("equate", (op, given), site)
        op.default = given if isinstance(given, Number) else None
    elif isinstance(given, Number) and isinstance(spec, Quantity):
        run.draft.declared(given, spec.unit, name, site).optional = True
    elif not has_unit(spec):
        declare(frame, fallback, spec, f"{name}'s default", site)
    elif holds_quantity(run, given, site):
        check_against(frame, given, spec, f"{name}'s default", site)
    return value


def _is_tested(function: Definition, name: str) -> bool:
    """Return whether a function asks if one of its parameters is None."""
    tests = (it for _, it in function.inner.nodes(ast.Compare))
    return any(
        isinstance(it.ops[0], ast.Is | ast.IsNot) and getattr(it.left, "id", None) == name
        for it in tests
    )


def _only_text(function: Definition, parameter: ast.arg) -> Text | None:
    """Return the value of a parameter whose type allows just one, as `Literal["km"]` does."""
    match parameter.annotation:
        case ast.Subscript(head, ast.Constant(str(text))):
            return Text(text) if function.scope.resolve(head) == _LITERAL else None
    return None


def _is_ordered(function: Definition, name: str) -> bool:
    """Return whether a parameter is used as a bound, as `limit=False` is in `x > limit`."""
    tests = (it for _, it in function.inner.nodes(ast.Compare))
    ordered = (it for it in tests if isinstance(it.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE))
    return any(
        getattr(side, "id", "") == name for it in ordered for side in (it.left, *it.comparators)
    )


def _is_store(function: Definition, name: str, default: Value) -> bool:
    """Return whether a default may be changed in place, so that the next call finds it changed."""
    if isinstance(default, Columns) and default.is_container:
        return not any(isinstance(it, Number | Text) for it in default.items.values())
    updates = (it for it, _ in statements(function.body) if isinstance(it, ast.AugAssign))
    return any(getattr(it.target, "id", "") == name for it in updates)


def _receiver(frame: Frame, kind: Definition, name: str, site: At) -> Value:
    """A constructor starts from a new object, and any other method from one that has been used."""
    run = frame.run
    if run.root.own_name not in CONSTRUCTORS:
        return run.interpreter.instance_from_outside(run, kind, name)
    instance = construction.new_instance(run, Class(kind))
    instance.location.name = name
    if run.root.own_name != "__init__":
        receive_fields(frame, instance, name)
    return instance


def receive_fields(frame: Frame, instance: Instance, name: str) -> None:
    """Give a new record an input for each argument of its constructor."""
    run, shape = frame.run, outline(instance.kind)
    for field in shape.annotated if shape.is_record else ():
        spec, site = classes.field_spec(run, instance.kind, field)
        if field in shape.fields:
            value: Value | None = received(run, spec, f"{name}.{field}", site or instance.kind.site)
        else:
            is_own = classes.class_attribute(run, instance.kind, field) is BOTTOM
            value = construction.field_default(frame, instance.kind, field) if is_own else None
            value = value and declare(
                frame, value, spec, f"{name}.{field}", site or instance.kind.site, trusting=True
            )
        if value is not None:
            run.heap.refine(instance.location, field, value)


def _add_outputs(frame: Frame, site: At, *, joins_results: bool) -> None:
    """A result with no rule matters, unless it is declared to be something like a string."""
    run, definition, returns = frame.run, frame.run.root, frame.returns
    by_name: dict[str, list[Operand]] = {}
    for result in frame.results:
        for name, value in result.items():
            by_name.setdefault(name, []).append(value)
    is_empty = (
        frame.results and not by_name and not (is_stub(definition.body) or definition.is_generator)
    )
    if is_empty and isinstance(returns, Quantity):
        run.count(Unknown(Reason.NO_RESULT, site, definition.name))
    for name, values in by_name.items():
        if not (is_joined := joins_results or has_unit(returns)):
            hand_out_together(run, values, values[-1].site if isinstance(values[-1], Op) else site)
        for output in [run.join(values, site)] if is_joined else values:
            if isinstance(output, Op):
                run.draft.outputs.append(_named(run, output, name))
            elif isinstance(output, Unknown) and (
                not isinstance(returns, Bare | Signature)
                or (returns is Bare.INTEGER and output.has_quantity)
            ):
                run.draft.outputs.append(run.draft.term(output, site))


def _named(run: Run, op: Op, name: str) -> Op:
    if op.name == name:
        return op
    units = {it.unit for it in op.operands} if op.operation == "equate" else {None}
    output = run.draft.op("identity", (op,), op.site)
    output.name, output.unit = name, units.pop() if len(units) == 1 else None
    return output
