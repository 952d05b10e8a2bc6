"""Choosing how to follow a call of one of the project's functions."""

import ast

from unitsentinel.base.budgets import UndecidedError
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import is_abstract
from unitsentinel.frontends.python.declarations.signatures import (
    signature,
)
from unitsentinel.frontends.python.declarations.specs import (
    has_table,
    has_unit,
)
from unitsentinel.frontends.python.domain.journal import Mark
from unitsentinel.frontends.python.domain.values import (
    CONTENT,
    Function,
    Instance,
    Lazy,
    Ref,
    Value,
    sequence,
)
from unitsentinel.frontends.python.interpreter.binding import matched_arguments
from unitsentinel.frontends.python.interpreter.decorators import (
    decorated,
    has_unknown_decorator,
    is_cached,
)
from unitsentinel.frontends.python.interpreter.inlining import inlined
from unitsentinel.frontends.python.interpreter.invocations import (
    Invocation,
    by_signature,
    declared_result,
    fill_arguments,
    is_signature_complete,
    recursive_result,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import (
    is_stub,
)
from unitsentinel.frontends.python.semantics.declared import (
    assume,
)
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, Run, no_rule
from unitsentinel.frontends.python.semantics.unmodelled import (
    reachable,
    unmodelled_call,
)
from unitsentinel.ir.values import Op, Unknown

MOST_DEPTH = 40


def call_function(frame: Frame, function: Function, arguments: Arguments, site: At) -> Value:
    run, definition = frame.run, function.definition
    if function.receiver is not None:
        arguments = arguments.after(function.receiver)
    if not function.is_undecorated and (wrapper := decorated(frame, function)):
        return run.interpreter.call(frame, wrapper, arguments, site)
    matched = matched_arguments(frame, function, arguments, site)
    if matched is None:
        return unmodelled_call(
            frame, arguments.values, site, Unknown(Reason.MISFIT_ARGUMENTS, site)
        )
    specs = signature(run.interpreter.declarations, definition)
    call = Invocation(frame, function, specs, *matched, site)
    if definition.is_trusted:
        return _on_trust(call, Reason.TRUSTED)
    if has_unknown_decorator(definition):
        run.callees[definition] = run.interpreter.summary(definition)
        return _on_trust(call, Reason.DECORATED)
    if is_abstract(definition) or (is_stub(definition.body) and has_unit(specs["return"])):
        if not _declares_units(call):
            return _unfollowed(call, no_rule(site))
        fill_arguments(call)
        run.lend(call.values.values(), site)
        return run.lasting(by_signature(call), site, is_sure=False)
    if _is_recursive(run, function) or len(run.stack) > MOST_DEPTH:
        return recursive_result(call)
    mark = run.heap.journal.mark()
    if not run.expands and not run.is_scratch and _is_summary_enough(call):
        result = by_signature(call)
    elif not function.closure and run.interpreter.is_too_large(definition):
        return _too_large(call)
    else:
        result = _by_scheme(call) or inlined(call)
    is_implicit = definition.own_name.startswith("__a")  # `async for` and `async with` await these.
    if isinstance(definition.node, ast.AsyncFunctionDef) and not (
        definition.is_generator or is_implicit
    ):
        _note_coroutine(run, arguments, mark, site)
    has_cache = function.is_cached or is_cached(definition)
    return _from_cache(call, arguments, result) if has_cache else result


def _is_recursive(run: Run, function: Function) -> bool:
    """One wrapper may serve several functions. If one of those calls itself, that is seen there."""
    if function.definition not in run.stack:
        return False
    caller = run.stack[-1]
    is_nested = caller.scope.definition is not None and not caller.owner
    return is_nested or caller is function.definition or not function.closure


def _note_coroutine(run: Run, arguments: Arguments, mark: Mark, site: At) -> None:
    """A coroutine is followed where it is called, though it runs only once it is awaited."""
    changed = () if run.awaits else run.heap.journal.changes(mark)
    if any(it.born < mark.born and it in run.heap.changed for it, _ in changed):
        run.count(Unknown(Reason.RUNS_LATER, site))
    held = (it for it in reachable(run, arguments.values, site) if isinstance(it, Ref))
    run.unawaited[site.node] = site, {it: run.heap.content(it, site) for it in held}


def _from_cache(call: Invocation, arguments: Arguments, result: Value) -> Value:
    """A cache keeps what it returns, and may return an earlier result in place of this one."""
    run, site = call.frame.run, call.site
    owners = [it.location for it in arguments.values if isinstance(it, Instance)]
    is_same_call = isinstance(result, Instance) or len(owners) == len(arguments.values)
    if is_same_call or owners or call.function.closure:
        key = f"{call.definition.name} {[*map(id, owners)]}"
        doubt = None if is_same_call else Unknown(Reason.SHARED_RESULTS, site, call.definition.name)
        result = run.heap.join([run.heap.read(run.caches, key, site), result], site, doubt)
        run.heap.journal.set(run.caches, key, result)
    return run.lasting(result, site)


def call_wrapped(frame: Frame, arguments: Arguments, site: At) -> Value:
    """Call a function through a decorator that could not be followed, as `@app.get(...)` is."""
    function, *rest = arguments.args
    given = Arguments(rest, arguments.keywords)
    if (
        not isinstance(function, Function)
        or (matched := matched_arguments(frame, function, given, site)) is None
    ):
        return unmodelled_call(frame, arguments.values, site)
    specs = signature(frame.run.interpreter.declarations, function.definition)
    frame.run.callees[function.definition] = frame.run.interpreter.summary(function.definition)
    call = Invocation(frame, function, specs, *matched, site)
    return _on_trust(call, Reason.DECORATED)


def _declares_units(call: Invocation) -> bool:
    return any(map(has_unit, call.specs.values()))


def _is_summary_enough(call: Invocation) -> bool:
    if not is_signature_complete(call):
        return False
    run = call.frame.run
    if run.follows_tables and has_table(call.specs["return"]):
        return False
    summary = run.interpreter.summary(call.definition)
    sees_changes = summary.reads_state and (run.root.is_module or run.heap.written)
    is_lazy = call.definition.is_generator and (
        summary.reads_state
        or any(isinstance(it, Ref | Lazy | Instance) for it in call.values.values())
    )
    return not (
        summary.has_effects or summary.shares or summary.infers_state or sees_changes or is_lazy
    )


def _on_trust(call: Invocation, reason: Reason) -> Value:
    definition, spec = call.definition, call.specs["return"]
    result = declared_result(call)
    fill_arguments(call)
    if has_unit(spec):
        label = f"{definition.name}()"
        why = messages.IS_TRUSTED if definition.is_trusted else messages.HAS_DECORATOR
        return assume(call.frame.run, result, spec, label, call.site, why(name=definition.name))
    unknown = Unknown(reason, call.site, definition.name)
    return unknown if definition.is_trusted else _unfollowed(call, unknown)


def _too_large(call: Invocation) -> Value:
    """Treat it as a library's function, unless the state that it may leave is needed."""
    run, definition, site = call.frame.run, call.definition, call.site
    has_object = any(isinstance(it, Instance) for it in reachable(run, call.values.values(), site))
    is_state_needed = has_object or run.settling or (run.is_scratch and run.root.is_module)
    if is_state_needed:
        message = messages.TOO_LARGE_TO_FOLLOW(name=definition.name)
        raise UndecidedError(codes.WORK_LIMIT, str(message))
    unknown = Unknown(Reason.TOO_LARGE, site, definition.name)
    result, spec = declared_result(call), call.specs["return"]
    fill_arguments(call)
    _unfollowed(call, unknown)
    if not has_unit(spec):
        return unknown
    why = messages.TOO_LARGE_TO_FOLLOW(name=definition.name)
    return run.lasting(
        assume(run, result, spec, f"{definition.name}()", site, why), site, is_sure=False
    )


def _unfollowed(call: Invocation, result: Unknown) -> Value:
    """The arguments that have no annotation could be wanted in any unit."""
    undeclared = [it for name, it in call.values.items() if not has_unit(call.specs[name])]
    is_method = call.definition.owner and undeclared and isinstance(undeclared[0], Instance)
    return unmodelled_call(
        call.frame, undeclared[1:] if is_method else undeclared, call.site, result
    )


def _by_scheme(call: Invocation) -> Value | None:
    run, site = call.frame.run, call.site
    if call.definition not in run.large or call.function.closure or not run.uses_schemes:
        return None
    snapshot = run.snapshot(site)
    loaded = {name: snapshot.load(it) for name, it in call.values.items()}
    helper = run.interpreter.scheme(call.definition, loaded)
    if helper is None or (helper.summary.reads_state and (run.root.is_module or run.heap.written)):
        return None
    run.has_used_scheme = True
    run.note(reads_state=run.summary.reads_state or helper.summary.reads_state)
    arguments = [it for it in loaded.values() if isinstance(it, Op)]
    results = helper.scheme.instantiate(run.draft, arguments, site)
    values = [snapshot.fresh(it, is_array=False) for it in results]
    arrays = [it.location for it in call.values.values() if isinstance(it, Ref)]
    for at, op in enumerate(results if helper.summary.shares and arrays else ()):
        values[at] = Ref(view := run.heap.view(arrays))
        view.is_array = False
        run.heap.refine(view, CONTENT, op)
    return sequence(values) if helper.is_tuple else values[0]
