"""The paths of inputs and outputs, by which the two sides of a comparison are paired."""

import ast
import contextlib
import re
from collections.abc import Sequence

import attrs

from unitsentinel.comparing.plan import Plan
from unitsentinel.frontends.python.computation.reader import RESULT
from unitsentinel.ir.expressions import Computation, Key, Path


def path_of(value_id: str) -> Path:
    """Return the path of an input or an output, such as `df['a']` or `request.speed`."""
    first, rest = re.split(r"(?=[\[.]|$)", value_id, maxsplit=1)
    keys: list[Key] = []
    with contextlib.suppress(SyntaxError, ValueError):
        node = ast.parse(f"_{rest}", mode="eval").body
        while isinstance(node, ast.Attribute | ast.Subscript):
            key = (
                node.attr if isinstance(node, ast.Attribute) else getattr(node.slice, "value", None)
            )
            keys.append(key if isinstance(key, str | int) else "...")
            node = node.value
        return first, *keys[::-1]
    return (value_id,)


def label(path: Path) -> str:
    first, *rest = path
    return f"{first}{''.join(f'[{it!r}]' for it in rest)}"


class Renaming:
    """Gives serving's inputs or outputs the paths of training's."""

    def __init__(self, plan: Plan, role: str) -> None:
        pairs = [*plan.renames.items()] + [
            (ours.value_id, theirs.value_id)
            for ours, theirs in plan.bindings
            if ours and theirs and ours.role == theirs.role == role
        ]
        self._paths: dict[Path, Path] = {}
        for ours, theirs in (map(path_of, it) for it in pairs):
            self._paths[theirs] = ours
            if ours[1:] == theirs[1:]:
                self._paths.setdefault(theirs[:1], ours[:1])
        self._taken = set(self._paths.values())

    def __call__(self, path: Path) -> Path:
        for size in range(len(path), 0, -1):
            if path[:size] in self._paths:
                renamed = self._paths[path[:size]] + path[size:]
                is_taken = size < len(path) and renamed in self._taken
                return ("serving", *path) if is_taken else renamed
        is_taken = any(path[:size] in self._taken for size in range(1, len(path) + 1))
        return ("serving", *path) if is_taken else path


def by_position(sides: Sequence[Computation]) -> list[Computation]:
    """Number the columns of a table, if the other side gives its model an array."""
    if not any((*RESULT, 0) in it.outputs for it in sides):
        return list(sides)
    numbered = []
    for side in sides:
        keys = side.orders[RESULT][0] if RESULT in side.orders and not side.others else ()
        moved = {(*RESULT, key): (*RESULT, at) for at, key in enumerate(keys)}
        outputs = {moved.get(path, path): it for path, it in side.outputs.items()}
        numbered.append(attrs.evolve(side, outputs=outputs))
    return numbered
