"""Whether a call only loads or selects xarray data, so that its `units` attributes are right.

A library's function is judged by its name, and one of the user's own by its source.
"""

import ast
import inspect
import linecache
import sys
import types
from collections.abc import Collection
from pathlib import Path

from unitsentinel.frontends.python.kernel.variables import Namespace
from unitsentinel.frontends.python.modules.environment import SITES

KEEPING_UNITS = frozenset(
    """
    assign_coords astype chunk coarsen compute copy drop_vars dropna groupby interp isel load max
    mean median min persist rename resample rolling sel sortby squeeze sum transpose weighted
    """.split()
)
"""After these methods of xarray, a `units` attribute is still right. It survives most others."""
_JOINING = frozenset("concat merge combine_by_coords combine_nested".split())
_READING = ("open", "load", "read", "from_", "DataArray", "Dataset")
_HARMLESS = frozenset(
    """
    append close glob items len list open_dataarray open_dataset open_zarr print range slice sorted
    str to_dask to_xarray
    """.split()
)
_FUNCTIONS = (ast.FunctionDef, ast.Lambda)


def only_loads(call: ast.Call, namespace: Namespace, stale: Collection[str]) -> bool:
    """`stale` are the variables whose attributes are in doubt already."""
    return _Reader(stale).only_loads(call, namespace)


class _Reader:
    def __init__(self, stale: Collection[str]) -> None:
        self._stale, self._seen = stale, set[types.CodeType]()

    def only_loads(self, node: ast.AST, namespace: Namespace) -> bool:
        parts = list(ast.iter_child_nodes(node))
        match node:
            case ast.BinOp() if _is_text(node):
                return True
            case ast.BinOp() | ast.AugAssign() | ast.Compare():
                return False
            case ast.UnaryOp(operand=operand):
                return isinstance(operand, ast.Constant)
            case ast.If(test=test) | ast.IfExp(test=test):
                parts.remove(test)
            case ast.Name(id=name) if name in self._stale:
                return False
            case ast.Call(func=ast.Attribute(value=ast.Name(id="self" | "cls"))):
                return False
            case ast.Name() | ast.Attribute() if own := _own_function(node, namespace):
                return self._function_only_loads(own)
            case ast.Call(func=callee) if not _own_function(callee, namespace):
                name = getattr(callee, "attr", getattr(callee, "id", ""))
                if _held(callee, namespace) is not None and name.startswith(_READING):
                    # It is given paths, options or raw numbers, and perhaps a function to apply.
                    given = (*node.args, *(it.value for it in node.keywords))
                    hooks = [it.value for it in node.keywords if it.arg == "preprocess"]
                    if not all(
                        isinstance(it, ast.Lambda) or _own_function(it, namespace) for it in hooks
                    ):
                        return False
                    is_wrapper = name in ("DataArray", "Dataset")
                    parts = [callee, *hooks, *(it for it in given if is_wrapper and _reads(it))]
                elif name not in KEEPING_UNITS | _JOINING | _HARMLESS:
                    return False
        return all(self.only_loads(it, namespace) for it in parts)

    def _function_only_loads(self, function: types.FunctionType) -> bool:
        code = function.__code__
        if code in self._seen:
            return True
        self._seen.add(code)
        try:
            tree = ast.parse("".join(linecache.getlines(code.co_filename)))
        except (SyntaxError, ValueError):
            return False
        found = [
            it
            for it in ast.walk(tree)
            if isinstance(it, _FUNCTIONS) and it.lineno == code.co_firstlineno
        ]
        return bool(found) and all(
            self.only_loads(part, function.__globals__)
            for it in found
            for part in (it.body if isinstance(it.body, list) else [it.body])
        )


def _is_text(node: ast.expr) -> bool:
    """Return whether it puts a path or a name together."""
    if isinstance(node, ast.BinOp):
        return _is_text(node.left) or _is_text(node.right)
    return isinstance(node, ast.JoinedStr) or (
        isinstance(node, ast.Constant) and isinstance(node.value, str)
    )


def _reads(node: ast.expr) -> bool:
    names = (getattr(it, "attr", getattr(it, "id", "")) for it in ast.walk(node))
    return any(it.startswith(_READING) for it in names)


def _own_function(node: ast.expr, namespace: Namespace) -> types.FunctionType | None:
    """Return the function that a dotted name means, unless it is of an installed package."""
    held = _held(node, namespace)
    if type(held) is staticmethod or type(held) is classmethod:
        held = held.__func__
    if type(held) is not types.FunctionType:
        held = inspect.getattr_static(held, "__wrapped__", None)
    if type(held) is not types.FunctionType:
        return None
    library = str(held.__module__).partition(".")[0]
    is_installed = library in sys.stdlib_module_names or library == "xarray"
    return (
        held
        if not is_installed and SITES.isdisjoint(Path(held.__code__.co_filename).parts)
        else None
    )


def _held(node: ast.expr, namespace: Namespace) -> object:
    if isinstance(node, ast.Attribute):
        return inspect.getattr_static(_held(node.value, namespace), node.attr, None)
    if isinstance(node, ast.Call):  # An object that is made on the spot has its class's methods.
        return _held(node.func, namespace)
    return namespace.get(node.id) if isinstance(node, ast.Name) else None
