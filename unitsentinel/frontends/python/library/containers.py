"""Rules for Python's own containers, iterators and objects."""

import functools

import attrs

from unitsentinel.frontends.python import classes, labels, operators
from unitsentinel.frontends.python.attributes import attribute, count
from unitsentinel.frontends.python.counts import is_product, require_count
from unitsentinel.frontends.python.holders import admitted, or_default
from unitsentinel.frontends.python.indexing import (
    MOST_UNROLLED,
    element,
    entries,
    get_item,
    key_value,
)
from unitsentinel.frontends.python.library.arrays import rearrange, spaced
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.elementwise import arithmetic
from unitsentinel.frontends.python.library.reductions import with_indices
from unitsentinel.frontends.python.library.tables import is_named
from unitsentinel.frontends.python.objects import (
    Instance,
    Partial,
    Slots,
    Super,
    Text,
    integer,
    key_of,
    sequence,
    some,
)
from unitsentinel.frontends.python.scopes import External
from unitsentinel.frontends.python.storing import with_item
from unitsentinel.ir.values import REST, Columns, Layout, Number, Op, Value


def _listed(call: Call, value: Value) -> Columns:
    found = entries(call.frame, value, call.site)
    return some(element(call.frame, value, call.site)) if found is None else sequence(found)


def listed(call: Call) -> Value:
    value = call.take(default=sequence([]))
    return (
        value.like(value.items)
        if isinstance(value, Columns) and value.layout is Layout.LAST
        else _listed(call, value)
    )


def shuffled(call: Call) -> Value:
    """The same entries, or some of them, in an order that is not known."""
    function = call.take() if call.name == "builtins.filter" else call.option("key")
    if not call.args:
        return sequence([])
    one = element(call.frame, call.take(), call.site)
    call.rest()
    if function is not None:
        call.frame.call(function, [one], call.site)
    return some(one)


def reverse(call: Call) -> Value:
    found = _listed(call, call.first())
    return sequence(reversed(found.positions)) if found.positions else found


def following(call: Call) -> Value:
    return call.table.either([element(call.frame, call.first(), call.site), call.take()], call.site)


def _zipped(call: Call, sources: list[Value]) -> Columns:
    found = [entries(call.frame, it, call.site) for it in sources]
    sizes = {len(it) for it in found if it is not None}
    for at, source in enumerate(sources):
        # Beside a list of its width, an array with columns is one row.
        if (
            isinstance(source, Columns)
            and source.layout is Layout.LAST
            and not source.has_rows
            and sizes == {len(source.items)}
        ):
            found[at] = source.positions
    if None in found:
        return some(sequence(element(call.frame, it, call.site) for it in sources))
    return sequence(map(sequence, zip(*found, strict=False)))


def zipped(call: Call) -> Value:
    return _zipped(call, call.rest())


def pairwise(call: Call) -> Value:
    return some(sequence([element(call.frame, call.first(), call.site)] * 2))


def numbered(call: Call) -> Value:
    found, start = _listed(call, call.first()), integer(call.take("start", default=Number(0.0)))
    if found.positions is None or start is None:
        return some(sequence([count(call.run, call.site), call.table.element(found, call.site)]))
    return sequence(
        sequence([Number.of(float(at), call.site), it])
        for at, it in enumerate(found.positions, start)
    )


def counted(call: Call) -> Value:
    """A short `range` is its numbers, since they may pick columns."""
    ends = list(map(integer, call.args))
    if (
        ends
        and len(ends) < 4
        and all(it is not None and abs(it) <= MOST_UNROLLED for it in ends)
        and ends[2:] != [0]
    ):
        numbers = range(*ends)  # type: ignore[arg-type]
        if 0 < len(numbers) <= 4:
            call.rest()
            return sequence(Number(float(it)) for it in numbers)
    for end in filter(is_product, call.args if len(ends) == 2 else ()):
        require_count(call.run, end, call.at(end))
    return some(spaced("start", "stop", "step")(call))


