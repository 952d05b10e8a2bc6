"""Holding the keys of one mapping to one unit."""

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.domain.values import (
    Axes,
    Columns,
    Instance,
    Text,
    Value,
    sequence,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.origins import is_measured, original
from unitsentinel.ir.values import Op, Unknown


def with_key(run: Run, mapping: Columns, index: Value, site: At) -> Columns:
    """Return the mapping with one more key. Keys that are quantities must share their unit."""
    key = mapping.key
    for part in _quantities(run, index, site):
        if key and part is not key:
            key = run.draft.op("equate", (key, part), site)
            key.doubt = _doubt_of_key(index, site)
        elif key is None and original(part).operation == "equate":
            # It stands for many keys, which meet each other even if nothing looks one up.
            key = run.draft.op("identity", (part,), site)
        key = key or part
    return mapping if key is mapping.key else attrs.evolve(mapping, key=key)


def _quantities(run: Run, key: Value, site: At) -> list[Op]:
    """Return the key if it is a quantity, or else those in a text, a tuple or a record."""
    if isinstance(key, Text):
        return [key.shows] if key.shows else []
    if isinstance(key, Instance):
        fields = (run.heap.read(key.location, it, site) for it in outline(key.kind).fields)
        key = sequence(run.load(it, site) for it in fields if not isinstance(it, Instance))
    if isinstance(key, Columns | Axes):
        parts = key.parts if isinstance(key, Axes) else key.items.values()
        return [it for part in parts for it in _quantities(run, part, site)]
    return [key] if isinstance(key, Op) and is_measured(key) else []


def _doubt_of_key(key: Value, site: At) -> Unknown | None:
    return None if isinstance(key, Op | Text) else Unknown(Reason.MIXED_KEY, site)
