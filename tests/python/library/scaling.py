"""Compares what the checker says of a call with what the real library does.

The checker is offered units for the inputs, from all different to all plain, until it verifies.
The library is then called again with the inputs of one unit rescaled, and each part of its result
must scale by that unit's exponent. Where the checker lets °C through, the zero is moved too.
"""

import contextlib
import functools
import itertools
import multiprocessing.pool
import random
import sys
import warnings
from dataclasses import dataclass, field

import numpy as np

import unitsentinel as us
from tests.python.library.families import Case
from tests.python.library.libraries import MEASURED, PLAIN, WITH_COLUMNS

UNITS = ("m", "s", "kg", "A", "mol")
FACTOR, SHIFT = 4.0, 2.0


@dataclass
class Trial:
    """A case that the library runs, and the parts of its result that are compared."""

    case: Case
    probes: dict[str, np.ndarray]
    shared: list[str]
    """The inputs whose memory the result shares."""
    faults: list[str] = field(default_factory=list)
    is_verified: bool = False

    @functools.cached_property
    def slots(self):
        return list(dict.fromkeys(it for name in self.case.inputs for it in _slots(name)))

    def source(self, name, units, ending=None):
        case = self.case
        formal = (
            f"{it}: {case.kind.annotation(it, [units[at] for at in _slots(it)] or ['1'])}"
            for it in case.inputs
        )
        ending = ending or f"return {', '.join(self.probes)},"
        head = f"def {name}({', '.join([*formal, 'scale: Annotated[float, CANDELA]'])}):"
        return f"{head}\n    {case.code}\n    {ending}\n"

    def changed(self, units, unit, factor=1.0, shift=0.0):
        """Return the probes, after a change to the inputs that have this unit."""
        values = {}
        for name in (it for it in self.case.inputs if it in MEASURED):
            chosen = np.array([units[it] == unit for it in _slots(name)]).squeeze()
            value = MEASURED[name] * np.where(chosen, factor, 1) + np.where(chosen, shift, 0)
            values[name] = value if value.ndim else float(value)
        scope = _run(self.case, values)
        return {it: _numbers(eval(it, scope)) for it in self.probes}

    def fault(self, units, text):
        self.faults.append(f"{self.case} with {units}: {text}")


def _slots(name):
    return ["first", "second"] if name in WITH_COLUMNS else [name] if name in MEASURED else []


def _run(case, values):
    scope = {it: sys.modules[it] for it in case.modules if "." not in it}
    scope |= {it: case.kind.held((MEASURED | PLAIN | values)[it]) for it in case.inputs}
    random.seed(0)
    np.random.seed(0)
    if "torch" in scope:
        scope["torch"].manual_seed(0)
    if "polars" in scope:
        scope["polars"].set_random_seed(0)
    try:
        exec(case.code, scope)
    finally:
        for pool in (it for it in scope.values() if isinstance(it, multiprocessing.pool.Pool)):
            pool.close()
    return scope


def _numbers(value):
    value = value.to_dataarray() if hasattr(value, "data_vars") else value
    value = value.detach().resolve_conj() if hasattr(value, "detach") else value
    return np.asarray(value).astype(complex)


def _parts(text, value):
    """Yield expressions for the parts of a result that may each have their own unit."""
    if isinstance(value, tuple | list):
        for at in range(len(value)) if len(value) < 6 else (0, -1):
            yield from _parts(f"{text}[{at}]", value[at])
    elif hasattr(value, "data_vars"):
        yield from (f"{text}[{key!r}]" for key in value.variables)
    elif hasattr(value, "get_columns"):
        yield from (f"{text}[{it.name!r}]" for it in value.get_columns() if it.dtype.is_numeric())
    elif isinstance(value, dict) or hasattr(value, "columns") or _is_row(value):
        yield from (f"{text}[{key!r}]" for key in value.keys())  # noqa: SIM118
    elif (shape := tuple(getattr(value, "shape", ()))) and shape[-1] <= 4:
        yield from (f"{text}[{'..., ' * (len(shape) > 1)}{at}]" for at in range(shape[-1]))
    elif shape[:1] == (2,):
        yield from (f"{text}[{at}, :]" for at in (0, 1))
    elif value is not None:
        yield text


def _is_row(value):
    return hasattr(value, "iloc") and all(isinstance(it, str) for it in value.index)


def tried(case):
    """Return the trial of a case, or None if the library refuses it or gives no numbers."""
    try:
        scope = _run(case, {})
        given = {it: (MEASURED | PLAIN)[it] for it in case.inputs}
        texts = list(_parts("r", scope["r"]))
        for name, before in given.items():
            if not np.array_equal(_numbers(scope[name]), _numbers(case.kind.held(before))):
                texts += _parts(name, scope[name])
        probes = {it: _numbers(eval(it, scope)) for it in texts}
    except Exception:
        return None
    shared = [it for it in given if it in MEASURED and _shares(scope["r"], scope[it])]
    return Trial(case, probes, shared) if probes else None


def _shares(one, other):
    if hasattr(one, "untyped_storage") and hasattr(other, "untyped_storage"):
        return one.untyped_storage().data_ptr() == other.untyped_storage().data_ptr()
    one, other = (it.data if hasattr(it, "variable") else it for it in (one, other))
    are_arrays = isinstance(one, np.ndarray) and isinstance(other, np.ndarray)
    return are_arrays and one.flags.writeable and np.shares_memory(one, other)


