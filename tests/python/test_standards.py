"""What is read, what fails a run, and how the run says so."""

import json
from pathlib import Path

import pytest

import unitsentinel as us
from unitsentinel.cli import main

GLOBALS = "D: M = 1.0\nT: S = 2.0\n"
# Each verdict twice: with a unit in the signature, and with one that only a global brings.
ANNOTATED = {
    "verified": "def f(d: M): return d + d",
    "conflict": "def f(d: M, t: S): return d + t",
    "underconstrained": "def f(d: M, x): return d * x",
    "unknown": "def f(d: M): send(d)",
}
UNANNOTATED = {
    "verified": "def f(): return D + D",
    "conflict": "def f(): return D + T",
    "underconstrained": "def f(x): return D * x",
    "unknown": "def f(): send(D)",
}
PROOF_EXITS = {"verified": 0, "conflict": 1, "underconstrained": 2, "unknown": 3}
PLAIN = "def plain(x): return x\n"
MIXED = f"""{GLOBALS}
def good(d: M) -> M: return d
def sent(): send(D)
def posted(): post(T)
def scaled(x): return D * x
{PLAIN}"""

each_verdict = pytest.mark.parametrize("status", PROOF_EXITS)


@pytest.fixture
def check(write, capsys):
    """Runs the command in an empty folder, and returns its exit code and its lines."""
    return lambda *words: (main(["check", *words]), capsys.readouterr().out.splitlines())


@pytest.fixture
def outcome(check):
    """Returns the exit code, and each result's name, status and `failed` from the JSON."""

    def outcome(*words):
        code, lines = check("--json", *words)
        results = json.loads("".join(lines))["results"]
        return code, [(it["name"], it["status"], it["failed"]) for it in results]

    return outcome


def settings(text):
    return f"[tool.unitsentinel]\n{text}\n"


@each_verdict
def test_a_unit_in_the_signature_needs_a_proof(write, outcome, status):
    write("a.py", ANNOTATED[status])
    assert outcome() == (PROOF_EXITS[status], [("f", status, status != "verified")])
    assert bool(us.check()) == (status == "verified")


@each_verdict
def test_other_code_fails_only_on_a_conflict(write, outcome, status):
    write("a.py", GLOBALS + UNANNOTATED[status])
    fails = status == "conflict"
    assert outcome() == outcome("--strict") == (int(fails), [("f", status, fails)])
    report = us.check()
    assert bool(report) != fails
    assert report.failures() == ([*report.results] if fails else [])


@each_verdict
def test_prove_holds_other_code_to_a_proof(write, outcome, status):
    write("a.py", GLOBALS + UNANNOTATED[status])
    write("pyproject.toml", settings('prove = ["a.py"]'))
    assert outcome() == (PROOF_EXITS[status], [("f", status, status != "verified")])


@each_verdict
def test_a_function_that_is_named_needs_a_proof(write, outcome, status):
    write("a.py", GLOBALS + UNANNOTATED[status])
    assert outcome("a.py:f") == (PROOF_EXITS[status], [("f", status, status != "verified")])


@pytest.mark.parametrize(
    ("pattern", "failed"),
    [
        (".", [True, True]),
        ("src/core", [False, True]),
        ("core", [False, True]),
        ("src/*/b.py", [False, True]),
        ("a.py", [True, False]),
        ("elsewhere", [False, False]),
    ],
)
def test_prove_takes_names_and_paths(write, outcome, pattern, failed):
    for path in ("src/a.py", "src/core/b.py"):
        write(path, GLOBALS + UNANNOTATED["unknown"])
    write("elsewhere/notes.txt")
    write("pyproject.toml", settings(f'prove = ["{pattern}"]'))
    assert outcome() == (3 * any(failed), [("f", "unknown", it) for it in failed])


def test_prove_must_be_a_list(write, capsys):
    write("pyproject.toml", settings("prove = true"))
    assert main(["check"]) == 4
    assert "`tool.unitsentinel.prove` must be a list of strings" in capsys.readouterr().err


def test_the_exit_code_ignores_results_that_do_not_fail(write, check):
    write("a.py", GLOBALS + UNANNOTATED["unknown"])
    write("b.py", ANNOTATED["underconstrained"])
    assert check()[0] == 2


@pytest.mark.parametrize("code", ["def f(d: M) -> M: return d * 1000", "def f(): return D + 32"])
def test_a_warning_fails_only_a_strict_run(write, outcome, code):
    write("a.py", 'D: Annotated[float, "K"] = 1.0\n' + code)
    assert outcome() == (0, [("f", "verified", False)])
    assert outcome("--strict") == (1, [("f", "verified", True)])


def test_a_unit_reaches_a_function_through_a_field(write, outcome):
    code = """
        class Request:
            distance: M
            time: S
        def handle(request: Request): return request.distance + request.time
    """
    write("a.py", code)
    assert outcome() == (1, [("handle", "conflict", True)])


@pytest.mark.parametrize(
    ("body", "code", "status"),
    [("speed = D / T", 0, "verified"), ("total = D + T", 1, "conflict"), ("send(D)", 0, "unknown")],
)
def test_a_module_that_computes_has_a_result(write, outcome, check, body, code, status):
    write("a.py", GLOBALS + body)
    assert outcome() == (code, [("<module>", status, bool(code))])
    assert any(it.startswith("checked 1 module in 1 file") for it in check()[1])


