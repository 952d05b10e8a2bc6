"""Places, findings and results, built without reading any source."""

import attrs

import unitsentinel as us
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics.codes import Code
from unitsentinel.diagnostics.findings import Finding, Note
from unitsentinel.diagnostics.messages import VERBATIM
from unitsentinel.proof.result import Report

LINE = "    return gust - wind"


def at(part, text=LINE, line=14, path="features.py", **changes):
    """The place of the first `part` in `text`."""
    column = text.index(part) + 1
    return attrs.evolve(Place(path, line, column, line, column + len(part), text), **changes)


def finding(place, *marks, level="conflict", code="mismatch", message="wrong", hint=None):
    advice = hint and VERBATIM(text=hint)
    return Finding(Code(code, level, "", ""), VERBATIM(text=message), place, marks, advice)


def note(code, subject, message, place=None):
    return Note(Code(code, "assumption", "", ""), subject, VERBATIM(text=message), place)


DEFINITION = at("excess", "def excess(gust, wind):", 7, column=1)
CONFLICT = finding(
    at("gust - wind"),
    (at("gust"), "km/h, declared on line 8"),
    (at("wind"), "m/s, declared on line 9"),
    message="cannot subtract m/s from km/h",
    hint="divide `gust` by 3.6",
)
WARNING = finding(at("wind", line=12), level="warning", code="odd-factor", message="3.5 is odd")
ERROR = finding(Place("broken.py"), level="error", code="syntax", message="invalid syntax")
TRUST = note("assumed-unit", "wind", "`wind` is taken to be m/s", at("wind"))
CONVERSION = note("conversion", "gust", "`gust` converts km/h to m/s")


def graph_result(gust="m/s", wind="m/s"):
    b = us.Builder("excess")
    b.output("excess", 2 * (b.input("gust", gust) - b.input("wind", wind)))
    return us.verify(b)


def verified(**changes):
    return attrs.evolve(graph_result(), **{"place": DEFINITION} | changes)


def warned(**changes):
    warning = Note(WARNING.code, "wind", WARNING.claim, WARNING.place)
    return verified(warnings=(warning,), findings=(WARNING,), **changes)


def conflicting(**changes):
    fields = {"place": DEFINITION, "findings": (CONFLICT,)} | changes
    return attrs.evolve(graph_result("km/h"), **fields)


def report(*results, errors=(), files=1):
    return Report(results=results, errors=errors, files=files, sources=())
