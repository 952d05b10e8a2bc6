"""One inference of ResNet-8, MLPerf Tiny's image classifier, beside numpy int64 with the same bits.

The weights are random, and scaled so that every layer's outputs stay near one. The peer trusts that
no sum passes 64 bits, and raises no fault flag.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnx import TensorProto, helper, numpy_helper

from benchmarks.numpy_peer import narrow, shift
from benchmarks.timing import cpu_timed, medians
from harness.fixed.q16 import MAX, MIN, ONE, Arithmetic
from harness.importing.walk import InputTensor, walk
from harness.ir.graph import Graph
from harness.ops.base import Operator
from harness.ops.conv import Conv
from harness.ops.dense import Dense
from harness.ops.elementwise import Elementwise
from harness.ops.reduce import Reduce
from harness.ops.relu import Relu
from unitsentinel.frontends.onnx.files import read_model

SHAPE = (1, 3, 32, 32)
Product = Callable[[np.ndarray, np.ndarray], np.ndarray]
PRODUCTS: dict[str, Product] = {
    "`@`": lambda patches, weights: patches @ weights.T,
    "`einsum`": lambda patches, weights: np.einsum("pk,ok->po", patches, weights),
}


def resnet() -> Graph:
    rng, nodes, constants = np.random.default_rng(0), [], []

    def node(operator: str, *inputs: str, **settings: object) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"t{len(nodes)}"], **settings))
        return f"t{len(nodes) - 1}"

    def weights(*shape: int) -> str:
        array = rng.normal(0, np.sqrt(2 / np.prod(shape[1:])) if shape[1:] else 0.1, shape)
        constants.append(numpy_helper.from_array(array.astype(np.float32), f"w{len(constants)}"))
        return constants[-1].name

    def conv(x: str, inputs: int, outputs: int, kernel: int = 3) -> str:
        stride, after = (2 if outputs == 2 * inputs else 1), kernel // 2
        pads = [after * (stride == 1)] * 2 + [after] * 2
        filters = weights(outputs, inputs, kernel, kernel)
        return node("Conv", x, filters, weights(outputs), strides=[stride] * 2, pads=pads)

    x = node("Relu", conv("x", 3, 16))
    for inputs, outputs in ((16, 16), (16, 32), (32, 64)):
        y = conv(node("Relu", conv(x, inputs, outputs)), outputs, outputs)
        x = node("Relu", node("Add", y, x if inputs == outputs else conv(x, inputs, outputs, 1)))
    x = node("Flatten", node("GlobalAveragePool", x))
    x = node("Gemm", x, weights(10, 64), weights(10), transB=1)
    ports = ([helper.make_tensor_value_info(it, TensorProto.FLOAT, None)] for it in ("x", x))
    model = helper.make_model(helper.make_graph(nodes, "resnet", *ports, constants))
    builder, values = walk(read_model(model), [InputTensor("x", SHAPE, "float")])
    return builder.graph([builder.tensor(values[x])])


def numpy_step(operator: Operator, product: Product) -> Callable[..., np.ndarray]:
    """Return an operator on arrays whose channels come last, which is quickest for numpy."""
    if isinstance(operator, Relu):
        return lambda x: np.maximum(x, 0)
    if isinstance(operator, Elementwise):
        return lambda a, b: (a + b).clip(MIN, MAX)
    if isinstance(operator, Reduce):
        return lambda x: shift(x.sum((0, 1)), operator.length.bit_length() - 1)
    assert isinstance(operator, Conv | Dense)
    weights, biases = np.array(operator.by_output), np.array(operator.biases) << operator.shift
    if isinstance(operator, Dense):
        return lambda x: narrow(weights @ x + biases, operator.shift)
    pads = [(it.before, it.kernel // 2) for it in operator.axes] + [(0, 0)]

    def conv(x: np.ndarray) -> np.ndarray:
        windows = sliding_window_view(np.pad(x, pads), operator.kernel, (0, 1))
        windows = windows[:: operator.strides[0], :: operator.strides[1]].transpose(0, 1, 3, 4, 2)
        sums = product(windows.reshape(-1, operator.terms), weights) + biases
        return narrow(sums, operator.shift).reshape(*operator.windows, -1)

    return conv


def numpy_peer(graph: Graph, product: Product) -> Callable[[Sequence[int]], list[int]]:
    steps = [(numpy_step(it.operator, product), it.inputs) for it in graph.nodes]

    def run(row: Sequence[int]) -> list[int]:
        tensors = [np.array(row).reshape(SHAPE[1:]).transpose(1, 2, 0)]
        for step, inputs in steps:
            tensors.append(step(*(tensors[it] for it in inputs)))
        return tensors[-1].tolist()

    return run


def main() -> None:
    graph = resnet()
    row = np.random.default_rng(1).integers(-2 * ONE, 2 * ONE, graph.input_size).tolist()
    peers = [numpy_peer(graph, it) for it in PRODUCTS.values()]
    assert all(peer(row) == graph.run(row, Arithmetic()) for peer in peers)
    ours, *theirs = medians(
        31, cpu_timed(graph.run, row, Arithmetic()), *(cpu_timed(it, row) for it in peers)
    )
    print("| Peer's products | Ours, ms | Peer, ms | Ours / peer |\n|---|--:|--:|--:|")
    for name, seconds in zip(PRODUCTS, theirs, strict=True):
        print(f"| {name} | {ours * 1e3:.0f} | {seconds * 1e3:.1f} | {ours / seconds:.1f}× |")


if __name__ == "__main__":
    main()
