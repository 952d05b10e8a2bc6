"""`check`, `export`, and functions in the other commands."""

import json
from pathlib import Path

import pytest

import unitsentinel as us
from unitsentinel.cli import main

FUNCTIONS = {
    "good": "def good(v: Kph, t: S) -> M: return v / 3.6 * t\n",
    "doubtful": "def doubtful(d: M) -> M: return d * 1000\n",
    "bad": "def bad(d: M, t: S): return d + t\n",
    "open": "def open_(d: M, x): return d * x\n",
    "unknown": "def unknown(d: M): return smooth(d)\n",
    "broken": "def broken(\n",
}


@pytest.fixture
def run(write, capsys):
    for name, text in FUNCTIONS.items():
        write(f"{name}.py", text)
    write("plain.py")
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.mark.parametrize(
    ("line", "code", "text"),
    [
        ("check plain.py", 3, "found nothing to check in 1 file"),
        ("check plain.py --allow-empty", 0, "found nothing to check in 1 file"),
        ("check good.py -v", 0, "assumed: `3.6` converts km/h to m/s"),
        ("check doubtful.py", 0, "1 warning"),
        ("check doubtful.py --strict", 1, "1 warning"),
        ("check good.py open.py", 2, "declare a unit for `x`"),
        ("check open.py unknown.py", 3, "no unit rule for `smooth(d)`"),
        ("check unknown.py bad.py:bad", 1, "bad.py:3:29: conflict: cannot add s to m"),
        ("check", 4, "5 functions in 7 files"),
        ("check bad.py --github", 1, "::error file=bad.py,line=3"),
        ("check --json --github", 64, "give one"),
        ("check --html good.py bad.py", 4, "has the name of a source file"),
        ("check good.py --sarif .", 4, "not a regular file"),
        ("check good.py --html no/page.html", 4, "no/page.html: cannot write"),
        ("verify good.py:good", 0, "return  m"),
        ("verify doubtful.py:doubtful --strict --certificate c", 1, "not written"),
        ("verify broken.py:broken", 4, "broken.py:3:11: invalid Python"),
    ],
)
def test_exit_codes(run, line, code, text):
    found, out, err = run(line)
    assert found == code
    assert text in out + err


def test_json(run):
    record = json.loads(run("check good.py bad.py broken.py --json")[1])
    found = [(it["path"], it["name"], it["line"], it["status"]) for it in record["results"]]
    assert found == [("good.py", "good", 3, "verified"), ("bad.py", "bad", 3, "conflict")]
    assert [it["path"] for it in record["errors"]] == ["broken.py"]


def test_pages_and_sarif_replace_the_last_ones(run):
    run("check good.py --html page.html --sarif found.sarif")
    run("check bad.py --html page.html --sarif found.sarif")
    assert "cannot add s to m" in Path("page.html").read_text(encoding="utf-8")
    assert len(json.loads(Path("found.sarif").read_bytes())["runs"][0]["results"]) == 1


def test_a_function_and_its_export_share_a_certificate(run):
    assert run("verify good.py:good --certificate c.json --html page.html")[0] == 0
    assert run("export good.py:good -o graph.json")[0] == 0
    assert run("export good.py:good")[1].encode() == Path("graph.json").read_bytes()
    assert run("replay c.json --graph good.py:good")[0] == 0
    assert run("replay c.json --graph graph.json --canonical")[0] == 0
    assert run("replay c.json --graph bad.py:bad")[0] == 5


@pytest.mark.parametrize("name", ["bad", "unknown"])
def test_an_export_keeps_its_verdict(run, name):
    run(f"export {name}.py:{name} -o graph.json")
    assert us.verify("graph.json").status == us.verify(f"{name}.py:{name}").status != "verified"


def test_a_module_can_be_named(run, write):
    write("script.py", "d: M = 2.0\nt: S = 3.0\ntotal = d + t\n")
    code, out, err = run("verify script.py:<module>")
    assert code == 1
    assert "cannot add s to m" in out + err
