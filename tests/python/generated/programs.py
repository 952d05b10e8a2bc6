"""Generates programs whose units are right, each with the slips that could be made in it.

A program's `entry` adds up the results of a few episodes. An episode is a rule of one of the
`FAMILIES`: it sets up some state, changes it, and leaves a value of the program's unit in `$y`.
"""

import re
import textwrap

import attrs
from hypothesis import strategies as st

from tests.python.generated.grammar import Expander, render

FAMILIES = ["writes", "repairs", "exits", "copies", "captures", "calls", "globals"]
# An episode inside another must not leave the function while the outer one is half done.
INNER_FAMILIES = [family for family in FAMILIES if family != "exits"]
MOST_EPISODES = 4


@attrs.frozen
class Unit:
    text: str
    alias: str
    parameter: str
    formula: str


UNITS = [
    Unit("m", "M", "d", "⟦v * t|«k * 1000→k»⟧"),
    Unit("s", "S", "t", "d / v"),
    Unit("m/s", "Mps", "v", "d / t"),
    Unit("km", "Km", "k", "«d / 1000→d»"),
]
PARAMETERS = {
    name: annotation
    for unit in UNITS
    for name, annotation in [
        (unit.parameter, unit.alias),
        (f"{unit.parameter}s", f"{unit.alias}Array"),
        (f"{unit.parameter}_list", f"list[{unit.alias}]"),
    ]
} | {"p": "bool", "q": "bool", "n": "int"}
# Each line of the header is written only if the program uses the name.
HEADER = {
    "contextlib": "import contextlib",
    "copy": "import copy",
    "functools": "import functools",
    "dataclass": "from dataclasses import dataclass, field, replace",
    "": "from typing import Annotated\nimport numpy as np",
} | {
    alias: f'{alias} = Annotated[{base}, "{unit.text}"]'
    for unit in UNITS
    for alias, base in [(unit.alias, "float"), (f"{unit.alias}Array", "np.ndarray")]
}


def free_names(body):
    """Return the parameters that a body needs, with their annotations."""
    words = set(re.findall(r'(?<![\w."])\w+', body))
    shapes = {word: word.title() for word in sorted(words) if re.fullmatch(r"shape\d+", word)}
    return {name: it for name, it in PARAMETERS.items() if name in words} | shapes


def function(name, body, result=None):
    """Return a definition, which is annotated if it is given the alias of its result."""
    names = free_names(body)
    if result:
        head = f"({', '.join(f'{name}: {it}' for name, it in names.items())}) -> {result}"
    else:
        head = f"({', '.join(names)})"
    return f"def {name}{head}:\n{textwrap.indent(body, '    ')}"


class Writer(Expander):
    def __init__(self, pick):
        super().__init__(pick)
        self.unit = pick(UNITS)
        self.episodes = 0

    def macros(self, earlier=()):
        unit = self.unit
        other = self.pick([it for it in UNITS if it is not unit])
        return {
            "U": unit.alias,
            "Us": f"{unit.alias}Array",
            "x": f"⟦{'|'.join([unit.parameter, *earlier])}⟧" if earlier else unit.parameter,
            "xs": f"{unit.parameter}s",
            "x_list": f"{unit.parameter}_list",
            "formula": unit.formula,
            "W": other.alias,
            "wrong": other.parameter,
            "wrongs": f"{other.parameter}s",
            "inner": self.inner,
        }

    def episode(self, family, earlier=()):
        """Return statements, which may call a helper that holds them, and their result's name."""
        self.episodes += 1
        name = f"y{next(self.numbers)}"
        if self.pick(range(5)) < 4:
            return self.expand(family, self.macros(earlier) | {"y": name}), name
        return f"{name} = {self.helper(family)}", name

    def helper(self, family):
        name = f"helper{next(self.numbers)}"
        body = self.expand(family, self.macros() | {"y": "y"}) + "\nreturn y"
        self.module.append(function(name, body, self.pick([None, self.unit.alias])))
        return f"{name}({', '.join(free_names(body))})"

    def inner(self):
        self.episodes += 1
        if self.episodes > MOST_EPISODES:
            return self.unit.parameter
        return self.helper(self.pick(INNER_FAMILIES))

    def program(self, family):
        others = [self.pick(FAMILIES) for _ in range(self.pick([0, 0, 0, 0, 1, 1, 2]))]
        lines, results = [], []
        for it in [family, *others]:
            statements, result = self.episode(it, results)
            lines.append(statements)
            results.append(result)
        total = f"({' + '.join(results)})" if others else results[0]
        lines.append(self.expand("ending", self.macros() | {"total": total}))
        result = self.unit.alias if lines[-1] == f"return {total}" else f"{self.unit.alias}Array"
        text = "\n".join([*self.module, function("entry", "\n".join(lines), result)])
        header = [line for name, line in HEADER.items() if re.search(rf"\b{name}\b", text)]
        return "\n".join([*header, text])


@st.composite
def programs(draw, families=FAMILIES, *, slips):
    """Draw the source of a right program, or of one with a single slip, which may be harmless."""

    def pick(items):
        return items[draw(st.integers(0, len(items) - 1))]

    writer = Writer(pick)
    text = writer.program(pick(families))
    slip = pick(range(text.count("«"))) if slips else None
    return render(text, slip)
