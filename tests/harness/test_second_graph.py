"""A graph's artifacts, worked out from the specification with `second`'s helpers."""

import json
import struct
from fractions import Fraction

import numpy as np

import harness
from tests.harness import networks
from tests.harness.second import ONE, H, exact, head, jcs, merkle, pack, rne, sized, u32

HALF, LISTS = (
    2**15,
    {"dense": (1, 2), "scale": (2, 2), "take": (0, 3), "concat": (1, 0), "relu": (0, 0)},
)
"""For each operator, how many numbers and then how many lists its fields are."""


def parse(data):
    at = 8

    def take(code, count=1):
        nonlocal at
        at += struct.calcsize(layout := f"<{count}{code}")
        return struct.unpack(layout, data[at - struct.calcsize(layout) : at])

    def listed():
        return exact(take("i", *take("I")))

    assert data[:8] == head("CHMG")
    (size,), nodes = listed(), []
    for _ in range(*take("I")):
        name, inputs = take("s", *take("I"))[0].decode(), listed()
        numbers, lists = LISTS[name]
        nodes.append((name, inputs, [*take("i", numbers), *(listed() for _ in range(lists))]))
    outputs = listed()
    assert at == len(data)
    return size, nodes, outputs


def up(a, b):
    return -(-a // b)


def sums(name, fields, x, weigh):
    """The sums of a `dense` or a `scale` with `weigh` of each weight, their biases, and `n`."""
    weights, biases = weigh(fields[-2]), fields[-1]
    if name == "dense":
        matrix = weights.reshape(len(biases), -1)
        total = x.reshape(-1, matrix.shape[1]) @ matrix.T
        return total.ravel(), np.tile(biases, len(total)), matrix.shape[1]
    k = np.arange(len(x)) // fields[1] % len(weights)
    return x * weights[k], biases[k], 4


def moved(name, fields, inputs):
    if name == "concat":
        return np.hstack([it.reshape(fields[0], -1) for it in inputs]).ravel()
    starts, counts, strides = fields
    return inputs[0][[a + np.dot(i, strides) for a in starts for i in np.ndindex(*counts)]]


def run(nodes, row, bits):
    tensors = [exact(row) << (bits - 16)]
    for name, inputs, fields in nodes:
        given = [tensors[it] for it in inputs]
        if name in ("dense", "scale"):
            (total, biases, _), unit = sums(name, fields, *given, lambda it: it), 2 ** fields[0]
            total = total + (biases << (bits - 16)) * unit
            tensors.append(rne(total, unit) if bits == 16 else total // unit)
        else:
            tensors.append(
                np.maximum(given[0], 0) if name == "relu" else moved(name, fields, given)
            )
    return tensors


def gaps(nodes, s, g):
    bounds = [(s, g)]
    for name, inputs, fields in nodes:
        (s, g), *_ = given = [bounds[it] for it in inputs]
        if name in ("dense", "scale"):
            (size, biases, n), unit = sums(name, fields, s, abs), 2 ** fields[0]
            e = up(sums(name, fields, s, lambda it: it * 0 + 1)[0], 2 * unit) + HALF
            t = up(size, unit) + abs(biases) * ONE + e
            r = up(t * (n + 8), 2**24 - n - 8) + HALF
            s, g = t + r, up(sums(name, fields, g, abs)[0], unit) + e + HALF + r
        elif name != "relu":
            s, g = (moved(name, fields, it) for it in zip(*given, strict=True))
        bounds.append((s, g))
    return [g for _, g in bounds]


def span(values):
    least, most = min(values), max(values)
    bins = [(it - least) * 16 // (most - least + 1) for it in values]
    return {"min": least, "max": most, "histogram": list(map(bins.count, range(16)))}


def test_the_first_five_stages_are_as_specified(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(7, 2, 3)).astype("f4")
    steps = [
        ("Transpose", ..., {"perm": [0, 2, 1]}),
        ("MatMul", ..., rng.normal(size=(2, 2)).tolist()),
    ]
    steps += [("Relu", ...), ("Mul", ..., [[1.5], [-2], [0.1]]), ("Concat", ..., "v1", {"axis": 2})]
    model = networks.model(tmp_path / "m.onnx", steps, ("rows", 2, 3), outputs=["v4", "v2"])
    result = harness.run(harness.Config(model=model, data=x, batch_size=4))
    files = result.artifacts
    size, nodes, outputs = parse(files["model.graph"])
    assert {it[0] for it in nodes} == set(LISTS)

    plain = {"unit": None, "centre": "0", "spread": "1"}
    column = {"name": "x", "size": size, "has_key": False, "is_closed": False, **plain}
    interface = {
        "schema": "harness.interface/v2",
        "task": "regression",
        "inputs": [column | {"fill": None, "categories": None}],
        "output": {"name": "output", **plain},
        "shape": [2, 3],
        "outputs": 18,
        "ports": [{"name": "v4", "size": 12}, {"name": "v2", "size": 6}],
        "has_label": False,
    }
    rows = [[round(Fraction(it) * ONE) for it in row.ravel().tolist()] for row in x]
    values = np.ravel(rows).tolist()
    batches = [
        u32(1, len(it), 6) + pack("i", *[0] * len(it), *np.ravel(it)) for it in (rows[:4], rows[4:])
    ]
    data = merkle([jcs(interface), *batches])
    assert files["batches.bin"] == b"".join(
        [b"CHBA", u32(3), sized(jcs(interface)), u32(2), *batches, data]
    )

    graph = H("CQ:WEIGHTS:v1", sized(files["model.graph"]))
    record = jcs({"schema": "harness.import/v2", "data": data.hex(), "model_hash": graph.hex()})
    assert files["import.json"] == record

    def answers(bits):
        return exact([np.hstack([run(nodes, row, bits)[it] for it in outputs]) for row in rows])

    spare = (max(values) - min(values)) // 2
    A = max(spare - min(values), max(values) + spare) * ONE + HALF
    bounds = gaps(nodes, exact([A + up(A, 2**22)] * 6), exact([HALF + up(A, 2**22)] * 6))
    certificate = json.loads(files["certificate.json"])
    assert {key: it for key, it in certificate.items() if "label" not in key} == {
        "schema": "harness.certificate/v3",
        "quant_hash": graph.hex(),
        "error_bits": 32,
        "input_bounds": [A],
        "output_error_bound": max(max(bounds[it]) for it in outputs),
        "output_error": up(abs(answers(96) - (answers(16) << 80)).max(), 2**64),
        "measured_rows": 7,
    }

    policy = {"schema": "harness.policy/v1"}
    manifest = {
        "schema": "harness.manifest/v3",
        "number_format": "Q16.16",
        "data": data.hex(),
        "training": H("CT:IMPORT:v1", sized(record)).hex(),
        "profile": {"inputs": [span(values)], "output": span(answers(16).ravel().tolist())},
        "interface": interface,
        "policy": policy,
    }
    config = {
        "schema": "harness.import-config/v1",
        "data": H("CH:TABLE:v3", sized(jcs(interface)), u32(7), pack("i", *values)).hex(),
        "policy": H("CM:POLICY:v1", sized(jcs(policy))).hex(),
        "model": graph.hex(),
        "samples": 7,
        "batch_size": 4,
        "seed": "0",
    }
    sections = jcs(manifest), files["model.graph"], files["certificate.json"], jcs(config)
    assert files["model.bundle"].startswith(b"CHBN" + u32(3) + b"".join(map(sized, sections)))

    body = u32(7, 18) + b"".join(pack("i", 0, *it) for it in answers(16))
    assert result.commitments["inference"] == H("CI:INFERENCE:v1", body).hex()
