"""Dense chains of odd forms still give the commitments that the first release gave them."""

import numpy as np
import pytest

import harness
from harness import pipeline
from tests.harness import networks, nodes

X = [[at % 5 - 2, at * at % 7 / 4] for at in range(10)]
W, V = [[1, -2], [0.5, 3]], [[1], [2]]


def linear_classifier(path, rows, transform):
    settings = {"coefficients": [1.0, -2.0, 0.5, 3.0][: 2 * rows], "intercepts": [0.25] * rows}
    settings |= {"classlabels_ints": [0, 1], "post_transform": transform}
    node = nodes.node("LinearClassifier", "x", "label y", **settings)
    model = nodes.model_of([node], {"x": np.zeros((1, 2), "f4")}, "label y")
    path.write_bytes(model.SerializeToString())
    return path


FORMS = {
    "times one": [("MatMul", ..., V), ("Mul", ..., 1), ("Add", ..., 0.3)],
    "an idle scaler": [
        ("Gemm", ..., V),
        ("Scaler", ..., {"offset": [0.0], "scale": [1.0]}),
        ("Flatten", ...),
        ("Cast", ..., {"to": 1}),
        ("Add", 0.3, ...),
    ],
    "there and back": [
        ("MatMul", ..., W),
        ("Sub", ..., 3),
        ("Add", ..., 3),
        ("Dropout", ...),
        ("Add", ..., 0.3),
        ("Softmax", ...),
    ],
    "a late bias": [("MatMul", ..., V), ("Identity", ...), ("Flatten", ...), ("Add", ..., 0.3)],
    "the least bias": [("Gemm", ..., [[0, 1], [1, 2]], [-32768, 0]), ("Softmax", ...)],
    "a large offset": [("Gemm", ..., W, [1, 2]), ("Add", ..., 40000), ("Softmax", ...)],
    "a cast's idle option": [("MatMul", ..., V), ("Cast", ..., {"to": 1, "saturate": 0})],
    "saturating": [("MatMul", ..., [[0, 1], [20000, 2]]), ("Tanh", ...), ("MatMul", ..., V)],
    "one row of coefficients": (1, "LOGISTIC"),
    "probit": (2, "PROBIT"),
}
STORED = {
    "times one": (
        "13548ea761f396fa0c00d87efecedf22c3f3c451d877c6146a8167becf51248d",
        "48e5f11d3cafb2fb",
    ),
    "an idle scaler": (
        "13548ea761f396fa0c00d87efecedf22c3f3c451d877c6146a8167becf51248d",
        "48e5f11d3cafb2fb",
    ),
    "there and back": (
        "d80d368c03916f909a372450e23b4b38159027a0ca4056211c2c84799a4cc2d5",
        "0df367e14338f04b",
    ),
    "a late bias": (
        "5d876016db243d4057334f166d12c6020aec3e72aed8f176a0e369584b51c777",
        "1705e8cbac1e2aa5",
    ),
    "the least bias": (
        "35e841d5943b20647f7bcdafec5fd81602ff47d975fe28849134d5c0e99a1cf7",
        "8a9c434dc04b9f18",
    ),
    "a large offset": (
        "b3d9fa95e379daef647a489381b5395e3089cf2d602624d7b0ab6ee4147b4e49",
        "34d72fc7b969ed34",
    ),
    "a cast's idle option": (
        "a104c2b97ef9426b30b242c089029d20e1d3b21dcc60e4ef3a62137ca6dce65f",
        "1aadd0e5541825a2",
    ),
    "saturating": (
        "f48731924dcb6ff782f191ab7e5d16f1f418e92660c562f3b124618ce23d3941",
        "8cb87057ff4ccddb",
    ),
    "one row of coefficients": (
        "1fc4a0ff844d1727208246ffdd208612a8caed7500c2bf515e410830e089f89b",
        "ca373cbd4d36310d",
    ),
    "probit": (
        "3f22fc24226f103990067d5ee19cb2f25840ba6807ed8794e34e93562e46ae35",
        "4585c8f9ad820b0e",
    ),
}
"""The config hash, and the start of the last commitment, which covers the other six."""


def config_of(folder, name):
    form, path = FORMS[name], folder / "m.onnx"
    model = networks.model(path, form) if isinstance(form, list) else linear_classifier(path, *form)
    y = (
        np.arange(10) % 2
        if "Softmax" in str(form) or isinstance(form, tuple)
        else np.arange(10) / 4
    )
    return harness.Config(model=model, data=networks.table(folder / "t.csv", X, y), label="y")


@pytest.mark.parametrize("name", FORMS)
def test_a_stored_golden_reproduces(tmp_path, name):
    config_hash, last = STORED[name]
    result = pipeline.run(config_of(tmp_path, name), lambda *_: None, signed_off=config_hash)
    assert result.all_passed
    assert (result.config_hash, result.commitments["verify"][:16]) == (config_hash, last)


@pytest.mark.parametrize(
    ("name", "reason"),
    [("probit", "its post_transform is 'PROBIT'"), ("one row of coefficients", "it has one row")],
)
def test_probabilities_that_cannot_be_computed_are_refused_in_a_graph(tmp_path, name, reason):
    with pytest.raises(harness.HarnessError, match=rf"\(LinearClassifier\): {reason}"):
        harness.run(harness.Config(model=config_of(tmp_path, name).model, data=np.array(X)))


def test_a_chain_has_outputs_only_if_its_bundle_says_how_it_ends(tmp_path):
    model = networks.model(tmp_path / "m.onnx", [("MatMul", ..., W), ("Softmax", ...)])
    data = networks.table(tmp_path / "t.csv", X, np.arange(10) % 2)

    def answers(**settings):
        result = harness.run(harness.Config(data=data, **networks.ANY_SCORE, **settings))
        return harness.predict(result, data)

    imported, trained = (
        answers(model=model, label="y"),
        answers(label="y", task="classification", epochs=1),
    )
    assert imported.outputs is None
    assert "outputs" not in imported.to_dict()
    assert trained.to_dict()["outputs"] == trained.to_dict()["scores"] != [None] * 10
    shares = np.exp(np.array(X) @ W)
    whole = answers(model=model, ignore="y", classes="0,1")
    assert np.array(whole.outputs) == pytest.approx(shares / shares.sum(1)[:, None], abs=1e-4)
