"""Rewrite the manual's transcripts, pictures and page of codes: `python -m docs.tools`."""

import argparse
import difflib
import sys
from collections.abc import Iterator
from pathlib import Path

from docs.tools import codes, pictures, tables, transcripts

DOCS = Path(__file__).parents[1]
BENCHMARKS = DOCS / "benchmarks.md"


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""


def fresh(measured: list[str] | None) -> Iterator[tuple[Path, str]]:
    if measured is None:
        yield DOCS / "codes.md", codes.page()
        for page in [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]:
            yield page, transcripts.refreshed(read(page))
    else:
        for name in measured or tables.names(read(BENCHMARKS)):
            yield BENCHMARKS, tables.measured(read(BENCHMARKS), name)
    for name, text in pictures.pictures(read(BENCHMARKS)).items():
        yield DOCS / "pictures" / f"{name}.svg", text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing; exit 1 if any is stale")
    mode.add_argument("--measure", nargs="*", metavar="NAME", help="rerun benchmarks instead")
    options, is_stale = parser.parse_args(), False
    for path, text in fresh(options.measure):
        if (old := read(path)) == text:
            continue
        is_stale = True
        if options.check:
            lines = difflib.unified_diff(
                old.splitlines(), text.splitlines(), str(path), "a real run"
            )
            print("\n".join(it[:200] for it in lines))
        else:
            path.write_text(text, encoding="utf-8", newline="\n")
    return int(is_stale and options.check)


sys.exit(main())
