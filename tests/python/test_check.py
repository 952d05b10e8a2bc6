"""Files, folders, notebooks and settings."""

import json
from pathlib import Path

import pytest

import unitsentinel as us

GOOD = "def good(d: M) -> M: return 2 * d\n"
BAD = "def bad(d: M, t: S): return d + t\n"
DOUBTFUL = "def doubtful(d: M) -> M: return d * 1000\n"


def verdicts(*paths, **options):
    return {it.graph.graph_id: it.status for it in us.check(*paths, **options).results}


def notebook(*cells, language="python"):
    made = [{"cell_type": "code", "source": it.splitlines(keepends=True)} for it in cells]
    note = {"cell_type": "markdown", "source": "def not code"}
    return json.dumps({"cells": [note, *made], "metadata": {"kernelspec": {"language": language}}})


def test_a_folder_is_walked_without_what_is_installed_or_hidden(write):
    write("a/good.py", GOOD)
    for folder in ("env", ".hidden", "node_modules"):
        write(f"{folder}/bad.py", BAD)
    write("env/pyvenv.cfg")
    report = us.check(".", "a/good.py")
    assert (bool(report), report.files, len(report.results)) == (True, 1, 1)
    assert verdicts(".hidden") == {"bad": "conflict"}


def test_nothing_is_run(write):
    write("a.py", f"open('ran', 'w')\n{GOOD}")
    assert us.check()
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("def f(:\n", "a.py:3:7", "invalid Python"),
        ("x = '\0'\n", "a.py:1:1", "null bytes"),
        ('def f(d: Annotated[float, "furlongz"]): pass\n', "a.py:3:27", "furlongz"),
        ("def f(d: M | S): pass\n", "a.py:3:10", "several"),
        ('def f(d: Annotated[float, "m", "s"]): pass\n', "a.py:3:10", "several"),
        ('def f(d: Annotated[list, ["m", 3]]): pass\n', "a.py:3:26", "as a string"),
        ('def f(d: M):\n x: Annotated[float, "mm/"] = d\n', "a.py:4:22", "mm/"),
    ],
)
def test_bad_input_is_reported_and_the_rest_is_checked(write, text, place, cause):
    report = us.check(write("a.py", text), write("b.py", GOOD))
    (error,) = report.errors
    assert (str(error.place), bool(report), len(report.results)) == (place, False, 1)
    assert cause in error.message


def test_a_missing_file_is_an_error(write):
    assert "No such file" in us.check("missing.py").errors[0].message
    with pytest.raises(us.GraphError, match="takes paths"):
        us.check(len)


@pytest.mark.parametrize(
    ("start", "encoding", "newline"),
    [("", "utf-8-sig", "\r\n"), ("# coding: latin-1\n", "latin-1", "\n"), ("\f\n", "utf-8", "\r")],
)
def test_a_file_as_editors_save_it(write, start, encoding, newline):
    text = Path(write("a.py", 'def f(é: Annotated[float, "°C"], t: S): return é + t\n')).read_text(
        "utf-8"
    )
    Path("a.py").write_text(start + text, encoding=encoding, newline=newline)
    (finding,) = us.check().findings()
    assert finding.place.text[finding.place.column - 1 :] == "é + t"


def test_each_independent_conflict_is_reported_once(write):
    text = """\
        def f(d: M, t: S) -> M:
            a = d + t
            b = 2 * a + d
            c = max(d, t * t)
            return b + c
    """
    assert [it.place.line for it in us.check(write("a.py", text)).findings()] == [4, 6]


def test_a_callee_that_fails_is_an_assumption_of_its_callers(write):
    write("a.py", "def g(d: M) -> S: return d\ndef f(d: M) -> S: return g(d)\n")
    (note,) = us.verify("a.py:f").assumptions
    assert "`g` is taken at its signature, and does not itself verify" in note.message
    assert not us.check()


