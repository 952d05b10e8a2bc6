"""Calling one of the project's functions: by its summary, or by following its body."""

import ast
from collections.abc import Mapping, Sequence

import attrs

from unitsentinel.base.budgets import UndecidedError
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import CONSTRUCTORS, is_abstract
from unitsentinel.frontends.python.declarations.signatures import (
    signature,
)
from unitsentinel.frontends.python.declarations.specs import (
    Bare,
    Classes,
    Shaped,
    Spec,
    classes_in,
    has_table,
    has_unit,
    is_complete,
)
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.journal import Mark
from unitsentinel.frontends.python.domain.values import (
    CONTENT,
    Class,
    Columns,
    Function,
    Instance,
    Lazy,
    Module,
    Ref,
    Text,
    Value,
    sequence,
    some,
)
from unitsentinel.frontends.python.interpreter.binding import matched_arguments, parameter_spec
from unitsentinel.frontends.python.interpreter.decorators import (
    decorated,
    has_unknown_decorator,
    is_cached,
)
from unitsentinel.frontends.python.interpreter.exceptions import generator_swallows, is_manager
from unitsentinel.frontends.python.interpreter.exits import leave_with
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import (
    is_stub,
)
from unitsentinel.frontends.python.semantics.contracts import check_against, declare, may_fill
from unitsentinel.frontends.python.semantics.declared import (
    assume,
    value_from_spec,
)
from unitsentinel.frontends.python.semantics.frames import RESULT, Arguments, Frame, Run, no_rule
from unitsentinel.frontends.python.semantics.unmodelled import (
    holds_quantity,
    reachable,
    unmodelled_call,
)
from unitsentinel.ir.values import Number, Op, Operand, Unknown
from unitsentinel.units.unit import Unit

MOST_DEPTH = 40
MOST_INLINED = 400
"""A helper whose call takes more ops than this is given a scheme for its later calls."""


@attrs.frozen
class Invocation:
    """One call, with each argument matched to its parameter."""

    frame: Frame
    function: Function
    specs: Mapping[str, Spec]
    values: dict[str, Value]
    sites: Mapping[str, At]
    site: At

    @property
    def definition(self) -> Definition:
        return self.function.definition

    def label(self, parameter: str) -> str:
        return f"{self.definition.name}({parameter})"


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
        _filled(call)
        run.lend(call.values.values(), site)
        return run.lasting(_by_signature(call), site, is_sure=False)
    if definition in run.stack or len(run.stack) > MOST_DEPTH:
        return _recursive(call)
    mark = run.heap.journal.mark()
    if not run.expands and not run.is_scratch and _is_summary_enough(call):
        result = _by_signature(call)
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


def _is_signature_complete(call: Invocation) -> bool:
    """Return whether the function's own check was made for arguments like these."""
    result, definition, run = call.specs["return"], call.definition, call.frame.run
    is_annotated = any(map(has_unit, run.interpreter.declarations.signature(definition).values()))
    if not is_annotated or not is_complete(result) or _has_integer(result):
        return False
    if classes_in(result) or definition.own_name in CONSTRUCTORS or call.function.closure:
        return False
    for at, (name, value) in enumerate(call.values.items()):
        spec = call.specs[name]
        if at == 0 and definition.owner and isinstance(value, Instance | Class):
            spec = Classes((definition.owner,))
        if kinds := classes_in(spec):
            # Its own check knows only the objects of just that class that come from outside.
            held = (
                [value]
                if isinstance(value, Instance | Class)
                else reachable(run, [value], call.site)
            )
            objects = [
                it for it in held if isinstance(it, Instance | Class | Function | Module | Lazy)
            ]
            if not all(_is_as_checked(it, kinds) for it in objects):
                return False
        elif (
            not is_complete(spec)
            or (isinstance(spec, Bare) and holds_quantity(run, value, call.site))
            or (
                spec is Bare.INTEGER
                and isinstance(op := run.load(value, call.site), Op)
                and op.unit != run.draft.one
            )
        ):
            return False
    return True


def _has_integer(result: Spec) -> bool:
    """An `int` in a result may be a rounded quantity, whose unit only the body shows."""
    if isinstance(result, Shaped):
        return any(map(_has_integer, result.items.values()))
    return result is Bare.INTEGER


def _is_as_checked(value: Value, kinds: Sequence[Definition]) -> bool:
    if isinstance(value, Class):
        return value.definition in kinds
    return isinstance(value, Instance) and not value.is_exact and value.kind in kinds


def _is_summary_enough(call: Invocation) -> bool:
    if not _is_signature_complete(call):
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


def _by_signature(call: Invocation) -> Value:
    run, definition, site = call.frame.run, call.definition, call.site
    summary = run.callees[definition] = run.interpreter.summary(definition)
    run.note(reads_state=run.summary.reads_state or summary.reads_state)
    result = _declared_result(call)
    if definition in run.doubted:
        why = messages.DOES_NOT_VERIFY(name=definition.name)
        return assume(run, result, call.specs["return"], f"{definition.name}()", site, why)
    return result


