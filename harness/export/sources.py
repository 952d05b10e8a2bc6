"""The three files of an export."""

import itertools
import struct
from collections.abc import Iterator, Sequence
from fractions import Fraction
from importlib import resources
from pathlib import Path
from string import Template

from harness.data.columns import Column, Interface
from harness.deployed import Deployed
from harness.errors import HarnessError
from harness.export import literals
from harness.export.literals import array, comment, integer, word
from harness.files import prepare_to_write, read_bytes, write_files
from harness.fixed import exact, q16
from harness.fixed.exact import Line
from harness.fixed.functions import exp_tables
from harness.formats import predictions
from harness.formats.predictions import Prediction
from harness.hashing import digest
from harness.predicting import answers
from harness.rows import Rows

BANNER = "Written by certifiable-harness export-c, as harness.c/v1."
MAX_CELLS = 2_000_000

_PIXEL = Column("pixel", None, spread=Fraction(255))
_SEAL = b"/* SHA-256 of the above: "
_DIGITS = 18
_SPARE_EXPONENT = 30


def export(deployed: Deployed, rows: Rows, folder: Path) -> str:
    """Write the files, and return the digest that the self-test must print."""
    if (cells := len(rows.numbers) * deployed.model.sizes[0]) > MAX_CELLS:
        raise HarnessError(f"{cells:,} values for the self-test: over the limit of {MAX_CELLS:,}")
    found = list(map(deployed.predict, rows.standardised))
    texts = {
        "model.h": _header(deployed),
        "model.c": _model(deployed),
        "selftest.c": _selftest(deployed, rows, found),
    }
    for path in map(folder.joinpath, texts):
        prepare_to_write(path)
        if path.exists() and (fault := _reason_to_keep(read_bytes(path, 2**31))):
            raise HarnessError(
                f"{path}: cannot write: it exists, and {fault}; move it, or use another folder"
            )
    write_files({folder / name: _sealed(text.encode()) for name, text in texts.items()})
    return predictions.commitment(found).hex()


def _sealed(source: bytes) -> bytes:
    """Add a last line by which a later export can tell that nobody has edited the file."""
    return source + _SEAL + digest("", source).hex().encode() + b" */\n"


def _reason_to_keep(content: bytes) -> str | None:
    if not content.startswith(f"/* {BANNER[:39]}".encode()):
        return "is not from an earlier export"
    content = content.replace(b"\r\n", b"\n")
    source, seal, _ = content.rpartition(_SEAL)
    return "has been edited since its export" if seal and _sealed(source) != content else None


def _filled(name: str, **fields: object) -> str:
    template = (resources.files("harness.export") / f"{name}.in").read_text(encoding="utf-8")
    return Template(template).substitute(banner=BANNER, **fields)


def _columns(interface: Interface | None) -> Sequence[Column]:
    return interface.inputs if interface else [_PIXEL]


def _classes(deployed: Deployed) -> Sequence[str]:
    if deployed.interface:
        return deployed.interface.classes
    return list(map(str, range(deployed.model.sizes[-1])))


def _max_exponent(interface: Interface | None) -> int:
    """Far enough that a value which differs from zero, or does not saturate, can be written."""
    sizes = (size for it in _columns(interface) for size in (it.spread, it.spread + abs(it.centre)))
    return _SPARE_EXPONENT + max(abs(exact.magnitude(it)) for it in sizes)


def _header(deployed: Deployed) -> str:
    interface, sizes = deployed.interface, deployed.model.sizes
    columns = ["/* A row is the pixels in order, each from 0 to 255. */"]
    if interface:
        names = literals.identifiers([it.name for it in interface.inputs])
        columns = ["/* Where each measurement goes in a row, and the unit that it must be in. */"]
        for at, (name, it) in enumerate(zip(names, interface.inputs, strict=True)):
            columns.append(f'#define MODEL_IN_{name} {at} /* "{comment(it.heading)}" */')
    return _filled(
        "model.h",
        root=deployed.bundle.root().hex(),
        inputs=sizes[0],
        outputs=sizes[-1],
        classes=len(_classes(deployed)),
        max_exponent=_max_exponent(interface),
        columns="\n".join(columns),
        label=f'"{comment(interface.label.heading)}"' if interface else "the label",
    )


