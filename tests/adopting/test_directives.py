"""`# unitsentinel: ignore[code]`, and the directives that are misspelt or unused."""

import json
import linecache
from pathlib import Path

import pytest

import unitsentinel as us
from tests.conftest import HEAD
from unitsentinel.cli import main
from unitsentinel.report.ci import sarif

IGNORE = "# unitsentinel: ignore[dimension]"
WARNED = 'def f(v: Kph) -> Annotated[float, "m/s"]:\n    return v * 0.2778'
MEANT = f"{WARNED}  # unitsentinel: ignore[rounded-conversion]\n"


def shown(path):
    return [(str(it.code), it.place.line) for it in us.check(path).findings()]


@pytest.mark.parametrize(
    "body",
    [
        f"return d + t  {IGNORE}",
        f"return d + t  # noqa  {IGNORE} as the vendor's manual has it",
        "return d + t  #UnitSentinel:ignore[ dimension ]",
        f"return (\n        d + t\n    )  {IGNORE}",
        f"return (\n        d\n        + t  {IGNORE}\n    )",
        f"if d > t:  {IGNORE}\n        return d",
    ],
)
def test_an_ignored_conflict_fails_nothing_and_stays_a_conflict(write, body):
    write("a.py", f"def f(d: M, t: S):\n    {body}\n")
    report = us.check(strict=True)
    assert (bool(report), report.findings()) == (True, [])
    assert "comments ignore 1 finding" in repr(report)
    (record,) = report.to_dict()["results"]
    assert (record["status"], record["failed"]) == ("conflict", False)
    assert [it["ignored"] for it in record["findings"]] == [True]
    assert sarif(report)["runs"][0]["results"][0]["suppressions"] == [{"kind": "inSource"}]
    assert not us.verify("a.py:f")
    assert main(["verify", "a.py:f"]) == 1
    assert (main(["verify", "a.py:f", "--certificate", "c"]), Path("c").exists()) == (1, False)


@pytest.mark.parametrize(
    ("body", "findings"),
    [
        (f'return d + t, "{IGNORE}"', [("dimension", 4)]),
        (f'return d + t, """\n{IGNORE}"""', [("dimension", 4)]),
        (f"x = d + t  {IGNORE}\n    return d - t", [("dimension", 5)]),
        (f"{IGNORE}\n    return d + t", [("unused-directive", 4), ("dimension", 5)]),
        (f"if d:  {IGNORE}\n        return d + t", [("unused-directive", 4), ("dimension", 5)]),
        (f"return [\n d + t,  {IGNORE}\n d - t]", [("dimension", 6)]),
        (
            "return d + t  # unitsentinel: ignore[scale]",
            [("unused-directive", 4), ("dimension", 4)],
        ),
        (f"send(d)\n    return d + d  {IGNORE}", [("unmodelled-call", 4), ("unused-directive", 5)]),
    ],
)
def test_it_silences_only_its_own_code_on_its_own_line(write, body, findings):
    assert shown(write("a.py", f"def f(d: M, t: S):\n    {body}\n")) == findings
    assert not us.check()


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ("# unitsentinel: trust\ndef f(d: M, t: S):", []),
        ("def f(d: M, t: S):\n    # unitsentinel: trust\n    # It is a fit.", []),
        ("def f(d: M, t: S):\n    x = d - t  # unitsentinel: trust", [("dimension", 5)]),
        (
            "class A:  # unitsentinel: trust\n  def f(self, d: M, t: S):",
            [("unused-directive", 3), ("dimension", 5)],
        ),
        ('def f(d: M, t: S, text="# unitsentinel: trust"):', [("dimension", 4)]),
        (
            "# unitsentinel: trust\n\ndef f(d: M, t: S):",
            [("unused-directive", 3), ("dimension", 6)],
        ),
    ],
)
def test_where_trust_counts(write, text, findings):
    assert shown(write("a.py", f"{text}\n    print(d + t)\n")) == findings


def test_bad_input_cannot_be_ignored(write):
    write("a.py", 'def f(d: Annotated[float, "m/"]): return d  # unitsentinel: ignore[unit]')
    assert main(["check"]) == 4


