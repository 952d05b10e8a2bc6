"""What a module's variables may hold whenever one of its functions is called."""

import ast
import operator

from unitsentinel.base.budgets import UndecidedError
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Spec, has_unit, is_complete
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.values import BOTTOM, CONTENT, NONE, Columns, Ref, Value
from unitsentinel.frontends.python.interpreter.entry import module_frame
from unitsentinel.frontends.python.interpreter.frozen import Frozen, Importer
from unitsentinel.frontends.python.interpreter.states import (
    States,
    follow_writers,
    is_mutable,
    source_of,
)
from unitsentinel.frontends.python.modules.mentions import mentions_of, patches_of
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, Scope
from unitsentinel.frontends.python.modules.source import SourceError
from unitsentinel.frontends.python.modules.standins import UNSEEN_REASONS
from unitsentinel.frontends.python.semantics.declared import constant_from_spec
from unitsentinel.frontends.python.semantics.frames import Copier, Frame, Run
from unitsentinel.frontends.python.semantics.names import (
    evaluated,
    globals_of,
    shared_name,
    shared_variables,
)
from unitsentinel.ir.values import Op, Unknown

_STEPS_FOR_A_STATEMENT = 20_000


def global_value(states: States, run: Run, variable: Assigned) -> Value:
    """Return what a variable of a module, or of one of its classes, may hold."""
    scope, module, site = variable.scope, variable.scope.module, variable.site
    name = shared_name(variable) or variable.name
    if run.root is module.body():
        return evaluated(run, variable, site)
    spec = run.interpreter.declarations.variable(variable)
    if scope is module and module.is_imported_over(variable):
        return Unknown(Reason.CHANGING_STATE, site, name)
    if not has_unit(spec):
        if scope is module and patches_of(module).sets_any_global:
            return Unknown(Reason.CHANGING_STATE, site, name)
        run.relied_on[scope, variable.name] = name
    is_rebound = _is_rebound(variable)
    if variable.value and not is_rebound and _is_literal(variable.value):
        return evaluated(run, variable, site)
    first = states.once(module, lambda: _after_import(states, module))
    if first is None and scope is not module and not is_rebound:
        # The module's own statements are being followed, and have made an object of the class.
        value = evaluated(run, variable, site)
        return Unknown(Reason.CHANGING_STATE, site, name) if is_mutable(value) else value
    writers = _writers(module, first, name) if first else ()
    if writers or is_rebound or (first and is_mutable(first.values.get(name, NONE))):
        run.note(reads_state=True)
    is_settling = run.settling == (module, writers)
    source = first
    if first and writers and not (has_unit(spec) or is_settling):
        # The writers of one global see any other that changes as unknown.
        settled = (
            None
            if run.settling
            else states.once(
                (module, writers), lambda: _after_calls(states, module, first, writers)
            )
        )
        source = settled and source_of(name, first, settled)
    value = _importer(run, source).named(name) if source else BOTTOM
    if has_unit(spec) or (
        raises([value]) and variable.annotation and is_complete(spec) and not is_settling
    ):
        return with_declared(run, value, variable, spec, is_filled=bool(writers))
    return (
        Unknown(Reason.CHANGING_STATE, site, name) if raises([value]) and not is_settling else value
    )


def _is_rebound(variable: Assigned) -> bool:
    if variable.scope.is_runnable:
        return variable.scope.is_bound_twice(variable.name) or variable.scope.is_run_over(variable)
    return variable.name in patches_of(variable.scope.module).on_others


def _is_literal(node: ast.expr) -> bool:
    """Return whether it is one number or string that depends on no other name."""
    simple = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop)
    return all(
        isinstance(it, simple) and getattr(it, "value", 0) is not None for it in ast.walk(node)
    )


def _after_import(states: States, module: Scope) -> Frozen:
    """Follow the module's body. A statement that cannot be followed costs only what it names."""
    run = states.start(module.body())
    frame = module_frame(run)
    for frame.source, body in module.blocks:
        for statement in body:
            follow_or_forget(frame, statement)
    site = run.root.site
    of_classes = {
        name: run.heap.read(run.globals[it.scope], it.name, site)
        for kind in module.definitions()
        if kind.inner in run.globals
        for name, it in shared_variables(kind).items()
    }
    run.relied_on.clear()
    return Frozen(run, frame.env.location.cells | of_classes, site)


