"""What is left when something is not followed: an expression that only the same code gives."""

import ast
from collections.abc import Iterator, Sequence

import attrs

from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.memory import Member, is_changeable
from unitsentinel.frontends.python.computation.values import (
    COLUMNAR,
    Content,
    Function,
    Items,
    Library,
    Record,
    Ref,
    Shape,
    Slot,
    Value,
)
from unitsentinel.frontends.python.fingerprints.changes import changes_of
from unitsentinel.frontends.python.fingerprints.digest import (
    Fingerprint,
    fingerprint_of_code,
)
from unitsentinel.frontends.python.fingerprints.text import bound_in, free_uses, numbered
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import parameters
from unitsentinel.ir.expressions import Expr, Form

VARYING = frozenset(
    """
    random rand randn randint rand_like randn_like randperm default_rng RandomState secrets urandom
    now utcnow today time time_ns perf_counter monotonic uuid1 uuid4 dropout shuffle input
    hash id rvs process_time thread_time perf_counter_ns monotonic_ns
    """.split()
)
"""The names of what gives another value on each run."""
_FORMS = {Shape.MATRIX: Form.ARRAY, Shape.VECTOR: Form.ARRAY, Shape.LIST: Form.SEQUENCE}


def frozen(frame: Frame, value: Value | Content, site: At) -> Expr:
    """Return any value as one expression."""
    match content := frame.view(value):
        case Expr():
            return content
        case Items():
            parts = [frozen(frame, it, site) for it in content.values]
            if content.shape is Shape.SET:
                parts.sort(key=lambda it: it.detail if it.known else ())
            return frame.make.call(content.shape.value, parts, site, form=Form.SEQUENCE)
        case Record():
            return _frozen_record(frame, content, site)
        case Library():
            return frame.make.call(content.name, (), site)
        case Scope():
            return unfollowed(frame, frame.reading.fingerprint(content.body()), (), site)
    return _frozen_function(frame, content, site)


def frozen_arguments(
    frame: Frame, arguments: Arguments, site: At
) -> tuple[list[Expr], dict[str, Expr]]:
    keywords = {key: frozen(frame, it, site) for key, it in arguments.keywords.items()}
    return [frozen(frame, it, site) for it in arguments.positional], keywords


def _frozen_record(frame: Frame, record: Record, site: At) -> Expr:
    make = frame.make
    if record.others and not (record.entries or record.kind or record.rows):
        return record.others
    parts = [frozen(frame, it, site) for it in record.entries.values()]
    if record.shape not in COLUMNAR:
        parts = [*map(make.held, parts)]
    if record.others:
        parts.append(record.others)
    if record.kind:
        parts.append(frozen(frame, Function(record.kind), site))
    detail = (record.shape.value, *record.entries)
    result = make.new("call", parts, site, detail, _FORMS.get(record.shape, Form.UNKNOWN))
    result.rows = record.rows
    return result


def _frozen_function(frame: Frame, function: Function, site: At) -> Expr:
    definition = function.definition
    given = [*function.bound, *(it for _, it in function.defaults or ())]
    outer = captured(frame, function)
    names = {name: f"#outer{at}" for at, name in enumerate(outer)}
    digest = (
        frame.reading.fingerprint(definition)
        if definition.owner
        else fingerprint_of_code(
            frame.reading.program, [definition.node], definition.scope.module, names
        )
    )
    parts = [frozen(frame, it, site) for it in (*given, *outer.values())]
    return unfollowed(frame, digest, parts, definition.site)


def captured(frame: Frame, function: Function) -> dict[str, Value]:
    """Return the variables that an inner function uses from around it."""
    if function.closure is None:
        return {}
    return _locals_used(attrs.evolve(frame, variables=function.closure), [function.definition.node])


def _locals_used(frame: Frame, code: Sequence[ast.AST]) -> dict[str, Value]:
    values = {names[0]: frame.local(names[0]) for names in free_uses(code)}
    return {
        name: it
        for name, it in values.items()
        if it is not None and not (isinstance(it, Function) and it.definition.node in code)
    }


def unfollowed(frame: Frame, code: Fingerprint, operands: Sequence[Expr], site: At) -> Expr:
    """Return what some code makes of its operands."""
    frame.reading.budget.spend(code.size)
    operation = "unfollowed" if VARYING.isdisjoint(code.called) else "varying"
    return frame.make.new(operation, [*map(frame.make.held, operands)], site, (code.digest,))


def part(frame: Frame, whole: Expr, name: str | int) -> Expr:
    """Return one of the results of a call, such as the new content of one of its arguments."""
    return frame.make.new("part", (whole,), whole.site, (name,))


def doubt(frame: Frame, site: At) -> Expr:
    """Return a value that may depend on anything. Only the same function gives the same one."""
    reading = frame.reading
    reading.doubts += 1
    return part(
        frame,
        unfollowed(frame, reading.fingerprint(reading.root), reading.inputs, site),
        reading.doubts,
    )


def change(frame: Frame, target: Expr | Ref, content: Content, site: At) -> None:
    """Change an object in place. Whatever may share its data is no longer known."""
    frame.memory.write(target, content)
    doubt_sharers(frame, target, site)


