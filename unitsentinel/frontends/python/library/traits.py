"""What library functions do besides computing units: what they count, copy and change."""

from unitsentinel.frontends.python.domain.values import NONE, Columns, Value, integer, is_inferred
from unitsentinel.frontends.python.library import (
    angles,
    arrays,
    comparisons,
    elementwise,
    reshaping,
    selection,
    stacking,
    times,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.numeric_rules import RULES
from unitsentinel.ir.quantity_objects import SELF_CONVERTING
from unitsentinel.ir.values import Number, Op


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARRAY_MODULES = _names("""
    math cmath statistics numpy numpy.linalg numpy.ma jax.numpy jax.numpy.linalg jax.nn
    torch torch.linalg torch.special torch.nn.functional scipy.special scipy.linalg scipy.integrate
    pandas mpmath numpy.fft jax.numpy.fft torch.fft scipy.fft
""")
"""The modules whose functions follow the rule of their bare name."""
ARRAY_LIBRARIES = ("numpy", "torch", "pandas", "jax")

COUNTING_KEYWORDS = _names("""
    size num steps shape newshape shift shifts repeats reps pad_width k n periods min_periods maxlen
    limit window span halflife com kernel_size
""")
NAMING = _names("""
    .assign .agg .aggregate .pipe .update builtins.dict types.SimpleNamespace dataclasses.replace
    attrs.evolve functools.partial collections.OrderedDict .submit asyncio.to_thread operator.call
    concurrent.futures.Executor().submit
""")
"""The functions whose keywords are the user's own names."""

_COUNT_ROWS = [
    (slice(0, 1), "zeros ones empty full eye identity hanning hamming fftfreq rfftfreq"),
    (slice(0, None), "rand randn torch.zeros torch.ones standard_normal numpy.random.random"),
    (
        slice(1, 2),
        """
        repeat repeat_interleave tile roll pad diff take topk fft ifft rfft irfft delete
        numpy.insert numpy.put numpy.add.at numpy.random.choice numpy.resize numpy.partition
        take_along_axis broadcast_to
        sliding_window_view avg_pool1d max_pool1d split array_split chunk .head .tail .sample .shift
        .rolling .ewm .pct_change .nlargest .nsmallest collections.deque
        """,
    ),
    (slice(1, None), "reshape itertools.islice"),
    (slice(2, 3), "linspace geomspace logspace numpy.random.normal numpy.random.uniform"),
]
COUNTS = {name: places for places, names in _COUNT_ROWS for name in names.split()}
"""The positional arguments that count entries. A method's object is its first."""


OF_SEVERAL = _names("""
    sum nansum cumsum mean nanmean average median std var min max ptp diff gradient trapezoid norm
    argmin argmax argsort sort unique percentile quantile polyfit
""")
"""The functions that make no sense of a single number."""

CHANGING_FIRST = _names("""
    fill put putmask copyto at place insert update shuffle sort fill_diagonal put_along_axis
    partition resize heappush insort
""")
_READING_PACKAGES = _names("""
    builtins cmath itertools jax json math numpy pandas pathlib re scipy statistics textwrap torch
""")


def only_reads(name: str, first: Value) -> bool:
    """Return whether a call leaves the lists and dicts that it is given as they are.

    `first` is the content of its first argument, which for a method is its object.
    """
    if name.startswith("."):
        return isinstance(first, Op | Number | Columns) and not is_inferred(first)
    return name.partition(".")[0] in _READING_PACKAGES


INSPECTING = ("inspect.signature", "inspect.getfullargspec", "typing.get_type_hints")
"""These read a function and never call it, so it need not be followed."""
NEVER_RETURNING = _names("sys.exit builtins.exit builtins.quit os._exit os.abort")
STOPPING_METHODS = dict.fromkeys(("error", "exit"), "argparse.ArgumentParser")
"""The class in which each of these methods never returns."""
RUNNING_TEXT = _names("builtins.exec builtins.eval builtins.locals builtins.globals")
"""These can read or change any variable."""
SPECIAL_METHODS = {
    f"builtins.{name}": f"__{name}__" for name in ("abs", "float", "int", "len", "round", "next")
}

OF_TIMES = (".timestamp", *times.TOTALS)
"""The methods with a rule for dates, which are otherwise followed no more than strings are."""
OF_ANY_OBJECT = _names("""
    .isna .isnull .notna .notnull .any .all .count .size .assign .startswith .endswith
""").union(times.TOTALS)
"""The methods whose result does not depend on the unit of their object."""
ONLY_OF_CONTAINERS = _names(
    ".append .appendleft .extend .get .pop .popleft .remove .reverse .clear"
)
"""A parameter that has one of these methods called on it is a list or a dict."""

_AGREED = _names("""
    .sum .mean .median .std .var .min .max .abs .round .copy .clone .astype .item .reshape .ravel
    .flatten .squeeze .cumsum .clip .any .all .argmax .argmin .tolist .to_list .to_numpy .dot
""")
UNAMBIGUOUS = _AGREED | _names(".append .appendleft .extend .pipe .submit .fillna .clamp")
"""The methods that may be given a quantity though the type of their object is not known."""
_OF_QUANTITIES = _names("""
    .ito .to_value .m_as .to_base_units .ito_base_units .decompose .to_compact .to_reduced_units
    .ito_reduced_units .to_root_units .ito_root_units
""")
_KEEPING_QUANTITIES = _names("""
    abs absolute fabs negative sign sqrt cbrt square power reciprocal add subtract multiply divide
    true_divide hypot dot matmul cross exp expm1 log log1p log2 log10 sin cos tan arcsin arccos
    arctan arctan2 sinh cosh tanh sum nansum cumsum mean nanmean average median nanmedian std nanstd
    var min max amin amax nanmin nanmax minimum maximum clip ptp diff gradient trapezoid trapz where
    isnan isfinite isinf any all argmin argmax nanargmin nanargmax argsort sort concatenate append
    stack hstack vstack reshape ravel squeeze transpose flip roll copy atleast_1d atleast_2d
    asanyarray broadcast_to linspace interp shape size ndim isscalar len real imag isclose allclose
""")
"""The functions of numpy and of Python that are known to keep the unit of a quantity object."""


def keeps_quantities(name: str) -> bool:
    home, _, bare = name.rpartition(".")
    if not home:
        return name not in (".item", ".tolist", ".to_list", ".to_numpy")
    is_general = home in ("numpy", "builtins") and bare in _KEEPING_QUANTITIES
    return is_general or name.startswith(("astropy.", "pint."))


def applies(method: str, library: str) -> bool:
    """Return whether a method's rule holds for the arrays of a library.

    The rules are written for numpy, torch, JAX and pandas. For the arrays of any other library,
    only the methods on which all agree have one. For an unknown library each rule decides.
    """
    if library in SELF_CONVERTING:
        return method in _AGREED or method in _OF_QUANTITIES or method == ".to"
    if method in _OF_QUANTITIES:
        return not library
    return not library or library in ARRAY_LIBRARIES or method in _AGREED


GIVING_NUMBERS = (
    "builtins.float",
    "builtins.int",
    "builtins.bool",
    "builtins.any",
    "builtins.all",
    "math.",
    "cmath.",
    "statistics.",
    "time.",
    "decimal.",
    ".item",
)
"""The beginnings of the names whose result is a single number, whatever they are given."""
GIVING_NUMPY = (".numpy", ".to_numpy")
CHANGING_LIBRARY = {"torch.from_numpy": "torch", "torch.as_tensor": "torch"}
CHANGING_LIBRARY |= dict.fromkeys(GIVING_NUMPY, "numpy")

MAKING_ARRAYS = frozenset(
    RULES[it]
    for it in _names("""
    array asarray atleast_1d atleast_2d zeros ones full eye linspace arange numpy.random.uniform
    numpy.random.normal
    reshape stack vstack concatenate hstack column_stack meshgrid fftfreq pandas.DataFrame
    pandas.Series
    """)
)
_ENTRY_BY_ENTRY = {it.__name__ for it in (angles, comparisons, elementwise, selection)}
KEEPING_ARRAYS = frozenset(
    {rule for rule in RULES.values() if rule.__module__ in _ENTRY_BY_ENTRY}
    | {arrays.copy, arrays.view, arrays.dropout, reshaping.transpose, stacking.split}
)
"""The rules that give an array for an array, where a reduction may give a number."""


def is_ufunc(name: str, rule: Rule) -> bool:
    """Return whether a function of numpy's leaves it to a labelled array to make the result."""
    bare = name.removeprefix("numpy.")
    return bare == "cumsum" or (rule.__module__ in _ENTRY_BY_ENTRY and bare not in _NOT_UFUNCS)


_NOT_UFUNCS = _names("""
    where select piecewise nan_to_num unwrap angle sinc isclose allclose array_equal array_equiv
    searchsorted digitize isin logspace finfo iinfo ma.filled ma.masked_where ma.where
""")
_COPYING = _names("""
    array tensor stack vstack hstack column_stack concatenate concat cat append repeat tile roll
    repeat_interleave unique take take_along_axis gather index_select delete compress pad tolist
    to_list assign to_dict merge join choice permutation masked_select sort topk set insert
""")


def copies(call: Call) -> bool:
    """Return whether the result surely has memory of its own, though its rule passes ops on."""
    if "copy" in call.keywords:
        return integer(call.keywords["copy"]) == 1
    if call.name == "numpy.ma.array":
        return False
    if call.bare == "DataFrame":
        data = call.args[0] if call.args else call.keywords.get("data")
        return getattr(call.run.heap.content(data or NONE, call.site), "is_container", False)
    return call.bare in _COPYING or (call.bare == "flatten" and call.library == "numpy")
