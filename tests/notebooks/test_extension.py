"""`%load_ext unitsentinel` in a real kernel."""

import re
from pathlib import Path

import nbformat
import pytest

import unitsentinel as us

DOCS = Path(__file__).parents[2] / "docs"
TRIP = """\
import pandas as pd
pd.DataFrame({"time [s]": [1, 2], "speed [km/h]": [3, 4]}).to_csv("trip.csv", index=False)
trip = pd.read_csv("trip.csv")
"""
WEATHER = """\
import xarray as xr
def load():
    units = {"t": "K", "p": "hPa", "u": "m s-1"}
    made = {name: ("x", [1.0, 2.0], {"units": it}) for name, it in units.items()}
    return xr.Dataset(made)
ds = load()
"""


def test_a_finding_is_under_its_cell_with_its_picture_folded_away(kernel):
    assert kernel.run("x = kph * t") == ""
    assert kernel.run("x + d").startswith("77.0\nIn[3]:1:1: conflict: cannot add")
    page = kernel.outputs[-1].data["text/html"]
    assert re.search(r"<details(?! open)[^>]*>.*<svg", page, re.DOTALL)


def test_running_a_conversion_again(kernel):
    assert kernel.codes("v = kph") == kernel.codes("v = v / 3.6") == []
    assert kernel.codes("v = v / 3.6") == kernel.codes("v = v / 3.6") == ["converted-twice"]
    assert kernel.codes("v = kph") == kernel.codes("v = v / 3.6") == []


@pytest.mark.parametrize("cell", ['trip["v"] = trip["v"] / 3.6', 'trip["v"] /= 3.6'])
def test_converting_a_column_again_beside_code_with_no_rule(kernel, cell):
    kernel.run(f'{TRIP}trip["v"] = trip["speed [km/h]"]\nimport zlib')
    cell += '\nother = zlib.crc32(trip["v"].to_numpy().tobytes()) + d'
    assert [kernel.codes(cell), kernel.codes(cell)] == [[], ["converted-twice"]]


def test_an_old_conflict_is_not_repeated_and_hides_no_other(kernel):
    assert kernel.codes("bad = kph + d\ngood = kph / 3.6") == ["dimension"]
    assert kernel.codes("worse = bad * 2 + t") == []
    assert kernel.codes("x = bad + d\ny = good + kph\nz = d + t") == ["scale", "dimension"]
    assert kernel.codes("bad = kph + d") == ["dimension"]
    assert "conflict at In[5]:1:7" in kernel.units("bad")["bad"]


def test_a_later_cell_settles_how_a_literal_is_read(kernel):
    assert kernel.codes("x = d * 1e6") == kernel.codes('y: A[float, "um"] = x') == []


@pytest.mark.parametrize(
    ("conversion", "use", "code"),
    [
        ("x = d / 1000", "x + d", "scale"),
        ("k = 280.0  # kelvin\nx = k - 273.15", "x > k", "offset"),
    ],
)
def test_the_cell_that_forgets_an_earlier_conversion_is_at_fault(kernel, conversion, use, code):
    assert [kernel.codes(conversion), kernel.codes(use)] == [[], [code]]


def test_units_survive_a_long_history(kernel):
    kernel.run(TRIP)
    kernel.run("trip = trip.set_index('time [s]')\nx = d")
    for _ in range(15):
        assert kernel.codes("x = x + 2 * d\ntrip = trip.dropna().copy()") == []
    assert kernel.codes("x + t") == kernel.codes("trip.index + d") == ["dimension"]


def test_a_cell_that_raises_leaves_what_it_had_done(kernel):
    assert kernel.codes("\n\nx = d\ny = d\ny = t / 0\nx = t\nd + t") == []
    assert kernel.units("x y") == {"x": "m", "y": "m"}
    kernel.run("for i in (1, 0):\n    x = t / i\n    y = t")
    assert all("did not finish" in it for it in kernel.units("x y").values())
    assert kernel.run("d = (") == "SyntaxError"
    assert kernel.units("d") == {"d": "m"}


@pytest.mark.parametrize("magic", ["%%time", "%%capture"])
def test_a_cell_that_raises_under_a_magic(kernel, magic):
    kernel.run("x = d")
    kernel.run(f"{magic}\nx = t\n1 / 0\nx = kph")
    assert kernel.units("x")["x"].partition(":")[0] in ("s", "unknown")


