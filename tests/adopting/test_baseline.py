"""With a baseline, a check fails only on what got worse."""

import json
import shutil
from pathlib import Path

import pytest

import unitsentinel as us
from unitsentinel.cli import main
from unitsentinel.report.ci import github, sarif

FIXTURES = Path(__file__).parents[2] / "fixtures"
BASELINE = Path("unitsentinel-baseline.json")
GOOD = "def good(d: M, e: M) -> M:\n    return d + e\n"
BAD = "def bad(d: M, t: S):\n    x = d + t\n    return x\n"
OPEN = "def vague(d: M):\n    send(d)\n"
WARNED = 'def warned(v: Kph) -> Annotated[float, "m/s"]:\n    return v * 0.2778\n'
LOOSE = "G: M = 2.0\ndef loose():\n    return G + G\n"


@pytest.fixture
def accept(write):
    write("pyproject.toml")

    def accept(**files):
        for name, text in files.items():
            write(f"{name.replace('_', '/')}.py", text)
        assert main(["baseline"]) == 0
        assert us.check(strict=True)
        return BASELINE.read_bytes()

    return accept


def new(*paths, **options):
    return [(str(it.code), it.place.line) for it in us.check(*paths, **options).findings()]


def stored():
    return json.loads(BASELINE.read_bytes())["files"]


def test_old_findings_are_counted_and_not_shown(accept, capsys):
    accept(a=GOOD + BAD + OPEN)
    assert stored() == {
        "a.py": {
            "bad": {"verdict": "conflict", "findings": ["dimension: d + t [m, s]"]},
            "good": {"verdict": "verified", "units": {"d": "m", "e": "m", "return": "m"}},
            "vague": {"verdict": "unknown", "findings": ["unmodelled-call: send(d)"]},
        }
    }
    assert main(["check"]) == 0
    out = capsys.readouterr().out
    assert "accepts 2 findings" in out
    assert "cannot add" not in out
    assert "out of date" not in out
    assert main(["check", "--verbose"]) == 0
    assert "cannot add s to m [dimension] (accepted)" in capsys.readouterr().out
    assert main(["check", "--no-baseline"]) == 1


def test_accepted_findings_are_marked_and_keep_their_verdict(accept):
    accept(a=BAD)
    report = us.check()
    (result,) = report.to_dict()["results"]
    assert (result["status"], result["failed"]) == ("conflict", False)
    assert [it["accepted"] for it in result["findings"]] == [True]
    assert sarif(report)["runs"][0]["results"][0]["suppressions"] == [{"kind": "external"}]
    assert github(report) == []


def test_it_allows_no_certificate(accept):
    accept(a=BAD + WARNED)
    for result in us.check().results:
        with pytest.raises(us.CertificateError):
            us.certify(result)
    assert main(["verify", "a.py:bad"]) == 1


def test_moving_and_reformatting_change_nothing(accept, write):
    before = accept(a='def f(d: M, t: S):\n    return max(d, d)*1E3+t, send(d, "x")\n' + GOOD)
    text = """
def f(
    d: M, t: S
):
    # Why.
    return (
        max(
            d,
            d,
        ) * 1000.0
        + (t)
    ), send(d, 'x')
"""
    write("a.py", GOOD + text)
    assert (bool(us.check()), us.check().outdated) == (True, 0)
    assert accept() == before


def test_a_formula_in_celsius_stays_one_finding_when_its_line_is_broken(accept, write):
    text = (
        'def f(t: Annotated[float, "degC"], u: Annotated[float, "degC"]):\n  return (t * t,{}u * u)'
    )
    before = accept(a=text.format(" "))
    write("a.py", text.format("\n"))
    assert us.check()
    assert accept() == before


@pytest.mark.parametrize("project", ["pyproject.toml", ".git/HEAD", "notes.txt"])
def test_another_working_folder_changes_nothing(write, monkeypatch, tmp_path, project):
    write(project)
    write("src/pkg/a.py", BAD)
    main(["baseline"])
    before = BASELINE.read_bytes()
    for folder, path in (("src/pkg", "a.py"), ("src", "."), ("..", tmp_path), ("src", "../src")):
        monkeypatch.chdir(tmp_path / folder)
        assert us.check(path)
        assert main(["baseline", str(path)]) == 0
        assert [it.read_bytes() for it in tmp_path.rglob(BASELINE.name)] == [before]


