"""A table that does not suit an imported model is refused, for the reason that fits best."""

import numpy as np
import pandas as pd
import pytest
from onnx import helper

import harness
from tests.harness import networks

RNG = np.random.default_rng(0)
HEAT, DAMP, PRESSURE = (RNG.uniform(*it, 60).round(1) for it in ((0, 45), (15, 95), (850, 1050)))
HEADINGS = ["heat (degC)", "damp (%)", "pressure (hPa)"]
RIGHT = pd.DataFrame(dict(zip(HEADINGS, (HEAT, DAMP, PRESSURE), strict=True)))
SWAPPED = RIGHT.iloc[:, [1, 0, 2]]
FAHRENHEIT = RIGHT.assign(**{HEADINGS[0]: HEAT * 1.8 + 32}).set_axis(
    ["heat (degF)", *HEADINGS[1:]], axis=1
)
KILOPASCALS = RIGHT.assign(**{HEADINGS[2]: PRESSURE / 10}).set_axis(
    [*HEADINGS[:2], "pressure (kPa)"], axis=1
)
WEIGHTS = np.array([-2, -0.5, 0.3])
LABELS = RIGHT.to_numpy() @ WEIGHTS + RNG.normal(0, 2, 60)


def line(folder):
    return networks.model(folder / "m.onnx", [("MatMul", ..., WEIGHTS[:, None].tolist())], ("n", 3))


def trees(folder):
    """Twelve stumps on each column, which add up to about the same as the line."""
    edges = np.linspace(RIGHT.min(), RIGHT.max(), 13).T
    marks, steps = (edges[:, 1:] + edges[:, :-1]) / 2, np.diff(edges) * WEIGHTS[:, None]

    def spread(values, leaf):
        return [it for value in values for it in (value, leaf, leaf)]

    ensemble = helper.make_node(
        "TreeEnsembleRegressor",
        ["x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=1,
        base_values=[float(edges[:, 0] @ WEIGHTS)],
        nodes_treeids=np.repeat(range(36), 3).tolist(),
        nodes_nodeids=[0, 1, 2] * 36,
        nodes_featureids=spread(np.repeat(range(3), 12).tolist(), 0),
        nodes_modes=spread(["BRANCH_LEQ"] * 36, "LEAF"),
        nodes_values=spread(marks.ravel().tolist(), 0.0),
        nodes_truenodeids=[1, 0, 0] * 36,
        nodes_falsenodeids=[2, 0, 0] * 36,
        target_treeids=np.repeat(range(36), 2).tolist(),
        target_nodeids=[1, 2] * 36,
        target_ids=[0] * 72,
        target_weights=[it for step in steps.ravel().tolist() for it in (0.0, step)],
    )
    x, y = (helper.make_tensor_value_info(a, 1, ["n", b]) for a, b in (("x", 3), ("y", 1)))
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    model = helper.make_model(helper.make_graph([ensemble], "g", [x], [y]), opset_imports=opsets)
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return folder / "m.onnx"


def run(model, table, labels=LABELS, **options):
    data, accept = table.assign(y=labels), "baseline,thresholds"
    return harness.run(harness.Config(data=data, label="y", model=model, accept=accept, **options))


@pytest.mark.parametrize("make", [line, trees])
@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (SWAPPED, "column 1 .* and column 2 .* exchanged.*check their units.*--accept order"),
        (FAHRENHEIT, "with column 1 [^,]* converted to °C, .*--units.*--accept units"),
        (KILOPASCALS, "with column 3 [^,]* converted to hPa, .*--units.*--accept units"),
    ],
    ids=["swapped", "fahrenheit", "kilopascals"],
)
def test_the_change_that_does_best_is_named(tmp_path, make, table, expected):
    with pytest.raises(harness.HarnessError, match=expected):
        run(make(tmp_path), table)


def test_following_the_advice_gives_the_right_score(tmp_path):
    right = run(line(tmp_path), RIGHT)
    mended = run(line(tmp_path), FAHRENHEIT, units={"inputs": {"x": ["degC", "%", "hPa"]}})
    assert mended.summary["rmse"] == pytest.approx(right.summary["rmse"], rel=1e-3)


def test_the_cause_is_named_before_the_poor_score(tmp_path):
    config = {"data": SWAPPED.assign(y=LABELS), "label": "y", "model": line(tmp_path)}
    with pytest.raises(harness.HarnessError, match=r"exchanged.*--accept order"):
        harness.run(harness.Config(**config))
    with pytest.raises(harness.HarnessError, match="no better than the baseline"):
        harness.run(harness.Config(**config, accept="order"))


@pytest.mark.parametrize(
    ("make", "units"), [(line, None), (trees, None), (trees, {"inputs": {"heat": "degC"}})]
)
def test_advice_on_units_shows_the_form_that_works(tmp_path, make, units):
    data = FAHRENHEIT.assign(y=LABELS)
    with pytest.raises(harness.HarnessError) as refusal:
        harness.run(harness.Config(data=data, label="y", model=make(tmp_path), units=units))
    assert '{"inputs": {"x": [...]}}' in str(refusal.value)


def test_an_exchange_that_only_moves_every_answer_is_not_advised(tmp_path):
    with pytest.raises(harness.HarnessError, match="too high on the whole") as refusal:
        run(line(tmp_path), RIGHT, LABELS - 50)
    assert "exchanged" not in str(refusal.value)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (SWAPPED, "column 1 .* and column 2 .* each fit the other's thresholds"),
        (FAHRENHEIT, r"column 1 .* is from 32\.\d+ to 11.*thresholds .* from 1\.\d+ to 4"),
        (KILOPASCALS, "column 3 .* is from 85"),
    ],
    ids=["swapped", "fahrenheit", "kilopascals"],
)
def test_a_trees_thresholds_need_no_label(tmp_path, table, expected):
    with pytest.raises(harness.HarnessError, match=f"{expected}.*--accept thresholds"):
        harness.run(harness.Config(data=table, model=trees(tmp_path)))


def test_the_right_table_suits_the_trees_and_so_does_a_part_of_it(tmp_path):
    assert "accepted" not in repr(run(trees(tmp_path), RIGHT))
    assert harness.run(harness.Config(data=RIGHT.nlargest(20, HEADINGS[0]), model=trees(tmp_path)))
