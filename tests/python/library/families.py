"""Reads `cases/*.txt`, where a family is some names and the forms in which each is called.

    sum nansum:
        f(x)
        f(a, axis=0)

`f` stands for each name. As in the table of rules, a bare name is tried in every array module and
as a method of its first argument, and `.name` only as a method. A form that a library refuses is
left out. A quick run tries a name that numpy has only there and in pandas.
The files for polars and xarray are tried in that library alone, and the other files are tried
there only in a thorough run. libraries.py lists the inputs.
`;` separates statements, and the last is the result.
`  |  ` separates forms on one line.
A form that starts with `!` may conflict though the library's result scales: the rule asks for more.
A file's line `needs torch` skips the file without that package.
"""

import ast
import functools
import itertools
import pkgutil
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.profiles import is_thorough
from tests.python.library.libraries import KINDS, MEASURED, NUMPY, PLAIN, Kind
from unitsentinel.frontends.python.library.traits import ARRAY_MODULES
from unitsentinel.frontends.python.modules.shipped import stub_files

_FAMILY = re.compile(r"^(\S[^:]*):\n((?:    .*\n)+)", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    name: str
    code: str
    """Statements that leave the result in `r`."""
    kind: Kind
    is_strict: bool

    @functools.cached_property
    def _names(self):
        return {it.id for it in ast.walk(ast.parse(self.code)) if isinstance(it, ast.Name)}

    @property
    def inputs(self):
        return [it for it in MEASURED | PLAIN if it in self._names]

    @functools.cached_property
    def modules(self):
        """The modules that it names, with their packages."""
        parts = [it.split(".") for it in re.findall(r"(?<![\w.])\w\w+(?:\.\w+)+", self.code)]
        dotted = {".".join(it[:end]) for it in parts for end in range(1, len(it))}
        return sorted(it for it in dotted | {self.kind.package} if hasattr(found(it), "__spec__"))

    def __str__(self):
        return f"{self.code} [{self.kind.package}]"


@dataclass(frozen=True)
class Family:
    file: str
    needs: tuple[str, ...]
    names: tuple[str, ...]
    forms: tuple[str, ...]

    def cases(self):
        cases = {}
        for name, form in itertools.product(self.names, self.forms):
            for callee, kind in _callees(name, KINDS.get(self.file)):
                if code := _written(form.lstrip("! "), callee):
                    case = Case(name, code, kind, form.startswith("!"))
                    has_array = any(np.ndim((MEASURED | PLAIN)[it]) for it in case.inputs)
                    cases.setdefault((name, code, has_array and kind), case)
        return list(cases.values())


@functools.cache
def found(dotted):
    try:
        return pkgutil.resolve_name(dotted)
    except (ImportError, AttributeError, ValueError):
        return None


def _callees(name, own):
    if own and own.has_own_rules:
        return [(name, own)]
    kinds = (it for it in KINDS.values() if is_thorough() or not it.has_own_rules)
    # polars gives the unique rows in another order each time.
    kinds = (it for it in kinds if (it.package, name) != ("polars", "unique"))
    methods = [(f".{name.lstrip('.')}", it) for it in kinds if it.is_installed]
    if name.startswith("."):
        return methods
    homes = [name] if "." in name else [f"{it}.{name}" for it in sorted(ARRAY_MODULES)]
    if "." not in name and not is_thorough() and callable(found(f"numpy.{name}")):
        homes, methods = [f"numpy.{name}"], methods[1:2]
    functions = [(it, KINDS.get(it.partition(".")[0], NUMPY)) for it in homes if found(it)]
    return functions if "." in name else functions + methods


def _written(form, callee):
    tree = ast.parse(form)
    for node in ast.walk(tree):
        if callee[0] == "." and isinstance(node, ast.Call) and getattr(node.func, "id", "") == "f":
            if not node.args or isinstance(node.args[0], ast.Constant):
                return None
            node.func = ast.Attribute(node.args.pop(0), callee[1:])
    *steps, last = map(ast.unparse, tree.body)
    text = "; ".join([*steps, f"r = {last}"])
    return re.sub(r"(?<![\w.'])f\b(?!=)", callee.removeprefix("builtins."), text)


def stubbed(module):
    """Return the dotted names of the functions in a shipped stub."""
    body = ast.parse(stub_files()[module].read_text(encoding="utf-8")).body
    return [f"{module}.{it.name}" for it in body if isinstance(it, ast.FunctionDef)]


def _spread(name):
    return stubbed(name[:-2]) if name.endswith(".*") else [name]


def _read(path):
    text = re.sub(r"^ *#.*\n", "", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    needs = tuple(re.findall(r"^needs (\w+)$", text, re.MULTILINE))
    for names, forms in _FAMILY.findall(re.sub(r"^needs \w+$", "", text, flags=re.MULTILINE)):
        listed = tuple(it for line in forms.splitlines() for it in line.strip().split("  |  "))
        yield Family(
            path.stem, needs, tuple(it for name in names.split() for it in _spread(name)), listed
        )


FAMILIES = [it for path in sorted(Path(__file__).parent.glob("cases/*.txt")) for it in _read(path)]
