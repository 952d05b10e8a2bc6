"""The commands that look at changes: `repair`, `plan` and `compare`."""

import shlex
from typing import Annotated

import typer

import unitsentinel as us
from unitsentinel.base.canonical import printed, sha256
from unitsentinel.cli.exits import EXIT_OF, Exit, Finished, report
from unitsentinel.cli.options import (
    DEFAULT,
    SOURCE_HELP,
    UNSIGNED,
    Json,
    MaxWork,
    Source,
    TimeoutMs,
    Units,
    app,
    check_digest,
    is_strict,
    limits_of,
    usage,
    with_units,
)
from unitsentinel.comparing.record import Scope

_REPAIR = us.RepairLimits()


@app.command()
def repair(
    source: Source,
    units: Units = None,
    json: Json = False,
    max_sites: Annotated[
        int, typer.Option(metavar="N", help="Annotations to relax.")
    ] = _REPAIR.max_sites,
    max_candidates: Annotated[
        int, typer.Option(metavar="N", help="Replacements to try.")
    ] = _REPAIR.max_candidates,
    max_verifier_calls: Annotated[
        int, typer.Option(metavar="N", help="Verifications in all.")
    ] = _REPAIR.max_verifier_calls,
    max_work_items: Annotated[
        int, typer.Option(metavar="N", help="Things to look at.")
    ] = _REPAIR.max_work_items,
    total_timeout_ms: Annotated[
        int, typer.Option(metavar="N", help="The whole deadline.")
    ] = _REPAIR.total_timeout_ms,
) -> None:
    """Find a verified change that ends a conflict. The source is never edited.

    Exits 0 if one annotation is proposed, 6 if it abstains, 3 if a limit is spent.
    """
    with usage():
        limits = us.RepairLimits(
            max_sites=max_sites,
            max_candidates=max_candidates,
            max_verifier_calls=max_verifier_calls,
            max_work_items=max_work_items,
            total_timeout_ms=total_timeout_ms,
        )
    outcome = us.repair(with_units(source, units), limits=limits)
    report(printed(outcome.to_dict()) if json else f"{outcome}".split("\n"))
    raise Finished(EXIT_OF[outcome.status])


def _renames(pairs: list[str]) -> dict[str, str]:
    renames = {old.strip(): new.strip() for old, _, new in (it.partition("=") for it in pairs)}
    if len(renames) < len(pairs) or not all([*renames, *renames.values()]):
        raise typer.BadParameter("write --map TRAINING=SERVING, once for each name")
    return renames


@app.command()
def plan(
    training: Annotated[str, typer.Argument(metavar="TRAINING", help=SOURCE_HELP)],
    serving: Annotated[str, typer.Argument(metavar="SERVING", help=SOURCE_HELP)],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="PLAN", help="Where to write it.")
    ],
    pairs: Annotated[
        list[str] | None, typer.Option("--map", metavar="A=B", help="Training's A is serving's B.")
    ] = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A difference that is meant, as compare names it."),
    ] = None,
    training_units: Units = None,
    serving_units: Units = None,
) -> None:
    """Draft a plan that pairs inputs and outputs, and print its SHA-256."""
    drafted = us.plan(
        with_units(training, training_units),
        with_units(serving, serving_units),
        renames=_renames(pairs or []),
        accept=accept or (),
    )
    drafted.write(output)
    words = [
        "unitsentinel",
        "compare",
        output,
        "--training-graph",
        training,
        "--serving-graph",
        serving,
        *(("--training-units", training_units) if training_units else ()),
        *(("--serving-units", serving_units) if serving_units else ()),
    ]
    report(
        [
            *f"{drafted}".split("\n"),
            f"next: {shlex.join(words)} --expect-plan-sha256 {drafted.sha256}",
        ]
    )
    raise Finished(Exit.OK)


@app.command()
def compare(
    plan: Annotated[str, typer.Argument(metavar="PLAN", help="A plan file.")],
    training_graph: Annotated[str, typer.Option(metavar="SOURCE", help=SOURCE_HELP)],
    serving_graph: Annotated[str, typer.Option(metavar="SOURCE", help=SOURCE_HELP)],
    expect_plan_sha256: Annotated[
        str, typer.Option(metavar="HEX", callback=check_digest, help="The digest of PLAN.")
    ],
    training_units: Units = None,
    serving_units: Units = None,
    result: Annotated[
        str | None, typer.Option(metavar="PATH", help="Write the result here.")
    ] = None,
    json: Json = False,
    scope: Annotated[
        Scope, typer.Option(help="All of it, what a model is fed, or only the normalizations.")
    ] = "computation",
    strict: Annotated[
        bool | None,
        typer.Option("--strict/--no-strict", help="Exit 5 on a warning.", show_default=False),
    ] = None,
    timeout_ms: TimeoutMs = DEFAULT.timeout_ms,
    max_work: MaxWork = DEFAULT.max_work,
) -> None:
    """Compare training with serving, under a pinned plan.

    Exits 0 if compatible, 5 on drift or a wrong digest, 3 if indeterminate, 4 on bad input.
    """
    limits = limits_of(timeout_ms, max_work)
    comparison = us.compare(
        with_units(training_graph, training_units),
        with_units(serving_graph, serving_units),
        plan=plan,
        expect_plan_sha256=expect_plan_sha256,
        scope=scope,
        limits=limits,
    )
    strict = is_strict(strict, serving_graph)
    data, lines = comparison.data, f"{comparison}".split("\n")
    if result is not None:
        comparison.write(result)
        lines += [f"result: {result}, sha256 {sha256(data)}", UNSIGNED]
    report(data if json else lines)
    raise Finished(Exit.MISMATCH if strict and comparison.warnings else EXIT_OF[comparison.status])
