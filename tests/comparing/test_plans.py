"""Plans, stored results, and the two commands."""

import hashlib
import json
import shutil
import stat
from pathlib import Path

import pytest

import unitsentinel as us
from unitsentinel.base.canonical import dumps
from unitsentinel.cli import main

FIXTURES = Path(__file__).parents[2] / "fixtures"
MAPS = "--map speed=velocity --map reference=limit --map ratio=score"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    shutil.copytree(FIXTURES / "ratio", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), *capsys.readouterr())


def comparing(serving, pin=None):
    pin = pin or hashlib.sha256(Path("plan.json").read_bytes()).hexdigest()
    graphs = f"--training-graph training.json --serving-graph {serving}"
    return f"compare plan.json {graphs} --expect-plan-sha256 {pin}"


@pytest.mark.parametrize(
    ("serving", "maps", "code", "status", "drifts"),
    [
        ("renamed.json", MAPS, 0, "compatible", 0),
        ("renamed.json", "", 5, "drift", 6),
        ("reversed.json", "", 5, "drift", 1),
        ("underconstrained.json", "", 3, "indeterminate", 0),
    ],
)
def test_from_two_files_to_a_pinned_check(run, serving, maps, code, status, drifts):
    printed = run(f"plan training.json {serving} -o plan.json {maps}")[1]
    assert printed.endswith(f"next: unitsentinel {comparing(serving)}\n")
    found, out, _ = run(f"{comparing(serving)} --json --result result.json")
    stored = us.decode_comparison(Path("result.json").read_bytes())
    assert (found, stored.status, len(stored.drifts)) == (code, status, drifts)
    assert json.loads(out) == stored.to_dict()
    assert stat.S_IMODE(Path("result.json").stat().st_mode) == 0o600
    assert status in stored._repr_html_()
    assert run(f"{comparing(serving)} --result result.json")[:2] == (4, "")


def test_each_check_comes_before_the_next_file_is_read(run):
    run("plan training.json reversed.json -o plan.json")
    line = comparing("reversed.json")
    assert run(comparing("renamed.json"))[0] == 5
    Path("reversed.json").write_text("{")
    assert "serving has changed" in run(line)[2]
    Path("pyproject.toml").write_text('[tool.unitsentinel.units]\npace = "0.75 m"')
    assert "the registry is" in run(line)[2]
    Path("plan.json").write_text("{")
    assert run(line)[::2] == (5, run(line)[2])
    assert "but the pin has" in run(line)[2]
    assert "but the pin has" in run(f"{line} --serving-units none.json")[2]
    assert run(f"{line} --timeout-ms 0")[0] == 64


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ("-o plan.json --map speed", 64, "TRAINING=SERVING"),
        ("-o plan.json --map sped=limit", 4, "training has no input or output 'sped'"),
        ("-o plan.json --map speed=limit --map ratio=limit", 4, "two names"),
        ("-o renamed.json", 4, "is no plan, so it is not replaced"),
    ],
)
def test_a_plan_that_cannot_be_drafted(run, options, code, cause):
    found, _, err = run(f"plan training.json renamed.json {options}")
    assert found == code
    assert cause in err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda it: it["bindings"].pop(), "output `ratio` 0 times"),
        (lambda it: it["bindings"].append(it["bindings"][0]), "2 times"),
        (lambda it: it["bindings"].append({"training": None, "serving": None}), "binds nothing"),
        (
            lambda it: it["bindings"].append(
                {"training": None, "serving": {"role": "input", "value_id": "x"}}
            ),
            "does not have",
        ),
        (
            lambda it: it["bindings"][0]["serving"].update(role="both"),
            r"bindings\[0\].serving.role",
        ),
        (lambda it: it.update(schema="other"), "schema"),
        (lambda it: it.update(more=1), "unknown field"),
    ],
)
@pytest.mark.usefixtures("run")
def test_a_plan_that_does_not_fit(change, cause):
    document = json.loads(us.plan("training.json", "reversed.json").data)
    change(document)
    with pytest.raises(us.PlanError, match=cause):
        us.compare("training.json", "reversed.json", plan=dumps(document))