def doubt_sharers(frame: Frame, member: Member, site: At) -> None:
    memory = frame.memory
    for other in memory.sharers(member):
        frame.reading.budget.spend(1)
        if not isinstance(other, Slot):
            if other in memory.cells or isinstance(other, Expr):
                memory.write(other, doubt(frame, site))
        elif isinstance(table := memory.cells.get(other.holder), Record):
            entries = {**table.entries, other.key: doubt(frame, site)}
            memory.write(other.holder, attrs.evolve(table, entries=entries))


def doubt_columns(frame: Frame, table: Expr | Ref, site: At) -> None:
    """Note a change inside a table, which the columns that were read from it may show."""
    for slot in [*frame.memory.slots.get(table, ())] if isinstance(table, Ref) else ():
        doubt_sharers(frame, slot, site)


def reachable(frame: Frame, values: Sequence[Value]) -> Iterator[Value]:
    """Yield the values and all that they hold, once each."""
    pending, seen = list(values), set(values)
    for value in pending:
        frame.reading.budget.spend(1)
        yield value
        parts: Sequence[Value] = ()
        match content := frame.view(value):
            case Items():
                parts = content.values
            case Record() if content.shape not in COLUMNAR:
                parts = [*content.entries.values()]
            case Function():
                parts = [*content.bound, *captured(frame, content).values()]
        pending += [it for it in dict.fromkeys(parts) if it not in seen]
        seen.update(parts)


def touch(frame: Frame, values: Sequence[Value], cause: Expr, site: At) -> None:
    """Note that something which is not followed may have changed these values."""
    memory = frame.memory
    touched = [it for it in reachable(frame, values) if isinstance(it, Expr | Ref)]
    touched = [it for it in touched if is_changeable(it) and not memory.is_kept(it)]
    for value in touched:
        doubt_sharers(frame, value, site)
        doubt_columns(frame, value, site)
    for at, value in enumerate(touched):
        memory.write(value, part(frame, cause, at))
        memory.share(touched[0], value)


def sharing(frame: Frame, result: Expr, sources: Sequence[Value]) -> Expr:
    """Return a result that may be a view of its sources, or one of the things that they hold."""
    for source in reachable(frame, sources):
        if not frame.memory.is_kept(source):
            frame.memory.share(result, source)
        for slot in [*frame.memory.slots.get(source, ())] if isinstance(source, Ref) else ():
            frame.memory.share(result, slot)
    return result


def library_call(
    frame: Frame, name: str, arguments: Arguments, site: At, form: Form = Form.UNKNOWN
) -> Expr:
    """Return the result of a call that has no rule."""
    operands, keywords = frozen_arguments(frame, arguments, site)
    return frame.make.call(name, operands, site, keywords, form)


def after_call(
    frame: Frame, result: Expr, arguments: Arguments, site: At, changed: Sequence[Value] = ()
) -> None:
    """Note what a library's call may change: `changed`, and what its options and callbacks say."""
    options = arguments.keywords
    touched = [*changed, *(it for key, it in options.items() if key in ("out", "output"))]
    if any(key == "copy" or key.startswith("overwrite") for key in options):
        touched += arguments.positional[:1]
    for value in reachable(frame, arguments.values):
        content = frame.view(value)
        if isinstance(content, Items) and content.shape is Shape.ITERATOR:
            touched.append(value)
        elif isinstance(content, Function):
            definition = content.definition
            names = changes_of(definition.scope.module).changed_by(definition.node)
            touched += [it for name, it in captured(frame, content).items() if name in names]
            if names & {it.arg for it in parameters(definition.arguments)}:
                touched += arguments.values
    touch(frame, touched, result, site)


def unfollowed_call(frame: Frame, callee: Value, arguments: Arguments, site: At) -> Expr:
    """Return the result of a call that may do anything with its arguments."""
    given = Arguments([callee, *arguments.positional], arguments.keywords)
    result = library_call(frame, "()", given, site)
    touch(frame, given.values, result, site)
    return sharing(frame, result, given.values)


def unfollowed_code(frame: Frame, code: Sequence[ast.AST], site: At) -> Expr:
    """Return what stands for statements or an expression, and give their variables its parts."""
    module, used = frame.scope.module, _locals_used(frame, code)
    bound = bound_in(code)
    used |= {it: value for it in sorted(bound) if (value := frame.local(it)) is not None}
    names = {it: it for it in sorted({*used, *bound})} | numbered(code, {*used, *bound})
    ordered = sorted(used, key=names.__getitem__)
    operands = [frozen(frame, used[it], site) for it in ordered]
    digest = fingerprint_of_code(frame.reading.program, code, module, names)
    if any(isinstance(getattr(it, "value", None), ast.GeneratorExp) for it in code):
        operands.append(doubt(frame, site))  # It reads its variables only once it is used.
    roles = " ".join(names[it] for it in ordered)
    result = part(frame, unfollowed(frame, digest, operands, site), roles)
    values = [used[it] for it in ordered]
    changed = {it for node in code for it in changes_of(module).changed_by(node)}
    has_methods = any(_has_code(frame.view(it)) for it in reachable(frame, values))
    touch(frame, [used[it] for it in ordered if has_methods or it in changed], result, site)
    for name in bound:
        frame.set(name, sharing(frame, part(frame, result, names[name]), [result, *values]))
    return sharing(frame, result, values)


def _has_code(content: Content) -> bool:
    kind: Definition | None = content.kind if isinstance(content, Record) else None
    return isinstance(content, Function) or bool(kind and any(kind.inner.functions()))
