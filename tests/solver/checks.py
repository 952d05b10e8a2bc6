"""What it takes for a result to agree with the oracle."""

from tests.solver import oracle
from tests.solver.cases import unit


def check(case):
    """Check a case's verdict and its evidence, and give the result."""
    result, expected = case.verify(), oracle.decide(case)
    assert result.status == expected.status
    if result.status == "verified":
        assert dict(result.units) == expected.units
    elif result.status == "conflict":
        check_core(case, result)
    elif result.status == "underconstrained":
        check_suggestions(case, result.suggestions)
    return result


def check_core(case, result):
    core = set(result.core)
    assert result.core == tuple(sorted(core))
    assert result.core_minimal
    assert oracle.conflicts(case, core), f"no conflict in {result.core}"
    for member in result.core:
        assert not oracle.conflicts(case, core - {member}), f"spare {member} in {result.core}"


def check_suggestions(case, suggestions):
    assert suggestions
    assert len(set(suggestions) - set(case.declared)) == len(suggestions)
    solution = oracle.a_solution(case, suggestions)
    if solution is None:
        return
    units = {name: unit(solution[name]) for name in suggestions}
    assert case.annotated(units).verify().status == "verified", f"{units} are too few"
    if all(it.kind == "linear" for it in solution.values()):
        assert len(suggestions) == len(oracle.solve_linear(case, "scale").nullspace)
    for spared in suggestions:
        rest = {name: it for name, it in units.items() if name != spared}
        if not _is_known_spare(case, spared, rest):
            assert case.annotated(rest).verify().status == "underconstrained", f"spare {spared}"


def _is_known_spare(case, spared, rest):
    """A value suggested for its scale, which a temperature suggested for its kind also settles.

    `test_temperatures.py` holds this as an expected failure.
    """
    scales = oracle.solve_linear(case, "scale")
    return (
        len(rest) >= len(scales.nullspace)
        and not scales.fixes(spared)
        and not oracle.solve_linear(case.annotated(rest), "scale").nullspace
    )
