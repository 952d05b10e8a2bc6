"""What IPython's shell remembers of the cells that it has run. IPython is never imported."""

import inspect
import linecache
import re
import sys
import traceback
import types
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol, TypeAlias

import attrs

from unitsentinel.frontends.python.kernel.variables import Namespace, Variables
from unitsentinel.frontends.python.modules.magics import first_code_line, has_cell_magic

_Frame: TypeAlias = tuple[types.FrameType, int]

SOMEWHERE = -1
"""Stands for the line at which a cell stopped, if that is not known."""

_INPUT = re.compile(r"_i(\d+)")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_FOLDED = re.compile(r"[%!].*\\\n")
"""IPython joins the lines of such a magic, so those after it get other numbers."""


class Events(Protocol):
    def register(self, event: str, function: Callable[..., object]) -> None: ...

    def unregister(self, event: str, function: Callable[..., object]) -> None: ...


class Magics(Protocol):
    magics: dict[str, dict[str, object]]


class Shell(Protocol):
    user_global_ns: dict[str, object]
    user_ns_hidden: dict[str, object]
    history_manager: object
    events: Events
    magics_manager: Magics

    def register_magic_function(
        self, func: Callable[[str], object], magic_kind: str, magic_name: str
    ) -> None: ...


@attrs.frozen
class Input:
    """One run of a cell."""

    number: int | None
    """Its execution count, unless the front end kept it out of the history."""
    text: str
    stop: int | None = None
    """The line at which it raised, or which it is running now. None is for a cell that finished."""
    is_running: bool = False

    @property
    def label(self) -> str:
        return f"In[{self.number or ' '}]"


def shell_of(namespace: Namespace) -> Shell | None:
    """Return the shell whose cells run in this namespace."""
    shell: Shell | None = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return shell if shell and shell.user_global_ns is namespace else None


def variables_of(shell: Shell) -> Variables:
    return Variables(shell.user_global_ns, shell.user_ns_hidden)


def inputs_of(shell: Shell, after: int = 0) -> list[Input]:
    """Return the cells since an execution count, in the order in which they ran."""
    namespace, errors = shell.user_global_ns, getattr(shell.history_manager, "exceptions", {})
    found = ((_INPUT.fullmatch(str(name)), it) for name, it in list(namespace.items()))
    texts = {int(name[1]): it for name, it in found if name and type(it) is str}
    inputs = [
        Input(at, text, _recorded_stop(text, errors[at]) if at in errors else None)
        for at, text in sorted(texts.items())
        if at > after
    ]
    frames = _own(reversed(list(traceback.walk_stack(inspect.currentframe()))), namespace)
    if inputs and frames and _is_of_latest_cell(frames[0][0], namespace):
        stop = _stop(inputs[-1].text, [line for _, line in frames])
        inputs[-1] = attrs.evolve(inputs[-1], stop=stop, is_running=True)
    return inputs


def _is_of_latest_cell(frame: types.FrameType, namespace: Namespace) -> bool:
    """A front end may run code of its own, which is kept out of the history."""
    compiled, cells = "".join(linecache.getlines(frame.f_code.co_filename)), namespace.get("_ih")
    return type(cells) is list and compiled.strip() in (str(it).strip() for it in cells[-1:])


def stop_of(text: str, error: BaseException, namespace: Namespace) -> int:
    """Return the line of the cell's own statement in which an error was raised."""
    lines = [line for _, line in _own(traceback.walk_tb(error.__traceback__), namespace)]
    return _stop(text, lines) if lines else SOMEWHERE


def _own(frames: Iterable[_Frame], namespace: Namespace) -> list[_Frame]:
    """Return those that run the statements of a cell, the outermost first."""
    return [
        (frame, line)
        for frame, line in frames
        if frame.f_globals is namespace and frame.f_code.co_name == "<module>"
    ]


def _recorded_stop(text: str, error: Mapping[str, object]) -> int:
    """IPython keeps only the printed form of an earlier traceback."""
    printed = error.get("traceback")
    plain = _COLOURS.sub("", "\n".join(map(str, printed if isinstance(printed, list) else ())))
    line = re.search(r"In ?\[\d+\], line (\d+)", plain)
    is_at_run_time = error.get("ename") not in ("SyntaxError", "IndentationError")
    return _stop(text, [int(line[1])]) if line and is_at_run_time else SOMEWHERE


def _stop(text: str, lines: list[int]) -> int:
    """`lines` are those of the frames of the cell, and of the code that a `%%` magic runs."""
    own = lines[1:2] if has_cell_magic(text) else lines[:1]
    if not (own and own[0]) or _FOLDED.search(text):
        return SOMEWHERE
    return first_code_line(text) + own[0] - 1
