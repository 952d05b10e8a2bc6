"""Other processes that do tasks. Each reads a task as one line, and answers with two.

They are not started by `multiprocessing`, which would import the user's main script or fork a
notebook's threads. Python's isolated mode keeps the working folder and PYTHONPATH out of them.
"""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.base.memory import collector_slowed
from unitsentinel.session.cache import library_folders, product_digest
from unitsentinel.session.packing import pack, unpack
from unitsentinel.session.tasks import Options, Task

_START = """
import importlib.util, sys
_, package, *libraries = sys.argv
sys.path += libraries
spec = importlib.util.spec_from_file_location("unitsentinel", package)
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
from unitsentinel.session.workers import serve
serve()
"""


class Worker:
    def __init__(self) -> None:
        package = Path(__file__).parents[1] / "__init__.py"
        libraries = (it.parent for it in library_folders())
        flags = ["-I", *(["-B"] if sys.dont_write_bytecode else [])]
        if sys.pycache_prefix:
            flags += ["-X", f"pycache_prefix={sys.pycache_prefix}"]
        arguments = map(str, (package, *libraries))
        self._process = subprocess.Popen(
            [sys.executable, *flags, "-c", _START, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._greeting = b""

    def is_ready(self) -> bool:
        """Wait for it to start. It is of no use if the package was upgraded during this run."""
        self._greeting = self._greeting or self._replies.readline()
        return self._greeting.strip() == product_digest().encode()

    def ask(self, task: Task, options: Options) -> tuple[bytes, Mapping[str, str] | None]:
        """Return the packed record, which is empty if the task raised, and the disk's answers."""
        self._requests.write(pack((task, options)) + b"\n")
        self._requests.flush()
        packed, answers = self._replies.readline(), self._replies.readline()
        if not answers.endswith(b"\n"):
            raise BrokenPipeError
        return packed.strip(), json.loads(answers)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        for pipe in (self._requests, self._replies):
            with contextlib.suppress(OSError):
                pipe.close()


@collector_slowed()
def serve() -> None:
    """Do tasks until the input ends, as it does when the run that started this one is killed."""
    from unitsentinel.session.callees import Probes
    from unitsentinel.session.performing import perform

    probes, replies = Probes(), sys.stdout.buffer
    replies.write(f"{product_digest()}\n".encode())
    replies.flush()
    for line in sys.stdin.buffer:
        packed, answers = b"", None
        match unpack(line):
            case Task() as task, Options() as options:
                with contextlib.suppress(UnitSentinelError):
                    record, answers = perform(task, options, probes)
                    packed = pack(record)
        replies.write(b"%b\n%b\n" % (packed, json.dumps(answers).encode()))
        replies.flush()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
