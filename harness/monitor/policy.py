"""The monitor's policy: limits, and what to do when one is passed."""

import enum
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from harness import jcs
from harness.data import documents
from harness.data.documents import Document
from harness.data.interface import Interface
from harness.errors import HarnessError, about
from harness.fixed import exact, q16
from harness.fixed.drift import MEASURES
from harness.hashing import digest, sized
from harness.monitor import ranges
from unitsentinel.base.errors import quote
from unitsentinel.base.json_types import JsonObject

SCHEMA = "harness.policy/v1"
MAX_BYTES = 2**20
ACTIONS = ("log", "warn", "halt")
VIOLATIONS = ("input_range", "output_range", "fault_budget", "drift")

Policy: TypeAlias = Mapping[str, int | str | Fraction]
"""Settings by dotted path, such as `input_range.min`. Real numbers are raw Q16.16.

For a table, the ends of ranges are exact in their column's unit, as at `input_range.speed.min`.
"""

_DECIMAL = re.compile(r"[+-]?(\d{1,40}\.?\d{0,400}|\.\d{1,400})([eE][+-]?\d{1,3})?", re.ASCII)


class _Kind(enum.Enum):
    """The kinds of setting. Each value describes what is expected, for a message."""

    REAL = "a number from -32768 to 32767.99998"
    DISTANCE = "a number from 0 to 32767.99998"
    COUNT = "a whole number from 0 to 2147483647"
    LENGTH = "a whole number from 1 to 2147483647"
    ACTION = "one of the actions " + ", ".join(ACTIONS)
    SCHEMA = repr(SCHEMA)


_LEAST = {_Kind.REAL: q16.MIN, _Kind.DISTANCE: 0, _Kind.COUNT: 0, _Kind.LENGTH: 1}
_REALS = (_Kind.REAL, _Kind.DISTANCE)
_KINDS = {
    "schema": _Kind.SCHEMA,
    **{f"{side}_range.{end}": _Kind.REAL for side in ("input", "output") for end in ("min", "max")},
    "fault_budget": _Kind.COUNT,
    "drift.window": _Kind.LENGTH,
    **{f"drift.{side}.{it}": _Kind.DISTANCE for side in ("input", "output") for it in MEASURES},
    **{f"reactions.{violation}": _Kind.ACTION for violation in VIOLATIONS},
}


def read_policy(given: Document | None, interface: Interface | None = None) -> Policy:
    """Return what the user sets, which is nothing if they gave no policy."""
    if given is None:
        return {}
    origin, document = documents.read(given, "policy", MAX_BYTES)
    with about(origin):
        return from_document(document, interface)


def from_document(document: object, interface: Interface | None = None) -> Policy:
    policy: dict[str, int | str | Fraction] = {}
    by_column = ranges.SIDES if interface and not interface.is_pixels else ()
    for path, content in _leaves(document, "", by_column):
        if interface and path in by_column:
            policy |= ranges.read(path, content, interface)
        elif (setting := _setting(_KINDS[path], content)) is None:
            raise HarnessError(f"{path}: expected {_KINDS[path].value}, found {jcs.show(content)}")
        else:
            policy[path] = setting
    policy.pop("schema", None)
    for path, least in policy.items():
        if path.endswith(".min") and Fraction(least) > Fraction(
            policy.get(f"{path[:-4]}.max", least)
        ):
            raise HarnessError(f"{path[:-4]}: min is above max")
    return policy


def to_document(policy: Policy) -> JsonObject:
    """Real numbers become decimal text, so that the document holds no float."""
    leaves: dict[tuple[str, ...], int | str] = {("schema",): SCHEMA}
    for path, setting in policy.items():
        above, _, key = path.rpartition(".")
        keys = (*filter(None, above.split(".", 1)), key)  # A column's name may have dots.
        if isinstance(setting, Fraction):
            leaves[keys] = exact.to_text(setting)
        else:
            leaves[keys] = q16.to_text(int(setting)) if _KINDS[path] in _REALS else setting
    return _nested(leaves)


def _nested(leaves: Mapping[tuple[str, ...], int | str]) -> JsonObject:
    groups: dict[str, dict[tuple[str, ...], int | str]] = {}
    for (first, *rest), leaf in leaves.items():
        groups.setdefault(first, {})[tuple(rest)] = leaf
    return {key: group[()] if () in group else _nested(group) for key, group in groups.items()}


def sha256(policy: Policy) -> bytes:
    return digest("CM:POLICY:v1", sized(jcs.dumps(to_document(policy))))


def _leaves(
    document: object, prefix: str, whole: Sequence[str] = ()
) -> Iterator[tuple[str, object]]:
    keys = {it.removeprefix(prefix).split(".")[0]: None for it in _KINDS if it.startswith(prefix)}
    place, known = prefix.rstrip(".") or "top level", ", ".join(keys)
    if not isinstance(document, dict):
        raise HarnessError(f"{place}: expected an object with {known}, found {jcs.show(document)}")
    seen = set()
    for written, content in document.items():
        key = written.strip().lower()
        if key not in keys:
            raise HarnessError(f"{place}: unknown key {quote(written)}; there are {known}")
        if key in seen:
            raise HarnessError(f"{place}: duplicate key {quote(written)}")
        seen.add(key)
        if prefix + key in _KINDS or key in whole:
            yield prefix + key, content
        else:
            yield from _leaves(content, f"{prefix}{key}.")


def _setting(kind: _Kind, content: object) -> int | str | None:
    text = str(content).strip().lower()
    if kind not in _LEAST:
        return text if text in (ACTIONS if kind is _Kind.ACTION else [SCHEMA]) else None
    if not _DECIMAL.fullmatch(text):
        return None
    number = Decimal(text)
    raw = q16.from_decimal(number) if kind in _REALS else int(number)
    return raw if _LEAST[kind] <= raw <= q16.MAX and (kind in _REALS or raw == number) else None
