"""The public functions that join several layers. Each imports the larger ones only when called."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

from unitsentinel.base.budgets import Limits
from unitsentinel.base.errors import CertificateError, GraphError, PlanError, quote
from unitsentinel.comparing.plan import Plan
from unitsentinel.comparing.record import SCOPES, Comparison, Scope
from unitsentinel.graph.model import Graph
from unitsentinel.proof.certificate import Certificate, issue
from unitsentinel.proof.replay import Replay, replay_graph
from unitsentinel.proof.result import Report, Result
from unitsentinel.repairing.budget import RepairLimits
from unitsentinel.repairing.record import Repair
from unitsentinel.session.loading import Source, judged, load, registry_of, with_source
from unitsentinel.session.models import open_model
from unitsentinel.units.conversion import convert_value
from unitsentinel.units.registry import Registry
from unitsentinel.units.settings import chosen_registry
from unitsentinel.units.unit import Unit

_Symbol = TypeVar("_Symbol")


def unit(spec: object, *, registry: Registry | None = None) -> Unit:
    """Read a unit from text such as `"km/h"`, or from a pint, astropy or SymPy unit."""
    return chosen_registry(registry).unit(spec)


def convert(
    value: object, source: object, target: object, *, registry: Registry | None = None
) -> Fraction | float:
    """Convert a number between units: exactly, unless π or a root makes that impossible."""
    registry = chosen_registry(registry)
    return convert_value(value, registry.unit(source), registry.unit(target))


def verify(
    source: Source,
    *,
    registry: Registry | None = None,
    limits: Limits | None = None,
    canonical: bool = False,
) -> Result:
    """Check the units of a function, builder, graph or model, its file, or `"file.py:function"`.

    With `canonical`, a file must hold the canonical bytes. Bad input raises; any verdict returns.
    """
    return judged(source, registry_of(source, registry), limits or Limits(), canonical=canonical)


def check(
    *paths: str | os.PathLike[str],
    strict: bool | None = None,
    allow_empty: bool = False,
    baseline: bool = True,
    registry: Registry | None = None,
    limits: Limits | None = None,
    cache: bool | str | os.PathLike[str] = True,
    jobs: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Verify all the code that a unit reaches, and each model, in files, folders and notebooks.

    `paths` and `strict` default to the project's settings. A file that cannot be read is reported.
    A report with no result has proved nothing, and is false unless you `allow_empty`.
    If the project has a baseline, only what got worse fails, unless `baseline` is false.

    `cache` is False for none, or the folder to keep it in. `jobs` is the most processes to use.
    `progress` is called with how many files are done, and how many there are.
    """
    from unitsentinel.session.baselines import Baselines
    from unitsentinel.session.pool import Pool
    from unitsentinel.session.runs import check_paths
    from unitsentinel.session.unused import report_with_directives

    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise GraphError(f"check takes paths, not {type(path).__name__}; verify takes the rest")
    units = registry and chosen_registry(registry)
    with Pool(units, limits or Limits(), cache=cache, jobs=jobs, progress=progress) as pool:
        report = check_paths(paths, pool, strict=strict, allow_empty=allow_empty)
    report = report_with_directives(report)
    return Baselines(report, paths).applied() if baseline else report


def certify(result: Result) -> Certificate:
    """Issue a certificate for a verified result. The same result always gives the same bytes."""
    if not isinstance(result, Result):
        raise CertificateError(f"certify takes the result of verify, not {type(result).__name__}")
    return issue(with_source(result) if result else result)


def replay(
    certificate: Certificate | bytes | str | os.PathLike[str],
    graph: Source | None = None,
    *,
    expect_sha256: str | None = None,
    strict_toolchain: bool = False,
    registry: Registry | None = None,
    limits: Limits | None = None,
    canonical: bool = False,
) -> Replay:
    """Check a certificate's digest, bindings and contracts, then verify `graph` afresh.

    `graph` is what was certified. Without it, the graph that the certificate carries is verified.
    `expect_sha256` pins the certificate's bytes. `strict_toolchain` requires that this very
    release issued it. A certificate or graph that is malformed raises an error.
    """
    allowed, home = limits or Limits(), graph
    if home is None and isinstance(certificate, str | os.PathLike):
        home = certificate
    return replay_graph(
        certificate,
        None
        if graph is None
        else functools.partial(load, graph, limits=allowed, canonical=canonical),
        registry_of(home, registry) if home is not None else chosen_registry(registry),
        allowed,
        expect_sha256=expect_sha256,
        strict_toolchain=strict_toolchain,
    )


