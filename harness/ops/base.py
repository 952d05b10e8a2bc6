"""What every operator provides.

A tensor is a flat, row-major vector of raw Q16.16 numbers. An operator holds its own geometry, so
a reshape is no operator at all.
"""

import abc
import itertools
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, Protocol, TypeAlias, TypeVar

import attrs

from harness.errors import HarnessError
from harness.fixed.q16 import Arithmetic
from harness.ops.bounds import Bound

Vector: TypeAlias = Sequence[int]
Words: TypeAlias = tuple[int, ...]
"""A field of 32-bit numbers."""

_T = TypeVar("_T")


def require(holds: object, fault: str) -> None:
    if not holds:
        raise HarnessError(fault)


def product(numbers: Sequence[int]) -> int:
    result = 1
    for number in numbers:
        result *= number
    return result


def runs(values: Vector, length: int) -> Iterator[Vector]:
    """Cut a vector into pieces of one length."""
    return (values[at : at + length] for at in range(0, len(values), length))


def count_runs(sizes: Sequence[int], length: int, stride: int) -> int:
    """Check that the one input has the shape [any, length, stride], and count its `runs_along`."""
    require(min(length, stride) > 0, "its axis is empty")
    require(len(sizes) == 1 and sizes[0] % (length * stride) == 0, "its input has another size")
    return sizes[0] // length


def runs_along(values: Vector, length: int, stride: int) -> Iterator[Vector]:
    """Yield the runs along the middle axis of an array of the shape [any, length, stride]."""
    blocks = runs(values, length * stride)
    return (block[first::stride] for block in blocks for first in range(stride))


def repeated(values: Iterable[_T], times: int) -> Iterator[_T]:
    """Yield each value so many times, round and round, as broadcasting does."""
    repeats = (itertools.repeat(it, times) for it in itertools.cycle(values))
    return itertools.chain.from_iterable(repeats)


def c_block(head: str, body: str) -> str:
    return f"{head} {{\n{textwrap.indent(body, '    ')}\n}}"


class Code(Protocol):
    """Where an operator declares what its C needs outside its own statements."""

    def table(self, values: Sequence[int], kind: str = "int32_t") -> str:
        """Declare a constant array, which is not empty. Return its name, which equal ones share."""

    def helper(self, source: str) -> None:
        """Define static functions at file scope. The same source is written only once.

        Helpers appear in the order of these calls, after all tables.
        """

    def scratch(self, count: int) -> str:
        """Return an `int32_t *` to this many words, which last for the operator's statements."""


@attrs.frozen(repr=False, slots=False)
class Operator(abc.ABC):
    """A step from some tensors to one more.

    Its fields are its bytes: each is an `int`, a `bool`, a `str` or `Words`, and they are encoded
    in order. They may come from a damaged file, so `output_size` must check all of them.
    """

    name: ClassVar[str]
    in_place: ClassVar[bool] = False
    """Whether its C is still right when the output is the first input's buffer."""

    @abc.abstractmethod
    def output_size(self, sizes: Sequence[int]) -> int:
        """Return the size of the output, or raise if the fields and these inputs do not fit."""

    def work(self, sizes: Sequence[int]) -> int:
        """Return about how many multiplications or moves one row takes, for the limits."""
        return self.output_size(sizes)

    @abc.abstractmethod
    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        """Compute the output as the specification words it. The inputs are left unchanged."""

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        """Give the bits and the faults of `plain`, in less time."""
        return self.plain(inputs, arithmetic)

    @abc.abstractmethod
    def precise(self, inputs: Sequence[Vector]) -> Vector:
        """Compute the real function on numbers with `fine.BITS` fraction bits, with no limits.

        The measured error is the distance from this.
        """

    @abc.abstractmethod
    def bound(self, inputs: Sequence[Bound]) -> Bound | None:
        """Return a proven bound on the output, or None if there is no usable one.

        The graph checks that the output cannot saturate. The operator checks any inner value.
        """

    @abc.abstractmethod
    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        """Return C99 statements that give the bits of `plain`, for any 32-bit inputs.

        They get a block of their own, in which `uint32_t *faults` is in scope. The output is the
        name of an `int32_t *`, and each input is the name of a `const int32_t *`.
        """


@attrs.frozen(repr=False, slots=False)
class Pointwise(Operator):
    """An operator that applies one function to each number of one tensor."""

    in_place = True

    def output_size(self, sizes: Sequence[int]) -> int:
        require(len(sizes) == 1, "it takes one input")
        return sizes[0]

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        return (
            f"for (uint32_t at = 0; at < {sizes[0]}; at++) {{\n"
            f"    const int32_t x = {inputs[0]}[at];\n"
            f"    {output}[at] = {self.c_expression(code)};\n"
            "}"
        )

    @abc.abstractmethod
    def c_expression(self, code: Code) -> str:
        """Return the function as a C expression of `int32_t x`."""


@attrs.frozen(repr=False, slots=False)
class Movement(Operator):
    """An operator that only copies numbers, so that it adds no error."""

    @abc.abstractmethod
    def moved(self, inputs: Sequence[Vector]) -> Vector: ...

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return self.moved(inputs)

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return self.moved(inputs)

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        sizes, gaps = zip(*inputs, strict=True)
        return Bound(self.moved(sizes), self.moved(gaps))
