"""Generated programs that convert by hand: one that verifies cleanly gives the right number.

Factors come from pint. The truth is the same formula in SI.
"""

import functools
import math
import os
import tempfile
from pathlib import Path

import attrs
import pint
from hypothesis import event, given, settings
from hypothesis import strategies as st

import unitsentinel as us

EXAMPLES = settings(max_examples=int(os.environ.get("SOUNDNESS_EXAMPLES", "100")))
PINT = pint.UnitRegistry()
UNITS = {
    "m": "m km cm mm ft inch mile yard nautical_mile",
    "s": "s ms minute hour day",
    "kg": "kg g lb ounce tonne",
    "m/s": "m/s km/hour mile/hour knot ft/s ft/minute",
    "m^2": "m^2 cm^2 km^2 ft^2 hectare",
    "m^3": "m^3 liter ft^3 gallon",
    "N": "N kN lbf",
    "Pa": "Pa hPa bar psi atm",
    "J": "J kJ kW*hour kcal",
    "W": "W kW hp",
    "rad": "rad degree",
}
FORMULAS = {
    "m": ["<m/s> * <s>", "<m^2> ** 0.5", "<m^3> / <m^2>", "<m> * math.sin(<rad>)", "<J> / <N>"],
    "s": ["<m> / <m/s>", "<J> / <W>"],
    "kg": ["<J> / <m/s> ** 2"],
    "m/s": ["<m> / <s>", "math.sqrt(<J> / <kg>)"],
    "m^2": ["<m> * <m>", "<m> ** 2"],
    "m^3": ["<m^2> * <m>", "<m> ** 3"],
    "N": ["<kg> * <m/s> / <s>", "<Pa> * <m^2>"],
    "Pa": ["<N> / <m^2>"],
    "J": ["0.5 * <kg> * <m/s> ** 2", "<W> * <s>", "<Pa> * <m^3>"],
    "W": ["<N> * <m/s>", "<J> / <s>"],
    "rad": ["math.atan(<m> / <m>)"],
}
ANY = ["<@> + <@>", "max(<@>, <@>)", "0.37 * <@>", "<@> / 7", "(<@> + <@>) / 2"]
SLIPS = {
    "dropped": lambda size: 1,
    "inverted": lambda size: 1 / size,
    "ten times": lambda size: size * 10,
    "a tenth": lambda size: size / 10,
    "a thousand times": lambda size: size * 1000,
}


@functools.cache
def factor(unit, target):
    return PINT.Quantity(1.0, unit).to(target).magnitude


@attrs.define
class Program:
    """In its lines, `{n}` stands for the nth conversion."""

    draw = attrs.field(repr=False)
    inputs = attrs.field(factory=list)
    lines = attrs.field(factory=list)
    conversions = attrs.field(factory=list)
    output = attrs.field(default=None)

    def pick(self, items):
        return self.draw(st.sampled_from(items))

    def converted(self, text, unit, target):
        if math.isclose(size := factor(unit, target), 1):
            return text
        self.conversions.append((size, self.pick("*/")))
        return self.maybe_named(f"({text}{{{len(self.conversions) - 1}}})")

    def maybe_named(self, text):
        if self.draw(st.booleans()):
            return text
        self.lines.append(f"y{len(self.lines)} = {text}")
        return f"y{len(self.lines) - 1}"

    def expression(self, si, depth):
        if not depth or not self.draw(st.integers(0, 3)):
            self.inputs.append((self.pick(UNITS[si].split()), si))
            return self.converted(f"x{len(self.inputs) - 1}", *self.inputs[-1])
        text, *rest = self.pick(FORMULAS[si] + ANY).replace("@", si).split("<")
        for part in rest:
            inner, _, after = part.partition(">")
            text += self.expression(inner, depth - 1) + after
        return self.maybe_named(f"({text})")

    def source(self, sizes):
        written = [
            "" if size == 1 else f" {sign} {size if sign == '*' else 1 / size!r}"
            for size, (_, sign) in zip(sizes, self.conversions, strict=True)
        ]
        units = [unit for unit, _ in self.inputs]
        return function(units, self.output[0], self.lines).format(*written)

    def error(self, source):
        """How far, relatively, its result is from the one in SI."""
        values = [0.3 + at / 7 for at in range(len(self.inputs))]
        given = [it / factor(*pair) for it, pair in zip(values, self.inputs, strict=True)]
        truth = run(self.source([1] * len(self.conversions)), values)
        return abs(run(source, given) * factor(*self.output) / truth - 1)


@st.composite
def programs(draw):
    program = Program(draw)
    si = program.pick(list(UNITS))
    text = program.expression(si, 3)
    program.output = (program.pick(UNITS[si].split()), si)
    text = program.converted(text, si, program.output[0])
    program.lines.append(f"return {text}")
    return program


def function(units, output, lines):
    parameters = ", ".join(f'x{at}: Annotated[float, "{it}"]' for at, it in enumerate(units))
    head = f'def f({parameters}) -> Annotated[float, "{output}"]:'
    return "import math\nfrom typing import Annotated\n" + "\n    ".join([head, *lines])


def run(source, values):
    scope = {}
    exec(source, scope)
    return scope["f"](*values)


def verdict(source):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.py")
        path.write_text(source, encoding="utf-8")
        result = us.verify(f"{path}:f")
    found = "warning" if result and result.warnings else result.status.value
    event(found)
    return found


@EXAMPLES
@given(programs())
def test_right_conversions_do_not_conflict(program):
    source = program.source([size for size, _ in program.conversions])
    assert program.error(source) < 1e-9
    assert verdict(source) != "conflict", source


@EXAMPLES
@given(programs().filter(lambda it: it.conversions), st.sampled_from(list(SLIPS)))
def test_a_slip_conflicts_or_warns(program, slip):
    sizes = [size for size, _ in program.conversions]
    at = program.pick(range(len(sizes)))
    sizes[at] = SLIPS[slip](sizes[at])
    source = program.source(sizes)
    assert verdict(source) != "verified", source


SCALES = ["degC", "degF", "kelvin", "degR"]
MOVES = ["+ 273.15", "- 273.15", "+ 32", "- 32", "+ 459.67", "- 459.67", "* 1.8", "* 5 / 9"]


@EXAMPLES
@given(
    st.sampled_from(SCALES), st.sampled_from(SCALES), st.lists(st.sampled_from(MOVES), max_size=4)
)
def test_clean_temperatures_are_right(unit, target, moves):
    source = function([unit], target, [*(f"x0 = x0 {it}" for it in moves), "return x0"])
    truth = PINT.Quantity(300.0, unit).to(target).magnitude
    is_right = math.isclose(run(source, [300.0]), truth)
    assert verdict(source) != "verified" or is_right, source
