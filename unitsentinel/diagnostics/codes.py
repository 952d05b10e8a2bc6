"""The registry of codes. `python -m docs.tools` writes `docs/codes.md` from it."""

from collections.abc import Callable
from typing import Literal, Self, TypeAlias

Level: TypeAlias = Literal[
    "conflict", "underconstrained", "unknown", "warning", "error", "assumption"
]
"""An `error` is bad input, such as a syntax error. An `assumption` is listed, and never fails."""


class Code(str):
    """A code is equal to its name, such as `"scale"`, and carries its own description."""

    level: Level
    summary: str
    explanation: str
    """An example of the cause, and then the cure."""

    def __new__(cls, name: str, level: Level, summary: str, explanation: str) -> Self:
        code = super().__new__(cls, name)
        code.level, code.summary, code.explanation = level, summary, " ".join(explanation.split())
        return code

    def __reduce__(self) -> tuple[Callable[..., "Code"], tuple[str, ...]]:
        return Code, (str(self), self.level, self.summary, self.explanation)


REGISTRY: dict[str, Code] = {}
"""Every code by its name, in the order of the manual."""


def _register(name: str, level: Level, summary: str, explanation: str) -> Code:
    REGISTRY[name] = Code(name, level, summary, explanation)
    return REGISTRY[name]


