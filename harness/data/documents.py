"""A units file or a policy, given as a path or as the mapping that the file would hold."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

from harness import jcs
from harness.errors import HarnessError, about
from unitsentinel.base.files import read_file_or_pipe

Document: TypeAlias = Path | dict[str, object]

_DEEPEST = 8


def copied(given: Mapping[str, object], depth: int = 0) -> dict[str, object]:
    """Return plain dicts with text for keys, which later changes to the original do not reach."""
    if depth > _DEEPEST:
        raise HarnessError(f"a mapping is nested more than {_DEEPEST} levels deep")
    return {
        str(key): copied(it, depth + 1) if isinstance(it, Mapping) else _listed(it)
        for key, it in given.items()
    }


def _listed(item: object) -> object:
    return list(item) if isinstance(item, list | tuple) else item


def read(document: Document, what: str, max_bytes: int) -> tuple[str, object]:
    """Return what a message calls the document, and its content."""
    if not isinstance(document, Path):
        return f"the {what}", document
    data = read_file_or_pipe(document, max_bytes, HarnessError)
    with about(document):
        return str(document), jcs.loads(data)
