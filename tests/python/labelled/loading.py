"""Loads a labelled program so that its declared constants are what the run needs them to be."""

import ast
import builtins
import contextlib
import functools
import math
import types
from pathlib import Path

from tests.python.labelled.quantity import MATH, Quantity

FOLDER = Path(__file__).parent.parent / "programs"
# These are absent even where they are installed, so that runs are alike and never sleep.
ABSENT = {"elsewhere", "jax", "time", "torch"}


class Instrumenter(ast.NodeTransformer):
    """Passes each annotated value to `declare`, and lets `int` and `float` keep units."""

    def visit_AnnAssign(self, node):
        self.generic_visit(node)
        defaults = [it for it in getattr(node.value, "keywords", []) if it.arg == "default"]
        for holder in defaults or ([node] if node.value else []):
            is_literal = isinstance(holder.value, ast.Constant)
            arguments = [holder.value, node.annotation, ast.Constant(is_literal)]
            holder.value = ast.Call(ast.Name("_declare", ast.Load()), arguments, [])
        return node

    def visit_Call(self, node):
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in ("int", "float"):
            node.func.id = f"_{node.func.id}"
        return node


@functools.cache
def statements(stem):
    path = FOLDER / f"{stem}.py"
    tree = Instrumenter().visit(ast.parse(path.read_text(encoding="utf-8")))
    body = ast.fix_missing_locations(tree).body
    return [compile(ast.Module([it], []), str(path), "exec") for it in body]


@functools.cache
def load(stem, world):
    """Return a program as a module. A statement that needs an absent module is left out."""

    def import_(name, scope=None, local=None, names=(), level=0):
        if level:
            units = load("units", world)
            return units if name else types.SimpleNamespace(units=units)
        if name.partition(".")[0] in ABSENT:
            raise ImportError(name)
        return MATH if name == "math" else builtins.__import__(name, scope, local, names)

    module = types.ModuleType(__name__)
    vars(module).update(
        __builtins__=vars(builtins) | {"__import__": import_},
        _declare=world.declare,
        _int=lambda it: math.trunc(it) if isinstance(it, Quantity) else int(it),
        _float=lambda it: it if isinstance(it, Quantity) else float(it),
    )
    for statement in statements(stem):
        with contextlib.suppress(ImportError, NameError):
            exec(statement, vars(module))
    return module


def functions(stem, label):
    """Return the dotted names of a program's functions and methods that have the label."""

    def names(node, prefix):
        for child in node.body:
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                if child.name.startswith(f"{label}_"):
                    yield prefix + child.name
                yield from names(child, f"{prefix}{child.name}.")

    return list(names(ast.parse((FOLDER / f"{stem}.py").read_text(encoding="utf-8")), ""))
