"""Small ONNX models, and rows that reach every size of number."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harness.fixed.q16 import MAX, MIN


def node(operator, inputs="x", outputs="y", **settings):
    """Names are parted by spaces, and `_` is one that is left out."""
    names = ([it.strip("_") for it in text.split()] for text in (inputs, outputs))
    domain = "" if onnx.defs.has(operator) else "ai.onnx.ml"
    return helper.make_node(operator, *names, domain=domain, **settings)


def model_of(nodes, feeds, outputs="y", opset=22, ml_opset=3, **constants):
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(it.dtype), it.shape)
        for name, it in feeds.items()
    ]
    results = list(map(helper.make_empty_tensor_value_info, outputs.split()))
    weights = [numpy_helper.from_array(np.asarray(it), name) for name, it in constants.items()]
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("ai.onnx.ml", ml_opset)]
    graph = helper.make_graph(nodes, "model", ports, results, weights)
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def wide_rows(size, count=20):
    rng = np.random.default_rng(size)
    rows = [rng.integers(MIN, MAX, size) >> rng.integers(0, 24) for _ in range(count)]
    rows += [rng.choice([MIN, MAX, 0, 1, -1], size) for _ in range(3)]
    return [*(it.tolist() for it in rows), [MIN] * size, [MAX] * size, [0] * size]
