"""Imported models, against onnxruntime."""

import json
import shutil
from fractions import Fraction

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto

import harness
from harness.fixed import binary32, functions
from harness.fixed.q16 import MAX, MIN, ONE
from tests.harness import air, networks
from tests.harness.air import AIR, READINGS, saved
from tests.profiles import examples
from unitsentinel.frontends.saved import METADATA_KEY

X = np.array([it.split(",")[:3] for it in air.LINES], "f4")
ROWS = np.random.default_rng(0).normal(size=(10, 2)).round(3)
W, V = [[1, -2], [0.5, 3]], [[1], [2]]


def ints(*numbers):
    return np.array(numbers, "i8")


def runtime(path, x):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    session = onnxruntime.InferenceSession(path, options)
    ports = session.get_inputs()
    if ports[0].shape[0] in (1, x.shape[1]):
        rows = (session.run(None, {"x": it.reshape(ports[0].shape)})[0] for it in x)
        return np.array([it.ravel() for it in rows])
    parts = np.split(x, len(ports), 1)
    return np.array(
        session.run(None, {it.name: part for it, part in zip(ports, parts, strict=True)})[0]
    )


def imported(folder, model, data, **changes):
    given = {"label": "y", "data": data, "model": model} | networks.ANY_SCORE
    result = harness.run(harness.Config(**given | changes))
    policy = {"reactions": {"input_range": "log", "output_range": "log"}}
    return result, harness.predict(saved(folder, "b", result), data, policy=policy).values


def assert_within_bound(result, ours, theirs):
    certificate = air.section(result, "certificate")
    assert np.abs(ours - theirs.ravel()).max() <= float(certificate["label_error_bound"])
    assert certificate["output_error"] <= certificate["output_error_bound"]


@pytest.mark.parametrize("name", ["density_sklearn", "density_frame", "density_torch"])
def test_exported_regressors_agree_within_the_certified_bound(tmp_path, name):
    model = AIR / f"{name}.onnx"
    result, ours = imported(tmp_path, model, READINGS, label="density", ignore="air")
    assert_within_bound(result, ours, runtime(model, X))
    certificate = air.section(result, "certificate")
    assert float(certificate["label_error_bound"]) < 1e-3
    assert (
        0.1 < float(certificate["label_error"]) / np.abs(ours - runtime(model, X).ravel()).max() < 2
    )


@pytest.mark.parametrize("name", ["air_sklearn", "air_binary", "air_linear", "air_torch"])
def test_exported_classifiers_give_the_same_classes(tmp_path, name):
    text = air.TEXT.replace("thin", "normal") if name == "air_binary" else air.TEXT
    model, data = AIR / f"{name}.onnx", saved(tmp_path, "t.csv", text)
    named = (
        {"classes": "dense,normal,thin", "accept": ()} if name == "air_torch" else {"accept": ()}
    )
    result, ours = imported(tmp_path, model, data, label="air", ignore="density", **named)
    theirs = runtime(model, X)
    if name == "air_torch":
        theirs = np.array(["dense", "normal", "thin"])[theirs.argmax(1)]
    assert list(ours) == theirs.tolist()
    assert result.summary["accuracy"] > 0.9


