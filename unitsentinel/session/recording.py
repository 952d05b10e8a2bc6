"""Recording a model's contract from its training code, and finding out whether it still holds."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from unitsentinel.base.budgets import Limits
from unitsentinel.base.errors import FileError, GraphError, UnitSentinelError
from unitsentinel.base.files import file_sha256, read_file, replace_file
from unitsentinel.base.spans import Place
from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.messages import VERBATIM
from unitsentinel.frontends.saved import MAX_UNITS_BYTES, UNITS_SUFFIX, units_path
from unitsentinel.frontends.saved.contract import differences
from unitsentinel.frontends.saved.units_file import (
    CONTRACT,
    OtherBytesError,
    Recording,
    UnitsFile,
    decode,
)
from unitsentinel.session.loading import Source, function_of, split
from unitsentinel.units.registry import Registry

if TYPE_CHECKING:
    from unitsentinel.frontends.python.modules.scopes import Definition


def record(model: Path, training: Source, registry: Registry, limits: Limits) -> Path:
    """Write the contract beside the model. Units that were filled in there are kept."""
    sha256, target = _sha256(model), units_path(model)
    file = _read(target, registry) if os.path.lexists(target) else UnitsFile(None, {})
    new, old = _present(_function(training), model, registry, limits), file.recording
    changes = list(_changes(old, new)) if old else []
    is_untouched = old and old.sha256.get(model.name) == sha256
    # Training may give the same bytes again, so a model that was saved since is a new one.
    if changes and is_untouched and model.stat().st_mtime_ns <= target.stat().st_mtime_ns:
        raise GraphError(
            f"{model}: has not been saved since its contract was recorded, but "
            f"{'; '.join(changes)}. Train it again; or if it does fit this code, delete {target}"
        )
    others = {name: None if changes else it for name, it in old.sha256.items()} if old else {}
    kept = {name: it for name, it in others.items() if model.with_name(name).exists()}
    recording = attrs.evolve(new, sha256={**kept, model.name: sha256})
    replace_file(target, attrs.evolve(file, recording=recording).encode())
    return target


def staleness(
    model: Path, training: Source | None, registry: Registry, limits: Limits
) -> str | None:
    """Return why a model is not what its training code gives now, or None if it is."""
    sha256, units = _sha256(model), units_path(model)
    try:
        file = _read(units, registry) if os.path.lexists(units) else UnitsFile(None, {})
        old = file.recording_for(model.name, sha256)
    except OtherBytesError as error:
        return f"{units}: {error}"
    if old is None:
        written = training if isinstance(training, str) else "train.py:FUNCTION"
        return f"{model}: has no contract; run `unitsentinel units {model} --from {written}`"
    function = _function(training or str(units.parent / old.function))
    cause = _cause(old, _present(function, model, registry, limits), model.name)
    return cause and f"{model}: {cause}"


def has_contract(path: Path) -> bool:
    """Return whether a file in a folder that is checked is a units file with a contract."""
    try:
        is_units = path.name.endswith(UNITS_SUFFIX)
        return is_units and f'"{CONTRACT}":'.encode() in read_file(
            path, MAX_UNITS_BYTES, follow_links=True
        )
    except FileError:
        return False


def stale_models(units: Path, registry: Registry, limits: Limits) -> Iterator[Finding]:
    """Yield an error for each model of a units file whose bytes or training code have changed.

    A checkout may lack the model or its training code, and then that part is not checked.
    """
    place = Place(str(units), node="")
    try:
        file = _read(units, registry)
        if (old := file.recording) is None:
            return
        for name, sha256 in old.sha256.items():
            if os.path.isfile(model := units.with_name(name)):  # noqa: PTH113, for long names
                file.recording_for(name, _sha256(model))
            if sha256 and os.path.isfile(split(units.parent / old.function)[0]):  # noqa: PTH113
                function = _function(os.path.normpath(units.parent / old.function))
                if cause := _cause(old, _present(function, model, registry, limits), name):
                    claim = VERBATIM(text=cause)
                    yield Finding(codes.STALE_MODEL, claim, Place(str(model), node=""))
    except OtherBytesError as error:
        yield Finding(codes.STALE_MODEL, VERBATIM(text=str(error)), place)
    except UnitSentinelError as error:
        cause = str(error).removeprefix(f"{units}: ")
        if cause == str(error):
            cause = f"cannot be held to its training code: {cause}"
        yield Finding(codes.MODEL, VERBATIM(text=cause), place)


def stale_models_of(function: Definition, registry: Registry, limits: Limits) -> list[Finding]:
    """Return an error for each stale model that a function was seen to load when it was checked."""
    questions = list(function.scope.imports.disk.answers)
    read = (Path(it.removeprefix("content ")) for it in questions if it.startswith("content "))
    return [
        it for path in read if has_contract(path) for it in stale_models(path, registry, limits)
    ]


def _cause(old: Recording, new: Recording, name: str) -> str | None:
    if not (changes := list(_changes(old, new))):
        return None
    return (
        f"is stale, as {'; '.join(changes)}. Train it again, and run "
        f"`unitsentinel units {name} --from {new.function}` in its folder"
    )


def _changes(old: Recording, new: Recording) -> Iterator[str]:
    if old.contract != new.contract:
        yield from differences(old.contract, new.contract)
    elif old.digest and old.digest != new.digest:
        yield f"what `{new.function}` computes has changed"


def _function(training: Source) -> Definition:
    if (function := function_of(training)) is None:
        raise GraphError(f"{training}: name the training function, as in `train.py:fit`")
    return function


def _present(function: Definition, model: Path, registry: Registry, limits: Limits) -> Recording:
    """Return what would be recorded for the training code as it is now."""
    from unitsentinel.frontends.python.fingerprints.digest import fingerprint
    from unitsentinel.frontends.python.training import trained_contract

    contract = trained_contract(function, model.name, registry, limits)
    source = Path(os.path.realpath(function.source.path))
    with contextlib.suppress(ValueError):  # On Windows, they may be on different drives.
        source = Path(os.path.relpath(source, os.path.realpath(model.parent)))
    return Recording(
        contract, {}, f"{source.as_posix()}:{function.name}", fingerprint(function).digest
    )


def _read(units: Path, registry: Registry) -> UnitsFile:
    try:
        return decode(loads(read_file(units, MAX_UNITS_BYTES, follow_links=True)), registry)
    except DocumentError as error:
        raise GraphError(f"{units}: {error}") from None


def _sha256(model: Path) -> str:
    if not os.path.isfile(model) or model.name.endswith(UNITS_SUFFIX):  # noqa: PTH113
        raise FileError(f"{model}: no such model file")
    return file_sha256(model)
