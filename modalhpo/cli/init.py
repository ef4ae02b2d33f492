"""`modalhpo init`"""

from pathlib import Path
from typing import Annotated

import typer

from modalhpo.cli import log_options as options
from modalhpo.cli.output import Json, reporting_errors, show


def init(
    logs: options.Logs,
    method: options.Method = None,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    params: options.Params = None,
    cost: options.Cost = None,
    where: options.Where = None,
    step: options.Step = "last",
    study: options.Study = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the theory.")
    ] = Path("theory.mhpo"),
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Write a commented starting theory for a log."""
    from modalhpo.analyses.starter import write_starter
    from modalhpo.report.starter import as_text

    reading = {"method": method, "maximize": maximize, "minimize": minimize, "params": params}
    reading |= {"cost": cost, "where": where, "step": step, "study": study}
    with reporting_errors(as_json):
        show(write_starter(logs, output, force, reading), as_json, as_text)