@settings(max_examples=examples(40))
@given(
    st.integers(0, 2**32),
    st.lists(st.sampled_from(["Relu", "Sigmoid", "Tanh", "Identity"]), min_size=1, max_size=4),
    st.sampled_from(["Scaler", "Sub", "Mul", None]),
    st.booleans(),
)
def test_any_chain_agrees_within_the_certified_bound(tmp_path_factory, seed, chain, scaler, scaled):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("chain")
    sizes = [*rng.integers(1, 6, len(chain)).tolist(), 1]
    spread = 10.0 ** rng.integers(-4, 6, sizes[0]) * rng.choice([-1, 1], sizes[0])
    centre = spread * rng.choice([0, 1, 300 if scaler else 3], sizes[0])
    x = centre + spread * rng.normal(size=(15, sizes[0]))
    steps = {
        "Scaler": [("Scaler", ..., {"offset": centre.tolist(), "scale": (1 / spread).tolist()})],
        "Sub": [("Sub", centre.tolist(), ...), ("Div", ..., spread.tolist())],
        "Mul": [("Mul", (1 / spread).tolist(), ...), ("Add", ..., (-centre / spread).tolist())],
        None: [],
    }[scaler]
    for at, activation in enumerate(chain):
        weights, biases = rng.normal(size=sizes[at : at + 2]), rng.normal(size=sizes[at + 1])
        weights /= 1 if steps else spread[:, None]
        if rng.random() < 0.5:
            steps += [("Gemm", ..., weights.T.tolist(), biases.tolist(), {"transB": 1})]
        else:
            steps += [("MatMul", ..., weights.tolist()), ("Add", biases.tolist(), ...)]
        steps += [(activation, ...)]
    steps += [("Mul", ..., 250), ("Sub", ..., -101325)] * scaled
    model = networks.model(folder / "m.onnx", steps, ("rows", sizes[0]))
    result, ours = imported(folder, model, networks.table(folder / "t.csv", x), task="regression")
    assert_within_bound(result, ours, runtime(model, x.astype("f4")))


@pytest.mark.parametrize(
    ("steps", "shape"),
    [
        ([("MatMul", ..., V)], (2,)),
        ([("Unsqueeze", ..., ints(0)), ("MatMul", ..., V), ("Squeeze", ...)], (2,)),
        ([("Mul", ..., 2), ("Flatten", ...), ("MatMul", ..., V)], (1, 1, 2, 1)),
        (
            [("Reshape", ..., ints(1, -1)), ("Transpose", [[1, 2]]), ("MatMul", "v0", ...)],
            (1, 2, 1),
        ),
        ([("Gather", ..., ints(-1, 0), {"axis": 1}), ("Dropout", ...), ("MatMul", ..., V)], (1, 2)),
        ([("Gather", ..., ints(1), {"axis": 1}), ("MatMul", ..., [[3]]), ("Sub", ..., 2)], (1, 2)),
        (
            [
                ("Constant", {"value_ints": [3, 4]}),
                ("Cast", ..., {"to": 1}),
                ("Div", "x", ...),
                ("MatMul", ..., V),
            ],
            (1, 2),
        ),
        ([("LinearRegressor", ..., {"coefficients": [2.0, 3.0], "intercepts": [0.5]})], (1, 2)),
    ],
)
def test_other_ways_to_write_a_chain(tmp_path, steps, shape):
    model = networks.model(tmp_path / "m.onnx", steps, shape)
    data = networks.table(tmp_path / "t.csv", ROWS)
    result, ours = imported(tmp_path, model, data, task="regression")
    assert_within_bound(result, ours, runtime(model, ROWS.astype("f4")))


