"""The table of temperature rules, row by row."""

import pytest

from tests.solver.cases import parse, unit
from tests.solver.checks import check

# Gives `x` and `y` the scale of a kelvin, but neither a kind nor an offset.
SCALED = "; sx = std x: delta_K; sy = std y: delta_K"

VERIFIED = [
    *[(f"a: {it}; b: {it}; r = subtract a b", f"delta_{it}") for it in ("K", "degC", "degF")],
    ("a: degC; d: delta_K; r = add a d", "degC"),
    ("a: degF; d: delta_degF; r = add d a", "degF"),
    ("a: degC; d: delta_degC; r = subtract a d", "degC"),
    ("d: delta_K; r = add d d", "delta_K"),
    ("d: delta_K; r = subtract d d", "delta_K"),
    ("a: degC; r; b = add a r", "delta_K"),
    ("a: degC; r; b = subtract r a", "degC"),
    ("r; b = add r r: delta_K", "delta_K"),
    # Conversions keep the kind.
    ("a: degC; r = convert[degF] a", "degF"),
    ("a: degF; k = convert[K] a; r = power[4] k", "K^4"),
    ("d: delta_degF; r = convert[delta_K] d", "delta_K"),
    # Kelvins enter products.
    ("p: Pa; g: J/(kg*K); t: K; e = multiply g t; r = divide p e", "kg/m^3"),
    ("t: K; r = power[4] t", "K^4"),
    ("t: degR; r = divide t t", "one"),
    # A difference times a plain number.
    ("d: delta_K; n: one; r = multiply n d", "delta_K"),
    ("d: delta_K; n: one; r = divide d n", "delta_K"),
    ("d: delta_K; r = negate d", "delta_K"),
    # Any other product has the kind that its use requires.
    ("t: K; n: one; r = multiply t n; s = add t r", "delta_K"),
    ("v: K/s; s: s; t: K; r = multiply v s; m = maximum r t", "K"),
    ("d: delta_K; q = power[2] d; r = power[1/2] q: K", "K"),
    ("t: K; d: delta_K; q = power[2] t; r = divide q d: K", "K"),
    # Failing that, it is absolute if a factor is.
    ("t: K; n: one; r = multiply t n", "K"),
    ("t: K; q = power[4] t; r = power[1/4] q", "K"),
    ("t: K; d: delta_K; q = multiply t d; r = divide q d", "K"),
    ("v: K/s; s: s; r = multiply v s", "delta_K"),
    ("d: delta_K; q = power[2] d; r = power[1/2] q", "delta_K"),
    ("v: K/s; s: s; p = multiply v s; q = power[2] p; r = power[1/2] q", "delta_K"),
    ("t: K; q = power[2] t; u = identity q; r = power[1/2] u", "delta_K"),
    ("t: K; v: K/s; s: s; p = multiply v s; q = multiply p t; r = divide q p", "K"),
    ("t: K; n: one; r; p = multiply t n; m = maximum p r", "K"),
    # A later default settles the factor of an earlier product, whose default settles an input.
    (
        "x; r; t: K; n: one; p = multiply x n; a = maximum p r; q = multiply t n; b = maximum q x",
        "K",
    ),
    # Averages and spreads.
    *[(f"a: degC; r = {it} a", "degC") for it in ("mean", "median", "minimum", "maximum", "round")],
    ("a: degF; b: degF; r = weighted-sum[1/2,1/2] a b", "degF"),
    ("a: degC; b: degC; r = weighted-sum[2,-1] a b", "degC"),
    ("a: degC; d: delta_K; r = weighted-sum[1,1/2] a d", "degC"),
    ("a: degC; b: degC; r = weighted-sum[1/2,-1/2] a b", "delta_K"),
    ("a: K; b: K; r = weighted-sum[2,3] a b", "K"),
    ("t: K; r; w = weighted-sum[1,1,-2] t r r: K", "delta_K"),
    ("a: K; b: K; r; w = weighted-sum[2,3] a b; m = maximum w r", "K"),
    ("a: K; b: K; r = weighted-sum[2,3] a b; s = add a r", "delta_K"),
    *[(f"a: degF; r = {it} a", "delta_degF") for it in ("std", "range", "diff")],
    ("d: delta_K; r = sum d", "delta_K"),
    ("t: K; r = abs t", "K"),
    # A bare zero is a difference where it can be.
    ("a: degC; r = constant[0]; s = subtract a r", "delta_K"),
    ("a: degC; r = constant[0]; s = maximum a r", "degC"),
    ("a: degC; r = assume a: delta_K", "delta_K"),
]

