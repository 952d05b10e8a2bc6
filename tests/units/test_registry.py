"""Ids, fingerprints and a user's own units."""

import pickle
import tomllib
from importlib import resources

import attrs
import pytest

from unitsentinel.base.errors import UnitError
from unitsentinel.units.catalog import LATEST, built_in_catalog
from unitsentinel.units.registry import Registry

BUILT_IN = Registry()
CATALOG = built_in_catalog(LATEST)


@pytest.mark.parametrize(
    ("version", "sha256"),
    [
        ("1", "a43bc8407e016d6fe8a393d0ced054c209d1bf52a66eeb9096a22e9e58285e6d"),
        ("2", "7dd83bf950d79d03da12717cb096715ecff049040b39ce44722b391d6ccf047a"),
    ],
)
def test_a_version_never_changes(version, sha256):
    assert Registry(version=version).sha256 == sha256


def test_the_version_of_a_fingerprint_is_found():
    first = Registry({"bale": "480 lb"}, "1")
    assert Registry({"bale": "480 lb"}).as_recorded(first.sha256) == first
    assert pickle.loads(pickle.dumps(first)) == first
    assert repr(first) == "Registry({'bale': '480 lb'}, version='1')"
    assert Registry({"warm": "Cel"}).as_recorded(first.sha256).version == LATEST
    with pytest.raises(UnitError, match="no version '9', only '1' and '2'"):
        Registry(version="9")


def test_the_fingerprinted_data_ignores_comments_and_line_ends():
    text = (resources.files("unitsentinel.units") / "registry-1.toml").read_text("utf-8")
    assert tomllib.loads("# A remark\n" + text.replace("\n", "\r\n")) == built_in_catalog("1").data


def test_every_word_of_the_data_means_its_own_row():
    for key, row in CATALOG.rows.items():
        for word in f"{row.get('symbols', '')} {row.get('names', '')}".split():
            if word not in ("C", "F", "c"):
                assert BUILT_IN.unit(word) == BUILT_IN.unit(key), word
        if "is" in row:
            assert BUILT_IN.unit(row["is"]) == BUILT_IN.unit(key), key
    assert all(map(CATALOG.by_symbol, CATALOG.everyday | CATALOG.fused))


def test_the_common_ids():
    assert len(CATALOG.ids) == 33
    for unit_id in CATALOG.ids:
        unit = BUILT_IN.by_id(unit_id)
        assert unit == BUILT_IN.unit(unit_id) == BUILT_IN.unit(unit.text)
        assert BUILT_IN.id_of(unit) == unit_id


@pytest.mark.parametrize(
    ("unit_id", "text"),
    [
        ("meter-per-second-squared", "m/s²"),
        ("kilometer-per-hour", "km/h"),
        ("degree-celsius", "°C"),
        ("delta-kelvin", "ΔK"),
        ("one", "1"),
        ("kilopascal", "kPa"),
        ("nautical-mile", "nmi"),
        ("mile-per-hour", "mi/h"),
    ],
)
def test_an_id_prints_as_its_symbol(unit_id, text):
    assert BUILT_IN.by_id(unit_id).text == text


@pytest.mark.parametrize("text", ["m", "Meter", "meters", "metre", "meter ", "", "year", "a_b"])
def test_ids_are_exact(text):
    assert BUILT_IN.by_id(text) is None


def test_the_id_of_a_unit_however_it_is_spelled():
    assert BUILT_IN.id_of(BUILT_IN.unit("N*m")) == "joule"
    assert BUILT_IN.id_of(BUILT_IN.unit("K*m/m")) == "delta-kelvin"
    assert BUILT_IN.id_of(BUILT_IN.unit("kPa")) is None


def test_a_unit_passes_through_with_a_text_that_reads_back():
    knot, bale = BUILT_IN.unit("kn"), Registry({"bale": "200 kg"}).unit("bale")
    assert BUILT_IN.unit(knot) is knot
    assert BUILT_IN.unit(bale).text == "200 kg"
    with pytest.raises(UnitError, match="at most 64"):
        BUILT_IN.unit(attrs.evolve(knot, dimension=(65, 0, 0, 0, 0, 0, 0)))


