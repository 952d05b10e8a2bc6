"""One hard function costs a bounded number of steps, and no other its verdict."""

import unitsentinel as us
from unitsentinel.base.budgets import USUAL_WORK, Budget
from unitsentinel.frontends.python import checker

GOOD = "def good(d: M) -> M: return 2 * d\n"
NESTED = "".join(f"{' ' * at}for a{at} in (1, 2, 3, 4):\n" for at in range(1, 7))
LONG = f"{NESTED}        d = good(d)\n"


def reasons(report):
    return {it.graph.graph_id: it.reason for it in report.results}


def test_a_function_that_is_long_to_follow_is_unknown_until_the_limit_is_raised(write):
    write("a.py", f"{GOOD}def long(d):\n{LONG}")
    assert reasons(us.check()) == {"good": None, "long": "work-limit"}
    raised = us.Limits(max_work=100 * USUAL_WORK)
    assert reasons(us.check(limits=raised)) == {"good": None, "long": None}


def test_all_the_solving_of_a_function_shares_one_budget(write, monkeypatch):
    rounds = "".join(f" t = t + 0.0{130 + at} * h * (t - 3{at}.5)\n" for at in range(12))
    write("a.py", f'{GOOD}def hard(t: Annotated[float, "degC"], h: S):\n{rounds} return t')
    monkeypatch.setattr(checker, "LEAST_WORK", 300)
    monkeypatch.setattr(checker, "WORK_FOR_AN_OP", 0)
    spent, spend = [], Budget.spend
    monkeypatch.setattr(Budget, "spend", lambda it, steps: (spent.append(steps), spend(it, steps)))
    report = us.check(cache=False)
    assert reasons(report) == {"good": None, "hard": "work-limit"}
    assert "within 300 steps" in report.results[1].message
    assert sum(spent) < 3000


def test_code_that_is_cut_short_upsets_the_state_that_it_names(write):
    write("state.py", "offset = 0.0")
    write("reader.py", "import state\ndef read(d: M) -> M: return d + state.offset")
    assert us.check()
    write("writer.py", f"import state\n{GOOD}def long(d):\n{LONG} state.offset = d * d")
    read = us.check().results[0]
    assert (read.status, read.findings[0].place.path) == ("unknown", "writer.py")
    assert "too long to follow" in read.message


def test_a_large_helper_is_followed_only_for_code_that_needs_a_proof(write):
    body = " x = x + x - x + x - x\n" * 150
    stated = 'def stated(d):\n """:param d: Depth [m]\n :return: Depth [m]"""\n return large(d)\n'
    write("a.py", f"def large(x):\n{body} return x\n{stated}def proved(d: M) -> M: return large(d)")
    report = us.check()
    assert reasons(report) == {"stated": "unsupported-operation", "proved": None}
    assert "too large to follow" in report.results[0].message
    assert us.check("a.py:stated").results[0]
    write("pyproject.toml", '[tool.unitsentinel]\nprove = ["a.py"]')
    assert reasons(us.check()) == {"stated": None, "proved": None}