@pytest.mark.parametrize(
    "steps",
    [
        [("MatMul", ..., W), ("Softmax", ...), ("MatMul", ..., V)],
        [("MatMul", ..., W), ("Add", ..., "x"), ("MatMul", ..., V)],
        [("MatMul", ..., W), ("Mul", ..., 2), ("MatMul", ..., V)],
        [("MatMul", ..., W), ("Mul", ..., [2, 0]), ("Sub", ..., 3), ("MatMul", ..., V)],
        [("MatMul", ..., V), ("Sub", ..., 2), ("Mul", ..., 2), ("Relu", ...)],
        [("MatMul", ..., [[1], [40_000]])],
        [("Gemm", ..., V, [-3e5])],
        [("MatMul", ..., W), ("MatMul", ..., [[3e4], [3e4]])],
        [("MatMul", ..., [[3e4, 1], [-3e4, 1]]), ("Relu", ...), ("MatMul", ..., V)],
        [
            ("Tanh", ...),
            ("MatMul", ..., [[1e-5, 2e-5]] * 2),
            ("Relu", ...),
            ("MatMul", ..., [[1e5], [2e5]]),
        ],
        [("MatMul", ..., V), ("Mul", ..., -1)],
        [("MatMul", ..., V), ("Relu", ...), ("Tanh", ...), ("Mul", ..., 1e6)],
        [("MatMul", ..., V), ("Sigmoid", ...), ("Sub", 1, ...)],
        [("Mul", ..., [-1e3, 1e-4]), ("Tanh", ...), ("Gemm", ..., V, [1], {"alpha": 2.0})],
        [("Gather", ..., ints(0, 0), {"axis": 1}), ("MatMul", ..., V)],
        [("Gather", ..., ints(1), {"axis": 1}), ("Mul", ..., 2)],
    ],
)
def test_what_is_no_chain_is_imported_as_a_graph(tmp_path, steps):
    model, data = networks.model(tmp_path / "m.onnx", steps), networks.table(tmp_path / "t", ROWS)
    result, ours = imported(tmp_path, model, data, task="regression")
    theirs = runtime(model, ROWS.astype("f4"))
    assert "model.graph" in result.artifacts
    assert_within_bound(result, ours, theirs)
    assert np.abs(ours - theirs.ravel()).max() < 1e-4 * np.abs(theirs).max()


def test_doubles_are_within_the_bound_too(tmp_path):
    steps = [("MatMul", ..., np.array([[20_000.001], [1e-60]]) / 3)]
    model = networks.model(tmp_path / "m.onnx", steps, kind=TensorProto.DOUBLE)
    data = networks.table(tmp_path / "t.csv", ROWS)
    assert_within_bound(*imported(tmp_path, model, data, task="regression"), runtime(model, ROWS))


@pytest.mark.parametrize(
    ("steps", "choose"),
    [
        ([("MatMul", ..., V), ("Sigmoid", ...)], lambda it: it[:, 0] > 0.5),
        ([("MatMul", ..., V)], lambda it: it[:, 0] > 0),
        ([("MatMul", ..., W), ("Relu", ...)], lambda it: it.argmax(1)),
        ([("MatMul", ..., W), ("LogSoftmax", ...)], lambda it: it.argmax(1)),
        ([("MatMul", ..., W), ("ArgMax", ..., {"axis": 1})], lambda it: it[:, 0]),
    ],
)
def test_a_model_that_names_no_classes_gives_indexes(tmp_path, steps, choose):
    model, data = networks.model(tmp_path / "m.onnx", steps), networks.table(tmp_path / "t", ROWS)
    ours = imported(tmp_path, model, data, task="classification")[1]
    assert list(ours) == choose(runtime(model, ROWS.astype("f4"))).tolist()


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([("MatMul", ..., W), ("Sin", ...)], r"node 'v1' \(Sin\): the operator is not supported"),
        ([("MatMul", ..., [[1], [np.nan]])], "'c0_1' has an infinity or a NaN"),
        (
            [("MatMul", ..., V), ("Mul", ..., 1e6), ("Tanh", ...)],
            r"of node 'v2' \(Tanh\) cannot fit",
        ),
        ([("Mul", ..., 1e12), ("MatMul", ..., V)], "the weight .* in 'c1_1' cannot fit"),
        ([("MatMul", ..., W)], "it has 2 outputs; a regression has one"),
        ([("MatMul", ..., W), ("Softmax", ...)], "made for classification, not regression"),
        ([("MatMul", ..., W), ("Softmax", ..., {"axis": 0})], "it mixes the rows"),
        ([("MatMul", ..., V), ("ReduceMean", ..., ints(0)), ("Sub", "v0", ...)], "mixes the rows"),
        ([("Add", ..., [[1], [2]])], "it mixes the rows"),
        ([("MatMul", ..., W), ("ArgMax", ...)], "does not work along"),
        ([("Div", ..., [1, 0])], "divides by zero"),
        ([("MatMul", ..., V), ("Relu", ..., {"alpha": 0.5})], "attribute 'alpha' is not supported"),
        ([("MatMul", ..., [[1]])], "a row for each of 2 columns"),
        ([("MatMul", ..., "nothing")], "is malformed"),
        ([("Cast", ..., {"to": TensorProto.INT64})], "computes on whole numbers"),
        ([("Dropout", ..., 0.5, np.array(True))], "training mode"),
        ([("MatMul", ..., V), ("Cast", ..., {"to": TensorProto.INT32})], "other than float"),
        (
            [
                ("MatMul", ..., W),
                ("ArgMax", ..., {"axis": 1}),
                ("Gather", [0.5, 1.5], ...),
                ("Cast", ..., {"to": TensorProto.INT64}),
            ],
            "changes the classes",
        ),
    ],
)
def test_what_cannot_be_imported_is_refused_by_name(tmp_path, steps, message):
    model, data = networks.model(tmp_path / "m.onnx", steps), networks.table(tmp_path / "t", ROWS)
    with pytest.raises(harness.HarnessError, match=f"m.onnx: .*{message}"):
        imported(tmp_path, model, data, task="regression")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": TensorProto.FLOAT16}, "not of floats, doubles, integers or text"),
        ({"kind": TensorProto.INT64}, "whole numbers"),
        ({"shape": ("rows", "columns")}, "fixed number of columns"),
        ({"outputs": ["v0", "v1"]}, "it has 3 outputs; a regression has one"),
    ],
)
def test_bad_inputs_and_outputs(tmp_path, options, message):
    model = networks.model(tmp_path / "m.onnx", [("MatMul", ..., W), ("MatMul", ..., V)], **options)
    with pytest.raises(harness.HarnessError, match=message):
        imported(tmp_path, model, networks.table(tmp_path / "t", ROWS), task="regression")


