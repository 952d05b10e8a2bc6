"""Q16.16 numbers, held as raw 32-bit integers. Results round half to even, then saturate."""

import enum
import struct
from decimal import Decimal
from fractions import Fraction

ONE = 1 << 16
MIN, MAX = -(2**31), 2**31 - 1

_MOST_SHIFT = 62


class Fault(enum.IntFlag):
    OVERFLOW = 1
    UNDERFLOW = 2
    """Saturated at `MIN`."""
    DIV_ZERO = 4
    DOMAIN = 8


def rounded(numerator: int, denominator: int) -> int:
    """Return the nearest integer to a quotient, ties to even. The denominator is positive."""
    quotient, rest = divmod(numerator, denominator)
    return quotient + (2 * rest + (quotient & 1) > denominator)


class Arithmetic:
    """The operations, and the sticky flags that they raise."""

    def __init__(self) -> None:
        self.faults = Fault(0)

    def saturate(self, number: int) -> int:
        if MIN <= number <= MAX:
            return number
        self.faults |= Fault.OVERFLOW if number > 0 else Fault.UNDERFLOW
        return MAX if number > 0 else MIN

    def add(self, a: int, b: int) -> int:
        return self.saturate(a + b)

    def sub(self, a: int, b: int) -> int:
        return self.saturate(a - b)

    def mul(self, a: int, b: int) -> int:
        return self.shift(a * b, 16)

    def div(self, a: int, b: int) -> int:
        if b == 0:
            self.faults |= Fault.DIV_ZERO
            return 0
        return self.saturate(rounded((a if b > 0 else -a) * ONE, abs(b)))

    def shift(self, number: int, bits: int) -> int:
        """Narrow an exact sum of any size by dropping fraction bits."""
        if not 0 <= bits <= _MOST_SHIFT:
            self.faults |= Fault.DOMAIN
            return 0
        return self.saturate(rounded(number, 1 << bits))

    def saturate_all(self, numbers: list[int]) -> list[int]:
        try:  # Packing them is the quickest way to learn that all fit.
            struct.pack(f"={len(numbers)}i", *numbers)
        except struct.error:
            return list(map(self.saturate, numbers))
        return numbers

    def shift_all(self, numbers: list[int], bits: int) -> list[int]:
        """Narrow each number as `shift` does, by 1 to 62 bits, in less time."""
        nudge = (1 << bits - 1) - 1
        return self.saturate_all([(it + nudge + (it >> bits & 1)) >> bits for it in numbers])


def names(faults: int) -> list[str]:
    return [str(fault.name).lower() for fault in Fault if faults & fault]


def from_decimal(number: Decimal) -> int:
    """Return the nearest raw value, which may be out of range."""
    return round(Fraction(number) * ONE)


def to_text(raw: int) -> str:
    """Return the decimal with the fewest places that reads back as this value."""
    places = 0
    while rounded((digits := rounded(abs(raw) * 10**places, ONE)) * ONE, 10**places) != abs(raw):
        places += 1
    whole, part = divmod(digits, 10**places)
    return "-" * (raw < 0) + (f"{whole}.{part:0{places}}" if places else f"{whole}")