# A core is written as the declared values, then `node/aspect`.
CONFLICTS = [
    ("a: K; b: K; r = add a b", "a b r/kind"),
    ("a: degC; b: degC; r = add a b", "a b r/kind"),
    ("d: delta_K; a: degC; r = subtract d a", "d a r/kind"),
    ("a: degC; b: K; r = subtract a b", "a b r/offset"),
    ("a: degC; b: degF; r = subtract a b", "a b r/scale"),
    ("a: degC; d: delta_degF; r = add a d", "a d r/scale"),
    ("a: degC; d: delta_K; r = add a d: K", "a r r/offset"),
    ("a: degC; b: K; r = maximum a b", "a b r/offset"),
    ("a: degC; b: K; r = compare[<] a b", "a b r/offset"),
    ("a: K; d: delta_K; c: one; r = select c a d", "a d r/kind"),
    ("a: K; r = identity a: delta_K", "a r r/kind"),
    ("d: delta_K; r = identity d: K", "d r r/kind"),
    ("a: K; b: K; r = subtract a b: K", "b r r/kind"),
    ("a: degC; r = convert[delta_K] a", "a r/kind"),
    ("d: delta_K; r = convert[degC] d", "d r/kind"),
    ("a: degC; r = convert[K] a: degC", "r r/offset"),
    ("a: degC; n: one; r = multiply a n", "a r/offset"),
    ("a: degF; s: s; r = divide a s", "a r/offset"),
    ("a: degC; s: s; r = divide s a", "a r/offset"),
    ("a: degC; r = power[4] a", "a r/offset"),
    ("a: degC; x; r = matmul a x", "a r/offset"),
    *[(f"a: degC; r = {it} a", "a r/offset") for it in ("abs", "hypot", "sign", "negate")],
    *[(f"a: degF; r = {it} a a", "a r/offset") for it in ("remainder", "atan2")],
    ("d: delta_K; n: one; r = multiply d n: K", "d r r/kind"),
    ("d: delta_K; n: one; r = divide d n: K", "d r r/kind"),
    ("v: K/s; s: s; r = multiply v s: degC", "r r/offset"),
    ("a: K; r = mean a: delta_K", "a r r/kind"),
    ("a: K; b: K; r = weighted-sum[1/2,1/2] a b: delta_K", "a b r r/kind"),
    ("a: degC; b: K; r = weighted-sum[1/2,1/2] a b", "a b r/offset"),
    ("a: degC; b: degC; r = weighted-sum[2,3] a b", "b r/offset"),
    ("x; a: degC; r = weighted-sum[1,1,1/2] x a a: K", "a r/offset"),
    ("a: degC; r = std a: degC", "r r/kind"),
    ("a: K; r = sum a", "a r/kind"),
    # No single step shows this one: it takes a search.
    ("x; r = subtract x x: K", "r r/kind"),
    ("x; y = maximum x x; z = identity y; r = add x y: K", "r y/kind r/kind"),
]

OPEN = [
    "x; d: delta_K; r = add x d",
    "x; y; r = subtract x y: delta_K",
    "x; y; r = add x y: degC",
    "x; a: degC; r = subtract a x",
    "x; r = std x: delta_K",
    "x; r = power[2] x: K^2",
    "x; n: one; r = multiply x n: delta_K",
    "x; r = convert[K] x; s = std x: delta_K",
    "x = constant[0]; r = convert[K] x; s = std x: delta_K",
    "a: K; x = assume a; s = std x: delta_K",
    # Annotating one of these settles the other, by a rule or by a default.
    "x; y; r = weighted-sum[2,-1] x y" + SCALED,
    "x; y; n: one; p = multiply x n; r = add p y" + SCALED,
]


def constraint_id(short):
    value, _, aspect = short.partition("/")
    return f"operation/make-{value}/{aspect}" if aspect else f"declaration/{value}/unit"


@pytest.mark.parametrize(("text", "expected"), VERIFIED)
def test_verified(text, expected):
    assert check(parse(text)).units["r"] == unit(expected)


@pytest.mark.parametrize(("text", "core"), CONFLICTS)
def test_conflict(text, core):
    assert set(check(parse(text)).core) == set(map(constraint_id, core.split()))


@pytest.mark.parametrize("text", OPEN)
def test_an_open_kind_or_offset_is_underconstrained(text):
    assert len(check(parse(text)).suggestions) == 1


@pytest.mark.parametrize(
    ("text", "suggested"),
    [
        ("x; y = assume x; r = subtract x y" + SCALED, "y"),
        ("x; y; a = add x x; p = multiply a y; r = divide p y" + SCALED, "y"),
        ("x; y; k: K; q = multiply x k; p = divide q x; r = add x p" + SCALED, "y"),
        ("x; y; a = add y x; b = add a a; r = subtract b x" + SCALED, ""),
        ("x; y; a = add x y; r = add x x" + SCALED, "y"),
        ("x; y; a = add y y; r = multiply a x" + SCALED, "x"),
        ("x; y; r = subtract x y: delta_K; s = subtract y x", "x"),
    ],
)
def test_only_sources_that_could_be_otherwise_are_suggested(text, suggested):
    assert check(parse(text)).suggestions == tuple(suggested.split())


@pytest.mark.parametrize("copies", [1, 250])
def test_a_kind_that_only_a_search_rules_out_is_not_open(copies):
    links = "".join(f"; x{i + 1} = identity x{i}" for i in range(copies))
    units = parse(f"x0; y; r = weighted-sum[1,1,1] x0 y y: K{links}").verify().units
    assert (units["x0"], units["y"]) == (unit("K"), unit("delta_K"))


def test_the_earlier_of_two_defaults_wins():
    head, tail = "t: K; n: one; v: K/s; s: s", "r = maximum p q"
    absolute, difference = "p = multiply t n", "q = multiply v s"
    assert check(parse(f"{head}; {absolute}; {difference}; {tail}")).units["r"] == unit("K")
    assert check(parse(f"{head}; {difference}; {absolute}; {tail}")).units["r"] == unit("delta_K")


@pytest.mark.parametrize(
    ("declared", "status"), [("degC", "verified"), ("delta_K", "underconstrained")]
)
def test_an_average_of_many_unannotated_terms(declared, status):
    names = "a b c d e f g h"
    text = f"{names.replace(' ', '; ')}; r = weighted-sum[{','.join(['1/8'] * 8)}] {names}"
    ending = "" if declared == "degC" else "; z; s = subtract r z"
    assert parse(f"{text}{ending}: {declared}").verify().status == status


@pytest.mark.xfail(strict=True, reason="scales and kinds choose their suggestions apart")
def test_a_suggestion_for_a_kind_can_also_settle_a_scale():
    # `x` must be a difference, and annotating `y` gives its scale.
    assert parse("x; y; k = convert[K] y; r = add x y").verify().suggestions == ("y",)