@pytest.mark.parametrize(
    ("name", "label", "text", "changes", "message"),
    [
        ("air_linear", "air", air.TEXT, {"ignore": ()}, "takes 3 columns, and .* has 4"),
        ("air_linear", "air", air.TEXT.replace("thin", "rare"), {}, "row 6, .* no class 'rare'"),
        (
            "air_torch",
            "air",
            air.TEXT.replace("thin", "dense"),
            {},
            "3 outputs, and .* has 2 classes",
        ),
        (
            "density_frame",
            "density",
            air.TEXT.replace("humid", "wet"),
            {},
            "one column of its name",
        ),
        ("readings", "air", air.TEXT, {}, "readings.onnx: cannot read"),
    ],
    ids=range(5),
)
def test_a_table_that_does_not_fit_the_model(tmp_path, name, label, text, changes, message):
    with pytest.raises(harness.HarnessError, match=message):
        air.run(label, model=AIR / f"{name}.onnx", data=saved(tmp_path, "t.csv", text), **changes)


def test_columns_are_converted_to_the_units_that_the_model_declares(tmp_path):
    model = shutil.copy(AIR / "density_sklearn.onnx", tmp_path / "m.onnx")
    expected = air.run(model=model).commitments
    rows = (it.split(",", 1) for it in air.LINES)
    text = "\n".join([air.HEADER.replace("Pa", "kPa"), *(f"{p}e-3,{rest}" for p, rest in rows)])
    data = saved(tmp_path, "t.csv", text)
    with pytest.raises(harness.HarnessError, match=r"82.06 to 103.9 kPa, .* subtracts 93710"):
        harness.run(air.config(model=model, data=data))
    units = {"inputs": {"X": ["Pa", None, "%"]}, "outputs": {"variable": "kg/m^3"}}
    given = air.config(model=model, data=data, units=saved(tmp_path, "u.json", units))
    assert harness.run(given).commitments == expected
    saved(tmp_path, "m.units.json", units)
    bare = saved(tmp_path, "bare.csv", text.replace(" [kPa]", ""))
    by_column = saved(tmp_path, "c.json", {"inputs": {"pressure": "kPa"}})
    assert harness.run(air.config(model=model, data=bare, units=by_column)).commitments == expected
    with pytest.raises(harness.HarnessError, match=r"column 1 .* cannot convert kg to Pa"):
        air.run(model=model, data=saved(tmp_path, "kg.csv", text.replace("kPa", "kg")))


