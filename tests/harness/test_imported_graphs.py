"""Whole runs of models that are no dense chain: tensors, no label, words and missing values."""

import csv
import io
import json
import subprocess
import sys
import tracemalloc

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from onnx import TensorProto, helper

import harness
from harness.cli import main
from harness.data.arrays import read_npy
from tests.harness import networks
from tests.harness.air import AIR, saved
from tests.harness.graphs import runtime
from tests.profiles import examples

ACCEL = AIR.parent / "accel"
WINDOWS = np.load(ACCEL / "windows.npy")
W = [[1, -2], [0.5, 3]]
ROWS = np.random.default_rng(0).normal(size=(6, 2)).astype("f4")


def run(model, data, **changes):
    result = harness.run(harness.Config(model=model, data=data, **changes))
    assert result
    return result


def assert_agrees(result, ours, theirs):
    theirs, bound = np.reshape(theirs, (len(ours), -1)), result.summary["output_error_bound"]
    bound = result.summary.get("label_error_bound", bound and bound / 2**32)
    error = np.abs(np.array(ours.outputs) - theirs).max()
    assert error < 2e-4 * np.abs(theirs).max()
    assert bound is None or error <= float(bound)


@pytest.fixture(scope="module")
def cnn():
    return run(ACCEL / "cnn.onnx", ACCEL / "windows.npy")


@pytest.mark.parametrize("name", ["cnn", "gru"])
def test_a_network_needs_no_label_and_gives_the_originals_outputs(name):
    model = ACCEL / f"{name}.onnx"
    result = run(model, ACCEL / "windows.npy", golden=ACCEL / f"{name}.golden")
    ours, (theirs,) = harness.predict(result, WINDOWS), runtime(model, {"window": WINDOWS})
    assert_agrees(result, ours, theirs)
    assert list(ours) == theirs.argmax(1).tolist()
    assert ours.sha256 == result.commitments["inference"]
    assert harness.verify(result.artifacts)
    assert ("only measured" in repr(result)) == (name == "gru")
    assert "Error from fixed point" in result.to_html()


def test_a_forest_with_a_label_gives_the_originals_classes():
    model, data = ACCEL / "forest.onnx", ACCEL / "windows.csv"
    result = run(model, data, label="activity", golden=ACCEL / "forest.golden")
    x = np.loadtxt(data, "f4", delimiter=",", skiprows=1, usecols=range(48))
    ours, (labels, shares) = harness.predict(result, data), runtime(model, {"X": x})
    assert list(ours) == labels.tolist()
    assert_agrees(result, ours, [list(it.values()) for it in shares])


def test_a_bound_can_be_required_with_no_label():
    config = harness.Config(model=ACCEL / "gru.onnx", data=WINDOWS[:1], require_bound=True)
    assert "no error bound" in harness.run(config).shortfalls[0]


def test_an_array_and_its_file_make_the_same_run(cnn):
    assert run(ACCEL / "cnn.onnx", WINDOWS.astype(">f8")).commitments == cnn.commitments


def test_a_tensor_may_come_flat_or_as_a_table(cnn, tmp_path):
    flat, expected = WINDOWS.reshape(12, -1), harness.predict(cnn, WINDOWS).sha256
    text = "\n".join(",".join(map(repr, it)) for it in flat.tolist())
    header = ",".join(f"c{at}" for at in range(48))
    for data in (flat, saved(tmp_path, "a.csv", text), saved(tmp_path, "b", f"{header}\n{text}")):
        assert harness.predict(cnn, data).sha256 == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            WINDOWS.transpose(0, 2, 1),
            r"shape is \[12, 16, 3\], and the model takes \[rows, 3, 16\]",
        ),
        (WINDOWS[0], r"shape is \[3, 16\]"),
        (np.where(WINDOWS > 1.5, np.nan, WINDOWS), r"row \d+, value \d+: nan is not"),
        (ACCEL / "windows.csv", "has 49"),
    ],
    ids=["turned", "one row", "NaN", "a label"],
)
def test_rows_that_do_not_fit_are_refused(cnn, data, message):
    for use in (lambda: run(ACCEL / "cnn.onnx", data), lambda: harness.predict(cnn, data)):
        with pytest.raises(harness.HarnessError, match=message):
            use()