def _model(deployed: Deployed) -> str:
    interface, classes = deployed.interface, _classes(deployed)
    lines = [it.to_raw for it in _columns(interface)]
    last = [interface.label.to_digits] if interface and not classes else []
    stored = max(it.bit_length() for line in lines + last for it in line.integers()) // 32 + 1

    def written(line: Line) -> str:
        return "{" + ", ".join(literals.words(it, stored) for it in line.integers()) + "}"

    tables = [array("static const line input_lines[LINES]", map(written, lines))]
    if interface and last:
        tables.append(
            f"#define OUTPUT_EXPONENT ({interface.label.exponent})\n"
            f"static const line output_line = {written(last[0])};"
        )
    else:
        names = map(literals.string, classes)
        tables.append(array("const char *const model_class_names[MODEL_CLASSES]", names))
    if curves := not {"sigmoid", "tanh"}.isdisjoint(deployed.activations):
        for name, table in exp_tables().items():
            tables.append(array(f"static const int32_t exp_{name}[]", map(str, table)))
    return _filled(
        "model.c",
        layer_count=len(deployed.model.layers),
        widest=max(deployed.model.sizes[1:]),
        curves=int(curves),
        line_count=len(lines),
        stored=stored,
        # A power of ten, then 64 bits for the digits or the quotient, and some for sums and signs.
        words=stored + (10 ** _max_exponent(interface)).bit_length() // 32 + 4,
        tables="\n\n".join([*tables, *_layers(deployed)]),
    )


def _layers(deployed: Deployed) -> Iterator[str]:
    model, entries = deployed.model, []
    for at, (layer, activation) in enumerate(zip(model.layers, deployed.activations, strict=True)):
        by_output = itertools.chain(*zip(*layer, strict=True))
        yield array(f"static const int32_t weights_{at}[]", map(integer, by_output))
        entries.append(f"{{{len(layer) - 1}, {len(layer[0])}, {activation.upper()}, weights_{at}}}")
    yield array("static const layer layers[LAYERS]", entries)


def _selftest(deployed: Deployed, rows: Rows, found: Sequence[Prediction]) -> str:
    interface, most = deployed.interface, _max_exponent(deployed.interface)
    columns = itertools.cycle(_columns(interface))
    cells = []
    for series, column in zip(rows.series, columns, strict=False):
        known = {it: _decimal(series.line(it), column, most) for it in set(series.counts)}
        cells.append([known[it] for it in series.counts])
    lines = ["    {" + ", ".join(row) + "}," for row in zip(*cells, strict=True)]
    expected = struct.unpack(">8I", predictions.commitment(found))
    primes = [it for it in range(2, 312) if all(it % factor for factor in range(2, it))]
    tables = [
        "\n".join(["static const model_decimal rows[ROWS][MODEL_INPUTS] = {", *lines, "};"]),
        array("static const int64_t expected_answers[ROWS]", map(str, answers(interface, found))),
        array("static const uint32_t expected_hash[8]", map(word, expected)),
        array("static const uint32_t first_state[8]", _root_words(primes[:8], 2)),
        array("static const uint32_t round_constants[64]", _root_words(primes, 3)),
    ]
    fields = {"row_count": len(found), "tag": predictions.TAG, "tables": "\n\n".join(tables)}
    return _filled("selftest.c", **fields)


def _root_words(primes: Sequence[int], degree: int) -> Iterator[str]:
    """SHA-256's constants are the first 32 fraction bits of roots of primes."""
    return (word(exact.root(it << 32 * degree, degree) % 2**32) for it in primes)


def _decimal(value: Fraction, column: Column, most: int) -> str:
    """The value, or if it takes over 18 digits, a neighbour that is standardised alike."""

    def effect(number: Fraction) -> int:
        return max(q16.MIN - 1, min(round(column.to_raw(number)), q16.MAX + 1))

    exponent = max(-most, min(exact.magnitude(abs(value) or Fraction(1)) + 1 - _DIGITS, most))
    step = Fraction(10) ** exponent
    nearest = max(-(10**_DIGITS), min(round(value / step), 10**_DIGITS))
    for digits in (nearest, nearest - 1, nearest + 1):
        if digits * step == value or effect(digits * step) == effect(value):
            while digits % 10 == 0 and exponent < 0:
                digits, exponent = digits // 10, exponent + 1
            return f"{{{digits}, {exponent}}}"
    raise HarnessError(f"{column.name}: a value needs more than the {_DIGITS} digits that C takes")
