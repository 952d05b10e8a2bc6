"""Checking Python source: beside impunity, as functions grow, and as conversions are added."""

import compileall
import tempfile
from pathlib import Path

import unitsentinel as us
from benchmarks.startup import python
from benchmarks.timing import medians, timed

HEAD = """\
from typing import Annotated
{prelude}
def f(
    d: Annotated[float, "m"], t: Annotated[float, "s"], v: Annotated[float, "m/s"],
    km: Annotated[float, "km"], kph: Annotated[float, "km/h"], ft: Annotated[float, "ft"],
) -> Annotated[float, "m"]:
    x0: Annotated[float, "m"] = d
"""
PEER = "from impunity import impunity\n@impunity(rewrite=False)"
# impunity overflows its stack on a chain of products, so the chain is of sums.
FORMS = ("{x} + d", "{x} - v * t", "{x} + d", "{x} - d * t / t")
CONVERSIONS = ("km * 1000", "kph / 3.6 * t", "ft * 0.3048")
PURE = ("d * 1.5", "v / 2.5 * t", "d * 0.75")


def function(expressions: list[str], *, declared: bool = False, prelude: str = "") -> str:
    """Each line is in metres, and `{x}` stands for the line before."""
    unit = ': Annotated[float, "m"]' * declared
    lines = [
        f"    x{at + 1}{unit} = {it.format(x=f'x{at}')}\n" for at, it in enumerate(expressions)
    ]
    return HEAD.format(prelude=prelude) + "".join(lines) + f"    return x{len(lines)}\n"


def assignments(count: int, *, declared: bool, prelude: str = "") -> str:
    return function([FORMS[at % 4] for at in range(count)], declared=declared, prelude=prelude)


def literals(shape: str, conversions: int) -> str:
    """200 numbers. In a product, they all stand behind one mismatch."""
    lines = []
    for at in range(200):
        if at % 10 == 0:
            term = (CONVERSIONS if at < 10 * conversions else PURE)[at // 10 % 3]
            lines.append(f"{{x}} + {term}" if shape == "sum" else f"{{x}} * ({term}) / d")
        else:
            lines.append(f"{{x}} * {1.01 + at / 997:.4f}")
    return function(lines)


def written(folder: str, name: str, text: str) -> str:
    path = Path(folder, f"{name}.py")
    path.write_text(text, encoding="utf-8")
    return str(path)


def check(path: str) -> None:
    (result,) = us.check(path).results
    if not result or result.warnings:
        raise RuntimeError(str(result))


def versus_impunity(folder: str) -> None:
    print("| Locals | Ours, s | impunity, s | Ratio |\n|---|--:|--:|--:|")
    for name, declared in (("inferred", False), ("annotated", True)):
        path = written(folder, "ours", assignments(10_000, declared=declared))
        other = written(folder, "peer", assignments(10_000, declared=declared, prelude=PEER))
        ours, peer = medians(
            3, timed(python, "-m", "unitsentinel", "check", path), timed(python, other)
        )
        print(f"| {name} | {ours:.2f} | {peer:.2f} | {peer / ours:.1f}× |")


def growth(folder: str) -> None:
    print("\n| Assignments | Seconds | µs each |\n|--:|--:|--:|")
    counts = (1_000, 3_000, 10_000, 20_000)
    paths = [written(folder, f"f{it}", assignments(it, declared=False)) for it in counts]
    for count, seconds in zip(counts, medians(3, *(timed(check, it) for it in paths)), strict=True):
        print(f"| {count:,} | {seconds:.2f} | {seconds / count * 1e6:.0f} |")


def conversions(folder: str) -> None:
    print("\n| 200 literals in | No conversion, ms | 20, ms | Ratio |\n|---|--:|--:|--:|")
    for shape in ("sum", "product"):
        paths = [written(folder, f"{shape}{it}", literals(shape, it)) for it in (0, 20)]
        none, some = medians(15, *(timed(check, it) for it in paths))
        print(f"| a {shape} | {none * 1000:.1f} | {some * 1000:.1f} | {some / none:.1f}× |")


def main() -> None:
    # An installed package has its bytecode, as impunity does.
    compileall.compile_dir(Path(us.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        versus_impunity(folder)
        growth(folder)
        conversions(folder)


if __name__ == "__main__":
    main()