@pytest.mark.parametrize(
    "change",
    [
        "exec('d = 7.0')",
        "globals()['d'] = 7.0",
        "exec('for _ in range(6): d = d * 2')",
        "del d\nexec('d = 7.0')",
        "%run script.py",
        "%reset -f\nfrom typing import Annotated as A\nt: A[float, 's'] = 1\nexec('d = 7.0')",
    ],
)
def test_a_variable_that_changes_out_of_sight_is_unknown(kernel, tmp_path, change):
    (tmp_path / "script.py").write_text("d = 7.0")
    kernel.run(change)
    assert kernel.codes("d + t") == []
    units = kernel.units("d t")
    assert (units["d"].partition(":")[0], units["t"]) == ("unknown", "s")


def test_a_change_between_cells(kernel):
    kernel.run("import threading\ndef slide():\n    global d\n    d = 9.0")
    kernel.run("timer = threading.Timer(0, slide)")
    kernel._client.kc.execute("timer.start(); timer.join()", silent=True)
    assert kernel.units("d")["d"].startswith("unknown")


def test_a_function_means_its_latest_definition(kernel):
    kernel.run("def ahead(x): return x + d")
    assert kernel.codes("ahead(t)") == kernel.codes("ahead(t)") == ["dimension"]
    assert kernel.codes("def ahead(x): return x + t") == kernel.codes("ahead(t)") == []


def test_a_function_is_checked_where_it_is_defined_and_only_there(kernel):
    assert kernel.codes('def f(x: A[float, "s"]) -> A[float, "m"]: return kph * x') == ["scale"]
    assert kernel.codes("f(t) + d") == []


def test_a_function_that_converts_its_argument_in_place(kernel):
    kernel.run(
        'def to_mps(v: A[np.ndarray, "km/h"]) -> A[np.ndarray, "m/s"]:\n'
        "    v /= 3.6\n    return v\n"
        "speeds = np.ones(3) * kph\nsame = speeds\nto_mps(speeds);"
    )
    assert kernel.units("same") == {"same": "m/s"}


def test_an_imported_file_is_read_again_once_it_changes(kernel, tmp_path):
    text = "from typing import Annotated\ndef wait(x: Annotated[float, {!r}]) -> None: pass\n"
    kernel.run("import json")
    (tmp_path / "waiting.py").write_text(text.format("ms"))
    assert kernel.codes("%run waiting.py\nwait(t)") == ["scale"]
    (tmp_path / "waiting.py").write_text(text.format("s"))
    assert kernel.codes("%run waiting.py\nwait(t)") == []


def test_cells_from_before_it_was_loaded_and_while_it_was_not(plain):
    plain.run("d = 5.0  # m\nt = 2.0  # s\nd + t")
    plain.run("x = d\n1 / 0\nx = t")
    assert plain.codes("%load_ext unitsentinel") == []
    assert plain.codes("x + t") == ["dimension"]
    plain.run("%unload_ext unitsentinel")
    assert plain.run("x = t\nd + t") == "7.0"
    assert "not found" in plain.run("%units")
    plain.run("%load_ext unitsentinel")
    plain.run("%reload_ext unitsentinel")
    assert plain.codes("x + d") == ["dimension"]


def test_names_warn_and_comments_silence(kernel):
    kernel.run("span_km = 3.0")
    assert kernel.codes("span_metres = span_km") == ["misleading-name"]
    assert kernel.codes("d + t  # unitsentinel: ignore[dimension]") == []
    assert "cannot read the unit 'kmm'" in kernel.run('x: A[float, "kmm"] = 3')


def test_the_list_of_variables(kernel):
    kernel.run(f"{TRIP}n = 3\nv = kph / 3.6\nname = 'x'")
    assert kernel.units() == {
        "kph": "km/h",
        "t": "s",
        "d": "m",
        "trip['time [s]']": "s",
        "trip['speed [km/h]']": "km/h",
        "n": "none: a bare number",
        "v": "m/s",
    }
    assert "no variable `nope`" in kernel.run("%units nope")
    kernel.run("rows = {'<b>': d}\n")
    kernel.run("%units rows")
    assert "<b>" not in kernel.outputs[0].data["text/html"]


