import pytest
from hypothesis import given
from hypothesis import strategies as st

import unitsentinel as us


def graph(inputs="a b", outputs="y", formula=lambda it: it["a"] / it["b"], **options):
    b = us.Builder(dtype=options.get("dtype", "float32"))
    units = {"a": "m", "b": "m", "c": "K"} | options
    terms = {it: b.input(it, units[it], shape=options.get(f"{it}_shape")) for it in inputs.split()}
    for name in outputs.split():
        b.output(name, formula(terms) if name == "y" else terms.get(name, b.constant(1, "K")))
    return b.build()


def codes(training, serving, **options):
    found = us.compare(training, serving, **options)
    assert us.decode_comparison(found.data) == found
    assert found.status == ("drift" if found.drifts else "compatible"), found
    return [it.code.removesuffix("-drift") for it in found.drifts]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"a": "meter", "b": "1000 mm"}, []),
        ({"inputs": "a b"}, ["missing-in-serving"]),
        ({"outputs": "y c"}, ["extra-in-serving"]),
        ({"inputs": "a b", "outputs": "y c"}, ["role"]),
        ({"inputs": "b a c"}, ["position"] * 2),
        ({"dtype": "float64"}, ["dtype"] * 4),
        ({"c_shape": (3,)}, ["shape"]),
        ({"a": "km", "b": "km"}, ["explicit-unit"] * 2 + ["scale"] * 2),
        ({"a": "s", "b": "s"}, ["explicit-unit"] * 2 + ["dimension"] * 2),
        ({"c": "delta_K"}, ["explicit-unit", "kind"]),
        ({"c": "degC"}, ["explicit-unit", "offset"]),
        ({"formula": lambda it: it["b"] / it["a"]}, ["normalization-lineage"]),
    ],
)
def test_each_code(change, expected):
    assert codes(graph("a b c"), graph(**{"inputs": "a b c"} | change)) == expected


HEAD = """\
import numpy as np
Mps = Annotated[float, "m/s"]
A: Mps = 30
B: Mps = 31.0
SAME: Kph = 108
LOADED: Mps = load()
def unit(v: Mps) -> Annotated[float, "1"]: return v / {}
def kph(v: Mps) -> Kph: return v * 3.6
def fit(v: Mps) -> Mps: return v ** 1.1  # unitsentinel: trust
"""


@pytest.fixture
def compare(write):
    def compare(*bodies, **options):
        for name, body, scale in zip("ts", bodies, "AB", strict=True):
            write(f"{name}.py", f"{HEAD.format(scale)}def f(v: Mps, w: Mps): return {body}\n")
        return us.compare("t.py:f", "s.py:f", **options)

    return compare


@pytest.mark.parametrize(
    ("training", "serving", "words"),
    [
        ("v / A", "v / B", "training divides by 30 m/s, serving by 31 m/s"),
        ("unit(v)", "unit(v)", "training divides by 30 m/s, serving by 31 m/s"),
        ("v / w", "w / v", "training divides v by w, serving divides w by v"),
        ("(v - w) / A", "(w - v) / A", "training divides v - w by 30 m/s, serving divides w - v"),
        ("v * (1 / A)", "v * (1 / B)", "training multiplies v by"),
        ("v / A / 2", "v / A", "training divides v/(30 m/s) by 2, and serving does not"),
        ("v / A * 2 * (v / A)", "(v / A) ** 2", "training divides v by 30 m/s more often than"),
        ("(v - 12.1) / 3.4", "(v - 12.1) / 4", "training divides by 3.4, serving by 4"),
        ("(v - 12.1) * 0.3", "(v - 12) * 0.3", "serving multiplies v - 12 m/s by 0.3"),
        ("v / A * 0.5", "v / A * 0.25", "serving multiplies v/(30 m/s) by 0.25"),
        ("v / A * (w / A) ** -1", "v / B * (w / A) ** -1", "serving by 31 m/s"),
        ("(v - (w - A)) / A", "(v - w - A) / A", "training divides v - (w - 30 m/s) by"),
        ("-2 * v / A", "2 * v / A", "serving divides v*2 by"),
        ("(v @ w) / A**2", "(w @ v) / A**2", "serving divides w @ v"),
        (
            "abs(abs(abs(abs(v - A)))) / w",
            "abs(abs(abs(abs(v - B)))) / w",
            "has 30 m/s where serving has 31 m/s",
        ),
        (
            "round(v) / A",
            "round(kph(v)) / SAME",
            "round(v in m/s) by 30 m/s, serving divides round(v in km/h)",
        ),
    ],
)
def test_lineage_is_put_in_words(compare, training, serving, words):
    drift, *others = compare(training, serving).drifts
    assert drift.code == "normalization-lineage-drift"
    assert words in drift.message
    assert {it.code for it in others} <= {"computation-drift"}
    assert words in compare(training, serving, scope="normalizations").drifts[0].message


