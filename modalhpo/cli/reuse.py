"""`modalhpo reuse`"""

import click

from modalhpo.cli import options
from modalhpo.cli.options import option
from modalhpo.cli.output import reporting_errors, show


@click.command()
@option("--test-size", "N", "Points in the test set.", type=int, required=True)
@option("--queries", "K", "Scores taken on it.", type=int, required=True)
@option("--confidence", "SHARE", "The chance that the bounds hold.", default="95%")
@options.as_json
def reuse(test_size: int, queries: int, confidence: str, as_json: bool) -> None:
    """Bound the error that reusing a test set can hide."""
    from modalhpo.api.reuse import reuse

    with reporting_errors(as_json):
        show(reuse(test_size, queries, confidence), as_json)
