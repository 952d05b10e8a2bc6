import hashlib
import json
import re
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import unitsentinel as us
from tests.solver import generators
from tests.wheel import DIGEST, wheel
from unitsentinel.base import canonical, strict_json
from unitsentinel.graph import codec, model, scanning

DATA = us.encode_graph(wheel())
V2 = "unitsentinel.graph/v2"


def edited(*changes):
    """The wheel example with each `(key, ..., key, new)` applied. `...` as `new` deletes."""
    document = json.loads(DATA)
    for *keys, last, new in changes:
        place = document
        for key in keys:
            place = place[key]
        if new is ...:
            del place[last]
        else:
            place[last] = new
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


def one_node(operation, inputs, result="m/s", **attributes):
    values = [{"value_id": it, "unit": "m/s", "dtype": "float32", "shape": []} for it in "xy"]
    values[1]["unit"] = result
    node = {"node_id": "n", "operation": operation, "inputs": inputs, "output": "y"}
    root = {"schema": V2, "graph_id": "g", "inputs": ["x"], "outputs": ["y"], "values": values}
    return canonical.dumps(root | {"nodes": [node | {"attributes": attributes}]})


@given(generators.cases(generators.mechanical))
def test_round_trip(case):
    graph = case.graph()
    data = us.encode_graph(graph)
    assert us.decode_graph(data) == graph
    assert graph.sha256 == hashlib.sha256(data).hexdigest()


