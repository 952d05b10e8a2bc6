"""Rules for functions that copy an array, change its type, or ask about it as a whole."""

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import (
    ELLIPSIS,
    NONE,
    Columns,
    Indexer,
    Text,
    Value,
    integer,
    sequence,
    some,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.creation import blank
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.library.quantities import converted, is_conversion
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import classes, relations
from unitsentinel.frontends.python.semantics.arrays import as_array, count
from unitsentinel.frontends.python.semantics.replacing import with_item
from unitsentinel.ir.values import Number, Op, Unknown

_DEVICES = ("cpu", "cuda", "mps", "xpu", "meta")
NO_QUANTITY = ("time", "str", "<m8", "m8", "category")
"""The beginnings of the names of types whose entries are not numbers in the same unit."""
_OF_TWO_SAMPLES = ("corr", "corrcoef", "correlation")
_OF_QUESTIONS = """
    axis dim where ascending na_option pct dropna subset keep normalize sort other y rowvar q labels
    duplicates precision na bool_only as_tuple
"""


def copy(call: Call) -> Value:
    """Follow a function that copies. Given any `copy` but True, it may return the same array."""
    flag = call.keywords.get("copy")
    return kept(call, view(call)) if flag is None or integer(flag) == 1 else view(call)


def view(call: Call) -> Value:
    """Follow a function that returns the same array or a view of it, perhaps in another type."""
    if call.name == ".to" and is_conversion(call):
        return converted(call)
    value = call.first()
    if call.name in (".to", ".type_as"):
        call.disregard(*call.args)  # A second tensor gives only its type and its device.
    is_tensor = call.library == "torch" or (isinstance(value, Number) and value.shape is not None)
    may_convert = call.name == ".to" and not is_tensor
    for option in (*call.rest(), call.option("dtype")):
        if may_convert and option and option is not NONE and not _is_placement(option):
            return Unknown(Reason.WHICH_LIBRARY, call.site)
        if isinstance(option, Columns) and call.name == ".astype":
            kinds = map(type_name, option.items.values())
            if any(it.startswith(("bool", *NO_QUANTITY)) for it in kinds):
                return call.unknown()
        kind = type_name(option)
        if kind.startswith("bool"):
            return call.plain()
        is_other = call.name == ".to" and isinstance(option, Text) and kind
        if kind.startswith(NO_QUANTITY) or (is_other and not kind.startswith(_DEVICES)):
            return call.unknown()
    return value


def _is_placement(option: Value) -> bool:
    """Return whether an argument of `to` is surely a device or a type of torch's, and no unit."""
    if isinstance(option, External):
        return option.name.startswith("torch.")
    return isinstance(option, Text) and (option.value or "").startswith(_DEVICES)


def data_type(call: Call) -> Value:
    """Follow `numpy.dtype`, for which its name stands."""
    kind = call.first("dtype")
    return kind if isinstance(kind, Text | External) else call.unknown()


def type_name(value: Value | None) -> str:
    if isinstance(value, External):
        return value.name.rpartition(".")[2].lower().removeprefix("date")
    return (value.value or "").lower().removeprefix("date") if isinstance(value, Text) else ""


def array(rule: Rule) -> Rule:
    """Return a rule that makes an array of the other rule's result, as `asarray` does of a list."""

    def as_an_array(call: Call) -> Value:
        result = as_array(rule(call), call.site)
        if isinstance(result, Number) and result.shape is None and "tensor" in call.name:
            return blank(call, result, sequence([]))
        return result if isinstance(result, Op | Number | Columns | Unknown) else call.unknown()

    return as_an_array


new_array, as_view = array(copy), array(view)


def as_list(call: Call) -> Value:
    """Follow `tolist`. Its result is repeated by `*`, where the array was multiplied."""
    result = new_array(call)
    return some(result) if isinstance(result, Op) and not result.scalar else result


def plain(call: Call) -> Value:
    """Follow a function whose result is plain whatever it is given, such as `isnan`."""
    if call.bare in _OF_TWO_SAMPLES:
        call.disregard(*call.args[:2], *map(call.keywords.get, ("other", "y")))
    for value in call.rest():
        for entry in value.items.values() if isinstance(value, Columns) else [value]:
            classes.as_truth(call.frame, entry, call.site)
    call.skip_keywords(_OF_QUESTIONS)
    return call.plain()


def tested(call: Call) -> Value:
    """Follow a test of each entry. A second argument is an `out`, and is left over."""
    others, call.args = call.args[1:], call.args[:1]
    if call.bare == "signbit" and call.args:
        relations.compared(call.run, call.args[0], Number(0.0), "<", call.site)
    result = plain(call)
    call.args = others
    return result


def dropout(call: Call) -> Value:
    value = call.first()
    call.require_true_zero(value)
    call.skip()
    call.option("p")
    call.option("training")
    return value


def length(call: Call) -> Value:
    call.first()
    call.skip()
    return count(call.run, call.site)


def updated(call: Call) -> Value:
    """Follow JAX's `array.at[index].set(value)`."""
    target, value = call.first(), call.first("values")
    if not isinstance(target, Indexer):
        return call.unknown()
    return with_item(call.run, target.holder, target.index or ELLIPSIS, value, call.site)