@functools.cache
def _offers(count):
    """Return each way to give units to so many slots, the most general first."""
    every = itertools.product(("1", *UNITS[:count]), repeat=count)
    ordered = {it: [*dict.fromkeys(unit for unit in it if unit != "1")] for it in every}
    distinct = [it for it, used in ordered.items() if used == [*UNITS[: len(used)]]]
    return sorted(distinct, key=lambda it: (-len(ordered[it]), it.count("1")))


def _verdicts(questions, path):
    """Return the checker's result for each trial with its units, and perhaps another ending."""
    if not questions:
        return []
    modules = sorted({it for trial, *_ in questions for it in trial.case.modules})
    lines = ["from typing import Annotated", f"import {', '.join(modules)}", "CANDELA = 'cd'"]
    lines += [trial.source(f"case{at}", *rest) for at, (trial, *rest) in enumerate(questions)]
    path.write_text("\n".join(lines), encoding="utf-8")
    report = us.check(path, cache=False, jobs=1)
    assert not report.errors
    results = {it.place.line: it for it in report.results}
    return [results[4 + 4 * at] for at in range(len(questions))]


def _claims(trial, result):
    """Yield each probe with the units of its columns, as the checker has it. A number is plain."""
    for at, probe in enumerate(trial.probes):
        units = {unit for name, unit in result.units.items() if name.startswith(f"return[{at}]")}
        yield probe, units or {us.unit("1")}


def _agreeing(one, other):
    """Return which entries of two arrays agree, to the precision of a float16."""
    if one.shape != other.shape:
        return np.False_
    size = np.abs(other[np.isfinite(other)]).max(initial=0)
    return np.isclose(one, other, rtol=2e-3, atol=1e-5 * size + 1e-9, equal_nan=True)


def _fitting(before, after, claim, changed):
    """Return which entries fit a claimed unit, after a change to the inputs in another unit."""
    if changed == "degC":
        moved = _agreeing(after, before + SHIFT * (claim.kind == "absolute-temperature"))
        # A bare zero fits any unit, so an array may be padded with it.
        return moved | (_agreeing(after, before) & (before == 0))
    exponent = claim.dimension[[*us.unit(changed).dimension].index(1)]
    return _agreeing(after, before * FACTOR ** float(exponent))


def _compare(trial, units, result):
    for unit in ["degC"] if "degC" in units.values() else sorted({*units.values()} - {"1"}):
        try:
            after = trial.changed(units, unit, *((1.0, SHIFT) if unit == "degC" else (FACTOR, 0.0)))
        except Exception as error:
            trial.fault(units, f"verified, but a change to {unit} raises {error!r}")
            continue
        for probe, claims in _claims(trial, result):
            fits = [_fitting(trial.probes[probe], after[probe], it, unit) for it in claims]
            if not np.any(fits, axis=0).all():
                named = " or ".join(sorted(map(str, claims)))
                trial.fault(units, f"`{probe}` is no {named}, going by a change to {unit}")


def _scales(trial, units):
    """Return whether each part of the library's result has some unit, for these of the inputs."""
    powers = [it / 6 for it in range(-24, 25)]
    for unit, factor in itertools.product({*units.values()} - {"1"}, (FACTOR**3, FACTOR**-3)):
        try:
            after = trial.changed(units, unit, factor)
        except Exception:
            return False
        for probe, before in trial.probes.items():
            if not any(_agreeing(after[probe] / factor**it, before).all() for it in powers):
                return False
    # Truth values, indices and missing values may stay as they are by chance.
    return all(np.any(np.nan_to_num(it.real) % 1) for it in trial.probes.values())


@contextlib.contextmanager
def _quietly():
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


@_quietly()
def examine(family, path):
    """Return the trials of a family, with their faults. `path` is a file to write code to."""
    trials = [it for it in map(tried, family.cases()) if it]
    pending, warm, views = trials, [], []
    for rank in itertools.count():
        pending = [it for it in pending if rank < len(_offers(len(it.slots)))]
        asked = [
            (it, dict(zip(it.slots, _offers(len(it.slots))[rank], strict=True))) for it in pending
        ]
        if not asked:
            break
        pending = []
        for (trial, units), result in zip(asked, _verdicts(asked, path), strict=True):
            if result.status == "verified":
                trial.is_verified = True
                _compare(trial, units, result)
                for unit in sorted({*units.values()} - {"1"}):
                    warm.append(
                        (trial, {at: "degC" if it == unit else it for at, it in units.items()})
                    )
                views += [(trial, units, f"r /= scale; return {it}") for it in trial.shared]
            elif result.status == "conflict" and not trial.case.is_strict and _scales(trial, units):
                trial.fault(units, f"the result scales, but: {result.findings[0].message}")
            elif all(it.code != "unmodelled-call" for it in result.findings):
                pending.append(trial)
    for (trial, units), result in zip(warm, _verdicts(warm, path), strict=True):
        if result.status == "verified":
            _compare(trial, units, result)
    for (trial, units, _), result in zip(views, _verdicts(views, path), strict=True):
        if result.status == "verified":
            trial.fault(units, "the result is a view, but a change to it in place is not seen")
    return trials
