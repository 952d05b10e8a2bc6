"""Holds every library rule to the real library."""

import pytest

from tests.python.library.families import FAMILIES, Family
from tests.python.library.scaling import examine
from unitsentinel.frontends.python.library import table


@pytest.mark.parametrize("family", FAMILIES, ids=lambda it: f"{it.file}-{it.names[0]}")
def test_the_library_scales_as_the_rule_says(family, tmp_path):
    for package in family.needs:
        pytest.importorskip(package)
    trials = examine(family, tmp_path / "cases.py")
    faults = [it.faults[0] for it in trials if it.faults]
    verified = {it.case.name for it in trials if it.is_verified}
    faults += [f"no case of {it} runs and verifies" for it in family.names if it not in verified]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


def test_every_rule_has_a_case():
    tested = {name for it in FAMILIES for name in it.names}
    ruled = {*table.RULES, *table.STRUCTURAL, *table.CONTAINER_METHODS}
    assert sorted(it for it in ruled - tested if not it.startswith("<")) == []


@pytest.mark.parametrize(
    ("name", "other", "form", "fault"),
    [
        ("sqrt", "abs", "f(x)", "is no m, going by a change to m"),
        ("std", "mean", "f(x)", "going by a change to degC"),
        ("abs", "exp", "f(x)", "the result scales"),
        ("asarray", "array", "f(x)", "is a view"),
    ],
)
def test_a_wrong_rule_is_caught(name, other, form, fault, monkeypatch, tmp_path):
    monkeypatch.setitem(table.RULES, name, table.RULES[other])
    trials = examine(Family("", (), (f"numpy.{name}",), (form,)), tmp_path / "cases.py")
    assert any(fault in text for it in trials for text in it.faults)