def repair(
    source: Source, *, registry: Registry | None = None, limits: RepairLimits | None = None
) -> Repair:
    """Find verified changes that end a conflict. The source is never edited."""
    from unitsentinel.repairing.search import repair_source

    return repair_source(source, registry_of(source, registry), limits or RepairLimits())


def plan(
    training: Source,
    serving: Source,
    *,
    renames: Mapping[str, str] | None = None,
    accept: Sequence[str] = (),
    registry: Registry | None = None,
) -> Plan:
    """Pair inputs and outputs of equal names, and pin both sides as they are now.

    `renames` maps training's names to serving's. `accept` names the differences that are meant.
    """
    from unitsentinel.comparing import engine

    sources = (training, serving)
    units = engine.shared_registry(sources, registry)
    return engine.plan_for(sources, renames or {}, accept, units, Limits())[0]


def compare(
    training: Source,
    serving: Source,
    *,
    renames: Mapping[str, str] | None = None,
    accept: Sequence[str] = (),
    scope: Scope = "computation",
    plan: Plan | bytes | str | os.PathLike[str] | None = None,
    expect_plan_sha256: str | None = None,
    registry: Registry | None = None,
    limits: Limits | None = None,
) -> Comparison:
    """Verify both afresh, and say whether they give the same numbers.

    Without a `plan`, one is drafted. A plan or a side with the wrong digest raises an error.
    `accept` names the differences that are meant. The scope `model-input` compares what each
    function gives to its model, and `normalizations` only the inputs, outputs and normalizations.
    """
    from unitsentinel.comparing import engine

    if scope not in SCOPES:
        raise PlanError(f"the scope is one of {', '.join(SCOPES)}, not {quote(scope)}")
    if (expect_plan_sha256 is not None) if plan is None else (renames or accept):
        raise PlanError(
            "give `renames` and `accept`, or else a `plan` and its `expect_plan_sha256`"
        )
    pinned = None if plan is None else engine.read_plan(plan, expect_plan_sha256)
    sources, allowed = (training, serving), limits or Limits()
    units = engine.shared_registry(sources, registry)
    if pinned is None:
        pinned, sides = engine.plan_for(sources, renames or {}, accept, units, allowed)
    else:
        sides = engine.open_under(pinned, sources, units, allowed)
    return engine.compare_sides(sides, pinned, scope, allowed)


def from_onnx(
    model: object,
    units: Mapping[str, object] | str | os.PathLike[str] | None = None,
    *,
    registry: Registry | None = None,
    limits: Limits | None = None,
) -> Graph:
    """Turn an ONNX model, or its path, into a graph that stays bound to the model's bytes.

    `units` is a units file or its content. The default is `NAME.units.json`, or embedded units.
    """
    if isinstance(model, str | os.PathLike):
        registry = registry_of(model, registry)
    else:
        registry = chosen_registry(registry)
    return open_model(model, units, registry).result(limits or Limits()).graph


def record_model(
    model: str | os.PathLike[str], training: Source, *, registry: Registry | None = None
) -> Path:
    """Write the contract of a saved model to the units file beside it, and return that file.

    `training` is the function that fits it, or `"train.py:function"`. The model is only hashed.
    """
    from unitsentinel.session.recording import record

    return record(Path(model), training, registry_of(training, registry), Limits())


def from_sympy(
    expr: object,
    units: Mapping[_Symbol, object] | None = None,
    result: object = None,
    *,
    name: str = "formula",
    registry: Registry | None = None,
) -> Graph:
    """Turn a SymPy expression or equation into a graph whose output is `result`.

    `units` maps symbols and undefined functions, or their names, to units; the rest are inferred.
    A key that names none of them is an error.
    `result` is the unit that the expression, or each side of the equation, should have.
    """
    from unitsentinel.frontends.symbolic.sympy import lower

    return lower(expr, units or {}, result, name, chosen_registry(registry))
