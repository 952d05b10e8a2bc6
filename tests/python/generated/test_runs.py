"""A generated program that passes the check cleanly never mixes units when it is run.

Set `SOUNDNESS_EXAMPLES` above its default of 100 to try more programs in proportion, and pass
`--hypothesis-show-statistics` to see the share of each verdict.
"""

import os
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import Phase, event, given, settings
from hypothesis import strategies as st

import unitsentinel as us
from tests.profiles import slow_examples
from tests.python.generated.programs import FAMILIES, programs
from tests.python.generated.running import fault

EXAMPLES = int(os.environ.get("SOUNDNESS_EXAMPLES", "100"))
SETTINGS = settings(
    max_examples=slow_examples(3 * EXAMPLES // 2),
    phases=[Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
)
LEAST_SHARE_VERIFIED = 0.6
LEAST_SHARE_HARMFUL = 0.75


def verdict(source):
    """Return `verified` only if `entry` is, and nothing else in the file fails or warns."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.py")
        path.write_text(source, encoding="utf-8")
        report = us.check(path, cache=False)
    assert not report.errors, f"{report}\n{source}"
    (entry,) = [it for it in report.results if it.graph.graph_id == "entry"]
    if any(it.status == "conflict" for it in report.results):
        return "conflict"
    if not entry:
        return entry.status.value
    if any(it.warnings for it in report.results):
        return "warning"
    # A caller relies on an annotated helper's signature, so that helper must be proved too.
    return "verified" if report else "unproved helper"


@pytest.mark.parametrize("family", FAMILIES)
@SETTINGS
@given(data=st.data())
def test_a_verified_program_never_mixes_units(family, data):
    slips = data.draw(st.sampled_from([True] * 7 + [False]), label="slips")
    source = data.draw(programs([family], slips=slips), label="source")
    problem, outcome = fault(source), verdict(source)
    event("harmful slip" if problem else "harmless slip" if slips else "no slip", outcome)
    assert not (problem and outcome == "verified"), f"This verifies, but {problem}:\n\n{source}"


def sample(strategy, size):
    sources = []

    @settings(SETTINGS, max_examples=size)
    @given(strategy)
    def collect(source):
        sources.append(source)

    collect()
    return sources


def test_most_programs_without_a_slip_verify():
    sources = sample(programs(slips=False), slow_examples(3 * EXAMPLES))
    for source in sources:
        assert fault(source) is None, f"The grammar has a wrong rule:\n\n{source}"
    verdicts = Counter(map(verdict, sources))
    print(verdicts)
    assert verdicts["verified"] / len(sources) >= LEAST_SHARE_VERIFIED


def test_most_slips_go_wrong_when_run():
    sources = sample(programs(slips=True), EXAMPLES)
    assert sum(fault(it) is not None for it in sources) / len(sources) >= LEAST_SHARE_HARMFUL
