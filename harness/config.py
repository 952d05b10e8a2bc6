"""What a user asks for."""

import contextlib
import operator
import os
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Protocol, SupportsIndex, TypeAlias, runtime_checkable

import attrs

from harness.data import documents
from harness.data.columns import REGRESSION, TASKS
from harness.data.documents import Document
from harness.data.frames import Data, Frame, frame_of, loaded, require_two_axes
from harness.data.splits import FEWEST_ROWS
from harness.doubts import CHECKS
from harness.errors import HarnessError
from harness.fixed import q16
from unitsentinel.base.errors import quote

MAX_HIDDEN_LAYERS = 16
MAX_HIDDEN_WIDTH = 4096
MAX_RATE = 16

PathLike: TypeAlias = str | os.PathLike[str]
Name: TypeAlias = str | SupportsIndex
"""The name of a column. An array's columns are numbered from 0."""

_DECIMAL = re.compile(r"(\d{1,9}\.?\d{0,40}|\.\d{1,40})([eE][+-]?\d{1,2})?", re.ASCII)


def as_path(given: PathLike) -> Path:
    if not isinstance(given, str | os.PathLike) or not os.fspath(given) or "\0" in str(given):
        raise HarnessError(f"expected a path, not {quote(given)}")
    return Path(given)


def optional_path(given: PathLike | None) -> Path | None:
    return None if given is None else as_path(given)


def as_table(given: PathLike | Data) -> Path | Frame:
    return as_path(given) if isinstance(given, str | os.PathLike) else frame_of(given)


def _optional_table(given: PathLike | Data | None) -> Path | Frame | None:
    return None if given is None else as_table(given)


def with_names(table: Path | Frame, names: tuple[str, ...], *, takes_tensors: bool) -> Path | Frame:
    """Read any `.npy` file, and give an array's columns their names."""
    table = loaded(table)
    if isinstance(table, Frame) and table.array and not (takes_tensors or names):
        require_two_axes(str(table), len(table.array.shape))
    if names and isinstance(table, Path):
        raise HarnessError(f"{table}: `columns` names those of an array; a file has a header")
    return table.named(names) if names and isinstance(table, Frame) else table


def as_document(given: PathLike | Mapping[str, object] | None) -> Document | None:
    return documents.copied(given) if isinstance(given, Mapping) else optional_path(given)


@runtime_checkable
class Serialisable(Protocol):
    """An `onnx.ModelProto`."""

    def SerializeToString(self) -> bytes: ...


def _model(given: PathLike | Serialisable | bytes | None) -> Path | bytes | None:
    if isinstance(given, Serialisable):
        return given.SerializeToString()
    if isinstance(given, bytes):
        return given
    if not isinstance(given, str | os.PathLike | None):
        raise HarnessError(
            f"expected an ONNX model or its path, not {type(given).__name__}; "
            "export it first, as skl2onnx.to_onnx and torch.onnx.export do"
        )
    return optional_path(given)


def _whole(given: SupportsIndex, name: str, least: int, bits: int = 32) -> int:
    """Take Python's integers and numpy's."""
    with contextlib.suppress(TypeError):
        if not isinstance(given, bool) and least <= (number := operator.index(given)) < 2**bits:
            return number
    raise HarnessError(
        f"{name} must be a whole number from {least} to {2**bits - 1:,}, not {quote(given)}"
    )


def _samples(given: SupportsIndex | None) -> int | None:
    return None if given is None else _whole(given, "samples", 0)


def _epochs(given: SupportsIndex | None) -> int | None:
    return None if given is None else _whole(given, "epochs", 1)


def _batch_size(given: SupportsIndex) -> int:
    return _whole(given, "batch size", 1)


def _seed(given: SupportsIndex) -> int:
    return _whole(given, "seed", 0, 64)


def _column_name(given: object) -> str:
    if (isinstance(given, str) and given.strip()) or str(given).isdecimal():
        return str(given)
    raise HarnessError(f"expected the name of a column, not {quote(given)}")


def _name(given: Name | None) -> str | None:
    return None if given is None else _column_name(given)


def _several(given: object) -> list[object]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def as_names(given: Name | Iterable[Name] | None) -> tuple[str, ...]:
    return () if given is None else tuple(map(_column_name, _several(given)))


def _words(given: str | Iterable[object] | None) -> tuple[str, ...]:
    """Read words from a list, or from one text with commas."""
    words = given.split(",") if isinstance(given, str) else [] if given is None else _several(given)
    return tuple(str(it).strip() for it in words)


def _checks(given: str | Iterable[str] | None) -> tuple[str, ...]:
    checks = tuple(it.lower() for words in _words(given) for it in _words(words) if it)
    if unknown := next((it for it in checks if it not in CHECKS), None):
        raise HarnessError(f"accept takes {', '.join(CHECKS)}, not {quote(unknown)}")
    return checks


def _score(given: str | float | Decimal | None) -> Decimal | None:
    if given is None:
        return None
    text = str(given).strip()
    digits = text.removesuffix("%").rstrip()
    whole = 1 if digits == text else 100
    if _DECIMAL.fullmatch(digits) and (score := Decimal(digits) / whole) <= 1:
        return score
    raise HarnessError(f"the least score is from 0 to 1, as in 0.9 or 90%, not {quote(given)}")