def test_registries_are_values():
    ours = Registry({"bale": "480 lb", "load": "10 bale"})
    same = Registry({"load": "4800 pounds", "bale": "load/10"})
    assert len({ours, same, pickle.loads(pickle.dumps(ours))}) == 1
    assert BUILT_IN == Registry({}) != ours != Registry({"bale": "500 lb", "load": "10 bale"})
    assert repr(ours) == "Registry({'bale': '480 lb', 'load': '10 bale'})"
    assert repr(BUILT_IN) == "Registry()"
    with pytest.raises(AttributeError):
        ours.sha256 = ""


def test_a_users_units_are_read_as_names_are():
    registry = Registry({"hay_bale": "480 lb", "ton": "short_ton", "month": "30 day"})
    assert registry.unit("Hay Bales per month").text == "hay_bale/month"
    assert registry.unit("tons") == BUILT_IN.unit("2000 lb")
    assert registry.unit("metric ton") == BUILT_IN.unit("1000 kg")
    assert registry.by_id("hay-bale") == registry.unit("480 lb")
    with pytest.raises(UnitError, match="not a known unit"):
        BUILT_IN.unit("hay_bale")


def test_a_users_names_do_not_capture_built_in_spellings():
    registry = Registry({"mg_dL": "mg/dL", "C": "degC", "box": "2", "box_per_day": "box/day"})
    assert registry.unit("mg dL") == BUILT_IN.unit("mg*dL")
    assert registry.unit("kg per box per day") == BUILT_IN.unit("kg/(2 day)")
    assert registry.unit("C") == BUILT_IN.unit("degC")
    assert registry.unit("coulomb/kg").text == "coulomb/kg"


def test_names_that_differ_in_case_are_matched_exactly():
    registry = Registry({"Lot": "2", "LOT": "3"})
    assert registry.unit("LOT") == BUILT_IN.unit("3")
    with pytest.raises(UnitError, match="`Lot` or `LOT`"):
        registry.unit("lots")


def test_a_built_in_meaning_may_be_restated():
    registry = Registry({"furlong_per_fortnight": "furlong/(14*day)", "meter": "100 cm"})
    assert registry.by_id("furlong-per-fortnight") == BUILT_IN.unit("furlong/fortnight")


def test_a_long_chain_of_definitions():
    chain = {f"link_{i}": f"link_{i + 1}" for i in range(1200)} | {"link_1200": "m"}
    assert Registry(chain).unit("link_0") == BUILT_IN.unit("m")


@pytest.mark.parametrize(
    ("units", "cause"),
    [
        ({"egg": "hen", "hen": "2 egg"}, "'egg': it is defined by itself, through 'hen'"),
        ({"egg": "2 egg"}, "'egg': it is defined by itself$"),
        ({"mile": "1500 m"}, "'mile': it is built in"),
        ({"Mile": "1500 m"}, "'Mile': it is built in"),
        ({"km": "3 s"}, "it is built in"),
        ({"m2": "kg"}, "it is built in"),
        ({"bale": "480 lbz"}, "'bale': cannot read the unit '480 lbz'"),
        ({"bale": 480}, "must be text"),
        ({"hay bale": "kg"}, "a name is"),
        ({"2x": "kg"}, "a name is"),
        ({"": "kg"}, "a name is"),
        ({7: "kg"}, "a name is"),
        ({"bale_": "kg"}, "must join two words"),
        ({"\N{GREEK SMALL LETTER MU}x": "kg"}, "with the characters of"),
        ({"per": "kg"}, "a word of the grammar"),
        ({"square_dance": "kg"}, "a word of the grammar"),
        (["bale"], "must map names to definitions"),
    ],
)
def test_a_bad_definition(units, cause):
    with pytest.raises(UnitError, match=cause):
        Registry(units)
