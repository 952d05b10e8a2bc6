"""Every code that can be emitted is in the registry, and is described."""

import ast
import copy
import pickle
from pathlib import Path

import pytest

import unitsentinel as us
from unitsentinel.diagnostics import codes, messages
from unitsentinel.lints.catalog import LINTS
from unitsentinel.report.ci import sarif

ROOT = Path(__file__).parents[2]
CODE_POSITION = {"SourceError": 0, "UndecidedError": 0, "OutOfRangeError": 0, "Unknown": 2}
"""For each class that takes a code as text, the position of that argument."""
OWN_REASONS = ("comparing", "repairing")
"""The reasons why a comparison or a repair is indeterminate never become findings."""


def codes_in(text):
    for node in ast.walk(ast.parse(text)):
        if not isinstance(node, ast.Call):
            continue
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        if (at := CODE_POSITION.get(name)) is None:
            continue
        named = [keyword.value for keyword in node.keywords if keyword.arg == "code"]
        for argument in node.args[at : at + 1] + named:
            choices = [argument.body, argument.orelse] if isinstance(argument, ast.IfExp) else []
            for choice in choices or [argument]:
                if isinstance(choice, ast.Constant):
                    yield choice.value


def test_the_scan_finds_codes():
    text = 'SourceError("a", m, p); Unknown(r, s, "b" if x else "c"); ir.Unknown(r, s, code="d")'
    assert sorted(codes_in(text)) == ["a", "b", "c", "d"]


def test_each_code_in_the_source_is_registered():
    paths = (ROOT / "unitsentinel").rglob("*.py")
    emitted = {
        code
        for path in paths
        if path.parent.name not in OWN_REASONS
        for code in codes_in(path.read_text(encoding="utf-8"))
    }
    assert {"syntax", "deadline"} <= emitted
    assert emitted - codes.REGISTRY.keys() == set()


def test_each_warning_has_a_lint():
    warnings = {code for code in codes.REGISTRY.values() if code.level == "warning"}
    assert set(LINTS) == warnings - {
        *codes.ABOUT_THE_CHECK,
        codes.UNITS_DISAGREE,
        codes.MISLEADING_NAME,
    }


def test_each_template_is_used():
    text = "".join(path.read_text("utf-8") for path in (ROOT / "unitsentinel").rglob("*.py"))
    names = [name for name, value in vars(messages).items() if type(value) is messages.Template]
    assert [name for name in names if text.count(name) < 2] == []


@pytest.mark.parametrize("code", codes.REGISTRY.values())
def test_each_code_is_described_in_the_manual(code):
    page = " ".join((ROOT / "docs" / "codes.md").read_text(encoding="utf-8").split())
    assert f"### `{code}` {code.summary}. {code.explanation}" in page


def test_a_finding_is_data(write):
    report = us.check(write("a.py", "def f(v: Kph, t: S) -> M: return v * t"))
    (finding,) = report.findings()
    assert finding.code is codes.SCALE
    assert finding.claim.template is messages.WRONG_RESULT
    assert finding.to_dict()["units"] == ["s·km/h", "m"]
    (rule,) = sarif(report)["runs"][0]["tool"]["driver"]["rules"]
    assert rule["shortDescription"] == {"text": codes.SCALE.summary}
    assert rule["fullDescription"] == {"text": codes.SCALE.explanation}
    for twin in (copy.deepcopy(finding), pickle.loads(pickle.dumps(finding))):
        assert (twin, twin.code.summary) == (finding, codes.SCALE.summary)