def _task(given: str | None) -> str | None:
    if given is not None and str(given).lower() not in TASKS:
        raise HarnessError(f"the task is {' or '.join(TASKS)}, not {quote(given)}")
    return given and given.lower()


def _widths(given: str | SupportsIndex | Iterable[SupportsIndex] | None) -> tuple[int, ...] | None:
    """Read widths from `(32, 16)`, `"32,16"` or `32`. An empty list or 0 is a linear model."""
    if given is None:
        return None
    parts = _words(given if isinstance(given, Iterable) else str(given))
    widths = tuple(int(it) if re.fullmatch(r"\s*[0-9]{1,9}\s*", it) else -1 for it in parts)
    if widths == (0,):
        return ()
    if len(widths) > MAX_HIDDEN_LAYERS or not all(0 < it <= MAX_HIDDEN_WIDTH for it in widths):
        raise HarnessError(
            f"hidden is 0, or up to {MAX_HIDDEN_LAYERS} widths from 1 to {MAX_HIDDEN_WIDTH:,} "
            f"as in 32,16, not {quote(given)}"
        )
    return widths


def _rate(given: str | float | Decimal | None) -> Decimal | None:
    if given is None:
        return None
    rate = Decimal(text if _DECIMAL.fullmatch(text := str(given).strip()) else 0)
    if not 0 < q16.from_decimal(rate) <= MAX_RATE * q16.ONE:
        raise HarnessError(f"the learning rate is from 0.00001 to {MAX_RATE}, not {quote(given)}")
    return rate


@attrs.frozen(kw_only=True)
class Config:
    """One run. Each field is the command's option of the same name.

    With a `label` or a `model` the data is a table of measurements, and without either it is
    pixels. A setting that is None gets the default for that kind of data.
    """

    data: Path | Frame | None = attrs.field(default=None, converter=_optional_table)
    columns: tuple[str, ...] = attrs.field(default=(), converter=as_names)
    """Names for the columns of an array. The command has no such option."""
    label: str | None = attrs.field(default=None, converter=_name)
    task: str | None = attrs.field(default=None, converter=_task)
    ignore: tuple[str, ...] = attrs.field(default=(), converter=as_names)
    units: Document | None = attrs.field(default=None, converter=as_document, hash=False)
    model: Path | bytes | None = attrs.field(
        default=None, converter=_model, repr=lambda it: "<ONNX>" if type(it) is bytes else repr(it)
    )
    classes: tuple[str, ...] = attrs.field(default=(), converter=_words)
    policy: Document | None = attrs.field(default=None, converter=as_document, hash=False)
    test_data: Path | Frame | None = attrs.field(default=None, converter=_optional_table)
    group: str | None = attrs.field(default=None, converter=_name)
    time: str | None = attrs.field(default=None, converter=_name)
    in_order: bool = False
    samples: int | None = attrs.field(default=None, converter=_samples)
    batch_size: int = attrs.field(default=32, converter=_batch_size)
    epochs: int | None = attrs.field(default=None, converter=_epochs)
    hidden: tuple[int, ...] | None = attrs.field(default=None, converter=_widths)
    learning_rate: Decimal | None = attrs.field(default=None, converter=_rate)
    seed: int = attrs.field(default=0, converter=_seed)
    min_score: Decimal | None = attrs.field(default=None, converter=_score)
    require_bound: bool = False
    accept: tuple[str, ...] = attrs.field(default=(), converter=_checks)
    golden: Path | None = attrs.field(default=None, converter=optional_path)
    output: Path | None = attrs.field(default=None, converter=optional_path)
    html: Path | None = attrs.field(default=None, converter=optional_path)
    artifacts: Path | None = attrs.field(default=None, converter=optional_path)
    generate_golden: bool = False

    def __attrs_post_init__(self) -> None:
        if 0 < (self.samples or 0) < FEWEST_ROWS:
            raise HarnessError(f"samples must be 0 for all, or at least {FEWEST_ROWS}")
        if self.generate_golden and self.output is None:
            raise HarnessError(
                "generating a golden takes an output path: it is written as OUTPUT.golden"
            )
        if (self.label is not None or self.columns) and self.data is None:
            raise HarnessError("a label names a column, so it takes data")
        if self.model is not None and self.data is None:
            raise HarnessError("a model takes data: some rows like those that it will be given")
        needy = {
            "a units file": self.units,
            "ignoring a column": self.ignore,
            "a regression": self.task == REGRESSION,
            "a split by a column": self.group or self.time,
        }
        if self.model is not None:
            splits = self.test_data, self.group, self.time, self.in_order
            needy = {"a split": any(splits), "a least score": self.min_score is not None}
        if self.label is None and (what := next(filter(needy.get, needy), None)):
            raise HarnessError(f"{what} takes data, and a label that names the column to predict")
        self._check_choices()

    def _check_choices(self) -> None:
        is_imported = self.model is not None
        if is_imported and (self.epochs, self.hidden, self.learning_rate) != (None, None, None):
            raise HarnessError("a model is not trained here: leave out epochs, hidden and the rate")
        if self.classes and (not is_imported or self.task == REGRESSION):
            raise HarnessError("classes name the outputs of an imported classifier, so give one")
        if sum(map(bool, (self.test_data, self.group, self.time, self.in_order))) > 1:
            raise HarnessError("choose one split: test data, a group, a time or the file's order")
