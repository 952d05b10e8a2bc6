"""The templates of all messages and hints. Calling a template fills it in, as a `Message`."""

import functools
from collections.abc import Iterable, Mapping

import attrs

from unitsentinel.units.unit import Unit


@attrs.frozen
class Template:
    text: str

    def __call__(self, **arguments: object) -> "Message":
        return Message(self, arguments)


@attrs.frozen(eq=False)
class Message:
    """A template and its arguments, which may be messages too. `str` makes the sentence."""

    template: Template
    arguments: Mapping[str, object]

    @functools.cached_property
    def _sentence(self) -> str:
        return self.template.text.format_map(self.arguments)

    def mentions(self, argument: object) -> bool:
        """Return whether this is one of its arguments, or of those of a message inside it."""
        return any(
            given.mentions(argument) if isinstance(given, Message) else given == argument
            for given in self.arguments.values()
        )

    def __str__(self) -> str:
        return self._sentence

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and self._sentence == other._sentence

    def __hash__(self) -> int:
        return hash(self._sentence)


def unit_name(unit: Unit) -> str:
    """Return the unit as a sentence names it."""
    if "@" in unit.text:
        return f"on no named temperature scale ({unit.text})"
    return "a plain number" if unit.text == "1" else unit.text


def either(options: Iterable[Message | None]) -> Message | None:
    """Join the hints that are not None into one, as alternatives."""
    present = [option for option in options if option]
    if not present:
        return None
    return functools.reduce(lambda first, second: EITHER(first=first, second=second), present)


VERBATIM = Template("{text}")
"""For a sentence that was made elsewhere, such as that of an exception."""
BECAUSE = Template("{claim}: {reason}")
EITHER = Template("{first}; or {second}")
BOTH = Template("{first}; {second}")
THEN = Template("{first}, then {second}")

# Verdicts.
VERIFIED = Template("every value has exactly one unit that fits")
DECLARE_UNIT = Template("declare a unit for {names}")
UNDECLARED_COEFFICIENT = Template(
    "the formula looks empirical: its units agree only if {numbers} {have} a unit"
)
UNDECLARED_GRID = Template("the units agree only if the bare numbers in `{text}` have a unit")
DECLARE_GRID = Template(
    'declare their unit where they are made, as in `t: Annotated[np.ndarray, "s"] = ...`'
)
BARE_MAGNITUDE = Template(
    "the formula looks empirical: `{text}` holds only for the units that it was fitted in"
)
DECLARE_OR_TRUST = Template(
    "declare the units of its coefficients, or check it yourself and mark it "
    "`# unitsentinel: trust`"
)
ASSIGN_WITH_UNIT = Template(
    'assign it to a name with a unit, as in `y: Annotated[float, "m"] = ...`'
)
VOUCH_FOR_CALL = Template(
    "if its units are right, annotate its result, as in `done: bool = ...` or `_: None = ...`"
)
EXPONENT_RANGE = Template(
    "the dimension of {value} has an exponent with a numerator over {numerator} "
    "or a denominator over {denominator}"
)
SCALE_RANGE = Template("the scale of {value} is too long to write")

