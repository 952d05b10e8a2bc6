"""Remarks that would be read as factors, and the products that look like them."""

import json

import pint
import pytest

import unitsentinel as us
from tests.units.test_parsing import pairs
from unitsentinel.cli import main

unit = us.Registry().unit
PINT = pint.UnitRegistry()

REFUSED = {
    "looks like a remark": "bar (g)|psi (a)|t (s)|T [K]|% (m/m)|m3(n)|hp (metric)|mg/L (N)|V (rms)",
    "could name the substance": "kg N/ha|mg P/L|g C/m2|g C m-2|mol N|mg K/L|mg K kg-1|kg ha-1 N|"
    "mg-N/L|ppm P|% N|L N2/min|m3 H2|mg Cu L-1|t CO2|KG N/HA|mg/(kg N)|kgN/ha|gCd/L|PgC",
    "looks like an abbreviation": "m w.e.|m w.e|m a.s.l.|m.s.l|A.U.|r.p.m.|in. w.g.",
    "UCUM's": "[g]|[h]|m/[g]|[S]|[G]|[AU]",
    "an English word": "in meters|In Meters|IN M|in m/s|in %|in s-1|as percent|T in K",
    "a prefix, a multiplier": "k W|M m3|B tonnes|min m",
    "a label or a direction": "gallon US|bar g|psi d|MW e|kg dm/ha|km W|deg S|DEG S|kg n/ha",
    "measure the same thing": "ft in|h min|lb oz|percent %|degC K",
    "counts? the opposite way": "degrees_west|degrees south|°W|°S|deg W|degree_S|degS|degrees_W/s",
    "temperature or of arc": "degree days|degree-hours",
    "not a known unit": "at sea level|V DC|ft MSL|[in_i]",
}
IN_PINT = {
    "gallon": "gallon (US)|gallons (U.S.)|gal(US)",
    "mile/imperial_gallon": "miles/gallon (UK)",
    "short_ton": "ton (short)",
    "long_ton": "ton (long)",
    "troy_ounce": "oz (troy)",
    "fluid_ounce/minute": "fl oz (US)/min",
    "inch_Hg": "in Hg|in. Hg",
    "inch_H2O": "in H2O",
    "inch*force_pound": "in lbf|lbf in|in-lbf",
    "inch/second": "in per s|in/s|inch s-1",
    "newton*meter": "N m|N.m|N.m.|m*N",
    "kilogram*meter/second**2": "kg m/s2|kg.m.s-2|kg m.s-2",
    "joule/kilogram/kelvin": "J/(kg K)|J kg-1 K-1|J (kg K)-1|J/kg-K|J kg-1K-1",
    "joule/mole/kelvin**2": "J/(mol K2)",
    "kilogram*newton/hectare": "kg*N/ha|kg·N/ha",
    "kilogram*meter**2/second**2": "kg (m/s)^2",
    "kilogram*meter": "(kg)(m)|[kg] m",
    "kilogram/decimeter**3": "kg dm-3",
    "kilogram/watt": "kg W-1",
    "meter**3*pascal": "m3 Pa",
    "molar/second": "M s-1",
    "minute/kilometer": "min km-1",
    "degree": "decimal degrees|degrees_east|degrees_north",
    "dimensionless": "-|–|[-]|mole fraction|m m-1",
    "kelvin": "Cel",
}


def cases(table):
    return pairs({outcome: texts.split("|") for outcome, texts in table.items()})


@pytest.mark.parametrize(("text", "cause"), cases(REFUSED))
def test_a_remark_is_refused(text, cause):
    with pytest.raises(us.UnitError, match=cause):
        unit(text)


@pytest.mark.parametrize(("text", "meaning"), cases(IN_PINT))
def test_what_only_looks_like_one_has_the_size_that_pint_gives(text, meaning):
    expected = PINT.Quantity(1, meaning).to_base_units()
    si = unit(f"{expected.units:~C}" or "1")
    assert unit(text).dimension == si.dimension
    assert float(unit(text).scale) == pytest.approx(expected.magnitude, rel=1e-9)


def test_cel_has_its_offset():
    assert unit("Cel") == unit("degC")


def test_your_own_words_are_no_remarks():
    registry = us.Registry({"kgN": "kg", "degree_day": "delta_degC*day"})
    assert registry.unit("kgN/ha") == unit("kg/ha")
    assert registry.unit("degree days") == unit("K*day")


@pytest.mark.parametrize("text", ["kg N/ha", "degrees_west", "gallon (US)"])
def test_what_was_issued_under_version_1_still_replays(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = [{"value_id": it, "unit": text, "dtype": "float32", "shape": []} for it in "xy"]
    node = {"node_id": "n", "operation": "abs", "inputs": ["x"], "output": "y", "attributes": {}}
    root = {"schema": "unitsentinel.graph/v2", "graph_id": "g", "inputs": ["x"], "outputs": ["y"]}
    (tmp_path / "g.json").write_text(json.dumps(root | {"values": values, "nodes": [node]}))
    (tmp_path / "f.py").write_text(
        f"from typing import Annotated\ndef f(x: Annotated[float, {text!r}]):\n    return 2 * x\n"
    )
    first = us.Registry(version="1")
    for at, source in enumerate(["g.json", "f.py:f"]):
        us.certify(us.verify(source, registry=first)).write(f"{at}.cert")
        assert main(["replay", f"{at}.cert", "--graph", source]) == 0
        assert us.compare(source, source, plan=us.plan(source, source, registry=first))
        assert main(["verify", source]) == (0 if text == "gallon (US)" else 4)