@pytest.mark.parametrize(
    ("comment", "advice"),
    [
        ("unitsentinel: trsut", "write `# unitsentinel: trust`"),
        ("unitsentinel: trusted", "write `# unitsentinel: trust`"),
        ("unitsentinel trust", "write `# unitsentinel: trust`"),
        ("unit-sentinel: trust", "write `# unitsentinel: trust`"),
        ("unitsentinal: trust", "write `# unitsentinel: trust`"),
        ("untisentinel: ignore[scale]", "write `# unitsentinel: ignore[code]`"),
        ("unitsentinel: ignore", "write `# unitsentinel: ignore[code]`"),
        ("unitsentinel: ignore[scale", "write `# unitsentinel: ignore[code]`"),
        ("unitsentinel: disable=scale", "; or write `# unitsentinel: trust`"),
        ("unitsentinel: ignore[]", "name the finding's code"),
        ("unitsentinel: ignore[dimention]", "did you mean `dimension`?"),
        ("unitsentinel: ignore[syntax]", "`syntax` cannot be ignored"),
        ("unitsentinel: ignore[regression]", "`regression` cannot be ignored"),
    ],
)
def test_a_misspelt_directive_is_a_warning(write, comment, advice):
    write("a.py", f"def f(d: M) -> M:  # {comment}\n    return d\n")
    for findings in (us.check().findings(), us.verify("a.py:f").findings):
        assert [(it.code, advice in it.hint) for it in findings] == [("bad-directive", True)]
    assert (main(["check"]), main(["check", "--strict"])) == (0, 1)


@pytest.mark.parametrize(
    "comment", ["unitsentinel checks this", "unit sensor: ignore", "use sentinel: trust it"]
)
def test_prose_is_no_directive(write, comment):
    assert shown(write("a.py", f"def f(d: M) -> M:  # {comment}\n    return d\n")) == []


def test_directives_are_read_where_no_unit_reaches(write):
    write("a.py", f"x = 1  {IGNORE}\ndef g(y): return y  # unitsentinel: trsut\ndef f(d: M): ...")
    assert shown("a.py") == [("unused-directive", 3), ("bad-directive", 4)]
    assert shown("a.py:f") == []


def test_a_caller_in_another_file_uses_a_helpers_directive(write):
    write("a.py", f"def add(a, b): return a + b  {IGNORE}")
    write("b.py", "from a import add\ndef f(d: M, t: S): return add(d, t)")
    assert us.check(strict=True)


def test_a_directive_is_not_called_unused_while_a_conflict_hides_its_finding(write):
    assert shown(write("a.py", MEANT.replace("m/s", "kg"))) == [("dimension", 4)]


def test_a_warning_allows_no_certificate(write, capsys):
    write("a.py", WARNED)
    with pytest.raises(us.CertificateError, match=r"with a warning: .*rounded"):
        us.certify(us.verify("a.py:f"))
    assert (main(["verify", "a.py:f", "--certificate", "c"]), Path("c").exists()) == (1, False)
    assert "certificate: not written" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["f", "caller"])
def test_a_certificate_records_an_ignored_warning(write, name):
    source = write("a.py", MEANT + "def caller(v: Kph): return f(v)") + f":{name}"
    assert main(["verify", source, "--strict", "--certificate", "c"]) == 0
    claims = json.loads(Path("c").read_bytes())
    assert claims["schema"] == "unitsentinel.certificate/v3"
    assert [it["code"] for it in claims["ignored"]] == ["rounded-conversion"]
    outcome = us.replay("c", source)
    assert outcome
    assert "ignored 'rounded-conversion'" in outcome.message
    changed = Path("c").read_bytes().replace(b"rounded-conversion", b"needless-offset")
    assert us.replay(changed, source).reason == "result-digest"


def test_a_notebooks_file(write):
    cells = [HEAD, f"%time 1\nd: M = 1\nt: S = 2\nx = d + t  {IGNORE}", f"\n\n\ny = d  {IGNORE}"]
    write("a.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": it} for it in cells]}))
    report = us.check()
    assert report
    assert [(it.code, it.place.cell) for it in report.findings()] == [("unused-directive", 3)]


def test_a_running_notebook(monkeypatch):
    def verified(text):
        text, namespace = HEAD + text, {}
        monkeypatch.setitem(linecache.cache, "<cell>", (0, None, text.splitlines(True), "<cell>"))
        exec(compile(text, "<cell>", "exec"), namespace)
        return us.verify(namespace["f"])

    result = verified(MEANT)
    assert us.certify(result).to_dict()["ignored"]
    assert "  ignored: " in repr(result)
    assert "warning: " not in repr(result)
    assert "Ignored warnings" in result._repr_html_()
    assert "is not understood" in repr(verified(MEANT.replace("ignore", "ingore")))
