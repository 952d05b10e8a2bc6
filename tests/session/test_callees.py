"""A task learns of its callees in other files from probes and links, each made once."""

import itertools
from collections import Counter
from pathlib import Path

import pytest

import unitsentinel as us
from tests.session.outputs import outputs
from unitsentinel.frontends.python import checker
from unitsentinel.frontends.python.declarations.reach import Reach
from unitsentinel.session import callees, probing
from unitsentinel.session.packing import pack
from unitsentinel.session.performing import perform
from unitsentinel.session.tasks import Options, Task

OFFSET = "offset = 0.0\ndef f(d: M) -> M: return d + offset\n"
ENDS = {
    "verifies": "def f(d: M) -> M: return d",
    "conflicts": "def f(d: M) -> M: return d * d",
    "warns": "def f(d: M) -> M: return d + 5",
    "has a bad unit": "def f(d: M) -> M:\n    x: Annotated[float, 'm//'] = d\n    return x",
    "relies on state": OFFSET,
    "reads a field": "class C:\n    x: M = 1.0\nc = C()\ndef f(d: M) -> M: return d + c.x",
    "calls the top": "import {top}\ndef f(d: M) -> M: return {top}.f(d)",
}
HARD_ENDS = {
    "has its state upset": f"{OFFSET}def spoil(t: S):\n    global offset\n    offset = t",
    "upsets the top's state": "import {top}\nT: S = 1.0\n"
    "def f(d: M) -> M:\n    {top}.offset = T\n    return d",
    "has an effect and calls the top": "import {top}\nseen = []\n"
    "def f(d: M) -> M:\n    seen.append(d)\n    return {top}.f(d)",
}


def chain(write, count, end):
    """Write files of which each calls the one before, and return their names."""
    names = [write("m0.py", end.format(top=f"m{count - 1}"))]
    for at in range(1, count):
        text = f"import m{at - 1}\ndef f(d: M) -> M: return m{at - 1}.f(d)\n"
        names.append(
            write(f"m{at}.py", text + OFFSET.replace("def f", "def g") * (at == count - 1))
        )
    return names


@pytest.fixture
def lowered(monkeypatch):
    """How often the function `f` of each file has been followed by itself."""
    counts, lower = Counter(), checker.lower

    def counting(run, **options):
        counts[run.root.source.path] += run.root.name == "f"
        return lower(run, **options)

    monkeypatch.setattr(checker, "lower", counting)
    return counts


@pytest.mark.parametrize("end", ENDS.values(), ids=ENDS)
def test_the_work_on_a_function_does_not_grow_with_its_callers(write, lowered, end):
    most = []
    for count in (4, 12):
        lowered.clear()
        us.check(*chain(write, count, end), cache=False, jobs=1)
        most.append(max(lowered.values()))
    assert most[0] == most[1]


@pytest.mark.parametrize("end", (ENDS | HARD_ENDS).values(), ids=ENDS | HARD_ENDS)
@pytest.mark.parametrize("start", [0, 3], ids=["all", "the top"])
def test_the_report_is_that_of_following_each_callee(write, monkeypatch, end, start):
    names = chain(write, 4, end)[start:]
    told = outputs(us.check(*names, cache=False))
    monkeypatch.setattr(callees.Callees, "summary", lambda *_: None)
    assert told == outputs(us.check(*names, cache=False))


@pytest.mark.parametrize("end", (ENDS | HARD_ENDS).values(), ids=ENDS | HARD_ENDS)
def test_a_record_and_its_answers_are_the_same_in_any_order(write, end):
    tasks = [Task(Path(it), Path()) for it in chain(write, 3, end)]
    options, outcomes = Options(None, us.Limits()), set()
    for order in itertools.permutations(tasks):
        probes = callees.Probes()
        for task in order:
            record, answers = perform(task, options, probes)
            outcomes.add((task, pack(record), frozenset(answers.items())))
    assert len(outcomes) == len(tasks)


def bare_chain(write, count, end):
    names = [write("m0.py", end)]
    for at in range(1, count):
        names.append(write(f"m{at}.py", f"import m{at - 1}\ndef f(d): return m{at - 1}.f(d)"))
    return names


def test_the_search_for_units_does_not_read_a_function_again_for_each_caller(write, monkeypatch):
    counts, specs, most = Counter(), Reach._specs, []

    def counting(self, definition):
        counts[definition.source.path, definition.name] += 1
        return specs(self, definition)

    monkeypatch.setattr(Reach, "_specs", counting)
    for count in (4, 12):
        counts.clear()
        assert not us.check(*bare_chain(write, count, "def f(d): return d"), cache=False).results
        most.append(max(counts.values()))
    assert most[0] == most[1]


def test_a_unit_that_appears_far_down_a_chain_is_seen_through_the_cache(write):
    names = bare_chain(write, 4, "def f(d): return d")
    assert not us.check(*names).results
    write("m0.py", "GAP: M = 1.0\ndef f(d): return d + GAP")
    assert us.check(names[-1]).results


def test_bad_settings_behind_an_unused_function_are_not_met(write):
    write("other/pyproject.toml", "[tool.unitsentinel]\nnonsense = 1")
    write("other/far.py", "import json\ndef h(d): return json.dumps(d)")
    write("near.py", "def f(d): return d\ndef g(d):\n    from other.far import h\n    return h(d)")
    write("main.py", "from near import f\ndef top(d): return f(d)")
    assert us.check("main.py", allow_empty=True)


def test_a_chain_may_be_deeper_than_the_stack(write):
    top = chain(write, 1_100, ENDS["conflicts"])[-1]
    (result,) = us.check(f"{top}:f", cache=False).results
    assert "does not itself verify" in str(result)


def test_an_edit_far_down_a_chain_is_seen_through_the_cache(write):
    names = chain(write, 4, ENDS["verifies"])
    assert us.check(*names)
    write("m0.py", ENDS["conflicts"])
    assert outputs(us.check(names[-1])) == outputs(us.check(names[-1], cache=False))
    assert "does not itself verify" in str(us.check(f"{names[-1]}:f").results[0])


def test_a_file_that_changes_between_two_probes_leaves_no_entry(write, monkeypatch):
    names, probe = chain(write, 2, ENDS["verifies"]), probing.probe

    def after_an_edit(*arguments):
        write("m0.py", f"\n{ENDS['conflicts']}")
        return probe(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(callees, "probe", after_an_edit)
        us.check(names[-1])
    assert outputs(us.check(names[-1])) == outputs(us.check(names[-1], cache=False))