# Conflicts.
CANNOT = Template("cannot {action}")
CANNOT_GET = Template("cannot {action} and get {unit}")
WRONG_RESULT = Template("{subject} is declared {declared}, but {formula} is {computed}")
WRONG_CONDITION = Template("a condition must be a plain number, not {unit}")
LEFT_CHANGED = Template("{subject} is declared {declared}, but `{change}` leaves it in {computed}")
CONVERTED_IN_PLACE = Template(
    "{subject} is declared {declared}, but `{change}` converts it in place"
)
BIND_A_NEW_VALUE = Template("convert into a new variable, and leave {subject} as it is")
OVERRIDES = Template("{subject} is declared {declared}, but this override has {computed}")
COLUMN_OF = Template("{model} was trained with {column}")
TRAINED_IN = Template("{column} {way} {trained}, but is given {given}")
CONVERT_OR_TRAIN = Template("convert it to {unit}, or train the model again")
LACKS_COLUMNS = Template("`{text}` lacks {names}, which {model} takes")
EXTRA_COLUMNS = Template("`{text}` has {names}, which {model} was not trained with")
WRONG_ORDER = Template(
    "column {at} of `{text}` is `{given}`, but {model} was trained with `{wanted}` there"
)
WRONG_WIDTH = Template("{model} takes {wanted} {what}, but `{text}` has {given}")
WANTS_LOGARITHM = Template("{model} was trained with the `{log}` of {column}, which is not taken")
WANTS_NO_LOGARITHM = Template("{model} was trained with {column} itself, but is given its `{log}`")
WRONG_INVERSE = Template("the model predicts a `{log}`, which `{inverse}` undoes, and not `{text}`")
SAME_ORDER = Template("`{text}` is taken to have the columns of {model}, in their order")
MODEL_IS_DESCRIBED = Template("the model is taken to be the one that {units} describes")
MODEL_IS_ABSENT = Template("{model} is not here, so it is taken to fit its units file")
FITTED_POWER = Template("no unit fits {unit} to the power {exponent:.4g} here")
CONVERTS_FROM = Template("that converts from {unit}")
NEEDS_PLAIN = Template("it needs a plain number")
LEFTOVER = Template("whatever the units are, a factor of {ratio} is left over")
UNKNOWN_ZEROS = Template("the temperatures count from different zeros")
DIFFERENT_ZEROS = Template("they count from different zeros")
FALSE_ZERO = Template("{unit} does not count from absolute zero")
ABSOLUTE_SUM = Template("a sum of absolute temperatures has no meaning")
ABSOLUTE_SUBTRACTED = Template("an absolute temperature can only be subtracted from another")
MIXED_KINDS = Template("an absolute temperature and a difference cannot stand for each other")
WRONG_FACTOR = Template("the code {verb} by {written:.12g}, and the conversion {verb} by {needed}")
VARYING_FACTOR = Template("`{text}` is not applied exactly once on every path")
WRONG_OFFSET = Template("the code adds {written:.12g}, and the conversion adds {needed:.12g}")
INVERTED_CONSTANT = Template(
    "`{name}` is declared {unit}, but {value:.12g} is the inverse of that conversion"
)
WRONG_CONSTANT = Template(
    "`{name}` is named as a conversion, but {value:.12g} is not the conversion {unit}"
)
DECLARED_ON_LINE = Template("{unit}, {verb} on line {line}")

# The members of a core.
IS = Template("{subject} is {unit}")
IS_DECLARED = Template("{subject} is declared {unit}")
WHERE = Template("{subject}, where {operands}")

# Hints for conflicts.
CONVERT = Template("convert {subject} to {unit}")
CONVERT_BY = Template("convert {subject} to {unit}, which multiplies it by {factor}")
REDECLARE = Template("declare {subject} as {unit}")
REDECLARE_OR_CONVERT = Template("declare {subject} as {unit}, or {conversion}")
DECLARE_OR_CONVERT = Template(
    "if {literal} is in {unit}, give it that unit; otherwise {conversion}"
)
MATCH_ZERO = Template("convert {subject} to the unit of the other")
TO_KELVINS = Template("convert {subject} to K first")
AS_DIFFERENCE = Template("if {subject} is a change in temperature, make it {unit}")
WEIGHTED_MEAN = Template("for a weighted mean, write `a + w * (b - a)`")
TRUST = Template("if the formula is empirical, mark it `# unitsentinel: trust`")
DIVIDE_BY_REFERENCE = Template("divide it by a reference value first")
DECLARE_TIME_STEP = Template(
    "a sum of rates needs the time between its entries; declare it, as in `step = 1  # [h]`, "
    "and multiply by it"
)
DIVIDE_BY_STEP = Template(
    "divide it by the step from one entry to the next, or multiply it by their rate"
)
COUNT_TURNS = Template(
    "a revolution is 2*pi here; if {subject} only counts turns, declare it `{unit}`"
)
CHECK_ON_LINE = Template("check {literals}, on line {line}{cell}")
CHECK_IN_NODE = Template("check {literals}, in node `{node}`")
TO_GET = Template("to get {unit}, {recipe}")
SCALE = Template("{verb} {subject} by {size}")
SCALE_NEXT = Template("{verb} by {size}")
SHIFT = Template("{verb} {size:.12g} {preposition} {subject}")
SHIFT_NEXT = Template("{verb} {size:.12g}")
DECLARE_LITERAL = Template(
    "if {size} has a unit, declare it; here that would be `{declaration}`{unless}"
)
"""It also takes the literal's `site`, so that a model's wording can tell which constant it is."""
UNLESS = Template(", unless {rivals} has one")

