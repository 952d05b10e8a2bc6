"""Calls that change an array in place."""

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import ELLIPSIS, Value, integer
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.frontends.python.semantics.replacing import mixed, with_item
from unitsentinel.frontends.python.semantics.storing import write_array
from unitsentinel.ir.origins import original, uses
from unitsentinel.ir.values import Number, Op, Unknown


def with_effects(rule: Rule, call: Call) -> Value:
    """Return the rule's result, after storing it where `out` or `inplace` says."""
    first = call.args[0] if call.args else None
    if (target := call.option("out")) is not None:
        call.disregard(target, mask := call.option("where"))
        is_partial, is_guarded = mask is not None, _guards_zeros(call, target, mask)
        result, reference = rule(call), call.snapshot.origin(target)
        if reference and reference.location.may_be_none:
            doubt = Unknown(Reason.MAY_BE_SHARED, call.site)
            stored = _stored(call, target, call.heap.join([target, result], call.site, doubt))
            if is_partial or not (isinstance(result, Op) and isinstance(target, Op)):
                return stored
            return call.snapshot.alias(result, target)
        if is_guarded:
            doubt = Unknown(Reason.ZERO_GUARD, call.site)
            return _stored(call, target, call.heap.join([target, result], call.site, doubt))
        return _stored(
            call, target, mixed(call.run, target, result, call.site) if is_partial else result
        )
    if call.bare == "nan_to_num" and call.library == "numpy" and call.args[1:]:
        call.keywords["copy"] = call.args.pop(1)
    is_in_place = call.bare == "nan_to_num" and integer(call.keywords.get("copy")) == 0
    result = rule(call)
    if (flag := call.keywords.get("inplace")) is not None:
        if not (isinstance(flag, Number) and flag.value is not None):
            return call.unknown()
        is_in_place = bool(flag.value)
        call.option("inplace")
    return _stored(call, first, result) if is_in_place and first else result


def _guards_zeros(call: Call, target: Value, mask: Value | None) -> bool:
    """In `divide(x, norm, out=x.copy(), where=norm > 0)`, the entries that stay may all be zero."""
    if call.bare not in ("divide", "true_divide") or len(call.args) != 2:
        return False
    top, bottom = call.args
    if not (isinstance(top, Op) and isinstance(target, Op) and isinstance(mask, Op)):
        return False
    is_computed = isinstance(bottom, Op) and uses(bottom, original(top))
    return is_computed and original(target) is original(top) and bottom in original(mask).operands


def in_place(rule: Rule) -> Rule:
    """The result replaces the first argument, as in torch's `add_`."""

    def changing(call: Call) -> Value:
        return _stored(call, call.args[0], rule(call)) if call.args else call.unknown()

    return changing


def _stored(call: Call, target: Value, value: Value) -> Value:
    if call.has_given_up(value):
        return value
    reference = call.snapshot.origin(target)
    if reference is None:
        return call.unknown()
    # Whatever a library writes into is an array, though it may have been taken for a number.
    was_array, reference.location.is_array = reference.location.is_array, True
    write_array(
        call.run, reference, value, call.site, call.snapshot, replaces_columns=is_table(target)
    )
    reference.location.is_array = was_array
    return reference


def overwrite(call: Call) -> Value:
    """Follow `fill`, `copy_` and their like. An array that is only filled keeps its unit."""
    target, value = call.first("dst"), call.take("value", "src") or Number(0.0)
    if call.option("where") is not None:
        return mixed(call.run, target, value, call.site)
    return with_item(call.run, target, ELLIPSIS, kept(call, value), call.site)


def put(call: Call) -> Value:
    """Some entries are replaced, or new ones come between them."""
    holder = call.uniform(call.first())
    call.take("obj", "ind", "mask", "indices")
    values = call.flat(call.first("values", "vals", "v", "b"))
    call.take("axis")
    return mixed(call.run, holder, values, call.site)


def add_at(call: Call) -> Value:
    """Follow `np.add.at(a, indices, b)` and torch's `a.index_add(dim, indices, b)`."""
    holder = call.uniform(call.first())
    for _ in range(2 if call.is_method else 1):
        call.take("dim", "index")
    return mixed(
        call.run, holder, call.binary("add", holder, call.flat(call.first("source"))), call.site
    )
