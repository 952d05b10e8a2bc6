"""What kind of model each class of scikit-learn's makes, and of the libraries that follow it."""

from collections.abc import Sequence

import attrs

from unitsentinel.frontends.python.domain.values import CONTENT, Model, Ref, Text, Value
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.tables import names_of
from unitsentinel.frontends.python.semantics.saved_models import models_in
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.frontends.saved.contract import Kind

MAKERS = """
    sklearn.pipeline.make_pipeline sklearn.pipeline.make_union imblearn.pipeline.make_pipeline
    sklearn.compose.make_column_transformer sklearn.base.clone sklearn.clone
""".split()

_BY_NAME = {
    name: kind
    for kind, names in {
        Kind.SCALER: """
            StandardScaler MinMaxScaler MaxAbsScaler RobustScaler QuantileTransformer
            PowerTransformer
        """,
        Kind.IMPUTER: "SimpleImputer KNNImputer IterativeImputer",
        Kind.CLASSIFIER: """
            LogisticRegression LogisticRegressionCV Perceptron SVC NuSVC LinearSVC NearestCentroid
            LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis
        """,
        Kind.REGRESSOR: "CCA PLSCanonical",
        Kind.CLUSTERER: """
            IsolationForest OneClassSVM SGDOneClassSVM LocalOutlierFactor EllipticEnvelope
        """,
    }.items()
    for name in names.split()
}
_BY_MODULE = {
    **dict.fromkeys(("linear_model", "svm", "kernel_ridge", "isotonic"), Kind.REGRESSOR),
    **dict.fromkeys(("naive_bayes", "semi_supervised"), Kind.CLASSIFIER),
    **dict.fromkeys(("cluster", "mixture"), Kind.CLUSTERER),
}
_WRAPPERS = ("SearchCV", "RFE", "RFECV", "clone")


def estimator(call: Call) -> Value:
    """Follow the making of a model that has not been fitted yet."""
    name = call.bare
    if name in ("Pipeline", "make_pipeline"):
        listed = _steps(call) if name == "Pipeline" else call.args
        model = _pipeline(call, [_blank(call, it) for it in listed or ()])
        for step in listed or ():
            # A pipeline fits the very steps that it is given, so what they were fitted to is lost.
            if isinstance(step, Ref) and any(
                it.contract for it in models_in(call.run, step, call.site)
            ):
                call.heap.write(step.location, CONTENT, _blank(call, step), call.site)
    elif name in ("ColumnTransformer", "make_column_transformer"):
        model = Model(call.site, Kind.TRANSFORMER, picked=_picked(call))
    elif name.endswith(_WRAPPERS):
        model = _blank(call, (*call.args, call.keywords.get("estimator"))[0])
    else:
        model = Model(call.site, _kind(call))
    # An option with a unit, or a function with units among the steps, has no rule.
    given = [*call.rest(), *call.all_keywords().values()]
    unmodelled_call(call.frame, given, call.site, only_reads=True)
    return call.heap.allocate(model)


def _kind(call: Call) -> Kind:
    name, module = call.bare, call.name.split(".")[1]
    if kind := _BY_NAME.get(name):
        # With these options a scaler keeps the unit, and an imputer adds columns.
        is_changed = not {"with_std", "with_scaling", "add_indicator"}.isdisjoint(call.keywords)
        is_unsure = bool(call.args) and not kind.predicts  # As in `StandardScaler(**options)`.
        return Kind.TRANSFORMER if is_changed or is_unsure else kind
    if "Classifier" in name:
        return Kind.CLASSIFIER
    if "Regress" in name:
        return Kind.REGRESSOR
    if name.endswith("Ranker"):
        return Kind.CLUSTERER  # Its scores are plain, whatever the target is.
    return _BY_MODULE.get(module, Kind.TRANSFORMER)


def _blank(call: Call, value: Value | None) -> Model:
    """Return a model like this one that has not been fitted. Its kind is None if not known."""
    models = models_in(call.run, value or Text(), call.site)
    forms = {(it.kind, it.picked) for it in models}
    kind, picked = forms.pop() if len(forms) == 1 else (None, None)
    return Model(call.site, kind, picked=picked)


def _steps(call: Call) -> list[Value] | None:
    pairs = call.entries((*call.args, call.keywords.get("steps"))[0])
    steps = [call.entries(it) for it in pairs or ()]
    return [it[-1] if it else Text() for it in steps]


def _pipeline(call: Call, steps: Sequence[Model]) -> Model:
    if not steps:
        return Model(call.site)
    kinds, kind = {it.kind for it in steps}, steps[-1].kind
    if kind in (Kind.SCALER, Kind.IMPUTER):
        is_by_column = kinds <= {Kind.SCALER, Kind.IMPUTER}
        kind = Kind.SCALER if Kind.SCALER in kinds else Kind.IMPUTER
        kind = kind if is_by_column else Kind.TRANSFORMER
    return attrs.evolve(steps[0], kind=kind)


def _picked(call: Call) -> tuple[str, ...] | None:
    """Return the columns that a `ColumnTransformer` picks by name. With none listed, all count."""
    rows: Sequence[Value] | None = call.args
    if call.bare == "ColumnTransformer":
        rows = (
            None
            if call.args[1:]
            else call.entries((*call.args, call.keywords.get("transformers"))[0])
        )
    names: list[str] = []
    is_all = not rows or call.keywords.get("remainder", Text("drop")) != Text("drop")
    for row in rows or ():
        parts = call.entries(row)
        keys = names_of(call.run.load(parts[-1], call.site)) if parts else None
        if keys and not all(isinstance(it, str) for it in keys):
            return None  # It picks by position.
        is_all |= keys is None
        names += map(str, keys or ())
    return () if is_all else tuple(dict.fromkeys(names))
