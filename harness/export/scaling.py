"""The constants with which C standardises a decimal or a raw reading, to the bit that Python does.

Neither divides in the usual case. A reading is multiplied by a gain with so many fraction bits
that rounding cannot go wrong. A decimal is first estimated in 64 bits, and is computed in wide
integers only if the estimate is too near a half.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from harness.data.columns import Column
from harness.data.interface import Interface
from harness.data.sensors import Sensor
from harness.errors import HarnessError
from harness.export.literals import array, integer, string, words
from harness.export.tables import Tables
from harness.export.templates import Templates
from harness.fixed import exact
from harness.fixed.exact import Line
from harness.fixed.q16 import MAX, MIN
from unitsentinel.base.errors import quote

_SPARE_EXPONENT = 30
_KEY_EXPONENT = 64
"""This reaches the least binary32, with 18 digits."""
_ESTIMATE_BITS = 24
_LARGEST_START = 2**61
_HALF = Fraction(1, 2)


class Scaling:
    """The C between a row and the network's inputs, and between its outputs and decimals."""

    def __init__(
        self, interface: Interface, sensors: Sequence[Sensor], templates: Templates, tables: Tables
    ) -> None:
        self._interface, self._sensors = interface, sensors
        self._templates, self._tables = templates, tables
        columns = interface.inputs
        sizes = (size for it in columns for size in (it.spread, it.spread + abs(it.centre)))
        reach = _SPARE_EXPONENT + max(abs(exact.magnitude(it)) for it in sizes)
        self.max_exponent = max(reach, _KEY_EXPONENT * interface.has_keys)
        """This reaches any value that differs from zero and does not saturate."""
        lines = [*(it.to_raw for it in columns), interface.label.to_digits]
        lines += [it.line for it in sensors] if interface.has_keys else []
        self._stored = max(it.bit_length() for line in lines for it in line.integers()) // 32 + 1
        # A power of ten, then 64 bits for the digits or the quotient, and some for sums and signs.
        self._words = self._stored + (10**self.max_exponent).bit_length() // 32 + 4
        self._line_size = 3 * 4 * self._stored
        self.stack = 4 * 4 * self._words
        """The bytes of the four wide integers that an exact division holds."""
        self._choices: dict[str, object] = {
            "keys": interface.has_keys,
            "rules": any(_rule(it) != _rule(Column("", None)) for it in columns),
            "rule_at": "",
        }

    def decimals(self) -> str:
        """Return the C that takes a row of `model_decimal`. The other parts come after it."""
        tables, interface, columns = self._tables, self._interface, ""
        if self._choices["rules"]:
            rules = self._by_place(map(_rule, interface.inputs))
            self._choices["rule_at"] = tables.add_shared("column_rule", "column_rules", rules, 24)
            if interface.has_keys:
                tables.add("line", "same_line", [self._line(Line())], self._line_size)
            columns = self._templates.filled("columns.c", tables=tables.take(), **self._choices)
        scalers = self._by_place(self._scaler(it.to_raw) for it in interface.inputs)
        index = tables.add_shared("scaler", "scalers", scalers, _padded(20 + self._line_size))
        powers = range(-self.max_exponent, self.max_exponent + 1)
        tens = [_floating(Fraction(10) ** it) for it in powers]
        tables.add("uint64_t", "ten_mantissas", (f"0x{it:x}u" for it, _ in tens), 8)
        tables.add_integers("ten_exponents", [it for _, it in tens])
        return self._templates.filled(
            "decimals.c",
            stored=self._stored,
            words=self._words,
            tables=tables.take(),
            scaler_at=index,
            columns=columns,
            **self._choices,
        )

    def readings(self) -> str:
        """Return the C of `model_answer_raw`."""
        tables, line_at = self._tables, ""
        pairs = list(zip(self._interface.columns, self._sensors, strict=True))
        # The places of a tensor share a column, and those of a channel a sensor.
        distinct = {(id(column), id(sensor)): (column, sensor) for column, sensor in pairs}
        lines = {key: sensor.line.then(it.to_raw) for key, (it, sensor) in distinct.items()}
        # A value that is no tie is at least 1 / (2 × divisor) from one. That must show above the
        # first word, which holds the error of the gain. One more word holds the whole part.
        count = max(-(-(2 * it.integers()[2] - 1).bit_length() // 32) for it in lines.values()) + 2
        written = {key: _sensor(*distinct[key], it, count) for key, it in lines.items()}
        items = [written[id(column), id(sensor)] for column, sensor in pairs]
        index = tables.add_shared("sensor", "sensors", items, 12 + 8 * count)
        if self._interface.has_keys:
            items = [self._sensor_line(it.line) for it in self._sensors]
            size = _padded(24 + self._line_size)
            line_at = tables.add_shared("sensor_line", "sensor_lines", items, size)
        return self._templates.filled(
            "readings.c",
            words=count,
            tables=tables.take(),
            sensor_at=index,
            line_at=line_at,
            **self._choices,
        )

    def outputs(self) -> str:
        """Return the C that gives a class, or the outputs as decimals."""
        label, classes = self._interface.label, self._interface.classes
        self._tables.add("line", "output_line", [self._line(label.to_digits)], self._line_size)
        self._tables.size += sum(len(it.encode()) + 1 + 4 for it in classes)
        declaration = self._templates.renamed("const char *const model_class_names[MODEL_CLASSES]")
        return self._templates.filled(
            "outputs.c",
            tables=self._tables.take(),
            exponent=label.exponent,
            classes=classes,
            names=array(declaration, map(string, classes)),
        )

    def _by_place(self, by_column: Iterable[str]) -> list[str]:
        pairs = zip(by_column, self._interface.inputs, strict=True)
        return [item for item, column in pairs for _ in range(column.size)]

    def _line(self, line: Line) -> str:
        return "{" + ", ".join(words(it, self._stored) for it in line.integers()) + "}"

    def _scaler(self, line: Line) -> str:
        mantissa, exponent = _floating(line.gain * 2**_ESTIMATE_BITS)
        if abs(start := line.offset * 2**_ESTIMATE_BITS // 1) >= _LARGEST_START:
            mantissa = start = 0
        return f"{{0x{mantissa:x}u, {start}, {exponent}, {self._line(line)}}}"

    def _sensor_line(self, line: Line) -> str:
        gain, offset, divisor = line.integers()
        mantissa, exponent = _floating(Fraction(1, divisor))
        if abs(gain) > MAX or abs(offset) >= _LARGEST_START:
            mantissa = gain = offset = 0
        return f"{{0x{mantissa:x}u, {offset}, {gain}, {exponent}, {self._line(line)}}}"


def _padded(size: int) -> int:
    """Return the size of a struct that has a 64-bit member."""
    return -(-size // 8) * 8


def _floating(number: Fraction) -> tuple[int, int]:
    """Return a positive number's first 64 bits, and the power of two that they count."""
    exponent = number.numerator.bit_length() - number.denominator.bit_length() - 64
    mantissa = number // Fraction(2) ** exponent
    return (mantissa >> 1, exponent + 1) if mantissa >> 64 else (mantissa, exponent)


def _rule(column: Column) -> str:
    fill = (
        0 if column.fill is None else max(MIN - 1, min(round(column.to_raw(column.fill)), MAX + 1))
    )
    indexes = column.is_closed - 1, len(column.categories or ()) - 1
    traits = column.fill is not None, column.categories is not None, column.has_key
    return "{" + ", ".join(map(integer, (fill, *indexes, *map(int, traits)))) + "}"


def _unsaturated(line: Line) -> range:
    """Return the 32-bit readings whose image rounds to a 32-bit number."""
    ends = sorted((it - line.offset) / line.gain for it in (MIN - _HALF, MAX + _HALF))
    least, most = -(-ends[0] // 1), ends[1] // 1
    least += round(line(least)) > MAX
    most -= round(line(most)) > MAX
    return range(max(least, MIN), min(most, MAX) + 1)


def _sensor(column: Column, sensor: Sensor, line: Line, count: int) -> str:
    if not (span := _unsaturated(line)):
        raise HarnessError(
            f"--raw: {quote(sensor.text)} for {column.heading}: every reading would saturate"
        )
    unit = 2 ** (32 * (count - 1))
    gain, start = (-(-it * unit // 1) for it in (line.gain, line(span[0]) - MIN + _HALF))
    ends = f"{integer(span[0])}, {integer(span[-1])}, {int(line.gain > 0)}"
    return f"{{{ends}, {words(gain, count)}, {words(start, count)}}}"