# Warnings, each with its hint.
IF_MEANT = Template("if it is meant, declare its unit, as in `{declaration}`")
NEEDLESS_CONVERSION = Template(
    "{literals} {look} like a conversion, but none is needed: the value stays {unit}"
)
NEEDLESS_CONSTANT = Template(
    "`{literal}` looks like {name}, but is read as a plain number: the value stays in {unit}"
)
CONVERTS_AGAIN = Template("{literals} {convert} {before} to {after}, but {reason} in {unit}")
REMOVE_CONVERSION = Template("remove it, or correct the declared unit")
SUBSTANCE_FACTOR = Template("{claim}, but nothing here names that substance")
NAME_SUBSTANCE = Template("name the substance, as in the function's name or the constant's")
CONVERTED_TWICE = Template("check that it is not converted twice")
NEEDLESS_ANGLE_CALL = Template("`{call}` converts an angle that is in that unit already")
REMOVE_CALL = Template("remove the call")
NEEDLESS_OFFSET = Template(
    "{size} looks like a temperature offset, but none is needed: the value stays {unit}"
)
ROUNDED_FACTOR = Template("{size:.12g} is read as the conversion {exact}, rounded")
ROUNDED_OFFSET = Template("{size:.12g} is read as the offset {exact}, rounded")
WRITE = Template("write {exact}")
SPARE_POWER_OF_TEN = Template("a factor of {size:g} is left over beside a conversion")
ONE_WITH_A_UNIT = Template("this 1 is read as 1 {unit}, and not as a plain number")
LIKE_DEGREES = Template("{number:g} looks like degrees, but is read as radians")
TURN_IN_DEGREES = Template(
    "{number:g} makes an angle in degrees, but the result is used as radians"
)
WRITE_TURN = Template("write {radians} in its place")
DEGREES_AS_RADIANS = Template("`{call}` takes radians, and is given an angle that was made degrees")
TO_RADIANS = Template("convert the angle to radians, which multiplies it by pi/180")
LIKE_RADIANS = Template("{number:g} looks like radians, but is read as degrees")
LIKE_KELVINS = Template("{number:g} looks like kelvins, but is read as {unit}")
LIKE_CELSIUS = Template(
    "{number:g} looks like °C, but is read as {unit}, which is never below zero"
)
LIKE_RATIO = Template("{number:g} looks like a plain ratio, but is read as {number:g} {unit}")
LIKE_PERCENT = Template("100 looks like a percentage, but the value beside it is a plain share")
HIDDEN_BY_A_FACTOR = Template(
    "the factors with known units give {part}, so this is in {whole} only if another converts it"
)
CONVERT_OR_NAME_FACTOR = Template("convert it; or give that factor a variable with its own unit")
TURN_OF_RADIANS = Template("360 is a full turn in degrees, but it divides an angle in radians")
NUMBER_IN_TWO_UNITS = Template("`{name}` is read as {unit} here, and as {other} before")
DECLARE_ONE_UNIT = Template("declare the unit of `{name}`, and convert where the other is needed")
NUMBER_WITH_AN_ODD_UNIT = Template("{value} is read as {value} {unit}, which is an unlikely unit")
CHECK_FORMULA = Template("check the formula beside it")
DEFAULT_WITH_A_UNIT = Template(
    "`{name}` has no declared unit, and its default of {value} fits only as {unit}"
)
CHECK_OR_DECLARE = Template("check the formula; if that unit is meant, write `{declaration}`")
HIDDEN_CONVERSION = Template(
    "`{name}` has no declared unit, and fits only as {unit}, which hides a factor of {factor}"
)
DECLARE_PLAIN = Template('declare `{name}` as "1" if it is a plain number, or else as "{unit}"')
COUNT_WITH_A_UNIT = Template("this whole number is in {unit}, and is not a plain count")
CONVERT_RATIO = Template("convert both sides of the ratio to one unit first")
TALLY_WITH_A_UNIT = Template("this counts rounds or entries, and each is read as 1 {unit}")
MULTIPLY_BY_STEP = Template("multiply it by the step; or if that is the step, declare its unit")
SIZE_ONE_WITH_A_UNIT = Template(
    "these bare numbers are read in {unit} as they are, and are not scaled by `{step}`"
)
COUNTS_WHOLE_UNITS = Template("this counts steps of 1 {unit}, and not steps of `{step}`")
SCALE_BY_STEP = Template("work `{step}` into it; or if it is meant, declare the unit of the value")
RADIANS_AS_DEGREES = Template("this is worked out in radians, but is read as degrees")
CHECK_ANGLE = Template("convert it to degrees, or remove a conversion that takes it for degrees")
FRACTIONS_AS_PERCENT = Template("these numbers end at 1, but are read as percentages")
CHECK_SHARE = Template("multiply them by 100, or divide the percentage by 100")
MIXED_UNITS = Template("this mixes values in {unit} with values in {other}")
CONVERT_BEFORE_MIXING = Template("convert them to one unit first")
LEFTOVER_SCALE = Template("this is in {unit}, as the units of its factors do not cancel")
CONVERT_OR_DECLARE = Template('convert a factor first; or if this is meant, declare it "{unit}"')
ANGULAR_RATE_AS_HERTZ = Template("an angular rate in {rate} ends up as {unit}, which counts cycles")
DIVIDE_BY_TURN = Template("divide rad/s by 2*pi; or declare a count of turns as `1/min`, not `rpm`")
HERTZ_AS_ANGULAR_RATE = Template("a frequency in hertz counts cycles, and ends up here as radians")
MULTIPLY_BY_TURN = Template("multiply it by 2*pi; or if it is an angular rate, declare it `rad/s`")
CYCLES_AS_RADIANS = Template("`{call}` counts cycles, and ends up here as radians")
MULTIPLY_CYCLES = Template("multiply it by 2*pi")

