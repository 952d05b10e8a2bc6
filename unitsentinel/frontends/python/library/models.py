"""Rules for models. `fit` and the loaders give one a contract, and its uses are held to that."""

import functools
from collections.abc import Callable
from pathlib import PurePath

import attrs

from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.library_types import is_estimator
from unitsentinel.frontends.python.declarations.specs import REST, Layout
from unitsentinel.frontends.python.domain.snapshots import boxed
from unitsentinel.frontends.python.domain.values import (
    CONTENT,
    NONE,
    Columns,
    Model,
    Ref,
    Text,
    Value,
    key_of,
    record,
    sequence,
    some,
)
from unitsentinel.frontends.python.library import estimators
from unitsentinel.frontends.python.library.call import Call, Rule, by_name
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.library.model_ports import (
    Holder,
    Wanted,
    columns_of,
    given_back,
    learned,
    target_of,
)
from unitsentinel.frontends.python.library.tables import names_of
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.saved_models import loaded_model, models_in, unbundled
from unitsentinel.frontends.python.semantics.texts import spelling
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.frontends.saved.contract import Column, Contract, Form, Kind, Port
from unitsentinel.ir.values import Op, Unknown
from unitsentinel.units.unit import Unit

_FILE = ("filename", "file", "f", "path_or_bytes", "fname")
_SPLITTER = "sklearn.model_selection.KFold()"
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
    call.skip_keywords()
    parts = (boxed(call.heap, kept(call, it)) for it in arrays for _ in range(2))
    return call.heap.allocate(sequence(parts))


def _splitter(call: Call) -> Value:
    call.skip()
    call.skip_keywords()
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
    call.skip_keywords()
    return call.heap.allocate(call.array(call.plain())) if is_plain else call.opaque()


def _name(call: Call, model: Model, receiver: Value) -> str:
    node = call.node_of(receiver)
    name = model.name or (node and call.frame.at(node).text())
    return f"`{name}`" if name else "the model"


def _argument(call: Call, *keywords: str) -> tuple[Value, At] | None:
    """Take an argument, and return it loaded, with its place."""
    if (value := call.take(*keywords)) is None:
        return None
    node = call.node_of(value)
    return call.run.load(value, call.site), call.frame.at(node) if node else call.site


def _fit(call: Call) -> Value:
    run, receiver = call.run, call.first()
    models, name = models_in(run, receiver, call.site), call.bare
    data, target = _argument(call, "X"), _argument(call, "y")
    if data is None or not isinstance(receiver, Ref):
        return call.unknown()
    run.uses_model = True
    for keyword in [it for it in call.keywords if it.endswith(("sample_weight", "groups"))]:
        call.require_true_zero(run.load(call.option(keyword) or NONE, call.site))
    checks = [
        it for key in list(call.keywords) if key.endswith("eval_set") for it in _pairs(call, key)
    ]
    call.skip_keywords()
    fitted = []
    for model in models:
        contract = _contract(call, model, data, target)
        label = _name(call, attrs.evolve(model, name=""), receiver)
        if name == "partial_fit" and model.contract:
            _hold(call, label, model.contract, data, target)
        for pair in checks:
            _hold(call, label, contract, (pair[0], call.site), (pair[1], call.site))
        fitted.append(Model(call.site, contract.kind, contract, label.strip("`"), model.picked))
    run.fitted += fitted
    call.heap.write(receiver.location, CONTENT, run.join(fitted, call.site), call.site)
    if name not in ("fit_transform", "fit_predict"):
        return receiver
    give = _transformed if name == "fit_transform" else _predicted
    results = [give(call, it.contract, []) for it in fitted if it.contract]
    return boxed(call.heap, run.join(results, call.site))


def _pairs(call: Call, keyword: str) -> list[list[Value]]:
    """Take the `eval_set` of a boosted model, if it is a pair of features and target, or a list."""
    given = call.run.load(call.keywords[keyword], call.site)
    entries = given.positions or [] if isinstance(given, Columns) else []
    pairs = [it.positions or [] for it in entries if isinstance(it, Columns) and it.is_container]
    pairs = pairs or [entries]
    if any(len(it) != 2 for it in pairs):
        return []
    call.option(keyword)
    return pairs


