"""The commands that give verdicts and proofs. Each is one call to the API, and a report."""

from pathlib import Path
from typing import Annotated

import typer

import unitsentinel as us
from unitsentinel.base.canonical import printed
from unitsentinel.base.files import replace_document, replace_output
from unitsentinel.cli.exits import EXIT_OF, Exit, Finished, exit_of, fail, report
from unitsentinel.cli.options import (
    DEFAULT,
    SOURCE_HELP,
    UNSIGNED,
    CacheDir,
    Canonical,
    Html,
    Jobs,
    Json,
    MaxWork,
    NoCache,
    Paths,
    Source,
    Strict,
    TimeoutMs,
    Units,
    app,
    check_digest,
    is_strict,
    limits_of,
    with_units,
)
from unitsentinel.cli.progress import progress_line
from unitsentinel.proof.replay import WRONG_PIN
from unitsentinel.report import ci
from unitsentinel.report.content import baseline_line
from unitsentinel.report.terminal import as_text, render_finding, render_report


def _write_page(path: str | None, shown: us.Result | us.Report) -> None:
    if path is not None:
        from unitsentinel.report.html import is_page, page

        replace_output(Path(path), page(shown).encode(), "page of unitsentinel", is_page)


@app.command()
def check(
    paths: Paths = None,
    strict: Strict = None,
    verbose: Annotated[
        bool,
        typer.Option(
            "--verbose", "-v", help="List each function, what it assumes, and why it is not proved."
        ),
    ] = False,
    allow_empty: Annotated[
        bool, typer.Option("--allow-empty", help="Exit 0 even if nothing has a unit.")
    ] = False,
    no_baseline: Annotated[
        bool, typer.Option("--no-baseline", help="Show and fail on accepted findings too.")
    ] = False,
    json: Json = False,
    github: Annotated[bool, typer.Option("--github", help="Add GitHub's annotations.")] = False,
    sarif: Annotated[str | None, typer.Option(metavar="PATH", help="Also write SARIF.")] = None,
    html: Html = None,
    cache_dir: CacheDir = None,
    no_cache: NoCache = False,
    jobs: Jobs = None,
    timeout_ms: TimeoutMs = DEFAULT.timeout_ms,
    max_work: MaxWork = DEFAULT.max_work,
) -> None:
    """Check all the code that a unit reaches, and every model. Nothing is run.

    Exits 4 on bad input, else 1 on a conflict. If a function with a unit in its signature is not
    verified, it exits 3 if unknown, else 2. It also exits 3 if there is nothing to check.
    With a baseline, only what got worse fails.
    """
    if json and github:
        raise typer.BadParameter("--json and --github both print to stdout; give one")
    with progress_line() as progress:
        checked = us.check(
            *paths or (),
            strict=strict,
            allow_empty=allow_empty,
            baseline=not no_baseline,
            limits=limits_of(timeout_ms, max_work),
            cache=not no_cache and (cache_dir or True),
            jobs=jobs,
            progress=progress,
        )
    _write_page(html, checked)
    if sarif is not None:
        replace_output(Path(sarif), printed(ci.sarif(checked)), "SARIF log", ci.is_sarif)
    if json:
        report(printed(checked.to_dict()))
    elif github:
        # GitHub reads a step's output as UTF-8, whatever encoding the pipe claims.
        lines = [*ci.github(checked), *render_report(checked, verbose=verbose).split("\n")]
        report(as_text(lines).encode())
    else:
        report(render_report(checked, verbose=verbose).split("\n"))
    if checked.errors:
        raise Finished(Exit.BAD_INPUT)
    if not (checked.results or allow_empty):
        raise Finished(Exit.UNKNOWN)
    raise Finished(exit_of(checked.results, checked.failing_notices(), strict=checked.strict))


@app.command()
def baseline(
    paths: Paths = None,
    cache_dir: CacheDir = None,
    no_cache: NoCache = False,
    jobs: Jobs = None,
    timeout_ms: TimeoutMs = DEFAULT.timeout_ms,
    max_work: MaxWork = DEFAULT.max_work,
) -> None:
    """Accept today's findings, so that `check` fails only on what gets worse.

    It writes unitsentinel-baseline.json in the project's folder, and keeps the entries for other
    paths. Exits 4 on bad input, or 3 if there is nothing to record, and then writes nothing.
    """
    from unitsentinel.session.baselines import Baselines

    with progress_line() as progress:
        checked = us.check(
            *paths or (),
            baseline=False,
            limits=limits_of(timeout_ms, max_work),
            cache=not no_cache and (cache_dir or True),
            jobs=jobs,
            progress=progress,
        )
    if checked.errors:
        report("\n\n".join(map(render_finding, checked.errors)).split("\n"))
        message = "no baseline is written; correct these errors, or add their files to `exclude`"
        raise Finished(fail(Exit.BAD_INPUT, message))
    written = Baselines(checked, paths or ()).write()
    if not written:
        report(render_report(checked).split("\n"))
        raise Finished(Exit.UNKNOWN)
    report(baseline_line(path, entries) for path, entries in written.items())
    raise Finished(Exit.OK)


