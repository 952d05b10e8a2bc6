"""HTML that is well formed, self-contained, and shows users' text as text."""

import re
from xml.etree import ElementTree

import attrs
import pytest

import unitsentinel as us
from tests.report import samples
from tests.report.samples import CONFLICT, ERROR, TRUST, WARNING, at, finding, report
from tests.solver.cases import parse
from unitsentinel.report.html import fragment, page
from unitsentinel.report.style import STYLE

MARKUP = "<script>\"'&{0}`<img src=x>`"
GRAPHS = {
    "verified": "a: m; b = power[2] a; c = multiply a b; d = divide c a",
    "conflict": "a: m; b: s; c = add a b",
    "underconstrained": "a; b = abs a",
    "unknown": "a: m; b = opaque[fft] a",
}


def tree(subject):
    return ElementTree.fromstring(subject._repr_html_())


def words(subject, path="."):
    root = tree(subject)
    root.remove(root.find("style"))
    return ["".join(it.itertext()) for it in root.iterfind(path)]


def drawn(subject):
    return words(subject, ".//{*}text")


@pytest.mark.parametrize("status", GRAPHS)
def test_each_verdict_is_named_and_drawn(status):
    result = parse(GRAPHS[status]).verify()
    assert words(result, ".//b")[0][2:] == status
    assert result.message.replace("`", "") in words(result)[0]
    assert len(tree(result).findall(".//{*}rect")) == len(result.graph.values)


def test_highlights_differ_in_more_than_colour():
    looks = {
        group.get("class"): (box.get("stroke-width"), box.get("stroke-dasharray"))
        for text in GRAPHS.values()
        for group in tree(parse(text).verify()).iterfind(".//{*}g")
        for box in group.iterfind("{*}rect")
    }
    assert len(set(looks.values())) == len(looks) == 5


def test_the_table_has_the_named_values():
    assert words(samples.verified(), ".//td") == ["gust", "m/s", "wind", "m/s", "excess", "m/s"]


def test_a_wrong_result_shows_both_units():
    result = parse("f: kN; v: m/s; r = multiply f v: W").verify()
    assert drawn(result)[-2:] == ["r = f*v", "✗ kW, declared W"]
    assert words(result, ".//li") == [it.replace("`", "") for it in result.explanation.values()]
    assert "help: declare r as kW" in words(result)[0]


def test_long_names_are_whole_in_the_tooltip():
    name = "a" * 50 + "z"
    result = parse(f"{name}: m; r = negate {name}").verify()
    assert drawn(result)[::2] == [f"{'a' * 15}…{'a' * 13}z", "r = negate(…)"]
    assert words(result, ".//{*}title") == [f"{name}: m", f"r = -{name}: m"]


def test_findings_have_their_source():
    result = samples.conflicting(core_minimal=False)
    assert words(result, ".//pre")[0].splitlines() == repr(result).splitlines()[1:4]
    assert words(result)[0].count(CONFLICT.message) == 1
    assert "the budget ran out" in words(result)[0]


def test_notes_are_shown_once():
    (text,) = words(samples.warned(assumptions=(TRUST,)))
    assert text.count(WARNING.message) == text.count("wind is taken to be m/s") == 1


def test_a_large_result_makes_a_small_page():
    links = "; ".join(f"v{index + 1} = identity v{index}" for index in range(3000))
    result = parse(f"v0: m; {links}; end = abs v3000: s").verify()
    assert len(page(result)) < 50_000
    assert "of 3,002 values, near the fault" in words(result, ".//figcaption")[0]
    assert "… and 2,802 more" in words(result, ".//td")


def test_a_report_lists_failures_first_and_draws_only_so_many():
    subject = report(*[samples.verified()] * 60, samples.conflicting(), errors=(ERROR,))
    summaries = words(subject, ".//summary")
    assert (len(summaries), summaries[0]) == (61, "✗ conflict excess at features.py:7:1")
    assert len(tree(subject).findall(".//{*}svg")) == 50
    assert words(subject, "p") == [repr(subject).splitlines()[-1]]


def test_an_empty_report_says_how_to_start():
    assert 'speed: Annotated[float, "km/h"]' in words(report(), ".//code")


def test_users_text_is_never_markup():
    b = us.Builder(MARKUP)
    term = b.apply("function", b.input(MARKUP, "m"), name="<img>")
    b.output(f"{MARKUP}2", term)
    graph = us.verify(b)
    text = f"{MARKUP}\x1b\u202e\udcff"
    place, note = at("script", text, path=text), samples.note(text, text, text)
    found = finding(place, (place, text), code=text, message=text, hint=text)
    notes = {"assumptions": (note,), "warnings": (samples.note(text, text, MARKUP),)}
    function = attrs.evolve(graph, place=place, findings=(found,), **notes)
    for subject in (graph, function, report(function)):
        assert MARKUP in words(subject, ".//{*}title")[0]
        assert not re.search("<script|<img|[\x1b\u202e\udcff]", page(subject))


@pytest.mark.parametrize("subject", [samples.conflicting(), report(samples.verified())])
def test_a_page_is_whole_and_needs_nothing(subject):
    document = page(subject)
    assert document.startswith("<!doctype html>")
    assert fragment(subject) in document
    assert not re.search(r"<script|<link|src=|href=|url\(|@import| id=", document)


def test_every_style_is_scoped():
    selectors = re.findall(r"([^{}]+)\{", re.sub(r"\([^()]*\)", "", STYLE))
    assert all(it.strip().startswith(".us-report") for it in ",".join(selectors).split(","))
