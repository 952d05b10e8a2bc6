"""The unit rules of the standard library, numpy, scipy, torch, jax.numpy and pandas."""

from unitsentinel.frontends.python import classes
from unitsentinel.frontends.python.counts import require_count
from unitsentinel.frontends.python.frames import Arguments, Frame, no_rule
from unitsentinel.frontends.python.library import changes, groups
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.table import (
    ARRAY_LIBRARIES,
    CHANGE_THEIR_FIRST,
    COUNTING_KEYWORDS,
    COUNTS,
    FOR_ANY_OBJECT,
    FOR_TIMES,
    HARMLESS_KEYWORDS,
    NAMING,
    RULES,
)
from unitsentinel.frontends.python.objects import Text
from unitsentinel.frontends.python.source import At
from unitsentinel.ir.values import Columns, Layout, Op, Unknown, Value

_LIBRARIES = {"", *ARRAY_LIBRARIES.split()}
_SPECIAL = ("builtins.abs", "builtins.float")
_HARMLESS = set(HARMLESS_KEYWORDS.split())
_COUNTING = set(COUNTING_KEYWORDS.split())


def call(frame: Frame, name: str, arguments: Arguments, site: At) -> Value:
    """`name` is dotted. That of a method begins with the dot, and its object is an argument."""
    rule, made = _rule(name), Call(frame, name, arguments, site)
    if rule is None and made.is_method and name.endswith("_") and (rule := _rule(name[:-1])):
        made.name, rule = name[:-1], changes.in_place(rule)
    receiver = arguments.args[0] if made.is_method and arguments.args else None
    if isinstance(receiver, Text) and rule not in FOR_TIMES:
        return Text()
    if (
        name in _SPECIAL
        and made.args
        and (own := classes.special(frame, made.bare, made.args[:1], site))
    ):
        return own
    if rule is None:
        return unruled(frame, name, arguments, site)
    if isinstance(receiver, Unknown) and rule not in FOR_ANY_OBJECT:
        return receiver
    _check_counts(made)
    found = changes.with_effects(_keeping_index(rule) if frame.run.labels else rule, made)
    is_unfinished = isinstance(found, Unknown) and found.site is site
    if made.args or not made.keywords.keys() <= _HARMLESS or is_unfinished:
        lost = unruled(frame, name, arguments, site)
        return found if is_unfinished else lost
    return found


def _check_counts(call: Call) -> None:
    places = COUNTS.get(call.name) or COUNTS.get(call.bare, slice(0))
    given = (it for key, it in call.keywords.items() if key in _COUNTING)
    for value in (*call.args[places], *(given if call.name not in NAMING else ())):
        require_count(call.run, value, call.at(value))


def _keeping_index(rule: Rule) -> Rule:
    def indexed(call: Call) -> Value:
        receiver, renumbers = next(iter(call.args), None), "ignore_index" in call.keywords
        return groups.with_index(call, receiver, rule(call), renumbers=renumbers)

    return indexed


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
        if isinstance(value, Op | Columns) or value in frame.run.shapes:
            frame.run.alter(value, unknown)
    return unknown
