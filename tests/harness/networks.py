"""ONNX models made by hand, and tables for them."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

ML = {"Scaler", "LinearRegressor", "LinearClassifier", "ZipMap", "Normalizer"}


def model(path, steps, shape=("rows", 2), kind=TensorProto.FLOAT, outputs=None):
    """A step is an operator, its inputs and its attributes. `...` is the step before's output.

    Step 0 gives `v0`, and an array or a number as its second input is the constant `c0_1`.
    """
    nodes, constants, last = [], [], "x"
    for at, (operator, *inputs) in enumerate(steps):
        settings = inputs.pop() if inputs and isinstance(inputs[-1], dict) else {}
        names = []
        for place, it in enumerate(inputs):
            names.append(last if it is ... else it if isinstance(it, str) else f"c{at}_{place}")
            if it is not ... and not isinstance(it, str):
                array = it if isinstance(it, np.ndarray) else np.array(it, "f4")
                constants.append(numpy_helper.from_array(array, names[-1]))
        last, domain = f"v{at}", "ai.onnx.ml" if operator in ML else ""
        nodes.append(helper.make_node(operator, names, [last], domain=domain, **settings))
    ports = [helper.make_empty_tensor_value_info(it) for it in outputs or [last]]
    graph = helper.make_graph(
        nodes, "net", [helper.make_tensor_value_info("x", kind, shape)], ports, constants
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 3)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
    return path


ANY_SCORE = {"accept": "baseline,order,scaler,thresholds,units"}
"""For a model with made-up weights, whose arithmetic is under test."""


def table(path, x, y=None):
    y = np.arange(len(x)) % 2 if y is None else y
    header = ",".join([*(f"x{at}" for at in range(len(x[0]))), "y"])
    rows = (",".join(map(str, [*row, label])) for row, label in zip(x, y, strict=True))
    path.write_text("\n".join([header, *rows]))
    return path
