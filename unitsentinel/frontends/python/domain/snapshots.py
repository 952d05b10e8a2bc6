"""Values without references, for the rules that only compute, and the way back to the heap."""

from collections.abc import Iterator

from unitsentinel.base.budgets import Budget
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.heap import Heap
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    Axes,
    Choice,
    Columns,
    Function,
    Indexer,
    Instance,
    Lazy,
    Location,
    Method,
    Model,
    Partial,
    Ref,
    Span,
    Value,
    some,
)
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.ir.numbers import any_of
from unitsentinel.ir.values import Number, Op, Site, Unknown

_PASSIVE = (Op, Number, Unknown)
_MOST_NUMBERS = 32


def consumed(heap: Heap, lazy: Lazy, site: Site) -> Value:
    """Run an iterator now, and return its entries. It may go on from where it last stopped."""
    entries = heap.content(lazy.produce(), site)
    if lazy.location is None:
        return entries
    earlier = heap.read(lazy.location, CONTENT, site)
    if earlier is not BOTTOM:
        is_listed = isinstance(entries, Columns) and entries.positions is not None
        entries = heap.join([earlier, entries], site)
        if isinstance(entries, Columns):
            doubt = Unknown(Reason.SOME_ENTRIES, site) if is_listed else None
            entries = some(heap.join(list(entries.items.values()), site, doubt))
    heap.journal.set(lazy.location, CONTENT, entries)
    return entries


class Snapshot:
    """Loads the operands of one operation, and remembers where each array came from."""

    def __init__(self, heap: Heap, budget: Budget, site: Site) -> None:
        self._heap, self._budget, self._site = heap, budget, site
        self._loaded: dict[Value, Value] = {}
        self._origins: dict[Value, list[Location]] = {}
        self._aliases: dict[Value, Value] = {}
        self.has_array = False
        """Whether any operand may be an array, so that the result may be one too."""
        self.is_array = False
        """Whether one surely is."""

    def load(self, value: Value) -> Value:
        """Return the value as it is now, with each reference replaced by its content."""
        if isinstance(value, _PASSIVE):
            return value
        if value not in self._loaded:
            self._budget.spend(1)
            self._loaded[value] = self._load(value)
        return self._loaded[value]

    def _load(self, value: Value) -> Value:
        site = self._site
        match value:
            case Ref(location):
                content = self.load(self._heap.read(location, CONTENT, site))
                self._origins.setdefault(content, []).append(location)
                self.has_array = True
                self.is_array |= location.is_array
                return content
            case Columns():
                self.has_array = True
                return value if value.is_plain else value.map(self.load)
            case Lazy():
                return self.load(consumed(self._heap, value, site))
            case Choice(options):
                joined = self._heap.join([self.load(it) for it in options], site)
                kinds = Function | Instance | External | Partial | Model
                is_callable = all(isinstance(it, kinds) for it in options)
                is_mixed = isinstance(joined, Choice) and not is_callable
                return Unknown(Reason.MIXED_KINDS, site) if is_mixed else joined
            case Method():
                holder = self._heap.content(value.receiver, site)
                is_column = isinstance(holder, Columns) and holder.is_open
                column = value.name if is_column else ""
                return Unknown(Reason.UNDECLARED, value.site, column)
            case Axes(parts):
                return Axes(tuple(map(self.load, parts)))
            case Span(start, stop, step):
                return Span(*(it and self.load(it) for it in (start, stop, step)))
            case Indexer(holder, kind, index):
                return Indexer(self.load(holder), kind, index and self.load(index))
            case _:
                return value

    def origin(self, loaded: Value) -> Ref | None:
        """Return a reference to the storage that this very value was loaded from."""
        locations = self._origins.get(loaded)
        if not locations:
            return None
        return Ref(self._heap.view(locations) if locations[1:] else locations[0])

    def alias(self, view: Op, base: Op) -> Op:
        """Return the view, and note that it has the memory of the base under other labels."""
        self._aliases[view] = base
        return view

    def fresh(self, result: Value, *, is_array: bool | None = None) -> Value:
        """Put the result of a computation on the heap, unless it is surely a single number."""
        if not self.has_array and isinstance(result, _PASSIVE):
            return result
        return boxed(self._heap, result, is_array=self.is_array if is_array is None else is_array)

    def shared(self, result: Value, *, is_array: bool) -> Value:
        """Put a result on the heap. A part that is an operand's own is a view of that operand."""
        result = _collapsed(result)
        if isinstance(result, Columns):
            self._budget.spend(len(result.items) // 8)
            entries = result.map(lambda it: self.shared(it, is_array=is_array))
            return self._heap.allocate(entries, is_array=not result.is_container)
        if not isinstance(result, _PASSIVE):
            return result
        if not (sources := list(self._sources(result))):
            return self._heap.allocate(result, is_array=is_array)
        view = self._heap.view(sources)
        view.is_array, view.taken = is_array, (result, self._site)
        if result not in self._origins:
            self._heap.refine(view, CONTENT, result)
        return Ref(view)

    def _sources(self, result: Value) -> Iterator[Location]:
        """Yield the operands whose memory the result may be: itself, or what it is a join of."""
        pending, seen = [result], {result}
        while pending:
            value = pending.pop()
            if value in self._origins:
                yield from self._origins[value]
            elif value in self._aliases:
                pending.append(self._aliases[value])
            elif isinstance(value, Op) and value.operation == "equate" and value.optional:
                fresh = [it for it in value.operands if it not in seen]
                self._budget.spend(len(fresh))
                seen.update(fresh)
                pending += fresh


def boxed(heap: Heap, value: Value, *, is_array: bool = True) -> Value:
    """Put a loaded value on the heap as new storage, with a location for each column."""
    value = _collapsed(value)
    if isinstance(value, _PASSIVE):
        return heap.allocate(value, is_array=is_array)
    if not isinstance(value, Columns):
        return value
    entries = value.map(lambda it: boxed(heap, it, is_array=is_array and not value.is_container))
    return heap.allocate(entries, is_array=not value.is_container)


def _collapsed(value: Value) -> Value:
    """Return a large array of bare numbers, such as a table of coefficients, as any one of them."""
    if not isinstance(value, Columns) or value.layout in (Layout.NAMED, Layout.SEQUENCE):
        return value
    numbers, pending = list[Number](), list(value.items.values())
    while pending:
        if isinstance(entry := pending.pop(), Columns):
            pending += entry.items.values()
        elif isinstance(entry, Number):
            numbers.append(entry)
        else:
            return value
    return (
        any_of(numbers)
        if len(numbers) > _MOST_NUMBERS and any(it.factors for it in numbers)
        else value
    )
