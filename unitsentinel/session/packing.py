"""Results as plain JSON, for the cache and for passing between processes.

A document is a table in which each row refers only to earlier rows, so that what is shared stays
shared. Reading it can build only this package's own data classes, and calls none of their code.
"""

import enum
import functools
import importlib
import json
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from pathlib import Path

import attrs

from unitsentinel.base.memory import collector_paused
from unitsentinel.diagnostics.codes import REGISTRY, Code
from unitsentinel.diagnostics.messages import Message
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

_PACKAGE = "unitsentinel."
_ATOMS = (str, int, float, bool, type(None))
_PLAIN: dict[str, Callable[..., object]] = {
    "tuple": lambda *items: items,
    "list": lambda *items: list(items),
    "frozenset": lambda *items: frozenset(items),
    "dict": lambda *items: dict(zip(items[::2], items[1::2], strict=True)),
    "Fraction": Fraction,
    "Path": Path,
    "Code": REGISTRY.__getitem__,
    "Registry": functools.lru_cache(16)(lambda units, version: Registry(dict(units), version)),
}


@collector_paused()
def pack(value: object) -> bytes:
    """Return one line of ASCII. A value that is not data raises TypeError."""
    table = _Table()
    root = table.row(value)
    return json.dumps([list(table.kinds), table.rows, root], separators=(",", ":")).encode()


@collector_paused()
def unpack(data: bytes) -> object:
    kinds, rows, root = json.loads(data)
    makers = list(map(_maker, kinds))
    earlier = rows.__getitem__
    for at, row in enumerate(rows):
        if type(row) is list:
            rows[at] = makers[row.pop()](*map(earlier, row))
    return rows[root]


class _Table:
    def __init__(self) -> None:
        self.kinds: dict[str, int] = {}
        self.rows: list[object] = []
        self._rows_by_content: dict[object, int] = {}
        self._rows_by_id: dict[int, int] = {}
        self._alive: list[object] = []
        """Keeps each value, so that no other takes its id."""

    def row(self, value: object) -> int:
        if (at := self._rows_by_id.get(id(value))) is None:
            if type(value) in _ATOMS:
                row = value
                content: object = value if type(value) is str else (type(value), repr(value))
            else:
                kind, parts = _taken_apart(value)
                row = content = (
                    *map(self.row, parts),
                    self.kinds.setdefault(kind, len(self.kinds)),
                )
            at = self._rows_by_id[id(value)] = self._rows_by_content.setdefault(
                content, len(self.rows)
            )
            self._alive.append(value)
            if at == len(self.rows):
                self.rows.append(row)
        return at


def _taken_apart(value: object) -> tuple[str, Iterable[object]]:
    kind: type = type(value)
    if isinstance(value, tuple | list | frozenset):
        return _name(kind), value
    if isinstance(value, Message):
        return _name(kind), (
            value.template,
            {key: _shown(it) for key, it in value.arguments.items()},
        )
    if isinstance(value, Registry):
        units, version = value.__reduce__()[1]
        return "Registry", (tuple(units.items()), version)
    if attrs.has(kind):
        return _name(kind), [getattr(value, it.name) for it in attrs.fields(kind)]
    if isinstance(value, Mapping):
        return "dict", [it for pair in value.items() for it in pair]
    if isinstance(value, enum.Enum):
        return _name(kind), [value.name]
    if isinstance(value, Fraction):
        return "Fraction", value.as_integer_ratio()
    if isinstance(value, Code | Path):
        return "Code" if isinstance(value, Code) else "Path", [str(value)]
    raise TypeError(f"cannot pack a {kind.__name__}")


def _shown(argument: object) -> object:
    """Return a message's argument. One that only matters for its text is replaced by that."""
    is_kept = type(argument) in _ATOMS or isinstance(argument, Message | Unit | Fraction)
    return argument if is_kept else str(argument)


@functools.cache
def _name(kind: type) -> str:
    name = kind.__name__ if kind.__name__ in _PLAIN else f"{kind.__module__}:{kind.__name__}"
    _maker(name)
    return name


@functools.cache
def _maker(name: str) -> Callable[..., object]:
    if name in _PLAIN:
        return _PLAIN[name]
    if not name.startswith(_PACKAGE):
        raise TypeError(f"cannot pack a {name}")
    module, _, own_name = name.partition(":")
    kind: type = getattr(importlib.import_module(module), own_name)
    if issubclass(kind, enum.Enum):
        return kind.__members__.__getitem__
    if issubclass(kind, tuple):
        return lambda *items: tuple.__new__(kind, items)
    if not attrs.has(kind):
        raise TypeError(f"cannot pack a {name}")
    names, restore = [it.name for it in attrs.fields(kind)], vars(kind)["__setstate__"]

    def restored(*values: object) -> object:
        instance = object.__new__(kind)
        restore(instance, dict(zip(names, values, strict=True)))
        return instance

    return restored
