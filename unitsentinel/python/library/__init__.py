"""The unit rules of builtins, math, statistics, numpy, torch, jax.numpy and pandas."""

from unitsentinel.draft.values import Columns, Layout, Step, Unknown, Value
from unitsentinel.python.frames import Arguments, Frame, no_rule
from unitsentinel.python.library import arrays
from unitsentinel.python.library.call import Call
from unitsentinel.python.library.table import ARRAY_LIBRARIES, HARMLESS_KEYWORDS, RULES
from unitsentinel.python.objects import Text
from unitsentinel.python.source import At

_LIBRARIES = {"", *ARRAY_LIBRARIES.split()}
_HARMLESS = set(HARMLESS_KEYWORDS.split())


def call(frame: Frame, name: str, arguments: Arguments, site: At) -> Value:
    """`name` is dotted. That of a method begins with the dot, and its object is an argument."""
    home, _, bare = name.rpartition(".")
    rule = RULES.get(name) or (RULES.get(bare) if home in _LIBRARIES else None)
    receiver = None if home or not arguments.args else arguments.args[0]
    if isinstance(receiver, Text):
        return Text()
    if isinstance(receiver, Unknown) and rule not in (
        arrays.plain,
        arrays.length,
        RULES[".assign"],
    ):
        return unruled(frame, name, arguments, site) if rule is None else receiver
    if rule is None:
        return unruled(frame, name, arguments, site)
    made = Call(frame, name, arguments, site)
    found = rule(made)
    is_unfinished = isinstance(found, Unknown) and (found.site is site or "out" in made.keywords)
    if made.args or not made.keywords.keys() <= _HARMLESS or is_unfinished:
        lost = unruled(frame, name, arguments, site)
        return found if is_unfinished else lost
    return found


def unruled(frame: Frame, name: str, arguments: Arguments, site: At) -> Unknown:
    """The result is unknown, and so is whatever the call says that it changes in place."""
    unknown = no_rule(site)
    changed = [arguments.keywords.get("out")]
    for first in arguments.args[:1]:
        is_container = (
            isinstance(first, Columns)
            and first.layout in (Layout.SEQUENCE, Layout.NAMED)
            and not first.has_rows
        )
        is_method = name.startswith(".")
        if (
            "inplace" in arguments.keywords
            or name.endswith(
                (
                    "_",
                    ".fill",
                    ".put",
                    ".putmask",
                    ".copyto",
                    ".at",
                    ".place",
                    ".insert",
                    ".update",
                    ".shuffle",
                )
            )
            or (is_method and is_container)
        ):
            changed.append(first)
    if name.startswith("numpy.") and name.rpartition(".")[2] in RULES and arguments.args[1:]:
        changed.append(arguments.args[-1])
    for value in changed:
        if isinstance(value, Step | Columns) or value in frame.run.shapes:
            frame.run.alter(value, unknown)
    return unknown
