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
    def compare(*bodies):
        for name, body, scale in zip("ts", bodies, "AB", strict=True):
            write(f"{name}.py", f"{HEAD.format(scale)}def f(v: Mps, w: Mps): return {body}\n")
        return us.compare("t.py:f", "s.py:f")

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
    (drift,) = compare(training, serving).drifts
    assert drift.code == "normalization-lineage-drift"
    assert words in drift.message


@pytest.mark.parametrize(
    ("training", "serving"),
    [
        ("(v + w) / A", "np.copy(w + v) / A"),
        ("v / A * 1.0", "float(v) / A"),
        ("2 * 0.7 * v / A", "v * 0.7 * 2 / A"),
        ("(v + w) / 2 / A", "(0.5 * w + 0.5 * v) / A"),
        ("np.where(v > w, v, w) / A", "np.where(w < v, v, w) / A"),
        ("np.tanh(v / A)", "np.tanh(v * 3.6 / SAME)"),
    ],
)
def test_what_is_no_drift(compare, training, serving):
    found = compare(training, serving)
    assert found, found


def test_only_the_output_that_a_site_reaches_drifts(compare):
    found = compare("v / A, w / A, v / A + w / A", "v / A, w / B, v / A + w / A")
    assert [it.training for it in found.drifts] == ["return[1]"]


def test_what_is_not_seen_is_said(compare):
    assert [it.split()[0] for it in compare(*["fit(v) / LOADED"] * 2).assumptions] == [
        "`LOADED`",
        "`fit`",
    ]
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