def mapped(call: Call) -> Value:
    function, rows = call.first(), _zipped(call, call.rest())
    return rows.like(
        {
            key: call.frame.call(function, row.positions, call.site)
            for key, row in rows.items.items()
        }
    )


def mapping(call: Call) -> Value:
    source = call.take(default=sequence([]))
    if is_named(source):
        items = dict(source.items)
    else:
        pairs = [entries(call.frame, it, call.site) for it in _listed(call, source).items.values()]
        if not all(it and len(it) == 2 for it in pairs):
            return call.unknown()
        items = {key_of(it[0]): it[1] for it in pairs if it}
        if None in items:
            items = {REST: call.table.either([it[1] for it in pairs if it], call.site)}
    return Columns(Layout.NAMED, items | {key: call.option(key) for key in list(call.keywords)})


def with_default(call: Call) -> Value:
    """`defaultdict` and `Counter`, while they are empty."""
    maker = call.take() if call.bare == "defaultdict" else External("builtins.int")
    made = Columns(Layout.NAMED, {})
    call.run.defaults[made] = call.frame.call(maker, [], call.site)
    return made


def set_default(call: Call) -> Value:
    holder, key, default = call.first(), call.take(), call.take()
    return (
        or_default(call.run, holder, key, default, call.site)
        if is_named(holder)
        else call.unknown()
    )


def largest(call: Call) -> Value:
    """heapq's `nlargest` and `nsmallest`."""
    require_count(call.run, call.take("n"), call.site)
    return shuffled(call)


def views(call: Call) -> Value:
    """`keys`, `values` and `items`."""
    holder = call.first()
    if not is_named(holder):
        return call.unknown()
    if holder.positions is None:
        pairs = {REST: (Text(), call.table.element(holder, call.site))}
    else:
        pairs = dict(enumerate((key_value(key, call.site), it) for key, it in holder.items.items()))  # type: ignore[arg-type]
    at = {".keys": 0, ".values": 1}.get(call.name)
    return Columns(
        Layout.SEQUENCE, {key: sequence(it) if at is None else it[at] for key, it in pairs.items()}
    )


def get(call: Call) -> Value:
    holder, key, default = call.first(), call.take("key"), call.take("default")
    if isinstance(holder, Columns) and call.name != ".get" and not is_named(holder):
        end = Number(-1.0 if call.name == ".pop" else 0.0)
        found = get_item(call.frame, holder, key or end, call.site)
        call.run.alter(holder, some(call.table.element(holder, call.site)))
        return found
    if (
        is_named(holder)
        and holder.positions is not None
        and key_of(key) not in (None, *holder.items)
    ):
        return default
    found = get_item(call.frame, holder, key, call.site)
    if is_named(holder) and call.name == ".pop":
        call.run.store.update(
            holder, {at: it for at, it in holder.items.items() if at != key_of(key)}
        )
    return call.table.either([found, default], call.site)


def grow(call: Call) -> Value:
    """`append`, `extend`, `insert` and `update`."""
    holder, given = call.first(), call.rest()
    if call.name == ".update" and is_named(holder) and not holder.has_rows:
        call.args = given
        if not is_named(new := mapping(call)) or REST in new.items:
            return call.unknown()
        added = {key: admitted(call.run, holder, it, call.site) for key, it in new.items.items()}
        call.run.store.update(holder, holder.items | added)
        return None
    if call.name == ".insert" and labels.is_table(holder) and len(given) == 3:
        made = with_item(call.run, holder, given[1], given[2], call.site)
        made.is_open = True
        call.run.alter(holder, made)
        return None
    if not given or not (
        isinstance(holder, Op) or getattr(holder, "layout", None) is Layout.SEQUENCE
    ):
        return call.unknown()
    new = _listed(call, given[-1]) if call.name in (".extend", ".update") else sequence(given[-1:])
    where = call.at(given[-1]).part(0) or call.site
    new = new.like({key: admitted(call.run, holder, it, where) for key, it in new.items.items()})
    whole = operators.joined(call.run, [_listed(call, holder), new], call.site)
    is_ordered = call.name in (".append", ".extend")
    call.run.alter(holder, whole if is_ordered else some(call.table.element(whole, call.site)))
    return None


