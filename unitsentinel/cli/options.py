"""The app, and the options that its commands share."""

import contextlib
from collections.abc import Iterator
from typing import Annotated

import typer

import unitsentinel as us
from unitsentinel.base.canonical import is_digest
from unitsentinel.cli.exits import Exit, Finished, report
from unitsentinel.session.loading import split
from unitsentinel.session.models import ModelWithUnits
from unitsentinel.units.settings import project_settings

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

DEFAULT = us.Limits()
UNSIGNED = "authentication: not-provided"
SOURCE_HELP = "A graph file, file.py:function, or an ONNX model."

Source = Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCE_HELP)]
Paths = Annotated[
    list[str] | None, typer.Argument(metavar="[PATH]...", help="Files, notebooks, models, folders.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON record.")]
Html = Annotated[str | None, typer.Option(metavar="PATH", help="Also write a page to view.")]
Strict = Annotated[
    bool | None,
    typer.Option("--strict/--no-strict", help="Exit 1 on a warning.", show_default=False),
]
Canonical = Annotated[
    bool, typer.Option("--canonical", help="Refuse a graph file that is not canonical bytes.")
]
Units = Annotated[
    str | None, typer.Option(metavar="PATH", help="A model's units, if not in NAME.units.json.")
]
CacheDir = Annotated[str | None, typer.Option(metavar="PATH", help="Keep the cache here.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, help="The most processes to use.")]
TimeoutMs = Annotated[int, typer.Option(metavar="N", help="The solver's deadline.")]
MaxWork = Annotated[int, typer.Option(metavar="N", help="The most steps it may take.")]


def check_digest(text: str | None) -> str | None:
    if text is not None and not is_digest(text):
        raise typer.BadParameter("a SHA-256 digest is 64 hex digits")
    return text


@contextlib.contextmanager
def usage() -> Iterator[None]:
    """Report what the API refuses in this block as an option's fault."""
    try:
        yield
    except us.UnitSentinelError as error:
        raise typer.BadParameter(str(error)) from None


def limits_of(timeout_ms: int, max_work: int) -> us.Limits:
    with usage():
        return us.Limits(timeout_ms=timeout_ms, max_work=max_work)


def is_strict(asked: bool | None, source: str) -> bool:
    """Return what the option says, or else what the source's project does."""
    return project_settings(split(source)[0].parent).strict if asked is None else asked


def with_units(source: str, units: str | None) -> str | ModelWithUnits:
    return source if units is None else ModelWithUnits(source, units)


def _show_version(asked: bool) -> None:
    if asked:
        report([f"unitsentinel {us.__version__}"])
        raise Finished(Exit.OK)


@app.callback()
def _root(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Check exactly that a computation's physical units agree."""
