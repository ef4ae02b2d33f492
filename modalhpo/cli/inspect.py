"""`modalhpo inspect`"""

from typing import Any

import click

from modalhpo.cli import options
from modalhpo.cli.output import reporting_errors, show


@click.command()
@options.reading
@options.as_json
def inspect(logs: tuple[str, ...], as_json: bool, **reading: Any) -> None:
    """Show what is read from a log, and what is set aside."""
    from modalhpo.api.inspection import inspect

    with reporting_errors(as_json):
        show(inspect(list(logs), **reading), as_json)
