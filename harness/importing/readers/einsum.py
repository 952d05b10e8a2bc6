"""Einsum of one or two tensors, as transpositions, sums and a product of matrices."""

import math
import string

import numpy as np

from harness.importing.calls import Call, Reader
from harness.importing.readers.moves import moved
from harness.importing.values import Value
from harness.ops.base import require


def _einsum(call: Call) -> Value:
    require(len(call.inputs) <= 2, "it has more than two inputs; take them two at a time")
    values, (terms, result) = list(map(call.value, range(len(call.inputs)))), _equation(call)
    lengths: dict[str, int] = {}
    for term, value in zip(terms, values, strict=True):
        for letter, length in zip(term, value.shape, strict=True):
            require(lengths.setdefault(letter, length) == length, "its inputs need broadcasting")

    def arranged(at: int, *axes: str) -> Value:
        """Return an input with one axis for each run of letters. Other letters are summed over."""
        kept = "".join(axes)
        summed = "".join(sorted(set(terms[at]) - set(kept)))
        shape = [math.prod(map(lengths.__getitem__, it)) for it in (*axes, summed)]
        move = f"{terms[at]}->{kept}{summed}"
        value = moved(call, values[at], lambda array: np.einsum(move, array).reshape(shape))
        return call.apply("ReduceSum", value, np.array([-1]), keepdims=0)

    if len(terms) == 1:
        return arranged(0, *result)
    left, right = map(set, terms)
    stack, rows, columns = (
        "".join(it for it in result if it in letters)
        for letters in (left & right, left - right, right - left)
    )
    inner, lead = "".join(sorted(left & right - set(result))), [stack] if stack else []
    product = call.apply(
        "MatMul", arranged(0, *lead, rows, inner), arranged(1, *lead, inner, columns)
    )
    order = stack + rows + columns
    shape = [lengths[it] for it in order]
    return moved(call, product, lambda array: np.einsum(f"{order}->{result}", array.reshape(shape)))


def _equation(call: Call) -> tuple[list[str], str]:
    """Return the letters of each input and of the output, with letters in place of an ellipsis."""
    text = call.required("equation", bytes).decode().replace(" ", "")
    given, arrow, result = text.partition("->")
    if not arrow:
        result = "..." + "".join(
            it for it in sorted(given) if it.isalpha() and given.count(it) == 1
        )
    spare, terms, most = "".join(it for it in string.ascii_letters if it not in text), [], 0
    for at, term in enumerate(given.split(",")):
        count = len(call.shape(at)) - len(term.replace("...", ""))
        terms.append(term.replace("...", spare[:count][::-1]))
        most = max(most, count)
    return terms, result.replace("...", spare[:most][::-1])


READERS: dict[str, Reader] = {"Einsum": _einsum}
