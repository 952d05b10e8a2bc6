"""Containers that are filled in place: those with a declared unit, and those with a default."""

from unitsentinel.frontends.python.contracts import conformed
from unitsentinel.frontends.python.frames import Run
from unitsentinel.frontends.python.objects import key_of
from unitsentinel.frontends.python.source import At
from unitsentinel.ir.values import REST, Columns, Op, Unknown, Value


def admitted(run: Run, holder: Value, value: Value, site: At) -> Value:
    """What goes into a `list[Metres]` must be in metres."""
    if not (isinstance(holder, Columns) and holder in run.entry_specs):
        return value
    spec, name = run.entry_specs[holder]
    return conformed(run, value, spec, f"{name}[…]", site)


def or_default(run: Run, holder: Columns, index: Value, default: Value, site: At) -> Value:
    """The entry of a mapping, which is made if there is none."""
    key: object = key_of(index)
    if key is None or (key not in holder.items and REST in holder.items):
        if holder.items.keys() - {REST}:
            reason = f"`{site.text()}` may be any of several entries, or a new one"
            run.alter(holder, Unknown(reason, site))
        key = REST
    default = default.like(default.items) if isinstance(default, Columns) else default
    default = admitted(run, holder, default, site)
    if key not in holder.items:
        run.store.update(holder, holder.items | {key: default})
    elif isinstance(default, Op):
        run.store.update(
            holder, holder.items | {key: run.table.either([holder.items[key], default], site)}
        )
    return holder.items[key]
