"""Every small edit of the serving side of five services, run to see whether it changes a number."""

import random
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import unitsentinel as us
from benchmarks.edits import edits

SERVICES = sorted(Path(__file__).with_name("services").glob("[a-z]*.py"))
OUTCOMES = ("Conflict", "Drift", "Indeterminate", "Compatible")


def loaded(text: str) -> dict:
    names = {"__name__": __name__}
    exec(compile(text, "service", "exec", dont_inherit=True), names)
    return names


def agrees(text: str) -> bool | None:
    """Return whether the two sides give the same numbers, or None if serving raises."""
    module = loaded(text)
    table, requests = module["samples"](random.Random(7))
    expected = np.asarray(module["training"](table), float).ravel()
    try:
        with warnings.catch_warnings(action="ignore"):
            found = np.concatenate(
                [np.asarray(module["serving"](it), float).ravel() for it in requests]
            )
    except Exception:
        return None
    return found.shape == expected.shape and np.allclose(found, expected, 1e-9, 0, equal_nan=True)


def outcome(text: str, path: Path) -> str:
    path.write_text(text, encoding="utf-8")
    found = us.compare(f"{path}:training", f"{path}:serving", renames=loaded(text)["RENAMES"])
    return "Conflict" if found.reason == "serving-conflict" else found.status.capitalize()


def print_table(heading: str, rows: dict[str, Counter[str]]) -> None:
    print(f"| {heading} | Edits | {' | '.join(OUTCOMES)} |\n|---|{'--:|' * (1 + len(OUTCOMES))}")
    for kind, counts in (*sorted(rows.items()), ("All", sum(rows.values(), Counter()))):
        print(f"| {kind} | {counts.total()} | {' | '.join(str(counts[it]) for it in OUTCOMES)} |")


def main() -> None:
    bugs, harmless = defaultdict(Counter), defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "service.py")
        for text in (it.read_text(encoding="utf-8") for it in SERVICES):
            for kind, edited in (("None", text), *edits(text, "serving", are_harmless=True)):
                assert agrees(edited), edited
                harmless[kind][outcome(edited, path)] += 1
            for kind, edited in edits(text, "serving", are_harmless=False):
                if agrees(edited) is False:
                    bugs[kind][outcome(edited, path)] += 1
    print_table("Edit that changes a number", bugs)
    print()
    print_table("Harmless edit", harmless)


if __name__ == "__main__":
    main()
