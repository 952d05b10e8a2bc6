"""What the rules for xarray share: arguments for each dimension, and a result's coordinates."""

from collections.abc import Mapping

from unitsentinel.frontends.python.declarations.specs import REST, Key, Role
from unitsentinel.frontends.python.domain.values import (
    Value,
    is_inferred,
)
from unitsentinel.frontends.python.library.call import Call, NotFollowedError, Rule
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.library.tables import is_named
from unitsentinel.frontends.python.semantics import coordinates
from unitsentinel.frontends.python.semantics.coordinates import Coordinates, is_dataset
from unitsentinel.ir.values import Number, Op

_OPTIONS = """
    drop method missing_dims assume_sorted center min_periods boundary side skipna keep_attrs
    roll_coords label closed origin offset copy
"""
"""The keywords that are no names of dimensions."""


def with_common_options(rule: Rule) -> Rule:
    """Return the rule, which also takes the options that many of xarray's methods have."""

    def taking(call: Call) -> Value:
        result = rule(call)
        call.skip_keywords("keep_attrs skipna drop")
        return result

    return taking


def coordinates_of(call: Call, value: Value | None) -> Coordinates:
    return coordinates.of(call.run, value, call.site)


def with_coordinates(call: Call, value: Value, known: Coordinates) -> Value:
    """Return the value under these coordinates. A parameter without a unit may be a dataset."""
    if is_inferred(value) and not known:
        return value
    return coordinates.attached(call.run, call.snapshot, value, known, call.site)


def copied(call: Call, value: Value) -> Value:
    return value if is_inferred(value) else kept(call, value)


def entries_of(value: Value | None) -> Mapping[Key, Value]:
    if value is not None and (not is_named(value) or REST in value.items or value.is_rough):
        raise NotFollowedError
    return value.items if value else {}


def by_dimension(call: Call, *, has_options: bool = True) -> dict[Key, Value]:
    """Take the arguments that are given for each dimension, in a dict or as keywords."""
    given = dict(entries_of(call.take("indexers", "coords", "dim")))
    call.skip_keywords(_OPTIONS if has_options else "")
    given.update(call.all_keywords().items())
    return given


def is_single(value: Value) -> bool:
    if isinstance(value, Number):
        return value.shape is None
    return isinstance(value, Op) and value.scalar


def as_dimension(call: Call, value: Value, name: Key | None) -> Value:
    """What a call takes for a dimension is no variable."""
    if name is None or not (is_dataset(value) and value.role(name) is Role.UNSURE):
        return value
    return with_coordinates(
        call, value, coordinates.with_role(coordinates_of(call, value), Role.INDEX, name)
    )
