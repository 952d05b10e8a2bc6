"""Following calls, whatever is called."""

import ast
import re

import attrs

from unitsentinel.diagnostics import messages
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.annotations import annotation_in
from unitsentinel.frontends.python.declarations.library_types import is_estimator
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    UNANNOTATED,
    Layout,
    Spec,
    classes_in,
    has_unit,
    mentions_unit,
)
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    NONE,
    Callback,
    Choice,
    Class,
    Columns,
    Function,
    Instance,
    Method,
    Module,
    Partial,
    Ref,
    Super,
    Value,
    sequence,
)
from unitsentinel.frontends.python.interpreter.binding import check_known_arguments
from unitsentinel.frontends.python.interpreter.decorators import FOREIGN_WRAPPER
from unitsentinel.frontends.python.interpreter.described import call_described
from unitsentinel.frontends.python.interpreter.functions import call_function, call_wrapped
from unitsentinel.frontends.python.library import dispatch as library
from unitsentinel.frontends.python.library.networks import call_object
from unitsentinel.frontends.python.modules.project import INSTANCE
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import statements
from unitsentinel.frontends.python.semantics import classes, construction, headings
from unitsentinel.frontends.python.semantics.attributes import get_attribute
from unitsentinel.frontends.python.semantics.branches import for_each
from unitsentinel.frontends.python.semantics.contracts import as_named, declare, may_fill
from unitsentinel.frontends.python.semantics.declared import assume
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, no_rule
from unitsentinel.frontends.python.semantics.iteration import iterated, spread
from unitsentinel.frontends.python.semantics.names import value_of
from unitsentinel.frontends.python.semantics.saved_models import models_in
from unitsentinel.frontends.python.semantics.storage import check_shared_state
from unitsentinel.frontends.python.semantics.unmodelled import (
    forget_attributes,
    holds_quantity,
    reachable,
    unmodelled_call,
)
from unitsentinel.ir.values import Unknown

_HARMLESS = re.compile(
    r"(math|numpy|logging|warnings)\.|builtins\.(abs|float|isinstance|len|print)$"
)
"""A call of one of these leaves each field and entry alone, unless its rule stores to it."""
_NUMERIC = re.compile(r"math\.|numpy\.(?!take|put|delete|insert)|builtins\.(abs|float|int|round)$")
"""A call of one of these looks nothing up, so it raises no `KeyError` or `IndexError`."""


def follow_call(frame: Frame, node: ast.Call) -> Value:
    site = frame.at(node)
    callee = _callee(frame, node.func)
    may_be_type = callee == External("typing.cast") or isinstance(callee, Unknown)
    if may_be_type and (annotation := annotation_in(node, frame.scope)):
        if annotation is not node.func:
            return _cast(frame, annotation, node.args[1], site)
        value, name = frame.eval(node.args[0]), frame.at(annotation).text()
        return declare(frame, value, frame.spec(annotation), name, frame.at(node.args[0]))
    arguments, is_known = _arguments(frame, node)
    is_numeric = isinstance(callee, External) and bool(_NUMERIC.match(callee.name))
    frame.run.heap.journal.may_raise(is_numeric=is_numeric)
    if isinstance(callee, Method) and isinstance(node.func, ast.Attribute):
        arguments = attrs.evolve(arguments, nodes={**arguments.nodes, -1: node.func.value})
    frame.run.has_stopped = False
    is_model = isinstance(callee, External) and is_estimator(callee.name)
    if is_known or is_model or library.is_sink_call(frame, callee, site):
        result = call(frame, callee, arguments, site)
    else:
        check_known_arguments(frame, callee, arguments, site)
        frame.run.heap.facts.forget()
        unknown = Unknown(Reason.UNKNOWN_ARGUMENTS, site)
        result = unmodelled_call(frame, [callee, *arguments.values], site, unknown)
    frame.run.has_stopped = result is BOTTOM and _only_raises(callee)
    return result


def _callee(frame: Frame, node: ast.expr) -> Value:
    if not isinstance(node, ast.Attribute):
        return frame.eval(node)
    holder, site = frame.eval(node.value), frame.at(node)
    return for_each(frame.run, holder, lambda it: _member(frame, it, node.attr, site), site)


