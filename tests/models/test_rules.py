"""What the evaluator cannot judge: numbers, fitted weights, and what has no rule."""

import pytest

import unitsentinel as us
from tests.models.building import model, table, verdict

MIXED = ["km/h", "kg", "degC"]
DENSE = "float[3, 1] w = {0.3, -1.2, 0.7}"
SCALER = "float[3] mean = {31.5, 1210, 14.2}, float[3] spread = {8.1, 140, 6.3}"
SCALED = "d = Sub(x, mean) y = Div(d, spread)"
ACROSS = "int64[1] a = {{1}}, float k = {{{}}}"
FIRST = "int64[1] at = {0}"
PICK = "c = Gather<axis = 1>(x, at)"


@pytest.mark.parametrize(
    ("body", "constants", "x", "y", "status"),
    [
        ("y = Div(x, k)", "float k = {3.6}", "km/h", "m/s", "verified"),
        ("y = Mul(x, k)", "float k = {3.6}", "km/h", "m/s", "conflict"),
        ("y = Add(x, k)", "float k = {273.15}", "degC", "K", "verified"),
        ("y = Sub(x, k)", "float k = {273.15}", "degC", "K", "conflict"),
        ("k = Constant<value_float = 0.001>() y = Mul(k, x)", "", "W", "kW", "verified"),
        ("f = Cast<to = 1>(k) y = Div(x, f)", "int64 k = {60}", "s", "min", "verified"),
        (
            "y = Mul(x, k)",
            "float[3] k = {3.6, 1, 1000}",
            ["m/s", "kg", "s"],
            ["km/h", "kg", "ms"],
            "verified",
        ),
        (
            "y = Mul(x, k)",
            "float[3] k = {3.6, 1, 100}",
            ["m/s", "kg", "s"],
            ["km/h", "kg", "ms"],
            "conflict",
        ),
        ("y = MatMul(x, w)", DENSE, MIXED, "L/h", "verified"),
        ("h = MatMul(x, w) y = Sigmoid(h)", DENSE, MIXED, "L/h", "conflict"),
        (f"h = MatMul(x, w) {PICK} y = Add(c, h)", f"{DENSE}, {FIRST}", MIXED, "km/h", "verified"),
        (f"h = MatMul(x, w) {PICK} y = Add(c, h)", f"{DENSE}, {FIRST}", MIXED, "m/s", "conflict"),
        (f"h = MatMul(x, w) {PICK} y = Mul(c, h)", f"{DENSE}, {FIRST}", MIXED, "km/h", "verified"),
        (SCALED, SCALER, MIXED, "1", "verified"),
        ("p = Mul(x, mean) y = ReduceSum(p)", SCALER, MIXED, "L/h", "verified"),
        ("p = Mul(x, mean) y = Add(p, x)", SCALER, MIXED, None, "conflict"),
        ("y = ReduceSum(x)", "", ["m", "km", "m"], None, "conflict"),
        ("y = ReduceSum(x)", "", "degC", None, "conflict"),
        (
            "s = ReduceSum(x) n = Size(x) f = Cast<to = 1>(n) y = Div(s, f)",
            "",
            "degC",
            "degC",
            "verified",
        ),
        ("s = ReduceSum(x, a) y = Div(s, k)", ACROSS.format(3), "degC", "degC", "verified"),
        ("s = ReduceSum(x, a) y = Div(s, k)", ACROSS.format(4), "degC", "degC", "conflict"),
        ("y = ReduceMean(x)", "", "degC", "degC", "verified"),
        ("y = ReduceProd(x, a)", "int64[1] a = {1}", ["m", "kg", "m"], "kg*m^2", "verified"),
        ("y = LayerNormalization(x, spread)", SCALER, MIXED, None, "conflict"),
        ("y = LayerNormalization(x, spread)", SCALER, "degC", "1", "verified"),
        (
            'y = Einsum<equation = "bc,bc->c">(x, x)',
            "",
            ["m", "s", "1"],
            ["m^2", "s^2", "1"],
            "verified",
        ),
        ('y = Einsum<equation = "bc,bc->b">(x, x)', "", ["m", "s", "1"], None, "conflict"),
        ('y = Einsum<equation = "...c->...c">(x)', "", MIXED, MIXED, "verified"),
        ("y = own.Magic(x)", "", MIXED, MIXED, "unknown"),
        ("y = Sin(x)", "", "deg", None, "conflict"),
        ("y = Relu(x)", "", None, None, "underconstrained"),
        ("y = own.Magic(x)", "", "1", "1", "verified"),
        ("y = own.Magic(x)", "", "m", None, "unknown"),
        ("y = own.Magic(x)", "", "%", None, "unknown"),
        ("y = own.Magic(x)", "", None, None, "unknown"),
        ("y = own.Magic(x)", "", "1", "m", "unknown"),
        ("unused = own.Magic(x) y = Neg(x)", "", "m", "m", "verified"),
        ("c = own.Magic(x) s = Sin(x) y = Add(c, s)", "", "m", None, "conflict"),
    ],
)
def test_verdicts(body, constants, x, y, status):
    result = verdict(table(body, constants), x, y)
    assert (result.status, result.warnings) == (status, ()), result