def test_the_units_attribute_of_xarray(kernel):
    assert kernel.codes(f"{WEATHER}both = ds.t + ds['p']") == ["dimension"]
    assert kernel.codes("wind = ds.u.isel(x=0)") == []
    assert kernel.codes("wind + kph") == ["scale"]
    assert kernel.codes("fast = wind * 3.6\nfast.attrs['units'] = 'km/h'") == []
    assert kernel.codes("slow = wind * 1\nslow.attrs['units'] = 'km/h'") == ["scale"]


def test_an_attribute_that_outlives_arithmetic_is_not_believed(kernel):
    kernel.run(f"{WEATHER}xr.set_options(keep_attrs=True)")
    kernel.run("c = ds.t - 273.15\nodd = ds.u.pipe(eval('lambda u: u * u'))\npart = odd.isel(x=0)")
    assert kernel.run("c.units, part.units") == "('K', 'm s-1')"
    units = [it.partition(":")[0] for it in kernel.units("c odd part").values()]
    assert units == ["°C", "unknown", "unknown"]


@pytest.mark.parametrize(
    ("helper", "call", "unit"),
    [
        ("def get(): return load()['p'].isel(x=0)", "get()", "hPa"),
        ("def get(): return load()['p'] * 100", "get()", "unknown"),
        ("def get():\n d = load()\n d['p'] = d['p'] / 10\n return d", "get()['p']", "unknown"),
        ("def read(): return np.square(load().p)\ndef get(): return read()", "get()", "unknown"),
        ("class Own:\n def load(self): return np.square(load().p)", "Own().load()", "unknown"),
        ("big = np.square(load().p)\ndef get(): return big", "get()", "unknown"),
        ("parts = [load().p]", "parts[0].var()", "unknown"),
        ("", "np.square(load().p)", "unknown"),
    ],
)
def test_an_attribute_on_what_the_users_function_gives(kernel, helper, call, unit):
    kernel.run(f"{WEATHER}xr.set_options(keep_attrs=True)\n{helper}")
    assert kernel.run(f"got = {call}\ngot.units") == "'hPa'"
    shown = kernel.units("got")["got"].partition(":")[0]
    assert shown == unit


def test_one_converted_variable_leaves_the_rest_of_a_dataset_sound(kernel):
    kernel.run(f"{WEATHER}ds['p'] = ds.p.pipe(eval('lambda p: p * 100'))")
    kernel.run("p = ds.p.isel(x=0)\nu = ds.u.isel(x=0)")
    assert [it.partition(":")[0] for it in kernel.units("p u").values()] == ["unknown", "m/s"]


@pytest.mark.parametrize("guess", ["", ", p0=[5, 5]"])
def test_a_fitted_parameter_keeps_its_unit_in_later_cells(kernel, guess):
    kernel.run(
        "import pandas as pd\nfrom scipy.optimize import curve_fit\nx = np.arange(1.0, 20.0)\n"
        "data = pd.DataFrame({'t [ms]': x, 'U [V]': 5 * np.exp(-x / 7)})\n"
        "def model(t, top, tau): return top * np.exp(-t / tau)\n"
        f"best, _ = curve_fit(model, data['t [ms]'], data['U [V]']{guess})"
    )
    assert kernel.codes("top, tau = best") == []
    assert kernel.codes("wrong: A[float, 'Hz'] = 1 / tau") == ["scale"]
    assert kernel.codes("right: A[float, 'Hz'] = 1000 / tau") == []
    assert kernel.units("top tau") == {"top": "V", "tau": "ms"}


def test_a_conflict_that_was_never_shown_is_spelled_out(kernel):
    kernel.run("far = 3.0  # km")
    assert kernel.codes("if np.random.rand() > 2:\n    far = far * 1000") == []
    assert kernel.units("far") == {"far": "unknown: cannot use one value for both m and km"}


def test_columns_that_are_named_anew(kernel):
    kernel.run(TRIP)
    kernel.run("trip.columns = ['t [min]', 'v [mph]']")
    assert kernel.units("trip") == {"trip['t [min]']": "min", "trip['v [mph]']": "mph"}


def test_quantities_of_pint_and_astropy(kernel):
    kernel.run("import pint, astropy.units\na = eval('pint.Quantity(3.0, \"mile\")')")
    kernel.run("b = eval('3 * astropy.units.km')")
    assert kernel.codes("a.magnitude + b.value") == ["scale"]
    kernel.run("eval('a.ito(\"km\")', {'a': a})")
    assert kernel.codes("a.magnitude + b.value") == []


