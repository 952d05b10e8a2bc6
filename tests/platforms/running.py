"""Running the harness on another interpreter, with this environment's pure-Python packages."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import attrs

import harness
from tests.harness import shipped

ROOT = Path(__file__).parents[2]
GOLDEN = ROOT / "fixtures" / "harness" / "default.golden"
AIR = ROOT / "fixtures" / "air"
TABLE = ["--label", "density", "--ignore", "air", "--hidden", "6", "--epochs", "4"]


def _is_running_python(command):
    return Path(command[0]).resolve() == Path(sys.executable).resolve()


def python(command, *arguments, **environment):
    """The output of an interpreter. Any but the running one writes its bytecode apart from ours."""
    with tempfile.TemporaryDirectory() as cache:
        paths = os.pathsep.join([str(ROOT), sysconfig.get_path("purelib")])
        environment |= {"PYTHONPATH": paths}
        if not _is_running_python(command):
            environment |= {"PYTHONPYCACHEPREFIX": cache}
        done = subprocess.run(
            [*map(str, command), *map(str, arguments)],
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
    if done.returncode not in (0, 1) or (done.returncode and not done.stdout):
        raise RuntimeError(f"{command} exits {done.returncode}: {done.stderr}")
    return done.stdout


def against_golden(command, golden=GOLDEN, options=(), **environment):
    """A run over there, compared with its stored golden over here."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        python(command, "-m", "harness", *options, "--output", report, **environment)
        return harness.compare(golden, report)


def against_table_golden(command, **environment):
    with tempfile.TemporaryDirectory() as folder:  # WebAssembly sees no other.
        options = ["--data", shutil.copy(AIR / "readings.csv", folder), *TABLE]
        return against_golden(command, AIR / "density.golden", options, **environment)


def imported_models(folder):
    """Import a CNN, a GRU and a forest here, as that needs numpy. Give each one's `predict`."""
    expected = {}
    for name, make in shipped.MODELS.items():
        (own := Path(folder, name)).mkdir()
        config = attrs.evolve(make(own), artifacts=own / "artifacts")
        answers = harness.predict(harness.run(config), config.data, assume_units=True)
        expected[config.artifacts, config.data] = json.loads(json.dumps(answers.to_dict()))
    return expected


def agrees_on_imported(command, artifacts, data, expected, **environment):
    """Whether the audit passes over there, and `predict` gives all that it gave over here."""
    audit = python(command, "-m", "harness", "verify", artifacts, **environment)
    options = ["--data", data, "--assume-units", "--json"]
    answers = python(command, "-m", "harness", "predict", artifacts, *options, **environment)
    return "Verified: YES" in audit and json.loads(answers) == expected
