"""One node of the model, as its reader sees it."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TypeAlias, TypeVar

import attrs
import numpy as np
import onnx

from harness.errors import HarnessError
from harness.fixed.exact import Line
from harness.importing.builder import Builder
from harness.importing.values import Constant, Shape, Tensor, Value
from harness.ops.base import Operator, require
from unitsentinel.frontends.onnx.files import ModelFile

Outputs: TypeAlias = Value | Sequence[Value | None]
Reader: TypeAlias = Callable[["Call"], Outputs | None]
"""It returns None to leave the node to the next reader, and raises to refuse it."""

_T = TypeVar("_T")


@attrs.frozen
class Context:
    """What the readers of one model share."""

    model: ModelFile
    builder: Builder
    dispatch: Callable[["Call"], Outputs]
    batch: int
    """How many rows the model says that it takes at once, or 1 if it leaves that open."""
    rows: int
    """How many rows it is being read for."""
    origins: dict[Value, "Call"] = attrs.Factory(dict)
    """The innermost call that gave each tensor."""


@attrs.frozen
class Call:
    context: Context
    node: onnx.NodeProto
    opset: int
    inputs: Sequence[Value | None]
    wanted: Sequence[bool] = (True,)
    """Whether anything uses each output."""
    seen: set[str] = attrs.Factory(set)
    """The attributes that were read. Any other must have its default, or the node is refused."""

    @property
    def operator(self) -> str:
        return str(self.node.op_type)

    @property
    def builder(self) -> Builder:
        return self.context.builder

    def wants(self, output: int) -> bool:
        return output < len(self.wanted) and self.wanted[output]

    def input(self, at: int) -> Value | None:
        return self.inputs[at] if at < len(self.inputs) else None

    def value(self, at: int = 0) -> Value:
        if (value := self.input(at)) is None:
            raise HarnessError(f"it lacks its input {at + 1}")
        return value

    def shape(self, at: int = 0) -> Shape:
        return self.value(at).shape

    def axis(self, axis: int, rank: int | None = None) -> int:
        """Return an axis counted from the front, by default among those of the first input."""
        rank = len(self.shape()) if rank is None else rank
        require(-rank <= axis < rank, f"it has no axis {axis}")
        return axis % rank

    def constant(self, at: int) -> Constant:
        if not isinstance(value := self.value(at), Constant):
            raise HarnessError(f"its input {at + 1} depends on the data, and must be a constant")
        return value

    def tensor(self, at: int = 0) -> Tensor:
        """Return an input as a tensor of the graph, whatever it was."""
        return self.builder.tensor(self.value(at))

    def factored(self, at: int = 0) -> tuple[Tensor, float]:
        """Return an input as a tensor times one factor, for the caller's weights to take over."""
        tensor, gains = self.builder.factored(self.value(at))
        if (gains == gains.flat[0]).all():
            return tensor, float(gains.flat[0])
        return self.tensor(at), 1.0

    def unscaled(self, value: Value) -> tuple[Tensor, Line]:
        """Return a value as a tensor and a positive gain, which a sum or a maximum can pass on."""
        if not isinstance(value, Tensor) or not value.line.offset:
            tensor, gains = self.builder.factored(value)
            if gains.flat[0] > 0 and (gains == gains.flat[0]).all():
                return tensor, Line(Fraction(gains.flat[0]))
        return self.builder.tensor(value), Line()

    def emit(self, operator: Operator, inputs: Sequence[Tensor], shape: Sequence[int]) -> Tensor:
        return self.builder.emit(operator, inputs, shape)

    def pointwise(self, operator: Operator) -> Tensor:
        return self.emit(operator, [self.tensor()], self.shape())

    def attribute(self, name: str) -> object:
        """Return an attribute as the `onnx` package gives it, or None. A tensor is an array."""
        self.seen.add(name)
        for attribute in self.node.attribute:
            if attribute.name == name:
                value = onnx.helper.get_attribute_value(attribute)
                is_tensor = isinstance(value, onnx.TensorProto)
                return self.context.model.array(value) if is_tensor else value
        return None

    def setting(self, name: str, default: _T) -> _T:
        """Return an attribute, which must be of its default's type."""
        value = self.attribute(name)
        return default if value is None else _expected(value, type(default), name)

    def required(self, name: str, kind: type[_T]) -> _T:
        require((value := self.attribute(name)) is not None, f"it lacks its attribute {name!r}")
        return _expected(value, kind, name)

    def text(self, name: str, default: str) -> str:
        return self.setting(name, default.encode()).decode(errors="replace")

    def items(self, name: str, kind: type[_T]) -> list[_T]:
        """Return an attribute that is a list, or else an empty one. Its text is bytes."""
        return [_expected(it, kind, name) for it in self.setting(name, list[object]())]

    def labels(self, words: str, numbers: str) -> Sequence[bytes | int]:
        """Return a list that may be either of two attributes: one of text, or one of integers."""
        texts, wholes = self.items(words, bytes), self.items(numbers, int)
        return texts or wholes

    def ignore(self, *names: str) -> None:
        """Accept attributes that change nothing in inference."""
        self.seen.update(names)

    def listed(self, name: str, default: float | Sequence[float] = ()) -> Constant:
        """Return an attribute's floats."""
        value = self.attribute(name)
        return Constant(name, np.array(default if value is None else value, np.float32))

    def wholes(self, at: int, name: str) -> list[int]:
        """Return integers that are an input in later opsets, and an attribute in earlier ones."""
        given = self.items(name, int)
        return given if self.input(at) is None else self.constant(at).wholes()

    def origin(self, value: Value | None) -> "Call | None":
        """Return the call that computed a tensor."""
        return None if value is None else self.context.origins.get(value)

    def again(self, value: Value) -> Value:
        """Read this node with another first input."""
        return self._first_output(attrs.evolve(self, inputs=[value, *self.inputs[1:]]))

    def apply(self, operator: str, *inputs: Value | np.ndarray, **settings: object) -> Value:
        """Read another operator of the latest opset, as a part of this one."""
        values = [Constant(operator, it) if isinstance(it, np.ndarray) else it for it in inputs]
        node = onnx.helper.make_node(operator, [], self.node.output[:1])
        node.attribute.extend(onnx.helper.make_attribute(*it) for it in settings.items())
        return self._first_output(Call(self.context, node, onnx.defs.onnx_opset_version(), values))

    def _first_output(self, call: "Call") -> Value:
        result = self.context.dispatch(call)
        first = result[0] if isinstance(result, Sequence) else result
        assert first is not None
        return first


def _expected(value: object, kind: type[_T], name: str) -> _T:
    if not isinstance(value, kind):
        raise HarnessError(f"its attribute {name!r} is of the wrong type")
    return value
