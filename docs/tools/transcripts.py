"""The `console` blocks of a page, run in a copy of `fixtures`.

A block whose first line is `# name.py` or `/* name.c */` is saved there under that name.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FIXTURES = Path(__file__).parents[2] / "fixtures"
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

_BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```)", re.DOTALL | re.MULTILINE)
_FILE = re.compile(
    r"^```(?:python|c)\n((?:#|/\*) (\w+\.(?:py|c))(?: \*/)?\n.*?)^```", re.DOTALL | re.MULTILINE
)
_EXAMPLE = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def refreshed(text: str) -> str:
    """An output that still fits is kept, with the `...` that stand for parts of it."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONIOENCODING": "utf-8"}

    def rerun(example: re.Match[str]) -> str:
        done = subprocess.run(
            [shutil.which("bash") or "sh", "-c", example[1]],
            cwd=folder,
            env=environment,
            capture_output=True,
            encoding="utf-8",
        )
        found = done.stdout + done.stderr
        fits = doctest.OutputChecker().check_output(example[2], found, FLAGS)
        return example[0] if fits else f"$ {example[1]}\n{found}"

    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(FIXTURES, Path(folder, "fixtures"))
        for code, name in _FILE.findall(text):
            Path(folder, name).write_text(code, encoding="utf-8")
        return _BLOCK.sub(lambda block: _EXAMPLE.sub(rerun, block[0]), text)