def _member(frame: Frame, holder: Value, name: str, site: At) -> Value:
    if isinstance(holder, External) and _NUMERIC.match(whole := f"{holder.name}.{name}"):
        return value_of(frame.run, External(whole), site)  # Naming it cannot raise.
    if isinstance(holder, External | Module | Class | Instance | Super):
        return get_attribute(frame, holder, name, site)
    return Method(name, holder, site)


def _only_raises(callee: Value) -> bool:
    if isinstance(callee, Function):
        body = callee.definition.body
        has_return = any(isinstance(it, ast.Return) for it, _ in statements(body))
        return bool(body) and isinstance(body[-1], ast.Raise) and not has_return
    return isinstance(callee, External)


def _cast(frame: Frame, annotation: ast.expr, node: ast.expr, site: At) -> Value:
    run, spec, calls = frame.run, frame.spec(annotation), len(frame.run.unmodelled)
    value = frame.eval(node)
    if not has_unit(spec):
        return declare(frame, value, spec, site.text(), site, trusting=True)
    if isinstance(value, Unknown):
        del run.unmodelled[calls:]
    result = assume(run, value, spec, f"cast({frame.at(node).text()})", site, messages.IS_CAST())
    if isinstance(value, Ref) and isinstance(result, Ref):
        # It is still the same array, so a change to it in place must reach its other names.
        view = run.heap.view([value.location])
        run.heap.refine(view, CONTENT, run.heap.content(result, site))
        return Ref(view)
    return result


def _arguments(frame: Frame, node: ast.Call) -> tuple[Arguments, bool]:
    """Return the arguments, and whether the position or keyword of each is known."""
    args, keywords = list[Value](), dict[str, Value]()
    nodes: dict[int | str, ast.AST] = {}
    is_known = True
    for part in node.args:
        if isinstance(part, ast.Starred):
            value = iterated(frame, frame.eval(part.value), frame.at(part))
            known = spread(frame, value, frame.at(part))
            is_known &= known is not None
            args += [value] if known is None else known
        else:
            nodes[len(args)] = part
            args.append(frame.eval(part))
    for word in node.keywords:
        value = frame.eval(word.value)
        mapping = None if word.arg else frame.run.heap.content(value, frame.at(word))
        if word.arg:
            keywords[word.arg] = as_named(frame, value, word.arg, frame.at(word))
            nodes[word.arg] = word.value
        elif (
            isinstance(mapping, Columns)
            and mapping.layout is Layout.NAMED
            and REST not in mapping.items
            and not mapping.is_rough
        ):
            keywords |= {str(key): it for key, it in mapping.items.items()}
        else:
            args.append(value)
            is_known = False
    return Arguments(args, keywords, nodes), is_known


def call(frame: Frame, callee: Value, arguments: Arguments, site: At) -> Value:
    frame.run.budget.spend(8)
    _forget_facts(frame, callee)
    match callee:
        case Function() | Class() if _is_beside_the_point(frame, callee, arguments, site):
            return unmodelled_call(frame, arguments.values, site)
        case Function():
            return _call_own(frame, callee, arguments, site)
        case External(name) if name == FOREIGN_WRAPPER:
            return call_wrapped(frame, arguments, site)
        case External(name):
            return _call_library(frame, name, arguments, site)
        case Method():
            headings.reveal(frame.run, callee.receiver, arguments.values, site)
            result = library.call_method(frame, callee, arguments, site)
            return headings.after_method(frame.run, callee.name, result, site)
        case Class():
            return construction.construct(frame, callee, arguments, site)
        case Choice():
            return for_each(frame.run, callee, lambda it: call(frame, it, arguments, site), site)
        case Callback() if _fits(callee, arguments):
            return _call_back(frame, callee, arguments, site)
        case Partial():
            merged = Arguments(
                [*callee.args, *arguments.args], {**callee.keywords, **arguments.keywords}
            )
            return call(frame, callee.callee, merged, site)
        case Instance() | Ref() if isinstance(callee, Instance) or models_in(
            frame.run, callee, site
        ):
            return call_object(frame, callee, arguments, site)
        case _ if raises([callee]):
            return BOTTOM
        case _:
            check_shared_state(frame, site)  # It may be a function that reads any field or global.
            return unmodelled_call(frame, arguments.values, site)


