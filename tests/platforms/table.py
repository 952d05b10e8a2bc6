"""Run the harness and its exported C on other platforms, and print how they compare."""

import sys
import time

from tests.platforms import compilers, interpreters
from tests.platforms.running import ROOT, against_golden, against_table_golden, python

DESCRIBE = """import platform as p, struct, sys
print(p.machine(), 8 * struct.calcsize("P"), sys.byteorder,
      p.python_implementation() + " " + p.python_version(), sep=" | ")"""


def main(named):
    cache = ROOT / ".nox" / "platforms"
    identical = bool(named) or compilers.main(cache)
    print("\n| Machine | Bits | Byte order | Python | Equal commitments | Seconds |")
    print("|---|--:|---|---|--:|--:|")
    for command in [[sys.executable], *([[it] for it in named] or interpreters.commands(cache))]:
        description, start = python(command, "-c", DESCRIBE).strip(), time.perf_counter()
        comparisons = against_golden(command), against_table_golden(command)
        equal = 14 - sum(len(it.mismatches) for it in comparisons)
        print(f"| {description} | {equal} of 14 | {time.perf_counter() - start:.0f} |", flush=True)
        for comparison in comparisons:
            if not comparison:
                print(comparison, file=sys.stderr)
                identical = False
    return 0 if identical else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
