"""Rules for the built-in functions that iterate, and for `itertools` and `functools`."""

import functools
from collections.abc import Callable, Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    NONE,
    Choice,
    Columns,
    Instance,
    Lazy,
    Ref,
    Text,
    Value,
    has_layout,
    integer,
    sequence,
    some,
)
from unitsentinel.frontends.python.library import containers
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.semantics import combining
from unitsentinel.frontends.python.semantics.arithmetic import operated
from unitsentinel.frontends.python.semantics.arrays import count
from unitsentinel.frontends.python.semantics.branches import maybe
from unitsentinel.frontends.python.semantics.classes import call_special
from unitsentinel.frontends.python.semantics.counts import require_count, require_plain_length
from unitsentinel.frontends.python.semantics.iteration import (
    by_position,
    element,
    iterated,
    listed,
    spread,
)
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.numbers import total_of
from unitsentinel.ir.quantity_objects import is_object
from unitsentinel.ir.values import Number, Op, Unknown


def lazily(rule: Rule) -> Rule:
    """The result is an iterator, so the rule is applied when it is consumed."""

    def deferred(call: Call) -> Value:
        args, keywords = call.rest(), call.all_keywords()
        is_passive = all(
            isinstance(it, Ref | Columns | Number | Op) or getattr(it, "is_passive", False)
            for it in args
        )
        sources = tuple(source for it in args for source in getattr(it, "sources", (it,)))

        def produce() -> Value:
            call.args, call.keywords = list(args), dict(keywords)
            entries = rule(call)
            is_read = not call.args and call.keywords.keys() <= {"strict"}
            return entries if is_read else some(unmodelled_call(call.frame, args, call.site))

        return Lazy(produce, call.heap.variables(), sources if is_passive else ())

    return deferred


def _listed(call: Call, value: Value) -> Columns:
    return listed(call.frame, value, call.site)


def _any(call: Call, value: Value) -> Value:
    return element(call.frame, value, call.site)


def same_entries(call: Call) -> Value:
    """Follow `iter` and `tqdm`."""
    source = call.first("iterable")
    call.all_keywords()
    if has_layout(call.heap.content(source, call.site), Layout.LAST):
        return some(_any(call, source))
    return _listed(call, source)


def some_entries(call: Call) -> Value:
    """Follow `cycle` and `random.sample`: some of the entries, in some order."""
    entry = _any(call, call.first())
    call.skip()
    return some(entry)


def sliced(call: Call) -> Value:
    """Follow `islice`, which takes entries by their positions."""
    source, bounds = iterated(call.frame, call.first(), call.site), call.rest()
    ends = [integer(it) for it in bounds]
    is_known = all(it is NONE or integer(it) is not None for it in bounds) and 0 not in ends[2:]
    if is_known and 0 < len(ends) <= 3 and (known := call.entries(source)) is not None:
        return sequence(known[slice(*ends)])
    if bounds[2:]:
        return some(by_position(call.frame, source, call.site))
    entry = _any(call, source)
    call.heap.merges.doubt_joins(entry, Unknown(Reason.PICKED_ENTRY, call.site))
    return some(entry)


def filtered(call: Call) -> Value:
    test, entry = call.take(), _any(call, call.first())
    if test is not None:
        maybe(call.run, lambda: call.invoke(test, [entry]), call.site)
    return some(entry)


def ordered(call: Call) -> Value:
    """Follow `sorted`, and heapq's `nlargest` and `nsmallest`."""
    if call.bare != "sorted":
        require_count(call.run, call.run.load(call.first("n"), call.site), call.site)
    source = iterated(call.frame, call.first(), call.site)
    known = call.entries(source) if call.bare == "sorted" and not call.keywords else None
    names = {_leading_text(it) for it in known or ()}
    if (
        known
        and "" not in names
        and (len(names) == len(known) or all(isinstance(it, Text) for it in known))
    ):
        return call.heap.allocate(sequence(sorted(known, key=_leading_text)))
    entry = _any(call, source)
    containers.ranked(call, entry, call.option("key"))
    return call.heap.allocate(some(entry))


def _leading_text(entry: Value) -> str:
    """Return the known text that an entry is, or that a tuple starts with."""
    first = (entry.positions or [entry])[0] if isinstance(entry, Columns) else entry
    return first.value or "" if isinstance(first, Text) else ""


def reverse(call: Call) -> Value:
    source = call.first()
    if (own := call_special(call.frame, source, "__reversed__", [], call.site)) is not None:
        return _listed(call, own)
    if isinstance(source, Instance) and not outline(source.kind).is_tuple:
        # Python then counts down through `__getitem__`, whatever `__iter__` does.
        entry = call_special(call.frame, source, "__getitem__", [call.plain()], call.site)
        return some(entry or unmodelled_call(call.frame, [source], call.site))
    entries = _listed(call, source)
    return sequence(reversed(entries.positions)) if entries.positions else entries


def following(call: Call) -> Value:
    """Follow `next` and `random.choice`."""
    source = iterated(call.frame, call.first(), call.site)
    if call.bare == "next" and (known := call.entries(source)):
        entry = call.heap.join(known, call.site, Unknown(Reason.SOME_ENTRIES, call.site))
    else:
        entry = _any(call, source)
    return call.run.join([entry, *call.rest()], call.site)