# Assumptions.
TAKEN_TO_BE = Template("{subject} is taken to be {unit}")
THOUGH_COMPUTED = Template("{claim}, though it is computed as {unit}")
ACCEPTS_UNITS = Template("`{call}` has no rule; it is taken to accept these units")
TAKEN_AS_DEGREES = Template("the numbers in `{call}` are taken to be in degrees")
NO_KNOWN_UNIT = Template("`{text}` has no known unit")
IS_CAST = Template("it is cast")
CODE_SAYS_SO = Template("it is read from a file, and the code says so")
NOT_CHECKED = Template("not checked: {reason}")
DATA_SAYS_SO = Template("the data is labelled so")
FROM_A_CONFLICT = Template("it comes from the conflict at {place}")
CONVERSION_HAS_RUN = Template("its units agree only if the number at {place} converts nothing")
ANY_SUCH_UNIT = Template("or another unit of that dimension")
BARE_NUMBER = Template("a bare number")
TYPE_SAYS_SO = Template("its type says so")
DESCRIBED_IN = Template("{path} says so")
HAS_SIGNATURE = Template("`{name}` is taken at its signature")
TRUSTED_STATEMENT = Template("`{text}` is trusted, and is not checked")
GOING_BY_NAMES = Template("going by the names, {claim}")
SOURCES_DISAGREE = Template("the unit is taken as {used}, and not as {other}")
TOO_LARGE_TO_FOLLOW = Template("`{name}` is too large to follow from code that needs no proof")
IS_TRUSTED = Template("`{name}` is trusted")
BODY_NOT_CHECKED = Template("`{name}` is trusted, so its body is not checked")
HAS_DECORATOR = Template("`{name}` has a decorator that is not followed")
DOES_NOT_VERIFY = Template("`{name}` is taken at its signature, and does not itself verify")
CONVERTS = Template("{subject} converts {before} to {after}")
GIVES_DEGREES = Template("{subject} turns a share of a period into degrees")
CONVERTS_FOLDED = Template("{claim}, and {verb} it")
IS_CONSTANT = Template("`{literal}` is taken to be {name}, in {unit}")
HAS_CONSTANT = Template("`{literal}` is taken to come from {name}, and to be in {unit}")
FITTED_TO = Template("{subject} was fitted to {inputs}")

# Directives and the baseline.
NOT_UNDERSTOOD = Template("`{text}` is not understood")
WRITE_IGNORE = Template("write `# unitsentinel: ignore[code]`, with the finding's code")
WRITE_TRUST = Template("write `# unitsentinel: trust`")
CANNOT_BE_IGNORED = Template("`{code}` cannot be ignored")
DID_YOU_MEAN_CODE = Template("`{name}` is no code; did you mean `{code}`?")
FIND_THE_CODE = Template("name the finding's code, which ends its first line in the report")
IGNORES_NOTHING = Template("there is no `{code}` finding to ignore on this line")
MOVE_IGNORE = Template("remove it, or move it to the end of the line that has the finding")
TRUSTS_NOTHING = Template("there is no `def` or formula to trust here")
MOVE_TRUST = Template("move it to the end of a `def`, or of a statement that computes a value")
GOT_WORSE = Template("the verdict on `{name}` is {now}, and the baseline has {was}")
LOST_UNITS = Template("`{name}` is verified in the baseline, and now has no units to check")
UNIT_CHANGED = Template(
    "`{name}` of `{function}` now has the unit {now}, and the baseline has {was}"
)
ACCEPT_CHANGE = Template("if that is meant, run `unitsentinel baseline`")

# Models.
IN_NODE = Template("{claim}, in {node}")
FED_BY = Template("{claim}, fed by {sources}")
WRITE_UNITS_FILE = Template("`unitsentinel units {path}` writes a file to fill in")
COUNTS_AS_FITTED = Template(
    "the constants of {node} count as fitted, so its result is plain; "
    'if they have a unit, give it under "constants"'
)
FOLDED = Template("the exporter folds and merges constants. Register each as a buffer, and {how}")
IF_BUFFER = Template("{hint}. If it is a buffer, or a product of some, {folded}")
IF_MERGED = Template("if `{name}` stands for two equal constants, {folded}")
