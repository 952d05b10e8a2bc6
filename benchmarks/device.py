"""One inference on a Cortex-M0 and a Cortex-M4F, beside plain float C and emlearn.

MORE_MODELS adds ONNX files with one input to the second table.
"""

import itertools
import os
import re
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path

import emlearn.net
import numpy as np
import onnx

import harness
from benchmarks.cortex_m import CPUS, Measured, measure
from harness.export.literals import array
from harness.rows import read_rows
from tests.harness import networks

SIZES = (96, 32, 16, 4)

CALLS = {
    "model_answer_raw": ("int32_t", "static model_state state;", "&state, "),
    "model_answer": ("model_decimal", "static model_state state;", "&state, "),
    "model_predict": ("model_decimal", "", ""),
    "model_network": ("int32_t", "", ""),
}
FLOAT_LAYER = """
static void layer(const float *x, const float *w, const float *b, float *y, int m, int n, int relu)
{
    for (int j = 0; j < n; j++) {
        float sum = b[j];
        for (int i = 0; i < m; i++) {
            sum += x[i] * *w++;
        }
        y[j] = relu && sum < 0 ? 0 : sum;
    }
}
"""


def on_each_cpu(folder: Path, text: str, *others: Path, include: object = ".") -> list[Measured]:
    (folder / "once.c").write_text("#include <stdint.h>\n" + text)
    return [measure(it, [folder / "once.c", *others], f"-I{include}") for it in CPUS]


def ours(folder: Path, function: str, cells: list[str], outputs: tuple[int, ...]) -> list[Measured]:
    """Measure one function of the export in `folder`, which must give Python's outputs."""
    kind, state, argument = CALLS[function]
    text = f"""#include "model.h"
        {array(f"const {kind} row[]", cells)}
        {state}
        uint32_t once(int32_t *outputs) {{ return {function}({argument}row, outputs); }}
    """
    runs = on_each_cpu(folder, text, folder / "model.c")
    stated = re.search(r"Stack: about (\S+) bytes, or (\S+)", (folder / "model.h").read_text())
    for it in runs:
        assert (it.status, struct.unpack_from(f"<{len(outputs)}i", it.results)) == (0, outputs)
        assert it.stack <= int(stated[1 if state else 2].replace(",", ""))
    return runs


def floats(name: str, numbers: np.ndarray) -> str:
    return array(f"const float {name}[]", (f"{it:.9e}f" for it in numbers.ravel()))


def plain_float(weights: list[np.ndarray], biases: list[np.ndarray]) -> str:
    tables, calls = [], []
    buffers = ["row", *(f"hidden[{at % 2}]" for at in range(len(weights) - 1)), "outputs"]
    for at, (w, b) in enumerate(zip(weights, biases, strict=True)):
        tables += [floats(f"w{at}", w.T), floats(f"b{at}", b)]
        sizes = f"{len(w)}, {len(b)}, {int(at < len(weights) - 1)}"
        calls.append(f"layer({buffers[at]}, w{at}, b{at}, {buffers[at + 1]}, {sizes});")
    body = f"float hidden[2][{max(SIZES[1:])}]; {' '.join(calls)} return 0;"
    return "\n".join([*tables, FLOAT_LAYER, f"uint32_t once(float *outputs) {{ {body} }}"])


def with_emlearn(weights: list[np.ndarray], biases: list[np.ndarray]) -> str:
    activations = ["relu"] * (len(weights) - 1) + ["identity"]
    code = emlearn.net.c_generate_net_loadable(activations, weights, biases, "net")
    call = f"eml_net_regress(&net, row, {SIZES[0]}, outputs, {SIZES[-1]})"
    return f"{code}\nuint32_t once(float *outputs) {{ return {call}; }}"


