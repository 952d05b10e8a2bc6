"""Which rule each function and method of a model follows, with those that load and save one."""

from pathlib import PurePath

from unitsentinel.frontends.python.declarations.library_types import is_estimator
from unitsentinel.frontends.python.domain.snapshots import boxed
from unitsentinel.frontends.python.domain.values import (
    CONTENT,
    NONE,
    Model,
    Ref,
    Value,
    key_of,
    sequence,
    some,
)
from unitsentinel.frontends.python.library import estimators
from unitsentinel.frontends.python.library.call import Call, Rule, by_name
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.library.model_uses import (
    fit,
    predicted,
    scores,
    transformed,
    unscale,
    using,
)
from unitsentinel.frontends.python.library.sessions import ports, run_session
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics.saved_models import loaded_model, models_in, unbundled
from unitsentinel.frontends.python.semantics.texts import spelling
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call

_FILE = ("filename", "file", "f", "path_or_bytes", "fname")
_SPLITTER = "sklearn.model_selection.KFold()"
_OF_SPLITTERS = """
    n_splits n_repeats n_groups p shuffle random_state test_size train_size max_train_size gap
"""
_PLAIN_SCORES = (None, "r2", "accuracy", "f1", "roc_auc", "precision", "recall", "neg_log_loss")


def function_rule(name: str) -> Rule | None:
    if rule := FUNCTIONS.get(name):
        return rule
    if name.startswith("sklearn.model_selection.") and name.endswith(("Fold", "Split", "Out")):
        return _splitter
    return estimators.estimator if is_estimator(name) else None


def _load(call: Call) -> Value:
    path = spelling(call.first(*_FILE))
    call.rest()
    call.all_keywords()
    is_onnx = call.bare == "InferenceSession"
    return call.heap.allocate(loaded_model(call.run, path, call.site, is_onnx=is_onnx))


def _save(call: Call) -> Value:
    """Note which model goes into which file, so that the right contract can be recorded for it."""
    saved, path = call.first("value", "obj"), spelling(call.take(*_FILE) or NONE)
    call.rest()
    call.all_keywords()
    if path and (models := models_in(call.run, unbundled(call.run, saved, call.site), call.site)):
        call.run.saved.setdefault(PurePath(path).name, []).extend(models)
    return NONE


def _export(call: Call) -> Value:
    """Follow a conversion to ONNX. A sample of the data only gives it the types."""
    model = call.first("model")
    call.rest()
    call.all_keywords()
    return model if models_in(call.run, model, call.site) else call.unknown()


def _network(call: Call) -> Value:
    """Follow `torch.nn.Sequential`, which gets a contract only from its saved weights."""
    unmodelled_call(call.frame, call.rest(), call.site)
    return call.heap.allocate(Model(call.site))


def _split(call: Call) -> Value:
    """Follow `train_test_split`, which gives two parts of each array."""
    arrays = [call.run.load(it, call.site) for it in call.rest()]
    call.option("stratify")
    call.skip_keywords("test_size train_size random_state shuffle")
    parts = (boxed(call.heap, kept(call, it)) for it in arrays for _ in range(2))
    return call.heap.allocate(sequence(parts))


def _splitter(call: Call) -> Value:
    call.skip()
    call.skip_keywords(_OF_SPLITTERS)
    return External(_SPLITTER)


def _folds(call: Call) -> Value:
    """Follow a splitter's `split`, which gives pairs of arrays of row numbers."""
    call.rest()
    call.all_keywords()
    rows = call.array(call.plain())
    return some(sequence([rows, rows]))


def _cross_validated(call: Call) -> Value:
    """Follow `cross_val_score` and its like, which fit copies of a model to data in any units."""
    scoring = call.option("scoring")
    is_plain = call.bare == "cross_val_score" and (
        scoring is None or key_of(scoring) in _PLAIN_SCORES[1:]
    )
    if not models_in(call.run, call.first("estimator"), call.site):
        return call.unknown()
    call.take("X")
    call.take("y")
    call.option("groups")
    call.skip_keywords("cv n_jobs verbose error_score method return_train_score return_estimator")
    return call.heap.allocate(call.array(call.plain())) if is_plain else call.opaque()


def _same(call: Call) -> Value:
    model = call.first()
    unmodelled_call(
        call.frame, [*call.rest(), *call.all_keywords().values()], call.site, only_reads=True
    )
    return model


def _load_into(call: Call) -> Value:
    """Follow `load_state_dict` and `load_model`, which give a model what was saved of another."""
    receiver, saved = call.first(), call.first("state_dict", *_FILE)
    call.skip_keywords("strict assign")
    content = call.heap.content(saved, call.site)
    if not models_in(call.run, saved, call.site):
        content = loaded_model(call.run, spelling(saved), call.site)
    assert isinstance(receiver, Ref)
    call.heap.write(receiver.location, CONTENT, content, call.site)
    return NONE


FUNCTIONS = by_name(
    [
        (
            _load,
            """
            joblib.load pickle.load pickle.loads cloudpickle.load dill.load skops.io.load torch.load
            torch.jit.load onnxruntime.InferenceSession
            """,
        ),
        (_save, "joblib.dump pickle.dump cloudpickle.dump dill.dump skops.io.dump torch.save"),
        (_save, "onnx.save onnx.save_model"),
        (
            _export,
            """
            skl2onnx.to_onnx skl2onnx.convert_sklearn onnxmltools.convert_xgboost
            onnxmltools.convert_lightgbm
            """,
        ),
        (_network, "torch.nn.Sequential"),
        (estimators.estimator, " ".join(estimators.MAKERS)),
        (_split, "sklearn.model_selection.train_test_split"),
        (_folds, f"{_SPLITTER}.split"),
        (
            _cross_validated,
            """
            sklearn.model_selection.cross_val_score sklearn.model_selection.cross_validate
            sklearn.model_selection.cross_val_predict
            """,
        ),
    ]
)
METHODS = by_name(
    [
        (fit, ".fit .partial_fit .fit_transform .fit_predict"),
        (using(predicted), ".predict .forward .__call__"),
        (using(scores), ".predict_proba .predict_log_proba .decision_function .score"),
        (using(transformed), ".transform"),
        (unscale, ".inverse_transform"),
        (run_session, ".run"),
        (ports, ".get_inputs .get_outputs"),
        (_same, ".set_params .set_output .eval .train .to .cpu .cuda .float .double"),
        (_load_into, ".load_state_dict .load_model"),
        (_save, ".save_model"),
    ]
)
