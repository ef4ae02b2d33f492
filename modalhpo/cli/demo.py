"""`modalhpo demo`"""

import sys

import click

from modalhpo.cli import options
from modalhpo.cli.output import reporting_errors, show


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(readable=False))
@options.as_json
def demo(folder: str | None, as_json: bool) -> None:
    """Run an example on a real log that comes with modalhpo.

    With DIR, also copy the example there.
    """
    from modalhpo.analyses.demo import demo
    from modalhpo.report.demo import as_text

    with reporting_errors(as_json):
        result = demo(folder)
        show(result, as_json, as_text)
    sys.exit(result.report.exit_status)
