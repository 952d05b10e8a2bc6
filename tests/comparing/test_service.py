"""The test of the CI guide, on its service with one mistake put in."""

import shutil
from pathlib import Path

import pytest

import unitsentinel as us
from unitsentinel.cli.assertions import UnitContracts

SERVICE = Path(__file__).parents[2] / "fixtures" / "serving"
PREDICTION = "kwh = float(MODEL.predict(features(req))[0])"
CAPPED = "X = features(req); X['load'] = X['load'].clip(0, 1); kwh = float(MODEL.predict(X)[0])"


def run_the_guides_test(folder, request):
    names = {"__file__": str(folder / "test_service.py")}
    exec((folder / "test_service.py").read_text(), names)
    names["test_the_service_matches_its_training"](UnitContracts(request))


@pytest.mark.parametrize(
    ("files", "old", "new", "cause"),
    [
        ("train serve", "59.0", "68.0", "is stale, as what `train.py:fit` computes has changed"),
        ("serve", "59.0", "68.0", "training has `59.0`, serving has `68.0`"),
        ("serve", "kwh * 1000", "kwh", "is declared Wh, but `kwh` is kWh"),
        (
            "serve",
            ".total_seconds()",
            ".seconds",
            "serving has `(req.arrives - req.leaves).seconds`",
        ),
        ("serve", PREDICTION, CAPPED, "serving has `X['load'].clip(0, 1)`"),
        ("serve", PREDICTION, f"req.miles = abs(req.miles); {PREDICTION}", "`abs(req.miles)`"),
    ],
)
def test_a_mistake_fails_it_with_its_cause(tmp_path, request, files, old, new, cause):
    folder = shutil.copytree(SERVICE, tmp_path / "service")
    for path in (folder / f"{it}.py" for it in files.split()):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    with pytest.raises(pytest.fail.Exception) as failure:
        run_the_guides_test(folder, request)
    assert cause in str(failure.value)


def test_the_guide_shows_the_test_that_passes(request):
    run_the_guides_test(SERVICE, request)
    shown = (SERVICE / "test_service.py").read_text().partition("def ")[2]
    assert shown in (SERVICE.parents[1] / "docs" / "ci.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("order", "status"), [("a, b", "compatible"), ("b, a", "drift")])
def test_an_array_for_a_session_matches_a_table_by_position(write, order, status):
    text = """\
        import numpy as np, pandas as pd
        def training(df: Annotated[pd.DataFrame, {"a": "m", "b": "m"}]): return df[["a", "b"]]
        def serving(a: M, b: M, session, name):  # unitsentinel: trust
            return session.run(None, {name: np.array([[ORDER]], dtype=np.float32)})
        def idle(a: M, b: M): return a, b
    """
    write("a.py", text.replace("ORDER", order))
    options = {"renames": {"df['a']": "a", "df['b']": "b"}, "scope": "model-input"}
    assert us.compare("a.py:training", "a.py:serving", **options).status == status
    assert us.compare("a.py:training", "a.py:idle", **options).reason == "unseen-call"
