"""Fuzz one target with atheris: `python -m tests.fuzzing NAME FOLDER [libFuzzer's options]`.

The corpus grows in FOLDER. A run goes on past a failure, and keeps the first input for each place
that fails as FOLDER/failure-*, with its traceback. The next run tries those again.
"""

import random
import sys
import traceback
from pathlib import Path

import atheris


def fuzz(name: str, folder: Path, options: list[str], scratch: Path) -> None:
    from tests.fuzzing.targets import OUR_ERRORS, TARGETS

    target, corpus, seen = TARGETS[name], folder / "corpus", set()
    corpus.mkdir(parents=True, exist_ok=True)
    for earlier in list(folder.glob("failure-*")):
        if not earlier.suffix:
            (corpus / earlier.name).write_bytes(earlier.read_bytes())
        earlier.unlink()
    for at, sample in enumerate(target.samples()):
        (corpus / f"sample-{at}").write_bytes(sample)
        target.read(sample, scratch)  # Lazy imports are slow, and would count as a hang.

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        draw = random.Random(seed)
        changed = target.mutate(data, draw) if draw.randrange(4) else data
        return atheris.Mutate(data, most) if changed == data else changed[:most]

    def run(data: bytes) -> None:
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

    defaults = ["-max_len=32768", "-timeout=20", f"-artifact_prefix={folder}/failure-"]
    atheris.Setup([name, str(corpus), *defaults, *options], run, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    with atheris.instrument_imports(include=["unitsentinel", "harness"]):
        name, folder, *options = sys.argv[1:]
        scratch = Path(folder, "scratch")
        scratch.mkdir(parents=True, exist_ok=True)
        fuzz(name, Path(folder), options, scratch)
