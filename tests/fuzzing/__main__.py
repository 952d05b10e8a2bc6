"""Fuzz the readers with atheris, one after another.

Each target's corpus grows in a folder of its own. A run goes on past a failure, and keeps the
first input for each place that fails, with its traceback. The next run tries those again.
"""

import argparse
import multiprocessing
import random
import traceback
from pathlib import Path

import atheris

# The checker of Python source is half of the code, and only its declarations are fed.
UNFED = [
    ".".join(it.with_suffix("").parts)
    for it in Path("unitsentinel/frontends/python").rglob("*.py")
    if "declarations" not in it.parts
]

with atheris.instrument_imports(["unitsentinel", "harness"], exclude=UNFED):
    from tests.fuzzing.targets import OUR_ERRORS, TARGETS, load_everything

    load_everything()


def fuzz(name, folder, seconds):
    target, corpus, scratch, seen = TARGETS[name], folder / "corpus", folder / "scratch", set()
    for it in (corpus, scratch):
        it.mkdir(parents=True, exist_ok=True)
    for earlier in list(folder.glob("failure-*")):
        earlier.unlink() if earlier.suffix else earlier.replace(corpus / earlier.name)
    for at, sample in enumerate(target.samples()):
        (corpus / f"sample-{at}").write_bytes(sample)

    def mutate(data, most, seed):
        draw = random.Random(seed)
        changed = target.mutate(data, draw) if draw.randrange(4) else data
        return atheris.Mutate(data, most) if changed == data else changed[:most]

    def run(data):
        try:
            target.read(data, scratch)
        except OUR_ERRORS:
            pass
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)[-3:]
            if (place := tuple((it.filename, it.lineno) for it in frames)) not in seen:
                seen.add(place)
                (folder / f"failure-{len(seen)}").write_bytes(data)
                (folder / f"failure-{len(seen)}.txt").write_text(
                    traceback.format_exc(), "utf-8", "backslashreplace"
                )

    options = {
        "max_total_time": seconds,
        "max_len": 32768,
        "timeout": 30,
        "artifact_prefix": folder / "failure-",
    }
    arguments = [name, str(corpus), *(f"-{key}={it}" for key, it in options.items())]
    atheris.Setup(arguments, run, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzzing", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--folder", type=Path, default=Path(".nox", "fuzz"))
    given = parser.parse_args()
    failed = []
    for name in given.names or TARGETS:
        print(f"fuzzing {name}", flush=True)
        # libFuzzer ends its process, and a fork spares instrumenting the code again.
        child = multiprocessing.get_context("fork").Process(
            target=fuzz, args=(name, given.folder / name, given.seconds)
        )
        child.start()
        child.join()
        if child.exitcode or any((given.folder / name).glob("failure-*")):
            failed.append(str(given.folder / name))
    return f"failures: see {', '.join(failed)}" if failed else 0


raise SystemExit(main())
