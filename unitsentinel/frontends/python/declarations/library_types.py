"""What the types of the standard library and of the array libraries are, by their last name."""

import builtins

from unitsentinel.frontends.python.declarations.specs import UNANNOTATED, Bare, Inferred, Spec

ARRAYS = frozenset(
    """
    ndarray NDArray ArrayLike array Array Tensor FloatTensor Float Series DataFrame DataArray
    Dataset LazyFrame Parameter MaskedArray Quantity
    """.split()
)
QUEUES = frozenset("Queue SimpleQueue LifoQueue PriorityQueue JoinableQueue".split())
SEQUENCES = QUEUES | frozenset(
    """
    list set frozenset deque List Set FrozenSet Deque Collection Sequence MutableSequence Iterable
    Iterator Generator AsyncIterable AsyncIterator AsyncGenerator
    """.split()
)
MAPPINGS = frozenset("dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict".split())
WRAPPERS = frozenset(
    "Optional Union Final ClassVar Required NotRequired ReadOnly InitVar Awaitable".split()
)
OTHER_TOOLS = frozenset(
    """
    annotated_types attrs beartype builtins cyclopts dataclasses fastapi jaxtyping msgspec pandera
    pydantic sqlalchemy sqlmodel typer typing tyro
    """.split()
)
"""The packages whose metadata in `Annotated` is never a unit."""
SINK_PACKAGES = frozenset(
    """
    altair bokeh logging loguru matplotlib mlflow mpl_toolkits plotly pprint pylab rich seaborn
    streamlit structlog tabulate traceback tqdm unitsentinel wandb warnings IPython
    """.split()
)
"""The packages that only show or log what they are given."""

_SCALARS = frozenset(
    """
    float complex Real Number Fraction Decimal SupportsFloat float16 float32 float64 floating
    int16 int32 int64 integer
    """.split()
)
_TEXTS = frozenset(
    """
    str bytes Path Literal LiteralString UUID datetime date timedelta Timedelta Timestamp
    datetime64 timedelta64
    """.split()
)
_BOOSTERS = ("xgboost", "lightgbm", "catboost", "ngboost")
_NO_ESTIMATORS = frozenset("datasets inspection kernels metrics model_selection utils".split())
_LIBRARIES = ("numpy", "torch", "pandas", "jax", "xarray", "polars", "pint", "astropy")


def bare_type(dotted: str) -> Spec | None:
    """Return what a library's type says when it holds no unit, or None if it is not known."""
    package, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
    if name in ("int", "bool"):
        return Bare.INTEGER if name == "int" else Bare.FLAG
    if name in _TEXTS:
        return Bare.TEXT
    if name in _SCALARS:
        return Inferred(is_numeric=True, scalar=True)
    if name in ARRAYS:
        is_sure = package in _LIBRARIES and name != "ArrayLike"
        return Inferred(is_numeric=True, library=package if is_sure else "")
    if name in SEQUENCES or name in ("tuple", "Tuple"):
        return Inferred(is_numeric=True)
    return UNANNOTATED if name in ("Any", "object") else None


def is_estimator(dotted: str) -> bool:
    """Return whether it is a class with scikit-learn's `fit`, by its name and its module's."""
    package, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
    if package in _BOOSTERS:
        return name.endswith(("Regressor", "Classifier", "Ranker"))
    if package not in ("sklearn", "imblearn") or not (name[:1].isupper() and name.isalnum()):
        return False
    is_other = not _NO_ESTIMATORS.isdisjoint(dotted.split(".")) or is_exception(dotted)
    return name.endswith("SearchCV") or not is_other


def is_exception(dotted: str) -> bool:
    package, _, name = dotted.rpartition(".")
    kind = getattr(builtins, name, None) if package == "builtins" else None
    is_builtin = isinstance(kind, type) and issubclass(kind, BaseException)
    return is_builtin or (name.endswith(("Error", "Exception", "Warning")) and name[0].isupper())