def add(call: Call) -> Value:
    """A set's `add`, or an array's."""
    is_set = getattr(call.args[0] if call.args else None, "layout", None) is Layout.SEQUENCE
    return grow(call) if is_set else arithmetic("add")(call)


def reorder(call: Call) -> Value:
    """A list's `sort` and its like, in place. A tensor's gives values and indices instead."""
    if "dim" in call.keywords:
        return rearrange(call)
    holder, key, axis = call.first(), call.option("key"), call.take("axis")
    if not isinstance(holder, Columns):
        return with_indices(call, holder) if isinstance(holder, Op) else call.unknown()
    if holder.layout is not Layout.SEQUENCE:
        return call.unknown() if integer(axis) != 0 or holder.layout is not Layout.LAST else holder
    one = call.table.element(holder, call.site)
    if key is not None:
        call.frame.call(key, [one], call.site)
    call.run.alter(holder, some(one))
    return None


def chained(call: Call) -> Value:
    return operators.joined(call.run, [_listed(call, it) for it in call.rest()], call.site)


def folded(call: Call) -> Value:
    """`reduce`. Over any number of entries, each step must keep the unit."""
    function, source, start = call.take(), _listed(call, call.first()), call.rest()
    terms = [*start, *source.items.values()]
    if source.positions is not None and terms:
        return functools.reduce(lambda *pair: call.frame.call(function, [*pair], call.site), terms)
    one = call.table.element(source, call.site)
    once = call.frame.call(function, [start[0] if start else one, one], call.site)
    twice = call.frame.call(function, [once, one], call.site)
    return call.table.either([once, twice], call.site)


def running_total(call: Call) -> Value:
    return some(call.apply("sum", [element(call.frame, call.first(), call.site)]))


def text(call: Call) -> Value:
    call.rest()
    call.keywords.clear()
    return Text()


def nothing(call: Call) -> Value:
    text(call)
    return None


def parent(call: Call) -> Value:
    call.rest()
    method = call.frame.scope.definition
    if not (method and method.owner and method.node.args.args):
        return call.unknown()
    return Super(call.frame.names.get(method.node.args.args[0].arg), method.owner)


def named_attribute(call: Call) -> Value:
    holder, name, default = call.first(), key_of(call.take()), call.take()
    if not isinstance(name, str):
        return call.unknown()
    return call.table.either([attribute(call.frame, holder, name, call.site), default], call.site)


def set_attribute(call: Call) -> Value:
    holder, name, value = call.first(), key_of(call.take("name")), call.take("tensor")
    if not (isinstance(holder, Instance) and isinstance(name, str)):
        return call.unknown()
    classes.set_field(call.frame, holder, name, value, call.site)
    return None


def replaced(call: Call) -> Value:
    old = call.first()
    if not isinstance(old, Instance):
        return call.unknown()
    made = attrs.evolve(old, name=None, fields=Slots(), options=[old])
    for name in classes.outline(old.kind).fields:
        made.fields[name] = attribute(call.frame, old, name, call.site)
    for name in list(call.keywords):
        classes.set_field(call.frame, made, name, call.option(name), call.site)
    return made


def partial(call: Call) -> Value:
    return Partial(
        call.first(), call.rest(), {key: call.option(key) for key in list(call.keywords)}
    )


def stands_for(name: str) -> Rule:
    """A layer or a generator that behaves as this function or module does."""

    def rule(call: Call) -> Value:
        text(call)
        return External(name)

    return rule


def layer(function: str) -> Rule:
    """A torch module that calls this function with the options that it was made with."""

    def rule(call: Call) -> Value:
        call.args.insert(0, External(f"torch.nn.functional.{function}"))
        return call.unknown() if call.args[1:] else partial(call)

    return rule
