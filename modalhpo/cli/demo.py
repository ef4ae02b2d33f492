"""`modalhpo demo`"""

from pathlib import Path
from typing import Annotated

import typer

from modalhpo.cli.output import Json, reporting_errors, show


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Also copy the example here.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run an example on a real log that comes with modalhpo."""
    from modalhpo.analyses import demo as example
    from modalhpo.report.demo import as_text

    with reporting_errors(as_json):
        result = example.demo(folder)
        show(result, as_json, as_text)
    raise typer.Exit(result.report.exit_status)