@pytest.mark.parametrize("then", [[], [("Cast", "mask", {"to": 1}), ("Identity", ...)]])
def test_the_mask_of_a_dropout_is_not_taken_for_its_values(tmp_path, then):
    steps = [("MatMul", ..., V), ("Dropout", ...), *then]
    model = onnx.load(
        networks.model(tmp_path / "m.onnx", steps, outputs=None if then else ["mask"])
    )
    model.graph.node[1].output.append("mask")
    with pytest.raises(harness.HarnessError, match=r"Dropout.*its output 'mask' is not supported"):
        imported(tmp_path, model, networks.table(tmp_path / "t", ROWS), task="regression")


def test_a_model_of_integers_is_not_given_fractions(tmp_path):
    steps = [("Cast", ..., {"to": 1}), ("MatMul", ..., V)]
    model = networks.model(tmp_path / "m.onnx", steps, kind=TensorProto.INT64)
    with pytest.raises(harness.HarnessError, match=r"row 2, column 1 .* takes whole numbers"):
        imported(tmp_path, model, networks.table(tmp_path / "t", ROWS), task="regression")


def test_a_units_file_may_not_contradict_the_model(tmp_path):
    model = onnx.load(AIR / "density_sklearn.onnx")
    units = {"inputs": {"X": ["Pa", "degC", "%"]}}
    model.metadata_props.add(key=METADATA_KEY, value=json.dumps(units))
    assert harness.run(air.config(model=model, units=units))
    with pytest.raises(harness.HarnessError, match="hPa contradicts the Pa"):
        harness.run(air.config(model=model, units={"inputs": {"X": ["hPa", None, None]}}))


def test_the_training_stage_commits_to_every_weight(tmp_path):
    data, found = networks.table(tmp_path / "t", ROWS), []
    for weight in (1, 1 + 2**-23):
        model = networks.model(tmp_path / "m.onnx", [("MatMul", ..., [[weight], [2]])])
        found.append(imported(tmp_path, model, data, task="regression")[0])
    comparison = harness.compare(*found)
    assert (comparison.config_differs, comparison.mismatches[0].stage) == (True, "training")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(functions.sigmoid, lambda x: (1 + np.tanh(x / 2)) / 2), (functions.tanh, np.tanh)],
)
def test_a_curve_is_within_three_quarters_of_a_step(ours, theirs):
    raws = [*range(0, 16 * ONE + 2, 5), *range(0, -17 * ONE, -997), MIN, MAX]
    assert np.abs(np.array(list(map(ours, raws))) - ONE * theirs(np.array(raws) / ONE)).max() < 0.75


@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_an_exact_binary32_keeps_its_bits(number):
    bits = int(np.float32(number + 0).view("u4"))
    assert binary32.from_exact(int(Fraction(number) * 2**149)) == bits


@pytest.mark.parametrize(
    ("weights", "classes", "task"), [(W, 2, "classification"), (V, 3, "regression"), (V, 2, None)]
)
def test_the_models_shape_tells_the_task_where_it_can(tmp_path, weights, classes, task):
    model = networks.model(tmp_path / "m.onnx", [("MatMul", ..., weights)])
    data = networks.table(tmp_path / "t", ROWS, np.arange(10) % classes)
    if task:
        assert imported(tmp_path, model, data)[0].summary["task"] == task
    else:
        with pytest.raises(harness.HarnessError, match="give the task"):
            imported(tmp_path, model, data)
