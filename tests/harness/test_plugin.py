import re
import subprocess
import sys
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "harness" / "running.md"
EXAMPLE = re.search(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_manuals_example_is_written_checked_and_updated(pytester):
    def run(source, *options):
        pytester.makepyfile(test_bits=source)
        return pytester.runpytest("-p", "no:hypothesispytest", *options)

    golden = pytester.path / "goldens" / "small.golden"
    run(EXAMPLE).stdout.fnmatch_lines(["*does not exist; pytest --harness-update writes it"])
    run(EXAMPLE, "--harness-update").assert_outcomes(passed=1)
    first = golden.stat().st_mtime_ns
    run(EXAMPLE).assert_outcomes(passed=1)
    run(EXAMPLE, "--harness-update").assert_outcomes(passed=1)
    changed = EXAMPLE.replace("epochs=2", "epochs=1")
    run(changed).stdout.fnmatch_lines(["*first divergence: training", "*1 failed*"])
    assert golden.stat().st_mtime_ns == first
    golden.write_bytes(b"CHGR")
    run(changed).stdout.fnmatch_lines(["*has 368 bytes*", "*1 failed*"])
    run(changed, "--harness-update").assert_outcomes(passed=1)
    run(changed).assert_outcomes(passed=1)


def test_an_update_replaces_no_other_kind_of_file(pytester):
    notes = pytester.makefile(".txt", notes="mine")
    pytester.makepyfile(test_bits=EXAMPLE.replace("goldens/small.golden", "notes.txt"))
    pytester.runpytest("--harness-update").stdout.fnmatch_lines(["*not replaced", "*1 failed*"])
    assert notes.read_text() == "mine"


def test_a_failed_run_is_never_stored(pytester):
    pytester.makefile(
        ".json", p='{"input_range": {"max": 0}, "reactions": {"input_range": "halt"}}'
    )
    pytester.makepyfile(test_bits=EXAMPLE.replace("epochs=2", "epochs=1, policy='p.json'"))
    pytester.runpytest("--harness-update").stdout.fnmatch_lines(["*halts the run*", "*1 failed*"])
    assert not (pytester.path / "goldens").exists()


def test_the_plugin_loads_nothing_else_of_either_package():
    code = (
        "import sys, harness.pytest_plugin;"
        "print(*sorted(it for it in sys.modules if it.startswith(('harness', 'unitsentinel'))))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert loaded.split() == [
        "harness",
        "harness.pytest_plugin",
        "unitsentinel",
        "unitsentinel.base",
        "unitsentinel.base.exports",
    ]
