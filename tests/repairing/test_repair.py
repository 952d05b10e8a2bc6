import itertools
import json
import math
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unitsentinel as us
from unitsentinel.cli import main
from unitsentinel.repairing import budget

WHEEL = Path(__file__).parents[2] / "fixtures" / "wheel"
TIGHT = {"max_sites": 1, "max_candidates": 1, "max_verifier_calls": 3, "max_work_items": 64}


def test_the_wheel(capsys):
    before = (WHEEL / "conflict.json").read_bytes()
    flags = [f"--{key.replace('_', '-')}={it}" for key, it in TIGHT.items()]
    assert (
        main(["repair", str(WHEEL / "conflict.json"), *flags, "--total-timeout-ms=30000", "--json"])
        == 0
    )
    record = json.loads(capsys.readouterr().out)
    assert (record["status"], record["application"]) == ("proposed", "not-performed")
    assert [(it["value_id"], it["after"]) for it in record["candidates"]] == [
        ("acceleration-si", "m/s²")
    ]
    assert (WHEEL / "conflict.json").read_bytes() == before
    assert main(["repair", str(WHEEL / "verified.json")]) == 6
    assert main(["repair", str(WHEEL / "conflict.json"), "--max-verifier-calls=2"]) == 3
    assert main(["repair", str(WHEEL / "conflict.json"), "--max-sites=0"]) == 64


def mixed():
    b = us.Builder()
    b.output("y", b.input("gust", "km/h") - b.input("wind", "m/s"))
    return b


def test_several_candidates_abstain_and_are_listed():
    found = us.repair(mixed())
    assert (bool(found), found.status, found.reason) == (False, "abstained", "several-candidates")
    assert [it.value_id for it in found.candidates] == ["gust", "wind"]
    assert "verified conversion: convert `gust` from km/h to m/s" in repr(found)


@pytest.mark.parametrize(
    "limit", ["max_sites", "max_candidates", "max_verifier_calls", "max_work_items"]
)
def test_a_spent_limit_proposes_nothing(limit):
    found = us.repair(mixed(), limits=us.RepairLimits(**{limit: 1}))
    assert (found.status, found.reason, found.candidates) == (
        "indeterminate",
        limit.replace("_", "-"),
        (),
    )


def test_a_limit_on_the_alternatives_leaves_the_verdict():
    found = us.repair(mixed(), limits=us.RepairLimits(max_verifier_calls=7))
    assert (found.status, found.complete, len(found.conversions)) == ("abstained", False, 1)


def test_the_headline_names_the_conversions_if_no_annotation_is_proposed(capsys):
    assert main(["repair", f"{WHEEL.parent}/python/braking.py:stopping_distance"]) == 6
    assert capsys.readouterr().out.splitlines()[:2] == [
        "found: any one of 2 conversions makes it verify",
        "  annotations: no plausible change to one annotation makes it verify [no-candidate]",
    ]
    one, none = (us.repair(mixed(), limits=us.RepairLimits(max_verifier_calls=it)) for it in (7, 5))
    assert repr(one).startswith("found: one conversion makes it verify\n")
    assert repr(none).startswith("abstained: any one of 2 annotations")


def test_a_model_is_lowered_once():
    pytest.importorskip("onnx")
    from unitsentinel.frontends.onnx import model

    path = WHEEL.parent / "onnx" / "drone_bug.onnx"
    with mock.patch.object(model, "Lowering", wraps=model.Lowering) as lowering:
        found = us.repair(path)
    assert lowering.call_count == 1
    assert found.source.to_dict() == us.verify(path).to_dict()
    assert found.source.graph.origin
    assert "convert `x[0]` from km/h to m/s" in repr(found)


def test_a_wrong_target_and_a_declared_result():
    b = us.Builder()
    b.output("y", b.input("x", "m").to("cm") + b.input("z", "mm"), "mm")
    assert "convert to mm, and not to cm" in us.repair(b).conversions[0].message
    b.output("y", b.input("x", "m") * b.input("z", "mm"), "m^2")
    assert [it.value_id for it in us.repair(b).conversions] == ["y", "x", "z"]


UNITS = ("m", "km", "s", "ms", "km/h", "m/s", "1", "degC", "K", "delta_K")


@given(
    st.lists(st.sampled_from(UNITS), min_size=4, max_size=4),
    st.lists(
        st.tuples(st.sampled_from(["add", "subtract", "multiply", "divide"]), st.integers(0, 9)),
        min_size=1,
        max_size=4,
    ),
)
def test_every_proposal_verifies(units, steps):
    b = us.Builder()
    terms = [b.input(f"x{at}", it) for at, it in enumerate(units[1:])]
    for operation, at in steps:
        terms.append(b.apply(operation, terms[-1], terms[at % len(terms)]))
    b.output("y", terms[-1], units[0])
    graph, found = b.build(), us.repair(b)
    assert bool(found) == (len(found.candidates) == 1)
    for it in found.candidates:
        values = [
            old._replace(unit=it.after.text) if old.value_id == it.value_id else old
            for old in graph.values
        ]
        assert us.verify(attrs.evolve(graph, values=values))
    for it in found.conversions:
        assert set(graph.values) <= set(it.result.graph.values)
        assert us.verify(us.decode_graph(us.encode_graph(it.result.graph)))


def function(units, body):
    first, second, result = (f'Annotated[float, "{it}"]' for it in units.split())
    signature = f"def f(a: {first}, b: {second}) -> {result}:"
    return f'import math\n{signature}\n    """Ü."""\n    return {body}\n'


