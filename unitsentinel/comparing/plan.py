"""Plans: which input or output of one graph is which of the other."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from types import NoneType
from typing import NamedTuple

import attrs

from unitsentinel.base import canonical
from unitsentinel.base.canonical import expect, fields
from unitsentinel.base.errors import PlanError, quote
from unitsentinel.base.files import replace_document
from unitsentinel.base.memory import collector_paused
from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.graph.model import Graph
from unitsentinel.report.terminal import as_text, first_lines

SCHEMA = "unitsentinel.plan/v2"
FIRST_SCHEMA = "unitsentinel.plan/v1"
"""It pins only graphs, and has no `renames` and no `accepted`."""
MAX_BYTES = 128 * 2**20
SIDES = ("training", "serving")
ROLES = ("input", "output")


class Port(NamedTuple):
    """A value as an input or as an output. It may be both."""

    role: str
    value_id: str

    def __str__(self) -> str:
        return f"{self.role} `{self.value_id}`"


class Binding(NamedTuple):
    training: Port | None
    serving: Port | None

    def __str__(self) -> str:
        training, serving = self
        if training and serving:
            return str(training) if training == serving else f"{training} → {serving}"
        return f"{training or serving}: only in {'training' if training else 'serving'}"


@attrs.frozen(repr=False)
class Plan:
    """The canonical bytes of a plan. Get one from `plan`."""

    data: bytes
    bindings: tuple[Binding, ...]
    digests: Mapping[str, str]
    """Of `training`, `serving` and `registry`."""
    renames: Mapping[str, str]
    """Training's names with serving's. They pair the values with no unit, which have no binding."""
    accepted: tuple[str, ...]
    """The names of the differences that are meant."""
    pins_sources: bool
    """False for a plan of the first version, whose digests are those of the graphs."""

    def __repr__(self) -> str:
        lines = first_lines([f"  {binding}" for binding in self.bindings])
        lacks_training = any(binding.training is None for binding in self.bindings)
        if lacks_training and any(binding.serving is None for binding in self.bindings):
            lines.append("  help: pair values that were renamed with a map, as in --map old=new")
        lines += (f"  accepted: {name}" for name in self.accepted)
        return as_text([f"plan: sha256 {self.sha256}", *lines])

    @property
    def sha256(self) -> str:
        """The digest to pin when comparing."""
        return canonical.sha256(self.data)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the plan. An existing file is replaced only if it is a plan too."""
        replace_document(Path(path), self.data, SCHEMA)


def ports(graph: Graph) -> list[Port]:
    return [Port("input", it) for it in graph.inputs] + [Port("output", it) for it in graph.outputs]


def draft_plan(
    graphs: Sequence[Graph],
    digests: Sequence[str],
    renames: Mapping[str, str],
    accepted: Sequence[str],
    parameters: Sequence[Collection[str]],
) -> Plan:
    """Pair what `renames` says, then equal names. It may also name each side's `parameters`."""
    training, serving = graphs
    ours, spare = ports(training), dict.fromkeys(ports(serving))
    mapped = dict(_mapped(renames, ours, list(spare), parameters))
    partner: dict[Port, Port] = {}
    for is_mapped, is_same_role in ((True, True), (True, False), (False, True), (False, False)):
        for port in ours:
            role = port.role if is_same_role else ROLES[port.role == "input"]
            other = Port(role, mapped.get(port.value_id, port.value_id))
            if port not in partner and (port.value_id in mapped) == is_mapped and other in spare:
                partner[port] = other
                del spare[other]
    bindings = [Binding(it, partner.get(it)) for it in ours] + [Binding(None, it) for it in spare]
    bound = dict(zip(SIDES, digests, strict=True), registry=training.registry.sha256)
    names = tuple(sorted(set(accepted)))
    written = [
        {side: port and port._asdict() for side, port in it._asdict().items()} for it in bindings
    ]
    data = canonical.dumps(
        {
            "schema": SCHEMA,
            "sha256": bound,
            "bindings": written,
            "renames": dict(renames),
            "accepted": names,
        }
    )
    return Plan(data, tuple(bindings), bound, dict(renames), names, pins_sources=True)


