"""Making the state at the head of a loop stand for every round.

The head gets the form of whatever a round leaves: a zero that a round turns into metres becomes an
op, and an empty list gets an entry. Once no form changes, each op at the head is tied to the one
that a round leaves in its place, so that by induction all rounds have the same units.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.journal import Changes, Mark
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    NONE,
    Callback,
    Choice,
    Class,
    Columns,
    Function,
    Indexer,
    Instance,
    Lazy,
    Location,
    Method,
    Model,
    Module,
    Partial,
    Ref,
    Super,
    Value,
    integer,
)
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.numbers import any_of
from unitsentinel.ir.values import Nature, Number, Op, Unknown
from unitsentinel.literals import known

_MULTIPLYING = ("multiply", "divide", "scale", "power")


class Widening:
    def __init__(self, run: Run, site: At) -> None:
        self._run, self._heap, self._site = run, run.heap, site
        self._stand_ins: list[Op] = []
        self._views: set[Location] = set()
        """The locations that it has made for the head, each for the objects of all rounds."""
        self._heads: dict[Location, Location] = {}
        """For each location of the present path, the view that stands for it."""
        self._path: Changes = {}
        self._born = 0
        self._has_writes = self._has_changed = False
        self.tied: set[Op] = set()
        """The ops at the head that a round replaces."""
        self.products: set[Op] = set()
        """Those that are bare numbers at first, and that a round only multiplies."""
        self.is_unstable = False
        """Whether it gave up on a value that may hold objects, whose effects are then lost."""

    def widen(self, paths: Sequence[Changes], mark: Mark, *, gives_up: bool) -> bool:
        """Let the head stand for the end of each path too, and return whether it changed."""
        has_changed = False
        for location, key, new in self._carried(paths, mark):
            old, self._has_changed = self._heap.read(location, key, self._site), False
            wide = self._value(old, new)
            if gives_up and (wide is not old or self._has_changed):
                wide, self.is_unstable = Unknown(Reason.UNSTABLE_LOOP, self._site), True
            if wide is not old:
                self._heap.refine(location, key, wide)
            has_changed |= wide is not old or self._has_changed
        return has_changed

    def tie(self, paths: Sequence[Changes], mark: Mark, start: int) -> None:
        """Require each round to leave the units that it found. Its ops begin at `start`."""
        self._settle_products(start)
        for location, key, new in self._carried(paths, mark):
            self._tie(self._heap.read(location, key, self._site), new)

    def _carried(
        self, paths: Sequence[Changes], mark: Mark
    ) -> Iterator[tuple[Location, str, Value]]:
        """Yield the cells through which one round can pass a value to the next."""
        reads, self._born = self._run.reads or (), mark.born
        # A variable is carried if the round read it before binding it.
        read_first = {(at, key) for at, key, read in reads if read == id(at.cells.get(key, BOTTOM))}
        for path in paths:
            cells = [(at, key, it) for (at, key), it in path.items() if at.born < mark.born]
            self._path, self._heads = path, {}
            self._has_writes = any(not at.holds_variables for at, _, _ in cells)
            for location, key, value in cells:
                if not location.holds_variables or (location, key) in read_first:
                    yield location, key, value

    def _value(self, old: Value, new: Value) -> Value:
        self._run.budget.spend(1)
        if new == old or new is BOTTOM:
            return old
        if isinstance(new, Method) and not isinstance(new.receiver, Ref):
            new = Unknown(Reason.UNDECLARED, new.site)
        olds = list(old.options if isinstance(old, Choice) else [] if raises([old]) else [old])
        before = list(olds)
        for option in new.options if isinstance(new, Choice) else [] if new is NONE else [new]:
            at = next((at for at, it in enumerate(olds) if _kind(it) == _kind(option)), len(olds))
            olds[at : at + 1] = [self._single(olds[at] if olds[at:] else BOTTOM, option)]
        wide = old if olds == before else Choice(tuple(olds)) if olds[1:] else olds[0]
        if NONE in (old, new):
            joined = self._run.join([wide, NONE], self._site)
            return wide if joined == wide else joined
        return wide

    def _single(self, old: Value, new: Value) -> Value:
        """Widen one value by another of its kind, or make a first one for the head."""
        if old == new:
            return old
        if isinstance(old, Ref) or isinstance(new, Ref):
            return self._reference(old, new)
        if isinstance(new, Instance):
            return self._instance(old, new)
        if isinstance(new, Function):
            return self._function(old, new)
        if isinstance(new, Model):
            return old if isinstance(old, Model) else new.with_ops(self._stand_in)
        if isinstance(new, Lazy | Partial | Method | Indexer | Super):
            self.is_unstable = True
            return old if isinstance(old, Unknown) else Unknown(Reason.UNSTABLE_LOOP, self._site)
        return self._data(old, new)

    def _stand_in(self, _: Op) -> Op:
        return self._run.draft.term(Number(None), self._site)

    def _data(self, old: Value, new: Value) -> Value:
        if isinstance(old, Unknown) or (isinstance(old, Op) and isinstance(new, Op | Number)):
            return old
        if isinstance(new, Op) and (old is BOTTOM or isinstance(old, Number)):
            op = self._run.draft.term(old if isinstance(old, Number) else Number(None), self._site)
            op.scalar, op.library = new.scalar, new.library
            self._stand_ins.append(op)
            return op
        if isinstance(old, Number) and isinstance(new, Number):
            return _number(old, new)
        if isinstance(new, Columns):
            return self._columns(old, new)
        if isinstance(old, Columns) and isinstance(new, Op | Number):
            return self._columns(old, old.map(lambda _: new))
        joined = self._run.join([old, new], self._site)
        return old if joined == old else joined

    def _columns(self, old: Value, new: Columns) -> Value:
        if not isinstance(old, Columns):
            if isinstance(old, Op) and REST in new.items:
                return old
            return new.map(lambda it: self._value(old, it))
        shape, items = old, dict(old.items)
        if old.layout is not Layout.NAMED and old.items.keys() != new.items.keys():
            items = {REST: self._run.table.element(old, self._site) if old.items else BOTTOM}
        if REST in new.items or REST in items:
            items.setdefault(REST, BOTTOM)
        for key, entry in new.items.items():
            for at in _matching(key, items, old.layout):
                items[at] = self._value(items.get(at) or items.get(REST, BOTTOM), entry)
        if old.layout is Layout.NAMED and (new.is_rough or old.items.keys() != new.items.keys()):
            shape = old if old.is_rough else attrs.evolve(old, is_rough=True)
        if new.key and not old.key:
            shape = attrs.evolve(shape, key=self._run.draft.term(Number(None), self._site))
        if new.is_open and not old.is_open:
            shape = attrs.evolve(shape, is_open=True)
        return old if shape is old and items == old.items else shape.like(items)

    def _function(self, old: Value, new: Function) -> Value:
        if new.closure and new.closure.location.born > self._born:
            self.is_unstable = True
            return old if isinstance(old, Unknown) else Unknown(Reason.UNSTABLE_LOOP, self._site)
        first = old if isinstance(old, Function) else Function(new.definition)
        pairs = itertools.zip_longest(first.defaults or (), new.defaults or (), fillvalue=BOTTOM)
        wide = attrs.evolve(
            new,
            receiver=new.receiver and self._value(first.receiver or BOTTOM, new.receiver),
            defaults=new.defaults and tuple(self._value(*pair) for pair in pairs),
        )
        return old if wide == old else wide

    def _reference(self, old: Value, new: Value) -> Value:
        heap, site = self._heap, self._site
        before = heap.content(old, site)
        after = (
            heap.read_on(self._path, new.location, CONTENT, site) if isinstance(new, Ref) else new
        )
        wide = self._value(before, after)
        target = old.location if isinstance(old, Ref) else None
        source = new.location if isinstance(new, Ref) else None
        head = self._head(target, source, must_differ=wide is not before)
        if head is not target or wide is not before:
            heap.refine(head, CONTENT, wide)
            self._has_changed = True
        return old if head is target else Ref(head)

    def _instance(self, old: Value, new: Instance) -> Value:
        heap, site = self._heap, self._site
        if new.location in self._heads and not isinstance(old, Instance):
            return attrs.evolve(new, location=self._heads[new.location])
        target = old.location if isinstance(old, Instance) else None
        if target is not None and self._heads.get(new.location) is target:
            return old
        keys = self._fresh_keys(new.location)
        head = self._heads[new.location] = self._head(target, new.location, must_differ=bool(keys))
        for key in dict.fromkeys((*keys, *(head.cells if head in self._views else ()))):
            before = heap.read(head, key, site)
            wide = self._value(before, heap.read_on(self._path, new.location, key, site))
            if wide is not before or key not in head.cells:
                heap.refine(head, key, wide)
                self._has_changed = True
        is_exact = new.is_exact and getattr(old, "is_exact", True)
        wide = attrs.evolve(new, location=head, is_exact=is_exact)
        return old if wide == old else wide

    def _fresh_keys(self, location: Location) -> list[str]:
        """Return the fields of the objects, among those that it may be, that this round made."""
        roots = [
            it for it in self._heap.ancestry(location) if it.born > self._born and not it.parents
        ]
        return [key for it in roots for key in self._heap.keys(it, self._path)]

    def _head(
        self, target: Location | None, source: Location | None, *, must_differ: bool
    ) -> Location:
        """Return a location for the head that may be the target, or anything that the source is."""
        heap = self._heap
        family = heap.ancestry(source) if source else []
        covered = set(heap.ancestry(target)) if target else set()
        missing = [it for it in family if it.born < self._born and it not in covered]
        if (
            target
            and target not in self._views
            and not (missing or must_differ or self._has_writes)
        ):
            return target
        head = target
        if head is None or head not in self._views:
            head = heap.view([*filter(None, [target]), *missing])
            head.is_array = all(it.is_array for it in (target, source) if it)
            head.declared = source.declared if source and not target else None
            self._views.add(head)
        elif missing:
            self._add_parents(head, missing)
        for root in (it for it in family if it.born > self._born and not it.parents):
            other = self._heads.setdefault(root, head)
            if other is not head and set(heap.ancestry(other)).isdisjoint(heap.ancestry(head)):
                # In later rounds both may be one object, which this location stands for.
                shared = [heap.location()]
                self._add_parents(head, shared)
                self._add_parents(other, shared)
        return head

    def _add_parents(self, view: Location, parents: Sequence[Location]) -> None:
        view.parents += tuple(parents)
        self._heap.register(view)
        self._has_changed = True

    def _settle_products(self, start: int) -> None:
        """A number that starts a product is pure, as one that starts a sum takes the sum's unit."""
        uses: dict[Op, set[str | None]] = {
            it: set() for it in self._stand_ins if it.number and it.number.value
        }
        for op in self._run.draft.ops[start:] if uses else ():
            for operand in op.operands:
                if operand in uses and not op.optional:
                    uses[operand].add(op.operation)
        for op, operations in uses.items():
            if operations and operations.issubset(_MULTIPLYING):
                op.unit = self._run.draft.one
                self.products.add(op)

    def _tie(self, old: Value, new: Value) -> None:
        run, heap, site = self._run, self._heap, self._site
        run.budget.spend(1)
        if old == new:
            return
        if isinstance(old, Choice) or isinstance(new, Choice):
            for pair in itertools.product(*(getattr(it, "options", [it]) for it in (old, new))):
                if _kind(pair[0]) == _kind(pair[1]):
                    self._tie(*pair)
        elif isinstance(new, Ref):
            self._tie(
                heap.content(old, site), heap.read_on(self._path, new.location, CONTENT, site)
            )
        elif isinstance(old, Ref):
            self._tie(heap.content(old, site), new)
        elif isinstance(old, Instance) and isinstance(new, Instance):
            if self._heads.get(new.location) is not old.location:
                self._heads[new.location] = old.location
                for key in old.location.cells if old.location in self._views else ():
                    self._tie(
                        old.location.cells[key], heap.read_on(self._path, new.location, key, site)
                    )
        elif isinstance(old, Function) and isinstance(new, Function):
            for one, other in zip(old.defaults or (), new.defaults or (), strict=False):
                self._tie(one, other)
            self._tie(old.receiver or BOTTOM, new.receiver or BOTTOM)
        else:
            self._tie_data(old, new)

    def _tie_data(self, old: Value, new: Value) -> None:
        if isinstance(old, Op) and isinstance(new, Op):
            self._run.draft.op("equate", (old, new), new.site)
            self.tied.add(old)
        elif isinstance(old, Model) and isinstance(new, Model):
            for one, other in zip(old.ops, new.ops, strict=True) if old.form == new.form else ():
                self._tie(one, other)
        elif isinstance(old, Columns) and isinstance(new, Columns):
            self._tie(old.key or BOTTOM, new.key or BOTTOM)
            for key, entry in new.items.items():
                for at in _matching(key, old.items, old.layout):
                    self._tie(old.items.get(at, BOTTOM), entry)
        elif isinstance(old, Columns):
            for entry in old.items.values():
                self._tie(entry, new)
        elif isinstance(new, Columns):
            for entry in new.items.values():
                self._tie(old, entry)