def follow_or_forget(frame: Frame, statement: ast.stmt) -> Exception | None:
    """Follow a statement of a module. If that fails, make what it names unknown, and say why."""
    run, mark = frame.run, frame.run.heap.journal.mark()
    run.budget.allow(_STEPS_FOR_A_STATEMENT)
    try:
        frame.exec_block([statement])
    except (UndecidedError, RecursionError, SourceError) as error:
        run.budget.allow(_STEPS_FOR_A_STATEMENT)
        run.heap.journal.undo(mark)
        run.reads, run.stack, run.draft.condition, frame.blocks = None, [], None, []
        _forget(frame, statement)
        return error
    return None


def _forget(frame: Frame, statement: ast.stmt) -> None:
    site = frame.at(statement)
    for node in (it for it in ast.walk(statement) if isinstance(it, ast.Name)):
        if not isinstance(node.ctx, ast.Load) or is_mutable(frame.get(node.id)):
            frame.set(node.id, Unknown(Reason.CHANGING_STATE, site, node.id))


def _after_calls(
    states: States, module: Scope, first: Frozen, writers: tuple[Definition, ...]
) -> Frozen:
    run = states.start(writers[0])
    run.settling = module, writers
    follow_writers(run, writers, None)
    location, site = globals_of(run, module), run.root.site
    names = dict.fromkeys((*location.cells, *location.supplied, *first.values))

    def held(name: str) -> Value:
        head, _, own = name.rpartition(".")
        kind = module.own(head) if head else None
        home = globals_of(run, kind.inner) if isinstance(kind, Definition) else location
        return run.heap.read(home, own, site)

    shared = [it for it in names if _writers(module, first, it) == writers]
    return Frozen(run, {it: held(it) for it in shared}, site)


def _writers(module: Scope, first: Frozen, name: str) -> tuple[Definition, ...]:
    """Return the functions that may change a global, through its own name or another."""
    held, mentions = first.values.get(name, BOTTOM), mentions_of(module)
    may_change = is_mutable(held) or bool(mentions.writers(name, is_mutable=False))
    content = first.content(name)
    is_nested = isinstance(content, Columns) and content.is_container and is_mutable(content)
    aliases = first.sharing_with(name)
    writers = {
        it
        for alias in aliases
        for it in mentions.writers(alias, is_mutable=may_change, is_nested=is_nested)
    }
    return tuple(sorted(writers, key=operator.attrgetter("line", "name")))


def _importer(run: Run, frozen: Frozen) -> Copier:
    """All values from one state share one importer, so that they stay aliases of each other."""
    if frozen not in run.importers:
        run.importers[frozen] = Importer(run, frozen)
    return run.importers[frozen]


def with_declared(
    run: Run, value: Value, variable: Assigned, spec: Spec, *, is_filled: bool
) -> Value:
    """Functions can store anything of the declared unit in a global, or add it to a container."""
    site, content = variable.site, run.heap.content(value, variable.site)
    if isinstance(content, Unknown) and content.reason in UNSEEN_REASONS:
        return value  # The code that is not read may have converted it.
    name = shared_name(variable) or variable.name
    is_bound = bool(mentions_of(variable.scope.module).writers(name, is_mutable=False))
    is_unset = raises([value]) or isinstance(content, Unknown)
    if not (
        is_unset
        or is_bound
        or (is_filled and isinstance(content, Columns) and content.is_container)
    ):
        return value
    declared = constant_from_spec(run, spec, variable.name, site)
    if is_unset or (isinstance(content, Op) and content.unit == getattr(spec, "unit", None)):
        return declared
    if isinstance(value, Ref) and isinstance(declared, Ref):
        joined = run.join([content, run.heap.content(declared, site)], site)
        run.heap.refine(declared.location, CONTENT, joined)
        return declared
    return run.join([value, declared], site)
