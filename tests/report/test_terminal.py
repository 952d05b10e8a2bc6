"""Results and reports as plain text."""

import attrs

from tests.report import samples
from tests.report.samples import CONFLICT, CONVERSION, ERROR, TRUST, WARNING, report
from tests.solver.cases import parse
from unitsentinel.report.terminal import render_finding, render_report


def test_a_function_in_conflict_shows_its_findings():
    result = samples.conflicting(findings=(CONFLICT, WARNING))
    assert repr(result) == f"{render_finding(CONFLICT)}\n\n{render_finding(WARNING)}"


def test_a_verified_function_shows_its_named_values():
    assert repr(samples.verified(assumptions=(TRUST,))).splitlines() == [
        "features.py:7:1: verified: `excess`: every value has exactly one unit that fits",
        "  gust    m/s",
        "  wind    m/s",
        "  excess  m/s",
        "  assumed: `wind` is taken to be m/s",
    ]


def test_a_warning_is_shown_once():
    text = repr(samples.warned())
    assert text.count(WARNING.message) == 1
    assert text.endswith(render_finding(WARNING))


def test_a_warning_that_is_no_finding_is_not_lost():
    warnings = (samples.note("odd", "gust", "look again"),)
    for build in (samples.verified, samples.conflicting):
        assert repr(build(warnings=warnings)).endswith("  warning: look again")


def test_a_verdict_without_findings_gives_its_evidence():
    text = repr(samples.conflicting(findings=(), core_minimal=False))
    assert text.startswith("features.py:7:1: conflict: `excess`: cannot subtract m/s from km/h")
    assert "declaration/gust/unit" in text
    assert "note: the budget ran out" in text


def test_of_many_named_values_the_inputs_and_outputs_are_shown():
    links = "; ".join(f"v{i + 1} = identity v{i}" for i in range(100))
    result = attrs.evolve(parse(f"v0: m; {links}").verify(), place=samples.DEFINITION)
    assert [line.split()[0] for line in repr(result).splitlines()[1:]] == ["v100", "v0", "…"]


def test_a_graph_lists_every_value():
    assert "  subtract-1  m/s" in repr(samples.graph_result())


def test_a_report_lists_findings_in_order_and_then_counts():
    results = (samples.conflicting(), samples.warned(assumptions=(TRUST, CONVERSION)))
    *blocks, summary = repr(report(*results, errors=(ERROR,), files=2)).split("\n\n")
    assert blocks == list(map(render_finding, (ERROR, WARNING, CONFLICT)))
    assert summary == (
        "checked 2 functions in 2 files: 1 verified, 1 in conflict; "
        "1 warning, 1 error, 1 assumption taken on trust"
    )


def test_a_clean_report_is_one_line():
    assert repr(report(samples.verified())) == "checked 1 function in 1 file: 1 verified"


def test_what_a_shared_helper_assumes_counts_once():
    unplaced = attrs.evolve(TRUST, place=None)
    results = [samples.verified(assumptions=(TRUST, unplaced)) for _ in range(2)]
    assert "3 assumptions taken on trust" in repr(report(*results))


def test_verbose_lists_each_function_and_its_assumptions():
    text = render_report(report(samples.verified(assumptions=(CONVERSION,))), verbose=True)
    assert text.splitlines()[:2] == [
        "features.py:7:1: verified: `excess`",
        "  assumed: `gust` converts km/h to m/s",
    ]


def test_nothing_to_check_is_said_plainly():
    assert render_report(report(files=3), verbose=True).splitlines() == [
        "found nothing to check in 3 files",
        "  help: state a unit in a docstring, as in `Speed [km/h]`, "
        'or as `speed: Annotated[float, "km/h"]`',
    ]


def test_errors_alone_are_not_called_nothing():
    assert repr(report(errors=(ERROR,))).endswith("checked 0 functions in 1 file: 1 error")


def test_notes_stay_text():
    result = samples.verified(assumptions=(samples.note("assumed-unit", "x", "\x1b[2J"),))
    for text in (repr(result), render_report(report(result), verbose=True)):
        assert "\\x1b[2J" in text
