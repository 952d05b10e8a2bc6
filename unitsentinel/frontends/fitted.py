"""The verdict on an empirical formula, whose coefficients have units that nobody declared."""

from collections.abc import Collection

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.ir.emission import Emission
from unitsentinel.ir.values import Op
from unitsentinel.literals.fits import look_of
from unitsentinel.literals.inference import LiteralInference
from unitsentinel.proof.result import Result

_MOST_NAMED = 3


def fit_findings(inference: LiteralInference) -> tuple[Finding, ...]:
    """Return the one finding of a computation in which nothing but a fit is left open."""
    result, loose = inference.result, inference.readings.loose
    if not loose or result.conflict or (result.reason and not result.out_of_range):
        return ()
    ops = [op for op in inference.ops if op in loose]
    if all(op.grid for op in ops):
        claim, place = messages.UNDECLARED_GRID(text=ops[0].site.text()), ops[0].site.place()
        return (
            Finding(codes.UNDECLARED_COEFFICIENT, claim, place, advice=messages.DECLARE_GRID()),
        )
    factors = sorted((op.factor for op in ops if op.factor), key=lambda it: look_of(it.size))
    if texts := [*dict.fromkeys(f"`{factor.site.text()}`" for factor in factors)]:
        *named, last = [*texts[:_MOST_NAMED], "others"] if texts[_MOST_NAMED:] else texts
        claim = messages.UNDECLARED_COEFFICIENT(
            numbers=f"{', '.join(named)} and {last}" if named else last,
            have="each have" if named else "has",
        )
    else:
        claim = messages.BARE_MAGNITUDE(text=ops[0].site.text())
    place = next((op for op in ops if op.factor), ops[0]).site.place()
    return (
        Finding(codes.UNDECLARED_COEFFICIENT, claim, place, advice=messages.DECLARE_OR_TRUST()),
    )


def unproved(result: Result, emission: Emission, loose: Collection[Op]) -> Result:
    """Return the verdict on a fit. Its graph is the one as written, which nothing can verify."""
    ids = (emission.constant_of.get(op) or emission.id_of[op] for op in loose)
    return Result(
        status=Status.UNDERCONSTRAINED,
        message=result.message,
        graph=emission.graph,
        limits=result.limits,
        suggestions=tuple(sorted(ids)),
    )
