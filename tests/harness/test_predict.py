import csv
import json
import random
import sys
from decimal import Decimal, localcontext
from fractions import Fraction

import attrs
import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
import unitsentinel as us
from harness.cli import main
from harness.data import units
from harness.formats.bundle import Bundle
from harness.prng import Draws
from tests.harness import air, small
from tests.harness.air import AIR, HEADER, LINES, READINGS, saved
from tests.profiles import examples

TODAY = (AIR / "today.csv").read_text(encoding="utf-8")


@pytest.fixture
def predict(tmp_path):
    def predict(text, result=None, **files):
        files = {key: saved(tmp_path, key, it) for key, it in files.items()}
        bundle = saved(tmp_path, "b", result or air.run())
        return harness.predict(bundle, saved(tmp_path, "new.csv", text), **files)

    return predict


@pytest.mark.parametrize("label", ["density", "air"])
def test_the_held_out_rows_give_the_inference_commitment_and_its_score(predict, label):
    rows, result = [LINES[at] for at in Draws(0, "samples").choose(200, 200)[160:]], air.run(label)
    found = predict("\n".join([HEADER, *rows]), result)
    assert found.sha256 == result.commitments["inference"]
    pairs = list(zip(found.values, (it.split(",") for it in rows), strict=True))
    if label == "air":
        assert sum(a == b[4] for a, b in pairs) == result.summary["correct"]
    else:
        squares = sum((a - float(b[3])) ** 2 for a, b in pairs)
        assert (squares / 40) ** 0.5 == pytest.approx(result.summary["rmse"], rel=1e-3)


@settings(max_examples=examples(40))
@given(st.lists(st.integers(-(2**19), 2**19), min_size=3, max_size=3), st.integers(0, 1))
def test_other_units_give_the_same_bits_even_on_a_tie(tmp_path_factory, raws, halves):
    folder, columns = tmp_path_factory.mktemp("ties"), air.section(air.run(), "manifest")
    with localcontext(prec=70):
        h, p, t = (
            Decimal(it["centre"]) + Decimal(it["spread"]) * (2 * raw + halves) / 2**17
            for it, raw in zip(columns["interface"]["inputs"], raws, strict=True)
        )
        rows = {
            "pressure [Pa],temperature [°C],humidity [%]": (p, t, h),
            "humidity [ppm],pressure [bar],temperature [°F]": (
                h * 10**4,
                p / 10**5,
                t * 9 / 5 + 32,
            ),
            "temperature [mK],pressure [kN/m2],humidity [1]": (
                t * 1000 + 273150,
                p / 1000,
                h / 100,
            ),
        }
    texts = [f"{header}\n{','.join(map(str, row))}" for header, row in rows.items()]
    bundle = saved(folder, "b", air.run())
    found = [harness.predict(bundle, saved(folder, "t.csv", it)) for it in texts]
    assert len({(it.sha256, it.values) for it in found}) == 1


@pytest.mark.parametrize(
    ("source", "target", "factor"),
    [
        ("rpm", "rad/s", lambda: mpmath.pi / 30),
        ("rad", "deg", lambda: 180 / mpmath.pi),
        ("V/sqrt(kHz)", "V/sqrt(Hz)", lambda: 1 / mpmath.sqrt(1000)),
        ("deg^(1/3)", "1", lambda: mpmath.cbrt(mpmath.pi / 180)),
    ],
)
def test_pi_and_roots_have_fifty_places(source, target, factor):
    gain = units.conversion(us.unit(source), us.unit(target)).gain
    with mpmath.workdps(80):
        assert abs(gain.numerator / factor() / gain.denominator - 1) < mpmath.mpf("1e-49")


def test_pi_cancels_where_it_can():
    assert units.conversion(us.unit("revolution"), us.unit("deg"))(1) == 360
    a, b = (units.conversion(us.unit(it), us.unit("rad/s")) for it in ("rpm", "deg/s"))
    assert a(Fraction(1)) == b(Fraction(6))


def test_a_label_and_other_columns_are_ignored_and_units_are_required(predict, tmp_path):
    expected = predict(TODAY)
    header, *rows = TODAY.splitlines()
    spare = "\n".join([f"note,density [m],{header}", *(f"x,,{it}" for it in rows)])
    bare = "\n".join(["pressure,temperature,humidity [%]", *rows])
    assert predict(spare).sha256 == expected.sha256
    with pytest.raises(harness.HarnessError, match=r"takes pressure \[Pa\], temp.*--assume-units"):
        predict(bare)
    with pytest.raises(harness.HarnessError, match="--assume-units"):
        harness.export_c(air.run(), tmp_path / "new.csv", tmp_path / "c")
    assumed = harness.predict(air.run(), tmp_path / "new.csv", assume_units=True)
    assert (bool(assumed), assumed.sha256) == (True, expected.sha256)
    assert assumed.warnings[0].endswith("assumed: pressure [Pa], temperature [°C]")
    declared = {"pressure": "hPa", "temperature": "degC", "density": "g/L"}
    found = predict(bare, units=declared)
    assert (found.warnings, found.violations["input_range"]) == ((), 4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[Pa]", "[m/s]", r"column 1 \('pressure \[m/s\]'\): cannot convert m/s to Pa"),
        ("[°C]", "[delta_degC]", r"column 2 \('temperature .* a temperature difference"),
        ("humidity", "damp", "no column is called 'humidity'"),
        ("temperature [°C]", "pressure [hPa]", "have the same name"),
        ("12.7", "", "row 2, column 2 .* the cell is empty"),
    ],
)
def test_a_wrong_column_is_named(predict, old, new, message):
    with pytest.raises(harness.HarnessError, match=f"new.csv: .*{message}"):
        predict(TODAY.replace(old, new))


