"""`def`, `lambda`, `class` and `import`."""

import ast

from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import has_unit
from unitsentinel.frontends.python.domain.values import Class, Columns, Env, Function, Value
from unitsentinel.frontends.python.interpreter.assigning import bind
from unitsentinel.frontends.python.interpreter.decorators import decorated
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import DEFS, Def, bound_by, bound_name, defaults
from unitsentinel.frontends.python.semantics import classes, construction
from unitsentinel.frontends.python.semantics.contracts import declare, require_same
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame
from unitsentinel.frontends.python.semantics.names import shared_variables, value_of


def closure_of(frame: Frame) -> Env | None:
    """Return the variables that a function made here closes over. Globals are found by name."""
    env = frame.env
    return None if env.scope.definition is None and not env.is_comprehension else env


def function_value(frame: Frame, node: Def | ast.Lambda) -> Function:
    """Return the function. Its defaults are evaluated now, and not when it is called."""
    definition = frame.scope.define(node, frame.source)
    if (
        frame.scope.is_runnable
        and not isinstance(node, ast.Lambda)
        and not frame.env.is_comprehension
    ):
        return Function(definition)
    given = tuple(map(frame.eval, defaults(node.args).values()))
    return Function(definition, closure_of(frame), defaults=given or None)


def define_function(frame: Frame, node: Def) -> None:
    bind(frame, node.name, function := function_value(frame, node), frame.at(node))
    if frame.scope.is_runnable:
        decorated(frame, function)  # A decorator may put the function into a global's table.
    else:
        _check_decorator_arguments(frame, node)


def _check_decorator_arguments(frame: Frame, node: Def) -> None:
    for decorator in node.decorator_list if not frame.run.is_scratch else ():
        if isinstance(decorator, ast.Call):
            frame.eval(decorator)


def define_class(frame: Frame, node: ast.ClassDef) -> None:
    kind = frame.scope.define(node, frame.source)
    if not frame.run.is_scratch:
        _check_class_body(frame, kind)
    elif frame.scope.is_runnable:
        for variable in shared_variables(kind).values():
            value_of(frame.run, variable, frame.at(node))
    class_value, site = Class(kind, closure_of(frame)), frame.at(node)
    if keywords := {it.arg: it.value for it in node.keywords if it.arg not in (None, "metaclass")}:
        given = {str(name): frame.eval(it) for name, it in keywords.items()}
        arguments = Arguments([], given, {str(name): it for name, it in keywords.items()})
        if hook := outline(kind).method("__init_subclass__", after=kind):
            frame.run.interpreter.call(frame, Function(hook, receiver=class_value), arguments, site)
    for decorator, name in zip(kind.decorator_nodes, kind.decorators, strict=True):
        if not name:  # One of the project's may set the class's attributes.
            frame.call(frame.eval(decorator), [class_value], frame.at(decorator))
    bind(frame, node.name, class_value, site)


def _check_class_body(frame: Frame, kind: Definition) -> None:
    """Hold each default and each class attribute to its annotation, its own or a base's."""
    run = frame.run
    body = Frame.within(run, kind.inner, kind.source, frame.env)
    body.prefix = f"{frame.prefix}{kind.own_name}."
    for statement in kind.body:
        if isinstance(statement, DEFS):
            _check_decorator_arguments(body, statement)
            continue
        if not (isinstance(statement, ast.Assign | ast.AnnAssign) and any(bound_by(statement))):
            body.exec_block([statement])
            continue
        for name, _ in bound_by(statement):
            _check_attribute(body, kind, name, statement)


def _check_attribute(
    body: Frame, kind: Definition, name: str, statement: ast.Assign | ast.AnnAssign
) -> None:
    run, site = body.run, body.at(statement.value or statement)
    spec, _ = classes.field_spec(run, kind, name)
    if isinstance(statement, ast.AnnAssign):
        for base in outline(kind).ancestry[1:]:
            theirs, _ = classes.field_spec(run, base, name)
            require_same(
                body, spec, theirs, f"{base.own_name}.{name}", body.at(statement.annotation)
            )
    if statement.value and (value := construction.field_default(body, kind, name)) is not None:
        calls = len(run.unmodelled)
        if has_unit(spec):
            value = declare(body, value, spec, body.prefix + name, site, trusting=True)
        body.set(name, value)
        _check_member(body, kind, name, value, site)
        del run.unmodelled[calls:]


def _check_member(body: Frame, kind: Definition, name: str, value: Value, site: At) -> None:
    """The value of a member of an `Enum` is given to the class's constructor."""
    shape = outline(kind)
    if (
        shape.constructor
        and name[0] != "_"
        and any(it.startswith("enum.") for it in shape.library_bases)
    ):
        member = construction.new_instance(body.run, Class(kind))
        given = value.positions if isinstance(value, Columns) else None
        body.call(Function(shape.constructor, receiver=member), given or [value], site)


def follow_import(frame: Frame, node: ast.Import | ast.ImportFrom) -> None:
    frame.run.heap.journal.may_raise()
    for alias in node.names:
        name, site = bound_name(alias), frame.at(alias)
        # A module's imports are looked up when they are used, so that no other file is read early.
        is_rebound = frame.scope.is_runnable and (
            frame.scope.is_bound_twice(name) or name in frame.env.location.cells
        )
        if name != "*" and (is_rebound or not frame.scope.is_runnable):
            bind(frame, name, value_of(frame.run, frame.scope.imported(node, alias), site), site)
