"""Calling a function of which only a description is read: a stub, or an installed package's.

Its body is not followed, so its result is an assumption. A parameter with no unit could want any.
"""

from unitsentinel.diagnostics import messages
from unitsentinel.frontends.python.declarations.outlines import outline, takes_instance
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    UNANNOTATED,
    Inferred,
    Pattern,
    Shaped,
    Spec,
    has_pattern,
    has_unit,
    is_complete,
)
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.values import NONE, Columns, Value
from unitsentinel.frontends.python.modules.project import INSTANCE
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import positional
from unitsentinel.frontends.python.semantics.contracts import check_against
from unitsentinel.frontends.python.semantics.declared import assume
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, Run, no_rule
from unitsentinel.frontends.python.semantics.patterns import Variables
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.values import Number, Op


def call_described(
    frame: Frame, name: str, callee: Definition, arguments: Arguments, site: At
) -> Value:
    """Call a function, a method or a class by its dotted name."""
    run, declarations = frame.run, frame.run.interpreter.declarations
    specs = declarations.described_signature(callee)
    names = _positions(callee, is_bound=name.rpartition(".")[0].endswith(INSTANCE))
    given: list[tuple[str, int | str, Value]] = [
        (names[at] if at < len(names) else "", at, it) for at, it in enumerate(arguments.args)
    ]
    given += [(key, key, it) for key, it in arguments.keywords.items()]
    variables, undeclared = Variables(run.draft, site), []
    for parameter, key, value in given:
        spec = specs.get(parameter, UNANNOTATED)
        where = frame.at(node) if (node := arguments.nodes.get(key)) else site
        if has_unit(spec):
            check_against(frame, run.load(value, site), spec, f"{callee.name}({parameter})", where)
        if isinstance(spec, Inferred) and spec.pattern:
            _match(run, variables, spec.pattern, run.load(value, site), where)
        elif not (has_unit(spec) and is_complete(spec)):
            undeclared.append(value)
    unknown = unmodelled_call(frame, undeclared, site)
    run.lend(arguments.values, site)
    if callee.is_class:
        return External(name + INSTANCE)
    result = specs.get("return", UNANNOTATED)
    if not (has_unit(result) or has_pattern(result)):
        return unknown
    return run.lasting(_result(run, variables, result, callee, site), site, is_sure=False)


def _positions(callee: Definition, *, is_bound: bool) -> list[str]:
    """Return the names of the parameters that the positional arguments go to."""
    if callee.is_class:
        shape = outline(callee)
        constructor = shape.constructor
        return _positions(constructor, is_bound=True) if constructor else shape.positional
    has_receiver = "builtins.classmethod" in callee.decorators or (
        is_bound and takes_instance(callee)
    )
    return [it.arg for it in positional(callee.arguments)][has_receiver:]


def _match(run: Run, variables: Variables, pattern: Pattern, value: Value, site: At) -> None:
    if value is not NONE:
        given = operand(run.table.flat(value, site), site)
        variables.match(
            pattern, run.draft.term(given, site) if isinstance(given, Number) else given, site
        )


def _result(run: Run, variables: Variables, spec: Spec, callee: Definition, site: At) -> Value:
    if isinstance(spec, Shaped) and has_pattern(spec):
        items = {key: _result(run, variables, it, callee, site) for key, it in spec.items.items()}
        is_open = REST not in items and any(isinstance(it, str) for it in items)
        return run.heap.allocate(Columns(spec.layout, items, is_open=is_open))
    why = messages.DESCRIBED_IN(path=callee.source.path.rpartition("site-packages/")[2])
    if isinstance(spec, Inferred) and spec.pattern:
        claim = messages.BECAUSE(claim=messages.HAS_SIGNATURE(name=callee.name), reason=why)
        run.draft.assumed(run.draft.one, claim, site)
        value = variables.value(spec.pattern)
        value = run.draft.copy(value, site) if isinstance(value, Op) else value
        return value if spec.scalar else run.heap.allocate(value)
    if not has_unit(spec):
        return no_rule(site)
    return assume(run, NONE, spec, f"{callee.name}()", site, why)