@pytest.mark.parametrize(
    ("unit", "message"), [(" [delta_degC]", "an absolute temperature"), ("", "made with no unit")]
)
def test_an_absolute_temperature_is_no_difference_and_no_plain_number(
    predict, tmp_path, unit, message
):
    result = air.run(data=saved(tmp_path, "t.csv", air.TEXT.replace(" [°C]", unit)))
    with pytest.raises(harness.HarnessError, match=f"column 2 .*{message}"):
        predict(TODAY, result)


def test_a_single_column_keeps_its_rows_in_line(predict):
    result = air.run(ignore="air,humidity,pressure")
    for gap in ("", '""', "NA"):
        found = predict(f"Temperature [degC]\n1\n{gap}\n2\n\n", result)
        assert found.flags == ((), ("empty",), ())


def test_an_empty_row_keeps_its_place_and_is_named(predict):
    header, *rows = TODAY.splitlines()
    found, whole = predict("\n".join([header, rows[0], ",,", "", *rows[1:], ",,"])), predict(TODAY)
    assert list(found) == [whole[0], None, *whole[1:]]
    assert (bool(found), found.sha256, found.unanswered) == (
        False,
        whole.sha256,
        ("row 3 (empty)",),
    )
    assert next(csv.reader(found.to_csv().splitlines()[2:])) == [""]


@pytest.mark.parametrize(
    ("row", "flags"),
    [
        ("101300,20,150", ("input_range",)),
        ("1013,20,50", ("input_range", "output_range")),
        ("1e30,20,50", ("input_range", "output_range", "saturated")),
    ],
)
def test_a_wild_row_gets_no_answer_unless_the_user_chose_a_reaction(predict, row, flags):
    found = predict(f"{TODAY}{row}")
    assert (bool(found), list(found)) == (False, [*predict(TODAY), None])
    assert (found.flags[-1], found.scores[-1], found.flags[0]) == (flags, None, ())
    kinds = [it.replace("saturated", "fault_budget") for it in flags]
    kept = predict(f"{TODAY}{row}", policy={"reactions": dict.fromkeys(kinds, "log")})
    assert (bool(kept), kept.sha256, kept.flags) == (True, found.sha256, found.flags)
    assert isinstance(kept[-1], float)
    partly = {"fault_budget": 9, "reactions": dict.fromkeys(kinds[:-1], "warn")}
    assert predict(f"{TODAY}{row}", policy=partly)[-1] is None


@pytest.mark.parametrize(
    "header",
    [
        "PRESSURE [PA],TEMPERATURE [DEGC],HUMIDITY [%]",
        "PRESSURE (PA),TEMPERATURE (°C),HUMIDITY (% RH)",
        "pressure / Pa,temperature/°C,humidity [%RH]",
        "pressure,temperature,humidity\nPA,°C,%",
    ],
)
def test_headers_as_people_type_them(predict, header):
    assert predict(TODAY.replace(TODAY.splitlines()[0], header)).sha256 == predict(TODAY).sha256


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("S", "min", "s"),
        ("MS", "s", "ms"),
        ("MA", "mA", "mA"),
        ("MA", "A", None),
        ("ML", "L", None),
    ],
)
def test_the_bundle_settles_capitals_only_if_one_reading_fits(text, target, expected):
    if expected:
        assert units.unit_like(text, us.unit(target)) == us.unit(expected)
    else:
        with pytest.raises(harness.HarnessError, match="could be"):
            units.unit_like(text, us.unit(target))


def test_the_bundles_policy_runs_unless_another_is_given(predict, tmp_path):
    policy = {
        "input_range": {"pressure": {"max": "1040 hPa"}},
        "reactions": {"input_range": "halt"},
    }
    result = air.run(policy=saved(tmp_path, "p.json", policy))
    assert predict(TODAY + "104000,0,50", result)
    halted = predict(TODAY + "104001,0,50", result)
    assert (bool(halted), halted.values, halted.sha256) == (False, (), None)
    assert halted.halt == "input_range at row 6: pressure is 104001 Pa, past 104000 Pa"
    other = {"output_range": {"max": "1.2 g/L"}, "reactions": {"output_range": "warn"}}
    found = predict(TODAY + "104001,0,50", result, policy=other)
    assert found.violations == {"output_range": sum(it > 1.2 for it in found.values)}
    assert "kg/m³, past 1.2 kg/m³" in repr(found)


