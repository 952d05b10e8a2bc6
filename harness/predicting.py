"""Running a bundle on new rows."""

import contextlib
import functools
import heapq
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from harness import folders
from harness.answers import Answer, Predictions
from harness.config import Name, PathLike, as_document, as_path
from harness.data.arrays import Computed
from harness.data.frames import Data
from harness.data.headings import listed
from harness.data.interface import Interface
from harness.data.sensors import Raw
from harness.deployed import Deployed
from harness.errors import HarnessError, StageError
from harness.fixed.exact import decimal_text
from harness.fixed.q16 import ONE, Fault
from harness.formats import bundle, predictions
from harness.formats.predictions import Prediction
from harness.monitor import policy as policies
from harness.monitor.ranges import SIDES
from harness.monitor.watcher import Limits, Watcher
from harness.results import Result, limits_of
from harness.rows import Rows, read_rows
from harness.train.network import predicted_class
from unitsentinel.base.files import read_file_or_pipe
from unitsentinel.base.memory import collector_paused

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FAULTS = {
    "saturated": Fault.OVERFLOW | Fault.UNDERFLOW,
    "undefined": Fault.DIV_ZERO | Fault.DOMAIN,
}
_VIOLATION_OF = dict.fromkeys(_FAULTS, "fault_budget")


class Outcome(NamedTuple):
    text: str = ""
    value: Answer = None
    scores: tuple[float, ...] | None = None
    outputs: tuple[float, ...] | None = None


class Model:
    """A bundle that is loaded, and can be used many times. `harness.load` makes one."""

    def __init__(self, deployed: Deployed, origin: str, limits: Limits | None = None) -> None:
        self.deployed, self._origin, self._known_limits = deployed, origin, limits

    def __repr__(self) -> str:
        interface = self.deployed.interface
        if interface.is_pixels:
            return f"Model of a digit, from {len(interface.columns):,} pixels"
        inputs = listed(it.heading for it in interface.inputs)
        return f"Model of {interface.label.heading}, from {inputs}"

    @collector_paused()
    def predict(
        self,
        data: PathLike | Data,
        *,
        units: PathLike | Mapping[str, object] | None = None,
        policy: PathLike | Mapping[str, object] | None = None,
        columns: Iterable[Name] = (),
        assume_units: bool = False,
        raw: Raw | None = None,
    ) -> Predictions:
        """Answer each row, under the bundle's own policy or another.

        Columns are found by name and converted to the bundle's units. A row that is empty,
        saturates or is outside the monitor's ranges gets None, and makes the result false.
        With `raw`, the rows are the whole numbers that sensors give, such as "0.001 g_n" each.
        """
        rows = read_rows(self.deployed, data, units, columns, assume_units, raw)
        with _about(self._origin):
            return _predictions(self.limits(policy), rows)

    def limits(self, policy: PathLike | Mapping[str, object] | None = None) -> Limits:
        """Return the limits of a policy, or else of the one that the bundle was made with."""
        with _about(self._origin):
            if policy is not None:
                given = policies.read_policy(as_document(policy), self.deployed.interface)
                return Limits(self.deployed, given)
            if self._own_limits is None:
                raise StageError(
                    "it was made with a policy that it does not hold, so give the policy"
                )
            return self._own_limits

    @property
    def holds_policy(self) -> bool:
        """A bundle for pixels has only the digest of a policy that the user gave."""
        with _about(self._origin):
            return self._own_limits is not None

    @functools.cached_property
    def _own_limits(self) -> Limits | None:
        if self._known_limits:
            return self._known_limits
        deployed = self.deployed
        document = deployed.bundle.document("manifest").get("policy", {})
        try:
            policy = policies.from_document(document, deployed.interface)
        except HarnessError as error:
            raise StageError(f"policy: {error}") from None
        is_own = policies.sha256(policy).hex() == deployed.bundle.document("config").get("policy")
        return Limits(deployed, policy) if is_own else None


Bundled: TypeAlias = Model | Result | PathLike | bytes


def load(source: Bundled) -> Model:
    if isinstance(source, Model):
        return source
    if isinstance(source, Result):
        if not source.is_usable:
            cause = [*(it.message for it in source.stages if not it), *source.shortfalls][0]
            raise HarnessError(f"the run failed, so it has no model to use: {cause}")
        limits = limits_of(source.artifacts)
        return Model(limits.deployed, "the bundle", limits)
    origin = "the bundle"
    if not isinstance(source, bytes):
        path = as_path(source)
        with contextlib.suppress(OSError):
            path = folders.current(path) / bundle.NAME if path.is_dir() else path
        source, origin = read_file_or_pipe(path, bundle.MAX_BYTES, HarnessError), str(path)
    with _about(origin):
        return Model(Deployed(source), origin)