def _contract(
    call: Call, model: Model, data: tuple[Value, At], target: tuple[Value, At] | None
) -> Contract[Unit | Op]:
    run, kind = call.run, model.kind or (Kind.REGRESSOR if target else Kind.TRANSFORMER)
    given = columns_of(run, *data)
    if model.picked is not None and given.form in (Form.TABLE, Form.PARTIAL):
        given = _picked(call, given, model.picked, data[1])
    features = learned(run, given, data[1])
    if not kind.has_target:
        return Contract(kind, features, None)
    labels = target_of(run, *(target or (Text(), call.site)))
    return Contract(kind, features, learned(run, labels, target[1] if target else call.site))


def _picked(call: Call, given: Port[Value], names: tuple[str, ...], site: At) -> Port[Value]:
    """Return the columns that a pipeline picks by name. With no names, it may pick any."""
    if not names:
        return attrs.evolve(given, form=Form.BY_NAME) if given.form is Form.TABLE else given
    have = {it.name: it for it in given.columns}
    if given.form is Form.TABLE:
        wanted: Wanted = Port(Form.BY_NAME, tuple(Column(it, None) for it in names))
        Holder(call.run, "the pipeline", site).hold(given.map(lambda _: Text()), wanted)
    return Port(Form.BY_NAME, tuple(have.get(it) or Column(it, Text()) for it in names))


def _hold(
    call: Call,
    name: str,
    contract: Contract[Unit | Op],
    data: tuple[Value, At],
    target: tuple[Value, At] | None = None,
) -> list[Op]:
    run = call.run
    if target and contract.target:
        Holder(run, f"the target of {name}", target[1]).hold(
            target_of(run, *target), contract.target
        )
    return Holder(run, name, data[1]).hold(columns_of(run, *data), contract.features)


def _for_each(call: Call, receiver: Value, use: Callable[[Model, str], Value | None]) -> Value:
    """Apply a use to each model that the receiver may be. It gives None for want of a contract."""
    run, given = call.run, [*call.args, *call.keywords.values()]
    models = models_in(run, receiver, call.site)
    # A model that has not been fitted raises, so only the others give a result.
    usable = [it for it in models if it.contract or it.doubt or it.error] or models
    args, keywords, start = call.args, call.keywords, len(run.draft.ops)
    results = []
    for model in {it.form: it for it in usable}.values() if _are_saved(usable) else usable:
        if model.error and not run.is_scratch:
            raise model.error
        call.args, call.keywords = list(args), dict(keywords)
        if (result := use(model, _name(call, model, receiver))) is None:
            call.args, call.keywords = [], {}
            cause = model.doubt and attrs.evolve(model.doubt, site=call.site)
            result = unmodelled_call(call.frame, given, call.site, cause)
        else:
            run.uses_model = True
            if model.assumption:
                run.draft.assumed(run.draft.one, model.assumption, call.site)
        results.append(result)
    if results[1:]:
        # The code may well give each model the data that fits it.
        doubt = Unknown(Reason.SEVERAL_MODELS, call.site)
        for op in run.draft.ops[start:]:
            if op.attribute == codes.MODEL_COLUMNS:
                op.attribute, op.note = doubt.reason.code, doubt.message
            elif op.code == codes.MODEL_UNIT:
                op.doubt = doubt
    result = run.join(results, call.site)
    return result if isinstance(result, Unknown) else boxed(call.heap, result)


def _are_saved(models: list[Model]) -> bool:
    return not any(it.ops for it in models)


_Giver = Callable[[Call, Contract[Unit | Op], list[Op]], Value]