DIMENSION = _register(
    "dimension",
    "conflict",
    "Quantities of different dimensions meet",
    """`distance + time` adds metres to seconds, and no conversion can make them agree. Correct
    the formula. If a literal has a unit, declare that unit.""",
)
SCALE = _register(
    "scale",
    "conflict",
    "Quantities of one dimension meet in different units",
    """`metres + kilometres` lacks a factor of 1000. Convert one side, or correct the factor that
    was meant to convert it.""",
)
OFFSET = _register(
    "offset",
    "conflict",
    "A temperature counts from the wrong zero",
    """`celsius ** 4` and `celsius - kelvins` depend on where zero lies. Convert to kelvins
    first. Mark an empirical formula with `# unitsentinel: trust`.""",
)
KIND = _register(
    "kind",
    "conflict",
    "A temperature is confused with a difference of temperatures",
    """`inside + outside` has no meaning if both are readings in °C. Declare a change in
    temperature as `delta_degC` or `delta_K`.""",
)
CHANGED_IN_PLACE = _register(
    "changed-in-place",
    "conflict",
    "Shared state is left in another unit than it is declared",
    """`speeds /= 3.6` leaves the caller's array in m/s, while the caller still takes it for
    km/h. The same holds for a field or a global. Bind a new value instead, as in `speeds =
    speeds / 3.6`.""",
)
OVERRIDE = _register(
    "override",
    "conflict",
    "An override disagrees with the signature that it overrides",
    """If `Sensor.read` returns metres and `Lidar.read` returns millimetres, a caller of
    `Sensor.read` may get either. Declare the same units in both, and convert inside the
    override.""",
)
WRONG_CONSTANT = _register(
    "wrong-constant",
    "conflict",
    "A constant that is declared as a conversion has the wrong value",
    """`M_PER_FT: Annotated[float, "m/ft"] = 3.28084` holds the inverse of the conversion. Any
    other wrong value conflicts too if the name says that it converts, as `FT_TO_M` does. Correct
    the value, or name a real ratio for what it measures, as in `SLOPE_M_PER_KM`.""",
)
CONVERTED_TWICE = _register(
    "converted-twice",
    "conflict",
    "A value is converted, and is still taken to be in the unit that it had",
    """`v / 3.6` converts km/h to m/s, so it is wrong where `v` is in m/s already. So is `kelvins +
    273.15`. Remove the conversion, or correct the declared unit. If the number is meant as a pure
    factor, declare its unit as `"1"`.""",
)
MODEL_UNIT = _register(
    "model-unit",
    "conflict",
    "A model is given a column in another unit than it was trained on",
    """A model that was fitted to power in kW is given W. Convert the column; or if the new unit is
    meant, train the model again and record its contract.""",
)
MODEL_COLUMNS = _register(
    "model-columns",
    "conflict",
    "A model is given other columns than it was trained on",
    """A column is missing, added or out of order, or it lacks the logarithm that training took.
    Build the features as the training code does.""",
)
OPEN_UNIT = _register(
    "open-unit",
    "underconstrained",
    "Several units fit a value",
    """Nothing fixes the unit of `gain` in `return gain * speed` if the result has no unit
    either. Declare a unit for the value that the message names.""",
)
UNDECLARED_COEFFICIENT = _register(
    "undeclared-coefficient",
    "underconstrained",
    "An empirical formula has coefficients with no declared unit",
    """In `5.7 + 3.8 * wind` as W/(m²·K), the 3.8 has a unit that nothing states, so the formula can
    be neither proved nor refuted. Its callers are still held to its signature. Declare the units of
    the coefficients, or mark the formula with `# unitsentinel: trust`. A grid such as
    `t = np.linspace(0, 10)` gets this code too, where `speed * t` needs it to be a time.""",
)
UNSUPPORTED_OPERATION = _register(
    "unsupported-operation",
    "unknown",
    "An operation has no unit rule",
    """The unit of `smooth(x)` is not known if `smooth` has no rule and no source. Assign the
    result to a name with a unit, as in `y: Metres = smooth(x)`.""",
)
UNMODELLED_CALL = _register(
    "unmodelled-call",
    "unknown",
    "A quantity, or a callback with units, is passed to a call that has no rule",
    """`solver.run(step, height)` may need `height` in any unit, and may call `step` with any.
    Wrap the call in a function that declares its units, and mark that with `# unitsentinel:
    trust`.""",
)
UNDECLARED_STATE = _register(
    "undeclared-state",
    "unknown",
    "A field or global with no declared unit is changed in a way that is not followed",
    """After `trip.extra = distance`, the methods of `trip` cannot know the unit of `extra`. Declare
    the field, as in `extra: Metres`.""",
)
UNMODELLED_STATEMENT = _register(
    "unmodelled-statement",
    "unknown",
    "A statement has an effect on units that is not followed",
    """A statement such as `exec(text)` may bind any name to any value. Rewrite it with plain
    assignments, or move it out of the function.""",
)
MISSING_VALUE = _register(
    "missing-value",
    "unknown",
    "There is no value where a quantity is needed",
    """A function that is declared `-> Metres` returns `None`, or ends with no `return`. Return a
    quantity on every path, or declare the result as `Metres | None`.""",
)
RECURSION = _register(
    "recursion",
    "unknown",
    "A call is recursive or too deep to follow",
    """A function that calls itself cannot be followed into that call, nor can calls 40 deep.
    Declare the units of its parameters and its result, so that its signature is enough.""",
)
UNDECLARED_INDEX = _register(
    "undeclared-index",
    "unknown",
    "A table's index has no declared unit",
    """`df.index` is used as a number, and its unit is not known. Call `set_index` on a declared
    column, or declare the index among the columns, as in `{"index": "s"}`.""",
)
UNRESOLVED_ANNOTATION = _register(
    "unresolved-annotation",
    "unknown",
    "An annotation comes from a module that was not found",
    """`speed: Knots` may hold a unit, but the module that defines `Knots` could not be read. Add
    its folder to the setting `import-roots`.""",
)
NUMBER_RANGE = _register(
    "number-range",
    "unknown",
    "A literal is too large to work with",
    """`10.0 ** 400` is past the range of a float. Rescale the formula, or declare the number as
    a constant with a unit.""",
)
EXPONENT_RANGE = _register(
    "exponent-range",
    "unknown",
    "An inferred dimension has an exponent past the limits",
    """`length ** 65` has a dimension that no unit can hold. Divide by a reference value before
    raising to the power.""",
)
SCALE_RANGE = _register(
    "scale-range",
    "unknown",
    "An inferred scale is too long to write",
    """A high power of a scaled unit, such as `percent ** 100000`, has too many digits. Convert
    the value to a plain number before raising it.""",
)
CONVERSION_SEARCH = _register(
    "conversion-search",
    "unknown",
    "Too many literals could be the conversion",
    """A product of hundreds of literals has too many subsets to try. Declare the units of its
    constants, or of a value partway through it.""",
)
TOO_LARGE = _register(
    "too-large",
    "unknown",
    "A function or an annotation is too large",
    """A function that expands to more than 125,000 operations is not followed. Split it, and
    annotate the parts. An annotation with too many parts has this code too, as an `error`.""",
)
NESTING = _register(
    "nesting",
    "unknown",
    "Code is nested too deeply to follow",
    """A sum of thousands of terms is one deeply nested expression. Split it into statements. A
    file or an annotation that is too deep to read has this code too, as an `error`.""",
)
WORK_LIMIT = _register(
    "work-limit",
    "unknown",
    "The limit on work ran out",
    """A large graph may need more than the default of 50,000,000 steps, and each function
    gets only a share of them. Raise `--max-work`, or split the code and declare the units of its
    parts.""",
)
DEADLINE = _register(
    "deadline",
    "unknown",
    "The limit on time ran out",
    """A large graph on a slow machine may need more than the default of two minutes. Raise
    `--timeout-ms`.""",
)
RECHECK_FAILED = _register(
    "recheck-failed",
    "unknown",
    "The re-check rejected the solver's answer",
    """The solver gave units that do not fit, such as metres for `metres / seconds`. That is a
    bug in UnitSentinel: please report it, with the output of `unitsentinel export`.""",
)
NEEDLESS_CONVERSION = _register(
    "needless-conversion",
    "warning",
    "A literal looks like a conversion, but none is needed",
    """`x * 1000`, where `x` is in metres and stays so, is a sign of converting twice. Remove it,
    or declare the literal's unit if it is meant.""",
)
NEEDLESS_OFFSET = _register(
    "needless-offset",
    "warning",
    "A literal looks like a temperature offset, but none is needed",
    """`fahrenheit - 32` stays in °F. Remove the offset, or declare its unit if it is
    meant.""",
)
ROUNDED_CONVERSION = _register(
    "rounded-conversion",
    "warning",
    "A conversion is rounded",
    """`v * 0.2778` is within 0.1% of the conversion from km/h to m/s, and is read as that. Write
    the exact factor, as in `v / 3.6`.""",
)
SUBSTANCE_FACTOR = _register(
    "substance-factor",
    "warning",
    "A factor holds for one substance, which the code does not name",
    """`level / 18.016` converts mg/dL to mmol/L only for glucose. Name the substance in the
    function, a parameter or the constant, or declare the literal's unit.""",
)
SPARE_POWER_OF_TEN = _register(
    "spare-power-of-ten",
    "warning",
    "A factor of ten is left over beside a conversion",
    """In `v * 10 / 3.6`, only the 3.6 converts. Remove the 10, or declare it as `"1"` if it is
    meant.""",
)
ONE_WITH_A_UNIT = _register(
    "one-with-a-unit",
    "warning",
    "A literal 1 takes a unit from the value beside it",
    """In `1 - humidity`, with `humidity` in percent, the 1 is read as 1%. Divide the percentage
    by 100 first, or declare the literal's unit.""",
)
MISSING_STEP = _register(
    "missing-step",
    "warning",
    "Steps of one are used where the function has a step of its own",
    """`np.arange(100)` as seconds takes each step to be one second, and `level[hours]` takes each
    entry to be one hour. That is suspect if the function has a step, such as `dt`, which they leave
    out. The same goes for standard noise beside a spread that is never used.""",
)
NUMBER_IN_ANOTHER_UNIT = _register(
    "number-in-another-unit",
    "warning",
    "A literal has a size that belongs to another unit",
    """`90 - radians` and `celsius < 273.15` read the literal in the unit beside it. Convert the
    literal, or declare its unit if it is meant.""",
)
NUMBER_IN_TWO_UNITS = _register(
    "number-in-two-units",
    "warning",
    "One named number is read in two units of one dimension",
    """In `seconds > TIMEOUT or milliseconds > TIMEOUT`, the bare `TIMEOUT` stands for two
    different times. So it is if two functions read one undeclared global or field in different
    units. Declare its unit, and convert the value that is in the other.""",
)
NUMBER_WITH_AN_ODD_UNIT = _register(
    "number-with-an-odd-unit",
    "warning",
    "A literal takes a unit that nobody would write",
    """In `40 + speed * diameter * viscosity`, the 40 is read as m⁴/s², because the viscosity
    should have divided. Correct the formula, or declare the literal's unit if it is meant.""",
)
DEFAULT_WITH_A_UNIT = _register(
    "default-with-a-unit",
    "warning",
    "A parameter with a bare default takes whichever unit makes a formula fit",
    """With the parameter `g=9.81`, `speed / (2 * g)` fits metres only if `g` is in 1/s. Correct
    the formula, or declare the parameter's unit.""",
)
HIDDEN_CONVERSION = _register(
    "hidden-conversion",
    "warning",
    "A parameter with no declared unit absorbs a conversion",
    """`efficiency * volts * milliamps` fits watts only if `efficiency` holds a factor of 1000.
    Declare the parameter as `"1"` if it is a plain number.""",
)
COUNT_WITH_A_UNIT = _register(
    "count-with-a-unit",
    "warning",
    "A ratio is cut to a whole number while it holds a scale",
    """`seconds // milliseconds` is 1000 times smaller than the count of periods. Convert both
    sides to one unit first.""",
)
MIXED_UNITS = _register(
    "mixed-units",
    "warning",
    "A value that leaves the code mixes two units of one dimension",
    """`np.hstack([metres, kilometres])` is returned, stored, printed or saved, and its reader
    cannot tell the two apart. Convert one of them first.""",
)
LEFTOVER_SCALE = _register(
    "leftover-scale",
    "warning",
    "A value leaves the code, or meets a bare number, in a unit that does not cancel",
    """`metres / kilometres` is 1000 times the plain ratio, and `kph * seconds` is no usual length.
    Convert a factor first, or declare the unit if it is meant.""",
)
ANGULAR_RATE_AS_HERTZ = _register(
    "angular-rate-as-hertz",
    "warning",
    "An angular rate ends up as hertz",
    """As units, rad/s and Hz are equal, but Hz counts cycles, so `return omega` is 2π too large.
    Divide by 2π, or declare a count of turns as `1/min`.""",
)
HERTZ_AS_ANGULAR_RATE = _register(
    "hertz-as-angular-rate",
    "warning",
    "A frequency in hertz ends up as radians",
    """`sin(f * t)` lacks a factor of 2π if `f` is in Hz or comes from `fftfreq`. Multiply by
    2π, or declare `f` as `rad/s` if it is an angular rate.""",
)
BAD_DIRECTIVE = _register(
    "bad-directive",
    "warning",
    "A comment is addressed to UnitSentinel, and is not understood",
    """`# unitsentinel: trsut` is misspelt, and `# unitsentinel: ignore` names no code. Write `#
    unitsentinel: trust`, or `# unitsentinel: ignore[scale]` with the finding's own code.""",
)
UNITS_DISAGREE = _register(
    "units-disagree",
    "warning",
    "One value is given two units",
    """A parameter is annotated `km/h`, and its docstring, a comment or its name says `m/s`. The
    annotation is used. Correct the one that is wrong.""",
)
MISLEADING_NAME = _register(
    "misleading-name",
    "warning",
    "The code disagrees with the unit in a name",
    """`time.sleep(timeout_ms)` gives milliseconds to a function that takes seconds, if the name
    is right. Convert the value, or rename it.""",
)
UNUSED_DIRECTIVE = _register(
    "unused-directive",
    "warning",
    "A directive has no effect",
    """`# unitsentinel: ignore[scale]` is on a line with no such finding, and would hide a later
    one. Remove it, or move it to the end of the line that has the finding.""",
)
REGRESSION = _register(
    "regression",
    "unknown",
    "A verdict is worse than the baseline's",
    """A function that the baseline has as `verified` is now `unknown`, has lost its units, or
    takes or gives another unit where it declares none. Restore the proof, or run
    `unitsentinel baseline` to accept the change.""",
)
ABOUT_THE_CHECK = (BAD_DIRECTIVE, UNUSED_DIRECTIVE, REGRESSION)
"""These say nothing of the units in the code, and no comment silences them."""
SYNTAX = _register(
    "syntax",
    "error",
    "A file is not valid Python",
    """Python's own parser refuses the file, as it does `def f(:`. Correct the syntax, or add the
    file to the setting `exclude`.""",
)
UNREADABLE = _register(
    "unreadable",
    "error",
    "A file or folder cannot be read",
    """It is missing, protected or too large, a notebook that is not JSON, or a link to a folder
    that was not read. Correct the path or the file, name the link as a path to check, or add it
    to the setting `exclude`.""",
)
UNIT = _register(
    "unit",
    "error",
    "An annotation holds text that is no unit",
    """`Annotated[float, "kmph/"]` is malformed, and other spellings are unknown or ambiguous.
    Use the spelling that the message suggests, or define the unit under
    `[tool.unitsentinel.units]`.""",
)
ANNOTATION = _register(
    "annotation",
    "error",
    "An annotation does not give a value one unit",
    """`Metres | Seconds` gives one value two units, and a function that is named for checking
    may declare none. Give each value exactly one unit.""",
)
MODEL = _register(
    "model",
    "error",
    "A model or its units file cannot be used",
    """The units file names an input that the model lacks, for example, or the `onnx` package is
    not installed. Correct what the message names; `unitsentinel units` writes a file to fill
    in.""",
)
STALE_MODEL = _register(
    "stale-model",
    "error",
    "A model's file or its training code has changed since its contract was recorded",
    """The model was replaced, or a feature is now computed in another way. Train the model with
    the present code, and record it with `unitsentinel units MODEL --from train.py:FUNCTION`.""",
)
CONVERSION = _register(
    "conversion",
    "assumption",
    "A literal is read as a conversion",
    """In `kph / 3.6`, the 3.6 is taken to convert km/h to m/s. If it is a coefficient instead,
    declare its unit.""",
)
ASSUMED_UNIT = _register(
    "assumed-unit",
    "assumption",
    "A unit is taken on trust",
    """`typing.cast(Metres, x)` gives `x` a unit that nothing checks, and the 9.81 of `mass *
    9.81` is taken to be in m/s². Confirm it yourself, or annotate the code that computes the
    value.""",
)
FITTED = _register(
    "fitted",
    "assumption",
    "A model's constants are taken to be fitted",
    """The weights of a layer absorb the units of its inputs, so they hold only for inputs in
    those units. Declare a physical constant under `"constants"` in the units file.""",
)
