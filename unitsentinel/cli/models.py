"""The commands that give a model its units: `units` and `embed`."""

from pathlib import Path
from typing import Annotated

import typer

from unitsentinel.api import record_model
from unitsentinel.cli.exits import Exit, Finished, report
from unitsentinel.cli.options import Units, app
from unitsentinel.session.loading import registry_of
from unitsentinel.session.models import write_embedded, write_template

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="An ONNX file.", readable=False)]


@app.command()
def units(
    model: Annotated[
        Path,
        typer.Argument(metavar="MODEL", help="An ONNX file, or any with --from.", readable=False),
    ],
    training: Annotated[
        str | None,
        typer.Option("--from", metavar="FILE.py:FUNCTION", help="The code that trained it."),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="PATH", help="Instead of NAME.units.json."),
    ] = None,
) -> None:
    """Write a model's units file: from its training code, or else one to fill in."""
    if training is not None:
        if output is not None:
            raise typer.BadParameter("a contract is only read beside its model", param_hint="-o")
        report([f"units: {record_model(model, training)}"])
        raise Finished(Exit.OK)
    written = write_template(model, None if output is None else Path(output))
    report([f"units: {written}", 'next: put a unit, such as "km/h" or "1", in place of each null'])
    raise Finished(Exit.OK)


@app.command()
def embed(
    model: Model,
    output: Annotated[str, typer.Option("--output", "-o", metavar="COPY", help="The new model.")],
    units: Units = None,
) -> None:
    """Write a copy of a model that holds its units."""
    write_embedded(model, units, Path(output), registry_of(model, None))
    report([f"model: {output}"])
    raise Finished(Exit.OK)
