"""Which machine this is, and which harness."""

import platform
from collections.abc import Iterator
from importlib import resources
from importlib.resources.abc import Traversable

from harness.hashing import digest, sized

_USUAL_NAMES = {
    **dict.fromkeys(("amd64", "x64", "x86-64", "em64t"), "x86_64"),
    **dict.fromkeys(("arm64", "arm64e"), "aarch64"),
    **dict.fromkeys(("rv64", "riscv64gc"), "riscv64"),
}


def platform_name() -> str:
    machine = platform.machine().lower()
    return _USUAL_NAMES.get(machine, machine or "unknown")


def self_hash() -> bytes:
    """Return a digest of the package's source, the same for any line ends."""
    sources = sorted(_sources(resources.files("harness"), ""))
    return digest("CH:SELF:v1", *(sized(name.encode()) + sized(text) for name, text in sources))


def _sources(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _sources(entry, f"{prefix}{entry.name}/")
        elif entry.name.endswith((".py", ".in")):
            yield prefix + entry.name, b"\n".join(entry.read_bytes().splitlines())
