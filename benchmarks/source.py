"""Checking Python source: beside impunity, as code grows, through helpers, and with conversions."""

import ast
import compileall
import functools
import tempfile
from collections.abc import Callable
from pathlib import Path

import unitsentinel as us
from benchmarks.startup import python
from benchmarks.timing import cpu_timed, medians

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
METRES = 'Annotated[float, "m"]'
CONSTANTS = """\
from typing import Annotated
d: Annotated[float, "m"] = 1.0
t: Annotated[float, "s"] = 2.0
v: Annotated[float, "m/s"] = 3.0
x0 = d
"""
HELPERS = 18


def function(expressions: list[str], *, declared: bool = False, prelude: str = "") -> str:
    """Each line is in metres, and `{x}` stands for the line before."""
    unit = ': Annotated[float, "m"]' * declared
    lines = [
        f"    x{at + 1}{unit} = {it.format(x=f'x{at}')}\n" for at, it in enumerate(expressions)
    ]
    return HEAD.format(prelude=prelude) + "".join(lines) + f"    return x{len(lines)}\n"


def assignments(count: int, *, declared: bool, prelude: str = "") -> str:
    return function([FORMS[at % 4] for at in range(count)], declared=declared, prelude=prelude)


def module_body(count: int) -> str:
    """The same assignments, outside any function."""
    lines = [f"x{at + 1} = {FORMS[at % 4].format(x=f'x{at}')}\n" for at in range(count)]
    return CONSTANTS + "".join(lines) + f"end: {METRES} = x{count}\n"


def helpers(calls: int, *, declared: bool) -> str:
    """Each helper calls the one before, so there are `calls ** HELPERS` paths to the first."""
    signature = f"(x: {METRES}) -> {METRES}" if declared else "(x)"
    lines = ["from typing import Annotated", f"def h0{signature}: return x + x"]
    for at in range(HELPERS):
        # The arguments differ, so that remembering the result for one value is no help.
        body = " + ".join(f"h{at}({argument})" for argument in ("x", "x + x")[:calls])
        lines.append(f"def h{at + 1}{signature}: return {body}")
    lines.append(f"def f(x: {METRES}) -> {METRES}: return h{HELPERS}(x)")
    return "\n".join(lines) + "\n"


def package(folder: str, count: int, *, is_chain: bool) -> str:
    """Write files of 20 assignments. Each calls the one before, or else its parent in a tree."""
    root = Path(folder, f"{'chain' if is_chain else 'tree'}{count}")
    root.mkdir()
    written(str(root), "__init__", "")
    written(str(root), "m0", assignments(20, declared=False))
    for at in range(1, count):
        expressions = [*(FORMS * 5)[:19], "{x} + earlier(d, t, v, km, kph, ft)"]
        prelude = f"from .m{at - 1 if is_chain else at // 2} import f as earlier"
        written(str(root), f"m{at}", function(expressions, prelude=prelude))
    return str(root)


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
    """Fail unless all of it verifies, since giving up early would look fast."""
    results = us.check(path, cache=False, jobs=1).results
    if not results:
        raise RuntimeError(f"nothing was checked in {path}")
    for result in results:
        if not result or result.warnings:
            raise RuntimeError(str(result))


def parse(path: str) -> None:
    for file in [Path(path)] if path.endswith(".py") else Path(path).glob("*.py"):
        ast.parse(file.read_bytes())


def versus_impunity(folder: str) -> None:
    print("| Locals | Ours, s | impunity, s | Ratio |\n|---|--:|--:|--:|")
    for name, declared in (("inferred", False), ("annotated", True)):
        path = written(folder, "ours", assignments(10_000, declared=declared))
        other = written(folder, "peer", assignments(10_000, declared=declared, prelude=PEER))
        ours, peer = medians(
            3,
            cpu_timed(python, "-m", "unitsentinel", "check", "--no-cache", path),
            cpu_timed(python, other),
        )
        print(f"| {name} | {ours:.2f} | {peer:.2f} | {peer / ours:.1f}× |")


def growth_rows(name: str, counts: tuple[int, ...], write: Callable[[int], str]) -> None:
    paths = [write(count) for count in counts]
    times = medians(3, *(cpu_timed(task, path) for path in paths for task in (check, parse)))
    for count, ours, peer in zip(counts, times[::2], times[1::2], strict=True):
        each = ours / count
        print(
            f"| {name} | {count:,} | {ours:.2f} | {ours / peer:.0f}× "
            f"| {each * 1e6:,.0f} | {each / (times[0] / counts[0]):.2f}× |"
        )


def growth(folder: str) -> None:
    print("\n| What grows | Count | Ours, s | Ours / `ast.parse` | µs each | Each / smallest |")
    print("|---|--:|--:|--:|--:|--:|")
    counts = (1_000, 5_000, 20_000)
    growth_rows(
        "statements in a function",
        counts,
        lambda count: written(folder, f"function{count}", assignments(count, declared=False)),
    )
    growth_rows(
        "statements in a module body",
        counts,
        lambda count: written(folder, f"module{count}", module_body(count)),
    )
    for name, is_chain in (("files in a tree", False), ("files in a chain", True)):
        growth_rows(name, (50, 200, 1_000), functools.partial(package, folder, is_chain=is_chain))


def nested_helpers(folder: str) -> None:
    print(f"\n| {HELPERS} helpers | One call each, ms | Two, ms | Ratio |\n|---|--:|--:|--:|")
    for name, declared in (("unannotated", False), ("annotated", True)):
        paths = [written(folder, f"{name}{it}", helpers(it, declared=declared)) for it in (1, 2)]
        once, twice = medians(15, *(cpu_timed(check, it) for it in paths))
        print(f"| {name} | {once * 1000:.1f} | {twice * 1000:.1f} | {twice / once:.1f}× |")


def conversions(folder: str) -> None:
    print("\n| 200 literals in | No conversion, ms | 20, ms | Ratio |\n|---|--:|--:|--:|")
    for shape in ("sum", "product"):
        paths = [written(folder, f"{shape}{it}", literals(shape, it)) for it in (0, 20)]
        none, some = medians(15, *(cpu_timed(check, it) for it in paths))
        print(f"| a {shape} | {none * 1000:.1f} | {some * 1000:.1f} | {some / none:.1f}× |")


def main() -> None:
    # An installed package has its bytecode, as impunity does.
    compileall.compile_dir(Path(us.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        versus_impunity(folder)
        growth(folder)
        nested_helpers(folder)
        conversions(folder)


if __name__ == "__main__":
    main()
