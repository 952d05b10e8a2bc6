"""The constants with which C standardises a decimal or a raw reading, to the bit that Python does.

Neither divides in the usual case. A reading is multiplied by a gain with so many fraction bits
that rounding cannot go wrong. A decimal is first estimated in 64 bits, and is computed in wide
integers only if the estimate is too near a half.
"""

from collections.abc import Sequence
from fractions import Fraction

from harness.data.columns import Column
from harness.data.sensors import Sensor
from harness.errors import HarnessError
from harness.export.literals import integer, words
from harness.export.tables import Tables
from harness.export.templates import Templates
from harness.fixed import exact
from harness.fixed.exact import Line
from harness.fixed.q16 import MAX, MIN
from unitsentinel.base.errors import quote

_SPARE_EXPONENT = 30
_ESTIMATE_BITS = 24
_LARGEST_START = 2**61
_HALF = Fraction(1, 2)


class Decimals:
    """The C for `model_decimal`. `outputs` are the lines that turn outputs back into decimals."""

    def __init__(self, columns: Sequence[Column], outputs: Sequence[Line]) -> None:
        distinct = {(it.centre, it.spread): it for it in columns}
        self._keys = [(it.centre, it.spread) for it in columns]
        self._lines = {key: it.to_raw for key, it in distinct.items()}
        sizes = (size for centre, spread in distinct for size in (spread, spread + abs(centre)))
        self.max_exponent = _SPARE_EXPONENT + max(abs(exact.magnitude(it)) for it in sizes)
        """This reaches any value that differs from zero and does not saturate."""
        lines = [*self._lines.values(), *outputs]
        self._stored = max(it.bit_length() for line in lines for it in line.integers()) // 32 + 1
        # A power of ten, then 64 bits for the digits or the quotient, and some for sums and signs.
        self._words = self._stored + (10**self.max_exponent).bit_length() // 32 + 4
        self.line_size = 3 * 4 * self._stored
        self.stack = 4 * 4 * self._words
        """The bytes of the four wide integers that an exact division holds."""

    def line(self, line: Line) -> str:
        return "{" + ", ".join(words(it, self._stored) for it in line.integers()) + "}"

    def source(self, templates: Templates, tables: Tables) -> str:
        written = {key: self._scaler(it) for key, it in self._lines.items()}
        size = -(-(20 + self.line_size) // 8) * 8
        index = tables.add_shared("scaler", "scalers", [written[it] for it in self._keys], size)
        powers = range(-self.max_exponent, self.max_exponent + 1)
        tens = [_floating(Fraction(10) ** it) for it in powers]
        tables.add("uint64_t", "ten_mantissas", (f"0x{it:x}u" for it, _ in tens), 8)
        tables.add_integers("ten_exponents", [it for _, it in tens])
        return templates.filled(
            "decimals.c",
            stored=self._stored,
            words=self._words,
            tables=tables.take(),
            scaler_at=index,
        )

    def _scaler(self, line: Line) -> str:
        mantissa, exponent = _floating(line.gain * 2**_ESTIMATE_BITS)
        if abs(start := line.offset * 2**_ESTIMATE_BITS // 1) >= _LARGEST_START:
            mantissa = start = 0
        return f"{{0x{mantissa:x}u, {start}, {exponent}, {self.line(line)}}}"


def _floating(number: Fraction) -> tuple[int, int]:
    """Return a positive number's first 64 bits, and the power of two that they count."""
    exponent = number.numerator.bit_length() - number.denominator.bit_length() - 64
    mantissa = number // Fraction(2) ** exponent
    return (mantissa >> 1, exponent + 1) if mantissa >> 64 else (mantissa, exponent)


def readings_source(
    columns: Sequence[Column], sensors: Sequence[Sensor], templates: Templates, tables: Tables
) -> str:
    """Return the C of `model_answer_raw`."""
    keys, lines, spans = [], {}, {}
    for column, sensor in zip(columns, sensors, strict=True):
        keys.append(key := (sensor.line, column.centre, column.spread))
        if key in lines:
            continue
        lines[key] = sensor.line.then(column.to_raw)
        spans[key] = _unsaturated(lines[key])
        if not spans[key]:
            raise HarnessError(
                f"--raw: {quote(sensor.text)} for {column.heading}: every reading would saturate"
            )
    # A value that is no tie is at least 1 / (2 × divisor) from one. That must show above the first
    # word, which holds the error of the gain. One more word holds the whole part.
    count = max(-(-(2 * it.integers()[2] - 1).bit_length() // 32) for it in lines.values()) + 2
    written = {key: _sensor(it, spans[key], count) for key, it in lines.items()}
    index = tables.add_shared("sensor", "sensors", [written[it] for it in keys], 12 + 8 * count)
    return templates.filled("readings.c", words=count, tables=tables.take(), sensor_at=index)


def _unsaturated(line: Line) -> range:
    """Return the 32-bit readings whose image rounds to a 32-bit number."""
    ends = sorted((it - line.offset) / line.gain for it in (MIN - _HALF, MAX + _HALF))
    least, most = -(-ends[0] // 1), ends[1] // 1
    least += round(line(least)) > MAX
    most -= round(line(most)) > MAX
    return range(max(least, MIN), min(most, MAX) + 1)


def _sensor(line: Line, span: range, count: int) -> str:
    unit = 2 ** (32 * (count - 1))
    gain, start = (-(-it * unit // 1) for it in (line.gain, line(span[0]) - MIN + _HALF))
    ends = f"{integer(span[0])}, {integer(span[-1])}, {int(line.gain > 0)}"
    return f"{{{ends}, {words(gain, count)}, {words(start, count)}}}"
