"""The IPython extension, which checks each cell after it has run and shows what it finds."""

import importlib
import sys
from collections.abc import Callable, Sequence
from typing import Protocol

from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.frontends.python.cells import Cells
from unitsentinel.frontends.python.kernel.history import WATCHED, History
from unitsentinel.frontends.python.kernel.objects import may_hold_numbers
from unitsentinel.frontends.python.kernel.shell import (
    SOMEWHERE,
    Input,
    Shell,
    inputs_of,
    stop_of,
    variables_of,
)
from unitsentinel.report import html, terminal
from unitsentinel.report.text import visible
from unitsentinel.units.settings import project_registry

_MAGIC = "units"


class _Request(Protocol):
    raw_cell: str
    store_history: bool
    silent: bool


class _Execution(Protocol):
    info: _Request
    execution_count: int | None
    error_before_exec: BaseException | None
    error_in_exec: BaseException | None


class _Watcher:
    def __init__(self, shell: Shell) -> None:
        self._shell, self._registry = shell, project_registry(None)
        self._history, self._cells = History(), Cells(self._registry)
        self._running: list[_Request] = []
        """The cell that is running, and then any that it runs in turn, as `%%capture` does."""
        self._has_failed_inside = False
        self._earlier = [it for it in inputs_of(shell) if not it.is_running]
        """The cells from before it was loaded, which are followed in silence with the next."""
        self._callbacks: dict[str, Callable[..., None]] = {
            "pre_run_cell": self._before,
            "post_run_cell": self._after,
        }

    def start(self) -> None:
        shell = self._shell
        WATCHED[id(shell.user_global_ns)] = self._history
        for event, callback in self._callbacks.items():
            shell.events.register(event, callback)
        shell.register_magic_function(self.units, "line", _MAGIC)

    def stop(self) -> None:
        shell = self._shell
        for event, callback in self._callbacks.items():
            shell.events.unregister(event, callback)
        shell.magics_manager.magics["line"].pop(_MAGIC, None)
        del WATCHED[id(shell.user_global_ns)]

    def _before(self, request: _Request) -> None:
        self._running.append(request)
        if len(self._running) == 1:
            self._has_failed_inside = False
            self._guarded(lambda: self._follow([]))

    def _after(self, execution: _Execution | None) -> None:
        """IPython tells of the end of a cell that is blank, and not of its start."""
        if execution is None:  # It was cancelled.
            self._running.clear()
            return
        if self._running and self._running[-1] is execution.info:
            self._running.pop()
        if self._running:
            self._has_failed_inside |= execution.error_in_exec is not None
        elif execution.info.raw_cell.strip():
            self._guarded(lambda: self._follow([self._input(execution)]))

    def _input(self, execution: _Execution) -> Input:
        request, stop = execution.info, SOMEWHERE if self._has_failed_inside else None
        if execution.error_in_exec is not None:
            stop = stop_of(request.raw_cell, execution.error_in_exec, self._shell.user_global_ns)
        elif execution.error_before_exec is not None:
            stop = SOMEWHERE  # Each statement is compiled only when its turn comes.
        number = execution.execution_count if request.store_history else None
        return Input(number, request.raw_cell, stop)

    def _follow(self, inputs: Sequence[Input]) -> None:
        earlier, self._earlier = self._earlier, []
        blocks = self._history.add([*earlier, *inputs], variables_of(self._shell))
        labels, results, errors = {it.label for it in inputs}, [], []
        notes: list[str] = []
        for block in blocks:
            outcome = self._cells.check(block, is_quiet=block.source.path not in labels)
            results += outcome.results
            errors += outcome.errors
            notes += outcome.notes
        findings = [*errors, *(it for result in results for it in result.findings)]
        if findings or notes:
            blocks_of_text = [*map(terminal.render_finding, findings), *map(visible, notes)]
            _show("\n\n".join(blocks_of_text), html.cell_fragment(results, errors, notes))

    def _guarded(self, work: Callable[[], None]) -> None:
        """Whatever goes wrong here is not the cell's fault. The variables are then read afresh."""
        try:
            work()
        except (Exception, KeyboardInterrupt) as error:
            self._history = WATCHED[id(self._shell.user_global_ns)] = History(
                count=self._history.count
            )
            self._cells = Cells(self._registry)
            cause = error if isinstance(error, UnitSentinelError) else repr(error)
            notice = f"unitsentinel: this cell was not checked, and earlier units are lost: {cause}"
            print(visible(notice), file=sys.stderr)

    def units(self, line: str) -> None:
        """List the variables with their units: all of them, or those named, as in `%units df v`."""
        self._guarded(lambda: self._list(line.replace(",", " ").split()))

    def _list(self, names: Sequence[str]) -> None:
        if self._earlier:
            self._follow([])
        variables = variables_of(self._shell)
        if missing := [it for it in names if it not in variables]:
            print(visible(f"%{_MAGIC}: there is no variable `{missing[0]}`"), file=sys.stderr)
            return
        rows = self._cells.variables(
            names or [name for name, it in variables.items() if may_hold_numbers(it)]
        )
        _show(terminal.render_variables(rows), html.variables_fragment(rows))


def _show(text: str, markup: str) -> None:
    display = importlib.import_module("IPython.display").display
    display({"text/plain": text, "text/html": markup}, raw=True)


_WATCHERS: dict[int, _Watcher] = {}


def load(shell: Shell) -> None:
    unload(shell)
    watcher = _WATCHERS[id(shell)] = _Watcher(shell)
    watcher.start()


def unload(shell: Shell) -> None:
    if watcher := _WATCHERS.pop(id(shell), None):
        watcher.stop()
