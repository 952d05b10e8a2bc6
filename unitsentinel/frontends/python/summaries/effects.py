"""What checking a function by itself shows that its annotations do not."""

import attrs


@attrs.frozen
class Summary:
    """A fully annotated function is taken at its signature unless this says too little."""

    has_effects: bool = False
    """Whether it changes an argument, a field or a global in place."""
    converts: bool = False
    """Whether it leaves an argument in another unit, and returns it."""
    shares: bool = False
    """Whether its result may be, or hold, an array or a container that its caller also has."""
    reads_state: bool = False
    """Whether it reads a field or a global that its caller could have changed."""
    infers_state: bool = False
    """Whether it infers the unit of such a value, which each caller must then agree with."""

    def __or__(self, other: "Summary") -> "Summary":
        return Summary(*map(max, attrs.astuple(self), attrs.astuple(other)))


PURE = Summary()
"""What is assumed of a function until it has been checked."""