def test_the_headings_of_a_table_from_code_with_no_rule(kernel):
    kernel.run(f"{TRIP}other = eval('trip.copy()')\nother['v'] = other['speed [km/h]'] / 3.6")
    assert kernel.codes("other.v + kph") == ["scale"]


def test_no_code_of_the_users_is_run_and_nothing_is_kept_alive(kernel):
    kernel.run(
        """\
import weakref
asked = []
class Meta(type):
    def __getattribute__(cls, name): asked.append(name); return type.__getattribute__(cls, name)
    def __eq__(cls, other): asked.append("=="); return False
    def __hash__(cls): asked.append("hash"); return 0
class Spy(metaclass=Meta):
    def __getattribute__(self, name): asked.append(name); return object.__getattribute__(self, name)
    def __eq__(self, other): asked.append("=="); return False
    def __bool__(self): asked.append("bool"); return True
spy = Spy(); exec("hidden, Kind = Spy(), Spy"); alive = weakref.ref(spy); asked.clear()"""
    )
    kernel.run("same = [spy, hidden]")
    kernel.run("%units")
    assert kernel.run("del spy, same\nprint(asked, alive())") == "[] None"


def test_an_internal_error_does_not_break_the_cell(kernel):
    shown = kernel.run(
        "from unittest import mock\n"
        "from unitsentinel.frontends.python.cells import Cells\n"
        "broken = mock.patch.object(Cells, 'check', side_effect=KeyError)\n"
        "broken.start(); 6 * 7"
    )
    assert shown.startswith("42\nunitsentinel: this cell was not checked")
    assert "error" not in [it.output_type for it in kernel.outputs]
    kernel.run("broken.stop()")
    assert kernel.codes('x: A[float, "m"] = 1\ny: A[float, "s"] = x') == ["dimension"]


def test_the_example_is_flagged_as_it_runs_and_when_it_is_saved(plain):
    notebook = nbformat.read(DOCS / "example.ipynb", as_version=4)
    plain.run(f"import os; os.chdir({str(DOCS)!r})", store_history=False)
    flagged, kinds = [], set()
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type == "code":
            flagged += [(number, it) for it in plain.codes(cell.source)]
            kinds.update(kind for it in plain.outputs for kind in it.get("data", [it.output_type]))
    assert [code for _, code in flagged] == ["scale"]
    assert kinds == {"text/plain", "text/html", "image/png"}
    found = us.check(DOCS / "example.ipynb", cache=False).findings()
    assert [(it.place.cell, it.code) for it in found] == flagged


def test_the_cells_in_the_manual(plain):
    plain.run(f"import os; os.chdir({str(DOCS)!r})\nget_ipython().reset()", store_history=False)
    text = (DOCS / "notebooks.md").read_text(encoding="utf-8")
    cells = re.findall(r"^```ipython\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", text, re.S | re.M)
    assert len(cells) > 3
    assert [plain.run(cell) for cell, _ in cells] == [shown.rstrip() for _, shown in cells]


def test_a_merge_of_tables_from_files_lists_only_real_columns(kernel):
    kernel.run(TRIP)
    kernel.run('stops = pd.read_csv("trip.csv")\nboth = trip.merge(stops, on="time [s]")')
    assert set(kernel.units("both")) == {
        f"both['{it}']" for it in ("time [s]", "speed [km/h]_x", "speed [km/h]_y")
    }


def test_a_table_is_annotated_after_its_columns_are_named_anew(kernel):
    kernel.run(f'{TRIP}trip.columns = ["t", "v"]')
    kernel.run('trip: A[pd.DataFrame, {"t": "s", "v": "km/h"}] = trip')
    assert kernel.units("trip") == {"trip['t']": "s", "trip['v']": "km/h"}


def test_a_comment_that_only_looks_like_a_unit_is_mentioned(kernel):
    assert "no unit is taken from `EUR/L`" in kernel.run("price = 1.8  # EUR/L")
    assert kernel.run("cost = price * 2") == ""


def test_a_formula_with_an_undeclared_column_is_not_shown_as_checked(kernel):
    kernel.run(TRIP)
    kernel.run('pd.DataFrame({"no3": [1.0]}).to_csv("q.csv")\nq = pd.read_csv("q.csv")')
    assert '`load` is not checked: no unit is declared for `q["no3"]`' in kernel.run(
        'load = kph * q["no3"]  # kg/day'
    )
    assert "not checked" in kernel.run("%units load")
