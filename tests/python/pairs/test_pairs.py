"""Pairs of a unit bug and its fix. A run confirms each, and no bug may pass the check in silence.

The pairs are model-labelled. Each `.txt` file beside this one holds many, in this form:

    ### function: what the check says of the bug, and of the fix
    source, in which «the bug¦the fix» marks what differs
    #--- another_module.py
    #=== a call ==> the physically right number

`gaps.txt` holds those that the check still gets wrong. Move a pair out of it once that is mended.
"""

import importlib
import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import unitsentinel as us

HEAD = """\
from typing import Annotated
import math
import numpy as np
M = Annotated[float, "m"]
Km = Annotated[float, "km"]
Ft = Annotated[float, "ft"]
S = Annotated[float, "s"]
H = Annotated[float, "h"]
Kg = Annotated[float, "kg"]
Mps = Annotated[float, "m/s"]
Kph = Annotated[float, "km/h"]
C = Annotated[float, "degC"]
K = Annotated[float, "K"]
MArr = Annotated[np.ndarray, "m"]
KmArr = Annotated[np.ndarray, "km"]
SArr = Annotated[np.ndarray, "s"]
"""

SILENT = ("verified", "skipped")

pytestmark = pytest.mark.filterwarnings("ignore")  # Python or pandas warns of some of the bugs.


class Pair(NamedTuple):
    name: str
    outcomes: list[str]
    text: str
    call: str
    expected: str

    def write(self, folder, *, is_fixed):
        text = re.sub("«(.*?)¦(.*?)»", lambda it: it[1 + is_fixed], self.text, flags=re.DOTALL)
        parts = re.split(r"^#--- (\S+)\n", text, flags=re.MULTILINE)
        folder.mkdir()
        for name, source in zip(["case.py", *parts[1::2]], parts[::2], strict=True):
            (folder / name).write_text(HEAD + source, encoding="utf-8")

    def gives_the_right_number(self, folder):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "path", [str(folder), *sys.path])
            try:
                names = vars(importlib.import_module("case"))
                result = np.asarray(eval(self.call, names), float)
                return np.allclose(result, eval(self.expected, names), rtol=1e-3)
            finally:
                for path in folder.glob("*.py"):
                    sys.modules.pop(path.stem, None)

    def outcome(self, folder):
        """Return a conflict or a warning anywhere, or else the function's verdict or the run's."""
        report = us.check(folder, cache=False)
        assert not report.errors
        if any(it.status == "conflict" for it in report.results):
            return "conflict"
        if any(it.warnings for it in report.results):
            return "warning"
        own = (it for it in report.results if it.graph.graph_id.split(".")[-1] == self.name)
        status = next((str(it.status) for it in own), "skipped")
        return "unknown elsewhere" if status in SILENT and report.failures() else status


def pairs_in(text):
    for block in re.split(r"^### ", text, flags=re.MULTILINE)[1:]:
        title, body = block.split("\n", 1)
        name, _, outcomes = title.partition(": ")
        source, check = body.rsplit("#=== ", 1)
        yield Pair(name, outcomes.split(", "), source, *map(str.strip, check.split("==>")))


def read(*names):
    texts = (Path(__file__).with_name(it).read_text(encoding="utf-8") for it in names)
    return [pair for text in texts for pair in pairs_in(text)]


def confirmed_outcomes(pair, folder):
    bug, fix = folder / "bug", folder / "fix"
    pair.write(bug, is_fixed=False)
    pair.write(fix, is_fixed=True)
    assert not pair.gives_the_right_number(bug)
    assert pair.gives_the_right_number(fix)
    return [pair.outcome(bug), pair.outcome(fix)]


def is_right(outcomes):
    return outcomes[0] not in SILENT and outcomes[1] != "conflict"


@pytest.mark.parametrize(
    "pair",
    read(*(it.name for it in sorted(Path(__file__).parent.glob("*.txt")) if it.stem != "gaps")),
    ids=lambda it: it.name,
)
def test_the_bug_is_reported_and_the_fix_is_no_conflict(pair, tmp_path):
    outcomes = confirmed_outcomes(pair, tmp_path)
    assert outcomes == pair.outcomes
    assert is_right(outcomes)


@pytest.mark.xfail(strict=True, reason="the bug still passes, or its fix still conflicts")
@pytest.mark.parametrize("pair", read("gaps.txt"), ids=lambda it: it.name)
def test_a_known_gap(pair, tmp_path):
    assert is_right(confirmed_outcomes(pair, tmp_path))
