"""Holds every library rule to the real library."""

import pytest

from tests.python.library.families import FAMILIES, Family, stubbed
from tests.python.library.scaling import examine
from tests.python.library.test_conversions import CONVERTING
from tests.python.library.waits import WAITS
from unitsentinel.frontends.python.library import (
    labelled,
    numeric_rules,
    polars_frames,
    polars_series,
    structural_rules,
    xarray_reductions,
)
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
    "they read a clock, or take a fixed unit of time": """
        .timestamp datetime.datetime.fromtimestamp
        datetime.datetime.now datetime.datetime.utcfromtimestamp datetime.datetime.utcnow
        datetime.timedelta pandas.Timedelta pandas.Timestamp pandas.Timestamp.now
        pandas.to_datetime pandas.to_timedelta signal.getitimer socket.getdefaulttimeout
        time.clock_gettime time.clock_gettime_ns time.gmtime time.localtime time.monotonic
        time.monotonic_ns time.perf_counter time.perf_counter_ns time.process_time
        time.process_time_ns time.thread_time time.thread_time_ns time.time time.time_ns
        timeit.default_timer timeit.repeat timeit.timeit
    """,
    "they need an event loop, a socket or another process": """
        asyncio.AbstractEventLoop().call_soon asyncio.AbstractEventLoop().call_soon_threadsafe
        asyncio.AbstractEventLoop().run_in_executor asyncio.AbstractEventLoop().run_until_complete
        asyncio.gather asyncio.get_event_loop asyncio.get_running_loop asyncio.new_event_loop
        asyncio.run asyncio.shield multiprocessing.JoinableQueue multiprocessing.Pool().apply
        multiprocessing.Pool().apply_async multiprocessing.Pool().imap
        multiprocessing.Pool().imap_unordered multiprocessing.Pool().map
        multiprocessing.Pool().map_async multiprocessing.Pool().starmap
        multiprocessing.Pool().starmap_async multiprocessing.Process multiprocessing.Process().start
        multiprocessing.Queue requests.session socket.create_server
    """,
    "they need a class or a coroutine, which a form cannot define": """
        .train asyncio.to_thread attrs.asdict attrs.evolve builtins.object.__new__
        builtins.object.__setattr__ builtins.super builtins.vars dataclasses.asdict
        dataclasses.astuple dataclasses.fields dataclasses.replace
    """,
    "they need a device, a package or a version that the tests do without": """
        .cuda sumprod tqdm.auto.tqdm tqdm.tqdm trapz
    """,
    "other names lead to them": """
        <attribute> <caller> <curve> <grad> <item> <method> <starred> <surface> <value_and_grad>
        <unchanged> numpy.random.integers
    """,
}


def _is_method_in(forms, name):
    """Return whether it is a method of a thread, a pool or a scheduler that a form calls."""
    homes = ("threading.", "concurrent.", "multiprocessing.pool.", "sched.")
    return name.startswith(homes) and "()." in name and f"e.{name.rpartition('.')[2]}(" in forms


def test_every_rule_has_a_case():
    tested = {name for it in FAMILIES for name in it.names}
    ruled = {
        *numeric_rules.RULES,
        *structural_rules.STRUCTURAL,
        *structural_rules.CONTAINER_METHODS,
    }
    ruled |= {name for module in stub_files() for name in stubbed(module)}
    tested |= {it.name for it in WAITS} | set(CONVERTING)
    forms = " ".join(form for it in FAMILIES for form in it.forms)
    untested = ruled - tested - {it for it in ruled if _is_method_in(forms, it)}
    assert untested == {name for it in WITHOUT_CASES.values() for name in it.split()}
    methods = (name for it in numeric_rules.OBJECT_METHODS.values() for name in it)
    assert [it for it in methods if f"){it}(" not in forms] == []


@pytest.mark.parametrize(
    ("library", "tables"),
    [
        ("polars", (polars_series.METHODS, polars_frames.METHODS, polars_frames.GROUP_METHODS)),
        ("xarray", (labelled.XARRAY_METHODS, xarray_reductions.GROUP_METHODS)),
    ],
)
def test_every_rule_for_a_labelled_library_has_a_case(library, tables):
    ruled = {name for it in tables for name in it}
    ruled |= {it for it in labelled.FUNCTIONS if it.startswith(library)}
    tested = {name for it in FAMILIES if it.file == library for name in it.names}
    # These need pyarrow, dask or bottleneck.
    assert ruled - tested - set(CONVERTING) <= {".to_pandas", ".chunk", ".ffill", ".bfill"}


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
    monkeypatch.setitem(numeric_rules.RULES, name, numeric_rules.RULES[other])
    trials = examine(Family("", (), (f"numpy.{name}",), (form,)), tmp_path / "cases.py")
    assert any(fault in text for it in trials for text in it.faults)
