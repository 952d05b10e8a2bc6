"""Holding operators to each other, to their C, to onnxruntime and to the `onnx` package's cases."""

import functools
import importlib
import shutil
import subprocess
import warnings
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import strategies as st

from harness.errors import HarnessError
from harness.export.network import Program
from harness.export.tables import Tables
from harness.fixed import binary32, fine
from harness.fixed.q16 import MAX, MIN, ONE, Arithmetic
from harness.formats import graph as stored
from harness.importing.values import Choice, Tensor
from harness.importing.walk import InputTensor, kind_of, walk
from harness.ir.graph import Graph, Node
from harness.ops.bounds import HALF_STEP, UNIT, Bound
from unitsentinel.frontends.onnx.files import read_model

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]

words = st.one_of(
    st.integers(-4 * ONE, 4 * ONE), st.integers(MIN, MAX), st.sampled_from([MIN, MAX, 0, 1, -1])
)
"""Raw numbers: ordinary ones, any at all, and those at the edges."""


def vectors(size):
    return st.lists(words, min_size=size, max_size=size)


def single(operator, *sizes):
    """A graph of one node, whose inputs have these sizes."""
    return Graph(sizes, (Node(operator, tuple(range(len(sizes)))),), (len(sizes),))


def checked_run(graph, row):
    """Give the outputs and faults, on which the fast and plain kernels and the bytes all agree."""
    again, results = stored.from_bytes(stored.to_bytes(graph)), []
    assert again == graph
    for each, plain in ((graph, True), (again, False)):
        arithmetic = Arithmetic()
        results.append((each.run(tuple(row), arithmetic, plain=plain), int(arithmetic.faults)))
    assert results[0] == results[1]
    assert len(results[0][0]) == graph.output_size
    assert MIN <= min(results[0][0]) <= max(results[0][0]) <= MAX
    return results[0]


class Answer(NamedTuple):
    outputs: list
    """An array for each output of the model. A class is an array of its name or index."""
    bounds: list | None
    precise: list
    graph: Graph
    row: list


def answer(model, feeds):
    """Import a model for inputs of just these shapes, and run it once. No axis is for rows."""
    file = read_model(model)
    ports = [it for it in file.proto.graph.input if it.name in feeds]
    builder, values = walk(
        file, [InputTensor(it.name, feeds[it.name].shape, kind_of(it)) for it in ports]
    )
    tensors = [
        it.scores
        if isinstance(it, Choice)
        else it
        if isinstance(it, Tensor)
        else builder.tensor(it)
        for it in values.values()
    ]
    graph = builder.graph(tensors)
    cells = [cell for it in ports for cell in feeds[it.name].ravel().tolist()]
    raws, keys = zip(
        *(_words(builder.inputs.sources[at], it) for at, it in enumerate(cells)), strict=True
    )
    row, count = [*raws, *keys][: graph.input_size], len(raws)
    outputs, faults = checked_run(graph, row)
    assert not faults
    gaps = [HALF_STEP + (abs(it) >> 6) for it in raws] + [0] * count
    bound = graph.bound(Bound([(abs(it) << 16) + HALF_STEP for it in row], gaps[: len(row)]))

    def parts(numbers, unit, *, is_gap=False):
        edges = np.cumsum([it.size for it in tensors])[:-1]
        arrays = np.split(np.array([it / unit for it in numbers]), edges)
        for value, tensor, array in zip(values.values(), tensors, arrays, strict=True):
            gain, offset = float(tensor.line.gain), float(tensor.line.offset)
            if not isinstance(value, Choice):
                array = abs(gain) * array if is_gap else gain * array + offset
                yield array.reshape(tensor.shape)
            elif is_gap:
                yield None
            else:
                yield _classes(value, array)

    return Answer(
        list(parts(outputs, ONE)),
        bound and list(parts(bound.gaps, UNIT, is_gap=True)),
        list(parts(graph.precise(row), fine.ONE)),
        graph,
        row,
    )


