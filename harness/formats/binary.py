"""What the binary artifacts share: a magic word, a version, and little-endian fields."""

import struct

from harness.errors import StageError
from harness.hashing import u32


def header(magic: bytes, version: int = 1) -> bytes:
    return magic + u32(version)


class Reader:
    """Takes fields from the front. Every fault names the file and the byte."""

    def __init__(self, name: str, data: bytes, magic: bytes, latest: int = 1) -> None:
        self._name, self._data, self._at = name, data, 0
        self.require(self.take(4) == magic, f"it does not begin with {magic.decode()}")
        self.version = self.u32()
        self.require(0 < self.version <= latest, f"version {self.version}; the latest is {latest}")

    def require(self, holds: object, fault: str) -> None:
        if not holds:
            raise StageError(f"{self._name}: before byte {self._at:,}: {fault}")

    def take(self, size: int) -> bytes:
        self._at += size
        self.require(self._at <= len(self._data), "it ends too soon")
        return self._data[self._at - size : self._at]

    def u32(self) -> int:
        return int.from_bytes(self.take(4), "little")

    def u64(self) -> int:
        return int.from_bytes(self.take(8), "little")

    def sized(self) -> bytes:
        return self.take(self.u64())

    def words(self, count: int, code: str = "I") -> tuple[int, ...]:
        data = self.take(4 * count)
        return struct.unpack(f"<{count}{code}", data)

    def finish(self) -> None:
        self.require(self._at == len(self._data), "it goes on after its end")

    def seal(self, commitment: bytes) -> None:
        """The file ends with its commitment, so that damage shows with no other file's help."""
        self.require(
            self.take(32) == commitment, "its content does not have the digest it ends with"
        )
        self.finish()
