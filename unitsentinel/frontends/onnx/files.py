"""A model's file, and the files of data beside it."""

import functools
import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

import attrs
import numpy as np
import onnx
from google.protobuf.message import DecodeError

from unitsentinel.base.canonical import sha256
from unitsentinel.base.errors import FileError, GraphError, quote
from unitsentinel.base.files import file_sha256, read_file

MAX_BYTES = 2**31 - 1


@attrs.frozen(eq=False)
class ModelFile:
    proto: onnx.ModelProto
    path: Path | None
    """None for a model in memory."""

    def __str__(self) -> str:
        return str(self.path or "the model")

    def sha256(self) -> str:
        if self.path is None:
            return sha256(self.proto.SerializeToString(deterministic=True))
        return file_sha256(self.path)

    def data_files(self) -> dict[str, Path]:
        """Return the file of each piece of external data. It must be in the model's folder."""
        tensors = filter(onnx.external_data_helper.uses_external_data, tensors_of(self.proto))
        locations = {_entries(it).get("location", "") for it in tensors}
        return {it: self._data_file(it) for it in sorted(locations, key=str)}

    def array(self, tensor: onnx.TensorProto) -> np.ndarray:
        """Return a tensor's values. Of external data, only the bytes that it needs are read."""
        try:
            if onnx.external_data_helper.uses_external_data(tensor):
                tensor = onnx.TensorProto(
                    dims=tensor.dims, data_type=tensor.data_type, raw_data=self._bytes(tensor)
                )
            return onnx.numpy_helper.to_array(tensor)
        except (ValueError, TypeError, KeyError) as error:
            raise GraphError(f"{self}: tensor {quote(tensor.name)} is damaged: {error}") from None

    def _bytes(self, tensor: onnx.TensorProto) -> bytes:
        entries = _entries(tensor)
        path = self._data_file(entries.get("location", ""))
        width = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
        if not path.is_file():
            raise FileError(f"{self}: its external data, {path}, is missing or no regular file")
        most = math.prod(tensor.dims) * width
        try:
            with path.open("rb") as file:
                file.seek(int(entries.get("offset", 0)))
                return bytes(file.read(min(most, max(int(entries.get("length", most)), 0))))
        except OSError as error:
            raise FileError(f"{path}: cannot read: {error.strerror}") from None

    def _data_file(self, location: object) -> Path:
        if self.path is None:
            raise GraphError("the model keeps data in other files, so give its path")
        if isinstance(location, str) and location and "\0" not in location:
            folder, written = os.path.realpath(self.path.parent), PureWindowsPath(location)
            path = Path(os.path.realpath(Path(folder, location)))
            if not written.anchor and ".." not in written.parts and path.is_relative_to(folder):
                return path
        raise GraphError(f"{self}: external data {quote(location)} lies outside the model's folder")


def read_model(model: object) -> ModelFile:
    """Read a path or a `ModelProto`. A link is followed, as model caches are made of links."""
    if isinstance(model, onnx.ModelProto):
        path, data = None, model.SerializeToString(deterministic=True)
    elif isinstance(model, str | os.PathLike):
        path = Path(model)
        data = read_file(path, MAX_BYTES, follow_links=True)
    else:
        raise GraphError(f"expected an ONNX model or its path, not {type(model).__name__}")
    try:
        file = ModelFile(onnx.ModelProto.FromString(data), path)
    except DecodeError:
        raise GraphError(f"{path or 'the model'}: not an ONNX model, or a damaged one") from None
    if not (file.proto.graph.output and file.proto.opset_import):
        raise GraphError(f"{file}: not an ONNX model, or a damaged one: no outputs, or no opset")
    file.data_files()
    return file


def tensors_of(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    graphs: list[onnx.GraphProto | onnx.FunctionProto] = [model.graph, *model.functions]
    while graphs:
        graph = graphs.pop()
        if isinstance(graph, onnx.GraphProto):
            yield from graph.initializer
            for sparse in graph.sparse_initializer:
                yield from (sparse.values, sparse.indices)
        for node in graph.node:
            for attribute in node.attribute:
                if attribute.type == attribute.TENSOR:
                    yield attribute.t
                elif attribute.type == attribute.GRAPH:
                    graphs.append(attribute.g)


def node_count(model: onnx.ModelProto, depth: int) -> int:
    """Count the nodes, with those of a local function at each call, down to this depth."""
    bodies = {(it.domain, it.name, it.overload): it.node for it in model.functions}

    @functools.cache
    def called(key: tuple[str, str, str], left: int) -> int:
        return count(bodies[key], left - 1) if left > 0 and key in bodies else 0

    def count(nodes: Iterable[onnx.NodeProto], left: int) -> int:
        return sum(
            1
            + called((node.domain, node.op_type, node.overload), left)
            + sum(count(it.g.node, left - 1) for it in node.attribute if it.type == it.GRAPH)
            for node in nodes
        )

    return count(model.graph.node, depth)


def _entries(tensor: onnx.TensorProto) -> dict[str, str]:
    return {it.key: it.value for it in tensor.external_data}
