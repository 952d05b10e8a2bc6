import subprocess
import sys
import textwrap

import pytest

from unitsentinel.cli import main

MODEL = """
    from typing import Annotated
    Kph, Mps = Annotated[float, "km/h"], Annotated[float, "m/s"]
    def good(v: Kph) -> Mps:
        si = v / 3.6
        return si
    def bad(gust: Kph, wind: Mps): return gust - wind
    def doubtful(v: Mps) -> Mps: return v / 1000
    def mislabelled(v: Mps) -> Annotated[float, "kg"]: return v * v
    def capped(v: Kph) -> Mps: return min(v / 3.6, 50)
    def plain(v): return v
"""


@pytest.fixture
def run(pytester):
    pytester.makepyfile(model=MODEL)

    def run(body, *options):
        lines = "".join(
            f"def test_{at}(unit_contracts): unit_contracts.{it}\n" for at, it in enumerate(body)
        )
        pytester.makepyfile(test_it=f"from model import *\n{lines}")
        return pytester.runpytest("-W", "default", *options)

    return run


def test_assertions_that_hold(run):
    body = [
        "assert_verified(good)",
        "assert_verified('model.py:doubtful')",
        "assert_conflict(bad, match='m/s from km/h')",
        "assert_unit(good, 'si', 'meter/second')",
        "assert_unit(good, 'return', 'm/s')",
        "assert_compatible(good, good)",
        "assert_compatible(good, capped, scope='normalizations', accept=['gone-0'])",
        "assert_compatible(good, good, accept=['gone-0'])",
        "assert_drift(good, doubtful, 'scale-drift')",
        "assert_repair(mislabelled, 'return', 'm^2/s^2')",
    ]
    run(body).assert_outcomes(passed=10, warnings=2)


@pytest.mark.parametrize(
    ("call", "line"),
    [
        ("assert_verified(bad)", "*help: divide `gust` by 3.6"),
        ("assert_verified(doubtful, strict=True)", "*looks like a conversion*"),
        ("assert_verified(plain)", "*declares no unit*"),
        ("assert_verified('no.json')", "*no.json: cannot read*"),
        ("assert_conflict(good)", "*expected a conflict*"),
        ("assert_conflict(bad, match='kg')", "*expected 'kg' in*"),
        ("assert_unit(good, 'si', 'km/h')", "*`si` is m/s, not km/h*"),
        ("assert_unit(good, 'speed', 'm/s')", "*no value 'speed' among v, si, return*"),
        ("assert_compatible(good, doubtful)", "*scale-drift: `v`: training has km/h*"),
        ("assert_compatible(good, capped)", "*computation-drift: `return`: training has*"),
        (
            "assert_compatible(good, good, accept=['gone-0'], strict=True)",
            "*warning: `gone-0` is accepted, but*",
        ),
        ("assert_drift(good, good)", "*expected drift, but found*"),
        ("assert_repair(bad, 'gust', 'm/s')", "*any one of 2 annotations*"),
        ("assert_certificate(good, 'c.json')", "*--unitsentinel-update writes it*"),
    ],
)
def test_a_failure_shows_the_message(run, call, line):
    result = run([call])
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([line])
    result.stdout.no_fnmatch_line("*assertions.py*")


def test_a_stored_certificate(run, pytester):
    body = ["assert_certificate('model.py:good', 'proofs/good.json')"]
    run(body, "--unitsentinel-update").assert_outcomes(passed=1)
    run(body).assert_outcomes(passed=1)
    pytester.makepyfile(model=MODEL.replace("return si", "return 2 * si"))
    run(body).stdout.fnmatch_lines(["*mismatch: model.py:good, or something that it uses*"])
    run(body, "--unitsentinel-update").assert_outcomes(passed=1)
    other = pytester.makefile(".txt", notes="mine")
    run(["assert_certificate(good, 'notes.txt')"], "--unitsentinel-update").assert_outcomes(
        failed=1
    )
    assert other.read_text() == "mine"


def test_the_flag_makes_a_test_of_each_annotated_function(run, pytester):
    pytester.makepyfile(broken="def f(", never_imported="raise SystemExit")
    result = run(["assert_verified(good)"], "--unitsentinel", "-v")
    result.assert_outcomes(passed=4, failed=3, warnings=1)
    result.stdout.fnmatch_lines(["model.py::units?bad? FAILED*", "*^^^^   ^^^^ m/s, declared on*"])
    pytester.makepyprojecttoml('[tool.unitsentinel]\nstrict = true\nexclude = ["broken.py"]')
    run([], "--unitsentinel", "-m", "unitsentinel").assert_outcomes(passed=2, failed=3)
    pytester.makepyprojecttoml("[tool.unitsentinel]\nstrict = 1")
    run([], "--unitsentinel").stdout.fnmatch_lines(["*must be true or false"])


def test_an_unrelated_run_loads_next_to_nothing():
    code = "import sys, unitsentinel.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {it for it in loaded if it.startswith(("unitsentinel.", "sympy", "typer"))}
    assert ours == {"unitsentinel.base", "unitsentinel.base.exports", "unitsentinel.pytest_plugin"}


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["pkg"],
        ["pkg/inner"],
        ["pkg/inner/model.py", "pkg/__init__.py"],
        ["pkg/inner/model.py::units[good]", "pkg/inner/model.py::units[bad]"],
    ],
)
def test_the_flag_imports_nothing(pytester, arguments):
    trap = "open('imported', 'w').close()\nraise RuntimeError\n"
    files = {"pkg/__init__": trap, "pkg/inner/__init__": trap}
    pytester.makepyfile(**files, **{"pkg/inner/model": textwrap.dedent(MODEL) + trap})
    result = pytester.runpytest("--unitsentinel", "-k", "good or bad", "-v", *arguments)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["pkg/inner/model.py::units?good? PASSED*"])
    assert not (pytester.path / "imported").exists()


@pytest.mark.parametrize(
    ("name", "text"), [("checks", "def test_it(): pass"), ("test_all", "from checks import *")]
)
def test_the_flag_still_runs_the_tests_of_a_named_file(pytester, name, text):
    pytester.makepyfile(**{"checks": "def test_it(): pass", name: text})
    pytester.runpytest("--unitsentinel", f"{name}.py").assert_outcomes(passed=1)


def test_the_flag_follows_the_baseline_and_directives(run, pytester):
    assert main(["baseline"]) == 0
    run([], "--unitsentinel").assert_outcomes(passed=3, xfailed=2, warnings=0)
    lost = MODEL.replace("good(v: Kph) -> Mps", "good(v)").replace("def plain", "# unitsentinel: x")
    pytester.makepyfile(model=lost)
    result = run([], "--unitsentinel")
    result.assert_outcomes(passed=3, failed=1, xfailed=2, warnings=1)
    result.stdout.fnmatch_lines(["*`good` is verified in the baseline, and now has no units*"])


def test_a_bad_annotation_in_a_file_that_is_not_collected_fails_its_caller(pytester):
    pytester.makepyfile(
        lib='from typing import Annotated\ndef f(v: Annotated[float, "m/"]): return v',
        app='import lib, typing\ndef g(v: typing.Annotated[float, "m"]): return lib.f(v)',
    )
    pytester.runpytest("--unitsentinel", "--ignore=lib.py").assert_outcomes(failed=1)
    pytester.runpytest("--unitsentinel", "app.py").assert_outcomes(failed=1)
