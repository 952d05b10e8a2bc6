"""Verifying ONNX models, beside `onnx.checker` with shape inference. MORE_MODELS adds files."""

import os
import tempfile
from pathlib import Path

import numpy as np
import onnx

import unitsentinel as us
from benchmarks.startup import python
from benchmarks.timing import medians, timed

LAYERS = 50
# Unlike `ru_maxrss`, Linux's VmHWM does not start from the parent's peak.
PEAK = """
import sys, onnx, unitsentinel as us
{}(sys.argv[1])
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def network(folder: Path, width: int) -> Path:
    """A deep network whose weights grow with the square of its width."""
    nodes, weights, make = [], [], onnx.helper.make_node
    for at in range(LAYERS):
        for name, shape in ((f"w{at}", (width if at else 3, width)), (f"b{at}", (width,))):
            values = np.random.default_rng(at).random(shape, np.float32)
            weights.append(onnx.numpy_helper.from_array(values, name))
        nodes.append(make("Gemm", [f"x{at}", f"w{at}", f"b{at}"], [f"sum{at}"]))
        nodes.append(make("Relu", [f"sum{at}"], [f"x{at + 1}"]))
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])]
        for name, size in (("x0", 3), (f"x{LAYERS}", width))
    ]
    path = folder / f"dense-{width}.onnx"
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph(nodes, "net", *ends, weights)), path)
    path.with_suffix(".units.json").write_text('{"inputs": {"x0": ["km/h", "kg", "degC"]}}')
    return path


def row(path: Path) -> str:
    model, status = onnx.load(path), us.verify(path).status
    load, ours, peer = medians(
        7,
        timed(onnx.load, path),
        timed(us.verify, path),
        timed(onnx.checker.check_model, model, full_check=True),
    )
    peaks = [int(python("-c", PEAK.format(it), str(path))) for it in ("us.verify", "onnx.load")]
    sizes = f"{path.stat().st_size / 1e6:.0f} | {len(model.graph.node)} | {status}"
    times = " | ".join(f"{it * 1000:.0f}" for it in (load, ours, peer))
    memory = f"{(peaks[0] - peaks[1]) / 1000:+.0f}"
    return f"| {path.stem} | {sizes} | {times} | {(ours - load) / peer:.2f}× | {memory} |"


def main() -> None:
    print(
        "| Model | MB | Nodes | Verdict | Load, ms | Ours with loading, ms | Checker, ms "
        "| (Ours − load) / checker | Peak beyond loading, MB |"
        "\n|---|--:|--:|---|--:|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as folder:
        more = filter(None, os.environ.get("MORE_MODELS", "").split(os.pathsep))
        for path in [*(network(Path(folder), it) for it in (100, 1000)), *map(Path, more)]:
            print(row(path))


if __name__ == "__main__":
    main()
