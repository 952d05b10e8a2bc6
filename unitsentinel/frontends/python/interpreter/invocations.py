"""One call of a function of the project's, and taking that function at its signature."""

import ast
from collections.abc import Mapping, Sequence

import attrs

from unitsentinel.diagnostics import messages
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import CONSTRUCTORS
from unitsentinel.frontends.python.declarations.specs import (
    Bare,
    Classes,
    Shaped,
    Spec,
    classes_in,
    has_unit,
    is_complete,
)
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.values import (
    Class,
    Columns,
    Function,
    Instance,
    Lazy,
    Module,
    Ref,
    Value,
)
from unitsentinel.frontends.python.interpreter.binding import parameter_spec
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.contracts import check_against, declare, may_fill
from unitsentinel.frontends.python.semantics.declared import (
    assume,
    value_from_spec,
)
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.frontends.python.semantics.unmodelled import (
    holds_quantity,
    reachable,
    unmodelled_call,
)
from unitsentinel.ir.values import Op, Operand, Unknown
from unitsentinel.units.unit import Unit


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


def is_signature_complete(call: Invocation) -> bool:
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


def by_signature(call: Invocation) -> Value:
    run, definition, site = call.frame.run, call.definition, call.site
    summary = run.callees[definition] = run.interpreter.summary(definition)
    run.note(reads_state=run.summary.reads_state or summary.reads_state)
    result = declared_result(call)
    if definition in run.doubted:
        why = messages.DOES_NOT_VERIFY(name=definition.name)
        return assume(run, result, call.specs["return"], f"{definition.name}()", site, why)
    return result


def declared_result(call: Invocation) -> Value:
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


def fill_arguments(call: Invocation) -> None:
    for name, value in call.values.items():
        if isinstance(value, Ref) and has_unit(spec := call.specs[name]):
            declare(call.frame, value, spec, call.label(name), call.sites[name])
            may_fill(call.frame, value, spec, call.label(name), call.site)


def recursive_result(call: Invocation) -> Value:
    run, definition = call.frame.run, call.definition
    for name in (it for it in call.values if call.specs[it] is Bare.INTEGER):
        count = operand(run.load(call.values[name], call.site), call.site)
        call.values[name] = run.draft.declared(count, run.draft.one, call.label(name), call.site)
    if is_signature_complete(call) and not run.interpreter.summary(definition).converts:
        result = by_signature(call)
        fill_arguments(call)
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