def _zipped(call: Call, given: Sequence[Value]) -> Columns:
    # Several sources may be one iterator, and each then gets only some of its entries.
    shared = {it: None for it in given if isinstance(it, Lazy) and given.count(it) > 1}
    for iterator in shared:
        iterated(call.frame, iterator, call.site)
    sources = [iterated(call.frame, it, call.site) for it in given]
    columns = [call.entries(it) for it in sources]
    sizes = {len(it) for it in columns if it is not None}
    for at, source in enumerate(sources):
        # Beside a list of its width, an array with columns is one row.
        if (
            columns[at] is None
            and (row := spread(call.frame, source, call.site))
            and sizes == {len(row)}
        ):
            columns[at] = row
    known = [it for it in columns if it is not None]
    if len(known) < len(columns):
        takers = (by_position if it in shared else element for it in given)
        return some(
            sequence(
                take(call.frame, it, call.site) for take, it in zip(takers, sources, strict=True)
            )
        )
    return sequence(map(sequence, zip(*known, strict=False)))


def zipped(call: Call) -> Value:
    return _zipped(call, call.rest())


def pairwise(call: Call) -> Value:
    entry = _any(call, call.first())
    return some(sequence([entry, call.heap.one_of(entry)]))


def product(call: Call) -> Value:
    return some(sequence([_any(call, it) for it in call.rest()]))


def numbered(call: Call) -> Value:
    entries, start = _listed(call, call.first()), call.take("start") or Number(0.0)
    require_count(call.run, call.run.load(start, call.site), call.site)
    if entries.positions is None or (first := integer(start)) is None:
        return some(sequence([count(call.run, call.site), call.table.element(entries, call.site)]))
    return sequence(
        sequence([Number.of(float(at), call.site), it])
        for at, it in enumerate(entries.positions, first)
    )


def mapped(call: Call) -> Value:
    return map_over(call, call.first(), call.rest())


def map_over(call: Call, function: Value, sources: Sequence[Value], *bound: Value) -> Value:
    """Return the results of a function for each row of the sources, which follows `bound`."""
    journal = call.heap.journal
    mark, rows = journal.mark(), _zipped(call, sources)
    if rows.positions is not None:
        return rows.map(lambda row: call.invoke(function, [*bound, *(call.entries(row) or ())]))
    journal.undo(mark)

    def step(_: Value) -> Value:
        # A generator runs again for each call, and may make a new array each time.
        row = call.heap.one_of(call.table.element(_zipped(call, sources), call.site))
        return call.invoke(function, [*bound, *(call.entries(row) or ())])

    return some(_repeatedly(call, step, BOTTOM))


def _repeatedly(call: Call, step: Callable[[Value], Value], start: Value) -> Value:
    """Follow a function that is called any number of times, each time on its last result."""
    return call.run.interpreter.iterate(call.frame, step, start, call.site)


def chained(call: Call) -> Value:
    sources = _listed(call, call.first()) if call.bare == "from_iterable" else sequence(call.rest())
    whole = combining.concatenated(
        call.run, [_listed(call, it) for it in sources.items.values()], call.site
    )
    return whole if sources.positions is not None else some(call.table.element(whole, call.site))


def folded(call: Call) -> Value:
    """Follow `reduce`. Over any number of entries, each step must keep the unit."""
    function, source, start = call.first(), _listed(call, call.first()), call.rest()
    terms = [*start, *source.items.values()]
    if source.positions is not None and terms:
        return functools.reduce(lambda *pair: call.invoke(function, pair), terms)
    first = start[0] if start else _any(call, source)
    return _repeatedly(
        call, lambda total: call.invoke(function, [total, _any(call, source)]), first
    )


def running_total(call: Call) -> Value:
    return some(call.apply("sum", [call.run.load(_any(call, call.first()), call.site)]))


def length(call: Call) -> Value:
    value = call.first()
    require_plain_length(call.frame, call.node_of(value), value, call.site)
    content = call.heap.content(value, call.site)
    if (
        isinstance(content, Columns)
        and content.layout is Layout.SEQUENCE
        and content.positions is not None
    ):
        return Number.of(float(len(content.items)), call.site)
    return count(call.run, call.site)


def extreme(operation: str) -> Rule:
    """Follow the built-in `max` or `min`, which give one of the objects that they are given."""

    def rule(call: Call) -> Value:
        values, key, default = call.rest(), call.option("key"), call.option("default")
        if len(values) == 1:
            source = iterated(call.frame, values[0], call.site)
            values = call.entries(source) or [_any(call, source)]
        loaded = [call.snapshot.load(it) for it in (*values, *filter(None, [default]))]
        are_numbers = all(isinstance(it, Op | Number | Unknown) for it in loaded)
        if key is None and are_numbers and not any(map(is_object, loaded)):
            site = call.at(*values)
            result = call.table.apply(operation, loaded, site)
            is_same = any(isinstance(it, Ref) and it.location.is_array for it in values)
            return call.run.join(values, site) if is_same else result
        entry = call.table.merged(values, call.site)
        containers.ranked(call, entry, key)
        return call.run.join([entry, default or BOTTOM], call.site)

    return rule


def total(call: Call) -> Value:
    """Follow the built-in `sum`, of numbers, arrays, lists or objects."""
    source, start = iterated(call.frame, call.first(), call.site), call.take("start")

    def added(left: Value, right: Value) -> Value:
        return operated(call.frame, "add", left, right, call.at(left, right))

    if terms := call.entries(source):
        result = functools.reduce(added, terms)
        if not terms[1:] and isinstance(result, Ref):
            result = containers.copied(call, result, None)
        return result if start is None else added(start, result)
    entry = _any(call, source)
    if isinstance(entry, Instance | Choice) or has_layout(
        call.heap.content(entry, call.site), Layout.SEQUENCE
    ):
        return _repeatedly(call, lambda so_far: added(so_far, entry), start or Number(0.0))
    result = call.apply("sum", [call.snapshot.load(entry)])
    result = total_of(result) if isinstance(result, Number) else result
    result = call.snapshot.fresh(result, is_array=False)
    return result if start is None else added(start, result)
