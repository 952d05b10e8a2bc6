"""The `certifiable-harness` command."""

import contextlib
import json
import sys
from collections.abc import Iterator, Sequence
from typing import Annotated, TypeAlias

import typer

import harness
from harness.comparison import verdict
from harness.doubts import CHECKS
from harness.errors import HarnessError
from harness.export import sources
from harness.export.templates import DEFAULT_PREFIX
from harness.outputs import golden_path
from harness.pipeline import Progress
from harness.results import describe
from unitsentinel import FileError, __version__
from unitsentinel.cli.exits import NO_MEMORY, complain, guarded_streams, report

FAILED, BAD_INPUT, INTERNAL, INTERRUPTED = 1, 2, 70, 130

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_DEFAULT = harness.Config()


def _path(text: str, metavar: str = "PATH") -> object:
    return typer.Option(metavar=metavar, help=text)


def _flag(name: str, text: str) -> object:
    return typer.Option(name, help=text)


def _number(text: str) -> object:
    return typer.Option(metavar="N", help=text)


_Bundle: TypeAlias = Annotated[
    str, typer.Argument(metavar="BUNDLE", help="A model.bundle, or its folder.")
]
_Rows: TypeAlias = Annotated[str, _path("A CSV with the model's columns, or a .npy.")]
_Units: TypeAlias = Annotated[str | None, _path("Units that the header lacks, in JSON.")]
_Assume: TypeAlias = Annotated[
    bool, _flag("--assume-units", "Take a column with no unit to be in the bundle's.")
]
_Policy: TypeAlias = Annotated[str | None, _path("A policy, in place of the bundle's own.")]
_Raw: TypeAlias = Annotated[
    list[str] | None,
    _path("Rows are a sensor's counts, as in '0.001 g_n'. May be repeated.", "[NAME=]SENSOR"),
]


@app.callback(invoke_without_command=True, subcommand_metavar="[COMMAND ...]")
def _run(
    context: typer.Context,
    data: Annotated[str | None, _path("A CSV or .npy of rows. Default: MNIST.")] = None,
    label: Annotated[str | None, _path("The column of measurements to predict.", "COLUMN")] = None,
    task: Annotated[str | None, _path("classification or regression.", "TASK")] = None,
    ignore: Annotated[list[str] | None, _path("Not an input. May be repeated.", "COLUMN")] = None,
    units: _Units = None,
    model: Annotated[str | None, _path("An ONNX model, in place of training.")] = None,
    classes: Annotated[str | None, _path("The class of each of its outputs.", "A,B,C")] = None,
    policy: Annotated[str | None, _path("The monitor's policy, in JSON.")] = None,
    test_data: Annotated[str | None, _path("Hold out this file's rows.")] = None,
    group: Annotated[str | None, _path("Hold out whole groups of this.", "COLUMN")] = None,
    time: Annotated[str | None, _path("Hold out the latest rows by this.", "COLUMN")] = None,
    in_order: Annotated[bool, _flag("--in-order", "Hold out the file's last rows.")] = False,
    min_score: Annotated[str | None, _path("Fail below this accuracy or R².", "SCORE")] = None,
    require_bound: Annotated[bool, _flag("--require-bound", "Fail with no error bound.")] = False,
    accept: Annotated[
        list[str] | None, _path(f"Overrule one of: {', '.join(CHECKS)}.", "CHECK")
    ] = None,
    golden: Annotated[str | None, _path("Compare with this golden file.")] = None,
    output: Annotated[str | None, _path("Write the JSON report here.")] = None,
    html: Annotated[str | None, _path("Write a page for signing the model off.")] = None,
    generate_golden: Annotated[
        bool, _flag("--generate-golden", "Also write OUTPUT.golden.")
    ] = False,
    artifacts: Annotated[str | None, _path("Save all that an audit needs.", "DIR")] = None,
    samples: Annotated[int | None, _number("How many rows to draw; 0 for all.")] = None,
    batch_size: Annotated[int, _number("Samples in a batch.")] = _DEFAULT.batch_size,
    epochs: Annotated[int | None, _number("Passes over the training data.")] = None,
    hidden: Annotated[str | None, _path("Hidden layers; 0 for none. Default: 32.", "N,N")] = None,
    learning_rate: Annotated[str | None, _path("The rate of the first step.", "RATE")] = None,
    seed: Annotated[int, _number("Decides the draw and the first weights.")] = _DEFAULT.seed,
    verbose: Annotated[bool, _flag("--verbose", "Show checks and times.")] = False,
    version: Annotated[bool, _flag("--version", "Show the version.")] = False,
) -> None:
    """Run a seven-stage ML pipeline in integers, and commit to each stage with SHA-256.

    Exits 0 on success, 1 on a mismatch, a failed stage or a missed requirement, 2 on bad input.
    """
    if version:
        _finish([f"certifiable-harness {__version__}"], True)
    config = harness.Config(
        data=data,
        label=label,
        task=task,
        ignore=ignore or (),
        units=units,
        model=model,
        classes=classes,
        policy=policy,
        test_data=test_data,
        group=group,
        time=time,
        in_order=in_order,
        min_score=min_score,
        require_bound=require_bound,
        accept=accept,
        html=html,
        golden=golden,
        output=output,
        generate_golden=generate_golden,
        artifacts=artifacts,
        samples=samples,
        batch_size=batch_size,
        epochs=epochs,
        hidden=hidden,
        learning_rate=learning_rate,
        seed=seed,
    )
    if context.invoked_subcommand:
        if config != _DEFAULT:
            raise HarnessError(f"the options of a run do not apply to {context.invoked_subcommand}")
        return
    with _progress_line() as progress:
        result = harness.run(config, progress=progress)
    _finish([*describe(result, verbose=verbose), *_written(result)], bool(result))