def _number(old: Number, new: Number) -> Number:
    """Widen a bare number. It is a count if each round adds one to it, or leaves it alone."""
    sizes = {it.size for it in old.factors}
    has_conversion = any(known.telling(it.size) and it.size not in sizes for it in new.factors)
    is_covered = old.value in (None, new.value) and old.may_be_none >= new.may_be_none
    keeps_nature = old.nature in (new.nature, Nature.GRID) or new.value == 0
    factors = any_of([old, new]).factors
    if is_covered and keeps_nature and not (has_conversion and len(factors) > len(old.factors)):
        return old
    start = integer(old)
    steps = (it in (start, start + 1) for it in new.options or [new.value] if start is not None)
    if start is not None and (new.is_count or all(steps)):
        return Number(None, shape=old.shape, may_be_none=True, nature=Nature.COUNT)
    nature = new.nature if old.value is not None or keeps_nature else None
    return Number(None, factors, shape=old.shape, may_be_none=True, nature=nature or Nature.GRID)


def _matching(key: Key, items: Mapping[Key, Value], layout: Layout) -> list[Key]:
    """Return the keys at the head under which an entry with this key may be found."""
    if key is REST:
        return list(items)
    return [key] if key in items or layout is Layout.NAMED else [REST]


def _kind(value: Value) -> object:
    """Values of one kind are merged. Those of different kinds stay the options of a `Choice`."""
    if isinstance(value, Instance):
        return Instance, value.kind
    if isinstance(value, Model):
        return value.form
    if isinstance(value, Function):
        return Function, value.definition, value.is_undecorated
    return value if isinstance(value, Class | Module | External | Callback) else None
