"""`modalhpo init`"""

from pathlib import Path
from typing import Any

import click

from modalhpo.cli import options
from modalhpo.cli.output import reporting_errors, show


@click.command()
@options.reading
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    default="theory.mhpo",
    show_default=True,
    help="Where to write.",
)
@options.flag("--force", "Replace the file if it exists.")
@options.as_json
def init(logs: tuple[str, ...], output: str, force: bool, as_json: bool, **reading: Any) -> None:
    """Write a commented starting theory for a log."""
    from modalhpo.analyses.starter import write_starter
    from modalhpo.report.starter import as_text

    with reporting_errors(as_json):
        show(write_starter(list(logs), Path(output), force, reading), as_json, as_text)
