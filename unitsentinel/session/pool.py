"""Getting the records of tasks: from the cache, from other processes, or by doing them here."""

import collections
import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Self

from unitsentinel.base.budgets import Limits
from unitsentinel.base.errors import UnitSentinelError, quote
from unitsentinel.session.cache import Cache
from unitsentinel.session.packing import pack, unpack
from unitsentinel.session.tasks import Options, Record, Task
from unitsentinel.session.workers import Worker, cores
from unitsentinel.units.registry import Registry

BYTES_FOR_A_PROCESS = 150_000
"""With less source than this for each, starting another process takes longer than it saves."""
MOST_PROCESSES = 8


class Pool:
    def __init__(
        self,
        registry: Registry | None,
        limits: Limits,
        *,
        cache: bool | str | os.PathLike[str],
        jobs: int | None,
        progress: Callable[[int, int], object] | None,
    ) -> None:
        if jobs is not None and (type(jobs) is not int or jobs < 1):
            raise UnitSentinelError(f"jobs must be a whole number from 1, not {quote(jobs)}")
        if not isinstance(cache, bool | str | os.PathLike):
            raise UnitSentinelError(f"cache must be True, False or a folder, not {quote(cache)}")
        self.options = Options(registry, limits)
        self._cache = Cache.open(cache, self.options)
        self._jobs, self._progress = jobs or min(cores(), MOST_PROCESSES), progress
        self._done: dict[Task, Record] = {}
        self._total = 0
        self._workers: list[Worker] = []
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.kill()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join()
        for worker in self._workers:
            worker.close()
        if self._cache:
            self._cache.trim()

    def records(self, tasks: Sequence[Task]) -> dict[Task, Record]:
        """Return the record of each task, in order. Bad input raises for the first that has it."""
        self._total += len(tasks)
        for task in tasks:
            if self._cache and (record := self._cache.get(task)):
                self._done[task] = record
        self._share([it for it in tasks if it not in self._done])
        for task in tasks:
            if task not in self._done:
                self._do_here(task)
        return {it: self._done[it] for it in tasks}

    def _share(self, tasks: Sequence[Task]) -> None:
        """Do tasks side by side, the largest first. One that fails anywhere is left undone."""
        sizes = {it: _size(it) for it in tasks}
        wanted = min(self._jobs, len(tasks), sum(sizes.values()) // BYTES_FOR_A_PROCESS)
        with contextlib.suppress(OSError):
            while len(self._workers) < wanted - 1:
                self._workers.append(Worker())
        if not (self._workers and tasks[1:]):
            return
        queue = collections.deque(sorted(tasks, key=sizes.__getitem__, reverse=True))
        self._threads = [
            threading.Thread(target=self._feed, args=(it, queue)) for it in self._workers
        ]
        for thread in self._threads:
            thread.start()
        for task in _drained(queue):
            with contextlib.suppress(UnitSentinelError):
                self._do_here(task)
        for thread in self._threads:
            thread.join()

    def _feed(self, worker: Worker, queue: collections.deque[Task]) -> None:
        with contextlib.suppress(OSError):
            for task in _drained(queue) if worker.is_ready() else ():
                packed, answers = worker.ask(task, self.options)
                if packed and isinstance(record := unpack(packed), Record):
                    self._done[task] = record
                    if self._cache and answers is not None:
                        self._cache.put(task, answers, packed)

    def _do_here(self, task: Task) -> None:
        if self._progress:
            self._progress(len(self._done), self._total)
        self._done[task], answers = self._perform(task)
        if self._cache and answers is not None:
            # A record that cannot be packed is still right, and is only made again next time.
            with contextlib.suppress(TypeError, RecursionError):
                self._cache.put(task, answers, pack(self._done[task]))

    @functools.cached_property
    def _perform(self) -> Callable[[Task], tuple[Record, Mapping[str, str] | None]]:
        """The interpreter is imported late, as a run that the cache answers does not need it."""
        from unitsentinel.session.callees import Probes
        from unitsentinel.session.performing import perform

        return functools.partial(perform, options=self.options, probes=Probes())


def _drained(queue: collections.deque[Task]) -> Iterator[Task]:
    with contextlib.suppress(IndexError):
        while True:
            yield queue.popleft()


def _size(task: Task) -> int:
    try:
        return task.path.stat().st_size
    except (OSError, ValueError):
        return 0
