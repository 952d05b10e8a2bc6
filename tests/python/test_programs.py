"""Each function in `programs` says by its name which verdict it should get.

Each finding has a comment on its line, with its level and code: `# error: [scale]` is a conflict,
and the other levels are `warning`, `unknown` and `underconstrained`. The findings of a function
labelled `not_` have none. Set `REWRITE_FINDINGS=1` to write the comments from the checker's
output, and then review the diff.
"""

import functools
import os
from collections import Counter
from pathlib import Path

import pytest

import unitsentinel as us
from tests.python.labelled import comments
from tests.session.outputs import outputs

FILES = sorted((Path(__file__).parent / "programs").rglob("*.py"))
FITS = {
    "ok": lambda it: it and not it.warnings,
    "warn": lambda it: it and it.warnings,
    "bad": lambda it: it.status == "conflict",
    "unk": lambda it: it.status == "unknown",
    "open": lambda it: it.status == "underconstrained",
    "not": lambda it: not it or it.warnings,
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("programs")


@pytest.fixture(scope="module")
def check(cache):
    """Gives the report of a file's first check."""
    return functools.cache(lambda path: us.check(path, cache=cache / path.stem))


def label(result):
    return result.graph.graph_id.rpartition(".")[2].partition("_")[0]


def findings(report, path):
    """Return the line, level and code of each finding. One that callers share is listed once."""
    distinct = set()
    for result in report.results:
        if label(result) == "not":
            continue
        for finding in result.findings:
            # A finding in another file is expected on the `def` that leads to it.
            place = finding.place if path.samefile(finding.place.path) else result.place
            level = "error" if finding.level == "conflict" else finding.level
            distinct.add((place.line, level, finding.code, finding.place))
    return sorted(it[:3] for it in distinct)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_verdicts(path, check):
    report = check(path)
    labelled = [it for it in report.results if label(it) in FITS]
    wrong = [f"{it.graph.graph_id}: {it}" for it in labelled if not FITS[label(it)](it)]
    assert not wrong, "\n\n".join(wrong)
    assert report.errors == ()
    text = path.read_text(encoding="utf-8")
    assert len(labelled) == sum(text.count(f"def {it}_") for it in FITS)
    for result in (it for it in report.results if it and not it.warnings):
        assert us.replay(us.certify(result), us.decode_graph(us.encode_graph(result.graph)))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_findings(path, check):
    text = path.read_text(encoding="utf-8")
    actual, expected = Counter(findings(check(path), path)), Counter(comments.read(text))
    if os.environ.get("REWRITE_FINDINGS") == "1" and actual != expected:
        path.write_text(comments.write(text, list(actual.elements())), encoding="utf-8")
        pytest.skip(f"The comments of {path.name} were rewritten.")
    wrong = [
        f"{path.name}:{line}: {problem} {level}: [{code}]"
        for problem, items in [("missing", expected - actual), ("unexpected", actual - expected)]
        for line, level, code in items
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_second_run_does_no_work_and_says_the_same(path, check, cache, performed):
    first = outputs(check(path))
    performed.clear()
    assert outputs(us.check(path, cache=cache / path.stem)) == first
    assert not performed


def test_comments_are_read_as_they_were_written():
    long = f"    y = {'x' * 90}"
    text = f"x = 1  # noqa: E501  # error: [old]\n\n# warning: [old]\n{long}\n"
    written = comments.write(text, [(1, "error", "scale"), (4, "unknown", "recursion")])
    assert (
        written == f"x = 1  # noqa: E501  # error: [scale]\n\n    # unknown: [recursion]\n{long}\n"
    )
    assert comments.read(written) == [(1, "error", "scale"), (4, "unknown", "recursion")]