@contextlib.contextmanager
def _about(origin: str) -> Iterator[None]:
    """Give a fault in the bundle its path."""
    try:
        yield
    except StageError as error:
        raise HarnessError(f"{origin}: {str(error).removeprefix(f'{bundle.NAME}: ')}") from None


def answers(interface: Interface, predicted: Sequence[Prediction]) -> list[int]:
    """Return each one's class, or its first output as a multiple of the label's power of ten."""
    if interface.classes:
        return [predicted_class(it.outputs[: len(interface.classes)]) for it in predicted]
    return interface.label.to_digits.nearest(it.outputs[0] for it in predicted)


def _fault_names(faults: int) -> list[str]:
    return [name for name, it in _FAULTS.items() if faults & it] if faults else []


def _predictions(limits: Limits, rows: Rows) -> Predictions:
    deployed, interface = limits.deployed, limits.deployed.interface
    watcher = Watcher(limits, Computed(lambda at: f"row {rows.numbers[at]}", len(rows.numbers)))
    predicted: list[Prediction] = []
    findings: list[tuple[str, ...]] = []
    for row in rows.standardised:
        predicted.append(deployed.predict(row))
        ranges = [it for it in watcher.observe(row, predicted[-1]) if it in SIDES]
        findings.append((*ranges, *_fault_names(predicted[-1].faults)))
        if watcher.halt:
            predicted, findings = [], []
            break
    filled = zip(rows.numbers, findings, _outcomes(interface, predicted), strict=False)
    empty = ((it, ("empty",), Outcome()) for it in rows.empty if not watcher.halt)
    texts, values, scores, outputs, flags, unanswered = [], [], [], [], [], []
    for number, faults, computed in heapq.merge(filled, empty):
        # A reaction that the user gave is `log` or `warn` here, since `halt` leaves no rows.
        is_answered = all(f"reactions.{_VIOLATION_OF.get(it, it)}" in limits.given for it in faults)
        outcome = computed if is_answered else Outcome()
        texts.append(outcome.text)
        values.append(outcome.value)
        scores.append(outcome.scores)
        outputs.append(outcome.outputs)
        flags.append(faults)
        if not is_answered:
            unanswered.append(f"row {number} ({', '.join(faults)})")
    return Predictions(
        sha256=predictions.commitment(predicted).hex() if predicted else None,
        texts=texts,
        values=tuple(values),
        scores=tuple(scores),
        outputs=tuple(outputs) if deployed.has_outputs else None,
        columns=_output_names(interface),
        flags=tuple(flags),
        label=interface.label.name,
        unit=interface.label.unit.text if interface.label.unit else None,
        classes=interface.classes,
        unanswered=tuple(unanswered),
        violations=dict(watcher.violations),
        first_violations=watcher.explained,
        drift_windows=watcher.windows,
        warnings=(*rows.warnings, *watcher.summary["warnings"]),
        halt=watcher.halt,
    )


def _output_names(interface: Interface) -> tuple[str, ...]:
    """Return a name for each number of an answer."""
    if interface.classes or interface.outputs == 1 or not interface.layout:
        return (interface.label.name,)
    return tuple(
        f"{port.name}_{at}" if port.size > 1 else port.name
        for port in interface.layout.ports
        for at in range(port.size)
    )


def _outcomes(interface: Interface, predicted: Sequence[Prediction]) -> Iterator[Outcome]:
    classes, layout, label = interface.classes, interface.layout, interface.label
    if not classes:
        to_digits, exponent = label.to_digits, label.exponent
        for prediction in predicted:
            texts = [decimal_text(it, exponent) for it in to_digits.nearest(prediction.outputs)]
            numbers = tuple(map(float, texts))
            yield Outcome(",".join(texts), numbers if texts[1:] else numbers[0], numbers, numbers)
        return
    values: list[Answer] = [*classes]
    if all(map(_WHOLE.fullmatch, classes)):
        values = [*map(int, classes)]
    for at, prediction in zip(answers(interface, predicted), predicted, strict=True):
        numbers = tuple(it / ONE for it in prediction.outputs)
        outputs = numbers[layout.first_port :] if layout else numbers
        yield Outcome(classes[at], values[at], numbers[: len(classes)], outputs)