@pytest.mark.parametrize(
    ("training", "serving"),
    [
        ("(v + w) / A", "np.copy(w + v) / A"),
        ("v / A", "v * A**-1"),
        ("v / A / 2", "v * (1 / A) * 0.5"),
        ("v / A / (w / A)", "v / A * (w / A) ** -1"),
        ("0.5 * w * v**2", "v * v * w / 2"),
        ("-(v / A)", "v / -A"),
        ("v / A * 1.0", "float(v) / A"),
        ("2 * 0.7 * v / A", "v * 0.7 * 2 / A"),
        ("(v + w) / 2 / A", "(0.5 * w + 0.5 * v) / A"),
        ("np.where(v > w, v, w) / A", "np.where(w < v, v, w) / A"),
        ("np.tanh(v / A)", "np.tanh(v * 3.6 / SAME)"),
    ],
)
def test_what_is_no_drift(compare, training, serving):
    found = compare(training, serving)
    assert (found.status, found.warnings) == ("compatible", ())


@pytest.mark.parametrize(
    ("training", "serving", "words"),
    [
        ("np.clip(v / A, 0, 1)", "np.clip(v / A, 0, 2)", "training has `1`, serving has `2`"),
        ("np.tanh(v / 2 / A)", "np.sin(v / 2 / A)", "serving has `np.sin(v / 2 / A)`"),
        ("v.fillna(0) / A", "v / A", "training has `v.fillna(0)`, serving has `v`"),
        ("v / v.std()", "v / v.std(ddof=0)", "serving has `v.std(ddof=0)`"),
        ("v.dropna() / A", "v / A", "training has `v.dropna()`"),
        ("v.head(2) / A", "v.tail(2) / A", "training has `v.head(2)`"),
        ("v.astype(int) / A", "v / A", "training has `v.astype(int)`"),
        ("v / v.mean()", "v / np.average(v, weights=w)", "serving has `np.average("),
        ("v / np.percentile(v, 90)", "v / np.percentile(v, 99)", "90 in training, and 99 in"),
        ("v / v.rolling(5).mean()", "v / v.rolling(2 * 5).mean()", "5 in training, and 10 in"),
        ("v.fillna(0) / A", "v.fillna(5) / A", "training has `0`, serving has `5`"),
        ("np.interp(v, [0, 30], [0, 1])", "np.interp(v, [0, 31], [0, 1])", "[0, 31]"),
        ("v[v > 5] / A", "v[6 < v] / A", "training has `5`, serving has `6`"),
        ("v / 2 if v > w else v", "v / 2 if v < w else v", "`v > w`, serving has `v < w`"),
        ("v / (3 if v > w else 4)", "v / (4 if v > w else 3)", "in another order"),
        ("v / np.log(2)", "v / np.log(3)", "serving has `3`"),
        ("v / max(2, 3)", "v / min(2, 3)", "serving has `min(2, 3)`"),
        ("v, np.where(v > w, 1, 0)", "v, np.where(v > w, 0, 1)", "`np.where(v > w, 0, 1)`"),
        ("v, 1.0", "v, 2.0", "serving has `2.0`"),
        ("v.rank()", "w.rank()", "training has `v`, serving has `w`"),
        ("np.concatenate([v, w])", "np.concatenate([w, v])", "in another order"),
        ("v if v > w else w", "w if v > w else v", "in another order"),
        ("v / v.mean(axis=0)", "v / v.mean(axis=1)", "`axis` is 0 in training, and 1 in serving"),
        ("v[:-1] / A", "v / A", "training has `v[:-1]`"),
    ],
)
def test_any_other_difference_drifts_until_it_is_accepted(compare, training, serving, words):
    found = compare(training, serving)
    (drift,) = found.drifts
    assert (drift.code, words in drift.message) == ("computation-drift", True), found
    assert [it.split(":")[:2] for it in drift.lines] == [
        ["training t.py", "12"],
        ["serving s.py", "12"],
    ]
    assert us.decode_comparison(found.data) == found
    accepted = compare(training, serving, accept=[drift.name])
    assert (accepted.status, accepted.accepted) == (
        "compatible",
        (f"{drift.name}: {drift.message}",),
    )
    same = compare(training, training)
    assert (same.status, same.warnings) == ("compatible", ())