@app.command()
def verify(
    source: Source,
    units: Units = None,
    certificate: Annotated[
        str | None, typer.Option(metavar="PATH", help="If verified, write a certificate here.")
    ] = None,
    json: Json = False,
    html: Html = None,
    strict: Strict = None,
    canonical: Canonical = False,
    timeout_ms: TimeoutMs = DEFAULT.timeout_ms,
    max_work: MaxWork = DEFAULT.max_work,
) -> None:
    """Check the units of one graph, function or model.

    Exits 0 if verified, 1 on a conflict, 2 if underconstrained, 3 if unknown, 4 on bad input.
    """
    limits = limits_of(timeout_ms, max_work)
    result = us.verify(with_units(source, units), limits=limits, canonical=canonical)
    strict = is_strict(strict, source) or certificate is not None
    code = exit_of([result], strict=strict) if result else EXIT_OF[result.status]
    _write_page(html, result)
    digest = None
    if certificate is not None and code is Exit.OK:
        issued = us.certify(result)
        issued.write(certificate)
        digest = issued.sha256
    if json:
        signing = {"authentication": "not-provided", "certificate_sha256": digest}
        report(printed(result.to_dict() | {"failed": code is not Exit.OK} | signing))
    else:
        lines = [
            *f"{result}".split("\n"),
            f"graph: {result.graph.graph_id}, sha256 {result.graph.sha256}",
            f"registry: version {result.graph.registry.version}, "
            f"sha256 {result.graph.registry.sha256}",
        ]
        if digest:
            lines += [f"certificate: {certificate}, sha256 {digest}", UNSIGNED]
        elif certificate is not None:
            why = "has warnings" if result else "is not verified"
            lines.append(f"certificate: not written, as the graph {why}")
        report(lines)
    raise Finished(code)


@app.command()
def replay(
    certificate: Annotated[str, typer.Argument(metavar="CERT", help="A certificate file.")],
    graph: Annotated[
        str | None, typer.Option("--graph", metavar="SOURCE", help=SOURCE_HELP)
    ] = None,
    units: Units = None,
    expect_sha256: Annotated[
        str | None,
        typer.Option(metavar="HEX", callback=check_digest, help="The digest that CERT must have."),
    ] = None,
    strict_toolchain: Annotated[
        bool, typer.Option("--strict-toolchain", help="Require that this release issued CERT.")
    ] = False,
    json: Json = False,
    canonical: Canonical = False,
    timeout_ms: TimeoutMs = DEFAULT.timeout_ms,
    max_work: MaxWork = DEFAULT.max_work,
) -> None:
    """Check a certificate against its source, or by itself, and verify its graph afresh.

    Exits 0 if reproduced, 5 on a mismatch, 3 if unknown, 4 on bad input.
    """
    limits = limits_of(timeout_ms, max_work)
    outcome = us.replay(
        Path(certificate),
        None if graph is None else with_units(graph, units),
        expect_sha256=expect_sha256,
        strict_toolchain=strict_toolchain,
        limits=limits,
        canonical=canonical,
    )
    if outcome.reason == WRONG_PIN:
        raise Finished(fail(Exit.MISMATCH, outcome.message))
    if json:
        report(printed(outcome.to_dict()))
    else:
        digest = f"certificate: {certificate}, sha256 {outcome.certificate_sha256}"
        report([f"{outcome}", digest, UNSIGNED])
    raise Finished(EXIT_OF[outcome.status])


@app.command()
def export(
    source: Source,
    units: Units = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="PATH", help="Instead of stdout.")
    ] = None,
) -> None:
    """Write the canonical graph, whatever its verdict."""
    graph = us.verify(with_units(source, units)).graph
    if output is None:
        report(us.encode_graph(graph), end=b"")
    else:
        replace_document(Path(output), us.encode_graph(graph), graph.schema)
        report([f"graph: {output}, sha256 {graph.sha256}"])
    raise Finished(Exit.OK)
