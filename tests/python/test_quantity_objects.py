"""What is said of pint's and astropy's quantities, held to the libraries themselves."""

import math

import astropy.constants
import astropy.units as u
import pint
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unitsentinel as us
from unitsentinel.frontends.python.semantics.quantities import CONSTANTS
from unitsentinel.units.library_names import library_unit

UREG = pint.UnitRegistry()
REGISTRY = us.Registry()


def size(unit):
    return float(unit.scale)


def test_each_name_of_astropy_is_read_as_astropy_means_it():
    units = {name: it for home in (u, u.imperial) for name, it in vars(home).items()}
    read = {name: library_unit("astropy", name, REGISTRY) for name in units}
    read = {name: it for name, it in read.items() if it and isinstance(units[name], u.UnitBase)}
    assert len(read) > 2000
    wrong = [
        name
        for name, unit in read.items()
        if not unit.offset
        and not math.isclose(size(unit), units[name].decompose().scale, rel_tol=1e-4)
    ]
    assert not wrong


def test_each_name_of_pint_is_read_as_pint_means_it():
    names = [*dir(UREG), *(a + b for a in "mkMGTcnup" for b in "bmgstjadhWJNTCFHSAVlL")]
    read = {name: it for name in names if (it := library_unit("pint", name, REGISTRY))}
    read = {name: it for name, it in read.items() if name in UREG and not it.offset}
    assert len(read) > 500
    wrong = [
        name
        for name, unit in read.items()
        if not math.isclose(size(unit), UREG.Quantity(1, name).to_base_units().m, rel_tol=1e-4)
    ]
    assert not wrong


def test_the_constants_have_astropys_units():
    for dotted, unit in CONSTANTS.items():
        assert us.unit(getattr(astropy.constants, dotted.rpartition(".")[2]).unit) == us.unit(unit)


LEAVES = st.builds(
    "({} * u.{})".format, st.integers(2, 9), st.sampled_from(["m", "km", "s", "hour"])
)
FORMS = [
    "({} + {})",
    "({} - 2 * {})",
    "({} * {})",
    "({} / {})",
    "np.hypot({}, {})",
    "np.maximum({}, {})",
]
EXPRESSIONS = st.recursive(
    LEAVES, lambda it: st.builds(str.format, st.sampled_from(FORMS), it, it), max_leaves=4
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("head", "number"),
    [
        ("import astropy.units as u", "value"),
        ("import pint\nu = pint.get_application_registry()", "m"),
    ],
)
@given(expression=EXPRESSIONS)
def test_the_number_has_the_unit_that_the_library_gives(tmp_path_factory, head, number, expression):
    source = f"import numpy as np\n{head}\ndef f():\n  return {expression}.{number}\n"
    path = tmp_path_factory.mktemp("code") / "code.py"
    path.write_text(source, encoding="utf-8")
    result, names = us.verify(f"{path}:f"), {}
    exec(source, names)
    try:
        quantity = eval(expression, names)
    except (u.UnitsError, pint.DimensionalityError):
        assert result.status == "conflict"
    except ZeroDivisionError:
        assert result.status != "unknown"
    else:
        assert result.units["return"] == us.unit(getattr(quantity, "units", None) or quantity.unit)


@pytest.mark.parametrize("text", ["3 mile", "9.81 m/s^2", "1e3*km", "2 eV", "1/s"])
def test_the_number_in_a_text_of_pint_is_a_magnitude(text):
    assert library_unit("pint", text, REGISTRY) == us.unit(UREG(text).units)