@pytest.mark.parametrize(
    ("before", "after", "code", "findings"),
    [
        (BAD, BAD.replace("return x", "return d + t"), 1, [("dimension", 5)]),
        (BAD, BAD.replace("d + t", "d - t"), 1, [("dimension", 4)]),
        (BAD, BAD.replace("t: S", "t: Kph"), 1, [("dimension", 4)]),
        (BAD, BAD + BAD.replace("bad", "copy"), 1, [("dimension", 7)]),
        (BAD, BAD + BAD, 1, [("dimension", 7)]),
        (GOOD, GOOD.replace("+", "*"), 1, [("dimension", 4)]),
        (OPEN, OPEN + "    post(d)\n", 3, [("unmodelled-call", 5)]),
        (LOOSE, LOOSE + GOOD + LOOSE.replace("G + G", "G, send(G)").replace("loose", "b"), 0, []),
        (
            LOOSE,
            LOOSE.replace("return G + G", "send(G)"),
            3,
            [("regression", 4), ("unmodelled-call", 5)],
        ),
        (GOOD + BAD, "def good(d, e):\n    return d + e\n" + BAD, 3, [("regression", 3)]),
        (
            GOOD,
            GOOD.replace("+ e", "* e  # unitsentinel: ignore[dimension]"),
            1,
            [("regression", 3)],
        ),
    ],
    ids=[
        "a second like it",
        "other code",
        "other units",
        "a copy",
        "a redefinition",
        "verified to conflict",
        "a second unknown",
        "new code that needs no proof",
        "verified to unknown",
        "lost units",
        "verified to ignored",
    ],
)
def test_what_got_worse_fails(accept, write, before, after, code, findings):
    accept(a=before)
    write("a.py", after)
    assert (main(["check"]), new(), bool(us.check())) == (code, findings, code == 0)
    accept()


def test_long_code_that_differs_only_at_its_end_is_new(accept, write):
    text = f"def f(d: M, t: S, u: S):\n    return {' + '.join('d' * 40)} + t\n"
    accept(a=text)
    write("a.py", text.replace("+ t", "+ u"))
    assert not us.check()


def test_a_getter_and_its_setter_are_told_apart(accept, write):
    text = """
    G: M = 2.0
    class Car:
        @property
        def size(self): {}
        @size.setter
        def size(self, value): {}
    """
    accept(a=text.format("return G + G", "send(G)"))
    assert list(stored()["a.py"]) == ["Car.size", "Car.size (setter)"]
    write("a.py", text.format("send(G)", "print(G + G)"))
    assert ("regression", 7) in new()


def test_a_warning_is_accepted_under_strict_even_in_a_new_caller(accept, write):
    accept(a=WARNED)
    write("b.py", "from a import warned\ndef caller(v: Kph): return warned(v)")
    assert us.check(strict=True)
    assert not us.check(strict=True, baseline=False)
    write("c.py", WARNED.replace("warned", "other"))
    assert us.check()
    assert not us.check(strict=True)


def test_a_helpers_conflict_is_new_in_a_new_caller(accept, write):
    text = "def add(a, b): return a + b\ndef f(d: M, t: S): return add(d, t)\n"
    accept(a=text)
    write("a.py", "def e(d: M, t: S): return add(d, t)\n" + text)
    report = us.check()
    assert [it.graph.graph_id for it in report.failures()] == ["e"]
    assert len(report.findings()) == 1


def test_cells_may_move(accept, write):
    def notebook(*cells):
        cells = [{"cell_type": "code", "source": it} for it in cells]
        write("a.ipynb", json.dumps({"cells": cells}))

    head = "from b import M, S\nd: M = 1\nt: S = 2"
    notebook(head, "x = d + t", BAD)
    before = accept(b="")
    notebook("%time 1", head, BAD, "\nx = d+t")
    assert us.check()
    assert accept() == before
    notebook(head, BAD, "x = d + t", "y = d + t")
    assert [it.place.cell for it in us.check().findings()] == [4]


def test_a_regression_is_headed_by_the_new_verdict(accept, write):
    accept(a=LOOSE)
    write("a.py", LOOSE.replace("G + G", "G + 0.37 * G * G"))
    assert "underconstrained: the verdict on `loose` is underconstrained" in repr(us.check())
    assert main(["check"]) == 2


def test_models(accept):
    for name in ("drone.onnx", "drone.units.json", "drone_bug.onnx", "drone_bug.units.json"):
        shutil.copy(FIXTURES / "onnx" / name, name)
    accept()
    assert stored()["drone.onnx"] == {"<model>": "verified"}
    assert stored()["drone_bug.onnx"]["<model>"]["verdict"] == "conflict"
    Path("drone.units.json").unlink()
    assert (main(["check"]), new()) == (3, [("regression", 1)])


def test_part_of_a_project_leaves_the_rest_alone(accept, write):
    accept(one_a=BAD + GOOD, one_gone=OPEN, two_b=BAD + GOOD, two_gone=WARNED)
    for path in ("one", "one/a.py", "one/a.py:bad"):
        assert (bool(us.check(path)), us.check(path).outdated) == (True, 0)
    write("one/a.py", GOOD)
    for folder in ("one", "two"):
        Path(folder, "gone.py").unlink()
    assert main(["baseline", "one", "two/b.py:good"]) == 0
    assert {file: list(names) for file, names in stored().items()} == {
        "one/a.py": ["good"],
        "two/b.py": ["bad", "good"],
        "two/gone.py": ["warned"],
    }


