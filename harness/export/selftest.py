"""The self-test: a `main` that holds some rows, and what Python computed for them."""

import itertools
import struct
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias

from harness.data.columns import Column
from harness.errors import HarnessError
from harness.export.design import Design
from harness.export.literals import array, integer, word
from harness.export.monitor import Monitor
from harness.fixed import binary32, exact, q16
from harness.formats import predictions
from harness.formats.predictions import Prediction
from harness.hashing import digest, u32
from harness.predicting import answers
from harness.rows import Rows

BEHAVIOUR_NAME = "Model, sensors and monitor"

_DIGITS = 18
_BEHAVIOUR_TAG = "CH:C-BEHAVIOUR:v1"

_Integers: TypeAlias = tuple[int, int, int]


def behaviour_hash(
    design: Design, monitor: Monitor, rows: Rows, expected: Sequence[Prediction]
) -> bytes:
    """Return a hash of all that decides the C's answers, and of its answers for these rows."""
    verdicts = u32(*monitor.verdicts(rows.standardised, expected))
    parts = [design.deployed.bundle.root(), monitor.sha256()]
    if design.sensors:
        parts.append(design.sensors_sha256())
    return digest(
        _BEHAVIOUR_TAG, b"".join(parts).hex().encode(), verdicts, predictions.commitment(expected)
    )


def selftest(design: Design, rows: Rows, expected: Sequence[Prediction]) -> str:
    primes = [it for it in range(2, 312) if all(it % factor for factor in range(2, it))]
    tables = [
        _rows(design, rows),
        _hash_table("expected_hash", predictions.commitment(expected)),
        array("static const uint32_t first_state[8]", _root_words(primes[:8], 2)),
        array("static const uint32_t round_constants[64]", _root_words(primes, 3)),
    ]
    call = ["const uint32_t faults = model_predict(rows[row], outputs);"]
    if design.monitor:
        behaviour = behaviour_hash(design, design.monitor, rows, expected)
        tables.append(_hash_table("expected_behaviour", behaviour))
        entry = "model_answer_raw" if design.sensors else "model_answer"
        call = [
            "static model_state state;",
            f"const uint32_t verdict = {entry}(&state, rows[row], outputs);",
            "const uint32_t faults = state.flags & MODEL_FAULTS;",
            "put_word(&behaviour, verdict);",
        ]
    numbers = answers(design.interface, expected)
    tables.append(array("static const int64_t expected_answers[ROWS]", map(str, numbers)))
    answer = "model_class(outputs)" if design.interface.classes else "model_value(outputs).digits"
    call.append(f"differs |= {answer} != expected_answers[row];")
    return design.templates.filled(
        "selftest.c",
        row_count=len(expected),
        tag=predictions.TAG,
        behaviour_tag=_BEHAVIOUR_TAG,
        behaviour_name=BEHAVIOUR_NAME,
        monitor=design.monitor,
        sensors=design.sensors,
        tables="\n\n".join(tables),
        call=design.templates.renamed("\n".join(f"        {it}" for it in call)),
    )


def _hash_table(name: str, sha256: bytes) -> str:
    return array(f"static const uint32_t {name}[8]", map(word, struct.unpack(">8I", sha256)))


def _rows(design: Design, rows: Rows) -> str:
    missing = design.templates.renamed("MODEL_MISSING" if design.sensors else "{0, MODEL_MISSING}")
    cells = []
    for series, column in zip(rows.series, design.interface.columns, strict=True):
        if design.sensors:
            texts = list(map(integer, series.counts))
        else:
            gain, offset, divisor = series.line.integers()
            how = column, column.to_raw.integers(), design.max_exponent
            known = {it: _decimal(gain * it + offset, divisor, *how) for it in set(series.counts)}
            texts = [known[it] for it in series.counts]
        cells.append([missing if at in series.missing else it for at, it in enumerate(texts)])
    kind = "int32_t" if design.sensors else "model_decimal"
    start = design.templates.renamed(f"static const {kind} rows[ROWS][MODEL_INPUTS] = {{")
    lines = ("    {" + ", ".join(row) + "}," for row in zip(*cells, strict=True))
    return "\n".join(itertools.chain([start], lines, ["};"]))


def _root_words(primes: Sequence[int], degree: int) -> Iterator[str]:
    """SHA-256's constants are the first 32 fraction bits of roots of primes."""
    return (word(exact.root(it << 32 * degree, degree) % 2**32) for it in primes)


def _decimal(numerator: int, divisor: int, column: Column, to_raw: _Integers, most: int) -> str:
    """Write a ratio, or if it takes over 18 digits, a neighbour that the network takes alike."""
    power = len(str(abs(numerator))) - len(str(divisor))
    power -= abs(numerator) * 10 ** max(-power, 0) < divisor * 10 ** max(power, 0)
    exponent = max(-most, min(power + 1 - _DIGITS, most))
    up, down = 10 ** max(exponent, 0), 10 ** max(-exponent, 0)
    nearest = q16.rounded(numerator * down, divisor * up)
    nearest = max(-(10**_DIGITS), min(nearest, 10**_DIGITS))
    gain, offset, below = to_raw

    def effect(top: int, bottom: int) -> tuple[int, int]:
        raw = q16.rounded(gain * top + offset * bottom, below * bottom)
        key = binary32.key(Fraction(top, bottom)) if column.has_key else 0
        return max(q16.MIN - 1, min(raw, q16.MAX + 1)), key

    for digits in (nearest, nearest - 1, nearest + 1):
        if effect(digits * up, down) == effect(numerator, divisor):
            while digits % 10 == 0 and exponent < 0:
                digits, exponent = digits // 10, exponent + 1
            return f"{{{digits}, {exponent}}}"
    raise HarnessError(f"{column.name}: a value needs more than the {_DIGITS} digits that C takes")
