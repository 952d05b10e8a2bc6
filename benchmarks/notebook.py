"""What `%load_ext unitsentinel` adds to a cell, beside running the same cells without it."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

SETUP = """\
import numpy as np, pandas as pd
from typing import Annotated
rows = np.arange(1.0, 10_001.0)
pd.DataFrame({"time [s]": rows, "speed [km/h]": rows % 90, "mass [kg]": 1200}).to_csv("trip.csv")
trip = pd.read_csv("trip.csv")
total = trip["time [s]"].sum()
"""
CELLS = {
    "derive columns": """\
trip["v"] = trip["speed [km/h]"] / 3.6
trip["energy [J]"] = 0.5 * trip["mass [kg]"] * trip["v"] ** 2
fast{n} = trip[trip["v"] > trip["v"].mean()]
total = total + fast{n}["time [s]"].sum()
""",
    "define and call a function": """\
def braking{n}(v: Annotated[np.ndarray, "m/s"], a: Annotated[float, "m/s^2"]):
    return v**2 / (2 * a)
distance{n} = braking{n}(trip["v"], 6.0).max()
""",
    "show a conflict": 'wrong{n} = trip["v"] + trip["speed [km/h]"]\n',
}
WINDOWS = (range(3, 33), range(200, 230), range(1000, 1030))
"""The positions in the history at which the cells are timed."""


def session(*, is_checked: bool) -> None:
    """Run the cells in turn in IPython's shell, and print the seconds that each takes."""
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output
    from traitlets.config import Config

    shell = InteractiveShell.instance(config=Config(HistoryManager={"hist_file": ":memory:"}))
    shell.run_cell("%load_ext unitsentinel\n" * is_checked + SETUP, store_history=True)
    texts = list(CELLS.values())
    for n in range(WINDOWS[-1].stop):
        with capture_output() as shown:
            start = time.perf_counter()
            shell.run_cell(texts[n % len(texts)].format(n=n), store_history=True).raise_error()
            seconds = time.perf_counter() - start
        assert len(shown.outputs) == (is_checked and n % len(texts) == 2), shown.outputs
        assert not shown.stderr, shown.stderr
        print(seconds)


def measured(mode: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([sys.executable, __file__, mode, folder], text=True)
    return list(map(float, printed.split()))


def main() -> None:
    plain, checked = measured("plain"), measured("checked")
    print("| Cell | Cells before it | Without, ms | With, ms | Added, ms | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind, name in enumerate(CELLS):
        for window in WINDOWS:
            own = [n for n in window if n % len(CELLS) == kind]
            peer, ours = (statistics.median(it[n] for n in own) * 1000 for it in (plain, checked))
            figures = f"{peer:.1f} | {ours:.1f} | {ours - peer:.0f} | {ours / peer:.1f}×"
            print(f"| {name} | {window.start:,} | {figures} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        os.chdir(sys.argv[2])
        session(is_checked=sys.argv[1] == "checked")
    else:
        main()