def test_a_module_that_only_declares_has_no_result_unless_it_is_wrong(write, outcome):
    write("a.py", GLOBALS + ANNOTATED["verified"])
    assert outcome() == (0, [("f", "verified", False)])
    write("a.py", 'M_PER_FT: Annotated[float, "m/ft"] = 3.28084')
    assert outcome() == (1, [("<module>", "conflict", True)])


def test_the_cells_of_a_notebook_are_one_module(write, outcome):
    sources = ["from typing import Annotated", 'd: Annotated[float, "m"] = 1.0', "d + d * d"]
    cells = [{"cell_type": "code", "source": it} for it in sources]
    write("a.ipynb", json.dumps({"nbformat": 4, "cells": cells}))
    assert outcome() == (1, [("<module>", "conflict", True)])


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ([], "found nothing to check in 0 files"),
        ([GLOBALS], "found nothing to check in 1 file"),
        ([PLAIN], "found nothing to check in 1 file: no unit reaches its 1 function"),
        ([PLAIN, PLAIN], "found nothing to check in 2 files: no unit reaches their 2 functions"),
    ],
)
def test_a_run_with_nothing_to_check_fails_unless_that_is_allowed(write, check, files, line):
    for index, text in enumerate(files):
        write(f"file{index}.py", text)
    code, lines = check()
    assert (code, lines[0]) == (3, line)
    assert check("--json")[0] == 3
    assert check("--allow-empty") == (0, lines)
    assert not us.check()
    assert us.check(allow_empty=True)


@pytest.mark.parametrize(("text", "code"), [(ANNOTATED["unknown"], 3), ("def broken(", 4)])
def test_allow_empty_excuses_nothing_else(write, check, text, code):
    write("a.py", text)
    assert check("--allow-empty")[0] == code
    assert not us.check(allow_empty=True)


def test_the_summary_counts_what_is_proved_what_is_not_and_what_has_no_units(write, check):
    write("a.py", MIXED)
    assert check() == (
        0,
        [
            "checked 4 functions in 1 file: 1 verified, 1 underconstrained, 2 unknown",
            "not proved: 2 unmodelled-call, 1 open-unit; "
            "3 of these need no proof, and --verbose shows why",
            "no unit reaches 1 other function",
        ],
    )
    assert json.loads(check("--json")[1][0])["without_units"] == us.check().without_units == 1


def test_only_what_fails_is_shown_by_default(write, check):
    write("a.py", GLOBALS + UNANNOTATED["unknown"])
    write("b.py", ANNOTATED["unknown"])
    code, lines = check("--github", "--sarif", "found.sarif")
    assert code == 3
    assert lines[-1] == (
        "not proved: 2 unmodelled-call; 1 of these needs no proof, and --verbose shows why"
    )
    assert lines[0].startswith("::error file=b.py")
    assert not any("a.py" in it for it in lines)
    assert len(json.loads(Path("found.sarif").read_bytes())["runs"][0]["results"]) == 1


def test_verbose_says_why_and_keeps_the_exit_code(write, check):
    write("a.py", MIXED)
    code, lines = check("--verbose")
    assert code == 0
    assert [it for it in lines if it.startswith("a.py")] == [
        "a.py:7:13: unknown: `send(D)` is given a quantity, and has no unit rule [unmodelled-call]",
        "a.py:8:15: unknown: `post(T)` is given a quantity, and has no unit rule [unmodelled-call]",
        "a.py:9:12: underconstrained: declare a unit for `x` [open-unit]",
        "a.py:6:1: verified: `good`",
        "a.py:7:1: unknown: `sent`",
        "a.py:8:1: unknown: `posted`",
        "a.py:9:1: underconstrained: `scaled`",
    ]
    assert lines[-2] == "not proved: 2 unmodelled-call, 1 open-unit"


@pytest.mark.parametrize("functions", [ANNOTATED, UNANNOTATED], ids=["annotated", "unannotated"])
def test_the_page_says_once_why_a_function_is_not_proved(write, check, functions):
    write("a.py", GLOBALS + functions["unknown"])
    check("--html", "page.html")
    assert Path("page.html").read_text(encoding="utf-8").count('"us-finding us-unknown"') == 1


@pytest.mark.parametrize(("prove", "unproved"), [("[]", "skipped"), ('["other.py"]', "failed")])
def test_the_pytest_flag_has_both_standards(pytester, prove, unproved):
    head = 'from typing import Annotated\nM, S = Annotated[float, "m"], Annotated[float, "s"]\n'
    for name, functions in (("annotated", ANNOTATED), ("other", UNANNOTATED)):
        code = "\n".join(it.replace("def f", f"def {status}") for status, it in functions.items())
        pytester.makepyfile(**{name: f"{head}{GLOBALS}{PLAIN}{code}"})
    pytester.makepyfile(script=f"{head}{GLOBALS}total = D + T")
    pytester.makepyprojecttoml(settings(f"prove = {prove}"))
    reports = pytester.inline_run("--unitsentinel").getreports("pytest_runtest_logreport")
    calls = {it.nodeid: it for it in reports if it.when == "call"}
    assert {name: it.outcome for name, it in calls.items()} == {
        "annotated.py::units[verified]": "passed",
        "annotated.py::units[conflict]": "failed",
        "annotated.py::units[underconstrained]": "failed",
        "annotated.py::units[unknown]": "failed",
        "other.py::units[verified]": "passed",
        "other.py::units[conflict]": "failed",
        "other.py::units[underconstrained]": unproved,
        "other.py::units[unknown]": unproved,
        "script.py::units[<module>]": "failed",
    }
    why = "other.py:9:16: unknown: `send(D)` is given a quantity"
    assert why in calls["other.py::units[unknown]"].longreprtext