def _using(give: _Giver) -> Rule:
    """Return the rule for a method that takes features, and perhaps the target too."""

    def use(call: Call, model: Model, name: str) -> Value | None:
        if model.contract is None or (data := _argument(call, "X", "x", "data", "input")) is None:
            return None
        target = _argument(call, "y") if call.bare == "score" else None
        call.option("sample_weight", "num_iteration", "iteration_range")
        return give(call, model.contract, _hold(call, name, model.contract, data, target))

    return lambda call: _for_each(call, call.first(), functools.partial(use, call))


def _plain(call: Call, contract: Contract[Unit | Op], inputs: list[Op]) -> Value:
    port: Wanted = Port(Form.UNIFORM, (Column(None, call.draft.one),))
    return given_back(call.run, port, inputs, call.bare, call.site)


def _predicted(call: Call, contract: Contract[Unit | Op], inputs: list[Op]) -> Value:
    target = contract.target
    has_units = target and any(it.unit for it in target.columns)
    if target and (has_units or contract.kind is Kind.REGRESSOR):
        return given_back(call.run, target, inputs, "predict", call.site)
    return _plain(call, contract, inputs) if contract.kind.predicts else call.opaque()


def _transformed(call: Call, contract: Contract[Unit | Op], inputs: list[Op]) -> Value:
    features = contract.features
    if contract.kind not in (Kind.SCALER, Kind.IMPUTER):
        return Unknown(Reason.TRANSFORMED, call.site)
    if features.form is Form.PARTIAL:
        is_scaled = contract.kind is Kind.SCALER
        return (
            _plain(call, contract, inputs) if is_scaled else Unknown(Reason.TRANSFORMED, call.site)
        )
    port = _scaled(call, features) if contract.kind is Kind.SCALER else features
    result = given_back(call.run, port, inputs, "transform", call.site)
    undeclared = Unknown(Reason.TRANSFORMED, call.site)
    return call.table.each(
        lambda it: undeclared if isinstance(it, Unknown) else it, [result], call.site
    )


def _scaled(call: Call, features: Wanted) -> Wanted:
    return Port(features.form, tuple(Column(it.name, call.draft.one) for it in features.columns))


def _unscale(call: Call) -> Value:
    """Follow a scaler's `inverse_transform`, which gives plain numbers their units back."""

    def use(model: Model, name: str) -> Value | None:
        contract, data = model.contract, _argument(call, "X")
        if not (contract and data and contract.kind is Kind.SCALER):
            return None
        if contract.features.form is Form.PARTIAL:
            return None
        wanted = attrs.evolve(contract, features=_scaled(call, contract.features))
        inputs = _hold(call, name, wanted, data)
        return given_back(call.run, contract.features, inputs, call.bare, call.site)

    return _for_each(call, call.first(), use)


def _run(call: Call) -> Value:
    """Follow an ONNX session's `run`, which takes a dict of inputs and gives a list of outputs."""

    def use(model: Model, name: str) -> Value | None:
        chosen, feed = call.take("output_names"), _argument(call, "input_feed")
        call.take("run_options")
        if not (model.header and feed and (model.contract or model.inputs or model.outputs)):
            return None
        inputs = _fed(call, model, name, *feed)
        listed = names_of(call.run.load(chosen, call.site)) if chosen else model.header.outputs
        if not listed and model.header.outputs[1:]:
            return some(call.opaque())
        known = model.header.outputs or tuple(dict(model.outputs))
        names = [str(it) for it in listed or known[:1] * (not known[1:])] or [""]
        return sequence(_output(call, model, name, it, inputs) for it in names)

    return _for_each(call, call.first(), use)


