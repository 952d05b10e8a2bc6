"""Run the default configuration on other platforms, and print how it compares with the golden."""

import sys
import time

from tests.platforms import interpreters
from tests.platforms.running import ROOT, against_golden, python

DESCRIBE = """import platform as p, struct, sys
print(p.machine(), 8 * struct.calcsize("P"), sys.byteorder,
      p.python_implementation() + " " + p.python_version(), sep=" | ")"""


def main(named):
    others = [[it] for it in named] or interpreters.commands(ROOT / ".nox" / "platforms")
    print("| Machine | Bits | Byte order | Python | Equal commitments | Seconds |")
    print("|---|--:|---|---|--:|--:|")
    identical = True
    for command in [[sys.executable], *others]:
        description, start = python(command, "-c", DESCRIBE).strip(), time.perf_counter()
        comparison = against_golden(command)
        equal, seconds = 7 - len(comparison.mismatches), time.perf_counter() - start
        print(f"| {description} | {equal} of 7 | {seconds:.0f} |", flush=True)
        if not comparison:
            print(comparison, file=sys.stderr)
            identical = False
    return 0 if identical else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
