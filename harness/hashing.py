"""Tagged SHA-256, the little-endian fields that go into it, and Merkle trees."""

import hashlib
from collections.abc import Iterable

ZERO = bytes(32)


def u32(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(4, "little") for number in numbers)


def u64(number: int) -> bytes:
    return number.to_bytes(8, "little")


def sized(data: bytes) -> bytes:
    """Put a field's length before it."""
    return u64(len(data)) + data


def digest(tag: str, *fields: bytes) -> bytes:
    state = hashlib.sha256(tag.encode("ascii"))
    for field in fields:
        state.update(field)
    return state.digest()


def merkle_root(leaves: Iterable[bytes]) -> bytes:
    """Return the root of RFC 6962's tree, in which an odd node moves up unchanged."""
    level = [digest("\x00", leaf) for leaf in leaves]
    while len(level) > 1:
        pairs = [digest("\x01", *level[at : at + 2]) for at in range(0, len(level) - 1, 2)]
        level = pairs + level[2 * len(pairs) :]
    return level[0] if level else digest("")