def test_accepting_one_difference_accepts_no_other(compare):
    (drift,) = compare("v.fillna(0) / A", "v / A").drifts
    for training, serving in (("v.fillna(1) / A", "v / A"), ("v.fillna(0) / A", "v / B")):
        assert compare(training, serving, accept=[drift.name]).status == "drift"
    assert compare("(v.fillna( 0 )) / A", "v/A", accept=[drift.name])
    (cap,) = compare("min(v, 5), min(w, 5)", "min(v, 6), min(w, 5)").drifts
    assert not compare("min(v, 5), min(w, 5)", "min(v, 6), min(w, 6)", accept=[cap.name])
    outdated = compare("v / A", "v / A", accept=[drift.name])
    assert outdated.warnings == (f"`{drift.name}` is accepted, but no difference has that name",)


@pytest.mark.parametrize(
    ("training", "serving", "expected"),
    [
        ("np.clip(v / A, 0, 1)", "np.clip(v / A, 0, 2)", []),
        ("v - w", "w - v", []),
        ("v / v.rolling(5).mean()", "v / v.rolling(9).mean()", ["normalization-lineage-drift"]),
    ],
)
def test_the_narrow_scope_asks_only_of_normalizations(compare, training, serving, expected):
    found = compare(training, serving, scope="normalizations")
    assert ([it.code for it in found.drifts], found.scope) == (expected, "normalizations")
    assert bool(found) == any("not compared" in it for it in found.assumptions) == (not expected)


def test_code_that_is_not_followed_is_named_on_both_sides(write):
    text = """\
        def f(v: Kph):
            while v > {}:
                v = v / 2
            return v, v * {}
    """
    write("t.py", text.format(10, 2))
    write("s.py", text.format(20, 2))
    found = us.compare("t.py:f", "s.py:f")
    assert (found.status, found.reason) == ("indeterminate", "unseen-difference")
    assert found.message.startswith("training at t.py:4:5 and serving at s.py:4:5 may differ")
    assert us.compare("t.py:f", "s.py:f", accept=[found.message.split("accept ")[1].split()[0]])
    write("s.py", text.format(20, 3))
    found = us.compare("t.py:f", "s.py:f")
    assert (found.status, len(found.warnings)) == ("drift", 1)


def test_a_graph_cannot_vouch_for_what_it_does_not_hold(compare):
    for body, status in (("v / A + 2", "compatible"), ("v.rolling(5).mean() / A", "indeterminate")):
        compare(body, body)
        assert us.compare("t.py:f", us.verify("s.py:f").graph).status == status


def test_defaults_and_the_options_of_helpers_are_compared(write):
    text = """\
        WINDOW = {}
        def shift(x, n): return x.rolling(WINDOW).mean()
        def f(v: Kph, {}: Kph = {}): return shift(v, 1) / {}
    """
    write("t.py", text.format(5, "top", 90, "top"))
    for window, default, words in (
        (5, 90, "compatible"),
        (6, 90, "and 6 in"),
        (5, 80, "default of `top`"),
    ):
        write("s.py", text.format(window, "limit", default, "limit"))
        found = us.compare("t.py:f", "s.py:f", renames={"top": "limit"})
        assert words in repr(found)
        assert (bool(found), found.warnings) == (words == "compatible", ())


@pytest.mark.parametrize(
    ("text", "ours", "theirs"),
    [
        ("K: Kph = np.array({})\ndef f(v: Kph): return v / K", [3.4, 8], [8, 3.4]),
        ("K: Kph = np.array({})\ndef f(v: Kph): return v / K", [*range(20)], [*range(19), 7]),
        ("def f(v: Kph, k: str): return v / {}[k]", {"a": 7, "b": 9}, {"b": 7, "a": 9}),
        ("def f(v: Kph, k: str): return v / 7 if k == {!r} else v", "a", "b"),
    ],
)
def test_constants_that_the_graph_blurs_are_compared(write, text, ours, theirs):
    for name, it in (("t.py", ours), ("s.py", theirs)):
        write(name, f"import numpy as np\n{text.format(it)}")
    assert {it.code for it in us.compare("t.py:f", "s.py:f").drifts} == {"computation-drift"}
    assert us.compare("t.py:f", "t.py:f")


