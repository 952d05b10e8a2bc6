"""Why a value is unknown. Each reason has a code from the registry and a template.

In a template, `{text}` is the source text of the value, and `{subject}` is a name that it concerns.
"""

import enum

from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.codes import Code
from unitsentinel.diagnostics.messages import Template

_NO_RULE = codes.UNSUPPORTED_OPERATION
_STATE = codes.UNDECLARED_STATE
_ANNOTATION = codes.UNRESOLVED_ANNOTATION
_CALL = codes.UNMODELLED_CALL
_STATEMENT = codes.UNMODELLED_STATEMENT


class Reason(enum.Enum):
    NO_RULE = _NO_RULE, "there is no unit rule for `{text}`"
    NOT_A_NUMBER = _NO_RULE, "`{text}` is not known to be a number or an array"
    UNDEFINED = _NO_RULE, "`{text}` is not defined where the checker can see it"
    UNDECLARED = _NO_RULE, "`{text}` has no declared unit"
    UNDECLARED_COLUMN = (
        _NO_RULE,
        "no unit is declared for `{text}`; annotate the table, or use a heading like `x [km]`",
    )
    UNDECLARED_PART = _NO_RULE, "`{subject}` has no declared unit"
    SELF_DEFINED = _NO_RULE, "`{subject}` is defined in terms of itself"
    MIXED_KINDS = _NO_RULE, "the branches here give different kinds of value"
    UNKNOWN_ARGUMENTS = _NO_RULE, "the arguments of `{text}` are not all known"
    MISFIT_ARGUMENTS = _NO_RULE, "the arguments of `{text}` do not fit its signature"
    TRUSTED = _NO_RULE, "`{subject}` is trusted, and its result has no declared unit"
    DECORATED = (
        _NO_RULE,
        "`{subject}` has a decorator that is not followed, and its result has no declared unit",
    )
    OPEN_COLUMNS = _NO_RULE, "`{text}` may have columns with no declared unit"
    MISALIGNED_COLUMNS = _NO_RULE, "the columns in `{text}` do not line up"
    MIXED_COLUMNS = _NO_RULE, "`{text}` mixes columns in a way that is not followed"
    UNORDERED_COLUMNS = (
        _NO_RULE,
        "the order of the columns in `{text}` is not declared; select them by name",
    )
    ROWS_OR_COLUMNS = (
        _NO_RULE,
        "`{text}` may pick rows or columns; index every axis, as in `[1:, :]`",
    )
    ROW_OR_TABLE = (
        _NO_RULE,
        "`{text}` gives values if it is a row, and names if it is a table; select by name",
    )
    SOME_ENTRIES = _NO_RULE, "it is not known which entries `{text}` gives, and their units differ"
    HALF_TURNS = _CALL, "`{text}` multiplies its argument by pi; divide an angle by pi first"
    MIXED_KEY = _NO_RULE, "the keys of `{text}` are tuples whose quantities have several units"
    UNKNOWN_RANK = (
        _NO_RULE,
        "`{text}` depends on how many axes the stacked arrays have; "
        "stack with `axis=-1`, and index as in `[..., 1]`",
    )
    EQUIVALENCIES = _CALL, "`{text}` converts by equivalencies, which may take any dimension"
    MISSING_COLUMN = _NO_RULE, "`{text}` is not known to have a column {subject}"
    WRONG_LENGTH = _NO_RULE, "`{text}` is not known to have the {subject} entries that are declared"
    WHICH_LIBRARY = (
        _NO_RULE,
        "libraries differ on what `{text}` does; annotate its object with the array's type",
    )
    MAY_BE_OWN = _CALL, "`{text}` may use `{subject}`; annotate its object with a type"
    TOO_LARGE = _NO_RULE, "`{subject}` is too large to follow from code that needs no proof"
    UNKNOWN_HELD_UNIT = (
        _STATEMENT,
        "`{text}` depends on the unit that the quantity holds; convert it first, with `.to(...)`",
    )
    NUMBER_BESIDE_OBJECT = (
        _STATEMENT,
        "`{text}` mixes a quantity with a plain number that has a unit; attach that unit first",
    )
    UNMODELLED_CALL = _CALL, "`{text}` is given a quantity, and has no unit rule"
    UNMODELLED_CALLBACK = _CALL, "`{text}` is given a function with units, and has no unit rule"
    NO_CONTRACT = (
        _CALL,
        "the model in `{text}` has no contract; record one with "
        "`unitsentinel units {subject} --from train.py:FUNCTION`",
    )
    UNKNOWN_MODEL = (
        _CALL,
        "it is not known which model `{text}` uses; record its contract with "
        "`unitsentinel units MODEL --from train.py:FUNCTION`, and annotate it as in "
        '`Annotated[Any, "MODEL.units.json"]`',
    )
    AMBIGUOUS_MODEL = (
        _CALL,
        "`{text}` uses {subject}, which is in several folders; build its path from `__file__`",
    )
    SEVERAL_MODELS = _CALL, "`{text}` may use several models, and does not fit them all"
    NO_TARGET_UNIT = _CALL, "the model in `{text}` has no declared unit for this output"
    TRAINED_WITHOUT_UNIT = (
        _CALL,
        "the model has no declared unit for {subject}, but `{text}` has one",
    )
    TRAINED_BY_NAME = (
        _CALL,
        "`{text}` has no column names, and {subject} was trained with no known order of columns",
    )
    UNKNOWN_FEED = _CALL, "it is not known which input of the model each entry of `{text}` is for"
    NOT_CHANNELS = (
        _CALL,
        "`{text}` is not known to have its channels on the second axis; stack them with `axis=1`",
    )
    TRANSFORMED = _NO_RULE, "the columns that `{text}` makes have no known unit"
    UNMODELLED_STORE = _STATEMENT, "a quantity is stored in `{text}`, which is not followed"
    UNMODELLED_STATEMENT = _STATEMENT, "`{text}` is not followed"
    UNSTABLE_LOOP = _STATEMENT, "a value changes its form with each round of this loop"
    TOO_MANY_OBJECTS = _STATEMENT, "a value here may be any of too many different objects"
    MAY_BE_SHARED = (
        _STATEMENT,
        "`{text}` may change the unit of an array that is still in use; work on a copy",
    )
    UNREAD_KEY = (
        _STATEMENT,
        "the key of `{text}` is not known, so neither is the entry that it sets",
    )
    MAY_BE_VIEW = (
        _STATEMENT,
        "`{text}` may be a view of an array whose unit changes afterwards; take a copy",
    )
    MAY_SWALLOW = (
        _STATEMENT,
        "`{text}` may swallow an exception, and then a value is left in another unit",
    )
    HALF_CONVERTED = (
        _STATEMENT,
        "`{text}` reads a list while this loop changes its unit; build a new list",
    )
    VOUCHED_OTHERWISE = (
        _STATEMENT,
        "`{text}` is partly a quantity whose unit is not the one that `{subject}` declares",
    )
    UNIT_BY_BRANCH = (
        _STATEMENT,
        "a value at `{text}` may have another unit on each branch; declare its unit",
    )
    MIXED_ENTRIES = _STATEMENT, "the entries of `{subject}` are used in several units"
    MAY_BE_PLAIN = (
        _STATEMENT,
        "`{text}` is used as a plain number, which its type allows beside a quantity",
    )
    COUNTS_STEPS = _STATEMENT, "`{text}` counts an amount in steps of its unit"
    COUNTS_REVOLUTIONS = _STATEMENT, "`{text}` is a plain number only if it counts revolutions"
    BARE_TABLE = _STATEMENT, "`{text}` needs a unit for a value that is one of several bare numbers"
    POLYNOMIAL = _STATEMENT, "`{text}` evaluates a polynomial, whose coefficients differ in unit"
    GIVEN_OFFSET = _STATEMENT, "`{text}` converts by an offset that callers may change"
    DECORATOR_CONVERTS = (
        _STATEMENT,
        "`{text}` changes the unit of the result that `{subject}` declares",
    )
    UNDECIDED_MODE = (
        _STATEMENT,
        "`{text}` picks a unit by a value that is fixed here, and the check cannot tell which",
    )
    BY_ROUND = _STATEMENT, "a value in this loop may be meant to have another unit in a later round"
    GROWING = (
        _STATEMENT,
        "a value has another dimension in each round, and the rounds are not counted",
    )
    ZERO_GUARD = _STATEMENT, "`{text}` leaves some entries in their old unit, and they may be zero"
    UNLIKELY_PATH = (
        _STATEMENT,
        "the units disagree on a path that `{text}` seems to rule out",
    )
    PICKED_FACTOR = (
        _STATEMENT,
        "`{text}` converts by one of several numbers, and the check cannot tell which",
    )
    PICKED_ENTRY = (
        _STATEMENT,
        "`{text}` picks among different quantities, and the check cannot tell which",
    )
    INTERLEAVED = (
        _STATEMENT,
        "`{text}` takes entries of several units by position, and their order is not known",
    )
    TAGGED_ROWS = _STATEMENT, "`{text}` puts different quantities in one column"
    CHOSEN_TOGETHER = (
        _STATEMENT,
        "a value is chosen together with its conversion here, and the check has merged the choices",
    )
    SWEPT = (
        _STATEMENT,
        "`{text}` changes an entry's unit, and the check cannot tell whether it reaches them all",
    )
    TESTED_TAG = (
        _STATEMENT,
        "`{text}` tells apart entries of different units, which the check has merged",
    )
    MAY_BE_BLANK = (
        _STATEMENT,
        "a value is passed on unconverted, and `{text}` may show that it needs no unit",
    )
    TESTED_AGAIN = (
        _STATEMENT,
        "`{text}` leaves a value in either of two units, and a later test may tell which",
    )
    REFILLED = (
        _STATEMENT,
        "`{text}` adds entries in another unit, and the old ones may all have been taken out",
    )
    BY_PHASE = _STATEMENT, "a value in this loop may be meant to have another unit in each phase"
    NAMED_FIELDS = _STATEMENT, "`{text}` gives the fields of an array different units"
    EITHER_OBJECT = (
        _STATEMENT,
        "`{text}` changes a unit in one of several objects, and the check cannot tell which",
    )
    PART_CONVERTED = (
        _STATEMENT,
        "`{text}` converts some entries, and the check cannot tell whether the others matter",
    )
    STOPS_ANYWHERE = (
        _STATEMENT,
        "`{text}` changes a unit between its yields, and may stop at any of them",
    )
    NO_VALUE = (
        _STATEMENT,
        "an operand of `{text}` is None or unset, as far as the check can see",
    )
    HELPER_CONFLICTS = _STATEMENT, "it relies on `{subject}`, which has a conflict of its own"
    ANY_FIELD = _STATEMENT, "`{text}` may reach any field of the object; name the field"
    MAY_BE_ATTRIBUTE = _STATEMENT, "`{text}` is used as a quantity; declare what it belongs to"
    REUSED_ENTRY = (
        _STATEMENT,
        "`{text}` is read in one unit and stored in another; declare the container's units",
    )
    MAY_STOP_EARLY = _STATEMENT, "`{text}` changes units, and may not be consumed to its end"
    RUNS_LATER = _STATEMENT, "`{text}` changes a value in place, and is not awaited here"
    RUNS_ANY_TIME = (
        _STATEMENT,
        "`{text}` may run before or after a change of unit in a value that it shares",
    )
    NEVER_AWAITED = _STATEMENT, "`{text}` is never awaited, so it does not run"
    CHANGED_BEFORE_AWAIT = (
        _STATEMENT,
        "an argument of `{text}` is changed in place before the call is awaited",
    )
    ONLY_IN_SUBCLASS = _STATEMENT, "`{text}` may call a `{subject}` that only a subclass has"
    UNFOLLOWED_FEATURE = (
        _CALL,
        "the class of `{text}` uses `{subject}`, which is not followed",
    )
    MIXED_OVERLOADS = _STATEMENT, "the overloads of `{subject}` differ in their units"
    REPLACED_METHOD = _STATEMENT, "`{subject}` may be replaced, as it is assigned to in its module"
    UNFOLLOWED_FIELD = (
        _STATE,
        "`{subject}` has no declared unit, and `{text}` may set it; declare its unit",
    )
    UNDECLARED_PAYLOAD = (
        _STATEMENT,
        "what a `{subject}` carries is not followed; declare the units in its `__init__`",
    )
    SCALED_BLINDLY = (
        _STATE,
        "`{text}` may change the unit of `{subject}`; annotate the object that it belongs to",
    )
    UNDECLARED_FIELD = (
        _STATE,
        "`{subject}` is given a quantity that a method takes in another unit; declare its unit",
    )
    SHARED_RESULTS = (
        _STATE,
        "`{text}` keeps the results of `{subject}` in shared state that has no declared unit",
    )
    OVERRIDDEN_ELSEWHERE = (
        _STATE,
        "`{subject}` does not declare its units, and a class in another module overrides it",
    )
    UPSET_UNFOLLOWED = (
        _STATE,
        "this code is too long to follow, and may change `{subject}`, which has no declared unit",
    )
    UPSET_STATE = (
        _STATE,
        "`{subject}` has no declared unit, and other code changes it at `{text}`; declare its unit",
    )
    SET_BY_MAGIC = _STATE, "`{subject}` may have been set by a magic, which is not followed"
    SET_BY_UNREAD_CELL = _STATE, "`{subject}` may have been set by a cell that cannot be read"
    SET_BY_FAILED_CELL = _STATE, "`{subject}` may have been set by a statement that did not finish"
    SET_ELSEWHERE = _STATE, "`{subject}` was set by code that is in no cell"
    UNSET_FIELD = (
        _STATE,
        "the check cannot tell what `{subject}` holds; annotate the field with its unit or type",
    )
    CHANGING_STATE = _STATE, "`{subject}` has no declared unit, and no single value here"
    UNDECLARED_ARGUMENT = _STATE, "`{text}` has no declared unit, and is stored for later calls"
    UNDECLARED_STORAGE = (
        _STATE,
        "`{text}` leaves a quantity in shared state that has no declared unit",
    )
    NO_RESULT = codes.MISSING_VALUE, "`{subject}` is declared to return a quantity, and never does"
    RECURSION = (
        codes.RECURSION,
        "`{subject}` calls itself; declare the units of its parameters and its result",
    )
    TOO_DEEP = (
        codes.RECURSION,
        "`{subject}` is too many calls deep; declare the units of its parameters and its result",
    )
    UNDECLARED_INDEX = (
        codes.UNDECLARED_INDEX,
        "the index in `{text}` has no declared unit; use `set_index`, or declare it among "
        'a table\'s columns, as in `{{"index": "s"}}`',
    )
    UNDECLARED_LABELS = (
        codes.UNDECLARED_INDEX,
        "a column of `{text}` is picked by a quantity, and the labels have no known unit",
    )
    UNDECLARED_COORDINATE = (
        codes.UNDECLARED_INDEX,
        "`{text}` uses `{subject}`, which has no declared unit; coordinates are declared in a "
        'dict after the unit, as in `"K", {{"depth": "m"}}`',
    )
    UNNAMED_DIMENSION = (
        codes.UNDECLARED_INDEX,
        "it is not known which coordinate `{text}` uses; name it, as in `sel(depth=d)`",
    )
    MAY_BE_COORDINATE = (
        codes.UNDECLARED_INDEX,
        "`{text}` depends on whether `{subject}` is a coordinate; select the variable first, or "
        'declare the coordinates in a second dict, as in `{{"t": "K"}}, {{"depth": "m"}}`',
    )
    LARGE_NUMBER = codes.NUMBER_RANGE, "`{text}` is too large to work out"
    MISSING_MODULE = (
        _ANNOTATION,
        "`{text}` may hold a unit, but `{subject}` was not found; "
        "if it is yours, add its folder to `import-roots`",
    )
    TYPE_COMMENT = (
        _ANNOTATION,
        "`{subject}` has a unit in a `# type:` comment, which is not read; make it an annotation",
    )
    UNION_OF_RECORDS = (
        _ANNOTATION,
        "the members of `{text}` declare different entries, and the check cannot tell them apart",
    )
    UNREAD_ANNOTATION = (
        _ANNOTATION,
        '`{text}` may hold a unit, but cannot be read; write one as in `Annotated[float, "km/h"]`',
    )

    def __init__(self, code: Code, template: str) -> None:
        self.code, self.template = code, Template(template)
