"""Following each entry of a model's tensors, to learn how every output is computed.

No input has a value. Operators that only move entries are applied to the entries' numbers, so that
two exporters' ways of slicing and joining give the same result.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import onnx
import onnx.inliner
from onnx.reference import ReferenceEvaluator

from unitsentinel.base.budgets import Budget
from unitsentinel.frontends.onnx import schemas
from unitsentinel.frontends.onnx.entries import Entries, Ids, Step, digest
from unitsentinel.frontends.onnx.files import ModelFile, tensors_of
from unitsentinel.frontends.onnx.sites import Where

_LARGEST_INDEX = 2**30
"""A larger number in a slice stands for its end."""
_MOST_SINGLE, _MOST_ENTRIES = 4096, 2_000_000
_MOVING = frozenset(
    "Reshape Flatten Squeeze Unsqueeze Transpose Slice Gather Split ArrayFeatureExtractor".split()
)
_FOLDED = _MOVING | {"Concat", "Cast", "Add", "Sub", "Mul", "Div", "Neg", "Sqrt", "Constant"}
_COMMUTING = ("Add", "Mul", "Max", "Min", "Sum", "Equal", "And", "Or")
_POINTWISE = frozenset(
    """
    Sub Div Pow Abs Sqrt Exp Log Sin Cos Tanh Sigmoid Relu LeakyRelu Elu Softplus Erf Clip Floor
    Ceil Round Sign Reciprocal Where Less LessOrEqual Not IsNaN
    """.split()
).union(_COMMUTING)
_FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE)
_FAILURES = (ValueError, IndexError, TypeError, KeyError, RuntimeError, NotImplementedError)


class Traced(NamedTuple):
    """A constant's values, or else the numbers of a tensor's entries."""

    array: npt.NDArray[np.generic]
    element_type: int
    is_constant: bool = False
    has_shape: bool = True
    """Without one, a single number stands for the whole tensor."""


def open_size(files: Sequence[ModelFile]) -> int:
    """Return what stands for a size that is left open: more than any index in the models."""
    largest = 0
    for file in files:
        nodes = file.proto.graph.node
        shapes = {it.input[1] for it in nodes if it.op_type == "Reshape" and it.input[1:]}
        for tensor in tensors_of(file.proto):
            is_index = tensor.data_type in (tensor.INT64, tensor.INT32) and len(tensor.dims) < 2
            if is_index and tensor.name not in shapes:
                sizes = (abs(it) for it in file.array(tensor).ravel().tolist())
                largest = max([largest, *(it for it in sizes if it < _LARGEST_INDEX)])
        written = (it for node in nodes for one in node.attribute for it in (one.i, *one.ints))
        largest = max([largest, *(abs(it) for it in written if abs(it) < _LARGEST_INDEX)])
    return 2 * largest + 3


class Trace:
    """`names` gives the inputs the names that both sides share. `size` is that of an open batch."""

    def __init__(
        self,
        file: ModelFile,
        names: Mapping[str, str],
        entries: Entries,
        side: int,
        size: int,
        budget: Budget,
    ) -> None:
        self._file, self._entries, self._side, self._budget = file, entries, side, budget
        proto = file.proto
        with contextlib.suppress(*_FAILURES):
            proto = onnx.inliner.inline_local_functions(proto) if proto.functions else proto
        self._proto, self._opsets = proto, schemas.opsets(proto.opset_import)
        self.has_open_sizes, self._size = False, size
        self._tensors = {it.name: self._constant(it) for it in proto.graph.initializer}
        for value in (it for it in proto.graph.input if it.name not in self._tensors):
            self._where = Where(str(file), 1, value.name)
            self._tensors[value.name] = self._input(value, names.get(value.name, value.name))
        for line, node in enumerate(proto.graph.node, 1):
            name = node.name or next(filter(None, node.output), "")
            self._where = Where(str(file), line, name, node.op_type)
            given = [self._tensors.get(it) for it in node.input]
            self._tensors.update(zip(node.output, self._outputs(node, given), strict=False))
        self.outputs = {it.name: self._ids(self._tensors[it.name]) for it in proto.graph.output}

    def _constant(self, proto: onnx.TensorProto) -> Traced:
        return Traced(self._file.array(proto), proto.data_type, is_constant=True)

    def _input(self, value: onnx.ValueInfoProto, name: str) -> Traced:
        dims = value.type.tensor_type.shape.dim
        self.has_open_sizes |= not all(it.dim_value for it in dims)
        sizes = [it.dim_value or self._size + 2 * at for at, it in enumerate(dims)]
        shape = sizes if value.type.tensor_type.HasField("shape") else None
        return self._block(Step("an input", name, ()), value.type.tensor_type.elem_type, shape)

    def _block(self, step: Step, element_type: int, shape: Sequence[int] | None) -> Traced:
        if shape is None or math.prod(shape) > _MOST_ENTRIES:
            first = self._entries.first_of(step, 0, self._side, self._where)
            return Traced(np.array(first), element_type, has_shape=False)
        self._budget.spend(16 + (count := math.prod(shape)) // 64)
        first = self._entries.first_of(step, count, self._side, self._where)
        return Traced(np.arange(first, first + count).reshape(shape), element_type)

    def _ids(self, tensor: Traced) -> Ids:
        if not tensor.is_constant:
            return np.asarray(tensor.array, np.int64)
        if tensor.array.size > _MOST_SINGLE:
            step = Step("a constant", digest(tensor.array), ())
            return self._ids(self._block(step, tensor.element_type, tensor.array.shape))
        numbers = [self._single("a constant", repr(it), ()) for it in tensor.array.ravel().tolist()]
        return np.array(numbers, np.int64).reshape(tensor.array.shape)

    def _single(self, operator: str, settings: Hashable, operands: Sequence[int]) -> int:
        self._budget.spend(4)
        step = Step(operator, settings, tuple(map(np.array, operands)))
        return self._entries.first_of(step, 1, self._side, self._where)

    def _outputs(self, node: onnx.NodeProto, given: Sequence[Traced | None]) -> Sequence[Traced]:
        present = [it for it in given if it]
        is_standard = schemas.schema_of(node, self._opsets) is not None
        if is_standard and all(it.has_shape for it in present):
            with contextlib.suppress(*_FAILURES), np.errstate(all="ignore"):
                if (outputs := self._with_rule(node, given, present)) is not None:
                    return outputs
        return self._whole(node, given)

    def _with_rule(
        self, node: onnx.NodeProto, given: Sequence[Traced | None], present: Sequence[Traced]
    ) -> Sequence[Traced] | None:
        operator, settings = node.op_type, _settings(node, self._opsets)
        is_cast = operator == "Cast" and {settings["to"], present[0].element_type} <= {*_FLOATS}
        if operator == "Identity" or (is_cast and not present[0].is_constant):
            return [
                present[0]._replace(
                    element_type=int(str(settings.get("to", present[0].element_type)))
                )
            ]
        if operator == "Shape":
            ends = {it.name: it.i for it in node.attribute}
            sizes = present[0].array.shape[ends.get("start") : ends.get("end")]
            return [Traced(np.array(sizes, np.int64), onnx.TensorProto.INT64, is_constant=True)]
        if operator == "Constant" and node.attribute[0].name == "value":
            return [self._constant(node.attribute[0].t)]
        if operator in _FOLDED and all(it.is_constant for it in present):
            arrays = self._applied(node, [it.array if it else None for it in given])
            return [
                Traced(it, onnx.helper.np_dtype_to_tensor_dtype(it.dtype), True) for it in arrays
            ]
        if operator == "Concat" or (
            operator in _MOVING and all(it.is_constant for it in present[1:])
        ):
            moved = (
                self._ids(it) if at == 0 or operator == "Concat" else it.array
                for at, it in enumerate(present)
            )
            arrays = self._applied(node, [next(moved) if it else None for it in given])
            return [Traced(it, present[0].element_type) for it in arrays]
        if operator == "Gemm":
            return [self._gemm(settings, present)]
        if present and (output := self._each(node, settings, given)):
            return [output]
        return None

    def _applied(
        self, node: onnx.NodeProto, arrays: Sequence[npt.NDArray[np.generic] | None]
    ) -> list[npt.NDArray[np.generic]]:
        """Return what the `onnx` package's operator makes of constants or of entries' numbers."""
        sizes = [it.size for it in arrays if it is not None]
        if node.op_type not in _MOVING - {"Gather"} and math.prod(sizes[:2]) > _MOST_ENTRIES * 64:
            raise ValueError("it may be too large")
        self._budget.spend(64 + sum(sizes) // 64)
        feeds = {name: it for name, it in zip(node.input, arrays, strict=True) if name}
        ends = [[onnx.ValueInfoProto(name=it) for it in names] for names in (feeds, node.output)]
        graph = onnx.helper.make_graph([node], "node", ends[0], ends[1])
        return [*map(np.asarray, ReferenceEvaluator(graph, opsets=self._opsets).run(None, feeds))]

    def _gemm(self, settings: Mapping[str, object], given: Sequence[Traced]) -> Traced:
        """Return it as a `MatMul` and an `Add`, as other exporters write it."""
        if (settings["alpha"], settings["beta"]) != (1, 1):
            raise ValueError("it has a gain")
        flags = zip(given, ("transA", "transB"), strict=False)
        pair = [it._replace(array=it.array.T) if settings[flag] else it for it, flag in flags]
        (product,) = self._whole(onnx.helper.make_node("MatMul", ["a", "b"], ["c"]), pair)
        if len(given) < 3:
            return product
        addition = onnx.helper.make_node("Add", ["c", "d"], ["e"])
        return self._outputs(addition, [product, given[2]])[0]

    def _each(
        self, node: onnx.NodeProto, settings: Mapping[str, object], given: Sequence[Traced | None]
    ) -> Traced | None:
        """Return an operator that works on each entry, unless there are too many."""
        operator, present = node.op_type, [it for it in given if it]
        first, kind = (
            present[0],
            self._types(node, given)[0][0] if operator != "Scaler" else _FLOATS[0],
        )
        if operator not in (*_POINTWISE, "Scaler", "Neg") or not kind:
            return None
        if math.prod(np.broadcast_shapes(*(it.array.shape for it in present))) > _MOST_SINGLE:
            return None
        if kind in _FLOATS and (line := _line(operator, settings, present)):
            self._budget.spend(4 * first.array.size)
            scale = np.vectorize(
                functools.partial(self._entries.scaled, side=self._side, where=self._where),
                [np.int64],
            )
            return Traced(scale(*line), kind)
        details = ascii(sorted(settings.items())), kind in _FLOATS, *(bool(it) for it in given)
        order: Callable[[Sequence[int]], Sequence[int]] = (
            sorted if operator in _COMMUTING else tuple
        )
        single = np.vectorize(lambda *it: self._single(operator, details, order(it)), [np.int64])
        return Traced(single(*map(self._ids, present)), kind)

    def _whole(self, node: onnx.NodeProto, given: Sequence[Traced | None]) -> list[Traced]:
        """Return an operator with no rule, as one step from all of its inputs."""
        settings: list[object] = [sorted(_settings(node, self._opsets).items())]
        settings += [it and it.is_constant and digest(it.array) for it in given]
        schema = schemas.schema_of(node, self._opsets)
        has_graph = any(it.type in (it.GRAPH, it.GRAPHS) for it in node.attribute)
        if schema is None or has_graph or "Random" in node.op_type or "Bernoulli" in node.op_type:
            settings.append(self._side)  # It may depend on anything, so nothing equals it.
        elif node.op_type in ("Softmax", "LogSoftmax", "Hardmax"):
            settings.append(schema.since_version < 13)  # These once flattened their input.
        operands = tuple(self._ids(it) for it in given if it and not it.is_constant)
        return [
            self._block(Step(node.op_type, ascii((at, settings)), operands), *it)
            for at, it in enumerate(self._types(node, given))
        ]

    def _types(
        self, node: onnx.NodeProto, given: Sequence[Traced | None]
    ) -> list[tuple[int, list[int] | None]]:
        named = {name: it for name, it in zip(node.input, given, strict=True) if it}
        types = {
            name: onnx.helper.make_tensor_type_proto(
                it.element_type, it.array.shape if it.has_shape else None
            )
            for name, it in named.items()
        }
        small = (it for it in named.items() if it[1].is_constant and it[1].array.size <= 64)
        data = {name: onnx.numpy_helper.from_array(it.array) for name, it in small}
        inferred: Mapping[str, onnx.TypeProto] = {}
        errors = (*_FAILURES, onnx.checker.ValidationError, onnx.shape_inference.InferenceError)
        if schema := schemas.schema_of(node, self._opsets):
            with contextlib.suppress(*errors):
                imports = list(self._proto.opset_import)
                inferred = onnx.shape_inference.infer_node_outputs(
                    schema, node, types, data, None, imports
                )
        tensors = [inferred.get(it, onnx.TypeProto()).tensor_type for it in node.output]
        return [
            (it.elem_type, sizes if it.HasField("shape") and all(sizes) else None)
            for it in tensors
            for sizes in [[dim.dim_value for dim in it.shape.dim]]
        ]


def _settings(node: onnx.NodeProto, opsets: Mapping[str, int]) -> dict[str, object]:
    """Return a node's attributes, with the defaults of those that it leaves out."""
    schema = schemas.schema_of(node, opsets)
    defaults = [it.default_value for it in schema.attributes.values()] if schema else []
    settings: dict[str, object] = {}
    for it in (*(it for it in defaults if it.name), *node.attribute):
        is_plain = it.type in (it.INT, it.INTS, it.FLOAT, it.FLOATS, it.STRING, it.STRINGS)
        settings[it.name] = (
            onnx.helper.get_attribute_value(it) if is_plain else it.SerializeToString()
        )
    return settings


def _line(
    operator: str, settings: Mapping[str, object], given: Sequence[Traced]
) -> tuple[npt.ArrayLike, npt.ArrayLike, npt.ArrayLike] | None:
    """Return the entries, the gains and the offsets of arithmetic with a constant."""
    if operator == "Neg":
        return given[0].array, -1.0, 0.0
    if operator == "Scaler":
        gain = np.array(settings.get("scale", 1.0), np.float64)
        return given[0].array, gain, -np.array(settings.get("offset", 0.0), np.float64) * gain
    if operator not in ("Add", "Sub", "Mul", "Div") or given[0].is_constant == given[1].is_constant:
        return None
    constant, entries = given if given[0].is_constant else given[::-1]
    number = constant.array.astype(np.float64)
    lines: dict[str, tuple[npt.ArrayLike, npt.ArrayLike]] = {
        "Add": (1.0, number),
        "Mul": (number, 0.0),
    }
    lines |= (
        {"Sub": (-1.0, number)}
        if constant is given[0]
        else {"Sub": (1.0, -number), "Div": (1 / number, 0.0)}
    )
    if operator not in lines or not all(np.isfinite(it).all() for it in lines[operator]):
        return None
    return entries.array, *lines[operator]
