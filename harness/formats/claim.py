"""The bundle's unitsentinel claim: the model as a graph, and the unit of every value in it.

It holds nothing of the release, the registry or the limits that found it, unlike a certificate.
"""

from collections.abc import Sequence
from fractions import Fraction

from harness import jcs
from harness.data.columns import Column
from harness.data.interface import Interface
from harness.errors import StageError
from harness.fixed import exact
from harness.fixed.exact import Line
from unitsentinel.base.budgets import MAX_LIMIT, Limits
from unitsentinel.graph.model import Graph, encode_graph
from unitsentinel.graph.parts import Node, Value
from unitsentinel.proof.verifier import verify_graph
from unitsentinel.units.printing import si_text
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import unit_parts

SCHEMA = "harness.claim/v1"

_DIGITS = 20


def prove(
    interface: Interface, layers: Sequence[int] = (), activations: Sequence[str] = ()
) -> bytes:
    """Verify the graph afresh. Making the claim again is therefore its replay.

    A dense chain gives its layers. Any other network is one fitted step.
    """
    graph = _graph(interface, layers or interface.sizes(), activations or ["identity"])
    result = verify_graph(graph, Limits(timeout_ms=MAX_LIMIT, max_work=MAX_LIMIT))
    if not result:
        raise StageError(f"the model's units are not verified: {result.message}")
    return jcs.dumps(
        {
            "schema": SCHEMA,
            "status": "verified",
            "graph": jcs.loads(encode_graph(graph)),
            "graph_sha256": graph.sha256,
            "contracts": {name: unit_parts(unit) for name, unit in result.units.items()},
            "assumptions": sorted(note.subject for note in result.assumptions),
        }
    )


def _graph(interface: Interface, sizes: Sequence[int], activations: Sequence[str]) -> Graph:
    values = {f"input:{it.name}": _value(f"input:{it.name}", it) for it in interface.inputs}
    inputs, nodes = tuple(values), []

    def step(value: Value, operation: str, operands: Sequence[str], **attribute: str) -> str:
        name = value.value_id
        values[name] = value
        nodes.append(Node(f"make-{name}", operation, tuple(operands), name, (*attribute.items(),)))
        return name

    fed = []
    for at, column in enumerate(interface.inputs):
        line = _written(Line(1 / column.spread, -column.centre / column.spread))
        fed.append(step(_value(f"standard-{at}"), "scaler", [f"input:{column.name}"], line=line))
    for at, (size, activation) in enumerate(zip(sizes[1:], activations, strict=True)):
        sums = Value(f"layer-{at}", "1", "float32", ("row", size))
        fed = [step(sums, "fitted", fed, name="graph" if interface.layout else "dense")]
        if activation != "identity":
            activated = Value(f"activation-{at}", None, "float32", ("row", size))
            fed = [step(activated, "function", fed, name=activation)]
    label = interface.label
    if not interface.classes:
        line = _written(Line(label.spread, label.centre))
        fed = [step(_value(f"output:{label.name}", label), "scaler", fed, line=line)]
    return Graph("model", inputs, tuple(fed), tuple(values.values()), tuple(nodes), Registry())


def _value(name: str, column: Column | None = None) -> Value:
    return Value(name, si_text(column.unit) if column and column.unit else "1", "float32", ("row",))


def _written(line: Line) -> str:
    """A graph's numbers are short. The manifest has these exactly."""
    return " ".join(map(_scientific, (line.gain, line.offset)))


def _scientific(number: Fraction) -> str:
    if not number:
        return "0"
    exponent = exact.magnitude(abs(number))
    digits = round(number * Fraction(10) ** (_DIGITS - 1 - exponent))
    return f"{exact.decimal_text(digits, 1 - _DIGITS)}e{exponent}"
