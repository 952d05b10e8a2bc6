"""Stubs, and the signatures of installed packages, which are read and never imported."""

import textwrap

import pytest

import unitsentinel as us

HEAD = "from typing import Annotated as A\n"
SOLAR = '''
raise SystemExit("this package must not be imported")
from typing import Annotated
Feet = Annotated[float, "ft"]
SEA_LEVEL = 101325.0  # Pa

def pressure(altitude, model="standard", extra=0):
    """Air pressure.

    Parameters
    ----------
    altitude : numeric
        Altitude above sea level. [m]

    Returns
    -------
    numeric
        Pressure. [Pa]
    """
    return altitude + altitude * altitude

class Site:
    """A place.

    Args:
        latitude (float): In decimal degrees.

    Attributes:
        latitude (float): In decimal degrees.
    """
    def __init__(self, latitude):
        self.latitude = latitude

    def shade(self, height):
        """Shade.

        Args:
            height (float): Height [m]

        Returns:
            float: Length of the shadow [m]
        """
        return height
'''


@pytest.fixture
def verdict(tmp_path, monkeypatch):
    """Write files, and return the verdict on `f` in `app.py`."""
    monkeypatch.chdir(tmp_path)

    def check(app, files):
        for name, text in {"pyproject.toml": "", **files, "app.py": HEAD + app}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text), encoding="utf-8")
        report = us.check("app.py")
        if report.errors:
            return report.errors[0].message
        assert {it.place.path for it in report.results} == {"app.py"}
        return next(it.status for it in report.results if it.graph.graph_id == "f")

    return check


@pytest.mark.parametrize(
    ("unit", "body", "expected"),
    [
        ("m", "solar.pressure(x)", "verified"),
        ("ft", "solar.pressure(x)", "conflict"),
        ("ft", "solar.pressure(altitude=x * 0.3048)", "verified"),
        ("ft", "solar.air.pressure(x)", "conflict"),
        ("m", "solar.pressure(x, extra=x)", "unknown"),
        ("hPa", "solar.pressure(3) + x", "conflict"),
        ("hPa", "solar.air.SEA_LEVEL - x", "conflict"),
        ("rad", "solar.Site(x).latitude", "conflict"),
        ("deg", "solar.Site(x).latitude - x", "verified"),
        ("m", "solar.Site(45).shade(x) + x", "verified"),
        ("ft", "solar.Site(45).shade(x)", "conflict"),
    ],
)
def test_an_installed_package_is_taken_at_its_docs(verdict, unit, body, expected):
    home = ".venv/lib/python3.12/site-packages/solar"
    files = {f"{home}/__init__.py": "from solar.air import *", f"{home}/air.py": SOLAR}
    assert (
        verdict(f"import solar\ndef f(x: A[float, {unit!r}]):\n  return {body}", files) == expected
    )


def test_an_installed_package_gives_units_to_code_that_has_none(verdict):
    files = {".venv/lib/python3.12/site-packages/solar.py": SOLAR}
    app = "import math, solar\ndef f():\n  return math.cos(solar.Site(45).latitude)"
    assert verdict(app, files) == "conflict"
    app = "from solar import Feet\ndef f(x: Feet) -> A[float, 'm']:\n  return x"
    assert verdict(app, files) == "conflict"


STUB = HEAD + textwrap.dedent("""
    def rate(x: A[float, "$x"], t: A[float, "$t"]) -> A[float, "$x / $t"]: ...
    def blend(a: A[float, "$x"], b: A[float, "$x"]) -> A[float, "$x"]: ...
    def side(area: A[float, "$x^2"]) -> tuple[A[float, "$x"], A[float, "$x/s"]]: ...
    def wait(delay: A[float, "ms"]) -> None: ...
    """)
ROOTS = {"pyproject.toml": '[tool.unitsentinel]\nimport-roots = ["stubs"]'}


@pytest.mark.parametrize("home", ["stubs/device.pyi", "stubs/device/__init__.pyi", "device.pyi"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("device.rate(d, t) * t", "verified"),
        ("device.rate(t, d) * t", "conflict"),
        ("device.blend(d, b=2 * d)", "verified"),
        ("device.blend(d, t)", "conflict"),
        ("device.side(d * d)[1] * t", "verified"),
        ("device.side(d)[0]", "conflict"),
        ("device.wait(t) or d", "conflict"),
        ("device.other(d)", "unknown"),
    ],
)
def test_a_stub_describes_generic_functions(verdict, home, body, expected):
    app = (
        f"import device\ndef f(d: A[float, 'm'], t: A[float, 's']) -> A[float, 'm']: return {body}"
    )
    assert verdict(app, {**ROOTS, "stubs/other.pyi": "", home: STUB}) == expected


@pytest.mark.parametrize("home", ["kit/tools.pyi", "stubs/kit/tools.pyi"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [("halve(d)", "verified"), ("fall(d)", "conflict"), ("fall(2) - HEIGHT", "conflict")],
)
def test_a_stub_adds_to_a_package_and_hides_none_of_it(verdict, home, body, expected):
    files = {
        "kit/__init__.py": "",
        "kit/tools.py": "HEIGHT = 3\ndef halve(x): return x / 2\ndef fall(t): return 5 * t",
        home: HEAD + "HEIGHT: A[float, 'm']\ndef fall(t: A[float, 's']) -> A[float, 's']: ...",
        "stubs/other.pyi": "",
    }
    app = f"from kit.tools import *\ndef f(d: A[float, 'm']): return {body}"
    assert verdict(app, ROOTS | files) == expected


def test_a_stub_of_one_library_function_leaves_the_others_their_rules(verdict):
    stub = HEAD + "def sindg(x: A[float, 'deg']) -> A[float, '1']: ..."
    app = "import scipy.special, scipy.constants\ndef f(x: A[float, '{}']) -> A[float, 'm/s^2']:\n"
    app += "  return scipy.special.sindg(x) * scipy.constants.g"
    files = ROOTS | {"stubs/scipy/special.pyi": stub}
    assert [verdict(app.format(it), files) for it in ("deg", "rad")] == ["verified", "conflict"]


@pytest.mark.parametrize(
    ("stub", "cause"),
    [
        ("def rate(x:", "invalid Python"),
        (HEAD + "def rate(x: A[float, '$x + $y']): ...", "cannot read the unit"),
        (HEAD + "def rate(x: A[float, 'furlongz']): ...", "furlongz"),
    ],
)
def test_a_fault_in_a_stub_is_reported(verdict, stub, cause):
    app = "import device\ndef f(d: A[float, 'm']): return device.rate(d)"
    assert cause in verdict(app, ROOTS | {"stubs/device.pyi": stub})


def test_a_star_import_takes_only_what_a_module_exports(verdict):
    files = {
        "metric.py": HEAD + "def size() -> A[float, 'm']: return 1",
        "imperial.py": HEAD
        + "__all__ = ['inch']\ninch = 1\ndef size() -> A[float, 'ft']: return 3",
    }
    app = "from metric import *\nfrom imperial import *\ndef f() -> A[float, 'm']: return size()"
    assert verdict(app, files) == "verified"
    files["imperial.py"] = files["imperial.py"].replace("'inch'", "'size'")
    assert verdict(app, files) == "conflict"
