"""The contract of the model that a function trains, with every unit solved."""

from collections.abc import Sequence
from pathlib import PurePath

from unitsentinel.base.budgets import Limits, UndecidedError
from unitsentinel.base.errors import GraphError
from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.frontends.python.alternatives import judge_with_alternatives
from unitsentinel.frontends.python.declarations.specs import Spec, has_unit
from unitsentinel.frontends.python.domain.values import Model
from unitsentinel.frontends.python.interpreter.core import Interpreter
from unitsentinel.frontends.python.interpreter.entry import lower
from unitsentinel.frontends.python.library.model_ports import columns_of, learned, target_of
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.semantics.declared import constant_from_spec
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.frontends.python.settling import drop_the_unknown
from unitsentinel.frontends.saved.contract import Contract, Form, Kind
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Op
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

_UNSURE = (codes.NEEDLESS_CONVERSION, codes.SPARE_POWER_OF_TEN)


def trained_contract(
    function: Definition, model: str, registry: Registry, limits: Limits
) -> Contract[Unit]:
    """Return the contract of the model that is saved under this file's name.

    Only the way to `fit` must be free of unknown values, as a training function does much else.
    """
    run = Interpreter(registry, limits, expands=True).start(function)
    try:
        lower(run)
        models = _chosen(run, model)
        contracts = [it.contract for it in models if it.contract] or [_declared(run)]
        solved = list(dict.fromkeys(_solved(run, contracts, limits)))
    except (UndecidedError, RecursionError) as error:
        raise _refusal(function, f"cannot be followed: {error}") from None
    if solved[1:]:
        names = " and ".join(dict.fromkeys(f"`{it.name}`" for it in models))
        raise _refusal(
            function,
            f"fits {names} to different data, so it is not known which is in {model}; save it "
            "there by a constant path, or name a function that returns only that model",
        )
    features = solved[0].features
    if features.form is not Form.UNIFORM and not solved[0].units:
        raise _refusal(function, "fits a model to data with no declared unit; annotate that data")
    return solved[0]


def _refusal(function: Definition, cause: str) -> GraphError:
    return GraphError(f"{function.site.place()}: `{function.name}` {cause}")


def _chosen(run: Run, file: str) -> list[Model]:
    """Return the fits that may be in the file: those saved there, or else those returned."""
    stem = PurePath(file).stem
    like = [it for name, saved in run.saved.items() if PurePath(name).stem == stem for it in saved]
    for models in (run.saved.get(file, ()), like, run.returned, run.fitted):
        if fitted := [it for it in models if it.contract]:
            named = [it for it in fitted if it.name.rpartition(".")[2] == stem]
            return named or fitted
    return []


def _declared(run: Run) -> Contract[Unit | Op]:
    """Return the contract in a signature such as `train(X, y)` or `forward(x) -> y`."""
    function, site = run.root, run.root.site
    signature = run.interpreter.declarations.signature(function)
    specs: list[Spec] = [it for it in signature.values() if has_unit(it)]
    if len(specs) != 2:
        raise _refusal(
            function,
            "calls no model's `fit`; for a network, name a function with units on just the "
            "features and the target, as in `train(X, y)` or `forward(x) -> y`",
        )
    # The code of a training loop has no rules, and has no part in this contract.
    run.draft.ops.clear()
    run.draft.outputs.clear()
    data, target = (run.load(constant_from_spec(run, it, "data", site), site) for it in specs)
    features = learned(run, columns_of(run, data, site), site)
    return Contract(Kind.REGRESSOR, features, learned(run, target_of(run, target, site), site))


def _solved(
    run: Run, contracts: Sequence[Contract[Unit | Op]], limits: Limits
) -> list[Contract[Unit]]:
    draft = run.draft
    ops = dict.fromkeys(it for one in contracts for it in one.units if isinstance(it, Op))
    for op in behind(ops):
        if op.operation == "opaque":
            cause = f"gives `fit` a value of unknown unit: {op.site.place()}: {op.note}"
            raise _refusal(run.root, cause)
    drop_the_unknown(draft)
    draft.outputs.clear()
    names = {op: f"column {at} of the model" for at, op in enumerate(ops)}
    for op, name in names.items():
        draft.outputs.append(output := draft.op("identity", (op,), op.site))
        output.name = name
    result = judge_with_alternatives(draft, run.root.site, limits)
    units = result.units or result.partial_units
    if result.status is Status.CONFLICT or not all(it in units for it in names.values()):
        place = result.findings[0].place if result.findings else run.root.site.place()
        raise _refusal(run.root, f"does not verify: {place}: {result.message}")
    literals = {op.factor.site.place() for op in behind(ops) if op.factor}
    for warning in result.warnings:
        # The recorded unit would rest on a guess at whether this number converts.
        if warning.place in literals and not warning.is_ignored and warning.code in _UNSURE:
            raise _refusal(
                run.root,
                f"leaves a unit in doubt: {warning.place}: {warning}; declare it",
            )
    return [
        it.map(lambda unit: units[names[unit]] if isinstance(unit, Op) else unit)
        for it in contracts
    ]