def test_a_named_column_has_no_position_to_differ_in(write):
    write("t.py", 'def f(df: Annotated[DataFrame, {"d": "m", "t": "s"}]): return df["d"] / df["t"]')
    write("s.py", "def f(d: M, t: S): return d / t")
    assert codes("t.py:f", "s.py:f", renames={"df['d']": "d", "df['t']": "t"}) == []


def test_swapped_outputs_drift_with_no_normalization(compare):
    first, second = compare("np.column_stack([v, w])", "np.column_stack([w, v])").drifts
    assert first.code == second.code == "position-drift"
    assert first.message == "training gives v here, and serving gives that as `return[1]`"


def test_only_the_output_that_a_site_reaches_drifts(compare):
    found = compare("v / A, w / A, v / A + w / A", "v / A, w / B, v / A + w / A")
    assert [it.training for it in found.drifts] == ["return[1]"]
    (drift,) = compare("v / A, v / A", "v / A, np.sign(v)").drifts
    assert drift.message == "training divides v by 30 m/s, and serving does not"


def test_what_is_not_seen_is_said(compare):
    (assumed,) = compare(*["fit(v) / LOADED"] * 2).assumptions
    assert assumed == "`load()` is not seen, and is taken to be the same on both sides"
    compare("unit(v)", "unit(v)")
    exports = us.compare(us.verify("t.py:f").graph, us.verify("s.py:f").graph)
    assert (exports.status, exports.reason) == ("indeterminate", "unseen-call")


def test_fields_and_columns(write):
    text = """\
        class Model:
            def __init__(self): self.top: Annotated[float, "km/h"] = {}
            def f(self, table: Annotated[DataFrame, {}]): return table["v"] / self.top
    """
    write("t.py", text.format(90, {"v": "km/h", "t": "s"}))
    write("s.py", text.format(100, {"t": "s", "v": "km/h"}))
    assert codes("t.py:Model.f", "s.py:Model.f") == ["normalization-lineage"]


COMMUTING = ("add", "multiply", "minimum", "maximum")
STEPS = st.lists(
    st.tuples(
        st.sampled_from((*COMMUTING, "divide", "subtract")), st.integers(0, 99), st.integers(0, 99)
    ),
    min_size=1,
    max_size=12,
)


def chained(steps, prefix="", flips=()):
    b = us.Builder()
    terms = [b.input(f"{prefix}a", "1"), b.input(f"{prefix}b", "1"), b.constant(3)]
    for at, (operation, left, right) in enumerate(steps):
        pair = [terms[left % len(terms)], terms[right % len(terms)]]
        if at in flips:
            pair = [+it for it in pair[:: -1 if operation in COMMUTING else 1]]
        terms.append(b.apply(operation, *pair).named(f"{prefix}v{at}"))
    b.output(f"{prefix}y", terms[-1] / terms[0])
    return b


@given(STEPS, st.sets(st.integers(0, 11)))
def test_renaming_and_commuting_never_drift(steps, flips):
    renames = {it: f"new-{it}" for it in "aby"}
    assert codes(chained(steps), chained(steps, "new-", flips), renames=renames) == []


@given(STEPS, STEPS)
def test_compatible_normalizations_give_equal_numbers(ours, theirs):
    def value(steps):
        terms = [1.37, 0.59, 3.0]
        for name, left, right in steps:
            x, y = terms[left % len(terms)], terms[right % len(terms)]
            terms.append(
                [x + y, x * y, min(x, y), max(x, y), x / (y or 1), x - y][
                    (*COMMUTING, "divide", "subtract").index(name)
                ]
            )
        return terms[-1]

    theirs = [*ours[:-1], theirs[0]]
    if not codes(chained(ours), chained(theirs)):
        assert value(ours) == pytest.approx(value(theirs))


def test_a_shared_graph_is_not_expanded():
    def doubled(last):
        b = us.Builder()
        term = b.input("x", "1") / last
        for _ in range(3000):
            term = term / term.exp()
        b.output("y", term)
        return b

    assert (
        us.compare(doubled(2), doubled(3)).drifts[0].message
        == "training divides by 2, serving by 3"
    )
