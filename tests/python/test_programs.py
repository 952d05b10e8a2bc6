"""Each function in `programs` says by its name which verdict it should get. None is ever run."""

from pathlib import Path

import pytest

import unitsentinel as us

FILES = sorted((Path(__file__).parent / "programs").rglob("*.py"))
FITS = {
    "ok": lambda it: it and not it.warnings,
    "warn": lambda it: it and it.warnings,
    "bad": lambda it: it.status == "conflict",
    "unk": lambda it: it.status == "unknown",
    "open": lambda it: it.status == "underconstrained",
    "not": lambda it: not it or it.warnings,
}


def label(result):
    return result.graph.graph_id.rpartition(".")[2].partition("_")[0]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_verdicts(path):
    report = us.check(path)
    labelled = [it for it in report.results if label(it) in FITS]
    wrong = [f"{it.graph.graph_id}: {it}" for it in labelled if not FITS[label(it)](it)]
    assert not wrong, "\n\n".join(wrong)
    assert report.errors == ()
    text = path.read_text(encoding="utf-8")
    assert len(labelled) == sum(text.count(f"def {it}_") for it in FITS)
    for result in filter(None, report.results):
        assert us.replay(us.certify(result), us.decode_graph(us.encode_graph(result.graph)))
