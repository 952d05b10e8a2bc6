"""JSON: the canonical form of RFC 8785, and reading with no floats."""

import json
from decimal import Decimal
from typing import Any

from harness.errors import HarnessError
from unitsentinel.base import strict_json
from unitsentinel.base.errors import quote

_LARGEST = 2**53 - 1


def dumps(document: object) -> bytes:
    """The canonical bytes of a document whose only numbers are integers that a double can hold."""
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


def loads(data: bytes) -> Any:
    """Parse JSON. A number with a point or an exponent becomes an exact `Decimal`."""
    try:
        return strict_json.loads(data, parse_float=Decimal)
    except strict_json.DocumentError as error:
        raise HarnessError(str(error)) from None


def show(item: object) -> str:
    """A part of a document, for a message."""
    if isinstance(item, dict | list):
        return "an object" if isinstance(item, dict) else "a list"
    if isinstance(item, Decimal):
        return str(item)[:80]
    return json.dumps(item) if item is None or isinstance(item, bool) else quote(item)
