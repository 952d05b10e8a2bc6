"""The shipped stubs and constants, against the libraries that they describe."""

import ast
import inspect
import math
import re

import numpy as np
import pint
import pytest
import scipy.constants
from astropy.units.quantity_helper import UFUNC_HELPERS, function_helpers
from pint.facets.numpy.numpy_func import HANDLED_FUNCTIONS, HANDLED_UFUNCS

import unitsentinel as us
from tests.python.library.families import found
from tests.python.library.waits import WAITS
from unitsentinel.frontends.python.library.dispatch import has_rule
from unitsentinel.frontends.python.modules.shipped import stub_files
from unitsentinel.frontends.python.semantics.codata import unit_of
from unitsentinel.frontends.python.semantics.constants import NUMBERS

WAITING = {it.name.partition("().")[0].rpartition(".")[0] for it in WAITS}
PINT = pint.UnitRegistry()


def body(module):
    return ast.parse(stub_files()[module].read_text(encoding="utf-8")).body


def is_same_unit(ours, scipys):
    theirs = re.sub(r"\^(-?\d+)", r"**(\1)", scipys.replace("_90", "").replace(" ", "*") or "1")
    ratio = (PINT.Quantity(1.0) * PINT(ours) / PINT(theirs)).to_base_units()
    return ratio.dimensionless and math.isclose(ratio.magnitude, 1)


def test_most_of_what_pint_and_astropy_handle_has_a_rule():
    names = {f"numpy.{it}" for it in (*HANDLED_FUNCTIONS, *HANDLED_UFUNCS)}
    for kind in ("SUBCLASS_SAFE_FUNCTIONS", "FUNCTION_HELPERS", "DISPATCHED_FUNCTIONS"):
        names |= {f"{it.__module__}.{it.__name__}" for it in getattr(function_helpers, kind)}
    names |= {f"numpy.{it.__name__}" for it in UFUNC_HELPERS if vars(np).get(it.__name__) is it}
    missing = sorted(it for it in names if not has_rule(it))
    assert len(names) > 300
    assert len(missing) <= len(names) / 10, missing


@pytest.mark.parametrize("module", stub_files())
def test_a_stub_has_the_parameters_of_the_real_function(module):
    for stub in (it for it in body(module) if isinstance(it, ast.FunctionDef)):
        function = found(f"{module}.{stub.name}")
        if function is None and module in ("signal", "time"):
            continue  # Not every system has it.
        assert callable(function)
        if module in WAITING or not (stub.args.args or stub.args.posonlyargs):
            continue  # test_waiting.py holds the first kind to the real functions.
        if isinstance(function, np.ufunc):
            assert len(stub.args.posonlyargs + stub.args.args) == function.nin
        elif module != "scipy.stats.norm":  # Its methods take `*args`.
            real = list(inspect.signature(function).parameters)
            named = [it.arg for it in stub.args.args]
            assert real[len(stub.args.posonlyargs) :][: len(named)] == named, stub.name
            assert {it.arg for it in stub.args.kwonlyargs} <= {*real}, stub.name


def test_bare_constants_have_scipys_values():
    for name in (it for it in NUMBERS if it.startswith("scipy.")):
        assert NUMBERS[name] == pytest.approx(found(name), rel=1e-9), name


def test_constants_have_the_unit_that_codata_gives_their_value():
    listed = [*scipy.constants.physical_constants.values(), (scipy.constants.hbar, "J s", 0)]
    for constant in (it for it in body("scipy.constants") if isinstance(it, ast.AnnAssign)):
        value = getattr(scipy.constants, constant.target.id)
        units = [unit for size, unit, _ in listed if math.isclose(size, value, rel_tol=1e-12)]
        ours = constant.annotation.slice.elts[1].value
        assert any(is_same_unit(ours, it) for it in units), constant.target.id


def test_the_keys_of_physical_constants_give_their_units():
    table = scipy.constants.physical_constants
    known = {key: unit for key in table if (unit := unit_of(key))}
    assert [key for key, it in known.items() if not is_same_unit(it, table[key][1])] == []
    assert all(us.unit(it) for it in known.values())
    assert len(known) > 0.7 * len(table)


def test_a_shipped_stub_adds_no_assumption(tmp_path):
    (path := tmp_path / "score.py").write_text(
        "from typing import Annotated as A\n"
        "from sklearn.metrics import mean_squared_error\n"
        "def score(y: A[list, 'm'], guess: A[list, 'm']):\n"
        "    return mean_squared_error(y, guess)\n"
    )
    (result,) = us.check(path).results
    assert (result.status, result.units["return"]) == ("verified", us.unit("m^2"))
    assert not result.assumptions
