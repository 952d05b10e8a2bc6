"""Scalers and fitted layers, as graphs and as exported models."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper, parser

import unitsentinel as us


def scaled(line="1/4 -3", unit="m/s", order=(0, 1), name="dense"):
    b = us.Builder()
    x = b.input("x", "m/s")
    first, second = (b.apply("column", x, index=str(at)).to(unit) for at in (0, 1))
    fed = [first, b.apply("scaler", second, line=line).named("z", "1") if line else second]
    b.output("y", b.apply("fitted", *(fed[at] for at in order), name=name), "1")
    return b


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"line": "1/8 -2"},
            "column x[:, 1] is scaled by mean 12 and spread 4 in training, 16 and 8 in serving",
        ),
        ({"line": "1/4 -3.0001"}, "12.0004 and 4 in serving"),
        ({"line": "0 1e300"}, "gain 0 and offset 1e+300 in serving"),
        ({"unit": "km/h"}, "the scaler of column x[:, 1] is fed m/s in training, km/h in serving"),
        (
            {"line": None},
            "training scales column x[:, 1] by mean 12 and spread 4, and serving does",
        ),
        ({"order": (1, 0)}, "is column x[:, 0] in training, scaled column x[:, 1] in serving"),
        ({"order": (1,)}, "a fitted layer is fed 2 values in training, 1 in serving"),
    ],
)
def test_each_change_is_put_in_words(change, words):
    (drift,) = us.compare(scaled(), scaled(**change)).drifts
    assert drift.code == "normalization-lineage-drift"
    assert words in drift.message


def test_a_layer_must_be_fed_the_same_unit():
    (drift,) = us.compare(scaled(None), scaled(None, "km/h")).drifts
    assert drift.message.endswith("x[:, 0], a fitted layer is fed m/s in training, km/h in serving")


def test_names_and_rounding_are_ignored_and_weights_are_said_to_be():
    found = us.compare(scaled(), scaled("0.25000001 -2.9999998", name="other"))
    assert (found.status, found.warnings) == ("compatible", ())
    assert found.assumptions == ("the weights of fitted layers are not compared",)


def exported(
    form, mean, spread, order=(0, 1, 2), units=("m/s", "m/s", "Pa"), top=0.91, end="Identity"
):
    mean, spread = np.array(mean), np.array(spread)
    if form == "Scaler":
        fitted = {"offset": mean.tolist(), "scale": (1 / spread).tolist()}
        nodes = [helper.make_node(form, ["x"], ["z"], domain="ai.onnx.ml", **fitted)]
    else:
        first, second = form.split()
        nodes = [
            helper.make_node(first, ["x", "a"], ["t"]),
            helper.make_node(second, ["t", "b"], ["z"]),
        ]
    nodes.append(helper.make_node("Gather", ["z", "order"], ["fed"], axis=1))
    nodes.append(helper.make_node("MatMul", ["fed", "w"], ["product"]))
    nodes.append(helper.make_node(end, ["product"], ["y"]))
    a, b = (1 / spread, -mean / spread) if form == "Mul Add" else (mean, spread)
    floats = {"a": a, "b": b, "w": np.linspace(0.13, top, 6).reshape(3, 2)}
    constants = [numpy_helper.from_array(it.astype("float32"), key) for key, it in floats.items()]
    constants.append(numpy_helper.from_array(np.array(order), "order"))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, width])]
        for name, width in (("x", 3), ("y", 2))
    ]
    sets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    model = helper.make_model(
        helper.make_graph(nodes, "model", *ends, constants), opset_imports=sets
    )
    return us.from_onnx(model, {"inputs": {"x": list(units)}, "outputs": {"y": "1"}})


FORMS = st.sampled_from(["Scaler", "Sub Div", "Mul Add"])
MEAN, SPREAD = [3.3, 7.7, 12.1], [1.3, 2.9, 3.4]


@given(FORMS, FORMS, st.floats(0.01, 1e5), st.floats(0.01, 1e3))
def test_two_exports_of_one_scaler_agree_and_a_refit_does_not(ours, theirs, mean, spread):
    training = exported(ours, [mean, *MEAN[1:]], [spread, *SPREAD[1:]])
    found = us.compare(training, exported(theirs, [mean, *MEAN[1:]], [spread, *SPREAD[1:]]))
    assert (found.status, found.warnings) == ("compatible", ())
    refit = exported(theirs, [mean, *MEAN[1:]], [spread * 1.0001, *SPREAD[1:]])
    assert us.compare(training, refit).status == "drift"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"mean": [3.3, 7.7, 43.6], "spread": [1.3, 2.9, 12.2]},
            "x[:, 2] is scaled by mean 12.1 and spread 3.4 in training, 43.6 and 12.2 in serving",
        ),
        ({"order": (1, 0, 2)}, "input 1 of a fitted layer is scaled column x[:, 0] in training"),
        ({"units": ("km/h", "m/s", "Pa")}, "x[:, 0] is fed m/s in training, km/h in serving"),
    ],
)
def test_a_changed_model_drifts(change, words):
    serving = exported("Sub Div", **{"mean": MEAN, "spread": SPREAD} | change)
    assert words in us.compare(exported("Scaler", MEAN, SPREAD), serving).drifts[-1].message


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"top": 0.92}, "drift", "MatMul node `product` have other weights"),
        ({"end": "Relu"}, "indeterminate", "Relu node `y` are put together differently"),
    ],
)
def test_layers_are_compared_though_their_graphs_are_equal(change, status, words):
    pair = exported("Scaler", MEAN, SPREAD), exported("Sub Div", MEAN, SPREAD, **change)
    found = us.compare(*pair)
    assert (found.status, words in repr(found)) == (status, True), found
    assert us.compare(*pair, scope="normalizations")
    with pytest.raises(us.MismatchError, match="serving has changed"):
        us.compare(*pair, plan=us.plan(pair[0], exported("Sub Div", MEAN, SPREAD)))


def test_a_window_is_compared_on_an_axis_of_any_length():
    def recent(count):
        numbers = {"start": -count, "end": 2**62, "axis": 1}
        lines = [f"{name} = Constant<value = int64[1] {{{it}}}>()" for name, it in numbers.items()]
        body = f"{' '.join(lines)} w = Slice(x, start, end, axis) y = ReduceMean<axes = [1]>(w)"
        head = '<ir_version: 8, opset_import: ["" : 17]> g (float[N,T] x) => (float[N,1] y)'
        return us.from_onnx(parser.parse_model(f"{head} {{ {body} }}"), {"inputs": {"x": "m/s"}})

    assert not us.compare(recent(10), recent(50))
