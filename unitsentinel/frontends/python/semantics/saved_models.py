"""Models that are loaded from a file, with the contract that the file beside them records.

The model itself is only hashed, and is never loaded.
"""

import os
from pathlib import Path

import attrs

from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.values import (
    Choice,
    Columns,
    Model,
    Ref,
    Text,
    Value,
    sequence,
)
from unitsentinel.frontends.python.modules.disk import Disk
from unitsentinel.frontends.python.modules.source import At, SourceError
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.frontends.saved import UNITS_SUFFIX, units_path
from unitsentinel.frontends.saved.contract import Form
from unitsentinel.frontends.saved.header import Header
from unitsentinel.frontends.saved.units_file import OtherBytesError, UnitsFile, decode
from unitsentinel.ir.values import Unknown

BUNDLED = ("model", "pipeline", "estimator", "state_dict", "model_state_dict")
"""The keys under which a dict that is saved holds its model."""
_WITH_ALL_NAMES = (Form.TABLE, Form.BY_NAME)


def models_in(run: Run, value: Value, site: At) -> list[Model]:
    """Return the models that a value may be. There are none if it may be anything else."""
    content = run.heap.content(value, site) if isinstance(value, Ref) else None
    options = content.options if isinstance(content, Choice) else (content,)
    models = [it for it in options if isinstance(it, Model)]
    return models if len(models) == len(options) else []


def loaded_model(run: Run, written: str | None, site: At, *, is_onnx: bool = False) -> Model:
    """Return the model at a path, which is None if it is only known at run time."""
    if written is None or not Path(written).stem or "\0" in written:
        return Model(site, doubt=Unknown(Reason.UNKNOWN_MODEL, site))
    disk = run.root.scope.imports.disk
    places = _places(run, written, site)
    by_folder = {
        disk.real_path(it.parent): it
        for it in places
        if disk.is_file(it) or disk.is_file(units_path(it))
    }
    if len(by_folder) > 1:
        return Model(site, doubt=Unknown(Reason.AMBIGUOUS_MODEL, site, written))
    return _read(run, next(iter(by_folder.values()), places[0]), site, is_onnx=is_onnx)


def annotated_model(run: Run, written: str, site: At) -> Model:
    """Return a model whose annotation names its units file. Without a name, it has no contract."""
    if not written:
        return Model(site, doubt=Unknown(Reason.UNKNOWN_MODEL, site))
    disk, name = run.root.scope.imports.disk, Path(written).name
    units = next(filter(disk.is_file, _places(run, written, site)), None)
    if units is None:
        message = f"{written} is neither beside this file nor above it in the project"
        return _faulty(run, SourceError(codes.MODEL, message, site.place()), site)
    try:
        recording = _units_file(run, disk, units).recording
    except DocumentError as error:
        return _faulty(run, SourceError(codes.MODEL, f"{name}: {error}", site.place()), site)
    names = [it for it, digest in recording.sha256.items() if digest] if recording else []
    onnx = name.removesuffix(UNITS_SUFFIX) + ".onnx"
    path = units.with_name(onnx if onnx in names or not names else names[0])
    model = _read(run, path, site, is_onnx=path.name == onnx, units=units)
    return attrs.evolve(model, assumption=messages.MODEL_IS_DESCRIBED(units=name))


def as_annotated(run: Run, value: Value, written: str, site: At) -> Value:
    """Give a model the contract that its annotation names, unless it is known to have one."""
    models = models_in(run, value, site)
    if raises([value]) or (models and all(it.contract or it.inputs or it.error for it in models)):
        return value
    return run.heap.allocate(annotated_model(run, written, site))


def _places(run: Run, written: str, site: At) -> list[Path]:
    """A relative path starts wherever the program is run: in its file's folder, or above it."""
    disk, folders = run.root.scope.imports.disk, list[Path]()
    for source in (site.source, run.root.source):
        folder = Path(os.path.abspath(source.path)).parent  # noqa: PTH100, as it drops `..`
        project = disk.settings(folder).folder.absolute()
        folders.append(folder)
        while folder != folder.parent and (
            folder.parent.is_relative_to(project) or disk.is_file(folder / "__init__.py")
        ):
            folders.append(folder := folder.parent)
    return list(dict.fromkeys(it / written for it in folders))


def _read(run: Run, path: Path, site: At, *, is_onnx: bool, units: Path | None = None) -> Model:
    disk, units = run.root.scope.imports.disk, units or units_path(path)
    model, files, origin = Model(site, name=path.name), list[UnitsFile](), units.name
    try:
        header = disk.header(path) if is_onnx else None
        recording = None
        if disk.is_file(units):
            files.append(file := _units_file(run, disk, units))
            digest = disk.digest(path)
            recording = file.recording_for(path.name, digest) if digest else file.recording
            if not digest:
                model = attrs.evolve(model, assumption=messages.MODEL_IS_ABSENT(model=path.name))
        model = _with_ports(run, model, files if is_onnx else [])
        origin = f"{path.name}: its embedded units"
        embedded = [decode(loads(it), run.draft.registry) for it in header.units] if header else []
        model = _with_ports(run, model, embedded)
    except DocumentError as error:
        code = codes.STALE_MODEL if isinstance(error, OtherBytesError) else codes.MODEL
        return _faulty(run, SourceError(code, f"{origin}: {error}", site.place()), site)
    model = attrs.evolve(model, header=header or (Header((), (), ()) if is_onnx else None))
    if recording:
        return attrs.evolve(model, kind=recording.contract.kind, contract=recording.contract)
    shown = os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
    return attrs.evolve(model, doubt=Unknown(Reason.NO_CONTRACT, site, shown))


def _units_file(run: Run, disk: Disk, path: Path) -> UnitsFile:
    try:
        data = disk.content(path)
    except (OSError, ValueError) as error:
        raise DocumentError(f"cannot read: {getattr(error, 'strerror', error)}") from None
    return decode(loads(data), run.draft.registry)


def _with_ports(run: Run, model: Model, files: list[UnitsFile]) -> Model:
    inputs, outputs = (
        tuple(pair for file in files for pair in file.ports(it, run.draft.registry).items())
        for it in ("inputs", "outputs")
    )
    return attrs.evolve(model, inputs=model.inputs + inputs, outputs=model.outputs + outputs)


def _faulty(run: Run, error: SourceError, site: At) -> Model:
    """A run that only works out state reports nothing, so each use of the model raises again."""
    if not run.is_scratch:
        raise error
    return Model(site, error=error)


def unbundled(run: Run, saved: Value, site: At) -> Value:
    """Return the model in a dict such as `{"model": model, "columns": names}`, or else itself."""
    content = run.heap.content(saved, site)
    entries = content.items if isinstance(content, Columns) else {}
    return next((entries[it] for it in BUNDLED if it in entries), saved)


def part_of_model(run: Run, model: Value, name: str, site: At) -> Value | None:
    """Return an attribute of a model, if it has a rule."""
    models = models_in(run, model, site)
    if name == "best_estimator_":
        return model
    contract = None if models[1:] else models[0].contract
    if name == "feature_names_in_" and contract and contract.features.form in _WITH_ALL_NAMES:
        return sequence(map(Text, contract.features.names))
    return None
