"""State that one run has worked out, in a form that any other run can copy from."""

import operator
from collections.abc import Iterator, Mapping

import attrs

from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    Axes,
    Choice,
    Class,
    Columns,
    Env,
    Function,
    Held,
    Indexer,
    Instance,
    Lazy,
    Location,
    Method,
    Model,
    Partial,
    Ref,
    Super,
    Text,
    Value,
    held_by,
    is_inferred,
)
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import classes
from unitsentinel.frontends.python.semantics.frames import Run, no_rule
from unitsentinel.ir.values import Number, Op, Unknown


class Frozen:
    """Some named values, and the cells of every location that they can reach."""

    def __init__(self, run: Run, values: Mapping[str, Value], site: At) -> None:
        self.values, self.relied_on = values, run.relied_on
        self.cells: dict[Location, dict[str, Value]] = {}
        self._groups = {name: [name] for name in values}
        self.holder = run.root if run.root.is_class else run.root.scope.module.body()
        self.reached_by: dict[Location, str] = {}
        for name, start in values.items():
            pending, seen = [start], set[Value]()
            while pending:
                if (value := pending.pop()) in seen:
                    continue
                run.budget.spend(1)
                seen.add(value)
                pending += held_by(value)
                for location in _locations(run, value):
                    self._unite(name, self.reached_by.setdefault(location, name))
                    if location not in self.cells:
                        keys = [CONTENT] if isinstance(value, Ref) else _keys(run, location)
                        self.cells[location] = {
                            it: run.heap.read(location, it, site) for it in keys
                        }
                        pending += self.cells[location].values()

    def _unite(self, one: str, other: str) -> None:
        small, large = sorted((self._groups[one], self._groups[other]), key=len)
        if small is not large:
            large += small
            self._groups.update(dict.fromkeys(small, large))

    def content(self, name: str) -> Value:
        value = self.values.get(name, BOTTOM)
        return self.cells[value.location][CONTENT] if isinstance(value, Ref) else value

    def sharing_with(self, name: str) -> list[str]:
        """Return the name, and all others through which something that it holds can be changed."""
        return self._groups.get(name, [name])


def _keys(run: Run, location: Location) -> list[str]:
    """Return the cells of an object, with those that were copied from a state and never read."""
    unread = (key for it in run.heap.ancestry(location) for key in it.copied)
    return list(dict.fromkeys((*run.heap.keys(location), *unread)))


def _locations(run: Run, value: Value) -> Iterator[Location]:
    if isinstance(value, Ref):
        yield from run.heap.ancestry(value.location)
    elif isinstance(value, Instance) and not _is_from_outside(value):
        yield value.location
    env = getattr(value, "closure", None)
    while env and (env.scope.definition or env.is_comprehension):
        yield env.location
        env = env.parent


def _is_from_outside(instance: Instance) -> bool:
    return not instance.is_exact


class Importer:
    """Copies values from a frozen state into a run, as storage from before its call."""

    def __init__(self, run: Run, frozen: Frozen, name: str = "self") -> None:
        """`name` replaces `self` in the names of the inputs that a constructor was given."""
        self._run, self._frozen, self._name = run, frozen, name
        self._ops: dict[Op, Op] = {}
        self._locations: dict[Location, Location] = {}
        self._envs: dict[Env, Env] = {}
        self._copies: dict[Value, Value] = {}
        self._reading = name

    def named(self, name: str) -> Value:
        self._run.relied_on |= self._frozen.relied_on
        self._reading = name
        return self.value(self._frozen.values.get(name, BOTTOM))

    def value(self, value: Value) -> Value:
        if isinstance(value, Text) and value.shows:
            return Text()
        if isinstance(value, Number | Text):
            return value
        if value not in self._copies:
            self._run.budget.spend(1)
            self._copies[value] = self._copy(value)
        return self._copies[value]

    def _copy(self, value: Value) -> Value:
        match value:
            case Op():
                return self._op(value)
            case Unknown(beside=Op() as beside):
                return attrs.evolve(value, beside=self._op(beside))
            case Ref(location):
                return Ref(self._location(location))
            case Instance() if _is_from_outside(value):
                name = self._renamed(value.location.name or value.kind.own_name)
                return self._run.interpreter.instance_from_outside(self._run, value.kind, name)
            case Instance():
                location = self._location(value.location, value.kind)
                return attrs.evolve(value, location=location, closure=self._env(value.closure))
            case Columns():
                factory = value.factory and self.value(value.factory)
                return attrs.evolve(
                    value.map(self.value), key=value.key and self._op(value.key), factory=factory
                )
            case Choice(options):
                return Choice(tuple(map(self.value, options)))
            case _:
                return self._copy_code(value)

    def _copy_code(self, value: Value) -> Value:
        match value:
            case Partial(callee, args, keywords):
                given = {key: self.value(it) for key, it in keywords.items()}
                return Partial(self.value(callee), tuple(map(self.value, args)), given)
            case Model():
                return value.with_ops(self._op)
            case Function():
                return attrs.evolve(
                    value,
                    closure=self._env(value.closure),
                    receiver=value.receiver and self.value(value.receiver),
                    defaults=value.defaults and tuple(map(self.value, value.defaults)),
                )
            case Class():
                return attrs.evolve(value, closure=self._env(value.closure))
            case Method():
                return attrs.evolve(value, receiver=self.value(value.receiver))
            case Lazy() | Indexer() | Super() | Axes():
                return no_rule(self._run.root.site)
            case _:
                return value

    def _op(self, op: Op) -> Op:
        missing, pending = set[Op](), [op]
        while pending:
            if (next_op := pending.pop()) not in self._ops and next_op not in missing:
                missing.add(next_op)
                pending += next_op.operands
        self._run.budget.spend(len(missing))
        for original in sorted(missing, key=operator.attrgetter("serial")):
            operands = tuple(self._ops[it] for it in original.operands)
            copy = self._ops[original] = self._run.draft.clone(original, operands)
            copy.name = copy.name and self._renamed(copy.name)
            if is_inferred(copy):
                self._run.note(infers_state=True)
        return self._ops[op]

    def _renamed(self, name: str) -> str:
        return self._name + name.removeprefix("self") if name.startswith("self.") else name

    def _location(self, original: Location, kind: Definition | None = None) -> Location:
        if original not in self._locations:
            cells, name = self._frozen.cells.get(original, {}), self._reading
            origin = original.origin or Held(
                self._frozen.holder, self._frozen.reached_by.get(original, name)
            )

            def supply(key: str) -> Value:
                self._run.relied_on[origin, key] = name
                if key in cells or kind is None:
                    return self.value(cells.get(key, BOTTOM))
                return classes.class_attribute(self._run, kind, key)

            copy = self._locations[original] = Location(
                0, supply=supply, is_array=original.is_array, origin=origin
            )
            copy.declared, copy.is_ranked = original.declared, original.is_ranked
            copy.copied = tuple(cells)
            if CONTENT in cells and original.parents:
                copy.parents = tuple(self._location(it) for it in original.parents)
                copy.cells[CONTENT] = supply(CONTENT)
                self._run.heap.register(copy)
        return self._locations[original]

    def _env(self, env: Env | None) -> Env | None:
        if env is None or not (env.scope.definition or env.is_comprehension):
            return None
        if env not in self._envs:
            location = self._location(env.location)
            self._envs[env] = Env(location, env.scope, self._env(env.parent), env.is_comprehension)
            if env.is_comprehension:
                location.cells.update(
                    {key: self.value(it) for key, it in self._frozen.cells[env.location].items()}
                )
        return self._envs[env]
