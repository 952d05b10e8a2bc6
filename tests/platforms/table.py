"""Run the harness and its exported C on other platforms, and print how they compare."""

import sys
import tempfile
import time

from tests.platforms import compilers, interpreters
from tests.platforms.running import (
    ROOT,
    against_golden,
    against_table_golden,
    agrees_on_imported,
    imported_models,
    python,
)

DESCRIBE = """import platform as p, struct, sys
print(p.machine(), 8 * struct.calcsize("P"), sys.byteorder,
      p.python_implementation() + " " + p.python_version(), sep=" | ")"""


def main(named):
    with tempfile.TemporaryDirectory() as folder:
        return compare(named, imported_models(folder))


def compare(named, models):
    cache = ROOT / ".nox" / "platforms"
    identical = bool(named) or compilers.main(cache)
    print("\n| Machine | Bits | Byte order | Python | Equal commitments | Equal models | Seconds |")
    print("|---|--:|---|---|--:|--:|--:|")
    for command in [[sys.executable], *([[it] for it in named] or interpreters.commands(cache))]:
        description, start = python(command, "-c", DESCRIBE).strip(), time.perf_counter()
        comparisons = against_golden(command), against_table_golden(command)
        equal = 14 - sum(len(it.mismatches) for it in comparisons)
        agreed = sum(agrees_on_imported(command, *paths, it) for paths, it in models.items())
        counts = f"{equal} of 14 | {agreed} of {len(models)}"
        print(f"| {description} | {counts} | {time.perf_counter() - start:.0f} |", flush=True)
        identical = identical and agreed == len(models)
        for comparison in comparisons:
            if not comparison:
                print(comparison, file=sys.stderr)
                identical = False
    return 0 if identical else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
