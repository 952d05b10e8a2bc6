"""Threads, pools and timers. These would wait or start processes, so no test runs them."""

import asyncio
import multiprocessing
import operator
import queue
import sched
import subprocess
import threading
import time
import timeit
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Annotated

import numpy as np
import requests


def quantity(unit):
    """Return the type of a number in this unit."""
    return Annotated[float, unit]


M = quantity("m")
Km = quantity("km")
S = quantity("s")
Ms = quantity("ms")


def ok_half(x: M) -> M:
    return x / 2


def grow(x):
    x *= 1000


def ok_counts_are_bare_numbers(attempt: int, x: M) -> M:
    time.sleep(2**attempt)
    subprocess.run(["true"], timeout=attempt, check=True)
    return x


def ok_futures(xs: list[M]) -> list[M]:
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(ok_half, x) for x in xs]
        return [it.result(timeout=3) for it in as_completed(futures)]


def bad_future(x: M, pool: ThreadPoolExecutor) -> Km:
    return pool.submit(ok_half, x).result()  # error: [scale]


def bad_mapped(xs: list[Km]):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(ok_half, xs))  # error: [scale]


def ok_starred(xs: list[M], ts: list[S]) -> list[quantity("m/s")]:
    with multiprocessing.Pool() as pool:
        return pool.starmap(operator.truediv, zip(xs, ts, strict=True))


def bad_process(x: Km):
    multiprocessing.Process(target=ok_half, kwargs={"x": x}).start()  # error: [scale]


def unk_changed_in_another_process(x: Annotated[np.ndarray, "km"]) -> Annotated[np.ndarray, "m"]:
    copy = x.copy()
    with multiprocessing.Pool() as pool:
        pool.map(grow, [copy])  # unknown: [unmodelled-statement]
    return copy


def unk_bound_again_before_it_runs(x: M):
    threading.Timer(1, lambda: ok_half(x)).start()  # unknown: [unmodelled-statement]
    x = x * x


def unk_changed_while_it_runs(x: M, t: S):
    clock, box = sched.scheduler(time.time, time.sleep), [x]
    clock.enter(1, 1, lambda: box[0] + x)  # unknown: [unmodelled-statement]
    box[0] = t
    clock.run()
    box[0] = x


def ok_threads(xs: list[M]) -> list[M]:
    halves = []
    threads = [threading.Thread(target=lambda it: halves.append(it / 2), args=(x,)) for x in xs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return halves


class Worker(threading.Thread):
    def __init__(self):
        super().__init__()
        self.stopping, self.jobs = threading.Event(), queue.Queue()
        self.session = requests.Session()

    def bad_field(self, t: Ms):
        self.stopping.wait(t)  # error: [scale]

    def bad_inherited(self, t: Ms):
        self.join(t)  # error: [scale]

    def bad_queue(self, t: Ms):
        self.jobs.get(timeout=t)  # error: [scale]

    def bad_pair_of_timeouts(self, url: str, t: Ms):
        self.session.get(url, timeout=(1, t))  # error: [scale]


def bad_without_an_event(t: Ms, event: threading.Event | None = None):
    if event is None:
        time.sleep(t)  # error: [scale]


def unk_any_object(page, t: S):
    page.wait(timeout=t)  # unknown: [unmodelled-call]


def unk_sent(url: str, x: M, t: S):
    requests.get(url, params={"x": x}, timeout=t)  # unknown: [unmodelled-call]


async def ok_same(x: M) -> M:
    return x


async def ok_awaited(x: M, t: S) -> M:
    a, b = await asyncio.gather(ok_same(x), asyncio.to_thread(ok_half, x))
    c = await asyncio.get_running_loop().run_in_executor(None, ok_half, x)
    return a + b + c + await asyncio.wait_for(asyncio.shield(ok_same(x)), t)


def bad_run(x: M) -> Km:
    return asyncio.run(ok_same(x))  # error: [scale]


def bad_callback(x: Km, loop: asyncio.AbstractEventLoop):
    loop.call_soon(ok_half, x)  # error: [scale]


def ok_timed() -> S:
    return min(timeit.repeat("1")) + timeit.timeit(lambda: 1, number=3) + timeit.default_timer()


def unk_timed_by_another_clock() -> S:
    return timeit.timeit("1", timer=time.time_ns)  # unknown: [unsupported-operation]


def unk_scheduled_by_another_clock(t: S):
    sched.scheduler(time.time_ns).enter(t, 1, print)  # unknown: [unmodelled-call]
