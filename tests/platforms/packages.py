"""Installs the wheel, the sdist and the last commit on each Python, and runs both programs."""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.platforms.test_local_pythons import PYTHONS

ROOT = Path(__file__).parents[2]


def tried(python, source, folder):
    def run(program, *arguments):
        command = [folder / ("Scripts" if os.name == "nt" else "bin") / program, *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    subprocess.run([python, "-m", "venv", folder], check=True)
    steps = [
        (run("pip", "install", source), 0),
        (run("unitsentinel", "check", ROOT / "fixtures/python/braking.py"), 1),
        (run("unitsentinel", "verify", ROOT / "fixtures/wheel/verified.json"), 0),
        (run("unitsentinel", "verify", ROOT / "fixtures/onnx/drone.onnx"), 4),
        (run("certifiable-harness", "--golden", ROOT / "fixtures/harness/default.golden"), 0),
    ]
    faults = [it for it, code in steps if it.returncode != code or "Traceback" in it.stderr]
    for fault in faults:
        print(fault.args, fault.stdout, fault.stderr, sep="\n", file=sys.stderr)
    return not faults


def main():
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "dist")
        subprocess.run([sys.executable, "-m", "build", "-o", built, ROOT], check=True)
        sources = {it.suffix: it for it in built.iterdir()} | {"git": f"git+{ROOT.as_uri()}"}
        passed = []
        for (name, python), (kind, source) in itertools.product(PYTHONS.items(), sources.items()):
            passed.append(tried(python, source, Path(folder, f"{name}-{kind}")))
            print(f"{name}, {kind}: {'works' if passed[-1] else 'FAILS'}", flush=True)
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
