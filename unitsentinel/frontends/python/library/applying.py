"""Applying a rule to a call: what is checked before it, and what becomes of its result."""

import functools

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.snapshots import boxed
from unitsentinel.frontends.python.domain.values import (
    CONTENT,
    NONE,
    Columns,
    Ref,
    Value,
    is_inferred,
)
from unitsentinel.frontends.python.library import (
    changes,
    groups,
    labelled,
    leftovers,
    ranking,
    readers,
    stacking,
    traits,
)
from unitsentinel.frontends.python.library.call import Call, NotFollowedError, Rule
from unitsentinel.frontends.python.library.numeric_rules import RULES
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import operators, ranks
from unitsentinel.frontends.python.semantics.arrays import library_of
from unitsentinel.frontends.python.semantics.counts import require_count
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame
from unitsentinel.frontends.python.semantics.steps import is_expression
from unitsentinel.frontends.python.semantics.storing import export, write_array
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.quantity_objects import SELF_CONVERTING, is_object
from unitsentinel.ir.values import Op, Unknown

_LABELLED = ("pandas", "polars", "xarray")


def apply_structural(frame: Frame, rule: Rule, name: str, arguments: Arguments, site: At) -> Value:
    call = Call(frame, name, arguments, site, loads=False)
    _check_counts(call)
    result = _attempted(rule, call)
    call.skip_keywords(leftovers.CONTAINER_OPTIONS)
    return _finished(call, result, arguments)


def _attempted(rule: Rule, call: Call) -> Value:
    try:
        return rule(call)
    except NotFollowedError:
        return call.unknown()


def _finished(call: Call, result: Value, arguments: Arguments) -> Value:
    """A rule that gives up, or leaves an argument over, has not said what the call does."""
    has_given_up = call.has_given_up(result)
    if has_given_up or call.args or call.keywords:
        cause = result if isinstance(result, Unknown) and has_given_up else None
        return without_rule(call.frame, call.name, arguments, call.site, cause)
    return result


def apply_numeric(frame: Frame, rule: Rule, name: str, arguments: Arguments, site: At) -> Value:
    if name.rpartition(".")[2] in traits.OF_SEVERAL and arguments.args:
        data = ranks.as_array_of_one_column(frame.run, arguments.args[0], site)
        arguments = attrs.evolve(arguments, args=[data, *arguments.args[1:]])
    call = Call(frame, name, arguments, site, loads=True)
    if call.is_method and not traits.applies(name, call.library):
        return without_rule(frame, name, arguments, site)
    if not traits.keeps_quantities(name) and any(
        map(_has_object, (*call.args, *call.keywords.values()))
    ):
        return without_rule(frame, name, arguments, site)
    start, package = len(call.draft.ops), call.library
    if package == "numpy" and not call.is_method and traits.is_ufunc(name, rule):
        # The result is of the kind of its arguments, and they are matched by their labels.
        package = next(filter(_LABELLED.__contains__, map(library_of, call.args)), package)
        for other in call.args[1:]:
            operators.align(frame.run, call.args[0], other, site)
    if not call.is_method and package not in ("polars", "xarray", "builtins", "operator", "math"):
        library = package if package in traits.ARRAY_LIBRARIES else ""
        call.args = [labelled.converted(call, it, library) for it in call.args]
    _check_counts(call)
    ranking.check_entries(call)
    is_copy = traits.copies(call)
    wide = [it for it in call.args if isinstance(it, Columns)]
    data, *others = *call.args, *call.keywords.values(), NONE
    indexed = _keeping_index(rule) if frame.run.labels else rule
    result = _attempted(functools.partial(changes.with_effects, indexed), call)
    if "numeric_only" in call.keywords:
        result = leftovers.without_order(data, result)
    leftovers.skip_array_options(call, data, result)
    result = stacking.of_open_rank(result, wide)
    if call.may_move_columns and not isinstance(result, Ref):
        result = leftovers.without_columns(call, result)
    finished = _finished(call, result, arguments)
    leftovers.check_dropped(call, others, finished, start)
    if finished is result and leftovers.drops_code(call, others, result):
        return without_rule(frame, name, arguments, site)
    if finished is not result or isinstance(result, Ref):
        return finished
    _set_library(call, result, "numpy" if name in traits.GIVING_NUMPY else package, start)
    return _stored(call, rule, result, is_copy=is_copy)


