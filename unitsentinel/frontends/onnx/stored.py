"""The bytes of a model that was read. They are hashed only if a certificate asks for it."""

import os
from pathlib import Path

import attrs

from unitsentinel.base.errors import FileError
from unitsentinel.base.files import file_sha256
from unitsentinel.frontends.onnx.files import ModelFile, read_model

Stamp = tuple[int, int, int] | None


@attrs.frozen
class Stored:
    _file: ModelFile | Path
    _written: Path | None
    """Its path as it was given, which messages show."""
    _data: dict[str, Path]
    _stamps: dict[Path, Stamp]

    @classmethod
    def read(cls, source: object) -> tuple["Stored", ModelFile]:
        paths = [Path(source).absolute()] if isinstance(source, str | os.PathLike) else []
        stamps = {it: _stamp(it) for it in paths}
        file = read_model(source)
        data = file.data_files()
        stamps |= {it: _stamp(it) for it in data.values()}
        return cls(paths[0] if paths else file, file.path, data, stamps), file

    def source(self) -> object:
        """Return a path or a proto from which the same model can be read again."""
        self._require_unchanged()
        if isinstance(self._file, ModelFile):
            return self._file.proto
        is_same = self._written and self._written.absolute() == self._file
        return self._written if is_same else self._file

    def digests(self) -> dict[str, object]:
        digest = _digest(self._file) if isinstance(self._file, Path) else self._file.sha256()
        external = [{"location": name, "sha256": _digest(it)} for name, it in self._data.items()]
        self._require_unchanged()
        return {"sha256": digest, "external_data": external}

    def _require_unchanged(self) -> None:
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise FileError(f"{path}: has changed since it was read; verify the model again")


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _digest(path: Path) -> str:
    if not os.path.isfile(path):  # noqa: PTH113, as Path raises on long names
        raise FileError(f"{path}: a part of the model is missing, or is no regular file")
    return file_sha256(path)
