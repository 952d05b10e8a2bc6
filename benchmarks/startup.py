"""The whole command on the wheel example, beside pint building its registry."""

import compileall
import subprocess
import sys
from pathlib import Path

import unitsentinel as us
from benchmarks.timing import medians, timed

WHEEL = Path(__file__).parents[1] / "fixtures" / "wheel" / "verified.json"
PINT = "import pint, timeit; print(timeit.timeit(pint.UnitRegistry, 'gc.enable()', number=1))"


def python(*arguments: str) -> str:
    command = [sys.executable, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def main() -> None:
    # An installed package has its bytecode, as pint does.
    compileall.compile_dir(Path(us.__file__).parent, quiet=1)
    ours, call, process = medians(
        15,
        timed(python, "-m", "unitsentinel", "verify", str(WHEEL)),
        lambda: float(python("-c", PINT)),
        timed(python, "-c", PINT),
    )
    rows = {
        "`unitsentinel verify`, the whole process": ours,
        "`pint.UnitRegistry()`, that call alone": call,
        "`pint.UnitRegistry()`, the whole process": process,
    }
    print("| What | ms | Ratio to ours |\n|---|--:|--:|")
    for name, seconds in rows.items():
        print(f"| {name} | {seconds * 1000:.0f} | {seconds / ours:.2f}× |")


if __name__ == "__main__":
    main()
