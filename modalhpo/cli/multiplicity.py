"""`modalhpo multiplicity`"""

from typing import Any

import click

from modalhpo.cli import options
from modalhpo.cli.options import flag, option, repeatable
from modalhpo.cli.output import reporting_errors, show


@click.command()
@click.argument("predictions", type=click.Path(readable=False))
@repeatable("--model", "COLUMN", "Names the model. Repeat to combine columns.", required=True)
@repeatable("--individual", "COLUMN", "Names the individual. Repeat to combine.", required=True)
@option("--prediction", "COLUMN", "A class, a probability or a number.", required=True)
@option("--label", "COLUMN", "The true outcome.")
@repeatable("--group", "COLUMN", "The individual's group. Repeat to intersect groups.")
@repeatable("--factor", "COLUMN", "A logged cause of variance, such as a seed. Repeatable.")
@option("--abstain-below", "SHARE", "Abstain below this self-consistency.", default="0.75")
@option("--coin-flip", "SHARE", "A coin flip has at most this self-consistency.", default="0.55")
@option("--agree", "SHARE", "Believe a gap's sign if so many models give it.", default="100%")
@option("--positive", "CLASS", "The positive class, if not 1, true or yes.")
@option("--threshold", "SHARE", "A probability above this predicts the positive.", default="0.5")
@option("--interval", "SHARE", "The central share of models in an interval.", default="95%")
@flag("--regression", "The predictions are numbers, not classes.")
@options.html
@options.as_json
def multiplicity(predictions: str, as_json: bool, **given: Any) -> None:
    """Show what changes when a model is trained again.

    PREDICTIONS is a table with a row for each model and individual.
    """
    from modalhpo.api.multiplicity import multiplicity

    with reporting_errors(as_json):
        show(multiplicity(predictions, **given), as_json)