@pytest.mark.parametrize(
    ("units", "body", "mended", "value"),
    [
        ("km/h m/s m/s", "a - b", "a / 3.6 - b", 8),
        ("km/h m/s m/s", "a * 3.6 - b", "a / 3.6 - b", 8),
        ("km/h m/s m/s", "0.5 * (a / 36)", "0.5 * (a / 3.6)", 5),
        ("kW kW W", "100 * (a + b)", "(a + b) * 1000", 38_000),
        ("m ms m/s", "a / b", "a / (b / 1000)", 18_000),
        ("degC K K", "a + 237.15", "a + 273.15", 309.15),
        ("degF K degC", "a", "(a - 32) / 1.8", 20 / 9),
        ("degC K degF", "a * 5 / 9 + 32", "a * 1.8 + 32", 96.8),
        (
            "deg m m",
            "b * math.sin(a)",
            "b * math.sin(a * math.pi / 180)",
            2 * math.sin(math.pi / 5),
        ),
        (
            "deg m m",
            "b * math.sin(a) * math.cos(a)",
            "a = a * math.pi / 180",
            math.sin(math.pi / 2.5),
        ),
    ],
)
def test_a_conversion_in_python_is_a_diff_that_gives_the_right_number(
    write, units, body, mended, value
):
    text = Path(write("a.py", function(units, body))).read_text(encoding="utf-8")
    found = us.repair("a.py:f")
    diffs = [it.diff.splitlines() for it in found.conversions if f"{mended}\n" in it.diff]
    assert diffs, found
    old, new = ("".join(f"{it[1:]}\n" for it in diffs[0][3:] if it[0] != sign) for sign in "+-")
    namespace = {}
    exec(text.replace(old, new), namespace)
    assert namespace["f"](36, 2) == pytest.approx(value)
    assert Path("a.py").read_text(encoding="utf-8") == text


def test_an_annotation_in_python(write):
    text = "def g(d: M) -> M: return d\n"
    text += "def f(v: Kph, t: S) -> S:\n if t: return g(v / 3.6 * t)\n return v / 3.6 * t\n"
    (found,) = us.repair(write("a.py", text) + ":f").candidates
    assert (found.value_id, found.after) == ("return", us.unit("m"))
    assert (
        us.repair(write("a.py", "def f(d: M): return smooth(d)") + ":f").status == "indeterminate"
    )


@pytest.mark.parametrize(
    ("units", "body", "offered"),
    [
        ("m/s s kg", "a * a", {"return": "m²/s²"}),
        ("km/h s m", "a * b", {"a": "m/s"}),
        ("km/h s m", "a / 3.6 * b + a * b", {}),
        ("degC K degF", "a * 5 / 9 + 32", {}),
        ("kW h m", "a * b", {"return": "kWh", "a": "m/h", "b": "m/kW"}),
    ],
)
def test_only_plausible_annotations_are_offered(write, units, body, offered):
    found = us.repair(write("a.py", function(units, body)) + ":f")
    assert {it.value_id: it.after.text for it in found.candidates} == offered


def test_no_conversion_leads_to_an_unusual_unit(write):
    found = us.repair(write("a.py", function("km/h s m", "a / 3.6 * b + a * b")) + ":f")
    assert [it.after.text for it in found.conversions] == ["m", "m/s"]


@pytest.mark.parametrize(
    ("operation", "attribute"),
    [("scaler", {"line": "2 1"}), ("fitted", {"name": "dense"}), ("column", {"index": "0"})],
)
def test_the_units_that_a_model_has_by_rule_are_not_relaxed(operation, attribute):
    b = us.Builder()
    made = b.apply(operation, b.input("x", "1"), **attribute).named("made", "m")
    b.output("y", made + b.input("z", "s"))
    found = us.repair(b, limits=us.RepairLimits(max_sites=1))
    assert found.status != "indeterminate"
    assert "made" not in [it.value_id for it in found.candidates]
    assert found.to_dict()["limits"]["max_sites"] == 1


def test_a_named_result_of_a_conversion_is_no_annotation(write):
    text = function("km/h ms m/s^2", "si / b").replace("    return", "    si = a / 3.6\n    return")
    found = us.repair(write("a.py", text) + ":f")
    assert "si" not in [it.value_id for it in found.candidates]
    assert "+    return si / (b / 1000)" in repr(found)


def test_an_angle_becomes_radians(write):
    found = us.repair(write("a.py", function("deg m m", "b * math.sin(a) * math.cos(a)")) + ":f")
    assert found.message == "declare `a` as rad, and not as deg"
    assert found.conversions[0].message == "convert `a` from deg to rad"


def test_a_rounded_number_elsewhere_does_not_hide_a_conversion(write):
    found = us.repair(write("a.py", function("km/h mph m/s", "a * 0.2778 + b")) + ":f")
    assert "a * 0.2778 + b * 0.44704" in found.conversions[0].diff


def test_a_field_that_is_changed_in_a_method(write):
    text = """\
        class Odometer:
            def __init__(self, start: M): self.total = start
            def advance(self, v: Kph, t: S):
                self.total += v * t
    """
    found = us.repair(write("a.py", text) + ":Odometer.advance")
    assert "+        self.total += v / 3.6 * t" in repr(found)


def test_a_deadline_that_has_passed_proposes_nothing(monkeypatch):
    clock = itertools.count(step=60)
    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=clock.__next__))
    found = us.repair(mixed())
    assert (found.status, found.reason, found.candidates) == ("indeterminate", "deadline", ())
