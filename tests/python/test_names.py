"""Units in names, which warn and prove nothing, and units that two sources give differently."""

import pytest

import unitsentinel as us
from unitsentinel.frontends.python.declarations.sources.names import unit_of

HEAD = "import math, time\nfrom typing import Annotated as A\n"


@pytest.fixture
def check(tmp_path):
    def run(source, settings=""):
        (tmp_path / "pyproject.toml").write_text(f"[tool.unitsentinel]\n{settings}", "utf-8")
        (tmp_path / "code.py").write_text(HEAD + source, "utf-8")
        return us.check(tmp_path, allow_empty=True)

    return run


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("speed_kph", "km/h"),
        ("timeout_ms", "ms"),
        ("celsius", "degC"),
        ("temp_degC", "degC"),
        ("maxHeightFeet", "ft"),
        ("kph_to_mps", "m/s"),
        *((it, None) for it in "wind_ms r_s net_rad mps_from_kph area_sq_km kw".split()),
        *((it, None) for it in "cost_per_kg flow_kg_hours is_celsius temp_degrees".split()),
    ],
)
def test_only_an_unmistakable_ending_is_a_unit(name, unit):
    assert unit_of(name) == unit


PAIRS = [
    "def f(timeout_ms): time.sleep(timeout_ms«¦ / 1000»)",
    "def f(delay_ms, wait_seconds): return delay_ms + wait_seconds«¦ * 1000»",
    "def f(df): return df['temp_degC'] - df['«dew_degF¦dew_degC»']",
    "def f(celsius):\n  fahrenheit = celsius * 1.8«¦ + 32»\n  return fahrenheit",
    "def f(v: A[float, 'm/s']) -> A[float, 'm/s']:\n  speed_kph = v«¦ * 3.6»\n  return v",
    "def f(sun): return math.cos(«¦math.radians»(sun.zenith_deg))",
    "def g(depth_mm): return depth_mm\ndef f(x: A[float, 'm']): return g(x«¦ * 1000»)",
]


def sides(pair):
    head, rest = pair.split("«")
    bug, rest = rest.split("¦")
    fix, tail = rest.split("»")
    return head + bug + tail, head + fix + tail


@pytest.mark.parametrize("pair", PAIRS)
def test_a_name_warns_and_fails_nothing(check, pair):
    bug, fix = map(check, sides(pair))
    assert ([it.code for it in bug.findings()], bool(bug)) == (["misleading-name"], True)
    assert not fix.findings()
    assert not check(sides(pair)[0], "strict = true")


@pytest.mark.parametrize("pair", PAIRS)
def test_a_project_may_take_names_as_declarations(check, pair):
    bug, fix = (check(it, "names = true") for it in sides(pair))
    assert [it.status for it in bug.failures()] == ["conflict"]
    assert all(fix.results)


def test_a_name_is_no_part_of_a_proof(check):
    source = "def f(time_seconds, d: A[float, 'm']): return d / time_seconds"
    assert check(source).results[0].status == "underconstrained"
    assert check(source, "names = true").results[0].units["return"] == us.unit("m/s")


@pytest.mark.parametrize(
    "source",
    [
        "def f(v: A[float, 'km/h']):\n  ':param v: Speed [«m/s¦kph»]'\n  return v",
        "def f(speed_«mph¦kph»: A[float, 'km/h']): return 1",
        "G: A[float, 'km/h'] = 3  # «knots¦km/h»",
    ],
)
def test_the_annotation_wins_and_a_disagreement_is_reported(check, source):
    bug, fix = map(check, sides(source))
    assert [it.code for it in bug.findings()] == ["units-disagree"]
    assert "taken as km/h, declared on line 3" in bug.findings()[0].message
    assert all(bug.results)
    assert not fix.findings()
