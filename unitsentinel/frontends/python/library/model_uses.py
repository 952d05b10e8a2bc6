"""Rules for `fit`, which gives a model its contract, and for the methods that are held to it."""

import functools
from collections.abc import Callable

import attrs

from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.snapshots import boxed
from unitsentinel.frontends.python.domain.values import (
    CONTENT,
    NONE,
    Columns,
    Model,
    Ref,
    Text,
    Value,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.model_ports import (
    Holder,
    Wanted,
    columns_of,
    given_back,
    learned,
    target_of,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.saved_models import models_in
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.frontends.saved.contract import Column, Contract, Form, Kind, Port
from unitsentinel.ir.values import Op, Unknown
from unitsentinel.units.unit import Unit

_OF_FITTING = """
    verbose classes eval_metric eval_names early_stopping_rounds callbacks categorical_feature
    cat_features feature_name
"""


def _name(call: Call, model: Model, receiver: Value) -> str:
    node = call.node_of(receiver)
    name = model.name or (node and call.frame.at(node).text())
    return f"`{name}`" if name else "the model"


def loaded_argument(call: Call, *keywords: str) -> tuple[Value, At] | None:
    """Take an argument, and return it loaded, with its place."""
    if (value := call.take(*keywords)) is None:
        return None
    node = call.node_of(value)
    return call.run.load(value, call.site), call.frame.at(node) if node else call.site


def fit(call: Call) -> Value:
    run, receiver = call.run, call.first()
    models, name = models_in(run, receiver, call.site), call.bare
    data, target = loaded_argument(call, "X"), loaded_argument(call, "y")
    if data is None or not isinstance(receiver, Ref):
        return call.unknown()
    run.uses_model = True
    for keyword in [it for it in call.keywords if it.endswith(("sample_weight", "groups"))]:
        call.require_weights(run.load(call.option(keyword) or NONE, call.site))
    checks = [
        it for key in list(call.keywords) if key.endswith("eval_set") for it in _pairs(call, key)
    ]
    call.skip_keywords(_OF_FITTING)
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
    give = transformed if name == "fit_transform" else predicted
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


def for_each_model(call: Call, receiver: Value, use: Callable[[Model, str], Value | None]) -> Value:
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


def using(give: _Giver) -> Rule:
    """Return the rule for a method that takes features, and perhaps the target too."""

    def use(call: Call, model: Model, name: str) -> Value | None:
        if (
            model.contract is None
            or (data := loaded_argument(call, "X", "x", "data", "input")) is None
        ):
            return None
        target = loaded_argument(call, "y") if call.bare == "score" else None
        call.option("sample_weight", "num_iteration", "iteration_range")
        return give(call, model.contract, _hold(call, name, model.contract, data, target))

    return lambda call: for_each_model(call, call.first(), functools.partial(use, call))


def scores(call: Call, contract: Contract[Unit | Op], inputs: list[Op]) -> Value:
    port: Wanted = Port(Form.UNIFORM, (Column(None, call.draft.one),))
    return given_back(call.run, port, inputs, call.bare, call.site)


def predicted(call: Call, contract: Contract[Unit | Op], inputs: list[Op]) -> Value:
    target = contract.target
    has_units = target and any(it.unit for it in target.columns)
    if target and (has_units or contract.kind is Kind.REGRESSOR):
        return given_back(call.run, target, inputs, "predict", call.site)
    return scores(call, contract, inputs) if contract.kind.predicts else call.opaque()


def transformed(call: Call, contract: Contract[Unit | Op], inputs: list[Op]) -> Value:
    features = contract.features
    if contract.kind not in (Kind.SCALER, Kind.IMPUTER):
        return Unknown(Reason.TRANSFORMED, call.site)
    if features.form is Form.PARTIAL:
        is_scaled = contract.kind is Kind.SCALER
        return (
            scores(call, contract, inputs) if is_scaled else Unknown(Reason.TRANSFORMED, call.site)
        )
    port = _scaled(call, features) if contract.kind is Kind.SCALER else features
    result = given_back(call.run, port, inputs, "transform", call.site)
    undeclared = Unknown(Reason.TRANSFORMED, call.site)
    return call.table.each(
        lambda it: undeclared if isinstance(it, Unknown) else it, [result], call.site
    )


def _scaled(call: Call, features: Wanted) -> Wanted:
    return Port(features.form, tuple(Column(it.name, call.draft.one) for it in features.columns))


def unscale(call: Call) -> Value:
    """Follow a scaler's `inverse_transform`, which gives plain numbers their units back."""

    def use(model: Model, name: str) -> Value | None:
        contract, data = model.contract, loaded_argument(call, "X")
        if not (contract and data and contract.kind is Kind.SCALER):
            return None
        if contract.features.form is Form.PARTIAL:
            return None
        wanted = attrs.evolve(contract, features=_scaled(call, contract.features))
        inputs = _hold(call, name, wanted, data)
        return given_back(call.run, contract.features, inputs, call.bare, call.site)

    return for_each_model(call, call.first(), use)