def _mapped(
    renames: Mapping[str, str],
    ours: list[Port],
    theirs: list[Port],
    parameters: Sequence[Collection[str]],
) -> Iterator[tuple[str, str]]:
    """The name of an array, a table or an object stands for each of its columns or fields."""
    if repeated := [name for name, count in Counter(renames.values()).items() if count > 1]:
        raise PlanError(f"two names are mapped to {quote(repeated[0])}")
    sides = zip(SIDES, (renames, renames.values()), (ours, theirs), parameters, strict=True)
    for side, names, own_ports, unmeasured in sides:
        known = {name: None for it in own_ports for name in (parts(it.value_id)[0], it.value_id)}
        for name in names:
            if name not in known and name not in unmeasured:
                listed = ", ".join([*(known | dict.fromkeys(unmeasured))][:20])
                raise PlanError(f"{side} has no input or output {quote(name)}; it has {listed}")
    by_parts = {parts(it.value_id): it.value_id for it in theirs}
    for _, name in ours:
        whole, entry = parts(name)
        if name in renames:
            yield name, renames[name]
        elif whole in renames:
            yield name, by_parts.get((renames[whole], entry), renames[whole] + name[len(whole) :])


def parts(name: str) -> tuple[str, str]:
    """Split a name into a whole and its entry. `df['a']` and `request.a` have the same entry."""
    whole = re.split(r"\[|(?<=\w)\.(?=[^\W\d]\w*$)", name, maxsplit=1)[0]
    return whole, re.sub(r"^\.(\w+)$", r"['\1']", name[len(whole) :])


@collector_paused()
def decode_plan(data: bytes, name: str) -> Plan:
    try:
        root = expect(loads(data, MAX_BYTES), dict, "top level")
        if (schema := root.get("schema")) not in (SCHEMA, FIRST_SCHEMA):
            raise DocumentError(f"schema: expected {SCHEMA!r}, found {quote(schema)}")
        added = ("renames", "accepted") if schema == SCHEMA else ()
        fields(root, {"schema", "sha256", "bindings", *added}, "top level")
        digests = _texts(fields(root["sha256"], {*SIDES, "registry"}, "sha256"), "sha256")
        renames = _texts(root.get("renames", {}), "renames")
        accepted = canonical.texts(root.get("accepted", []), "accepted")
        listed = expect(root["bindings"], list, "bindings")
        sides = canonical.columns(listed, dict.fromkeys(SIDES, (dict, NoneType)), "bindings")
        bindings = tuple(map(_binding, range(len(listed)), *sides))
        canonical.require_canonical(data, canonical.dumps(root))
    except (DocumentError, UnicodeEncodeError) as error:
        raise PlanError(f"{name}: {error}") from None
    return Plan(data, bindings, digests, renames, accepted, pins_sources=schema == SCHEMA)


def _texts(written: object, place: str) -> dict[str, str]:
    entries = expect(written, dict, place).items()
    return {key: expect(text, str, f"{place}.{key}") for key, text in entries}


def _binding(at: int, training: object, serving: object) -> Binding:
    if training is None and serving is None:
        raise DocumentError(f"bindings[{at}]: binds nothing")
    return Binding(
        _port(training, f"bindings[{at}].training"), _port(serving, f"bindings[{at}].serving")
    )


def _port(written: object, place: str) -> Port | None:
    if written is None:
        return None
    record = fields(written, {*Port._fields}, place)
    value_id = expect(record["value_id"], str, f"{place}.value_id")
    if record["role"] not in ROLES:
        raise DocumentError(f"{place}.role: expected 'input' or 'output'")
    return Port(str(record["role"]), value_id)


def check_coverage(plan: Plan, side: str, graph: Graph) -> None:
    """Each input and output is bound exactly once."""
    counts = Counter(filter(None, (getattr(it, side) for it in plan.bindings)))
    for port in ports(graph):
        if (count := counts.pop(port, 0)) != 1:
            raise PlanError(f"the plan binds the {side} {port} {count} times, and must do so once")
    for port in counts:
        raise PlanError(f"the plan binds the {port}, which {side} does not have")