def dense(folder: Path) -> Iterator[tuple[str, list[Measured]]]:
    """Each column has its own mean and deviation, and readings are in thousandths of g."""
    rng = np.random.default_rng(0)
    shapes = list(itertools.pairwise(SIZES))
    weights = [rng.normal(0, (2 / it[0]) ** 0.5, it).astype("f4") for it in shapes]
    biases = [rng.normal(0, 0.1, it).astype("f4") for _, it in shapes]
    counts = rng.normal(rng.normal(0, 500, SIZES[0]), 400, (40, SIZES[0])).round().astype(int)
    mean, deviation = (it(counts / 1000, 0).astype("f4") for it in (np.mean, np.std))
    steps = [("Sub", ..., mean), ("Div", ..., deviation)]
    for w, b in zip(weights, biases, strict=True):
        steps += [("Gemm", ..., w, b), ("Relu", ...)]
    path = networks.model(folder / "dense.onnx", steps[:-1], ("rows", SIZES[0]))
    data = networks.table(folder / "rows.csv", counts / 1000)
    units = {"inputs": {f"x{at}": "g_n" for at in range(SIZES[0])}}
    config = {"data": data, "label": "y", "classes": range(SIZES[-1]), "units": units}
    model = harness.load(harness.run(harness.Config(model=path, **config, **networks.ANY_SCORE)))
    harness.export_c(model, data, folder, units=units, raw="0.001 g_n")

    scaled = (counts[0] / 1000 - mean) / deviation
    scores = model.predict(data, units=units).scores[0]
    outputs = tuple(round(it * 65536) for it in scores)
    for name, peer in (("plain float C", plain_float), ("emlearn", with_emlearn)):
        text = floats("row", scaled) + "\n" + peer(weights, biases)
        runs = on_each_cpu(folder, text, include=emlearn.includedir)
        for it in runs:
            assert np.allclose(np.frombuffer(it.results, "f4", SIZES[-1]), scores, atol=1e-3)
        yield name, runs
    decimals = [f"{{{it}, -3}}" for it in counts[0]]
    rows = [counts[0], decimals, decimals, (scaled * 65536).round().astype(int)]
    for function, row in zip(CALLS, rows, strict=True):
        yield f"`{function}`", ours(folder, function, list(map(str, row)), outputs)


def keyword_spotter(path: Path) -> Path:
    """The architecture of MLPerf Tiny's keyword spotter, with random weights."""
    rng = np.random.default_rng(0)

    def conv(*shape: int, **settings: object) -> list[tuple]:
        weights = rng.normal(0, (2 / np.prod(shape)) ** 0.5, (64, *shape)).astype("f4")
        return [
            ("Conv", ..., weights, rng.normal(0, 0.1, 64).astype("f4"), settings),
            ("Relu", ...),
        ]

    steps = conv(1, 10, 4, strides=[2, 2], pads=[4, 1, 5, 1])
    for _ in range(4):
        steps += conv(1, 3, 3, group=64, pads=[1] * 4) + conv(64, 1, 1)
    steps += [("AveragePool", ..., {"kernel_shape": [25, 5]}), ("Flatten", ...)]
    steps += [("Gemm", ..., rng.normal(0, 0.1, (64, 12)).astype("f4")), ("Softmax", ...)]
    return networks.model(path, steps, ("rows", 1, 49, 10))


def larger(folder: Path, path: Path) -> str:
    """Measure `model_answer_raw` on random readings, each a hundredth of the model's unit."""
    axes = onnx.load(path).graph.input[0].type.tensor_type.shape.dim[1:]
    counts = np.random.default_rng(0).integers(0, 100, (4, *(it.dim_value for it in axes)))
    np.save(folder / "rows.npy", counts / 100)
    model = harness.load(harness.run(harness.Config(model=path, data=folder / "rows.npy")))
    harness.export_c(model, counts[:1], folder, raw="0.01")
    (row,) = read_rows(model.deployed, counts[:1], None, (), False, "0.01").standardised
    outputs = model.deployed.predict(row).outputs
    runs = ours(folder, "model_answer_raw", list(map(str, counts[0].ravel())), outputs)
    work = model.deployed.graph.work
    cells = [f"{it.instructions:,} | {it.instructions / work:.1f}" for it in runs]
    return f"| {path.stem} | {work:,} | {' | '.join(cells)} | {memory(runs)} |"


def memory(runs: list[Measured]) -> str:
    """Return the most flash, RAM and stack that any of the CPUs took."""
    return " | ".join(f"{max(it):,}" for it in zip(*(it[1:4] for it in runs), strict=True))


def main() -> None:
    print("| Code | M0 | × float | M4F | × float | Flash | RAM | Stack |\n|---|" + "--:|" * 7)
    with tempfile.TemporaryDirectory() as folder:
        rows = dict(dense(Path(folder)))
    for name, runs in rows.items():
        pairs = zip(runs, rows["plain float C"], strict=True)
        cells = [f"{a.instructions:,} | {a.instructions / b.instructions:.2f}" for a, b in pairs]
        print(f"| {name} | {' | '.join(cells)} | {memory(runs)} |")
    print("\n| Model | Operations | M0 | Each | M4F | Each | Flash | RAM | Stack |")
    print("|---|" + "--:|" * 8)
    with tempfile.TemporaryDirectory() as folder:
        more = filter(None, os.environ.get("MORE_MODELS", "").split(os.pathsep))
        for path in [keyword_spotter(Path(folder, "ds-cnn.onnx")), *map(Path, more)]:
            print(larger(Path(folder), path), flush=True)


if __name__ == "__main__":
    main()