def test_saturation_is_a_fault(predict):
    assert predict(TODAY + "1e30,0,50").violations["fault_budget"] == 1


def test_one_drifting_column_is_named(predict):
    policy, rng = {"reactions": {"drift": "warn"}}, random.Random(0)
    rows = [
        [rng.randint(82_000, 104_000), rng.randint(-15, 41), rng.randint(10, 99)]
        for _ in range(500)
    ]

    def drift(change):
        text = "\n".join([TODAY.split("\n")[0], *(f"{p},{t},{change(h)}" for p, t, h in rows)])
        return predict(text, policy=policy)

    assert (drift(int).drift_windows, drift(int).violations) == (5, {})
    assert "input.total_variation of humidity" in drift(lambda it: it // 2).warnings[0]


def test_classes_stay_text_in_a_csv(predict, tmp_path):
    text = air.TEXT.replace("thin", "=1+1").replace("dense", '"@a,""b"""').replace("normal", "-1")
    data = saved(tmp_path, "t.csv", text)
    found = predict(text, air.run("air", data=data, task="classification", epochs=30))
    assert set(found.values) == {"=1+1", '@a,"b"', "-1"}
    cells = {cell for (cell,) in csv.reader(found.to_csv().splitlines())}
    assert cells == {"air", "'=1+1", '\'@a,"b"', "-1"}


def test_a_bundle_for_pixels_predicts_with_or_without_labels(predict):
    lines, result = small.DATA.read_text().splitlines()[1:], small.run(policy=None)
    held_out = [lines[at] for at in Draws(0, "samples").choose(20, 20)[16:]]
    for rows in (held_out, [it.partition(",")[2] for it in held_out]):
        found = predict("\n".join(rows), result)
        assert (found.sha256, type(found.values[0])) == (result.commitments["inference"], int)
    for text, run, files, message in (
        ("7,2,3", result, {}, "a row has 2 pixels, and the model takes 4"),
        (lines[0], result, {"units": {}}, "pixels, which have no units"),
        (lines[0], small.run(), {}, "a policy that it does not hold"),
    ):
        with pytest.raises(harness.HarnessError, match=message):
            predict(text, run, **files)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"spread":"', '"spread":"-', "columns are not described"),
        ('"scale":"1/100"', '"scale":"1"', "columns are not described"),
        ('"relu"', '"gelu"', "an activation for each layer"),
        ('"min":', '"least":', "no valid profile"),
        ('"policy":{', '"policy":{"other":9,', "policy: top level"),
    ],
)
def test_a_bundle_that_is_sealed_but_malformed_is_refused(predict, old, new, message):
    bundle = Bundle.from_bytes(air.run().artifacts["model.bundle"])
    forged = attrs.evolve(bundle, manifest=bundle.manifest.replace(old.encode(), new.encode()))
    with pytest.raises(harness.HarnessError, match=f"b: .*{message}"):
        predict(TODAY, forged.to_bytes())


def test_the_command(tmp_path, capsys, monkeypatch):
    def run(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    options = [
        "--label",
        "density",
        "--task",
        "regression",
        "--ignore",
        "air",
        "--hidden",
        "6",
        "--epochs",
        "4",
    ]
    assert (
        run(
            "--data",
            READINGS,
            *options,
            "--artifacts",
            tmp_path,
            "--golden",
            AIR / "density.golden",
        )[0]
        == 0
    )
    start = ("predict", tmp_path, "--data")
    code, out, err = run(*start, AIR / "today-us.csv", "--json")
    found = json.loads(out)
    assert (code, err, found["unit"]) == (0, "", "kg/m³")
    code, out, err = run(*start, AIR / "today.csv")
    assert (code, list(map(float, out.splitlines()[1:]))) == (0, found["predictions"])
    assert found["sha256"] in err
    halt = saved(
        tmp_path, "halt", {"output_range": {"max": 0}, "reactions": {"output_range": "halt"}}
    )
    assert run(*start, READINGS, "--policy", halt)[:2] == (1, "")
    assert run(*start, saved(tmp_path, "bad", TODAY.replace("[Pa]", "[kg]")))[:2] == (2, "")
    code, out, err = run(*start, saved(tmp_path, "wild", TODAY + "1013,20,50"), "--json")
    assert (code, json.loads(out)["predictions"][-1], "No answer for row 6" in err) == (
        1,
        None,
        True,
    )
    bare = saved(tmp_path, "bare", TODAY.replace(" [Pa]", ""))
    assert (run(*start, bare)[:2], run(*start, bare, "--assume-units")[0]) == ((2, ""), 0)
    assert run("predict", READINGS, "--data", READINGS)[:2] == (2, "")
    code, out, _ = run("export-c", tmp_path, "--data", AIR / "today.csv", "-o", tmp_path / "c")
    assert (code, found["sha256"] in out) == (0, True)
    monkeypatch.setitem(sys.modules, "harness.importing.reading", None)
    code, _, err = run("--data", READINGS, "--label", "air", "--model", AIR / "air_linear.onnx")
    assert (code, "`onnx` extra" in err) == (2, True)
