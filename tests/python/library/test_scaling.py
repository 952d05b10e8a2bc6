"""Holds every library rule to the real library."""

import pytest

from tests.python.library.families import FAMILIES, Family, stubbed
from tests.python.library.scaling import examine
from unitsentinel.frontends.python.library import table
from unitsentinel.frontends.python.modules.shipped import stub_files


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


WITHOUT_CASES = {
    "they read or wait for a clock, or take a fixed unit of time": """
        .timestamp .total_seconds asyncio.sleep datetime.datetime.fromtimestamp
        datetime.datetime.now datetime.datetime.utcfromtimestamp datetime.datetime.utcnow
        datetime.timedelta numpy.timedelta64 pandas.Timedelta pandas.Timestamp pandas.Timestamp.now
        pandas.to_datetime pandas.to_timedelta time.gmtime time.localtime time.monotonic
        time.monotonic_ns time.perf_counter time.perf_counter_ns time.process_time time.sleep
        time.time time.time_ns
    """,
    "they take quantity objects, which no kind of input is": """
        .decompose .ito .m_as .to_base_units .to_value astropy.units.Quantity astropy.units.Unit
        pint.Quantity pint.Unit pint.UnitRegistry pint.get_application_registry pint.registry
        pint.registry.Quantity pint.registry.Unit
    """,
    "they need a class or a coroutine, which a form cannot define": """
        .train asyncio.to_thread attrs.asdict attrs.evolve builtins.object.__new__
        builtins.object.__setattr__ builtins.super builtins.vars dataclasses.asdict
        dataclasses.astuple dataclasses.replace
    """,
    "they need a device, a package or a version that the tests do without": """
        .cuda sumprod tqdm.auto.tqdm tqdm.tqdm trapz
    """,
    "other names lead to them": """
        <attribute> <curve> <item> <method> <surface> numpy.random.integers
    """,
}


def test_every_rule_has_a_case():
    tested = {name for it in FAMILIES for name in it.names}
    ruled = {*table.RULES, *table.STRUCTURAL, *table.CONTAINER_METHODS}
    ruled |= {name for module in stub_files() for name in stubbed(module)}
    assert ruled - tested == {name for it in WITHOUT_CASES.values() for name in it.split()}
    forms = " ".join(form for it in FAMILIES for form in it.forms)
    methods = (name for it in table.OBJECT_METHODS.values() for name in it)
    assert [it for it in methods if f"){it}(" not in forms] == []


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