def _forget_facts(frame: Frame, callee: Value) -> None:
    if not (isinstance(callee, External) and _HARMLESS.match(callee.name)):
        frame.run.heap.facts.forget()


def _call_own(frame: Frame, callee: Function, arguments: Arguments, site: At) -> Value:
    """A compiled module of the project has only its stub."""
    definition = callee.definition
    if not definition.source.path.endswith(".pyi"):
        return call_function(frame, callee, arguments, site)
    name = definition.name if callee.receiver is None else f"{INSTANCE}.{definition.own_name}"
    return call_described(frame, name, definition, arguments, site)


def _call_library(frame: Frame, name: str, arguments: Arguments, site: At) -> Value:
    """The arguments that `partial` binds are checked now, as it may be called out of sight."""
    if name == "functools.partial" and arguments.args:
        nodes = {
            key - 1 if isinstance(key, int) else key: it for key, it in arguments.nodes.items()
        }
        bound = Arguments(arguments.args[1:], arguments.keywords, nodes)
        check_known_arguments(frame, arguments.args[0], bound, site)
    declarations, is_known = frame.run.interpreter.declarations, library.has_rule(name)
    if callee := declarations.described(name, frame.scope, installed=not is_known):
        return call_described(frame, name, callee, arguments, site)
    return library.call_function(frame, name, arguments, site)


def _is_beside_the_point(
    frame: Frame, callee: Function | Class, arguments: Arguments, site: At
) -> bool:
    """A large part of the project that has no units, and is given none, is treated as a library.

    That is not so where the state that it leaves in a module or in a new object is needed.
    """
    run, function = frame.run, callee.definition
    if callee.closure or run.expands or run.settling or (run.is_scratch and run.root.is_module):
        return False
    if isinstance(callee, Class) and (constructor := outline(function).constructor):
        function = constructor
    if function.is_class or isinstance(function.node, ast.Lambda) or function in run.stack:
        return False
    if isinstance(callee, Class) and run.interpreter.is_too_large(function):
        check_known_arguments(frame, callee, arguments, site)
        return True
    if not run.interpreter.is_thorough:
        return False
    given = sequence(arguments.values)
    held = reachable(run, [given], site)
    if any(
        isinstance(it, Instance) and it.is_exact
        for it in (getattr(callee, "receiver", None), *held)
    ):
        return False
    return not holds_quantity(run, given, site) and run.interpreter.is_costly_and_bare(function)


def _fits(callee: Callback, arguments: Arguments) -> bool:
    listed = callee.signature.parameters
    return not arguments.keywords and (listed is None or len(listed) == len(arguments.args))


def _says_all(frame: Frame, spec: Spec, value: Value, site: At) -> bool:
    """Return whether a parameter's type declares each unit that its argument has."""
    objects = (it for it in reachable(frame.run, [value], site) if isinstance(it, Instance))
    is_open = any(classes.undeclared_quantities(frame.run, it, site) for it in objects)
    return mentions_unit(spec) or (bool(classes_in(spec)) and not is_open)


def _call_back(frame: Frame, callee: Callback, arguments: Arguments, site: At) -> Value:
    name, signature = callee.name, callee.signature
    check_shared_state(frame, site)  # The function may read any field or global.
    for at, value in enumerate(arguments.args):
        spec = signature.parameters[at] if signature.parameters else UNANNOTATED
        where = frame.at(arguments.nodes.get(at, site.node))
        declare(frame, value, spec, f"{name}(argument {at + 1})", where)
        may_fill(frame, value, spec, f"{name}(argument {at + 1})", site)
        if _says_all(frame, spec, value, site):
            forget_attributes(frame.run, value, arguments.args, no_rule(site), site)
        else:  # The function that it stands for may want any unit there.
            unmodelled_call(frame, [value], site)
    frame.run.lend(arguments.args, site)
    result = assume(frame.run, NONE, signature.result, f"{name}()", site, messages.TYPE_SAYS_SO())
    return frame.run.lasting(result, site, is_sure=False)
