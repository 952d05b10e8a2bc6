"""The tables of the benchmarks' page. A section's heading names the module that prints its own."""

import re
import subprocess
import sys
from pathlib import Path

_TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)


def _section(text: str, name: str) -> str:
    found = re.search(rf"^## [^\n]*\(`{name}`\)\n.*?(?=^## |\Z)", text, re.DOTALL | re.MULTILINE)
    if found is None:
        raise SystemExit(f"the page has no section for the benchmark {name!r}")
    return found[0]


def names(text: str) -> list[str]:
    return re.findall(r"^## .*\(`(\w+)`\)$", text, re.MULTILINE)


def rows(text: str, name: str) -> list[dict[str, str]]:
    """Those of a benchmark's first table."""
    lines = _TABLE.findall(_section(text, name))[0].splitlines()
    head, _, *body = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(head, cells, strict=True)) for cells in body]


def measured(text: str, name: str) -> str:
    """The page, with the tables of a fresh run."""
    section, command = _section(text, name), [sys.executable, "-m", f"benchmarks.{name}"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], encoding="utf-8")
    print(printed)
    fresh = _TABLE.findall(printed)
    if len(fresh) != len(_TABLE.findall(section)):
        raise SystemExit(f"{name} printed {len(fresh)} tables, and its section has another number")
    return text.replace(section, _TABLE.sub(lambda _: fresh.pop(0), section))
