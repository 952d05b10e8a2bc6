"""Rules for threads, pools, timers and asyncio, which call the user's function."""

from collections.abc import Mapping, Sequence

from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Columns,
    Value,
    record,
    sequence,
    some,
)
from unitsentinel.frontends.python.library import iterators
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.times import take_seconds
from unitsentinel.frontends.python.modules.project import INSTANCE
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.shipped import instance_name
from unitsentinel.frontends.python.semantics.deferred import defer, follow_deferred
from unitsentinel.frontends.python.semantics.iteration import element, listed, spread
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call

_FUTURE = "<future>"
"""The one field of the record that stands for a future, so that futures join as their results."""
_CLOCKS = tuple(External(f"time.{it}") for it in ("time", "monotonic", "perf_counter"))


def is_future(value: Value) -> bool:
    return isinstance(value, Columns) and value.names == (_FUTURE,)


def _future(result: Value) -> Value:
    return record({_FUTURE: result})


def _later(
    call: Call, function: Value, args: Sequence[Value], keywords: Mapping[str, Value] | None = None
) -> Value:
    return defer(call.run, lambda: call.invoke(function, args, keywords), call.site)


def _unpacked(call: Call, function: Value, args: Value | None, keywords: Value | None) -> Value:
    """Follow `function(*args, **keywords)`."""
    placed = spread(call.frame, args, call.site) if args else []
    named = call.heap.content(keywords or Columns(Layout.NAMED, {}), call.site)
    if placed is None or not (
        isinstance(named, Columns)
        and named.layout is Layout.NAMED
        and named.positions is not None
        and not named.is_rough
    ):
        return unmodelled_call(call.frame, [function, args or NONE, keywords or NONE], call.site)
    words = {str(key): it for key, it in named.items.items()}
    return call.invoke(function, placed, words)


def _packed(call: Call, function: Value | None, *names: str) -> Value:
    """Take the tuple and the dict of a function's arguments, and defer the call."""
    args, keywords = map(call.take, names)
    if function is None:
        return NONE
    return defer(call.run, lambda: _unpacked(call, function, args, keywords), call.site)


def thread(call: Call) -> Value:
    """Follow `Thread` and `Process`."""
    _, target, _ = call.take("group"), call.take("target"), call.take("name")
    _packed(call, target, "args", "kwargs")
    call.option("daemon")
    return External(instance_name(call.name) or call.name)


def timer(call: Call) -> Value:
    take_seconds(call, "interval")
    _packed(call, call.take("function"), "args", "kwargs")
    return External(instance_name(call.name) or call.name)


def started(call: Call) -> Value:
    follow_deferred(call.run)
    return NONE


def scheduler(call: Call) -> Value:
    """Its delays are in the unit of its clock, so only a clock in seconds is followed."""
    clock, _ = call.take("timefunc"), call.take("delayfunc")
    return External(call.name + INSTANCE) if clock in (None, *_CLOCKS) else call.unknown()


def scheduled(call: Call) -> Value:
    take_seconds(call, "delay" if call.bare == "enter" else "time")
    call.take("priority")
    _packed(call, call.take("action"), "argument", "kwargs")
    return call.opaque()


def callback(*delays: str) -> Rule:
    """Return the rule for an event loop's `call_soon`, or for one that takes a time first."""

    def rule(call: Call) -> Value:
        for name in delays:
            take_seconds(call, name)
        _later(call, call.first("callback"), call.rest())
        return call.opaque()

    return rule


def submitted(call: Call) -> Value:
    return _future(_later(call, call.first(), call.rest(), call.all_keywords()))


def in_thread(call: Call) -> Value:
    """Follow `to_thread` and `run_in_executor`. An awaitable stands for its result."""
    if call.bare == "run_in_executor":
        call.take("executor")
    function, args, keywords = call.first("func"), call.rest(), call.all_keywords()
    if call.run.awaits:
        return call.invoke(function, args, keywords)
    return _later(call, function, args, keywords)


def applied(call: Call) -> Value:
    result = _packed(call, call.first("func"), "args", "kwds")
    return _future(result) if call.bare.endswith("_async") else result


def mapped(call: Call) -> Value:
    """Follow an executor's `map`, and a pool's `map`, `imap`, `starmap` and their like."""
    function = call.first("fn", "func")
    if call.library == "concurrent":
        given = call.rest()
        take_seconds(call, "timeout")
    else:
        given = [call.first("iterable")]
    call.take("chunksize")

    def each() -> Value:
        if not call.bare.startswith("starmap"):
            return iterators.map_over(call, function, given)
        return iterators.map_over(call, External(STARRED), given, function)

    results = defer(call.run, each, call.site)
    if call.bare == "imap_unordered":
        results = some(call.table.element(results, call.site))
    results = call.heap.allocate(results)
    return _future(results) if call.bare.endswith("_async") else results


STARRED = "<starred>"
"""A function that calls its first argument with the entries of its second."""


def starred(call: Call) -> Value:
    return _unpacked(call, call.first(), call.first(), None)


def outcome(call: Call) -> Value:
    """Follow a method of a future that waits for it."""
    future = call.first()
    take_seconds(call, "timeout")
    assert isinstance(future, Columns)
    return future.items[0] if call.bare in ("result", "get") else call.opaque()


def completed(call: Call) -> Value:
    """Follow `as_completed` and `wait`, which give the futures back in any order."""
    entry = element(call.frame, call.first("fs"), call.site)
    take_seconds(call, "timeout")
    if call.bare == "as_completed":
        return some(entry)
    call.take("return_when")
    return record({it: call.heap.allocate(some(entry)) for it in ("done", "not_done")})


def tasks_done(call: Call) -> Value:
    """Follow `asyncio.wait`, whose tasks are not followed further."""
    listed(call.frame, call.first("fs"), call.site)
    take_seconds(call, "timeout")
    call.option("return_when")
    return call.opaque()


def awaited(call: Call) -> Value:
    """Follow `wait_for`, `run` and their like. A coroutine is followed where it is called."""
    result = call.first("fut", "main", "arg", "future")
    if call.bare == "wait_for":
        take_seconds(call, "timeout")
    call.option("debug")
    return result


def gathered(call: Call) -> Value:
    return call.heap.allocate(sequence(call.rest()))