def apply_labelled(frame: Frame, rule: Rule, name: str, arguments: Arguments, site: At) -> Value:
    """Apply a rule for polars or xarray, whose keywords are often the user's own names."""
    call = Call(frame, name, arguments, site, loads=True)
    given = (*call.args, *call.keywords.values())
    if any(map(_has_object, given)):
        return without_rule(frame, name, arguments, site)
    if call.args and not is_expression(call.args[0]):
        ranking.check_entries(call)
    result = _finished(call, _attempted(rule, call), arguments)
    if isinstance(result, Unknown) and any(map(readers.may_belie_headings, given)):
        return attrs.evolve(result, is_changed=True)
    if isinstance(result, Unknown | Ref) or (isinstance(result, Op) and result.scalar):
        return result
    return call.snapshot.shared(result, is_array=True)


def _has_object(value: Value) -> bool:
    parts = value.items.values() if isinstance(value, Columns) else ()
    return is_object(value) or any(map(_has_object, parts))


def _set_library(call: Call, result: Value, library: str, start: int) -> None:
    """The array that a function makes belongs to that function's library."""
    if library in traits.ARRAY_LIBRARIES or (library in _LABELLED and not call.is_method):
        for op in call.draft.ops[start:]:
            op.library = (
                op.library if op.library in SELF_CONVERTING and library == "numpy" else library
            )


def _stored(call: Call, rule: Rule, result: Value, *, is_copy: bool) -> Value:
    """Put the result on the heap. It may share memory with an argument unless it is a copy."""
    snapshot = call.snapshot
    makes_array = rule in traits.MAKING_ARRAYS
    is_single = call.name.startswith(traits.GIVING_NUMBERS) or not (
        makes_array or snapshot.has_array
    )
    if is_single and not isinstance(result, Columns):
        return result
    is_array = makes_array or (snapshot.is_array and rule in traits.KEEPING_ARRAYS)
    if is_copy:
        return boxed(call.heap, result, is_array=is_array)
    stored = snapshot.shared(result, is_array=is_array)
    if isinstance(stored, Ref) and isinstance(result, Op) and call.name in traits.CHANGING_LIBRARY:
        relabelled = call.draft.copy(result, call.site)
        relabelled.library = traits.CHANGING_LIBRARY[call.name]
        call.heap.refine(stored.location, CONTENT, relabelled)
    is_bare = call.name in traits.GIVING_NUMPY or not (call.is_method or call.library == "pandas")
    return export(call.run, stored, call.site) if is_bare else stored


def _check_counts(call: Call) -> None:
    places = traits.COUNTS.get(call.name) or traits.COUNTS.get(call.bare, slice(0))
    named = (it for key, it in call.keywords.items() if key in traits.COUNTING_KEYWORDS)
    for value in (*call.args[places], *(named if call.name not in traits.NAMING else ())):
        require_count(call.run, call.run.load(value, call.site), call.at(value))
        call.disregard(value)


def _keeping_index(rule: Rule) -> Rule:
    def indexed(call: Call) -> Value:
        receiver, renumbers = next(iter(call.args), NONE), "ignore_index" in call.keywords
        groups.align_arguments(call)
        has_axis = "axis" in call.keywords or bool(call.args[1:])
        return groups.with_index(call, receiver, rule(call), renumbers=renumbers, has_axis=has_axis)

    return indexed


def without_rule(
    frame: Frame, name: str, arguments: Arguments, site: At, cause: Unknown | None = None
) -> Unknown:
    """The result is unknown, and so is whatever the call seems to change in place."""
    run, bare = frame.run, name.rpartition(".")[2]
    if name in traits.RUNNING_TEXT:
        run.count(Unknown(Reason.UNMODELLED_STATEMENT, site))
    only_reads = traits.only_reads(name, run.heap.content((*arguments.args, NONE)[0], site))
    unknown = unmodelled_call(frame, arguments.values, site, cause, only_reads=only_reads)
    changed = [arguments.keywords.get("out")]
    for first in arguments.args[:1]:
        content = run.heap.content(first, site)
        is_own = name.startswith(".") and isinstance(content, Columns) and content.is_container
        if (
            is_own
            or "inplace" in arguments.keywords
            or bare.endswith("_")
            or bare in traits.CHANGING_FIRST
        ):
            changed.append(first)
    if name.startswith("numpy.") and bare in RULES and arguments.args[1:]:
        changed.append(arguments.args[-1])  # It may be a positional `out`.
    for value in changed:
        if isinstance(value, Ref) and not is_inferred(content := run.heap.content(value, site)):
            if isinstance(content, Columns) and content.is_container:
                run.heap.write(value.location, CONTENT, unknown, site)
            else:
                write_array(run, value, unknown, site)
    return unknown
