"""The files that a run saves, and those that it must leave alone."""

import json
from collections.abc import Iterator
from pathlib import Path

import attrs

from harness import artifacts, folders
from harness.config import Config
from harness.errors import HarnessError
from harness.formats import golden
from harness.results import Result, record_of
from harness.stages import verify
from unitsentinel.base.files import prepare_to_write, replace_files


def golden_path(output: Path) -> Path:
    return Path(f"{output}.golden")


class Outputs:
    """Making one finds out, before a long run, that a file cannot be written."""

    def __init__(self, config: Config) -> None:
        self._config = config
        roles = ("data", "test_data", "units", "model", "policy", "golden")
        inputs = {f"the {role.replace('_', ' ')}": getattr(config, role) for role in roles}
        taken = {path.resolve(): role for role, path in inputs.items() if isinstance(path, Path)}
        if config.golden and config.golden.is_dir():
            parts = map(config.golden.joinpath, artifacts.NAMES)
            taken |= {it.resolve(): "part of the golden" for it in parts}
        for path, role in self._paths():
            prepare_to_write(path, HarnessError)
            if path.resolve() in taken:
                raise HarnessError(f"{path}: cannot write: it is also {taken[path.resolve()]}")
            taken[path.resolve()] = role
        self._earlier: dict[str, bytes] = {}
        self._check_folder()

    def save(self, result: Result) -> Result:
        """Write the files, and return the result with a note of whether its artifacts are saved.

        A failed run's artifacts help to find the fault, but never replace those of a whole run.
        """
        config, folder = self._config, self._config.artifacts
        self._check_folder()
        is_spare = verify.NAME not in self._earlier and not result.shortfalls
        result = attrs.evolve(result, saved_in=folder if result or is_spare else None)
        files = {}
        if config.output:
            files[config.output] = json.dumps(result.to_dict(), indent=2).encode() + b"\n"
            if config.generate_golden and result.is_usable:
                files[golden_path(config.output)] = golden.encode(record_of(result))
        if config.html:
            files[config.html] = result.to_html().encode()

        def replace_artifacts() -> None:
            if result.saved_in:
                folders.replace(result.saved_in, result.artifacts, artifacts.NAMES)

        replace_files(files, HarnessError, replace_artifacts)
        return result

    def _paths(self) -> Iterator[tuple[Path, str]]:
        config = self._config
        if config.artifacts:
            yield from ((config.artifacts / name, "an artifact") for name in artifacts.NAMES)
        if config.output:
            yield config.output, "the report"
            if config.generate_golden:
                yield golden_path(config.output), "the new golden"
        if config.html:
            yield config.html, "the page"

    def _check_folder(self) -> None:
        """This is done again before saving, since a file may be edited during a long run."""
        folder = self._config.artifacts
        if folder and (files := artifacts.present_in(folder)) != self._earlier:
            artifacts.require_replaceable(folder, files)
            self._earlier = files