def _classes(choice, scores):
    scores = scores.reshape(int(np.prod(choice.shape)), -1)
    best = scores.argmax(1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(int)
    names = [it.decode() if isinstance(it, bytes) else it for it in choice.classes or ()]
    return (np.array(names)[best] if names else best).reshape(choice.shape)


def _words(source, cell):
    if isinstance(cell, str):
        assert cell in source.categories or not source.is_closed
        return 0, source.categories.index(cell) if cell in source.categories else -1
    if cell != cell:
        if not source.may_be_missing:
            raise HarnessError("an input is missing")
        (fill,) = source.fills or [0]
        return _words(source, fill)[0], binary32.MISSING_KEY
    if abs(cell) == np.inf:
        raise HarnessError("an input is infinite")
    raw = round(ONE * source.line(Fraction(cell))) if source.line else 0
    if not MIN <= raw <= MAX:
        raise HarnessError("an input cannot fit Q16.16")
    return raw, binary32.key(Fraction(cell)) if source.has_key else 0


def runtime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return onnxruntime.InferenceSession(source, options).run(None, feeds)


def assert_agrees(model, feeds, expected=None, tolerance=0.005):
    """Hold a model to its bound, and to a share of the largest output. Give its `Answer`.

    The `expected` outputs are onnxruntime's by default.
    """
    ours = answer(model, feeds)
    for at, theirs in enumerate(runtime(model, feeds) if expected is None else expected):
        if isinstance(theirs, list):  # A ZipMap gives a dict for each row.
            theirs = np.array([list(it.values()) for it in theirs])
        assert ours.outputs[at].shape == theirs.shape
        if ours.outputs[at].dtype.kind != "f" or theirs.dtype.kind in "OU":
            assert ours.outputs[at].tolist() == theirs.tolist()
            continue
        error, largest = np.abs(ours.outputs[at] - theirs), np.abs(theirs).max()
        assert error.max() <= tolerance * largest + 2**-15
        assert np.abs(ours.precise[at] - theirs).max() <= tolerance * largest + 2**-15
        # The last term is for the original's rounding of an output's line.
        assert not ours.bounds or (error <= ours.bounds[at] + np.abs(theirs) * 2**-22).all()
    return ours


@functools.cache
def node_cases(*modules):
    """The cases in these modules of `onnx.backend.test.case.node`, such as `conv`, by name."""
    package = importlib.import_module("onnx.backend.test.case.node")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in modules:
            start = len(package._NodeTestCases)
            importlib.import_module(f"{package.__name__}.{name}")
            _CASES.setdefault(name, package._NodeTestCases[start:])
    return {it.name: it for name in modules for it in _CASES[name] if "expanded" not in it.name}


_CASES = {}


def node_case(case, data=(0,)):
    """Give a case's model, feeds and outputs. Inputs that are not among `data` become constants."""
    model, ((inputs, outputs),) = onnx.ModelProto(), case.data_sets
    model.CopyFrom(case.model)
    feeds = {}
    for at, (port, array) in enumerate(zip(case.model.graph.input, inputs, strict=True)):
        if not isinstance(array, np.ndarray | np.generic | onnx.TensorProto):
            raise HarnessError("an input is not a tensor")
        if at in data:
            feeds[port.name] = _array(array)
        else:
            model.graph.initializer.append(onnx.numpy_helper.from_array(_array(array), port.name))
    return model, feeds, list(map(_array, outputs))


def _array(value):
    is_proto = isinstance(value, onnx.TensorProto)
    return onnx.numpy_helper.to_array(value) if is_proto else np.asarray(value)


def refused_cases(*modules, data=(0,), tolerance=0.005):
    """Hold each case to its outputs. Give the reason for each one that is refused, by name."""
    refused = {}
    for name, case in node_cases(*modules).items():
        try:
            assert_agrees(*node_case(case, data), tolerance)
        except HarnessError as error:
            refused[name] = str(error)
        except AssertionError as error:
            raise AssertionError(f"{name}: {error}") from error
    return refused


_C_CHECK = """\
static void check(uint32_t (*run)(int32_t *, int32_t *), size_t work_size, size_t inputs_at,
                  const int32_t *row, size_t inputs, size_t count)
{
    int32_t *work = malloc(4 * work_size), *outputs = malloc(4 * count);
    uint32_t faults;
    memset(work, 0xA5, 4 * work_size);
    memcpy(work + inputs_at, row, 4 * inputs);
    faults = run(work, outputs);
    for (size_t at = 0; at < count; at++) printf("%ld ", (long)outputs[at]);
    printf("%lu\\n", (unsigned long)faults);
    free(work);
    free(outputs);
}"""


def assert_c_agrees(folder, cases):
    """Compile pairs of a graph and its rows as one program under UBSan, and hold it to Python."""
    if not (compiler := shutil.which("cc")):
        pytest.skip("there is no C compiler")
    program, calls, expected = Program(Tables()), [], []
    for at, (graph, rows) in enumerate(cases):
        layout = program.add(graph, f"graph_{at}")
        for row in rows:
            arguments = (*layout, program.table(row), len(row), graph.output_size)
            calls.append(f"check(graph_{at}, {', '.join(map(str, arguments))});")
            outputs, faults = checked_run(graph, row)
            expected.append([*outputs, faults])
    includes = (f"#include <{it}.h>" for it in ("stdint", "stdio", "stdlib", "string"))
    parts = [*includes, program.source(), _C_CHECK, "int main(void) {", *calls, "return 0; }\n"]
    (folder / "graphs.c").write_text("\n".join(parts))
    flags = [*STRICT, "-fsanitize=undefined", "-fno-sanitize-recover=all"]
    subprocess.run([compiler, *flags, "graphs.c", "-o", "graphs"], cwd=folder, check=True)
    printed = subprocess.run([folder / "graphs"], stdout=subprocess.PIPE, check=True).stdout
    assert [list(map(int, it.split())) for it in printed.splitlines()] == expected
