"""Timeouts and timers, held to the signatures of the real functions. None of them is called."""

import ast
import inspect
import re

import pytest

import unitsentinel as us
from tests.python.library.waits import WAITS, real
from unitsentinel.frontends.python.modules.shipped import stub_files

FILLERS = {"block": "True", "blocking": "True"}


def parameters(function):
    """Return the names of the parameters, each with whether it goes by position and by keyword."""
    try:
        listed = inspect.signature(function).parameters.values()
    except ValueError:  # Some functions that are written in C have only a docstring.
        words = re.findall(r"(\w+)(?:=[^,)]*)?", re.search(r"\((.*?)\)", function.__doc__)[1])
        return [(it, True, "=" in function.__doc__.partition("\n")[0]) for it in words]
    return [
        (it.name, it.kind <= it.POSITIONAL_OR_KEYWORD, it.kind != it.POSITIONAL_ONLY)
        for it in listed
        if it.name != "self"
    ]


def calls(wait):
    """Yield each way in which the real function takes the time `t`."""
    listed = parameters(real(wait.name))
    names = [it[0] for it in listed]
    required = ", ".join([*wait.first, ""])
    if wait.passes_to:
        assert wait.parameter in inspect.getdoc(real(wait.passes_to))
        yield f"{required}{wait.parameter}=t{wait.last}"
        return
    at = names.index(wait.parameter)
    _, by_position, by_keyword = listed[at]
    if by_position:
        fillers = [FILLERS.get(it, "None") for it in names[len(wait.first) : at]]
        yield ", ".join([*wait.first, *fillers, "t"]) + wait.last
    if by_keyword:
        yield f"{required}{wait.parameter}=t{wait.last}"


@pytest.mark.parametrize("wait", WAITS, ids=lambda it: f"{it.name}-{it.parameter}")
def test_a_time_in_another_unit_is_a_conflict(wait, tmp_path):
    if real(wait.name) is None and wait.name.startswith(("select.", "signal.")):
        pytest.skip("this system does not have it")
    other = "ms" if wait.unit == "s" else "s"
    holder = wait.name.rpartition("().")[0]
    callee = f"it.{wait.name.rpartition('.')[2]}" if holder else wait.name
    made = [f"it: {holder}", None] if holder and not wait.maker else [None]
    lines = ["from typing import Annotated", f"import {wait.name.partition('.')[0]}"]
    expected = []
    for arguments in calls(wait):
        for formal in made:
            for unit in (wait.unit, other):
                lines.append(f"def f{len(lines)}(t: Annotated[float, {unit!r}], {formal or ''}):")
                if holder and not formal:
                    lines.append(f"    it = {wait.maker or holder + '()'}")
                lines.append(f"    {callee}({arguments})")
                expected.append("verified" if unit == wait.unit else "conflict")
    (path := tmp_path / "waits.py").write_text("\n".join(lines), encoding="utf-8")
    assert expected
    assert [str(it.status) for it in us.check(path, cache=False).results] == expected, lines


def test_the_one_timeout_in_milliseconds_is_documented_so():
    for wait in (it for it in WAITS if real(it.name)):
        text = inspect.getdoc(real(wait.name)) or ""
        assert ("milliseconds" in text) == (wait.unit == "ms"), wait.name


def test_every_time_that_a_stub_takes_is_tested():
    tested, missing = {(it.name, it.parameter) for it in WAITS}, []
    for module, path in stub_files().items():
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            is_class = isinstance(node, ast.ClassDef)
            for function in node.body if is_class else [node]:
                name = f"{module}.{node.name}" if hasattr(node, "name") else ""
                if is_class and getattr(function, "name", "__init__") != "__init__":
                    name += f"().{function.name}"
                formal = (it for it in ast.walk(function) if isinstance(it, ast.arg))
                times = [it.arg for it in formal if getattr(it.annotation, "id", "") == "Seconds"]
                missing += [(name, it) for it in times if (name, it) not in tested]
    assert missing == []
