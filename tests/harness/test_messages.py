"""A likely slip gets a message that says where it is and what to write."""

import numpy as np
import pytest

import harness
from harness.importing import quantising
from harness.presenting.sentences import monitor_line
from tests.harness import air, small
from tests.harness.air import AIR, TEXT, saved

TODAY = (AIR / "today.csv").read_text(encoding="utf-8")


def predict(folder, text, **files):
    return harness.predict(saved(folder, "b", air.run()), saved(folder, "new.csv", text), **files)


def test_the_first_violation_is_named_with_its_range(tmp_path):
    policy = saved(tmp_path, "p", {"input_range": {"pressure": {"min": "0.8 bar", "max": 110000}}})
    found = predict(tmp_path, TODAY + "1013,0,50\n1014,0,50", policy=policy)
    text = "input_range at row 6: pressure is 1013 Pa, past 80000 Pa; its range is 80000 Pa to "
    assert found.to_dict()["first_violations"]["input_range"] == f"{text}110000 Pa"
    assert f"  first {text}" in repr(found)
    assert predict(tmp_path, TODAY).first_violations == {}


@pytest.mark.parametrize(("count", "text"), [(1, "1 window"), (3, "3 windows")])
def test_windows_are_said_to_be_checked(count, text):
    line = monitor_line({"violations": {}, "drift_windows": count})
    assert line == f"Monitor: no violations; {text} checked for drift"


@pytest.mark.parametrize(
    ("text", "hinted"),
    [
        (TEXT, True),
        ("when,x,y\n" + "3/14/2026 0:00,1,2\n" * 5, True),
        ("colour,size\n" + "red,big\n" * 5, True),
        ("label,x,y\n1,2,3\n1,2,300\n", False),
    ],
    ids=["measurements", "dates", "words", "damaged pixels"],
)
def test_a_file_that_is_not_pixels_suggests_a_label(tmp_path, text, hinted):
    with pytest.raises(harness.HarnessError) as caught:
        harness.run(harness.Config(data=saved(tmp_path, "t.csv", text)))
    assert ("--label" in str(caught.value)) == hinted


def test_predicting_for_pixels_suggests_no_label(tmp_path):
    with pytest.raises(harness.HarnessError) as caught:
        harness.predict(saved(tmp_path, "b", small.run(policy=None)), air.READINGS)
    assert "--label" not in str(caught.value)


@pytest.mark.parametrize(
    ("heading", "advice"),
    [
        ("temp (C)", "`degC` or `coulomb`"),
        ("load (ton)", "`tonne`"),
        *[
            (it, None)
            for it in ("price (USD)", "t (max)", "wax (g)", "accel (g_n)", "accel (0.001 g_n)")
        ],
    ],
)
def test_a_doubtful_unit_is_warned_of(tmp_path, heading, advice):
    data = saved(tmp_path, "t.csv", TEXT.replace("temperature [°C]", heading))
    result = air.run(data=data, epochs=1)
    assert result
    if advice:
        (warning,) = result.summary["unit_warnings"]
        assert warning.startswith(f"column 2 ({heading!r})")
        assert advice in warning
        assert f"warning: {warning}" in repr(result)
    else:
        assert "unit_warnings" not in result.summary


def test_a_column_that_an_ambiguous_unit_hides_is_named(tmp_path):
    with pytest.raises(harness.HarnessError, match=r"column 2 .*`degF` or `farad`"):
        predict(tmp_path, TODAY.replace("[°C]", "(F)"))


@pytest.mark.parametrize("rows", ["1,30.4%\n" * 5, "1,30.4%\n" + "1,2.5\n" * 4], ids=["all", "one"])
def test_a_label_that_is_no_number_is_named_before_the_task(tmp_path, rows):
    config = harness.Config(data=saved(tmp_path, "t.csv", f"x,soc (%)\n{rows}"), label="soc")
    with pytest.raises(harness.HarnessError, match=r"row 2, column 2 .*'30.4%' is not a plain"):
        harness.run(config)


def test_a_golden_of_another_job_is_called_that(tmp_path):
    harness.run(air.config(output=tmp_path / "r.json", generate_golden=True))
    demo = harness.Config(golden=tmp_path / "r.json.golden", samples=10, epochs=1, hidden=0)
    *_, other, default, advice, verdict = repr(harness.run(demo)).splitlines()
    assert (other[:28], verdict) == ("The golden is of another job", "Bit-identical: NO")
    assert "no --data or --model" in default
    assert "compare DIR GOLDEN" in advice


def test_a_weight_that_is_too_large_says_where_the_scaler_goes():
    with pytest.raises(harness.HarnessError, match="with the scaler as its first step"):
        quantising.words(np.array([-95524.4]), "Scaler")
