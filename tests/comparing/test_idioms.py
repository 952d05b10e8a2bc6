"""The ways to write one feature for a table and for a request, each held to what it gives."""

import re
from pathlib import Path

import pytest

import unitsentinel as us
from tests.comparing.running import are_same, numbers, source

LINES = Path(__file__).with_name("idioms.txt").read_text(encoding="utf-8").splitlines()
_RELATION = re.compile(r""" ([=!?]=) (?!["'])""")


@pytest.mark.parametrize("line", [it for it in LINES if it and not it.startswith("#")])
def test_the_answer_is_what_running_both_shows(line, tmp_path):
    training, relation, serving = _RELATION.split(line.strip())
    texts = [source(it.replace(";;", "\n")) for it in (training, serving)]
    assert are_same(*map(numbers, texts)) == (relation == "==")
    for name, text in zip("ts", texts, strict=True):
        (tmp_path / f"{name}.py").write_text(text)
    renames = {"df": "req"} if "req" in serving and "req" not in training else {}
    found = us.compare(f"{tmp_path}/t.py:f", f"{tmp_path}/s.py:f", renames=renames)
    assert found.reason in (None, "unseen-difference"), found
    allowed = {"==": ["compatible"], "!=": ["drift"], "?=": ["drift", "indeterminate"]}
    assert found.status in allowed[relation], found
