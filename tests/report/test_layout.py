"""Boxes never overlap, edges flow down, and few of them cross."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from unitsentinel.report.layout import lay_out


def drawn(names, edges):
    """Each edge is two letters."""
    return lay_out(dict.fromkeys(names, 50), [tuple(edge) for edge in edges.split()])


def crossings(layout):
    segments = []
    for (source, target), waypoints in layout.waypoints.items():
        route = [layout.centres[source], *waypoints, layout.centres[target]]
        segments += zip(range(layout.layers[source], 99), route, route[1:], strict=False)
    pairs = combinations(segments, 2)
    return sum(a[0] == b[0] and (a[1] - b[1]) * (a[2] - b[2]) < 0 for a, b in pairs)


@given(st.lists(st.integers(20, 300), min_size=1, max_size=16), st.data())
def test_any_graph_is_drawn_in_order(sizes, data):
    widths = {str(index): size for index, size in enumerate(sizes)}
    edges = [pair for pair in combinations(widths, 2) if data.draw(st.integers(0, 3)) == 3]
    layout = lay_out(widths, edges)
    for source, target in edges:
        passed = layout.layers[target] - layout.layers[source] - 1
        assert len(layout.waypoints[source, target]) == passed >= 0
    for name, width in widths.items():
        assert width / 2 - 1e-6 <= layout.centres[name] <= layout.width - width / 2 + 1e-6
    for a, b in combinations(widths, 2):
        if layout.layers[a] == layout.layers[b]:
            assert abs(layout.centres[a] - layout.centres[b]) > (widths[a] + widths[b]) / 2


def test_a_chain_is_straight():
    assert set(drawn("abc", "ab bc").centres.values()) == {25}


def test_an_input_stands_just_above_its_use():
    assert drawn("axbc", "ab bc xc").layers == {"a": 0, "x": 1, "b": 1, "c": 2}


def test_operands_read_left_to_right():
    centres = drawn("abc", "bc ac").centres
    assert centres["b"] < centres["c"] < centres["a"]


def test_crossings_that_can_go_do():
    assert crossings(drawn("abcdxyz", "ax bx cy dy az cz")) == 0
    assert crossings(drawn("abxy", "ax bx ay by")) == 1
