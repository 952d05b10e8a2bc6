"""`unitsentinel check` on public packages as they are published, beside mypy.

It installs the pinned versions into a temporary folder. Give names to run only some of them.
"""

import ast
import contextlib
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import unitsentinel as us
from benchmarks.timing import medians, seconds, timed
from unitsentinel.frontends.python.declarations.declarations import Declarations
from unitsentinel.frontends.python.declarations.specs import mentions_unit
from unitsentinel.frontends.python.modules.project import Project

PACKAGES = {
    "pvlib": "0.16.1",
    "fluids": "1.3.1",
    "pythermalcomfort": "4.9.1",
    "rocketpy": "1.13.0",
    "metpy": "1.7.1",
    "plasmapy": "2025.8.0",
}
CACHE = ".cache"
VERDICTS = ("verified", "conflict", "underconstrained", "unknown")


def run(*arguments):
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, capture_output=True, check=False).returncode


def stating_units(report):
    """Return the results of the functions that have a unit in their own signature."""
    declarations, project = Declarations(us.Registry()), Project()
    stating = {
        (str(path), function.line)
        for path, _ in report.sources
        for function in project.module(path).functions()
        if any(map(mentions_unit, declarations.signature(function).values()))
    }
    return [it for it in report.results if (it.place.path, it.place.line) in stating]


def products(result, source):
    """Return each `*` of a function, and whether the factor after it has a unit other than 1."""
    function = next(
        it
        for it in ast.walk(ast.parse(source))
        if isinstance(it, ast.FunctionDef) and it.lineno == result.place.line
    )
    texts = [
        (text, result.units[value] != us.unit("1"))
        for value, quote in result.quotes.items()
        for text in (quote.name, quote.text)
    ]
    # A name such as `angle` may be bound again to a plain number.
    measured = {it for it, has_unit in texts if has_unit} - {it for it, has in texts if not has}
    nodes = (it for statement in function.body for it in ast.walk(statement))
    return [
        (it, ast.get_source_segment(source, it.right) in measured)
        for it in nodes
        if isinstance(it, ast.BinOp) and isinstance(it.op, ast.Mult)
    ]


def swapped(source, product):
    """Return the source with `/` in place of one `*`."""
    lines = source.encode().splitlines(keepends=True)
    start = sum(map(len, lines[: product.left.end_lineno - 1])) + product.left.end_col_offset
    text = b"".join(lines)
    return (text[:start] + text[start:].replace(b"*", b"/", 1)).decode()


def passes(result):
    return bool(us.check(f"{result.place.path}:{result.graph.graph_id}", cache=False))


def is_caught(result, source, product):
    """Return whether the function now fails, under the baseline that was written before."""
    path = Path(result.place.path)
    path.write_text(swapped(source, product), encoding="utf-8")
    try:
        return not passes(result)
    finally:
        path.write_text(source, encoding="utf-8")


def swaps(results):
    """Count the swaps that are tried and caught: of any `*`, and of one before a unit."""
    counts, chance = Counter(), random.Random(0)
    for result in filter(None, results):
        source = Path(result.place.path).read_text(encoding="utf-8")
        found = products(result, source)
        if not (found and passes(result)):
            continue
        for kind, pool in (("any", found), ("unit", [it for it in found if it[1]])):
            if pool:
                counts[kind, is_caught(result, source, chance.choice(pool)[0])] += 1
    return [
        f"{counts[it, True]} of {counts[it, True] + counts[it, False]}" for it in ("unit", "any")
    ]


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def times(name):
    """Return a package's row of times. The working folder holds only that package."""

    def cold(cache, *command):
        shutil.rmtree(cache, ignore_errors=True)
        return seconds(lambda: run(*command, "--cache-dir", cache, name))

    first, second, mypy = medians(
        3,
        lambda: cold(CACHE, "unitsentinel", "check"),
        timed(run, "unitsentinel", "check", "--cache-dir", CACHE, name),
        lambda: cold(".mypy_cache", "mypy", "--check-untyped-defs"),
    )
    cells = (f"{it:.1f}" for it in (first, second, mypy))
    return row(name, *cells, f"{first / mypy:.2f}×", f"{second / first:.2f}×")


def verdicts(name):
    results = stating_units(us.check(name, cache=CACHE))
    counts = Counter(it.status for it in results)
    shares = (f"{counts[it]} ({counts[it] / len(results):.0%})" for it in VERDICTS)
    return row(f"{name} {PACKAGES[name]}", len(results), *shares)


def with_baseline(name):
    codes = [run("unitsentinel", it, "--cache-dir", CACHE, name) for it in ("baseline", "check")]
    results = stating_units(us.check(name, cache=CACHE))
    return row(name, "fails" if any(codes) else "passes", *swaps(results))


TABLES = {
    times: ("First run, s", "Second run, s", "mypy, s", "First / mypy", "Second / first"),
    verdicts: ("State units", *(it.capitalize() for it in VERDICTS)),
    with_baseline: ("With a baseline", "Swaps caught before a unit", "Swaps caught anywhere"),
}


def main():
    names = sys.argv[1:] or PACKAGES
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            target = ("--target", f"{folder}/{name}")
            if run("pip", "install", "--no-deps", *target, f"{name}=={PACKAGES[name]}"):
                raise SystemExit(f"cannot install {name}")
        for measure, head in TABLES.items():
            print(row("Package", *head), "|---" + "|--:" * len(head) + "|", sep="\n")
            for name in names:
                with contextlib.chdir(f"{folder}/{name}"):
                    print(measure(name), flush=True)
            print()


if __name__ == "__main__":
    main()