@given(st.integers(0, len(DATA) - 1), st.binary(max_size=3))
def test_damage_is_refused_or_is_another_graph(at, junk):
    data = DATA[:at] + junk + DATA[at + 1 :]
    try:
        written = us.encode_graph(us.decode_graph(data))
    except us.GraphError:
        written = None
    assert written in (None, data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "line 1, column 1: the document is empty"),
        (DATA[:900], "line 1, column .*: the document ends too soon"),
        (b"{:}", "line 1, column 2: expected a key"),
        (b'{"schema":"\xff"}', "line 1, column 12: not UTF-8"),
        (b"[" * 100_000, "column 33: nested more than 32"),
        (b"[]", "top level: expected an object, found a list"),
        (DATA + b"\n", "byte 2072: not canonical"),
        (DATA.replace(b'{"graph_id"', b'{"inputs":1,"graph_id"'), "duplicate key 'inputs'"),
        (DATA.decode(), "bytes, not str"),
        (edited(("schema", "unitsentinel.graph/v3")), "schema: expected"),
        (edited(("schema", ...)), "missing field 'schema', which is 'unitsentinel.graph/v1'"),
        (edited(("extra", 1), ("inputs", ...)), "unknown field 'extra', missing field 'inputs'"),
        (edited(("values", 2, "dtype", ...)), r"values\[2\]: missing field 'dtype'"),
        (edited(("values", 1, "shape", [2.0])), r"values\[1\].shape\[0\]: expected an integer"),
        (edited(("values", 1, "shape", [True])), "found True"),
        (edited(("values", 1, "shape", [10**30])), "more than 18 digits"),
        (edited(("values", 1, "shape", [0])), "positive integer"),
        (edited(("values", 1, "shape", [1] * 9)), "more than 8 axes"),
        (edited(("values", 1, "dtype", "int8")), "v1 has no dtype 'int8'"),
        (edited(("values", 1, "dtype", "real")), "dtype 'real' is not one of"),
        (edited(("values", 0, "unit_id", "m/s")), "write 'meter-per-second'"),
        (edited(("values", 0, "unit_id", "km^999999999")), "value 'acceleration-reference'"),
        (edited(("values", 0, "value_id", "acceleration-si")), "listed twice"),
        (edited(("graph_id", "Wheel")), "a v1 id is lower-case"),
        (edited(("nodes", 0, "node_id", "a\x1b[2J")), r"'a\\x1b\[2J': a name is"),
        (edited(("nodes", 0, "node_id", "anomaly-score")), "a value has the same id"),
        (edited(("nodes", 0, "operation", "hypot")), "v1 has no hypot"),
        (edited(("nodes", 0, "inputs", ["wheel-speed-kph"])), "takes 2 input"),
        (edited(("nodes", 0, "attributes", {"a": "b"})), "takes no attributes"),
        (edited(("nodes", 1, "attributes", {})), "missing field 'unit_id'"),
        (edited(("nodes", 0, "inputs", 0, "nothing")), "'nothing' is not among the values"),
        (edited(("nodes", 0, "inputs", 0, "anomaly-score")), "part of a cycle"),
        (edited(("nodes", 0, "inputs", 0, "sample-period-si")), "out of order"),
        (edited(("nodes", 0, "output", "wheel-speed-kph")), "already an input"),
        (edited(("inputs", 0, ...)), "no node produces it"),
        (edited(("nodes", 5, ...)), "'anomaly-score': no input, and no node produces it"),
        (edited(("outputs", ["acceleration-si"])), "leads to no output"),
        (edited(("outputs", ["nothing"])), "outputs: 'nothing' is not among"),
        (one_node("power", ["x"]), "takes one attribute, 'exponent'"),
        (one_node("power", ["x"], exponent="2/4"), "lowest terms, as '1/2'"),
        (one_node("power", ["x"], exponent="0.5"), "not a fraction"),
        (one_node("power", ["x"], exponent=2), r"attributes\['exponent'\]: write a number as text"),
        (one_node("weighted-sum", ["x"], weights=["1", "2"]), "one number for each input"),
        (one_node("compare", ["x", "x"], relation="=<"), "the relation '=<'"),
        (one_node("function", ["x"], name="a\n"), "no control codes"),
        (one_node("rescale", ["x"]), "takes one attribute, 'factor'"),
        (one_node("rescale", ["x"], factor="3.6"), "the factor '3.6': expected the form"),
        (one_node("rescale", ["x"], factor="-2"), "the factor '-2': expected the form"),
        (one_node("rescale", ["x"], factor="0"), "the factor '0': a factor must be positive"),
        (one_node("rescale", ["x"], factor="10/36"), "write it as '5/18'"),
        (one_node("rescale", ["x"], factor="10^(9999)"), "too long to write out"),
        (one_node("rescale", ["x"], factor=["2"]), "expected text, found a list"),
        (one_node("shift", ["x"], "K"), "takes one attribute, 'offset'"),
        (one_node("shift", ["x"], "K", offset="273.15"), "'273.15' is not a fraction"),
        (one_node("shift", ["x"], "K", offset="1/0"), "'1/0' is not a fraction"),
        (one_node("shift", ["x"], "K", offset="9" * 41), "of up to 40 digits"),
        (one_node("shift", ["x"], "K", offset="27315/100"), "lowest terms, as '5463/20'"),
        (one_node("shift", ["x"], None, offset="32"), "node 'n': the output of a shift needs"),
        (one_node("shift", ["x"], "m/s", offset="32"), "as an absolute temperature"),
        (one_node("shift", ["x"], "delta_K", offset="32"), "as an absolute temperature"),
        (one_node("shift", ["x"], "pi K", offset="32"), "with a rational scale"),
        (one_node("call", ["x"]), "takes one attribute, 'name'"),
        (one_node("call", ["x"], None, name="f"), "node 'n': the output of a call needs a unit"),
        (one_node("mean", []), "mean takes 1 to 1,000,000 input"),
        (one_node("assume", ["x", "x"]), "assume takes 0 or 1 input"),
    ],
    ids=lambda it: it if isinstance(it, str) and len(it) < 99 else "",
)
def test_refusal_names_the_place(data, message):
    with pytest.raises(us.GraphError, match=message):
        us.decode_graph(data)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (model, "MAX_NODES"),
        (model, "MAX_VALUES"),
        (model, "MAX_SPELLINGS"),
        (codec, "MAX_BYTES"),
        (strict_json, "MAX_ITEMS"),
    ],
)
def test_limits(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(us.GraphError, match=r"(limit of|more than) 3"):
        us.decode_graph(DATA)


def test_a_graph_too_large_to_read_is_not_written(monkeypatch):
    monkeypatch.setattr(model, "MAX_BYTES", 3)
    with pytest.raises(us.GraphError, match="when written, over the limit of 3"):
        us.encode_graph(wheel())


def test_too_many_parts_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(codec, "_FEW_BYTES", 0)
    monkeypatch.setattr(model, "MAX_NODES", 3)
    with pytest.raises(us.GraphError, match="nodes: 6 of them, over the limit of 3"):
        us.decode_graph(DATA[:-1])


def test_running_out_of_memory_is_a_clear_error():
    with (
        mock.patch.object(codec, "Graph", side_effect=MemoryError),
        pytest.raises(us.GraphError, match="too large to read in the memory"),
    ):
        us.decode_graph(DATA)


def outcome(data):
    try:
        graph = us.decode_graph(data)
    except us.GraphError as error:
        return str(error)
    return graph, us.encode_graph(graph)


SAMPLES = [
    DATA,
    edited(("values", 1, "shape", ["n", 3, "m"]), ("values", 2, "shape", [])),
    one_node("weighted-sum", ["x", "x"], weights=["1", "-1/2"]),
    one_node("convert", ["x"], None, unit="km/h"),
    one_node("call", [], name="],é:{"),
]
PIECES = [*'",:[]{} \t\\0é', "", '","', "null", '""', "weights", "unit", "unit_id", "v1", "v2"]


@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=True))
def test_scanning_gives_what_the_general_reader_does(sample, rng):
    assert scanning.scan(sample)
    pieces = re.findall(r"\w+|.", sample.decode())
    for _ in range(4):
        changed, at = pieces.copy(), rng.randrange(len(pieces))
        changed[at : at + rng.randrange(3)] = rng.choice(rng.choice((PIECES, pieces)))
        data = "".join(changed).encode()
        with mock.patch.object(codec, "scan", return_value=None):
            expected = outcome(data)
        assert outcome(data) == expected


@pytest.mark.parametrize("name", ['a"b', "a\\b", ",", "°"])
def test_names_that_json_escapes_are_read_and_certified(name):
    builder = us.Builder("names")
    builder.output(f"{name}2", builder.input(name, "m") * builder.input("t", "s"))
    graph = us.decode_graph(us.encode_graph(builder.build()))
    certificate = us.certify(us.verify(graph))
    assert f"declaration/{name}/unit" in certificate.to_dict()["constraints"]
    assert us.replay(certificate, graph)


def test_a_file_may_be_laid_out_freely_unless_it_must_be_canonical(tmp_path):
    document = json.loads(DATA)
    document["values"].reverse()
    path = tmp_path / "wheel.json"
    path.write_text(json.dumps(document, indent=2), encoding="utf-8-sig", newline="\r\n")
    assert us.verify(path).graph.sha256 == DIGEST
    with pytest.raises(us.GraphError, match=r"wheel\.json: byte 0: not canonical"):
        us.verify(path, canonical=True)


def test_a_graph_that_fits_v1_is_written_as_v1(tmp_path):
    path = tmp_path / "wheel.json"
    path.write_bytes(DATA.replace(b"graph/v1", b"graph/v2").replace(b'"unit_id"', b'"unit"'))
    assert us.encode_graph(us.verify(path).graph) == DATA
