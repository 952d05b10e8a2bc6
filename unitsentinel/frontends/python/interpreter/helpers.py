"""Working out a helper's scheme, by following it once on inputs whose units are variables."""

from collections.abc import Mapping

import attrs

from unitsentinel.base.budgets import UndecidedError
from unitsentinel.frontends.python.declarations.signatures import signature
from unitsentinel.frontends.python.domain.values import NONE, Columns, Function, Ref, Text, Value
from unitsentinel.frontends.python.interpreter.inlining import inlined
from unitsentinel.frontends.python.interpreter.invocations import Invocation
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.semantics.frames import Frame, Helper, Run
from unitsentinel.frontends.python.semantics.unmodelled import reachable
from unitsentinel.frontends.python.summaries.schemes import generalise
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Number, Op


def pattern_of(function: Definition, arguments: Mapping[str, Value]) -> object:
    """Return what a scheme for these loaded arguments depends on, or None if they can have none."""
    pattern: list[object] = [function]
    for value in arguments.values():
        if isinstance(value, Op):
            pattern.append((value.scalar, value.library))
        elif isinstance(value, Number) and value.value is not None and value.shape is None:
            pattern.append((value.value, value.may_be_none))
        elif value is NONE or isinstance(value, Text):
            pattern.append(value)
        else:
            return None
    return tuple(pattern)


def generalised(run: Run, arguments: Mapping[str, Value]) -> Helper | None:
    """Return the scheme of the run's function, unless it has effects or its result has no rule."""
    function, site = run.root, run.root.site
    inputs, values = list[Op](), dict(arguments)
    for name, value in arguments.items():
        if isinstance(value, Op):
            inputs.append(variable := run.draft.input(name, None, site))
            variable.scalar, variable.library = value.scalar, value.library
            # An identity keeps the rules for a parameter with no unit from applying to it.
            with run.from_outside():
                values[name] = run.heap.allocate(run.draft.copy(variable, site))
    frame = Frame.within(run, function.scope, function.source)
    specs = signature(run.interpreter.declarations, function)
    call = Invocation(frame, Function(function), specs, values, dict.fromkeys(values, site), site)
    try:
        result = inlined(call)
        loaded = run.load(result, site)
    except (UndecidedError, RecursionError):
        return None
    results = (
        loaded.positions
        if isinstance(result, Columns) and isinstance(loaded, Columns)
        else [loaded]
    )
    ops = [it for it in results or () if isinstance(it, Op)]
    if not results or len(ops) < len(results) or run.unmodelled or run.heap.written:
        return None
    references = (it.location for it in reachable(run, [result], site) if isinstance(it, Ref))
    shares = any(not it.born for location in references for it in run.heap.ancestry(location))
    scheme = generalise(
        behind([*(it for it in run.draft.ops if not it.optional), *ops]), inputs, ops
    )
    summary = attrs.evolve(run.summary, shares=shares)
    return Helper(scheme, isinstance(result, Columns), summary) if scheme else None
