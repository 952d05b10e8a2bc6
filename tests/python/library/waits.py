"""The functions that take a length of time, by the names that the checker has for them."""

import select
from dataclasses import dataclass

from tests.python.library.families import found

_CLASSES = {
    "threading.Lock": "_thread.LockType",
    "threading.RLock": "threading._PyRLock",
    "threading.Condition().acquire": "threading._PyRLock.acquire",
    "multiprocessing.Pool": "multiprocessing.pool.Pool",
    "multiprocessing.Queue": "multiprocessing.queues.Queue",
    **{
        f"multiprocessing.{it}": f"multiprocessing.synchronize.{it}"
        for it in ("Event", "Condition")
    },
    **{
        f"multiprocessing.{it}": "_multiprocessing.SemLock" for it in ("Lock", "RLock", "Semaphore")
    },
    "multiprocessing.Barrier": "multiprocessing.synchronize.Barrier",
}
"""Where the real function is, for a name that is only a factory."""


def real(name):
    holder, _, method = name.partition("().")
    if holder == "select.poll" and hasattr(select, "poll"):
        return select.poll().poll
    dotted = _CLASSES.get(name) if method else name
    return found(dotted or f"{_CLASSES.get(holder, holder)}.{method}")


@dataclass(frozen=True)
class Wait:
    name: str
    parameter: str
    first: tuple[str, ...]
    """The arguments that it needs before the time."""
    last: str
    maker: str
    """For a method: what makes its object, if that is not its class with no arguments."""
    unit: str
    passes_to: str
    """The function whose docstring names the parameter, if this one passes it on by keyword."""


def _waits(names, parameter="timeout", *first, last="", maker="", unit="s", passes_to=""):
    return [Wait(it, parameter, first, last, maker, unit, passes_to) for it in names.split()]


def _each(home, names):
    return " ".join(f"{home}.{it}" for it in names.split())


_WAITING = "Event().wait Condition().wait Barrier().wait"
_LOCKING = "Lock().acquire RLock().acquire Semaphore().acquire"
_VERBS = "get options head post put patch delete request"
_LOOP, _SCHEDULER = "asyncio.AbstractEventLoop()", "sched.scheduler()"
_POOL = "multiprocessing.pool.ThreadPool()"
WAITS = [
    *_waits("time.sleep", "seconds"),
    *_waits(_each("threading", f"{_WAITING} {_LOCKING} Condition().acquire Thread().join")),
    *_waits(_each("multiprocessing", f"{_WAITING} {_LOCKING} Process().join")),
    *_waits("threading.Barrier multiprocessing.Barrier", "timeout", "2"),
    *_waits(
        "threading.Condition().wait_for multiprocessing.Condition().wait_for", "timeout", "int"
    ),
    *_waits("threading.Timer", "interval", last=", function=print"),
    *_waits("queue.Queue().get multiprocessing.Queue().get"),
    *_waits("queue.Queue().put multiprocessing.Queue().put", "timeout", "1"),
    *_waits("multiprocessing.connection.wait", "timeout", "[]"),
    *_waits("multiprocessing.connection.Connection().poll"),
    *_waits(_each("multiprocessing.pool.AsyncResult()", "get wait")),
    *_waits(
        _each("multiprocessing.pool.AsyncResult()", "get wait"), maker=f"{_POOL}.apply_async(int)"
    ),
    *_waits(_each("concurrent.futures.Future()", "result exception")),
    *_waits(
        _each("concurrent.futures.Future()", "result exception"),
        maker="concurrent.futures.ThreadPoolExecutor().submit(int)",
    ),
    *_waits("concurrent.futures.Executor().map", "timeout", "abs", "[1]"),
    *_waits("concurrent.futures.wait concurrent.futures.as_completed", "timeout", "[]"),
    *_waits("asyncio.wait asyncio.as_completed", "timeout", "[]"),
    *_waits("asyncio.wait_for", "timeout", "asyncio.sleep(1)"),
    *_waits("asyncio.sleep asyncio.timeout", "delay"),
    *_waits("asyncio.timeout_at", "when"),
    *_waits("asyncio.Timeout().reschedule", "when", maker="asyncio.timeout(None)"),
    *_waits(f"{_LOOP}.call_later", "delay", last=", callback=print"),
    *_waits(
        f"{_LOOP}.call_at", "when", last=", callback=print", maker="asyncio.get_running_loop()"
    ),
    *_waits(f"{_SCHEDULER}.enter", "delay", last=", priority=1, action=print", maker=_SCHEDULER),
    *_waits(f"{_SCHEDULER}.enterabs", "time", last=", priority=1, action=print", maker=_SCHEDULER),
    *_waits(_each("subprocess", "run call check_output"), "timeout", "['true']"),
    *_waits("subprocess.check_call", "timeout", "['true']", passes_to="subprocess.call"),
    *_waits(_each("subprocess.Popen()", "wait communicate")),
    *_waits("socket.socket().settimeout socket.setdefaulttimeout"),
    *_waits("socket.create_connection urllib.request.urlopen", "timeout", "'host'"),
    *_waits("http.client.HTTPConnection", "timeout", "'host'"),
    *_waits(
        "http.client.HTTPSConnection", "timeout", "'host'", passes_to="socket.create_connection"
    ),
    *_waits("select.poll().poll", unit="ms"),
    *_waits("select.select", "timeout", "[]", "[]", "[]"),
    *_waits("select.epoll().poll selectors.BaseSelector().select"),
    *_waits("signal.alarm", "seconds"),
    *_waits("signal.setitimer", "seconds", "signal.ITIMER_REAL"),
    *_waits("signal.setitimer", "interval", "signal.ITIMER_REAL", "1"),
    *_waits("signal.sigtimedwait", "timeout", "[]"),
    *_waits(_each("requests", _VERBS), "timeout", "'url'", passes_to="requests.request"),
    *_waits(
        _each("requests.Session()", f"{_VERBS.removesuffix(' request')} send"),
        "timeout",
        "'url'",
        passes_to="requests.Session.request",
    ),
    *_waits("requests.Session().request", "timeout", "'GET'", "'url'"),
]
