"""Random feature functions, compared and run. No edit that changes a number may go unnoticed."""

import ast
import contextlib
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unitsentinel as us
from tests.comparing.running import are_same, numbers, source
from tests.profiles import examples

# Each step as a table writes it, and as a request does. `{a}` and `{b}` are earlier speeds.
STEPS = [
    ("{a} + {b}", "{b} + {a}"),
    ("{a} - {b}", "-{b} + {a}"),
    ("{a} * {k}", "{k} * {a}"),
    ("({a} + {b}) / {k}", "{b} / {k} + {a} / {k}"),
    ("{a} * {b} / REF", "{b} / REF * {a}"),
    ("{a}.abs()", "abs({a})"),
    ("{a}.clip(-{k}, 20)", "max(-{k}, min({a}, 20))"),
    ("np.maximum({a}, {b})", "max({b}, {a})"),
    ("np.minimum({a}, {b})", "min({a}, {b})"),
    ("{a}.where({a} > {k}, {b})", "{a} if {k} < {a} else {b}"),
    ("{a}.mask({a} >= {k}, {b})", "{a} if not {a} >= {k} else {b}"),
    ("np.tanh({a} / REF) * REF", "REF * math.tanh({a} / REF)"),
    ("np.floor({a})", "math.floor({a})"),
    ('df["gap"].fillna({k}) + {a}', "({k} if req.gap is None else req.gap) + {a}"),
    ('{a} * (df["kind"] == "a") + {b}', '{b} + (req.kind == "a") * {a}'),
    ('{a} * (df["at"].dt.hour > {k})', "{a} * (req.at.hour > {k})"),
    ('{a} * (df["at"].dt.month > {k})', "{a} * (req.at.month > {k})"),
]
ACROSS_ROWS = [
    "{a} - {a}.mean()",
    "{a} - {a}.median()",
    "{a}.std() + {b}",
    "np.std({a}) + {b}",
    "{a}.rolling({k}, min_periods=1).mean()",
    "{a}.rolling({k}, min_periods=1).sum()",
    "{a}.shift({k}).fillna(0)",
    "{a}.cummax()",
    "{a}.sort_values() + {b}",
    "{a}.sort_values().to_numpy() + {b}",
]
IN_PLACE = ["{a}; {x} += {b}", "{a}.copy(); {x} += {b}", "{a}.copy(); {x}[{b} > {k}] = 0"]
FOR_A_TABLE = [it for it, _ in STEPS] + ACROSS_ROWS + IN_PLACE
FIELD = st.integers(0, 99)
PROGRAMS = st.lists(st.tuples(FIELD, FIELD, FIELD, FIELD), min_size=1, max_size=4)
EDITS = st.tuples(FIELD, st.integers(0, 3), st.integers(1, 99))


def written(program, templates, stem="x"):
    is_request = any("req" in it for it in templates)
    lines = [
        f"{stem}0, {stem}1 = " + ("req.v, req.w" if is_request else 'df["v"] * 1, df["w"] * 1')
    ]
    for at, (step, first, second, number) in enumerate(program, 2):
        names = {"a": f"{stem}{(at - 1 - first) % at}", "b": f"{stem}{second % at}"}
        step = templates[step % len(templates)]
        lines.append(f"{stem}{at} = " + step.format(**names, k=2 + number % 4, x=f"{stem}{at}"))
    return source("\n".join([*lines, f"{stem}{len(program) + 1} + {stem}1"]))


def edited(program, edit):
    at, field, change = edit[0] % len(program), *edit[1:]
    step = [it + change if place == field else it for place, it in enumerate(program[at])]
    return [*program[:at], tuple(step), *program[at + 1 :]]


@contextlib.contextmanager
def saved(*texts):
    with tempfile.TemporaryDirectory() as folder:
        for at, text in enumerate(texts):
            Path(folder, f"side{at}.py").write_text(text)
        yield [f"{folder}/side{at}.py:f" for at in range(len(texts))]


@settings(max_examples=examples(80))
@given(PROGRAMS, EDITS)
def test_an_edit_that_changes_a_number_is_never_compatible_and_breaks_the_pins(program, edit):
    texts = written(program, FOR_A_TABLE), written(edited(program, edit), FOR_A_TABLE)
    if are_same(*map(numbers, texts)):
        return
    with saved(*texts) as (before, after):
        assert us.compare(before, after).status != "compatible"
        with pytest.raises(us.MismatchError, match="serving has changed"):
            us.compare(before, after, plan=us.plan(before, before))
        if (result := us.verify(before)) and not result.warnings:
            assert not us.replay(us.certify(result), after)


@settings(max_examples=examples(60))
@given(PROGRAMS, EDITS)
def test_a_request_matches_its_table_until_a_number_changes(program, edit):
    table, single = zip(*STEPS, strict=True)
    texts = [
        written(program, table),
        *(written(it, single, "y") for it in (program, edited(program, edit))),
    ]
    with saved(*texts) as (training, serving, changed):
        found = us.compare(training, serving, renames={"df": "req"})
        assert found, found
        if not are_same(numbers(texts[0]), numbers(texts[2])):
            assert not us.compare(training, changed, renames={"df": "req"})


@settings(max_examples=examples(30))
@given(PROGRAMS)
def test_renaming_and_reformatting_neither_drift_nor_break_a_pin(program):
    other = ast.unparse(ast.parse(written(program, FOR_A_TABLE, "speed_")))
    other = other.replace("df: Table):", 'df: Table):\n    """Features."""  # A comment.\n')
    with saved(written(program, FOR_A_TABLE), other) as (before, after):
        found = us.compare(before, after, plan=us.plan(before, before))
        assert found or found.reason.startswith("training-"), found
        if (result := us.verify(before)) and not result.warnings:
            assert us.replay(us.certify(result), after)
