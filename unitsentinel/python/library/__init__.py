"""The unit rules of builtins, math, statistics, numpy, torch, jax.numpy and pandas."""

from unitsentinel.draft.values import Columns, Layout, Step, Unknown, Value
from unitsentinel.python.frames import Arguments, Frame, no_rule
from unitsentinel.python.library import changes
from unitsentinel.python.library.call import Call, Rule
from unitsentinel.python.library.table import (
    ARRAY_LIBRARIES,
    CHANGE_THEIR_FIRST,
    FOR_ANY_OBJECT,
    HARMLESS_KEYWORDS,
    RULES,
)
from unitsentinel.python.objects import Text
from unitsentinel.python.source import At

_LIBRARIES = {"", *ARRAY_LIBRARIES.split()}
_HARMLESS = set(HARMLESS_KEYWORDS.split())


def call(frame: Frame, name: str, arguments: Arguments, site: At) -> Value:
    """`name` is dotted. That of a method begins with the dot, and its object is an argument."""
    rule, made = _rule(name), Call(frame, name, arguments, site)
    if rule is None and made.is_method and name.endswith("_") and (rule := _rule(name[:-1])):
        made.name, rule = name[:-1], changes.in_place(rule)
    receiver = arguments.args[0] if made.is_method and arguments.args else None
    if isinstance(receiver, Text):
        return Text()
    if rule is None:
        return unruled(frame, name, arguments, site)
    if isinstance(receiver, Unknown) and rule not in FOR_ANY_OBJECT:
        return receiver
    found = changes.with_effects(rule, made)
    is_unfinished = isinstance(found, Unknown) and found.site is site
    if made.args or not made.keywords.keys() <= _HARMLESS or is_unfinished:
        lost = unruled(frame, name, arguments, site)
        return found if is_unfinished else lost
    return found


def _rule(name: str) -> Rule | None:
    home, _, bare = name.rpartition(".")
    return RULES.get(name) or (RULES.get(bare) if home in _LIBRARIES else None)


def unruled(frame: Frame, name: str, arguments: Arguments, site: At) -> Unknown:
    """The result is unknown, and so is whatever the call says that it changes in place."""
    unknown, bare = no_rule(site), name.rpartition(".")[2]
    changed = [arguments.keywords.get("out")]
    for first in arguments.args[:1]:
        is_container = (
            isinstance(first, Columns)
            and first.layout in (Layout.SEQUENCE, Layout.NAMED)
            and not first.has_rows
        )
        if (
            "inplace" in arguments.keywords
            or bare.endswith("_")
            or bare in CHANGE_THEIR_FIRST
            or (name.startswith(".") and is_container)
        ):
            changed.append(first)
    if name.startswith("numpy.") and bare in RULES and arguments.args[1:]:
        # It may be a positional `out`.
        changed.append(arguments.args[-1])
    for value in changed:
        if isinstance(value, Step | Columns) or value in frame.run.shapes:
            frame.run.alter(value, unknown)
    return unknown