def _fed(call: Call, model: Model, name: str, feed: Value, site: At) -> list[Op]:
    """Hold the entries of a feed to the units of the inputs, and to the recorded contract."""
    run, held = call.run, list[Op]()
    assert model.header
    if not (isinstance(feed, Columns) and feed.layout is Layout.NAMED and not feed.is_open):
        run.count(feed if isinstance(feed, Unknown) else Unknown(Reason.UNKNOWN_FEED, site))
        return held
    entries = {str(key): it for key, it in feed.items.items()}
    names = model.header.inputs or tuple(dict(model.inputs))
    if REST in feed.items:
        if names[1:] or len(entries) > 1:
            run.count(Unknown(Reason.UNKNOWN_FEED, site))
            return held
        entries = {"".join(names): feed.items[REST]}
    if model.header.inputs:
        wanted: Wanted = Port(Form.BY_NAME, tuple(Column(it, None) for it in names))
        present = Port(Form.TABLE, tuple(Column(it, Text()) for it in entries))
        Holder(run, name, site).hold(present, wanted)
    ports = list[tuple[str, Wanted]](model.inputs)
    if model.contract:
        features = model.contract.features
        if len(entries) == 1 and list(entries) != features.names:
            ports.append((next(iter(entries)), features))
        else:
            columns = tuple(Column(key, run.table.flat(it, site)) for key, it in entries.items())
            # An export drops the columns that its pipeline ignores, so only its inputs count.
            kept = [it for it in features.columns if not names or it.name in names]
            if len(kept) < len(names) or not all(it.name for it in kept):
                run.count(Unknown(Reason.UNKNOWN_FEED, site))
                return held
            by_name = Port(Form.BY_NAME, tuple(kept))
            held += Holder(run, name, site).hold(Port(Form.TABLE, columns), by_name)
            entries = {key: it for key, it in entries.items() if key in dict(ports)}
    for key, data in entries.items():
        unknown: Wanted = Port(Form.UNIFORM, (Column(None, None),))
        for port in [it for own, it in ports if own == key] or [unknown]:
            given = columns_of(run, data, site, by_channel=port.form is Form.CHANNELS)
            held += Holder(run, f"`{key}` of {name}" if key else name, site).hold(given, port)
    return held


def _output(call: Call, model: Model, name: str, output: str, inputs: list[Op]) -> Value:
    """Return one output. The file, the metadata and the contract must agree on its units."""
    assert model.header
    run, contract, names = call.run, model.contract, model.header.outputs
    ports = [it for own, it in model.outputs if own == output]
    results = [given_back(run, it, inputs, output, call.site) for it in ports]
    if contract and (output == names[0] if names else output in ("", "variable", "label")):
        give = _predicted if contract.kind.predicts else _transformed
        results.append(give(call, contract, inputs))
    elif contract and contract.kind is Kind.CLASSIFIER:
        results.append(_plain(call, contract, inputs))
    known = [it for it in results if not isinstance(it, Unknown)]
    if not known:
        return results[0] if results else Unknown(Reason.NO_TARGET_UNIT, call.site)
    for port in ports if known[1:] else ():
        Holder(run, name, call.site).hold(target_of(run, known[-1], call.site), port)
    return known[0]


def _ports(call: Call) -> Value:
    """Follow a session's `get_inputs` and `get_outputs`."""
    headers = {it.header for it in models_in(call.run, call.first(), call.site)}
    header = headers.pop() if len(headers) == 1 else None
    names = header and (header.inputs if call.bare == "get_inputs" else header.outputs)
    if not names:
        return some(record({"name": Text()}))
    return sequence(record({"name": Text(it)}) for it in names)


def _same(call: Call) -> Value:
    model = call.first()
    unmodelled_call(
        call.frame, [*call.rest(), *call.all_keywords().values()], call.site, only_reads=True
    )
    return model


def _load_into(call: Call) -> Value:
    """Follow `load_state_dict` and `load_model`, which give a model what was saved of another."""
    receiver, saved = call.first(), call.first("state_dict", *_FILE)
    call.skip_keywords()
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
        (_fit, ".fit .partial_fit .fit_transform .fit_predict"),
        (_using(_predicted), ".predict .forward .__call__"),
        (_using(_plain), ".predict_proba .predict_log_proba .decision_function .score"),
        (_using(_transformed), ".transform"),
        (_unscale, ".inverse_transform"),
        (_run, ".run"),
        (_ports, ".get_inputs .get_outputs"),
        (_same, ".set_params .set_output .eval .train .to .cpu .cuda .float .double"),
        (_load_into, ".load_state_dict .load_model"),
        (_save, ".save_model"),
    ]
)
