"""Tagged SHA-256, the little-endian fields that go into it, and Merkle trees."""

import hashlib
from collections.abc import Iterable

ZERO = bytes(32)


def u32(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(4, "little") for number in numbers)


def u64(number: int) -> bytes:
    return number.to_bytes(8, "little")


def sized(data: bytes) -> bytes:
    """A field of varying length, after that length."""
    return u64(len(data)) + data


def digest(tag: str, *fields: bytes) -> bytes:
    state = hashlib.sha256(tag.encode("ascii"))
    for field in fields:
        state.update(field)
    return state.digest()


def merkle_root(leaves: Iterable[bytes]) -> bytes:
    """The tree of RFC 6962: distinct prefixes for leaves and nodes, and odd nodes promoted."""
    level = [digest("\x00", leaf) for leaf in leaves]
    while len(level) > 1:
        pairs = [digest("\x01", *level[at : at + 2]) for at in range(0, len(level) - 1, 2)]
        level = pairs + level[2 * len(pairs) :]
    return level[0] if level else digest("")
