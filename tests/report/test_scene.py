"""What a picture shows, and what it leaves out."""

from pathlib import Path

import unitsentinel as us
from tests.solver.cases import parse
from unitsentinel.report.scene import scene_of


def scene(text):
    return scene_of(parse(text).verify())


def roles(found):
    return {value: box.role for value, box in found.boxes.items() if box.role != "plain"}


def chain(start, end):
    return "; ".join(f"v{index + 1} = identity v{index}" for index in range(start, end))


def test_a_small_graph_is_whole():
    found = scene("d: m; t: s; v = divide d t")
    assert (found.edges, found.note, roles(found)) == ([("d", "v"), ("t", "v")], None, {})
    assert found.boxes["v"][:5] == ("v", "divide", "d/t", "m/s", "")


def test_the_core_is_found_though_ids_have_slashes():
    found = scene("f/a: m; f/unit: s; x: kg; f/b = identity f/a; f/r = add f/b f/unit; y = abs f/r")
    assert roles(found) == {"f/a": "core", "f/unit": "core", "f/b": "core", "f/r": "fault"}
    assert found.core_edges == set(found.edges) - {("f/r", "y")}
    assert [found.boxes[it].unit for it in ("f/b", "x", "y")] == ["m", "kg", ""]


def test_suggestions_and_operations_without_a_rule():
    assert roles(scene("d; t: s; v = divide d t")) in ({"d": "suggested"}, {"v": "suggested"})
    assert roles(scene("d: m; v = opaque[fft] d")) == {"v": "opaque"}


def test_a_plain_number_has_a_box_only_when_it_is_to_blame():
    b = us.Builder()
    x = b.input("x", "m")
    b.output("y", 2 * x)
    assert list(scene_of(us.verify(b)).boxes) == ["x", "y"]
    b.output("y", 2 + x)
    assert roles(scene_of(us.verify(b)))["constant-1"] == "core"


def test_a_large_graph_is_cut_to_its_outputs():
    found = scene(f"v0: m; {chain(0, 2000)}")
    first, *_, last = found.boxes.values()
    assert found.note == "Showing 8 of 2,001 values, near the outputs."
    assert (first.more_above, last.name, last.more_below) == (True, "v2000", False)


def test_a_large_graph_is_cut_to_its_fault():
    found = scene(f"v0: m; t: s; {chain(0, 100)}; v101 = add v100 t; {chain(101, 200)}")
    assert found.note.endswith("near the fault.")
    assert roles(found)["v101"] == "fault"
    assert {"t", "v100", "v102"} <= set(found.boxes)
    assert list(found.boxes.values())[-1].more_below


def test_of_many_operands_those_in_the_core_are_kept():
    names = [f"x{index}" for index in range(300)]
    found = scene(f"{'; '.join(names)}; a: m; b: s; r = mean {' '.join(names)} a b")
    assert roles(found) == {"a": "core", "b": "core", "r": "fault"}
    assert len(found.boxes) < 10


def test_a_large_graph_is_cut_to_its_suggestions():
    found = scene(f"v0; {chain(0, 100)}")
    assert found.note.endswith("near those that need a unit.")
    assert list(roles(found).values()) == ["suggested"]


def test_the_picture_has_the_units_of_the_message():
    result = us.verify(f"{Path(__file__).parents[2]}/fixtures/python/braking.py:stopping_distance")
    assert result.message.endswith("to m")
    assert scene_of(result).boxes["braking"].unit == "m"
