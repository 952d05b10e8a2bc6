"""Commands and their options. Each is one call to the API, and a report."""

from pathlib import Path
from typing import Annotated

import typer

import unitsentinel as us
from unitsentinel.canonical import dumps
from unitsentinel.cli.exits import EXIT_OF, Exit, Finished, fail, report
from unitsentinel.proof.replay import WRONG_PIN, is_digest

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_DEFAULT = us.Limits()
_UNSIGNED = "authentication: not-provided"

Json = Annotated[bool, typer.Option("--json", help="Print one JSON record.")]
Canonical = Annotated[
    bool, typer.Option("--canonical", help="Refuse a graph file that is not canonical bytes.")
]
TimeoutMs = Annotated[int, typer.Option(metavar="N", help="The solver's deadline.")]
MaxWork = Annotated[int, typer.Option(metavar="N", help="The most steps it may take.")]


def _show_version(asked: bool) -> None:
    if asked:
        report([f"unitsentinel {us.__version__}"])
        raise Finished(Exit.OK)


def _check_digest(text: str | None) -> str | None:
    if text is not None and not is_digest(text):
        raise typer.BadParameter("a SHA-256 digest is 64 hex digits")
    return text


def _limits(timeout_ms: int, max_work: int) -> us.Limits:
    try:
        return us.Limits(timeout_ms=timeout_ms, max_work=max_work)
    except us.UnitSentinelError as error:
        raise typer.BadParameter(str(error)) from None


@app.callback()
def _root(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Check exactly that a computation's physical units agree."""


@app.command()
def verify(
    graph: Annotated[str, typer.Argument(metavar="GRAPH", help="A graph file.")],
    certificate: Annotated[
        str | None, typer.Option(metavar="PATH", help="If verified, write a certificate here.")
    ] = None,
    json: Json = False,
    canonical: Canonical = False,
    timeout_ms: TimeoutMs = _DEFAULT.timeout_ms,
    max_work: MaxWork = _DEFAULT.max_work,
) -> None:
    """Check the units of a graph.

    Exits 0 if verified, 1 on a conflict, 2 if underconstrained, 3 if unknown, 4 on bad input.
    """
    limits = _limits(timeout_ms, max_work)
    result = us.verify(Path(graph), limits=limits, canonical=canonical)
    digest = None
    if certificate is not None and result:
        issued = us.certify(result)
        issued.write(certificate)
        digest = issued.sha256
    if json:
        signing = {"authentication": "not-provided", "certificate_sha256": digest}
        report(dumps(result.to_dict() | signing))
    else:
        lines = [
            *f"{result}".split("\n"),
            f"graph: {result.graph.graph_id}, sha256 {result.graph.sha256}",
            f"registry: version {result.graph.registry.version}, "
            f"sha256 {result.graph.registry.sha256}",
        ]
        if digest:
            lines += [f"certificate: {certificate}, sha256 {digest}", _UNSIGNED]
        elif certificate is not None:
            lines.append("certificate: not written, as the graph is not verified")
        report(lines)
    raise Finished(EXIT_OF[result.status])


@app.command()
def replay(
    certificate: Annotated[str, typer.Argument(metavar="CERT", help="A certificate file.")],
    graph: Annotated[str, typer.Option("--graph", metavar="GRAPH", help="The graph it is for.")],
    expect_sha256: Annotated[
        str | None,
        typer.Option(metavar="HEX", callback=_check_digest, help="The digest that CERT must have."),
    ] = None,
    strict_toolchain: Annotated[
        bool, typer.Option("--strict-toolchain", help="Require that this release issued CERT.")
    ] = False,
    json: Json = False,
    canonical: Canonical = False,
    timeout_ms: TimeoutMs = _DEFAULT.timeout_ms,
    max_work: MaxWork = _DEFAULT.max_work,
) -> None:
    """Check a certificate against its graph, and verify the graph afresh.

    Exits 0 if reproduced, 5 on a mismatch, 3 if unknown, 4 on bad input.
    """
    outcome = us.replay(
        Path(certificate),
        Path(graph),
        expect_sha256=expect_sha256,
        strict_toolchain=strict_toolchain,
        limits=_limits(timeout_ms, max_work),
        canonical=canonical,
    )
    if outcome.reason == WRONG_PIN:
        raise Finished(fail(Exit.MISMATCH, outcome.message))
    if json:
        report(dumps(outcome.to_dict()))
    else:
        digest = f"certificate: {certificate}, sha256 {outcome.certificate_sha256}"
        report([f"{outcome}", digest, _UNSIGNED])
    raise Finished(EXIT_OF[outcome.status])