def test_each_project_has_its_own(accept, write):
    write("lib/pyproject.toml", "[tool.unitsentinel]")
    accept(a=BAD, lib_b=BAD)
    assert list(stored()) == ["a.py"]
    assert list(json.loads(("lib" / BASELINE).read_bytes())["files"]) == ["b.py"]


@pytest.mark.parametrize("old", [None, ""], ids=["a renamed file", "moved functions"])
def test_an_entry_follows_its_function(accept, write, old):
    accept(a=BAD + LOOSE)
    Path("a.py").unlink() if old is None else write("a.py", old)
    write("b.py", BAD + LOOSE)
    assert (bool(us.check()), us.check().outdated) == (True, 2)
    write("b.py", BAD + LOOSE.replace("return G + G", "send(G)"))
    assert ("regression", 7) in new()
    accept()
    assert list(stored()) == ["b.py"]


def test_a_copy_does_not_take_the_entry_of_a_function_that_stays(accept, write):
    accept(a=BAD)
    assert not us.check(write("b.py", BAD))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", BAD.replace("+", "/")),
        ("a.py", ""),
        ("c.py", LOOSE),
        ("pyproject.toml", '[tool.unitsentinel]\nexclude = ["a.py"]'),
    ],
    ids=["fixed", "deleted", "newly verified", "excluded"],
)
def test_it_says_when_it_can_be_tightened(accept, write, name, text):
    accept(a=BAD, b=GOOD)
    write(name, text)
    assert us.check()
    assert "the baseline is out of date for 1 function: " in repr(us.check())
    accept()
    assert us.check().outdated == 0


def test_an_unreadable_file_is_never_accepted_and_loses_no_entry(accept, write):
    before = accept(a=GOOD, b=BAD)
    write("a.py", "def good(")
    assert (main(["check"]), new(), us.check().outdated) == (4, [("syntax", 3)], 0)
    assert (main(["baseline"]), BASELINE.read_bytes()) == (4, before)


def test_nothing_to_record(write):
    write("a.py", "def f(x): return x")
    assert (main(["baseline"]), BASELINE.exists()) == (3, False)


@pytest.mark.parametrize(
    ("old", "changed", "words"),
    [
        ('  "files"', '<<<<<<< HEAD\n  "files"', "line 3, column 1: a merge conflict's marker"),
        ("baseline/v1", "baseline/v2", "upgrade unitsentinel"),
        ("baseline/v1", "graph/v1", "expected 'unitsentinel.baseline/v1'"),
        ('"verified"', '"fine"', "'a.py': 'good': expected one of verified"),
        ('"verified"', "[]", "expected text, found a list"),
        ('"findings"', '"finding"', "unknown field 'finding'"),
        ('"good"', '"bad"', "duplicate key 'bad'"),
        ('"a.py"', '"../a.py"', "expected a path below this folder"),
    ],
)
def test_a_bad_file_is_neither_used_nor_replaced(accept, capsys, old, changed, words):
    text = accept(a=GOOD + BAD).decode().replace(old, changed)
    BASELINE.write_text(text)
    for command in ("check", "baseline"):
        assert main([command]) == 4
        error = capsys.readouterr().err
        assert error.startswith(f"error: {BASELINE}: ")
        assert words in error
    assert BASELINE.read_text() == text
    assert main(["check", "--no-baseline"]) == 1


SPEED = "def speed(d: M, t: S, slip):\n    return d / t - slip\n"


def test_an_inferred_unit_must_stay_as_it_is(accept, write):
    accept(a=SPEED)
    assert stored()["a.py"]["speed"]["units"] == {
        "d": "m",
        "t": "s",
        "return": "m/s",
        "slip": "m/s",
    }
    write("a.py", SPEED.replace("d / t - slip", "-slip + (1 / t) * d").replace("slip", "loss"))
    assert us.check()
    write("a.py", SPEED.replace("d / t", "d * t"))
    [finding] = (report := us.check()).findings()
    assert not report
    assert finding.message == "`return` of `speed` now has the unit m·s, and the baseline has m/s"


@pytest.mark.parametrize(
    ("edited", "passes"),
    [
        ("def area(d: M): return d", False),
        ("def area(side) -> Annotated[float, 'm^2']: return side", False),
        ("def area(side) -> Annotated[float, 'm^2']: return side * side", True),
        ("def area(d: S) -> Annotated[float, 's^2']: return d * d", True),
    ],
)
def test_a_lost_declaration_hides_no_change(accept, write, edited, passes):
    accept(a="def area(d: M) -> Annotated[float, 'm^2']: return d * d")
    write("a.py", edited)
    assert bool(report := us.check()) is passes
    assert ("1 function got worse than the baseline" in repr(report)) is not passes


def test_a_function_that_is_annotated_later_must_be_proved(accept, write):
    body = "    d = 2.0  # m\n    send(d)\n"
    accept(a=f"def vague():\n{body}")
    assert stored()["a.py"]["vague"]["optional"]
    write("a.py", f"def vague(t: S):\n{body}")
    assert not us.check()
    accept()
    assert "optional" not in stored()["a.py"]["vague"]