def test_a_wild_value_in_a_tensor_leaves_its_row_unanswered(cnn):
    wild = WINDOWS.copy()
    wild[1, 2, 3] = 40
    ours = harness.predict(cnn, wild)
    assert [at for at, it in enumerate(ours.outputs) if it is None] == [1]
    assert "input 35 is 40" in ours.first_violations["input_range"]


def test_a_tensor_has_a_unit():
    result = run(ACCEL / "cnn.onnx", WINDOWS, units={"inputs": {"window": "g_n"}})
    with pytest.raises(harness.HarnessError, match="no unit"):
        harness.predict(result, WINDOWS)
    expected = harness.predict(result, WINDOWS, assume_units=True).sha256
    metres = WINDOWS.astype("f8") * 9.80665
    assert harness.predict(result, metres, units={"window": "m/s^2"}).sha256 == expected


def test_several_outputs_are_given_end_to_end(tmp_path, capsys):
    steps = [("MatMul", ..., W), ("Tanh", ...), ("MatMul", ..., [[100], [1]]), ("Add", ..., 7)]
    model = networks.model(tmp_path / "m.onnx", steps, outputs=["v3", "v1"])
    np.save(data := tmp_path / "rows.npy", ROWS)
    result = run(model, data, artifacts=tmp_path / "out")
    ours = harness.predict(result, data)
    assert_agrees(result, ours, np.hstack(runtime(model, {"x": ROWS})))
    header, *rows = csv.reader(io.StringIO(ours.to_csv()))
    assert header == ["v3", "v1_0", "v1_1"]
    title, first, *_ = repr(ours).splitlines()
    assert title == f"{len(ROWS)} predictions of v3, v1_0, v1_1:"
    assert first == f"  ({', '.join(rows[0])})"
    assert [tuple(map(float, it)) for it in rows] == list(ours)
    assert main(["predict", str(tmp_path / "out"), "--data", str(data), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["outputs"] == list(map(list, ours.outputs))


@pytest.mark.parametrize("size", [1e-6, 30_000, 1e7])
def test_inputs_of_any_size_keep_their_precision(tmp_path, size):
    rng = np.random.default_rng(0)
    filters, x = rng.normal(size=(2, 1, 3)).astype("f4"), rng.normal(size=(3, 1, 8)) * size
    steps = [("Conv", ..., filters), ("Relu", ...), ("Conv", ..., filters.reshape(1, 2, 3))]
    model = networks.model(tmp_path / "m.onnx", steps, ("rows", 1, "length"))
    result = run(model, x)
    assert_agrees(result, harness.predict(result, x), runtime(model, {"x": x.astype("f4")})[0])


@pytest.mark.parametrize(
    ("shape", "steps"),
    [
        ((3, 2), [("Reshape", ..., np.array([3, 1, 2])), ("MatMul", ..., W)]),
        ((2, "rows"), [("Transpose", ...), ("MatMul", ..., W)]),
    ],
    ids=["a fixed batch", "rows last"],
)
def test_the_axis_of_rows_is_found(tmp_path, shape, steps):
    result = run(networks.model(tmp_path / "m.onnx", steps, shape), ROWS)
    assert_agrees(result, harness.predict(result, ROWS), ROWS @ np.array(W))


def test_a_model_that_fixed_point_spoils_is_stopped(tmp_path):
    steps = [("Mul", ..., 1e-5), ("Tanh", ...), ("Mul", ..., [1e4, 2e4])]
    model = networks.model(tmp_path / "m.onnx", steps)
    with pytest.raises(harness.HarnessError, match=r"too coarse .*--accept error"):
        run(model, ROWS)
    assert run(model, ROWS, accept="error").accepted


def test_a_policy_names_a_tensor_as_the_model_does(tmp_path):
    model = onnx.load(networks.model(tmp_path / "m.onnx", [("Tanh", ...)], ("rows", 1, 2)))
    model.graph.input[0].name = model.graph.node[0].input[0] = "onnx::Input.1"
    result = run(model, ROWS, policy={"input_range": {"onnx::Input.1": {"max": 1}}})
    assert [it is None for it in harness.predict(result, ROWS)] == (ROWS > 1).any(1).tolist()


def test_a_first_axis_that_is_mixed_is_part_of_the_row(tmp_path):
    steps = [("ReduceMax", ..., np.array([0]))]
    x = ROWS.reshape(2, 3, 2)
    result = run(networks.model(tmp_path / "m.onnx", steps, (3, 2)), x)
    assert_agrees(result, harness.predict(result, x), x.max(1))


def test_local_functions_and_quantised_weights(tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["" : 18, "own" : 1]>
        net (float[n, 2] x) => (float[n, 2] y)
        <int8[2, 2] q = {3, -7, 100, 5}, float[2] s = {0.5, 0.01}, int8[2] z = {1, -2}>
        {
            w = DequantizeLinear(q, s, z)
            h = own.Block <slope = 0.5> (x, w)
            y = own.Block <slope = 0.1> (h, w)
        }
        <domain: "own", opset_import: ["" : 18]>
        Block <slope> (a, w) => (b)
        {
            size = Shape <end = 1> (a)
            rest = Constant <value_ints = [-1]> ()
            shape = Concat <axis = 0> (size, rest)
            flat = Reshape(a, shape)
            h = MatMul(flat, w)
            b = LeakyRelu <alpha: float = @slope> (h)
        }""")
    weights = (np.array([[3, -7], [100, 5]]) - [1, -2]) * [0.5, 0.01]
    expected = ROWS
    for slope in (0.5, 0.1):
        expected = np.maximum(expected @ weights, slope * expected @ weights)
    result = run(model, ROWS)
    assert_agrees(result, harness.predict(result, ROWS), expected)


def test_all_unsupported_layers_are_named_at_once(tmp_path):
    steps = [("Sin", ...), ("MatMul", ..., W), ("Cos", ...), ("Dropout", ..., 0.5, np.array(True))]
    steps += [("Sin", "x"), ("Add", "v3", ...), ("Tan", "x")]
    model = onnx.load(networks.model(tmp_path / "m.onnx", steps, outputs=["v5"]))
    model.graph.node[0].name, model.graph.node[2].name = "/front/wave/Sin", "net/turn_1/Cos"
    with pytest.raises(harness.HarnessError) as caught:
        run(model, ROWS)
    assert str(caught.value) == (
        "the model: layer 'front.wave' (Sin), layer 'turn_1' (Cos), node 'v4' (Sin): "
        "the operator is not supported. node 'v3' (Dropout): it is in training mode"
    )


def pipeline(zeros):
    """A number that may be missing, and a word, into one dense layer."""
    ml = {"domain": "ai.onnx.ml"}
    fill = {"imputed_value_floats": [-40.0], "replaced_value_float": np.nan}
    nodes = [
        helper.make_node("Imputer", ["flow"], ["filled"], **fill, **ml),
        helper.make_node(
            "OneHotEncoder", ["kind"], ["hot"], cats_strings=[*"abc"], zeros=zeros, **ml
        ),
        helper.make_node("Flatten", ["hot"], ["flat"]),
        helper.make_node("Concat", ["filled", "flat"], ["all"], axis=1),
        helper.make_node("LinearRegressor", ["all"], ["y"], coefficients=[2.0, 1, 10, 100], **ml),
    ]
    kinds = {"flow": TensorProto.FLOAT, "kind": TensorProto.STRING}
    ports = [helper.make_tensor_value_info(*it, [None, 1]) for it in kinds.items()]
    graph = helper.make_graph(nodes, "net", ports, [helper.make_empty_tensor_value_info("y")])
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def test_missing_values_and_words_are_read_as_the_original_reads_them(tmp_path):
    data = saved(tmp_path, "t.csv", "kind,flow [l/s]\na,-35\nc,20\nb,5\n")
    new = saved(tmp_path, "new.csv", "flow [ml/s],kind\n,c\n3000,z\nNA,a\n,\n")
    ours = harness.predict(run(pipeline(zeros=1), data), new)
    assert list(ours) == [20, 6, -79]
    with pytest.raises(harness.HarnessError, match=r"row 3, column 2 .* no category 'z'"):
        harness.predict(run(pipeline(zeros=0), data), new)


def test_every_artifact_of_a_graph_is_audited(cnn):
    for name, data in cnn.artifacts.items():
        changed = data[:-40] + bytes([data[-40] ^ 1]) + data[-39:]
        assert not harness.verify(cnn.artifacts | {name: changed}), name
        assert not harness.verify({key: it for key, it in cnn.artifacts.items() if key != name})


@pytest.mark.parametrize("changes", [{"in_order": True}, {"min_score": 0.5}, {"data": None}])
def test_options_that_need_a_label_or_data(changes):
    with pytest.raises(harness.HarnessError, match="takes data"):
        harness.Config(**{"model": ACCEL / "cnn.onnx", "data": WINDOWS} | changes)


def test_predicting_holds_no_more_than_the_rows(tmp_path):
    steps = [("ReduceMax", ..., np.array([1]))]
    x = np.random.default_rng(0).normal(size=(40, 600)).astype("f4")
    model, peaks = harness.load(run(networks.model(tmp_path / "m.onnx", steps, ("n", 600)), x)), []
    for rows in (x[:10], x[:10], x):
        tracemalloc.start()
        assert model.predict(rows)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 3 * x[10:].nbytes


@settings(max_examples=examples(40))
@given(
    arrays.arrays(
        st.sampled_from(["<f2", ">f4", "<f4", "<f8", "|u1", ">i2", "<i8", "|b1"]),
        arrays.array_shapes(max_dims=4, max_side=3),
    ),
    st.sampled_from("CF"),
)
def test_any_npy_file_of_numbers_is_read(tmp_path_factory, array, order):
    np.save(path := tmp_path_factory.getbasetemp() / "any.npy", np.asarray(array, order=order))
    ours = read_npy(path)
    assert ours.shape == array.shape
    np.testing.assert_array_equal(np.array(ours.values, array.dtype), array.ravel())
    if array.dtype.itemsize > 2:
        printed = [str(it) if it == it else "nan" for it in array.reshape(len(array), -1)[:, 0]]
        texts = [row[0] or "nan" for row in ours.texts()]
        np.testing.assert_array_equal(np.array(texts, "f8"), np.array(printed, "f8"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-1], "has 47 bytes of values, and not 48"),
        (lambda data: data.replace(b"<f4", b"|O8"), "not plain numbers"),
        (lambda data: data.replace(b"(6, 2)", b"(6, x)"), "header is damaged"),
        (lambda data: data.replace(b"(6, 2), } " + b" " * 9, b"(6, 20000000000), }"), "limit"),
        (lambda data: b"PK" + data, "not a .npy file"),
    ],
)
def test_a_damaged_npy_file_is_refused(tmp_path, change, message):
    np.save(path := tmp_path / "rows.npy", ROWS)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(harness.HarnessError, match=f"rows.npy: .*{message}"):
        read_npy(path)


def test_a_bundle_reads_npy_without_numpy(cnn, tmp_path):
    script = "import sys; sys.modules['numpy'] = None; import harness; "
    script += "print(harness.predict(*sys.argv[1:]).sha256)"
    arguments = [saved(tmp_path, "bundle", cnn), ACCEL / "windows.npy"]
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    assert printed.strip() == cnn.commitments["inference"]


@pytest.fixture
def normalising(tmp_path):
    """Return a network that standardises each of its three channels, and rows that fit it."""
    means, deviations = np.array([[0.2], [-3], [9.8]], "f4"), np.array([[1.5], [0.5], [2]], "f4")
    steps = [("Sub", ..., means), ("Div", ..., deviations), ("Conv", ..., np.ones((1, 3, 4), "f4"))]
    rows = means + deviations * np.random.default_rng(0).normal(size=(70, 3, 32))
    return networks.model(tmp_path / "m.onnx", steps, ("rows", 3, "time")), rows.astype("f4")


@pytest.mark.parametrize(
    ("mistake", "finding"),
    [
        (lambda it: it / 9.8, r"x\[\d, :\] is from .* where the scaler"),
        (lambda it: it[:, ::-1], r"x\[0, :\] and x\[2, :\] each fit the other's place"),
        (lambda it: it.transpose(0, 2, 1).reshape(it.shape), "put the axes and channels in the"),
        (lambda it: it.transpose(0, 2, 1), r"shape \[3, any\], and those of the data have \[32, 3"),
        (lambda it: np.where(it == it.max(), 1e30, it), "a wild value .*: '[0-9]+' is very large"),
    ],
)
def test_an_array_that_does_not_fit_the_model_is_refused(normalising, mistake, finding):
    model, rows = normalising
    with pytest.raises(harness.HarnessError, match=finding):
        run(model, mistake(rows))


def test_an_array_that_fits_the_scaler_passes_and_a_person_may_accept_another(normalising):
    model, rows = normalising
    assert not run(model, rows[:20]).accepted
    assert "each fit" in run(model, rows[:20, ::-1], accept="scaler").accepted[0]


@pytest.mark.parametrize(
    ("raw", "remedy"),
    [("0.004 g_n", "give a plain gain.* in --units"), ("[:, 0]=1", r"has the shape \[3, 16\]")],
)
def test_a_sensor_that_does_not_fit_a_tensor_is_told_what_would(cnn, raw, remedy):
    with pytest.raises(harness.HarnessError, match=remedy):
        harness.predict(cnn, WINDOWS.round(), raw=raw)


def test_an_archive_of_arrays_is_told_to_be_one_array(cnn, tmp_path):
    np.savez(tmp_path / "x.npz", WINDOWS)
    with pytest.raises(harness.HarnessError, match=r"x\.npz: .* an archive, .* one array as \.npy"):
        harness.predict(cnn, tmp_path / "x.npz")


@pytest.mark.parametrize(
    "steps",
    [
        [("Add", ..., 101325), ("Sub", ..., 101400), ("Div", ..., 20), ("MatMul", ..., W)],
        [("Gemm", ..., np.array(W, "f4") / 64, [1, 2]), ("Add", ..., 30000), ("Sub", ..., 29999)],
    ],
    ids=["inputs", "outputs"],
)
def test_the_bound_covers_an_offset_that_the_original_adds_and_takes_away(tmp_path, steps):
    rows = np.random.default_rng(0).normal(75, 20, (200, 2)).astype("f4")
    model = networks.model(tmp_path / "m.onnx", steps)
    result, (theirs,) = run(model, rows), runtime(model, {"x": rows})
    error = np.abs(np.array(harness.predict(result, rows).outputs) - theirs).max()
    assert 2e-4 < error <= float(result.summary["label_error_bound"]) < 0.05


@pytest.mark.parametrize(("gain", "is_wrong"), [("0.004", False), ("4", True)])
def test_an_export_warns_if_the_gain_leaves_rows_unanswered(cnn, tmp_path, capsys, gain, is_wrong):
    np.save(counts := tmp_path / "counts.npy", (WINDOWS * 250).astype("i2"))
    bundle = saved(tmp_path, "model.bundle", cnn.artifacts["model.bundle"])
    options = ["--data", str(counts), "--raw", gain, "-o", str(tmp_path / "c")]
    assert main(["export-c", str(bundle), *options, "--accept", "gain"]) == 0
    assert ("no answer for 12 of these 12 rows" in "".join(capsys.readouterr())) == is_wrong


def test_the_bound_of_a_labelled_dense_chain_covers_such_an_offset(tmp_path):
    rows = np.random.default_rng(0).normal(75, 20, (200, 2)).astype("f4")
    steps = [("Add", ..., 101325), ("Sub", ..., 101400), ("Div", ..., 20)]
    model = networks.model(tmp_path / "m.onnx", [*steps, ("MatMul", ..., [[1], [3]])])
    (theirs,) = runtime(model, {"x": rows})
    table = networks.table(tmp_path / "t.csv", rows.astype(float), theirs.ravel().astype(float))
    result = run(model, table, label="y")
    error = np.abs(np.array(harness.predict(result, table).outputs) - theirs).max()
    assert 2e-4 < error <= float(result.summary["label_error_bound"]) < 0.05
