"""Source that would hang or exhaust a checker which followed it all the way."""

import pytest

import unitsentinel as us
from unitsentinel.frontends.python.modules import disk

HEAD = 'from typing import Annotated\nM = Annotated[float, "m"]\n'
DEF = "def f(x: M) -> M:\n"


def lines(count, pattern):
    return "".join(pattern.format(n=n, next=n + 1, pad=" " * (n + 1)) + "\n" for n in range(count))


OUTCOMES = {
    "tower": (f"{DEF} return x * 9 ** 9 ** 9", "unknown"),
    "long number": (f"{DEF} return x * {'9' * 4000}", "unknown"),
    "huge exponent": (f"{DEF} return x ** 1e300", "underconstrained"),
    "shift": (f"{DEF} return x * (1 << 10**10)", "unknown"),
    "long text": (f"{DEF} s = 'a' * 10**12\n" + " s = s + s\n" * 80 + " return x", "verified"),
    "long list": (f"{DEF} return sum([x] * 10**12)", "verified"),
    "long range": (f"{DEF} return sum(x for _ in range(10**15))", "verified"),
    "squares": (DEF + " x = x * x\n" * 3000 + " return x", "unknown"),
    "doubling list": (f"{DEF} a = [x]\n" + " a = a + a\n" * 80 + " return a[0]", "verified"),
    "doubling list of two units": (
        f"{DEF} a = [x, x * x]\n" + " a = a + a\n" * 80 + " return a[1]",
        "unknown",
    ),
    "doubling tuple": (f"{DEF} a = x\n" + " a = a, a\n" * 80 + " return a", "verified"),
    "list in itself": (f"{DEF} a = [x]\n a[0] = a\n return a", "unknown"),
    "recursion": (f"def g(x): return h(x)\ndef h(x): return g(x)\n{DEF} return g(x)", "unknown"),
    "lambda of itself": (f"{DEF} return (lambda g: g(g))(lambda g: g(g))", "unknown"),
    "fan": (
        lines(30, "def g{n}(x): return g{next}(x) + g{next}(x)")
        + "def g30(x): return x\n"
        + f"{DEF} return g0(x)",
        "verified",
    ),
    "deep calls": (lines(500, "def g{n}(x): return g{next}(x)") + f"{DEF} return g0(x)", "unknown"),
    "constants of each other": (f"A = B\nB = A\n{DEF} return x * A", "unknown"),
    "constants that fan": (
        "K0 = 1\n" + lines(60, "K{next} = K{n} * K{n}") + f"{DEF} return x * K60",
        "verified",
    ),
    "aliases that fan": (
        "T0 = M\n" + lines(60, "T{next} = tuple[T{n}, T{n}]") + "def f(x: T60): pass",
        "error",
    ),
    "class of itself": (f"class A(A): pass\n{DEF} return A().y", "unknown"),
    "long sum": (f"{DEF} return x" + " + x" * 800, "verified"),
    "longer sum": (f"{DEF} return x" + " + x" * 100_000, "error"),
    "brackets": (f"{DEF} return {'(' * 1000}x{')' * 1000}", "error"),
    "negations": (f"{DEF} return {'-' * 900}x", "unknown"),
    "long elif": (
        f"{DEF} if x: pass\n" + lines(300, " elif x > {n}: x = 2 * x") + " return x",
        "verified",
    ),
    "nested loops": (
        DEF + lines(19, "{pad}for a{n} in (1, 2, 3, 4):") + " " * 20 + "x = x + x\n return x",
        "unknown",
    ),
    "nested whiles": (
        DEF + lines(19, "{pad}y{n} = 0\n{pad}while x > y{n}:\n{pad} y{n} += x") + " return x",
        "unknown",
    ),
}


@pytest.mark.parametrize("name", OUTCOMES)
def test_ends_with_a_verdict_or_a_refusal(name, tmp_path):
    text, outcome = OUTCOMES[name]
    (tmp_path / "a.py").write_text(HEAD + text)
    report = us.check(tmp_path, limits=us.Limits(max_work=100_000))
    assert [it.level for it in report.errors] + [it.status for it in report.results] == [outcome]


def test_a_large_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.py").open("wb") as file:
        file.truncate(disk.MAX_SOURCE_BYTES + 1)
    assert "over the limit" in us.check(tmp_path).errors[0].message
