"""GitHub's annotations, and SARIF."""

import json

import pytest

import unitsentinel as us
from tests.report import samples
from tests.report.samples import ERROR, at, finding, report
from unitsentinel.base.spans import Place
from unitsentinel.report.ci import github, sarif

FIRST_LINE = {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 2}
FULL = report(samples.conflicting(), samples.warned(), errors=(ERROR,))


def annotation(found):
    (line,) = github(report(errors=(found,)))
    return line


def logged(found):
    (result,) = sarif(report(errors=(found,)))["runs"][0]["results"]
    return result


def location(place):
    return logged(finding(place))["locations"][0]["physicalLocation"]


def test_annotations():
    assert github(FULL) == [
        "::error file=broken.py,line=1,endLine=1,title=unitsentinel (syntax)::invalid syntax",
        "::warning file=features.py,line=12,endLine=12,col=19,endColumn=22,"
        "title=unitsentinel (odd-factor)::3.5 is odd",
        "::error file=features.py,line=14,endLine=14,col=12,endColumn=22,"
        "title=unitsentinel (mismatch)::cannot subtract m/s from km/h"
        "%0A`gust`: km/h, declared on line 8%0A`wind`: m/s, declared on line 9"
        "%0Ahelp: divide `gust` by 3.6",
    ]


def test_an_annotation_is_escaped():
    line = annotation(finding(Place("a,b:c%\n\x1b.py"), message="5%\n::error::\x1b"))
    assert line.startswith("::error file=a%2Cb%3Ac%25%0A\\x1b.py,line=1,")
    assert line.endswith("::5%25\\n::error::\\x1b")


def test_an_annotation_of_several_lines_has_no_columns():
    place = at("gust", end_line=16)
    line = annotation(finding(place, (place, "m")))
    assert ",line=14,endLine=16,title" in line
    assert line.endswith("%0Afeatures.py:14:12: m")


def test_a_notebook_names_its_cell_and_gives_no_line():
    place = at("gust", path="a.ipynb", cell=3)
    found = finding(place, (place, "m"))
    assert annotation(found).startswith(
        "::error file=a.ipynb,title=unitsentinel (mismatch)::cell 3, line 14: wrong"
    )
    result = logged(found)
    assert result["message"]["text"].startswith("cell 3, line 14: wrong")
    assert result["relatedLocations"][0]["message"]["text"] == "cell 3, line 14: m"
    assert location(place)["region"] == FIRST_LINE


def test_a_log():
    log = json.loads(json.dumps(sarif(FULL)))
    (run,) = log["runs"]
    assert (log["version"], run["columnKind"]) == ("2.1.0", "unicodeCodePoints")
    rules = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert [(rules[it["ruleIndex"]], it["ruleId"], it["level"]) for it in run["results"]] == [
        ("syntax", "syntax", "error"),
        ("odd-factor", "odd-factor", "warning"),
        ("mismatch", "mismatch", "error"),
    ]


def test_a_clean_log_has_an_empty_list_of_results():
    assert sarif(report())["runs"][0]["results"] == []


def test_regions():
    region = {"startLine": 14, "startColumn": 12, "endLine": 14, "endColumn": 16}
    assert location(at("gust"))["region"] == region
    assert location(Place("a.py", 5, 0))["region"] == FIRST_LINE | {"startLine": 5, "endLine": 5}
    assert location(Place("a.onnx", 7, node="Add_1"))["region"] == FIRST_LINE


@pytest.mark.parametrize(
    ("path", "uri"),
    [("./src/a b#.py", "src/a%20b%23.py"), ("é.py", "%C3%A9.py"), ("\udcff.py", "%FF.py")],
)
def test_uris_are_encoded(path, uri):
    assert location(Place(path))["artifactLocation"] == {"uri": uri}


def test_paths_are_relative_inside_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    inside, outside = tmp_path / "here" / "a.py", tmp_path / "b.py"
    assert location(Place(str(inside)))["artifactLocation"]["uri"] == "a.py"
    assert location(Place(str(outside)))["artifactLocation"]["uri"] == outside.as_uri()


def test_paths_start_at_the_repositorys_root(write, monkeypatch):
    write("repo/.git")
    write("repo/src/a.py", "def f(d: M, t: S): return d + t")
    for folder, path in ((".", "repo"), ("repo/src", "."), ("..", "src/../src/a.py")):
        monkeypatch.chdir(folder)
        found = us.check(path)
        assert github(found)[0].startswith("::error file=src/a.py,")
        (place,) = sarif(found)["runs"][0]["results"][0]["locations"]
        assert place["physicalLocation"]["artifactLocation"] == {"uri": "src/a.py"}


def test_fingerprints_are_distinct_and_survive_moved_lines(write):
    def fingerprints(text):
        results = sarif(us.check(write("a.py", text)))["runs"][0]["results"]
        return [it["partialFingerprints"]["primaryLocationLineHash"] for it in results]

    f, g = "def f(d: M, t: S):\n  x = d + t\n  return d + t\n", "def g(d: M, t: S): return d + t\n"
    first, second, third = fingerprints(f + g)
    assert len({first, second, third}) == 3
    assert fingerprints("\n" + g + f.replace("d + t", "  d+t")) == [third, first, second]


@pytest.mark.parametrize(
    ("message", "text"), [("x[0]", "x[0]"), ("f[0](x)", "f\\[0\\](x)"), ("{0}", "{{0}}")]
)
def test_source_in_a_message_is_no_link_or_placeholder(message, text):
    assert logged(finding(Place("a.py"), message=message))["message"] == {"text": text}
