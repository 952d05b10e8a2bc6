"""Imputers and the encoders of categories. They act on input columns, before any rounding."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

import attrs
import numpy as np
from onnx import TensorProto

from harness.errors import HarnessError
from harness.fixed.binary32 import MISSING_KEY
from harness.importing import thresholds
from harness.importing.calls import Call, Reader
from harness.importing.readers.constants import constant, require_small
from harness.importing.values import ColumnFeed, Columns, Constant, Levels, Tensor, Value
from harness.ops.base import require

MOST_CATEGORIES = 10_000


def columns_of(call: Call) -> Columns:
    """Return the first input of a node whose answer may jump, and so must see it unrounded."""
    if not isinstance(value := call.value(), Columns):
        raise HarnessError(
            "it compares numbers that earlier layers compute, where rounding could change the "
            "outcome; only scalers, imputers and encoders may come before it"
        )
    return value


def _imputer(call: Call) -> Value:
    value, fills = call.value(), call.listed("imputed_value_floats")
    call.ignore("imputed_value_int64s", "replaced_value_int64")
    is_nan = fills.array.size and math.isnan(call.setting("replaced_value_float", 0.0))
    require(is_nan, "it replaces a number, and not a missing value (NaN)")
    if isinstance(value, Tensor):
        return value
    columns = columns_of(call)
    require(columns.kind in ("float", "double"), "it is not given floats")
    numbers = np.broadcast_to(fills.numbers(), columns.shape).flat
    feeds = [_filled(*it) for it in zip(columns.feeds, numbers, strict=True)]
    return attrs.evolve(columns, feeds=feeds)


def _filled(feed: ColumnFeed, number: float) -> ColumnFeed:
    if feed.levels or feed.may_be_missing or feed.is_truncated:
        return feed
    steps = (*feed.steps, ("Fill", np.float32(number)))
    return attrs.evolve(feed, steps=steps, fill=feed.line.inverse()(Fraction(number)))


def _one_hot(call: Call) -> Value:
    columns, is_closed = columns_of(call), not call.setting("zeros", 1)
    categories = _categories(columns, call.labels("cats_strings", "cats_int64s"))
    require_small([len(columns.feeds), len(categories)])
    if columns.kind != "text":
        columns = _columns(call.apply("Cast", columns, to=TensorProto.INT64))
    feeds = []
    for feed in columns.feeds:
        places = _places(call, feed, categories)
        if is_closed:
            _close(call, feed, places)
        # Each category looks only at its own pieces, so that the time is linear.
        owned: list[list[int]] = [[] for _ in categories]
        for at, place in enumerate(places.values):
            if place >= 0:
                owned[int(place)].append(at)
        feeds += [ColumnFeed(feed.source, levels=_flag(places, it)) for it in owned]
    return Columns(feeds, (*columns.shape, len(categories)), "float")


def _flag(whole: Levels, chosen: list[int]) -> Levels:
    """Return the function that is one on these pieces, and zero on the others."""
    ones = set(chosen)
    kept = sorted({0, 1, *ones, *(it + 1 for it in ones)} - {len(whole.starts)})
    flags = Levels([whole.starts[it] for it in kept], [float(it in ones) for it in kept])
    return _mapped(flags, float, may_be_missing=not math.isnan(whole.values[0]))


def _close(call: Call, feed: ColumnFeed, places: Levels) -> None:
    """The original fails on a value that is no category, so such a row gets no answer."""
    if feed.kind == "text":
        call.builder.inputs.sources[feed.source].is_closed = True
        if min(places.values[2:-1]) >= 0:
            return
    allowed = _mapped(places, lambda place: place >= 0, may_be_missing=feed.may_be_missing)
    require(allowed.ranges(), "no value of its column is among its categories")
    call.builder.inputs.admit(feed.source, allowed)


def _label_encoder(call: Call) -> Value:
    keys: Sequence[bytes | float] = call.labels("keys_strings", "keys_int64s")
    keys = keys or call.items("keys_floats", float)
    if isinstance(value := call.value(), Constant):
        names = dict(zip(keys, call.items("values_strings", bytes), strict=False))
        require(names and value.array.dtype.kind == "i", "it does not name constant integers")
        default = call.setting("default_string", b"_Unused")
        words = [names.get(it, default).decode() for it in value.wholes()]
        return constant(call, np.array(words, object).reshape(value.shape))
    columns = columns_of(call)
    categories = _categories(columns, keys)
    wholes, floats = call.items("values_int64s", int), call.items("values_floats", float)
    require(wholes or floats, "it does not give a list of numbers")
    defaults = call.setting("default_int64", -1), call.setting("default_float", 0.0)
    call.ignore("default_string")
    codes = [*(wholes or floats), defaults[not wholes]]
    require(len(codes) == len(categories) + 1, "it has not one code for each category")
    require(all(abs(it) < 2**24 for it in codes), "a code is NaN, or too large for a float")
    feeds = []
    for feed in columns.feeds:
        places = _places(call, feed, categories)
        levels = _mapped(places, lambda at: codes[int(at)], may_be_missing=feed.may_be_missing)
        feeds.append(ColumnFeed(feed.source, levels=levels))
    return Columns(feeds, columns.shape, "whole" if wholes else "float")


def _truth(call: Call) -> Value | None:
    """Read a cast of zeros and ones to booleans."""
    value = call.value()
    if not (isinstance(value, Columns) and call.required("to", int) == TensorProto.BOOL):
        return None
    are_flags = (
        it.levels and not it.steps and {*it.levels.values[1:]} <= {0, 1} for it in value.feeds
    )
    return attrs.evolve(value, kind="whole") if all(are_flags) else None


def _text_imputer(call: Call) -> Value | None:
    """Read a choice between a constant word and a column of text, by a function of that column."""
    flags, fill, text = map(call.value, range(3))
    if not (isinstance(text, Columns) and text.kind == "text" and isinstance(fill, Constant)):
        return None
    feeds, word = [], fill.array.item()
    for flag, feed in zip(columns_of(call).feeds, text.feeds, strict=True):
        if flag.source != feed.source or flag.levels is None or flags.shape != text.shape:
            return None
        known, words = call.builder.inputs.sources[feed.source].categories, dict(feed.words)
        for least, most, _ in flag.levels.ranges():
            require(least >= 0, "it replaces words that it does not list")
            words |= dict.fromkeys(known[least : most + 1], word)
        feeds.append(attrs.evolve(feed, words=words))
    return attrs.evolve(text, feeds=feeds)


def _binarizer(call: Call) -> Value:
    columns, mark, feeds = columns_of(call), call.setting("threshold", 0.0), []
    for feed in columns.feeds:
        values = thresholds.levels(feed, np.array([mark]))
        levels = _mapped(values, lambda it: it > mark, may_be_missing=feed.may_be_missing)
        feeds.append(ColumnFeed(feed.source, levels=levels))
    return attrs.evolve(columns, feeds=feeds)


def _categories(columns: Columns, given: Sequence[bytes | float]) -> list[str] | list[float]:
    require(given, "it has no list of categories")
    require(len(given) <= MOST_CATEGORIES, f"over the limit of {MOST_CATEGORIES:,} categories")
    require(len(set(given)) == len(given), "it lists a category twice")
    words = [it.decode() for it in given if isinstance(it, bytes)]
    require(bool(words) == (columns.kind == "text"), "its categories are not of its input's type")
    if words:
        return words
    numbers = list(map(float, given))
    require(all(map(math.isfinite, numbers)), "a category is an infinity or a NaN")
    return numbers


def _places(call: Call, feed: ColumnFeed, categories: list[str] | list[float]) -> Levels:
    """Return the place of the feed's value among the categories, or -1, for each key."""
    places: Mapping[object, int] = {it: at for at, it in enumerate(categories)}
    if feed.kind != "text":
        values = thresholds.levels(feed, np.array(categories))
        return _mapped(values, lambda it: places.get(it, -1), may_be_missing=feed.may_be_missing)
    source = call.builder.inputs.sources[feed.source]
    if not source.is_closed:
        source.categories = list(dict.fromkeys([*source.categories, *map(str, categories)]))
    is_distinct = len({it.strip() for it in source.categories}) == len(source.categories)
    require(is_distinct, "two of its categories differ only in the spaces around them")
    known = (places.get(feed.words.get(it, it), -1) for it in source.categories)
    starts = [MISSING_KEY, MISSING_KEY + 1, *range(len(source.categories) + 1)]
    return Levels(starts, [math.nan, -1, *known, -1])


def _mapped(levels: Levels, function: Callable[[float], float], *, may_be_missing: bool) -> Levels:
    """Apply a function to each piece's value, and join the neighbours that come out equal."""
    starts = [MISSING_KEY]
    values = [float(function(levels.values[0])) if may_be_missing else math.nan]
    for start, value in zip(levels.starts[1:], map(function, levels.values[1:]), strict=True):
        if len(starts) == 1 or value != values[-1]:
            starts.append(start)
            values.append(float(value))
    return Levels(starts, values)


def _columns(value: Value) -> Columns:
    assert isinstance(value, Columns)
    return value


READERS: dict[str, Reader] = {
    "Binarizer": _binarizer,
    "Cast": _truth,
    "Imputer": _imputer,
    "LabelEncoder": _label_encoder,
    "OneHotEncoder": _one_hot,
    "Where": _text_imputer,
}