def test_a_map_covers_columns_and_wins_over_equal_names(write):
    write(
        "a.py",
        'def f(x: Annotated[list, ["m", "s"]], y: M): pass\n'
        'def g(y: Annotated[list, ["m", "s"]], x: M): pass',
    )
    assert us.compare("a.py:f", "a.py:g", renames={"x": "y", "y": "x"})
    with pytest.raises(us.PlanError, match="or else a `plan`"):
        us.compare("a.py:f", "a.py:g", expect_plan_sha256="0" * 64)
    plan = us.plan("a.py:f", "a.py:f")
    assert (
        us.compare("a.py:f", "a.py:f", plan=plan, limits=us.Limits(max_work=1)).status
        == "indeterminate"
    )


def test_no_changed_byte_of_a_stored_result_is_read():
    data = us.compare(FIXTURES / "ratio/training.json", FIXTURES / "ratio/reversed.json").data
    for at in range(len(data)):
        with pytest.raises(us.PlanError):
            us.decode_comparison(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
    with pytest.raises(us.PlanError, match="not canonical"):
        us.decode_comparison(data + b"\n")


def test_names_stay_text_in_a_notebook():
    b = us.Builder("<b>")
    b.output("y", b.input("<script>", "m"))
    shown = us.compare(b, FIXTURES / "ratio/training.json")._repr_html_()
    assert "&lt;script&gt;" in shown
    assert "<script>" not in shown


def test_a_plan_pins_the_bytes_of_a_graph_file(run):
    run("plan training.json reversed.json -o plan.json")
    indented = json.dumps(json.loads(Path("reversed.json").read_bytes()), indent=2)
    Path("reversed.json").write_text(indented)
    assert "serving has changed" in run(comparing("reversed.json"))[2]
    run("plan training.json reversed.json -o plan.json")
    assert "normalization-lineage-drift" in run(comparing("reversed.json"))[1]


def test_a_plan_that_gained_a_newline_is_said_to_have(run):
    run("plan training.json reversed.json -o plan.json")
    line = comparing("reversed.json")
    Path("plan.json").write_bytes(Path("plan.json").read_bytes() + b"\r\n")
    code, _, err = run(line)
    assert (code, "added a final newline" in err) == (5, True)


def test_a_plan_accepts_a_difference_and_a_narrow_scope_passes_it(run, write):
    write("a.py", "def f(v: Kph): return min(v, 50)\ndef g(v: Kph): return min(v, 60)")

    def planned(options=""):
        return run(f"plan a.py:f a.py:g -o plan.json {options}")[1].rpartition(
            "next: unitsentinel"
        )[2]

    code, out, _ = run(line := planned())
    assert (code, run(f"{line} --scope normalizations")[0]) == (5, 0)
    name = out.partition("accept ")[2].split()[0]
    code, out, _ = run(f"{planned(f'--accept {name}')} --strict")
    assert (code, f"accepted: {name}: training has `50`" in out) == (0, True)
    line = planned(f"--accept {name} --accept gone-0")
    assert (run(line)[0], run(f"{line} --strict")[0]) == (0, 5)
    write("pyproject.toml", "[tool.unitsentinel]\nstrict = true")
    assert (run(line)[0], run(f"{line} --no-strict")[0]) == (5, 0)


def test_what_the_api_refuses(write):
    ours, theirs = (write(f"{it}/a.py", "def f(d: M): return d") + ":f" for it in "ts")
    with pytest.raises(us.PlanError, match="64 hex digits"):
        us.compare(ours, theirs, plan=b"{}", expect_plan_sha256="abc")
    with pytest.raises(us.PlanError, match="bytes or a path, not dict"):
        us.compare(ours, theirs, plan={})
    with pytest.raises(us.PlanError, match="is bytes, not str"):
        us.decode_comparison("{}")
    write("s/pyproject.toml", '[tool.unitsentinel.units]\npace = "0.75 m"')
    with pytest.raises(us.PlanError, match="share one table"):
        us.plan(ours, theirs)


TABLES = """
    from dataclasses import dataclass
    import pandas as pd

    @dataclass
    class Request:
        far: M
        long: S

    def batch(df: Annotated[pd.DataFrame, {"far": "m", "long": "s"}]):
        return df[["far", "long"]]

    def single(request: Request):
        return {"far": request.far, "long": request.long}

    def turned(request: Request):
        return {"long": request.long, "far": request.far}
"""


@pytest.mark.parametrize(("serving", "status"), [("single", "compatible"), ("turned", "drift")])
def test_a_table_against_a_request(write, serving, status):
    path = write("tables.py", TABLES)
    found = us.compare(f"{path}:batch", f"{path}:{serving}", renames={"df": "request"})
    assert (found.status, found.warnings) == (status, ()), found
