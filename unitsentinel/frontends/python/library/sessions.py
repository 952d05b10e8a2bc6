"""Rules for a session of onnxruntime's, whose inputs and outputs go by name."""

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Layout
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Model,
    Text,
    Value,
    record,
    sequence,
    some,
)
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.model_ports import (
    Holder,
    Wanted,
    columns_of,
    given_back,
    target_of,
)
from unitsentinel.frontends.python.library.model_uses import (
    for_each_model,
    loaded_argument,
    predicted,
    scores,
    transformed,
)
from unitsentinel.frontends.python.library.tables import names_of
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.saved_models import models_in
from unitsentinel.frontends.saved.contract import Column, Form, Kind, Port
from unitsentinel.ir.values import Op, Unknown


def run_session(call: Call) -> Value:
    """Follow an ONNX session's `run`, which takes a dict of inputs and gives a list of outputs."""

    def use(model: Model, name: str) -> Value | None:
        chosen, feed = call.take("output_names"), loaded_argument(call, "input_feed")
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

    return for_each_model(call, call.first(), use)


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
        give = predicted if contract.kind.predicts else transformed
        results.append(give(call, contract, inputs))
    elif contract and contract.kind is Kind.CLASSIFIER:
        results.append(scores(call, contract, inputs))
    known = [it for it in results if not isinstance(it, Unknown)]
    if not known:
        return results[0] if results else Unknown(Reason.NO_TARGET_UNIT, call.site)
    for port in ports if known[1:] else ():
        Holder(run, name, call.site).hold(target_of(run, known[-1], call.site), port)
    return known[0]


def ports(call: Call) -> Value:
    """Follow a session's `get_inputs` and `get_outputs`."""
    headers = {it.header for it in models_in(call.run, call.first(), call.site)}
    header = headers.pop() if len(headers) == 1 else None
    names = header and (header.inputs if call.bare == "get_inputs" else header.outputs)
    if not names:
        return some(record({"name": Text()}))
    return sequence(record({"name": Text(it)}) for it in names)
