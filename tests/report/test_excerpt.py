"""Carets stand under what they mark, whatever the line holds."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.report.samples import CONFLICT, ERROR, at, finding
from unitsentinel.base.spans import Place
from unitsentinel.report.terminal import render_finding


def shown(*arguments):
    """The lines under the heading, without their gutter."""
    return [line[8:] for line in render_finding(finding(*arguments)).splitlines()[1:]]


def test_the_whole_message():
    assert render_finding(CONFLICT).splitlines() == [
        "features.py:14:12: conflict: cannot subtract m/s from km/h [mismatch]",
        "   14 |     return gust - wind",
        "      |            ^^^^   ^^^^ m/s, declared on line 9",
        "      |            km/h, declared on line 8",
        "  help: divide `gust` by 3.6",
    ]


def test_no_source_no_excerpt():
    assert render_finding(ERROR) == "broken.py:1:1: error: invalid syntax"


@pytest.mark.parametrize("marks", [(), ((Place("other.py"), "m"),)])
def test_without_marks_to_show_the_place_is_underlined(marks):
    assert shown(at("gust - wind"), *marks)[1:] == ["           ^^^^^^^^^^^"]


def test_labels_hang_from_their_marks():
    marks = [(at(name, "a + b + c + d"), label) for name, label in zip("abcd", "xy z", strict=True)]
    marks[2] = (marks[2][0], "")
    assert shown(marks[0][0], *marks)[1:] == ["^   ^   ^   ^ z", "|   y", "x"]


def test_overlapping_marks_get_a_row_each():
    whole, part = at("a * b", "a * b"), at("b", "a * b")
    assert shown(whole, (whole, "J"), (part, "m"), (part, "m"))[1:] == ["    ^ m", "^^^^^ J"]


def test_marks_on_other_lines_and_in_other_files():
    marks = (
        (at("v", "def f(v):", 3, "a.py"), "m/s"),
        (at("x", "x = 1", 1, cell=2), "kg"),
        (at("y", "y = 2", 100_000), "s"),
    )
    assert render_finding(finding(at("gust"), *marks)).splitlines()[1:] == [
        "     14 |     return gust - wind",
        "        |            ^^^^",
        " 100000 | y = 2",
        "        | ^ s",
        "      --> a.py:3:7",
        "      3 | def f(v):",
        "        |       ^ m/s",
        "      --> features.py:cell 2:1:1",
        "      1 | x = 1",
        "        | ^ kg",
    ]


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (at("f(", "y = f(a,  ", end_line=16, end_column=2), ["y = f(a,", "    ^^^^"]),
        (at("x", "\ty\t= x"), ["    y    = x", "           ^"]),
        (at("速度", "風 = 速度"), ["風 = 速度", "     ^^^^"]),
        (at("x", "e\u0301 = x"), ["e\u0301 = x", "    ^"]),
        (at("x", "'\x1b' + x"), ["'\\x1b' + x", "         ^"]),
        (Place("a.py", 1, 9, 1, 1, "f(x"), ["f(x", "   ^"]),
    ],
)
def test_carets_line_up(place, expected):
    assert shown(place) == expected


def test_a_long_line_is_clipped_around_its_marks():
    text = f"{'a + ' * 500}gust{' + b' * 500} - wind{' + c' * 500}"
    marks = (at("gust", text), "km/h"), (at("wind", text), "m/s")
    source, carets, _ = shown(marks[0][0], *marks)
    assert len(source) <= 100
    assert source.count("…") == 3
    assert "".join(it for it, under in zip(source, carets, strict=False) if under == "^") == (
        "gustwind"
    )


def test_a_line_that_fits_is_whole():
    text = "x" + " + a" * 24
    assert shown(at("x", text))[0] == text


@given(st.text(max_size=300), st.lists(st.tuples(st.integers(0, 320), st.integers(0, 320))))
def test_any_text_stays_text(text, spans):
    marks = [(Place(text, 1, start, 1, end, text), text) for start, end in spans]
    found = finding(Place(text, text=text), *marks, message=text, hint=text)
    assert all(line.isprintable() for line in render_finding(found).split("\n"))
