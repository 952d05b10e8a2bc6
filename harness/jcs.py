"""JSON: the canonical form of RFC 8785, and reading with no floats."""

import json
from decimal import Decimal

from harness.errors import HarnessError, StageError
from unitsentinel.base import strict_json
from unitsentinel.base.errors import quote

_LARGEST = 2**53 - 1


def dumps(document: object) -> bytes:
    """Return a document's canonical bytes. Its numbers must be integers that a double can hold."""
    return json.dumps(_ordered(document), separators=(",", ":"), ensure_ascii=False).encode()


def _ordered(item: object) -> object:
    if isinstance(item, dict):
        keys = sorted(item, key=lambda key: key.encode("utf-16-be"))
        return {key: _ordered(item[key]) for key in keys}
    if isinstance(item, list | tuple):
        return list(map(_ordered, item))
    if item is None or isinstance(item, str) or (isinstance(item, int) and abs(item) <= _LARGEST):
        return item
    raise HarnessError(f"{show(item)} has no canonical form")


def loads(data: bytes) -> object:
    """Parse JSON. A number with a point or an exponent becomes an exact `Decimal`."""
    try:
        return strict_json.loads(data, parse_float=Decimal)
    except strict_json.DocumentError as error:
        raise HarnessError(str(error)) from None


def load_stored(data: bytes, place: str) -> object:
    """Parse JSON that is part of an artifact, which `place` names."""
    try:
        return loads(data)
    except HarnessError as error:
        raise StageError(f"{place}: {error}") from None


def as_object(item: object) -> dict[str, object]:
    if not isinstance(item, dict):
        raise HarnessError(f"expected an object, found {show(item)}")
    return item


def as_list(item: object) -> list[object]:
    if not isinstance(item, list):
        raise HarnessError(f"expected a list, found {show(item)}")
    return item


def as_integer(item: object) -> int:
    if type(item) is not int:
        raise HarnessError(f"expected an integer, found {show(item)}")
    return item


def show(item: object) -> str:
    """Describe a part of a document, for a message."""
    if isinstance(item, dict | list):
        return "an object" if isinstance(item, dict) else "a list"
    if isinstance(item, Decimal):
        return str(item)[:80]
    return json.dumps(item) if item is None or isinstance(item, bool) else quote(item)
