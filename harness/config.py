"""What a user asks for."""

import os
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from harness.columns import TASKS
from harness.errors import HarnessError
from harness.fixed import q16
from harness.inputs.table import FEWEST_ROWS
from unitsentinel.base.errors import quote

MAX_HIDDEN_LAYERS = 16
MAX_HIDDEN_WIDTH = 4096
MAX_RATE = 16

PathLike: TypeAlias = str | os.PathLike[str]

_RATE = re.compile(r"(\d{1,9}\.?\d{0,40}|\.\d{1,40})([eE][+-]?\d{1,2})?", re.ASCII)


def as_path(given: PathLike) -> Path:
    if not isinstance(given, str | os.PathLike) or not os.fspath(given) or "\0" in str(given):
        raise HarnessError(f"expected a path, not {quote(given)}")
    return Path(given)


def optional_path(given: PathLike | None) -> Path | None:
    return None if given is None else as_path(given)


def _whole(least: int, bits: int) -> Callable[[object, "attrs.Attribute[Any]", object], None]:
    def check(_config: object, field: "attrs.Attribute[Any]", number: object) -> None:
        if number is None and field.default is None:
            return
        if type(number) is not int or not least <= number < 2**bits:
            raise HarnessError(
                f"{field.name.replace('_', ' ')} must be a whole number "
                f"from {least} to {2**bits - 1:,}, not {quote(number)}"
            )

    return check


def _name(given: object) -> str | None:
    if given is not None and not (isinstance(given, str) and given.strip()):
        raise HarnessError(f"expected the name of a column, not {quote(given)}")
    return given


def _names(given: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(_name(it) or "" for it in (given if isinstance(given, list | tuple) else [given]))


def _task(given: str | None) -> str | None:
    if given is not None and str(given).lower() not in TASKS:
        raise HarnessError(f"the task is {' or '.join(TASKS)}, not {quote(given)}")
    return given and given.lower()


def _widths(given: str | int | Sequence[int] | None) -> tuple[int, ...] | None:
    """From `(32, 16)`, `"32,16"` or `32`. None of them, or 0, is a linear model."""
    if given is None:
        return None
    parts = list(map(str, given)) if isinstance(given, list | tuple) else str(given).split(",")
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
    rate = Decimal(text if _RATE.fullmatch(text := str(given).strip()) else 0)
    if not 0 < q16.from_decimal(rate) <= MAX_RATE * q16.ONE:
        raise HarnessError(f"the learning rate is from 0.00001 to {MAX_RATE}, not {quote(given)}")
    return rate


@attrs.frozen(kw_only=True)
class Config:
    """One run. Each field is the command's option of the same name.

    With a `label` the data is a table of measurements, and without one it is pixels. A setting
    that is None gets the default for that kind of data.
    """

    data: Path | None = attrs.field(default=None, converter=optional_path)
    label: str | None = attrs.field(default=None, converter=_name)
    task: str | None = attrs.field(default=None, converter=_task)
    ignore: tuple[str, ...] = attrs.field(default=(), converter=_names)
    units: Path | None = attrs.field(default=None, converter=optional_path)
    model: Path | None = attrs.field(default=None, converter=optional_path)
    policy: Path | None = attrs.field(default=None, converter=optional_path)
    samples: int | None = attrs.field(default=None, validator=_whole(0, 32))
    batch_size: int = attrs.field(default=32, validator=_whole(1, 32))
    epochs: int | None = attrs.field(default=None, validator=_whole(1, 32))
    hidden: tuple[int, ...] | None = attrs.field(default=None, converter=_widths)
    learning_rate: Decimal | None = attrs.field(default=None, converter=_rate)
    seed: int = attrs.field(default=0, validator=_whole(0, 64))
    golden: Path | None = attrs.field(default=None, converter=optional_path)
    output: Path | None = attrs.field(default=None, converter=optional_path)
    artifacts: Path | None = attrs.field(default=None, converter=optional_path)
    generate_golden: bool = False

    def __attrs_post_init__(self) -> None:
        if 0 < (self.samples or 0) < FEWEST_ROWS:
            raise HarnessError(f"samples must be 0 for all, or at least {FEWEST_ROWS}")
        if self.generate_golden and self.output is None:
            raise HarnessError(
                "generating a golden takes an output path: it is written as OUTPUT.golden"
            )
        if self.label is not None and self.data is None:
            raise HarnessError("a label names a column, so it takes data")
        needy = {
            "a model": self.model,
            "a units file": self.units,
            "ignoring a column": self.ignore,
            "a regression": self.task == TASKS[1],
        }
        if self.label is None and (what := next(filter(needy.get, needy), None)):
            raise HarnessError(f"{what} takes data, and a label that names the column to predict")
        if self.model and (self.epochs, self.hidden, self.learning_rate) != (None, None, None):
            raise HarnessError("a model is not trained here: leave out epochs, hidden and the rate")