@pytest.mark.parametrize(
    ("helper", "line"),
    [
        ("src/pkg/convert.py", "from pkg.convert import si"),
        ("src/pkg/__init__.py", "import pkg as p; si = p.si"),
        ("app/convert.py", "from convert import *"),
        ("app/convert.py", "from . import convert; si = convert.si"),
        ("lib/deep/convert.py", "import deep.convert; si = deep.convert.si"),
    ],
)
def test_imports_are_followed(write, helper, line):
    write("pyproject.toml", '[tool.unitsentinel]\nimport-roots = ["lib"]')
    write("lib/README")
    write(helper, "def si(v): return v / 3.6\n")
    write("app/main.py", f"{line}\ndef f(v: Kph, t: S) -> M: return si(v) * t\n")
    assert verdicts("app/main.py") == {"f": "verified"}


def test_settings(write):
    table = 'strict = true\npaths = ["src"]\nexclude = ["old", "src/*_v1.py"]\n'
    write("pyproject.toml", f'[tool.unitsentinel]\n{table}units = {{pace = "0.75 m"}}')
    write("src/a.py", DOUBTFUL + 'def own(d: Annotated[float, "pace"]) -> M: return d * 0.75\n')
    for name in ("other.py", "src/old/a.py", "src/b_v1.py"):
        write(name, BAD)
    assert verdicts() == {"doubtful": "verified", "own": "verified"}
    assert verdicts("src/old/a.py") == {}
    assert not us.check()
    assert us.check(strict=False)


@pytest.mark.parametrize(
    ("line", "cause"),
    [("stirct = true", "no setting 'stirct'"), ('exclude = "old"', "a list of strings")],
)
def test_a_wrong_setting_is_refused(write, line, cause):
    write("pyproject.toml", f"[tool.unitsentinel]\n{line}")
    with pytest.raises(us.UnitSentinelError, match=cause):
        us.check()


def test_a_notebook(write):
    cells = [
        "%matplotlib inline\n!ls\nfiles = !ls\nlen?\nfrom typing import Annotated",
        "%%bash\necho $(",
        'M = Annotated[float, "m"]\nS = Annotated[float, "s"]',
        "def broken(:",
        f"%%time\n{BAD}{GOOD}",
    ]
    write("a.ipynb", notebook(*cells))
    write("r.ipynb", notebook("x <- function(a) { a }", language="R"))
    found = [(it.level, str(it.place)) for it in us.check().findings()]
    assert found == [("error", "a.ipynb:cell 5:1:12"), ("conflict", "a.ipynb:cell 6:2:29")]
    assert us.verify("a.ipynb:good")


@pytest.mark.parametrize("text", ["", "[]", '{"worksheets": []}', '{"cells": [1]}'])
def test_a_damaged_notebook(write, text):
    assert us.check(write("a.ipynb", text)).errors[0].message.startswith("cannot read: ")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a.py", "name a function, as in `a.py:good`"),
        ("a.py:god", "no function 'god'; did you mean 'good'"),
        ("a.py:method", "did you mean 'A.method'"),
        ("a.py:A.method", "declares no unit"),
        ("b.py:f", "No such file"),
    ],
)
def test_a_function_that_cannot_be_found(write, source, cause):
    write("a.py", f"{GOOD}class A:\n def method(self, x): return x\n")
    with pytest.raises(us.GraphError, match=cause):
        us.verify(source)


def test_a_certificate_outlives_comments_but_not_a_changed_number(write):
    text = "def f(v: Kph, t: S) -> M: return 2 * v / 3.6 * t\n"
    certificate = us.certify(us.verify(write("a.py", text) + ":f"))
    assert us.replay(certificate, write("moved/b.py", f"# A note.\n{text}") + ":f")
    assert us.replay(certificate, "a.py:f", limits=us.Limits(max_work=1)).status == "unknown"
    assert us.replay(certificate, write("a.py", text.replace("2", "3")) + ":f").reason == "graph"