@app.command()
def compare(
    runs: Annotated[
        list[str],
        typer.Argument(metavar="A B ...", help="Reports, golden files or folders of artifacts."),
    ],
) -> None:
    """Compare each run with the first."""
    if len(runs) < 2:
        raise HarnessError("compare takes at least two runs")
    comparisons = [harness.compare(runs[0], other) for other in runs[1:]]
    lines = [line for comparison in comparisons for line in comparison.lines()]
    _finish([*lines, verdict(all(comparisons))], all(comparisons))


@app.command()
def verify(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="What --artifacts saved.")],
    quick: Annotated[bool, _flag("--quick", "Do not train again.")] = False,
) -> None:
    """Audit saved artifacts."""
    with _progress_line() as progress:
        audit = harness.verify(folder, quick=quick, progress=progress)
    _finish(repr(audit).split("\n"), bool(audit))


@app.command()
def predict(
    bundle: _Bundle,
    data: _Rows,
    units: _Units = None,
    assume_units: _Assume = False,
    raw: _Raw = None,
    policy: _Policy = None,
    as_json: Annotated[bool, _flag("--json", "Print JSON, not CSV.")] = False,
) -> None:
    """Predict for new rows, in any units that fit. Exits 1 if any row gets no answer."""
    predictions = harness.predict(
        bundle, data, units=units, policy=policy, assume_units=assume_units, raw=raw or None
    )
    if as_json:
        report(json.dumps(predictions.to_dict()).encode())
    elif predictions.halt is None:
        report(predictions.to_csv().encode(), end=b"")
    if not (as_json and predictions):
        complain(*predictions.notes())
    raise typer.Exit(0 if predictions else FAILED)


@app.command("export-c")
def export_c(
    bundle: _Bundle,
    data: _Rows,
    folder: Annotated[str, typer.Option("-o", "--output", metavar="DIR", help="Where to write.")],
    units: _Units = None,
    assume_units: _Assume = False,
    raw: _Raw = None,
    policy: _Policy = None,
    prefix: Annotated[str, _path("What the C's names start with.", "NAME")] = DEFAULT_PREFIX,
    accept: Annotated[str | None, _path("`gain` overrules the check of --raw.", "CHECK")] = None,
) -> None:
    """Write the model as C99, with a self-test on the rows."""
    export = sources.export(
        harness.load(bundle),
        data,
        folder,
        units=units,
        policy=policy,
        assume_units=assume_units,
        raw=raw or None,
        prefix=prefix,
        accept=accept,
    )
    _finish(export.lines(), True)


def _written(result: harness.Result) -> Iterator[str]:
    config = result.config
    if result.saved_in:
        yield f"Artifacts: {result.saved_in}"
    elif config.artifacts:
        advice = "" if result.shortfalls else "; to keep them, give an empty folder"
        yield f"Artifacts: not saved in {config.artifacts}, as the run failed{advice}"
    if config.html:
        yield f"Page: {config.html}"
    if config.output:
        yield f"Report: {config.output}"
        if config.generate_golden:
            path = golden_path(config.output)
            yield f"Golden: {path if result.is_usable else 'not written, as the run failed'}"


def _finish(lines: Sequence[str], success: bool) -> None:
    report(lines)
    raise typer.Exit(0 if success else FAILED)


@contextlib.contextmanager
def _progress_line() -> Iterator[Progress]:
    """Show progress on one line of a terminal, and wipe it at the end."""
    shown = ""

    def show(text: str) -> None:
        nonlocal shown
        if text != shown and sys.stderr and sys.stderr.isatty():
            print(f"\r{text:<{len(shown)}}\r", end="", file=sys.stderr, flush=True)
        shown = text

    def progress(stage: str, done: int, total: int) -> None:
        place = f"[{harness.STAGES.index(stage) + 1}/{len(harness.STAGES)}] {stage}"
        show(place + (f" {100 * done // total}%" if total > 1 else ""))

    try:
        yield progress
    finally:
        show("")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. No failure shows a traceback."""
    try:
        with guarded_streams():
            app(arguments, prog_name="certifiable-harness")
        raise AssertionError("the command gave no verdict")
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except (HarnessError, FileError) as error:
        code, message = BAD_INPUT, str(error)
    except MemoryError:
        code, message = BAD_INPUT, NO_MEMORY
    except Exception as error:
        code, message = INTERNAL, f"internal error, please report it: {error!r}"
    complain(f"error: {message}")
    return code
