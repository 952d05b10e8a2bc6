"""What a graph gives: the scores of any classes, and then the model's own outputs."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from harness.data.cells import class_names
from harness.data.headings import check_text
from harness.data.interface import Port
from harness.data.models import Compiled
from harness.fixed.exact import Line
from harness.importing.builder import Builder
from harness.importing.values import Choice, Columns, Constant, Tensor, Value
from harness.ir.graph import Graph
from harness.ops.base import require
from harness.ops.concat import Concat


@attrs.frozen
class Ending:
    builder: Builder
    outputs: Mapping[str, Value]

    @property
    def is_classifier(self) -> bool:
        """Whether the model itself shows that it is one, of one set of classes."""
        return len({it.number for it in self._ranked()}) == 1

    @property
    def width(self) -> int:
        if self.is_classifier:
            return self._ranked()[0].size
        return sum(int(np.prod(it.shape)) for it in self.outputs.values())

    def settle(self) -> None:
        """Put any output that is only columns into the graph, which then asks for those columns."""
        for value in self.outputs.values():
            if isinstance(value, Columns):
                self.builder.tensor(value)

    def numbers(self) -> Graph:
        """Return the graph of its outputs' numbers, with no regard to classes or to their lines."""
        builder = self.builder
        values = (it.scores if isinstance(it, Choice) else it for it in self.outputs.values())
        tensors = [it if isinstance(it, Tensor) else builder.tensor(it) for it in values]
        return builder.graph(tensors)

    def classes(self) -> tuple[str, ...] | None:
        values = (it for it in self.outputs.values() if isinstance(it, Tensor | Choice))
        named = [_class_names(it.classes) for it in values if it.classes]
        if not (named and self.is_classifier):
            return None
        names, count = named[0], max(self.width, 2)
        require(all(it == names for it in named), "its outputs do not name the same classes")
        require(
            len(set(names)) == len(names) == count, f"it does not name {count} different classes"
        )
        for name in names:
            check_text(name, "a class")
        return tuple(names)

    def compiled(self, *, has_classes: bool) -> Compiled:
        require(not self.builder.refusals, ". ".join(dict.fromkeys(self.builder.refusals)))
        values = {name: it for name, it in self.outputs.items() if not isinstance(it, Choice)}
        require(
            has_classes or values == self.outputs, "it gives the classes of several classifiers"
        )
        is_constant = all(isinstance(it, Constant) for it in self.outputs.values())
        require(not is_constant, "its outputs do not depend on its inputs")
        first, line = next(iter(values.values()), None), Line()
        if (
            len(values) == 1
            and isinstance(first, Tensor)
            and first.line.gain > 0
            and not has_classes
        ):
            tensors, line = [first], first.line
        else:
            tensors = list(map(self.builder.tensor, values.values()))
        ports = tuple(Port(name, it.size) for name, it in zip(values, tensors, strict=True))
        if has_classes:
            scores = self._scores()
            if [it.number for it in tensors] != [scores.number]:
                tensors.insert(0, scores)
        return Compiled(self.builder.graph(tensors), ports, line, self.builder.gains)

    def _ranked(self) -> list[Tensor]:
        """Return the scores behind the classes that it gives, or else behind its probabilities."""
        values = self.outputs.values()
        chosen = [it.scores for it in values if isinstance(it, Choice)]
        return chosen or [it.ranks for it in values if isinstance(it, Tensor) and it.ranks]

    def _scores(self) -> Tensor:
        """They are taken before a last sigmoid or tanh, which would round large ones alike."""
        builder, (first, *others) = self.builder, self.outputs.values()
        require(self.is_classifier or not others, "it has several outputs, so it is no classifier")
        scores = self._ranked()[0] if self.is_classifier else first
        if not self.is_classifier and int(np.prod(scores.shape)) == 1:
            is_scaled = isinstance(scores, Tensor) and scores.line != Line()
            require(not is_scaled, "its one output is scaled, so it is no classifier")
        if not (isinstance(scores, Tensor) and scores.size > 1 and scores.line.gain > 0):
            scores = builder.tensor(scores)
        node = builder.node(scores.number)
        if node and node.operator.name in ("sigmoid", "tanh"):
            scores = Tensor(node.inputs[0], scores.shape)
        if scores.size > 1:
            return scores
        is_rectified = node and node.operator.name == "relu"
        require(not is_rectified, "one output after a ReLU tells no classes apart")
        zero = builder.tensor(Constant("zero", np.zeros(1)))
        return builder.emit(Concat(1), [zero, scores], [2])


def _class_names(classes: Sequence[object]) -> list[str]:
    texts = [it.decode(errors="replace") if isinstance(it, bytes) else str(it) for it in classes]
    return class_names(texts)