def _declared_result(call: Invocation) -> Value:
    """Hold the arguments to their annotations, and return a value that has the result's."""
    frame, run, site = call.frame, call.frame.run, call.site
    operands: dict[Op, None] = {}
    for name, value in call.values.items():
        spec = parameter_spec(call.definition, call.specs, name)
        if classes_in(spec):
            declare(frame, value, spec, call.label(name), call.sites[name])
        checked = check_against(
            frame, run.load(value, site), spec, call.label(name), call.sites[name]
        )
        parts = checked.items.values() if isinstance(checked, Columns) else [checked]
        operands |= {it: None for it in parts if isinstance(it, Op) and it.unit}

    def make(name: str, unit: Unit | None) -> Operand:
        if unit is None:
            return Unknown(Reason.UNDECLARED_PART, site, name)
        op = run.draft.op("call", tuple(operands), site, name)
        op.unit = unit
        return op

    return value_from_spec(run, call.specs["return"], call.definition.name, make)


def _filled(call: Invocation) -> None:
    for name, value in call.values.items():
        if isinstance(value, Ref) and has_unit(spec := call.specs[name]):
            declare(call.frame, value, spec, call.label(name), call.sites[name])
            may_fill(call.frame, value, spec, call.label(name), call.site)


def _on_trust(call: Invocation, reason: Reason) -> Value:
    definition, spec = call.definition, call.specs["return"]
    result = _declared_result(call)
    _filled(call)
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
    result, spec = _declared_result(call), call.specs["return"]
    _filled(call)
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


def _recursive(call: Invocation) -> Value:
    run, definition = call.frame.run, call.definition
    for name in (it for it in call.values if call.specs[it] is Bare.INTEGER):
        count = operand(run.load(call.values[name], call.site), call.site)
        call.values[name] = run.draft.declared(count, run.draft.one, call.label(name), call.site)
    if _is_signature_complete(call) and not run.interpreter.summary(definition).converts:
        result = _by_signature(call)
        _filled(call)
        if not (run.callees[definition].shares and isinstance(result, Ref)):
            return result
        return run.join(
            [result, *(it for it in call.values.values() if isinstance(it, Ref))], call.site
        )
    reason = Reason.RECURSION if definition in run.stack else Reason.TOO_DEEP
    result = Unknown(reason, call.site, definition.name)
    if call.function.closure or any(
        isinstance(it, ast.Global) for it in definition.inner.outer_names.values()
    ):
        run.unmodelled.append(result)
    return unmodelled_call(call.frame, call.values.values(), call.site, result)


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


def inlined(call: Invocation) -> Value:
    run, definition = call.frame.run, call.definition
    for name, value in call.values.items():
        spec = parameter_spec(definition, call.specs, name)
        call.values[name] = declare(call.frame, value, spec, call.label(name), call.sites[name])
    if definition.is_generator:
        swallows = generator_swallows(definition)
        return Lazy(lambda: _generated(call), run.heap.variables(), swallows=swallows)
    start = len(run.draft.ops)
    result = followed(call)
    # Within a scheme no finding has a place, so nothing is gained by inlining a helper twice.
    if len(run.draft.ops) - start > (0 if run.is_scratch else MOST_INLINED) and not run.expands:
        run.large.add(definition)
    return result


def _generated(call: Invocation) -> Value:
    if call.definition in call.frame.run.stack:
        return some(_recursive(call))
    return some(followed(call))


def followed(call: Invocation) -> Value:
    """Follow the body, and return its result. The state is then that of any of its exits."""
    run, definition = call.frame.run, call.definition
    result = run.heap.variables()
    entry = run.heap.journal.mark()
    frame = Frame.within(run, definition.inner, definition.source, call.function.closure)
    frame.prefix, frame.returns, frame.entry = (
        f"{definition.name}.",
        call.specs["return"],
        (entry, result),
    )
    frame.is_fully_declared = _is_signature_complete(call)
    for name, value in call.values.items():
        frame.set(name, value)
    frame.env.settled.update(call.values)
    frame.env.modes = {name for name, it in call.values.items() if _is_literal(run, it, call.site)}
    follow_body(frame, definition)
    run.heap.journal.undo(entry)
    site = definition.site
    if not definition.is_generator or is_manager(definition) or run.is_scratch:
        run.heap.merge(frame.exits, site, frame.exit_doubt)
        return run.heap.read(result, RESULT, site)
    # It is not known at which `yield` the consumer stops, but all that is yielded does meet.
    run.heap.merge(frame.exits, site, Unknown(Reason.STOPS_ANYWHERE, call.site))
    yielded = run.heap.content(value := run.heap.read(result, RESULT, site), site)
    for op in yielded.items.values() if isinstance(yielded, Columns) else [yielded]:
        if isinstance(op, Op) and op.doubt and op.doubt.site is call.site:
            op.doubt = frame.exit_doubt
    return value


def _is_literal(run: Run, value: Value, site: At) -> bool:
    content = run.heap.content(value, site)
    return isinstance(content, Number | Text) and content.value is not None


def follow_body(frame: Frame, definition: Definition) -> None:
    frame.run.stack.append(definition)
    frame.run.followed.add(definition)
    if isinstance(definition.node, ast.Lambda):
        leave_with(frame, definition.node.body, frame.at(definition.node.body))
    elif frame.exec_block(definition.body):
        leave_with(frame, None, definition.site)
    frame.run.stack.pop()