@pytest.mark.parametrize(
    ("mean", "status"), [(MIXED, "verified"), (["m/s", "kg", "degC"], "conflict")]
)
def test_a_declared_scaler_is_checked(mean, status):
    constants = {"mean": mean, "spread": ["km/h", "kg", "delta_degC"]}
    result = verdict(table(SCALED, SCALER), MIXED, "1", constants)
    assert (result.status, result.assumptions) == (status, ())


def test_an_operator_with_no_rule_is_named():
    result = verdict(table("[spell] y = own.Magic(x)"), ["1", "kg", "1"])
    assert "`own.Magic` has no rule" in result.message
    assert "node `spell`" in result.message


def test_a_future_opset_is_not_trusted():
    assert verdict(table("y = Neg(x)"), "m", opset=999).status == "unknown"


@pytest.mark.parametrize(("x", "status"), [("m", "verified"), (["m", "s", "m"], "unknown")])
def test_an_index_that_is_known_only_at_run_time(x, status):
    text = "(float[n, 3] x, int64[1] at) => (float[] y) { y = Gather<axis = 1>(x, at) }"
    assert verdict(text, x, "m").status == status


def test_one_fault_in_many_columns_is_one_finding():
    (finding,) = verdict(table("y = Exp(x)", width=12), "m").findings
    assert "`x[0]`, `x[1]`" in finding.message


@pytest.mark.parametrize(("other", "status"), [("Neg", "verified"), ("Sqrt", "conflict")])
def test_both_branches_must_agree(other, status):
    text = f"""(float[n] x, bool c) => (float[] y) {{ y = If(c) <
        then_branch = a () => (float[n] p) {{ p = Abs(x) }},
        else_branch = b () => (float[n] q) {{ q = {other}(x) }} > }}"""
    assert verdict(text, "m").status == status


def test_a_local_function_is_followed():
    function = """<domain: "own", opset_import: ["": 21]>
        Over <by> (a) => (b) { k = Constant<value_float: float = @by>() b = Div(a, k) }"""
    for by, status in ((3.6, "verified"), (36.0, "conflict")):
        text = table(f"y = own.Over<by = {by}>(x)")
        assert verdict(text, "km/h", "m/s", functions=function).status == status


def test_a_function_that_calls_itself_is_unknown():
    function = '<domain: "own", opset_import: ["own": 1]> Again (a) => (b) { b = own.Again(a) }'
    assert verdict(table("y = own.Again(x)"), "m", functions=function).reason == "nesting"


def compared(training, serving, x=MIXED):
    units = {"inputs": {"x": x}}
    return us.compare(*(us.from_onnx(model(it), units) for it in (training, serving)))


AS_OPERATOR = "y = ai.onnx.ml.Scaler<offset = [31.5, 1210.0, 14.2], scale = [{}, {}, {}]>(x)"


@pytest.mark.parametrize(("spread", "status"), [(140, "compatible"), (141, "drift")])
def test_a_scaler_is_one_site_however_it_is_exported(spread, status):
    found = compared(table(SCALED, SCALER), table(AS_OPERATOR.format(1 / 8.1, 1 / spread, 1 / 6.3)))
    assert found.status == status, found


def test_swapped_columns_drift_even_in_one_unit():
    body = "c = Gather<axis = 1>(x, at) y = MatMul(c, w)"
    pair = [table(body, f"{DENSE}, int64[3] at = {{{it}}}") for it in ("0, 1, 2", "1, 0, 2")]
    assert compared(*pair, x="m").status == "drift"
    assert compared(pair[1], pair[1], x="m")
