"""`modalhpo plan`"""

from typing import Any

import click

from modalhpo.cli import options
from modalhpo.cli.options import option
from modalhpo.cli.output import reporting_errors, show


@click.command()
@option("--trials", "N", "Trials in one group.", type=int, required=True)
@option("--ratio", "X", "How far two allowed search spaces' densities differ.", required=True)
@option("--budget", "T", "Trials that a deceiver may spend.", required=True)
@option("--demon", "D", "reruns, abandons or cherry_picks.", default="reruns")
@option("--chance", "Q", "How often one group supports a real effect.")
@option("--power", "P", "How often that effect must be believed.")
@options.emit_theory
@options.certificates
@options.as_json
def plan(as_json: bool, **given: Any) -> None:
    """Find the cheapest experiment that cannot be led both ways."""
    from modalhpo.api.plan import plan

    with reporting_errors(as_json):
        show(plan(**given), as_json)
