"""Canonical JSON: writing it, and checking the shape of a document that was read."""

import hashlib
import itertools
import json
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from types import NoneType
from typing import NoReturn, TypeAlias, TypeVar, cast

from unitsentinel.base.errors import quote
from unitsentinel.base.strict_json import DocumentError

Columns: TypeAlias = dict[str, tuple[type, ...] | list[type]]
"""For each field, a tuple of the types that it may have, or a list of those of its entries."""
TEXT = (str,)

T = TypeVar("T")
_TYPE_NAMES: dict[type, str] = {
    dict: "an object",
    list: "a list",
    str: "text",
    int: "an integer",
    NoneType: "null",
}

json_text = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False
).encode
"""Writes what `dumps` does, as text."""
quoted = json.encoder.encode_basestring
"""Writes one string as `json_text` does, and is quicker."""


def dumps(document: object, errors: str = "strict") -> bytes:
    """Write UTF-8 with sorted keys, no spaces, no escapes for non-ASCII and no final newline."""
    return json_text(document).encode(errors=errors)


def listed(items: Iterable[str]) -> bytes:
    """Return the canonical list whose items have these canonical texts."""
    return f"[{','.join(items)}]".encode()


def printed(record: object) -> bytes:
    """Write a record as `dumps` does, but give JSON's escapes to a path that is not UTF-8."""
    return dumps(record, "backslashreplace")


def join(written: Mapping[str, bytes]) -> bytes:
    """Return the canonical object whose fields have these canonical bytes."""
    parts = [
        part for key in sorted(written) for part in (b",", quoted(key).encode(), b":", written[key])
    ]
    return b"".join([b"{", *parts[1:], b"}"])


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def is_digest(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch("[0-9a-fA-F]{64}", text) is not None


def expect(item: object, kind: type[T], place: str) -> T:
    """Return `item` if it has exactly this JSON type."""
    if type(item) is not kind:
        _refuse(item, _TYPE_NAMES[kind], place)
    return item


def fields(item: object, names: Set[str], place: str) -> dict[str, object]:
    """Return `item` if it is an object with these fields and no others."""
    record = expect(item, dict, place)
    if record.keys() != names:
        faults = [f"unknown field {quote(name)}" for name in sorted(record.keys() - names)[:3]]
        faults += [f"missing field {quote(name)}" for name in sorted(names - record.keys())]
        raise DocumentError(f"{place}: {', '.join(faults)}")
    return record


def texts(item: object, place: str) -> tuple[str, ...]:
    """Return `item` as a tuple if it is a list of text."""
    entries = expect(item, list, place)
    _require_types(entries, TEXT, lambda at: f"{place}[{at}]")
    return tuple(entries)


def columns(items: list[object], types: Columns, place: str) -> list[list[object]]:
    """Check a list of objects with the same fields, and return each field's contents in turn.

    This looks at whole columns, which is several times faster than one object at a time.
    """
    _require_types(items, (dict,), lambda at: f"{place}[{at}]")
    records = cast("list[dict[str, object]]", items)
    try:
        table = [list(map(operator.itemgetter(name), records)) for name in types]
    except KeyError:
        table = []
    if not table or sum(map(len, records)) != len(items) * len(types):
        for index, item in enumerate(items):
            fields(item, types.keys(), f"{place}[{index}]")
    for column, (name, allowed) in zip(table, types.items(), strict=True):
        _check_column(column, allowed, place, name)
    return table


def _check_column(
    column: list[object], allowed: tuple[type, ...] | list[type], place: str, name: str
) -> None:
    is_list = isinstance(allowed, list)
    _require_types(column, (list,) if is_list else allowed, lambda at: f"{place}[{at}].{name}")
    lists = cast("list[list[object]]", column) if is_list else []
    if not set(map(type, itertools.chain.from_iterable(lists))) <= set(allowed):
        for index, entries in enumerate(lists):
            _require_types(entries, allowed, f"{place}[{index}].{name}[{{}}]".format)


def _require_types(
    items: list[object], allowed: Sequence[type], place: Callable[[int], str]
) -> None:
    if not set(map(type, items)) <= set(allowed):
        index = next(at for at, item in enumerate(items) if type(item) not in allowed)
        _refuse(items[index], " or ".join(_TYPE_NAMES[kind] for kind in allowed), place(index))


def require_canonical(data: bytes, canonical: bytes) -> None:
    """Refuse `data` unless it is `canonical`, naming the first byte that is not."""
    if data != canonical:
        pairs = enumerate(zip(data, canonical, strict=False))
        at = next((i for i, (a, b) in pairs if a != b), min(len(data), len(canonical)))
        raise DocumentError(
            f"byte {at}: not canonical: found {_excerpt(data, at)}, "
            f"where the canonical form has {_excerpt(canonical, at)}; if an editor, a formatter "
            "or a hook has saved it, restore it or write it again"
        )


def _excerpt(data: bytes, start: int) -> str:
    return repr(data[start : start + 16])[1:] if start < len(data) else "nothing more"


def _refuse(item: object, wanted: str, place: str) -> NoReturn:
    actual = _TYPE_NAMES[type(item)] if isinstance(item, dict | list) else quote(item)
    raise DocumentError(f"{place}: expected {wanted}, found {'null' if item is None else actual}")
